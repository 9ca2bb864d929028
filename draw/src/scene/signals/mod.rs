//! The block diagram: its nodes, and the wires with full arrows that carry a signal and no power.

mod face;
mod ports;
mod route;
#[cfg(test)]
mod tests;

use std::collections::HashSet;
use std::sync::Arc;

use halfarrow_model::wiring::Form;
use kurbo::{Line, Point, Rect, Size, Vec2};
use ports::{Port, Ports};
use route::Route;

use super::bond::direction;
use super::text::{Obstacles, least};
use super::{Item, Owner, Shape};
use crate::diagram::{Diagram, Face, NAME_SIZE, TEXT_SIZE, text_size};
use crate::geometry::{circle, passes_through};
use crate::ink::{Flag, Ink};
use crate::math::Typeset;
use crate::maze::HEADINGS;

const WIDTH: f64 = 1.1;
/// With more nodes times wires than this, the wires' names take their first place and do not look for a free one.
const MOST_PAIRS: usize = 2_000_000;

/// All of a scene that an overlay does not change.
#[derive(Clone, Debug, Default)]
pub struct SignalLayer {
    pub items: Vec<Item>,
    /// By node, the elements too.
    pub boxes: Vec<Rect>,
    /// By wire: its course, from its source to the tip of its arrow.
    pub wires: Vec<Vec<Point>>,
    pub(super) obstacles: Obstacles,
}

impl SignalLayer {
    pub fn new(diagram: &Diagram, positions: &[Point]) -> Self {
        let place = |(node, &position): (usize, &Point)| Rect::from_center_size(position, diagram.size(node));
        let boxes = Vec::from_iter(positions.iter().enumerate().map(place));
        let mut layer = Self { boxes: boxes.clone(), ..Self::default() };
        boxes.iter().for_each(|&rect| layer.obstacles.add_box(rect));
        let wiring = &diagram.wiring;
        if wiring.wires.is_empty()
            && wiring.nodes.iter().all(|node| node.form == Form::Element && node.inlets.is_empty())
        {
            return layer;
        }
        let mut ports = Ports::new(diagram, &boxes);
        let routes = route::route(diagram, &boxes, &mut ports);
        let mut texts = vec![];
        for (index, (wire, route)) in wiring.wires.iter().zip(&routes).enumerate() {
            layer.arrow(Owner::Wire(index), route.own(), Ink::Label);
            if let Some(branch) = &route.branch {
                layer.push(Owner::Wire(index), Ink::Label, Shape::Polygon(circle(branch[0], 2.8)));
            }
            texts.extend(layer.mark_inlet(diagram, Owner::Wire(index), (wire.to, wire.inlet), route.inlet));
        }
        layer.wires = routes.iter().map(|route| route.points.clone()).collect();
        let read = HashSet::<usize>::from_iter(wiring.wires.iter().map(|wire| wire.from));
        for node in 0..boxes.len() {
            texts.extend(layer.loose_ends(diagram, node, read.contains(&node), &mut ports));
        }
        let mut lines =
            Vec::from_iter(routes.iter().flat_map(|it| it.own().windows(2)).map(|pair| Line::new(pair[0], pair[1])));
        routes.iter().for_each(|route| layer.obstacles.add_lines(route.own()));
        if boxes.len() * routes.len() > MOST_PAIRS {
            lines.clear();
        }
        layer.name_wires(diagram, &routes, &lines, &mut texts);
        texts.into_iter().for_each(|text| layer.obstacles.add_text(text));
        (diagram.nodes.len()..boxes.len()).for_each(|node| layer.draw_node(diagram, node, ports.is_flipped(node)));
        layer
    }

    fn push(&mut self, owner: Owner, ink: Ink, shape: Shape) {
        self.items.push(Item { owner, ink, shape });
    }

    fn arrow(&mut self, owner: Owner, points: &[Point], ink: Ink) {
        let [.., before, tip] = *points else { return };
        let [shaft, head] = full_arrow(before, tip);
        let points = points[..points.len() - 1].iter().copied().chain([shaft[1]]).collect();
        self.push(owner, ink, Shape::Line { points, width: WIDTH, dashed: false });
        self.push(owner, ink, Shape::Polygon(head));
    }

