//! Pseudo-transient continuation: linearly implicit Euler steps of growing length. They keep every linear invariant,
//! follow the dynamics where Newton's method would diverge, and turn into Newton's method as they grow.

use halfarrow_model::diagnostic::{Code, Diagnostic, listed};

use super::equations::Equations;
use crate::Failure;
use crate::instance::ModelInstance;
use crate::numeric::lu::Lu;
use crate::numeric::{are_finite, largest, pseudorandom_weight};

/// Enough to cross the range of floating point, with a rejection for each step.
const MAX_STEPS: usize = 1000;
pub const STEP_GROWTH: f64 = 4.0;
/// It shares no factor with the growth, so that no length is tried twice.
pub const STEP_CUT: f64 = 3.0;
/// Past this, a value or a step's length could overflow in the next product.
const HUGE: f64 = 1e100;
/// This fraction of a sum's largest term is its rounding, with room for a long sum.
const ROUNDING: f64 = 1e-12;
/// A step that moves a value by less than this fraction of its size is the last, since the next would be far smaller.
const CONVERGED_STEP: f64 = 1e-9;
/// A value under this fraction of its largest size is the remainder of a decay to zero.
const REMNANT: f64 = 1e-11;
/// A step that changes a value by more than this fraction is still far from the equilibrium.
const LARGE_CHANGE: f64 = 0.1;
/// After this many of the fastest time constants, the rate that causes a drift can be lost in rounding.
const ROUNDING_TIME: f64 = 1e13;
/// The laws restore a displacement if a long step leaves less than this fraction of it.
const RESTORED: f64 = 1e-3;
/// This many negligible steps in a row show an equilibrium at which a law has an infinite slope.
const NEGLIGIBLE_STEPS: usize = 20;
/// An integral that feeds nothing back is drifting if its last rate, times all the time so far, is over this fraction
/// of its range. That ratio is about 1 for a steady drift, at least 1e-3 for logarithmic growth, and rounding at rest.
const DRIFT: f64 = 1e-5;

/// A summary of the trajectory before the point that a search starts from.
#[derive(Clone)]
pub struct PathSummary {
    pub time: f64,
    /// For each row, the largest magnitude.
    pub sizes: Vec<f64>,
    /// For each row, how far it has ranged.
    pub ranges: Vec<f64>,
}

/// Each list but the last is by row.
#[derive(Clone)]
pub struct Equilibrium {
    pub point: Vec<f64>,
    /// What errors are measured against: the value's size, or that of the terms which cancel in it.
    pub scales: Vec<f64>,
    /// Whether it is an integral that feeds nothing back and never comes to rest. Its value in `point` then means
    /// nothing.
    pub is_drifting: Vec<bool>,
    /// The states that come to rest where a law has an infinite slope.
    pub singular_states: Vec<usize>,
}

impl PathSummary {
    pub fn none(point: &[f64]) -> Self {
        Self { time: 0.0, sizes: vec![0.0; point.len()], ranges: vec![0.0; point.len()] }
    }
}

/// A stable equilibrium if the point leads to one, and otherwise an unstable one.
pub fn equilibrium(
    equations: &Equations,
    instance: &mut ModelInstance,
    from: &[f64],
    past: &PathSummary,
) -> Result<Equilibrium, Failure> {
    if !equations.program.jacobian.is_constant
        && let Ok(rest) = search(equations, instance, from, past, Growth::Followed)
    {
        return Ok(rest);
    }
    search(equations, instance, from, past, Growth::Reversed)
}

/// How a search treats a growing mode. An implicit Euler step that is long beside its time constant makes it decay.
#[derive(PartialEq)]
enum Growth {
    Followed,
    Reversed,
}

