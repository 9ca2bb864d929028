//! One run: smooth segments, with an instant of discrete changes between each two.

mod accuracy;
mod chatter;
mod checkpoints;
pub mod coast;
mod delays;
mod envelope;
mod instant;
mod limits;
mod locate;
mod prepare;
mod ranges;
mod record;
mod stability;
mod start;

use halfarrow_model::diagnostic::Code;

use self::chatter::ChatterDetector;
use self::checkpoints::{Checkpoints, PROMISED};
use self::instant::Calendar;
use self::limits::Pace;
use self::locate::Locator;
pub use self::prepare::check_settings;
use self::record::Recorder;
use self::stability::StabilityCheck;
pub use self::start::{Start, after_start, set_initial_values};
use crate::instance::ModelInstance;
use crate::instance::latch::resolution;
use crate::numeric::{are_finite, largest, spectrum};
use crate::program::Program;
use crate::solver::{Detail, Guards, Integrator, StepFailure};
use crate::{Failure, Progress, Run, Settings, Solver};

/// A state of this size has no bound.
const RUNAWAY: f64 = 1e120;
/// Rounding in the time can matter to a segment that is a smaller part of it than this.
const BRIEF: f64 = 1e-9;

#[derive(Clone)]
pub struct Driver<'p> {
    /// Between steps it holds the point that the run has got to.
    pub instance: ModelInstance<'p>,
    pub time: f64,
    /// Whether an event has ended the run.
    pub is_over: bool,
    pub recorder: Recorder<'p>,
    program: &'p Program<'p>,
    settings: Settings,
    integrator: Integrator<'p>,
    locator: Locator,
    calendar: Calendar,
    chatter: ChatterDetector,
    checkpoints: Option<Checkpoints>,
    stability: StabilityCheck,
    pace: Pace,
    /// The length of the run, which sets the scale of time.
    span: f64,
    /// The next time at which something is known to change, once the segment has begun.
    edge: Option<f64>,
    segment_start: f64,
    /// For so long after an instant that changed nothing, no guard is watched. Rounding can keep a guard just short of
    /// where it was found to cross.
    blind: f64,
    last_blind: f64,
    /// Whether an input has been set from outside since the last instant.
    has_new_inputs: bool,
    located_count: usize,
    /// How often the states have jumped.
    jump_count: usize,
    /// The number of the last step that met rates with no value, and where it met them.
    trouble: Option<(usize, (f64, Vec<f64>))>,
    /// When the method last failed, and how often it has there.
    failures: (f64, i32),
    /// Room for the work of an instant.
    scratch: instant::Scratch,
}

