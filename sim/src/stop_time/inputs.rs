//! How a linear model's rates depend on time alone, with the states frozen.

use std::f64::consts::TAU;

use super::UNDAMPED;
use crate::instance::ModelInstance;
use crate::motion::Envelope;

/// Cycles are compared at this many phases, which the golden ratio spreads clear of round duties.
const PHASES: u32 = 32;
const GOLDEN: f64 = 0.618_033_988_749_895;
/// The first cycle is compared with cycles 3^k later, for k up to this. Beyond that, rounding blurs the phase.
const MAX_LOOK_AHEAD: i32 = 18;
/// Two cycles are alike within this fraction of their swing.
const ALIKE: f64 = 1e-5;

/// Whether time has no more effect on the rates after `last_edge`.
pub fn are_constant(instance: &mut ModelInstance, last_edge: f64, stop: f64) -> bool {
    let program = instance.program;
    let states = instance.states().to_vec();
    let [soon, late] = [last_edge + UNDAMPED * stop, stop].map(|time| {
        instance.load(time, &states);
        instance.update_switches(time);
        let is_last = instance.edges().next().is_none();
        is_last.then(|| instance.values(&program.rates))
    });
    program.shapes.is_empty() && soon.is_some() && soon == late
}

/// Whether, after `last_edge`, the rates are periodic in time with the period of one of the model's waveforms.
pub fn repeat(instance: &mut ModelInstance, last_edge: f64) -> bool {
    let mut periods = vec![instance.shortest_period()];
    periods.extend(instance.values(&instance.program.frequencies).iter().map(|frequency| TAU / frequency.abs()));
    periods.extend(instance.edges().filter(|edge| edge.1).map(|edge| edge.0));
    periods.into_iter().filter(|period| period.is_normal()).any(|period| has_period(instance, last_edge, period))
}

fn has_period(instance: &mut ModelInstance, from: f64, period: f64) -> bool {
    let program = instance.program;
    let states = instance.states().to_vec();
    let mut rates_in = |cycle: f64| {
        let times = (1..=PHASES).map(|phase| from + period * (cycle + (f64::from(phase) * GOLDEN).fract()));
        Vec::from_iter(times.map(|time| {
            instance.load(time, &states);
            instance.update_switches(time);
            instance.values(&program.rates)
        }))
    };
    let first = rates_in(0.0);
    let mut swing = Envelope::at(&first[0]);
    first.iter().for_each(|rates| swing.include(rates));
    // A pulse that falls between the sampled phases shows no variation, which proves nothing about later cycles.
    (0..states.len()).any(|row| swing.width(row) > 0.0)
        && (0..=MAX_LOOK_AHEAD).all(|power| {
            let later = rates_in(3_f64.powi(power));
            let mut pairs = first.iter().zip(&later);
            pairs.all(|(old, new)| (0..states.len()).all(|row| (new[row] - old[row]).abs() <= ALIKE * swing.width(row)))
        })
}
