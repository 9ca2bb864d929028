//! Puts an element into a bond.

use kurbo::{Line, Point, Vec2};

use super::add_element;
use crate::file::{Bond, Element, GRID, Model, snap};
use crate::kind::{Kind, Role};

/// A place on a bond.
#[derive(Clone, Copy, Debug)]
pub struct Splice {
    pub bond: usize,
    pub at: Point,
    /// The straight stretch that it is on, as far as that shows between the labels.
    pub stretch: Line,
    /// How many of the bond's bends come before it, in the order of the file.
    pub bends_before: usize,
}

/// `name` is an element with no bonds. A one-port comes with a junction: a 0 if it is a C or an Sf, as those are
/// most often in parallel, and otherwise a 1.
pub fn insert(model: &mut Model, name: &str, splice: Splice) {
    let Some(kind) = model.elements.get(name).map(|element| element.kind) else { return };
    let is_parallel = kind.is_capacitor() || kind.imposed() == Some(Role::Flow);
    let junction = kind.is_one_port().then_some(if is_parallel { Kind::Zero } else { Kind::One });
    let half_width = if junction.is_some() || kind.is_junction() { 15.0 } else { 50.0 };
    make_room(model, splice, half_width);
    let middle = junction.map_or_else(|| name.to_owned(), |junction| add_element(model, junction, splice.at));
    model.layout.positions.insert(middle.clone(), [splice.at.x, splice.at.y]);

    let mut bends = model.take_bends();
    let first = &mut bends[splice.bond];
    let rest = first.split_off(splice.bends_before.min(first.len()));
    // The second half goes last, so that the other bonds keep their numbers.
    let tip = std::mem::replace(&mut model.bonds[splice.bond].to, middle.clone());
    model.bonds.push(Bond::new(&middle, tip));
    bends.push(rest);
    model.put_bends(bends);
    // A bond out of a store was taken as turned round, which only a junction allows.
    let tail = model.bonds[splice.bond].from.clone();
    if model.elements.get(&tail).is_some_and(Element::is_passive_one_port) {
        super::reverse(model, &[splice.bond, model.bonds.len() - 1].map(super::Part::Bond).into());
    }

    if junction.is_some() {
        let at = free_side(model, name, splice);
        model.layout.positions.insert(name.to_owned(), [at.x, at.y]);
        model.bonds.push(if kind.is_source() { Bond::new(name, &middle) } else { Bond::new(&middle, name) });
    }
}

/// Parts the drawing at the splice, until both halves of the bond are long enough for an arrow.
fn make_room(model: &mut Model, splice: Splice, half_width: f64) {
    const LEAST_BOND: f64 = 60.0;
    let Line { p0, p1 } = splice.stretch;
    let (axis, half) = if (p1.x - p0.x).abs() >= (p1.y - p0.y).abs() { (0, half_width) } else { (1, 15.0) };
    let [a, b, cut] = [p0, p1, splice.at].map(|point| [point.x, point.y][axis]);
    let lack = |length: f64| ((LEAST_BOND + half - length).max(0.0) / GRID).ceil() * GRID;
    let (before, after) = (lack(cut - a.min(b)), lack(a.max(b) - cut));
    let layout = &mut model.layout;
    let bends = layout.bends.iter_mut().flat_map(|bend| &mut bend.points);
    let nodes = layout.positions.values_mut().chain(layout.signals.values_mut());
    for place in nodes.chain(bends).chain(layout.notes.iter_mut().map(|note| &mut note.at)) {
        place[axis] += if place[axis] < cut { -before } else { after };
    }
}

fn free_side(model: &Model, name: &str, splice: Splice) -> Point {
    let along = splice.stretch.p1 - splice.stretch.p0;
    let aside = if along.x.abs() >= along.y.abs() { Vec2::new(0.0, -110.0) } else { Vec2::new(130.0, 0.0) };
    let room = |place: &Point| {
        let others = model.layout.positions.iter().filter(|(other, _)| *other != name);
        others.map(|(_, &[x, y])| place.distance(Point::new(x, y))).fold(100.0, f64::min)
    };
    let [first, second] = [splice.at + aside, splice.at - aside].map(snap);
    if room(&first) >= room(&second) { first } else { second }
}
