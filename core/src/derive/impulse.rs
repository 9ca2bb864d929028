//! Impulses that bring integrals back onto their constraints.
//!
//! Integrated over an instant, every finite term of a law drops out. What is left is linear in the impulses, and has
//! one degree of freedom for each constraint. Since the junctions still hold, charge and momentum are conserved.

use halfarrow_symbolic::{Arena, Expr, Function, Node, Substitution, Symbol};
use petgraph::unionfind::UnionFind;
use rustc_hash::FxHashMap;

use super::constraints::Constraint;
use super::equation::{Columns, Equation, Owner};
use super::laws::Laws;
use super::solve::{Failure, Solver};
use super::structure::Sparse;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mobility {
    /// It changes by the impulse of its rate.
    Pushed,
    /// It takes whatever value the constraints give it, and no impulse flows on from there.
    Free,
    /// It keeps its value, whatever impulse that takes.
    Held,
}

/// Expressions read each integral's symbol as its value before.
pub struct Outcome {
    /// By index of the integral.
    pub after: Vec<(usize, Expr)>,
    /// By unknown.
    pub impulses: FxHashMap<Symbol, Expr>,
    /// The constraints that no impulse can meet, by index, with their residuals after.
    pub unmet: Vec<(usize, Expr)>,
    /// The constraints whose impulse would pass through a nonlinear law, by index, with that law's owner.
    pub undefined: Vec<(usize, Owner)>,
}

/// `solution` has the unknowns of the laws in terms of the states, and `mobility` is by integral.
pub fn meet_constraints(
    laws: &mut Laws,
    solver: &mut Solver,
    solution: &mut Substitution,
    constraints: &[Constraint],
    mobility: &[Mobility],
) -> Result<Outcome, Vec<Failure>> {
    let free = laws.integrals.iter().zip(mobility).filter(|&(_, &mobility)| mobility == Mobility::Free);
    let free_rates = Columns::new(free.map(|(integral, _)| integral.rate));
    let candidates = Columns::new(laws.unknowns.iter().copied().filter(|&unknown| !free_rates.has(unknown)));
    let rows = impulse_rows(laws, &candidates);
    let matrix = Sparse::new(rows.iter().map(|row| row.residues(&candidates)), candidates.width()).reduced();
    let carriers = Columns::new(matrix.undetermined_columns().into_iter().map(|column| candidates.symbols[column]));

    // Each unknown of the jump, with its value where the constraints leave it open.
    let mut defaults: Vec<(Symbol, Expr)> =
        carriers.symbols.iter().map(|&carrier| (laws.algebra.twin(carrier), Expr::ZERO)).collect();
    let mut moved = Vec::new();
    let mut equations = Vec::new();
    for (index, integral) in laws.integrals.iter().enumerate() {
        let push = carriers.of(integral.rate).filter(|_| mobility[index] == Mobility::Pushed);
        if push.is_some() || mobility[index] == Mobility::Free {
            let after = laws.algebra.twin(integral.symbol);
            moved.push((index, after));
            defaults.push((after, integral.symbol.expr()));
            if let Some(column) = push {
                let pushed = laws.algebra.arena.add(integral.symbol.expr(), defaults[column].0.expr());
                let residual = laws.algebra.arena.sub(after.expr(), pushed);
                equations.push(Equation::new(&mut laws.algebra, residual, integral.owner));
            }
        }
    }
    let arena = &mut laws.algebra.arena;
    let mut replacements: Vec<(Symbol, Expr)> =
        laws.unknowns.iter().map(|&unknown| (unknown, solution.apply(arena, unknown.expr()))).collect();
    replacements.extend(moved.iter().map(|&(index, after)| (laws.integrals[index].symbol, after.expr())));
    let mut afterwards = Substitution::new(arena, replacements);

    let mut nonlinear = Vec::new();
    for row in &rows {
        let arena = &mut laws.algebra.arena;
        let mut terms = Vec::new();
        for (column, entry) in row.row(&carriers) {
            if entry.switches || arena.variables(&[entry.partial]).into_iter().any(|symbol| carriers.has(symbol)) {
                nonlinear.push((column, row.owner));
            }
            let coefficient = afterwards.apply(arena, entry.partial);
            terms.push(arena.mul(coefficient, defaults[column].0.expr()));
        }
        if !terms.is_empty() {
            let residual = arena.sum(&terms);
            equations.push(Equation::new(&mut laws.algebra, residual, row.owner));
        }
    }
    let first = equations.len();
    for constraint in constraints {
        let residual = afterwards.apply(&mut laws.algebra.arena, constraint.equation.residual);
        equations.push(Equation::new(&mut laws.algebra, residual, constraint.equation.owner));
    }

    // Where a rate is differentiated again, an impulse can serve only the constraint that was uncovered last.
    let last_round = constraints.last().map_or(0, |constraint| constraint.round);
    let phase = |row: usize| row.checked_sub(first).map_or(0, |index| 1 + last_round - constraints[index].round);
    let unknowns = Columns::new(defaults.iter().map(|&(symbol, _)| symbol));
    let matrix = Sparse::new(equations.iter().map(|equation| equation.residues(&unknowns)), unknowns.width());
    let matrix = matrix.with_phases((0..equations.len()).map(phase).collect()).reduced();
    let mut square: Vec<Equation> = matrix.pivots.iter().map(|pivot| equations[pivot.row].clone()).collect();
    for (symbol, default) in matrix.free_columns().into_iter().map(|column| defaults[column]) {
        let residual = laws.algebra.arena.sub(symbol.expr(), default);
        square.push(Equation::new(&mut laws.algebra, residual, equations[first].owner));
    }
    let guess = |symbol: Symbol| unknowns.of(symbol).map_or(Expr::ZERO, |column| defaults[column].1);
    let mut solved = solver.solve(&mut laws.algebra, &square, &unknowns, guess)?;

    let mut value = |expr: Expr| solved.apply(&mut laws.algebra.arena, expr);
    let unmet = matrix.leftover_rows().into_iter().filter(|&row| row >= first);
    Ok(Outcome {
        after: moved.iter().map(|&(index, after)| (index, value(after.expr()))).collect(),
        impulses: carriers
            .symbols
            .iter()
            .zip(&defaults)
            .map(|(&carrier, twin)| (carrier, value(twin.0.expr())))
            .collect(),
        unmet: unmet.map(|row| (row - first, value(equations[row].residual))).collect(),
        undefined: reaching(&equations, first, &unknowns, &nonlinear),
    })
}

