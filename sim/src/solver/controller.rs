//! Step-size control for the numerical methods, and under `auto` the choice between the explicit and the implicit one.
//!
//! A step is accepted if its error is within the tolerance, it passes over no feature of a function, and it resolves
//! every growing mode.

use super::bdf::Bdf;
use super::explicit::Tsitouras;
use super::fixed::{self, Fixed};
use super::implicit::IterationMatrix;
use super::limiter::FeatureLimiter;
use super::modes::Modes;
use super::radau::Radau;
use super::sdirk::Sdirk;
use super::singularities::Regularisation;
use super::tolerance::Tolerances;
use super::{Attempt, ErrorEstimate, Interpolant, Options, STRETCH, Step, StepFailure};
use crate::instance::ModelInstance;
use crate::instance::switching::time_resolution;
use crate::numeric::are_finite;
use crate::numeric::polynomial::Polynomials;
use crate::{Failure, Solver};

/// The next step is this fraction of the one that would just meet the tolerance.
const SAFETY: f64 = 0.9;
/// The least ratio of a step to the one before.
const MIN_GROWTH: f64 = 0.1;
/// The greatest ratio of a step to the one before.
const MAX_GROWTH: f64 = 4.0;
/// A step of this fraction of the run is accepted whatever its error, since a start such as √t has the same relative
/// error at every step size.
const MIN_STEP: f64 = 1e-24;
/// The first step is at most this fraction of the run.
const FIRST_STEP_OF_RUN: f64 = 1e-3;
/// The first step is at most this fraction of the fastest time constant.
const FIRST_STEP_OF_TIME_CONSTANT: f64 = 0.1;
/// The forgetting factor, for each step, on the recent change that sets a variable's tolerance.
const HIGH_ORDER_MEMORY: f64 = 0.6;
/// The same for BDF and SDIRK, whose steps are shorter.
const LOW_ORDER_MEMORY: f64 = 0.95;
/// The model is linearised again after at most this many steps.
const STEPS_PER_LINEARISATION: usize = 16;
/// An implicit method also linearises it at least this many times in a run.
const LINEARISATIONS_PER_RUN: f64 = 32.0;
/// An explicit step that spans more of the fastest time constants than this is limited by stability, since accuracy
/// alone keeps it well below.
const STIFF_STEP: f64 = 0.9;
/// An implicit step that spans fewer of the fastest time constants than this is not worth its cost.
const NON_STIFF_STEP: f64 = 2.0;
/// A deviation that is just below rounding becomes visible after growing for this many time constants.
const VISIBLE_GROWTH: f64 = 25.0;
/// A transient that is too fast for the time to resolve ends within this many steps. More steps at one time mean a
/// pole, or the edge of a law's domain.
const MAX_STEPS_AT_ONE_TIME: usize = 600;
/// The time has visibly advanced once it has moved by this many times its resolution.
const VISIBLE_ADVANCE: f64 = 100.0;

