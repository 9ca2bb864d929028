//! The figures that are read off a Bode plot. Each is found on the response itself, whatever samples are shown.

use std::f64::consts::{LN_2, PI, TAU};

use halfarrow_model::diagnostic::Diagnostic;
use num_complex::Complex64;

use super::{Response, Sample};

#[derive(Clone, Debug, Default)]
pub struct Features {
    /// `None` if it is infinite.
    pub dc_gain: Option<f64>,
    /// The greatest magnitude, if it is at neither end of the axis. It is infinite at an undamped pole.
    pub peak: Option<Sample>,
    pub band: Option<Band>,
    /// `None` where they would mean nothing, as for an impedance.
    pub margins: Option<Margins>,
    /// How many poles are in the right half-plane. With a delay in a loop, those of its Padé approximant.
    pub unstable_poles: usize,
    /// In rad/s, where delays that are not one factor, or sampling, end the search.
    pub sought_below: Option<f64>,
}

/// Where there are several crossings, each margin is the one that is nearest to zero.
#[derive(Clone, Debug, Default)]
pub struct Margins {
    /// Where the loop was cut. With `None`, the loop is a unity negative feedback round the response.
    pub cut: Option<String>,
    /// The loop's, if it is sampled.
    pub period: Option<f64>,
    /// Whether any pole of the closed model grows, where that is known.
    pub is_unstable: Option<bool>,
    /// In decibels, where the phase is −180°.
    pub gain: Option<Margin>,
    /// In degrees, where the magnitude is 1.
    pub phase: Option<Margin>,
    /// These two are as in the loop gain's own [`Features`].
    pub unstable_poles: usize,
    pub sought_below: Option<f64>,
}

/// Where the power is at least half of that at DC, or of the greatest if nothing passes at DC.
#[derive(Clone, Copy, Debug)]
pub struct Band {
    /// `None` for a band that starts at zero.
    pub low: Option<Sample>,
    /// `None` for one that has no end.
    pub high: Option<Sample>,
}

#[derive(Clone, Copy, Debug)]
pub struct Margin {
    pub amount: f64,
    pub at: Sample,
}

impl Band {
    /// In rad/s.
    pub fn width(self) -> Option<f64> {
        Some(self.high?.omega - self.low.map_or(0.0, |low| low.omega))
    }
}

impl Response {
    /// The margins are those of this response as a loop gain.
    pub fn features(&self) -> Result<Features, Diagnostic> {
        let function = &self.rational;
        let cut = self.of_loop.as_ref().map(|of_loop| of_loop.1.clone());
        let margins = Margins { cut, period: self.period(), ..Margins::default() };
        let mut features =
            Features { dc_gain: function.dc_gain, margins: Some(margins.clone()), ..Features::default() };
        if self.is_zero() {
            return Ok(features);
        }
        features.unstable_poles = match self.pointwise.as_ref().and_then(|pointwise| pointwise.sampled()) {
            Some(sampled) => sampled.unstable_poles,
            None => function.poles.iter().filter(|pole| pole.re > 0.0).count(),
        };
        let mut samples = self.widest_sweep()?;
        // A resonance that the sweep passes by may still rise through a level.
        let sharp = function.poles.iter().filter(|pole| pole.re.abs() < 1e-6 * pole.im && self.pointwise.is_none());
        samples.extend(sharp.map(|pole| self.rational_at(pole.im)));
        samples.sort_by(|a, b| a.omega.total_cmp(&b.omega));
        // At the Nyquist frequency a sampled loop's gain is real, so the phase may touch −180° there and turn back.
        let mut at_nyquist = None;
        if let Some((period, &last)) = self.period().zip(samples.last()) {
            // The sweep stops just short of it. If the gain falls much from there, it is falling to zero.
            at_nyquist =
                Some(self.advance(last, PI / period)?).filter(|end| (end.logarithm.re - last.logarithm.re).abs() < 1.0);
            samples.extend(at_nyquist);
        }
        features.sought_below = self.pointwise.as_ref().and(samples.last()).map(|last| last.omega);
        features.peak = self.peak(&samples)?;
        features.band = self.band(&samples, features.peak)?;

        let nearest =
            |margins: Vec<Margin>| margins.into_iter().min_by(|a, b| a.amount.abs().total_cmp(&b.amount.abs()));
        let phase_margin = |at: Sample| Margin { amount: 180.0 - (-at.phase()).rem_euclid(360.0), at };
        let phase = nearest(self.level_crossings(&samples, 0.0)?.into_iter().map(phase_margin).collect());
        let mut reversed = Vec::from_iter(function.dc_gain.filter(|&gain| gain < 0.0).map(|_| self.rational_at(0.0)));
        for pair in samples.windows(2).filter(|pair| (pair[0].logarithm.im - pair[1].logarithm.im).abs() > 1e-9) {
            let [a, b] = [pair[0], pair[1]].map(|sample| ((sample.logarithm.im + PI) / TAU).floor());
            for turns in [a.min(b) + 1.0, a.max(b)].into_iter().take((a - b).abs() as usize) {
                reversed.extend(self.crossing(pair[0], pair[1], |sample| sample.logarithm.im + PI - TAU * turns)?);
            }
        }
        // A gain that tends to a negative number puts a pole of the closed loop at infinity when that is −1.
        let is_biproper =
            function.poles.len() == function.zeros.len() && !function.poles.is_empty() && !self.has_delay();
        if let Some(last) = samples.last().filter(|_| is_biproper && function.log_gain.im.cos() < 0.0) {
            let phase = PI * (last.logarithm.im / PI).round();
            reversed.push(Sample { omega: f64::INFINITY, logarithm: Complex64::new(function.log_gain.re, phase) });
        }
        reversed.extend(at_nyquist.filter(|at| at.logarithm.im.cos() < -1.0 + 1e-9));
        let gain = nearest(reversed.into_iter().map(|at| Margin { amount: 0.0 - at.decibels(), at }).collect());
        let Features { unstable_poles, sought_below, .. } = features;
        Ok(Features { margins: Some(Margins { gain, phase, unstable_poles, sought_below, ..margins }), ..features })
    }

