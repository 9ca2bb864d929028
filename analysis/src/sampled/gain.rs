//! A sampled loop's gain at z = exp(jωT).
//!
//! Where the cut is passed several times in a common period, the gain is a matrix. A factor k at the cut puts a pole on the
//! unit circle when 1 + k·λ = 0 for one of its eigenvalues, so the margins are those of the eigenvalues (MacFarlane's
//! characteristic loci). The one that is given at ω is the one that carries most of a sine of that frequency.

use std::collections::BTreeMap;
use std::f64::consts::PI;
use std::sync::{Arc, Mutex, PoisonError};

use halfarrow_core::graph::LoopFunction;
use nalgebra::{DMatrix, DVector, Schur};
use num_complex::Complex64;
use rustc_hash::FxHashMap;

use super::Multipliers;
use super::lifted::Lifted;
use crate::numeric::lu::Lu;
use crate::numeric::scalar::Effort;

/// The sine's aliases fall off quickly, so this many directions hold all of it.
const MAX_DIRECTIONS: usize = 12;

#[derive(Clone, Debug)]
pub(crate) struct SampledLoop {
    /// Those of the loop and of the closed loop, in s.
    pub poles: Vec<Complex64>,
    /// How many of this function's are outside the unit circle.
    pub unstable_poles: usize,
    /// The longest on the quickest way round the loop.
    pub period: f64,
    pub delay: f64,
    function: LoopFunction,
    common_period: f64,
    /// `[Φ − I, Γ; C, D]`, without its zeros.
    rows: Vec<Vec<(usize, f64)>>,
    order: usize,
    times: Vec<f64>,
    /// By the bits of ω. Each takes a factorisation, and the sweeps for margins and plots share most of theirs.
    gains: Arc<Mutex<FxHashMap<u64, Option<Complex64>>>>,
}

impl SampledLoop {
    pub(super) fn new(
        lifted: &Lifted,
        function: LoopFunction,
        [open, closed]: &[Multipliers; 2],
        period: f64,
        delay: f64,
    ) -> Self {
        let row = |(i, row): (usize, &Vec<f64>)| {
            let entries = row.iter().enumerate().map(|(j, entry)| (j, entry - f64::from(i == j && i < lifted.order)));
            entries.filter(|entry| entry.1 != 0.0).collect()
        };
        let own = if function == LoopFunction::Gain { open } else { closed };
        Self {
            poles: open.in_s().chain(closed.in_s()).filter(|pole| pole.norm() < PI / period).collect(),
            unstable_poles: own.in_s().filter(|pole| pole.re > 0.0).count(),
            period,
            delay,
            function,
            common_period: lifted.period,
            rows: lifted.rows.iter().enumerate().map(row).collect(),
            order: lifted.order,
            times: lifted.times.clone(),
            gains: Arc::default(),
        }
    }

    pub fn at(&self, omega: f64) -> Complex64 {
        let mut gains = self.gains.lock().unwrap_or_else(PoisonError::into_inner);
        match (*gains.entry(omega.to_bits()).or_insert_with(|| self.gain(omega)), self.function) {
            (None, LoopFunction::Gain) => f64::INFINITY.into(),
            (None, function) => f64::from(function == LoopFunction::Complementary).into(),
            (Some(gain), LoopFunction::Gain) => gain,
            (Some(gain), LoopFunction::Sensitivity) => (1.0 + gain).finv(),
            (Some(gain), LoopFunction::Complementary) => gain.fdiv(1.0 + gain),
        }
    }

    /// `None` at a pole.
    fn gain(&self, omega: f64) -> Option<Complex64> {
        let angle = omega * self.common_period;
        let z_less_one = Complex64::new(-2.0 * (angle / 2.0).sin().powi(2), angle.sin());
        let (above, below) = self.rows.split_at(self.order);
        let shifted = |(i, row): (usize, &Vec<(usize, f64)>)| {
            let own = row.iter().filter(|entry| entry.0 < self.order);
            let mut row = BTreeMap::from_iter(own.map(|&(j, entry)| (j, Complex64::from(-entry))));
            *row.entry(i).or_default() += z_less_one;
            row
        };
        let lu = Lu::new(above.iter().enumerate().map(shifted).collect(), &mut Effort::unlimited())?;
        let times = |rows: &[Vec<(usize, f64)>], states: &[Complex64], inputs: &DVector<Complex64>| {
            let value = |j: usize| if j < self.order { states[j] } else { inputs[j - self.order] };
            Vec::from_iter(rows.iter().map(|row| row.iter().map(|&(j, entry)| entry * value(j)).sum::<Complex64>()))
        };
        let at_rest = vec![Complex64::ZERO; self.order];
        let round_trip = |inputs: &DVector<Complex64>| {
            -DVector::from_vec(times(below, &lu.solve(times(above, &at_rest, inputs)), inputs))
        };
        let sine = DVector::from_iterator(self.times.len(), self.times.iter().map(|time| Complex64::cis(omega * time)));
        carrier(arnoldi(sine, round_trip))
    }
}

/// The map within the directions that it takes `start` to, in an orthonormal basis that begins with `start`.
fn arnoldi(start: DVector<Complex64>, map: impl Fn(&DVector<Complex64>) -> DVector<Complex64>) -> DMatrix<Complex64> {
    let most = start.len().min(MAX_DIRECTIONS);
    let mut basis = vec![start.normalize()];
    let mut matrix = DMatrix::zeros(most, most);
    for column in 0..most {
        let mut image = map(&basis[column]);
        let size = image.norm();
        // Twice, since once leaves the rounding error of what it took out.
        for (row, direction) in basis.iter().enumerate().chain(basis.iter().enumerate()) {
            let part = direction.dotc(&image);
            matrix[(row, column)] += part;
            image -= direction * part;
        }
        if column + 1 == most || image.norm() <= 1e-12 * size || !size.is_normal() {
            return matrix.resize(column + 1, column + 1, Complex64::ZERO);
        }
        matrix[(column + 1, column)] = image.norm().into();
        basis.push(image.normalize());
    }
    DMatrix::zeros(1, 1)
}

/// The eigenvalue that adds most to the first entry of the matrix.
fn carrier(matrix: DMatrix<Complex64>) -> Option<Complex64> {
    let size = matrix.nrows();
    if size == 1 {
        return Some(matrix[(0, 0)]).filter(|gain| gain.is_finite());
    }
    let least_gap = f64::EPSILON * matrix.norm();
    let (basis, triangle) = Schur::try_new(matrix, f64::EPSILON, 1000)?.unpack();
    let mut vectors = DMatrix::<Complex64>::identity(size, size);
    for (column, row) in (0..size).flat_map(|column| (0..column).rev().map(move |row| (column, row))) {
        let sum: Complex64 = (row + 1..=column).map(|k| triangle[(row, k)] * vectors[(k, column)]).sum();
        let gap = triangle[(column, column)] - triangle[(row, row)];
        vectors[(row, column)] = sum / if gap.norm() < least_gap { least_gap.into() } else { gap };
    }
    let first = basis.row(0).adjoint();
    let amounts = vectors.solve_upper_triangular(&first)?;
    let share = |&k: &usize| (triangle[(k, k)] * first.dotc(&vectors.column(k)) * amounts[k]).norm();
    (0..size).max_by(|a, b| share(a).total_cmp(&share(b))).map(|k| triangle[(k, k)])
}
