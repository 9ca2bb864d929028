//! The shapes of a node of the block diagram.

use std::sync::Arc;

use kurbo::{Point, Rect, Vec2};

use crate::diagram::{BLOCK_SIZE, Face, NAME_SIZE};
use crate::geometry::circle;
use crate::math::Typeset;
use crate::scene::Shape;

pub(super) fn shapes(face: &Face, rect: Rect, is_flipped: bool) -> Vec<Shape> {
    let Rect { x0, y0, x1, y1 } = rect;
    let centre = rect.center();
    let frame = || outline([(x0, y0), (x1, y0), (x1, y1), (x0, y1)].map(Point::from).into());
    let math = |formula: &Arc<Typeset>, centre: Point, size: f64| Shape::Math {
        corner: centre - formula.size.to_vec2() * size / 2.0,
        size,
        formula: formula.clone(),
    };
    match face {
        Face::Circle => vec![outline(circle(centre, rect.width() / 2.0))],
        Face::Triangle(factor) => {
            let (base, tip, inward) = if is_flipped { (x1, x0, -1.0) } else { (x0, x1, 1.0) };
            let label = factor.iter().map(|factor| {
                let inset = (factor.size.width * NAME_SIZE / 2.0 + 5.0).max(0.3 * rect.width());
                math(factor, Point::new(base + inward * inset, centre.y), NAME_SIZE)
            });
            label.chain([outline([(base, y0), (tip, centre.y), (base, y1)].map(Point::from).into())]).collect()
        }
        Face::Boxed(formula) => vec![frame(), math(formula, centre, BLOCK_SIZE)],
        Face::Curve(points) => {
            let points = points.iter().map(|at| centre + Vec2::new(34.0 * (at.x - 0.5), 22.0 * (0.5 - at.y)));
            vec![frame(), Shape::Line { points: points.collect(), width: 1.2, dashed: false }]
        }
        Face::Bare(formula) => vec![math(formula, centre, BLOCK_SIZE)],
    }
}

/// It starts and ends in the middle of a side, so that every corner is joined.
pub(super) fn outline(corners: Vec<Point>) -> Shape {
    let start = corners[0].midpoint(corners[corners.len() - 1]);
    Shape::Line { points: [start].into_iter().chain(corners).chain([start]).collect(), width: 1.2, dashed: false }
}
