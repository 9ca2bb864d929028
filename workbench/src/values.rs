//! The values of elements in floating point, for telling which of two models' are alike.

use halfarrow_core::graph::{ElementId, Formula, Graph, Law, Term};
use num_traits::ToPrimitive;

/// As its law takes it, in SI. `None` unless that is a number.
pub fn element_value(graph: &Graph, element: ElementId) -> Option<f64> {
    let Law::Value(formula) = &graph[element].law else { return None };
    constant(graph, formula)
}

pub fn constant(graph: &Graph, formula: &Formula) -> Option<f64> {
    let parameters = parameter_values(graph, |_| None);
    evaluate(formula, &|term| parameter(&parameters, term)).filter(|value| value.is_finite())
}

/// `unvalued` gives one for the name of a parameter that has none.
pub fn parameter_values(graph: &Graph, unvalued: impl Fn(&str) -> Option<f64>) -> Vec<Option<f64>> {
    // Each comes after those that it reads, and may be read many times.
    let mut values = Vec::new();
    for own in &graph.parameters {
        let of = |formula| evaluate(formula, &|term| parameter(&values, term));
        values.push(own.value.as_ref().map_or_else(|| unvalued(&own.name), of));
    }
    values
}

pub fn parameter(values: &[Option<f64>], term: &Term) -> Option<f64> {
    if let Term::Parameter(id) = term { *values.get(id.0)? } else { None }
}

/// `value` gives that of each leaf that is no number.
pub fn evaluate(formula: &Formula, value: &dyn Fn(&Term) -> Option<f64>) -> Option<f64> {
    formula.evaluate(&|term| match term {
        Term::Quantity(quantity) => Some(quantity.value.to_f64()? * std::f64::consts::PI.powi(quantity.pi_power)),
        Term::Pi => Some(std::f64::consts::PI),
        term => value(term),
    })
}
