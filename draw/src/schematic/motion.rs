//! The schematic at one time of a run: currents flow, bodies move, springs stretch, tanks fill and switches close.

use std::collections::{BTreeMap, HashMap};
use std::f64::consts::{FRAC_PI_2, TAU};

use halfarrow_model::schematic::{Branch, Motion, Network, Sort};
use halfarrow_model::units::Domain;
use halfarrow_model::{Bond, Kind, Model, Role};
use kurbo::{Affine, Point, Rect, Vec2};

use super::SchematicScene;
use super::figure::{Figure, Layer};
use super::stretches::{Spot, spot};
use super::wires::node_of;
use crate::ink::Ink;
use crate::scene::{Item, MARK_SPACING, Owner, Scene, Shape};

/// How far the body that moves most is shown to move.
const TRAVEL: f64 = 14.0;
/// The angle that is shown for the greatest of the run lies between these. Within them, angles are true.
const ANGLES: [f64; 2] = [0.5, 4.0 * TAU];
/// The width against the height of the face of a wheel that is seen nearly from the side.
const FORESHORTENING: f64 = 0.3;
/// A current below this share of the run's greatest is not shown.
const FAINT: f64 = 1e-3;
const MOST_MARKS: usize = 200;

/// What one port of a part reads at one time, in SI units. Leave at its default whatever is not known.
///
/// The signs are those of the run, for the bond on that port: for a resistor `R`, the values of `R.e` and `R.f`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Reading {
    pub effort: Scaled,
    pub flow: Scaled,
    /// A spring's or a tank's `q`. A crank's angle from where it hangs. For any other port, the integral of its flow
    /// since the start.
    pub displacement: Scaled,
    /// What the part stores. Give it at one of its ports only.
    pub energy: Scaled,
    /// What the part loses. Give it at one of its ports only.
    pub power: Scaled,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Scaled {
    pub value: f64,
    /// The greatest magnitude that it has in the run. With 0, it is not shown.
    pub scale: f64,
}

impl Scaled {
    fn is_known(self) -> bool {
        self.value.is_finite() && self.scale.is_finite() && self.scale > 0.0
    }

    /// From −1 to 1.
    fn share(self) -> f64 {
        if self.is_known() { (self.value / self.scale).clamp(-1.0, 1.0) } else { 0.0 }
    }
}

impl SchematicScene {
    /// The scene in motion. `readings` has one entry for each of `network.branches`, which are the parts' ports. How far each
    /// node has moved, and the current in each wire, follow from those. The marks of a current advance by one spacing as
    /// `phase` grows by 1. The boxes and courses stay those of the still scene.
    pub fn in_motion(&self, model: &Model, network: &Network, readings: &[Reading], phase: f64) -> Scene {
        let ports = Vec::from_iter(
            network.branches.iter().zip(readings).map(|(branch, reading)| as_drawn(model, network, branch, *reading)),
        );
        let places = places(network, &ports);
        let mut shifts = vec![None; network.nodes.len()];
        for pin in self.figures.iter().flat_map(|figure| &figure.pins) {
            let axis = pin.heading.map(|heading| [Vec2::new(1.0, 0.0), Vec2::new(0.0, -1.0)][heading % 2]);
            let axis = axis.filter(|_| network.nodes[pin.node].domain == Some(Domain::Translation));
            shifts[pin.node] = shifts[pin.node].or(axis.map(|axis| axis * places[pin.node]));
        }
        let mut by_part = vec![Vec::new(); self.figures.len()];
        ports.iter().for_each(|(branch, reading)| by_part[branch.part].push(*reading));
        let poses =
            self.figures.iter().zip(&by_part).map(|(figure, readings)| Pose::new(figure, readings, &places, &shifts));
        let poses = Vec::from_iter(poses);
        let moved = |item: &Item| {
            let shift = match item.owner {
                Owner::Link(wire) => node_of(network, wire).and_then(|node| shifts[node]).unwrap_or_default(),
                Owner::Node(part) => poses[part].carried,
                _ => Vec2::ZERO,
            };
            Item { shape: shifted(item.shape.clone(), shift), ..*item }
        };

        let mut items = Vec::new();
        for (part, (figure, readings)) in self.figures.iter().zip(&by_part).enumerate() {
            let gauge = gauge(figure, readings, &poses[part]);
            items.extend(gauge.map(|(ink, shape)| Item { owner: Owner::Node(part), ink, shape }));
        }
        self.draw_currents(network, &ports, phase, &mut items);
        items.extend(self.scene.items[..self.art.start].iter().map(moved));
        for (part, (figure, pose)) in self.figures.iter().zip(&poses).enumerate() {
            figure.draw(part, |layer, point| pose.place(figure, layer, point), &mut items);
        }
        items.extend(self.scene.items[self.art.end..].iter().map(moved));
        Scene { items, boxes: self.scene.boxes.clone(), courses: self.scene.courses.clone(), notes: Vec::new() }
    }

