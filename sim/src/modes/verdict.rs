//! Tests whether one mode holds at an instant, and sets the guards that watch for its end.
//!
//! A comparison is *undecided* if its margin is within the error of the states. It then counts for staying in the
//! mode. Its guard fires a fraction of that error past zero, so the mode that follows is never refused for the overshoot.

use halfarrow_core::system::Condition;

use crate::instance::ModelInstance;
use crate::instance::errors::ROUNDING;
use crate::program::routine::Routine;

/// The relative error that is allowed for in each operation and in the time, when a comparison is decided.
pub const DECISION_ROUNDING: f64 = 1e-13;
/// A guard fires at this fraction of its margin's error.
const BAND: f64 = 0.25;

/// What a mode's laws say at an instant.
#[derive(Clone, Default)]
pub struct Verdict {
    /// Each switch whose law does not hold, with the mode that it asks for.
    pub wanted: Vec<(usize, u8)>,
    /// The first misfit that is not zero.
    pub misfit: Option<usize>,
    /// Whether an integral jumps by more than its error.
    pub has_jump: bool,
    /// Whether every margin has a value.
    pub is_finite: bool,
    /// A switch that follows a condition which has no value.
    pub undefined: Option<usize>,
    /// By comparison.
    truths: Vec<bool>,
    impulses: Vec<Option<bool>>,
    margins: Vec<Option<bool>>,
    misfit_errors: Vec<f64>,
    before: Vec<f64>,
    /// Each integral that can jump, with its error.
    after: Vec<(f64, f64)>,
}

/// How a mode has come to be tested.
#[derive(Clone, Copy, PartialEq)]
pub enum Occasion {
    /// The run has been in it, so its guards know which way each comparison has gone.
    Present,
    Candidate,
    /// Nothing has moved yet, so what is undecided is decided by where it is going. It has the length of the run.
    Start(f64),
}

impl Verdict {
    /// On entry and on return the instance holds the integrals from before any jump. `errors` are theirs, and become
    /// those after it.
    pub fn test(&mut self, instance: &mut ModelInstance, errors: &mut [f64], clock: f64, occasion: Occasion) {
        let program = instance.program;
        let switching = program.system.switching();
        let count = switching.comparisons.len();
        self.before.clear();
        self.before.extend(instance.integrals());
        self.project(instance, errors, clock);

        let tests = &program.exits.tests;
        instance.run_with_integral_errors(tests, DECISION_ROUNDING, errors);
        self.is_finite = instance.results(tests).all(|value| !value.is_nan());
        self.misfit = (0..switching.misfits.len()).find(|misfit| sign(instance, tests, 2 * count + misfit).is_some());
        self.misfit_errors.clear();
        self.misfit_errors.extend(tests.results[2 * count..].iter().map(|&slot| instance.error(slot)));
        self.margins.clear();
        self.margins.extend((0..count).map(|index| sign(instance, tests, index)));
        if let Occasion::Start(span) = occasion {
            self.look_ahead(instance, span);
        }
        let comparisons = || program.exits.comparisons.iter().zip(&switching.comparisons);
        let has_fired = |watcher: usize| occasion == Occasion::Present && instance.is_violated(watcher);
        // Switches that are meant to change together must, or an overlap would short their supply.
        let is_commanded_now =
            comparisons().any(|(compiled, written)| written.is_commanded && compiled.watcher.is_some_and(has_fired));
        self.truths.clear();
        for (index, (compiled, written)) in comparisons().enumerate() {
            let margin = instance.get(tests.results[index]);
            let infinite = self.misfit.and_then(|_| sign(instance, tests, count + index));
            let value = match compiled.watcher {
                None => margin > 0.0,
                Some(_) if written.is_commanded && margin == 0.0 && self.margins[index].is_none() => !written.is_strict,
                Some(_) if written.is_commanded && (is_commanded_now || program.system.mode.is_none()) => margin > 0.0,
                Some(watcher) if occasion == Occasion::Present && instance.band(watcher).is_finite() => {
                    (instance.get(program.switches[watcher].held) > 0.0) != has_fired(watcher)
                }
                Some(_) => self.margins[index].unwrap_or(compiled.keeps_mode),
            };
            // From here on it is the side that the guard is to hold.
            self.margins[index] = Some(value);
            self.truths.push(infinite.or(self.impulses[index]).unwrap_or(value));
        }
        self.wanted.clear();
        self.undefined = None;
        for (exit, condition) in program.system.exits.iter().zip(&switching.conditions) {
            if !self.is_finite {
                decisive(condition, &|index| self.truths[index], &mut |index| {
                    if switching.comparisons[index].is_commanded && instance.get(tests.results[index]).is_nan() {
                        self.undefined = Some(exit.switch);
                    }
                });
            }
            if self.wanted.last().is_none_or(|last| last.0 != exit.switch)
                && holds(condition, &|index| self.truths[index])
            {
                self.wanted.push((exit.switch, exit.to));
            }
        }
        instance.load(instance.time(), &self.before);
    }

