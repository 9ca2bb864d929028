//! A frequency response in words.

use std::f64::consts::TAU;

use halfarrow_model::words::{aligned, counted, figure, rounded};

use super::{Band, Features, Margin, Margins, Response, Sample};

impl Features {
    /// Each figure under its label, in plain words.
    pub fn facts(&self) -> Vec<(&'static str, String)> {
        let gain = |gain: f64| match gain {
            0.0 => "0".into(),
            _ if gain.is_infinite() => "infinite".into(),
            _ => format!("{} ({} dB)", figure(gain), short((20e6 * gain.abs().log10()).round() / 1e6)),
        };
        let below = below(self.sought_below);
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
        facts.extend(self.margins.iter().flat_map(Margins::facts));
        facts
    }
}

impl Margins {
    pub fn facts(&self) -> Vec<(&'static str, String)> {
        let margin = |margin: Option<Margin>, unit: &str, otherwise: &str| {
            margin
                .map_or(format!("none to measure: {otherwise}{}", below(self.sought_below)), |Margin { amount, at }| {
                    format!("{}{unit} at {}", short((amount * 1e6).round() / 1e6), frequency(at))
                })
        };
        let mut facts = vec![
            ("Gain margin", margin(self.gain, " dB", "the phase never crosses -180°")),
            ("Phase margin", margin(self.phase, "°", "the magnitude never crosses 1")),
        ];
        if self.is_unstable == Some(true) {
            facts.push(("Unstable", "the closed loop has a pole that grows".into()));
        } else if self.unstable_poles > 0 {
            let place = if self.period.is_some() { "outside the unit circle" } else { "in the right half-plane" };
            let count = counted(self.unstable_poles, "pole");
            facts.push(("Unstable", format!("{count} {place}, so the margins alone do not judge the closed loop")));
        }
        facts
    }

    /// Which loop they belong to, as a sentence.
    pub fn origin(&self) -> String {
        let sampling = self.period.map_or(String::new(), |period| format!(", as sampled every {} s", figure(period)));
        match &self.cut {
            Some(cut) => format!("The margins are those of the loop that is cut at `{cut}`{sampling}."),
            None => "The margins are those of this response as the open loop of a unity negative feedback.".into(),
        }
    }
}

fn short(value: f64) -> String {
    rounded(value, 4)
}

fn frequency(at: Sample) -> String {
    if at.omega.is_infinite() {
        return "infinite frequency".into();
    }
    format!("{} rad/s ({} Hz)", short(at.omega), short(at.omega / TAU))
}

fn below(highest: Option<f64>) -> String {
    highest.map_or(String::new(), |omega| format!(" below {} rad/s", short(omega)))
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
        let subject = match &self.of_loop {
            Some((function, cut)) => format!("of the {} at `{cut}`", function.name()),
            None => format!("from `{}` to `{}`", self.input, self.output),
        };
        let origin = features.margins.as_ref().map_or(String::new(), |margins| format!("\n{}\n", margins.origin()));
        format!(
            "Frequency response {subject}\n\n{}\n{}{origin}",
            aligned(&Sample::rows(samples), 0..5),
            aligned(&facts, 0..0)
        )
    }
}