    /// By Kirchhoff's current law, from the terminals inward. By stretch, from its first end to its second.
    pub(super) fn currents(&self, network: &Network, ports: &[(&Branch, Reading)]) -> Vec<f64> {
        let mut drawn = HashMap::<Spot, f64>::new();
        for (branch, reading) in ports.iter().filter(|(_, reading)| reading.flow.is_known()) {
            let figure = &self.figures[branch.part];
            let flow = if branch.is_inward { reading.flow.value } else { -reading.flow.value };
            let names = figure.symbol.ports.get(&branch.port).into_iter().flatten();
            let pins =
                names.flatten().filter_map(|name| figure.symbol.terminals.get_index_of(name)).map(|at| figure.pins[at]);
            for pin in pins.filter(|_| branch.plus != branch.minus) {
                *drawn.entry(spot(pin.node, pin.at)).or_default() +=
                    if Some(pin.node) == branch.plus { flow } else { -flow };
            }
        }
        let mut neighbours = BTreeMap::<Spot, Vec<(Spot, Option<usize>)>>::new();
        let wires = self.stretches.iter().enumerate().map(|(at, it)| (it.ends.map(|end| spot(it.node, end)), Some(at)));
        let bodies = self.figures.iter().filter(|figure| !figure.symbol.joined.is_empty());
        let bodies = bodies.flat_map(|figure| figure.pins.windows(2)).filter(|pair| pair[0].node == pair[1].node);
        for ([a, b], stretch) in
            wires.chain(bodies.map(|pair| ([0, 1].map(|at| spot(pair[at].node, pair[at].at)), None)))
        {
            neighbours.entry(a).or_default().push((b, stretch));
            neighbours.entry(b).or_default().push((a, stretch));
        }
        // A ground takes whatever is left over, so each tree grows from one if it can.
        let grounds =
            self.figures.iter().filter(|figure| figure.symbol.sort == Sort::Reference).flat_map(|it| &it.pins);
        let roots = Vec::from_iter(grounds.map(|pin| spot(pin.node, pin.at)).chain(neighbours.keys().copied()));
        let mut currents = vec![0.0; self.stretches.len()];
        for root in roots.into_iter().filter(|root| network.nodes[root.0].junction() == Kind::Zero) {
            let mut tree = Vec::new();
            let mut waiting = vec![(root, root, None)];
            while let Some((here, from, stretch)) = waiting.pop() {
                let Some(next) = neighbours.remove(&here) else { continue };
                tree.push((here, from, stretch));
                waiting.extend(next.into_iter().map(|(there, stretch)| (there, here, stretch)));
            }
            for (here, from, stretch) in tree.into_iter().rev() {
                let current = drawn.remove(&here).unwrap_or(0.0);
                *drawn.entry(from).or_default() += current;
                stretch.into_iter().for_each(|at| currents[at] = if from < here { current } else { -current });
            }
        }
        currents
    }

    fn draw_currents(&self, network: &Network, ports: &[(&Branch, Reading)], phase: f64, items: &mut Vec<Item>) {
        let mut scales = HashMap::new();
        let mut marks = Vec::new();
        for (stretch, value) in self.stretches.iter().zip(self.currents(network, ports)) {
            let domain = network.nodes[stretch.node].domain;
            let scale = *scales
                .entry(domain.map(Domain::name))
                .or_insert_with(|| greatest(network, ports, domain, |it| it.flow));
            let strength = Scaled { value, scale }.share().abs();
            if strength < FAINT {
                continue;
            }
            let [from, to] = if value > 0.0 { stretch.ends } else { [stretch.ends[1], stretch.ends[0]] };
            let owner = Owner::Link(stretch.wire);
            let shape = Shape::Line { points: vec![from, to], width: 2.0 + 7.0 * strength, dashed: false };
            items.push(Item { owner, ink: Ink::Band(domain), shape });
            // Counted from the canvas's origin, so that a mark passes smoothly from one stretch to the next.
            let along = (to - from).normalize();
            let first = (phase * MARK_SPACING - from.to_vec2().dot(along)).rem_euclid(MARK_SPACING);
            let size = 2.0 + 2.5 * strength.sqrt();
            let places = (0..MOST_MARKS).map(|mark| first + MARK_SPACING * mark as f64);
            for at in places.take_while(|&place| place < from.distance(to)).map(|place| from + along * place) {
                let back = at - along * size;
                let points =
                    vec![at + along * size, back + along.turn_90() * 0.8 * size, back - along.turn_90() * 0.8 * size];
                marks.push(Item { owner, ink: Ink::Bond(domain), shape: Shape::Polygon(points) });
            }
        }
        items.extend(marks);
    }
}

