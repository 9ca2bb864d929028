//! Wires, dots and the names of nodes. A course is all the points of a wire as it is drawn, with its ends.

use kurbo::{Line, ParamCurveNearest, Point};

use super::{network_of, position, terminal_places, terminals_on};
use crate::edit::rename::check_owner;
use crate::edit::{Selection, free_name, has_end, rename_element};
use crate::file::{Bond, Model};
use crate::schematic::{Network, Placement, Schematic, Wire};

/// Unless the two terminals have one already.
pub fn add_wire(model: &mut Model, from: &str, to: &str) {
    let network = network_of(model);
    let [Some(start), Some(end)] = [from, to].map(|end| network.end(end)) else { return };
    let is_there = network.wires.iter().flatten().any(|ends| *ends == [start, end] || *ends == [end, start]);
    if start != end && !is_there {
        let wire = Wire::new(network.end_text(start), network.end_text(end));
        model.schematic.get_or_insert_default().wires.push(wire);
    }
}

/// Puts a dot on a wire, and returns its name.
pub fn add_dot(model: &mut Model, wire: usize, course: &[Point], at: Point) -> String {
    let name = free_name(model, "dot");
    let schematic = model.schematic.get_or_insert_default();
    let placement = Placement { symbol: Some("dot".into()), at: Some([at.x, at.y]), ..Placement::default() };
    schematic.parts.insert(name.clone(), placement);
    if let Some(stretch) = stretch_with(course, at) {
        let stop = Stop { stretch, at, end: name.clone() };
        cut(schematic, wire, course, [&stop, &stop]);
    }
    name
}

/// Points that make no corner are left out.
pub fn set_corners(model: &mut Model, wire: usize, course: &[Point]) {
    if let Some(wire) = model.schematic.as_mut().and_then(|schematic| schematic.wires.get_mut(wire)) {
        wire.points = corners(course.iter().copied());
    }
}

fn corners(course: impl IntoIterator<Item = Point>) -> Vec<[f64; 2]> {
    let mut points = Vec::<Point>::new();
    for point in course {
        while matches!(points[..], [.., a, b] if (b - a).cross(point - b) == 0.0) {
            points.pop();
        }
        points.push(point);
    }
    points.pop();
    points.into_iter().skip(1).map(|at| [at.x, at.y]).collect()
}

/// Joins what looks joined, once these parts have been put down: a free terminal and the wire that it lies on, and two
/// terminals in one place. A part that has two on one wire goes into it. `courses` are by wire.
pub fn join_touching(model: &mut Model, parts: &Selection, courses: &[Vec<Point>]) {
    let network = network_of(model);
    let Some(schematic) = &mut model.schematic else { return };
    let moved = Vec::from_iter((0..network.parts.len()).filter(|&part| has_end(parts, network.part_name(part))));
    let places = Vec::from_iter((0..network.parts.len()).map(|part| terminal_places(schematic, &network, part)));
    let mut wired = std::collections::HashSet::<_>::from_iter(network.wires.iter().flatten().flatten().copied());
    for (wire, course) in courses.iter().enumerate().take(schematic.wires.len()) {
        if has_end(parts, &schematic.wires[wire].from) || has_end(parts, &schematic.wires[wire].to) {
            continue;
        }
        for &part in &moved {
            let mut stops = Vec::from_iter(places[part].iter().enumerate().filter_map(|(terminal, &at)| {
                let stretch = stretch_with(course, at).filter(|_| wired.insert((part, terminal)))?;
                Some(Stop { stretch, at, end: network.end_text((part, terminal)) })
            }));
            stops.sort_by_key(|stop| (stop.stretch, course[stop.stretch].distance(stop.at) as u64));
            if let (Some(first), Some(last)) = (stops.first(), stops.last()) {
                cut(schematic, wire, course, [first, last]);
                break;
            }
        }
    }
    let Network { parts: joined, .. } = network_of(model);
    for &part in &moved {
        for (terminal, at) in places[part].iter().enumerate() {
            let mut others = (0..places.len()).filter(|other| !moved.contains(other));
            let other = others.find_map(|other| Some((other, places[other].iter().position(|place| place == at)?)));
            if let Some(other) = other.filter(|other| joined[other.0].nodes[other.1] != joined[part].nodes[terminal]) {
                add_wire(model, &network.end_text(other), &network.end_text((part, terminal)));
            }
        }
    }
}

