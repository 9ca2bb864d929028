//! Internal to Halfarrow: layout and drawing, for any back end. This crate knows nothing of the simulator or of egui.
//!
//! `Model` + [`diagram::Findings`] → [`diagram::Diagram`] → positions ([`layout`]) → [`scene::Scene`]
//!
//! [`scene::Scene`] or [`chart::Chart`] → [`picture::Picture`] → SVG, PNG or PDF

pub mod chart;
pub mod diagram;
pub mod figures;
pub mod font;
pub mod formula;
pub mod geometry;
pub mod ink;
pub mod layout;
pub mod math;
mod maze;
pub mod picture;
pub mod plain;
pub mod scene;
pub mod schematic;
#[cfg(test)]
mod testing;
