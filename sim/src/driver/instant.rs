//! The event iteration at one instant: switches flip, integrals jump, samples are taken and events fire, until nothing
//! changes.

use std::collections::BTreeSet;

use halfarrow_model::diagnostic::{Code, Diagnostic};
use halfarrow_model::text;
use halfarrow_model::text::OptionId;

use super::chatter::chatter_error;
use super::{Driver, delays};
use crate::instance::ModelInstance;
use crate::instance::errors::ROUNDING;
use crate::instance::history::History;
use crate::instance::switching::time_resolution;
use crate::numeric::{are_finite, at_time};
use crate::program::switches::GuardTest;
use crate::solver::{Integrator, Interpolant};
use crate::{Failure, Firing};

/// The most named events that a run lists.
const MAX_FIRINGS: usize = 10_000_000;

#[derive(Clone, Default)]
pub struct Scratch {
    /// The held values before the instant, and before the latest round of it.
    before: Vec<f64>,
    latest: Vec<f64>,
    flipped: Vec<usize>,
}

impl Scratch {
    #[inline]
    fn start(&mut self, instance: &ModelInstance) {
        self.before.clear();
        self.before.extend(instance.held());
        self.latest.clear();
        self.latest.extend(&self.before[..instance.program.first_watcher]);
        self.flipped.clear();
    }
}

/// When samples are due, which events may fire, and which assumptions have been reported.
#[derive(Clone)]
pub struct EventSchedule {
    /// Indexed by group and sample: its period, and how many have been taken.
    samples: Vec<Vec<(f64, f64)>>,
    /// For each event, whether it has fired since its condition was last false. An event fires again only after its
    /// condition has been false. All start as fired.
    has_fired: Vec<bool>,
    /// For each event: when its dwell is over.
    ready_at: Vec<f64>,
    /// For each event, whether it is due only because its condition held at the start. It is then skipped if it would
    /// change nothing.
    may_be_idle: Vec<bool>,
    has_warned: Vec<bool>,
}

impl EventSchedule {
    pub fn new(instance: &mut ModelInstance) -> Result<Self, Failure> {
        let program = instance.program;
        let mut samples = Vec::new();
        for group in &program.discrete.samples {
            let periods = instance.values(&group.periods);
            if let Some((name, _)) =
                group.names.iter().zip(&periods).find(|(_, period)| !(1e-90..1e90).contains(*period))
            {
                let message = format!("the period of the sample `{name}` must be a positive number");
                return Err(Diagnostic::error(Code::NotFinite, message).naming([name]).into());
            }
            samples.push(periods.into_iter().map(|period| (period, 0.0)).collect());
        }
        let events = program.system.events.len();
        let assumptions = program.system.assumptions.len();
        Ok(Self {
            samples,
            has_fired: vec![true; events],
            ready_at: vec![0.0; events],
            may_be_idle: vec![false; events],
            has_warned: vec![false; assumptions],
        })
    }

    pub fn periods(&self) -> Vec<f64> {
        self.samples.iter().flatten().map(|sample| sample.0).collect()
    }

    /// When events are not located: whether any became due during the last step.
    pub fn is_overdue<'p>(&self, instance: &mut ModelInstance<'p>, integrator: &mut Integrator<'p>) -> bool {
        let program = instance.program;
        let step = integrator.step;
        integrator.load(instance, 1.0, Interpolant::Plain);
        let clock = step.to + time_resolution(step.to);
        instance.load(clock, &[]);
        instance.run(&program.time_guards);
        instance.run(&program.guards);
        self.next(step.from) <= clock
            || instance.histories.iter().filter_map(History::next_edge).any(|edge| edge <= clock)
            || (0..program.switches.len()).any(|switch| instance.is_violated(switch))
    }

    #[inline]
    fn next(&self, after: f64) -> f64 {
        let dwells = self.ready_at.iter().copied().filter(|&time| time > after + time_resolution(after));
        self.samples.iter().flatten().map(|(period, taken)| period * taken).chain(dwells).fold(f64::INFINITY, f64::min)
    }
}

