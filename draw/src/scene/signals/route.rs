//! Routes the wires one after another, each around the nodes, the bonds and the wires before it.

use std::collections::HashMap;

use kurbo::{Line, Point, Rect};

use super::ports::{Port, Ports};
use crate::diagram::{Diagram, Face};
use crate::maze::{End, HEADINGS, Maze, Zone};

/// How far outside its ends a wire may go.
const DETOUR: f64 = 220.0;
/// How many vertices one wire's maze may have, and all of them together. Past that a wire takes the direct way, so that
/// an edit of a very large model stays quick.
const MOST_VERTICES: usize = 60_000;
const BUDGET: usize = 1_000_000;

#[derive(Clone, Debug)]
pub(super) struct Route {
    /// From the source to the arrow's tip.
    pub points: Vec<Point>,
    /// The same from where it leaves another wire of the same signal, if it does.
    pub branch: Option<Vec<Point>>,
    pub inlet: Port,
}

impl Route {
    /// What no other wire shares.
    pub fn own(&self) -> &[Point] {
        self.branch.as_ref().unwrap_or(&self.points)
    }
}

/// By wire.
pub(super) fn route(diagram: &Diagram, boxes: &[Rect], ports: &mut Ports) -> Vec<Route> {
    let wires = &diagram.wiring.wires;
    let way = |wire: usize| boxes[wires[wire].to].center() - boxes[wires[wire].from].center();
    // Short, straight wires go first, and so stay straight.
    let mut order = Vec::from_iter(0..wires.len());
    order.sort_by_key(|&wire| (way(wire).y.abs() > 1.0, (way(wire).x.abs() + way(wire).y.abs()) as u64));

    let mut zones = if wires.is_empty() { vec![] } else { fixed_zones(diagram, boxes) };
    let mut routes: Vec<Option<Route>> = vec![None; wires.len()];
    let mut nets = HashMap::<_, Vec<usize>>::new();
    let mut budget = BUDGET;
    for index in order {
        let wire = &wires[index];
        let net = nets.entry((wire.from, wire.names.last())).or_default();
        let trunks = Vec::from_iter(net.iter().rev().take(16).filter_map(|&other| routes[other].as_ref()));
        let search = Search { outlets: ports.outlets(wire.from), inlets: ports.inlets(wire.to, wire.inlet), trunks };
        let (from, to) = (boxes[wire.from], boxes[wire.to]);
        let (route, outlet) = search.run(&zones, [from, to], &mut budget).unwrap_or_else(|| search.direct());
        outlet.inspect(|&outlet| ports.take(wire.from, outlet));
        ports.take(wire.to, route.inlet);
        zones.extend(route.own().windows(2).flat_map(|pair| wire_zones(Line::new(pair[0], pair[1]))));
        net.push(index);
        routes[index] = Some(route);
    }
    routes.into_iter().flatten().collect()
}

struct Search<'a> {
    outlets: Vec<Port>,
    inlets: Vec<Port>,
    /// The wires that carry the same signal.
    trunks: Vec<&'a Route>,
}

impl Search<'_> {
    /// With the outlet that it takes, unless it is a branch.
    fn run(&self, zones: &[Zone], [from, to]: [Rect; 2], budget: &mut usize) -> Option<(Route, Option<Port>)> {
        *budget = budget.checked_sub(zones.len() / 16 + 1)?;
        // Feedback may have to pass under several other rows.
        let window = from.union(to) + kurbo::Insets::new(DETOUR, DETOUR, DETOUR, 2.0 * DETOUR);
        let mut zones = Vec::from_iter(zones.iter().copied().filter(|zone| zone.rect.overlaps(window)));
        if to.x1 < from.x0 {
            let rect = Rect { y0: window.y0 - 1.0, y1: to.center().y.max(from.center().y), ..window };
            zones.push(Zone { rect, weights: [0.8, 0.0], is_guide: false });
        }
        let ends = self.outlets.iter().chain(&self.inlets).map(|port| port.clear);
        let corners = self.trunks.iter().flat_map(|trunk| trunk.points.iter().copied());
        let middle = self.outlets[0].clear.midpoint(self.inlets[0].clear).round();
        let points = Vec::from_iter(ends.chain(corners).chain([middle]));
        let maze = Maze::new(window, &zones, &points, MOST_VERTICES.min(*budget));
        *budget = budget.saturating_sub(maze.as_ref().map_or(zones.len(), Maze::vertex_count));
        let maze = maze?;

        let forks = Vec::from_iter(self.trunks.iter().flat_map(|trunk| forks(&trunk.points, &maze)));
        let from_outlets =
            self.outlets.iter().map(|port| End { at: port.clear, heading: port.heading, cost: port.cost });
        let starts = Vec::from_iter(forks.iter().map(|fork| fork.0).chain(from_outlets.filter(|_| forks.is_empty())));
        let goals = self.inlets.iter().map(|port| End { at: port.clear, heading: port.heading ^ 2, cost: port.cost });
        let (start, goal, path) = maze.shortest(&starts, &Vec::from_iter(goals))?;
        let inlet = self.inlets[goal];
        let path = path.into_iter().chain([inlet.at]);
        Some(match forks.get(start) {
            Some(&(_, before)) => {
                let points = straightened(before.iter().copied().chain(path.clone()));
                (Route { points, branch: Some(straightened(path)), inlet }, None)
            }
            None => {
                let outlet = self.outlets[start];
                (Route { points: straightened([outlet.at].into_iter().chain(path)), branch: None, inlet }, Some(outlet))
            }
        })
    }

    /// With at most two bends between the ports, whatever is in the way.
    fn direct(&self) -> (Route, Option<Port>) {
        let pairs = self.outlets.iter().flat_map(|&outlet| self.inlets.iter().map(move |&inlet| (outlet, inlet)));
        let cost =
            |(outlet, inlet): &(Port, Port)| (outlet.cost + inlet.cost + outlet.clear.distance(inlet.clear)) as u64;
        let (outlet, inlet) = pairs.min_by_key(cost).unwrap_or((self.outlets[0], self.inlets[0]));
        let (a, b) = (outlet.clear, inlet.clear);
        let floor = a.y.max(b.y) + if b.x < a.x { 40.0 } else { 0.0 };
        let points = [outlet.at, a, Point::new(a.x, floor), Point::new(b.x, floor), b, inlet.at];
        (Route { points: straightened(points), branch: None, inlet }, Some(outlet))
    }
}

