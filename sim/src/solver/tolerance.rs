//! The local error allowed in each variable.
//!
//! The tolerance follows how much a variable changes, and not its size. So a mass at 300 K that warms by 1 K, a ripple
//! on 400 V, and a population that dips by twenty decades are each accurate relative to their own change.
//!
//! The tolerance has two floors. One is rounding. The other is for a variable that is only starting to move: a
//! millionth of the size to which the variables that drive it can bring it.

use crate::Settings;
use crate::instance::ModelInstance;
use crate::instance::errors::ROUNDING;
use crate::numeric::{SparsityPattern, largest};
use crate::program::Program;
use crate::program::routine::Routine;

/// The scale that `rtol` multiplies is at most this many times the change in one step.
const MAX_SCALE_IN_STEPS: f64 = 100.0;
/// The scale is at least this fraction of the value, or of the variable's range if that is less, as it is with a large
/// offset.
const MIN_CHANGE: f64 = 1e-4;
/// The scale is at least this fraction of the variable's peak, unless the settings ask to follow deep decays.
const MIN_VALUE: f64 = 1e-22;
/// The scale is at least this fraction of the size to which the other variables can drive it.
const MIN_DRIVEN_FRACTION: f64 = 1e-6;
/// Below this fraction of its peak, a state starts to lose relative accuracy, since its tolerance still reflects its
/// earlier changes.
const DEEP_DECAY: f64 = 1e-12;
/// An estimate of error combines several values, each with its own rounding.
pub const NOISE_MARGIN: f64 = 16.0;
/// A state whose peak is this many times its accumulated noise is a real signal.
const DISTINCT: f64 = 1e4;
/// The noise allowed in one step of such a state is at most `rtol` times its peak, or this fraction of its peak if that
/// is more.
const MAX_NOISE: f64 = 1e-8;
/// The smallest tolerance of all, near the underflow limit.
const MIN_TOLERANCE: f64 = 1e-290;

#[derive(Clone)]
pub struct Tolerances {
    pub rtol: f64,
    follows_deep_decays: bool,
    /// The error allowed in the last attempt. This and the other lists are indexed by variable.
    pub allowed: Vec<f64>,
    /// What rounding alone can do in a step.
    pub noise: Vec<f64>,
    /// The least and greatest value so far.
    pub ranges: Vec<[f64; 2]>,
    /// For each state, the sum of the noise of all steps.
    noise_sums: Vec<f64>,
    /// For each state, its peak at the last time that this sum was small beside it.
    distinct_sizes: Vec<f64>,
    changes: Vec<f64>,
    floors: Vec<f64>,
    highest_floors: Vec<f64>,
    /// For a variable that is starting from rest, a scale taken from the size that it reached in a first long step.
    start_scales: Vec<f64>,
    /// The largest magnitude when the floors were last found.
    old_peaks: Vec<f64>,
    /// An `atol` from the settings, which replaces the automatic scale.
    given: Vec<Option<f64>>,
    /// The variables from this index on are arguments of functions, whose natural scale is 1.
    pub first_auxiliary: usize,
}

impl Tolerances {
    pub fn new(program: &Program, settings: &Settings) -> Self {
        let order = program.system.order;
        let count = program.variable_count();
        let given = |variable: usize| {
            let name = (variable < order).then(|| program.state_name(variable))?;
            settings.state_atol.iter().rfind(|pair| pair.0 == name).map(|pair| pair.1).or(settings.atol)
        };
        Self {
            rtol: settings.rtol,
            follows_deep_decays: settings.follows_deep_decays,
            allowed: vec![0.0; count],
            noise: vec![0.0; count],
            ranges: vec![[f64::INFINITY, f64::NEG_INFINITY]; count],
            noise_sums: vec![0.0; order],
            distinct_sizes: vec![0.0; order],
            changes: vec![0.0; count],
            floors: vec![0.0; count],
            highest_floors: vec![0.0; count],
            start_scales: vec![0.0; count],
            old_peaks: vec![0.0; count],
            given: (0..count).map(given).collect(),
            first_auxiliary: order + program.dae.as_ref().map_or(0, |dae| dae.blocks.len()),
        }
    }

    /// The largest magnitude so far.
    #[inline]
    pub fn peak(&self, variable: usize) -> f64 {
        let [low, high] = self.ranges[variable];
        0_f64.max(-low).max(high)
    }

