//! Algorithms on the pattern and rank of a system. They know no expressions.

mod elimination;
mod sorting;

pub use elimination::{Field, Grade, Sparse};
pub use sorting::{Block, sort_into_blocks};
