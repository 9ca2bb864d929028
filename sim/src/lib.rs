//! Internal to Halfarrow: simulation and the energy audit. This crate knows nothing of files or screens.
//!
//! `simulate(&Graph, &System, &Settings, Progress) -> Run` does one run.

mod audit;
mod run;
mod settings;

pub use audit::{Account, Audit, Balance, Part};
pub use run::{BondSeries, Firing, Run, Series, Stats};
pub use settings::{Settings, Solver, StartFrom};

/// Is told now and then what fraction of a run is done, and says whether to go on.
pub type Progress<'a> = &'a mut dyn FnMut(f64) -> bool;
