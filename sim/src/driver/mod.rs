//! Drives one run: smooth segments, separated by event instants at which all discrete changes happen.
//!
//! An *edge* is a time event, whose time is known in advance. A *crossing* is a state event, which has to be located.

mod accuracy;
mod chatter;
mod checkpoints;
mod course;
pub mod cycle;
mod delays;
pub mod free_run;
mod instant;
mod jump;
mod limits;
mod locate;
mod modes;
mod prepare;
mod ranges;
mod record;
pub mod row_refiner;
mod stability;
mod start;

use halfarrow_model::diagnostic::Code;

pub use self::accuracy::run_checked;
use self::chatter::ChatterDetector;
use self::checkpoints::{Checkpoints, target_error};
use self::instant::EventSchedule;
use self::limits::ProgressCheck;
use self::locate::RootFinder;
use self::modes::ModeChanges;
pub use self::prepare::check_settings;
use self::record::Recorder;
use self::stability::StabilityCheck;
pub use self::start::{Start, run_to, set_initial_values};
use crate::instance::ModelInstance;
use crate::instance::switching::time_resolution;
use crate::numeric::{are_finite, largest, spectrum};
use crate::program::Program;
use crate::solver::{GuardStatus, Integrator, Interpolant, StepFailure};
use crate::{Failure, Progress, Run, Settings, Solver};

/// A state that reaches this size is taken to diverge.
const DIVERGENCE_LIMIT: f64 = 1e120;
/// In a segment shorter than this fraction of the time, rounding in the time can matter.
const BRIEF_SEGMENT: f64 = 1e-9;
/// A recovery step beyond the stability limit of Euler's method may move a state by only this fraction of its peak.
const MAX_RECOVERY_CHANGE: f64 = 1e-6;

#[derive(Clone)]
pub struct Driver<'p> {
    /// Between steps it holds the point that the run has reached.
    pub instance: ModelInstance<'p>,
    pub time: f64,
    /// Whether an event has ended the run.
    pub is_over: bool,
    pub recorder: Recorder<'p>,
    program: &'p Program<'p>,
    settings: Settings,
    integrator: Integrator<'p>,
    root_finder: RootFinder,
    schedule: EventSchedule,
    chatter: ChatterDetector,
    /// Present if the model has ideal switches.
    modes: Option<Box<ModeChanges<'p>>>,
    checkpoints: Option<Checkpoints>,
    stability: StabilityCheck,
    progress_check: ProgressCheck,
    /// The length of the run, which sets the scale of time.
    span: f64,
    /// The next time at which something is known to change, once the segment has begun.
    edge: Option<f64>,
    segment_start: f64,
    /// For this long after an event instant that changed nothing, the guards are ignored. Rounding can keep a guard
    /// just short of the point where it was found to cross.
    guard_holdoff: f64,
    last_holdoff: f64,
    /// Whether an input has been set from outside since the last instant.
    has_new_inputs: bool,
    located_count: usize,
    /// How often the states have jumped.
    jump_count: usize,
    /// The number of the last step that met rates which were not finite, and the time and states at which it did.
    failed_point: Option<(usize, (f64, Vec<f64>))>,
    /// The time of the method's last failure, and the number of retries there.
    failures: (f64, i32),
    /// Buffers for the event iteration.
    scratch: instant::Scratch,
}

impl<'p> Driver<'p> {
    /// Advances to `target`, including the events at that time. False if the run was cancelled.
    pub fn advance(&mut self, target: f64, progress: Progress) -> Result<bool, Failure> {
        /// Progress is reported after this many steps.
        const STEPS_PER_REPORT: usize = 32;
        /// It is also reported after this fraction of the run.
        const FRACTION_PER_REPORT: f64 = 0.02;
        let mut reported = (0, f64::NEG_INFINITY);
        while self.time < target && !self.is_over {
            self.step(target, |_, _| ())?;
            let count = self.instance.stats.accepted_steps;
            let done = self.time / self.span;
            if count >= reported.0 + STEPS_PER_REPORT || done >= reported.1 + FRACTION_PER_REPORT {
                reported = (count, done);
                if !progress(done) {
                    return Ok(false);
                }
            }
        }
        Ok(true)
    }

    pub fn span(&self) -> f64 {
        self.span
    }

    /// Before an input is set from outside: notes the dependent integrals as they are, for the jump that may follow.
    pub fn prepare_for_new_inputs(&mut self) {
        if !std::mem::replace(&mut self.has_new_inputs, true) {
            self.instance.update_dependents();
        }
    }

    /// Goes through the instant in which inputs were set, if any were.
    pub fn take_new_inputs(&mut self) -> Result<(), Failure> {
        if self.has_new_inputs && !self.is_over { self.instant() } else { Ok(()) }
    }

    /// Makes the run this long, for one whose end is not known beforehand.
    pub fn set_span(&mut self, span: f64) {
        (self.span, self.chatter.span, self.integrator.options.span, self.edge) = (span, span, span, None);
    }

