//! The zero-order-hold matrices, as blocks of the exponential of `[A B; 0 0]` times the period (Van Loan).

use halfarrow_model::diagnostic::{Code, Diagnostic};
use halfarrow_symbolic::Rational;
use num_complex::Complex64;

use super::{Matrix, Plant};
use crate::numeric::doubt;
use crate::numeric::exponential::{exponential, exponential_in};
use crate::numeric::float::Float;
use crate::numeric::scalar::{Effort, Scalar};
use crate::numeric::values::to_f64;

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
        exponential_in(joined(plant, entry), 16, |k| Float::from_f64(k, BITS), Float::rounded, &mut Effort::new(BITS))
    });
    let long = long.flatten();
    let warning = doubt("the sampled matrices", error).filter(|_| long.is_none());
    let short = || exponential(joined(plant, |entry| to_f64(entry) * period));
    let whole = long.or_else(short).ok_or_else(|| {
        Diagnostic::error(Code::NotFinite, "over one sampling period, the states grow past the largest number")
            .with_hint("take a shorter period")
    })?;
    let (a, b) = whole.iter().map(|row| (row[..order].to_vec(), row[order..].to_vec())).unzip();
    Ok((a, b, warning))
}

/// `[A B]`, with each entry as `entry` gives it.
fn joined<F: Scalar>(plant: &Plant, entry: impl Fn(&Rational) -> F) -> Vec<Vec<F>> {
    let order = plant.a.len();
    let mut matrix = vec![vec![F::zero(); order + plant.b[0].len()]; order];
    for (i, row) in plant.a.iter().enumerate() {
        row.iter().for_each(|(j, value)| matrix[i][*j] = entry(value));
    }
    for (j, column) in plant.b[0].iter().enumerate() {
        column.iter().for_each(|(i, value)| matrix[*i][order + j] = entry(value));
    }
    matrix
}
