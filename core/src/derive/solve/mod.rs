//! Solving a square system: sort it into blocks, and give each a closed form or hand it to Newton's method.

mod invert;
mod linear;

use halfarrow_symbolic::{Expr, Substitution, Symbol};
pub use invert::isolate_linear;

use super::algebra::Algebra;
use super::equation::{Columns, Equation, Owner, nonlinear_unknowns, principal_names};
use super::structure::{EquationBlock, sort_into_blocks};
use crate::graph::Graph;
use crate::system::{Implicit, Range};

/// Above this, looking for unknowns to substitute costs more than Newton's method saves.
const MAX_SUBSTITUTED: usize = 24;

pub struct Solver<'a> {
    pub graph: &'a Graph,
    pub implicit: Vec<Implicit>,
    pub ranges: Vec<Range>,
}

/// Why a block has no unique solution, and whose equations it holds.
pub enum Failure {
    /// The determinant has this factor, which is zero at the actual values.
    Vanishing(Expr, Vec<Owner>),
    /// The unknown is read only by steps, or not at all.
    NotInvertible(Symbol, Owner),
}

/// The solution of one block, in terms of the unknowns of earlier blocks.
#[derive(Default)]
struct Solved {
    values: Vec<(Symbol, Expr)>,
    /// For Newton's method: each unknown with the symbol that stands for it, and the residuals.
    torn: Vec<(Symbol, Symbol)>,
    residuals: Vec<Expr>,
    margins: Vec<Expr>,
}

pub fn blocks_of(equations: &[Equation], unknowns: &Columns) -> Vec<EquationBlock> {
    let pattern: Vec<Vec<usize>> =
        equations.iter().map(|equation| equation.row(unknowns).map(|(column, _)| column).collect()).collect();
    sort_into_blocks(&pattern, unknowns.width())
}

impl Solver<'_> {
    /// The unknowns in terms of all else. `guess` says where Newton's method starts.
    pub fn solve(
        &mut self,
        algebra: &mut Algebra,
        equations: &[Equation],
        unknowns: &Columns,
        guess: impl Fn(Symbol) -> Expr,
    ) -> Result<Substitution, Vec<Failure>> {
        let blocks = blocks_of(equations, unknowns);
        if let Some(failure) = unmatched(&blocks, equations, unknowns) {
            return Err(vec![failure]);
        }
        let mut known = Substitution::default();
        let mut failures = Vec::new();
        for block in blocks {
            let block_equations: Vec<&Equation> = block.rows.iter().map(|&row| &equations[row]).collect();
            let symbols = block.columns.iter().map(|&column| unknowns.symbols[column]).collect();
            let solved = solve_block(algebra, &block_equations, symbols).unwrap_or_else(|failure| {
                failures.push(failure);
                Solved::default()
            });
            let arena = &mut algebra.arena;
            let owners = || principal_names(self.graph, block_equations.iter().map(|equation| equation.owner));
            if !solved.torn.is_empty() {
                self.implicit.push(Implicit {
                    unknowns: solved.torn.iter().map(|&(_, twin)| twin).collect(),
                    residuals: solved.residuals.iter().map(|&residual| known.apply(arena, residual)).collect(),
                    guesses: solved.torn.iter().map(|&(unknown, _)| guess(unknown)).collect(),
                    owners: owners(),
                });
            }
            for margin in solved.margins {
                self.ranges.push(Range { margin: known.apply(arena, margin), owners: owners() });
            }
            for (symbol, value) in solved.values {
                let value = known.apply(arena, value);
                known.insert(arena, symbol, value);
            }
        }
        if failures.is_empty() { Ok(known) } else { Err(failures) }
    }
}

fn unmatched(blocks: &[EquationBlock], equations: &[Equation], unknowns: &Columns) -> Option<Failure> {
    let mut has_column = vec![false; equations.len()];
    let mut has_row = vec![false; unknowns.width()];
    for block in blocks {
        block.rows.iter().for_each(|&row| has_column[row] = true);
        block.columns.iter().for_each(|&column| has_row[column] = true);
    }
    let first_without = |matched: &[bool]| matched.iter().position(|is_matched| !is_matched);
    Some(Failure::NotInvertible(
        unknowns.symbols[first_without(&has_row)?],
        equations[first_without(&has_column)?].owner,
    ))
}