    /// The width of a variable's range so far, or its highest floor if that is more.
    pub fn swing(&self, variable: usize) -> f64 {
        let [low, high] = self.ranges[variable];
        (high - low).max(self.highest_floors[variable])
    }

    /// The states that have decayed to where they are no longer followed to the tolerance.
    pub fn deeply_decayed_states(&self, values: &[f64]) -> impl Iterator<Item = usize> {
        let count = if self.follows_deep_decays { 0 } else { self.noise_sums.len() };
        (0..count).filter(|&state| values[state].abs() < DEEP_DECAY * self.peak(state))
    }

    /// Whether any state has changed since the start.
    pub fn has_moved(&self) -> bool {
        self.ranges[..self.noise_sums.len()].iter().any(|[low, high]| high > low)
    }

    /// The magnitude of a value, without any offset that the variable has always had.
    #[inline]
    pub fn moving_size(&self, variable: usize, value: f64) -> f64 {
        let [low, high] = self.ranges[variable];
        value.abs().min(high.max(value) - low.min(value))
    }

    /// The scale on which changes matter, for a variable whose value is now `value`.
    pub fn natural_size(&self, variable: usize, value: f64) -> f64 {
        if variable >= self.first_auxiliary { value.abs().max(1.0) } else { self.peak(variable).max(value.abs()) }
    }

    /// Fills [`Self::allowed`] for a step from `old` to `new`, for a method whose estimate may be `tolerance_factor`
    /// times the tolerance.
    #[inline]
    pub fn set_allowed_errors(&mut self, old: &[f64], new: &[f64], tolerance_factor: f64) {
        for (variable, (&old, &new)) in old.iter().zip(new).enumerate() {
            let size = old.abs().max(new.abs());
            let scale = if variable >= self.first_auxiliary {
                old.abs().min(new.abs()).max(1.0)
            } else {
                let peak = self.peak(variable).max(size);
                let change = self.changes[variable].max((new - old).abs());
                let least = self.least(variable, if old.abs() > new.abs() { old } else { new }, peak);
                let most = if self.follows_deep_decays { size } else { peak };
                most.min(MAX_SCALE_IN_STEPS * change).max(least)
            };
            let wanted = self.given[variable].map_or(self.rtol * scale, |atol| atol + self.rtol * size);
            self.allowed[variable] = tolerance_factor * wanted + self.noise[variable] + ROUNDING * size + MIN_TOLERANCE;
        }
    }

    #[inline]
    fn least(&self, variable: usize, value: f64, peak: f64) -> f64 {
        let start_scale = if peak < self.start_scales[variable] { self.start_scales[variable] } else { 0.0 };
        self.floors[variable]
            .max(start_scale)
            .max(MIN_CHANGE * self.moving_size(variable, value))
            .max(if self.follows_deep_decays { 0.0 } else { MIN_VALUE * peak })
    }

    /// Takes scales from a rejected implicit step. It was too long to be accurate, but its orders of magnitude are
    /// right.
    pub fn note_start_scales(&mut self, values: &[f64]) {
        for (variable, value) in values.iter().enumerate() {
            self.start_scales[variable] =
                self.start_scales[variable].max(MIN_DRIVEN_FRACTION * self.moving_size(variable, *value));
        }
    }

    /// The weighted maximum norm of `errors`, where 1 is the tolerance. The noise is subtracted first, or it would keep
    /// the steps from growing.
    #[inline]
    pub fn norm(&self, errors: &[f64]) -> f64 {
        let shares = errors
            .iter()
            .zip(&self.noise)
            .zip(&self.allowed)
            .map(|((error, noise), allowed)| (error.abs() - noise) / allowed);
        shares.fold(0.0, |most, share| if share <= most { most } else { share.min(f64::MAX) })
    }

    #[inline]
    pub fn note_values(&mut self, values: &[f64]) {
        for ([low, high], &value) in self.ranges.iter_mut().zip(values) {
            (*low, *high) = (low.min(value), high.max(value));
        }
    }

