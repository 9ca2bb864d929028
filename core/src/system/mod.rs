//! The solved equations of a graph.
//!
//! A [`System`] is what the derivation gives, and a [`RunSystem`] is what can be simulated. Both dereference to their
//! [`Dynamics`] and cannot be edited: a change is a named function that gives a new value.

mod cycle;
mod dynamics;
mod idle;
mod outputs;
mod periods;
mod rewrite;
mod run;
mod samples;
mod switching;

use std::ops::Deref;

pub use self::cycle::{CycleResponse, Interval};
pub use self::dynamics::*;
pub use self::periods::{least_multiple, misfit};
pub use self::run::{Check, Jump, Range, RunSystem, Start, Tie};
pub(crate) use self::samples::variables_read;
pub use self::switching::{Comparison, Condition, Misfit, Rebound, Switching};

/// A model's equations as they were derived. It dereferences to those in the states that users see.
#[derive(Clone, Debug)]
pub struct System {
    chosen: RunSystem,
    /// The same model in other states, where the chosen ones turn singular at some position or are badly scaled.
    regular: Option<RunSystem>,
}

impl System {
    pub(crate) fn new(chosen: RunSystem, regular: Option<RunSystem>) -> Self {
        Self { chosen, regular }
    }

    /// The form to integrate. Its states need not be stores.
    pub fn for_runs(&self) -> &RunSystem {
        self.regular.as_ref().unwrap_or(&self.chosen)
    }

    pub(crate) fn into_runs(self) -> RunSystem {
        self.regular.unwrap_or(self.chosen)
    }

    /// The form in the states that users see, as for finding an operating point in them.
    pub fn in_chosen_states(&self) -> &RunSystem {
        &self.chosen
    }

    /// Any change must be made to each.
    pub(crate) fn forms_mut(&mut self) -> impl Iterator<Item = &mut RunSystem> {
        std::iter::once(&mut self.chosen).chain(&mut self.regular)
    }
}

impl Deref for System {
    type Target = Dynamics;

    fn deref(&self) -> &Dynamics {
        &self.chosen
    }
}

/// Which variables of the stores are the states.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum States {
    /// Displacements and momenta.
    #[default]
    Energy,
    /// Efforts and flows.
    Power,
}

#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum At {
    Initial,
    Steady,
    /// The cycle that the model settles into, averaged.
    Periodic,
    /// This many seconds into a run.
    Time(f64),
}

impl At {
    /// To follow "small signals about".
    pub fn place(self) -> String {
        match self {
            Self::Initial => "the initial values".into(),
            Self::Steady => "the steady state".into(),
            Self::Periodic => "the mean of the periodic state".into(),
            Self::Time(time) => format!("the point at t = {} s", halfarrow_model::words::figure(time)),
        }
    }
}
