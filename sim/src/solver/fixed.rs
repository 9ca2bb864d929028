//! The textbook's fixed-step methods. Steps end on multiples of the step, also after one was split at an event.

use std::cell::RefCell;

use faer::c64;

use super::{Leg, Next, Stall, Step, Visit};
use crate::Solver;
use crate::machine::Machine;
use crate::numeric::are_finite;
use crate::numeric::newton::{Equations, Newton};

pub fn integrate(machine: &RefCell<Machine>, leg: &Leg, visit: Visit) -> Result<(), Stall> {
    let program = machine.borrow().program;
    let (pattern, count) = (&program.jacobian.pattern, leg.states.len());
    let mut implicit = matches!(leg.method, Solver::BackwardEuler | Solver::Trapezoid)
        .then(|| (Newton::new(pattern), vec![0.0; pattern.columns.len()]));
    let [mut k1, mut k2, mut k3, mut k4, mut known, mut new] = [(); 6].map(|()| vec![0.0; count]);
    let (mut from, mut old) = (leg.from, leg.states.clone());
    while from < leg.to {
        let on_grid = ((from / leg.step + 1e-7).floor() + 1.0) * leg.step;
        let to = if on_grid > leg.to - 1e-7 * leg.step { leg.to } else { on_grid };
        let (h, mut model) = (to - from, machine.borrow_mut());
        let mut is_sound = leg.method == Solver::BackwardEuler || model.rates(from, &old, &mut k1);
        if let Some((newton, jacobian)) = &mut implicit {
            let weight = if leg.method == Solver::Trapezoid { 0.5 * h } else { h };
            advance(&old, h - weight, &k1, &mut known);
            new.copy_from_slice(&old);
            let mut stage = Stage { machine: &mut model, time: to, known: &known, weight, jacobian };
            is_sound = is_sound && newton.solve(&mut stage, &mut new);
            model.stats.newton_iterations += std::mem::take(&mut newton.iterations);
        } else if leg.method == Solver::Euler {
            advance(&old, h, &k1, &mut new);
        } else {
            let mut stage = |fraction: f64, slope: &[f64], rates: &mut [f64]| {
                advance(&old, fraction * h, slope, &mut known);
                model.rates(from + fraction * h, &known, rates)
            };
            is_sound = is_sound && stage(0.5, &k1, &mut k2) && stage(0.5, &k2, &mut k3) && stage(1.0, &k3, &mut k4);
            for (at, new) in new.iter_mut().enumerate() {
                *new = old[at] + h / 6.0 * (k1[at] + 2.0 * k2[at] + 2.0 * k3[at] + k4[at]);
            }
        }
        drop(model);
        if !is_sound || !are_finite(&new) {
            return Err(Stall);
        }
        // Each method's natural continuous extension. That of the trapezoid rule would magnify a ringing stiff mode
        // by h times its rate, and the chord is of the same order.
        let mut interpolate = |time: f64, result: &mut [f64]| {
            let along = ((time - from) / h).clamp(0.0, 1.0);
            for (at, result) in result.iter_mut().enumerate() {
                let change = new[at] - old[at];
                let bulge = match leg.method {
                    Solver::Rk4 => (1.0 - along) * (h * k1[at] - change) + along * (change - h * k4[at]),
                    _ => 0.0,
                };
                *result = if along == 1.0 { new[at] } else { old[at] + along * (change + (1.0 - along) * bulge) };
            }
        };
        if let Next::Leave = visit(&mut Step { from, to, length: h, states: &new, interpolate: &mut interpolate }) {
            break;
        }
        std::mem::swap(&mut old, &mut new);
        from = to;
    }
    Ok(())
}

/// The largest step at which an explicit method lets none of the `modes` grow that do not grow of themselves.
/// It is zero where there is no such step.
pub fn largest_stable_step(method: Solver, modes: &[c64]) -> f64 {
    let limit = |mode: &c64| match method {
        _ if mode.re > 1e-9 * mode.norm() => f64::INFINITY,
        Solver::Euler if mode.re > -1e-9 * mode.norm() => 0.0,
        Solver::Euler => -2.0 * mode.re / mode.norm_sqr(),
        Solver::Rk4 => {
            // In the left half-plane, the edge of the region lies between these distances from the origin.
            let (mut stable, mut unstable) = (2.0, 3.0);
            for _ in 0..40 {
                let middle = 0.5 * (stable + unstable);
                let z = mode * (middle / mode.norm());
                let gain = 1.0 + z * (1.0 + z / 2.0 * (1.0 + z / 3.0 * (1.0 + z / 4.0)));
                *(if gain.norm() <= 1.0 { &mut stable } else { &mut unstable }) = middle;
            }
            stable / mode.norm()
        }
        _ => f64::INFINITY,
    };
    modes.iter().map(limit).fold(f64::INFINITY, f64::min)
}

fn advance(states: &[f64], step: f64, rates: &[f64], result: &mut [f64]) {
    for ((result, state), rate) in result.iter_mut().zip(states).zip(rates) {
        *result = state + step * rate;
    }
}

/// x = known + weight·f(time, x)
struct Stage<'a, 'b> {
    machine: &'a mut Machine<'b>,
    time: f64,
    known: &'a [f64],
    weight: f64,
    jacobian: &'a mut [f64],
}

impl Equations for Stage<'_, '_> {
    fn evaluate(&mut self, states: &[f64], residuals: &mut [f64], sizes: &mut [f64]) {
        self.machine.rates(self.time, states, residuals);
        for (at, residual) in residuals.iter_mut().enumerate() {
            sizes[at] = self.known[at].abs() + (self.weight * *residual).abs();
            *residual = states[at] - self.known[at] - self.weight * *residual;
        }
    }

    fn slopes(&mut self, values: &mut [f64]) {
        let jacobian = &self.machine.program.jacobian;
        self.machine.jacobian(jacobian, self.jacobian);
        jacobian.pattern.identity_less(self.weight, self.jacobian, values);
    }
}
