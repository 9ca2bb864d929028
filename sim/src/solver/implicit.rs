//! What the implicit methods share: the matrix σM − J, where M is 1 for a state and 0 for an algebraic variable.

use super::Attempt;
use super::tolerance::{NOISE_MARGIN, Tolerances, find_roundings};
use crate::instance::ModelInstance;
use crate::numeric::lu::{Lu, Scalar};
use crate::numeric::pseudorandom_weight;
use crate::program::Program;
use crate::program::jacobian::Jacobian;
use crate::program::routine::Routine;

/// Rounding may move an auxiliary variable by at most this fraction of its size in one iteration. Without this limit
/// the matrix would be singular for two diodes in series that are both off, since their voltages are undetermined.
const MAX_ROUNDING_SHIFT: f64 = 1e-3;
/// The least slope of an algebraic equation, for one such as f·|f| = 0.
const MIN_SLOPE: f64 = 1e-150;
/// Newton's method stops when its remaining error is this fraction of the tolerance.
const NEWTON_TOLERANCE: f64 = 0.02;
const MAX_ITERATIONS: usize = 9;

#[derive(Clone)]
pub struct IterationMatrix<'p> {
    pub jacobian: &'p Jacobian,
    /// How many of the variables are states.
    pub order: usize,
    /// The factors of σM − J, for the σ that was last given.
    pub lu: Lu<'p>,
    residuals: &'p Routine,
    shift: f64,
    slopes: Vec<f64>,
    has_slopes: bool,
    /// For each row, the place of its diagonal entry.
    diagonal: Vec<usize>,
    matrix: Vec<f64>,
    /// For each row, the rounding in its residual.
    roundings: Vec<f64>,
    work: [Vec<f64>; 2],
}

impl<'p> IterationMatrix<'p> {
    pub fn new(program: &'p Program<'p>) -> Self {
        let count = program.variable_count();
        let (residuals, jacobian) = program.equations(count);
        let pattern = &jacobian.pattern;
        Self {
            jacobian,
            order: program.system.order,
            lu: Lu::new(pattern),
            residuals,
            shift: 0.0,
            slopes: vec![0.0; pattern.columns.len()],
            has_slopes: false,
            diagonal: (0..count).map(|row| pattern.place(row, row).expect("it holds the diagonal")).collect(),
            matrix: vec![0.0; pattern.columns.len()],
            roundings: vec![0.0; count],
            work: [vec![0.0; count], vec![0.0; count]],
        }
    }

    /// Marks the Jacobian as out of date, after a switching.
    pub fn forget_slopes(&mut self) {
        self.has_slopes = false;
    }

    /// Takes the Jacobian at a point within the step, factors the matrix, and finds the noise that rounding leaves.
    pub fn prepare(
        &mut self,
        instance: &mut ModelInstance,
        (time, point): (f64, &[f64]),
        shift: f64,
        tolerances: &mut Tolerances,
    ) -> bool {
        instance.load_variables(time, point);
        find_roundings(instance, self.residuals, &mut self.roundings);
        self.shift = shift;
        if !self.factor(instance, point, tolerances.first_auxiliary) {
            return false;
        }
        let roundings = &self.roundings;
        let moves = &mut self.work[0];
        tolerances.noise.fill(0.0);
        for pattern in 0..2 {
            moves
                .iter_mut()
                .enumerate()
                .for_each(|(row, entry)| *entry = pseudorandom_weight(row, pattern) * roundings[row]);
            if self.lu.solve(moves) {
                tolerances
                    .noise
                    .iter_mut()
                    .zip(&*moves)
                    .for_each(|(noise, entry)| *noise = noise.max(NOISE_MARGIN * entry.abs()));
            }
        }
        tolerances.limit_noise();
        true
    }

    /// Evaluates the Jacobian at the loaded point if it may have changed, and factors σM − J.
    fn factor(&mut self, instance: &mut ModelInstance, point: &[f64], first_auxiliary: usize) -> bool {
        let program = instance.program;
        if !(self.has_slopes && (self.jacobian.is_constant || program.linear.is_some())) {
            let auxiliaries =
                program.dae.iter().flat_map(|dae| dae.slots[dae.blocks.len()..].iter().zip(&dae.slope_range));
            auxiliaries.for_each(|(&slot, &[low, high])| instance.set(slot, instance.get(slot).clamp(low, high)));
            instance.jacobian(self.jacobian, &mut self.slopes);
            self.has_slopes = true;
        }
        for row in self.order..point.len() {
            for (place, column) in self.jacobian.pattern.row(row).filter(|&(_, column)| column >= first_auxiliary) {
                let slope = &mut self.slopes[place];
                let least = self.roundings[row] / (MAX_ROUNDING_SHIFT * point[column].abs().max(1.0));
                *slope = if *slope == 0.0 { 0.0 } else { slope.abs().max(least).copysign(*slope) };
            }
            let diagonal = &mut self.slopes[self.diagonal[row]];
            *diagonal += MIN_SLOPE.copysign(*diagonal);
        }
        write_shifted(self.shift, &self.slopes, &self.diagonal[..self.order], &mut self.matrix);
        self.lu.factor(&self.matrix)
    }

