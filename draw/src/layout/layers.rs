//! Graphs with junction loops that suit no lattice. Junctions and two-ports stand in columns by their distance from the source, ordered
//! by the barycentre method (Sugiyama, Tagawa and Toda); the one-ports then take the free places around them.

use std::collections::HashMap;

use halfarrow_model::snap;
use kurbo::Point;

use super::placer::Placer;
use super::{BOND, GAP, Net, ROW, round_up};

pub(super) fn drawings<'a>(net: &'a Net, inner: &[usize]) -> impl Iterator<Item = Placer<'a>> {
    let driven = inner.iter().copied().find(|&node| net.source_on(node).is_some());
    // Which node leads decides the picture, so a small graph tries many.
    let others = inner.iter().copied().take((1000 / inner.len()).clamp(1, 24));
    driven.into_iter().chain(others).map(|start| draw(net, start))
}

fn draw<'a>(net: &'a Net, start: usize) -> Placer<'a> {
    let mut columns: Vec<Vec<usize>> = vec![];
    for visit in net.walk(&[start], |node| !net.is_leaf(node)) {
        columns.resize(columns.len().max(visit.depth + 1), vec![]);
        columns[visit.depth].push(visit.node);
    }
    let heights = order(net, &mut columns);

    let mut placer = Placer::new(net);
    let mut x = 0.0;
    let mut last_half = 0.0;
    for column in &columns {
        let half = column.iter().map(|&node| net.sizes[node].width / 2.0).fold(GAP, f64::max);
        x += round_up(last_half + BOND + half);
        last_half = half;
        for &node in column {
            placer.put(node, snap(Point::new(x, 2.0 * ROW * heights[&node])));
        }
    }
    let inner = columns.concat();
    for &node in &inner {
        placer.mend(node);
    }
    placer.grow_from(&inner);
    placer
}

/// Each node's place in its column, counted from the middle.
fn order(net: &Net, columns: &mut [Vec<usize>]) -> HashMap<usize, f64> {
    let mut heights = HashMap::new();
    let count = columns.len();
    for index in (0..count).chain((0..count).rev()).cycle().take(5 * count) {
        let column = &mut columns[index];
        let centre = |node: usize| {
            let known: Vec<f64> = net.neighbours[node].iter().filter_map(|other| heights.get(other).copied()).collect();
            known.iter().sum::<f64>() / known.len().max(1) as f64
        };
        let mut keyed: Vec<(f64, usize)> = column.iter().map(|&node| (centre(node), node)).collect();
        keyed.sort_by(|a, b| a.0.total_cmp(&b.0));
        for (place, &(_, node)) in keyed.iter().enumerate() {
            column[place] = node;
            heights.insert(node, place as f64 - (keyed.len() - 1) as f64 / 2.0);
        }
    }
    heights
}
