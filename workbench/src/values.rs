//! The values of elements in floating point, for telling which of two models' are alike.

use halfarrow_core::graph::{ElementId, Formula, Graph, Law, Term};
use halfarrow_symbolic::Tree;
use num_traits::ToPrimitive;

/// As its law takes it, in SI. `None` unless that is a number.
pub fn element_value(graph: &Graph, element: ElementId) -> Option<f64> {
    let Law::Value(formula) = &graph[element].law else { return None };
    constant(graph, formula)
}

pub fn constant(graph: &Graph, formula: &Formula) -> Option<f64> {
    // Each comes after those that it reads, and may be read many times.
    let mut parameters = Vec::new();
    for parameter in &graph.parameters {
        parameters.push(parameter.value.as_ref().and_then(|value| evaluate(value, &parameters)));
    }
    evaluate(formula, &parameters).filter(|value| value.is_finite())
}

fn evaluate(formula: &Formula, parameters: &[Option<f64>]) -> Option<f64> {
    let operands: Vec<f64> = formula.children().iter().map(|child| evaluate(child, parameters)).collect::<Option<_>>()?;
    Some(match formula {
        Tree::Leaf(Term::Quantity(quantity)) => quantity.value.to_f64()? * std::f64::consts::PI.powi(quantity.pi_power),
        Tree::Leaf(Term::Pi) => std::f64::consts::PI,
        Tree::Leaf(Term::Parameter(id)) => (*parameters.get(id.0)?)?,
        Tree::Leaf(_) | Tree::Rate(_) => return None,
        Tree::Sum(_) => operands.iter().sum(),
        Tree::Product(_) => operands.iter().product(),
        Tree::Negate(_) => -operands[0],
        Tree::Reciprocal(_) => operands[0].recip(),
        Tree::Power(_) => operands[0].powf(operands[1]),
        Tree::Call(function, _) => function.apply(&operands),
    })
}
