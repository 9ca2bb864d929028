//! Eliminating the unknowns in which a block is linear.

use halfarrow_symbolic::{Expr, Symbol};

use crate::derive::algebra::{Algebra, Pivoting, Symbolic};
use crate::derive::equation::{Columns, Equation};
use crate::derive::structure::{Field, Grade, Sparse};

/// Equations times known terms, above which a block is not tried in closed form.
const MAX_CLOSED_WORK: usize = 4000;

pub struct Eliminated {
    /// In terms of the torn unknowns.
    pub values: Vec<(Symbol, Expr)>,
    pub torn: Vec<Symbol>,
    /// One for each torn unknown.
    pub residuals: Vec<Expr>,
}

/// A small block gets simplified coefficients, so that it divides only by its determinant. A large one is a sparse
/// LU factorisation written out as expressions, pivoted at the actual values; there, unknowns that only a modulated
/// pivot would give join the torn ones, since such a pivot may pass through zero while the block is sound.
///
/// The error is a factor of the determinant that is zero at the actual values.
pub fn eliminate(
    algebra: &mut Algebra,
    equations: &[&Equation],
    unknowns: &Columns,
    torn: Vec<Symbol>,
) -> Result<Eliminated, Expr> {
    let is_linear = torn.is_empty();
    let mut torn = Columns::new(torn);
    let mut is_small = true;
    loop {
        let columns = Columns::new(unknowns.symbols.iter().copied().filter(|&unknown| !torn.has(unknown)));
        let mut sides: Vec<Expr> =
            equations.iter().map(|equation| equation.rest(&mut algebra.arena, &columns)).collect();
        sides.iter_mut().for_each(|side| *side = algebra.arena.neg(*side));
        is_small &= sides.len() * sides.iter().filter(|&&side| side != Expr::ZERO).count().max(1) <= MAX_CLOSED_WORK;

        let rows =
            equations.iter().map(|equation| equation.row(&columns).map(|(column, entry)| (column, entry.partial)));
        let field = &mut Symbolic { algebra, pivoting: if is_small { Pivoting::Simplest } else { Pivoting::Stable } };
        let mut matrix = Sparse::new(rows, columns.width()).eliminate(field, Grade::Constant);
        let free = matrix.free_columns();
        if is_linear && torn.symbols.is_empty() && !free.is_empty() {
            matrix = matrix.eliminate(field, Grade::Vanishing);
            if let Some(pivot) = matrix.pivots.iter().find(|pivot| field.grade(pivot.value) == Grade::Vanishing) {
                return Err(pivot.value);
            }
        }
        // The last pivot is the determinant, but for constant factors, so it is safe to divide by.
        let is_settled = free.len() <= usize::from(is_linear) || (is_small && is_linear);
        if !is_settled || !matrix.free_columns().is_empty() {
            torn = Columns::new(torn.symbols.iter().copied().chain(free.iter().map(|&column| columns.symbols[column])));
            is_small &= !is_linear;
            continue;
        }
        let results = if is_small {
            closed_form(field, &matrix, &sides, columns.width())
        } else {
            Some(substituted(field, &matrix, sides, columns.width()))
        };
        match results {
            Some(mut values) => {
                let residuals = values.split_off(columns.width());
                let values = columns.symbols.into_iter().zip(values).collect();
                return Ok(Eliminated { values, torn: torn.symbols, residuals });
            }
            None => is_small = false,
        }
    }
}

/// The columns' values, and then what is left of the rows that gave no pivot.
fn substituted(field: &mut Symbolic, matrix: &Sparse<Expr>, mut sides: Vec<Expr>, width: usize) -> Vec<Expr> {
    let mut results = vec![Expr::ZERO; width];
    matrix.forward(field, &mut sides);
    matrix.backward(field, &sides, &mut results);
    results.extend(matrix.leftover_rows().into_iter().map(|row| sides[row]));
    results
}

/// The same by superposition, with each side's coefficient in lowest terms.
fn closed_form(field: &mut Symbolic, matrix: &Sparse<Expr>, sides: &[Expr], width: usize) -> Option<Vec<Expr>> {
    let mut terms = vec![Vec::new(); sides.len()];
    for (row, &side) in sides.iter().enumerate().filter(|&(_, &side)| side != Expr::ZERO) {
        let mut unit = vec![Expr::ZERO; sides.len()];
        unit[row] = Expr::ONE;
        for (terms, coefficient) in terms.iter_mut().zip(substituted(field, matrix, unit, width)) {
            let coefficient = field.algebra.simplified(coefficient)?;
            terms.push(field.algebra.arena.mul(coefficient, side));
        }
    }
    Some(terms.iter().map(|terms| field.algebra.arena.sum(terms)).collect())
}
