//! The parameters that a fit may change: their names, bounds and starting values.

use std::f64::consts::PI;
use std::str::FromStr;

use halfarrow_core::graph::{InputId, ParameterId, Term};
use halfarrow_core::tuning::Tunable;
use halfarrow_model::diagnostic::{Code, Diagnostic, did_you_mean, excerpt, listed, nearest};
use halfarrow_model::text::{OptionId, by_setting};
use halfarrow_model::units::{Dimension, Quantity, parse_quantity, quantity};
use halfarrow_model::{Class, text};
use halfarrow_symbolic::{Rational, normal_name};
use num_traits::{One, ToPrimitive, Zero};

use super::Experiment;
use crate::instance::ModelInstance;
use crate::numeric::rounded;
use crate::{Failure, Program};

/// The default lower bound of a store's value, as a fraction of its start.
const MIN_STORE_VALUE: f64 = 1e-9;

/// A parameter or constant input, read from `NAME` or `NAME=LOW:HIGH`. Either bound may be left out.
#[derive(Clone, Debug, PartialEq)]
pub struct Free {
    pub name: String,
    bounds: [Option<Quantity>; 2],
}

pub struct Unknown {
    pub name: String,
    pub id: ParameterId,
    pub unit: Option<String>,
    pub start: f64,
    /// They may be infinite.
    pub low: f64,
    pub high: f64,
}

impl FromStr for Free {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (name, range) = text.split_once('=').unwrap_or((text, ":"));
        let Some((low, high)) = range.split_once(':').filter(|_| !name.trim().is_empty()) else {
            return Err(
                "write NAME or NAME=LOW:HIGH, as in k=10:200 or b=0:; the fit starts from the parameter's value".into(),
            );
        };
        let bound = |text: &str| {
            let read = parse_quantity(text).transpose()?.filter(|bound| in_si(bound).is_finite());
            match read.is_some() || text.trim().is_empty() {
                true => Ok(read),
                false => Err(format!("the bound `{}` is not a number or a quantity", excerpt(text))),
            }
        };
        match [bound(low)?, bound(high)?] {
            [Some(low), Some(high)] if in_si(&low) >= in_si(&high) => Err("LOW must be less than HIGH".into()),
            bounds => Ok(Self { name: normal_name(name).into_owned(), bounds }),
        }
    }
}

pub fn unknowns(experiment: &Experiment, program: &Program, free: &[Free]) -> Result<Vec<Unknown>, Vec<Diagnostic>> {
    let mut unknowns = Vec::<Unknown>::new();
    let mut faults = Vec::new();
    for requested in free {
        match resolve(experiment, requested) {
            Ok(unknown) if unknowns.iter().any(|other| other.id == unknown.id) => {
                faults.push(Diagnostic::error(Code::DuplicateName, format!("`{}` is freed twice", requested.name)));
            }
            Ok(unknown) => unknowns.push(unknown),
            Err(fault) => faults.push(*fault),
        }
    }
    if !faults.is_empty() {
        return Err(faults);
    }
    let given = Vec::from_iter(
        unknowns.iter().filter(|unknown| !unknown.start.is_nan()).map(|unknown| (unknown.id, unknown.start)),
    );
    let instance = ModelInstance::new(program, &given).map_err(|fault| vec![*fault])?;
    for unknown in &mut unknowns {
        unknown.start = instance.symbol(experiment.system.parameters[unknown.id.0].symbol);
        if !unknown.start.is_finite() {
            return Err(vec![no_start(&unknown.name)]);
        }
        unknown.start = unknown.start.clamp(unknown.low, unknown.high);
        // A passive element stays passive unless its bounds say otherwise, and a store's law divides by its value.
        let least = match experiment.graph[unknown.id].element.map(|element| experiment.graph[element].kind.class()) {
            Some(Class::Resistor) => 0.0,
            Some(Class::Store) => MIN_STORE_VALUE * unknown.start,
            Some(Class::Source | Class::Lossless | Class::Hierarchy) | None => continue,
        };
        if unknown.start >= 0.0 && unknown.high > 0.0 && (unknown.low == f64::NEG_INFINITY || unknown.low == 0.0) {
            unknown.low = least;
        }
    }
    Ok(unknowns)
}

