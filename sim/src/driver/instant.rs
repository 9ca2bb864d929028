//! All that happens at one time: switches change, the integrals jump, samples are taken, and events fire.

use std::collections::BTreeSet;

use halfarrow_core::diagnostic::{Code, Diagnostic, listed};

use super::start::misfits;
use super::{Driver, delays};
use crate::machine::Machine;
use crate::machine::blame::Suspect;
use crate::machine::history::History;
use crate::machine::latch::resolution;
use crate::numeric::{are_finite, at_time};
use crate::program::switches::Test;
use crate::solver::Step;
use crate::{Failure, Firing};

/// When samples are due, and which events and assumptions are spent.
pub struct Calendar {
    /// By group and sample: its period, and how many have been taken.
    samples: Vec<Vec<(f64, f64)>>,
    /// By event: whether it has fired since its condition was last false. All start so.
    is_spent: Vec<bool>,
    /// By event: when its dwell is over.
    ready_at: Vec<f64>,
    has_warned: Vec<bool>,
}

impl Calendar {
    pub fn new(machine: &mut Machine) -> Result<Self, Failure> {
        let (program, mut samples) = (machine.program, Vec::new());
        for group in &program.discrete.samples {
            let periods = machine.values(&group.periods);
            if let Some((name, _)) =
                group.names.iter().zip(&periods).find(|(_, period)| !(1e-90..1e90).contains(*period))
            {
                let message = format!("the period of the sample `{name}` must be a positive number");
                return Err(Diagnostic::error(Code::NotFinite, message).naming([name]).into());
            }
            samples.push(periods.into_iter().map(|period| (period, 0.0)).collect());
        }
        let (events, assumptions) = (program.system.events.len(), program.system.assumptions.len());
        Ok(Self {
            samples,
            is_spent: vec![true; events],
            ready_at: vec![0.0; events],
            has_warned: vec![false; assumptions],
        })
    }

    pub fn periods(&self) -> Vec<f64> {
        self.samples.iter().flatten().map(|sample| sample.0).collect()
    }

    fn next(&self, after: f64) -> f64 {
        let dwells = self.ready_at.iter().copied().filter(|&time| time > after + resolution(after));
        self.samples.iter().flatten().map(|(period, taken)| period * taken).chain(dwells).fold(f64::INFINITY, f64::min)
    }
}

