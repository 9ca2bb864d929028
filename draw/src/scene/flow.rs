//! What a run adds to the drawing: bands and marks on the bonds, and gauges behind the labels.

use halfarrow_model::units::Domain;
use kurbo::{Point, Rect};

use super::Shape;
use super::bond::direction;
use crate::diagram::{Flow, Gauge, Link};
use crate::geometry::circle;
use crate::ink::Ink;

pub const MARK_SPACING: f64 = 24.0;
/// Bands and marks keep this far from a bond's tail and its tip, so that the stroke and the half arrow stand on plain paper.
const CLEAR: [f64; 2] = [4.0, 16.0];
/// A mark grows to its size over this length.
const FADE: f64 = 7.0;
/// A bond that is many screens long has marks only along its start.
const MAX_MARKS: usize = 200;

pub(super) fn draw_flow(link: &Link, flow: Flow, course: &[Point], mut push: impl FnMut(Ink, Shape)) {
    let length: f64 = course.windows(2).map(|pair| pair[0].distance(pair[1])).sum();
    let [start, end] = [CLEAR[0], length - CLEAR[1]];
    if flow.width == 0.0 || end <= start {
        return;
    }
    // The bond's own line hides a narrower one.
    if flow.width > 1.0 {
        let [(first, from), (last, to)] = [start, end].map(|place| point_at(course, place));
        let points = [first].into_iter().chain(course[from + 1..=to].iter().copied()).chain([last]).collect();
        push(Ink::Band(link.domain), Shape::Line { points, width: flow.width, dashed: false });
    }
    // Beads, since anything pointed would be taken for an arrow. A small one trails each, to show the way in a still picture.
    let radius = 2.5 + 0.06 * flow.width;
    let behind = if flow.is_reversed { 2.0 } else { -2.0 } * radius;
    let places = (0..MAX_MARKS).map(|mark| flow.travel.rem_euclid(MARK_SPACING) + MARK_SPACING * mark as f64);
    for place in places.take_while(|&place| place < end).filter(|&place| place > start) {
        let size = radius * ((place - start).min(end - place) / FADE).min(1.0);
        for (place, size) in [(place, size), ((place + behind).clamp(start, end), 0.62 * size)] {
            let centre = point_at(course, place).0;
            push(Ink::Bond(link.domain), Shape::Polygon(circle(centre, size)));
        }
    }
}

/// With the stretch that it is on.
fn point_at(course: &[Point], mut place: f64) -> (Point, usize) {
    let mut stretch = 0;
    while stretch + 2 < course.len() && place > course[stretch].distance(course[stretch + 1]) {
        place -= course[stretch].distance(course[stretch + 1]);
        stretch += 1;
    }
    let along = direction(course[stretch], course[stretch + 1]);
    (course[stretch] + along * place, stretch)
}

pub(super) fn draw_gauge(gauge: Gauge, domain: Option<Domain>, label: Rect, mut push: impl FnMut(Ink, Shape)) {
    let rect = label.inflate(-1.5, -1.5);
    match gauge {
        Gauge::Level(level) => {
            let surface = rect.y1 - level.clamp(0.0, 1.0) * rect.height();
            push(Ink::Gauge(domain, 200), Shape::Halo { rect, dashed: false });
            push(
                Ink::Gauge(domain, 70),
                Shape::Patch(Rect { y0: surface, ..rect }.inflate(-1.0, 0.0).intersect(rect.inflate(-1.0, -1.0))),
            );
        }
        Gauge::Loss(glow) => push(Ink::Gauge(domain, (110.0 * glow.clamp(0.0, 1.0)) as u8), Shape::Patch(rect)),
        Gauge::Tint(ink) => push(ink, Shape::Patch(rect)),
    }
}
