//! Jumps of the integrals at an instant, and their records.

use halfarrow_model::diagnostic::{Code, Diagnostic, listed};

use super::Driver;
use super::checkpoints::LINEAR_TARGET_ERROR;
use super::start::misfits;
use crate::Failure;
use crate::instance::ModelInstance;
use crate::instance::diagnose::Suspect;
use crate::instance::errors::ROUNDING;
use crate::instance::switching::time_resolution;
use crate::numeric::{are_finite, at_time};

impl Driver<'_> {
    /// Projects the loaded integrals back onto their constraints. `before` has their values before an event set any of
    /// them.
    pub(super) fn jump(&mut self, before: &[f64], event: Option<usize>) -> Result<(), Failure> {
        let mut impulses = Vec::new();
        if self.program.can_jump() {
            self.check_jump()?;
            impulses = self.project(event.is_some())?;
            self.update_dependents();
        }
        self.note_jump(before, &impulses, event)
    }

    pub(super) fn update_dependents(&mut self) {
        self.instance
            .with_consistent_switches(self.time + time_resolution(self.time), ModelInstance::update_dependents);
    }

    /// Sets the integrals that can jump, and returns the impulses.
    pub(super) fn project(&mut self, follows_event: bool) -> Result<Vec<f64>, Failure> {
        let program = self.program;
        let after = &program.system.jump().after;
        let instance = &mut self.instance;
        let clock = self.time + time_resolution(self.time);
        let mut values = match follows_event {
            // The event may have moved the states off the pieces that are held.
            true => instance.with_consistent_switches(clock, |instance| instance.values(&program.discrete.jump)),
            false => instance.values(&program.discrete.jump),
        };
        if !are_finite(&values) {
            let suspects = after.iter().map(|&(index, value)| Suspect {
                value,
                owner: program.owner(index),
                title: format!("`{}` after the jump", program.state_name(index)),
            });
            return Err(instance.diagnose(&program.discrete.jump, suspects.collect()));
        }
        after
            .iter()
            .zip(values.drain(..after.len()))
            .for_each(|(&(index, _), value)| instance.set_integral(index, value));
        Ok(values)
    }

    pub(super) fn note_jump(&mut self, before: &[f64], impulses: &[f64], event: Option<usize>) -> Result<(), Failure> {
        let instance = &mut self.instance;
        let has_jumped = |(state, (new, old)): (usize, (&f64, &f64))| {
            (new - old).abs() > LINEAR_TARGET_ERROR * self.integrator.tolerances.swing(state)
        };
        self.jump_count += usize::from(instance.states().iter().zip(before).enumerate().any(has_jumped));
        if let Some(course) = self.recorder.run.course.as_mut().filter(|_| event.is_none()) {
            course.note_jump(instance, before, |state| self.integrator.tolerances.peak(state));
        }
        self.recorder.tracker.iter_mut().for_each(|tracker| tracker.jump(instance, before, impulses));
        match &mut self.recorder.ledger {
            Some(ledger) if !impulses.is_empty() || instance.integrals() != before => {
                ledger.jump(instance, before, impulses, event)
            }
            _ => Ok(()),
        }
    }

    pub(super) fn check_jump(&mut self) -> Result<(), Failure> {
        /// A sum counts as zero if it is under this fraction of its terms, or within the effect of an error of this
        /// fraction of each state's peak.
        const NEGLIGIBLE: f64 = 1e-9;
        /// An instant is taken to be this many rounding errors of the time wide.
        const WIDTH: f64 = 100.0;
        let checks = &self.program.system.jump().checks;
        let routine = &self.program.discrete.jump_checks;
        if checks.is_empty() {
            return Ok(());
        }
        let instance = &mut self.instance;
        instance.run_with_errors(routine, WIDTH * ROUNDING, |variable, _| {
            NEGLIGIBLE * self.integrator.tolerances.peak(variable)
        });
        let sums = misfits(checks, &mut instance.results(routine));
        let errors = misfits(checks, &mut routine.results.iter().map(|&term| instance.error(term)));
        let failed = (0..checks.len()).find(|&at| sums[at].0.abs() > NEGLIGIBLE * sums[at].1 + errors[at].0);
        let Some(check) = failed.map(|at| &checks[at]) else { return Ok(()) };
        let message = format!(
            "the jump at {} has no meaning at {}: it needs an impulse in a nonlinear law, or the rate of an impulse",
            at_time(self.time),
            listed(&check.owners)
        );
        let hint = "replace the step by a ramp, or give initial values that agree with the sources";
        Err(Diagnostic::error(Code::NotFinite, message).naming(&check.owners).with_hint(hint).into())
    }
}