/// A terminal on a stretch of a wire's course.
struct Stop {
    stretch: usize,
    at: Point,
    end: String,
}

fn stretch_with(course: &[Point], at: Point) -> Option<usize> {
    course.windows(2).position(|pair| Line::new(pair[0], pair[1]).nearest(at, 0.1).distance_sq < 1.0)
}

/// The wire ends at the first stop, and another goes on from the second.
fn cut(schematic: &mut Schematic, wire: usize, course: &[Point], [first, last]: [&Stop; 2]) {
    let Some(wire) = schematic.wires.get_mut(wire) else { return };
    wire.points = corners(course[..=first.stretch].iter().copied().chain([first.at]));
    let to = std::mem::replace(&mut wire.to, first.end.clone());
    let points = corners([last.at].into_iter().chain(course[last.stretch + 1..].iter().copied()));
    schematic.wires.push(Wire { from: last.end.clone(), to, points });
}

/// One with no wire, or with two, which become one.
pub(super) fn remove_needless_dot(schematic: &mut Schematic, dot: &str) {
    let is_dot = |end: &str| Bond::split_end(end).0 == dot;
    let is_at_dot = |wire: &Wire| is_dot(&wire.from) || is_dot(&wire.to);
    if !matches!(schematic.wires.iter().filter(|wire| is_at_dot(wire)).count(), 0 | 2) {
        return;
    }
    let at = position(schematic, dot);
    schematic.parts.shift_remove(dot);
    let outward = |wire: Wire| match is_dot(&wire.from) {
        true => (wire.to, wire.points),
        false => (wire.from, wire.points.into_iter().rev().collect()),
    };
    let halves = Vec::from_iter(schematic.wires.extract_if(.., |wire| is_at_dot(wire)).map(outward));
    if let Ok([(from, before), (to, after)]) = <[_; 2]>::try_from(halves) {
        let is_routed = before.is_empty() && after.is_empty();
        let points = before.into_iter().rev().chain((!is_routed).then_some([at.x, at.y])).chain(after).collect();
        schematic.wires.extend((from != to).then_some(Wire { from, to, points }));
    }
}

/// Names the node that a terminal is on, in every expression too. An empty name leaves the choice to the schematic.
pub fn name_node(model: &mut Model, end: &str, name: &str) -> Result<(), String> {
    let network = network_of(model);
    let Some((part, terminal)) = network.end(end) else { return Ok(()) };
    let node = &network.nodes[network.parts[part].nodes[terminal]];
    let is_read = || model.names_used().iter().any(|read| read.split_once('.').is_some_and(|it| it.0 == node.name));
    match (node.is_named, name) {
        (true, "") if is_read() => return Err(format!("An expression reads {}, so it needs a name.", node.name)),
        (true, "") => _ = model.schematic.get_or_insert_default().nodes.shift_remove(&node.name),
        (false, "") => {}
        (true, _) if name == node.name => {}
        (true, _) => {
            rename_element(model, &node.name, name)?;
            model.schematic.get_or_insert_default().rename(&node.name, name);
        }
        (false, _) => {
            if name != node.name {
                check_owner(model, name)?;
            }
            model.schematic.get_or_insert_default().nodes.insert(name.into(), end.into());
        }
    }
    Ok(())
}

/// A name that was at a part which is gone passes to another terminal of its node.
pub(super) fn keep_node_names(before: &Model, after: &mut Model) {
    let Some(Schematic { parts, nodes, .. }) = &mut after.schematic else { return };
    let is_there = |end: &String| parts.contains_key(Bond::split_end(end).0);
    if nodes.values().all(is_there) {
        return;
    }
    let network = network_of(before);
    nodes.retain(|_, end| {
        let Some((part, terminal)) = network.end(end).filter(|_| !is_there(end)) else { return true };
        let heir =
            terminals_on(&network, network.parts[part].nodes[terminal]).map(|it| network.end_text(it)).find(is_there);
        heir.map(|heir| *end = heir).is_some()
    });
}
