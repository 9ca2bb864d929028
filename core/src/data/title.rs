//! A column's title: its name, and perhaps a unit.

use halfarrow_symbolic::Rational;
use num_traits::{One, ToPrimitive, Zero};

use crate::units::{Unit, quantity};

#[derive(Clone, Debug, Default)]
pub(super) struct Title {
    /// As the file has it.
    pub text: String,
    pub name: String,
    pub unit: Option<String>,
}

/// From a column's numbers to SI.
pub(super) struct Scale {
    pub unit: Option<Unit>,
    /// Apart, since 300/1000 is nearer to 0.3 than 300·0.001 is.
    factor: [f64; 2],
    offset: f64,
}

impl Title {
    /// Reads `t [ms]`, `t (ms)`, `t/ms`, `t in ms` and `t_ms`.
    pub fn new(text: &str) -> Self {
        let within = |open, close| text.strip_suffix(close)?.split_once(open);
        let is_plain_time = |unit: &str| ["ms", "us", "µs", "μs", "ns"].contains(&unit);
        let parts = within('[', ']')
            .or_else(|| within('(', ')').filter(|(name, unit)| name.ends_with(' ') || is_unit(unit)))
            .or_else(|| text.split_once('/').filter(|(_, unit)| is_unit(unit)))
            .or_else(|| text.rsplit_once(" in ").filter(|(_, unit)| is_unit(unit)))
            .or_else(|| text.rsplit_once('_').filter(|(_, unit)| is_plain_time(unit)));
        let title =
            Self { text: text.to_owned(), name: parts.map_or(text, |parts| parts.0).trim().to_owned(), unit: None };
        title.with_unit(parts.map_or("", |parts| parts.1))
    }

    /// In `TIME [MS]` the capitals are no megasiemens.
    pub fn with_unit(self, unit: &str) -> Self {
        let (unit, lower) = (unit.trim(), unit.trim().to_lowercase());
        let is_time = is_time(&self.name) && ["s", "ms", "us", "ns", "min", "h"].contains(&&*lower);
        Self {
            unit: (!["", "-", "–"].contains(&unit)).then(|| if is_time { lower } else { unit.to_owned() }), ..self
        }
    }

    /// The error says why the unit cannot be read.
    pub fn scale(&self) -> Result<Scale, String> {
        let Some(unit) = &self.unit else {
            return Ok(Scale { unit: None, factor: [1.0; 2], offset: 0.0 });
        };
        let (zero, one) = (quantity(Rational::zero(), unit)?, quantity(Rational::one(), unit)?);
        let factor = &one.value - &zero.value;
        let [top, bottom] = [factor.numer(), factor.denom()].map(|part| part.to_f64().unwrap_or(f64::NAN));
        let factor = [top * std::f64::consts::PI.powi(one.pi_power), bottom];
        Ok(Scale { unit: one.unit, factor, offset: zero.value.to_f64().unwrap_or(f64::NAN) })
    }
}

impl Scale {
    pub fn apply(&self, value: f64) -> f64 {
        value * self.factor[0] / self.factor[1] + self.offset
    }
}

pub(super) fn is_time(title: &str) -> bool {
    title.split([' ', '[', '(', '/']).next().is_some_and(|name| ["t", "time"].contains(&&*name.to_lowercase()))
}

pub(super) fn is_unit(text: &str) -> bool {
    quantity(Rational::one(), text.trim()).is_ok()
}

/// What is between the brackets, if the whole cell is in brackets.
pub(super) fn unbracketed(cell: &str) -> Option<&str> {
    cell.strip_prefix(['[', '('])?.strip_suffix([']', ')'])
}
