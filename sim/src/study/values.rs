//! The numbers of a model that a study can vary: its parameters, and its inputs that are constant.

use halfarrow_core::graph::{Graph, InputId, ParameterId, Term, set_values};
use halfarrow_core::system::RunSystem;
use halfarrow_core::units::Units;
use halfarrow_model::diagnostic::{Code, Diagnostic, excerpt};
use halfarrow_model::text::{OptionId, set_value};
use halfarrow_model::units::{Dimension, Quantity, Unit, parse_quantity, quantity};
use halfarrow_model::{Model, text};
use halfarrow_symbolic::{Evaluator, Rational, Tree};
use num_traits::{One, ToPrimitive};

use super::{Faults, Label};

#[derive(Clone, Copy, PartialEq)]
pub enum Target {
    Parameter(ParameterId),
    Input(InputId),
}

impl Target {
    pub fn find(model: &Model, graph: &Graph, name: &str) -> Result<Self, Faults> {
        if let Some(at) = graph.parameters.iter().position(|parameter| parameter.name == name) {
            return Ok(Self::Parameter(ParameterId(at)));
        }
        let Some(at) = graph.inputs.iter().position(|input| input.name == name) else {
            // Setting it fails too, and that error explains why.
            let fault = set_values(&mut model.clone(), &[(name.into(), "1".into())]).pop().and_then(Result::err);
            let unknown = || Diagnostic::error(Code::UnknownName, format!("`{}` cannot be varied", excerpt(name)));
            return Err(vec![fault.unwrap_or_else(unknown)]);
        };
        if graph.inputs[at].waveform.as_ref().is_some_and(|waveform| waveform.leaves().any(|term| *term == Term::Time))
        {
            let message = format!("`{name}` changes with time, so it has no one value to vary");
            let hint = "write its waveform with a parameter, as in `height*step(t - 1)`, and vary that";
            return Err(vec![Diagnostic::error(Code::Unsupported, message).with_hint(hint)]);
        }
        Ok(Self::Input(InputId(at)))
    }

    /// The unit in which its values are put into the model: the factor's, so that the model's checks see it, or else
    /// the one that the model's own value is written in.
    pub fn written_unit(self, graph: &Graph, factor: &Label) -> Option<String> {
        let value = match self {
            Self::Parameter(id) => &graph[id].value,
            Self::Input(id) => &graph[id].waveform,
        };
        factor.unit.clone().or_else(|| match value {
            Some(Tree::Leaf(Term::Quantity(quantity))) => unit_text(quantity.unit.clone()?),
            _ => None,
        })
    }

    /// The unit that the model gives it, which must be of the same kind as the factor's; or else the factor's.
    pub fn unit(self, graph: &Graph, units: &Units, factor: &Label) -> Result<Option<String>, Faults> {
        let term = match self {
            Self::Parameter(id) => Term::Parameter(id),
            Self::Input(id) => Term::Input(id),
        };
        let [expected, given] = [units.of_term(graph, &term), factor.unit.clone()]
            .map(|unit| unit.and_then(|unit| Some((dimension(&unit)?, unit))));
        match (expected, given) {
            (Some(expected), Some(given)) if expected.0 != given.0 => {
                let message =
                    format!("`{}` is in {}, but its values are given in {}", factor.name, expected.1, given.1);
                Err(vec![Diagnostic::error(Code::UnitMismatch, message)])
            }
            (expected, given) => Ok(expected.or(given).map(|unit| unit.1)),
        }
    }
}

/// The values that the model itself gives.
pub fn nominal_values(model: &Model, graph: &Graph, system: &RunSystem, factors: &[Label]) -> Result<Vec<f64>, Faults> {
    let mut evaluator = Evaluator::default();
    for parameter in &system.parameters {
        let value = parameter.value.map_or(f64::NAN, |value| evaluator.value(&system.arena, value));
        evaluator.set(parameter.symbol, value);
    }
    let value = |factor: &Label| {
        let expr = match Target::find(model, graph, &factor.name)? {
            Target::Parameter(id) => system.parameters[id.0].value,
            Target::Input(id) => system.inputs[id.0].waveform,
        };
        expr.map(|expr| evaluator.value(&system.arena, expr)).filter(|value| value.is_finite()).ok_or_else(|| {
            let error = Diagnostic::error(Code::MissingValue, format!("`{}` has no value to vary about", factor.name));
            let for_one_study = OptionId::Set.if_offered(text![", or with ", set_value(&factor.name)]);
            vec![error.with_hint(text!["give it one in the model", for_one_study])]
        })
    };
    factors.iter().map(value).collect()
}

/// The model as if its file had these values.
pub fn with_values(model: &Model, factors: &[Label], values: &[f64]) -> Result<Model, Faults> {
    let setting = |(factor, value): (&Label, &f64)| {
        let unit = factor.unit.as_ref().map_or(String::new(), |unit| format!(" [{unit}]"));
        (factor.name.clone(), format!("{value:e}{unit}"))
    };
    let mut model = model.clone();
    let outcomes = set_values(&mut model, &Vec::from_iter(factors.iter().zip(values).map(setting)));
    let faults: Faults = outcomes.into_iter().filter_map(Result::err).collect();
    if faults.is_empty() { Ok(model) } else { Err(faults) }
}

/// In SI.
pub fn read_quantity(text: &str) -> Result<(f64, Option<Unit>), String> {
    let refusal = || format!("`{}` is not a number or a quantity", excerpt(text.trim()));
    let Quantity { value, pi_power, unit } = parse_quantity(text).ok_or_else(refusal)??;
    let value = value.to_f64().map(|value| value * std::f64::consts::PI.powi(pi_power));
    Ok((value.filter(|value| value.is_finite()).ok_or_else(|| format!("`{}` is above 1.8e308", excerpt(text)))?, unit))
}

/// The SI unit of the same kind.
pub fn unit_text(unit: Unit) -> Option<String> {
    let one = Term::Quantity(Quantity { value: Rational::one(), pi_power: 0, unit: Some(unit) });
    Units::default().of_term(&Graph::default(), &one)
}

fn dimension(unit: &str) -> Option<Dimension> {
    Some(quantity(Rational::one(), unit).ok()?.unit?.dimension)
}
