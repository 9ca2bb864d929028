//! Expanded polynomials and their quotients, for expressions that are small enough to be read.

mod collect;
mod factor;
mod fraction;
mod gcd;
mod interpolate;
mod polynomial;
mod simplify;
mod trigonometry;

pub use collect::{Collector, Combination};
pub use fraction::Fraction;
pub use interpolate::interpolated_ratio;
pub use polynomial::Polynomial;
pub use simplify::Simplifier;
