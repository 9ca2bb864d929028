//! Whether a step resolves every function in the model, by the rule in [`crate::program::features`].

use crate::instance::ModelInstance;

/// The fractions of the step at which the arguments are sampled, besides the start. They are uneven, so that no period
/// can alias with them all.
const READINGS: [f64; 3] = [0.29, 0.67, 1.0];

#[derive(Clone, Default)]
pub struct FeatureLimiter {
    /// Indexed by argument.
    tracks: Vec<Track>,
}

#[derive(Clone, Copy, Default)]
struct Track {
    first: f64,
    last: f64,
    low: f64,
    high: f64,
    peak: f64,
}

impl FeatureLimiter {
    /// On entry the instance holds the start of the next step.
    pub fn restart(&mut self, instance: &mut ModelInstance) {
        let routine = &instance.program.arguments;
        self.tracks.resize(routine.results.len(), Track::default());
        instance.run(routine);
        self.tracks.iter_mut().zip(instance.results(routine)).for_each(|(track, value)| track.first = value);
    }

    /// The factor by which the step is too long; up to 1 it is acceptable. `load` loads the point at a fraction of the
    /// step.
    #[inline]
    pub fn excess_ratio(&mut self, instance: &mut ModelInstance, mut load: impl FnMut(&mut ModelInstance, f64)) -> f64 {
        let program = instance.program;
        if self.tracks.is_empty() {
            return 0.0;
        }
        self.tracks.iter_mut().for_each(|track| (track.low, track.high) = (track.first, track.first));
        for theta in READINGS {
            load(instance, theta);
            instance.run(&program.arguments);
            for (track, value) in self.tracks.iter_mut().zip(instance.results(&program.arguments)) {
                (track.last, track.low, track.high) = (value, track.low.min(value), track.high.max(value));
            }
        }
        let each = self
            .tracks
            .iter()
            .zip(&program.shapes)
            .map(|(track, shape)| shape.excess_ratio(track.low, track.high, track.peak));
        each.filter(|excess_ratio| excess_ratio.is_finite()).fold(0.0, f64::max)
    }

    /// Moves on to the end of the step that was last tested, and returns how many times longer the next may be.
    #[inline]
    pub fn accept(&mut self, instance: &ModelInstance) -> f64 {
        let mut growth = f64::INFINITY;
        for (track, shape) in self.tracks.iter_mut().zip(&instance.program.shapes) {
            if track.last.is_finite() {
                track.peak = track.peak.max(track.last.abs());
                let room = shape.room(track.last, track.last > track.first, track.peak);
                growth = growth.min(room / (track.high - track.low));
            }
            track.first = track.last;
        }
        growth
    }
}
