//! The exact solution of a model that is linear between its switchings.
//!
//! The rates w obey w' = A·w, so the change in the states is the integral of exp(A·t)·w, and constant terms never enter
//! a matrix. In a mode that is not stiff, a step is the Taylor series of that integral, and the guards are polynomials
//! in time. In a stiff mode, a step first takes *strides*, each by one entry from a table of matrix exponentials, for
//! as long as no guard can cross. The Taylor series then finishes it.

mod guards;
mod mode;

use rustc_hash::FxHashMap;

use self::guards::GuardMargins;
use self::mode::{LinearMode, TAYLOR_REACH};
use super::limiter::FeatureLimiter;
use super::tolerance::Tolerances;
use super::{GuardStatus, Options, STRETCH, Step, StepFailure};
use crate::Failure;
use crate::instance::ModelInstance;
use crate::numeric::are_finite;
use crate::numeric::polynomial::Polynomials;
use crate::program::Program;
use crate::program::linear::Linear;

/// The fewest steps in a run. A step's rounding is relative to the values at its start, so a long decay needs several.
/// They also let the run report its progress.
const MIN_STEPS: f64 = 32.0;
/// The same where the waveform is sampled within the steps, which then also date what the audit finds.
const MIN_RESOLVED_STEPS: f64 = 100.0;
/// Where the waveform is not sampled, a step may always span this many of the fastest time constants.
const FREE_TIME_CONSTANTS: f64 = 3.0;
/// The most strides in one step.
const MAX_STRIDES: usize = 512;
/// The same where the waveform is sampled within the steps: two radians of the fastest live mode.
const MAX_RESOLVED_STRIDES: usize = 4;
/// The most states for a table of exponentials, if the states decide the mode.
const MAX_TABULATED_WITH_GUARDS: usize = 64;
/// The same if they do not.
const MAX_TABULATED: usize = 200;
/// Without a table, a run that spans more of its fastest time constants than this is left to the numerical methods.
const MAX_TAYLOR_STIFFNESS: f64 = 2e4;
/// The cache of modes holds at most about this many numbers.
const MAX_CACHED: usize = 20_000_000;
/// When a state has decayed to this fraction of its peak, the rounding in the peak is a billionth of what is left.
const DEEP_DECAY: f64 = 1e-7;
/// Just above the size at which the driver ends a run as diverging.
const HUGE: f64 = 1e121;

#[derive(Clone)]
pub struct ExactStepper<'p> {
    pub step: Step,
    /// Whether a state has decayed so far that rounding could show. A long step's rounding is relative to the values at
    /// its start.
    pub has_deep_decay: bool,
    linear: &'p Linear,
    modes: Vec<LinearMode>,
    known: FxHashMap<Vec<u64>, usize>,
    key: Vec<u64>,
    current: usize,
    uses_table: bool,
    /// When the mode began.
    switched_at: f64,
    /// The results of [`Linear::values`]. `has_values` says whether they belong to the end of the last step.
    values: Vec<f64>,
    has_values: bool,
    margins: GuardMargins,
    readings: Vec<[f64; 2]>,
    /// The states at the two ends of the step, and at a point within it.
    first: Vec<f64>,
    last: Vec<f64>,
    point: Vec<f64>,
    /// At the start of the step, after the accepted strides, and after a trial stride: the integral of w since the
    /// start, followed by w.
    start: Vec<f64>,
    reached: Vec<f64>,
    trial: Vec<f64>,
    /// The Taylor series that finishes the step. `series_span` has its offset within the step, and its length.
    series: Polynomials,
    series_span: (f64, f64),
    spare_series: Polynomials,
}

impl<'p> ExactStepper<'p> {
    pub fn new(program: &Program, linear: &'p Linear) -> Self {
        let zeros = vec![0.0; program.system.order];
        Self {
            step: Step::default(),
            has_deep_decay: false,
            linear,
            modes: vec![],
            known: FxHashMap::default(),
            key: vec![],
            current: 0,
            uses_table: false,
            switched_at: 0.0,
            values: vec![0.0; linear.values.results.len()],
            has_values: false,
            margins: GuardMargins::default(),
            readings: vec![],
            first: zeros.clone(),
            point: zeros.clone(),
            last: zeros,
            start: vec![],
            reached: vec![],
            trial: vec![],
            series: Polynomials::default(),
            series_span: (0.0, 0.0),
            spare_series: Polynomials::default(),
        }
    }

