//! One file for each job: its request, its answer, and the record that the answer gives.

pub mod bode;
pub mod check;
pub mod compare;
pub mod converge;
pub mod energy;
pub mod equations;
pub mod export;
pub mod fit;
pub mod import;
pub mod linearize;
pub mod methods;
pub mod monte_carlo;
mod running;
pub mod sensitivity;
pub mod simulate;
mod study;
pub mod sweep;
pub mod transfer;

pub use study::{Measure, Remark, StudyRun};
