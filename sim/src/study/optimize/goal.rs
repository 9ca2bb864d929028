//! What an optimisation is asked for, as it is typed.

use std::str::FromStr;

use halfarrow_model::diagnostic::excerpt;
use halfarrow_model::units::Unit;

use crate::Measure;
use crate::amounts::parse_amount;
use crate::study::{Label, Range};

/// Bounds whose ratio is at least this are searched by ratios, and not by differences.
const LOGARITHMIC_RATIO: f64 = 10.0;

pub struct Goal<'a> {
    pub free: &'a [Bounds],
    pub sense: Sense,
    pub objective: &'a Measure,
    pub constraints: &'a [Constraint],
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Sense {
    #[default]
    Minimize,
    Maximize,
}

/// Read from `NAME=LOW:HIGH`.
#[derive(Clone, Debug, PartialEq)]
pub struct Bounds {
    pub factor: Label,
    pub low: f64,
    pub high: f64,
}

/// Read from `M <= V` or `M >= V`.
#[derive(Clone, Debug, PartialEq)]
pub struct Constraint {
    pub measure: Measure,
    pub is_upper: bool,
    /// In SI.
    pub limit: f64,
    pub(super) unit: Option<Unit>,
}

impl Bounds {
    fn is_logarithmic(&self) -> bool {
        let ratio = self.high / self.low;
        ratio.is_normal() && ratio > 0.0 && ratio.max(ratio.recip()) >= LOGARITHMIC_RATIO
    }

    /// The value at a place from 0 to 1.
    pub(super) fn value(&self, place: f64) -> f64 {
        let value = match self.is_logarithmic() {
            _ if place >= 1.0 => self.high,
            true => self.low * (self.high / self.low).powf(place),
            false => self.low * (1.0 - place) + self.high * place,
        };
        value.clamp(self.low, self.high)
    }

    /// The place of a value, or of the bound that is nearest to it.
    pub(super) fn place(&self, value: f64) -> f64 {
        let value = value.clamp(self.low, self.high);
        match self.is_logarithmic() {
            true => (value / self.low).ln() / (self.high / self.low).ln(),
            false => (value - self.low) / (self.high - self.low),
        }
    }
}

impl Constraint {
    /// By how much a value breaks it, which is negative where there is room.
    pub(super) fn excess(&self, value: f64) -> f64 {
        if self.is_upper { value - self.limit } else { self.limit - value }
    }
}

impl FromStr for Bounds {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let ends = text.split_once('=').map(|(name, rest)| (name, Vec::from_iter(rest.split(':'))));
        if ends
            .is_none_or(|(name, ends)| ends.len() != 2 || ends.iter().chain([&name]).any(|part| part.trim().is_empty()))
        {
            return Err("write NAME=LOW:HIGH, with both bounds, as in b=0.3:4".into());
        }
        let Range { factor, values, .. } = format!("{text}:2").parse()?;
        let (low, high) = (values[0], values[1]);
        if low < high && (high - low).is_finite() {
            Ok(Self { factor, low, high })
        } else {
            Err("LOW must be less than HIGH".into())
        }
    }
}

impl FromStr for Constraint {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        const FORMS: &str = "write a measure, `<=` or `>=`, and a number, as in \"overshoot(x) <= 5%\"";
        let (measure, rest) = text.split_at(text.rfind(')').ok_or(FORMS)? + 1);
        let signs = [("<=", true), ("≤", true), ("<", true), (">=", false), ("≥", false), (">", false)];
        let sign = signs.iter().find_map(|&(sign, is_upper)| Some((is_upper, rest.trim_start().strip_prefix(sign)?)));
        let (is_upper, limit) = sign.ok_or(FORMS)?;
        if limit.trim().is_empty() {
            return Err(format!("`{}` has no limit", excerpt(measure.trim())));
        }
        let (limit, unit) = parse_amount(limit.trim())?;
        Ok(Self { measure: measure.trim().parse()?, is_upper, limit, unit })
    }
}