    /// False if the instance's present mode is both too large and too stiff, or if rounding would spoil its solution.
    #[inline]
    pub fn restart(&mut self, instance: &mut ModelInstance, options: &Options) -> Result<bool, Failure> {
        self.key.clear();
        self.key.extend(self.linear.key.iter().map(|&slot| instance.get(slot).to_bits()));
        let known = self.known.get(&self.key).copied();
        self.current = known.unwrap_or_else(|| self.add_mode(instance));
        (self.switched_at, self.step.to) = (instance.time(), instance.time());
        self.last.copy_from_slice(instance.states());
        if !self.read_values(instance) {
            return Err(instance.diagnose_rates());
        }
        let mode = &mut self.modes[self.current];
        let size = mode.size() as f64;
        let stiffness = mode.fastest_rate * options.span;
        let is_small = mode.size()
            <= if instance.program.guards.results.is_empty() { MAX_TABULATED } else { MAX_TABULATED_WITH_GUARDS };
        // Compares the cost of the series over the whole run with that of building the table and reading rows from it.
        let is_cheaper = stiffness * mode.matrix.values.len() as f64 > 10.0 * size * size * (size + 10.0);
        self.uses_table = is_small && (is_cheaper || stiffness > MAX_TAYLOR_STIFFNESS);
        Ok(if self.uses_table {
            known.is_some() || !(mode.rings_too_long(options.span) || mode.loses_a_slow_mode(options.span))
        } else {
            stiffness <= MAX_TAYLOR_STIFFNESS
        })
    }

    /// Whether the steps must resolve the waveform, and every function of it.
    #[inline]
    pub fn must_resolve_waveform(&self, options: &Options) -> bool {
        options.is_sampled || !self.linear.has_guards
    }

    /// Whether the run has met several modes, and one of them has an eigenvalue that grows noticeably within `span`.
    pub fn can_grow(&self, span: f64) -> bool {
        self.modes.len() > 1 && self.modes.iter().any(|mode| mode.grows(span))
    }

    /// Whether every mode met so far is contractive in the norm of the stored energy. This overwrites the instance's
    /// states.
    pub fn contracts(&self, instance: &mut ModelInstance, span: f64) -> bool {
        let program = instance.program;
        let order = self.first.len();
        let mut energy = |state: usize, value: f64| {
            (0..order).for_each(|other| instance.set_integral(other, if other == state { value } else { 0.0 }));
            instance.run(&program.energies);
            instance.results(&program.energies).sum::<f64>()
        };
        let curvature = |state: usize| energy(state, 1.0) - 2.0 * energy(state, 0.0) + energy(state, -1.0);
        order <= MAX_TABULATED && {
            let weights = Vec::from_iter((0..order).map(curvature));
            self.modes.iter().all(|mode| mode.contracts(&weights, span))
        }
    }

    pub fn has_started(&self) -> bool {
        !self.modes.is_empty()
    }

    pub fn fastest_rate(&self) -> f64 {
        self.modes.get(self.current).map_or(0.0, |mode| mode.fastest_rate)
    }

