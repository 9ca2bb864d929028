//! Placing, moving, turning and deleting parts.

use std::sync::Arc;

use kurbo::{Affine, BezPath, Point, Rect, Shape as _, Vec2};

use super::{network_of, position, terminal_places, wires};
use crate::definition::Definition;
use crate::edit::{Part, Selection, check_name, delete, free_name, has_end, library_type};
use crate::file::{Bond, Element, Model, snap};
use crate::kind::Kind;
use crate::schematic::{Network, Placement, Schematic, Sort, Symbol, symbols};
use crate::units::Domain;

/// A kind of part that can be placed, and which way round.
#[derive(Clone, Debug, PartialEq)]
pub struct Stock {
    pub title: String,
    pub symbol: Arc<Symbol>,
    pub placement: Placement,
    element: Option<Element>,
}

impl Stock {
    /// The built-in symbols and then the model's own components, if they have terminals.
    pub fn all(known: &Arc<Definition>) -> Vec<Self> {
        let built_in = symbols().iter().map(|(name, symbol)| Self {
            title: symbol.title.clone(),
            symbol: symbol.clone(),
            placement: Placement { symbol: Some(name.clone()), ..Placement::default() },
            element: symbol.new_element().map(|element| match element.kind {
                Kind::Component => Element::instance_of(&library_type(known, element.component())),
                _ => element,
            }),
        });
        let own = known.in_reach().into_keys().filter_map(|name| {
            let symbol = Symbol::of_component(&*known.find(&name).ok()?)?;
            Some(Self {
                element: Some(Element::instance_of(&name)),
                title: name,
                symbol,
                placement: Placement::default(),
            })
        });
        built_in.chain(own).filter(|stock| !stock.symbol.terminals.is_empty()).collect()
    }

    /// Those of its terminals, each once.
    pub fn domains(&self) -> Vec<Domain> {
        let domains = self.symbol.terminals.values().filter_map(|it| it.domain.or(self.symbol.usual_domain));
        indexmap::IndexSet::<Domain>::from_iter(domains).into_iter().collect()
    }

    /// The first terminal that a wire of this domain can end at.
    pub fn terminal_for(&self, domain: Option<Domain>) -> Option<usize> {
        self.symbol.terminals.values().position(|it| domain.zip(it.domain).is_none_or(|(one, other)| one == other))
    }

    /// From its centre, as it is turned.
    pub fn offset_of(&self, terminal: usize) -> Vec2 {
        let [x, y] = self.symbol.terminals[terminal].at;
        (self.placement.transform(Point::ZERO) * Point::new(x, y)).to_vec2()
    }

    /// Turned so that a wire which runs along `heading` meets this terminal head on. A symbol whose terminal is at its
    /// top or foot, as a ground's is, stays upright.
    #[must_use]
    pub fn facing(mut self, terminal: usize, heading: Vec2) -> Self {
        let middle = BezPath::from_svg(&self.symbol.line).unwrap_or_default().bounding_box().center();
        let [x, y] = self.symbol.terminals[terminal].at;
        let is_upright = heading.y.abs() > heading.x.abs();
        let is_inline = self.symbol.terminals.values().all(|other| other.at[1] == y);
        if (x - middle.x).abs() > (y - middle.y).abs() && is_inline && !self.symbol.is_upright {
            self.placement.turns = if is_upright { 3 } else { 0 };
            let is_forward = if is_upright { heading.y < 0.0 } else { heading.x > 0.0 };
            self.placement.is_flipped = is_forward != (x < middle.x);
        }
        self
    }
}

/// Returns the new part's name.
pub fn add_part(model: &mut Model, stock: &Stock, at: Point) -> String {
    let stems = [stock.symbol.stem.clone(), stock.title.to_lowercase()];
    let name = free_name(model, stems.iter().find(|stem| check_name(stem).is_ok()).map_or("part", String::as_str));
    model.elements.extend(stock.element.clone().map(|element| (name.clone(), element)));
    let placement = Placement { at: Some([at.x, at.y]), ..stock.placement.clone() };
    model.schematic.get_or_insert_default().parts.insert(name.clone(), placement);
    name
}

/// Moves parts and pictures as `arrange` moves the elements and pictures of a graph. Wires keep their right angles.
pub fn arrange_parts(model: &mut Model, arrange: impl FnOnce(&mut Model)) {
    let network = network_of(model);
    let Some(schematic) = &mut model.schematic else { return };
    let mut stand_in = Model::default();
    stand_in.layout.positions.extend(schematic.parts.iter().filter_map(|(name, it)| Some((name.clone(), it.at?))));
    stand_in.layout.pictures = std::mem::take(&mut model.layout.pictures);
    arrange(&mut stand_in);
    model.layout.pictures = stand_in.layout.pictures;
    let old = schematic.clone();
    stand_in.layout.positions.iter().for_each(|(name, &at)| schematic.parts[name].at = Some(at));
    for (index, ends) in network.wires.iter().enumerate().filter_map(|(index, ends)| Some((index, (*ends)?))) {
        let [before, after] =
            [&old, &*schematic].map(|it| ends.map(|(part, terminal)| terminal_places(it, &network, part)[terminal]));
        let corners = &mut schematic.wires[index].points;
        let by = after[0] - before[0];
        if by == after[1] - before[1] {
            corners.iter_mut().for_each(|[x, y]| (*x, *y) = (*x + by.x, *y + by.y));
        } else if let Some(last) = corners.len().checked_sub(1) {
            for (end, corner) in [0, last].into_iter().enumerate() {
                match old.wires[index].points[corner] {
                    [_, y] if y == before[end].y => corners[corner][1] = after[end].y,
                    [x, _] if x == before[end].x => corners[corner][0] = after[end].x,
                    _ => {}
                }
            }
        }
    }
}

