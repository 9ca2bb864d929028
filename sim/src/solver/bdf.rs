//! Backward differentiation formulas of order 1 to 5, with variable coefficients.

use super::implicit::IterationMatrix;
use super::{Attempt, ErrorEstimate};
use crate::numeric::polynomial::{lagrange, value};

const HIGHEST_ORDER: usize = 5;
/// The factor on the tolerance. It is under 1, since this method's global error is many times its local error.
const TOLERANCE_FACTOR: f64 = 0.2;

#[derive(Clone)]
pub struct Bdf<'p> {
    pub matrix: IterationMatrix<'p>,
    /// The points before the start of the step, latest first, each with its age.
    past: Vec<(f64, Vec<f64>)>,
    order: usize,
    /// The steps taken at the present order and length.
    steps_at_order: usize,
    /// The order that the last attempt would go on with.
    next_order: usize,
    known: Vec<f64>,
    result: Vec<f64>,
}

impl<'p> Bdf<'p> {
    pub fn new(matrix: IterationMatrix<'p>) -> Self {
        let zeros = vec![0.0; matrix.jacobian.pattern.size()];
        Self { past: vec![], order: 1, steps_at_order: 0, next_order: 1, known: zeros.clone(), result: zeros, matrix }
    }

    pub fn restart(&mut self) {
        self.past.clear();
        (self.order, self.steps_at_order) = (1, 0);
    }

    /// Adjusts the factor by which the step would grow. The formulas are stable, and their errors comparable, only over
    /// a few equal steps. So the step is held for that long, and afterwards changed only if that pays.
    pub fn hold_step(&mut self, growth: f64) -> f64 {
        /// A step is not shortened by a factor above this.
        const MILD_SHRINKING: f64 = 0.9;
        /// A step is not lengthened by a factor below this.
        const MIN_GROWTH: f64 = 1.2;
        let is_kept = growth > MILD_SHRINKING && (growth < MIN_GROWTH || self.steps_at_order <= self.order);
        if is_kept && self.next_order == self.order {
            return 1.0;
        }
        self.steps_at_order = 0;
        growth
    }

    pub fn accept(&mut self, old: &[f64], length: f64) {
        self.past.truncate(HIGHEST_ORDER);
        self.past.insert(0, (0.0, old.to_vec()));
        self.past.iter_mut().for_each(|point| point.0 += length);
        self.steps_at_order = if self.next_order == self.order { self.steps_at_order + 1 } else { 0 };
        self.order = self.next_order;
    }

    pub fn attempt(&mut self, attempt: &mut Attempt) -> Option<ErrorEstimate> {
        let h = attempt.length;
        let order = self.order;
        // The nodes, as fractions of the step: its end, its start, and the past points.
        let nodes = Vec::from_iter([1.0, 0.0].into_iter().chain(self.past.iter().map(|point| -point.0 / h)));
        let polynomials = Vec::from_iter((0..=order).map(|point| lagrange(&nodes[..=order], point)));
        let end_slope =
            |polynomial: &[f64]| (0..).zip(polynomial).map(|(power, term)| f64::from(power) * term).sum::<f64>();
        let lead = end_slope(&polynomials[0]);
        let weights = polynomials[2..].iter().map(|polynomial| -end_slope(polynomial) / lead);
        combine(&self.past, attempt.old, weights, &mut self.known);

        let mut result = std::mem::take(&mut self.result);
        self.extrapolate(attempt, &nodes, order, &mut result);
        let is_ready =
            self.matrix.prepare(attempt.instance, (attempt.time(1.0), &result), lead / h, attempt.tolerances);
        let solved = is_ready.then(|| self.matrix.solve_stage(attempt, 1.0, &self.known, &mut result)).flatten();
        attempt.new.copy_from_slice(&result);
        self.result = result;
        solved?;

        attempt.dense.reset(attempt.old, order);
        for (point, polynomial) in polynomials.iter().enumerate().filter(|&(point, _)| point != 1) {
            let values = if point == 0 { &self.result } else { &self.past[point - 2].1 };
            self.known.iter_mut().zip(values).zip(attempt.old).for_each(|((change, value), old)| *change = value - old);
            attempt.dense.add(&polynomial[1..], &self.known);
        }
        attempt.tolerances.set_allowed_errors(attempt.old, attempt.new, TOLERANCE_FACTOR);
        let mut best = self.estimate(attempt, &nodes, order);
        self.next_order = order;
        if (best.error <= 1.0 && self.steps_at_order > order) || attempt.is_shortest {
            for other in [order - 1, order + 1]
                .into_iter()
                .filter(|other| (1..=HIGHEST_ORDER.min(nodes.len() - 2)).contains(other))
            {
                let estimate = self.estimate(attempt, &nodes, other);
                if estimate.growth() > best.growth() {
                    (best, self.next_order) = (estimate, other);
                }
            }
        }
        Some(best)
    }

    /// The polynomial of this degree through the start and the past, at the end of the step.
    fn extrapolate(&self, attempt: &Attempt, nodes: &[f64], degree: usize, result: &mut [f64]) {
        if self.past.is_empty() {
            result.copy_from_slice(attempt.old);
            return (0..self.matrix.order).for_each(|state| result[state] += attempt.length * attempt.rates[state]);
        }
        let weights = (1..=degree).map(|point| value(&lagrange(&nodes[1..=degree + 1], point), 1.0));
        combine(&self.past, attempt.old, weights, result);
    }

    fn estimate(&mut self, attempt: &Attempt, nodes: &[f64], order: usize) -> ErrorEstimate {
        let mut errors = std::mem::take(&mut self.known);
        self.extrapolate(attempt, nodes, order, &mut errors);
        let span = 1.0 - nodes.get(order + 1).unwrap_or(&-1.0);
        errors.iter_mut().zip(&*attempt.new).for_each(|(error, new)| *error = (new - *error) / span);
        let error = attempt.tolerances.norm(&errors);
        self.known = errors;
        ErrorEstimate { error, order: order as i32 + 1 }
    }
}

/// Writes `old` plus the weighted differences between the past points and `old`.
fn combine(past: &[(f64, Vec<f64>)], old: &[f64], weights: impl Iterator<Item = f64>, result: &mut [f64]) {
    result.copy_from_slice(old);
    for ((_, values), weight) in past.iter().zip(weights) {
        result.iter_mut().zip(values).zip(old).for_each(|((sum, value), old)| *sum += weight * (value - old));
    }
}
