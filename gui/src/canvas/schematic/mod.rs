//! The canvas as it shows a schematic. Selecting, moving, panning and the clipboard are shared with the graph's.

pub(super) mod action;
mod gesture;
mod overlay;

use std::sync::{Arc, Weak};

use halfarrow_draw::math::Typesetter;
use halfarrow_draw::scene::Scene;
use halfarrow_draw::schematic::{SchematicScene, draw_schematic_with, positions};
use halfarrow_model::Model;
use halfarrow_model::edit::{Part, network_of};
use halfarrow_model::schematic::{Network, Node, Sort};
use halfarrow_workbench::power::{Playback, Ports};
use kurbo::{Line, Point, Rect};

use super::CanvasContext;
use super::drawing::{nearest_stretch, place_on};
use crate::document::Revision;

/// A part of the network, and one of its terminals.
pub type End = (usize, usize);

/// The schematic's scene, which is kept from frame to frame, and what is at a point of it.
#[derive(Default)]
pub struct Sheet {
    source: Option<Revision>,
    /// With every part placed.
    model: Model,
    network: Network,
    positions: Vec<Point>,
    /// At rest, which is what the pointer meets.
    drawn: SchematicScene,
    /// As a drag would leave it, with the step of the drag that it is for.
    preview: Option<(kurbo::Vec2, SchematicScene)>,
    /// What the parts read in a run.
    ports: Option<(Weak<Playback>, Ports)>,
    /// At a time of that run.
    in_motion: Option<(f64, Scene)>,
    typesetter: Typesetter,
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
    pub fn follow(&mut self, subject: &CanvasContext) -> bool {
        let source = Some(subject.document.revision());
        let is_stale = self.source != source;
        if is_stale {
            self.source = source;
            self.read(subject);
        }
        self.follow_run(subject);
        is_stale
    }

    pub fn scene(&self) -> &Scene {
        &self.drawn.scene
    }

    fn follow_run(&mut self, subject: &CanvasContext) {
        let Some((playback, time)) = &subject.readings.moment else {
            return (self.ports, self.in_motion) = (None, None);
        };
        if self.ports.take_if(|(known, _)| known.as_ptr() != Arc::as_ptr(playback)).is_some() {
            self.in_motion = None;
        }
        let (_, ports) =
            self.ports.get_or_insert_with(|| (Arc::downgrade(playback), playback.ports(&self.model, &self.network)));
        if self.in_motion.as_ref().is_none_or(|(known, _)| known != time) {
            let readings = ports.at(playback.row_at(*time));
            self.in_motion =
                Some((*time, self.drawn.in_motion(&self.model, &self.network, &readings, playback.phase_at(*time))));
        }
    }

    fn read(&mut self, subject: &CanvasContext) {
        let model = subject.document.with_parts_placed();
        let network = network_of(&model);
        (self.positions, self.drawn) = draw(&model, &network, &mut self.typesetter);
        (self.model, self.network, self.extent) = (model, network, self.drawn.scene.bounds());
        (self.preview, self.ports, self.in_motion) = (None, None, None);
    }

    pub fn counts(&self) -> [usize; 2] {
        [self.network.parts.len(), self.network.wires.len()]
    }

    fn shown(&self) -> &SchematicScene {
        self.preview.as_ref().map_or(&self.drawn, |preview| &preview.1)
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

fn draw(model: &Model, network: &Network, typesetter: &mut Typesetter) -> (Vec<Point>, SchematicScene) {
    let Some(schematic) = &model.schematic else { return Default::default() };
    let positions = positions(schematic, network);
    let drawn = draw_schematic_with(model, schematic, network, &positions, typesetter);
    (positions, drawn)
}
