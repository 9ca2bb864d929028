//! Newton's method with steps so short that they follow its path, which stays on the branch that the start is on (Deuflhard).

use super::equations::Equations;
use crate::instance::ModelInstance;
use crate::numeric::lu::Lu;
use crate::numeric::{are_finite, largest};

const MAX_STEPS: usize = 400;
/// A step is an implicit Euler step this many times as long as the fastest mode, so that it keeps every linear invariant.
const LENGTH: f64 = 1e12;
/// What is not linear in a step may come to this fraction of it.
const BEND: f64 = 0.1;
const CONVERGED: f64 = 1e-11;

/// `None` if the path meets a fold or does not end.
pub fn follow_newton(equations: &Equations, instance: &mut ModelInstance, start: &[f64]) -> Option<Vec<f64>> {
    let residual = |instance: &mut ModelInstance, point: &[f64]| {
        let rates = equations.rates(instance, point).into_iter().zip(&equations.is_output_only);
        Vec::from_iter(rates.map(|(rate, &is_output_only)| if is_output_only { 0.0 } else { rate }))
    };
    let mut point = start.to_vec();
    let mut lu = Lu::new(equations.pattern);
    let mut part: f64 = 0.01;
    for _ in 0..MAX_STEPS {
        let rates = residual(instance, &point);
        let slopes = equations.slopes(instance);
        let length = LENGTH * equations.short_time(&slopes);
        let mut matrix = slopes.clone();
        equations.pattern.identity_minus(length, &slopes, &mut matrix);
        lu.factor(&matrix).then_some(())?;
        let mut solve = |rates: Vec<f64>| {
            let mut change = Vec::from_iter(rates.iter().map(|rate| length * rate));
            let is_solved = are_finite(&change) && lu.solve(&mut change);
            change.iter_mut().zip(&equations.is_output_only).filter(|pair| *pair.1).for_each(|pair| *pair.0 = 0.0);
            is_solved.then_some(change)
        };
        let change = solve(rates.clone())?;
        // A value that is zero, and stays so, has no size to be measured against.
        let least = CONVERGED * largest(point.iter().copied());
        let scale =
            |row: usize, part: f64| point[row].abs().max(part * change[row].abs()).max(least).max(f64::MIN_POSITIVE);
        let size = |step: &[f64], part: f64| largest((0..step.len()).map(|row| step[row] / scale(row, part)));
        let moved = |part: f64| Vec::from_iter(point.iter().zip(&change).map(|(value, change)| value + part * change));
        if (0..point.len()).all(|row| change[row].abs() <= CONVERGED * point[row].abs() + CONVERGED * least) {
            return Some(moved(1.0));
        }
        let mut is_straight = |part: f64| {
            let linear = rates.iter().zip(&change).map(|(rate, change)| (1.0 - part) * rate + part * change / length);
            solve(residual(instance, &moved(part)).into_iter().zip(linear).map(|(new, linear)| new - linear).collect())
                .is_some_and(|bend| size(&bend, part) <= (BEND * part * size(&change, part)).max(1e-6))
        };
        part = std::iter::successors(Some((2.0 * part).min(1.0)), |part| Some(part / 2.0))
            .take(30)
            .find(|&part| is_straight(part))?;
        point = moved(part);
    }
    None
}
