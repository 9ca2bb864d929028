//! The document's scene, which is kept from frame to frame, and what is at a point of it.

use std::sync::Arc;

use halfarrow_draw::diagram::{Diagram, End, Findings, Overlay, typeset_caption};
use halfarrow_draw::ink::Flag;
use halfarrow_draw::math::Typesetter;
use halfarrow_draw::scene;
use halfarrow_draw::scene::{Scene, SignalLayer};
use halfarrow_model::edit::{Part, Splice, has_symbol};
use halfarrow_model::units::Domain;
use halfarrow_model::{Bond, snap};
use kurbo::{Line, ParamCurve, ParamCurveNearest, Point, Rect};

use super::CanvasContext;
use super::options::Options;
use crate::document::{Document, Revision};

#[derive(Default)]
pub struct Drawing {
    /// The revisions of the document and of the findings that it shows, and how.
    source: Option<(Revision, Option<Revision>, Options)>,
    /// `diagram` is this one with the overlay.
    plain: Diagram,
    overlay: Arc<Overlay>,
    typesetter: Typesetter,
    pub diagram: Diagram,
    pub positions: Vec<Point>,
    pub signals: SignalLayer,
    pub scene: Scene,
    /// By item of the scene.
    pub bounds: Vec<Rect>,
    pub extent: Option<Rect>,
    /// What the legend lists.
    pub domains: Vec<Domain>,
    pub flags: Vec<(Flag, usize)>,
}

impl Drawing {
    /// Draws again if anything has changed, and says whether it did.
    pub fn follow(&mut self, subject: &CanvasContext, mut options: Options) -> bool {
        let overlay = &subject.readings.overlay;
        options.shows_numbers |= overlay.strokes.is_some();
        let source = Some((subject.document.revision(), subject.checked.map(|checked| checked.revision), options));
        if self.source != source {
            self.source = source;
            self.read(subject, options);
        } else if Arc::ptr_eq(&self.overlay, overlay) || self.overlay == *overlay {
            return false;
        }
        (self.diagram, self.overlay) = (self.plain.clone(), overlay.clone());
        self.diagram.apply_overlay(overlay);
        let count = |flag| (flag, self.diagram.nodes.iter().filter(|node| node.flag == Some(flag)).count());
        let counts = [Flag::Conflict, Flag::Error, Flag::Unbalanced, Flag::Derivative, Flag::Loop].map(count);
        self.flags = counts.into_iter().filter(|(_, count)| *count > 0).collect();
        self.scene = scene::draw_with(&self.diagram, &self.positions, &self.signals);
        self.bounds = self.scene.items.iter().map(|item| item.shape.bounds()).collect();
        self.extent = self.bounds.iter().copied().reduce(|a, b| a.union(b));
        true
    }

    fn read(&mut self, subject: &CanvasContext, options: Options) {
        let scope = subject.document.inside().scope();
        let instance = subject.checked.and_then(|checked| {
            let definition = &checked.analysis.graph.expansion.as_ref()?.instances.get(&scope)?.definition;
            Some(Findings::within(&definition.model, &checked.analysis, &scope))
        });
        let instance = instance.unwrap_or_default();
        let findings = subject.checked.filter(|_| scope.is_empty()).map_or(&instance, |checked| &checked.findings);
        let wiring = subject.document.wiring().clone();
        let mut diagram = Diagram::wired(subject.document.model(), wiring, findings, &mut self.typesetter);
        // The component's own values are only defaults.
        for (name, value) in subject.document.inside().given() {
            let model = subject.document.model();
            if let Some((index, ..)) = model.elements.get_full(name).filter(|_| !has_symbol(model, name)) {
                diagram.nodes[index].caption = typeset_caption(value.text());
            }
        }
        if options.shows_numbers {
            diagram.number_bonds();
        }
        if !options.shows_values {
            diagram.hide_captions();
        }
        if !options.shows_domains {
            diagram.links.iter_mut().for_each(|link| link.domain = None);
        }
        self.domains.clear();
        for domain in diagram.links.iter().filter_map(|link| link.domain) {
            if !self.domains.contains(&domain) {
                self.domains.push(domain);
            }
        }
        (self.plain, self.positions) = (diagram, subject.document.positions().to_vec());
        self.signals = SignalLayer::new(&self.plain, &self.positions);
    }

