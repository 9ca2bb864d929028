//! The values that one name goes through, as they are typed.

use std::str::FromStr;

use halfarrow_model::diagnostic::excerpt;
use halfarrow_model::units::Unit;
use halfarrow_symbolic::normal_name;

use super::Label;
use super::cases::MAX_RUNS;
use super::values::unit_text;
use crate::amounts::read_quantity;

/// Read from `NAME=LOW:HIGH:COUNT`, the same with `:log` after it, or `NAME=A,B,C`.
#[derive(Clone, Debug, PartialEq)]
pub struct Range {
    pub factor: Label,
    pub values: Vec<f64>,
    pub is_logarithmic: bool,
}

const FORMS: &str = "write NAME=LOW:HIGH:COUNT, with `:log` after it for equal ratios, or a list NAME=A,B,C";

impl FromStr for Range {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (name, rest) = text.split_once('=').filter(|pair| !pair.0.trim().is_empty()).ok_or(FORMS)?;
        let parts: Vec<&str> = rest.split(':').map(str::trim).collect();
        let is_logarithmic = parts.get(3).is_some_and(|word| word.eq_ignore_ascii_case("log"));
        let (values, unit) = match parts[..] {
            [list] => read_alike(list.split(','))?,
            [low, high, count, ..] if parts.len() == 3 + usize::from(is_logarithmic) => {
                let (ends, unit) = read_alike([low, high].into_iter())?;
                let count = count.parse().ok().filter(|&count: &usize| count > 0).ok_or_else(|| {
                    format!("`{}` is not a count: the third part says how many values, and is no step", excerpt(count))
                })?;
                // One more than the limit is enough to be refused as that.
                (spaced(ends[0], ends[1], count.min(MAX_RUNS + 1), is_logarithmic)?, unit)
            }
            _ => return Err(FORMS.into()),
        };
        let factor = Label { name: normal_name(name.trim()).into(), unit: unit.and_then(unit_text) };
        Ok(Self { factor, values, is_logarithmic })
    }
}

/// Values that all have one dimension, or all have no unit.
fn read_alike<'a>(texts: impl Iterator<Item = &'a str>) -> Result<(Vec<f64>, Option<Unit>), String> {
    let read =
        texts.map(|text| Ok((excerpt(text.trim()), read_quantity(text)?))).collect::<Result<Vec<_>, String>>()?;
    let Some((first, unit)) = read.iter().find_map(|(text, (_, unit))| Some((text, unit.clone()?))) else {
        return Ok((read.iter().map(|(_, (value, _))| *value).collect(), None));
    };
    let checked = read.iter().map(|(text, (value, given_unit))| match given_unit {
        Some(given_unit) if given_unit.dimension == unit.dimension => Ok(*value),
        Some(_) => Err(format!("`{first}` and `{text}` are not the same kind of quantity")),
        None if *value == 0.0 && !unit.is_absolute => Ok(0.0),
        None => Err(format!("`{text}` might be in SI or in the unit of `{first}`: give each value its unit")),
    });
    Ok((checked.collect::<Result<_, _>>()?, Some(unit)))
}

fn spaced(low: f64, high: f64, count: usize, is_logarithmic: bool) -> Result<Vec<f64>, String> {
    if is_logarithmic && (low == 0.0 || high == 0.0 || (low < 0.0) != (high < 0.0)) {
        return Err("a logarithmic range cannot reach or cross zero".into());
    }
    // The values are rounded, so that they read 0.3 and not 0.30000000000000004, and a zero is one.
    let value = |index: usize| {
        let part = index as f64 / (count - 1) as f64;
        let (value, size) = match is_logarithmic {
            _ if index == 0 => return low,
            _ if index + 1 == count => return high,
            true => (low.signum() * low.abs().powf(1.0 - part) * high.abs().powf(part), None),
            false => (low * (1.0 - part) + high * part, Some(low.abs().max(high.abs()))),
        };
        let decade = |value: f64| value.abs().log10().floor();
        let decimals = 13.0 - size.map_or(0.0, |size| decade(size) - decade(value));
        if decimals >= 0.0 { format!("{value:.*e}", decimals as usize).parse().unwrap_or(value) } else { 0.0 }
    };
    Ok((0..count).map(value).collect())
}
