//! Newton's method for several unknowns, damped by Deuflhard's natural monotonicity test, which no choice of units for
//! the equations can affect.

use super::lu::Lu;
use super::{SparsityPattern, are_finite, largest};

/// Only a solve that is failing takes this many.
const MAX_ITERATIONS: usize = 200;
/// The iteration has converged when every residual is this fraction of its terms.
const CONVERGED_RESIDUAL: f64 = 1e-14;
/// It has also converged when the correction is this fraction of every unknown.
const CONVERGED_STEP: f64 = 1e-12;
/// A relative residual or correction this small is accepted if no further progress is possible.
const ACCEPTABLE_ERROR: f64 = 1e-9;
/// An unknown that tends to zero is measured against this fraction of its largest value so far.
const PEAK_FLOOR: f64 = 1e-4;
/// The most times that the damping halves one step.
const MAX_HALVINGS: usize = 60;
/// No unknown is measured against less than this fraction of the largest.
const BORROWED_SCALE: f64 = 1e-9;

pub trait Equations {
    /// Writes each residual, and the magnitude of the terms that it is the sum of.
    fn evaluate(&mut self, unknowns: &[f64], residuals: &mut [f64], sizes: &mut [f64]);
    /// Writes the Jacobian at the point that was last evaluated.
    fn slopes(&mut self, values: &mut [f64]);
}

#[derive(Clone)]
pub struct Newton<'a> {
    pub lu: Lu<'a>,
    pub iterations: usize,
    slopes: Vec<f64>,
    residuals: Vec<f64>,
    sizes: Vec<f64>,
    step: Vec<f64>,
    trial: Vec<f64>,
    correction: Vec<f64>,
    peaks: Vec<f64>,
}

impl<'a> Newton<'a> {
    pub fn new(pattern: &'a SparsityPattern) -> Self {
        let [residuals, sizes, step, trial, correction, peaks] = [(); 6].map(|()| vec![0.0; pattern.size()]);
        let slopes = vec![0.0; pattern.columns.len()];
        Self { lu: Lu::new(pattern), iterations: 0, slopes, residuals, sizes, step, trial, correction, peaks }
    }

    /// Evaluates and factors the Jacobian.
    pub fn linearise(&mut self, equations: &mut dyn Equations, unknowns: &[f64]) -> bool {
        equations.evaluate(unknowns, &mut self.residuals, &mut self.sizes);
        equations.slopes(&mut self.slopes);
        self.lu.factor(&self.slopes)
    }

    /// The undamped Newton correction, to be subtracted from the unknowns.
    pub fn step(&mut self, equations: &mut dyn Equations, unknowns: &[f64]) -> Option<&[f64]> {
        (self.linearise(equations, unknowns) && self.lu.solve(&mut self.residuals)).then_some(&self.residuals)
    }

    pub fn solve_linear(&mut self, equations: &mut dyn Equations, unknowns: &mut [f64]) -> bool {
        if let [unknown] = unknowns {
            equations.evaluate(&[0.0], &mut self.residuals, &mut self.sizes);
            equations.slopes(&mut self.slopes);
            *unknown = -self.residuals[0] / self.slopes.first().unwrap_or(&0.0);
            return unknown.is_finite();
        }
        unknowns.fill(0.0);
        self.linearise(equations, unknowns);
        unknowns.iter_mut().zip(&self.residuals).for_each(|(unknown, residual)| *unknown = -residual);
        self.lu.solve(unknowns)
    }

    /// On failure, `unknowns` holds the best point that was reached.
    pub fn solve(&mut self, equations: &mut dyn Equations, unknowns: &mut [f64]) -> bool {
        let pattern = self.lu.pattern;
        let count = unknowns.len();
        self.peaks.fill(0.0);
        equations.evaluate(unknowns, &mut self.residuals, &mut self.sizes);
        for _ in 0..MAX_ITERATIONS {
            if !are_finite(&self.residuals) {
                return false;
            }
            equations.slopes(&mut self.slopes);
            let misfit = largest((0..count).map(|row| {
                let terms = pattern.row(row).map(|(place, column)| self.slopes[place] * unknowns[column]);
                self.residuals[row] / (self.sizes[row] + largest(terms.filter(|term| term.is_finite())))
            }));
            if misfit <= CONVERGED_RESIDUAL {
                return true;
            }
            self.iterations += 1;
            self.step.copy_from_slice(&self.residuals);
            if !(self.lu.factor(&self.slopes) && self.lu.solve(&mut self.step)) {
                return misfit <= ACCEPTABLE_ERROR;
            }
            self.peaks.iter_mut().zip(&*unknowns).for_each(|(peak, unknown)| *peak = peak.max(unknown.abs()));
            let change =
                largest((0..count).map(|at| self.step[at] / (unknowns[at].abs() + PEAK_FLOOR * self.peaks[at])));
            if change <= CONVERGED_STEP {
                unknowns.iter_mut().zip(&self.step).for_each(|(unknown, step)| *unknown -= step);
                return true;
            }
            // This close to the root the monotonicity test sees only rounding, so damping cannot help.
            let is_near = misfit <= ACCEPTABLE_ERROR || change <= ACCEPTABLE_ERROR;
            if !self.descend(equations, unknowns, if is_near { 1 } else { MAX_HALVINGS }) {
                return is_near;
            }
        }
        false
    }

    fn descend(&mut self, equations: &mut dyn Equations, unknowns: &mut [f64], attempts: usize) -> bool {
        // An unknown that is zero to within rounding has no scale of its own, so it borrows one from the others.
        let floor = BORROWED_SCALE * largest(unknowns.iter().chain(&self.step).copied());
        let length = |vector: &[f64]| {
            let scaled = (0..vector.len()).map(|at| vector[at] / (unknowns[at].abs() + self.step[at].abs() + floor));
            scaled.map(|entry| entry * entry).sum::<f64>().sqrt()
        };
        let full_length = length(&self.step);
        let mut damping = 1.0;
        for _ in 0..attempts {
            for (at, trial) in self.trial.iter_mut().enumerate() {
                *trial = unknowns[at] - damping * self.step[at];
            }
            equations.evaluate(&self.trial, &mut self.residuals, &mut self.sizes);
            self.correction.copy_from_slice(&self.residuals);
            if self.lu.solve(&mut self.correction) && length(&self.correction) <= (1.0 - 0.25 * damping) * full_length {
                unknowns.copy_from_slice(&self.trial);
                return true;
            }
            damping *= 0.5;
        }
        false
    }
}