    fn name(&mut self, owner: Owner, place: Rect, formula: &Arc<Typeset>) {
        self.push(owner, Ink::Label, Shape::Math { corner: place.origin(), size: NAME_SIZE, formula: formula.clone() });
    }

    /// Writes a sum's sign, or the key where a node has several, beside an inlet. Returns the room that takes.
    fn mark_inlet(
        &mut self,
        diagram: &Diagram,
        owner: Owner,
        (node, inlet): (usize, usize),
        port: Port,
    ) -> Option<Rect> {
        let wired = &diagram.wiring.nodes[node];
        let inlet = &wired.inlets[inlet];
        let (out, aside) = (HEADINGS[port.heading], HEADINGS[[3, 0, 3, 0][port.heading]]);
        if wired.form == Form::Sum {
            let is_round = diagram.signal(node).is_some_and(|sum| matches!(sum.face, Face::Circle));
            let centre = port.at + if is_round { out * 7.0 + aside * 10.5 } else { out * -8.0 };
            for stroke in
                [Vec2::new(3.6, 0.0), Vec2::new(0.0, 3.6)].into_iter().take(2 - usize::from(inlet.is_negative))
            {
                let points = vec![centre - stroke, centre + stroke];
                self.push(owner, Ink::Label, Shape::Line { points, width: WIDTH, dashed: false });
            }
            return Some(Rect::from_center_size(centre, (9.0, 9.0)));
        } else if ["", "input"].contains(&inlet.key.as_str())
            || (wired.inlets.len() == 1 && wired.form != Form::Element)
        {
            return None;
        }
        let size = text_size(&inlet.key);
        let reach = |way: Vec2| way * ((way.x * size.width).abs() + (way.y * size.height).abs()) / 2.0;
        let centre = port.at + reach(out) + out * 4.0 + reach(aside) + aside * 3.0;
        self.push(owner, Ink::Caption, Shape::Text { centre, text: inlet.key.clone() });
        Some(Rect::from_center_size(centre, size))
    }

    /// Draws the inlets that are still open, and an output that nothing reads. Returns the room that their texts take.
    fn loose_ends(&mut self, diagram: &Diagram, node: usize, is_read: bool, ports: &mut Ports) -> Vec<Rect> {
        const LENGTH: f64 = 22.0;
        let owner = Owner::Signal(node);
        let cheapest = |ports: Vec<Port>| ports.into_iter().min_by(|a, b| a.cost.total_cmp(&b.cost));
        let mut texts = vec![];
        for (index, _) in diagram.wiring.nodes[node].inlets.iter().enumerate().filter(|it| it.1.wire.is_none()) {
            let Some(port) = cheapest(ports.inlets(node, index)) else { continue };
            ports.take(node, port);
            let out = direction(port.at, port.clear);
            self.arrow(owner, &[port.at + out * (LENGTH - 3.0), port.at], Ink::Caption);
            self.push(owner, Ink::Caption, face::outline(circle(port.at + out * LENGTH, 3.0)));
            self.obstacles.add_lines(&[port.at, port.at + out * LENGTH]);
            texts.extend(self.mark_inlet(diagram, owner, (node, index), port));
        }
        if let Some(port) =
            (!is_read && diagram.wiring.is_signal(node)).then(|| cheapest(ports.outlets(node))).flatten()
        {
            let out = HEADINGS[port.heading];
            self.arrow(owner, &[port.at, port.at + out * LENGTH], Ink::Label);
            if let Some(name) = diagram.signal(node).and_then(|signal| signal.name.as_ref()) {
                let size = name.size * NAME_SIZE;
                texts.push(Rect::from_center_size(port.at + out * (LENGTH + 4.0 + size.width / 2.0), size));
                self.name(owner, texts[texts.len() - 1], name);
            }
        }
        texts
    }

