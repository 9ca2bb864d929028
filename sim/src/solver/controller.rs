//! Chooses the steps of the stepping methods, and under `auto` the method.
//!
//! A step is accepted if its error is within the tolerance, it resolves every function, and it resolves every mode
//! that grows.

use super::bdf::Bdf;
use super::explicit::Tsitouras;
use super::fixed::{self, Fixed};
use super::implicit::IterationMatrix;
use super::modes::Modes;
use super::radau::Radau;
use super::resolution::Resolution;
use super::sdirk::Sdirk;
use super::tolerance::Tolerances;
use super::verticals::Verticals;
use super::{Attempt, Detail, Options, Outcome, Step, StepFailure};
use crate::instance::ModelInstance;
use crate::instance::latch::resolution;
use crate::numeric::are_finite;
use crate::numeric::polynomial::Polynomials;
use crate::{Failure, Solver};

/// The next step is this part of what would just meet the tolerance,
const SAFETY: f64 = 0.9;
/// and within these factors of the last.
const GROWTH: [f64; 2] = [0.1, 4.0];
/// A step of this part of the run is accepted whatever its error, since a start such as √t looks the same at every scale.
const SHORTEST: f64 = 1e-24;
/// The first step, as a part of the run or of the fastest time constant.
const FIRST: [f64; 2] = [1e-3, 0.1];
/// How much of a change is remembered after a step, by the methods of high order and by the others.
const MEMORY: [f64; 2] = [0.6, 0.95];
/// The modes are looked at after this many steps, and this many times in a run at least.
const STEPS_PER_LOOK: usize = 16;
const LOOKS_PER_RUN: f64 = 32.0;
/// Accuracy keeps explicit steps well under this many of the fastest time constants. Longer ones are held by stability.
const STIFF: f64 = 0.9;
/// Implicit steps that are under this many gain nothing for their cost.
const NOT_STIFF: f64 = 2.0;
/// A motion that was just beneath rounding shows after growing for this many time constants.
const GROWN: f64 = 25.0;
/// A transient that is too quick for the clock is over within this many steps. More mean a pole, or the end of a law.
const MOST_STEPS_AT_ONE_TIME: usize = 600;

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
    pub wanted: f64,
    pub modes: Modes,
    /// When a rest that rounding had made exact was first seen to be unstable.
    pub unstable_rest: Option<f64>,
    /// Whether a state has sunk out of sight, and whether a mode has grown since.
    pub has_sunk: bool,
    pub has_regrowth: bool,
    method: Method<'p>,
    /// The one to change to before the next step.
    next_method: Option<Solver>,
    /// The end of the last step, as a sum of two numbers, so that a fast transient late in a long run can be resolved.
    time: [f64; 2],
    length: f64,
    /// Whether no step of this segment has yet had its error judged.
    is_first_attempt: bool,
    old: Vec<f64>,
    rates: Vec<f64>,
    point: [Vec<f64>; 2],
    verticals: Verticals,
    /// The count of steps and the time at which to look at the modes again.
    next_look: (usize, f64),
    /// How many looks in a row have favoured the other method, and how many it takes to leave the implicit one.
    votes: usize,
    patience: usize,
    headway: Headway,
    /// A step this short is accepted whatever its error.
    shortest: f64,
}

/// When the clock last moved or the steps last doubled.
#[derive(Clone, Copy, Default)]
struct Headway {
    time: f64,
    length: f64,
    steps_since: usize,
}

