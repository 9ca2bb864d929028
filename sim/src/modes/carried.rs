//! The values that a run carries from one mode to the next, under numbers that no mode changes.

use rustc_hash::FxHashMap;

use super::verdict::DECISION_ROUNDING;
use crate::instance::ModelInstance;
use crate::instance::history::History;
use crate::program::Program;
use crate::solver::tolerance::NOISE_MARGIN;

/// An integral is taken to be known to this fraction of its peak.
const STATE_ERROR: f64 = 1e-12;

/// The model's integrals have the first numbers, in their own order.
#[derive(Clone, Default)]
pub struct Carried {
    numbers: FxHashMap<String, usize>,
    pub entries: Vec<Entry>,
}

#[derive(Clone, Copy)]
pub struct Entry {
    value: f64,
    /// The least and greatest value so far.
    pub range: [f64; 2],
    /// What rounding in its rate can add up to.
    noise: f64,
    /// How far it moves in the time within which this instant was located.
    overshoot: f64,
}

impl Carried {
    /// The number of each value that a program carries.
    pub fn numbers_in(&mut self, program: &Program) -> Vec<usize> {
        let number = |(name, _): &(String, _)| {
            *self.numbers.entry(name.clone()).or_insert_with(|| {
                let range = [f64::INFINITY, f64::NEG_INFINITY];
                self.entries.push(Entry { value: f64::NAN, range, noise: 0.0, overshoot: 0.0 });
                self.entries.len() - 1
            })
        };
        program.exits.carried.iter().map(number).collect()
    }

    pub fn take_from(&mut self, instance: &ModelInstance, numbers: &[usize]) {
        for (&(_, slot), &number) in instance.program.exits.carried.iter().zip(numbers) {
            let value = instance.get(slot);
            if value.is_finite() {
                self.entries[number].value = value;
                self.entries[number].include([value; 2]);
            }
        }
    }

    /// Brings `instance` to the point that `present` is at.
    pub fn give_to<'p>(&self, instance: &mut ModelInstance<'p>, numbers: &[usize], present: &ModelInstance<'p>) {
        let program = instance.program;
        for (at, (&(_, slot), &number)) in program.exits.carried.iter().zip(numbers).enumerate() {
            match self.entries[number].value {
                value if value.is_finite() => instance.set(slot, value),
                // An integral that only this mode has is tied to the others, so the jump finds its value.
                _ if at < program.system.integrals.len() => instance.set(slot, 0.0),
                _ => {}
            }
        }
        instance.pseudo_time = present.pseudo_time;
        instance.follows_guards = false;
        instance.solve_algebraic();
        instance.set(program.time, present.get(present.program.time));
        instance.set(program.inputs_vary, present.get(present.program.inputs_vary));
        History::read(&present.histories, instance);
    }

    /// Notes how well the integrals are known at the end of a segment, which has this fastest time constant and may
    /// have ended late by `delay`.
    pub fn note_errors(&mut self, instance: &mut ModelInstance, numbers: &[usize], time_constant: f64, delay: f64) {
        let rates = &instance.program.exits.rates;
        instance.run_with_rounding(rates);
        let time = instance.time();
        for (&rate, &number) in rates.results.iter().zip(numbers) {
            let entry = &mut self.entries[number];
            let [noise, overshoot] = [
                NOISE_MARGIN * instance.error(rate) * time_constant.min(time),
                (DECISION_ROUNDING * time + delay) * instance.get(rate).abs(),
            ]
            .map(|error| if error.is_finite() { error } else { 0.0 });
            (entry.noise, entry.overshoot) = (entry.noise.max(noise), overshoot);
        }
    }
}

impl Entry {
    pub fn include(&mut self, [low, high]: [f64; 2]) {
        self.range = [self.range[0].min(low), self.range[1].max(high)];
    }

    pub fn peak(&self) -> f64 {
        0_f64.max(-self.range[0]).max(self.range[1])
    }

    /// Its error at any time.
    pub fn least_error(&self) -> f64 {
        STATE_ERROR * self.peak() + self.noise
    }

    /// Its error at this instant.
    pub fn error(&self) -> f64 {
        self.least_error() + self.overshoot
    }
}
