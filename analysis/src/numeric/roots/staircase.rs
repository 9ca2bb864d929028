//! Polynomials from a state matrix, by reducing it to staircase form with Gaussian similarities.

use halfarrow_symbolic::Rational;

use super::zeros::zero_dynamics;
use super::{Bordered, Question};
use crate::numeric::polynomial::Polynomial;
use crate::numeric::scalar::{Effort, Scalar};

/// The numerator and the monic denominator that answer `question`, with nothing cancelled.
pub(super) fn polynomials<F: Scalar>(
    system: &Bordered,
    question: Question,
    convert: impl Fn(&Rational) -> F,
    effort: &mut Effort,
) -> Option<[Polynomial<F>; 2]> {
    let size = system.rows.len();
    let mut matrix = vec![vec![F::zero(); size]; size];
    for (dense, row) in matrix.iter_mut().zip(&system.rows) {
        row.iter().for_each(|(column, entry)| dense[*column] = convert(entry));
    }
    let mut border = system.border;
    if question == Question::Zeros {
        (matrix, border) = (zero_dynamics(matrix, border, effort)?, 0);
    }
    let size = matrix.len();
    let reached = reduce(&mut matrix, border, effort)?;
    let first = if question == Question::Unreached { reached } else { border };
    // By index, the characteristic polynomial of the block from there on.
    let mut minors = vec![vec![F::one()]; size + 1];
    for row in (first..size).rev() {
        let mut minor: Vec<F> = std::iter::once(F::zero()).chain(minors[row + 1].iter().cloned()).collect();
        minor.iter_mut().zip(expansion(&matrix, row, &minors, effort)?).for_each(|(x, y)| *x = x.minus(&y));
        minors[row] = minor;
    }
    let top = if question == Question::Ratio { expansion(&matrix, 0, &minors, effort)? } else { vec![F::one()] };
    Some([top, minors.swap_remove(first)].map(Polynomial::new))
}

/// Orders the states so that each is driven by an input or a state before it, and gives the index of the first
/// that no input reaches. The block from there on is a Hessenberg matrix, and with one input so is the whole.
pub(super) fn reduce<F: Scalar>(matrix: &mut [Vec<F>], border: usize, effort: &mut Effort) -> Option<usize> {
    let size = matrix.len();
    let mut next = border;
    let mut reached = None;
    for column in 0..size {
        if column == next {
            reached.get_or_insert(next);
            next += 1;
        }
        let driven = (next..size).rev().filter(|&row| !matrix[row][column].is_zero());
        let Some(pivot) = driven.max_by(|&a, &b| matrix[a][column].size().total_cmp(&matrix[b][column].size())) else {
            continue;
        };
        matrix.swap(pivot, next);
        matrix.iter_mut().for_each(|row| row.swap(pivot, next));
        let (above, below) = matrix.split_at_mut(next + 1);
        let inverse = above[next][column].inverse();
        let mut factors = Vec::new();
        let entries: Vec<(usize, &F)> = above[next].iter().enumerate().filter(|entry| !entry.1.is_zero()).collect();
        for (row, index) in below.iter_mut().zip(next + 1..).filter(|(row, _)| !row[column].is_zero()) {
            effort.spend(entries.len())?;
            let factor = row[column].times(&inverse);
            entries.iter().for_each(|&(j, entry)| row[j] = row[j].minus(&factor.times(entry)));
            factors.push((index, factor));
        }
        for row in matrix.iter_mut() {
            for (index, factor) in &factors {
                if !row[*index].is_zero() {
                    effort.spend(1)?;
                    row[next] = row[next].plus(&factor.times(&row[*index]));
                }
            }
        }
        next += 1;
    }
    Some(reached.unwrap_or(size))
}

/// The sum along a row of each entry, the subdiagonal up to its column, and the minor beyond.
fn expansion<F: Scalar>(matrix: &[Vec<F>], row: usize, minors: &[Vec<F>], effort: &mut Effort) -> Option<Vec<F>> {
    let mut sum = vec![F::zero(); matrix.len() - row];
    let mut chain = F::one();
    for column in row..matrix[row].iter().rposition(|entry| !entry.is_zero()).map_or(0, |last| last + 1) {
        if column > row {
            chain = chain.times(&matrix[column][column - 1]);
        }
        let weight = chain.times(&matrix[row][column]);
        if !weight.is_zero() {
            effort.spend(minors[column + 1].len())?;
            sum.iter_mut().zip(&minors[column + 1]).for_each(|(x, y)| *x = x.plus(&weight.times(y)));
        }
    }
    Some(sum)
}
