//! Frequencies that cover the poles and zeros, and that resolve every resonance.

use std::f64::consts::PI;

use halfarrow_model::diagnostic::Diagnostic;
use num_complex::Complex64;

use super::{Response, Sample};

const PER_DECADE: f64 = 20.0;
/// Intervals are halved no further once there are this many.
const ENOUGH: usize = 3000;
/// A root with less damping than this is passed by, at a distance of `CLEARANCE` times its frequency.
const UNDAMPED: f64 = 1e-7;
const CLEARANCE: f64 = 1e-3;
/// A range through delays that are not one factor ends at so many radians of them.
const MAX_LAG: f64 = 3000.0;

impl Response {
    /// Samples in rising order, over whole decades from well below the slowest pole or zero to well above the fastest.
    pub fn sweep(&self) -> Result<Vec<Sample>, Diagnostic> {
        let mut corners = self.corners();
        let [low, high] = ends(&corners);
        let is_near = |crossing: &f64| corners.is_empty() || (low / 100.0..high * 100.0).contains(crossing);
        let crossings: Vec<f64> = self.asymptotic_crossings().filter(is_near).collect();
        corners.extend(crossings);
        let [low, high] = ends(&corners);
        self.sweep_between(10_f64.powf((low / 9.9).log10().floor()), 10_f64.powf((high * 9.9).log10().ceil()))
    }

    /// A range beyond which the response follows its asymptotes, and crosses no level of interest.
    pub fn widest_sweep(&self) -> Result<Vec<Sample>, Diagnostic> {
        let [low, high] = ends(&Vec::from_iter(self.corners().into_iter().chain(self.asymptotic_crossings())));
        self.sweep_between(low / 1e3, high * 1e3)
    }

    /// The poles and zeros that shape the response. Those of an approximant count only where it holds.
    pub(super) fn landmarks(&self) -> Vec<Complex64> {
        let has_approximants = self.period().is_none();
        let highest = self.pointwise.as_ref().map_or(f64::INFINITY, |pointwise| 3.0 / pointwise.lag());
        let roots = self.rational.roots().filter(|root| root.norm() < highest);
        let of_parts = self.pointwise.iter().flat_map(|pointwise| pointwise.roots.iter().copied());
        roots
            .chain(of_parts.filter(|root| !has_approximants || root.norm() >= highest))
            .filter(|root| root.im >= 0.0 && root.norm() > 0.0)
            .collect()
    }

    fn corners(&self) -> Vec<f64> {
        let delay = self.pointwise.as_ref().map_or(self.delay, |pointwise| pointwise.lag());
        self.landmarks().iter().map(|root| root.norm()).chain((delay > 0.0).then(|| 1.0 / delay)).collect()
    }

    /// Where the asymptotes of the magnitude, at low and at high frequencies, pass through 1.
    fn asymptotic_crossings(&self) -> impl Iterator<Item = f64> + use<> {
        let function = &self.rational;
        let corners = self.corners();
        let [first, last] = ends(&corners);
        let excess = function.poles.len() as f64 - function.zeros.len() as f64;
        let low = Some((-function.log_low_gain().re / function.low_power()).exp());
        let high = Some((function.log_gain.re / excess).exp()).filter(|_| self.pointwise.is_none());
        let low = low.filter(|&low| low < first || corners.is_empty());
        low.into_iter().chain(high.filter(|&high| high > last)).filter(|crossing| (1e-200..1e200).contains(crossing))
    }

    fn sweep_between(&self, low: f64, high: f64) -> Result<Vec<Sample>, Diagnostic> {
        let high = self.pointwise.as_ref().map_or(high, |pointwise| high.min(MAX_LAG / pointwise.lag()));
        let [first, last] = [low, high].map(|end| (end.clamp(1e-300, 1e300).log10() * PER_DECADE).round() as i32);
        let mut omegas = Vec::from_iter((first..=last).map(|step| 10_f64.powf(f64::from(step) / PER_DECADE)));
        let mut undamped = Vec::new();
        for root in self.landmarks().into_iter().filter(|root| root.re.abs() < 0.2 * root.im) {
            if root.re.abs() < UNDAMPED * root.im {
                undamped.push(root.im);
                omegas.extend([-CLEARANCE, CLEARANCE].map(|side| root.im * (1.0 + side)));
            } else {
                let offsets = std::iter::successors(Some(root.re.abs()), |offset| Some(4.0 * offset));
                omegas.extend(
                    offsets.take_while(|&offset| offset < 0.2 * root.im).flat_map(|by| [root.im - by, root.im + by]),
                );
                omegas.push(root.im);
            }
        }
        let is_clear = |omega: f64| undamped.iter().all(|pole| (omega / pole - 1.0).abs() > 1e-3 * CLEARANCE);
        omegas.retain(|&omega| is_clear(omega) && omega <= high * 1.1);
        // A sampled response is mirrored about the Nyquist frequency.
        if let Some(nyquist) = self.period().map(|period| PI / period).filter(|&nyquist| nyquist <= high * 1.1) {
            omegas.retain(|&omega| omega < 0.9999 * nyquist);
            omegas.push(0.9999 * nyquist);
        }
        omegas.sort_by(f64::total_cmp);
        omegas.dedup_by(|a, b| *a < *b * (1.0 + 1e-12));
        let mut samples = self.at(&omegas)?;
        let mut is_rough = vec![true; samples.len()];
        for _ in 0..8 {
            if samples.len() > ENOUGH {
                break;
            }
            let mut finer = Vec::new();
            let mut still_rough = Vec::new();
            for (place, &left) in samples.iter().enumerate() {
                let right = samples.get(place + 1).filter(|_| is_rough[place]);
                let right = right.filter(|right| !undamped.iter().any(|pole| (left.omega..right.omega).contains(pole)));
                let middle =
                    right.map(|right| self.advance(left, left.omega.sqrt() * right.omega.sqrt())).transpose()?;
                let is_needed = |middle: &Sample| {
                    let right = samples[place + 1].logarithm;
                    let bend = middle.logarithm - (left.logarithm + right) / 2.0;
                    bend.norm() > 0.01 || (right.im - left.logarithm.im).abs() > 0.1
                };
                let middle = middle.filter(is_needed);
                finer.extend(std::iter::once(left).chain(middle));
                still_rough.resize(finer.len(), middle.is_some());
            }
            (samples, is_rough) = (finer, still_rough);
        }
        Ok(samples)
    }
}

fn ends(corners: &[f64]) -> [f64; 2] {
    [f64::min, f64::max].map(|pick| corners.iter().copied().reduce(pick).unwrap_or(1.0))
}