/// A file's own graph may have a source's bond the other way round. What the source does not impose then has the other sign.
fn as_drawn<'a>(model: &Model, network: &Network, branch: &'a Branch, mut reading: Reading) -> (&'a Branch, Reading) {
    let name = network.part_name(branch.part);
    let imposes_effort = model.elements.get(name).is_some_and(|element| element.kind.imposed() == Some(Role::Effort));
    if imposes_effort && model.bonds.iter().any(|bond| Bond::split_end(&bond.to).0 == name) != branch.is_inward {
        reading.flow.value *= -1.0;
        reading.displacement.value *= -1.0;
    }
    (branch, reading)
}

fn greatest(
    network: &Network,
    ports: &[(&Branch, Reading)],
    domain: Option<Domain>,
    of: fn(&Reading) -> Scaled,
) -> f64 {
    let own = ports
        .iter()
        .filter(|(branch, _)| branch.plus.or(branch.minus).is_some_and(|node| network.nodes[node].domain == domain));
    own.map(|(_, reading)| of(reading)).filter(|it| it.is_known()).fold(0.0, |most, it| most.max(it.scale))
}

/// By node, as it is shown: how far it has moved in points, or turned in radians.
fn places(network: &Network, ports: &[(&Branch, Reading)]) -> Vec<f64> {
    let mut places = Vec::from_iter(network.nodes.iter().map(|node| node.is_reference.then_some(0.0)));
    let mut waiting = Vec::from_iter(ports.iter().filter(|(_, reading)| reading.displacement.is_known()));
    loop {
        let count = waiting.len();
        waiting.retain(|(branch, reading)| {
            let [plus, minus] = [branch.plus, branch.minus].map(|node| node.map_or(Some(0.0), |node| places[node]));
            match (plus, minus, branch.plus, branch.minus) {
                (None, Some(minus), Some(node), _) => places[node] = Some(minus + reading.displacement.value),
                (Some(plus), None, _, Some(node)) => places[node] = Some(plus - reading.displacement.value),
                _ => {}
            }
            plus.is_none() && minus.is_none()
        });
        if waiting.len() == count {
            break;
        }
    }
    let [length, angle] = [Domain::Translation, Domain::Rotation]
        .map(|domain| greatest(network, ports, Some(domain), |it| it.displacement));
    let shown = network.nodes.iter().zip(places).map(|(node, place)| {
        let value = place.unwrap_or(0.0);
        match node.domain {
            Some(Domain::Translation) => TRAVEL * Scaled { value, scale: length }.share(),
            Some(Domain::Rotation) => shown_angle(Scaled { value, scale: angle }),
            _ => 0.0,
        }
    });
    shown.collect()
}

fn shown_angle(angle: Scaled) -> f64 {
    angle.scale.clamp(ANGLES[0], ANGLES[1]) * angle.share()
}

/// How a symbol is moved and bent.
struct Pose {
    /// The terminals of translation, in the symbol's own coordinates, each with its shift on the canvas.
    ends: Vec<(Point, Vec2)>,
    /// The shift of what is not `moving`.
    carried: Vec2,
    /// What turns `moving`, in the symbol's own coordinates.
    turn: Affine,
}