    /// Makes the mode's jump, and notes the impulses.
    fn project(&mut self, instance: &mut ModelInstance, errors: &mut [f64], clock: f64) {
        let program = instance.program;
        let after = &program.system.jump().after;
        let jump = &program.exits.jump;
        self.has_jump = false;
        self.impulses.clear();
        self.impulses.resize(program.exits.comparisons.len(), None);
        if !program.can_jump() {
            return;
        }
        instance.run_with_integral_errors(jump, DECISION_ROUNDING, errors);
        (after.len()..).zip(&mut self.impulses).for_each(|(index, impulse)| *impulse = sign(instance, jump, index));
        // One integral's new value may be another's old one, so all are read before any is set.
        self.after.clear();
        self.after.extend(jump.results[..after.len()].iter().map(|&slot| (instance.get(slot), instance.error(slot))));
        for (&(index, _), &(value, error)) in after.iter().zip(&self.after) {
            self.has_jump |= (value - self.before[index]).abs() > error + errors[index];
            errors[index] = errors[index].max(error);
            instance.set_integral(index, value);
        }
        if self.has_jump {
            instance.update_switches(clock);
        }
    }

    fn look_ahead(&mut self, instance: &ModelInstance, span: f64) {
        let tests = &instance.program.exits.tests;
        if self.margins.iter().all(Option::is_some) || instance.program.system.mode.is_none() {
            return;
        }
        let mut probe = instance.just_after(span);
        probe.run_with_errors(tests, DECISION_ROUNDING, |_, value| DECISION_ROUNDING * value.abs());
        for (margin, &slot) in self.margins.iter_mut().zip(&tests.results).filter(|pair| pair.0.is_none()) {
            let change = probe.get(slot) - instance.get(slot);
            *margin = (change.abs() > probe.error(slot) + instance.error(slot)).then_some(change > 0.0);
        }
    }

    /// Sets the guards of the mode that was last tested, after its jump. `errors` are the least that the integrals
    /// have. Only the comparisons that could end the mode next are watched.
    pub fn watch(&self, instance: &mut ModelInstance, errors: &[f64]) {
        let program = instance.program;
        let exits = &program.exits;
        if program.first_watcher == program.switches.len() {
            return;
        }
        (program.first_watcher..program.switches.len()).for_each(|watcher| instance.set_band(watcher, f64::INFINITY));
        instance.run_with_integral_errors(&exits.tests, ROUNDING, errors);
        let side = |index: usize| self.margins[index] == Some(true);
        let mut arm = |index: usize| {
            let Some(watcher) = exits.comparisons[index].watcher else { return };
            let switch = &program.switches[watcher];
            instance.set(switch.held, f64::from(side(index)));
            let band = BAND * finite_error(instance, switch.guard);
            instance.set_band(watcher, band.max(BAND * band - instance.margin(switch)) + f64::MIN_POSITIVE);
        };
        program.system.switching().conditions.iter().for_each(|condition| decisive(condition, &side, &mut arm));
        for (&watcher, error) in exits.misfit_watchers.iter().zip(&self.misfit_errors) {
            let misfit = instance.get(program.switches[watcher].guard);
            instance.set_band(watcher, 2.0 * error.max(misfit.abs()) + f64::MIN_POSITIVE);
        }
    }
}

/// Whether a result is positive. `None` if it is within its error.
fn sign(instance: &ModelInstance, routine: &Routine, index: usize) -> Option<bool> {
    let slot = routine.results[index];
    (instance.get(slot).abs() > finite_error(instance, slot)).then(|| instance.get(slot) > 0.0)
}

/// At a law's infinite slope the bound is infinite, and would leave everything undecided.
fn finite_error(instance: &ModelInstance, slot: halfarrow_symbolic::Slot) -> f64 {
    Some(instance.error(slot)).filter(|error| error.is_finite()).unwrap_or(0.0)
}

fn holds(condition: &Condition, truth: &impl Fn(usize) -> bool) -> bool {
    match condition {
        Condition::Holds(index) => truth(*index),
        Condition::Not(inner) => !holds(inner, truth),
        Condition::All(parts) => parts.iter().all(|part| holds(part, truth)),
        Condition::Any(parts) => parts.iter().any(|part| holds(part, truth)),
    }
}

/// Visits comparisons of which one must change before the condition can.
fn decisive(condition: &Condition, truth: &impl Fn(usize) -> bool, visit: &mut impl FnMut(usize)) {
    let (parts, settling) = match condition {
        Condition::Holds(index) => return visit(*index),
        Condition::Not(inner) => return decisive(inner, truth, visit),
        Condition::All(parts) => (parts, false),
        Condition::Any(parts) => (parts, true),
    };
    match parts.iter().find(|part| holds(part, truth) == settling) {
        Some(part) => decisive(part, truth, visit),
        None => parts.iter().for_each(|part| decisive(part, truth, visit)),
    }
}
