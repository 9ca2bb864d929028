//! Tsitouras's explicit 5(4) pair. The coefficients are diffsol's; its own loop spends most of a small model's run in
//! general vector code.

use std::cell::RefCell;
use std::sync::LazyLock;

use diffsol::Tableau;

use super::{LEAST_STEP, Leg, Next, Stall, Step, Visit};
use crate::machine::Machine;
use crate::numeric::are_finite;

const STAGES: usize = 7;

struct Pair {
    /// By stage and earlier stage. The last stage is at the step's result.
    a: [[f64; STAGES]; STAGES],
    c: [f64; STAGES],
    error: [f64; STAGES],
    /// By stage, the polynomial that weights it within a step, from the first power up.
    dense: [[f64; 4]; STAGES],
}

static PAIR: LazyLock<Pair> = LazyLock::new(|| {
    let tableau = Tableau::<f64>::tsit45();
    let dense = tableau.beta_t().expect("the pair has an interpolant");
    Pair {
        a: std::array::from_fn(|stage| std::array::from_fn(|earlier| tableau.a(stage, earlier))),
        c: std::array::from_fn(|stage| tableau.c()[stage]),
        error: std::array::from_fn(|stage| tableau.d()[stage]),
        dense: std::array::from_fn(|stage| std::array::from_fn(|power| dense[(power, stage)])),
    }
});

/// Its time counts from the start of the leg, so that a fast transient late in a long run can be resolved.
pub fn integrate(machine: &RefCell<Machine>, leg: &Leg, visit: Visit) -> Result<(), Stall> {
    let (pair, count, span) = (&*PAIR, leg.states.len(), leg.to - leg.from);
    let (mut limits, mut start, mut wanted) = (leg.limits.clone(), 0.0, leg.step);
    let (mut old, mut new, mut slopes) = (leg.states.clone(), leg.states.clone(), vec![0.0; STAGES * count]);
    let (zeros, mut errors) = (vec![0.0; count], vec![0.0; count]);
    if !machine.borrow_mut().rates(leg.from, &old, &mut slopes[..count]) {
        return Err(Stall);
    }
    loop {
        let mut model = machine.borrow_mut();
        let (h, is_last) = loop {
            let allowed = wanted.min(limits.max_step);
            let is_last = span - start <= 1.001 * allowed;
            let h = if is_last { span - start } else { allowed };
            if h <= (4.0 * f64::EPSILON * (start + h)).max(LEAST_STEP) {
                return Err(Stall);
            }
            let is_sound = (1..STAGES).all(|stage| {
                let (known, next) = slopes.split_at_mut(stage * count);
                combine(&old, h, &pair.a[stage][..stage], known, &mut new);
                model.rates(leg.from + (start + pair.c[stage] * h), &new, &mut next[..count])
            });
            combine(&zeros, h, &pair.error, &slopes, &mut errors);
            let scaled = errors.iter().zip(&old).zip(&limits.atol);
            let squares = scaled.map(|((error, state), atol)| (error / (atol + limits.rtol * state.abs())).powi(2));
            let squared = if is_sound { squares.sum::<f64>() / count as f64 } else { f64::INFINITY };
            wanted = h * if squared.is_nan() { 0.1 } else { (0.9 * squared.powf(-0.1)).clamp(0.1, 5.0) };
            if squared < 1.0 {
                break (h, is_last);
            }
            model.stats.rejected_steps += 1;
        };
        drop(model);
        if !are_finite(&new) {
            return Err(Stall);
        }
        let (from, to) = (leg.from + start, if is_last { leg.to } else { leg.to.min(leg.from + (start + h)) });
        let mut interpolate = |time: f64, result: &mut [f64]| {
            if time >= to {
                return result.copy_from_slice(&new);
            }
            let along = ((time - leg.from - start) / h).clamp(0.0, 1.0);
            let weights = pair.dense.map(|terms| terms.iter().rfold(0.0, |sum, term| along * (sum + term)));
            combine(&old, h, &weights, &slopes, result);
        };
        match visit(&mut Step { from, to, length: h, states: &new, interpolate: &mut interpolate }) {
            _ if to == leg.to => return Ok(()),
            Next::Continue => {}
            Next::Retune(tuned) => limits = tuned,
            Next::Leave => return Ok(()),
        }
        start += h;
        std::mem::swap(&mut old, &mut new);
        slopes.copy_within((STAGES - 1) * count.., 0);
    }
}

/// The change is summed first, so that a state which hardly moves is rounded once.
#[inline]
fn combine(states: &[f64], h: f64, weights: &[f64], slopes: &[f64], result: &mut [f64]) {
    let count = states.len();
    // Stage by stage the loops become vector code, which only pays where they are long.
    if count >= 16 {
        result.fill(0.0);
        for (weight, stage) in weights.iter().zip(slopes.chunks_exact(count)) {
            result.iter_mut().zip(stage).for_each(|(sum, slope)| *sum += weight * slope);
        }
        return result.iter_mut().zip(states).for_each(|(result, state)| *result = state + h * *result);
    }
    for (at, (result, state)) in result.iter_mut().zip(states).enumerate() {
        let slope: f64 = weights.iter().enumerate().map(|(stage, weight)| weight * slopes[stage * count + at]).sum();
        *result = state + h * slope;
    }
}
