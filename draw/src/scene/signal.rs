//! Full arrows, which carry a modulating signal and no power.

use kurbo::{CubicBez, ParamCurve, Point, Rect, Vec2};

use super::bond::direction;
use super::{Item, Owner, Shape};
use crate::ink::Ink;

/// An arc, so that it cannot lie on a bond, bowed to whichever side keeps it clear of labels.
pub(super) fn course(from: usize, to: usize, boxes: &[Rect]) -> Vec<Point> {
    const STEPS: u32 = 40;
    let (start, end) = (boxes[from].center(), boxes[to].center());
    let aside = direction(start, end).turn_90();
    let span = start.distance(end);
    let reach = Rect::from_points(start, end).inflate(260.0, 260.0);
    let is_near = |&(node, rect): &(usize, &Rect)| node != from && node != to && rect.overlaps(reach);
    let others: Vec<Rect> = boxes.iter().enumerate().filter(is_near).map(|(_, rect)| rect.inflate(8.0, 16.0)).collect();
    let arc = |bow: f64| -> Vec<Point> {
        let lift: Vec2 = aside * bow * (0.25 * span).clamp(45.0, 75.0);
        let curve = CubicBez::new(start, start.lerp(end, 0.15) + lift, start.lerp(end, 0.85) + lift, end);
        let is_outside = |point: &Point| [from, to].iter().all(|&node| !boxes[node].inflate(3.0, 3.0).contains(*point));
        (0..=STEPS).map(|step| curve.eval(f64::from(step) / f64::from(STEPS))).filter(is_outside).collect()
    };
    let hits = |points: &Vec<Point>| others.iter().filter(|rect| points.iter().any(|&at| rect.contains(at))).count();
    [1.0, -1.0, 2.0, -2.0, 3.2, -3.2].map(arc).into_iter().min_by_key(hits).unwrap_or_default()
}

pub(super) fn draw(index: usize, points: Vec<Point>, items: &mut Vec<Item>) {
    let [.., before, tip] = points[..] else { return };
    let along = direction(before, tip);
    let back = tip - along * 9.0;
    let across = along.turn_90() * 3.5;
    let shapes =
        [Shape::Line { points, width: 1.0, dashed: true }, Shape::Polygon(vec![tip, back + across, back - across])];
    items.extend(shapes.map(|shape| Item { owner: Owner::Modulation(index), ink: Ink::Caption, shape }));
}
