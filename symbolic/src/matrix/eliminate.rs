//! Sparse Gaussian elimination on expressions, with Markowitz's choice of pivots.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap};

use super::SparseRow;
use crate::{Arena, Expr};

/// Solves `rows·x = right`. `is_zero` says which entries must not be divided by.
/// `None` if the matrix is singular, or the work passes `budget` multiplications.
pub fn solve_sparse(
    arena: &mut Arena,
    rows: &[SparseRow],
    mut right: Vec<Expr>,
    mut is_zero: impl FnMut(&Arena, Expr) -> bool,
    mut budget: usize,
) -> Option<Vec<Expr>> {
    let mut rows: Vec<BTreeMap<usize, Expr>> = rows.iter().map(|row| row.iter().copied().collect()).collect();
    let mut holders = vec![BTreeSet::new(); rows.len()];
    for (i, row) in rows.iter().enumerate() {
        for &column in row.keys() {
            holders[column].insert(i);
        }
    }
    let mut shortest: BinaryHeap<_> = rows.iter().enumerate().map(|(i, row)| Reverse((row.len(), i))).collect();
    let mut is_done = vec![false; rows.len()];
    let mut pivots = Vec::with_capacity(rows.len());
    while let Some(Reverse((length, i))) = shortest.pop() {
        if is_done[i] || length != rows[i].len() {
            continue;
        }
        is_done[i] = true;
        let mut row = std::mem::take(&mut rows[i]);
        let usable = row.iter().filter(|&(_, &entry)| !is_zero(arena, entry));
        let (&column, &pivot) =
            usable.min_by_key(|&(&j, &entry)| (holders[j].len(), arena.as_number(entry).is_none()))?;
        for &j in row.keys() {
            holders[j].remove(&i);
        }
        row.remove(&column);
        let reciprocal = arena.powi(pivot, -1);
        for other in std::mem::take(&mut holders[column]) {
            budget = budget.checked_sub(length)?;
            let factor = arena.product(&[Expr::MINUS_ONE, rows[other].remove(&column)?, reciprocal]);
            for (&j, &entry) in &row {
                let updated = rows[other].entry(j).or_insert(Expr::ZERO);
                *updated = arena.dot([(Expr::ONE, *updated), (factor, entry)]);
                holders[j].insert(other);
            }
            right[other] = arena.dot([(Expr::ONE, right[other]), (factor, right[i])]);
            shortest.push(Reverse((rows[other].len(), other)));
        }
        pivots.push((column, reciprocal, row, right[i]));
    }
    let mut solution = vec![Expr::ZERO; rows.len()];
    for (column, reciprocal, row, right) in pivots.into_iter().rev() {
        let known = arena.dot(row.into_iter().map(|(j, entry)| (entry, solution[j])));
        let rest = arena.sub(right, known);
        solution[column] = arena.mul(rest, reciprocal);
    }
    Some(solution)
}
