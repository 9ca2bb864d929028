//! Times, frequencies and tolerances as flags and fields take them.

use halfarrow_model::diagnostic::excerpt;
use halfarrow_model::units::{Quantity, Unit, parse_quantity};
use num_traits::ToPrimitive;

/// A number of seconds, or a time with its unit.
pub fn parse_duration(text: &str) -> Result<f64, String> {
    let unit = parse_quantity(text).transpose()?.and_then(|quantity| quantity.unit);
    match unit {
        Some(unit) if unit.dimension.0 != [0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0] => {
            Err(format!("`{}` is not a time; write one such as `0.5` or `20 ms`", excerpt(text)))
        }
        _ => parse_positive(text),
    }
}

/// The same, or zero.
pub fn parse_time(text: &str) -> Result<f64, String> {
    let is_zero =
        parse_quantity(text).is_some_and(|quantity| quantity.is_ok_and(|parsed| parsed.value.to_f64() == Some(0.0)));
    if is_zero { Ok(0.0) } else { parse_duration(text) }
}

/// An oscilloscope's record begins before its trigger.
pub fn parse_signed_time(text: &str) -> Result<f64, String> {
    match text.trim().strip_prefix(['-', '−']).filter(|_| parse_quantity(text).is_some()) {
        Some(size) => Ok(0.0 - parse_time(size)?),
        None => parse_time(text),
    }
}

/// In rad/s. A hertz is a turn each second.
pub fn parse_frequency(text: &str) -> Result<f64, String> {
    let unit = parse_quantity(text).transpose()?.and_then(|quantity| quantity.unit);
    if unit.is_some_and(|unit| unit.dimension.0 != [0.0, 0.0, -1.0, 0.0, 0.0, 0.0, 0.0]) {
        return Err(format!("`{}` is not a frequency; write one such as `10` or `50 Hz`", excerpt(text)));
    }
    let value = if text.trim().parse() == Ok(0.0) { 0.0 } else { parse_positive(text)? };
    let is_in_hertz = text.contains("Hz") || text.to_lowercase().contains("hertz");
    Ok(if is_in_hertz { std::f64::consts::TAU * value } else { value })
}

/// In SI.
pub fn read_quantity(text: &str) -> Result<(f64, Option<Unit>), String> {
    let refusal = || format!("`{}` is not a number or a quantity", excerpt(text.trim()));
    let Quantity { value, pi_power, unit } = parse_quantity(text).ok_or_else(refusal)??;
    let value = value.to_f64().map(|value| value * std::f64::consts::PI.powi(pi_power));
    Ok((value.filter(|value| value.is_finite()).ok_or_else(|| format!("`{}` is above 1.8e308", excerpt(text)))?, unit))
}

/// The same, or a percentage.
pub fn parse_amount(text: &str) -> Result<(f64, Option<Unit>), String> {
    match text.trim().strip_suffix('%').map(read_quantity).transpose()? {
        Some((percent, None)) => Ok((percent / 100.0, None)),
        _ => read_quantity(text),
    }
}

/// A number or quantity, in SI units.
pub fn parse_positive(text: &str) -> Result<f64, String> {
    let quantity =
        parse_quantity(text).ok_or_else(|| format!("`{}` is not a number or a quantity", excerpt(text)))??;
    let value = quantity.value.to_f64().map(|value| value * std::f64::consts::PI.powi(quantity.pi_power));
    let value = value.filter(|value| (1e-90..=1e90).contains(value));
    value.ok_or_else(|| format!("`{}` must be positive, from 1e-90 to 1e90", excerpt(text)))
}

#[cfg(test)]
mod tests {
    use std::f64::consts::TAU;

    #[test]
    fn a_hertz_is_a_turn_each_second_however_it_is_spelt() {
        for text in
            ["50 Hz", "0.05kHz", "50 hertz", "50 Hertz", "0.05 kilohertz", "3000 rpm", "314.1592653589793 rad/s"]
        {
            assert!((super::parse_frequency(text).unwrap() / (50.0 * TAU) - 1.0).abs() < 1e-14, "{text}");
        }
    }
}