fn search(
    equations: &Equations,
    instance: &mut ModelInstance,
    start: &[f64],
    past: &PathSummary,
    growth: Growth,
) -> Result<Equilibrium, Failure> {
    let pattern = equations.pattern;
    let count = start.len();
    let mut point = start.to_vec();
    equations.rates(instance, &point);
    let mut slopes = equations.slopes(instance);
    let short_time = equations.short_time(&slopes);
    let mut matrix = slopes.clone();
    let mut lu = Lu::new(pattern);
    let mut sizes = past.sizes.clone();
    let mut ranges = past.ranges.clone();
    let mut terms = vec![0.0_f64; count];
    let mut scales = vec![0.0; count];
    let mut last_rates = vec![0.0; count];
    let mut length = short_time;
    let mut elapsed = 0.0_f64;
    let mut last_large_change = 0.0;
    let mut unsettled = Vec::new();
    let mut negligible_steps = 0;
    let mut is_found = false;
    for _ in 0..MAX_STEPS {
        let rates = equations.rates(instance, &point);
        if !are_finite(&rates) {
            return Err(instance.diagnose_rates());
        }
        slopes = equations.slopes(instance);
        for row in 0..count {
            let present = largest(pattern.row(row).map(|(place, column)| slopes[place] * point[column]));
            // Remembering earlier terms lets a decay to zero converge. They fade, so that they cannot hide the residual
            // of a nonlinear law.
            terms[row] = (0.5 * terms[row]).max(present).max(rates[row].abs());
            sizes[row] = sizes[row].max(point[row].abs());
            ranges[row] = ranges[row].max((point[row] - start[row]).abs());
            // A state that is zero because its terms cancel, as in a balanced amplifier, has the rounding error of
            // those terms.
            let own_rate = pattern.place(row, row).map_or(0.0, |place| slopes[place].abs());
            scales[row] = sizes[row].max(terms[row] / own_rate.max(1.0 / short_time));
        }
        if growth == Growth::Followed {
            length = length.min(equations.longest_growing_step(&slopes));
        }
        pattern.identity_minus(length, &slopes, &mut matrix);
        let mut change: Vec<f64> = rates.iter().map(|rate| length * rate).collect();
        let is_solved = lu.factor(&matrix) && lu.solve(&mut change);
        let trial: Vec<f64> = point.iter().zip(&change).map(|(value, change)| value + change).collect();
        if is_solved {
            last_rates = change.iter().map(|change| change / length).collect();
        }
        // A state that drifts for ever also ends with a rate that is small beside its terms, so its change is tested
        // too.
        let is_still = |row: usize| {
            let drift = change[row].abs() * (elapsed / length).max(1.0);
            is_solved && drift <= CONVERGED_STEP * sizes[row].max(terms[row] * short_time)
        };
        unsettled =
            equations.active().filter(|&row| rates[row].abs() > ROUNDING * terms[row] || !is_still(row)).collect();
        let mut is_rounding_drift = vec![false; count];
        if !unsettled.is_empty() && equations.active().all(is_still) {
            // Where the equilibria form a continuum, as under friction, ever longer steps would follow the rounding
            // errors along it. No law restores such a move, so it survives a second solve.
            let mut left = change.clone();
            if lu.solve(&mut left) && equations.active().any(|row| left[row].abs() > ROUNDING * scales[row]) {
                let roundings = equations.roundings(instance);
                let rounding_drift = rounding_drift(&mut lu, length, &roundings);
                // A law with an infinite slope also gives a tiny change, but its rate is more than rounding.
                let is_rounding = |row: usize| rates[row].abs() <= roundings[row].max(rounding_drift[row] / length);
                is_rounding_drift =
                    (0..count).map(|row| change[row].abs() <= rounding_drift[row] && is_rounding(row)).collect();
                if unsettled.iter().all(|&row| is_rounding_drift[row]) {
                    unsettled.clear();
                }
            }
        }
        if unsettled.is_empty() && last_large_change > ROUNDING_TIME * short_time {
            // A drift stops by itself once its rate is lost in rounding. That is no equilibrium, since no law would
            // restore the states.
            let mut left: Vec<f64> = point.iter().zip(start).map(|(value, start)| value - start).collect();
            let is_held = lu.solve(&mut left);
            unsettled = equations.active().filter(|&row| !is_held || left[row].abs() > RESTORED * sizes[row]).collect();
            if !unsettled.is_empty() {
                negligible_steps = 0;
                break;
            }
        }
        if unsettled.is_empty() {
            elapsed += length;
            (0..count).filter(|&row| is_rounding_drift[row]).for_each(|row| last_rates[row] = 0.0);
            let at_zero = equations.rates(instance, &without_remnants(&point, &sizes));
            let is_no_worse = |row: usize| at_zero[row].abs() <= rates[row].abs().max(4.0 * f64::EPSILON * terms[row]);
            if equations.active().all(is_no_worse) {
                point = without_remnants(&point, &sizes);
            }
            is_found = true;
            break;
        }
        // A second Newton correction shows whether the step stayed where the linearisation holds.
        let at_trial = equations.rates(instance, &trial);
        let mut correction: Vec<f64> = at_trial.iter().zip(&change).map(|(rate, x)| length * rate - x).collect();
        let floor = ROUNDING * largest(equations.active().map(|row| trial[row])) + f64::MIN_POSITIVE;
        let size = |vector: &[f64]| {
            largest(equations.active().map(|row| vector[row] / (scales[row] + change[row].abs() + floor)))
        };
        if is_solved && lu.solve(&mut correction) && size(&correction) <= 0.5 * size(&change) + ROUNDING {
            negligible_steps = if size(&change) <= REMNANT { negligible_steps + 1 } else { 0 };
            last_large_change = if size(&change) > LARGE_CHANGE { elapsed } else { last_large_change };
            point = trial;
            elapsed += length;
            length *= STEP_GROWTH;
        } else {
            length /= STEP_CUT;
        }
        if largest(equations.active().map(|row| point[row])) > HUGE || !(HUGE.recip()..HUGE).contains(&length) {
            break;
        }
    }
    unsettled.retain(|&row| row < equations.program.system.order);
    if !is_found {
        // A square-root law comes to rest in a finite time, at a slope so steep that its rate never looks like zero.
        let rates = equations.rates(instance, &point);
        let reach = |row: usize| largest(pattern.row(row).map(|(place, column)| slopes[place] * sizes[column]));
        if negligible_steps < NEGLIGIBLE_STEPS || equations.active().any(|row| rates[row].abs() > REMNANT * reach(row))
        {
            return Err(no_steady_state(equations, &unsettled));
        }
        point = without_remnants(&point, &sizes);
    }
    let drifts = |row: usize| last_rates[row].abs() * (past.time + elapsed) > DRIFT * ranges[row];
    let is_drifting = (0..count).map(|row| equations.is_output_only[row] && drifts(row)).collect();
    Ok(Equilibrium { point, scales, is_drifting, singular_states: unsettled })
}

