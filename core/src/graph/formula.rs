//! Expressions whose names are resolved.

use halfarrow_model::Role;
use halfarrow_model::units::Quantity;
use halfarrow_symbolic::Tree;

use super::{BondId, ElementId, InputId, ParameterId, SignalId};

pub type Formula = Tree<Term>;

#[derive(Clone, Debug, PartialEq)]
pub enum Term {
    Quantity(Quantity),
    Pi,
    Time,
    /// The `s` or `z` of a `transfer` block.
    Laplace,
    Parameter(ParameterId),
    Input(InputId),
    Signal(SignalId),
    /// `control.x1`: a state of a `pid` or a `transfer`, counted from 1.
    Memory(SignalId, usize),
    Variable(Variable),
    /// The effort, flow or power of a named bond.
    Bond(BondId, Role),
}

impl Term {
    /// Whether it is one of the element's own variables, which its law does not measure but defines.
    pub(super) fn belongs_to(&self, element: ElementId) -> bool {
        matches!(self, Self::Variable(variable) if variable.element == element)
    }
}

/// `J.p`, `K.e2`, or the bare `q` inside a law.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Variable {
    pub element: ElementId,
    pub role: Role,
    /// An index into the element's `ports`; 0 where the name has no number.
    pub port: usize,
}
