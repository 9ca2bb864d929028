//! Index reduction: finding the constraints among integrals, and differentiating them until the rates are determined.
//!
//! Rank, not structure, decides, because in a loop of junctions equations can cancel without looking as if they do.

use std::collections::BTreeSet;

use halfarrow_model::diagnostic::Diagnostic;
use halfarrow_symbolic::{Arena, Derivative, Expr, Symbol};
use rustc_hash::{FxHashMap, FxHashSet};

use super::algebra::{Pivoting, Symbolic};
use super::equation::{Columns, Equation, Owner, nonlinear_unknowns};
use super::faults;
use super::laws::{Energy, Integral, Laws};
use super::structure::{Grade, Sparse};
use crate::system::{Delay, Input, Origin};

pub struct Constraints {
    pub found: Vec<Constraint>,
    /// The equations that they were formed from, by index.
    pub laws: BTreeSet<usize>,
}

/// It reads integrals, inputs, discretes, delays and time, and no unknown.
pub struct Constraint {
    pub equation: Equation,
    /// Its derivative by time.
    pub rate: Equation,
    /// How many rounds of differentiation it took to uncover it.
    pub round: usize,
}

/// May turn unknowns of `laws` into integrals.
pub fn find_constraints(laws: &mut Laws) -> Result<Constraints, Vec<Diagnostic>> {
    let mut constraints: Vec<Constraint> = Vec::new();
    // Indices into the laws' equations followed by the constraints' rates. Each rate replaces a redundant equation.
    let mut active: Vec<usize> = (0..laws.equations.len()).collect();
    let mut is_regular = false;
    let mut behind = BTreeSet::new();
    if !laws.coordinates.is_empty() {
        let coordinates = laws.coordinates.clone();
        let equations = laws.equations.clone();
        promote(laws, &coordinates, &equations);
    }
    loop {
        let columns = Columns::new(laws.unknowns.iter().copied());
        let count = laws.equations.len();
        let equation = |index: usize| laws.equations.get(index).unwrap_or_else(|| &constraints[index - count].rate);
        let matrix =
            Sparse::new(active.iter().map(|&index| equation(index).residues(&columns)), columns.width()).reduced();
        let leftover = matrix.leftover_rows();
        if leftover.is_empty() {
            return Ok(Constraints { found: constraints, laws: behind });
        }
        if !std::mem::replace(&mut is_regular, true) {
            faults::check_regular(laws)?;
        }
        let places = matrix.rows_behind(&leftover);
        let involved: Vec<Equation> = places.iter().map(|&place| equation(active[place]).clone()).collect();
        if constraints.len() + leftover.len() > laws.integrals.len() + columns.width() {
            return Err(vec![faults::undetermined(laws.graph, involved.iter().map(|equation| equation.owner))]);
        }
        let nonlinear = nonlinear_unknowns(&laws.algebra.arena, &involved, &columns);
        if !nonlinear.is_empty() {
            promote(laws, &nonlinear, &involved);
            continue;
        }
        let found = cancel_unknowns(laws, &involved, &columns);
        if found.is_empty() || constraints.len() + found.len() > laws.integrals.len() {
            return Err(vec![faults::undetermined(laws.graph, involved.iter().map(|equation| equation.owner))]);
        }
        behind.extend(places.iter().map(|&place| active[place]).filter(|&index| index < count));
        let round = constraints.last().map_or(0, |constraint| constraint.round + 1);
        let mut derivative = time_derivative(laws, found.iter().map(|(_, equation)| equation));
        for (row, equation) in found {
            let rate = derivative.apply(&mut laws.algebra.arena, equation.residual);
            active[places[row]] = count + constraints.len();
            constraints.push(Constraint {
                rate: Equation::new(&mut laws.algebra, rate, equation.owner),
                equation,
                round,
            });
        }
    }
}

