//! Paints the items of a chart.

use egui::{Color32, FontFamily, FontId, Mesh, Painter, Pos2, Shape, Stroke};
use halfarrow_draw::picture::{Anchor, Colour, Item, Pen, Text};
use kurbo::{BezPath, PathEl, Point, Shape as _};

use super::{position, to_point};
use crate::theme;

/// How far a curve's straight pieces may stray from it, in points.
const TOLERANCE: f64 = 0.05;

/// The items are in the screen's coordinates. No text is upright.
pub fn items(painter: &Painter, items: &[Item]) {
    let mut shapes = Vec::new();
    for item in items {
        match item {
            Item::Fill(path, colour) => shapes.push(fill(path, rgb(*colour))),
            Item::Stroke(path, pen) => {
                let parts = path.elements().chunk_by(|_, next| !matches!(next, PathEl::MoveTo(_)));
                parts.for_each(|part| stroke(part, pen, &mut shapes));
            }
            Item::Text(words) => shapes.push(text(painter, words)),
        }
    }
    painter.extend(shapes);
}

fn stroke(path: &[PathEl], pen: &Pen, shapes: &mut Vec<Shape>) {
    let stroke = Stroke::new(pen.width as f32, rgb(pen.colour));
    let is_closed = path.last() == Some(&PathEl::ClosePath);
    // A ring that is no wider than its pen is a dot. There may be thousands, and egui has discs ready made.
    if let Some(bounds) = is_closed.then(|| path.bounding_box())
        && bounds.size().max_side() < 1.01 * pen.width
    {
        let radius = (bounds.width() + pen.width) as f32 / 2.0;
        return shapes.push(Shape::circle_filled(position(bounds.center()), radius, stroke.color));
    }
    let points = flattened(path);
    match (pen.dashes, &points[..]) {
        (&[dash, gap], _) => Shape::dashed_line_many(&points, stroke, dash, gap, shapes),
        // egui puts lone segments on whole pixels, which keeps a grid and its frame sharp.
        (_, &[from, to]) => shapes.push(Shape::line_segment([from, to], stroke)),
        (_, &[a, b, c, d]) if is_closed => {
            shapes.extend([[a, b], [b, c], [c, d], [d, a]].map(|side| Shape::line_segment(side, stroke)));
        }
        _ if is_closed => shapes.push(Shape::closed_line(points, stroke)),
        _ => shapes.push(Shape::line(points, stroke)),
    }
}

/// egui fills only convex shapes. Any other is a band, whose outline goes out along one edge and back along the other.
fn fill(path: &BezPath, colour: Color32) -> Shape {
    let points = flattened(path.elements());
    let count = points.len();
    let corner = |index: usize| to_point(points[index % count]);
    let turns =
        (0..count).map(|index| (corner(index + 1) - corner(index)).cross(corner(index + 2) - corner(index + 1)));
    if turns.clone().all(|turn| turn > 0.0) || turns.clone().all(|turn| turn < 0.0) {
        return Shape::convex_polygon(points, colour, Stroke::NONE);
    }
    let mut mesh = Mesh::default();
    points.into_iter().for_each(|point| mesh.colored_vertex(point, colour));
    for out in 1..count as u32 / 2 {
        let back = count as u32 - out;
        mesh.add_triangle(out - 1, out, back);
        mesh.add_triangle(out, back - 1, back);
    }
    mesh.into()
}

fn text(painter: &Painter, text: &Text) -> Shape {
    let family = if text.is_strong { theme::strong_family() } else { FontFamily::Proportional };
    let colour = rgb(text.colour);
    let galley = painter.layout_no_wrap(text.text.clone(), FontId::new(text.size as f32, family), colour);
    let before = match text.anchor {
        Anchor::Start => 0.0,
        Anchor::Middle => galley.size().x / 2.0,
        Anchor::End => galley.size().x,
    };
    Shape::galley(position(text.at) - egui::vec2(before, super::ascent(&galley)), galley, colour)
}

/// A circle ends on the point that it starts from, and that is left out.
fn flattened(path: &[PathEl]) -> Vec<Pos2> {
    let mut points = Vec::<Point>::with_capacity(path.len());
    kurbo::flatten(path.iter().copied(), TOLERANCE, |element| points.extend(element.end_point()));
    if path.iter().any(|element| matches!(element, PathEl::CurveTo(..))) && points.first() == points.last() {
        points.pop();
    }
    points.into_iter().map(position).collect()
}

fn rgb([red, green, blue]: Colour) -> Color32 {
    Color32::from_rgb(red, green, blue)
}
