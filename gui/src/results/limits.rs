//! How much a panel works out unasked. Beyond that, it offers the work with a button.

use std::time::Duration;

use egui::{Context, Id};

use crate::analyser::Case;
use crate::task::Limit;

/// Size does not tell all: a small model can have a very long run.
const USUAL_TIME: Duration = Duration::from_secs(3);

#[derive(Clone, Copy)]
pub enum Work {
    Equations,
    Run,
    /// Eigenvalues, or several runs.
    Modes,
    /// A determinant in symbols, or a solve at each frequency.
    Function,
    Locus,
}

impl Work {
    /// The order of a ladder for which it takes about a second.
    fn most_states(self) -> usize {
        match self {
            Self::Equations => 10_000,
            Self::Run | Self::Modes => 400,
            Self::Function => 200,
            Self::Locus => 100,
        }
    }

    pub fn limit(self, context: &Context, case: &Case) -> Option<Limit> {
        let system = case.checked.analysis.system.as_ref()?;
        let time = context.data(|data| data.get_temp(id())).unwrap_or(USUAL_TIME);
        Some(Limit { is_exceeded: system.order + system.discretes.len() > self.most_states(), time })
    }
}

pub fn set_time_limit(context: &Context, time: Duration) {
    context.data_mut(|data| data.insert_temp(id(), time));
}

fn id() -> Id {
    Id::unique("time for unasked work")
}
