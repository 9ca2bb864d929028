//! The transmission zeros of a system with any numbers of inputs and outputs, by the reduction of Emami-Naeini and Van
//! Dooren. Its eliminations are Gaussian, and every test for zero is exact.

use super::staircase::reduce;
use crate::numeric::scalar::{Effort, Scalar};

type Rows<F> = Vec<Vec<F>>;

/// From `[D C; B A]`, the matrix whose eigenvalues are the zeros of its minimal realisation.
pub(super) fn zero_dynamics<F: Scalar>(mut matrix: Rows<F>, border: usize, effort: &mut Effort) -> Option<Rows<F>> {
    // What the inputs cannot move goes first, and then, in the transpose, what the outputs cannot see.
    for _ in 0..2 {
        let reached = reduce(&mut matrix, border, effort)?;
        matrix = transposed(&matrix[..reached], reached);
    }
    let states = matrix.split_off(border);
    let (mut rows, states) = deflate(matrix, states, border, effort)?;
    let rank = rows.len();
    let width = border + states.len();
    rows.extend(states);
    let mut dual = transposed(&rows, width);
    let states = dual.split_off(border);
    Some(deflate(dual, states, rank, effort)?.1.into_iter().map(|mut row| row.split_off(rank)).collect())
}

/// A smaller system with the same zeros, in which D has full row rank and B is zero in D's pivot columns.
fn deflate<F: Scalar>(
    mut outputs: Rows<F>,
    mut states: Rows<F>,
    inputs: usize,
    effort: &mut Effort,
) -> Option<(Rows<F>, Rows<F>)> {
    let mut kept: Rows<F> = Vec::new();
    let mut pivots = Vec::new();
    while let Some(mut output) = outputs.pop() {
        kept.iter().zip(&pivots).try_for_each(|(row, &pivot)| eliminate(&mut output, row, pivot, effort))?;
        if let Some(pivot) = largest(&output[..inputs]) {
            pivots.push(pivot);
            kept.push(output);
        } else if let Some(fixed) = largest(&output[inputs..]) {
            // No input reaches this output. Holding it at zero fixes one state, and its rate must be zero too.
            let mut rate = vec![F::zero(); output.len()];
            for (weight, row) in output[inputs..].iter().zip(&states).filter(|pair| !pair.0.is_zero()) {
                effort.spend(row.len())?;
                rate.iter_mut().zip(row).for_each(|(sum, entry)| *sum = sum.plus(&weight.times(entry)));
            }
            states.remove(fixed);
            outputs.push(rate);
            for row in outputs.iter_mut().chain(&mut kept).chain(&mut states) {
                eliminate(row, &output, inputs + fixed, effort)?;
                row.remove(inputs + fixed);
            }
        }
    }
    for state in &mut states {
        kept.iter().zip(&pivots).try_for_each(|(row, &pivot)| eliminate(state, row, pivot, effort))?;
    }
    Some((kept, states))
}

/// Takes from `row` the multiple of `other` that makes it zero in a column.
fn eliminate<F: Scalar>(row: &mut [F], other: &[F], column: usize, effort: &mut Effort) -> Option<()> {
    if !row[column].is_zero() {
        let factor = row[column].times(&other[column].inverse());
        for (entry, other) in row.iter_mut().zip(other).filter(|pair| !pair.1.is_zero()) {
            effort.spend(1)?;
            *entry = entry.minus(&factor.times(other));
        }
    }
    Some(())
}

fn largest<F: Scalar>(row: &[F]) -> Option<usize> {
    (0..row.len()).filter(|&place| !row[place].is_zero()).max_by(|&a, &b| row[a].size().total_cmp(&row[b].size()))
}

/// Of the first `width` columns.
fn transposed<F: Scalar>(rows: &[Vec<F>], width: usize) -> Rows<F> {
    (0..width).map(|column| rows.iter().map(|row| row[column].clone()).collect()).collect()
}
