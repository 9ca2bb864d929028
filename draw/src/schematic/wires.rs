//! The courses of the wires: orthogonal, round the symbols, and along no wire of another node.

use halfarrow_model::schematic::{Network, Schematic};
use kurbo::{Line, Point, Rect};

use super::figure::{Figure, Pin};
use super::{GRID, around, on_grid};
use crate::maze::{End, HEADINGS, Maze, Zone};

/// What a length of wire costs in a symbol or along another node's wire, across such a wire, and close to a symbol.
const BARRED: f64 = 200.0;
const CROSSING: f64 = 5.0;
const CLOSE: f64 = 0.8;
/// How far from its ends a wire may stray.
const REACH: f64 = 120.0;
/// How many vertices one wire's maze may have, and all of them together. Past that a wire takes the direct way.
const MOST_VERTICES: usize = 40_000;
const BUDGET: usize = 4_000_000;
/// How many places on the wires at one terminal are tried as a fork.
const MOST_FORKS: usize = 10;

/// A wire's two parts, each with its terminal.
type Ends = [(usize, usize); 2];

pub(super) fn node_of(network: &Network, wire: usize) -> Option<usize> {
    network.wires[wire].map(|[(part, terminal), _]| network.parts[part].nodes[terminal])
}

/// By wire, from its first terminal to its second. Wires that share a terminal share their course as far as they can.
pub(super) fn route(schematic: &Schematic, network: &Network, figures: &[Figure]) -> Vec<Vec<Point>> {
    let pin = |(part, terminal): (usize, usize)| figures[part].pins[terminal];
    let mut order = Vec::from_iter(network.wires.iter().enumerate().filter_map(|(wire, ends)| Some((wire, (*ends)?))));
    // Those with no choice come first: given corners, then straight runs, and then the short. A wire between two
    // upright terminals comes last, since it can most often fork from one that is there.
    order.sort_by_key(|&(wire, [from, to])| {
        let gap = pin(to).at - pin(from).at;
        let is_straight =
            pin(from).heading.or(pin(to).heading).is_none_or(|heading| HEADINGS[heading].cross(gap) == 0.0);
        let is_upright = [from, to].iter().all(|&end| pin(end).heading.is_some_and(|heading| heading % 2 == 1));
        (schematic.wires[wire].points.is_empty(), !is_straight, is_upright, gap.length() as u64)
    });
    let mut courses = vec![Vec::new(); network.wires.len()];
    let mut budget = BUDGET;
    for (wire, ends) in order {
        let pins = ends.map(pin);
        let corners = Vec::from_iter(schematic.wires[wire].points.iter().map(|&[x, y]| Point::new(x, y)));
        let is_free = corners.is_empty() && pins[0].at != pins[1].at && budget > 0;
        let found = is_free.then(|| search(network, figures, &courses, ends, &mut budget)).flatten();
        courses[wire] = straightened(found.unwrap_or_else(|| through(pins, &corners)));
    }
    courses
}

/// With an elbow wherever two points are not in line.
fn through([from, to]: [Pin; 2], corners: &[Point]) -> Vec<Point> {
    let mut course = vec![from.at];
    for (index, &next) in corners.iter().chain([&to.at]).enumerate() {
        let last = course[course.len() - 1];
        let starts_level = match (index, from.heading, to.heading) {
            (0, Some(heading), _) => heading % 2 == 0,
            (_, _, Some(heading)) if index == corners.len() => heading % 2 == 1,
            _ => true,
        };
        course.extend([if starts_level { Point::new(next.x, last.y) } else { Point::new(last.x, next.y) }, next]);
    }
    course
}

/// Only its ends and its corners.
fn straightened(points: Vec<Point>) -> Vec<Point> {
    let mut course = Vec::<Point>::new();
    for point in points {
        while let [.., before, last] = course[..]
            && (last - before).cross(point - last) == 0.0
        {
            course.pop();
        }
        course.push(point);
    }
    course
}

fn search(
    network: &Network,
    figures: &[Figure],
    courses: &[Vec<Point>],
    ends: Ends,
    budget: &mut usize,
) -> Option<Vec<Point>> {
    let pins = ends.map(|(part, terminal)| figures[part].pins[terminal]);
    // At each end, the courses that leave it already.
    let trunks = ends.map(|end| {
        let trunk = |(other, course): (&Option<Ends>, &Vec<Point>)| match (*other)? {
            [from, _] if from == end => Some(course.clone()),
            [_, to] if to == end => Some(course.iter().rev().copied().collect()),
            _ => None,
        };
        Vec::from_iter(network.wires.iter().zip(courses).filter_map(trunk))
    });
    let [starts, goals] = [0, 1].map(|side| departures(pins[side], &trunks[side], pins[1 - side], &trunks[1 - side]));
    let points = Vec::from_iter(starts.iter().chain(&goals).map(|(end, _)| end.at));
    let window = on_grid(around(points.iter().copied())?.inflate(REACH, REACH));
    let zones = zones(network, figures, courses, pins.map(|pin| pin.node), window);
    let maze = Maze::new(window, &zones, &points, MOST_VERTICES);
    *budget = budget.saturating_sub(figures.len() + maze.as_ref().map_or(zones.len(), Maze::vertex_count));
    let arrivals = Vec::from_iter(goals.iter().map(|(end, _)| End { heading: (end.heading + 2) % 4, ..*end }));
    let (start, goal, path) = maze?.shortest(&Vec::from_iter(starts.iter().map(|(end, _)| *end)), &arrivals)?;
    Some(starts[start].1.iter().chain(&path).chain(goals[goal].1.iter().rev()).copied().collect())
}

