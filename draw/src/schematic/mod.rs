//! The drawing of a schematic, in the same shapes as that of a graph.

use halfarrow_model::Model;
use halfarrow_model::schematic::{Network, Schematic};
use kurbo::{BezPath, PathEl, Point, Rect, Shape as _};

use crate::ink::Ink;
use crate::scene::{Item, Owner, Scene, Shape};

const LINE: f64 = 1.5;

#[derive(Clone, Debug, Default)]
pub struct SchematicScene {
    /// Its nodes are the network's parts, and its links are the wires. A wire that names no terminal has an empty course.
    pub scene: Scene,
    /// By part and terminal.
    pub terminals: Vec<Vec<Point>>,
}

/// By part of the network: where the file puts it, or else the automatic layout.
pub fn positions(schematic: &Schematic, network: &Network) -> Vec<Point> {
    let given = network.parts.keys().map(|name| schematic.parts[name].at);
    given
        .zip(0..)
        .map(|(at, place)| at.map_or(Point::new(80.0 * f64::from(place), 0.0), |[x, y]| Point::new(x, y)))
        .collect()
}

pub fn draw_schematic(model: &Model, schematic: &Schematic, network: &Network, positions: &[Point]) -> SchematicScene {
    let mut drawing = SchematicScene::default();
    let line =
        |owner, points| Item { owner, ink: Ink::Label, shape: Shape::Line { points, width: LINE, dashed: false } };
    for (index, ((name, part), &at)) in network.parts.iter().zip(positions).enumerate() {
        let transform = schematic.parts[name].transform(at);
        let path = |data: &str| transform * BezPath::from_svg(data).unwrap_or_default();
        let owner = Owner::Node(index);
        let items = &mut drawing.scene.items;
        items.extend(polylines(&path(&part.symbol.line)).into_iter().map(|points| line(owner, points)));
        let filled = polylines(&path(&part.symbol.fill)).into_iter();
        items.extend(filled.map(|points| Item { owner, ink: Ink::Label, shape: Shape::Polygon(points) }));
        let bounds = path(&part.symbol.line).bounding_box();
        let bounds = if part.symbol.line.is_empty() { Rect::from_center_size(at, (8.0, 8.0)) } else { bounds };
        if model.elements.contains_key(name) {
            let centre = Point::new(bounds.center().x, bounds.y0 - 10.0);
            items.push(Item { owner, ink: Ink::Caption, shape: Shape::Text { centre, text: name.clone() } });
        }
        drawing.scene.boxes.push(bounds);
        let terminals =
            part.symbol.terminals.values().map(|terminal| transform * Point::new(terminal.at[0], terminal.at[1]));
        drawing.terminals.push(terminals.collect());
    }
    for (index, (wire, ends)) in schematic.wires.iter().zip(&network.wires).enumerate() {
        let course = ends.map_or(Vec::new(), |ends| {
            let [from, to] = ends.map(|(part, terminal)| drawing.terminals[part][terminal]);
            let corners = Vec::from_iter(wire.points.iter().map(|&[x, y]| Point::new(x, y)));
            let corners = if corners.is_empty() { vec![Point::new(to.x, from.y)] } else { corners };
            [vec![from], corners, vec![to]].concat()
        });
        drawing.scene.items.extend((!course.is_empty()).then(|| line(Owner::Link(index), course.clone())));
        drawing.scene.courses.push(course);
    }
    drawing
}

fn polylines(path: &BezPath) -> Vec<Vec<Point>> {
    let mut lines: Vec<Vec<Point>> = Vec::new();
    kurbo::flatten(path, 0.05, |element| match (element, lines.last_mut()) {
        (PathEl::MoveTo(point), _) => lines.push(vec![point]),
        (PathEl::LineTo(point), Some(line)) => line.push(point),
        (PathEl::ClosePath, Some(line)) => line.push(line[0]),
        _ => {}
    });
    lines
}
