//! The exponential of `[A B; 0 0]`, by scaling and squaring. The identity is kept apart until the end, so that a slow
//! mode is not rounded away against it, however badly the matrix is scaled.

use super::Matrix;
use super::scalar::{Effort, Scalar};

/// From the rows `[A B]`, the same rows of the exponential. `None` if it is out of range.
pub fn exponential(rows: Matrix) -> Option<Matrix> {
    exponential_in(rows, 10, |k| k, |&x| x, &mut Effort::unlimited())
}

/// With so many terms of the series. Also `None` if the effort runs out.
pub(crate) fn exponential_in<F: Scalar>(
    mut matrix: Vec<Vec<F>>,
    terms: u8,
    constant: impl Fn(f64) -> F,
    rounded: impl Fn(&F) -> f64,
    effort: &mut Effort,
) -> Option<Matrix> {
    let order = matrix.len();
    let width = matrix.first().map_or(0, Vec::len);
    let largest = |matrix: &[Vec<F>]| matrix.iter().flatten().map(F::size).fold(f64::NEG_INFINITY, f64::max);
    let filled = |row: &Vec<F>| row[..order].iter().filter(|entry| !entry.is_zero()).count();
    let crowding = matrix.iter().map(filled).max().unwrap_or_default().max(1) as f64;
    let halvings = Some((largest(&matrix) + crowding.log2() + 4.0).max(0.0)).filter(|&count| count < 1000.0)? as i32;
    effort.spend(order * order * width * (halvings as usize + 2))?;
    // The rows of the inputs are zero in every power, so they are left out.
    let multiply = |left: &[Vec<F>], right: &[Vec<F>], scale: &F, product: &mut [Vec<F>]| {
        for (weights, sum) in left.iter().zip(product) {
            sum.fill(F::zero());
            for (weight, row) in weights.iter().zip(right).filter(|pair| !pair.0.is_zero()) {
                let weight = weight.times(scale);
                sum.iter_mut().zip(row).for_each(|(x, y)| *x = x.plus(&weight.times(y)));
            }
        }
    };
    let add = |sum: &mut [Vec<F>], other: &[Vec<F>], scale: &F| {
        for (sum, row) in sum.iter_mut().zip(other) {
            sum.iter_mut().zip(row).for_each(|(x, y)| *x = x.plus(&y.times(scale)));
        }
    };
    let shrink = constant(0.5_f64.powi(halvings));
    matrix.iter_mut().flatten().for_each(|entry| *entry = entry.times(&shrink));
    let [mut term, mut change, mut next] = [(); 3].map(|()| matrix.clone());
    for k in 2..=terms {
        multiply(&matrix, &term, &constant(k.into()).inverse(), &mut next);
        std::mem::swap(&mut term, &mut next);
        add(&mut change, &term, &F::one());
    }
    for squaring in 1..=halvings {
        multiply(&change, &change, &F::one(), &mut next);
        add(&mut next, &change, &constant(2.0));
        std::mem::swap(&mut change, &mut next);
        // A long float does not overflow, and its exponent would double each time.
        if squaring % 8 == 0 && largest(&change) >= 1100.0 {
            return None;
        }
    }
    change.iter_mut().enumerate().for_each(|(i, row)| row[i] = row[i].plus(&F::one()));
    let rows: Matrix = change.iter().map(|row| row.iter().map(|entry| rounded(entry) + 0.0).collect()).collect();
    rows.iter().flatten().all(|entry| entry.is_finite()).then_some(rows)
}
