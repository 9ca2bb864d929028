//! Puts scenes, charts and formulas on the screen.

mod math;
mod picture;

use egui::{Align2, FontId, Painter, Pos2, Stroke, StrokeKind, Ui, pos2};
use halfarrow_draw::diagram::TEXT_SIZE;
use halfarrow_draw::scene::{Item, Shape};
use kurbo::Point;
pub use math::formula;
pub use picture::items;

use crate::theme;

/// From the scene's coordinates to the screen's. Text is set at its size on the screen, so it is sharp at any zoom.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Transform {
    /// Where the scene's origin is on the screen.
    pub origin: Point,
    pub zoom: f64,
}

impl Transform {
    pub fn point(self, point: Point) -> Pos2 {
        position(self.origin + point.to_vec2() * self.zoom)
    }

    pub fn rect(self, rect: kurbo::Rect) -> egui::Rect {
        egui::Rect::from_min_max(self.point(rect.origin()), self.point(Point::new(rect.x1, rect.y1)))
    }

    /// For what is drawn `by` away from where the scene has it.
    pub fn shifted(self, by: kurbo::Vec2) -> Self {
        Self { origin: self.origin + by * self.zoom, ..self }
    }

    pub fn length(self, length: f64) -> f32 {
        (length * self.zoom) as f32
    }

    pub fn back(self, position: Pos2) -> Point {
        ((to_point(position) - self.origin) / self.zoom).to_point()
    }
}

pub fn position(point: Point) -> Pos2 {
    pos2(point.x as f32, point.y as f32)
}

pub fn to_point(position: Pos2) -> Point {
    Point::new(position.x.into(), position.y.into())
}

/// How far the baseline of a line of text is below its top.
fn ascent(galley: &egui::Galley) -> f32 {
    galley.rows.first().and_then(|row| Some(row.pos.y + row.glyphs.first()?.pos.y)).unwrap_or(0.0)
}

pub fn item(ui: &Ui, painter: &Painter, item: &Item, transform: Transform) {
    const LEAST_LEGIBLE: f32 = 4.0;
    let colour = theme::colour(ui, item.ink);
    let on_screen = |points: &[Point]| points.iter().map(|&point| transform.point(point)).collect::<Vec<_>>();
    let dashes = |points: &[Pos2], stroke| {
        let dash = transform.length(5.0).max(3.0);
        painter.extend(egui::Shape::dashed_line(points, stroke, dash, 0.7 * dash));
    };
    match &item.shape {
        Shape::Line { points, width, dashed } => {
            let stroke = Stroke::new(transform.length(*width).max(0.8), colour);
            // The dashes of a line that is many screens long would take for ever.
            if *dashed && transform.rect(item.shape.bounds()).size().max_elem() < 20_000.0 {
                dashes(&on_screen(points), stroke);
            } else if let [from, to] = points[..] {
                painter.line_segment([transform.point(from), transform.point(to)], stroke);
            } else {
                painter.line(on_screen(points), stroke);
            }
        }
        Shape::Polygon(points) => {
            painter.add(egui::Shape::convex_polygon(on_screen(points), colour, Stroke::NONE));
        }
        Shape::Patch(rect) => _ = painter.rect_filled(transform.rect(*rect), transform.length(3.0), colour),
        Shape::Halo { rect, dashed } => {
            let rect = transform.rect(*rect);
            let stroke = Stroke::new(transform.length(1.1), colour);
            painter.rect_filled(rect, transform.length(4.0), colour.gamma_multiply(0.08));
            if *dashed {
                dashes(&[rect.min, rect.right_top(), rect.max, rect.left_bottom(), rect.min], stroke);
            } else {
                painter.rect_stroke(rect, transform.length(4.0), stroke, StrokeKind::Inside);
            }
        }
        Shape::Math { size, .. } if transform.length(*size) < LEAST_LEGIBLE => {
            painter.rect_filled(transform.rect(item.shape.bounds()), 0.0, colour.gamma_multiply(0.5));
        }
        Shape::Math { corner, size, formula: typeset } => {
            formula(painter, typeset, transform.point(*corner), transform.length(*size), colour);
        }
        Shape::Text { .. } if transform.length(TEXT_SIZE) < LEAST_LEGIBLE => {}
        Shape::Text { centre, text } => {
            let font = FontId::proportional(math::font_size(transform.length(TEXT_SIZE)));
            painter.text(transform.point(*centre), Align2::CENTER_CENTER, text, font, colour);
        }
    }
}