impl Pose {
    fn new(figure: &Figure, readings: &[Reading], places: &[f64], shifts: &[Option<Vec2>]) -> Self {
        let symbol = &figure.symbol;
        let terminals = symbol.terminals.values().zip(&figure.pins);
        let ends =
            Vec::from_iter(terminals.filter_map(|(it, pin)| Some((Point::new(it.at[0], it.at[1]), shifts[pin.node]?))));
        let is_carried = symbol.motion == Motion::Carry && ends.len() == figure.pins.len();
        let carried = ends.first().filter(|_| is_carried).map_or(Vec2::ZERO, |end| end.1);
        let pivot = Point::new(symbol.pivot[0], symbol.pivot[1]);
        let angle = figure.pins.first().map_or(0.0, |pin| places[pin.node]);
        let is_closed = readings.iter().any(|reading| reading.flow.share().abs() > reading.effort.share().abs());
        let blade = figure.art.iter().find(|(layer, _)| *layer == Layer::Moving).and_then(|(_, points)| points.last());
        let slope = blade.map_or(0.0, |&tip| (tip - pivot).angle());
        let turn = match symbol.motion {
            Motion::Spin if ends.len() < figure.pins.len() => Affine::rotate(angle),
            Motion::Spin => Affine::rotate(ends.first().map_or(0.0, |&(at, shift)| {
                let rope = figure.transform.inverse() * (figure.transform * at + shift) - at;
                // Not a number if the rope is still, or runs through the pivot.
                let angle = rope.length() / (at - pivot).cross(rope.normalize());
                if angle.is_finite() { angle } else { 0.0 }
            })),
            Motion::Crank if let Some(shaft) = readings.first().filter(|it| it.displacement.is_known()) => {
                Affine::rotate(FRAC_PI_2 - shown_angle(shaft.displacement) - slope)
            }
            Motion::Roll => {
                let narrow = Affine::scale_non_uniform(FORESHORTENING, 1.0);
                narrow * Affine::rotate(angle) * narrow.inverse()
            }
            Motion::Close if is_closed => Affine::rotate(-slope),
            _ => Affine::IDENTITY,
        };
        Self { ends, carried, turn: Affine::translate(pivot.to_vec2()) * turn * Affine::translate(-pivot.to_vec2()) }
    }

    fn place(&self, figure: &Figure, layer: Layer, point: Point) -> Point {
        let [first, last] = [self.ends.first(), self.ends.last()].map(|end| end.copied().unwrap_or_default());
        let share = |part: f64, whole: f64| if whole == 0.0 { 0.0 } else { part / whole };
        let [_, pivot] = figure.symbol.pivot;
        let shift = match figure.symbol.motion {
            // A lead stays on its wire, whatever the rest does.
            _ if let Some(end) = self.ends.iter().find(|end| end.0.distance(point) < 0.01) => {
                return figure.transform * point + end.1;
            }
            _ if layer != Layer::Moving => self.carried,
            Motion::Carry | Motion::Slide => last.1,
            Motion::Stretch => {
                first.1.lerp(last.1, share((point - first.0).dot(last.0 - first.0), (last.0 - first.0).hypot2()))
            }
            Motion::Swing => last.1 * share(point.y - pivot, last.0.y - pivot),
            Motion::Crank | Motion::Spin | Motion::Roll | Motion::Close | Motion::Fill => Vec2::ZERO,
        };
        figure.transform * if layer == Layer::Moving { self.turn * point } else { point } + shift
    }
}

/// What is behind a symbol: a tank's contents, or a tint for what it stores or loses.
fn gauge(figure: &Figure, readings: &[Reading], pose: &Pose) -> Option<(Ink, Shape)> {
    let most = |of: fn(&Reading) -> Scaled| readings.iter().map(|reading| of(reading).share()).fold(0.0, f64::max);
    let domain = if let Ink::Bond(domain) = figure.ink { domain } else { None };
    if let Some(inside) = figure.inside().filter(|_| figure.symbol.motion == Motion::Fill) {
        let Rect { x0, x1, y1, .. } = inside;
        let surface = y1 - most(|it| it.displacement) * inside.height();
        let corners = [(x0, surface), (x1, surface), (x1, y1), (x0, y1)];
        return (surface < y1).then(|| (Ink::Gauge(domain, 70), Shape::Polygon(corners.map(Point::from).into())));
    }
    let centre = figure.transform.inverse() * figure.body.center();
    let layer = if figure.symbol.motion == Motion::Stretch { Layer::Moving } else { Layer::Line };
    let shift = pose.place(figure, layer, centre) - figure.body.center();
    let rect = figure.inside().unwrap_or(figure.body.inflate(3.0, 3.0)) + shift;
    let share = most(|it| it.energy).max(most(|it| it.power));
    (share > 0.01).then_some((Ink::Gauge(domain, (70.0 * share) as u8), Shape::Patch(rect)))
}

fn shifted(mut shape: Shape, by: Vec2) -> Shape {
    match &mut shape {
        Shape::Line { points, .. } | Shape::Polygon(points) => points.iter_mut().for_each(|point| *point += by),
        Shape::Patch(rect) | Shape::Halo { rect, .. } => *rect = *rect + by,
        Shape::Math { corner: point, .. } | Shape::Text { centre: point, .. } => *point += by,
    }
    shape
}
