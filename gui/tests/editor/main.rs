//! The editor, driven as a user drives it: by pointer and keys, finding things by their accessible labels.

mod drawing;
mod files;
mod inspector;
mod recovery;
mod results;
mod start;
mod typing;
mod user;
