//! What a source sees: its effort over the flow that it delivers, or the inverse.

use halfarrow_core::graph::{Graph, Named, Role, Term, Variable};
use halfarrow_core::system::Dynamics;
use halfarrow_model::diagnostic::{Code, Diagnostic, listed};
use halfarrow_symbolic::Tree;

use super::{Meaning, Method, Options, TransferFunction, find, find_input};
use crate::system::AnalysisSystem;

/// The other inputs are zero, and the sign is that of a passive load whichever way the source's bond points.
pub fn impedance(
    graph: &Graph,
    system: &AnalysisSystem,
    source: &str,
    options: &Options,
) -> Result<TransferFunction, Diagnostic> {
    at_source(graph, system, source, Role::Effort, options)
}

pub fn admittance(
    graph: &Graph,
    system: &AnalysisSystem,
    source: &str,
    options: &Options,
) -> Result<TransferFunction, Diagnostic> {
    at_source(graph, system, source, Role::Flow, options)
}

fn at_source(
    graph: &Graph,
    system: &AnalysisSystem,
    source: &str,
    above: Role,
    options: &Options,
) -> Result<TransferFunction, Diagnostic> {
    let input = find_input(graph, source)?;
    let Some(element) = graph.inputs[input].source else {
        let sources =
            Vec::from_iter(graph.inputs.iter().filter(|input| input.source.is_some()).map(|input| &input.name));
        let hint = match sources[..] {
            [] => "name an `Se` or `Sf` whose value is left out or depends only on time".into(),
            _ => format!("name one of the sources that are inputs: {}", listed(sources)),
        };
        let message = format!("`{source}` is a signal and has no bond, so it sees no impedance");
        return Err(Diagnostic::error(Code::UnknownName, message).with_hint(hint));
    };
    let mut observed = Dynamics::clone(system);
    let bond = graph[element].ports[0];
    let is_effort = graph[element].kind.imposed() == Some(Role::Effort);
    let pair = system.bonds[bond.0];
    let (role, mut value) = if is_effort { (Role::Flow, pair.flow) } else { (Role::Effort, pair.effort) };
    let variable = Variable { element, role, port: 0 };
    let mut name = graph.variable_name(variable);
    if graph[bond].to == element {
        name.insert(0, '-');
        value = observed.arena.neg(value);
    }
    observed.outputs.push(value);
    let output = Named { name, formula: Tree::Leaf(Term::Variable(variable)) };
    let graph = graph.clone().with_ends(Vec::new(), vec![output]);
    let way = if role == above { Method::Forward } else { Method::Inverse };
    let mut function = find(&graph, &system.with_dynamics(observed), input, graph.outputs.len() - 1, way, options)?;
    function.meaning = if above == Role::Effort { Meaning::Impedance } else { Meaning::Admittance };
    Ok(function)
}
