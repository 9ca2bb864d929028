//! Trees. The longest chain runs from left to right, and what hangs on it grows up or down in rows.
//! Every branch has a strip of its own, so no bonds cross.

use std::cmp::Reverse;
use std::collections::HashSet;

use halfarrow_model::{GRID, Kind};
use kurbo::Point;

use super::{BOND, GAP, Net, ROW, Visit, round_up};

pub(super) fn lay_out(net: &Net, part: &[usize]) -> Vec<(usize, Point)> {
    let spine = spine(net, part);
    let visits = net.walk(&spine, |_| true);
    let mut children = vec![vec![]; visits.len()];
    for (index, visit) in visits.iter().enumerate() {
        visit.parent.inspect(|&parent| children[parent].push(index));
    }

    // Widths are even multiples of the grid, so that centres fall on it.
    let mut widths = vec![0.0; visits.len()];
    for index in (spine.len()..visits.len()).rev() {
        let node_width = 2.0 * round_up((net.sizes[visits[index].node].width + GAP).max(8.0 * GRID) / 2.0);
        widths[index] = node_width.max(children[index].iter().map(|&child| widths[child]).sum());
    }

    let mut x = vec![0.0; visits.len()];
    let mut side = vec![0.0; visits.len()];
    let mut free_from = [f64::MIN; 2];
    for index in 0..spine.len() {
        let sides = share_sides(net, &visits, &children[index], &widths);
        let halves = [0, 1].map(|side| sides[side].iter().map(|&child| widths[child]).sum::<f64>() / 2.0);
        if index > 0 {
            let labels = [index - 1, index].map(|index| net.diagram.nodes[spine[index]].label_size().width);
            let captions = [index - 1, index].map(|index| net.sizes[spine[index]].width);
            let step = ((labels[0] + labels[1]) / 2.0 + BOND).max((captions[0] + captions[1]) / 2.0 + GAP);
            x[index] = x[index - 1] + round_up(step);
        }
        for which in (0..2).filter(|&which| !sides[which].is_empty()) {
            x[index] = x[index].max(free_from[which] + halves[which]);
        }
        for which in (0..2).filter(|&which| !sides[which].is_empty()) {
            spread(&sides[which], x[index], &widths, &mut x);
            sides[which].iter().for_each(|&child| side[child] = [-1.0, 1.0][which]);
            free_from[which] = x[index] + halves[which];
        }
    }
    for index in spine.len()..visits.len() {
        spread(&children[index], x[index], &widths, &mut x);
        children[index].iter().for_each(|&child| side[child] = side[index]);
    }

    // A wide fan needs a taller row, or its outer bonds would graze the inner labels.
    let mut rows = vec![ROW; visits.last().map_or(0, |visit| visit.depth) + 1];
    for (index, visit) in visits.iter().enumerate() {
        if let Some(parent) = visit.parent {
            rows[visit.depth] = rows[visit.depth].max(round_up(0.6 * (x[index] - x[parent]).abs()));
        }
    }
    rows[0] = 0.0;
    for depth in 1..rows.len() {
        rows[depth] += rows[depth - 1];
    }
    let place = |(index, visit): (usize, &Visit)| (visit.node, Point::new(x[index], side[index] * rows[visit.depth]));
    visits.iter().enumerate().map(place).collect()
}

fn spread(branches: &[usize], centre: f64, widths: &[f64], x: &mut [f64]) {
    let mut left = centre - branches.iter().map(|&branch| widths[branch]).sum::<f64>() / 2.0;
    for &branch in branches {
        x[branch] = left + widths[branch] / 2.0;
        left += widths[branch];
    }
}

/// The branches above and below a node of the spine. Stores go above and resistors below where there is a choice.
fn share_sides(net: &Net, visits: &[Visit], branches: &[usize], widths: &[f64]) -> [Vec<usize>; 2] {
    let kind = |branch: usize| net.diagram.nodes[visits[branch].node].kind;
    let mut branches = branches.to_vec();
    branches.sort_by_key(|&branch| (net.is_leaf(visits[branch].node), rank(kind(branch))));
    let mut sides = [vec![], vec![]];
    let mut loads = [0.0, 0.0];
    for branch in branches {
        let prefers_below = kind(branch).is_plain_resistor();
        let which = usize::from(if loads[0] == loads[1] { prefers_below } else { loads[1] < loads[0] });
        sides[which].push(branch);
        loads[which] += if net.is_leaf(visits[branch].node) { 8.0 * GRID } else { widths[branch] };
    }
    sides
}

/// Inertias come first, then resistors, then capacitors, and then all else.
fn rank(kind: Kind) -> usize {
    [kind.is_inertia(), kind.is_plain_resistor(), kind.is_capacitor()].iter().take_while(|&&is_it| !is_it).count()
}

/// The longest chain of junctions and two-ports, from a source where it has one, with a one-port at each end
/// that has no better place.
fn spine(net: &Net, part: &[usize]) -> Vec<usize> {
    let Some(&inner) = part.iter().find(|&&node| !net.is_leaf(node)) else {
        let mut pair = part.to_vec();
        pair.sort_by_key(|&node| !net.is_source(node));
        return pair;
    };
    let first_source = part.iter().copied().find(|&node| net.is_leaf(node) && net.is_source(node));
    let driven = first_source.map(|source| net.neighbours[source][0]);
    let across = longest_from(net, longest_from(net, inner)[0]);
    let mut chain = match driven.map(|start| longest_from(net, start)) {
        // Power reads from left to right, which is worth a spine that is a little shorter.
        Some(chain) if 4 * chain.len() >= 3 * across.len() => chain.into_iter().rev().collect(),
        _ => across,
    };
    let key = |node: usize| (net.source_on(node).unwrap_or(usize::MAX), node);
    if key(chain[chain.len() - 1]) < key(chain[0]) {
        chain.reverse();
    }

    let mut used: HashSet<usize> = chain.iter().copied().collect();
    let spare = |node: usize, used: &HashSet<usize>| -> Vec<usize> {
        net.neighbours[node].iter().copied().filter(|other| !used.contains(other)).collect()
    };
    let end_leaf = |node: usize, spare: Vec<usize>| {
        let is_junction = net.diagram.nodes[node].kind.is_junction();
        let leaves = spare.iter().copied().filter(|&other| net.is_leaf(other));
        let last = leaves.max_by_key(|&leaf| rank(net.diagram.nodes[leaf].kind));
        last.filter(|_| spare.len() != 2 || !is_junction)
    };
    let (first, last) = (chain[0], chain[chain.len() - 1]);
    let alone = chain.len() == 1 && net.neighbours[first].len() == 3;
    let head = net.source_on(first).or_else(|| end_leaf(first, spare(first, &used)).filter(|_| !alone));
    used.extend(head);
    let tail = end_leaf(last, spare(last, &used));
    head.into_iter().chain(chain).chain(tail).collect()
}

/// The longest chain of inner nodes that starts at `start`, from its far end back.
fn longest_from(net: &Net, start: usize) -> Vec<usize> {
    let visits = net.walk(&[start], |node| !net.is_leaf(node));
    // Prefer the end with an inertia: it is a body or a mesh, where the other is only a spring and damper.
    let has_inertia = |node: usize| net.neighbours[node].iter().any(|&leaf| net.diagram.nodes[leaf].kind.is_inertia());
    let merit = |&index: &usize| (visits[index].depth, has_inertia(visits[index].node), Reverse(index));
    let end = (0..visits.len()).max_by_key(merit);
    std::iter::successors(end, |&index| visits[index].parent).map(|index| visits[index].node).collect()
}
