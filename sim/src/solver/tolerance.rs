//! What error each variable is allowed in a step.
//!
//! The tolerance follows how much a variable changes, and not its size. So a mass at 300 K that warms by 1 K, a ripple
//! on 400 V and a population in a dip of twenty decades are all right relative to what they do. Under that lie two
//! floors: rounding, and for a variable that is only starting to move, a millionth of what its neighbours will bring it to.

use crate::Settings;
use crate::instance::ModelInstance;
use crate::instance::errors::ROUNDING;
use crate::numeric::{Pattern, largest};
use crate::program::Program;
use crate::program::routine::Routine;

/// `rtol` applies to at most this many times the change in a step.
const STEPS_OF_CHANGE: f64 = 100.0;
/// A change is not followed below this part of the value, or of the range if that is less, as it is on a large offset,
const LEAST_CHANGE: f64 = 1e-4;
/// nor a value below this part of its peak, unless the settings say so,
const LEAST_VALUE: f64 = 1e-22;
/// nor below this part of what its neighbours can bring it to.
const LEAST_REACH: f64 = 1e-6;
/// Below this part of its peak, the memory of a state's earlier changes begins to cost it accuracy.
const SUNK: f64 = 1e-12;
/// An estimate of error combines several values, each with its own rounding.
pub const NOISE_MARGIN: f64 = 16.0;
/// A state that has been this many times all the noise so far is more than noise,
const DISTINCT: f64 = 1e4;
/// and the noise that it is allowed in a step is at most `rtol` of its peak, or this part if that is more.
const MOST_NOISE: f64 = 1e-8;
/// Nothing is told from zero near the end of floating point.
const LEAST: f64 = 1e-290;

