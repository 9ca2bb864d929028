//! The drawing of a schematic, in the same shapes as that of a graph.
//!
//! `layout` places the parts, `figure` has their art, `wires` routes between them, `labels` names them, and `motion` moves it all.

mod figure;
mod labels;
mod layout;
mod motion;
mod stretches;
#[cfg(test)]
mod tests;
mod wires;

use std::ops::Range;

use figure::Figure;
use halfarrow_model::Model;
use halfarrow_model::diagnostic::{Code, Diagnostic, Severity};
use halfarrow_model::schematic::{Network, Placement, Schematic};
use kurbo::{Point, Rect};
pub use layout::placements;
pub use motion::{Reading, Scaled};
use stretches::Stretch;

use crate::geometry::circle;
use crate::ink::{Flag, Ink};
use crate::math::Typesetter;
use crate::scene::{Item, Owner, Scene, Shape};

/// Terminals and automatic wires lie on multiples of this.
pub const GRID: f64 = 10.0;
const LINE: f64 = 1.5;
const DOT: f64 = 3.0;

#[derive(Clone, Debug, Default)]
pub struct SchematicScene {
    /// Its nodes are the network's parts, and its links are the wires. A wire that names no terminal has an empty course.
    pub scene: Scene,
    /// By part and terminal.
    pub terminals: Vec<Vec<Point>>,
    figures: Vec<Figure>,
    stretches: Vec<Stretch>,
    /// The items that are the symbols' art. The wires come before them, and the labels after.
    art: Range<usize>,
}

/// With the file's positions, or automatic ones. `None` if the model has no schematic.
pub fn schematic_of(model: &Model) -> Option<Scene> {
    let schematic = model.schematic.as_ref()?;
    let network = Network::new(model, schematic);
    Some(draw_schematic(model, schematic, &network, &positions(schematic, &network)).scene)
}

/// Warnings for a schematic that stands beside a graph of the file's own, where the two no longer have the same parts.
pub fn discrepancies(model: &Model) -> Vec<Diagnostic> {
    let pictures = model.schematic.iter().filter(|schematic| schematic.has_own_graph);
    let faults =
        pictures.flat_map(|schematic| Network::new(model, schematic).faults).filter(|fault| fault.terminals.is_empty());
    faults.map(|fault| Diagnostic { severity: Severity::Warning, ..fault.diagnostic }).collect()
}

/// By part of the network: where the file puts it, or else the automatic layout. That turns parts too, so to keep a
/// layout in the file, write [`placements`].
pub fn positions(schematic: &Schematic, network: &Network) -> Vec<Point> {
    placements(schematic, network).iter().map(centre).collect()
}

fn centre(placement: &Placement) -> Point {
    placement.at.map_or(Point::ZERO, |[x, y]| Point::new(x, y))
}

pub fn draw_schematic(model: &Model, schematic: &Schematic, network: &Network, positions: &[Point]) -> SchematicScene {
    draw_schematic_with(model, schematic, network, positions, &mut Typesetter::default())
}

/// The same, with a typesetter that may know the names already.
pub fn draw_schematic_with(
    model: &Model,
    schematic: &Schematic,
    network: &Network,
    positions: &[Point],
    typesetter: &mut Typesetter,
) -> SchematicScene {
    let placed = network.parts.values().zip(placements(schematic, network)).zip(positions);
    let figures =
        Vec::from_iter(placed.map(|((part, placement), &at)| Figure::new(network, part, placement.transform(at))));
    let courses = wires::route(schematic, network, &figures);
    let (stretches, dots) = stretches::split(network, &figures, &courses);
    // Where the graph is the file's own, the schematic is only its picture, and an open terminal is no fault.
    let faults = if schematic.has_own_graph { &[] } else { &network.faults[..] };

    let ink = |wire: usize| match wires::node_of(network, wire) {
        _ if faults.iter().any(|fault| fault.wire == Some(wire)) => Ink::Flag(Flag::Error),
        node => Ink::Bond(node.and_then(|node| network.nodes[node].domain)),
    };
    let mut items = Vec::new();
    for (wire, course) in courses.iter().enumerate().filter(|(_, course)| !course.is_empty()) {
        items.push(Item { owner: Owner::Link(wire), ink: ink(wire), shape: line(course.clone()) });
    }
    for (wire, at) in dots {
        items.push(Item { owner: Owner::Link(wire), ink: ink(wire), shape: Shape::Polygon(circle(at, DOT)) });
    }
    let first = items.len();
    figures
        .iter()
        .enumerate()
        .for_each(|(part, figure)| figure.draw(part, |_, point| figure.transform * point, &mut items));
    let art = first..items.len();

    let mut labels = labels::Labels::new(&figures, &stretches, items);
    labels.mark_polarities();
    for fault in faults {
        let (flag, word) = match fault.diagnostic.code {
            Code::LooseEnd => (Flag::Unfinished, "loose end"),
            Code::NoGround => (Flag::Error, "no ground"),
            Code::CausalConflict => (Flag::Conflict, "shorted"),
            _ => (Flag::Error, "two domains"),
        };
        labels.mark_fault(&fault.terminals, flag, word);
    }
    labels.name_parts(model, network, typesetter);
    labels.name_nodes(network, typesetter);

    let boxes = figures.iter().map(|figure| figure.bounds).collect();
    let scene = Scene { items: labels.items, boxes, courses, notes: Vec::new() };
    let terminals = figures.iter().map(|figure| figure.pins.iter().map(|pin| pin.at).collect()).collect();
    SchematicScene { scene, terminals, figures, stretches, art }
}

fn line(points: Vec<Point>) -> Shape {
    Shape::Line { points, width: LINE, dashed: false }
}

fn around(points: impl IntoIterator<Item = Point>) -> Option<Rect> {
    points.into_iter().map(|point| Rect::from_points(point, point)).reduce(|a, b| a.union(b))
}

/// Outward to the grid.
fn on_grid(rect: Rect) -> Rect {
    rect.inflate(-0.01, -0.01).scale_from_origin(1.0 / GRID).abs().expand().scale_from_origin(GRID)
}