    #[inline]
    pub fn advance(
        &mut self,
        instance: &mut ModelInstance,
        limit: f64,
        ignores_guards: bool,
        (options, tolerances, limiter): (&Options, &mut Tolerances, &mut FeatureLimiter),
    ) -> Result<GuardStatus, StepFailure> {
        let from = self.step.to;
        let order = self.first.len();
        if !self.has_values {
            instance.load(from, &self.last);
            self.read_values(instance).then_some(()).ok_or(StepFailure)?;
        }
        (self.has_values, self.step.from) = (false, from);
        std::mem::swap(&mut self.first, &mut self.last);
        let mode = &self.modes[self.current];
        self.start.clear();
        self.start.resize(mode.size(), 0.0);
        self.start.extend_from_slice(&self.values[..order]);
        self.start.extend(mode.generators.iter().map(|generator| self.values[order + generator]));
        let guards = if ignores_guards { &[] } else { &self.values[order + self.linear.generator_count..] };
        self.margins.start(instance, (&mode.guards, guards), (&self.start[mode.size()..], from), tolerances);

        let is_resolved = self.must_resolve_waveform(options);
        let part = options.span / if is_resolved { MIN_RESOLVED_STEPS } else { MIN_STEPS };
        let part = if is_resolved { part } else { part.max(FREE_TIME_CONSTANTS / self.fastest_rate()) };
        let longest = options.longest.min(part).max(from.next_up() - from);
        let mut most = if limit - from <= STRETCH * longest { limit - from } else { longest };
        let is_crossed = loop {
            let (length, is_crossed) = self.solve(most, is_resolved);
            // The step must end at a time that floating point can represent, and not before the crossing.
            let to = if length >= limit - from { limit } else { from + length };
            let to = if to <= from || (is_crossed && to - from < length) { to.next_up().min(limit) } else { to };
            self.step = Step { from, to, length: to - from };
            if !is_resolved {
                break is_crossed;
            }
            let step = self.step;
            let excess_ratio = limiter.excess_ratio(instance, |instance, theta| {
                instance.load(step.time(theta), self.read(theta * step.length))
            });
            if excess_ratio <= 1.0 || step.length <= crate::instance::switching::time_resolution(from) {
                limiter.accept(instance);
                break is_crossed;
            }
            most = step.length * (0.9 / excess_ratio).max(0.1);
        };
        self.read(self.step.length);
        std::mem::swap(&mut self.last, &mut self.point);
        if !are_finite(&self.last) {
            self.last.clone_from(&self.first);
            self.step.to = from;
            return Err(StepFailure);
        }
        tolerances.note_values(&self.last);
        let has_deep_decay =
            |state: usize| self.last[state].abs() < self.first[state].abs().min(DEEP_DECAY * tolerances.peak(state));
        self.has_deep_decay = self.has_deep_decay || (!is_crossed && (0..order).any(has_deep_decay));
        Ok(match is_crossed {
            true => GuardStatus::Crossed,
            false if self.linear.has_guards => GuardStatus::Clear,
            false => GuardStatus::Unsearched,
        })
    }

    #[inline]
    pub fn states(&mut self, theta: f64) -> &[f64] {
        if theta >= 1.0 { &self.last } else { self.read(theta * self.step.length) }
    }

    /// The states' polynomials, and their argument at this point, if the point is in the series.
    pub fn polynomials(&self, theta: f64) -> Option<(&Polynomials, f64)> {
        let (begins, length) = self.series_span;
        (theta * self.step.length >= begins && length > 0.0)
            .then(|| (&self.series, (theta * self.step.length - begins) / length))
    }

    fn add_mode(&mut self, instance: &mut ModelInstance) -> usize {
        /// What a mode keeps besides its table, in numbers for each entry of its matrix.
        const OVERHEAD: usize = 4;
        let count = self.modes.len();
        if count.is_power_of_two() || count.is_multiple_of(64) {
            let sizes = self.modes.iter().map(|mode| mode.table_size() + OVERHEAD * (mode.matrix.values.len() + 256));
            if sizes.sum::<usize>() > MAX_CACHED {
                self.modes.clear();
                self.known.clear();
            }
        }
        self.known.insert(self.key.clone(), self.modes.len());
        self.modes.push(LinearMode::new(instance, self.linear));
        self.modes.len() - 1
    }

    #[inline]
    fn read_values(&mut self, instance: &mut ModelInstance) -> bool {
        instance.stats.evaluations += 1;
        instance.run(&self.linear.values);
        self.values.iter_mut().zip(instance.results(&self.linear.values)).for_each(|(value, result)| *value = result);
        self.has_values = true;
        are_finite(&self.values[..self.first.len()])
    }

