//! The switches' held values, and when they next change.

use super::Machine;
use crate::program::Switch;
use crate::program::switches::Test;

/// Times closer than this are one instant: 3·0.1 and 0.3 differ in floating point.
pub fn resolution(time: f64) -> f64 {
    1e-14 * time.abs() + 1e-100
}

impl Machine<'_> {
    /// Does some work with the switches from `first` on following their guards.
    pub fn while_live<T>(&mut self, first: usize, work: impl FnOnce(&mut Self) -> T) -> T {
        self.program.switches[first..].iter().for_each(|switch| self.set(switch.is_live, 1.0));
        let result = work(self);
        self.apply_releases();
        result
    }

    pub fn apply_releases(&mut self) {
        for (index, switch) in self.program.switches.iter().enumerate() {
            self.set(switch.is_live, f64::from(self.is_released[index]));
        }
    }

    /// Holds every switch at what its guard now gives, and lists those that changed. The timed ones are read at `clock`.
    pub fn latch(&mut self, clock: f64) -> Vec<(usize, f64)> {
        let (program, time, mut changes) = (self.program, self.get(self.program.time), Vec::new());
        let clock = if self.held_clock.is_some() { -resolution(0.0) } else { clock };
        let mut hold = |machine: &mut Self, range: std::ops::Range<usize>| {
            for index in range {
                let switch = &program.switches[index];
                let before = machine.get(switch.held);
                if machine.is_violated(switch) || before.is_nan() {
                    machine.set(switch.held, switch.test.value(machine.get(switch.guard)));
                    changes.extend((!machine.get(switch.held).is_nan()).then_some((index, before)));
                }
            }
        };
        self.set(program.time, clock);
        self.while_live(0, |machine| machine.run(&program.clocks));
        hold(self, 0..program.timed_count);
        self.set(program.time, time);
        self.while_live(program.timed_count, |machine| machine.run(&program.guards));
        hold(self, program.timed_count..program.switches.len());
        changes
    }

    /// Whether the guard, as last computed, disagrees with the held value.
    pub fn is_violated(&self, switch: &Switch) -> bool {
        let value = switch.test.value(self.get(switch.guard));
        value != self.get(switch.held) && !value.is_nan()
    }

    /// How far the guard, as last computed, is inside the range of the held value.
    pub fn margin(&self, switch: &Switch) -> f64 {
        let ((low, high), guard) = (switch.test.range(self.get(switch.held)), self.get(switch.guard));
        (guard - low).min(high - guard)
    }

    /// When each timed switch will next change, if it will, and whether it does so again and again.
    pub fn edges(&mut self) -> Vec<(f64, bool)> {
        if self.held_clock.is_some() {
            return Vec::new();
        }
        let (program, time) = (self.program, self.time());
        let clock = time + resolution(time);
        self.set(program.time, clock);
        self.run(&program.clocks);
        self.set(program.time, time);
        let timed = program.switches.iter().zip(&program.clocks.results[program.timed_count..]);
        let edges = timed.map(|(switch, &slope)| {
            let ((low, high), slope) = (switch.test.range(self.get(switch.held)), self.get(slope));
            (
                clock + (if slope > 0.0 { high } else { low } - self.get(switch.guard)) / slope,
                switch.test == Test::Floor,
            )
        });
        edges.filter(|edge| edge.0.is_finite()).collect()
    }
}
