//! The units and domains of a graph, inferred from its values.

mod answers;
mod infer;

pub use answers::Units;
pub(crate) use infer::check_units;
pub use infer::infer_units;