    /// Each name stands once, beside the first wire that carries it. `texts` is the room that others take.
    fn name_wires(&mut self, diagram: &Diagram, routes: &[Route], wires: &[Line], texts: &mut Vec<Rect>) {
        let boxes = self.boxes.clone();
        let bonds =
            diagram.links.iter().flat_map(|link| link.centre_line(boxes[link.from].center(), boxes[link.to].center()));
        let bonds = Vec::from_iter(bonds);
        let rooms = Vec::from_iter(boxes.iter().enumerate().map(|(node, rect)| match diagram.wiring.is_signal(node) {
            true => *rect,
            false => diagram.footprint(node, rect.center()),
        }));
        let mut order = Vec::from_iter(0..routes.len());
        order.sort_by_key(|&wire| routes[wire].branch.is_some());
        let mut named = HashSet::new();
        for index in order {
            let wire = &diagram.wiring.wires[index];
            let Some(name) = diagram.wire_names[index].as_ref().filter(|_| named.insert(&wire.names[0])) else {
                continue;
            };
            let mut stretches = Vec::from_iter(routes[index].own().windows(2).map(|pair| Line::new(pair[0], pair[1])));
            // Close to an element, a name could be taken for that of a bond.
            let is_measured = !diagram.wiring.is_signal(wire.from);
            if is_measured {
                stretches.sort_by(|a, b| b.length().total_cmp(&a.length()));
            }
            let touches = |place: Rect| {
                let is_in = |rect: &Rect| rect.overlaps(place.inflate(2.0, 1.0));
                rooms.iter().chain(&*texts).filter(|rect| is_in(rect)).count()
                    + wires.iter().filter(|&&line| passes_through(line, place.inflate(3.0, 2.0))).count()
                    + bonds.iter().filter(|&&line| passes_through(line, place.inflate(10.0, 10.0))).count()
            };
            let places = stretches.iter().flat_map(|&stretch| beside(stretch, name.size * NAME_SIZE, is_measured));
            let place = least(places, |place| if wires.is_empty() { 0 } else { touches(place) });
            texts.push(place);
            self.name(Owner::Wire(index), place, name);
        }
    }

    fn draw_node(&mut self, diagram: &Diagram, node: usize, is_flipped: bool) {
        let Some(signal) = diagram.signal(node) else { return };
        let (owner, rect) = (Owner::Signal(node), self.boxes[node]);
        if let Some(flag) = signal.flag {
            self.push(
                owner,
                Ink::Flag(flag),
                Shape::Halo { rect: rect.inflate(4.0, 4.0), dashed: flag == Flag::Unfinished },
            );
        }
        face::shapes(&signal.face, rect, is_flipped).into_iter().for_each(|shape| self.push(owner, Ink::Label, shape));
        if !signal.caption.is_empty() {
            let size = signal.caption_size();
            let middle = self.obstacles.place_around(rect.inflate(0.0, 3.0), size);
            for (row, text) in signal.caption.iter().enumerate() {
                let centre = middle + (0.0, 1.2 * TEXT_SIZE * (row as f64 + 0.5) - size.height / 2.0);
                self.push(owner, Ink::Caption, Shape::Text { centre, text: text.clone() });
            }
        }
    }
}

/// The shaft, which stops short of the tip, and the head.
pub fn full_arrow(tail: Point, tip: Point) -> [Vec<Point>; 2] {
    let along = direction(tail, tip);
    let back = tip - along * 9.0;
    let across = along.turn_90() * 3.4;
    [vec![tail, tip - along * 6.0], vec![tip, back + across, back - across]]
}

/// The places for a text of this size along a stretch of wire, the best first.
fn beside(stretch: Line, size: Size, prefers_middle: bool) -> impl Iterator<Item = Rect> {
    let along = direction(stretch.p0, stretch.p1);
    let (length, aside) = match along.x.abs() > along.y.abs() {
        true => (size.width, Vec2::new(0.0, -size.height / 2.0 - 5.0)),
        false => (size.height, Vec2::new(size.width / 2.0 + 6.0, 0.0)),
    };
    let middle = stretch.length() / 2.0;
    let early = (length / 2.0 + 9.0).min(middle);
    let first = if prefers_middle || middle < length / 2.0 + 24.0 { middle - 3.0 } else { early };
    let distances = [first, early, middle, middle / 2.0, 1.5 * middle];
    let sides = [aside, -aside].into_iter();
    sides.flat_map(move |side| {
        distances.map(|distance| Rect::from_center_size(stretch.p0 + along * distance + side, size))
    })
}
