//! Where a panel's values lie on a page or a screen.

use kurbo::{BezPath, Line, Point, Rect};

use super::Panel;
use super::axis::FittedAxis;
use crate::geometry::clipped;

/// The ends of the x axis and of the y axis, after their scales' stretching.
pub type View = [[f64; 2]; 2];

/// The room that a label along an axis needs, and the least for a row of text.
const LABEL_SPACING: f64 = 55.0;
const LEAST_ROW: f64 = 13.0;

pub struct Frame {
    pub rect: Rect,
    pub x: FittedAxis,
    pub y: FittedAxis,
}

impl Frame {
    /// It shows all of the panel.
    pub fn whole(panel: &Panel, rect: Rect) -> Self {
        Self::new(panel, rect, panel.view(rect.size()))
    }

    pub fn new(panel: &Panel, rect: Rect, [x, y]: View) -> Self {
        let rows = if panel.is_to_scale { rect.height() / LABEL_SPACING } else { (rect.height() / 32.0).min(9.0) };
        Self {
            rect,
            x: FittedAxis::new(&panel.x, x, rect.width() / LABEL_SPACING),
            y: FittedAxis::new(&panel.y, y, rows.max(5.5).min(rect.height() / LEAST_ROW)),
        }
    }

    pub fn place(&self, point: Point) -> Point {
        let across = self.x.fraction(point.x);
        let up = self.y.fraction(point.y);
        Point::new(self.rect.x0 + across * self.rect.width(), self.rect.y1 - up * self.rect.height())
    }

    /// The inverse of [`Self::place`].
    pub fn value(&self, place: Point) -> Point {
        let across = (place.x - self.rect.x0) / self.rect.width();
        let up = (self.rect.y1 - place.y) / self.rect.height();
        Point::new(self.x.value(across), self.y.value(up))
    }

    /// The parts of a curve that are inside the frame.
    pub(super) fn segments<'a>(&'a self, points: &'a [Point]) -> impl Iterator<Item = Line> + 'a {
        let mut places = points.iter().map(|&point| self.place(point));
        let first = places.next().unwrap_or_default();
        let lines = places.scan(first, |last, place| Some(Line::new(std::mem::replace(last, place), place)));
        lines.filter(|line| line.is_finite()).filter_map(|line| clipped(line, self.rect.inflate(1e-6, 1e-6)))
    }

    pub(super) fn curve(&self, points: &[Point]) -> BezPath {
        let mut path = BezPath::new();
        let mut end = Point::new(-1.0, -1.0);
        for line in self.segments(points) {
            if line.p0.distance_squared(end) > 1e-12 {
                path.move_to(line.p0);
            }
            path.line_to(line.p1);
            end = line.p1;
        }
        path
    }
}