/// A quarter turn clockwise, about their middle.
pub fn turn_parts(model: &mut Model, parts: &Selection) {
    let network = network_of(model);
    let Some(schematic) = &mut model.schematic else { return };
    transform(schematic, &network, parts, Affine::new([0.0, 1.0, -1.0, 0.0, 0.0, 0.0]), |it| {
        it.turns = (it.turns + 1) % 4
    });
}

/// One part is reversed where it stands, and several are mirrored left to right.
pub fn flip_parts(model: &mut Model, parts: &Selection) {
    let network = network_of(model);
    let Some(schematic) = &mut model.schematic else { return };
    match Vec::from_iter((0..network.parts.len()).filter(|&part| has_end(parts, network.part_name(part))))[..] {
        [part] => reverse_in_place(schematic, &network, part),
        _ => transform(schematic, &network, parts, Affine::FLIP_X, |it| {
            (it.turns, it.is_flipped) = ((4 - it.turns % 4) % 4, !it.is_flipped);
        }),
    }
}

fn transform(
    schematic: &mut Schematic,
    network: &Network,
    parts: &Selection,
    map: Affine,
    turn: impl Fn(&mut Placement),
) {
    let places = schematic.parts.keys().filter(|name| has_end(parts, name)).map(|name| position(schematic, name));
    let extent = places.map(|at| Rect::from_points(at, at)).reduce(|a, b| a.union(b)).unwrap_or_default();
    let middle = if extent.size().max_side() == 0.0 { extent.center() } else { snap(extent.center()) };
    let moved = |[x, y]: [f64; 2]| {
        let at = middle + (map * (Point::new(x, y) - middle).to_point()).to_vec2();
        [at.x, at.y]
    };
    for (name, placement) in schematic.parts.iter_mut().filter(|(name, _)| has_end(parts, name)) {
        placement.at = placement.at.map(moved);
        if !network.parts.get(name).is_some_and(|part| part.symbol.is_upright) {
            turn(placement);
        }
    }
    for wire in &mut schematic.wires {
        match [&wire.from, &wire.to].map(|end| has_end(parts, end)) {
            [true, true] => wire.points.iter_mut().for_each(|corner| *corner = moved(*corner)),
            [false, false] => {}
            _ => wire.points.clear(),
        }
    }
}

/// Where its terminals only change places, the wires stay where they are and so change terminals.
pub(super) fn reverse_in_place(schematic: &mut Schematic, network: &Network, part: usize) {
    if network.parts[part].symbol.is_upright {
        return;
    }
    let before = terminal_places(schematic, network, part);
    schematic.parts[network.part_name(part)].is_flipped ^= true;
    let after = terminal_places(schematic, network, part);
    let successors: Option<Vec<usize>> = before.iter().map(|old| after.iter().position(|new| new == old)).collect();
    let terminal = |end: &str| network.end(end).filter(|end| end.0 == part).map(|end| end.1);
    let Some(successors) = successors else {
        let moved = schematic.wires.iter_mut().filter(|wire| terminal(&wire.from).or(terminal(&wire.to)).is_some());
        return moved.for_each(|wire| wire.points.clear());
    };
    let ends = schematic.wires.iter_mut().flat_map(|wire| [&mut wire.from, &mut wire.to]);
    for end in ends.chain(schematic.nodes.values_mut()) {
        if let Some(terminal) = terminal(end) {
            *end = network.end_text((part, successors[terminal]));
        }
    }
}

/// A part's wires go with it, and so does a dot at which wires then no longer branch.
pub fn delete_parts(model: &mut Model, parts: &Selection) {
    let network = network_of(model);
    delete(model, &Definition::root(model, &model.files), parts);
    let Some(schematic) = &mut model.schematic else { return };
    schematic.parts.retain(|name, _| !has_end(parts, name));
    let mut touched = Vec::new();
    for (index, wire) in std::mem::take(&mut schematic.wires).into_iter().enumerate() {
        if parts.contains(&Part::SchematicWire(index)) || has_end(parts, &wire.from) || has_end(parts, &wire.to) {
            touched.extend([&wire.from, &wire.to].map(|end| Bond::split_end(end).0.to_owned()));
        } else {
            schematic.wires.push(wire);
        }
    }
    let is_dot = |name: &&String| network.parts.get(*name).is_some_and(|part| part.symbol.sort == Sort::Dot);
    touched.iter().filter(is_dot).for_each(|dot| wires::remove_needless_dot(schematic, dot));
}