#[derive(Clone)]
pub struct Tolerances {
    pub rtol: f64,
    follows_deep_decays: bool,
    /// By variable, as are the rest: what the last attempt was allowed.
    pub allowed: Vec<f64>,
    /// What rounding alone can do in a step.
    pub noise: Vec<f64>,
    /// The least and greatest value so far.
    pub ranges: Vec<[f64; 2]>,
    /// By state: the sum of the steps' noise, and its peak when that was last small beside it.
    noise_sums: Vec<f64>,
    distinct_sizes: Vec<f64>,
    changes: Vec<f64>,
    floors: Vec<f64>,
    highest_floors: Vec<f64>,
    /// For a variable that is starting from rest, what a first long step showed that it will come to.
    prospects: Vec<f64>,
    /// The greatest size when the floors were last found.
    old_peaks: Vec<f64>,
    /// An `atol` from the settings, which replaces all this.
    given: Vec<Option<f64>>,
    /// From here on the variables are arguments of functions, whose natural size is 1.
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
            prospects: vec![0.0; count],
            old_peaks: vec![0.0; count],
            given: (0..count).map(given).collect(),
            first_auxiliary: order + program.dae.as_ref().map_or(0, |dae| dae.blocks.len()),
        }
    }

    /// The greatest size so far.
    #[inline]
    pub fn peak(&self, variable: usize) -> f64 {
        let [low, high] = self.ranges[variable];
        0_f64.max(-low).max(high)
    }

    /// A variable's range, or the floor that it has had if that is more.
    pub fn swing(&self, variable: usize) -> f64 {
        let [low, high] = self.ranges[variable];
        (high - low).max(self.highest_floors[variable])
    }

    /// The states that have decayed to where they are no longer followed to the tolerance.
    pub fn sunk_states(&self, values: &[f64]) -> impl Iterator<Item = usize> {
        let count = if self.follows_deep_decays { 0 } else { self.noise_sums.len() };
        (0..count).filter(|&state| values[state].abs() < SUNK * self.peak(state))
    }

    /// Whether any state has.
    pub fn has_moved(&self) -> bool {
        self.ranges[..self.noise_sums.len()].iter().any(|[low, high]| high > low)
    }

    /// The size of a value, less any offset that the variable has always had.
    #[inline]
    pub fn moving_size(&self, variable: usize, value: f64) -> f64 {
        let [low, high] = self.ranges[variable];
        value.abs().min(high.max(value) - low.min(value))
    }

    /// The change that matters in a variable whose value is now `value`.
    pub fn natural_size(&self, variable: usize, value: f64) -> f64 {
        if variable >= self.first_auxiliary { value.abs().max(1.0) } else { self.peak(variable).max(value.abs()) }
    }

    /// Fills [`Self::allowed`] for a step from `old` to `new`, for a method whose estimate may be `leeway` times the
    /// tolerance.
    #[inline]
    pub fn allow(&mut self, old: &[f64], new: &[f64], leeway: f64) {
        for (variable, (&old, &new)) in old.iter().zip(new).enumerate() {
            let size = old.abs().max(new.abs());
            let scale = if variable >= self.first_auxiliary {
                old.abs().min(new.abs()).max(1.0)
            } else {
                let peak = self.peak(variable).max(size);
                let change = self.changes[variable].max((new - old).abs());
                let least = self.least(variable, if old.abs() > new.abs() { old } else { new }, peak);
                let most = if self.follows_deep_decays { size } else { peak };
                most.min(STEPS_OF_CHANGE * change).max(least)
            };
            let wanted = self.given[variable].map_or(self.rtol * scale, |atol| atol + self.rtol * size);
            self.allowed[variable] = leeway * wanted + self.noise[variable] + ROUNDING * size + LEAST;
        }
    }

    #[inline]
    fn least(&self, variable: usize, value: f64, peak: f64) -> f64 {
        let prospect = if peak < self.prospects[variable] { self.prospects[variable] } else { 0.0 };
        self.floors[variable]
            .max(prospect)
            .max(LEAST_CHANGE * self.moving_size(variable, value))
            .max(if self.follows_deep_decays { 0.0 } else { LEAST_VALUE * peak })
    }

    /// From a step of an implicit method that was too long to be accurate, but still gives the size of things.
    pub fn note_prospects(&mut self, values: &[f64]) {
        for (variable, value) in values.iter().enumerate() {
            self.prospects[variable] = self.prospects[variable].max(LEAST_REACH * self.moving_size(variable, *value));
        }
    }

    /// The largest of the errors, each as a part of what it is allowed. Noise does not count, or it would keep the steps
    /// from growing.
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

    /// `memory` is what is left after a step of the earlier changes. It carries the scale past a turning point.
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

    /// The noise is a bound. For the slow decay of a fast equilibrium it is far too high, and in a long step it would
    /// excuse any error. A state that has since outgrown its size may have done so by noise, and is left alone.
    pub fn limit_noise(&mut self) {
        for (state, &size) in self.distinct_sizes.iter().enumerate() {
            if size > 0.0 && self.peak(state) < DISTINCT.sqrt() * size {
                self.noise[state] = self.noise[state].min(self.rtol.max(MOST_NOISE) * self.peak(state));
            }
        }
    }

    /// After a switching the old changes say nothing: a coil's amperes may have become a leak's microamperes.
    pub fn forget_changes(&mut self) {
        self.changes.fill(0.0);
    }

    /// By variable, the change below which the solver follows nothing.
    pub fn write_uncertainty(&self, values: &[f64], uncertainty: &mut [f64]) {
        for (variable, (uncertainty, value)) in uncertainty.iter_mut().zip(values).enumerate() {
            let least = self.least(variable, *value, self.peak(variable));
            *uncertainty = self.rtol * least + self.noise[variable];
        }
    }

    /// Finds how far each state can be brought by the others, whose `sizes` are given. A state at the far end of a
    /// chain starts as a high power of time, which no method follows to a relative accuracy. `rates` are the states'
    /// [`response_rates`], and none is taken to answer more slowly than `horizon`.
    pub fn find_floors(
        &mut self,
        (pattern, jacobian): (&Pattern, &[f64]),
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
                    // Two stores that exchange energy: this is the size at which they would hold the same.
                    Some(mirror) if jacobian[mirror] != 0.0 => push / rates[row],
                    _ if is_starting => push / rates[row].max(horizon.recip()),
                    _ => self.peak(row).min(push / rates[row].max(horizon.recip())),
                }
            };
            let reach = largest(pattern.row(row).map(through).filter(|reach| reach.is_finite()));
            self.floors[row] = self.floors[row].max(LEAST_REACH * reach);
            sizes[row] = sizes[row].max(reach);
        }
    }

    /// Ends the time over which a state is judged to be starting.
    pub fn note_peaks(&mut self) {
        for variable in 0..self.ranges.len() {
            self.old_peaks[variable] = self.peak(variable);
            self.highest_floors[variable] = self.highest_floors[variable].max(self.floors[variable]);
        }
    }
}

/// By result of a routine, its rounding at the point that is loaded.
pub fn find_roundings(instance: &mut ModelInstance, routine: &Routine, roundings: &mut [f64]) {
    instance.run_with_rounding(routine);
    for (rounding, &slot) in roundings.iter_mut().zip(&routine.results) {
        *rounding = Some(instance.error(slot)).filter(|error| error.is_finite()).unwrap_or(0.0);
    }
}

/// By state, the inverse of the time in which it answers to itself and its neighbours.
pub fn response_rates(pattern: &Pattern, jacobian: &[f64], rates: &mut [f64]) {
    for (row, rate) in rates.iter_mut().enumerate() {
        let loops = pattern.row(row).filter_map(|(place, column)| Some((place, pattern.place(column, row)?)));
        *rate = largest(loops.map(|(place, mirror)| jacobian[place].abs().sqrt() * jacobian[mirror].abs().sqrt()));
    }
}
