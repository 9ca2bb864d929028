//! The integrators. Each goes from one discontinuity towards the next, and shows every step to the caller.

pub mod defect;
mod exact;
mod explicit;
pub mod fixed;
mod stiff;
pub mod tolerance;

use std::cell::RefCell;

use crate::Solver;
use crate::machine::Machine;

/// In a shorter step, a huge rate could pass the error test.
const LEAST_STEP: f64 = 1e-110;

/// A stretch of time over which the equations are smooth.
pub struct Leg {
    pub method: Solver,
    pub from: f64,
    pub to: f64,
    pub states: Vec<f64>,
    /// The fixed step, or the first one to try.
    pub step: f64,
    pub limits: Limits,
    /// Whether to try the exact solution, in one step, before `method`.
    pub may_leap: bool,
}

/// What the caller may change during a leg.
#[derive(Clone)]
pub struct Limits {
    pub rtol: f64,
    pub atol: Vec<f64>,
    pub max_step: f64,
}

pub struct Step<'a> {
    pub from: f64,
    pub to: f64,
    /// It can be less than `to` and `from` are able to differ by.
    pub length: f64,
    /// At `to`.
    pub states: &'a [f64],
    /// Writes the states at a time within the step.
    pub interpolate: &'a mut dyn FnMut(f64, &mut [f64]),
}

pub enum Next {
    Continue,
    Retune(Limits),
    Leave,
}

pub type Visit<'a> = &'a mut dyn FnMut(&mut Step) -> Next;

/// The method could not take another step.
pub struct Stall;

pub fn integrate(machine: &RefCell<Machine>, leg: &Leg, visit: Visit) -> Result<(), Stall> {
    if leg.states.is_empty() {
        pass_time(leg, visit);
        return Ok(());
    }
    if leg.may_leap && exact::leap(machine, leg, visit).is_some() {
        return Ok(());
    }
    if !machine.borrow().stats.methods.contains(&leg.method) {
        machine.borrow_mut().stats.methods.push(leg.method);
    }
    match leg.method.fixed_order() {
        Some(_) => fixed::integrate(machine, leg, visit),
        None if leg.method == Solver::Rk45 => explicit::integrate(machine, leg, visit),
        None => stiff::integrate(machine, leg, visit),
    }
}

/// With no state there is nothing to solve, but guards and powers are still followed step by step.
fn pass_time(leg: &Leg, visit: Visit) {
    let (mut from, mut max_step) = (leg.from, leg.limits.max_step);
    while from < leg.to {
        let to = if leg.to - from < 1.001 * max_step { leg.to } else { from + max_step };
        match visit(&mut Step { from, to, length: to - from, states: &[], interpolate: &mut |_, _| {} }) {
            Next::Continue => {}
            Next::Retune(limits) => max_step = limits.max_step,
            Next::Leave => return,
        }
        from = to;
    }
}
