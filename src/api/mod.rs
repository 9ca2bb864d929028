//! The library. No type of an internal crate shows through it, so those are free to change.

pub mod compiled;
pub mod element;
pub mod error;
mod fields;
pub mod model;
pub mod run;
pub mod simulator;
pub mod symbols;