    /// Takes one step towards `target`, and handles the event instant that may end it. `observe` is called before that
    /// instant, with the fraction of the step that is valid.
    #[inline]
    fn step(&mut self, target: f64, observe: impl FnOnce(&mut Self, f64)) -> Result<(), Failure> {
        let edge = match self.edge {
            Some(edge) => edge,
            None => self.begin_segment()?,
        };
        let is_in_holdoff = self.guard_holdoff > 0.0;
        let edge = if is_in_holdoff { self.time + self.guard_holdoff } else { edge };
        let ends_at_edge = edge <= target + time_resolution(target);
        let limit = if edge < target - time_resolution(target) { edge } else { target };
        delays::limit_next_step(&self.instance, &mut self.integrator, [self.time, self.span], &self.settings);
        let guards = match self.integrator.advance(&mut self.instance, limit, is_in_holdoff) {
            Ok(guards) => guards,
            Err(StepFailure) => return self.recover(limit),
        };
        if let Some(point) = self.instance.failed_point.take() {
            self.failed_point = Some((self.instance.stats.accepted_steps, point));
        }
        let crossing = match guards {
            _ if !self.settings.locate_events => {
                self.schedule.is_overdue(&mut self.instance, &mut self.integrator).then_some(1.0)
            }
            GuardStatus::Crossed => Some(1.0),
            GuardStatus::Unsearched if !is_in_holdoff => self.find_crossing(),
            GuardStatus::Unsearched | GuardStatus::Clear => None,
        };
        let instance = &mut self.instance;
        let integrator = &mut self.integrator;
        let crossing = match self.program.delays.any_varies && !instance.histories.is_empty() {
            true => delays::follow_varying(instance, integrator, crossing.unwrap_or(1.0))?.or(crossing),
            false => crossing,
        };
        if crossing.is_none() {
            self.chatter.check_rebounds(instance, integrator)?;
        }
        let end_theta = crossing.unwrap_or(1.0);
        self.time = integrator.step.time(end_theta);
        self.recorder.record(instance, integrator, end_theta)?;
        if let Some(checkpoints) = &mut self.checkpoints {
            let numbers = self.modes.as_ref().map(|modes| modes.selector.numbers());
            checkpoints.record(instance, integrator, (end_theta, self.jump_count), numbers);
        }
        delays::remember(instance, integrator, self.time, &self.settings)?;
        observe(self, end_theta);
        self.integrator.load(&mut self.instance, end_theta, Interpolant::Plain);
        self.check_step(edge)?;
        if edge - self.segment_start < BRIEF_SEGMENT * edge && self.time >= edge && !is_in_holdoff {
            self.check_brief_segment();
        }
        if crossing.is_some() || (self.time >= limit && ends_at_edge) { self.instant() } else { Ok(()) }
    }

    /// The fraction of the last step at which a guard first crosses by more than the solver's noise.
    #[inline]
    fn find_crossing(&mut self) -> Option<f64> {
        let Self { instance, integrator, root_finder, chatter, .. } = self;
        let crossing = root_finder.first_crossing(instance, integrator, chatter.has_rebounds());
        let is_stale = root_finder.has_used_a_band(instance);
        if integrator.is_exact() || !(is_stale || crossing.is_some()) {
            return crossing;
        }
        integrator.load(instance, 1.0, Interpolant::Plain);
        if is_stale {
            chatter.set_bands(instance, integrator);
        }
        let has_widened = crossing.is_some()
            && !chatter.has_rebounds()
            && chatter.widen_bands_at_asymptotes(instance, integrator, root_finder);
        if is_stale || has_widened {
            root_finder.first_crossing(instance, integrator, chatter.has_rebounds())
        } else {
            crossing
        }
    }

    /// Restarts the integrator from the loaded point, and returns the time of the next edge.
    #[inline]
    fn begin_segment(&mut self) -> Result<f64, Failure> {
        let edge = self.next_edge();
        self.integrator.restart(&mut self.instance)?;
        self.chatter.set_bands(&mut self.instance, &self.integrator);
        (self.edge, self.segment_start) = (Some(edge), self.time);
        Ok(edge)
    }

    /// Warns if rounding in the time can noticeably change the effect of a very short segment between two edges. On
    /// entry the instance holds the end of that segment.
    #[cold]
    fn check_brief_segment(&mut self) {
        let instance = &mut self.instance;
        let program = self.program;
        let rates = instance.values(&program.rates);
        let rounding = 0.5 * (self.time.next_up() - self.time);
        let promised = target_error(program);
        let is_moved =
            |(state, rate): (usize, &f64)| rate.abs() * rounding > promised * self.integrator.tolerances.swing(state);
        let length = self.time - self.segment_start;
        let diagnostics = &mut self.recorder.run.diagnostics;
        if self.settings.solver == Solver::Auto
            && rates.iter().enumerate().any(is_moved)
            && diagnostics.iter().all(|earlier| earlier.code != Code::Approximate)
        {
            diagnostics.push(accuracy::brief_pulse(self.time, length, rounding));
        }
    }