#[derive(Clone)]
enum Method<'p> {
    Explicit(Tsitouras),
    Radau(Box<Radau<'p>>),
    Bdf(Box<Bdf<'p>>),
    Sdirk(Box<Sdirk<'p>>),
    Fixed(Box<Fixed<'p>>, Solver),
}

#[derive(Clone)]
pub struct StepController<'p> {
    /// The variables within the last step, and at its end.
    pub dense: Polynomials,
    pub new: Vec<f64>,
    /// The length to try next.
    pub proposed_length: f64,
    pub modes: Modes,
    /// The time at which an equilibrium, reached exactly through rounding, was first found to be unstable.
    pub unstable_equilibrium: Option<f64>,
    /// Whether a state has decayed below the level down to which its relative error is controlled.
    pub has_deep_decay: bool,
    /// Whether a mode has been growing since then.
    pub has_regrowth: bool,
    method: Method<'p>,
    /// The method to change to before the next step.
    next_method: Option<Solver>,
    /// The end of the last step, as an unevaluated sum of two numbers, so that a fast transient late in a long run can
    /// be resolved.
    time: [f64; 2],
    length: f64,
    /// Whether no step of this segment has been through the error test yet.
    is_first_attempt: bool,
    old: Vec<f64>,
    rates: Vec<f64>,
    point: [Vec<f64>; 2],
    singularities: Regularisation,
    /// The step count and the time at which the model is next linearised.
    next_linearisation: (usize, f64),
    /// How many stiffness tests in a row have favoured the other method.
    stiffness_votes: usize,
    /// How many it takes to leave the implicit method.
    votes_needed: usize,
    clock_advance: ClockAdvance,
    /// A step this short is accepted whatever its error.
    shortest: f64,
}

/// The last step at which the time visibly advanced, or the step size doubled.
#[derive(Clone, Copy, Default)]
struct ClockAdvance {
    time: f64,
    length: f64,
    steps_since: usize,
}

type Context<'a> = (&'a Options, &'a mut Tolerances, &'a mut FeatureLimiter);

impl<'p> Method<'p> {
    fn new(instance: &ModelInstance<'p>, solver: Solver) -> Self {
        let program = instance.program;
        let matrix = || IterationMatrix::new(program);
        match solver {
            Solver::Auto | Solver::Exact if program.dae.is_some() => Self::new(instance, Solver::Radau),
            Solver::Auto | Solver::Exact | Solver::Rk45 => Self::Explicit(Tsitouras::new(program.system.order)),
            Solver::Radau => Self::Radau(Box::new(Radau::new(matrix()))),
            Solver::Bdf => Self::Bdf(Box::new(Bdf::new(matrix()))),
            Solver::Sdirk => Self::Sdirk(Box::new(Sdirk::new(matrix()))),
            Solver::Euler | Solver::BackwardEuler | Solver::Trapezoid | Solver::Rk4 => {
                Self::Fixed(Box::new(Fixed::new(program, solver)), solver)
            }
        }
    }

    fn matrix(&mut self) -> Option<&mut IterationMatrix<'p>> {
        match self {
            Self::Radau(method) => Some(&mut method.matrix),
            Self::Bdf(method) => Some(&mut method.matrix),
            Self::Sdirk(method) => Some(&mut method.matrix),
            Self::Explicit(_) | Self::Fixed(..) => None,
        }
    }
}

impl<'p> StepController<'p> {
    pub fn new(instance: &mut ModelInstance<'p>, options: &Options) -> Self {
        let program = instance.program;
        let mut method = Method::new(instance, options.solver);
        instance.keeps_valid_unknowns = method.matrix().is_some();
        let zeros =
            vec![0.0; if instance.keeps_valid_unknowns { program.variable_count() } else { program.system.order }];
        let mut modes = Modes::new(instance);
        let mut singularities = Regularisation::new(program);
        if options.solver.fixed_order().is_none() {
            singularities.restart(instance, options.span);
            modes.linearise(instance);
        }
        Self {
            dense: Polynomials::default(),
            proposed_length: (FIRST_STEP_OF_RUN * options.span).min(FIRST_STEP_OF_TIME_CONSTANT / modes.fastest_rate),
            modes,
            unstable_equilibrium: None,
            has_deep_decay: false,
            has_regrowth: false,
            method,
            next_method: None,
            time: [0.0; 2],
            length: 0.0,
            is_first_attempt: true,
            singularities,
            next_linearisation: (0, 0.0),
            stiffness_votes: 0,
            votes_needed: 4,
            clock_advance: ClockAdvance::default(),
            shortest: f64::INFINITY,
            point: [zeros.clone(), zeros.clone()],
            old: zeros.clone(),
            rates: zeros.clone(),
            new: zeros,
        }
    }

    pub fn solver(&self) -> Solver {
        match self.method {
            Method::Explicit(_) => Solver::Rk45,
            Method::Radau(_) => Solver::Radau,
            Method::Bdf(_) => Solver::Bdf,
            Method::Sdirk(_) => Solver::Sdirk,
            Method::Fixed(_, solver) => solver,
        }
    }

