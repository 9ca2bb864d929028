//! A model at other times, with its states held, in strides that pass over no feature of its functions.

use crate::instance::ModelInstance;
use crate::motion::Envelope;
use crate::numeric::largest;

/// No stride is a longer part of the time than this.
const LONGEST: f64 = 0.25;
/// A stride is read at its start and here. They are uneven, so that no symmetry can hide a pulse.
const READINGS: [f64; 3] = [0.29, 0.67, 1.0];
/// A waveform would keep the strides short for ever, so a walk shortens them only this often.
const MOST_CUTS: usize = 2000;
/// A stride ends this part of the time after an edge, to be sure of its far side.
const PAST_AN_EDGE: f64 = 1e-12;

pub struct Future<'p> {
    instance: ModelInstance<'p>,
    states: Vec<f64>,
}

impl<'p> Future<'p> {
    pub fn new(instance: &ModelInstance<'p>) -> Self {
        let states = instance.states().to_vec();
        let mut instance = instance.clone();
        // With no histories, the delays' outputs are held too.
        instance.histories.clear();
        Self { instance, states }
    }

    fn visit(&mut self, time: f64) -> &mut ModelInstance<'p> {
        self.instance.load(time, &self.states);
        self.instance.latch(time);
        &mut self.instance
    }

    /// Whether a test holds anywhere on a walk between two times after the start.
    pub fn any(&mut self, from: f64, to: f64, mut test: impl FnMut(&mut ModelInstance<'p>) -> bool) -> bool {
        let mut time = from;
        let mut stride = LONGEST * from;
        let mut cuts = 0;
        while time < to {
            let edge = self.visit(time).edges().map(|edge| edge.0).fold(f64::INFINITY, f64::min);
            let to_edge = (edge - time).max(0.0) + PAST_AN_EDGE * time;
            if cuts < MOST_CUTS && to_edge < stride {
                (stride, cuts) = (to_edge, cuts + 1);
            }
            while cuts < MOST_CUTS && self.crowding(time, stride) > 1.0 {
                (stride, cuts) = (0.5 * stride, cuts + 1);
            }
            stride = stride.min(to - time);
            if READINGS.into_iter().any(|along| test(self.visit(time + along * stride))) {
                return true;
            }
            time += stride;
            stride = (2.0 * stride).min(LONGEST * time);
        }
        false
    }

    /// How many times too long a stride is, by the rule in [`crate::program::features`].
    fn crowding(&mut self, time: f64, stride: f64) -> f64 {
        let program = self.instance.program;
        let mut read = |along: f64| self.visit(time + along * stride).values(&program.arguments);
        let mut range = Envelope::at(&read(0.0));
        READINGS.into_iter().for_each(|along| range.include(&read(along)));
        let shapes = program.shapes.iter().enumerate();
        let each = shapes.map(|(at, shape)| shape.crowding(range.low[at], range.high[at], range.size(at)));
        largest(each.filter(|crowding| crowding.is_finite()))
    }
}
