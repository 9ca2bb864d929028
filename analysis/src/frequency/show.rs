//! A frequency response in words.

use std::f64::consts::TAU;

use halfarrow_model::words::{aligned, figure, rounded};

use super::{Band, Features, Margin, Response, Sample};

impl Features {
    /// Each figure under its label, in plain words.
    pub fn facts(&self) -> Vec<(&'static str, String)> {
        let short = |value: f64| rounded(value, 4);
        let frequency = |at: Sample| format!("{} rad/s ({} Hz)", short(at.omega), short(at.omega / TAU));
        let gain = |gain: f64| match gain {
            0.0 => "0".into(),
            _ if gain.is_infinite() => "infinite".into(),
            _ => format!("{} ({} dB)", figure(gain), short((20e6 * gain.abs().log10()).round() / 1e6)),
        };
        let below = self.sought_below.map_or(String::new(), |omega| format!(" below {} rad/s", short(omega)));
        let mut facts = vec![("DC gain", gain(self.dc_gain.unwrap_or(f64::INFINITY)))];
        facts.extend(self.peak.map(|peak| ("Peak", format!("{} at {}", gain(peak.magnitude()), frequency(peak)))));
        facts.extend(self.band.map(|Band { low, high }| {
            let words = match (low, high) {
                (None, Some(high)) => frequency(high),
                (Some(low), Some(high)) => {
                    let [width, low, high] = [high.omega - low.omega, low.omega, high.omega].map(short);
                    format!("{width} rad/s, from {low} to {high} rad/s")
                }
                (Some(low), None) => format!("from {} upward", frequency(low)),
                (None, None) => format!("none to measure: the magnitude never falls by 3 dB{below}"),
            };
            ("Bandwidth", words)
        }));
        let margin = |margin: Option<Margin>, unit: &str, otherwise: &str| {
            margin.map_or(format!("{otherwise}{below}"), |Margin { amount, at }| {
                format!("{}{unit} at {}", short((amount * 1e6).round() / 1e6), frequency(at))
            })
        };
        facts.push(("Gain margin", margin(self.gain_margin, " dB", "none to measure: the phase never crosses -180°")));
        facts.push(("Phase margin", margin(self.phase_margin, "°", "none to measure: the magnitude never crosses 1")));
        if self.unstable_poles > 0 {
            let count =
                if self.unstable_poles == 1 { "1 pole".into() } else { format!("{} poles", self.unstable_poles) };
            let words = format!("{count} in the right half-plane, so the margins alone do not judge the closed loop");
            facts.push(("Unstable", words));
        }
        facts
    }
}

impl Sample {
    /// A table, with its header first.
    pub fn rows(samples: &[Self]) -> Vec<Vec<String>> {
        let mut rows = vec![["ω (rad/s)", "f (Hz)", "magnitude", "dB", "phase (°)"].map(String::from).to_vec()];
        let fixed = |value: f64| format!("{:.2}", (value * 100.0).round() / 100.0 + 0.0);
        for sample in samples {
            let [omega, hertz, magnitude] = [sample.omega, sample.omega / TAU, sample.magnitude()].map(figure);
            rows.push(vec![omega, hertz, magnitude, fixed(sample.decibels()), fixed(sample.phase())]);
        }
        rows
    }
}

impl Response {
    /// The figures, and a table of the samples.
    pub fn text(&self, features: &Features, samples: &[Sample]) -> String {
        let facts = Vec::from_iter(features.facts().into_iter().map(|(label, words)| vec![label.into(), words]));
        format!(
            "Frequency response from `{}` to `{}`\n\n{}\n{}\n\
             The margins are those of this response as the open loop of a unity negative feedback.\n",
            self.input,
            self.output,
            aligned(&Sample::rows(samples), 0..5),
            aligned(&facts, 0..0),
        )
    }
}