    pub fn restart(
        &mut self,
        instance: &mut ModelInstance<'p>,
        tolerances: &mut Tolerances,
        span: f64,
    ) -> Result<(), Failure> {
        let program = instance.program;
        let time = instance.time();
        let (states, algebraic) = self.new.split_at_mut(program.system.order);
        states.copy_from_slice(instance.states());
        instance.solve_algebraic();
        if !matches!(self.method, Method::Fixed(..)) {
            self.singularities.restart(instance, span);
        }
        if let Some(dae) = program.dae.as_ref().filter(|_| !algebraic.is_empty())
            && !instance.evaluate(&dae.values, algebraic)
        {
            return Err(instance.diagnose_algebraic());
        }
        if !instance.rates(time, &self.new, &mut self.rates) {
            return Err(instance.diagnose_rates());
        }
        instance.failed_point = None;
        tolerances.note_values(&self.new);
        tolerances.forget_changes();
        (self.time, self.clock_advance.length) = ([time, 0.0], 0.0);
        self.forget_past();
        Ok(())
    }

    fn forget_past(&mut self) {
        self.is_first_attempt = true;
        self.method.matrix().into_iter().for_each(IterationMatrix::forget_slopes);
        match &mut self.method {
            Method::Radau(radau) => radau.restart(),
            Method::Bdf(bdf) => bdf.restart(),
            Method::Explicit(pair) => pair.forget_roundings(),
            Method::Sdirk(_) | Method::Fixed(..) => {}
        }
    }

    pub fn advance(
        &mut self,
        instance: &mut ModelInstance<'p>,
        limit: f64,
        context: Context,
    ) -> Result<Step, StepFailure> {
        let (options, tolerances, limiter) = context;
        let from = self.time[0];
        std::mem::swap(&mut self.old, &mut self.new);
        if let Method::Fixed(..) = self.method {
            let to = fixed::next_time(from, options.longest, limit);
            self.length = to - from;
            self.attempt(instance, tolerances, 0, false).ok_or(StepFailure)?;
            tolerances.note_values(&self.new);
            self.time = [to, 0.0];
            return Ok(Step { from, to, length: self.length });
        }
        self.change_method(instance);
        let mut is_last = self.find_step(instance, limit, (options, tolerances, limiter));
        if is_last.is_err() && options.solver == Solver::Auto && self.solver() == Solver::Rk45 {
            (self.next_method, self.proposed_length) = (Some(Solver::Radau), FIRST_STEP_OF_RUN * options.span);
            self.change_method(instance);
            is_last = self.find_step(instance, limit, (options, tolerances, limiter));
        }
        let is_last = is_last.inspect_err(|_| self.new.clone_from(&self.old))?;

        let takes_short_steps = matches!(self.method, Method::Bdf(_) | Method::Sdirk(_));
        self.is_first_attempt = false;
        tolerances.note_step(
            &self.old,
            &self.new,
            if takes_short_steps { LOW_ORDER_MEMORY } else { HIGH_ORDER_MEMORY },
        );
        match &mut self.method {
            Method::Explicit(pair) => self.rates.copy_from_slice(pair.last_rates()),
            Method::Sdirk(sdirk) => self.rates.copy_from_slice(sdirk.last_rates()),
            Method::Radau(radau) => radau.accept(&self.dense, self.length),
            Method::Bdf(bdf) => bdf.accept(&self.old, self.length),
            Method::Fixed(..) => {}
        }
        let elapsed = self.time[1] + self.length;
        let to = if is_last { limit } else { (from + elapsed).min(limit) };
        self.time = [to, if is_last { 0.0 } else { elapsed - (to - from) }];
        if !instance.program.slacks.is_empty() {
            instance.load_variables(to, &self.new);
            tolerances.write_uncertainty(&self.new, &mut instance.uncertainty);
            self.singularities.fit(instance, &tolerances.allowed[..self.new.len()]);
        }
        self.clock_advance.steps_since += 1;
        if to - self.clock_advance.time > VISIBLE_ADVANCE * time_resolution(to)
            || self.length > 2.0 * self.clock_advance.length
        {
            self.clock_advance = ClockAdvance { time: to, length: self.length, steps_since: 0 };
        }
        if self.length > MIN_STEP * options.span {
            self.shortest = f64::INFINITY;
        }
        Ok(Step { from, to, length: self.length })
    }

