//! Why a run cannot go on: it would never end, or its equations have no solution.

use halfarrow_model::diagnostic::{Code, Diagnostic};
use halfarrow_model::text;
use halfarrow_model::text::OptionId;

use super::{DIVERGENCE_LIMIT, Driver, delays};
use crate::numeric::{are_finite, at_time, rounded};
use crate::{Failure, Solver};

/// The progress of a run is checked at intervals of this many steps.
const STEPS_PER_CHECK: usize = 2000;
/// After this many steps, a run is stopped if it is projected to pass the limit on steps.
const MIN_STEPS_TO_PROJECT: usize = 3_000_000;

/// The step count and the time at the last check, and at the last two doublings of the count.
#[derive(Clone, Default)]
pub struct ProgressCheck {
    checked: (usize, f64),
    halfway: [(usize, f64); 2],
}

impl Driver<'_> {
    /// Refuses at once a run that could only end at the limit on steps.
    pub(super) fn plan(&mut self, longest_step: f64) -> Result<(), Failure> {
        /// No step spans more radians of a waveform.
        const RADIANS: f64 = 2.0;
        let mut step = longest_step;
        if self.settings.locate_events {
            step = self.schedule.periods().into_iter().fold(step, f64::min).min(0.5 * self.instance.shortest_period());
        }
        if self.settings.solver.fixed_order().is_none() {
            step = step.min(RADIANS / self.instance.max_frequency());
        }
        if self.span / step <= self.settings.max_steps as f64 || self.can_stop_early() {
            return Ok(());
        }
        let delay = delays::limiting(&self.instance, step);
        let count = rounded(self.span / step, 3);
        let step = rounded(step, 3);
        let most = self.settings.max_steps;
        let message = format!("the run would take {count} steps of {step} s or less, and the limit is {most}");
        let hint = match delay {
            Some(name) => {
                format!("no step can be longer than the delay `{name}`: make it a lag, or shorten the run").into()
            }
            None => text!["shorten the run, or raise ", OptionId::MaxSteps],
        };
        Err(Diagnostic::error(Code::Limit, message).naming(delay).with_hint(hint).into())
    }

    #[inline]
    pub(super) fn check_step_limit(&mut self) -> Result<(), Failure> {
        let count = self.instance.stats.accepted_steps;
        if count >= self.settings.max_steps && self.time < self.span {
            let message = format!("the run reached its limit of {} steps", self.settings.max_steps);
            return Err(self.too_slow(&message, self.integrator.step.length));
        }
        if count < self.progress_check.checked.0 + STEPS_PER_CHECK { Ok(()) } else { self.project_step_count(count) }
    }

    fn project_step_count(&mut self, count: usize) -> Result<(), Failure> {
        /// A run that advances by less than this fraction of its length between two checks, and meets rates that are
        /// not finite, is at the edge of a law's domain.
        const MIN_ADVANCE: f64 = 1e-4;
        let advance = self.time - std::mem::replace(&mut self.progress_check.checked, (count, self.time)).1;
        if let Some((_, (time, states))) = self.failed_point.as_ref().filter(|(step, _)| step + 20 > count)
            && advance < MIN_ADVANCE * self.span
        {
            self.instance.load(*time, states);
            return Err(self.instance.diagnose_rates());
        }
        if count >= 2 * self.progress_check.halfway[1].0 {
            self.progress_check.halfway = [self.progress_check.halfway[1], (count, self.time)];
        }
        let (earlier, then) = self.progress_check.halfway[0];
        let step = (self.time - then) / (count - earlier) as f64;
        let needed = (self.span - self.time) / step;
        if count < MIN_STEPS_TO_PROJECT
            || needed <= self.settings.max_steps as f64
            || (self.can_stop_early() && advance > 0.0)
        {
            return Ok(());
        }
        let message = format!(
            "the run would take {} more steps, and so pass its limit of {}",
            rounded(needed.min(f64::MAX), 2),
            self.settings.max_steps
        );
        Err(self.too_slow(&message, step))
    }

    fn can_stop_early(&self) -> bool {
        self.program.system.events.iter().any(|event| event.stops)
    }

    fn too_slow(&self, what: &str, step: f64) -> Failure {
        let message = format!("{what} at {}, with steps of {} s", at_time(self.time), rounded(step, 3));
        let hint = match self.settings.solver {
            Solver::Rk45 => text![
                "if the model is stiff, use ",
                OptionId::Solver.with(Solver::Auto.name()),
                ". Otherwise raise ",
                OptionId::MaxSteps
            ],
            _ => text!["shorten the run, damp or remove the fastest mode, or raise ", OptionId::MaxSteps],
        };
        Diagnostic::error(Code::Limit, message).with_hint(hint).into()
    }

    /// Explains why no step could be taken. On entry the instance holds the last point that was reached.
    pub(super) fn explain_failure(&mut self) -> Failure {
        /// Rates that were not finite more than this many steps ago are not the cause.
        const RECENT: usize = 50;
        let instance = &mut self.instance;
        let recent = self.failed_point.take().filter(|(step, _)| step + RECENT > instance.stats.accepted_steps);
        let is_moderate =
            |states: &[f64]| are_finite(states) && states.iter().all(|state| state.abs() < DIVERGENCE_LIMIT);
        let mut probe = instance.clone();
        let mut rates = instance.states().to_vec();
        if let Some((time, states)) = instance.failed_point.take().or(recent.map(|failed_point| failed_point.1))
            && is_moderate(&states)
            && !probe.rates(time, &states, &mut rates)
        {
            return probe.diagnose_rates();
        }
        self.divergence_error()
    }

    /// Names the state that changes fastest for its size.
    pub(super) fn divergence_error(&mut self) -> Failure {
        let states = self.instance.states().to_vec();
        let when = at_time(self.time);
        let rates = self.instance.values(&self.program.rates);
        let peak = |state: usize| self.integrator.tolerances.peak(state);
        let relative_rate = |state: usize| (rates[state] / (peak(state) + f64::MIN_POSITIVE)).abs();
        let is_huge = |state: usize| peak(state) > DIVERGENCE_LIMIT;
        let Some(state) = (0..rates.len())
            .max_by(|&a, &b| is_huge(a).cmp(&is_huge(b)).then(relative_rate(a).total_cmp(&relative_rate(b))))
        else {
            let error = Diagnostic::error(Code::NotFinite, format!("the steps shrink to nothing at {when}"));
            return error.with_hint("look for a law that has a pole or a gap at this point").into();
        };
        let name = self.program.state_name(state);
        let value = states[state];
        let is_fixed = self.settings.solver.fixed_order().is_some();
        let (message, hint) =
            if is_huge(state) || (!is_fixed && value * rates[state] > 0.0 && value.abs() >= peak(state)) {
                let hint = match is_fixed {
                    true => "the model is unstable, or the step is too long for it",
                    false => "look for a sign that turns a loss into a gain, or for positive feedback",
                };
                (format!("`{name}` grows without bound at {when}"), hint.into())
            } else if is_fixed {
                let message = format!("the step from {when} has no solution; `{name}` changes fastest there");
                (message, text!["use a shorter ", OptionId::Step])
            } else {
                let message = format!("the steps shrink to nothing at {when}, where `{name}` changes fastest");
                (message, "look for a law that has a pole or a gap at this point".into())
            };
        Diagnostic::error(Code::NotFinite, message).naming(self.program.owner(state)).with_hint(hint).into()
    }
}
