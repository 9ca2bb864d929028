//! Quantities, units and domains.

mod answers;
mod catalogue;
mod compound;
mod dimension;
mod domain;
mod infer;
mod inverse;
mod quantity;
mod text;
mod vocabulary;

pub use answers::Units;
pub use dimension::Dimension;
pub use domain::Domain;
pub(crate) use infer::check_units;
pub use infer::infer_units;
pub use quantity::{Quantity, TOO_MANY_DIGITS, Unit, parse_quantity, quantity, split_quantity};