    #[inline]
    pub fn load(
        &mut self,
        instance: &mut ModelInstance<'p>,
        time: f64,
        theta: f64,
        (detail, tolerances): (Interpolant, &Tolerances),
    ) {
        /// In steps of fewer of the fastest time constants than this, the interpolant serves a guard as it is.
        const VERY_STIFF_STEP: f64 = 100.0;
        if theta >= 1.0
            && (detail == Interpolant::Plain || instance.program.dae.is_none() || self.method.matrix().is_none())
        {
            return instance.load_variables(time, &self.new);
        }
        let [values, slopes] = &mut self.point;
        self.dense.evaluate(theta, values);
        let stiffness = self.length * self.modes.fastest_rate;
        let is_wanted = match detail {
            Interpolant::Plain => stiffness > VERY_STIFF_STEP,
            Interpolant::Corrected => stiffness > NON_STIFF_STEP || instance.program.dae.is_some(),
        };
        if let Some(matrix) = self.method.matrix().filter(|_| is_wanted && theta > 0.0) {
            self.dense.slopes(theta, slopes);
            slopes.iter_mut().for_each(|slope| *slope /= self.length);
            matrix.project(instance, time, values, slopes, tolerances);
        }
        instance.load_variables(time, values);
    }

    fn change_method(&mut self, instance: &mut ModelInstance<'p>) {
        if let Some(solver) = self.next_method.take() {
            self.method = Method::new(instance, solver);
            instance.rates(self.time[0], &self.old, &mut self.rates);
            self.stiffness_votes = 0;
        }
    }

    /// Shortens the step until it is accepted, and returns whether it reaches the limit.
    fn find_step(
        &mut self,
        instance: &mut ModelInstance<'p>,
        limit: f64,
        context: Context,
    ) -> Result<bool, StepFailure> {
        let (options, tolerances, limiter) = context;
        if self.clock_advance.steps_since > MAX_STEPS_AT_ONE_TIME {
            self.clock_advance.steps_since = 0;
            return Err(StepFailure);
        }
        let left = (limit - self.time[0]) - self.time[1];
        let mut rejections = 0;
        let mut failures = 0;
        let mut has_guessed_floors = false;
        loop {
            let shortest = self.shortest.min(MIN_STEP * options.span);
            let wanted = self.proposed_length.min(self.modes.longest_step).max(shortest).min(options.longest);
            let is_last = left <= STRETCH * wanted;
            self.length = if is_last { left } else { wanted.min(0.5 * left) };
            let is_shortest = wanted <= shortest;
            let shrink = match self.attempt(instance, tolerances, failures, is_shortest) {
                None if is_shortest => {
                    // A diode across 5 V and an empty capacitor begins with a time constant of 1e-74 s.
                    instance.load_variables(self.time[0], &self.old);
                    self.modes.linearise(instance);
                    let first = FIRST_STEP_OF_TIME_CONSTANT / self.modes.fastest_rate;
                    if !(self.clock_advance.length == 0.0 && first.is_normal() && first < shortest) {
                        return Err(StepFailure);
                    }
                    (self.shortest, failures) = (FIRST_STEP_OF_RUN * first, 0);
                    first / self.length
                }
                None => {
                    failures += 1;
                    0.5_f64.powi(failures.min(6) as i32)
                }
                Some(estimate) if estimate.error > 1.0 && !is_shortest => {
                    // The error may be that of a state which is only starting to move, and has no scale yet.
                    if std::mem::take(&mut self.is_first_attempt) && self.method.matrix().is_some() {
                        tolerances.note_start_scales(&self.new);
                    }
                    if rejections > failures || instance.stats.accepted_steps == 0 {
                        self.find_floors(instance, options, tolerances);
                        has_guessed_floors = true;
                    }
                    (SAFETY * estimate.growth()).max(MIN_GROWTH.powi(1 + rejections as i32 / 3))
                }
                Some(_) if std::mem::take(&mut has_guessed_floors) => {
                    // Floors that were taken from a rejected step could be far too high, so find them again.
                    self.find_floors(instance, options, tolerances);
                    self.next_linearisation.0 = 0;
                    continue;
                }
                Some(estimate) => match self.excess(instance, (options, tolerances, limiter)) {
                    excess if excess > 1.0 && !is_shortest => (SAFETY / excess).max(MIN_GROWTH),
                    _ => {
                        let most = if rejections > 0 { 1.0 } else { MAX_GROWTH };
                        let hold_step = if let Method::Bdf(bdf) = &mut self.method {
                            bdf.hold_step(SAFETY * estimate.growth())
                        } else {
                            SAFETY * estimate.growth()
                        };
                        let growth = hold_step.min(SAFETY * limiter.accept(instance));
                        // A step that was cut short by a time event says little about the size of the next.
                        let next = if self.length < wanted && growth >= most { wanted } else { 0.0 };
                        self.proposed_length = next.max(self.length * growth.clamp(MIN_GROWTH, most));
                        return Ok(is_last);
                    }
                },
            };
            self.proposed_length = self.length * shrink;
            rejections += 1;
            instance.stats.rejected_steps += 1;
        }
    }

