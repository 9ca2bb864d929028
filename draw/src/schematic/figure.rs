//! A symbol in its place: its art, its extent, and the way that wires leave it.

use std::sync::Arc;

use halfarrow_model::schematic::{Network, Part, Sort, Symbol};
use kurbo::{Affine, BezPath, Line, PathEl, Point, Rect, Vec2};

use super::{around, line};
use crate::ink::Ink;
use crate::maze::HEADINGS;
use crate::scene::{Item, Owner, Shape};

#[derive(Clone, Debug)]
pub(super) struct Figure {
    pub symbol: Arc<Symbol>,
    pub transform: Affine,
    /// That of its domain, unless it joins two.
    pub ink: Ink,
    pub bounds: Rect,
    /// The same, without the leads.
    pub body: Rect,
    /// By terminal.
    pub pins: Vec<Pin>,
    /// In the symbol's own coordinates.
    pub art: Vec<(Layer, Vec<Point>)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Layer {
    Line,
    Moving,
    Fill,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Pin {
    pub at: Point,
    pub node: usize,
    /// Among [`HEADINGS`], the way that a wire leaves. A dot has none.
    pub heading: Option<usize>,
    /// The side of a mass or a wall that it is on. A wire may leave from anywhere along it.
    pub face: Option<Line>,
}

impl Figure {
    pub fn new(network: &Network, part: &Part, transform: Affine) -> Self {
        let symbol = &part.symbol;
        let layers = [(Layer::Line, &symbol.line), (Layer::Moving, &symbol.moving), (Layer::Fill, &symbol.fill)];
        let art = Vec::from_iter(
            layers.into_iter().flat_map(|(layer, path)| polylines(path).into_iter().map(move |it| (layer, it))),
        );
        let terminals = Vec::from_iter(symbol.terminals.values().map(|it| Point::new(it.at[0], it.at[1])));
        let points = || art.iter().flat_map(|(_, points)| points.iter().copied());
        let bounds = around(points().chain(terminals.iter().copied())).unwrap_or_default();
        let body = around(points().filter(|point| !terminals.contains(point))).unwrap_or(bounds);
        let pin = |(&at, &node): (&Point, &usize)| {
            let outward = outward(bounds, at);
            let mut sides = art.iter().flat_map(|(_, points)| points.windows(2));
            let face = sides.find(|ends| {
                let [one, other] = [ends[0] - at, ends[1] - at];
                one.dot(outward) == 0.0 && other.dot(outward) == 0.0 && one.dot(other) < 0.0
            });
            let turned = transform * (at + outward) - transform * at;
            Pin {
                at: transform * at,
                node,
                heading: HEADINGS
                    .iter()
                    .position(|heading| heading.dot(turned) > 0.5)
                    .filter(|_| symbol.sort != Sort::Dot),
                face: face.map(|ends| transform * Line::new(ends[0], ends[1])),
            }
        };
        let mut domains = Vec::from_iter(part.nodes.iter().map(|&node| network.nodes[node].domain));
        domains.dedup();
        Self {
            symbol: symbol.clone(),
            transform,
            ink: Ink::Bond(if let [domain] = domains[..] { domain } else { None }),
            bounds: transform.transform_rect_bbox(bounds),
            body: transform.transform_rect_bbox(body),
            pins: terminals.iter().zip(&part.nodes).map(pin).collect(),
            art,
        }
    }

    pub fn inside(&self) -> Option<Rect> {
        self.symbol.inside.map(|[x0, y0, x1, y1]| self.transform.transform_rect_bbox(Rect::new(x0, y0, x1, y1)))
    }

    /// `place` takes a point of the art to the canvas.
    pub fn draw(&self, part: usize, place: impl Fn(Layer, Point) -> Point, items: &mut Vec<Item>) {
        for (layer, points) in &self.art {
            let points = points.iter().map(|&point| place(*layer, point)).collect();
            let shape = if *layer == Layer::Fill { Shape::Polygon(points) } else { line(points) };
            items.push(Item { owner: Owner::Node(part), ink: self.ink, shape });
        }
    }
}

/// Through the nearest side. At a corner, through the side that is farther from the centre.
fn outward(bounds: Rect, at: Point) -> Vec2 {
    let gaps = [bounds.x1 - at.x, bounds.y1 - at.y, at.x - bounds.x0, at.y - bounds.y0];
    let rank = |side: usize| gaps[side] - 1e-3 * HEADINGS[side].dot(at.to_vec2());
    HEADINGS[(0..4).min_by(|&a, &b| rank(a).total_cmp(&rank(b))).unwrap_or(0)]
}

fn polylines(path: &str) -> Vec<Vec<Point>> {
    let mut lines: Vec<Vec<Point>> = Vec::new();
    kurbo::flatten(BezPath::from_svg(path).unwrap_or_default(), 0.03, |element| match (element, lines.last_mut()) {
        (PathEl::MoveTo(point), _) => lines.push(vec![point]),
        (PathEl::LineTo(point), Some(line)) => line.push(point),
        (PathEl::ClosePath, Some(line)) => line.push(line[0]),
        _ => {}
    });
    // A back end can give no direction to a stretch of no length.
    lines.iter_mut().for_each(|line| line.dedup_by(|a, b| a.distance(*b) < 1e-6));
    lines.retain(|line| line.len() > 1);
    lines
}
