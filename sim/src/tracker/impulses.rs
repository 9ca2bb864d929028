//! Which of a jump's impulses an output shows.

use halfarrow_core::graph::{BondId, Formula, Graph, Role, SignalLaw, Term};
use halfarrow_core::system::RunSystem;
use halfarrow_symbolic::Tree;
use rustc_hash::FxHashSet;

/// Indices into the list of a jump's impulses, which has the integrals of effort and flow for each of its bonds.
#[derive(Clone, Default)]
pub struct Impulses {
    /// If the output is just one effort or flow: the impulse that belongs in its integral.
    pub direct: Option<usize>,
    pub read: Vec<usize>,
    /// Whether it has a `der()`, whose impulses are not in that list.
    pub has_rate: bool,
}

impl Impulses {
    pub fn of(graph: &Graph, system: &RunSystem, output: &Formula) -> Self {
        let mut found = Self::default();
        let mut open = vec![output];
        let mut seen = FxHashSet::default();
        let mut is_plain = true;
        while let Some(formula) = open.pop() {
            is_plain &= matches!(formula, Tree::Leaf(_));
            found.has_rate |= formula.has_rate();
            for term in formula.leaves() {
                if let Term::Signal(signal) = *term
                    && let SignalLaw::Expression(formula) = &graph[signal].block
                    && seen.insert(signal)
                {
                    open.push(formula);
                }
                let Some((bond, role)) = on_bond(graph, term) else { continue };
                let Some(at) = system.jump().impulses.iter().position(|impulse| impulse.0 == bond) else { continue };
                match role {
                    Role::Effort => found.read.push(2 * at),
                    Role::Flow => found.read.push(2 * at + 1),
                    Role::Power => found.read.extend([2 * at, 2 * at + 1]),
                    _ => {}
                }
            }
        }
        Self { direct: found.read.first().copied().filter(|_| is_plain && found.read.len() == 1), ..found }
    }
}

fn on_bond(graph: &Graph, term: &Term) -> Option<(BondId, Role)> {
    match *term {
        Term::Bond(bond, role) => Some((bond, role)),
        Term::Variable(variable) => Some((*graph[variable.element].ports.get(variable.port)?, variable.role)),
        _ => None,
    }
}
