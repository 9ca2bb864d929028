//! An independent judge of linear models. It shares no code with the product, and knows nothing of causality.
//!
//! It works modulo a large prime, where two rational functions that agree at a random point are equal but for a
//! negligible chance (the Schwartz–Zippel lemma).

mod field;
mod formula;
mod network;

pub use field::{Field, Random, common_degree, polynomial_at, solve};
pub use formula::{Values, evaluate};
pub use network::{Network, random_parameters};
