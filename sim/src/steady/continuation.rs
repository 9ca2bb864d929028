//! Pseudo-transient continuation: linearly implicit Euler steps of growing length. They keep every linear invariant,
//! follow the model where Newton's method would be lost, and end as Newton's method.

use halfarrow_model::diagnostic::{Code, Diagnostic, listed};

use super::equations::Equations;
use crate::Failure;
use crate::instance::ModelInstance;
use crate::numeric::lu::Lu;
use crate::numeric::{are_finite, irregular_sign, largest};

/// Enough to cross the range of floating point, with a rejection for each step.
const MOST_STEPS: usize = 1000;
pub const STEP_GROWTH: f64 = 4.0;
/// It shares no factor with the growth, so that no length is tried twice.
pub const STEP_CUT: f64 = 3.0;
/// Past this, a value or a step's length could overflow in the next product.
const HUGE: f64 = 1e100;
/// This part of a sum's largest term is its rounding, with room for a long sum.
const ROUNDING: f64 = 1e-12;
/// A step that moves a value by less than this part of its size is the last, since the next would be far smaller.
const STILL: f64 = 1e-9;
/// This part of a value's size is what is left of a decay to zero.
const REMNANT: f64 = 1e-11;
/// A step that changes a value by more than this part is still on its way.
const LARGE_CHANGE: f64 = 0.1;
/// After this many of the fastest time constants, a drift's cause can be lost in rounding.
const AGES: f64 = 1e13;
/// A law holds the states if a long step leaves less than this part of a displacement.
const UNDONE: f64 = 1e-3;
/// This many steps in a row that go nowhere show a rest on a vertical law.
const CALM_STEPS: usize = 20;
/// An idle integral drifts if its last rate, kept up for all the time so far, would be this part of its travel. That is
/// about 1 for a drift, and at least 1e-3 for a logarithm; for one at rest it is rounding.
const DRIFT: f64 = 1e-5;

/// What came before the point that a search starts from.
#[derive(Clone)]
pub struct Past {
    pub time: f64,
    /// By row, the largest magnitude.
    pub sizes: Vec<f64>,
    /// By row, how far it has ranged.
    pub travels: Vec<f64>,
}

/// Each list but the last is by row.
#[derive(Clone)]
pub struct Rest {
    pub point: Vec<f64>,
    /// What errors are measured against: the value's size, or that of the terms which cancel in it.
    pub scales: Vec<f64>,
    /// Whether it is an idle integral that never comes to rest. Its value in `point` then means nothing.
    pub is_drifting: Vec<bool>,
    /// The states that rest where a law is vertical.
    pub upright: Vec<usize>,
}

impl Past {
    pub fn none(point: &[f64]) -> Self {
        Self { time: 0.0, sizes: vec![0.0; point.len()], travels: vec![0.0; point.len()] }
    }
}

/// A stable equilibrium if the point leads to one, and otherwise an unstable one.
pub fn equilibrium(
    equations: &Equations,
    instance: &mut ModelInstance,
    from: &[f64],
    past: &Past,
) -> Result<Rest, Failure> {
    if !equations.program.jacobian.is_constant
        && let Ok(rest) = search(equations, instance, from, past, Growth::Followed)
    {
        return Ok(rest);
    }
    search(equations, instance, from, past, Growth::Reversed)
}

/// What becomes of a growing mode. A step that is long beside it turns it round.
#[derive(PartialEq)]
enum Growth {
    Followed,
    Reversed,
}

