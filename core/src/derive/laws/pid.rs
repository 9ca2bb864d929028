//! The PID controller in parallel form, with anti-windup by back-calculation.

use halfarrow_model::diagnostic::{Code, Diagnostic};
use halfarrow_symbolic::{Expr, Function, Symbol};

use super::values::{Sign, lacks_values};
use super::{Assignment, Laws};
use crate::derive::equation::Owner;
use crate::graph::{Formula, Pid, SignalId};
use crate::system::{Discrete, Origin, Update};

/// A controller's keys, as expressions.
#[derive(Clone, Copy)]
struct Controller {
    signal: SignalId,
    error: Expr,
    /// What the derivative acts on.
    watched: Expr,
    kp: Option<Expr>,
    ki: Option<Expr>,
    kd: Option<Expr>,
    filter: Option<Expr>,
    limits: [Option<Expr>; 2],
    tracking: Option<Expr>,
    initial: Expr,
}

impl Laws<'_> {
    pub(super) fn write_pid(&mut self, signal: SignalId, output: Symbol, pid: &Pid) {
        let owner = Owner::Signal(signal);
        let error = self.lower(&pid.input, owner);
        let mut lower = |formula: &Option<Formula>| formula.as_ref().map(|formula| self.lower(formula, owner));
        let controller = Controller {
            signal,
            error,
            watched: lower(&pid.derivative).unwrap_or(error),
            kp: lower(&pid.kp),
            ki: lower(&pid.ki),
            kd: lower(&pid.kd),
            filter: lower(&pid.filter),
            limits: [lower(&pid.min), lower(&pid.max)],
            tracking: lower(&pid.tracking),
            initial: lower(&pid.initial).unwrap_or(Expr::ZERO),
        };
        let period = lower(&pid.period);
        let filter_sign = if period.is_some() { Sign::NotNegative } else { Sign::Positive };
        controller.filter.inspect(|&time| self.require_sign(time, filter_sign, "filter", owner));
        controller.tracking.inspect(|&time| self.require_sign(time, Sign::Positive, "tracking", owner));
        period.inspect(|&time| self.require_sign(time, Sign::Positive, "period", owner));
        if let [Some(min), Some(max)] = controller.limits
            && self.algebra.nominal(min) > self.algebra.nominal(max)
            && ![min, max].iter().any(|&limit| lacks_values(&self.algebra.arena, &self.parameters, limit))
        {
            let message = format!("the `min` of `{}` is above its `max`", owner.name(self.graph));
            self.report(Diagnostic::error(Code::OutOfRange, message), owner);
        }
        match period {
            Some(period) => self.write_digital(controller, output, period),
            None => self.write_continuous(controller, output),
        }
    }

    fn write_continuous(&mut self, controller: Controller, output: Symbol) {
        let origin = Origin::Signal(controller.signal);
        let owner = Owner::Signal(controller.signal);
        let [integral, lagged] = self.memories(controller);
        let (slope, filter_rate) = match (controller.kd, controller.filter) {
            (Some(_), Some(filter)) => {
                let lead = self.algebra.arena.sub(controller.watched, lagged.expr());
                let slope = self.algebra.arena.div(lead, filter);
                (slope, Some(slope))
            }
            (Some(_), None) if self.algebra.arena.varies(controller.watched) => {
                (self.rate(controller.watched, owner).expr(), None)
            }
            _ => (Expr::ZERO, None),
        };
        let integral_term = if controller.ki.is_some() { integral.expr() } else { controller.initial };
        let (limited, cut) = self.limited_sum(controller, integral_term, slope);
        self.unknowns.push(output);
        self.equate(output.expr(), limited, owner);
        if let Some(ki) = controller.ki {
            let unwinding = if cut == Expr::ZERO { None } else { self.unwinding_rate(controller) };
            let mut rate = self.algebra.arena.dot([(ki, controller.error), (unwinding.unwrap_or(Expr::ZERO), cut)]);
            let mut value = controller.initial;
            if unwinding.is_none() {
                (rate, value) = self.stopped_at_limits(controller, integral.expr(), rate);
            }
            self.integrate(integral, rate, origin, owner);
            self.initial.push(Assignment { target: integral, value, owner });
        }
        filter_rate.inspect(|&rate| self.integrate(lagged, rate, origin, owner));
    }

    /// Forward differences for the integral, so that the output is known before it is limited, and backward ones for
    /// the derivative, which are stable with any filter. Each held value reads the others from before the sample.
    fn write_digital(&mut self, controller: Controller, output: Symbol, period: Expr) {
        let [sum, lagged] = self.memories(controller);
        let arena = &mut self.algebra.arena;
        let lead = arena.sub(controller.watched, lagged.expr());
        let time = arena.add(controller.filter.unwrap_or(Expr::ZERO), period);
        let slope = arena.div(lead, time);
        let integral_term = arena.add(controller.initial, controller.ki.map_or(Expr::ZERO, |_| sum.expr()));
        let (limited, cut) = self.limited_sum(controller, integral_term, slope);
        let mut updates = vec![(output, limited)];
        if let Some(ki) = controller.ki {
            let unwinding = if cut == Expr::ZERO { None } else { self.unwinding_rate(controller) };
            let arena = &mut self.algebra.arena;
            // Taking off more than the whole excess in one period would overshoot.
            let share = unwinding.map_or(Expr::ONE, |rate| arena.mul(rate, period));
            let share = arena.call(Function::Min, &[share, Expr::ONE]);
            let gain = arena.mul(ki, period);
            updates.push((sum, arena.dot([(Expr::ONE, sum.expr()), (gain, controller.error), (share, cut)])));
        }
        if controller.kd.is_some() {
            updates.push((lagged, self.algebra.arena.dot([(Expr::ONE, lagged.expr()), (period, slope)])));
        }
        for (symbol, input) in updates {
            self.discretes.push(Discrete {
                symbol,
                signal: controller.signal,
                update: Update::Sample { input, period },
            });
        }
    }

    /// The integral term and the derivative's filter, numbered as far as there are any.
    fn memories(&mut self, controller: Controller) -> [Symbol; 2] {
        [1, 1 + usize::from(controller.ki.is_some())].map(|number| self.memory(controller.signal, number))
    }

    /// The output, and what the limits have added to it.
    fn limited_sum(&mut self, controller: Controller, integral_term: Expr, slope: Expr) -> (Expr, Expr) {
        let arena = &mut self.algebra.arena;
        let [kp, kd] = [controller.kp, controller.kd].map(|k| k.unwrap_or(Expr::ZERO));
        let sum = arena.dot([(kp, controller.error), (Expr::ONE, integral_term), (kd, slope)]);
        let limited = match controller.limits {
            [Some(min), Some(max)] => arena.call(Function::Clamp, &[sum, min, max]),
            [Some(min), None] => arena.call(Function::Max, &[sum, min]),
            [None, Some(max)] => arena.call(Function::Min, &[sum, max]),
            [None, None] => return (sum, Expr::ZERO),
        };
        (limited, arena.sub(limited, sum))
    }

    /// The rate and initial value of an integral term that has no tracking time, and so simply stops at a limit.
    fn stopped_at_limits(&mut self, controller: Controller, integral: Expr, free_rate: Expr) -> (Expr, Expr) {
        let arena = &mut self.algebra.arena;
        let mut rate = free_rate;
        let mut initial = controller.initial;
        let sides = [(Function::LessEqual, Function::Max), (Function::GreaterEqual, Function::Min)];
        for (limit, (reaches, inward)) in controller.limits.into_iter().zip(sides) {
            let Some(limit) = limit else { continue };
            let is_there = arena.call(reaches, &[integral, limit]);
            let back = arena.call(inward, &[free_rate, Expr::ZERO]);
            rate = arena.call(Function::If, &[is_there, back, rate]);
            initial = arena.call(inward, &[initial, limit]);
        }
        (rate, initial)
    }

    /// One over the tracking time. At kp/ki, the integral term settles at the limit, and never passes it.
    fn unwinding_rate(&mut self, controller: Controller) -> Option<Expr> {
        let arena = &mut self.algebra.arena;
        if let Some(time) = controller.tracking {
            return Some(arena.pow(time, Expr::MINUS_ONE));
        }
        let ratio = arena.div(controller.ki?, controller.kp.filter(|&kp| kp != Expr::ZERO)?);
        self.check_values(ratio, Owner::Signal(controller.signal));
        Some(self.algebra.arena.call(Function::Abs, &[ratio]))
    }
}