fn solve_block(algebra: &mut Algebra, equations: &[&Equation], unknowns: Vec<Symbol>) -> Result<Solved, Failure> {
    let owners = || equations.iter().map(|equation| equation.owner).collect();
    if let (&[equation], &[unknown]) = (equations, &unknowns[..]) {
        let partial = equation.entries.iter().find(|entry| entry.symbol == unknown).map(|entry| entry.partial);
        match partial {
            None | Some(Expr::ZERO) => return Err(Failure::NotInvertible(unknown, equation.owner)),
            Some(partial) if algebra.vanishes(partial) => return Err(Failure::Vanishing(partial, owners())),
            Some(_) => {}
        }
        if let Some(value) = isolate_linear(&mut algebra.arena, equation, unknown) {
            return Ok(Solved { values: vec![(unknown, value)], ..Solved::default() });
        }
    }
    let all = Columns::new(unknowns);
    let torn = nonlinear_unknowns(&algebra.arena, equations.iter().copied(), &all);
    let part = linear::eliminate(algebra, equations, &all, torn).map_err(|zero| Failure::Vanishing(zero, owners()))?;
    let mut solved = solve_torn(algebra, part.residuals, part.torn, equations[0].owner);
    let mut torn_values = Substitution::new(&algebra.arena, solved.values.iter().copied());
    for (symbol, value) in part.values {
        solved.values.push((symbol, torn_values.apply(&mut algebra.arena, value)));
    }
    Ok(solved)
}

/// Substitutes what can be isolated safely, and leaves the rest to Newton's method.
fn solve_torn(algebra: &mut Algebra, mut residuals: Vec<Expr>, mut unknowns: Vec<Symbol>, owner: Owner) -> Solved {
    let mut solved = Solved::default();
    let mut isolated = Vec::new();
    while unknowns.len() <= MAX_SUBSTITUTED
        && let Some((row, column, value)) = next_isolated(algebra, &residuals, &unknowns, owner, &mut solved.margins)
    {
        residuals.remove(row);
        let unknown = unknowns.remove(column);
        residuals.iter_mut().for_each(|residual| *residual = algebra.arena.substitute(*residual, unknown, value));
        isolated.push((unknown, value));
    }
    solved.torn = unknowns.iter().map(|&unknown| (unknown, algebra.twin(unknown))).collect();
    solved.values = solved.torn.iter().map(|&(unknown, twin)| (unknown, twin.expr())).collect();
    let arena = &mut algebra.arena;
    let mut known = Substitution::new(arena, solved.values.iter().copied());
    solved.residuals = residuals.into_iter().map(|residual| known.apply(arena, residual)).collect();
    for (unknown, value) in isolated.into_iter().rev() {
        let value = known.apply(arena, value);
        known.insert(arena, unknown, value);
        solved.values.push((unknown, value));
    }
    solved
}

fn next_isolated(
    algebra: &mut Algebra,
    residuals: &[Expr],
    unknowns: &[Symbol],
    owner: Owner,
    margins: &mut Vec<Expr>,
) -> Option<(usize, usize, Expr)> {
    // Only the last unknown is worth a logarithm or a root: inside a residual they would limit where Newton may look.
    if let (&[residual], &[unknown]) = (residuals, unknowns) {
        let inverse = invert::invert(algebra, residual, unknown, owner)?;
        margins.extend(inverse.margins);
        return Some((0, 0, inverse.value));
    }
    // Plain ties, such as two resistors that share a flow, go before those that nest one law in another.
    let mut equations: Vec<(usize, Equation)> =
        residuals.iter().map(|&residual| Equation::new(algebra, residual, owner)).enumerate().collect();
    equations.sort_by_key(|(_, equation)| !equation.is_affine);
    for (row, equation) in equations {
        for entry in equation.entries.iter().rev() {
            if let Some(column) = unknowns.iter().position(|&unknown| unknown == entry.symbol)
                && !algebra.arena.varies(entry.partial)
                && !algebra.vanishes(entry.partial)
                && let Some(value) = isolate_linear(&mut algebra.arena, &equation, entry.symbol)
            {
                return Some((row, column, value));
            }
        }
    }
    None
}
