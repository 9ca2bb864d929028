//! Internal to Halfarrow: from a model's text to its equations. This crate knows nothing of files, solvers or screens.

mod analysis;
pub mod causality;
pub mod components;
pub mod data;
pub mod derive;
pub mod diagnostic;
pub mod equations;
pub mod examples;
pub mod explanation;
pub mod graph;
pub mod linear;
pub mod model;
pub mod numeric;
pub mod power;
mod simplify;
mod stack;
pub mod system;
pub mod teaching;
pub mod transfer;
pub mod tuning;
pub mod units;
pub mod words;

pub use analysis::{Analysis, Observed, analyse, with_outputs};
pub use simplify::simplify;
