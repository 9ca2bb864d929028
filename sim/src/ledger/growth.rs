//! Records how the audit's energy scale grew, so that a blow-up at the end cannot hide an earlier residual.
//!
//! The residual is not simply compared with the scale so far at every time, because any method's first steps from rest
//! have errors as large as their own tiny energies.

/// A new level begins when the scale has grown by this factor.
const LEVEL: f64 = 1.05;
/// A run ends in a blow-up if its scale still doubles after this fraction of its length. That takes growth faster than
/// t⁶.
const LATE: f64 = 0.9;
/// In twice the time, ordinary growth gains at most this factor, as a mass's energy does under a ramp of force.
const ORDINARY: f64 = 16.0;
/// A residual of this fraction of the final scale is itself the cause of that scale.
const SPIKE: f64 = 0.5;

#[derive(Clone, Copy, Default)]
pub struct Reading {
    pub time: f64,
    /// The largest swing up to then.
    pub scale: f64,
    pub residual: f64,
    /// A residual up to this size is within the errors of the states and powers.
    pub noise: f64,
}

#[derive(Clone, Default)]
pub struct Growth {
    levels: Vec<Level>,
    /// The reading with the largest residual.
    worst: Reading,
}

/// A stretch of time in which the scale hardly grew.
#[derive(Clone)]
struct Level {
    first: Reading,
    last: Reading,
}

impl Reading {
    pub fn share(&self) -> f64 {
        if self.scale == 0.0 { 0.0 } else { self.residual.abs() / self.scale }
    }

    pub fn exceeds(&self, tolerance: f64) -> bool {
        self.share() > tolerance && self.residual.abs() > self.noise
    }
}

impl Growth {
    pub fn note(&mut self, reading: Reading) {
        match self.levels.last_mut() {
            Some(level) if reading.scale <= LEVEL * level.first.scale => level.last = reading,
            _ => self.levels.push(Level { first: reading, last: reading }),
        }
        if reading.residual.abs() > self.worst.residual.abs() {
            self.worst = reading;
        }
    }

    /// If the run ends in a blow-up, the last reading before it. The run up to there must balance on its own.
    pub fn before_blow_up(&self) -> Option<Reading> {
        let end = self.levels.last()?.last;
        let is_ordinary = |reading: &Reading| reading.scale <= ORDINARY * self.scale_at(0.5 * reading.time);
        let has_blown_up = end.scale > 2.0 * self.scale_at(LATE * end.time);
        self.levels.iter().map(|level| level.last).filter(|_| has_blown_up).rfind(is_ordinary)
    }

    /// A residual that enlarged the scale itself, and may have gone again by the end.
    pub fn spike(&self) -> Option<Reading> {
        (self.worst.residual.abs() > SPIKE * self.levels.last()?.last.scale).then_some(self.worst)
    }

    /// To within a level, and never more than had been seen by then.
    fn scale_at(&self, time: f64) -> f64 {
        self.levels[..self.levels.partition_point(|level| level.first.time <= time)]
            .last()
            .map_or(0.0, |level| level.first.scale)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_residual_that_made_the_scale_is_remembered_after_it_has_gone() {
        let mut growth = Growth::default();
        let reading = |time, scale, residual| Reading { time, scale, residual, noise: 0.0 };
        growth.note(reading(1.0, 1.0, 1e-4));
        assert!(growth.spike().is_none());
        growth.note(reading(2.0, 1e6, -1e6));
        growth.note(reading(9.0, 1e6, 10.0));
        assert_eq!(growth.spike().map(|spike| (spike.time, spike.share())), Some((2.0, 1.0)));
    }
}
