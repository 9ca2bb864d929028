//! Choosing which integrals are the states.

use halfarrow_model::diagnostic::Diagnostic;
use halfarrow_symbolic::{Expr, Residue, Symbol};
use rustc_hash::FxHashMap;

use super::constraints::Constraints;
use super::divisors::grade_entries;
use super::equation::{Columns, Entry, Equation};
use super::faults;
use super::laws::Laws;
use super::structure::{Field, Grade, Sparse};
use crate::system::Origin;

pub struct Choice {
    pub order: usize,
    /// Whether a dependent integral is found by dividing by something that may pass through zero.
    pub divides: bool,
}

/// Sorts the integrals into the states, in the order that users see, and then the dependent ones.
///
/// Each constraint makes one integral dependent: first what was only differentiated, then the stores whose laws are in
/// the constraint, then stores that merely modulate it. Among those it is one that can be found with no division by a
/// modulated value, and otherwise the latest.
pub fn choose_states(laws: &mut Laws, constraints: &Constraints) -> Result<Choice, Vec<Diagnostic>> {
    laws.integrals.sort_by_key(|integral| match integral.origin {
        Origin::Store(variable) => (0, variable.element.0),
        Origin::Junction(variable) => (1, variable.element.0),
        Origin::Signal(signal) => (2, signal.0),
        Origin::Differentiated => (3, 0),
    });
    let columns = Columns::new(laws.integrals.iter().map(|integral| integral.symbol));
    let tied = Columns::new(tied_integrals(laws, constraints));
    let classes = Vec::from_iter(laws.integrals.iter().map(|integral| match integral.origin {
        Origin::Differentiated if !laws.coordinates.contains(&integral.symbol) => 0,
        Origin::Store(_) if tied.has(integral.symbol) => 1,
        Origin::Store(_) => 2,
        _ => 3,
    }));
    let mut rows = Vec::new();
    for equation in constraints.found.iter().map(|constraint| &constraint.equation) {
        let row = equation.row(&columns).filter(|(_, entry)| entry.partial != Expr::ZERO);
        let mut graded = Vec::new();
        // What only modulates a constraint has the other laws' denominators, and must not count against them.
        let (preferred, others): (Vec<_>, Vec<_>) = row.partition(|&(column, _)| classes[column] <= 1);
        for part in [preferred, others] {
            let entries: Vec<&Entry> = part.iter().map(|pair| pair.1).collect();
            let grades = grade_entries(&mut laws.algebra, equation, &entries);
            graded.extend(part.iter().zip(grades).map(|(&(column, entry), grade)| (column, (entry.residue, grade))));
        }
        rows.push(graded);
    }
    let mut matrix = Sparse::new(rows, columns.width());
    for class in 0..=3 {
        for worst in [Grade::Constant, Grade::Modulated, Grade::Vanishing] {
            for column in (0..columns.width()).rev().filter(|&column| classes[column] <= class) {
                matrix.eliminate_column(&mut Graded, column, worst);
            }
        }
    }
    let leftover = matrix.leftover_rows();
    if !leftover.is_empty() {
        return Err(vec![faults::undetermined(
            laws.graph,
            leftover.iter().map(|&row| constraints.found[row].equation.owner),
        )]);
    }
    let states = Columns::new(matrix.free_columns().into_iter().map(|column| columns.symbols[column]));
    laws.integrals.sort_by_key(|integral| !states.has(integral.symbol));
    Ok(Choice { order: states.width(), divides: matrix.pivots.iter().any(|pivot| pivot.value.1 > Grade::Constant) })
}

/// Unknowns from which all the tied stores follow with no division, as a pendulum's two momenta do from its angular
/// velocity. Empty where there are none.
pub fn regular_coordinates(laws: &Laws, constraints: &Constraints) -> Vec<Symbol> {
    let columns = Columns::new(laws.unknowns.iter().copied().chain(tied_integrals(laws, constraints)));
    let graded = |entry: &Entry| match entry.switches || laws.algebra.arena.varies(entry.partial) {
        true => (entry.residue, Grade::Modulated),
        false => (entry.residue, Grade::Constant),
    };
    let equations = || constraints.laws.iter().map(|&index| &laws.equations[index]);
    let rows = equations().map(|equation| equation.row(&columns).map(|(column, entry)| (column, graded(entry))));
    let matrix = Sparse::new(rows, columns.width()).eliminate(&mut Graded, Grade::Constant);
    if !matrix.leftover_rows().is_empty() {
        return Vec::new();
    }
    let read = Columns::new(equations().flat_map(|equation| &equation.entries).map(|entry| entry.symbol));
    let free = matrix.free_columns().into_iter().filter(|&column| column < laws.unknowns.len());
    free.map(|column| columns.symbols[column]).filter(|&unknown| read.has(unknown)).collect()
}

/// Where a dependent store is a huge multiple of a difference of states, as an op-amp's feedback capacitor is, it would
/// magnify their error. Its own effort or flow is then the better state.
pub fn steadier_coordinates(laws: &mut Laws, constraints: &Constraints, order: usize) -> Vec<Symbol> {
    const MAX_MAGNIFICATION: f64 = 1e3;
    let sums = Vec::from_iter(
        constraints.found.iter().map(|constraint| &constraint.equation).filter(|equation| equation.entries.len() > 2),
    );
    if sums.is_empty() {
        return Vec::new();
    }
    let states = Columns::new(laws.integrals[..order].iter().map(|integral| integral.symbol));
    let ports =
        FxHashMap::from_iter(laws.stores.iter().flat_map(|store| &store.ports).map(|port| (port.integral, *port)));
    let algebra = &mut laws.algebra;
    let mut better = Vec::new();
    let mut slope = |equation: &Equation, by: Symbol| {
        let partial = equation.entries.iter().find(|entry| entry.symbol == by)?.partial;
        (!algebra.arena.varies(partial)).then(|| algebra.nominal(partial).abs())
    };
    for equation in sums {
        // Per root of energy, so that stores of any kind and size can be compared.
        let weights = equation.entries.iter().filter_map(|entry| {
            let port = ports.get(&entry.symbol)?;
            let law = &laws.equations[port.equation];
            let stiffness = slope(law, port.integral)? / slope(law, port.response)?;
            Some((port, slope(equation, port.integral)? / stiffness.sqrt()))
        });
        let (free, tied): (Vec<_>, Vec<_>) = weights.partition(|entry| states.has(entry.0.integral));
        if let [(port, weight)] = tied[..]
            && free.iter().any(|entry| entry.1 > MAX_MAGNIFICATION * weight)
            && !better.contains(&port.response)
        {
            better.push(port.response);
        }
    }
    better
}

/// The integrals of the ports whose laws take part in a constraint.
fn tied_integrals(laws: &Laws, constraints: &Constraints) -> impl Iterator<Item = Symbol> {
    let ports = laws.stores.iter().flat_map(|store| &store.ports);
    ports.filter(|port| constraints.laws.contains(&port.equation)).map(|port| port.integral)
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
