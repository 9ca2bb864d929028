//! How the outputs change with each free parameter, by finite differences.

use nalgebra::{DMatrix, DVector};
use rayon::prelude::*;

use super::free::Unknown;
use super::trials::{Point, Trials};
use crate::numeric::largest;

/// The shortest finite-difference step, as a fraction of the parameter.
const MIN_STEP: f64 = 1e-10;
/// The longest one, as a fraction of the parameter or of its start.
const MAX_STEP: f64 = 0.03;
/// An effect under this many of the solver's tolerances cannot be told from its error.
const MIN_EFFECT: f64 = 10.0;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Difference {
    Forward,
    Central,
}

/// JᵀWJ and JᵀWr, where J holds the slopes of the outputs and r the residuals.
pub struct NormalEquations {
    pub matrix: DMatrix<f64>,
    pub gradient: DVector<f64>,
}

/// `steps` has, for each parameter, the finite-difference step that worked last time, if any.
pub fn normal_equations(
    trials: &Trials,
    (unknowns, steps): (&[Unknown], &mut [Option<f64>]),
    point: &Point,
    weights: &[f64],
    difference: Difference,
) -> NormalEquations {
    let experiment = trials.experiment;
    let weighed = |output: usize| weights[output].sqrt() / experiment.outputs[output].spread;
    let column = |(index, step): (usize, &mut Option<f64>)| {
        let Some((ahead, behind)) = neighbours(trials, point, (index, &unknowns[index]), step, difference) else {
            return vec![0.0; point.count()];
        };
        let behind = behind.as_ref().unwrap_or(point);
        let width = ahead.values[index] - behind.values[index];
        let outputs = ahead.predicted.iter().zip(&behind.predicted).enumerate();
        let slopes = outputs.flat_map(|(output, (ahead, behind))| {
            let factor = weighed(output) / width;
            ahead.iter().zip(behind).map(move |(ahead, behind)| factor * (ahead - behind))
        });
        slopes.collect()
    };
    let columns: Vec<Vec<f64>> = steps.par_iter_mut().enumerate().map(column).collect();
    let residuals = (0..weights.len()).flat_map(|output| {
        let factor = weighed(output);
        point.residuals(experiment, output).map(move |residual| factor * residual)
    });
    let residuals = residuals.collect::<Vec<f64>>();
    let count = columns.len();
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    NormalEquations {
        matrix: DMatrix::from_fn(count, count, |row, column| dot(&columns[row], &columns[column])),
        gradient: DVector::from_fn(count, |row, _| dot(&columns[row], &residuals)),
    }
}

/// A point one step away within the bounds and, for a central difference, the point one step the other way. The step is
/// sized so that its effect is well above the solver's error, and still small. `None` if the parameter has no effect.
fn neighbours(
    trials: &Trials,
    point: &Point,
    (index, unknown): (usize, &Unknown),
    last_step: &mut Option<f64>,
    difference: Difference,
) -> Option<(Point, Option<Point>)> {
    const ATTEMPTS: usize = 6;
    let value = point.values[index];
    let rtol = trials.settings.rtol.clamp(1e-10, 1e-5);
    let wanted = if difference == Difference::Central { 0.2 * rtol.cbrt() } else { rtol.sqrt() };
    // A start at zero says nothing of a parameter's size.
    let longest = if unknown.start == 0.0 { f64::INFINITY } else { MAX_STEP * largest([value, unknown.start]) };
    let longest = longest.min(0.5 * (unknown.high - unknown.low));
    let shortest = MIN_STEP * value.abs();
    let moved = |step: f64| {
        let mut values = point.values.clone();
        values[index] += step;
        (unknown.low..=unknown.high).contains(&values[index]).then(|| trials.point(values, point.rows))?
    };
    let mut step = last_step.unwrap_or(if value == 0.0 { 1e-6 } else { wanted * value.abs() });
    let mut found = None;
    for _ in 0..ATTEMPTS {
        step = step.max(shortest).min(longest);
        let Some(near) = moved(step).or_else(|| moved(-step)) else {
            step *= 0.01;
            continue;
        };
        let effect = effect(trials, point, &near);
        let better = (step * (wanted / effect).min(1e3)).max(shortest).min(longest);
        found = Some((near, effect));
        if (0.2..5.0).contains(&(better / step)) {
            break;
        }
        step = better;
    }
    let near = found.filter(|found| found.1 > MIN_EFFECT * rtol);
    let taken = near.as_ref().map(|near| near.0.values[index] - value).filter(|&step| step != 0.0);
    *last_step = taken.map(f64::abs);
    let taken = taken?;
    Some((near?.0, (difference == Difference::Central).then(|| moved(-taken)).flatten()))
}

/// The largest change in any output, as a fraction of that output's variation, to which the solver's error is
/// proportional.
fn effect(trials: &Trials, from: &Point, to: &Point) -> f64 {
    let outputs = from.predicted.iter().zip(&to.predicted).zip(&trials.experiment.outputs);
    largest(outputs.filter(|((from, _), _)| !from.is_empty()).map(|((from, to), output)| {
        let swing = deviation(from).max(1e-3 * largest(from.iter().copied().chain([output.spread])));
        root_mean_square(from.iter().zip(to).map(|(from, to)| to - from)) / swing
    }))
}

pub fn deviation(values: &[f64]) -> f64 {
    let mean = values.iter().sum::<f64>() / values.len() as f64;
    root_mean_square(values.iter().map(|value| value - mean))
}

/// Scaled first, so that the squares cannot overflow.
pub fn root_mean_square(values: impl ExactSizeIterator<Item = f64> + Clone) -> f64 {
    let count = values.len() as f64;
    let size = largest(values.clone()).max(f64::MIN_POSITIVE);
    size * (values.map(|value| (value / size).powi(2)).sum::<f64>() / count).sqrt()
}