fn search(
    equations: &Equations,
    instance: &mut ModelInstance,
    start: &[f64],
    past: &Past,
    growth: Growth,
) -> Result<Rest, Failure> {
    let pattern = equations.pattern;
    let count = start.len();
    let mut point = start.to_vec();
    equations.rates(instance, &point);
    let mut slopes = equations.slopes(instance);
    let moment = equations.moment(&slopes);
    let mut matrix = slopes.clone();
    let mut lu = Lu::new(pattern);
    let mut sizes = past.sizes.clone();
    let mut travels = past.travels.clone();
    let mut terms = vec![0.0_f64; count];
    let mut scales = vec![0.0; count];
    let mut last_rates = vec![0.0; count];
    let mut length = moment;
    let mut elapsed = 0.0_f64;
    let mut last_large_change = 0.0;
    let mut restless = Vec::new();
    let mut calm_steps = 0;
    let mut is_found = false;
    for _ in 0..MOST_STEPS {
        let rates = equations.rates(instance, &point);
        if !are_finite(&rates) {
            return Err(instance.blame_rates());
        }
        slopes = equations.slopes(instance);
        for row in 0..count {
            let present = largest(pattern.row(row).map(|(place, column)| slopes[place] * point[column]));
            // Past sizes let a decay to zero end, but must not excuse what a nonlinear law leaves over.
            terms[row] = (0.5 * terms[row]).max(present).max(rates[row].abs());
            sizes[row] = sizes[row].max(point[row].abs());
            travels[row] = travels[row].max((point[row] - start[row]).abs());
            // A state that is zero because its terms cancel, as a balanced amplifier's is, has their rounding.
            let own_rate = pattern.place(row, row).map_or(0.0, |place| slopes[place].abs());
            scales[row] = sizes[row].max(terms[row] / own_rate.max(1.0 / moment));
        }
        if growth == Growth::Followed {
            length = length.min(equations.longest_growing_step(&slopes));
        }
        pattern.identity_less(length, &slopes, &mut matrix);
        let mut change: Vec<f64> = rates.iter().map(|rate| length * rate).collect();
        let is_solved = lu.factor(&matrix) && lu.solve(&mut change);
        let trial: Vec<f64> = point.iter().zip(&change).map(|(value, change)| value + change).collect();
        if is_solved {
            last_rates = change.iter().map(|change| change / length).collect();
        }
        // What drifts for ever also ends with rates that are small beside their terms, but it does not stay put.
        let is_still = |row: usize| {
            let drift = change[row].abs() * (elapsed / length).max(1.0);
            is_solved && drift <= STILL * sizes[row].max(terms[row] * moment)
        };
        restless =
            equations.active().filter(|&row| rates[row].abs() > ROUNDING * terms[row] || !is_still(row)).collect();
        let mut is_creeping = vec![false; count];
        if !restless.is_empty() && equations.active().all(is_still) {
            // Where rest is a range of points, as under friction, ever longer steps would follow rounding to its end.
            // No law undoes such a move, so it is left over after a second step.
            let mut left = change.clone();
            if lu.solve(&mut left) && equations.active().any(|row| left[row].abs() > ROUNDING * scales[row]) {
                let roundings = equations.roundings(instance);
                let creep = creep(&mut lu, length, &roundings);
                // A vertical law moves nothing either, but its rate is more than rounding.
                let is_rounding = |row: usize| rates[row].abs() <= roundings[row].max(creep[row] / length);
                is_creeping = (0..count).map(|row| change[row].abs() <= creep[row] && is_rounding(row)).collect();
                if restless.iter().all(|&row| is_creeping[row]) {
                    restless.clear();
                }
            }
        }
        if restless.is_empty() && last_large_change > AGES * moment {
            // A drift ends by itself once its cause is lost in rounding, but no law then holds the states there.
            let mut left: Vec<f64> = point.iter().zip(start).map(|(value, start)| value - start).collect();
            let is_held = lu.solve(&mut left);
            restless = equations.active().filter(|&row| !is_held || left[row].abs() > UNDONE * sizes[row]).collect();
            if !restless.is_empty() {
                calm_steps = 0;
                break;
            }
        }
        if restless.is_empty() {
            elapsed += length;
            (0..count).filter(|&row| is_creeping[row]).for_each(|row| last_rates[row] = 0.0);
            let at_zero = equations.rates(instance, &cleaned(&point, &sizes));
            let is_no_worse = |row: usize| at_zero[row].abs() <= rates[row].abs().max(4.0 * f64::EPSILON * terms[row]);
            if equations.active().all(is_no_worse) {
                point = cleaned(&point, &sizes);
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
            calm_steps = if size(&change) <= REMNANT { calm_steps + 1 } else { 0 };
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
    restless.retain(|&row| row < equations.program.system.order);
    if !is_found {
        // A square-root law comes to rest in a finite time, at a slope so steep that its rate never looks like zero.
        let rates = equations.rates(instance, &point);
        let reach = |row: usize| largest(pattern.row(row).map(|(place, column)| slopes[place] * sizes[column]));
        if calm_steps < CALM_STEPS || equations.active().any(|row| rates[row].abs() > REMNANT * reach(row)) {
            return Err(no_steady_state(equations, &restless));
        }
        point = cleaned(&point, &sizes);
    }
    let drifts = |row: usize| last_rates[row].abs() * (past.time + elapsed) > DRIFT * travels[row];
    let is_drifting = (0..count).map(|row| equations.is_idle[row] && drifts(row)).collect();
    Ok(Rest { point, scales, is_drifting, upright: restless })
}

/// By row, how far the rounding in the rates could move it in the step that is factored.
fn creep(lu: &mut Lu, length: f64, roundings: &[f64]) -> Vec<f64> {
    let mut creep = vec![0.0_f64; roundings.len()];
    // Two patterns of sign, so that the roundings cannot cancel in both.
    for pattern in 0..2 {
        let pushes = (0..).zip(roundings).map(|(row, rounding)| irregular_sign(row, pattern) * length * rounding);
        let mut moves = Vec::from_iter(pushes);
        if lu.solve(&mut moves) {
            creep.iter_mut().zip(moves).for_each(|(most, moved)| *most = most.max(moved.abs()));
        }
    }
    creep
}

/// What is left of a decay to zero would pass for a slope in a linearisation.
fn cleaned(point: &[f64], sizes: &[f64]) -> Vec<f64> {
    point.iter().zip(sizes).map(|(&value, size)| if value.abs() <= REMNANT * size { 0.0 } else { value }).collect()
}

fn no_steady_state(equations: &Equations, restless: &[usize]) -> Failure {
    let program = equations.program;
    let names = match restless {
        [] => "a sample or delay".into(),
        _ => listed(restless.iter().map(|&row| program.state_name(row))),
    };
    let message = format!("with the inputs held at their values before t = 0, no steady state was found for {names}");
    let hint = "a constant effort or flow that nothing resists has none. Write a load as `F*step(t)` to apply it from \
                t = 0, or start from the initial values";
    let owners = restless.iter().filter_map(|&row| program.owner(row));
    Diagnostic::error(Code::NoSteadyState, message).naming(owners).with_hint(hint).into()
}
