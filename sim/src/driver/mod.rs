//! One run: smooth legs, with an instant of discrete changes between each two.

mod chatter;
pub mod coast;
mod delays;
mod instant;
mod locate;
mod magnification;
mod prepare;
mod ranges;
mod record;
mod start;
mod tuning;

use std::cell::RefCell;

use halfarrow_core::diagnostic::{Code, Diagnostic};

use self::chatter::Watch;
use self::instant::Calendar;
use self::locate::Locator;
use self::record::Recorder;
pub use self::start::{after_start, set_initial_values};
use self::tuning::Tuner;
use crate::machine::Machine;
use crate::machine::latch::resolution;
use crate::numeric::{are_finite, at_time, rounded};
use crate::program::Program;
use crate::solver::defect::Defect;
use crate::solver::{self, Next, Stall, Step};
use crate::{Failure, Progress, Run, Settings, Solver};

impl Program<'_> {
    pub fn run(&self, settings: &Settings, progress: Progress) -> Run {
        let mut run = Run::default();
        let prepared = prepare::check_settings(self, settings).and_then(|()| Machine::new(self, &settings.parameters));
        let outcome = prepared.and_then(|machine| {
            let machine = RefCell::new(machine);
            let outcome = Driver::start(&machine, settings, &mut run).and_then(|driver| driver.finish(progress));
            run.stats = machine.into_inner().stats;
            outcome
        });
        run.diagnostics.extend(outcome.err().map(|failure| *failure));
        run
    }
}

struct Driver<'a, 'p> {
    /// The solver borrows it too, between the steps that it shows.
    machine: &'a RefCell<Machine<'p>>,
    program: &'p Program<'p>,
    settings: &'a Settings,
    recorder: Recorder<'a, 'p>,
    tuner: Tuner<'p>,
    locator: Locator,
    calendar: Calendar,
    watch: Watch,
    defect: Defect<'p>,
    stop: f64,
    /// How far the run has got.
    time: f64,
    states: Vec<f64>,
    is_over: bool,
    located_count: usize,
    /// The number of the last step that met rates with no value, and where it met them.
    trouble: Option<(usize, (f64, Vec<f64>))>,
    /// Where the run was when its headway was last judged.
    milestone: f64,
    viewer: Option<coast::Viewer<'a, 'p>>,
}

/// Why a leg ended early.
enum Interruption {
    Switch,
    /// The method has changed, or there is an earlier edge.
    NewLeg,
    Cancelled,
    Failed(Failure),
}

impl Driver<'_, '_> {
    fn advance(&mut self, progress: Progress) -> Result<(), Failure> {
        let (mut least_advance, mut stalls, mut last_stall) = (0.0_f64, 0, f64::NEG_INFINITY);
        while self.time < self.stop && !self.is_over {
            let edge = self.next_edge().max(self.time + least_advance.max(4.0 * resolution(self.time)));
            let end = if edge < self.stop - resolution(self.stop) { edge } else { self.stop };
            let leg = self.tuner.leg(&mut self.machine.borrow_mut(), self.time, &self.states, end)?;
            if self.tuner.pace() * self.time > 1e7 {
                self.recorder.catch_up(&mut self.machine.borrow_mut(), self.time, &self.states)?;
            }
            let mut interruption = None;
            let outcome = solver::integrate(self.machine, &leg, &mut |step| {
                self.visit(step, end, progress).unwrap_or_else(|reason| {
                    interruption = Some(reason);
                    Next::Leave
                })
            });
            match (outcome, interruption) {
                (Err(Stall), _) => {
                    stalls = if self.time - last_stall > 1e-6 * self.time { 1 } else { stalls + 1 };
                    last_stall = self.time;
                    if stalls > 4 || !self.tuner.recover(&mut self.states) {
                        return Err(self.explain_stall());
                    }
                }
                (_, Some(Interruption::Failed(failure))) => return Err(failure),
                (_, Some(Interruption::Cancelled)) => {
                    self.recorder.run.is_cancelled = true;
                    return Ok(());
                }
                (_, Some(Interruption::NewLeg)) if self.time < end => {}
                _ => {
                    // Rounding in a guard can leave a known edge just ahead of where it was expected.
                    let has_changed = self.instant()?;
                    least_advance = if has_changed { 0.0 } else { (2.0 * least_advance).max(1e-16 * self.stop) };
                }
            }
        }
        Ok(())
    }

    fn finish(mut self, progress: Progress) -> Result<(), Failure> {
        self.advance(progress)?;
        if self.recorder.run.is_cancelled {
            return Ok(());
        }
        let machine = &mut *self.machine.borrow_mut();
        machine.load(self.time, &self.states);
        // A study keeps no statistics, and the modes can cost as much as a short run.
        if self.program.measures.is_empty() {
            self.tuner.note_stiffness(machine);
        }
        self.recorder.run.course.iter_mut().for_each(|course| course.peaks.clone_from(&self.tuner.sizes.peaks));
        self.recorder.finish(machine, self.settings)
    }