pub const TURNS_HINT: &str = "write the angle in its unit, as in `rev/s` or `rad/s`, and `mm/rev` or `mm/rad`";

/// Its start is NaN where the model has a value for it.
fn resolve(experiment: &Experiment, Free { name, bounds }: &Free) -> Result<Unknown, Failure> {
    let Experiment { graph, units, .. } = experiment;
    let input = graph.inputs.iter().position(|input| input.name == *name);
    let id = experiment.parameter(name).ok_or_else(|| not_a_parameter(experiment, name, input.is_some()))?;
    let unit = units.of_term(graph, &input.map_or(Term::Parameter(id), |input| Term::Input(InputId(input))));
    let mut given = bounds.iter().flatten().filter_map(|bound| bound.unit.as_ref());
    if let Some(unit) = &unit
        && dimension_of(unit).is_some_and(|expected| given.any(|given_unit| given_unit.dimension != expected))
    {
        let message = format!("`{name}` is in {unit}, but a bound for it measures something else");
        return Err(Diagnostic::error(Code::UnitMismatch, message).into());
    }
    let mut given = bounds.iter().flatten().filter_map(|bound| bound.unit.as_ref());
    if let Some(unit) = unit.as_ref().filter(|expected| given.any(|given_unit| given_unit.mistakes_turns_for(expected)))
    {
        let message = format!("`{name}` is in {unit}, and a bound for it may count turns or radians");
        return Err(Diagnostic::error(Code::UnitMismatch, message).with_hint(TURNS_HINT).into());
    }
    let [low, high] =
        [(0, f64::NEG_INFINITY), (1, f64::INFINITY)].map(|(at, none)| bounds[at].as_ref().map_or(none, in_si));
    let start = match graph[id].value {
        Some(_) => f64::NAN,
        None if !(high - low).is_finite() => return Err(no_start(name).into()),
        None if low > 0.0 => low.sqrt() * high.sqrt(),
        None => low.midpoint(high),
    };
    Ok(Unknown { name: name.clone(), id, unit, start, low, high })
}

fn no_start(name: &str) -> Diagnostic {
    Diagnostic::error(Code::MissingValue, format!("`{name}` has no value for the fit to start from")).with_hint(text![
        "give a guess ",
        by_setting(name),
        ", or both bounds with ",
        OptionId::Free.with(format!("{name}=LOW:HIGH"))
    ])
}

fn not_a_parameter(experiment: &Experiment, name: &str, is_input: bool) -> Diagnostic {
    let is_element =
        experiment.graph.elements.iter().any(|element| element.name == name && !element.kind.is_junction());
    let meant = nearest(name, experiment.parameters()).filter(|_| !is_input && !is_element);
    let hint = if experiment.inputs.iter().any(|input| input.name == name) {
        text![format!("it is an input that `{}` gives; ", experiment.file), OptionId::Ignore, " leaves its column out"]
    } else if is_input || is_element {
        "its value is an expression: free one of the parameters that it reads".into()
    } else if experiment.parameters().next().is_none() {
        "the model has none".into()
    } else {
        text!["the model has ", listed(experiment.parameters())]
    };
    let message = format!("`{}` is not a parameter, so it cannot be fitted{}", excerpt(name), did_you_mean(meant));
    Diagnostic::error(Code::UnknownName, message).with_hint(hint)
}

/// A value in the unit and with the prefix that the model has for it.
pub fn as_written(tunables: &[Tunable], name: &str, value: f64) -> String {
    let in_own_unit = |tunable: &Tunable| {
        let [zero, one] = [Rational::zero(), Rational::one()].map(|number| quantity(number, &tunable.unit).ok());
        let zero = in_si(&zero?);
        let one = in_si(&one?);
        Some(format!("{} {}", rounded((value - zero) / (one - zero), 10), tunable.unit))
    };
    tunables.iter().find(|tunable| tunable.name == name).and_then(in_own_unit).unwrap_or_else(|| rounded(value, 10))
}

pub fn dimension_of(unit: &str) -> Option<Dimension> {
    Some(quantity(Rational::one(), unit).ok()?.unit?.dimension)
}

fn in_si(quantity: &Quantity) -> f64 {
    quantity.value.to_f64().unwrap_or(f64::NAN) * PI.powi(quantity.pi_power)
}
