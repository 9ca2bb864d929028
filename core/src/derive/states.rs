//! Choosing which integrals are the states.

use halfarrow_symbolic::{Expr, Node, Residue, Symbol};

use super::constraints::Constraint;
use super::equation::{Columns, Entry};
use super::faults;
use super::laws::{Integral, Laws};
use super::structure::{Field, Grade, Sparse};
use crate::diagnostic::Diagnostic;
use crate::system::Origin;

/// Sorts the integrals into the states, in the order that users see, and then the dependent ones. Returns the order.
///
/// Each constraint makes one integral dependent: first what was only differentiated, then stores. Among stores it is
/// one that can be found with no division by a modulated value, and otherwise the latest.
pub fn choose_states(laws: &mut Laws, constraints: &[Constraint]) -> Result<usize, Vec<Diagnostic>> {
    laws.integrals.sort_by_key(|integral| match integral.origin {
        Origin::Store(variable) => (0, variable.element.0),
        Origin::Junction(variable) => (1, variable.element.0),
        Origin::Signal(signal) => (2, signal.0),
        Origin::Differentiated => (3, 0),
    });
    let columns = Columns::new(laws.integrals.iter().map(|integral| integral.symbol));
    let mut rows = Vec::new();
    for constraint in constraints {
        let row = constraint.equation.row(&columns).filter(|(_, entry)| entry.partial != Expr::ZERO);
        rows.push(Vec::from_iter(row.map(|(column, entry)| (column, (entry.residue, grade(laws, &columns, entry))))));
    }
    let mut matrix = Sparse::new(rows, columns.width());
    let classes: [fn(Origin) -> bool; 3] =
        [|origin| origin == Origin::Differentiated, |origin| matches!(origin, Origin::Store(_)), |_| true];
    for is_in_class in classes {
        for worst in [Grade::Constant, Grade::Modulated, Grade::Vanishing] {
            for column in (0..columns.width()).rev().filter(|&column| is_in_class(laws.integrals[column].origin)) {
                matrix.eliminate_column(&mut Graded, column, worst);
            }
        }
    }
    let leftover = matrix.leftover_rows();
    if !leftover.is_empty() {
        return Err(vec![faults::undetermined(
            laws.graph,
            leftover.iter().map(|&row| constraints[row].equation.owner),
        )]);
    }
    let states = Columns::new(matrix.free_columns().into_iter().map(|column| columns.symbols[column]));
    laws.integrals.sort_by_key(|integral| !states.has(integral.symbol));
    Ok(states.width())
}

/// A store's own nonlinearity is no modulation, and dividing by a reciprocal is no division.
fn grade(laws: &mut Laws, columns: &Columns, entry: &Entry) -> Grade {
    if laws.algebra.vanishes(entry.partial) {
        return Grade::Vanishing;
    }
    let arena = &laws.algebra.arena;
    let integral = |symbol: Symbol| columns.of(symbol).map(|column| laws.integrals[column]);
    let is_own = |symbol: Symbol| match (integral(symbol), integral(entry.symbol)) {
        (Some(Integral { origin: Origin::Store(a), .. }), Some(Integral { origin: Origin::Store(b), .. })) => {
            a.element == b.element
        }
        _ => symbol == entry.symbol,
    };
    let factors = match arena.node(entry.partial) {
        Node::Product(factors) => factors,
        _ => std::slice::from_ref(&entry.partial),
    };
    let is_reciprocal = |factor: Expr| arena.as_integer(arena.split_factor(factor).1).is_some_and(|power| power < 0);
    let divisors: Vec<Expr> = factors.iter().copied().filter(|&factor| !is_reciprocal(factor)).collect();
    if arena.variables(&divisors).into_iter().all(is_own) { Grade::Constant } else { Grade::Modulated }
}

/// Residues that remember the worst grade that went into them.
struct Graded;

impl Field for Graded {
    type Value = (Residue, Grade);
    const ZERO: Self::Value = (Residue::ZERO, Grade::Constant);

    fn quotient(&mut self, a: Self::Value, b: Self::Value) -> Self::Value {
        (a.0 / b.0, a.1.max(b.1))
    }

    fn minus_product(&mut self, a: Self::Value, b: Self::Value, c: Self::Value) -> Self::Value {
        (a.0 - b.0 * c.0, a.1.max(b.1).max(c.1))
    }

    fn is_zero(&mut self, value: Self::Value) -> bool {
        value.0.is_zero()
    }

    fn grade(&mut self, value: Self::Value) -> Grade {
        value.1
    }
}
