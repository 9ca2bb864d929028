//! The period that several have in common.

/// The common period is at most this many times the longest.
const MAX_MULTIPLE: u32 = 1000;
/// A period goes into another if the quotient is this near a whole number.
const WHOLE: f64 = 1e-9;

pub fn least_multiple(periods: &[f64]) -> Option<f64> {
    let longest = periods.iter().copied().reduce(f64::max)?;
    let mut multiples = (1..=MAX_MULTIPLE).map(|multiple| f64::from(multiple) * longest);
    multiples.find(|&common| misfit(periods, common, WHOLE).is_none())
}

/// One that does not go into `common`.
pub fn misfit(periods: &[f64], common: f64, tolerance: f64) -> Option<&f64> {
    periods.iter().find(|&period| (1.0 - (common / period).round() * period / common).abs() > tolerance)
}