    /// The leg goes as far as `end`.
    fn visit(&mut self, step: &mut Step, end: f64, progress: Progress) -> Result<Next, Interruption> {
        let machine = &mut *self.machine.borrow_mut();
        let stats = &mut machine.stats;
        stats.accepted_steps += 1;
        stats.least_step = Some(stats.least_step.map_or(step.length, |least| least.min(step.length)));
        stats.greatest_step = Some(stats.greatest_step.map_or(step.length, |most| most.max(step.length)));
        let count = stats.accepted_steps;
        self.trouble = machine.trouble.take().map(|point| (count, point)).or(self.trouble.take());

        let crossing = match self.settings.locate_events {
            true => self.locator.first_crossing(machine, step, self.watch.is_expecting_return()),
            false => self.is_overdue(machine, step).then_some(step.to),
        };
        if crossing.is_none() {
            self.watch.check_return(machine).map_err(Interruption::Failed)?;
        }
        self.time = crossing.unwrap_or(step.to);
        (step.interpolate)(self.time, &mut self.states);
        let is_implicit = matches!(self.tuner.method, Solver::Bdf | Solver::Sdirk);
        let can_show = !self.program.has_plain_outputs || self.settings.record_bonds;
        machine.is_step_stiff = is_implicit && can_show && self.tuner.pace() * step.length > 100.0;
        if machine.is_step_stiff && crossing.is_none() && self.time >= self.stop {
            self.defect.load(machine, step, self.time);
            self.states.copy_from_slice(machine.states());
        }
        self.recorder.record(machine, step, self.time).map_err(Interruption::Failed)?;
        if self.viewer.as_mut().is_some_and(|viewer| !viewer.show(machine, step, self.time)) {
            return Err(Interruption::Cancelled);
        }
        let has_new_edge = delays::remember(machine, step, self.time, self.settings).map_err(Interruption::Failed)?;
        self.tuner.observe(step.length, &self.states);
        self.recorder
            .run
            .course
            .iter_mut()
            .for_each(|course| course.note_step(machine, step, self.tuner.pace(), [end, self.stop]));
        machine.load(self.time, &self.states);

        if count >= self.settings.max_steps && self.time < self.stop {
            return Err(Interruption::Failed(self.too_many_steps(step.length)));
        }
        if self.tuner.method.fixed_order().is_none() && self.states.iter().any(|state| state.abs() > 1e120) {
            return Err(Interruption::Failed(self.runaway(machine)));
        }
        if count.is_multiple_of(2000) {
            let headway = self.time - std::mem::replace(&mut self.milestone, self.time);
            if let Some((_, (time, states))) = self.trouble.as_ref().filter(|(step, _)| step + 20 > count)
                && headway < 1e-4 * self.stop
            {
                // The run is creeping along the edge of a law's domain.
                machine.load(*time, states);
                return Err(Interruption::Failed(machine.blame_rates()));
            }
        }
        if count % 32 == 1 && !progress(self.time / self.stop) {
            return Err(Interruption::Cancelled);
        }
        if crossing.is_some() {
            return Err(Interruption::Switch);
        }
        self.watch.rearm(machine);
        match self.tuner.review(machine, &self.states, &mut self.recorder.run.diagnostics) {
            Next::Leave => Err(Interruption::NewLeg),
            _ if has_new_edge => Err(Interruption::NewLeg),
            next => Ok(next),
        }
    }

    fn too_many_steps(&self, length: f64) -> Failure {
        let (most, when, length) = (self.settings.max_steps, at_time(self.time), rounded(length, 3));
        let message = format!("the run reached its limit of {most} steps at {when}, with steps of {length} s");
        let hint = match self.settings.solver {
            Solver::Rk45 => "if the model is stiff, use `--solver auto`. Otherwise raise `--max-steps`",
            _ => "shorten the run, damp or remove the fastest mode, or raise `--max-steps`",
        };
        Diagnostic::error(Code::Limit, message).with_hint(hint).into()
    }

    fn explain_stall(&mut self) -> Failure {
        let machine = &mut *self.machine.borrow_mut();
        let recent = self.trouble.take().filter(|(step, _)| step + 50 > machine.stats.accepted_steps);
        let is_moderate = |states: &[f64]| are_finite(states) && states.iter().all(|state| state.abs() < 1e120);
        if let Some((time, states)) = machine.trouble.take().or(recent.map(|trouble| trouble.1))
            && is_moderate(&states)
        {
            machine.load(time, &states);
            return machine.blame_rates();
        }
        self.runaway(machine)
    }

    /// Names the state that changes fastest for its size.
    fn runaway(&self, machine: &mut Machine) -> Failure {
        let mut rates = self.states.clone();
        machine.rates(self.time, &self.states, &mut rates);
        let peaks = &self.tuner.sizes.peaks;
        let haste = |state: usize| (rates[state] / (peaks[state] + f64::MIN_POSITIVE)).abs();
        let is_huge = |state: usize| peaks[state] > 1e120;
        let states = 0..rates.len();
        let state =
            states.max_by(|&a, &b| is_huge(a).cmp(&is_huge(b)).then(haste(a).total_cmp(&haste(b)))).unwrap_or(0);
        let (name, value, when) = (self.program.state_name(state), self.states[state], at_time(self.time));
        let is_fixed = self.tuner.method.fixed_order().is_some();
        let (message, hint) = if is_huge(state)
            || (!is_fixed && value * rates[state] > 0.0 && value.abs() >= peaks[state])
        {
            let hint = match is_fixed {
                true => "the model is unstable, or the step is too long for it",
                false => "look for a sign that turns a loss into a gain, or for positive feedback",
            };
            (format!("`{name}` grows without bound at {when}"), hint)
        } else if is_fixed {
            (format!("the step from {when} has no solution; `{name}` changes fastest there"), "use a shorter `--step`")
        } else {
            let message = format!("the steps shrink to nothing at {when}, where `{name}` changes fastest");
            (message, "look for a law that has a pole or a gap at this point")
        };
        Diagnostic::error(Code::NotFinite, message).naming(self.program.owner(state)).with_hint(hint).into()
    }
}
