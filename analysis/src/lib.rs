//! Internal to Halfarrow: equations for reading, transfer functions, modes and frequency responses.
//! This crate knows nothing of solvers in time.

pub mod equations;
pub mod explanation;
#[cfg(test)]
mod fixtures;
pub mod frequency;
pub mod linear;
pub mod linearize;
pub mod locus;
pub mod numeric;
pub mod printing;
pub mod records;
mod sampled;
mod system;
pub mod transfer;

pub use sampled::is_linear_but_for_samples;
pub use system::AnalysisSystem;
