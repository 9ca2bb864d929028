//! The exact solution of a model that is linear between its switchings.
//!
//! The rates obey w' = A·w, so the change in the states is the integral of exp(A·t)·w, and constant terms never enter
//! a matrix. Where a mode is not stiff, a step is the Taylor series of that, whose guards are polynomials. Where it is,
//! a step first strides along a table of exponentials for as long as no guard can cross, and the series ends it.

mod guards;
mod mode;

use rustc_hash::FxHashMap;

use self::guards::Margins;
use self::mode::{Mode, TAYLOR_REACH};
use super::resolution::Resolution;
use super::tolerance::Tolerances;
use super::{Guards, Options, Step, StepFailure};
use crate::Failure;
use crate::instance::ModelInstance;
use crate::numeric::are_finite;
use crate::numeric::polynomial::Polynomials;
use crate::program::Program;
use crate::program::linear::Linear;

/// A step's rounding is relative to where it began, so a long decay is taken in several. It also keeps a run's progress.
/// Where the waveform is followed, the steps also date what the audit finds.
const FEWEST_STEPS: [f64; 2] = [32.0, 100.0];
/// Otherwise a step may always span this many of the fastest time constants.
const SHORT: f64 = 3.0;
/// The most strides in a step, and the same where the waveform is followed: two radians.
const MOST_STRIDES: [usize; 2] = [512, 4];
/// The most states for a table, where the states decide the modes and where they do not.
const MOST_TABULATED: [usize; 2] = [64, 200];
/// With no table, a run of more of its fastest time constants than this is left to the stepping methods.
const MOST_TAYLOR: f64 = 2e4;
/// The modes that are kept have at most about this many numbers.
const MOST_KEPT: usize = 20_000_000;
/// Rounding is a billionth of what is left, where this part of a state remains.
const SUNK: f64 = 1e-7;
/// Just past where the driver ends a run that grows without bound.
const HUGE: f64 = 1e121;

#[derive(Clone)]
pub struct Exact<'p> {
    pub step: Step,
    /// Whether a state has shrunk so far that the rounding of a long step, which is that of its start, could show.
    pub has_sunk: bool,
    linear: &'p Linear,
    modes: Vec<Mode>,
    known: FxHashMap<Vec<u64>, usize>,
    key: Vec<u64>,
    current: usize,
    uses_table: bool,
    /// When the mode began.
    switched_at: f64,
    /// The results of [`Linear::values`], and whether they are those of the end of the last step.
    values: Vec<f64>,
    has_values: bool,
    margins: Margins,
    readings: Vec<[f64; 2]>,
    /// The states at the two ends of the step, and at a point within it.
    first: Vec<f64>,
    last: Vec<f64>,
    point: Vec<f64>,
    /// Each has the integral of w since the start of the step, and then w.
    start: Vec<f64>,
    reached: Vec<f64>,
    trial: Vec<f64>,
    /// The series of that integral which ends the step, with when it begins and how long it is.
    series: Polynomials,
    series_span: (f64, f64),
    spare_series: Polynomials,
}

