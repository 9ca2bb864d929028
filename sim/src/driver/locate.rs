//! Finds the first switching point within a step, on the step's interpolant.

use crate::instance::ModelInstance;
use crate::instance::switching::time_resolution;
use crate::numeric::largest;
use crate::program::Program;
use crate::solver::{Integrator, Interpolant};

/// The guards are sampled at this many equal parts of a step, and wherever three samples suggest a dip between them.
const PARTS: usize = 4;
/// A step resolves every function that a guard reads, but not a polynomial in smooth states. So if the samples are too
/// far from a cubic to rule out a crossing, each half of the step is searched in the same way, to this depth.
const MAX_HALVINGS: u8 = 6;
/// Extra fractions of the step at which to sample after an event has reversed a guard, since it may soon cross back.
const REBOUND_SAMPLES: [f64; 4] = [1e-6, 1e-4, 1e-2, 0.1];

/// A crossing is located to at least this fraction of a step, even in a step too short for the time to resolve.
const MAX_THETA_ERROR: f64 = 1e-9;

#[derive(Clone)]
pub struct RootFinder {
    /// Indexed by reading and guard.
    margins: Vec<Vec<f64>>,
    /// For each guard: its greatest margin since it last flipped.
    pub peak_margins: Vec<f64>,
}

impl RootFinder {
    pub fn new(program: &Program) -> Self {
        Self {
            margins: vec![vec![0.0; program.guards.results.len()]; PARTS + 1],
            peak_margins: vec![0.0; program.guards.results.len()],
        }
    }

    /// The earliest fraction of the last step at which a guard has passed its switching point.
    #[inline]
    pub fn first_crossing<'p>(
        &mut self,
        instance: &mut ModelInstance<'p>,
        integrator: &mut Integrator<'p>,
        may_rebound: bool,
    ) -> Option<f64> {
        if self.margins[0].is_empty() {
            return None;
        }
        let probe = &mut GuardEvaluator { instance, integrator };
        match REBOUND_SAMPLES.into_iter().find(|&theta| may_rebound && probe.is_violated(theta)) {
            Some(violated) => Some(probe.narrow(0.0, violated)),
            None => self.search(probe, [0.0, 1.0], MAX_HALVINGS),
        }
    }

    /// Whether some guard ended the last step past its switching point but inside its dead band, and the band was wide
    /// enough to matter.
    #[inline]
    pub fn has_used_a_band(&self, instance: &ModelInstance) -> bool {
        /// A band under this fraction of the overshoot has hardly delayed the crossing.
        const WIDE: f64 = 1e-6;
        let bands = (instance.program.timed_count..).map(|switch| instance.band(switch));
        self.margins[PARTS].iter().zip(bands).any(|(&margin, band)| margin < band && band > -WIDE * margin)
    }

    /// Whether a guard stayed within `distance` of its switching point at all the samples that were last taken.
    pub fn has_rested_within(&self, guard: usize, distance: f64) -> bool {
        self.margins.iter().all(|margins| margins[guard].abs() <= distance)
    }

    /// Whether a guard's samples are far enough from a cubic to hide a crossing, judged by their fourth difference.
    fn is_far_from_cubic(&self, instance: &ModelInstance, guard: usize) -> bool {
        /// Less than this fraction of the readings is rounding, or hides no more than the solver's error does.
        const NEGLIGIBLE: f64 = 1e-6;
        let readings: [f64; PARTS + 1] = std::array::from_fn(|part| self.margins[part][guard]);
        let difference: f64 = readings.iter().zip([1.0, -4.0, 6.0, -4.0, 1.0]).map(|(y, weight)| y * weight).sum();
        let nearest = readings.iter().fold(f64::INFINITY, |least, y| least.min(y.abs()));
        let noise = NEGLIGIBLE * largest(readings) + 16.0 * instance.band(instance.program.timed_count + guard);
        difference.abs() > noise.max(0.5 * nearest)
    }

    fn search(&mut self, probe: &mut GuardEvaluator, [from, to]: [f64; 2], halvings: u8) -> Option<f64> {
        let theta = |part: usize| from + (to - from) * part as f64 / PARTS as f64;
        let mut end = None;
        for (part, margins) in self.margins.iter_mut().enumerate() {
            if probe.is_violated(theta(part)) && part > 0 {
                end.get_or_insert(theta(part));
            }
            probe.margins(margins);
        }
        if halvings > 0 && (0..self.peak_margins.len()).any(|guard| self.is_far_from_cubic(probe.instance, guard)) {
            let middle = from.midpoint(to);
            return self
                .search(probe, [from, middle], halvings - 1)
                .or_else(|| self.search(probe, [middle, to], halvings - 1));
        }
        for (middle, guard) in
            (1..PARTS).flat_map(|middle| (0..self.margins[0].len()).map(move |guard| (middle, guard)))
        {
            let [a, b, c] = [middle - 1, middle, middle + 1].map(|part| self.margins[part][guard]);
            let slope = 0.5 * (c - a);
            let curvature = a - 2.0 * b + c;
            let left = theta(middle - 1);
            let right = theta(middle + 1).min(end.unwrap_or(to));
            let is_dip = slope.abs() < curvature && b - 0.5 * slope * slope / curvature < 0.5 * curvature;
            if is_dip && left < right {
                end = probe.minimise_margin(guard, left, right).or(end);
            }
        }
        for margins in (0..=PARTS).filter(|&part| theta(part) < end.unwrap_or(2.0)).map(|part| &self.margins[part]) {
            self.peak_margins
                .iter_mut()
                .zip(margins)
                .for_each(|(peak_margin, margin)| *peak_margin = peak_margin.max(*margin));
        }
        let end = end?;
        let valid = (0..PARTS).map(theta).rfind(|&theta| theta < end).unwrap_or(from);
        let crossing = probe.narrow(valid, end);
        probe.is_violated(0.5 * crossing);
        self.peak_margins
            .iter_mut()
            .enumerate()
            .for_each(|(guard, peak_margin)| *peak_margin = peak_margin.max(probe.margin(guard)));
        Some(crossing)
    }
}