/// Where a branch could leave a wire, each with the wire's corners up to there.
fn forks<'a>(trunk: &'a [Point], maze: &Maze) -> Vec<(End, &'a [Point])> {
    /// A dot keeps this far from the wire's two ends.
    const CLEAR: [f64; 2] = [10.0, 20.0];
    let total: f64 = trunk.windows(2).map(|pair| pair[0].distance(pair[1])).sum();
    let mut forks = vec![];
    let mut travelled = 0.0;
    for (index, pair) in trunk.windows(2).enumerate() {
        let (start, length) = (pair[0], pair[0].distance(pair[1]));
        if let Some(heading) = HEADINGS.iter().position(|heading| heading.dot(pair[1] - start) > 0.999 * length) {
            for &line in maze.lines(heading % 2) {
                let at = if heading % 2 == 0 { Point::new(line, start.y) } else { Point::new(start.x, line) };
                let along = HEADINGS[heading].dot(at - start);
                if along > 0.0 && along <= length && (CLEAR[0]..=total - CLEAR[1]).contains(&(travelled + along)) {
                    forks.push((End { at, heading, cost: 0.3 * (travelled + along) }, &trunk[..=index]));
                }
            }
        }
        travelled += length;
    }
    forks
}

/// Without the points that are no corners.
fn straightened(points: impl IntoIterator<Item = Point>) -> Vec<Point> {
    let mut corners: Vec<Point> = vec![];
    for point in points {
        while matches!(corners[..], [.., a, b] if (b - a).cross(point - b).abs() < 1e-3) {
            corners.pop();
        }
        corners.push(point);
    }
    corners
}

/// No wire goes through a node or along a bond, and few go near one.
fn fixed_zones(diagram: &Diagram, boxes: &[Rect]) -> Vec<Zone> {
    let zone = |rect, weight, is_guide| Zone { rect, weights: [weight; 2], is_guide };
    let mut zones = vec![];
    for (node, rect) in boxes.iter().enumerate() {
        let room = diagram.footprint(node, rect.center());
        zones.extend([zone(rect.inflate(7.0, 7.0), 60.0, false), zone(room.inflate(16.0, 18.0).expand(), 1.2, true)]);
        // The signs of a summing point stand around it.
        let is_round = diagram.signal(node).is_some_and(|it| matches!(it.face, Face::Circle));
        zones.extend(is_round.then(|| zone(rect.inflate(14.0, 14.0), 12.0, false)));
        zones.extend(diagram.signal(node).filter(|it| !it.caption.is_empty()).map(|_| zone(room, 4.0, false)));
    }
    for bond in
        diagram.links.iter().flat_map(|link| link.centre_line(boxes[link.from].center(), boxes[link.to].center()))
    {
        let rect = Rect::from_points(bond.p0, bond.p1);
        if rect.size().min_side() < 4.0 {
            zones.extend([zone(rect.inflate(11.0, 11.0), 14.0, false), zone(rect.inflate(28.0, 28.0), 0.6, true)]);
        } else {
            // A bond that is aslant counts as a string of squares.
            let count = (bond.length() / 16.0).ceil().min(40.0);
            let centres = (0..=count as u32).map(|step| bond.p0.lerp(bond.p1, f64::from(step) / count));
            zones.extend(centres.map(|centre| zone(Rect::from_center_size(centre, (22.0, 22.0)), 9.0, false)));
        }
    }
    zones
}

/// Crossing a wire costs about three bends, and running on it far more.
fn wire_zones(line: Line) -> [Zone; 2] {
    let rect = Rect::from_points(line.p0, line.p1);
    let weights = if rect.width() > rect.height() { [40.0, 18.0] } else { [18.0, 40.0] };
    let beside = Zone { rect: rect.inflate(PITCH_OF_WIRES, PITCH_OF_WIRES), weights: [0.8; 2], is_guide: true };
    [Zone { rect: rect.inflate(4.0, 4.0), weights, is_guide: false }, beside]
}

/// The distance that parallel wires keep.
const PITCH_OF_WIRES: f64 = 20.0;