impl<'p> Exact<'p> {
    pub fn new(program: &Program, linear: &'p Linear) -> Self {
        let zeros = vec![0.0; program.system.order];
        Self {
            step: Step::default(),
            has_sunk: false,
            linear,
            modes: vec![],
            known: FxHashMap::default(),
            key: vec![],
            current: 0,
            uses_table: false,
            switched_at: 0.0,
            values: vec![0.0; linear.values.results.len()],
            has_values: false,
            margins: Margins::default(),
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

    /// False if the mode that the instance holds is too large and stiff, or rounding would spoil it.
    #[inline]
    pub fn restart(&mut self, instance: &mut ModelInstance, options: &Options) -> Result<bool, Failure> {
        self.key.clear();
        self.key.extend(self.linear.key.iter().map(|&slot| instance.get(slot).to_bits()));
        let known = self.known.get(&self.key).copied();
        self.current = known.unwrap_or_else(|| self.add_mode(instance));
        (self.switched_at, self.step.to) = (instance.time(), instance.time());
        self.last.copy_from_slice(instance.states());
        if !self.read_values(instance) {
            return Err(instance.blame_rates());
        }
        let mode = &mut self.modes[self.current];
        let size = mode.size() as f64;
        let stiffness = mode.fastest_rate * options.span;
        let is_small = mode.size() <= MOST_TABULATED[usize::from(instance.program.guards.results.is_empty())];
        // The work of the series over the run, against that of the table and of reading rows from it.
        let is_cheaper = stiffness * mode.matrix.values.len() as f64 > 10.0 * size * size * (size + 10.0);
        self.uses_table = is_small && (is_cheaper || stiffness > MOST_TAYLOR);
        Ok(if self.uses_table {
            known.is_some() || !(mode.rings_too_long(options.span) || mode.loses_a_slow_mode(options.span))
        } else {
            stiffness <= MOST_TAYLOR
        })
    }

    /// Whether the steps must resolve the waveform, and every function of it.
    #[inline]
    pub fn needs_resolution(&self, options: &Options) -> bool {
        options.is_followed || !self.linear.has_guards
    }

    /// Whether one of several modes grows within `span`.
    pub fn can_grow(&self, span: f64) -> bool {
        self.modes.len() > 1 && self.modes.iter().any(|mode| mode.grows(span))
    }

    /// It leaves the instance at another point.
    pub fn contracts(&self, instance: &mut ModelInstance, span: f64) -> bool {
        let program = instance.program;
        let order = self.first.len();
        let mut energy = |state: usize, value: f64| {
            (0..order).for_each(|other| instance.set_integral(other, if other == state { value } else { 0.0 }));
            instance.run(&program.energies);
            instance.results(&program.energies).sum::<f64>()
        };
        let curvature = |state: usize| energy(state, 1.0) - 2.0 * energy(state, 0.0) + energy(state, -1.0);
        order <= MOST_TABULATED[1] && {
            let weights = Vec::from_iter((0..order).map(curvature));
            self.modes.iter().all(|mode| mode.contracts(&weights, span))
        }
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
        (options, tolerances, resolution): (&Options, &mut Tolerances, &mut Resolution),
    ) -> Result<Guards, StepFailure> {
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

        let is_resolved = self.needs_resolution(options);
        let part = options.span / FEWEST_STEPS[usize::from(is_resolved)];
        let part = if is_resolved { part } else { part.max(SHORT / self.fastest_rate()) };
        let longest = options.longest.min(part).max(from.next_up() - from);
        let mut most = if limit - from <= 1.001 * longest { limit - from } else { longest };
        let is_crossed = loop {
            let (length, is_crossed) = self.solve(most, is_resolved);
            // It ends at a time that floating point can hold, and not before a crossing.
            let to = if length >= limit - from { limit } else { from + length };
            let to = if to <= from || (is_crossed && to - from < length) { to.next_up().min(limit) } else { to };
            self.step = Step { from, to, length: to - from };
            if !is_resolved {
                break is_crossed;
            }
            let step = self.step;
            let crowding = resolution
                .crowding(instance, |instance, along| instance.load(step.time(along), self.read(along * step.length)));
            if crowding <= 1.0 || step.length <= crate::instance::latch::resolution(from) {
                resolution.accept(instance);
                break is_crossed;
            }
            most = step.length * (0.9 / crowding).max(0.1);
        };
        self.read(self.step.length);
        std::mem::swap(&mut self.last, &mut self.point);
        if !are_finite(&self.last) {
            self.last.clone_from(&self.first);
            self.step.to = from;
            return Err(StepFailure);
        }
        tolerances.note_values(&self.last);
        let has_sunk =
            |state: usize| self.last[state].abs() < self.first[state].abs().min(SUNK * tolerances.peak(state));
        self.has_sunk = self.has_sunk || (!is_crossed && (0..order).any(has_sunk));
        Ok(match is_crossed {
            true => Guards::Crossed,
            false if self.linear.has_guards => Guards::Clear,
            false => Guards::Unsearched,
        })
    }

    #[inline]
    pub fn states(&mut self, along: f64) -> &[f64] {
        if along >= 1.0 { &self.last } else { self.read(along * self.step.length) }
    }

    /// The states' polynomials, and their argument at this point, if the point is in the series.
    pub fn polynomials(&self, along: f64) -> Option<(&Polynomials, f64)> {
        let (begins, length) = self.series_span;
        (along * self.step.length >= begins && length > 0.0)
            .then(|| (&self.series, (along * self.step.length - begins) / length))
    }

    fn add_mode(&mut self, instance: &mut ModelInstance) -> usize {
        /// What a mode keeps besides its table, in numbers for each entry of its matrix.
        const OVERHEAD: usize = 4;
        let count = self.modes.len();
        if count.is_power_of_two() || count.is_multiple_of(64) {
            let sizes = self.modes.iter().map(|mode| mode.table_size() + OVERHEAD * (mode.matrix.values.len() + 256));
            if sizes.sum::<usize>() > MOST_KEPT {
                self.modes.clear();
                self.known.clear();
            }
        }
        self.known.insert(self.key.clone(), self.modes.len());
        self.modes.push(Mode::new(instance, self.linear));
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

    /// Goes as far as `most` or the first crossing. Gives the length, and whether it ends at a crossing.
    #[inline]
    fn solve(&mut self, most: f64, is_resolved: bool) -> (f64, bool) {
        let size = self.modes[self.current].size();
        let fastest_rate = self.modes[self.current].fastest_rate;
        self.reached.clone_from(&self.start);
        self.trial.resize(2 * size, 0.0);
        self.margins.rewind();
        let mut reach = if is_resolved { 2.0 } else { TAYLOR_REACH } / fastest_rate;
        let mut gone = 0.0;
        if self.uses_table && most > 0.4 * reach {
            let needs_series;
            // This compiles the strides for the widest vectors that the processor has. The results are the same.
            (gone, needs_series) = pulp::Arch::new().dispatch(
                #[inline(always)]
                || self.stride(most, is_resolved),
            );
            reach = if needs_series { self.modes[self.current].base } else { 0.0 };
        }
        let length = reach.min(most - gone);
        self.series_span = (gone, length);
        if length <= 0.0 {
            return (gone, false);
        }
        let mode = &self.modes[self.current];
        let (change, rates) = self.reached.split_at_mut(size);
        change.iter_mut().zip(&self.first).for_each(|(change, first)| *change += first);
        mode.taylor(change, rates, length, &mut self.series, &mut self.trial[..size]);
        match self.margins.first_crossing(&mode.guards, &self.series) {
            Some(along) => (gone + along * length, true),
            None => (if length == most - gone { most } else { gone + length }, false),
        }
    }

    /// Strides along the table while no guard can cross, and leaves where it got to in `reached`. Gives how far that
    /// is, and whether the series must go on from there.
    #[inline(always)]
    fn stride(&mut self, most: f64, is_resolved: bool) -> (f64, bool) {
        let mode = &mut self.modes[self.current];
        let age = self.step.from - self.switched_at;
        let size = mode.size();
        let is_watched = is_resolved || !self.margins.is_empty();
        // A crossing is known to lie before `bracket`.
        let mut gone = 0.0;
        let mut ceiling = f64::INFINITY;
        let mut bracket = f64::INFINITY;
        let mut strides = 0;
        while strides < MOST_STRIDES[usize::from(is_resolved)] {
            let resolving = if is_watched { mode.resolving_interval(age + gone).max(mode.base) } else { f64::INFINITY };
            let to_crossing =
                if bracket.is_finite() { self.margins.time_left().min(0.75 * (bracket - gone)) } else { bracket };
            let Some(level) = mode.level_within(resolving.min(ceiling).min(most - gone).min(to_crossing)) else {
                return (gone, true);
            };
            let interval = mode.interval(level);
            if is_resolved && gone > 0.0 && interval > 4.0 * gone {
                // What follows the waveform would not see the end of a transient at the start of so long a step.
                break;
            }
            mode.propagate(level, &self.reached, &mut self.trial);
            let is_moderate = self.trial[..size].iter().all(|change| change.abs() < HUGE);
            mode.read_guards(&self.trial, &mut self.readings);
            match self.margins.stride(&self.readings, interval).filter(|_| is_moderate) {
                Some(true) => {
                    std::mem::swap(&mut self.reached, &mut self.trial);
                    self.margins.accept();
                    (gone, ceiling) = (gone + interval, 2.0 * ceiling);
                    strides += usize::from(bracket.is_infinite());
                }
                Some(false) => ceiling = 0.5 * interval,
                None => bracket = gone + interval,
            }
        }
        (gone, false)
    }

    /// The states at a time after the start of the step.
    #[inline]
    fn read(&mut self, offset: f64) -> &[f64] {
        /// A series holds a little beyond its end.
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