    fn attempt(
        &mut self,
        instance: &mut ModelInstance<'p>,
        tolerances: &mut Tolerances,
        failures: usize,
        is_shortest: bool,
    ) -> Option<ErrorEstimate> {
        let old = &self.old[..];
        let rates = &self.rates[..];
        let new = &mut self.new[..];
        let dense = &mut self.dense;
        let start = self.time;
        let length = self.length;
        let attempt =
            &mut Attempt { instance, tolerances, start, length, old, rates, new, dense, failures, is_shortest };
        let estimate = match &mut self.method {
            Method::Explicit(pair) => pair.attempt(attempt),
            Method::Radau(radau) => radau.attempt(attempt),
            Method::Bdf(bdf) => bdf.attempt(attempt),
            Method::Sdirk(sdirk) => sdirk.attempt(attempt),
            Method::Fixed(fixed, _) => fixed.attempt(attempt).map(|()| ErrorEstimate { error: 0.0, order: 1 }),
        };
        estimate.filter(|_| are_finite(&self.new))
    }

    fn find_floors(&mut self, instance: &mut ModelInstance<'p>, options: &Options, tolerances: &mut Tolerances) {
        /// A state with no restoring term is assumed to keep its rate for this many steps.
        const STEPS_AHEAD: f64 = 1000.0;
        let horizon = options.span.min(STEPS_AHEAD * self.length);
        self.modes.find_floors(instance, [&self.old, &self.new], horizon, tolerances);
    }

