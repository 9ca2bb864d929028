//! Algorithms on the pattern and rank of a system. They know no expressions.

mod elimination;
mod sorting;

pub use elimination::{Field, Grade, Sparse, tied_rows};
pub use sorting::{EquationBlock, sort_into_blocks};
