//! Segments against boxes and each other.

use std::f64::consts::TAU;

use kurbo::{Line, Point, Rect, Vec2};

/// Where a segment from inside `rect` toward `to` leaves it.
pub fn exit(rect: Rect, from: Point, to: Point) -> Point {
    from.lerp(to, inside(rect, Line::new(from, to)).map_or(0.0, |(_, leaves)| leaves))
}

pub(crate) fn circle(centre: Point, radius: f64) -> Vec<Point> {
    let count = if radius < 6.0 { 14 } else { 36 };
    (0..count).map(|step| centre + Vec2::from_angle(TAU * f64::from(step) / f64::from(count)) * radius).collect()
}

pub fn passes_through(line: Line, rect: Rect) -> bool {
    inside(rect, line).is_some()
}

pub(crate) fn clipped(line: Line, rect: Rect) -> Option<Line> {
    inside(rect, line).map(|(enters, leaves)| Line::new(line.p0.lerp(line.p1, enters), line.p0.lerp(line.p1, leaves)))
}

/// The fractions of the line at which it enters and leaves the box (Liang–Barsky).
fn inside(rect: Rect, line: Line) -> Option<(f64, f64)> {
    let mut enters = 0.0_f64;
    let mut leaves = 1.0_f64;
    let along = line.p1 - line.p0;
    for (start, step, low, high) in [(line.p0.x, along.x, rect.x0, rect.x1), (line.p0.y, along.y, rect.y0, rect.y1)] {
        if step != 0.0 {
            let (a, b) = ((low - start) / step, (high - start) / step);
            (enters, leaves) = (enters.max(a.min(b)), leaves.min(a.max(b)));
        } else if start < low || start > high {
            return None;
        }
    }
    (enters <= leaves).then_some((enters, leaves))
}

/// Segments that only share an end do not cross.
pub(crate) fn cross(a: Line, b: Line) -> bool {
    let straddles = |a: Line, b: Line| (a.p1 - a.p0).cross(b.p0 - a.p0) * (a.p1 - a.p0).cross(b.p1 - a.p0) < 0.0;
    straddles(a, b) && straddles(b, a)
}
