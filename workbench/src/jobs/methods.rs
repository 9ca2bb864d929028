//! One model under each of the textbook's methods.

use halfarrow_draw::chart::Chart;
use halfarrow_draw::ink::Theme;
use halfarrow_draw::picture::Picture;
use halfarrow_draw::plain::table;
use halfarrow_model::diagnostic::{Diagnostic, Spelling};
use halfarrow_sim::{MethodComparison, Settings, Solver, Trial};
use serde::{Deserialize, Serialize};

use crate::balance::{method_charts, method_rows, methods_picture};
use crate::compiled::{Compiled, Derived};
use crate::job::{Answer, Drawable, Faults, Job, Readable, Work};
use crate::options::RunOptions;

/// Runs Euler's method, backward Euler, the trapezoid rule and RK4, at a step and at a quarter of it, and gives the
/// energy that each invents.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Methods {
    /// Its `step` is the longer one.
    pub run: RunOptions,
}

pub struct MethodsAnswer(pub MethodComparison);

/// One method at one step.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct MethodRecord {
    pub solver: Solver,
    pub step: f64,
    /// The energy that came from nowhere, in joules. `None` if the run failed.
    pub made: Option<f64>,
    /// The same, as a fraction of the largest swing in any element's energy.
    pub relative: Option<f64>,
}

impl Job for Methods {
    type Answer = MethodsAnswer;

    fn perform(&self, model: &Compiled, work: &mut Work) -> Result<MethodsAnswer, Faults> {
        let derived = solve_for_audit(model, work)?;
        let answer = MethodsAnswer::find(&derived, &self.run.over(model.simulation())?, work);
        work.stop_on_errors().map(|()| answer)
    }
}

/// An output that is always finite stands in for the default ones, which an audit has no use for.
pub(super) fn solve_for_audit(model: &Compiled, work: &mut Work) -> Result<std::sync::Arc<Derived>, Faults> {
    work.solve(model, &["t".into()])
}

impl MethodsAnswer {
    pub(super) fn find(derived: &Derived, settings: &Settings, work: &mut Work) -> Self {
        let comparison = derived.program().compare_methods(settings, &mut work.progress(0.0, 1.0));
        work.report(comparison.reference.diagnostics.iter().filter(|diagnostic| diagnostic.is_error()).cloned());
        Self(comparison)
    }

    /// One for each method.
    pub fn charts(&self) -> Vec<Chart> {
        method_charts(&self.0)
    }

    pub fn sheet(&self) -> Picture {
        methods_picture(&self.0, Theme::Light)
    }
}

impl Answer for MethodsAnswer {
    type Record = Vec<MethodRecord>;

    fn into_record(self, _: Spelling) -> Result<Self::Record, Diagnostic> {
        let record = |Trial { solver, step, made, share, .. }| MethodRecord { solver, step, made, relative: share };
        Ok(self.0.trials.into_iter().map(record).collect())
    }
}

impl Readable for MethodsAnswer {
    fn text(&self, _: Spelling) -> String {
        table(&method_rows(&self.0))
    }
}

impl Drawable for MethodsAnswer {
    fn picture(&self, _: &str) -> Result<Picture, Diagnostic> {
        Ok(self.sheet())
    }
}
