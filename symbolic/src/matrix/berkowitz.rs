//! Berkowitz's division-free characteristic polynomial, for matrices too dense for Laplace expansion.

use super::{Coefficients, SparseRow};
use crate::{Arena, Expr};

/// About how many multiplications [`resolvent`] makes.
pub(super) fn work(a: &[SparseRow]) -> usize {
    let entries: usize = a.iter().map(Vec::len).sum();
    (entries / 3 + a.len() / 6 + 1).saturating_mul(a.len() * a.len())
}

pub(super) fn resolvent(arena: &mut Arena, a: &[SparseRow], b: &[Expr], c: &[Expr]) -> [Coefficients; 2] {
    let mut determinant = vec![Expr::ONE];
    for (k, row) in a.iter().enumerate() {
        // The Schur complement of the leading k×k block, times that block's determinant.
        let entry = |row: &SparseRow, column| row.iter().find(|entry| entry.0 == column).map_or(Expr::ZERO, |e| e.1);
        let column: Vec<Expr> = a[..k].iter().map(|row| entry(row, k)).collect();
        let across: Vec<Expr> = (0..k).map(|j| arena.neg(entry(row, j))).collect();
        let coupling = adjugate_form(arena, &a[..k], column, &across, &determinant);
        let factor = [arena.neg(entry(row, k)), Expr::ONE];
        determinant = arena.convolve(&[(&factor, &determinant), (&[Expr::ONE], &coupling)]);
    }
    [adjugate_form(arena, a, b.to_vec(), c, &determinant), determinant]
}

/// `c·adj(sI − A)·b`: the polynomial part of the determinant times the series of `c·Aᵏ·b/sᵏ⁺¹`.
fn adjugate_form(
    arena: &mut Arena,
    a: &[SparseRow],
    mut b: Vec<Expr>,
    c: &[Expr],
    determinant: &[Expr],
) -> Coefficients {
    let mut moments = Vec::with_capacity(a.len());
    for k in 0..a.len() {
        if k > 0 {
            b = arena.apply_matrix(a, &b);
        }
        moments.push(arena.dot(c.iter().copied().zip(b.iter().copied())));
    }
    (1..=a.len()).map(|above| arena.dot(determinant[above..].iter().copied().zip(moments.iter().copied()))).collect()
}
