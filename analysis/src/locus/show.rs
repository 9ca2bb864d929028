//! A root locus in words and as plain values.

use halfarrow_model::words::{aligned, figure};

use super::Locus;
use crate::linearize::roots_text;
use crate::records::{self, pairs};

/// The text has about this many of the values.
const ROWS: usize = 12;

impl Locus {
    /// As in `k = 12 N/m`.
    pub fn setting(&self, value: f64) -> String {
        format!("{} = {}", self.parameter, self.quantity(value))
    }

    fn quantity(&self, value: f64) -> String {
        let unit = self.unit.as_deref().filter(|&unit| unit != "1").unwrap_or_default();
        format!("{} {unit}", figure(value)).trim_end().into()
    }

    /// Where it is stable and where that changes, each under its label.
    pub fn facts(&self) -> Vec<(&'static str, String)> {
        let ranges = self.stable.iter().map(|&[low, high]| match low == high {
            true => format!("at {} only", self.quantity(low)),
            false => format!("from {} to {}", figure(low), self.quantity(high)),
        });
        let stable = match &self.stable[..] {
            [] => "nowhere in this range".into(),
            [whole] if *whole == self.range => "throughout this range".into(),
            _ => Vec::from_iter(ranges).join(", and "),
        };
        let crossings = self.crossings.iter().map(|(crossing, _)| {
            let way = match crossing.omega {
                None => "through infinity".into(),
                Some(0.0) => "with no oscillation".into(),
                Some(omega) => format!("oscillating at {} rad/s", figure(omega)),
            };
            ("Crossing", format!("{}, {way}", self.setting(crossing.value)))
        });
        [("Stable", stable)].into_iter().chain(crossings).collect()
    }

    pub fn text(&self) -> String {
        let last = self.points.len().saturating_sub(1);
        let mut places = Vec::from_iter((0..=ROWS).map(|row| row * last / ROWS));
        places.dedup();
        let mut rows =
            vec![vec![self.parameter.clone(), if self.is_sampled() { "poles in z" } else { "poles (1/s)" }.into()]];
        for (value, poles) in places.into_iter().filter_map(|place| self.points.get(place)) {
            let mut sorted = poles.values.clone();
            sorted.sort_by(|&a, &b| poles.in_s(b).re.total_cmp(&poles.in_s(a).re));
            rows.push(vec![figure(*value), roots_text(sorted.iter())]);
        }
        let facts = Vec::from_iter(self.facts().into_iter().map(|(label, words)| vec![label.into(), words]));
        format!("Root locus over `{}`\n\n{}\n{}", self.parameter, aligned(&rows, 0..1), aligned(&facts, 0..0))
    }

    pub fn record(&self) -> records::Locus {
        records::Locus {
            parameter: self.parameter.clone(),
            period: self.points.first().and_then(|point| point.1.period),
            values: self.points.iter().map(|point| point.0).collect(),
            poles: self.points.iter().map(|point| pairs(&point.1.values)).collect(),
            crossings: self.crossings.iter().map(|crossing| crossing.0).collect(),
            stable: self.stable.clone(),
        }
    }
}
