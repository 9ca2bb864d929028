//! The response to a unit step, from partial fractions. Long floats absorb the cancellation between close poles.

use std::f64::consts::TAU;

use num_complex::Complex64;

use super::Factored;
use super::float::Float;
use super::scalar::{Effort, Phasor, Scalar};

/// A repeated pole is spread out in steps of this many radians over the whole response.
const SPREAD: f64 = 1e-10;

#[derive(Clone, Debug)]
pub struct StepResponse {
    /// Equally spaced from just after the step, until the slowest mode that shows has died away.
    pub time: Vec<f64>,
    pub values: Vec<f64>,
    /// Where the response settles, if it does.
    pub final_value: Option<f64>,
    /// Whether it begins with an impulse, which the values leave out.
    pub has_impulse: bool,
}

/// `None` if a number is out of range, or the work is past its limit.
pub fn step_response(function: &Factored) -> Option<StepResponse> {
    let (stop, count) = horizon(function);
    let poles: Vec<Complex64> = std::iter::once(Complex64::ZERO).chain(function.poles.iter().copied()).collect();
    let crowding = |pole: &Complex64| -> f64 {
        let apart = poles.iter().map(|other| ((pole - other).norm() * stop).max(SPREAD));
        apart.map(|apart| (poles.len() as f64 / apart).log2().max(0.0)).sum()
    };
    let interval = stop / count as f64;
    let halvings = poles.iter().map(|pole| (pole.norm() * interval).log2() + 8.0).fold(0.0, f64::max) as i64;
    let bits = 160 + halvings as u64 + poles.iter().map(crowding).fold(0.0, f64::max) as u64;
    Effort::new(bits).spend(poles.len() * (2 * count + 8 * poles.len()))?;

    let real = |value: f64| Phasor::real(Float::from_f64(value, bits));
    let spread = |(place, &pole): (usize, &Complex64)| {
        let earlier = poles[..place].iter().filter(|&&other| other == pole).count();
        Phasor::new(pole, bits).minus(&real(earlier as f64 * SPREAD / stop))
    };
    let distinct: Vec<Phasor> = poles.iter().enumerate().map(spread).collect();
    let mut sums = vec![Float::zero(); if function.is_zero() { 0 } else { count + 1 }];
    let twos = (function.log_gain.re / std::f64::consts::LN_2).max(-1e15).floor();
    let gain = (function.log_gain - twos * std::f64::consts::LN_2).exp().re;
    for (place, pole) in distinct.iter().enumerate().filter(|pair| poles[pair.0].im >= 0.0 && !function.is_zero()) {
        let gain = Phasor::real(Float::from_f64(gain, bits).shifted(twos as i64 + i64::from(poles[place].im > 0.0)));
        let top = function.zeros.iter().fold(gain, |top, &zero| top.times(&pole.minus(&Phasor::new(zero, bits))));
        let others = distinct.iter().enumerate().filter(|other| other.0 != place);
        let mut term = top.times(&others.fold(real(1.0), |bottom, other| bottom.times(&pole.minus(other.1))).inverse());
        // The same polynomial stands for exp at every pole, so that its error cancels as the terms do.
        let small = pole.times(&Phasor::real(Float::from_f64(interval, bits).shifted(-halvings)));
        let horner = |sum: Phasor, k: u8| real(1.0).plus(&sum.times(&small).times(&real(k.into()).inverse()));
        let square = |factor: Phasor, _| if factor.size() < -1e6 { Phasor::zero() } else { factor.times(&factor) };
        let factor = (0..halvings).fold((1..=20).rev().fold(real(1.0), horner), square);
        for sum in &mut sums {
            *sum = sum.plus(&term.re);
            term = term.times(&factor);
        }
    }
    let values: Vec<f64> = (0..=count).map(|row| sums.get(row).map_or(0.0, Float::rounded)).collect();
    values.iter().all(|value| value.is_finite()).then(|| StepResponse {
        time: (0..=count).map(|row| row as f64 * interval).collect(),
        values,
        final_value: function.dc_gain.filter(|_| function.poles.iter().all(|pole| pole.re < 0.0)),
        has_impulse: function.zeros.len() > function.poles.len(),
    })
}

/// How long the response is followed, and in how many intervals.
fn horizon(function: &Factored) -> (f64, usize) {
    let moving = || function.poles.iter().copied().filter(|pole| pole.norm() > 0.0);
    let log_share = |pole: Complex64| -> f64 {
        let apart = |other: &Complex64| (pole - other).norm().max(0.1 * pole.norm()).ln();
        function.zeros.iter().map(|zero| (pole - zero).norm().ln()).sum::<f64>()
            - function.poles.iter().map(apart).sum::<f64>()
    };
    let shares: Vec<(Complex64, f64)> = moving().map(|pole| (pole, log_share(pole))).collect();
    let mut largest = shares.iter().map(|pair| pair.1).fold(f64::NEG_INFINITY, f64::max);
    if function.low_power() == 0.0 {
        largest = largest.min(function.log_low_gain().re - function.log_gain.re);
    }
    let shown = || shares.iter().filter(|pair| pair.1 > largest - 5.0).map(|pair| pair.0);
    let life = |pole: Complex64| match TAU / pole.im.abs() {
        period if pole.re == 0.0 => 6.0 * period,
        period => (5.5 / pole.re.abs()).min(40.0 * period),
    };
    // Lags in a row add up.
    let lag: f64 = shown().map(|pole| -pole.finv().re).sum();
    let life = shown().map(life).reduce(f64::max).map_or(10.0, |life| life.max(0.6 * life + 2.0 * lag));
    let stop = moving().filter(|pole| pole.re > 0.0).map(|pole| 4.0 / pole.re).fold(life, f64::min);
    let fastest = shown().map(|pole| pole.im).fold(0.0, f64::max);
    (stop, ((6.0 * stop * fastest) as usize).clamp(1000, 20_000))
}
