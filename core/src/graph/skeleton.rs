//! The bare structure of a graph that has errors, in which causal conflicts can still be looked for.

use halfarrow_model::{CausalRule, Model};
use halfarrow_symbolic::Tree;

use super::*;

/// Keeps the junctions, two-ports and sources that are inputs, with symbols for their values. Everything else becomes
/// a resistance on each of its bonds, which takes either causality. So a conflict here is one that no mending of a law
/// can remove. `None` where a bond is missing, since that bond might remove it.
pub(crate) fn skeleton(model: &Model, graph: &Graph) -> Option<Graph> {
    let model = graph.flat(model);
    if graph.bonds.len() != model.bonds.len() {
        return None;
    }
    let mut bare = GraphData { bonds: graph.bonds.clone(), ..GraphData::default() };
    for id in graph.element_ids() {
        let Element { name, kind, ports, law, .. } = &graph[id];
        let least = if kind.is_two_port() { 2 } else { model.elements[id.0].law_count().max(1) };
        if ports.len() < least {
            return None;
        }
        let mut symbol = || {
            bare.parameters.push(Parameter { name: name.clone(), value: None, element: None });
            Tree::Leaf(Term::Parameter(ParameterId(bare.parameters.len() - 1)))
        };
        let is_input = matches!(law, Law::Value(Tree::Leaf(Term::Input(_))));
        let (kind, law) = match (kind.causal_rule(), &ports[..]) {
            (CausalRule::Junction(_), _) => (*kind, Law::None),
            (CausalRule::Fixed(_), [_]) if is_input && kind.is_source() => (*kind, Law::Value(symbol())),
            (CausalRule::Transformer | CausalRule::Gyrator, &[one, two])
                if graph[one].to == id && graph[two].from == id =>
            {
                (*kind, Law::Value(symbol()))
            }
            _ => {
                let variable = |role, port| Tree::Leaf(Term::Variable(Variable { element: id, role, port }));
                let ohm =
                    |port| [variable(Role::Effort, port), Tree::Product(vec![symbol(), variable(Role::Flow, port)])];
                (Kind::R, Law::Equations((0..ports.len()).map(ohm).collect()))
            }
        };
        bare.elements.push(Element {
            name: name.clone(),
            kind,
            ports: ports.clone(),
            law,
            initial: vec![],
            domain: None,
        });
    }
    Some(Graph::new(bare))
}
