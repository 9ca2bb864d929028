//! What a run shows when nothing is asked for.

use halfarrow_core::graph::{Graph, Role, SignalId, Term, Variable};
use halfarrow_core::system::{Origin, RunSystem};
use halfarrow_core::units::Units;
use halfarrow_symbolic::Expr;

/// The names and terms of a run's outputs when the graph has none: each store's effort or flow and then its
/// displacement or momentum, the junctions' integrals, and the signals. With no store, the one-ports' efforts and
/// flows.
pub fn default_outputs(graph: &Graph, system: &RunSystem) -> Vec<(String, Term)> {
    defaults(graph, system).into_iter().map(|(name, term, _)| (name, term)).collect()
}

pub fn defaults(graph: &Graph, system: &RunSystem) -> Vec<(String, Term, Expr)> {
    let mut variables = Vec::new();
    for integral in &system.integrals {
        if let Origin::Store(variable) = integral.origin {
            variables.push(on_bond(graph, system, conjugate(variable)));
        }
        if let Origin::Store(variable) | Origin::Junction(variable) = integral.origin {
            variables.push((variable, integral.value));
        }
    }
    if system.stores.is_empty() {
        for element in graph.element_ids().filter(|&id| graph[id].kind.is_one_port()) {
            for (port, role) in
                (0..graph[element].ports.len()).flat_map(|port| [(port, Role::Effort), (port, Role::Flow)])
            {
                variables.push(on_bond(graph, system, Variable { element, role, port }));
            }
        }
    }
    variables.sort_by_key(|(variable, _)| (variable.element, variable.port));
    let variables =
        variables.into_iter().map(|(variable, value)| (graph.variable_name(variable), Term::Variable(variable), value));
    let signals = graph.signals.iter().zip(&system.signals).enumerate();
    variables
        .chain(signals.map(|(id, (signal, &value))| (signal.name.clone(), Term::Signal(SignalId(id)), value)))
        .collect()
}

/// The variable that a store's law gives: the effort for a displacement, and the flow for a momentum.
pub fn conjugate(variable: Variable) -> Variable {
    Variable { role: if variable.role == Role::Momentum { Role::Flow } else { Role::Effort }, ..variable }
}

pub fn on_bond(graph: &Graph, system: &RunSystem, variable: Variable) -> (Variable, Expr) {
    let pair = system.bonds[graph[variable.element].ports[variable.port].0];
    (variable, if variable.role == Role::Effort { pair.effort } else { pair.flow })
}

/// By output of a run.
pub fn output_units(graph: &Graph, units: &Units, system: &RunSystem) -> Vec<Option<String>> {
    match graph.outputs.len() {
        0 => default_outputs(graph, system).iter().map(|(_, term)| units.of_term(graph, term)).collect(),
        count => (0..count).map(|output| units.of_output(output)).collect(),
    }
}
