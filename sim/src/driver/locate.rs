//! Finds the first switching point within a step, on the step's interpolant.

use crate::instance::ModelInstance;
use crate::instance::latch::resolution;
use crate::numeric::largest;
use crate::program::Program;
use crate::solver::{Detail, Integrator};

/// The guards are read at this many equal parts of a step, and wherever three readings suggest a dip between them.
/// A step resolves every function that a guard reads, but not a polynomial of smooth states. So where the readings are
/// too far from a cubic to rule out a crossing, each half of the step is searched in the same way, this many times over.
const PARTS: usize = 4;
const MOST_HALVINGS: u8 = 6;
/// Where a guard that has just been turned round is read besides, since it may soon cross back.
const HOPS: [f64; 4] = [1e-6, 1e-4, 1e-2, 0.1];

const FINEST_IN_QUICK_STEP: f64 = 1e-9;

#[derive(Clone)]
pub struct Locator {
    /// By reading and guard.
    margins: Vec<Vec<f64>>,
    /// By guard: its greatest margin since it last flipped.
    pub reaches: Vec<f64>,
}

impl Locator {
    pub fn new(program: &Program) -> Self {
        Self {
            margins: vec![vec![0.0; program.guards.results.len()]; PARTS + 1],
            reaches: vec![0.0; program.guards.results.len()],
        }
    }

    /// The earliest part of the last step at which a guard has passed its switching point.
    #[inline]
    pub fn first_crossing<'p>(
        &mut self,
        instance: &mut ModelInstance<'p>,
        integrator: &mut Integrator<'p>,
        may_hop: bool,
    ) -> Option<f64> {
        if self.margins[0].is_empty() {
            return None;
        }
        let probe = &mut Probe { instance, integrator };
        match HOPS.into_iter().find(|&along| may_hop && probe.is_violated(along)) {
            Some(violated) => Some(probe.narrow(0.0, violated)),
            None => self.search(probe, [0.0, 1.0], MOST_HALVINGS),
        }
    }

    /// Whether some guard ended the last step past its switching point, and its band is wide beside how far.
    #[inline]
    pub fn has_used_a_band(&self, instance: &ModelInstance) -> bool {
        /// A narrower band has hardly put the crossing off.
        const WIDE: f64 = 1e-6;
        let bands = (instance.program.timed_count..).map(|switch| instance.band(switch));
        self.margins[PARTS].iter().zip(bands).any(|(&margin, band)| margin < band && band > -WIDE * margin)
    }

    /// Whether a guard has stayed this close to its switching point all through the stretch that was last read.
    pub fn has_rested_within(&self, guard: usize, distance: f64) -> bool {
        self.margins.iter().all(|margins| margins[guard].abs() <= distance)
    }

    /// Whether the readings of a guard wind enough to hide a crossing, by their fourth difference.
    fn winds(&self, instance: &ModelInstance, guard: usize) -> bool {
        /// Less than this part of the readings is rounding, or hides no more than the solver's error does.
        const NEGLIGIBLE: f64 = 1e-6;
        let readings: [f64; PARTS + 1] = std::array::from_fn(|part| self.margins[part][guard]);
        let difference: f64 = readings.iter().zip([1.0, -4.0, 6.0, -4.0, 1.0]).map(|(y, weight)| y * weight).sum();
        let nearest = readings.iter().fold(f64::INFINITY, |least, y| least.min(y.abs()));
        let noise = NEGLIGIBLE * largest(readings) + 16.0 * instance.band(instance.program.timed_count + guard);
        difference.abs() > noise.max(0.5 * nearest)
    }

    fn search(&mut self, probe: &mut Probe, [from, to]: [f64; 2], halvings: u8) -> Option<f64> {
        let along = |part: usize| from + (to - from) * part as f64 / PARTS as f64;
        let mut end = None;
        for (part, margins) in self.margins.iter_mut().enumerate() {
            if probe.is_violated(along(part)) && part > 0 {
                end.get_or_insert(along(part));
            }
            probe.margins(margins);
        }
        if halvings > 0 && (0..self.reaches.len()).any(|guard| self.winds(probe.instance, guard)) {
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
            let left = along(middle - 1);
            let right = along(middle + 1).min(end.unwrap_or(to));
            let is_dip = slope.abs() < curvature && b - 0.5 * slope * slope / curvature < 0.5 * curvature;
            if is_dip && left < right {
                end = probe.descend(guard, left, right).or(end);
            }
        }
        for margins in (0..=PARTS).filter(|&part| along(part) < end.unwrap_or(2.0)).map(|part| &self.margins[part]) {
            self.reaches.iter_mut().zip(margins).for_each(|(reach, margin)| *reach = reach.max(*margin));
        }
        let end = end?;
        let sound = (0..PARTS).map(along).rfind(|&along| along < end).unwrap_or(from);
        let crossing = probe.narrow(sound, end);
        probe.is_violated(0.5 * crossing);
        self.reaches.iter_mut().enumerate().for_each(|(guard, reach)| *reach = reach.max(probe.margin(guard)));
        Some(crossing)
    }
}

struct Probe<'a, 'p> {
    instance: &'a mut ModelInstance<'p>,
    integrator: &'a mut Integrator<'p>,
}

impl Probe<'_, '_> {
    /// Computes the guards at a part of the step.
    fn is_violated(&mut self, along: f64) -> bool {
        let program = self.instance.program;
        self.integrator.load(self.instance, along, Detail::Quick);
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
    fn descend(&mut self, guard: usize, mut left: f64, mut right: f64) -> Option<f64> {
        const CUT: f64 = 0.381_966_011_250_105;
        let mut best = left;
        let mut least = f64::INFINITY;
        for _ in 0..30 {
            let along = best + CUT * (if right - best > best - left { right } else { left } - best);
            if self.is_violated(along) {
                return Some(along);
            }
            let margin = self.margin(guard);
            let bound = if margin < least { std::mem::replace(&mut best, along) } else { along };
            least = least.min(margin);
            *(if bound < best { &mut left } else { &mut right }) = bound;
        }
        None
    }

    /// The Illinois method, on whichever guard seems to cross first.
    fn narrow(&mut self, mut sound: f64, mut violated: f64) -> f64 {
        let count = self.instance.program.guards.results.len();
        let (mut before, mut after) = (vec![0.0; count], vec![0.0; count]);
        for (along, margins) in [(sound, &mut before), (violated, &mut after)] {
            self.is_violated(along);
            self.margins(margins);
        }
        let step = self.integrator.step;
        // A step that is too quick for the clock still has its own parts.
        let least =
            (0.1 * resolution(step.time(violated)) / step.length).min(FINEST_IN_QUICK_STEP) + 0.5 * f64::EPSILON;
        let mut last_side = None;
        for round in 0..200 {
            if violated - sound <= 2.0 * least {
                break;
            }
            let crossings = before.iter().zip(&after).filter(|(_, after)| **after <= 0.0);
            let fraction = crossings.map(|(before, after)| before / (before - after)).fold(f64::NAN, f64::min);
            let fraction = if fraction.is_nan() || (round > 6 && round % 2 == 1) { 0.5 } else { fraction };
            let along = (sound + fraction * (violated - sound)).max(sound + least).min(violated - least);
            let is_past = self.is_violated(along);
            let (end, moved, kept) =
                if is_past { (&mut violated, &mut after, &mut before) } else { (&mut sound, &mut before, &mut after) };
            *end = along;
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
