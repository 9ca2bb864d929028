//! Internal to Halfarrow: expressions and their algebra. This crate knows nothing of bond graphs.

mod algebra;
mod arena;
mod construct;
mod curve;
mod derivative;
mod evaluate;
mod function;
pub mod interrupt;
mod interval;
mod krylov;
mod matrix;
mod parse;
mod print;
mod probe;
mod residue;
mod substitute;
mod tape;
#[cfg(test)]
mod tests;
mod tree;

pub use algebra::{Collector, Combination, Fraction, Polynomial, Simplifier, interpolated_ratio};
pub use arena::{Arena, Expr, Node, SparseRow, Symbol};
pub use construct::MAX_DIGITS;
pub use curve::Curve;
pub use derivative::Derivative;
pub use evaluate::Evaluator;
pub use function::Function;
pub use interval::Interval;
pub use krylov::moved_modes;
pub use matrix::{Coefficients, characteristic, determinant, resolvent, solve_sparse};
pub use num_rational::BigRational as Rational;
pub use parse::{
    Atom, LOGIC_WORDS, MAX_NESTING, Outline, ParseError, ParseErrorKind, Token, decimal, function_names, is_invisible,
    is_name, names_in, normal_name, outline, parse_equation, parse_expression, tokens,
};
pub use print::{Definitions, Notation, Printer, latex_name};
pub use probe::Probe;
pub use residue::Residue;
pub use substitute::Substitution;
pub use tape::{Compiler, Slot, Tape};
pub use tree::Tree;
