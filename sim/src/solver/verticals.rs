//! Fits the roots and logarithms, which are vertical at zero, to what the solver can tell from zero.

use crate::instance::errors::ROUNDING;
use crate::instance::{ModelInstance, NARROWEST};
use crate::program::Program;

/// An argument may be below zero by this many times what the tolerances could move it, since a run's errors add up.
const SLACK: f64 = 30.0;
/// A root's straight stretch is this many times what the solver follows, or Newton's method would not stay in it,
const WIDTH: f64 = 10.0;
/// and at least this part of its argument's peak. A square root is then right down to 1e-12 of its own.
const LEAST_WIDTH: f64 = 1e-24;
/// For a root that starts at zero, the stretch is a part of where its argument is after a moment: those two parts,
const FIRST_WIDTH: f64 = 1e-6;
const MOMENT: f64 = 1e-9;
/// and how many of Euler's steps carry the start that far along a chain of tanks.
const MOMENTS: usize = 8;

#[derive(Clone)]
pub struct Verticals {
    /// By argument: its greatest size so far, and the width that it started with.
    peaks: Vec<f64>,
    first_widths: Vec<f64>,
}

impl Verticals {
    pub fn new(program: &Program) -> Self {
        Self { peaks: vec![0.0; program.slacks.len()], first_widths: vec![0.0; program.slacks.len()] }
    }

    /// The instance holds the start of a segment, in a run of length `span`.
    pub fn restart(&mut self, instance: &mut ModelInstance, span: f64) {
        let program = instance.program;
        if self.peaks.iter().all(|&peak| peak > 0.0) {
            return;
        }
        let mut probe = instance.clone();
        let present = instance.values(&program.verticals);
        program.slacks.iter().filter(|slack| slack.1.is_some()).for_each(|slack| probe.set(slack.0, f64::INFINITY));
        for _ in 0..MOMENTS {
            let rates = probe.values(&program.rates);
            let states =
                Vec::from_iter(probe.states().iter().zip(rates).map(|(state, rate)| state + MOMENT * span * rate));
            probe.load(probe.time() + MOMENT * span, &states);
            probe.latch(probe.time());
        }
        for (at, later) in probe.values(&program.verticals).into_iter().enumerate() {
            if let (slack, Some(width)) = program.slacks[at]
                && self.peaks[at] == 0.0
                && present[at] == 0.0
                && later.is_finite()
            {
                self.first_widths[at] = (FIRST_WIDTH * later.abs()).max(NARROWEST);
                instance.set(width, self.first_widths[at]);
                instance.set(slack, instance.get(slack).max(self.first_widths[at]));
            }
        }
    }

    /// The instance holds the end of a step, in which the variables were allowed these errors.
    pub fn fit(&mut self, instance: &mut ModelInstance, allowed: &[f64]) {
        let program = instance.program;
        let arguments = || program.verticals.results.iter().zip(&program.slacks);
        instance
            .run_with_errors(&program.verticals, ROUNDING, |variable, _| allowed.get(variable).copied().unwrap_or(0.0));
        for (&argument, &(slack, width)) in arguments() {
            let error = Some(SLACK * instance.error(argument)).filter(|error| error.is_finite()).unwrap_or(0.0);
            match width {
                Some(_) => instance.set(slack, instance.get(slack).max(error)),
                // Only an implicit method has a value for a logarithm to keep.
                None => instance.set(slack, if allowed.len() > program.system.order { error } else { 0.0 }),
            }
        }
        instance.run_with_uncertainty(&program.verticals);
        for (((&argument, &(_, width)), peak), &first) in arguments().zip(&mut self.peaks).zip(&self.first_widths) {
            *peak = peak.max(instance.get(argument).abs());
            let least = if *peak * FIRST_WIDTH.sqrt() < first { first } else { LEAST_WIDTH * *peak };
            let wanted = (WIDTH * instance.error(argument)).max(least).max(NARROWEST);
            width.into_iter().for_each(|width| instance.set(width, wanted));
        }
    }
}