struct GuardEvaluator<'a, 'p> {
    instance: &'a mut ModelInstance<'p>,
    integrator: &'a mut Integrator<'p>,
}

impl GuardEvaluator<'_, '_> {
    /// Evaluates the guards at a fraction of the step, and returns whether any has passed its switching point.
    fn is_violated(&mut self, theta: f64) -> bool {
        let program = self.instance.program;
        self.integrator.load(self.instance, theta, Interpolant::Plain);
        self.instance.run(&program.guards);
        (program.timed_count..program.switches.len()).any(|switch| self.instance.is_violated(switch))
    }

    fn margin(&self, guard: usize) -> f64 {
        let program = self.instance.program;
        let index = self.instance.program.timed_count + guard;
        self.instance.margin(&program.switches[index]) + self.instance.band(index)
    }

    fn margins(&self, margins: &mut [f64]) {
        margins.iter_mut().enumerate().for_each(|(guard, margin)| *margin = self.margin(guard));
    }

    /// A golden-section search for one guard's least margin, which stops at the first violation.
    fn minimise_margin(&mut self, guard: usize, mut left: f64, mut right: f64) -> Option<f64> {
        const CUT: f64 = 0.381_966_011_250_105;
        let mut best = left;
        let mut least = f64::INFINITY;
        for _ in 0..30 {
            let theta = best + CUT * (if right - best > best - left { right } else { left } - best);
            if self.is_violated(theta) {
                return Some(theta);
            }
            let margin = self.margin(guard);
            let bound = if margin < least { std::mem::replace(&mut best, theta) } else { theta };
            least = least.min(margin);
            *(if bound < best { &mut left } else { &mut right }) = bound;
        }
        None
    }

    /// Narrows the bracket of a crossing by the Illinois method, applied to whichever guard seems to cross first.
    fn narrow(&mut self, mut valid: f64, mut violated: f64) -> f64 {
        let count = self.instance.program.guards.results.len();
        let (mut before, mut after) = (vec![0.0; count], vec![0.0; count]);
        for (theta, margins) in [(valid, &mut before), (violated, &mut after)] {
            self.is_violated(theta);
            self.margins(margins);
        }
        let step = self.integrator.step;
        // A step that is too short for the time to resolve can still be divided by `theta`.
        let least =
            (0.1 * time_resolution(step.time(violated)) / step.length).min(MAX_THETA_ERROR) + 0.5 * f64::EPSILON;
        let mut last_side = None;
        for round in 0..200 {
            if violated - valid <= 2.0 * least {
                break;
            }
            let crossings = before.iter().zip(&after).filter(|(_, after)| **after <= 0.0);
            let fraction = crossings.map(|(before, after)| before / (before - after)).fold(f64::NAN, f64::min);
            let fraction = if fraction.is_nan() || (round > 6 && round % 2 == 1) { 0.5 } else { fraction };
            let theta = (valid + fraction * (violated - valid)).max(valid + least).min(violated - least);
            let is_past = self.is_violated(theta);
            let (end, moved, kept) =
                if is_past { (&mut violated, &mut after, &mut before) } else { (&mut valid, &mut before, &mut after) };
            *end = theta;
            self.margins(moved);
            if last_side.replace(is_past) == Some(is_past) {
                kept.iter_mut().for_each(|margin| *margin *= 0.5);
            }
        }
        // Crossings that only rounding keeps apart belong to one instant.
        let later = (violated + 4.0 * least).min(1.0);
        if self.is_violated(later) { later } else { violated }
    }
}
