//! What a run tests to find out whether a mode holds. Every expression is solved.

use halfarrow_symbolic::{Expr, Symbol};

#[derive(Clone, Debug, Default)]
pub struct Switching {
    /// For each of [`super::Dynamics::exits`].
    pub conditions: Vec<Condition>,
    pub comparisons: Vec<Comparison>,
    pub misfits: Vec<Misfit>,
    pub rebounds: Vec<Rebound>,
    /// For each switch that has a restitution in this mode: the symbol by which the jump reads its rebound.
    pub rebound_symbols: Vec<(usize, Symbol)>,
}

#[derive(Clone, Debug)]
pub enum Condition {
    /// An index into the comparisons.
    Holds(usize),
    Not(Box<Self>),
    All(Vec<Self>),
    Any(Vec<Self>),
}

/// Its truth is the sign of the first of `infinite`, `impulse` and `margin` that is not zero.
#[derive(Clone, Debug)]
pub struct Comparison {
    pub margin: Expr,
    /// Whether it is false at a margin of zero.
    pub is_strict: bool,
    /// Whether it belongs to a switch that follows a condition, which takes no notice of impulses.
    pub is_commanded: bool,
    /// The integral of the margin over the jump. It reads the integrals as they are before.
    pub impulse: Expr,
    /// Where the mode short-circuits a source or blocks one, this has the sign of the margin's infinite value.
    pub infinite: Expr,
}

/// What sources would force across closed switches, or through open ones. A mode holds only while it is zero.
#[derive(Clone, Debug)]
pub struct Misfit {
    pub value: Expr,
    /// By their places among the graph's switches.
    pub switches: Vec<usize>,
}

/// The rebound that a switch would have, if it went into a mode with a restitution now.
#[derive(Clone, Debug)]
pub struct Rebound {
    pub switch: usize,
    pub to: u8,
    pub value: Expr,
}
