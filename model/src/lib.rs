//! Internal to Halfarrow: the model file as the user wrote it, its edits, units, data files and diagnostics.
//! This crate knows nothing of equations.

pub mod assignment;
pub mod data;
pub mod definition;
pub mod diagnostic;
pub mod edit;
pub mod examples;
mod file;
mod kind;
pub mod names;
pub mod schematic;
pub mod text;
pub mod units;
pub mod waveform;
pub mod wiring;
pub mod words;

pub use file::*;
pub use kind::{CausalRule, Class, Description, Glyph, Kind, Ports, Role, ValueUnit};
