//! Strokes that satisfy every junction at once, for loops where choosing them one by one goes wrong.
//!
//! Each junction must claim exactly one bond as its strong one, so a valid assignment is a perfect matching.
//! Gyrators make odd cycles, which calls for a general matching (Gabow's).

use petgraph::algo::maximum_matching;
use petgraph::graph::{NodeIndex, UnGraph};

use super::{Rule, rule};
use crate::graph::{BondId, ElementId, Graph};

/// The stroke of each bond that touches a junction or two-port, if there are any that keep the `fixed` ones.
pub fn complete(graph: &Graph, fixed: impl Iterator<Item = (BondId, ElementId)>) -> Option<Vec<Option<ElementId>>> {
    let mut strokes = vec![None; graph.bonds.len()];
    fixed.for_each(|(bond, stroke)| strokes[bond.0] = Some(stroke));
    let mut claims = Claims::default();
    // A gyrator's ports are matched to each other when neither claims its bond.
    let claimants = Vec::from_iter(graph.element_ids().map(|id| {
        let rule = rule(graph, id)?;
        let first = claims.node();
        let second = if rule == Rule::Alike { claims.node_beside(first) } else { first };
        Some((rule, [first, second]))
    }));
    let mut readings = Vec::new();
    for bond in graph.bond_ids() {
        let mut ends = [graph[bond].from, graph[bond].to].into_iter().filter_map(|id| {
            claimants[id.0].map(|(rule, nodes)| (id, rule, nodes[usize::from(graph[id].ports[0] != bond)]))
        });
        let Some((id, rule, claimant)) = ends.next() else { continue };
        if strokes[bond.0].is_some_and(|stroke| !rule.is_strong(id, stroke)) {
            continue;
        }
        let middle = claims.node_beside(claimant);
        match ends.next() {
            None if strokes[bond.0].is_some() => {}
            None => claims.optional.push(middle),
            // Between like junctions a bond is strong for exactly one; between unlike ones, for both or neither.
            Some((_, other, node)) if (other == Rule::OneEffortOut) == (rule == Rule::OneEffortOut) => {
                claims.edges.push((middle, node));
            }
            Some((_, _, node)) => {
                let second = claims.node_beside(middle);
                claims.edges.push((second, node));
            }
        }
        readings.push((bond, id, rule, claimant, middle));
    }
    let mates = claims.cover()?;
    for (bond, id, rule, claimant, middle) in readings {
        strokes[bond.0] = Some(rule.stroke(graph, id, bond, mates[claimant] == middle));
    }
    Some(strokes)
}

#[derive(Default)]
struct Claims {
    count: usize,
    edges: Vec<(usize, usize)>,
    /// A resistor's bond need not be claimed.
    optional: Vec<usize>,
}

impl Claims {
    fn node(&mut self) -> usize {
        self.count += 1;
        self.count - 1
    }

    fn node_beside(&mut self, other: usize) -> usize {
        let node = self.node();
        self.edges.push((other, node));
        node
    }

    /// Each node's mate. With two copies of the graph, an optional node can be matched to its own copy.
    fn cover(&self) -> Option<Vec<usize>> {
        let mut doubled = UnGraph::<(), ()>::default();
        let nodes: Vec<NodeIndex> = (0..2 * self.count).map(|_| doubled.add_node(())).collect();
        let copies = self.edges.iter().flat_map(|&(a, b)| [(a, b), (a + self.count, b + self.count)]);
        for (a, b) in copies.chain(self.optional.iter().map(|&node| (node, node + self.count))) {
            doubled.add_edge(nodes[a], nodes[b], ());
        }
        let matching = maximum_matching(&doubled);
        nodes.iter().map(|&node| matching.mate(node).map(NodeIndex::index)).collect()
    }
}
