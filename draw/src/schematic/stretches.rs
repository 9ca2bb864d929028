//! The wires as they are seen: straight stretches that do not overlap, and the dots where they meet.

use std::collections::{BTreeMap, HashSet};

use halfarrow_model::schematic::Network;
use kurbo::{Point, Rect};

use super::figure::{Figure, Pin};
use super::wires::node_of;

#[derive(Clone, Copy, Debug)]
pub(super) struct Stretch {
    pub ends: [Point; 2],
    pub node: usize,
    /// One of those that run along it.
    pub wire: usize,
}

/// A place on a node's wires, as a key.
pub(super) type Spot = (usize, i64, i64);

pub(super) fn spot(node: usize, at: Point) -> Spot {
    (node, (16.0 * at.x).round() as i64, (16.0 * at.y).round() as i64)
}

fn lies_on(ends: [Point; 2], at: Point) -> bool {
    Rect::from_points(ends[0], ends[1]).inflate(0.01, 0.01).contains(at)
}

/// Each dot comes with one of its wires.
pub(super) fn split(
    network: &Network,
    figures: &[Figure],
    courses: &[Vec<Point>],
) -> (Vec<Stretch>, Vec<(usize, Point)>) {
    let wires =
        || courses.iter().enumerate().filter_map(|(wire, course)| Some((wire, node_of(network, wire)?, course)));
    let mut corners = vec![Vec::<Point>::new(); network.nodes.len()];
    let mut pins = vec![Vec::<&Pin>::new(); network.nodes.len()];
    wires().for_each(|(_, node, course)| corners[node].extend(course));
    for pin in figures.iter().flat_map(|figure| &figure.pins) {
        corners[pin.node].push(pin.at);
        pins[pin.node].push(pin);
    }
    let mut stretches = Vec::new();
    let mut known = HashSet::new();
    let mut meetings = BTreeMap::new();
    for (wire, node, course) in wires() {
        for pair in course.windows(2) {
            let mut stops = Vec::from_iter(corners[node].iter().copied().filter(|&at| lies_on([pair[0], pair[1]], at)));
            stops.sort_by_key(|&at| spot(node, at));
            stops.dedup_by_key(|at| spot(node, *at));
            for ends in stops.windows(2).map(|ends| [ends[0], ends[1]]) {
                if known.insert(ends.map(|end| spot(node, end))) {
                    stretches.push(Stretch { ends, node, wire });
                    ends.into_iter().for_each(|end| meetings.entry(spot(node, end)).or_insert((wire, end, 0)).2 += 1);
                }
            }
        }
    }
    let dots = meetings.into_iter().filter_map(|((node, ..), (wire, at, count))| {
        let leads = pins[node].iter().filter(|pin| pin.heading.is_some() && lies_on([pin.at; 2], at)).count();
        let is_on_face = pins[node].iter().filter_map(|pin| pin.face).any(|face| lies_on([face.p0, face.p1], at));
        (count + leads > 2 && !is_on_face).then_some((wire, at))
    });
    (stretches, dots.collect())
}
