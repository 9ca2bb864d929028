//! Quantities, units and domains.

mod catalogue;
mod compound;
pub mod dimension;
mod domain;
mod quantity;
pub mod text;
pub mod vocabulary;

pub use dimension::Dimension;
pub use domain::Domain;
pub use quantity::{Quantity, TOO_MANY_DIGITS, Unit, parse_quantity, quantity, split_quantity};