/// The laws as an impulse meets them: with waveforms in place of impulsive inputs, and without bounded terms.
fn impulse_rows(laws: &mut Laws, unknowns: &Columns) -> Vec<Equation> {
    let mut waveforms = Substitution::new(&laws.algebra.arena, laws.impulsive_inputs.iter().copied());
    let mut rows = laws.equations.clone();
    for row in &mut rows {
        if !laws.impulsive_inputs.is_empty() {
            let residual = waveforms.apply(&mut laws.algebra.arena, row.residual);
            *row = Equation::new(&mut laws.algebra, residual, row.owner);
        }
        if !row.is_affine {
            let arena = &laws.algebra.arena;
            let unbounded = arena.pending(&[row.residual], |expr| !arena.varies(expr) || is_bounded(arena, expr));
            row.entries.retain(|entry| !unknowns.has(entry.symbol) || unbounded.contains(&entry.symbol.expr()));
        }
    }
    rows
}

fn is_bounded(arena: &Arena, expr: Expr) -> bool {
    use Function::*;
    match arena.node(expr) {
        Node::Call(Floor | Round, _) => false,
        Node::Call(function, _) => {
            function.is_stepwise() || matches!(function, Sin | Cos | Atan | Atan2 | Tanh | Clamp)
        }
        _ => false,
    }
}

/// The constraints, which are the equations from `first` on, that are connected to any of the `marked` columns.
fn reaching(
    equations: &[Equation],
    first: usize,
    unknowns: &Columns,
    marked: &[(usize, Owner)],
) -> Vec<(usize, Owner)> {
    let mut parts = UnionFind::new(unknowns.width() + equations.len());
    for (row, equation) in equations.iter().enumerate() {
        for (column, _) in equation.row(unknowns) {
            parts.union(unknowns.width() + row, column);
        }
    }
    let owners: FxHashMap<usize, Owner> =
        marked.iter().map(|&(column, owner)| (parts.find_mut(column), owner)).collect();
    let owner_of = |row: usize| Some((row - first, *owners.get(&parts.find_mut(unknowns.width() + row))?));
    (first..equations.len()).filter_map(owner_of).collect()
}