impl Driver<'_> {
    /// The next time at which something is known to change.
    #[inline]
    pub(super) fn next_edge(&mut self) -> f64 {
        if !self.settings.locate_events {
            return f64::INFINITY;
        }
        let timed = self.instance.edges().fold(self.schedule.next(self.time), |first, edge| first.min(edge.0));
        let first = self.instance.histories.iter().filter_map(History::next_edge).fold(timed, f64::min);
        first.max(self.time + 4.0 * time_resolution(self.time))
    }

    /// Handles an event instant. On entry the instance holds the states just before it.
    #[inline]
    pub fn instant(&mut self) -> Result<(), Failure> {
        /// The first hold-off of the guards, as a fraction of the run.
        const MIN_HOLDOFF: f64 = 1e-16;
        /// The run is stuck if a step was shorter than this many hold-offs.
        const STUCK: f64 = 1000.0;
        /// A step that a crossing cuts within this fraction of its length is almost wasted.
        const EARLY: f64 = 1e-3;
        self.instance.solve_algebraic();
        self.integrator.note_uncertainty(&mut self.instance);
        if self.settings.locate_events && self.program.has_simultaneous_events {
            self.merge_simultaneous_events();
        }
        if !self.has_new_inputs {
            self.instance.update_dependents();
        }
        self.note_errors_for_modes();
        let has_changed = self.iterate_events(false)?;
        self.recorder.note_instant(&mut self.instance)?;
        self.instance.stats.discontinuities += usize::from(has_changed);
        // Each hold-off is twice as long as the last, and the guards are checked again between two.
        let least = (MIN_HOLDOFF * self.span).max(self.time.next_up() - self.time);
        let is_stuck = !has_changed && self.integrator.step.from >= self.time - STUCK * least.max(self.last_holdoff);
        let step = self.integrator.step;
        if !has_changed && !is_stuck && self.time - step.from < EARLY * step.length {
            // The crossing was only an oscillation of the interpolant, which a step of the same length would show
            // again.
            self.integrator.shorten_next_step(0.25 * step.length);
        }
        self.last_holdoff = if is_stuck { least.max(2.0 * self.last_holdoff) } else { 0.0 };
        self.guard_holdoff =
            if self.guard_holdoff > 0.0 || !self.settings.locate_events { 0.0 } else { self.last_holdoff };
        self.edge = None;
        Ok(())
    }

    /// Advances the time very slightly if another jump or event is that close, so that both happen in one instant.
    /// Otherwise rounding would decide their order, and leave a tiny interval in which only one has happened.
    fn merge_simultaneous_events(&mut self) {
        /// The advance is at most this fraction of the time.
        const MAX_NUDGE_OF_TIME: f64 = 1e-11;
        /// It is also at most this fraction of the last step.
        const MAX_NUDGE_OF_STEP: f64 = 1e-6;
        /// Advancing delays the first event, and that error adds up over a run. So shorter advances are tried, each
        /// this fraction of the last.
        const SHORTER: f64 = 0.1;
        let instance = &mut self.instance;
        let program = self.program;
        let start = self.time;
        let states = instance.states().to_vec();
        let mut rates = instance.states().to_vec();
        if !instance.evaluate(&program.rates, &mut rates) {
            return;
        }
        let mut count_after = |nudge: f64| {
            let later = Vec::from_iter(states.iter().zip(&rates).map(|(state, rate)| state + nudge * rate));
            instance.load(start + nudge + time_resolution(start), &later);
            instance.run(&program.time_guards);
            instance.load(start + nudge, &[]);
            instance.run(&program.guards);
            (0..program.first_watcher)
                .filter(|&at| program.switches[at].is_discontinuous() && instance.is_violated(at))
                .count()
        };
        let mut nudge = (MAX_NUDGE_OF_TIME * start).min(MAX_NUDGE_OF_STEP * self.integrator.step.length);
        let then = count_after(nudge);
        let now = count_after(0.0);
        if now > 0 && then > now {
            while count_after(SHORTER * nudge) == then {
                nudge *= SHORTER;
            }
            count_after(nudge);
            self.time += nudge;
        }
    }

    /// Repeats the discrete updates until nothing changes, and returns whether anything did. On entry the instance
    /// holds every integral as it is just before the instant.
    #[inline]
    pub(super) fn iterate_events(&mut self, is_start: bool) -> Result<bool, Failure> {
        let mut program = self.program;
        let clock = self.time + time_resolution(self.time);
        self.instance.follows_guards = false;
        self.scratch.start(&self.instance);
        let mut needs_mode = true;
        let mut has_new_mode = false;
        let mut passing = Vec::new();
        let mut queue = BTreeSet::new();
        let delayed_generation =
            if self.instance.histories.is_empty() { None } else { delays::pass_breakpoints(&mut self.instance, clock) };
        let mut needs_jump = is_start || delayed_generation.is_some() || self.has_new_inputs;
        let mut has_changed = false;
        let mut last_event = None;
        let mut has_sampled = std::mem::take(&mut self.has_new_inputs);
        let mut is_first_reading = is_start;
        let count = program.switches.len() + program.discrete.events.len() + program.discrete.samples.len();
        // A chain of bodies that collide inelastically takes many rounds to come to rest.
        for _ in 0..100 + 10 * count + 1000 * program.graph.switched.len() {
            let is_consistent = self.instance.update_switches(clock);
            for ((index, held), latest) in self.instance.held().enumerate().zip(&mut self.scratch.latest) {
                if held != *latest {
                    if program.switches[index].test == GuardTest::Crossing && held * *latest < 0.0 && !is_start {
                        passing.push(index);
                    }
                    if !self.scratch.flipped.contains(&index) {
                        self.scratch.flipped.push(index);
                    }
                    (*latest, needs_jump) = (held, true);
                }
            }
            if !is_consistent && !program.system.lacks_a_mode() {
                let violated = (0..program.first_watcher).find(|&index| self.instance.is_violated(index));
                let in_loop = program.switches.iter().position(|switch| switch.block.is_some());
                return Err(chatter_error(
                    &self.instance,
                    violated.or(self.scratch.flipped.last().copied()).or(in_loop),
                    None,
                ));
            }
            if program.delays.any_varies && delays::reread_varying(&mut self.instance) {
                (needs_jump, has_sampled) = (true, true);
                continue;
            }
            if self.modes.is_some() && (std::mem::take(&mut needs_mode) | needs_jump) {
                has_changed |= std::mem::take(&mut needs_jump);
                needs_mode = self.change_mode()?;
                if !std::ptr::eq(program, self.program) {
                    (program, has_new_mode, has_changed) = (self.program, true, true);
                    self.scratch.start(&self.instance);
                    passing.clear();
                }
                if needs_mode {
                    continue;
                }
            } else if std::mem::take(&mut needs_jump) {
                has_changed = true;
                if program.can_jump() {
                    let before = self.instance.integrals().to_vec();
                    self.jump(&before, None)?;
                    if self.instance.integrals() != before {
                        continue;
                    }
                }
            }
            if self.take_samples()? {
                (needs_jump, has_sampled) = (true, true);
                continue;
            }
            if !program.discrete.conditions.results.is_empty() {
                if std::mem::take(&mut is_first_reading) {
                    self.read_first_conditions(&mut queue);
                }
                if !passing.is_empty() {
                    let sides = Vec::from_iter(self.instance.held());
                    passing.drain(..).for_each(|index| self.instance.set(program.switches[index].held, 0.0));
                    self.read_conditions(&mut queue);
                    self.instance.hold(&sides);
                }
                self.read_conditions(&mut queue);
            }
            if let Some(event) = queue.pop_first().filter(|_| !self.is_over) {
                self.fire(event)?;
                (has_changed, last_event, needs_mode) = (true, Some(event), true);
                continue;
            }
            let instance = &mut self.instance;
            let flipped = &self.scratch.flipped;
            let is_new = is_start || has_sampled || has_new_mode || last_event.is_some() || !flipped.is_empty();
            if let Some(generation) =
                if is_new { Some(0) } else { delayed_generation.map(|generation| generation.saturating_add(1)) }
            {
                delays::mark_breakpoints(instance, generation, self.settings.rtol);
            }
            instance.follows_guards = !self.settings.locate_events;
            if let Some(course) = self.recorder.run.course.as_mut().filter(|_| !flipped.is_empty()) {
                course.note_edge(self.time);
                course
                    .timed_edges
                    .extend(flipped.iter().any(|&index| index < program.timed_count).then_some(self.time));
            }
            if self.settings.locate_events && !is_start {
                self.chatter.note_flips(
                    instance,
                    flipped,
                    (&self.scratch.before, &mut self.root_finder.peak_margins),
                    &self.integrator,
                )?;
                self.count_located(self.scratch.flipped.iter().any(|&index| index >= program.timed_count))?;
            }
            if has_new_mode {
                self.note_new_mode()?;
            }
            return Ok(has_changed);
        }
        if has_new_mode && last_event.is_none() {
            return Err(self.mode_chatter_error());
        }
        Err(chatter_error(&self.instance, self.scratch.flipped.last().copied(), last_event))
    }

    /// Decides which events are due at t = 0, by [`halfarrow_core::system::Event`]'s rules. The switches of time are
    /// held as they are just after the start, where `t > 0` is already true.
    fn read_first_conditions(&mut self, queue: &mut BTreeSet<usize>) {
        let instance = &mut self.instance;
        let program = self.program;
        let at_zero = instance.with_consistent_switches(0.0, |instance| instance.values(&program.discrete.conditions));
        let just_after = conditions_just_after(instance, self.span);
        for (index, event) in program.system.events.iter().enumerate() {
            self.schedule.has_fired[index] = at_zero[index] != 0.0;
            if event.at_start && at_zero[index].abs() > 0.0 && just_after[index].abs() > 0.0 {
                queue.insert(index);
                self.schedule.may_be_idle[index] = !event.stops;
            }
        }
    }

    #[inline]
    pub(super) fn count_located(&mut self, is_located: bool) -> Result<(), Failure> {
        self.located_count += usize::from(is_located);
        let (most, what, hint) = if self.located_count > self.settings.max_events {
            let hint = text!["smooth the switch that is at work or give it hysteresis, or raise ", OptionId::MaxEvents];
            (self.settings.max_events, "events and switching points", hint)
        } else if self.recorder.run.events.len() > MAX_FIRINGS {
            let hint = text!["use an earlier ", OptionId::Stop, ", or a piecewise function in place of the event"];
            (MAX_FIRINGS, "listed firings", hint)
        } else {
            return Ok(());
        };
        let message = format!("the run reached its limit of {most} {what} at {}", at_time(self.time));
        Err(Diagnostic::error(Code::Limit, message).with_hint(hint).into())
    }

    /// Takes the samples that are due in the first group that has any. Returns whether there was one.
    #[inline]
    fn take_samples(&mut self) -> Result<bool, Failure> {
        let instance = &mut self.instance;
        let clock = self.time + time_resolution(self.time);
        for (group, samples) in self.program.discrete.samples.iter().zip(&mut self.schedule.samples) {
            if samples.iter().all(|(period, taken)| period * taken > clock) {
                continue;
            }
            let values = instance.values(&group.update.values);
            for (index, (period, taken)) in
                samples.iter_mut().enumerate().filter(|(_, sample)| sample.0 * sample.1 <= clock)
            {
                if !values[index].is_finite() {
                    return Err(no_value(
                        self.time,
                        &format!("the input of `{}`", group.names[index]),
                        &group.names[index],
                    ));
                }
                instance.set(group.update.targets[index], values[index]);
                *taken = (*taken + 1.0).max((clock / *period).floor() + 1.0);
            }
            return Ok(true);
        }
        Ok(false)
    }

    fn read_conditions(&mut self, queue: &mut BTreeSet<usize>) {
        let truths = self.instance.values(&self.program.discrete.conditions);
        let schedule = &mut self.schedule;
        let (events, assumptions) = truths.split_at(schedule.has_fired.len());
        for (event, &truth) in events.iter().enumerate() {
            if truth == 0.0 || truth.is_nan() {
                schedule.has_fired[event] = false;
            } else if !schedule.has_fired[event] && schedule.ready_at[event] <= self.time + time_resolution(self.time) {
                schedule.has_fired[event] = true;
                queue.insert(event);
            }
        }
        for (index, &truth) in assumptions.iter().enumerate() {
            if truth == 0.0 && !std::mem::replace(&mut schedule.has_warned[index], true) {
                let name = &self.program.graph.assumptions[index].name;
                let message = format!("the assumption `{name}` is first false at {}", at_time(self.time));
                let warning = Diagnostic::warning(Code::OutOfRange, message).at(["assumptions", name]);
                self.recorder
                    .run
                    .diagnostics
                    .push(warning.with_hint("from then on, the model may not describe the real system"));
            }
        }
    }

    fn fire(&mut self, event: usize) -> Result<(), Failure> {
        let instance = &mut self.instance;
        let program = self.program;
        let lowered = &program.system.events[event];
        let assignment = &program.discrete.events[event];
        let values = instance.values(&assignment.values);
        let before = instance.integrals().to_vec();
        let dwell = instance.values(&program.discrete.dwells)[event];
        if !are_finite(&values) || !dwell.is_finite() {
            return Err(no_value(self.time, &format!("what the event `{}` sets", lowered.name), &lowered.name));
        }
        let is_kept = |(&target, value): (&_, &f64)| (instance.get(target) - value).abs() <= ROUNDING * value.abs();
        if std::mem::take(&mut self.schedule.may_be_idle[event]) && assignment.targets.iter().zip(&values).all(is_kept)
        {
            return Ok(());
        }
        self.integrator.tolerances.note_values(instance.states());
        let approaches = self.chatter.approach(instance, event, &self.scratch.flipped, &self.integrator);
        assignment.targets.iter().zip(values).for_each(|(&target, value)| instance.set(target, value));
        let has_moved = instance.integrals() != before;
        match self.modes {
            // The jump comes when the switches have found their mode.
            Some(_) => self.note_jump(&before, &[], Some(event))?,
            None => self.jump(&before, Some(event))?,
        }
        if has_moved && self.settings.locate_events {
            self.chatter.note_rebounds(&mut self.instance, approaches);
        }
        self.schedule.ready_at[event] = self.time + dwell;
        self.recorder.run.events.push(Firing { name: lowered.name.clone(), time: self.time });
        self.is_over = lowered.stops;
        Ok(())
    }
}

/// The events' conditions just after the start. Only a guard that is on its switching point is evaluated slightly
/// later, so a condition that holds for any time at all, however short, counts as true.
fn conditions_just_after(instance: &mut ModelInstance, span: f64) -> Vec<f64> {
    let program = instance.program;
    let mut probe = instance.clone();
    probe.run_with_rounding(&program.guards);
    let is_undecided =
        |&index: &usize| probe.margin(&program.switches[index]) <= probe.error(program.switches[index].guard);
    let undecided = Vec::from_iter((program.timed_count..program.first_watcher).filter(is_undecided));
    if !undecided.is_empty() {
        probe = probe.just_after(span);
        probe.run(&program.guards);
    }
    let mut sides = Vec::from_iter(instance.held());
    for index in undecided {
        sides[index] = program.switches[index].test.value(probe.get(program.switches[index].guard));
    }
    probe.hold(&sides);
    probe.values(&program.discrete.conditions)
}

pub fn no_value(time: f64, what: &str, owner: &str) -> Failure {
    Diagnostic::error(Code::NotFinite, format!("at {}, {what} has no finite value", at_time(time)))
        .naming([owner])
        .into()
}
