//! Internal to Halfarrow: every job that a user can ask for, the report, and teaching.
//! This crate knows nothing of flags, widgets or the disk.

pub mod assignment;
pub mod balance;
pub mod charts;
pub mod compare;
pub mod compiled;
pub mod ends;
pub mod job;
pub mod jobs;
pub mod modes;
pub mod options;
pub mod power;
mod small_signal;
pub mod studies;
pub mod teaching;
#[cfg(test)]
mod testing;
mod trim;
mod values;
