//! The state matrices and the modes in numbers.

use halfarrow_analysis::linear::Purpose;
use halfarrow_analysis::linearize::{Linearization, LinearizeOptions, linearize};
use halfarrow_analysis::numeric::PADE_ORDER;
use halfarrow_analysis::records;
use halfarrow_model::diagnostic::{Diagnostic, Spelling};
use serde::{Deserialize, Serialize};

use crate::compiled::Compiled;
use crate::job::{Answer, Faults, Job, POSITIVE, Readable, Work, require};
use crate::options::{View, budget, pade_order};

/// Gives A, B, C and D in numbers, with the modes, stability, controllability and observability.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Linearize {
    /// With none, all.
    pub inputs: Vec<String>,
    /// With none, the states.
    pub outputs: Vec<String>,
    /// With no point, that of the initial values, or the periodic state if a switch is periodic.
    pub view: View,
    /// If given, the matrices are those of a zero-order hold with this period, in seconds.
    pub sample: Option<f64>,
    /// The order of the Padé approximant that stands for a delay.
    pub pade_order: Option<usize>,
    /// The most multiplications to spend on the matrices.
    pub budget: Option<usize>,
}

impl Job for Linearize {
    type Answer = Linearization;

    fn perform(&self, model: &Compiled, work: &mut Work) -> Result<Linearization, Faults> {
        require("a sampling period", self.sample, POSITIVE)?;
        let derived = work.solve(model, &self.outputs)?;
        let system = self.view.or_usual_point(&derived, &self.inputs).system(
            &derived,
            (&self.inputs, Purpose::Matrices),
            work,
        )?;
        let system = system.as_shown(derived.graph(), &[]);
        let options = LinearizeOptions {
            inputs: self.inputs.clone(),
            period: self.sample,
            pade_order: pade_order(self.pade_order.unwrap_or(PADE_ORDER))?,
            budget: budget(self.budget),
        };
        let linear = linearize(derived.graph(), &system, &options)?;
        work.report(linear.warnings.clone());
        Ok(linear)
    }
}

impl Answer for Linearization {
    type Record = records::Linearization;

    fn into_record(self, _: Spelling) -> Result<Self::Record, Diagnostic> {
        Ok(self.record())
    }
}

impl Readable for Linearization {
    fn text(&self, spelling: Spelling) -> String {
        Self::text(self).spelt(spelling)
    }
}
