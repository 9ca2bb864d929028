//! One step of Radau IIA collocation with five stages, of order 9 (Hairer and Wanner, Solving ODEs II, IV.8).

use std::array::from_fn;
use std::sync::LazyLock;

use num_complex::Complex64;

use super::elimination::Factors;
use super::nodal::{Equations, Mode};

const STAGES: usize = 5;
/// The start of a step, and then its stages.
const NODES: [f64; STAGES + 1] =
    [0.0, 0.057_104_196_114_517_68, 0.276_843_013_638_123_8, 0.583_590_432_368_916_8, 0.860_240_135_656_219_5, 1.0];
/// Of the stages' differentiation matrix, less the conjugates. They speed Newton's method, and cannot move its answer.
const EIGENVALUES: [Complex64; 3] = [
    Complex64::new(6.286_704_751_729_277, 0.0),
    Complex64::new(3.655_694_325_463_572, 6.543_736_899_360_077),
    Complex64::new(5.700_953_298_671_789, 3.210_265_600_308_55),
];
const NEWTON_ITERATIONS: usize = 12;
/// What Newton's method may leave, as a fraction of the tolerance.
const NEWTON_REMAINDER: f64 = 0.01;

/// The unknowns at each of the `NODES`, and so the polynomial through them.
pub struct CollocationStep {
    pub start: f64,
    pub length: f64,
    pub points: [Vec<f64>; STAGES + 1],
    /// The estimated error of the polynomial, as a multiple of the tolerance. That of its end is far less.
    pub error: f64,
}

impl CollocationStep {
    /// The power of the length with which `error` grows.
    pub const ERROR_ORDER: f64 = (STAGES + 1) as f64;

    /// Gives nothing if Newton's method fails. It starts from the polynomial of the `previous` step.
    pub fn take(
        equations: &Equations,
        mode: &Mode,
        (start, x): (f64, &[f64]),
        length: f64,
        previous: Option<&CollocationStep>,
        tolerances: &[f64],
    ) -> Option<Self> {
        let guess = |node: usize| match previous {
            Some(previous) if node > 0 => previous.at(1.0 + NODES[node] * length / previous.length),
            _ => x.to_vec(),
        };
        let mut step = Self { start, length, points: from_fn(guess), error: f64::NAN };
        let mut jacobian = Vec::new();
        let first_rates = equations.rates(start, x, mode, |row, column, slope| jacobian.push((row, column, slope)));
        let states = Vec::from_iter((0..x.len()).filter(|&row| equations.unknowns[row].is_state));
        let factors = EIGENVALUES.map(|eigenvalue| {
            let storage = states.iter().map(|&row| (row, row, eigenvalue * equations.stored(row, x[row]).1 / length));
            let rates = jacobian.iter().map(|&(row, column, slope)| (row, column, Complex64::from(-slope)));
            Factors::new(storage.chain(rates), tolerances)
        });
        // Takes the rate of the polynomial through what is stored from the rates at the nodes from `first` on.
        let subtract_storage = |step: &Self, first: usize, rates: &mut [Vec<f64>]| {
            for &row in &states {
                let stored: [f64; STAGES + 1] = from_fn(|node| equations.stored(row, step.points[node][row]).0);
                for (rates, weights) in rates.iter_mut().zip(&DIFFERENTIATION[first..]) {
                    rates[row] -= (1..=STAGES).map(|j| weights[j] * (stored[j] - stored[0])).sum::<f64>() / length;
                }
            }
        };
        let mut last_size = f64::INFINITY;
        for iteration in 0..NEWTON_ITERATIONS {
            let mut defects: [Vec<f64>; STAGES] = from_fn(|stage| {
                equations.rates(start + NODES[stage + 1] * length, &step.points[stage + 1], mode, |_, _, _| {})
            });
            subtract_storage(&step, 1, &mut defects);
            let changes = newton_changes(&factors, &defects);
            let size = changes.iter().map(|change| norm(change, tolerances)).fold(0.0, f64::max);
            for (point, change) in step.points[1..].iter_mut().zip(&changes) {
                point.iter_mut().zip(change).for_each(|(value, change)| *value += change);
            }
            if size < NEWTON_REMAINDER || (iteration > 1 && size < 1.0 && size * size < NEWTON_REMAINDER * last_size) {
                let mut defect = [first_rates];
                subtract_storage(&step, 0, &mut defect);
                step.error = norm(&factors[0].solve_real(&defect[0]), tolerances);
                return Some(step);
            }
            // The first change can stir unknowns that the second then has to move further.
            if size.is_infinite() || (iteration > 1 && size > last_size) {
                return None;
            }
            last_size = size;
        }
        None
    }

