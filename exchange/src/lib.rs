//! Internal to Halfarrow: other programs' formats, in and out. This crate knows nothing of screens.

pub mod export;
pub mod files;
pub mod import;
pub mod saving;
pub mod spreadsheet;
