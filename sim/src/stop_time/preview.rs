//! Evaluates a model at other times with its states frozen, in strides that pass over no feature of its functions.

use crate::instance::ModelInstance;
use crate::motion::Envelope;
use crate::numeric::largest;

/// The longest stride, as a fraction of the time.
const LONGEST: f64 = 0.25;
/// The fractions of a stride at which it is sampled, besides its start. They are uneven, so that no symmetry can hide a
/// pulse.
const READINGS: [f64; 3] = [0.29, 0.67, 1.0];
/// A periodic waveform would keep the strides short for ever, so they are shortened at most this many times.
const MAX_CUTS: usize = 2000;
/// A stride ends this fraction of the time after an edge, to be sure of its far side.
const PAST_AN_EDGE: f64 = 1e-12;

pub struct Preview<'p> {
    instance: ModelInstance<'p>,
    states: Vec<f64>,
}

impl<'p> Preview<'p> {
    pub fn new(instance: &ModelInstance<'p>) -> Self {
        let states = instance.states().to_vec();
        let mut instance = instance.clone();
        // With no histories, the delays' outputs are held too.
        instance.histories.clear();
        Self { instance, states }
    }

    fn visit(&mut self, time: f64) -> &mut ModelInstance<'p> {
        self.instance.load(time, &self.states);
        self.instance.update_switches(time);
        &mut self.instance
    }

    /// Whether `test` holds at any sample between two positive times.
    pub fn any(&mut self, from: f64, to: f64, mut test: impl FnMut(&mut ModelInstance<'p>) -> bool) -> bool {
        let mut time = from;
        let mut stride = LONGEST * from;
        let mut cuts = 0;
        while time < to {
            let edge = self.visit(time).edges().map(|edge| edge.0).fold(f64::INFINITY, f64::min);
            let to_edge = (edge - time).max(0.0) + PAST_AN_EDGE * time;
            if cuts < MAX_CUTS && to_edge < stride {
                (stride, cuts) = (to_edge, cuts + 1);
            }
            while cuts < MAX_CUTS && self.excess_ratio(time, stride) > 1.0 {
                (stride, cuts) = (0.5 * stride, cuts + 1);
            }
            stride = stride.min(to - time);
            if READINGS.into_iter().any(|theta| test(self.visit(time + theta * stride))) {
                return true;
            }
            time += stride;
            stride = (2.0 * stride).min(LONGEST * time);
        }
        false
    }

    /// How many times too long a stride is, by the rule in [`crate::program::features`].
    fn excess_ratio(&mut self, time: f64, stride: f64) -> f64 {
        let program = self.instance.program;
        let mut read = |theta: f64| self.visit(time + theta * stride).values(&program.arguments);
        let mut range = Envelope::at(&read(0.0));
        READINGS.into_iter().for_each(|theta| range.include(&read(theta)));
        let shapes = program.shapes.iter().enumerate();
        let each = shapes.map(|(at, shape)| shape.excess_ratio(range.low[at], range.high[at], range.size(at)));
        largest(each.filter(|excess_ratio| excess_ratio.is_finite()))
    }
}
