//! The drawing while part of it is dragged. What moves rigidly is painted from the kept scene with an offset, and
//! only the seam between that and the rest is drawn again in each frame. Wires avoid every node, so all are routed again.

use halfarrow_draw::diagram::{Diagram, Link};
use halfarrow_draw::scene;
use halfarrow_draw::scene::{Item, Owner, Scene, SignalLayer};
use halfarrow_model::edit::{Part, Selection};
use kurbo::{Point, Rect, Vec2};

use super::drawing::Drawing;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Movement {
    Still,
    Carried,
    /// With its index in the excerpt.
    Redrawn(usize),
}

pub struct Motion {
    nodes: Vec<Movement>,
    links: Vec<Movement>,
    /// By node of the whole.
    moves: Vec<bool>,
    notes: Vec<Movement>,
    /// What is redrawn, and around it the bonds that its strokes and texts keep clear of.
    excerpt: Diagram,
    /// By node of the excerpt: where it was, whether it moves, and whether it is redrawn.
    excerpt_nodes: Vec<(Point, bool, bool)>,
    /// By link of the excerpt: its index in the whole.
    excerpt_links: Vec<usize>,
    scene: Scene,
    /// Once it differs from the drawing's.
    signals: Option<SignalLayer>,
    by: Vec2,
}

impl Motion {
    /// Of the selected parts, or of the bends of the link `bent`.
    pub fn new(drawing: &Drawing, parts: &Selection, bent: Option<usize>) -> Self {
        let whole = &drawing.diagram;
        let moves = Vec::from_iter((0..drawing.positions.len()).map(|node| parts.contains(&drawing.part(node))));
        let link_ends = || whole.links.iter().map(|link| (link.from, link.to));
        let mut seam = vec![false; moves.len()];
        let stretched = link_ends().filter(|&(a, b)| moves[a] != moves[b]);
        for (a, b) in stretched.chain(bent.map(|link| (whole.links[link].from, whole.links[link].to))) {
            (seam[a], seam[b]) = (true, true);
        }
        let widen = |inner: &[bool]| {
            let mut outer = inner.to_vec();
            for (a, b) in link_ends().filter(|&(a, b)| inner[a] || inner[b]) {
                (outer[a], outer[b]) = (true, true);
            }
            outer
        };
        let near = widen(&seam);
        let rigid = |moves: bool| if moves { Movement::Carried } else { Movement::Still };

        let mut excerpt = Diagram::default();
        let mut excerpt_nodes = vec![];
        let mut excerpt_links = vec![];
        let mut place = vec![0; moves.len()];
        for (node, _) in widen(&near).into_iter().enumerate().filter(|(_, is_in)| *is_in) {
            place[node] = excerpt.nodes.len();
            excerpt.nodes.push(whole.nodes[node].clone());
            excerpt_nodes.push((drawing.positions[node], moves[node], seam[node]));
        }
        let links = whole.links.iter().enumerate().map(|(index, link)| {
            let link_index = excerpt.links.len();
            if near[link.from] || near[link.to] {
                excerpt.links.push(Link { from: place[link.from], to: place[link.to], ..link.clone() });
                excerpt_links.push(index);
            }
            if seam[link.from] || seam[link.to] { Movement::Redrawn(link_index) } else { rigid(moves[link.from]) }
        });
        let links = links.collect();
        let node = |node: usize| if seam[node] { Movement::Redrawn(place[node]) } else { rigid(moves[node]) };
        Self {
            nodes: (0..moves.len()).map(node).collect(),
            links,
            notes: (0..whole.notes.len()).map(|note| rigid(parts.contains(&Part::Note(note)))).collect(),
            excerpt,
            excerpt_nodes,
            excerpt_links,
            moves,
            scene: Scene::default(),
            signals: None,
            by: Vec2::ZERO,
        }
    }

