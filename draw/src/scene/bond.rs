//! Half arrows and causal strokes.

use kurbo::{Line, Point, Rect, Vec2};

use super::{Item, Owner, Shape};
use crate::diagram::{End, Link};
use crate::geometry::exit;
use crate::ink::Ink;

const WIDTH: f64 = 1.7;
const STROKE_HALF_LENGTH: f64 = 9.0;
/// Between two bonds that run side by side. Each is within the height of a junction's label, and their strokes are clear.
const PAIR_GAP: f64 = 22.0;
/// More bonds than two between the same nodes spread out over this length, and are then twice as far apart.
const SPLAY: f64 = 34.0;

/// At least two points. The bond is at `place` among `count` between the same two nodes.
pub(super) fn course(link: &Link, boxes: &[Rect], (place, count): (usize, usize)) -> Vec<Point> {
    let lane = place as f64 - (count - 1) as f64 / 2.0;
    let mut aside = Vec2::ZERO;
    let (from, to) = (boxes[link.from], boxes[link.to]);
    let mut bends = link.bends.clone();
    if bends.is_empty() && link.from == link.to {
        let height = from.height() + 20.0 + 12.0 * lane.abs();
        bends = vec![from.center() + Vec2::new(-26.0, -height), from.center() + Vec2::new(26.0, -height)];
    } else if bends.is_empty() && count == 2 {
        aside = barb_side(direction(from.center(), to.center())) * (PAIR_GAP * lane);
    } else if bends.is_empty() && lane != 0.0 {
        // They part at a wide angle, so that their strokes have room right at the labels.
        let along = direction(from.center(), to.center());
        let aside = barb_side(along) * (2.0 * SPLAY * lane);
        bends = match from.center().distance(to.center()) > 2.5 * SPLAY {
            true => vec![from.center() + along * SPLAY + aside, to.center() - along * SPLAY + aside],
            false => vec![from.center().midpoint(to.center()) + aside],
        };
    }
    let [start, end] = [from, to].map(|label| label.center() + aside);
    let tail = exit(from, start, bends.first().copied().unwrap_or(end));
    let tip = exit(to, end, bends.last().copied().unwrap_or(start));
    // Between labels that touch, the clipped bond would point backward.
    if bends.is_empty() && (tip - tail).dot(to.center() - from.center()) <= 0.0 {
        return vec![start, end];
    }
    [tail].into_iter().chain(bends).chain([tip]).collect()
}

/// Draws an end back from its node until its stroke clears those of the bonds beside it.
/// `others` are the first stretches of all bonds at that node.
pub(super) fn make_room(end: &mut Point, next: Point, centre: Point, others: &[Line]) {
    let along = direction(centre, next);
    // A node with more bonds than this is too crowded for shortening to help.
    let directions = others.iter().take(32).map(|other| direction(centre, other.p1));
    let angles = directions.map(|other| along.cross(other).abs().atan2(along.dot(other)));
    let nearest = angles.filter(|&angle| angle > 1e-6).fold(std::f64::consts::PI, f64::min);
    let radius = ((STROKE_HALF_LENGTH + 3.0) / (nearest / 2.0).tan()).min(0.35 * centre.distance(next));
    if radius > centre.distance(*end) {
        *end = centre + along * radius;
    }
}

pub(super) fn draw(index: usize, link: &Link, course: &[Point], items: &mut Vec<Item>) {
    let mut push = |ink, shape| items.push(Item { owner: Owner::Link(index), ink, shape });
    let line = |points: Vec<Point>, width| Shape::Line { points, width, dashed: false };
    let ink = Ink::Bond(link.domain);
    let before_tip = course[course.len() - 2];
    let tip = course[course.len() - 1];
    push(ink, line(course.to_vec(), WIDTH));
    push(ink, line(half_arrow(before_tip, tip).to_vec(), WIDTH));

    if let Some(end) = link.stroke {
        push(link.flag.map_or(ink, Ink::Flag), line(causal_stroke(course, end).into(), 1.3 * WIDTH));
    }
}

pub fn causal_stroke(course: &[Point], end: End) -> [Point; 2] {
    let last = course.len() - 1;
    let (at, toward) = if end == End::To { (course[last], course[last - 1]) } else { (course[0], course[1]) };
    let across = direction(at, toward).turn_90() * STROKE_HALF_LENGTH;
    [at - across, at + across]
}

/// The barb of a bond that arrives at `tip` from `tail`.
pub fn half_arrow(tail: Point, tip: Point) -> [Point; 2] {
    let along = direction(tail, tip);
    [tip, tip - along * 14.0 + barb_side(along) * 8.0]
}

/// Below the bond, or to the right of an upright one, whichever way it points.
pub(super) fn barb_side(along: Vec2) -> Vec2 {
    let side = along.turn_90();
    // The side changes at a slope that drawings seldom have, and not at the upright, which most do.
    if side.dot(Vec2::new(0.2, 1.0)) < 0.0 { -side } else { side }
}

pub(super) fn direction(from: Point, to: Point) -> Vec2 {
    let along = (to - from).normalize();
    if along.is_finite() { along } else { Vec2::new(1.0, 0.0) }
}
