//! A student's strokes, which a file keeps by the names at their bonds' ends.

use halfarrow_core::graph::{BondId, ElementId, Graph};
use halfarrow_model::assignment::Stroke;
use rustc_hash::FxHashSet;

/// By bond: the end that is given the effort.
pub fn placed_strokes(graph: &Graph, strokes: &[Stroke]) -> Vec<Option<ElementId>> {
    let known = FxHashSet::from_iter(strokes.iter().map(|it| ([&it.at, &it.from], it.index)));
    let is_at = |bond: BondId, end: ElementId| {
        known.contains(&([&graph[end].name, &graph[graph[bond].other_end(end)].name], index(graph, bond)))
    };
    graph.bond_ids().map(|bond| [graph[bond].to, graph[bond].from].into_iter().find(|&end| is_at(bond, end))).collect()
}

/// Puts the bond's stroke at this end, or takes it away if it is there.
pub fn toggle_stroke(graph: &Graph, strokes: &mut Vec<Stroke>, bond: BondId, end: ElementId) {
    let [at, from] = [end, graph[bond].other_end(end)].map(|id| graph[id].name.clone());
    let opposite = Stroke { at: from.clone(), from: at.clone(), index: index(graph, bond) };
    let stroke = Stroke { at, from, index: opposite.index };
    let was_there = strokes.contains(&stroke);
    strokes.retain(|other| *other != stroke && *other != opposite);
    strokes.extend((!was_there).then_some(stroke));
}

fn index(graph: &Graph, bond: BondId) -> usize {
    let end = [graph[bond].from, graph[bond].to].into_iter().min_by_key(|&end| graph[end].ports.len());
    let end = end.unwrap_or(graph[bond].from);
    let is_beside = |other: &&BondId| graph[**other].other_end(end) == graph[bond].other_end(end);
    graph[end].ports.iter().filter(is_beside).filter(|&&other| other < bond).count()
}