/// For each row, how far rounding in the rates could move it in the step whose matrix `lu` has factored.
fn rounding_drift(lu: &mut Lu, length: f64, roundings: &[f64]) -> Vec<f64> {
    let mut rounding_drift = vec![0.0_f64; roundings.len()];
    // Two patterns of sign, so that the roundings cannot cancel in both.
    for pattern in 0..2 {
        let pushes = (0..).zip(roundings).map(|(row, rounding)| pseudorandom_weight(row, pattern) * length * rounding);
        let mut moves = Vec::from_iter(pushes);
        if lu.solve(&mut moves) {
            rounding_drift.iter_mut().zip(moves).for_each(|(most, moved)| *most = most.max(moved.abs()));
        }
    }
    rounding_drift
}

/// Sets the remainders of decays to exactly zero, since a linearisation would otherwise show false slopes.
fn without_remnants(point: &[f64], sizes: &[f64]) -> Vec<f64> {
    point.iter().zip(sizes).map(|(&value, size)| if value.abs() <= REMNANT * size { 0.0 } else { value }).collect()
}

fn no_steady_state(equations: &Equations, unsettled: &[usize]) -> Failure {
    let program = equations.program;
    let names = match unsettled {
        [] => "a sample or delay".into(),
        _ => listed(unsettled.iter().map(|&row| program.state_name(row))),
    };
    let message = format!("with the inputs held at their values before t = 0, no steady state was found for {names}");
    let hint = "a constant effort or flow that nothing resists has none. Write a load as `F*step(t)` to apply it from \
                t = 0, or start from the initial values";
    let owners = unsettled.iter().filter_map(|&row| program.owner(row));
    Diagnostic::error(Code::NoSteadyState, message).naming(owners).with_hint(hint).into()
}
