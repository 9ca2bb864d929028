//! Where wires may leave and enter each node.

use halfarrow_model::wiring::Form;
use kurbo::{Line, ParamCurveNearest, Point, Rect, Vec2};

use crate::diagram::{Diagram, Face, PITCH};
use crate::maze::HEADINGS;

/// How far a wire runs straight at a port. It is longer than an arrow's head.
const STUB: f64 = 14.0;

#[derive(Clone, Copy, Debug)]
pub(super) struct Port {
    /// On the node's outline.
    pub at: Point,
    /// Where the wire is clear of the node.
    pub clear: Point,
    /// Away from the node.
    pub heading: usize,
    pub cost: f64,
}

pub(super) struct Ports<'a> {
    diagram: &'a Diagram,
    boxes: &'a [Rect],
    /// By node: the middle of those that read it.
    readers: Vec<Vec<Point>>,
    bonds: Vec<Vec<Line>>,
    taken: Vec<Vec<Point>>,
}

impl<'a> Ports<'a> {
    pub fn new(diagram: &'a Diagram, boxes: &'a [Rect]) -> Self {
        let mut ports = Self {
            diagram,
            boxes,
            readers: vec![vec![]; boxes.len()],
            bonds: vec![vec![]; boxes.len()],
            taken: vec![vec![]; boxes.len()],
        };
        diagram.wiring.wires.iter().for_each(|wire| ports.readers[wire.from].push(boxes[wire.to].center()));
        for link in &diagram.links {
            let lines = link.centre_line(boxes[link.from].center(), boxes[link.to].center());
            ports.bonds[link.from].extend(lines.first());
            ports.bonds[link.to].extend(lines.last());
        }
        ports
    }

    /// Whether a signal passes it from right to left, as feedback does.
    pub fn is_flipped(&self, node: usize) -> bool {
        let here = self.boxes[node].center();
        let sources = Vec::from_iter(self.diagram.wiring.sources(node).map(|source| self.boxes[source].center()));
        let is_behind = |at: &Point| at.x < here.x - if (at.y - here.y).abs() < PITCH { 0.0 } else { 4.0 * PITCH };
        let readers = &self.readers[node];
        let leads_left = readers.iter().any(|at| at.x < here.x - PITCH)
            || (!sources.is_empty() && sources.iter().all(|at| at.x > here.x + PITCH));
        leads_left && readers.iter().all(|at| at.x < here.x + PITCH) && !sources.iter().any(is_behind)
    }

    pub fn outlets(&self, node: usize) -> Vec<Port> {
        self.priced(
            node,
            match self.face(node) {
                _ if !self.diagram.wiring.is_signal(node) => self.around(node),
                Some(Face::Circle | Face::Triangle(_) | Face::Bare(_)) => vec![self.side(node, self.front(node), 0.0)],
                _ => self.row(node, self.front(node)),
            },
        )
    }

    pub fn inlets(&self, node: usize, inlet: usize) -> Vec<Port> {
        let wired = &self.diagram.wiring.nodes[node];
        let has_main_input = wired.inlets.len() <= 3 && wired.inlets[0].key == "input";
        let front = self.front(node);
        self.priced(
            node,
            match self.face(node) {
                _ if !self.diagram.wiring.is_signal(node) => self.around(node),
                Some(Face::Circle) => {
                    [2, 1, 3, 0].into_iter().filter(|&it| it != front).map(|it| self.side(node, it, 0.0)).collect()
                }
                _ if wired.form == Form::Sum => {
                    let sides = [front ^ 2, 1, 3].into_iter();
                    sides.flat_map(|side| [0.0, PITCH, -PITCH].map(|aside| self.side(node, side, aside))).collect()
                }
                _ if has_main_input && inlet > 0 => [1, 3].map(|side| self.side(node, side, 0.0)).into(),
                _ if has_main_input || wired.inlets.len() == 1 => vec![self.side(node, front ^ 2, 0.0)],
                _ => self.row(node, front ^ 2),
            },
        )
    }

    pub fn take(&mut self, node: usize, port: Port) {
        self.taken[node].push(port.at);
    }

    fn face(&self, node: usize) -> Option<&Face> {
        self.diagram.signal(node).map(|signal| &signal.face)
    }

    /// The heading of its output.
    fn front(&self, node: usize) -> usize {
        let toward =
            self.readers[node].iter().map(|&at| at - self.boxes[node].center()).max_by(|a, b| a.x.total_cmp(&b.x));
        match toward.filter(|_| matches!(self.face(node), Some(Face::Circle | Face::Bare(_)))) {
            Some(Vec2 { x, y }) if x.abs() < PITCH && y != 0.0 => {
                if y > 0.0 {
                    1
                } else {
                    3
                }
            }
            _ => 2 * usize::from(self.is_flipped(node)),
        }
    }

    /// `aside` is along the side, from its middle.
    fn side(&self, node: usize, heading: usize, aside: f64) -> Port {
        let rect = self.boxes[node];
        let (out, along) = (HEADINGS[heading], HEADINGS[1 - heading % 2]);
        let at = rect.center() + Vec2::new(out.x * rect.width(), out.y * rect.height()) / 2.0 + along * aside;
        // An instance's outline is drawn a little inside its box.
        let is_inset = self.diagram.nodes.get(node).is_some_and(|it| it.kind == halfarrow_model::Kind::Component);
        Port {
            at: at - out * if is_inset { 1.5 } else { 0.0 },
            clear: at + out * STUB,
            heading,
            cost: aside.abs() / 4.0,
        }
    }

    fn row(&self, node: usize, heading: usize) -> Vec<Port> {
        let count = ((self.boxes[node].height() - PITCH) / (2.0 * PITCH)) as i32;
        (-count..=count).map(|place| self.side(node, heading, PITCH * f64::from(place))).collect()
    }

    /// An element takes a wire wherever it has no bond: on a side, or failing that at a corner.
    fn around(&self, node: usize) -> Vec<Port> {
        let rect = self.boxes[node];
        let mut ports = Vec::from_iter((0..4).map(|heading| self.side(node, heading, 0.0)));
        let aside = (rect.width() / 2.0 - 8.0).min(30.0).round();
        for (x, upright) in [(-1.0, 1), (1.0, 1), (-1.0, 3), (1.0, 3)] {
            if aside >= PITCH {
                ports.push(Port { cost: 30.0, ..self.side(node, upright, x * aside) });
                continue;
            }
            let diagonal = Vec2::new(x, HEADINGS[upright].y);
            let at = rect.center() + Vec2::new(x * (rect.width() / 2.0 - 3.0), diagonal.y * 10.0);
            let clear = at + diagonal * 24.0;
            ports.extend([upright, if x > 0.0 { 0 } else { 2 }].map(|heading| Port {
                at,
                clear,
                heading,
                cost: 320.0,
            }));
        }
        ports
    }

    /// One that has a wire or lies on a bond is the last resort.
    fn priced(&self, node: usize, mut ports: Vec<Port>) -> Vec<Port> {
        // Around a junction with more than this, no place is free.
        const MOST: usize = 32;
        for port in &mut ports {
            let is_on = |bond: &Line| bond.nearest(port.clear, 0.1).distance_sq < 15.0 * 15.0;
            port.cost += 600.0 * self.bonds[node].iter().take(MOST).filter(|bond| is_on(bond)).count() as f64;
            port.cost += 2000.0 * self.taken[node].iter().take(MOST).filter(|&&at| at == port.at).count() as f64;
        }
        ports
    }
}
