//! The canvas as it shows a schematic. Selecting, moving, panning and the clipboard are shared with the graph's.

pub(super) mod action;
mod gesture;
mod overlay;

use halfarrow_draw::schematic::{SchematicScene, draw_schematic, positions};
use halfarrow_model::Model;
use halfarrow_model::edit::{Part, network_of};
use halfarrow_model::schematic::{Network, Node, Sort};
use kurbo::{Line, Point, Rect};

use super::drawing::{nearest_stretch, place_on};
use super::{CanvasContext, Options};
use crate::document::Revision;

/// A part of the network, and one of its terminals.
pub type End = (usize, usize);

/// The schematic's scene, which is kept from frame to frame, and what is at a point of it.
#[derive(Default)]
pub struct Sheet {
    source: Option<(Revision, Options)>,
    /// With every part placed.
    model: Model,
    network: Network,
    positions: Vec<Point>,
    /// At rest, which is what the pointer meets.
    drawn: SchematicScene,
    /// As a drag would leave it.
    preview: Option<SchematicScene>,
    pub extent: Option<Rect>,
}

/// Where a wire would end.
#[derive(Clone, Copy)]
enum Target {
    Terminal(End),
    Wire(usize, Point),
}

impl Sheet {
    /// Draws again if anything has changed, and says whether it did.
    pub fn follow(&mut self, subject: &CanvasContext, options: Options) -> bool {
        let source = Some((subject.document.revision(), options));
        if self.source == source {
            return false;
        }
        let model = subject.document.with_parts_placed();
        let network = network_of(&model);
        let (positions, drawn) = draw(&model, &network);
        *self = Self { source, extent: drawn.scene.bounds(), model, network, positions, drawn, preview: None };
        true
    }

    pub fn counts(&self) -> [usize; 2] {
        [self.network.parts.len(), self.network.wires.len()]
    }

    fn shown(&self) -> &SchematicScene {
        self.preview.as_ref().unwrap_or(&self.drawn)
    }

    fn part(&self, index: usize) -> Part {
        Part::Element(self.network.part_name(index).into())
    }

    fn index_of(&self, part: &Part) -> Option<usize> {
        if let Part::Element(name) = part { self.network.parts.get_index_of(name) } else { None }
    }

    pub fn boxes(&self) -> impl Iterator<Item = (Part, Rect)> {
        self.drawn.scene.boxes.iter().enumerate().map(|(index, &rect)| (self.part(index), rect))
    }

    pub fn position_of(&self, part: &Part) -> Option<Point> {
        self.index_of(part).map(|index| self.positions[index])
    }

    fn place_of(&self, (part, terminal): End) -> Point {
        self.drawn.terminals[part][terminal]
    }

    fn node_at(&self, (part, terminal): End) -> &Node {
        &self.network.nodes[self.network.parts[part].nodes[terminal]]
    }

    fn node_of_wire(&self, wire: usize) -> Option<&Node> {
        self.network.wires.get(wire)?.map(|[from, _]| self.node_at(from))
    }

    /// The name that the graph and the results know it by.
    pub fn name_of<'a>(&'a self, part: &Part) -> Option<&'a str> {
        if let Part::SchematicWire(wire) = *part {
            return self.node_of_wire(wire).map(|node| &*node.name);
        }
        let index = self.index_of(part)?;
        let is_dot = self.network.parts[index].symbol.sort == Sort::Dot;
        Some(if is_dot { &self.node_at((index, 0)).name } else { self.network.part_name(index) })
    }

    pub fn part_at(&self, point: Point, reach: f64) -> Option<Part> {
        let body = self.body_at(point).or_else(|| Some(self.terminal_at(point, reach, None)?.0));
        body.map(|part| self.part(part)).or_else(|| Some(Part::SchematicWire(self.stretch_at(point, reach)?.0)))
    }

    /// The smallest, so that a dot beside a large part can be reached.
    fn body_at(&self, point: Point) -> Option<usize> {
        let hits = self.drawn.scene.boxes.iter().enumerate().filter(|(_, rect)| rect.inflate(3.0, 3.0).contains(point));
        hits.min_by(|a, b| a.1.area().total_cmp(&b.1.area())).map(|(index, _)| index)
    }

    fn ends(&self) -> impl Iterator<Item = End> {
        self.drawn.terminals.iter().enumerate().flat_map(|(part, all)| (0..all.len()).map(move |it| (part, it)))
    }

    fn nearest(&self, ends: impl Iterator<Item = End>, point: Point) -> Option<End> {
        ends.min_by(|&a, &b| self.place_of(a).distance(point).total_cmp(&self.place_of(b).distance(point)))
    }

    fn terminal_at(&self, point: Point, reach: f64, except: Option<End>) -> Option<End> {
        let is_near = |&end: &End| Some(end) != except && self.place_of(end).distance(point) <= reach.min(12.0);
        self.nearest(self.ends().filter(is_near), point)
    }

    fn stretch_at(&self, point: Point, reach: f64) -> Option<(usize, usize)> {
        nearest_stretch(&self.drawn.scene.courses, point, reach)
    }

    fn stretch(&self, (wire, index): (usize, usize)) -> Line {
        let course = &self.drawn.scene.courses[wire];
        Line::new(course[index], course[index + 1])
    }

    /// A wire that is let go on a part takes its nearest terminal.
    fn target_at(&self, point: Point, reach: f64, from: End) -> Option<Target> {
        let on_body = || {
            let part = self.body_at(point).filter(|&part| part != from.0)?;
            self.nearest(self.ends().filter(|end| end.0 == part), point)
        };
        let on_wire = || {
            let is_other = |&(wire, _): &(usize, usize)| self.network.wires[wire].is_some_and(|it| !it.contains(&from));
            let stretch = self.stretch_at(point, reach).filter(is_other)?;
            Some(Target::Wire(stretch.0, place_on(self.stretch(stretch), point)))
        };
        self.terminal_at(point, reach, Some(from)).or_else(on_body).map(Target::Terminal).or_else(on_wire)
    }
}

fn draw(model: &Model, network: &Network) -> (Vec<Point>, SchematicScene) {
    let Some(schematic) = &model.schematic else { return Default::default() };
    let positions = positions(schematic, network);
    let drawn = draw_schematic(model, schematic, network, &positions);
    (positions, drawn)
}