impl<'p> Driver<'_, 'p> {
    /// The next time at which something is known to change.
    pub(super) fn next_edge(&mut self) -> f64 {
        if !self.settings.locate_events {
            return f64::INFINITY;
        }
        let machine = &mut *self.machine.borrow_mut();
        machine.load(self.time, &self.states);
        let edges = machine.edges().into_iter().map(|edge| edge.0);
        edges
            .chain(machine.histories.iter().filter_map(History::next_edge))
            .fold(self.calendar.next(self.time), f64::min)
    }

    /// Whether anything happened during a step in which nothing is located.
    pub(super) fn is_overdue(&self, machine: &mut Machine<'p>, step: &Step) -> bool {
        machine.load(step.to + resolution(step.to), step.states);
        machine.run(&self.program.clocks);
        machine.run(&self.program.guards);
        self.calendar.next(step.from) <= machine.time()
            || machine.histories.iter().filter_map(History::next_edge).any(|edge| edge <= machine.time())
            || self.program.switches.iter().any(|own| machine.is_violated(own))
    }

    /// Says whether anything changed.
    pub(super) fn instant(&mut self) -> Result<bool, Failure> {
        let machine = &mut *self.machine.borrow_mut();
        if self.settings.locate_events && self.program.system.events.len() > 1 {
            self.gather_events(machine);
        }
        machine.load(self.time, &self.states);
        if !self.settings.locate_events {
            machine.is_released.fill(false);
            machine.apply_releases();
        }
        machine.follow_states();
        let has_changed = self.settle_instant(machine, false)?;
        self.recorder.note_instant(machine)?;
        machine.stats.discontinuities += usize::from(has_changed);
        Ok(has_changed)
    }

    /// Moves on by a hair if another event is that near, so that rounding does not decide which of them is first.
    fn gather_events(&mut self, machine: &mut Machine<'p>) {
        let (program, hair) = (self.program, (1e-11 * self.time).min(1e-6 * self.tuner.last_step()));
        let mut later = self.states.clone();
        machine.rates(self.time, &self.states, &mut later);
        later.iter_mut().zip(&self.states).for_each(|(value, state)| *value = state + hair * *value);
        let [now, then] = [(self.time, &self.states), (self.time + hair, &later)].map(|(time, states)| {
            machine.load(time + resolution(time), states);
            machine.run(&program.clocks);
            machine.run(&program.guards);
            program.switches.iter().filter(|own| !own.events.is_empty() && machine.is_violated(own)).count()
        });
        if now > 0 && then > now && self.time + hair < self.stop {
            (self.time, self.states) = (self.time + hair, later);
        }
    }

    /// The machine holds every integral as it is just before.
    pub(super) fn settle_instant(&mut self, machine: &mut Machine<'p>, is_start: bool) -> Result<bool, Failure> {
        let (program, clock) = (self.program, self.time + resolution(self.time));
        let rates_before = self.watch.rates_before(machine, is_start);
        let (mut flipped, mut passing, mut queue) = (BTreeSet::new(), Vec::new(), BTreeSet::new());
        let echo = delays::pass_corners(machine, clock);
        let (mut needs_jump, mut has_changed) = (is_start || echo.is_some(), false);
        let (mut last_event, mut has_sampled) = (None, false);
        for _ in 0..100 + 10 * (program.switches.len() + program.discrete.events.len() + program.discrete.samples.len())
        {
            for (index, before) in machine.latch(clock) {
                let switch = &program.switches[index];
                if switch.test == Test::Crossing && before * machine.get(switch.held) < 0.0 && !is_start {
                    passing.push(index);
                }
                needs_jump = true;
                flipped.insert(index);
            }
            if std::mem::take(&mut needs_jump) {
                has_changed = true;
                let before = machine.integrals().to_vec();
                self.jump(machine, &before, None)?;
                continue;
            }
            if self.take_samples(machine)? {
                (needs_jump, has_sampled) = (true, true);
                continue;
            }
            if is_start && last_event.is_none() {
                // The switches of time are held as they are just after the start, where `t > 0` is already true.
                let truths = machine.while_live(0, |machine| machine.values(&program.discrete.conditions));
                self.calendar.is_spent.iter_mut().zip(truths).for_each(|(is_spent, truth)| *is_spent &= truth != 0.0);
            }
            if !passing.is_empty() {
                let held: Vec<_> = passing.drain(..).map(|index| program.switches[index].held).collect();
                let sides: Vec<f64> =
                    held.iter().map(|&slot| std::mem::take(&mut machine.memory[slot.index()])).collect();
                self.read_conditions(machine, &mut queue);
                held.iter().zip(sides).for_each(|(&slot, side)| machine.set(slot, side));
            }
            self.read_conditions(machine, &mut queue);
            if let Some(event) = queue.pop_first().filter(|_| !self.is_over) {
                self.fire(machine, event, &flipped)?;
                (has_changed, last_event) = (true, Some(event));
                continue;
            }
            self.states = machine.states().to_vec();
            if let Some((course, &first)) = self.recorder.run.course.as_mut().zip(flipped.first()) {
                course.note_edge(self.time);
                course.timed_edges.extend((first < program.timed_count).then_some(self.time));
            }
            let is_new = is_start || has_sampled || last_event.is_some() || !flipped.is_empty();
            if let Some(generation) = if is_new { Some(0) } else { echo.map(|generation| generation.saturating_add(1)) }
            {
                delays::mark_corners(machine, generation, self.settings.rtol);
            }
            if !self.settings.locate_events {
                machine.is_released.fill(true);
                machine.apply_releases();
            } else if !is_start {
                self.count_located(flipped.last().is_some_and(|&last| last >= program.timed_count))?;
                self.watch.note_flips(machine, &flipped, rates_before, &mut self.locator.reaches, &self.tuner)?;
            }
            return Ok(has_changed);
        }
        Err(super::chatter::pile_up(machine, flipped.last().copied(), last_event))
    }

    fn count_located(&mut self, is_located: bool) -> Result<(), Failure> {
        self.located_count += usize::from(is_located);
        if self.located_count <= self.settings.max_events {
            return Ok(());
        }
        let (most, when) = (self.settings.max_events, at_time(self.time));
        let message = format!("the run reached its limit of {most} events and switching points at {when}");
        let hint = "smooth the switch that is at work or give it hysteresis, or raise `--max-events`";
        Err(Diagnostic::error(Code::Limit, message).with_hint(hint).into())
    }

    /// Takes those of the first group that has any due.
    fn take_samples(&mut self, machine: &mut Machine<'p>) -> Result<bool, Failure> {
        let clock = self.time + resolution(self.time);
        for (group, samples) in self.program.discrete.samples.iter().zip(&mut self.calendar.samples) {
            if samples.iter().all(|(period, taken)| period * taken > clock) {
                continue;
            }
            let values = machine.values(&group.update.values);
            for (index, (period, taken)) in samples.iter_mut().enumerate().filter(|(_, own)| own.0 * own.1 <= clock) {
                if !values[index].is_finite() {
                    return Err(no_value(
                        self.time,
                        &format!("the input of `{}`", group.names[index]),
                        &group.names[index],
                    ));
                }
                machine.set(group.update.targets[index], values[index]);
                *taken = (*taken + 1.0).max((clock / *period).floor() + 1.0);
            }
            return Ok(true);
        }
        Ok(false)
    }

    fn read_conditions(&mut self, machine: &mut Machine<'p>, queue: &mut BTreeSet<usize>) {
        let (truths, calendar) = (machine.values(&self.program.discrete.conditions), &mut self.calendar);
        let (events, assumptions) = truths.split_at(calendar.is_spent.len());
        for (event, &truth) in events.iter().enumerate() {
            if truth == 0.0 || truth.is_nan() {
                calendar.is_spent[event] = false;
            } else if !calendar.is_spent[event] && calendar.ready_at[event] <= self.time + resolution(self.time) {
                calendar.is_spent[event] = true;
                queue.insert(event);
            }
        }
        for (index, &truth) in assumptions.iter().enumerate() {
            if truth == 0.0 && !std::mem::replace(&mut calendar.has_warned[index], true) {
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

    fn fire(&mut self, machine: &mut Machine<'p>, event: usize, flipped: &BTreeSet<usize>) -> Result<(), Failure> {
        let (program, written) = (self.program, &self.program.graph.events[event]);
        let (assignment, before) = (&program.discrete.events[event], machine.integrals().to_vec());
        let values = machine.values(&assignment.values);
        let dwell = machine.values(&program.discrete.dwells)[event];
        if !are_finite(&values) || !dwell.is_finite() {
            return Err(no_value(self.time, &format!("what the event `{}` sets", written.name), &written.name));
        }
        let approach = self.watch.approach(machine, event, flipped, &self.tuner);
        assignment.targets.iter().zip(values).for_each(|(&target, value)| machine.set(target, value));
        let has_moved = machine.integrals() != before;
        self.jump(machine, &before, Some(event))?;
        self.watch.note_rebound(machine, approach.filter(|_| has_moved && self.settings.locate_events));
        self.calendar.ready_at[event] = self.time + dwell;
        self.recorder.run.events.push(Firing { name: written.name.clone(), time: self.time });
        self.is_over = written.stop;
        Ok(())
    }

    /// Brings the loaded integrals back to their constraints. They were `before` until an event set some of them.
    fn jump(&mut self, machine: &mut Machine<'p>, before: &[f64], event: Option<usize>) -> Result<(), Failure> {
        let (program, jump) = (self.program, &self.program.system.jump);
        self.check_jump(machine)?;
        // An event may have moved the states off the pieces that are held.
        let values = machine.while_live(program.timed_count, |machine| machine.values(&program.discrete.jump));
        if !are_finite(&values) {
            let suspects = jump.after.iter().map(|&(index, value)| Suspect {
                value,
                owner: program.owner(index),
                title: format!("`{}` after the jump", program.state_name(index)),
            });
            return Err(machine.blame(&program.discrete.jump, suspects.collect()));
        }
        let (after, impulses) = values.split_at(jump.after.len());
        jump.after.iter().zip(after).for_each(|(&(index, _), &value)| machine.set_integral(index, value));
        machine.while_live(program.timed_count, Machine::follow_states);
        if let Some(course) = self.recorder.run.course.as_mut().filter(|_| event.is_none()) {
            course.note_jump(machine, before, &self.tuner.sizes.peaks);
        }
        self.recorder.follower.iter_mut().for_each(|follower| follower.jump(machine, before, impulses));
        match &mut self.recorder.ledger {
            Some(ledger) if !impulses.is_empty() || machine.integrals() != before => {
                ledger.jump(machine, before, impulses, event)
            }
            _ => Ok(()),
        }
    }

    fn check_jump(&self, machine: &mut Machine<'p>) -> Result<(), Failure> {
        let (checks, routine) = (&self.program.system.jump.checks, &self.program.discrete.jump_checks);
        let here = misfits(checks, &mut machine.values(routine).into_iter());
        if here.iter().all(|&(sum, size)| sum.abs() <= 1e-9 * size) {
            return Ok(());
        }
        // At the foot of a ramp every term is zero but for rounding, so the terms' sizes are also taken nearby.
        let integrals = machine.integrals().to_vec();
        let peaks = self.tuner.sizes.peaks.iter().chain(std::iter::repeat(&0.0));
        let nudged: Vec<f64> = integrals.iter().zip(peaks).map(|(value, peak)| value + 1e-3 * peak).collect();
        machine.load(1.001 * self.time + 1e-80, &nudged);
        let nearby = misfits(checks, &mut machine.values(routine).into_iter());
        machine.load(self.time, &integrals);
        let failed = (0..checks.len()).find(|&at| here[at].0.abs() > 1e-8 * here[at].1.max(nearby[at].1));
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

pub fn no_value(time: f64, what: &str, owner: &str) -> Failure {
    Diagnostic::error(Code::NotFinite, format!("at {}, {what} has no finite value", at_time(time)))
        .naming([owner])
        .into()
}
