//! Reads answers as students write them by hand.

use halfarrow_core::graph::{Graph, Role, Variable};
use halfarrow_model::names::with_names_replaced;
use halfarrow_symbolic::names_in;

/// The `x` of `der(x)`, `x'`, `dx/dt`, `d(x)/dt`, `d/dt x` or `x_dot`.
pub fn differentiated(left: &str) -> Option<String> {
    let left: String = left.chars().filter(|character| !character.is_whitespace()).collect();
    let inner = (left.strip_prefix("der").filter(|rest| rest.starts_with('(')))
        .or_else(|| left.strip_prefix("d/dt"))
        .or_else(|| left.strip_prefix('d')?.strip_suffix("/dt"))
        .or_else(|| left.strip_suffix(['\'', '′', '’']))
        .or_else(|| left.strip_suffix("_dot"))?;
    let bare = inner.strip_prefix('(').and_then(|rest| rest.strip_suffix(')')).unwrap_or(inner);
    matches!(&names_in(bare)[..], [(_, span)] if span.len() == bare.len()).then(|| bare.into())
}

/// With `m.p` for the textbook's `p_m`, and for `p3` if the store is on bond 3. The model's own names go first.
pub fn in_model_names(graph: &Graph, text: &str) -> String {
    with_names_replaced(&text.replace('−', "-"), |name| Some(graph.variable_name(textbook_variable(graph, name)?)))
}

fn textbook_variable(graph: &Graph, name: &str) -> Option<Variable> {
    let symbols =
        graph.parameters.iter().map(|parameter| &parameter.name).chain(graph.inputs.iter().map(|input| &input.name));
    if symbols.chain(graph.signals.iter().map(|signal| &signal.name)).any(|taken| taken == name) {
        return None;
    }
    // A modulated source names no value, but stands for what it sets.
    if let Some(element) = graph.element_ids().find(|&id| graph[id].name == name && graph[id].kind.is_source()) {
        let role = graph[element].kind.imposed()?;
        return Some(Variable { element, role, port: 0 });
    }
    let roles = [Role::Effort, Role::Flow, Role::Displacement, Role::Momentum];
    let (role, index) = roles.into_iter().find_map(|role| Some((role, name.strip_prefix(role.name())?)))?;
    let Ok(number) = index.trim_start_matches('_').parse::<usize>() else {
        let element = graph.element_ids().find(|&id| index.strip_prefix('_') == Some(&graph[id].name))?;
        return Some(Variable { element, role, port: 0 });
    };
    let bond = graph.bond_ids().find(|&id| graph[id].number == number)?;
    let ends = [graph[bond].to, graph[bond].from];
    let element = ends.into_iter().min_by_key(|&end| (!graph[end].kind.is_store(), graph[end].kind.is_junction()))?;
    let port = graph[element].ports.iter().position(|&port| port == bond)?;
    (!graph[element].kind.is_junction()).then_some(Variable { element, role, port })
}
