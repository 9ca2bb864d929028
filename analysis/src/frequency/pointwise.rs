//! Responses that are known only by their values, since they have no finite set of poles in s. The phase is followed up the axis.

use std::f64::consts::{PI, TAU};

use halfarrow_model::diagnostic::{Code, Diagnostic};
use halfarrow_model::words::figure;
use num_complex::Complex64;

use super::Sample;
use super::network::Network;
use crate::numeric::Factored;
use crate::sampled::SampledLoop;

/// The most radians of delay through which the phase is followed.
const MAX_LAG: f64 = 1e5;
/// The finest step, as a fraction of the frequency.
const FINEST: f64 = 1e-10;

#[derive(Clone, Debug)]
pub(super) struct Pointwise {
    source: Source,
    /// The poles and zeros of its parts, near which it may change fast.
    pub roots: Vec<Complex64>,
    /// Below this frequency, a rational function is as good.
    pub start: f64,
}

#[derive(Clone, Debug)]
enum Source {
    /// The delays lie in a loop, or on paths side by side.
    Delays(Network),
    Sampled(SampledLoop),
}

impl Pointwise {
    pub fn of_delays(network: Network) -> Self {
        Self { roots: network.roots().collect(), start: 0.01 / network.total_delay(), source: Source::Delays(network) }
    }

    /// With the constant times a power of s that it starts as.
    pub fn of_samples(sampled: SampledLoop) -> (Self, Factored) {
        let sizes = sampled.poles.iter().map(|pole| pole.norm()).filter(|&size| size > 0.0);
        let start = (1e-6 * sizes.fold(1.0 / sampled.period, f64::min)).max(1e-12 / sampled.period);
        let value = sampled.at(start);
        let power = (sampled.at(10.0 * start).norm() / value.norm()).log10().round();
        let gain = (value / Complex64::new(0.0, start).powi(power as i32)).re;
        let at_origin = |count: f64| vec![Complex64::ZERO; count.clamp(0.0, 100.0) as usize];
        let asymptote = Factored {
            poles: at_origin(-power),
            zeros: at_origin(power),
            dc_gain: (power >= 0.0).then_some(if power > 0.0 { 0.0 } else { gain }),
            log_gain: Complex64::from(gain).ln(),
            ..Factored::one()
        };
        let asymptote = if value == Complex64::ZERO { Factored::zero() } else { asymptote };
        (Self { roots: sampled.poles.clone(), start, source: Source::Sampled(sampled) }, asymptote)
    }

    pub fn sampled(&self) -> Option<&SampledLoop> {
        if let Source::Sampled(sampled) = &self.source { Some(sampled) } else { None }
    }

    /// The most that delays and holds can take from the phase, for each rad/s.
    pub fn lag(&self) -> f64 {
        match &self.source {
            Source::Delays(network) => network.total_delay(),
            Source::Sampled(sampled) => sampled.delay + sampled.period,
        }
    }

    /// The value at ω, and an estimate of its relative error.
    pub fn value(&self, omega: f64) -> (Complex64, f64) {
        match &self.source {
            Source::Delays(network) => network.value(omega),
            Source::Sampled(sampled) => (sampled.at(omega), f64::EPSILON * omega * self.lag()),
        }
    }

    /// Steps from a sample to a higher frequency, each so short that the logarithm changes little.
    pub fn follow(&self, mut here: Sample, omega: f64) -> Result<Sample, Diagnostic> {
        if omega * self.lag() > MAX_LAG {
            let highest = figure(MAX_LAG / self.lag());
            let message = format!("the phase of this loop is followed only up to the limit of {highest} rad/s");
            return Err(Diagnostic::error(Code::Limit, message).with_hint("ask for lower frequencies"));
        }
        let mut step = f64::INFINITY;
        let mut is_falling = true;
        while here.omega < omega {
            let nearest = self.roots.iter().map(|root| root.re.hypot(root.im - here.omega)).fold(here.omega, f64::min);
            let finest = FINEST * here.omega;
            step = step.min(0.3 * nearest).min(0.3 / self.lag()).max(finest);
            let next = omega.min(here.omega + step);
            let (size, turn) = self.value(next).0.to_polar();
            let growth = size.ln() - here.logarithm.re;
            let mut turn = (turn - here.logarithm.im + PI).rem_euclid(TAU) - PI;
            if growth.is_finite() && growth.hypot(turn) > 0.5 && step > finest {
                step /= 2.0;
                continue;
            }
            // At a zero or pole on the axis, the phase steps as it would with a little damping.
            if turn.abs() > 2.0 && (turn > 0.0) != is_falling {
                turn -= TAU.copysign(turn);
            }
            if step > 100.0 * finest {
                is_falling = growth < 0.0;
            }
            let (size, turn) = if turn.is_nan() { (f64::INFINITY, 0.0) } else { (size, turn) };
            here = Sample { omega: next, logarithm: Complex64::new(size.ln(), here.logarithm.im + turn) };
            step *= 2.0;
        }
        Ok(here)
    }
}