/// An unknown that cannot be eliminated from a constraint is differentiated along with it, as in Pantelides' method.
fn promote(laws: &mut Laws, unknowns: &[Symbol], equations: &[Equation]) {
    let entries =
        equations.iter().flat_map(|equation| equation.entries.iter().map(|entry| (entry.symbol, equation.owner)));
    let owners: FxHashMap<Symbol, Owner> = entries.collect();
    let promoted: FxHashSet<Symbol> = unknowns.iter().copied().collect();
    laws.unknowns.retain(|unknown| !promoted.contains(unknown));
    for &symbol in unknowns {
        let rate = laws.new_unknown(&format!("der({})", laws.algebra.arena.name(symbol)));
        laws.integrals.push(Integral { symbol, rate, origin: Origin::Differentiated, owner: owners[&symbol] });
    }
}

/// The redundant rows, each with what is left of it when the unknowns have cancelled.
fn cancel_unknowns(laws: &mut Laws, equations: &[Equation], columns: &Columns) -> Vec<(usize, Equation)> {
    let mut rests: Vec<Expr> =
        equations.iter().map(|equation| equation.rest(&mut laws.algebra.arena, columns)).collect();
    let rows = equations.iter().map(|equation| equation.row(columns).map(|(column, entry)| (column, entry.partial)));
    let field = &mut Symbolic { algebra: &mut laws.algebra, pivoting: Pivoting::Simplest };
    let matrix = Sparse::new(rows, columns.width()).eliminate(field, Grade::Vanishing);
    matrix.forward(field, &mut rests);
    let owners: FxHashMap<Symbol, Owner> =
        laws.integrals.iter().map(|integral| (integral.symbol, integral.owner)).collect();
    let constraint = |row: usize| {
        let mut equation = Equation::new(&mut laws.algebra, rests[row], equations[row].owner);
        let tied = equation.entries.iter().filter_map(|entry| owners.get(&entry.symbol));
        equation.owner = tied.min_by_key(|owner| std::cmp::Reverse(owner.element())).copied().unwrap_or(equation.owner);
        (row, equation)
    };
    matrix.leftover_rows().into_iter().map(constraint).collect()
}

fn time_derivative<'a>(laws: &mut Laws, constraints: impl Iterator<Item = &'a Equation>) -> Derivative {
    let read: FxHashSet<Symbol> =
        constraints.flat_map(|equation| &equation.entries).map(|entry| entry.symbol).collect();
    let arena = &mut laws.algebra.arena;
    let mut rates = rates_of_inputs(arena, &mut laws.inputs, &mut laws.delays, |symbol| read.contains(symbol));
    rates.extend(laws.integrals.iter().map(|integral| (integral.symbol, integral.rate.expr())));
    rates.insert(laws.time, Expr::ONE);
    for store in &laws.stores {
        if let Energy::Numeric(symbol) = store.energy {
            let power = arena.mul(store.ports[0].response.expr(), rates[&store.ports[0].integral]);
            rates.insert(symbol, power);
        }
    }
    Derivative::new(arena, rates)
}

/// The rate of each input and delay is its next symbol. One whose last symbol is read gets another.
pub fn rates_of_inputs(
    arena: &mut Arena,
    inputs: &mut [Input],
    delays: &mut [Delay],
    is_read: impl Fn(&Symbol) -> bool,
) -> FxHashMap<Symbol, Expr> {
    let mut rates = FxHashMap::default();
    let mut next = |last: Symbol| is_read(&last).then(|| arena.variable(&format!("der({})", arena.name(last))));
    for input in inputs {
        input.symbols.extend(input.symbols.last().copied().and_then(&mut next));
        rates.extend(input.symbols.windows(2).map(|pair| (pair[0], pair[1].expr())));
    }
    for delay in delays {
        delay.rates.extend(delay.symbols().last().and_then(&mut next));
        rates.extend(delay.symbols().zip(delay.rates.iter().map(|rate| rate.expr())));
    }
    rates
}