    /// The same matrix with another σ.
    pub fn write<T: Scalar>(&self, shift: T, matrix: &mut [T]) {
        write_shifted(shift, &self.slopes, &self.diagonal[..self.order], matrix);
    }

    /// Solves σM·(y − known) = F(t, y), starting from `y`.
    pub fn solve_stage(&mut self, attempt: &mut Attempt, theta: f64, known: &[f64], y: &mut [f64]) -> Option<()> {
        let mut monitor = NewtonMonitor::default();
        let change = &mut self.work[0];
        loop {
            attempt.instance.stats.newton_iterations += 1;
            attempt.instance.rates(attempt.time(theta), y, change).then_some(())?;
            (0..self.order).for_each(|state| change[state] -= self.shift * (y[state] - known[state]));
            self.lu.solve(change).then_some(())?;
            y.iter_mut().zip(&*change).for_each(|(value, change)| *value += change);
            attempt.tolerances.set_allowed_errors(attempt.old, y, 1.0);
            if monitor.has_converged(attempt.tolerances.norm(change))? {
                return Some(());
            }
        }
    }

    /// Projects an interpolated point `y`, whose time derivatives are `slopes`, to where the algebraic equations hold
    /// and the fast modes are at equilibrium. An op-amp's gain would otherwise multiply the interpolation error by a
    /// billion.
    pub fn project(
        &mut self,
        instance: &mut ModelInstance,
        time: f64,
        y: &mut [f64],
        slopes: &[f64],
        tolerances: &Tolerances,
    ) {
        /// A correction of more than this many tolerances is beyond the range in which the step's Jacobian is valid.
        const MAX_CORRECTION: f64 = 100.0;
        /// After a correction of fewer tolerances than this, the next would be negligible.
        const NEGLIGIBLE_CORRECTION: f64 = 1e-5;
        /// If a correction is more than this fraction of the last, the Jacobian is evaluated again at this point.
        const CONTRACTION: f64 = 0.1;
        let [mut start, mut change] = std::mem::take(&mut self.work);
        start.copy_from_slice(y);
        let failed_point = instance.failed_point.take();
        let evaluations = instance.stats.evaluations;
        let mut last = MAX_CORRECTION;
        let mut is_fresh = false;
        for _ in 0..if instance.program.is_piecewise_linear { 1 } else { MAX_ITERATIONS } {
            let is_finite = instance.rates(time, y, &mut change);
            (0..self.order).for_each(|state| change[state] -= slopes[state] + self.shift * (y[state] - start[state]));
            let size = if is_finite && self.lu.solve(&mut change) { tolerances.norm(&change) } else { f64::INFINITY };
            if size > CONTRACTION * last
                && is_finite
                && !instance.program.is_piecewise_linear
                && !std::mem::replace(&mut is_fresh, true)
            {
                self.factor(instance, y, tolerances.first_auxiliary);
                last = MAX_CORRECTION;
                continue;
            }
            if size >= last {
                break;
            }
            y.iter_mut().zip(&change).for_each(|(value, change)| *value += change);
            last = size;
            if size < NEGLIGIBLE_CORRECTION {
                break;
            }
        }
        self.work = [start, change];
        (instance.failed_point, instance.stats.evaluations) = (failed_point, evaluations);
    }
}

fn write_shifted<T: Scalar>(shift: T, slopes: &[f64], diagonal: &[usize], matrix: &mut [T]) {
    matrix.iter_mut().zip(slopes).for_each(|(entry, slope)| *entry = T::from(-slope));
    diagonal.iter().for_each(|&place| matrix[place] = shift - T::from(slopes[place]));
}

/// Judges a simplified Newton iteration by its rate of contraction, as Hairer and Wanner do.
#[derive(Default)]
pub struct NewtonMonitor {
    pub iterations: usize,
    last: f64,
}

impl NewtonMonitor {
    /// `size` is the norm of the latest correction, in tolerances. `None` if the iteration will not converge.
    pub fn has_converged(&mut self, size: f64) -> Option<bool> {
        /// Corrections that stop shrinking below this size are rounding, which the tolerance allows for.
        const NOISE: f64 = 0.3;
        let rate = size / std::mem::replace(&mut self.last, size);
        self.iterations += 1;
        match self.iterations {
            1 => Some(size == 0.0),
            _ if rate < 1.0 && size * rate / (1.0 - rate) <= NEWTON_TOLERANCE && size <= 1.0 / NEWTON_TOLERANCE => {
                Some(true)
            }
            3.. if size <= NOISE * NEWTON_TOLERANCE.sqrt() => Some(true),
            // When a variable starts from zero, the second correction can be as large as the first, so it is too early
            // to give up.
            2 => Some(false),
            count if count >= MAX_ITERATIONS || rate >= 1.0 => (size <= NOISE).then_some(true),
            _ => Some(false),
        }
    }
}
