//! Whether a run's results hold when it is done more finely.

use halfarrow_draw::plain::{harmless, table};
use halfarrow_model::diagnostic::{Diagnostic, Spelling};
use halfarrow_sim::{Convergence, Level, OutputChange, rounded};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::compiled::Compiled;
use crate::job::{Answer, Faults, Job, Readable, Work};
use crate::options::RunOptions;

/// Runs the model three times, ever more finely, and gives how much each output changes and at what order.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Converge {
    /// Variables, signals or expressions of them. With none, the model's outputs, or else its stores' variables and signals.
    pub outputs: Vec<String>,
    pub run: RunOptions,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ConvergeRecord {
    /// The run that was asked for, and then two finer ones.
    pub runs: Vec<Level>,
    pub outputs: IndexMap<String, OutputChange>,
    /// Why the runs cannot be trusted, however well their outputs agree.
    pub doubts: Vec<String>,
    pub converged: bool,
}

impl Job for Converge {
    type Answer = Convergence;

    fn perform(&self, model: &Compiled, work: &mut Work) -> Result<Convergence, Faults> {
        let derived = work.solve(model, &model.outputs(&self.outputs))?;
        let settings = self.run.settings(model, work)?;
        let mut convergence = derived.program().converge(&settings, &mut work.progress(0.0, 1.0));
        work.report(std::mem::take(&mut convergence.diagnostics));
        work.stop_on_errors()?;
        work.ran_with(&settings, convergence.stop);
        Ok(convergence)
    }
}

impl Answer for Convergence {
    type Record = ConvergeRecord;

    fn into_record(self, _: Spelling) -> Result<ConvergeRecord, Diagnostic> {
        Ok(ConvergeRecord {
            converged: self.has_converged(),
            runs: self.levels,
            outputs: self.outputs.into_iter().map(|output| (output.name.clone(), output)).collect(),
            doubts: self.doubts,
        })
    }
}

impl Readable for Convergence {
    fn text(&self, _: Spelling) -> String {
        let changes = Vec::from_iter(self.change_rows().iter().map(|row| row.each_ref().map(|cell| harmless(cell))));
        format!(
            "Runs from t = 0 to {} s\n{}\nThe largest change in each output\n{}\n{}\n",
            rounded(self.stop, 6),
            table(&self.level_rows()),
            table(&changes),
            harmless(&self.verdict())
        )
    }
}
