//! The editor, driven as a user drives it: by pointer and keys, finding things by their accessible labels.

mod analysis;
mod arranging;
mod components;
mod course;
mod drawing;
mod exchange;
mod files;
mod gestures;
mod history;
mod inspector;
mod learning;
mod paths;
mod plots;
mod power;
mod recovery;
mod results;
mod schematics;
mod signals;
mod simplifying;
mod start;
mod studies;
mod typing;
mod user;
