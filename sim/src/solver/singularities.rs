//! Adapts the regularisation of roots and logarithms, whose slope is infinite at zero, to the solver's accuracy.

use crate::instance::errors::ROUNDING;
use crate::instance::{MIN_ROOT_WIDTH, ModelInstance};
use crate::program::Program;

/// An argument may be negative by this many times the error that the tolerances allow in it, since errors add up over a
/// run.
const SLACK: f64 = 30.0;
/// A root's straight segment is this many times as wide as the solver's uncertainty, or Newton's method would not stay
/// within it.
const WIDTH: f64 = 10.0;
/// It is also at least this fraction of the argument's peak. A square root is then accurate down to 1e-12 of its own
/// peak.
const MIN_WIDTH: f64 = 1e-24;
/// For a root whose argument starts at zero, the first width is this fraction of the argument after a few trial steps.
const FIRST_WIDTH: f64 = 1e-6;
/// Each trial step is an Euler step of this fraction of the run.
const TRIAL_STEP: f64 = 1e-9;
/// The number of trial steps, enough to carry the start along a chain of tanks.
const TRIAL_STEPS: usize = 8;

#[derive(Clone)]
pub struct Regularisation {
    /// For each argument: its largest magnitude so far, and the width that it started with.
    peaks: Vec<f64>,
    first_widths: Vec<f64>,
}

impl Regularisation {
    pub fn new(program: &Program) -> Self {
        Self { peaks: vec![0.0; program.slacks.len()], first_widths: vec![0.0; program.slacks.len()] }
    }

    /// Chooses the first widths. On entry the instance holds the start of a segment, in a run of length `span`.
    pub fn restart(&mut self, instance: &mut ModelInstance, span: f64) {
        let program = instance.program;
        if self.peaks.iter().all(|&peak| peak > 0.0) {
            return;
        }
        let mut probe = instance.clone();
        let present = instance.values(&program.singularities);
        program.slacks.iter().filter(|slack| slack.1.is_some()).for_each(|slack| probe.set(slack.0, f64::INFINITY));
        for _ in 0..TRIAL_STEPS {
            let rates = probe.values(&program.rates);
            let states =
                Vec::from_iter(probe.states().iter().zip(rates).map(|(state, rate)| state + TRIAL_STEP * span * rate));
            probe.load(probe.time() + TRIAL_STEP * span, &states);
            probe.update_switches(probe.time());
        }
        for (at, later) in probe.values(&program.singularities).into_iter().enumerate() {
            if let (slack, Some(width)) = program.slacks[at]
                && self.peaks[at] == 0.0
                && present[at] == 0.0
                && later.is_finite()
            {
                self.first_widths[at] = (FIRST_WIDTH * later.abs()).max(MIN_ROOT_WIDTH);
                instance.set(width, self.first_widths[at]);
                instance.set(slack, instance.get(slack).max(self.first_widths[at]));
            }
        }
    }

    /// Updates the slacks and widths. On entry the instance holds the end of a step, in which the errors `allowed` were
    /// allowed.
    pub fn fit(&mut self, instance: &mut ModelInstance, allowed: &[f64]) {
        let program = instance.program;
        let arguments = || program.singularities.results.iter().zip(&program.slacks);
        instance.run_with_errors(&program.singularities, ROUNDING, |variable, _| {
            allowed.get(variable).copied().unwrap_or(0.0)
        });
        for (&argument, &(slack, width)) in arguments() {
            let error = Some(SLACK * instance.error(argument)).filter(|error| error.is_finite()).unwrap_or(0.0);
            match width {
                Some(_) => instance.set(slack, instance.get(slack).max(error)),
                // Only an implicit method has an auxiliary variable in which a logarithm can keep its value.
                None => instance.set(slack, if allowed.len() > program.system.order { error } else { 0.0 }),
            }
        }
        instance.run_with_uncertainty(&program.singularities);
        for (((&argument, &(_, width)), peak), &first) in arguments().zip(&mut self.peaks).zip(&self.first_widths) {
            *peak = peak.max(instance.get(argument).abs());
            let least = if *peak * FIRST_WIDTH.sqrt() < first { first } else { MIN_WIDTH * *peak };
            let wanted = (WIDTH * instance.error(argument)).max(least).max(MIN_ROOT_WIDTH);
            width.into_iter().for_each(|width| instance.set(width, wanted));
        }
    }
}
