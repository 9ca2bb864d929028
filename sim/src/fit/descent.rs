//! The Levenberg–Marquardt method, within bounds. A trial that fails counts as a step that was too long.

use nalgebra::{DMatrix, DVector, Dyn, SymmetricEigen};

use super::Experiment;
use super::free::Unknown;
use super::slopes::{Difference, NormalEquations, normal_equations};
use super::trials::{Point, Trials};

/// With the Jacobian's columns scaled to unit length, a smaller eigenvalue of the normal matrix is lost in the error of
/// the finite differences.
pub const MIN_EIGENVALUE: f64 = 1e-8;
/// The first damping near the answer, as a fraction of the greatest curvature.
const FIRST_FINE_DAMPING: f64 = 1e-6;
/// The first damping far from the answer.
const FIRST_ROUGH_DAMPING: f64 = 1e-2;
/// The damping stays above this, so that it can grow again quickly.
const MIN_DAMPING: f64 = 1e-12;
/// Above this damping no step is long enough to matter.
const MAX_DAMPING: f64 = 1e12;
/// The descent ends at a predicted gain of this fraction of the cost or, near the answer, of the residuals' variance.
const NEGLIGIBLE_GAIN: f64 = 1e-4;
/// The least relative variance of an output, which keeps the weight of exact data finite.
const MIN_VARIANCE: f64 = 1e-12;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    /// Far from the answer. A parameter moves on a logarithmic scale and keeps its sign, and all outputs have equal
    /// weight.
    Rough,
    /// Near the answer. A parameter may reach or cross zero, and each output is weighted by the inverse of its noise
    /// variance.
    Fine,
}

/// Where a descent ended.
pub struct Minimum {
    pub point: Point,
    pub normal: NormalEquations,
    pub cost: f64,
    pub has_converged: bool,
}

pub fn descend(
    trials: &Trials,
    unknowns: &[Unknown],
    mut point: Point,
    stage: Stage,
    mut steps_left: usize,
) -> Minimum {
    let experiment = trials.experiment;
    let is_fine = stage == Stage::Fine;
    let mut differences = vec![None; unknowns.len()];
    let mut damping = if is_fine { FIRST_FINE_DAMPING } else { FIRST_ROUGH_DAMPING };
    let mut is_stalled = false;
    loop {
        let (weights, difference) = match stage {
            Stage::Rough => (vec![1.0; experiment.outputs.len()], Difference::Forward),
            Stage::Fine => (noise_weights(experiment, &point), Difference::Central),
        };
        let cost = point.cost(experiment, &weights);
        let normal = normal_equations(trials, (unknowns, &mut differences), &point, &weights, difference);
        // In the fine stage, this is a step of a hundredth of a standard error.
        let negligible = if is_fine { NEGLIGIBLE_GAIN * cost / point.count() as f64 } else { NEGLIGIBLE_GAIN * cost };
        let model = Quadratic::new(unknowns, &point.values, &normal, stage);
        let Some(model) = model.filter(|model| !is_stalled && model.gain(0.0) > negligible) else {
            return Minimum { point, normal, cost, has_converged: true };
        };
        if steps_left == 0 {
            return Minimum { point, normal, cost, has_converged: false };
        }
        steps_left -= 1;
        loop {
            while !is_fine && model.step(damping).amax() > 1.0 {
                damping *= 2.0;
            }
            let values = model.moved(unknowns, &point.values, damping);
            let predicted_gain = model.gain(damping);
            if values == point.values || predicted_gain < 0.01 * negligible || damping > MAX_DAMPING {
                return Minimum { point, normal, cost, has_converged: true };
            }
            let trial = trials.point(values, point.rows).map(|trial| (cost - trial.cost(experiment, &weights), trial));
            let Some((gain, trial)) = trial.filter(|trial| trial.0 > 0.0) else {
                damping = (10.0 * damping).max(0.1 * model.min_relative_curvature());
                continue;
            };
            // Where the data are as exact as the solver, its error is all that is left to fit.
            let is_still = |(new, old): (&f64, &f64)| (new - old).abs() <= trials.settings.rtol * old.abs();
            is_stalled = trial.values.iter().zip(&point.values).all(is_still) || gain < 0.1 * negligible;
            damping *= match gain / predicted_gain {
                0.75.. => 0.1,
                0.25.. => 0.5,
                _ => 2.0,
            };
            (point, damping) = (trial, damping.max(MIN_DAMPING));
            break;
        }
    }
}

