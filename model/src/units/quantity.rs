//! A number and a unit, as people type them.

use halfarrow_symbolic::{Rational, decimal, is_invisible};

use super::Dimension;
use super::catalogue::{look_up, prefix_power};
use super::compound::{is_letter, parse_unit};
use super::dimension::{HERTZ, METRE, VOLUME};

/// An exact value in SI units: `value·π^pi_power`, the power being there for `deg` and `rpm`.
#[derive(Clone, Debug, PartialEq)]
pub struct Quantity {
    pub value: Rational,
    pub pi_power: i32,
    /// `None` for a bare number, which may stand for any unit.
    pub unit: Option<Unit>,
}

/// What is left of a written unit once its value is in SI.
#[derive(Clone, Debug, PartialEq)]
pub struct Unit {
    pub dimension: Dimension,
    /// Whether it is °C or °F alone: a point on a scale, which cannot be added to another.
    pub is_absolute: bool,
    /// Whether it was written with an angle or a torque, so that 1/s is shown as rad/s and J as N·m.
    pub is_rotary: bool,
    /// The powers of the angles that were written in it, as `rpm` has one, and of `Hz`.
    pub angle: f64,
    pub cycles: f64,
}

impl Unit {
    /// Whether it is a lead or a displacement, for a turn or a radian.
    pub fn is_per_angle(&self) -> bool {
        self.angle == -1.0 && [METRE, VOLUME].contains(&self.dimension)
    }

    /// Whether a value in this unit could be 2π out, where one in `due` is needed.
    pub fn mistakes_turns_for(&self, expected: &str) -> bool {
        let Ok(Quantity { unit: Some(expected), .. }) = quantity(Rational::from_integer(1.into()), expected) else {
            return false;
        };
        let clash = |first: &Self, second: &Self| first.cycles == 1.0 && first.angle == 0.0 && second.angle == 1.0;
        clash(self, &expected) || clash(&expected, self) || (expected.is_per_angle() && self.angle == 0.0)
    }

    /// The SI unit of the same kind, which still tells turns from radians.
    pub fn text(&self) -> String {
        match super::text::unit_text(self.dimension, self.is_rotary) {
            text if self.is_per_angle() => format!("{text}/rad"),
            _ if self.dimension == HERTZ && self.cycles == 1.0 && self.angle == 0.0 => "Hz".into(),
            text => text,
        }
    }
}

/// The one error of this module that is a `limit` and not a fault of syntax.
pub const TOO_MANY_DIGITS: &str = "this number is past the limit of 10,000 digits for an exact number";

/// Reads a number with or without a unit. `None` means that the text is something else, so an expression.
/// An error is a sentence that names the cause.
pub fn parse_quantity(text: &str) -> Option<Result<Quantity, String>> {
    let start = text.trim_start_matches(|next: char| next.is_whitespace() || is_invisible(next));
    if !start.starts_with(|next: char| next.is_ascii_digit() || matches!(next, '.' | '+') || is_minus(next)) {
        return None;
    }
    let plain = plain_typography(start);
    let is_negative = plain.starts_with('-');
    let unsigned = plain.strip_prefix(['-', '+']).unwrap_or(&plain).trim_start();
    let (mut digits, rest) = split_number(unsigned)?;
    if rest.starts_with(',') && rest[1..].starts_with(|next: char| next.is_ascii_digit()) {
        return Some(Err(comma_message(&plain)));
    }
    let mut rest = rest.trim_start();
    if let Some((power, after)) = split_power_of_ten(&digits, rest) {
        // `2*10^3` is an expression like any other; with a unit, or the sign ×, it is one number.
        if after.is_empty() && !text.contains(['×', '·', '⋅', 'x']) {
            return None;
        }
        digits = format!("{}e{power}", if rest.starts_with('^') { "1" } else { &digits });
        rest = after;
    }
    if !rest.is_empty() && !starts_unit(rest) {
        return None;
    }
    let Some(magnitude) = decimal(&digits) else { return Some(Err(TOO_MANY_DIGITS.into())) };
    let value = if is_negative { -magnitude } else { magnitude };
    Some(match rest {
        "" => Ok(Quantity { value, pi_power: 0, unit: None }),
        unit => marking_message(&digits, unit).map_or_else(|| quantity(value, unit), Err),
    })
}

