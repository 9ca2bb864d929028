//! The numbers of a model that a study can vary: its parameters, and its inputs that are constant.

use halfarrow_core::graph::{Graph, InputId, ParameterId, Term, build_graph, set_values};
use halfarrow_core::system::RunSystem;
use halfarrow_core::units::{Units, infer_units};
use halfarrow_model::diagnostic::{Code, Diagnostic, excerpt};
use halfarrow_model::text::{OptionId, set_value};
use halfarrow_model::units::{Dimension, Quantity, Unit, quantity};
use halfarrow_model::{Model, text};
use halfarrow_symbolic::{Evaluator, Rational, Tree};
use num_traits::One;

use super::{Cases, Faults, Label};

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

/// `what` is in the `expected` unit, and `given` is that of something which is compared with it.
pub fn check_unit(what: &str, expected: Option<&str>, role: &str, given: Option<&Unit>) -> Result<(), Faults> {
    let Some((expected, given)) = expected.zip(given) else { return Ok(()) };
    let message = if dimension(expected).is_some_and(|dimension| dimension != given.dimension) {
        format!("{what} is in {expected}, but its {role} measures something else")
    } else if given.mistakes_turns_for(expected) {
        format!("{what} is in {expected}, and its {role} may count turns or radians")
    } else {
        return Ok(());
    };
    Err(vec![Diagnostic::error(Code::UnitMismatch, message).with_hint(format!("give it in {expected}"))])
}

/// Gives each factor the model's unit. Returns them in the units in which their values are put into the model.
pub fn label_factors(model: &Model, graph: &Graph, units: &Units, cases: &mut Cases) -> Result<Vec<Label>, Faults> {
    let label = |factor: &mut Label| {
        let target = Target::find(model, graph, &factor.name)?;
        let written = Label { unit: target.written_unit(graph, factor), ..factor.clone() };
        factor.unit = target.unit(graph, units, factor)?;
        Ok(written)
    };
    cases.factors.iter_mut().map(label).collect()
}

impl Cases {
    /// The model with the values of each case. The factors get the model's units.
    pub fn models(&mut self, model: &Model) -> Result<Vec<Model>, Faults> {
        let (mut graph, faults) = build_graph(&model.varying(self.names()), &[]);
        if faults.iter().any(Diagnostic::is_error) {
            return Err(faults);
        }
        let (units, _) = infer_units(&mut graph);
        let written = label_factors(model, &graph, &units, self)?;
        (0..self.len()).map(|case| with_values(model, &written, self.row(case))).collect()
    }
}

/// The SI unit of the same kind.
pub fn unit_text(unit: Unit) -> Option<String> {
    let one = Term::Quantity(Quantity { value: Rational::one(), pi_power: 0, unit: Some(unit) });
    Units::default().of_term(&Graph::default(), &one)
}

pub fn unit_named(text: &str) -> Option<Unit> {
    quantity(Rational::one(), text).ok()?.unit
}

fn dimension(unit: &str) -> Option<Dimension> {
    Some(unit_named(unit)?.dimension)
}
