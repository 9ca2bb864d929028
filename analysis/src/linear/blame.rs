//! Which laws a nonlinear term comes from.

use halfarrow_core::graph::Graph;
use halfarrow_core::system::Dynamics;
use halfarrow_symbolic::{Arena, Expr};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Rows;

/// For each element or signal of these names: the variables at its ports or its value, and the equations that are
/// solved numerically for its sake.
pub(super) fn law_variables(graph: &Graph, system: &Dynamics, names: &[String]) -> Vec<(String, Vec<Expr>)> {
    let mut found: FxHashMap<&str, Vec<Expr>> = names.iter().map(|name| (name.as_str(), Vec::new())).collect();
    let mut add = |name: &str, exprs: &[Expr]| found.get_mut(name).into_iter().for_each(|list| list.extend(exprs));
    for element in &graph.elements {
        element.ports.iter().for_each(|at| add(&element.name, &[system.bonds[at.0].effort, system.bonds[at.0].flow]));
    }
    graph.signals.iter().zip(&system.signals).for_each(|(signal, &value)| add(&signal.name, &[value]));
    for integral in &system.integrals {
        if let halfarrow_core::system::Origin::Signal(signal) = integral.origin {
            add(&graph[signal].name, &[integral.rate]);
        }
    }
    system.implicit.iter().for_each(|block| block.owners.iter().for_each(|owner| add(owner, &block.residuals)));
    names.iter().map(|name| (name.clone(), found.remove(name.as_str()).unwrap_or_default())).collect()
}

impl Rows<'_> {
    /// Those of the system's nonlinear laws that have a part in `terms`.
    pub fn laws_behind(&mut self, arena: &mut Arena, graph: &Graph, terms: &[Expr]) -> Vec<String> {
        let system = self.system;
        let mut parts: FxHashSet<Expr> = arena.pending(terms, |expr| !arena.varies(expr)).into_iter().collect();
        for block in system.implicit.iter().rev() {
            if block.unknowns.iter().any(|unknown| parts.contains(&unknown.expr())) {
                let inner = Vec::from_iter(block.residuals.iter().flat_map(|&residual| self.split(arena, residual).1));
                parts.extend(arena.pending(&inner, |expr| !arena.varies(expr)));
            }
        }
        let mut laws = law_variables(graph, system, &system.nonlinear);
        laws.retain(|(_, variables)| {
            let terms = Vec::from_iter(variables.iter().flat_map(|&variable| self.split(arena, variable).1));
            // A term inside another is what the law was given, not what it made.
            let operands = Vec::from_iter(terms.iter().flat_map(|&term| arena.node(term).operands()).copied());
            let given = arena.pending(&operands, |expr| !arena.varies(expr));
            terms.iter().any(|term| parts.contains(term) && given.binary_search(term).is_err())
        });
        laws.into_iter().map(|law| law.0).collect()
    }
}