    pub fn name(&self, node: usize) -> &str {
        &self.diagram.wiring.nodes[node].key
    }

    pub fn part(&self, node: usize) -> Part {
        self.diagram.wiring.part(node)
    }

    pub fn link_of(&self, bond: usize) -> Option<usize> {
        self.diagram.links.binary_search_by_key(&bond, |link| link.bond).ok()
    }

    /// The node at a point, or else a bond or wire within `reach` of it, or else a note.
    pub fn part_at(&self, point: Point, reach: f64) -> Option<Part> {
        let element = || self.node_at(point, None).map(|node| self.part(node));
        let bond = || self.stretch_at(point, reach).map(|(link, _)| Part::Bond(self.diagram.links[link].bond));
        let note = || self.scene.notes.iter().rposition(|rect| rect.inflate(4.0, 4.0).contains(point)).map(Part::Note);
        let wire = || self.wire_at(point, reach).map(|(wire, _)| Part::Wire(wire));
        element().or_else(bond).or_else(wire).or_else(note)
    }

    pub fn node_at(&self, point: Point, except: Option<usize>) -> Option<usize> {
        let is_hit = |&node: &usize| Some(node) != except && self.scene.boxes[node].inflate(4.0, 4.0).contains(point);
        (0..self.scene.boxes.len()).rev().find(is_hit)
    }

    /// The nearest link within `reach`, and which straight stretch of its course.
    pub fn stretch_at(&self, point: Point, reach: f64) -> Option<(usize, usize)> {
        nearest_stretch(&self.scene.courses, point, reach)
    }

    /// The nearest wire within `reach`, and the place on it that is nearest to the grid point there.
    pub fn wire_at(&self, point: Point, reach: f64) -> Option<(usize, Point)> {
        let (wire, index) = nearest_stretch(&self.signals.wires, point, reach)?;
        let stretch = Line::new(self.signals.wires[wire][index], self.signals.wires[wire][index + 1]);
        Some((wire, place_on(stretch, point)))
    }

    /// The link near a point, and the end of it that the point is nearer to.
    pub fn end_at(&self, point: Point, reach: f64) -> Option<(usize, End)> {
        let (link, _) = self.stretch_at(point, reach)?;
        let course = &self.scene.courses[link];
        let is_nearer_tail = point.distance(course[0]) < point.distance(course[course.len() - 1]);
        Some((link, if is_nearer_tail { End::From } else { End::To }))
    }

    /// Where an element that is dropped at a point would go into a bond.
    pub fn splice_at(&self, point: Point, reach: f64, document: &Document) -> Option<Splice> {
        let (index, stretch_index) = self.stretch_at(point, reach)?;
        let link = &self.diagram.links[index];
        let course = &self.scene.courses[index];
        let stretch = Line::new(course[stretch_index], course[stretch_index + 1]);
        let is_turned = Bond::split_end(&document.model().bonds.get(link.bond)?.from).0 != self.name(link.from);
        let before = stretch_index.min(link.bends.len());
        let at = place_on(stretch, point);
        let bends_before = if is_turned { link.bends.len() - before } else { before };
        Some(Splice { bond: link.bond, at, stretch, bends_before })
    }
}

/// Snapped first, so that it stays on a line that is itself off the grid.
pub fn place_on(stretch: Line, point: Point) -> Point {
    stretch.eval(stretch.nearest(snap(point), 0.1).t).round()
}

/// Which of the courses, and which straight stretch of it.
pub fn nearest_stretch(courses: &[Vec<Point>], point: Point, reach: f64) -> Option<(usize, usize)> {
    let stretches = courses.iter().enumerate().flat_map(|(which, course)| {
        course.windows(2).enumerate().map(move |(index, pair)| ((which, index), Line::new(pair[0], pair[1])))
    });
    let near = stretches.filter(|(_, line)| Rect::from_points(line.p0, line.p1).inflate(reach, reach).contains(point));
    let distances = near.map(|(place, line)| (line.nearest(point, 0.1).distance_sq, place));
    let nearest = distances.filter(|(square, _)| *square < reach * reach).min_by(|a, b| a.0.total_cmp(&b.0));
    nearest.map(|(_, place)| place)
}