impl<'p> Driver<'p> {
    /// Goes on to `target`, and through all that happens then. False if it was cancelled.
    pub fn advance(&mut self, target: f64, progress: Progress) -> Result<bool, Failure> {
        /// The progress is told after this many steps, or this part of the run.
        const BETWEEN_REPORTS: (usize, f64) = (32, 0.02);
        let mut reported = (0, f64::NEG_INFINITY);
        while self.time < target && !self.is_over {
            self.step(target, |_, _| ())?;
            let count = self.instance.stats.accepted_steps;
            let done = self.time / self.span;
            if count >= reported.0 + BETWEEN_REPORTS.0 || done >= reported.1 + BETWEEN_REPORTS.1 {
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
            self.instance.follow_states();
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

    /// One step towards `target`, and the instant that may end it. `observe` is shown the step before that instant,
    /// with the part of it that counts.
    #[inline]
    fn step(&mut self, target: f64, observe: impl FnOnce(&mut Self, f64)) -> Result<(), Failure> {
        let edge = match self.edge {
            Some(edge) => edge,
            None => self.begin_segment()?,
        };
        let is_blind = self.blind > 0.0;
        let edge = if is_blind { self.time + self.blind } else { edge };
        let ends_at_edge = edge <= target + resolution(target);
        let limit = if edge < target - resolution(target) { edge } else { target };
        delays::limit_next_step(&self.instance, &mut self.integrator, self.time, &self.settings);
        let guards = match self.integrator.advance(&mut self.instance, limit, is_blind) {
            Ok(guards) => guards,
            Err(StepFailure) => return self.recover(limit),
        };
        if let Some(point) = self.instance.trouble.take() {
            self.trouble = Some((self.instance.stats.accepted_steps, point));
        }
        let crossing = match guards {
            _ if !self.settings.locate_events => {
                self.calendar.is_overdue(&mut self.instance, &mut self.integrator).then_some(1.0)
            }
            Guards::Crossed => Some(1.0),
            Guards::Unsearched if !is_blind => self.find_crossing(),
            Guards::Unsearched | Guards::Clear => None,
        };
        let instance = &mut self.instance;
        let integrator = &mut self.integrator;
        if crossing.is_none() {
            self.chatter.check_return(instance, integrator)?;
        }
        let reach = crossing.unwrap_or(1.0);
        self.time = integrator.step.time(reach);
        self.recorder.record(instance, integrator, reach)?;
        self.checkpoints
            .iter_mut()
            .for_each(|checkpoints| checkpoints.record(instance, integrator, reach, self.jump_count));
        delays::remember(instance, integrator, self.time, &self.settings)?;
        observe(self, reach);
        self.integrator.load(&mut self.instance, reach, Detail::Quick);
        self.check_step(edge)?;
        if edge - self.segment_start < BRIEF * edge && self.time >= edge && !is_blind {
            self.check_brief_segment();
        }
        if crossing.is_some() || (self.time >= limit && ends_at_edge) { self.instant() } else { Ok(()) }
    }

    /// The part of the last step at which a guard first crosses by more than the solver's noise.
    #[inline]
    fn find_crossing(&mut self) -> Option<f64> {
        let Self { instance, integrator, locator, chatter, .. } = self;
        let crossing = locator.first_crossing(instance, integrator, chatter.expects_return());
        let is_stale = locator.has_used_a_band(instance);
        if integrator.is_exact() || !(is_stale || crossing.is_some()) {
            return crossing;
        }
        integrator.load(instance, 1.0, Detail::Quick);
        if is_stale {
            chatter.set_bands(instance, integrator);
        }
        let is_excused =
            crossing.is_some() && !chatter.expects_return() && chatter.excuse_asymptotes(instance, integrator, locator);
        if is_stale || is_excused {
            locator.first_crossing(instance, integrator, chatter.expects_return())
        } else {
            crossing
        }
    }

    /// Starts the integrator from the point that the instance holds, and gives the segment's edge.
    #[inline]
    fn begin_segment(&mut self) -> Result<f64, Failure> {
        let edge = self.next_edge();
        self.integrator.restart(&mut self.instance)?;
        self.chatter.set_bands(&mut self.instance, &self.integrator);
        (self.edge, self.segment_start) = (Some(edge), self.time);
        Ok(edge)
    }

    /// The instance holds the end of a segment between two edges, whose length is only as good as the time's last digit.
    #[cold]
    fn check_brief_segment(&mut self) {
        let instance = &mut self.instance;
        let program = self.program;
        let rates = instance.values(&program.rates);
        let rounding = 0.5 * (self.time.next_up() - self.time);
        let promised = PROMISED[usize::from(program.is_piecewise_linear)];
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

    /// The instance holds the end of a step.
    #[inline]
    fn check_step(&mut self, edge: f64) -> Result<(), Failure> {
        let instance = &mut self.instance;
        if let Some(course) = &mut self.recorder.run.course {
            course.note_step(instance, &self.integrator, [edge, self.span]);
        }
        if self.settings.solver.fixed_order().is_some() {
            self.recorder.run.diagnostics.extend(self.stability.check(instance, &self.settings));
        } else if largest(instance.states().iter().copied()) > RUNAWAY {
            return Err(self.runaway());
        }
        self.check_pace()
    }

    /// Where the branch of an algebraic loop ends, the steps shrink to nothing. A moment later the loop has jumped.
    fn recover(&mut self, limit: f64) -> Result<(), Failure> {
        /// The first moment, as a part of the time. Each of a few more is a hundred times longer.
        const MOMENT: f64 = 1e-12;
        const MOST_TRIES: i32 = 3;
        let instance = &mut self.instance;
        let program = self.program;
        self.integrator.load(instance, 1.0, Detail::Quick);
        let moment = |tries: i32| MOMENT * 100_f64.powi(tries) * self.time.max(MOMENT * self.span);
        let tries = if self.time - self.failures.0 > moment(MOST_TRIES) { 0 } else { self.failures.1 + 1 };
        self.failures = (self.time, tries);
        if program.dae.is_none() || self.settings.solver.fixed_order().is_some() || tries >= MOST_TRIES {
            return Err(self.explain_failure());
        }
        let later = (self.time + moment(tries)).min(limit);
        let before = instance.states().to_vec();
        let rates = instance.values(&program.rates);
        let states = Vec::from_iter(before.iter().zip(rates).map(|(state, rate)| state + (later - self.time) * rate));
        let is_near =
            |state: usize| (states[state] - before[state]).abs() <= 1e-6 * self.integrator.tolerances.peak(state);
        let is_stable = (later - self.time) * self.integrator.fastest_rate() < 1.0;
        if !are_finite(&states) || !(is_stable || (0..states.len()).all(is_near)) {
            return Err(self.explain_failure());
        }
        program.slacks.iter().filter(|slack| slack.1.is_none()).for_each(|slack| instance.set(slack.0, 0.0));
        instance.load(later, &states);
        self.time = later;
        self.instant()?;
        self.blind = 0.0;
        Ok(())
    }

    /// Writes the last row, and all that is known only at the end.
    fn finish(&mut self) -> Result<(), Failure> {
        let instance = &mut self.instance;
        let program = self.program;
        self.checkpoints.iter_mut().for_each(|checkpoints| checkpoints.finish(instance, &self.integrator));
        self.recorder.run.diagnostics.extend(self.integrator.unstable_rest().map(accuracy::unstable_rest));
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
            // Nothing has jumped since the last step, so its end can be read as closely as any other row.
            self.integrator.load(instance, 1.0, Detail::Full);
        }
        self.recorder.finish(instance, &self.integrator, &self.settings)
    }

    /// Goes on to the stop time, and gives what came of it.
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