    pub fn advance(&mut self, drawing: &Drawing, by: Vec2, bent: Option<(usize, &[Point])>) {
        for (link, &index) in self.excerpt.links.iter_mut().zip(&self.excerpt_links) {
            let is_carried = self.excerpt_nodes[link.from].1 && self.excerpt_nodes[link.to].1;
            match bent {
                Some((which, bends)) if which == index => link.bends = bends.to_vec(),
                _ if is_carried => link.bends = drawing.diagram.links[index].bends.iter().map(|&at| at + by).collect(),
                _ => {}
            }
        }
        if by != self.by && !drawing.signals.items.is_empty() {
            let positions =
                drawing.positions.iter().zip(&self.moves).map(|(&at, &moves)| if moves { at + by } else { at });
            self.signals = Some(SignalLayer::new(&drawing.diagram, &Vec::from_iter(positions)));
        }
        let positions = self.excerpt_nodes.iter().map(|&(at, moves, _)| if moves { at + by } else { at });
        (self.scene, self.by) = (scene::draw(&self.excerpt, &positions.collect::<Vec<_>>()), by);
    }

    fn movement(&self, owner: Owner) -> Movement {
        match owner {
            Owner::Node(index) => self.nodes[index],
            Owner::Link(index) => self.links[index],
            Owner::Signal(index) | Owner::Wire(index) if self.signals.is_some() => Movement::Redrawn(index),
            Owner::Signal(_) | Owner::Wire(_) => Movement::Still,
            Owner::Note(index) => self.notes[index],
        }
    }

    fn redrawn(&self) -> impl Iterator<Item = &Item> {
        let signals = self.signals.iter().flat_map(|layer| &layer.items);
        self.scene.items.iter().chain(signals).filter(|item| match item.owner {
            Owner::Node(node) => self.excerpt_nodes[node].2,
            Owner::Link(link) => matches!(self.links[self.excerpt_links[link]], Movement::Redrawn(_)),
            Owner::Signal(_) | Owner::Wire(_) | Owner::Note(_) => true,
        })
    }
}

/// The drawing as this frame shows it.
#[derive(Clone, Copy)]
pub struct Shown<'a> {
    pub drawing: &'a Drawing,
    pub motion: Option<&'a Motion>,
}

impl<'a> Shown<'a> {
    /// Those that touch `area` and are longer than `speck`, each with how far it is from where its scene has it.
    pub fn items(self, area: Rect, speck: f64) -> impl Iterator<Item = (&'a Item, Vec2)> {
        let kept = self.drawing.scene.items.iter().zip(&self.drawing.bounds).filter_map(move |(item, &bounds)| {
            let by = match self.motion.map(|motion| (motion.movement(item.owner), motion.by)) {
                Some((Movement::Redrawn(_), _)) => return None,
                Some((Movement::Carried, by)) => by,
                _ => Vec2::ZERO,
            };
            (area.overlaps(bounds + by) && bounds.size().max_side() > speck).then_some((item, by))
        });
        let redrawn = self.motion.into_iter().flat_map(Motion::redrawn);
        kept.chain(redrawn.filter(move |item| area.overlaps(item.shape.bounds())).map(|item| (item, Vec2::ZERO)))
    }

    pub fn node_box(self, node: usize) -> Rect {
        let (scene, index, by) = self.source(Owner::Node(node), node);
        scene.boxes[index] + by
    }

    pub fn wire(self, wire: usize) -> &'a [Point] {
        &self.motion.and_then(|motion| motion.signals.as_ref()).unwrap_or(&self.drawing.signals).wires[wire]
    }

    pub fn note_box(self, note: usize) -> Rect {
        let (scene, index, by) = self.source(Owner::Note(note), note);
        scene.notes[index] + by
    }

    pub fn course(self, link: usize) -> Vec<Point> {
        let (scene, index, by) = self.source(Owner::Link(link), link);
        scene.courses[index].iter().map(|&point| point + by).collect()
    }

    fn source(self, owner: Owner, index: usize) -> (&'a Scene, usize, Vec2) {
        match self.motion.map(|motion| (motion, motion.movement(owner))) {
            Some((motion, Movement::Redrawn(index))) => (&motion.scene, index, Vec2::ZERO),
            Some((motion, Movement::Carried)) => (&self.drawing.scene, index, motion.by),
            _ => (&self.drawing.scene, index, Vec2::ZERO),
        }
    }
}
