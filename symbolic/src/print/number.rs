//! Exact numbers as people write them.

use num_bigint::BigInt;
use num_traits::{One, Signed, Zero};

use super::Notation;
use crate::Rational;

/// The magnitude as a decimal, where one is exact and not much longer than the fraction.
pub(super) fn decimal(value: &Rational, notation: Notation) -> Option<String> {
    if value.is_zero() {
        return Some("0".into());
    }
    let twos = value.denom().trailing_zeros().unwrap_or_default() as u32;
    let mut rest = value.denom() >> twos;
    let mut fives = 0;
    while (&rest % 5u8).is_zero() {
        (rest, fives) = (rest / 5u8, fives + 1);
    }
    if !rest.is_one() {
        return None;
    }
    let places = twos.max(fives);
    let scaled = (value.numer().abs() * BigInt::from(10).pow(places) / value.denom()).to_string();
    let digits = scaled.trim_end_matches('0');
    if places > 0 && digits.len() > value.numer().magnitude().to_string().len() + 3 {
        return None;
    }
    // How many digits stand before the point.
    let point = scaled.len() as i64 - i64::from(places);
    let count = digits.len() as i64;
    Some(if point < -3 || point - count > 5 {
        let mantissa = if count == 1 { digits.to_string() } else { format!("{}.{}", &digits[..1], &digits[1..]) };
        match notation {
            Notation::Text => format!("{mantissa}e{}", point - 1),
            Notation::Latex if mantissa == "1" => format!("10^{{{}}}", point - 1),
            Notation::Latex => format!("{mantissa} \\times 10^{{{}}}", point - 1),
        }
    } else if places == 0 {
        scaled
    } else if point <= 0 {
        format!("0.{}{digits}", "0".repeat(-point as usize))
    } else {
        format!("{}.{}", &digits[..point as usize], &digits[point as usize..])
    })
}

/// The magnitude of a coefficient, above and below the line. Among exact numbers, halves, quarters and eighths stay
/// fractions: `m*v^2/2`.
pub(super) fn coefficient(value: &Rational, notation: Notation, is_exact: bool) -> [Option<String>; 2] {
    if value.is_one() {
        return [None, None];
    }
    let whole = |part: &BigInt| decimal(&part.clone().into(), notation).filter(|text| text != "1");
    let is_simple = value.is_integer()
        || (is_exact && matches!(u8::try_from(value.denom()), Ok(2 | 4 | 8)) && value.numer().bits() <= 2);
    match decimal(value, notation) {
        Some(text) if !is_simple => [Some(text), None],
        _ => [whole(value.numer()), whole(value.denom())],
    }
}

pub(super) fn rounded(value: &Rational, digits: Option<u32>) -> Rational {
    let (top, bottom) = (value.numer(), value.denom());
    let Some(digits) = digits.filter(|_| top.bits().max(bottom.bits()) > 3) else { return value.clone() };
    let ten = BigInt::from(10);
    // Compute at least one digit too many, and then count and drop the extra ones.
    let mut shift = digits as i32 + 2 - ((top.bits() as f64 - bottom.bits() as f64) * std::f64::consts::LOG10_2) as i32;
    let scale = ten.pow(shift.unsigned_abs());
    let whole = if shift < 0 { top / (bottom * scale) } else { top * scale / bottom };
    let excess = (whole.magnitude().to_string().len() as u32).saturating_sub(digits);
    shift -= excess as i32;
    Rational::new(whole, ten.pow(excess)).round() * Rational::from_integer(ten).pow(-shift)
}
