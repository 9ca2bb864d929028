//! The zero-order-hold matrices, as blocks of the exponential of `[A B; 0 0]` times the period (Van Loan).

use halfarrow_symbolic::Rational;
use num_complex::Complex64;

use super::{Matrix, Plant};
use crate::diagnostic::{Code, Diagnostic};
use crate::numeric::doubt;
use crate::numeric::float::Float;
use crate::numeric::scalar::{Effort, Scalar};
use crate::numeric::values::to_f64;

const TERMS: u8 = 16;
/// Up to this order, long floats are used even where the model is not stiff.
const SMALL: usize = 12;
/// What has decayed to the last of so many bits is below the least `f64`.
const BITS: u64 = 1400;

pub(super) fn zero_order_hold(
    plant: &Plant,
    period: f64,
    eigenvalues: &[Complex64],
) -> Result<(Matrix, Matrix, Option<Diagnostic>), Diagnostic> {
    let order = plant.a.len();
    let error = f64::EPSILON * period * eigenvalues.last().map_or(0.0, |fastest| fastest.norm());
    let long = (order <= SMALL || error > 1e-10).then(|| {
        let period = Float::from_f64(period, BITS);
        let entry = |entry: &Rational| Float::from_rational(entry, BITS).times(&period);
        exponential(plant, entry, |k| Float::from_f64(k, BITS), Float::rounded, &mut Effort::new(BITS))
    });
    let long = long.flatten();
    let warning = doubt("the sampled matrices", error).filter(|_| long.is_none());
    let short = || exponential(plant, |entry| to_f64(entry) * period, |k| k, |&x| x, &mut Effort::unlimited());
    let whole =
        long.or_else(short).filter(|whole| whole.iter().flatten().all(|entry| entry.is_finite())).ok_or_else(|| {
            Diagnostic::error(Code::NotFinite, "over one sampling period, the states grow past the largest number")
                .with_hint("take a shorter period")
        })?;
    let (a, b) = whole.iter().map(|row| (row[..order].to_vec(), row[order..].to_vec())).unzip();
    Ok((a, b, warning))
}

/// The rows of the states, by scaling and squaring. The identity is kept apart until the end, so that a slow mode is
/// not rounded away against it. `None` if the result is out of range or the effort runs out.
fn exponential<F: Scalar>(
    plant: &Plant,
    entry: impl Fn(&Rational) -> F,
    constant: impl Fn(f64) -> F,
    rounded: impl Fn(&F) -> f64,
    effort: &mut Effort,
) -> Option<Matrix> {
    let (order, width) = (plant.a.len(), plant.a.len() + plant.b[0].len());
    let mut matrix = vec![vec![F::zero(); width]; order];
    for (i, row) in plant.a.iter().enumerate() {
        row.iter().for_each(|(j, value)| matrix[i][*j] = entry(value));
    }
    for (j, column) in plant.b[0].iter().enumerate() {
        column.iter().for_each(|(i, value)| matrix[*i][order + j] = entry(value));
    }
    let largest = |matrix: &[Vec<F>]| matrix.iter().flatten().map(F::size).fold(f64::NEG_INFINITY, f64::max);
    let crowding = plant.a.iter().map(Vec::len).max().unwrap_or_default().max(1) as f64;
    let halvings = Some((largest(&matrix) + crowding.log2() + 3.0).max(0.0)).filter(|&count| count < 1000.0)? as i32;
    effort.spend(order * order * width * (halvings as usize + 2))?;
    // The rows of the inputs are zero in every power, so they are left out.
    let product = |left: &[Vec<F>], right: &[Vec<F>], scale: &F| -> Vec<Vec<F>> {
        let row = |weights: &Vec<F>| {
            let mut sum = vec![F::zero(); width];
            for (weight, row) in weights.iter().zip(right).filter(|pair| !pair.0.is_zero()) {
                let weight = weight.times(scale);
                sum.iter_mut().zip(row).for_each(|(x, y)| *x = x.plus(&weight.times(y)));
            }
            sum
        };
        left.iter().map(row).collect()
    };
    let add = |sum: &mut [Vec<F>], other: &[Vec<F>], scale: &F| {
        sum.iter_mut().flatten().zip(other.iter().flatten()).for_each(|(x, y)| *x = x.plus(&y.times(scale)));
    };
    let shrink = constant(0.5_f64.powi(halvings));
    matrix.iter_mut().flatten().for_each(|entry| *entry = entry.times(&shrink));
    let (mut term, mut change) = (matrix.clone(), matrix.clone());
    for k in 2..=TERMS {
        term = product(&matrix, &term, &constant(k.into()).inverse());
        add(&mut change, &term, &F::one());
    }
    for _ in 0..halvings {
        let mut doubled = product(&change, &change, &F::one());
        add(&mut doubled, &change, &constant(2.0));
        change = Some(doubled).filter(|change| largest(change) < 1100.0)?;
    }
    change.iter_mut().enumerate().for_each(|(i, row)| row[i] = row[i].plus(&F::one()));
    Some(change.iter().map(|row| row.iter().map(|entry| rounded(entry) + 0.0).collect()).collect())
}
