//! Internal to Halfarrow: from a model to a flat graph, its causality and its solved equations.
//! This crate knows nothing of how results are shown.

pub mod causality;
pub mod components;
pub mod derive;
pub mod graph;
pub mod power;
pub mod stack;
mod stages;
pub mod system;
pub mod tuning;
pub mod units;

pub use stages::{Analysis, Observed, analyse, derive_graph, derive_like, derive_mode, with_outputs, with_run_outputs};
