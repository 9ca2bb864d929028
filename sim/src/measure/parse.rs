//! Reads a measure as it is typed: `mean(v, from=9[ms], to=10[ms])`.

use std::f64::consts::TAU;
use std::str::FromStr;

use halfarrow_model::diagnostic::{did_you_mean, excerpt, listed, nearest};
use halfarrow_model::units::parse_quantity;
use halfarrow_symbolic::is_name;

use super::{Amount, Measure, Statistic};
use crate::amounts::parse_amount;
use crate::{parse_duration, parse_frequency, parse_time};

/// The work grows with the harmonic's number, and for distortion with its square.
const MAX_HARMONIC: u32 = 10_000;
const MAX_HARMONIC_IN_THD: u32 = 1000;

impl FromStr for Measure {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let names = Statistic::ALL.map(|pair| pair.0);
        let choices = || format!("the measures are {}", names.join(", "));
        let malformed = || format!("write one measure of one expression, such as `max(C.e)`; {}", choices());
        let call = text.trim().strip_suffix(')').and_then(|call| call.split_once('('));
        let (word, arguments) = call.and_then(|(word, rest)| Some((word, arguments(rest)?))).ok_or_else(malformed)?;
        if arguments[0].is_empty() {
            return Err(malformed());
        }
        let spelt = word.trim().to_lowercase().replace([' ', '-'], "_");
        let Some(&(word, statistic)) = Statistic::ALL.iter().find(|pair| pair.0 == spelt) else {
            let meant = nearest(&spelt, names)
                .map_or_else(|| format!("; {}", choices()), |suggestion| did_you_mean(Some(suggestion)));
            return Err(format!("{} is not a measure{meant}", listed([excerpt(word.trim())])));
        };
        let mut measure = Self::plain(text, statistic, arguments[0]);
        for (place, argument) in arguments[1..].iter().enumerate() {
            let (key, value) = match argument.split_once('=').filter(|(key, _)| is_name(key.trim())) {
                Some((key, value)) => (key.trim().to_lowercase(), value.trim()),
                None if place == 0 && statistic.is_of_harmonics() => ("n".into(), *argument),
                None => return Err(malformed() + ". An option has a name, as in `from=1`"),
            };
            if !keys(statistic).contains(&&*key) {
                return Err(format!("`{word}` has no option `{}`; it has {}", excerpt(&key), listed(keys(statistic))));
            }
            measure.set(&key, value).map_err(|why| format!("in `{key}=`, {why}"))?;
        }
        Ok(measure)
    }
}

impl Measure {
    fn set(&mut self, key: &str, text: &str) -> Result<(), String> {
        if text.is_empty() {
            return Err("there is no value".into());
        }
        let is_number = text.ends_with('%') || parse_quantity(text).is_some();
        let read = |parse: fn(&str) -> Result<f64, String>| match is_number {
            true => parse(text).map(|number| Amount::Number(number, None)),
            false => Ok(Amount::Expression(text.into())),
        };
        let is_repeated = match key {
            "from" => self.from.replace(read(parse_time)?).is_some(),
            "to" => self.to.replace(read(parse_duration)?).is_some(),
            "band" => self.band.replace(read(parse_fraction)?).is_some(),
            "period" => self.period.replace(read(parse_duration)?).is_some(),
            "fundamental" => self.period.replace(Amount::Number(period_of(text)?, None)).is_some(),
            "target" if is_number => {
                let (number, unit) = parse_amount(text)?;
                self.target.replace(Amount::Number(number, unit)).is_some()
            }
            "target" => self.target.replace(Amount::Expression(text.into())).is_some(),
            _ => {
                let range = if self.statistic == Statistic::Thd { 2..=MAX_HARMONIC_IN_THD } else { 1..=MAX_HARMONIC };
                let number = text.parse().ok().filter(|number| range.contains(number)).ok_or_else(|| {
                    format!("`{}` is not a whole number from {} to {}", excerpt(text), range.start(), range.end())
                })?;
                self.harmonic.replace(number).is_some()
            }
        };
        if is_repeated { Err("this is given for the second time".into()) } else { Ok(()) }
    }
}

fn keys(statistic: Statistic) -> &'static [&'static str] {
    match statistic {
        Statistic::SettlingTime => &["from", "to", "target", "band"],
        _ if statistic.is_of_the_change() => &["from", "to", "target"],
        _ if statistic.is_of_harmonics() => &["n", "fundamental", "period", "from", "to"],
        _ => &["from", "to"],
    }
}

/// At least one. `None` where a bracket closes early, as in `max(a) - min(b)`.
fn arguments(text: &str) -> Option<Vec<&str>> {
    let mut found = Vec::new();
    let mut depth = 0_usize;
    let mut start = 0;
    for (at, character) in text.char_indices() {
        match character {
            '(' | '[' => depth += 1,
            ')' | ']' => depth = depth.checked_sub(1)?,
            ',' if depth == 0 => found.push(text[std::mem::replace(&mut start, at + 1)..at].trim()),
            _ => {}
        }
    }
    found.push(text[start..].trim());
    Some(found)
}

fn parse_fraction(text: &str) -> Result<f64, String> {
    match parse_amount(text)? {
        (fraction, None) => Ok(fraction),
        _ => Err(format!("`{}` has a unit, but this is a fraction of the change, such as 0.05 or 5%", excerpt(text))),
    }
}

/// A bare number or an expression could count turns or radians, so it is refused.
fn period_of(frequency: &str) -> Result<f64, String> {
    if parse_quantity(frequency).transpose()?.is_none_or(|quantity| quantity.unit.is_none()) {
        return Err("write a number with its unit, as `50Hz` or `314rad/s`, or give `period=` in its place".into());
    }
    Some(TAU / parse_frequency(frequency)?).filter(|period| period.is_finite()).ok_or("it cannot be zero".into())
}