    /// The factor by which the step is too long for the functions' features and the growing modes. Up to 1 it is
    /// acceptable. This also linearises the model when that is due.
    fn excess(&mut self, instance: &mut ModelInstance<'p>, (options, tolerances, limiter): Context) -> f64 {
        let [start, elapsed] = self.time;
        let length = self.length;
        let excess_ratio = limiter.excess_ratio(instance, |instance, theta| {
            self.dense.evaluate(theta, &mut self.point[0]);
            instance.load_variables(start + (elapsed + theta * length), &self.point[0]);
        });
        if excess_ratio > 1.0 && length > time_resolution(start) {
            return excess_ratio;
        }
        if self.overshoots_switching_point(instance, options, tolerances) {
            return MAX_GROWTH;
        }
        let count = instance.stats.accepted_steps;
        let end = start + length;
        let is_implicit = self.method.matrix().is_some();
        if count < self.next_linearisation.0 && !(is_implicit && end > self.next_linearisation.1) {
            return 0.0;
        }
        instance.load_variables(end, &self.new);
        self.modes.linearise(instance);
        self.find_floors(instance, options, tolerances);
        self.has_deep_decay |= tolerances.deeply_decayed_states(&self.new).next().is_some();
        // A model that is exactly at an equilibrium stays there, so its growing modes need not limit the step.
        if is_implicit && self.old != self.new {
            self.modes.find_growth(instance, options.span);
            if length > 2.0 * self.modes.longest_step {
                return length / self.modes.longest_step;
            }
        } else {
            if self.old == self.new && self.unstable_equilibrium.is_none() && tolerances.has_moved() {
                self.modes.find_growth(instance, options.span);
                self.unstable_equilibrium =
                    (self.modes.fastest_growth * (options.span - start) > VISIBLE_GROWTH).then_some(start);
            }
            if self.has_deep_decay {
                self.modes.find_growth(instance, options.span);
            }
            self.modes.longest_step = f64::INFINITY;
        }
        self.has_regrowth |= self.has_deep_decay && self.modes.fastest_growth > 0.0;
        tolerances.note_peaks();
        self.next_linearisation =
            (count + (count + 1).min(STEPS_PER_LINEARISATION), end + options.span / LINEARISATIONS_PER_RUN);
        if options.solver == Solver::Auto && instance.program.dae.is_none() {
            self.detect_stiffness(instance, options.span - end);
        }
        0.0
    }

    /// Whether a law that is held past its switching point has carried a state far beyond any true value. The tolerance
    /// would grow with that state, and leave the valid part of the step without error control.
    fn overshoots_switching_point(
        &mut self,
        instance: &mut ModelInstance<'p>,
        options: &Options,
        tolerances: &Tolerances,
    ) -> bool {
        /// "Far" is this many times the state's largest magnitude so far.
        const FAR_MULTIPLE: f64 = 30.0;
        /// A step under this fraction of the run is too short to be worth splitting.
        const MIN_SPLIT_STEP: f64 = 1e-12;
        let program = instance.program;
        let is_far =
            |state: usize| self.new[state].abs() > FAR_MULTIPLE * tolerances.peak(state).max(tolerances.swing(state));
        if program.guards.results.is_empty()
            || self.length < MIN_SPLIT_STEP * options.span
            || !(0..program.system.order).any(is_far)
        {
            return false;
        }
        let mut has_crossed = |theta: f64| {
            self.dense.evaluate(theta, &mut self.point[0]);
            instance.load_variables(self.time[0] + theta * self.length, &self.point[0]);
            instance.run(&program.guards);
            (program.timed_count..program.switches.len()).any(|switch| instance.is_violated(switch))
        };
        has_crossed(1.0) && !has_crossed(MIN_SPLIT_STEP * options.span / self.length)
    }

    fn detect_stiffness(&mut self, instance: &ModelInstance, left: f64) {
        /// A change of method is not worth making for fewer steps.
        const MIN_STEPS: f64 = 50.0;
        let is_explicit = self.solver() == Solver::Rk45;
        let mut stiffness = self.length * self.modes.fastest_rate;
        if stiffness <= NON_STIFF_STEP
            && (self.stiffness_votes > 0
                || instance.stats.accepted_steps % (4 * STEPS_PER_LINEARISATION) < STEPS_PER_LINEARISATION)
        {
            stiffness = stiffness.max(self.length * self.modes.spectral_radius(instance));
        }
        let favours_other = if is_explicit { stiffness > STIFF_STEP } else { stiffness < NON_STIFF_STEP };
        self.stiffness_votes =
            if favours_other && left.abs() > MIN_STEPS * self.length { self.stiffness_votes + 1 } else { 0 };
        if is_explicit && self.stiffness_votes >= 2 {
            self.next_method = Some(Solver::Radau);
        } else if !is_explicit && self.stiffness_votes >= self.votes_needed {
            self.next_method = Some(Solver::Rk45);
            self.votes_needed *= 2;
        }
    }
}