    /// Advances by `most`, or to the first crossing of a guard. Returns the length, and whether it ends at a crossing.
    #[inline]
    fn solve(&mut self, most: f64, is_resolved: bool) -> (f64, bool) {
        let size = self.modes[self.current].size();
        let fastest_rate = self.modes[self.current].fastest_rate;
        self.reached.clone_from(&self.start);
        self.trial.resize(2 * size, 0.0);
        self.margins.rewind();
        let mut reach = if is_resolved { 2.0 } else { TAYLOR_REACH } / fastest_rate;
        let mut elapsed = 0.0;
        if self.uses_table && most > 0.4 * reach {
            let needs_series;
            // This compiles the strides for the widest vectors that the processor has. The results are the same.
            (elapsed, needs_series) = pulp::Arch::new().dispatch(
                #[inline(always)]
                || self.stride(most, is_resolved),
            );
            reach = if needs_series { self.modes[self.current].base } else { 0.0 };
        }
        let length = reach.min(most - elapsed);
        self.series_span = (elapsed, length);
        if length <= 0.0 {
            return (elapsed, false);
        }
        let mode = &self.modes[self.current];
        let (change, rates) = self.reached.split_at_mut(size);
        change.iter_mut().zip(&self.first).for_each(|(change, first)| *change += first);
        mode.taylor(change, rates, length, &mut self.series, &mut self.trial[..size]);
        match self.margins.first_crossing(&mode.guards, &self.series) {
            Some(theta) => (elapsed + theta * length, true),
            None => (if length == most - elapsed { most } else { elapsed + length }, false),
        }
    }

    /// Takes strides from the table while no guard can cross, and leaves the result in `reached`. Returns the time
    /// covered, and whether the series must continue from there.
    #[inline(always)]
    fn stride(&mut self, most: f64, is_resolved: bool) -> (f64, bool) {
        let mode = &mut self.modes[self.current];
        let age = self.step.from - self.switched_at;
        let size = mode.size();
        let is_watched = is_resolved || !self.margins.is_empty();
        // A crossing is known to lie before `bracket`.
        let mut elapsed = 0.0;
        let mut ceiling = f64::INFINITY;
        let mut bracket = f64::INFINITY;
        let mut strides = 0;
        while strides < if is_resolved { MAX_RESOLVED_STRIDES } else { MAX_STRIDES } {
            let resolving =
                if is_watched { mode.resolving_interval(age + elapsed).max(mode.base) } else { f64::INFINITY };
            let to_crossing =
                if bracket.is_finite() { self.margins.time_left().min(0.75 * (bracket - elapsed)) } else { bracket };
            let Some(level) = mode.level_within(resolving.min(ceiling).min(most - elapsed).min(to_crossing)) else {
                return (elapsed, true);
            };
            let interval = mode.interval(level);
            if is_resolved && elapsed > 0.0 && interval > 4.0 * elapsed {
                // Whatever samples the waveform would miss the end of a transient at the start of so long a step.
                break;
            }
            mode.propagate(level, &self.reached, &mut self.trial);
            let is_moderate = self.trial[..size].iter().all(|change| change.abs() < HUGE);
            mode.read_guards(&self.trial, &mut self.readings);
            match self.margins.stride(&self.readings, interval).filter(|_| is_moderate) {
                Some(true) => {
                    std::mem::swap(&mut self.reached, &mut self.trial);
                    self.margins.accept();
                    (elapsed, ceiling) = (elapsed + interval, 2.0 * ceiling);
                    strides += usize::from(bracket.is_infinite());
                }
                Some(false) => ceiling = 0.5 * interval,
                None => bracket = elapsed + interval,
            }
        }
        (elapsed, false)
    }

    /// The states at a time after the start of the step.
    #[inline]
    fn read(&mut self, offset: f64) -> &[f64] {
        /// A series is still accurate slightly beyond its end.
        const OVERSHOOT: f64 = 1.01;
        let (begins, length) = self.series_span;
        if !self.uses_table || (offset >= begins && offset - begins <= OVERSHOOT * length && length > 0.0) {
            self.series.evaluate((offset - begins) / length, &mut self.point);
            return &self.point;
        }
        let mode = &mut self.modes[self.current];
        let size = mode.size();
        let mut left = offset;
        self.reached.clone_from(&self.start);
        while let Some(level) = mode.level_within(left) {
            mode.propagate(level, &self.reached, &mut self.trial);
            std::mem::swap(&mut self.reached, &mut self.trial);
            left -= mode.interval(level);
        }
        let (change, rates) = self.reached.split_at(size);
        mode.taylor(change, rates, left, &mut self.spare_series, &mut self.trial[..size]);
        self.point
            .iter_mut()
            .zip(&self.first)
            .zip(&self.trial)
            .for_each(|((state, first), change)| *state = first + change);
        &self.point
    }
}
