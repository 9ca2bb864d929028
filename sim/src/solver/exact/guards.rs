//! The guards of an exact step, each of which is linear in the integral of w.

use super::mode::Sparse;
use crate::instance::ModelInstance;
use crate::instance::errors::ROUNDING;
use crate::numeric::polynomial::{MAX_TERMS, Polynomials, first_negative};
use crate::solver::tolerance::Tolerances;

#[derive(Clone, Default)]
pub struct GuardMargins(Vec<Margin>);

/// How far a guard is from one end of its range.
#[derive(Clone, Copy)]
struct Margin {
    guard: usize,
    sign: f64,
    /// The margin and its rate: at the start of the step, after the accepted strides, and after the trial stride.
    start: [f64; 2],
    reached: [f64; 2],
    trial: [f64; 2],
}

impl GuardMargins {
    /// `values` are the guards at `time`, and `rates` is w there. Each margin is widened by the rounding error, or a
    /// guard that rests on its switching point would stop the run from advancing.
    #[inline]
    pub fn start(
        &mut self,
        instance: &ModelInstance,
        (guards, values): (&Sparse, &[f64]),
        (rates, time): (&[f64], f64),
        tolerances: &Tolerances,
    ) {
        let program = instance.program;
        let order = instance.program.system.order;
        self.0.clear();
        let is_watched = |guard: usize| instance.band(program.timed_count + guard).is_finite();
        for (guard, &value) in values.iter().enumerate().filter(|pair| pair.1.is_finite() && is_watched(pair.0)) {
            let mut rate = 0.0;
            let mut terms = value.abs();
            for (column, slope) in guards.row(guard) {
                rate += slope * rates[column];
                terms +=
                    slope.abs() * if column < order { tolerances.peak(column) } else { rates[column].abs() * time };
            }
            let index = program.timed_count + guard;
            let switch = &program.switches[index];
            let (low, high) = switch.test.range(instance.get(switch.held));
            for (sign, distance) in [(1.0, value - low), (-1.0, high - value)] {
                if distance.is_finite() {
                    let start = [distance.max(0.0) + ROUNDING * terms + instance.band(index), sign * rate];
                    self.0.push(Margin { guard, sign, start, reached: start, trial: start });
                }
            }
        }
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    #[inline]
    pub fn rewind(&mut self) {
        self.0.iter_mut().for_each(|margin| margin.reached = margin.start);
    }

    /// Tests a stride. `readings` has each guard's change and rate at its end. Returns whether a crossing is ruled out
    /// by the convex hull of the cubic Hermite interpolant, or `None` if a guard has crossed by the end.
    #[inline]
    pub fn stride(&mut self, readings: &[[f64; 2]], interval: f64) -> Option<bool> {
        let third = interval / 3.0;
        let mut is_clear = true;
        for margin in &mut self.0 {
            let [moved, rate] = readings[margin.guard];
            margin.trial = [margin.start[0] + margin.sign * moved, margin.sign * rate];
            (margin.trial[0] >= 0.0).then_some(())?;
            is_clear &=
                margin.reached[0] + third * margin.reached[1] >= 0.0 && margin.trial[0] >= third * margin.trial[1];
        }
        Some(is_clear)
    }

    /// Newton's estimate of the time from the end of the accepted strides to the first crossing.
    #[inline]
    pub fn time_left(&self) -> f64 {
        let falling = self.0.iter().filter(|margin| margin.reached[1] < 0.0);
        falling.map(|margin| -margin.reached[0] / margin.reached[1]).fold(f64::INFINITY, f64::min)
    }

    #[inline]
    pub fn accept(&mut self) {
        self.0.iter_mut().for_each(|margin| margin.reached = margin.trial);
    }

    /// The first crossing within a series that starts at the end of the accepted strides, as a fraction of its length.
    #[inline]
    pub fn first_crossing(&self, guards: &Sparse, series: &Polynomials) -> Option<f64> {
        let mut first: Option<f64> = None;
        for margin in &self.0 {
            let mut polynomial = [0.0; MAX_TERMS];
            let count = series.coefficients.len() / series.width.max(1);
            polynomial[0] = margin.reached[0];
            for (column, slope) in guards.row(margin.guard) {
                let terms =
                    polynomial[1..].iter_mut().zip(series.coefficients[series.width..].chunks_exact(series.width));
                terms.for_each(|(sum, power)| *sum += margin.sign * slope * power[column]);
            }
            if let Some(theta) = first_negative(&polynomial[..count.max(2)]) {
                first = Some(first.map_or(theta, |first| first.min(theta)));
            }
        }
        first
    }
}