type Context<'a> = (&'a Options, &'a mut Tolerances, &'a mut Resolution);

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
        instance.trusts_unknowns = method.matrix().is_some();
        let zeros = vec![0.0; if instance.trusts_unknowns { program.variable_count() } else { program.system.order }];
        let mut modes = Modes::new(instance);
        let mut verticals = Verticals::new(program);
        if options.solver.fixed_order().is_none() {
            verticals.restart(instance, options.span);
            modes.linearise(instance);
        }
        Self {
            dense: Polynomials::default(),
            wanted: (FIRST[0] * options.span).min(FIRST[1] / modes.fastest_rate),
            modes,
            unstable_rest: None,
            has_sunk: false,
            has_regrowth: false,
            method,
            next_method: None,
            time: [0.0; 2],
            length: 0.0,
            is_first_attempt: true,
            verticals,
            next_look: (0, 0.0),
            votes: 0,
            patience: 4,
            headway: Headway::default(),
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
            self.verticals.restart(instance, span);
        }
        if let Some(dae) = program.dae.as_ref().filter(|_| !algebraic.is_empty())
            && !instance.evaluate(&dae.values, algebraic)
        {
            return Err(instance.blame_algebraic());
        }
        if !instance.rates(time, &self.new, &mut self.rates) {
            return Err(instance.blame_rates());
        }
        instance.trouble = None;
        tolerances.note_values(&self.new);
        tolerances.forget_changes();
        (self.time, self.headway.length) = ([time, 0.0], 0.0);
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
        let (options, tolerances, resolution) = context;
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
        let mut is_last = self.find_step(instance, limit, (options, tolerances, resolution));
        if is_last.is_err() && options.solver == Solver::Auto && self.solver() == Solver::Rk45 {
            (self.next_method, self.wanted) = (Some(Solver::Radau), FIRST[0] * options.span);
            self.change_method(instance);
            is_last = self.find_step(instance, limit, (options, tolerances, resolution));
        }
        let is_last = is_last.inspect_err(|_| self.new.clone_from(&self.old))?;

        let takes_short_steps = matches!(self.method, Method::Bdf(_) | Method::Sdirk(_));
        self.is_first_attempt = false;
        tolerances.note_step(&self.old, &self.new, MEMORY[usize::from(takes_short_steps)]);
        match &mut self.method {
            Method::Explicit(pair) => self.rates.copy_from_slice(pair.last_rates()),
            Method::Sdirk(sdirk) => self.rates.copy_from_slice(sdirk.last_rates()),
            Method::Radau(radau) => radau.accept(&self.dense, self.length),
            Method::Bdf(bdf) => bdf.accept(&self.old, self.length),
            Method::Fixed(..) => {}
        }
        let gone = self.time[1] + self.length;
        let to = if is_last { limit } else { (from + gone).min(limit) };
        self.time = [to, if is_last { 0.0 } else { gone - (to - from) }];
        if !instance.program.slacks.is_empty() {
            instance.load_variables(to, &self.new);
            tolerances.write_uncertainty(&self.new, &mut instance.uncertainty);
            self.verticals.fit(instance, &tolerances.allowed[..self.new.len()]);
        }
        self.headway.steps_since += 1;
        if to - self.headway.time > 100.0 * self::resolution(to) || self.length > 2.0 * self.headway.length {
            self.headway = Headway { time: to, length: self.length, steps_since: 0 };
        }
        if self.length > SHORTEST * options.span {
            self.shortest = f64::INFINITY;
        }
        Ok(Step { from, to, length: self.length })
    }

    #[inline]
    pub fn load(
        &mut self,
        instance: &mut ModelInstance<'p>,
        time: f64,
        along: f64,
        (detail, tolerances): (Detail, &Tolerances),
    ) {
        /// In steps of fewer of the fastest time constants than this, the interpolant serves a guard as it is.
        const VERY_STIFF: f64 = 100.0;
        if along >= 1.0 && (detail == Detail::Quick || instance.program.dae.is_none() || self.method.matrix().is_none())
        {
            return instance.load_variables(time, &self.new);
        }
        let [values, slopes] = &mut self.point;
        self.dense.evaluate(along, values);
        let stiffness = self.length * self.modes.fastest_rate;
        let is_wanted = match detail {
            Detail::Quick => stiffness > VERY_STIFF,
            Detail::Full => stiffness > NOT_STIFF || instance.program.dae.is_some(),
        };
        if let Some(matrix) = self.method.matrix().filter(|_| is_wanted && along > 0.0) {
            self.dense.slopes(along, slopes);
            slopes.iter_mut().for_each(|slope| *slope /= self.length);
            matrix.project(instance, time, values, slopes, tolerances);
        }
        instance.load_variables(time, values);
    }

    fn change_method(&mut self, instance: &mut ModelInstance<'p>) {
        if let Some(solver) = self.next_method.take() {
            self.method = Method::new(instance, solver);
            instance.rates(self.time[0], &self.old, &mut self.rates);
            self.votes = 0;
        }
    }

    /// Shortens the step until it is accepted, and says whether it reaches the limit.
    fn find_step(
        &mut self,
        instance: &mut ModelInstance<'p>,
        limit: f64,
        context: Context,
    ) -> Result<bool, StepFailure> {
        let (options, tolerances, resolution) = context;
        if self.headway.steps_since > MOST_STEPS_AT_ONE_TIME {
            self.headway.steps_since = 0;
            return Err(StepFailure);
        }
        let left = (limit - self.time[0]) - self.time[1];
        let mut rejections = 0;
        let mut failures = 0;
        let mut has_guessed_floors = false;
        loop {
            let shortest = self.shortest.min(SHORTEST * options.span);
            let wanted = self.wanted.min(self.modes.longest_step).max(shortest).min(options.longest);
            let is_last = left <= 1.001 * wanted;
            self.length = if is_last { left } else { wanted.min(0.5 * left) };
            let is_shortest = wanted <= shortest;
            let shrink = match self.attempt(instance, tolerances, failures, is_shortest) {
                None if is_shortest => {
                    // A diode across 5 V and an empty capacitor begins with a time constant of 1e-74 s.
                    instance.load_variables(self.time[0], &self.old);
                    self.modes.linearise(instance);
                    let first = FIRST[1] / self.modes.fastest_rate;
                    if !(self.headway.length == 0.0 && first.is_normal() && first < shortest) {
                        return Err(StepFailure);
                    }
                    (self.shortest, failures) = (FIRST[0] * first, 0);
                    first / self.length
                }
                None => {
                    failures += 1;
                    0.5_f64.powi(failures.min(6) as i32)
                }
                Some(outcome) if outcome.error > 1.0 && !is_shortest => {
                    // The error may be that of a state which has only begun to move.
                    if std::mem::take(&mut self.is_first_attempt) && self.method.matrix().is_some() {
                        tolerances.note_prospects(&self.new);
                    }
                    if rejections > failures || instance.stats.accepted_steps == 0 {
                        self.find_floors(instance, options, tolerances);
                        has_guessed_floors = true;
                    }
                    (SAFETY * outcome.growth()).max(GROWTH[0].powi(1 + rejections as i32 / 3))
                }
                Some(_) if std::mem::take(&mut has_guessed_floors) => {
                    // Those from a step that was rejected could be far too high.
                    self.find_floors(instance, options, tolerances);
                    self.next_look.0 = 0;
                    continue;
                }
                Some(outcome) => match self.excess(instance, (options, tolerances, resolution)) {
                    excess if excess > 1.0 && !is_shortest => (SAFETY / excess).max(GROWTH[0]),
                    _ => {
                        let most = if rejections > 0 { 1.0 } else { GROWTH[1] };
                        let steady = if let Method::Bdf(bdf) = &mut self.method {
                            bdf.steady(SAFETY * outcome.growth())
                        } else {
                            SAFETY * outcome.growth()
                        };
                        let growth = steady.min(SAFETY * resolution.accept(instance));
                        // A step that was cut short by an edge says little about the next.
                        let next = if self.length < wanted && growth >= most { wanted } else { 0.0 };
                        self.wanted = next.max(self.length * growth.clamp(GROWTH[0], most));
                        return Ok(is_last);
                    }
                },
            };
            self.wanted = self.length * shrink;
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
    ) -> Option<Outcome> {
        let old = &self.old[..];
        let rates = &self.rates[..];
        let new = &mut self.new[..];
        let dense = &mut self.dense;
        let start = self.time;
        let length = self.length;
        let attempt =
            &mut Attempt { instance, tolerances, start, length, old, rates, new, dense, failures, is_shortest };
        let outcome = match &mut self.method {
            Method::Explicit(pair) => pair.attempt(attempt),
            Method::Radau(radau) => radau.attempt(attempt),
            Method::Bdf(bdf) => bdf.attempt(attempt),
            Method::Sdirk(sdirk) => sdirk.attempt(attempt),
            Method::Fixed(fixed, _) => fixed.attempt(attempt).map(|()| Outcome { error: 0.0, order: 1 }),
        };
        outcome.filter(|_| are_finite(&self.new))
    }

    fn find_floors(&mut self, instance: &mut ModelInstance<'p>, options: &Options, tolerances: &mut Tolerances) {
        /// A state that nothing holds back is taken to go on as it does for this many steps.
        const STEPS_AHEAD: f64 = 1000.0;
        let horizon = options.span.min(STEPS_AHEAD * self.length);
        self.modes.find_floors(instance, [&self.old, &self.new], horizon, tolerances);
    }

    /// How many times too long the step is for the functions and the modes.
    fn excess(&mut self, instance: &mut ModelInstance<'p>, (options, tolerances, resolution): Context) -> f64 {
        let [start, gone] = self.time;
        let length = self.length;
        let crowding = resolution.crowding(instance, |instance, along| {
            self.dense.evaluate(along, &mut self.point[0]);
            instance.load_variables(start + (gone + along * length), &self.point[0]);
        });
        if crowding > 1.0 && length > self::resolution(start) {
            return crowding;
        }
        if self.runs_off_its_piece(instance, options, tolerances) {
            return GROWTH[1];
        }
        let count = instance.stats.accepted_steps;
        let end = start + length;
        let is_implicit = self.method.matrix().is_some();
        if count < self.next_look.0 && !(is_implicit && end > self.next_look.1) {
            return 0.0;
        }
        instance.load_variables(end, &self.new);
        self.modes.linearise(instance);
        self.find_floors(instance, options, tolerances);
        self.has_sunk |= tolerances.sunk_states(&self.new).next().is_some();
        // What is exactly at rest stays so.
        if is_implicit && self.old != self.new {
            self.modes.find_growth(instance, options.span);
            if length > 2.0 * self.modes.longest_step {
                return length / self.modes.longest_step;
            }
        } else {
            if self.old == self.new && self.unstable_rest.is_none() && tolerances.has_moved() {
                self.modes.find_growth(instance, options.span);
                self.unstable_rest = (self.modes.fastest_growth * (options.span - start) > GROWN).then_some(start);
            }
            if self.has_sunk {
                self.modes.find_growth(instance, options.span);
            }
            self.modes.longest_step = f64::INFINITY;
        }
        self.has_regrowth |= self.has_sunk && self.modes.fastest_growth > 0.0;
        tolerances.note_peaks();
        self.next_look = (count + (count + 1).min(STEPS_PER_LOOK), end + options.span / LOOKS_PER_RUN);
        if options.solver == Solver::Auto && instance.program.dae.is_none() {
            self.vote(instance, options.span - end);
        }
        0.0
    }

    /// A law that is held past its switching point can carry a state far beyond any true value. The tolerance would grow
    /// with it, and the part of the step that counts be left without control.
    fn runs_off_its_piece(
        &mut self,
        instance: &mut ModelInstance<'p>,
        options: &Options,
        tolerances: &Tolerances,
    ) -> bool {
        /// As a multiple of the state's greatest size so far.
        const FAR: f64 = 30.0;
        /// What happens within this part of the run is too brief to be split.
        const BRIEF: f64 = 1e-12;
        let program = instance.program;
        let is_far = |state: usize| self.new[state].abs() > FAR * tolerances.peak(state).max(tolerances.swing(state));
        if program.guards.results.is_empty()
            || self.length < BRIEF * options.span
            || !(0..program.system.order).any(is_far)
        {
            return false;
        }
        let mut has_crossed = |along: f64| {
            self.dense.evaluate(along, &mut self.point[0]);
            instance.load_variables(self.time[0] + along * self.length, &self.point[0]);
            instance.run(&program.guards);
            (program.timed_count..program.switches.len()).any(|switch| instance.is_violated(switch))
        };
        has_crossed(1.0) && !has_crossed(BRIEF * options.span / self.length)
    }

    fn vote(&mut self, instance: &ModelInstance, left: f64) {
        /// A change of method is not worth making for fewer steps.
        const FEWEST_STEPS: f64 = 50.0;
        let is_explicit = self.solver() == Solver::Rk45;
        let mut stiffness = self.length * self.modes.fastest_rate;
        if stiffness <= NOT_STIFF
            && (self.votes > 0 || instance.stats.accepted_steps % (4 * STEPS_PER_LOOK) < STEPS_PER_LOOK)
        {
            stiffness = stiffness.max(self.length * self.modes.radius(instance));
        }
        let favours_other = if is_explicit { stiffness > STIFF } else { stiffness < NOT_STIFF };
        self.votes = if favours_other && left.abs() > FEWEST_STEPS * self.length { self.votes + 1 } else { 0 };
        if is_explicit && self.votes >= 2 {
            self.next_method = Some(Solver::Radau);
        } else if !is_explicit && self.votes >= self.patience {
            self.next_method = Some(Solver::Rk45);
            self.patience *= 2;
        }
    }
}
