//! What a run adds to the drawing: bands and marks on the bonds, and gauges behind the labels.

use kurbo::{Point, Rect};

use super::Shape;
use super::bond::direction;
use crate::diagram::{Flow, Gauge, Link};
use crate::ink::Ink;

pub const MARK_SPACING: f64 = 24.0;
/// Marks keep this far from a bond's ends, where the stroke and the half arrow are, and grow to size over as much.
const CLEAR: f64 = 7.0;
const BARB: f64 = 8.0;
/// A bond that is many screens long has marks only along its start.
const MAX_MARKS: usize = 200;

pub(super) fn draw_flow(link: &Link, flow: Flow, course: &[Point], mut push: impl FnMut(Ink, Shape)) {
    if flow.width == 0.0 {
        return;
    }
    // The bond's own line hides a narrower one.
    if flow.width > 1.0 {
        push(Ink::Band(link.domain), Shape::Line { points: course.to_vec(), width: flow.width, dashed: false });
    }
    let length: f64 = course.windows(2).map(|pair| pair[0].distance(pair[1])).sum();
    let length = length - BARB;
    let places = (0..MAX_MARKS).map(|mark| flow.travel.rem_euclid(MARK_SPACING) + MARK_SPACING * mark as f64);
    for place in places.take_while(|&place| place < length - CLEAR).filter(|&place| place > CLEAR) {
        let size = (3.0 + 0.12 * flow.width) * ((place.min(length - place) - CLEAR) / CLEAR).min(1.0);
        let (at, along) = point_at(course, place);
        let ahead = along * if flow.is_reversed { -size } else { size };
        let across = along.turn_90() * size;
        let points = vec![at - 0.5 * ahead + across, at + 0.5 * ahead, at - 0.5 * ahead - across];
        push(Ink::Bond(link.domain), Shape::Line { points, width: 1.5, dashed: false });
    }
}

fn point_at(course: &[Point], mut place: f64) -> (Point, kurbo::Vec2) {
    let mut stretch = 0;
    while stretch + 2 < course.len() && place > course[stretch].distance(course[stretch + 1]) {
        place -= course[stretch].distance(course[stretch + 1]);
        stretch += 1;
    }
    let along = direction(course[stretch], course[stretch + 1]);
    (course[stretch] + along * place, along)
}

pub(super) fn draw_gauge(gauge: Gauge, label: Rect, mut push: impl FnMut(Ink, Shape)) {
    let rect = label.inflate(-1.5, -1.5);
    match gauge {
        Gauge::Level(level) => {
            let surface = rect.y1 - level.clamp(0.0, 1.0) * rect.height();
            push(Ink::Stored(200), Shape::Halo { rect, dashed: false });
            push(
                Ink::Stored(90),
                Shape::Patch(Rect { y0: surface, ..rect }.inflate(-1.0, 0.0).intersect(rect.inflate(-1.0, -1.0))),
            );
        }
        Gauge::Loss(glow) => push(Ink::Lost((190.0 * glow.clamp(0.0, 1.0)) as u8), Shape::Patch(rect)),
        Gauge::Tint(ink) => push(ink, Shape::Patch(rect)),
    }
}