/// Where a new wire may leave a terminal or its trunks, each with the way there.
fn departures(pin: Pin, trunks: &[Vec<Point>], far: Pin, far_trunks: &[Vec<Point>]) -> Vec<(End, Vec<Point>)> {
    let nearest = |rect: Rect, to: Point| Point::new(to.x.clamp(rect.x0, rect.x1), to.y.clamp(rect.y0, rect.y1));
    let mut ends = Vec::new();
    let mut offer = |at: Point, heading: Option<usize>, way: &[Point]| {
        for heading in heading.map_or(0..4, |heading| heading..heading + 1) {
            // A fork at a corner is neater than one just beside it, or at the terminal itself.
            let is_corner = trunks.iter().any(|trunk| trunk.iter().skip(1).any(|&corner| corner == at));
            let is_plain = way.is_empty() || is_corner || pin.face.is_some() || (at == pin.at && pin.heading.is_none());
            let cost = if is_plain { 0.0 } else { 2.5 * GRID };
            ends.push((End { at, heading, cost }, [way, &[at]].concat()));
        }
    };
    offer(pin.at, pin.heading, &[]);
    if let Some(Line { p0, p1 }) = pin.face {
        let inward = |end: Point| {
            pin.at + (end - pin.at).normalize() * GRID * ((end.distance(pin.at) - 3.0) / GRID).floor().max(0.0)
        };
        offer(nearest(Rect::from_points(inward(p0), inward(p1)), far.at), pin.heading, &[pin.at]);
    }
    let ahead = far.at + far.heading.map_or(kurbo::Vec2::ZERO, |heading| HEADINGS[heading] * GRID);
    let targets =
        Vec::from_iter([ahead, far.at].into_iter().chain(far_trunks.iter().flatten().copied().take(MOST_FORKS)));
    let mut forks = Vec::new();
    for trunk in trunks {
        for (index, pair) in trunk.windows(2).enumerate() {
            let rect = Rect::from_points(pair[0], pair[1]);
            let places = targets.iter().map(|&target| nearest(rect, target)).chain([pair[1]]);
            forks.extend(places.filter(|_| pin.face.is_none() || index > 0).map(|at| (at, &trunk[..=index])));
        }
    }
    forks.sort_by_key(|(at, _)| (at.distance(ahead) as u64, at.x as i64, at.y as i64));
    forks.dedup_by_key(|(at, _)| *at);
    forks.into_iter().take(MOST_FORKS).for_each(|(at, way)| offer(at, None, way));
    ends
}

fn zones(network: &Network, figures: &[Figure], courses: &[Vec<Point>], own: [usize; 2], window: Rect) -> Vec<Zone> {
    let mut zones = Vec::new();
    let half = GRID / 2.0;
    let mut add = |rect: Rect, weights: [f64; 2], is_guide: bool| {
        zones.extend(rect.overlaps(window).then_some(Zone { rect, weights, is_guide }));
    };
    let near = window.inflate(2.0 * GRID, 2.0 * GRID);
    for figure in figures.iter().filter(|figure| figure.bounds.overlaps(near)) {
        if figure.pins.iter().all(|pin| pin.heading.is_some()) {
            add(figure.bounds, [BARRED; 2], false);
            add(figure.body.inflate(3.0, 3.0), [4.0; 2], false);
            add(on_grid(figure.bounds.inflate(half, half)), [CLOSE; 2], true);
        }
        // The way out of a terminal is kept free for its own wires.
        for pin in figure.pins.iter().filter(|pin| !own.contains(&pin.node)) {
            let ahead = pin.heading.map_or(pin.at, |heading| pin.at + HEADINGS[heading] * GRID);
            let face = pin.face.map_or(Rect::from_points(pin.at, pin.at), |face| Rect::from_points(face.p0, face.p1));
            add(face.inflate(half, half), [BARRED; 2], false);
            add(Rect::from_points(pin.at, ahead).inflate(half, half), [2.0 * CROSSING; 2], false);
        }
    }
    let is_other = |wire: usize| node_of(network, wire).is_some_and(|node| !own.contains(&node));
    for pair in courses.iter().enumerate().filter(|(wire, _)| is_other(*wire)).flat_map(|(_, course)| course.windows(2))
    {
        let rect = Rect::from_points(pair[0], pair[1]);
        let weights = if rect.height() == 0.0 { [BARRED, CROSSING] } else { [CROSSING, BARRED] };
        add(rect.inflate(half, half), weights, false);
        add(rect.inflate(GRID, GRID), [0.0; 2], true);
    }
    zones
}