    /// `memory` is the forgetting factor on the earlier changes. It keeps the scale from collapsing at a turning point.
    #[inline]
    pub fn note_step(&mut self, old: &[f64], new: &[f64], memory: f64) {
        self.note_values(new);
        for state in 0..self.noise_sums.len() {
            self.noise_sums[state] += self.noise[state];
            if self.peak(state) > DISTINCT * self.noise_sums[state] {
                self.distinct_sizes[state] = self.peak(state);
            }
        }
        for ((change, old), new) in self.changes.iter_mut().zip(old).zip(new) {
            *change = (memory * *change).max((new - old).abs());
        }
    }

    /// Caps the noise, which is only an upper bound. For the slow decay of a fast equilibrium it is far too high, and
    /// in a long step it would hide any error. A state that has since grown well past its known size may have done so
    /// by noise, and is not capped.
    pub fn limit_noise(&mut self) {
        for (state, &size) in self.distinct_sizes.iter().enumerate() {
            if size > 0.0 && self.peak(state) < DISTINCT.sqrt() * size {
                self.noise[state] = self.noise[state].min(self.rtol.max(MAX_NOISE) * self.peak(state));
            }
        }
    }

    /// After a switching the earlier changes are no guide: amperes in a coil may have become microamperes of leakage.
    pub fn forget_changes(&mut self) {
        self.changes.fill(0.0);
    }

    /// For each variable, the change below which the solver follows nothing.
    pub fn write_uncertainty(&self, values: &[f64], uncertainty: &mut [f64]) {
        for (variable, (uncertainty, value)) in uncertainty.iter_mut().zip(values).enumerate() {
            let least = self.least(variable, *value, self.peak(variable));
            *uncertainty = self.rtol * least + self.noise[variable];
        }
    }

    /// Sets each state's floor from the size to which the others, whose `sizes` are given, can drive it. A state at the
    /// far end of a chain starts as a high power of time, which no method can follow to a relative accuracy. `rates`
    /// are the states' [`response_rates`], and no time constant is taken to be longer than `horizon`.
    pub fn find_floors(
        &mut self,
        (pattern, jacobian): (&SparsityPattern, &[f64]),
        rates: &[f64],
        sizes: &mut [f64],
        horizon: f64,
    ) {
        let count = pattern.size();
        self.floors.fill(0.0);
        for row in (0..count).chain((0..count).rev()) {
            let is_starting = self.peak(row) >= 2.0 * self.old_peaks[row];
            let through = |(place, column): (usize, usize)| {
                let push = jacobian[place].abs() * sizes[column];
                match pattern.place(column, row) {
                    _ if column == row => 0.0,
                    // Two stores that exchange energy: this is the size at which they would hold equal energies.
                    Some(mirror) if jacobian[mirror] != 0.0 => push / rates[row],
                    _ if is_starting => push / rates[row].max(horizon.recip()),
                    _ => self.peak(row).min(push / rates[row].max(horizon.recip())),
                }
            };
            let reach = largest(pattern.row(row).map(through).filter(|reach| reach.is_finite()));
            self.floors[row] = self.floors[row].max(MIN_DRIVEN_FRACTION * reach);
            sizes[row] = sizes[row].max(reach);
        }
    }

    /// Records the peaks. A state counts as starting up if its peak has doubled since the last call.
    pub fn note_peaks(&mut self) {
        for variable in 0..self.ranges.len() {
            self.old_peaks[variable] = self.peak(variable);
            self.highest_floors[variable] = self.highest_floors[variable].max(self.floors[variable]);
        }
    }
}

/// Writes the rounding error of each result of a routine, at the loaded point.
pub fn find_roundings(instance: &mut ModelInstance, routine: &Routine, roundings: &mut [f64]) {
    instance.run_with_rounding(routine);
    for (rounding, &slot) in roundings.iter_mut().zip(&routine.results) {
        *rounding = Some(instance.error(slot)).filter(|error| error.is_finite()).unwrap_or(0.0);
    }
}

/// For each state, an estimate of its inverse time constant: the largest √|Jᵢⱼ·Jⱼᵢ| in its row, including the diagonal.
pub fn response_rates(pattern: &SparsityPattern, jacobian: &[f64], rates: &mut [f64]) {
    for (row, rate) in rates.iter_mut().enumerate() {
        let loops = pattern.row(row).filter_map(|(place, column)| Some((place, pattern.place(column, row)?)));
        *rate = largest(loops.map(|(place, mirror)| jacobian[place].abs().sqrt() * jacobian[mirror].abs().sqrt()));
    }
}