/// The number and the unit of a quantity as it was written: 2.2 and `kohm`.
pub fn split_quantity(text: &str) -> Option<(f64, String)> {
    parse_quantity(text)?.ok()?;
    let plain = plain_typography(text);
    let (digits, rest) = split_number(plain.trim_start_matches(['-', '+', ' ']))?;
    let (digits, unit) = match split_power_of_ten(&digits, rest.trim_start()) {
        Some((power, unit)) => (format!("{}e{power}", if rest.contains("10^") { &digits } else { "1" }), unit),
        None => (digits, rest),
    };
    let size = digits.parse().ok().filter(|size: &f64| size.is_finite())?;
    Some((if plain.starts_with('-') { -size } else { size }, unit.trim().into()))
}

/// `value` of `unit`, as in `12[V]`. On a scale of temperature the sign belongs in `value`: −5 °C is not −(5 °C).
pub fn quantity(value: Rational, unit: &str) -> Result<Quantity, String> {
    let plain = plain_typography(unit);
    let unit = plain.strip_prefix('[').and_then(|unit| unit.strip_suffix(']')).map_or(&*plain, str::trim);
    if unit.is_empty() {
        return Err("the brackets hold no unit".into());
    }
    // `[1]` says that a number has no dimension, where a bare one may have any.
    let unit = if ["r/min", "U/min", "tr/min"].contains(&unit) { "rpm" } else { unit };
    let mut scale = parse_unit(if unit == "1" { "m/m" } else { unit })?;
    // A nameplate's `1/min` counts turns, as `Hz` does.
    if scale.dimension == HERTZ && scale.angle == 0.0 && scale.factor == Rational::new(1.into(), 60.into()) {
        scale.cycles = 1.0;
    }
    let zero = match &*unit.to_lowercase() {
        "°c" | "degc" | "celsius" => Some(Rational::new(27_315.into(), 100.into())),
        "°f" | "degf" | "fahrenheit" => Some(Rational::new(45_967.into(), 100.into())),
        _ => None,
    };
    let unit = Unit {
        dimension: scale.dimension,
        is_absolute: zero.is_some(),
        is_rotary: is_rotary(unit),
        angle: scale.angle,
        cycles: scale.cycles,
    };
    let value = zero.map_or_else(|| value.clone(), |zero| &value + zero) * scale.factor;
    Ok(Quantity { value, pi_power: scale.pi_power, unit: Some(unit) })
}

fn is_rotary(unit: &str) -> bool {
    let names: Vec<&str> = unit.split(|next| !is_letter(next)).filter(|name| !name.is_empty()).collect();
    let is_angle = |name: &&str| look_up(name).is_some_and(|scale| scale.angle != 0.0);
    let numerator = unit.split('/').next().unwrap_or_default().replace(['*', ' ', '.', '-'], "");
    names.iter().any(is_angle) || ["Nm", "Ncm", "lbfin", "lbfft", "ftlbf"].iter().any(|name| numerator.contains(name))
}

/// Replaces what word processors put in with what a keyboard gives, and trims.
fn plain_typography(text: &str) -> String {
    const RAISED: &str = "⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁺";
    let mut plain = String::with_capacity(text.len());
    let mut was_raised = false;
    for character in text.chars().filter(|&character| !is_invisible(character)) {
        let raised = RAISED.chars().zip("0123456789-+".chars()).find(|pair| pair.0 == character);
        match (raised, character) {
            (Some((_, lowered)), _) if was_raised => plain.push(lowered),
            (Some((_, lowered)), _) => plain.extend(['^', lowered]),
            (_, '*') if plain.ends_with('*') => plain.replace_range(plain.len() - 1.., "^"),
            (_, 'C' | 'F') if plain.ends_with("° ") => {
                plain.pop();
                plain.push(character);
            }
            (_, '×' | '·' | '⋅' | '∙' | '•' | '∗') => plain.push('*'),
            (_, '÷' | '∕' | '⁄') => plain.push('/'),
            (_, '\u{3bc}') => plain.push('\u{b5}'),
            (_, '\u{2126}') => plain.push('\u{3a9}'),
            (_, '\u{212a}') => plain.push('K'),
            (_, 'ℓ') => plain.push('L'),
            (_, 'º' | '˚') => plain.push('°'),
            (_, '℃') => plain.push_str("°C"),
            (_, '℉') => plain.push_str("°F"),
            _ if is_minus(character) => plain.push('-'),
            _ if character.is_whitespace() && (plain.is_empty() || plain.ends_with(' ')) => {}
            _ if character.is_whitespace() => plain.push(' '),
            _ => plain.push(character),
        }
        was_raised = raised.is_some();
    }
    plain.truncate(plain.trim_end().len());
    plain
}