    /// On entry the instance holds the end of a step.
    #[inline]
    fn check_step(&mut self, edge: f64) -> Result<(), Failure> {
        let instance = &mut self.instance;
        if let Some(course) = &mut self.recorder.run.course {
            course.note_step(instance, &self.integrator, [edge, self.span]);
        }
        if self.settings.solver.fixed_order().is_some() {
            self.recorder.run.diagnostics.extend(self.stability.check(instance, &self.settings));
        } else if largest(instance.states().iter().copied()) > DIVERGENCE_LIMIT {
            return Err(self.divergence_error());
        }
        self.check_step_limit()
    }

    /// Tries to get past a failed step. Where a branch of an algebraic loop's solutions ends, the steps shrink to
    /// nothing; after a tiny Euler step the loop can jump to another branch.
    fn recover(&mut self, limit: f64) -> Result<(), Failure> {
        /// The first such step, as a fraction of the time. Each retry is a hundred times longer.
        const RECOVERY_STEP: f64 = 1e-12;
        const MAX_TRIES: i32 = 3;
        let instance = &mut self.instance;
        let program = self.program;
        self.integrator.load(instance, 1.0, Interpolant::Plain);
        let recovery_step = |tries: i32| RECOVERY_STEP * 100_f64.powi(tries) * self.time.max(RECOVERY_STEP * self.span);
        let tries = if self.time - self.failures.0 > recovery_step(MAX_TRIES) { 0 } else { self.failures.1 + 1 };
        self.failures = (self.time, tries);
        if program.dae.is_none() || self.settings.solver.fixed_order().is_some() || tries >= MAX_TRIES {
            return Err(self.explain_failure());
        }
        let later = (self.time + recovery_step(tries)).min(limit);
        let before = instance.states().to_vec();
        let rates = instance.values(&program.rates);
        let states = Vec::from_iter(before.iter().zip(rates).map(|(state, rate)| state + (later - self.time) * rate));
        let is_near = |state: usize| {
            (states[state] - before[state]).abs() <= MAX_RECOVERY_CHANGE * self.integrator.tolerances.peak(state)
        };
        let is_stable = (later - self.time) * self.integrator.fastest_rate() < 1.0;
        if !are_finite(&states) || !(is_stable || (0..states.len()).all(is_near)) {
            return Err(self.explain_failure());
        }
        program.slacks.iter().filter(|slack| slack.1.is_none()).for_each(|slack| instance.set(slack.0, 0.0));
        instance.load(later, &states);
        self.time = later;
        self.instant()?;
        self.guard_holdoff = 0.0;
        Ok(())
    }

    /// Writes the last row, and all that is known only at the end.
    fn finish(&mut self) -> Result<(), Failure> {
        self.share_ranges();
        let instance = &mut self.instance;
        let program = self.program;
        if let Some(checkpoints) = &mut self.checkpoints {
            checkpoints.finish(instance, &self.integrator, self.modes.as_mut().map(|modes| &mut modes.selector));
        }
        self.recorder.run.diagnostics.extend(self.modes.iter_mut().flat_map(|modes| modes.range_warnings()));
        self.recorder
            .run
            .diagnostics
            .extend(self.integrator.unstable_equilibrium().map(accuracy::unstable_equilibrium));
        // A study keeps no statistics, and the modes can cost as much as a short run.
        if program.measures.is_empty() && self.settings.points > 1 {
            let mut jacobian = vec![0.0; program.jacobian.pattern.columns.len()];
            instance.state_jacobian(&mut jacobian);
            let modes = spectrum::modes(&program.jacobian.pattern, &jacobian);
            let fastest = largest(modes.iter().map(|mode| mode.norm()));
            let ratio = fastest * largest(modes.iter().map(|mode| 1.0 / mode.norm()));
            instance.stats.fastest_rate = fastest.is_normal().then_some(fastest);
            instance.stats.stiffness_ratio = ratio.is_normal().then_some(ratio.max(1.0));
        }
        if let Some(course) = &mut self.recorder.run.course {
            course.peaks = (0..program.system.order).map(|state| self.integrator.tolerances.peak(state)).collect();
            course.swings = (0..program.system.order).map(|state| self.integrator.tolerances.swing(state)).collect();
        }
        if self.edge.is_some() && program.dae.is_some() && instance.stats.accepted_steps > 0 {
            // Nothing has jumped since the last step, so its end can be corrected like any other row.
            self.integrator.load(instance, 1.0, Interpolant::Corrected);
        }
        self.recorder.finish(instance, &self.integrator, &self.settings)
    }

    /// Runs to the stop time, and returns the result.
    fn complete(&mut self, progress: Progress) -> Run {
        let outcome = match self.advance(self.span, progress) {
            Ok(true) => self.finish(),
            Ok(false) => {
                self.recorder.run.is_cancelled = true;
                Ok(())
            }
            Err(failure) => Err(failure),
        };
        let mut run = std::mem::take(&mut self.recorder.run);
        run.diagnostics.extend(outcome.err().map(|failure| *failure));
        Run { stats: std::mem::take(&mut self.instance.stats), ..run }
    }
}
