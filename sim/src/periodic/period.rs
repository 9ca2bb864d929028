//! The period that a model's waveforms have in common.

use std::f64::consts::TAU;

use halfarrow_core::system::{least_multiple, misfit};
use halfarrow_model::diagnostic::{Code, Diagnostic};
use halfarrow_model::text;
use halfarrow_model::text::OptionId;

use crate::Failure;
use crate::instance::ModelInstance;
use crate::numeric::{largest, rounded};

/// A period goes into one that was typed, and so may be rounded, if the quotient is this near a whole number.
const TYPED: f64 = 1e-5;

/// On entry the instance holds the values from just before the start. A `given` period must suit every waveform.
pub fn common_period(instance: &mut ModelInstance, given: Option<f64>) -> Result<f64, Failure> {
    let program = instance.program;
    instance.update_switches(crate::instance::switching::time_resolution(0.0));
    let mut periods = Vec::from_iter(instance.periods());
    periods.extend(instance.values(&program.frequencies).iter().map(|frequency| TAU / frequency.abs()));
    program.discrete.samples.iter().for_each(|group| periods.extend(instance.values(&group.periods)));
    periods.retain(|period| period.is_normal());
    let longest = largest(periods.iter().copied());
    if let Some(given) = given {
        let Some(period) = misfit(&periods, given, TYPED) else {
            return Ok(if periods.is_empty() { given } else { (given / longest).round() * longest });
        };
        let [given, period] = [given, *period].map(|time| rounded(time, 6));
        let message = format!("nothing repeats after {given} s, since a waveform has the period {period} s");
        let error = Diagnostic::error(Code::NoSteadyState, message);
        return Err(error.with_hint(text!["give a multiple of that, or leave out ", OptionId::Period]).into());
    }
    let message = match least_multiple(&periods) {
        _ if periods.is_empty() => "the model has no periodic waveform to take the period from".into(),
        Some(common) => return Ok(common),
        None => format!("the model's waveforms have no period in common; the longest is {} s", rounded(longest, 6)),
    };
    let hint = match periods.is_empty() {
        true => text!["give one with ", OptionId::Period],
        false => "make the ratio of their periods a simple fraction".into(),
    };
    Err(Diagnostic::error(Code::MissingValue, message).with_hint(hint).into())
}
