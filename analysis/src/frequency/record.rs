//! A frequency response as plain values.

use super::{Band, Features, Margin, Response, Sample};
use crate::records::{FrequencyResponse, GainMargin, Peak, PhaseMargin};

impl Response {
    pub fn record(&self, features: &Features, samples: &[Sample]) -> FrequencyResponse {
        let column = |of: fn(Sample) -> f64| samples.iter().map(|&sample| finite(of(sample))).collect();
        let edges = |band: Band| (band.low.map_or(0.0, |low| low.omega), band.high.map(|high| high.omega));
        let margins = features.margins.clone().unwrap_or_default();
        FrequencyResponse {
            input: self.input.clone(),
            output: self.output.clone(),
            omega: samples.iter().map(|sample| sample.omega).collect(),
            magnitude: column(Sample::magnitude),
            decibels: column(Sample::decibels),
            phase: column(Sample::phase),
            dc_gain: features.dc_gain,
            peak: features.peak.map(|peak| Peak { magnitude: finite(peak.magnitude()), omega: peak.omega }),
            bandwidth: features.band.and_then(Band::width),
            band: features.band.map(edges),
            closed_loop_unstable: margins.is_unstable,
            cut: margins.cut,
            period: margins.period,
            gain_margin: margins.gain.map(|Margin { amount, at }| GainMargin {
                ratio: finite(1.0 / at.magnitude()),
                decibels: finite(amount),
                omega: finite(at.omega),
            }),
            phase_margin: margins.phase.map(|Margin { amount, at }| PhaseMargin { degrees: amount, omega: at.omega }),
            unstable_poles: features.unstable_poles,
        }
    }
}

fn finite(value: f64) -> Option<f64> {
    value.is_finite().then_some(value)
}