    pub fn at(&self, fraction: f64) -> Vec<f64> {
        let weights = lagrange_weights(fraction);
        (0..self.points[0].len()).map(|unknown| self.combine(&weights, unknown)).collect()
    }

    pub fn value_at(&self, fraction: f64, unknown: usize) -> f64 {
        self.combine(&lagrange_weights(fraction), unknown)
    }

    fn combine(&self, weights: &[f64; STAGES + 1], unknown: usize) -> f64 {
        let first = self.points[0][unknown];
        first + (1..=STAGES).map(|node| weights[node] * (self.points[node][unknown] - first)).sum::<f64>()
    }

    /// The least and greatest value of an unknown at the nodes.
    pub fn bounds(&self, unknown: usize) -> (f64, f64) {
        let values = self.points.iter().map(|point| point[unknown]);
        values.fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), value| (low.min(value), high.max(value)))
    }
}

/// The largest ratio of a value to its tolerance. NaN counts as infinite.
pub fn norm(values: &[f64], tolerances: &[f64]) -> f64 {
    let ratios = values.iter().zip(tolerances).map(|(value, tolerance)| (value / tolerance).abs());
    ratios.fold(0.0, |largest, ratio| if ratio.is_nan() { f64::INFINITY } else { ratio.max(largest) })
}

/// In the eigenvectors of the differentiation matrix, the stages' equations come apart.
fn newton_changes(factors: &[Factors; 3], defects: &[Vec<f64>; STAGES]) -> [Vec<f64>; STAGES] {
    let order = defects[0].len();
    let mut changes = from_fn(|_| vec![0.0; order]);
    for (factors, [right, left]) in factors.iter().zip(&*EIGENVECTORS) {
        let mut projected = vec![Complex64::ZERO; order];
        for (weight, defect) in left.iter().zip(defects) {
            for (sum, value) in projected.iter_mut().zip(defect) {
                sum.re += weight.re * value;
                sum.im += weight.im * value;
            }
        }
        let solution = factors.solve(projected);
        for (weight, change) in right.iter().zip(&mut changes) {
            for (sum, value) in change.iter_mut().zip(&solution) {
                *sum += weight.re * value.re - weight.im * value.im;
            }
        }
    }
    changes
}

fn lagrange_weights(fraction: f64) -> [f64; STAGES + 1] {
    from_fn(|j| (0..=STAGES).filter(|&k| k != j).map(|k| (fraction - NODES[k]) / (NODES[j] - NODES[k])).product())
}

/// The slope at node i of the polynomial that is 1 at node j and 0 at the others.
static DIFFERENTIATION: LazyLock<[[f64; STAGES + 1]; STAGES + 1]> = LazyLock::new(|| {
    let gaps = |i: usize| (0..=STAGES).filter(move |&k| k != i).map(move |k| NODES[i] - NODES[k]);
    let slope = |i: usize, j: usize| match i == j {
        true => gaps(i).map(f64::recip).sum(),
        false => gaps(i).product::<f64>() / gaps(j).product::<f64>() / (NODES[i] - NODES[j]),
    };
    from_fn(|i| from_fn(|j| slope(i, j)))
});

/// The right and left eigenvector for each of the `EIGENVALUES`, from Sylvester's formula for its projection.
/// Their product is 2 for a complex one, which stands for its conjugate too.
static EIGENVECTORS: LazyLock<[[[Complex64; STAGES]; 2]; 3]> = LazyLock::new(|| {
    let spectrum = [&EIGENVALUES[..], &[EIGENVALUES[1].conj(), EIGENVALUES[2].conj()]].concat();
    EIGENVALUES.map(|eigenvalue| {
        let mut projection: [[Complex64; STAGES]; STAGES] = from_fn(|i| from_fn(|j| f64::from(i == j).into()));
        for &other in spectrum.iter().filter(|&&other| other != eigenvalue) {
            let product = |i: usize, j: usize| -> Complex64 {
                (0..STAGES).map(|k| DIFFERENTIATION[i + 1][k + 1] * projection[k][j]).sum()
            };
            projection = from_fn(|i| from_fn(|j| (product(i, j) - other * projection[i][j]) / (eigenvalue - other)));
        }
        let count = if eigenvalue.im == 0.0 { 1.0 } else { 2.0 };
        [from_fn(|i| count * projection[i][0] / projection[0][0]), projection[0]]
    })
});