/// For each output, the inverse of its residuals' variance. Reweighting at each step converges to the
/// maximum-likelihood estimate.
pub fn noise_weights(experiment: &Experiment, point: &Point) -> Vec<f64> {
    let pooled = point.cost(experiment, &vec![1.0; experiment.outputs.len()]) / point.count() as f64;
    let weight = |output: usize| {
        // So few values could be fitted exactly, and would then outweigh all the others.
        let is_scarce = point.predicted[output].len() <= 2 * point.values.len() + 2;
        1.0 / if is_scarce { pooled } else { point.misfit(experiment, output).powi(2) }.max(MIN_VARIANCE)
    };
    (0..experiment.outputs.len()).map(weight).collect()
}

/// The eigendecomposition of the normal matrix, with each parameter in units of its scale. `None` if it is not finite.
pub fn modes(matrix: &DMatrix<f64>, scales: &[f64]) -> Option<SymmetricEigen<f64, Dyn>> {
    let scaled = matrix.map_with_location(|row, column, entry| scales[row] * entry * scales[column]);
    scaled.iter().all(|entry| entry.is_finite()).then(|| scaled.try_symmetric_eigen(f64::EPSILON, 100_000))?
}

/// The quadratic model of the cost near a point, along the directions that the data determine.
struct Quadratic {
    /// For each parameter: its change for a step of one, which is zero if it is held; and whether it moves by factors.
    scales: Vec<f64>,
    is_logarithmic: Vec<bool>,
    /// Each direction, its curvature, and the gradient along it.
    directions: Vec<(DVector<f64>, f64, f64)>,
    max_curvature: f64,
}

impl Quadratic {
    fn new(
        unknowns: &[Unknown],
        values: &[f64],
        NormalEquations { matrix, gradient }: &NormalEquations,
        stage: Stage,
    ) -> Option<Self> {
        let of_parameter = |(index, (unknown, &value)): (usize, (&Unknown, &f64))| {
            let is_on_bound = if gradient[index] > 0.0 { value >= unknown.high } else { value <= unknown.low };
            let is_logarithmic = stage == Stage::Rough && value != 0.0 && !unknown.may_change_sign();
            let scale = match matrix[(index, index)] {
                curvature if is_on_bound || curvature == 0.0 => 0.0,
                _ if is_logarithmic => value,
                curvature if stage == Stage::Fine => curvature.sqrt().recip(),
                // Three times the Newton step for this parameter alone, and at least its own size.
                curvature => (3.0 * gradient[index].abs() / curvature).max(value.abs()),
            };
            (scale, is_logarithmic)
        };
        let (scales, is_logarithmic): (Vec<f64>, _) = unknowns.iter().zip(values).enumerate().map(of_parameter).unzip();
        let modes = modes(matrix, &scales)?;
        let gradient = gradient.component_mul(&DVector::from_column_slice(&scales));
        let max_curvature = modes.eigenvalues.max();
        let least = if stage == Stage::Fine { MIN_EIGENVALUE } else { MIN_EIGENVALUE * max_curvature };
        let directions = modes.eigenvectors.column_iter().zip(&modes.eigenvalues).filter(|mode| *mode.1 > least);
        let directions = directions
            .map(|(direction, &curvature)| (direction.into_owned(), curvature, direction.dot(&gradient)))
            .collect();
        Some(Self { scales, is_logarithmic, directions, max_curvature })
    }

    /// `damping` is a fraction of the greatest curvature.
    fn step(&self, damping: f64) -> DVector<f64> {
        self.directions.iter().fold(DVector::zeros(self.scales.len()), |step, (direction, curvature, gradient)| {
            step + direction * (gradient / (curvature + damping * self.max_curvature))
        })
    }

    /// The reduction in the cost that the model predicts for that step.
    fn gain(&self, damping: f64) -> f64 {
        let gains = self.directions.iter().map(|(_, curvature, gradient)| {
            let length = gradient / (curvature + damping * self.max_curvature);
            length * (2.0 * gradient - curvature * length)
        });
        gains.sum()
    }

    /// The least curvature as a fraction of the greatest. Damping below this hardly changes the step.
    fn min_relative_curvature(&self) -> f64 {
        self.directions.iter().map(|direction| direction.1 / self.max_curvature).fold(1.0, f64::min)
    }

    fn moved(&self, unknowns: &[Unknown], values: &[f64], damping: f64) -> Vec<f64> {
        let step = self.step(damping);
        let moved = |(index, unknown): (usize, &Unknown)| {
            let value = values[index];
            let scale = self.scales[index];
            let length = if self.is_logarithmic[index] { step[index].exp_m1() } else { step[index] };
            (value + scale * length).clamp(unknown.low, unknown.high)
        };
        unknowns.iter().enumerate().map(moved).collect()
    }
}

impl Unknown {
    /// Whether its start or its bounds say that either sign is to be expected.
    pub fn may_change_sign(&self) -> bool {
        self.start == 0.0 || (self.low < 0.0 && self.high > 0.0 && (self.high - self.low).is_finite())
    }
}
