//! Internal to Halfarrow: layout and drawing, for any back end. This crate knows nothing of egui.
//!
//! `Model` + [`findings::Findings`] → [`diagram::Diagram`] → positions ([`layout`]) → [`scene::Scene`]
//!
//! [`scene::Scene`] or [`chart::Chart`] → [`picture::Picture`] → SVG, PNG or PDF

pub mod balance;
pub mod chart;
pub mod diagram;
pub mod export;
pub mod figures;
pub mod files;
pub mod findings;
pub mod formula;
pub mod geometry;
pub mod import;
pub mod layout;
pub mod math;
pub mod picture;
pub mod plain;
pub mod power;
pub mod report;
pub mod saving;
pub mod scene;
pub mod spreadsheet;
pub mod studies;
#[cfg(test)]
mod testing;
