//! Quantities, units and domains.

mod answers;
mod catalogue;
mod compound;
mod dimension;
mod domain;
mod quantity;

pub use answers::{Units, infer_units};
pub use dimension::Dimension;
pub use domain::Domain;
pub use quantity::{Quantity, TOO_MANY_DIGITS, Unit, parse_quantity, quantity};
