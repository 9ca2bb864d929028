//! The period that a model's waveforms have in common.

use std::f64::consts::TAU;

use halfarrow_model::diagnostic::{Code, Diagnostic};
use halfarrow_model::text;
use halfarrow_model::text::OptionId;

use crate::Failure;
use crate::instance::ModelInstance;
use crate::numeric::{largest, rounded};

/// The common period is at most this many times the longest.
const MAX_MULTIPLE: u32 = 1000;
/// A period goes into another if the quotient is this near a whole number.
const WHOLE: f64 = 1e-9;

/// On entry the instance holds the values from just before the start.
pub fn common_period(instance: &mut ModelInstance) -> Result<f64, Failure> {
    let program = instance.program;
    instance.update_switches(crate::instance::switching::time_resolution(0.0));
    let mut periods = Vec::from_iter(instance.periods());
    periods.extend(instance.values(&program.frequencies).iter().map(|frequency| TAU / frequency.abs()));
    program.discrete.samples.iter().for_each(|group| periods.extend(instance.values(&group.periods)));
    periods.retain(|period| period.is_normal());
    let longest = largest(periods.iter().copied());
    let is_common = |common: &f64| {
        periods.iter().map(|period| common / period).all(|count| (count - count.round()).abs() <= WHOLE * count)
    };
    let message = match (1..=MAX_MULTIPLE).map(|multiple| f64::from(multiple) * longest).find(is_common) {
        _ if periods.is_empty() => "the model has no periodic waveform to take the period from".into(),
        Some(common) => return Ok(common),
        None => format!("the model's waveforms have no period in common; the longest is {} s", rounded(longest, 6)),
    };
    Err(Diagnostic::error(Code::MissingValue, message).with_hint(text!["give one with ", OptionId::Period]).into())
}