fn is_minus(character: char) -> bool {
    matches!(character, '-' | '−' | '–' | '‐' | '‑')
}

fn split_digits(text: &str) -> (&str, &str) {
    text.split_at(text.find(|next: char| !next.is_ascii_digit()).unwrap_or(text.len()))
}

/// An integer with an optional sign, and what follows.
fn split_integer(text: &str) -> Option<(&str, &str)> {
    let (digits, rest) = split_digits(text.strip_prefix(['-', '+']).unwrap_or(text));
    (!digits.is_empty()).then(|| (&text[..text.len() - rest.len()], rest))
}

/// The leading decimal number, without the spaces that group its thousands, and what follows.
fn split_number(text: &str) -> Option<(String, &str)> {
    let (whole, mut rest) = split_digits(text);
    let mut number = whole.to_owned();
    while let Some((group, after)) = rest.strip_prefix(' ').map(split_digits)
        && group.len() == 3
        && (1..=3).contains(&whole.len())
    {
        number.push_str(group);
        rest = after;
    }
    if let Some((fraction, after)) = rest.strip_prefix('.').map(split_digits) {
        number.extend([".", fraction]);
        rest = after;
    }
    if number.is_empty() || number == "." {
        return None;
    }
    if let Some((power, after)) = rest.strip_prefix(['e', 'E']).and_then(split_integer) {
        number.extend(["e", power]);
        rest = after;
    }
    Some((number, rest))
}

/// The power in `*10^-6`, or in `^-6` after a 10, and what follows.
fn split_power_of_ten<'a>(digits: &str, rest: &'a str) -> Option<(&'a str, &'a str)> {
    let raised = match rest.strip_prefix(['*', 'x']) {
        Some(factor) if !digits.contains('e') => factor.trim_start().strip_prefix("10^")?,
        _ if digits == "10" => rest.strip_prefix('^')?,
        _ => return None,
    };
    let (power, after) = match raised.strip_prefix('(') {
        Some(inner) => split_integer(inner).and_then(|(power, after)| Some((power, after.strip_prefix(')')?)))?,
        None => split_integer(raised)?,
    };
    Some((power, after.trim_start()))
}

fn starts_unit(rest: &str) -> bool {
    let word = rest.split(|next: char| !next.is_alphanumeric() && next != '_').next().unwrap_or_default();
    let is_bracketed = rest.starts_with('[') && rest.find(']') == Some(rest.len() - 1);
    let is_group = rest.strip_prefix('(').and_then(|inner| inner.split(|next| !is_letter(next)).next());
    (rest.starts_with(is_letter) && !["and", "or", "not"].contains(&word))
        || rest.starts_with("1/")
        || is_bracketed
        || is_group.is_some_and(|name| look_up(name).is_some() && rest.contains(")/"))
}

fn comma_message(text: &str) -> String {
    let text: String = text.chars().take(40).collect();
    let decimal = text.replace('.', "").replacen(',', ".", 1);
    let after = text.split_once(',').map_or("", |(_, after)| split_digits(after).0);
    let advice = if text.matches(',').count() > 1 || text.split_once(',').is_some_and(|(_, end)| end.contains('.')) {
        format!("write `{}`", text.replace(',', ""))
    } else if after.len() == 3 && !text.contains('.') {
        format!("write `{decimal}` or `{}`", text.replace(',', ""))
    } else {
        format!("write `{decimal}`")
    };
    format!("the comma in `{text}` is ambiguous, since it may mark decimals or thousands: {advice}")
}

/// For `4k7`, where the prefix stands in for the decimal point as it does on a resistor.
fn marking_message(digits: &str, unit: &str) -> Option<String> {
    let (prefix, rest) = unit.split_at(unit.find(|next: char| next.is_ascii_digit())?);
    let (fraction, after) = split_digits(rest);
    let is_marking = prefix_power(prefix).is_some() && look_up(prefix).is_none() && !digits.contains(['.', 'e']);
    let (prefix, name) = if prefix == "R" { ("", "ohm") } else { (prefix, after.trim()) };
    let name = if name.is_empty() { "…` with the unit after the prefix".into() } else { format!("{name}`") };
    is_marking
        .then(|| format!("`{digits}{unit}` has a prefix among its digits: write `{digits}.{fraction} {prefix}{name}"))
}

#[cfg(test)]
mod tests;