    fn peak(&self, samples: &[Sample]) -> Result<Option<Sample>, Diagnostic> {
        let height = |place: usize| samples[place].logarithm.re;
        let Some(last) = samples.len().checked_sub(1) else { return Ok(None) };
        let top = (0..=last).map(height).fold(f64::NEG_INFINITY, f64::max);
        if top <= height(0).max(height(last)) + 1e-5 {
            return Ok(None);
        }
        let mut best: Option<Sample> = None;
        let is_summit = |&place: &usize| height(place) >= (top - 0.1).max(height(place - 1)).max(height(place + 1));
        for place in (1..last).filter(is_summit).take(50) {
            let [mut left, mut middle, mut right] = [place - 1, place, place + 1].map(|place| samples[place]);
            for _ in 0..40 {
                let below = self.advance(left, left.omega.midpoint(middle.omega))?;
                let above = self.advance(middle, middle.omega.midpoint(right.omega))?;
                [left, middle, right] = match [below, above].map(|side| side.logarithm.re > middle.logarithm.re) {
                    [true, _] => [left, below, middle],
                    [_, true] => [middle, above, right],
                    _ => [below, middle, above],
                };
            }
            best = best.filter(|best| best.logarithm.re + 1e-9 >= middle.logarithm.re).or(Some(middle));
        }
        Ok(best)
    }

    fn band(&self, samples: &[Sample], peak: Option<Sample>) -> Result<Option<Band>, Diagnostic> {
        let function = &self.rational;
        let (reference, centre) = match (function.low_power(), peak) {
            (0.0, _) => (function.log_low_gain().re, 0.0),
            (1.0.., Some(peak)) if peak.logarithm.re.is_finite() => (peak.logarithm.re, peak.omega),
            (1.0.., None) if self.pointwise.is_none() && function.poles.len() == function.zeros.len() => {
                (function.log_gain.re, f64::INFINITY)
            }
            _ => return Ok(None),
        };
        let edges = self.level_crossings(samples, reference - LN_2 / 2.0)?;
        let (below, above) = edges.split_at(edges.partition_point(|edge| edge.omega < centre));
        Ok(Some(Band { low: below.last().copied(), high: above.first().copied() }))
    }

    /// Where the magnitude's logarithm passes through a level.
    fn level_crossings(&self, samples: &[Sample], level: f64) -> Result<Vec<Sample>, Diagnostic> {
        let excess = |sample: Sample| sample.logarithm.re - level;
        // An all-pass stays at its level, but for rounding.
        let clear: Vec<Sample> = samples.iter().copied().filter(|&sample| excess(sample).abs() > 1e-11).collect();
        let brackets = clear.windows(2).filter(|pair| (excess(pair[0]) < 0.0) != (excess(pair[1]) < 0.0));
        brackets.filter_map(|pair| self.crossing(pair[0], pair[1], excess).transpose()).collect()
    }

    /// By bisection. `None` if `excess` steps across zero, as the phase does at an undamped pole.
    fn crossing(
        &self,
        mut left: Sample,
        mut right: Sample,
        excess: impl Fn(Sample) -> f64,
    ) -> Result<Option<Sample>, Diagnostic> {
        for _ in 0..60 {
            let middle = self.advance(left, left.omega.midpoint(right.omega))?;
            if (excess(middle) < 0.0) == (excess(left) < 0.0) { left = middle } else { right = middle }
        }
        Ok(((excess(left) - excess(right)).abs() < 0.5).then_some(left))
    }
}
