//! A measure's value from what was tracked, or why it has none, and the doubts about it.

use halfarrow_model::diagnostic::{Code, Diagnostic, excerpt};
use halfarrow_model::text;
use halfarrow_model::text::OptionId;

use super::TrackedOutput;
use crate::instance::ModelInstance;
use crate::measure::Amount;
use crate::numeric::{at_time, rounded};
use crate::{Failure, Measure, Statistic, Window};

/// A measure gets a warning if a larger error than this was accepted.
const ROUGH_FIT_ERROR: f64 = 1e-4;
/// A window may pass the end of the run by this fraction, which is rounding.
const END_ROUNDING: f64 = 1e-12;

/// One measure, at the end of a run.
pub(super) struct Reading<'a> {
    pub measure: &'a Measure,
    pub window: Window,
    /// Of the run.
    pub end: f64,
    pub rtol: f64,
    pub instance: &'a ModelInstance<'a>,
}

impl Reading<'_> {
    pub fn check_window(&self) -> Result<(), Failure> {
        let Window { from, to, .. } = self.window;
        let (key, time) = match to.is_finite() {
            true if to > self.end * (1.0 + END_ROUNDING) => ("ends", to),
            _ if from > 0.0 && super::has_reached(from, self.end) => ("begins", from),
            _ => return Ok(()),
        };
        let (name, time, end) = (self.measure.quoted(), rounded(time, 6), rounded(self.end, 6));
        let message = format!("{name} has no value: its window {key} at {time} s, and the run ends at {end} s");
        Err(Diagnostic::error(Code::OutOfRange, message).with_hint(text!["use a later ", OptionId::Stop]).into())
    }

    /// The reason for a missing value is only a warning where that is itself the answer, as for a target that is missed.
    pub fn take(&self, tracked: &TrackedOutput, doubts: &mut Vec<Diagnostic>) -> Result<f64, Failure> {
        let Self { measure, .. } = self;
        let name = measure.quoted();
        let trace = &tracked.trace;
        let Some(&last) = tracked.latest.get(tracked.output) else {
            let message = format!("{name} has no value: its window is too short for the time to resolve");
            return Err(Diagnostic::error(Code::OutOfRange, message).into());
        };
        if measure.statistic == Statistic::Final {
            return Ok(last);
        }
        if let Some(time) = tracked.first_pole() {
            let message = format!("{name} has no value: `{}` grows without bound at {}", self.output(), at_time(time));
            return Err(Diagnostic::error(Code::NotFinite, message).into());
        }
        let duration = self.duration();
        let (value, doubt) = match measure.statistic {
            Statistic::Final => (last, None),
            Statistic::Max => (trace.high, None),
            Statistic::Min => (trace.low, None),
            Statistic::Ripple => (trace.high - trace.low, None),
            Statistic::Integral => (trace.integral, None),
            Statistic::Mean if duration == 0.0 => (last, None),
            Statistic::Rms if duration == 0.0 => (last.abs(), None),
            Statistic::Mean => (trace.integral / duration, None),
            Statistic::Rms => ((trace.squares / duration).sqrt(), None),
            Statistic::Overshoot | Statistic::RiseTime | Statistic::SettlingTime => {
                self.of_the_change(tracked, last)?
            }
            Statistic::Harmonic | Statistic::Phase | Statistic::Thd => self.of_harmonics(trace)?,
        };
        if !value.is_finite() {
            return Err(Diagnostic::error(Code::NotFinite, format!("the sums for {name} pass 1.8e308")).into());
        }
        doubts.extend(self.doubt(tracked).or(doubt));
        Ok(value)
    }

    /// That of the window.
    pub fn last_time(&self) -> f64 {
        self.window.to.min(self.end)
    }

    fn duration(&self) -> f64 {
        self.last_time() - self.window.from
    }

    pub fn output(&self) -> String {
        excerpt(&self.measure.output).to_string()
    }

    /// Below this, a difference is within the solver's error.
    pub fn noise(&self, trace: &super::Trace) -> f64 {
        10.0 * trace.tolerance(self.rtol.min(1e-4))
    }

    /// A warning that the window ends before the output has come to rest.
    pub fn too_early(&self, message: String) -> Diagnostic {
        let hint =
            if self.window.to.is_finite() { text!["use a later `to=`"] } else { text!["use a later ", OptionId::Stop] };
        Diagnostic::warning(Code::Approximate, message).with_hint(hint)
    }

    fn of_the_change(&self, tracked: &TrackedOutput, last: f64) -> Result<(f64, Option<Diagnostic>), Failure> {
        let Self { measure, window, .. } = self;
        let (name, output, trace) = (measure.quoted(), self.output(), &tracked.trace);
        let first = tracked.before.unwrap_or(last);
        let target = measure.target.as_ref().map(|target| match target {
            Amount::Number(number, _) => *number,
            Amount::Expression(text) => tracked.latest[self.instance.program.output_index(text)],
        });
        let goal = target.unwrap_or(last);
        let change = goal - first;
        if change.abs() <= self.noise(trace) {
            let how = if target.is_some() { "begins at its target," } else { "ends where it began, at" };
            let message = format!("{name} has no meaning: `{output}` {how} {}", rounded(first, 6));
            let hint =
                "it measures the change from the first value to the final one. For a transient, use `max` or `min`";
            return Err(Diagnostic::error(Code::NotFinite, message).with_hint(hint).into());
        }
        let missed = |how: &str| {
            let message = format!("{name} has no value: `{output}` {how}, and ends at {}", rounded(last, 6));
            Failure::from(Diagnostic::warning(Code::OutOfRange, message))
        };
        let settling_time =
            |band: f64| trace.last_outside(goal, band * change.abs()).map_or(0.0, |time| time - window.from);
        let value = match measure.statistic {
            Statistic::Overshoot => {
                let beyond = if change > 0.0 { trace.high - goal } else { goal - trace.low };
                if beyond > trace.tolerance(0.0) { beyond / change.abs() } else { 0.0 }
            }
            Statistic::RiseTime => {
                // A jump at the very end is in no piece.
                let reached = |part: f64| {
                    let at_end = ((last - first) / change >= part).then(|| self.last_time());
                    trace.first_past(first + part * change, change > 0.0).or(at_end)
                };
                let times = reached(0.1).zip(reached(0.9));
                times.map(|(start, end)| end - start).ok_or_else(|| missed("never makes 90 % of the change"))?
            }
            _ if (last - goal).abs() > window.band * change.abs() => {
                return Err(missed("does not stay within its band"));
            }
            _ => settling_time(window.band),
        };
        let doubt = match target {
            None if settling_time(0.001) > 0.9 * self.duration() => Some(format!(
                "{name} rests on the final value, but `{output}` has not settled to 0.1 % by the last tenth of the run"
            )),
            Some(_) if measure.statistic == Statistic::SettlingTime && value > 0.9 * self.duration() => Some(format!(
                "in {name}, `{output}` enters its band only in the last tenth of the run, and may leave it again"
            )),
            _ => None,
        };
        Ok((value, doubt.map(|message| self.too_early(message))))
    }

    fn doubt(&self, tracked: &TrackedOutput) -> Option<Diagnostic> {
        let name = self.measure.quoted();
        let output = self.output();
        let is_counted =
            tracked.has_counted_impulses && matches!(self.measure.statistic, Statistic::Integral | Statistic::Mean);
        let (message, hint) = if let Some(time) = tracked.first_impulse.filter(|_| !is_counted) {
            let message = format!("{name} leaves out the impulse that goes through `{output}` at {}", at_time(time));
            (message, "a resistance in its path, or a ramp in place of the step, makes it finite".into())
        } else if tracked.impulses.has_rate && self.instance.stats.discontinuities > 0 {
            let message = format!("{name} leaves out the impulses of `der()`, if its argument jumps");
            (message, "the integral of `der(x)` with its impulses is the change in x".into())
        } else if tracked.misfit > tracked.trace.tolerance(ROUGH_FIT_ERROR) {
            let message =
                format!("{name} is rough: `{output}` changes faster than it can be followed within the steps");
            (message, text!["unless it is only rounding noise, use a shorter ", OptionId::MaxStep])
        } else {
            return None;
        };
        Some(Diagnostic::warning(Code::Approximate, message).with_hint(hint))
    }
}
