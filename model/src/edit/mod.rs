//! Edits, each a function on the model.

mod arrange;
mod clipboard;
mod definitions;
mod group;
mod insert;
mod operators;
mod outward;
mod rename;
mod schematic;
mod simplify;
mod value;
mod waveform;
mod wires;

use std::collections::BTreeSet;
use std::sync::Arc;

pub use arrange::{Axis, align, lay_out_afresh, nearest_axis, set_bends, space_evenly, straighten, translate};
pub use clipboard::{copy, copy_parts, paste, paste_parts};
pub use definitions::{keep_library_types, library_type, mentions, remove_component, rename_component, types_used};
pub use group::group;
pub use insert::{Splice, insert};
use kurbo::Point;
pub use operators::{
    Stencil, add_node, change_signs, name_operator, set_gain, set_limits, set_terms, set_text, terms_of,
};
pub use outward::{follow_edit, follow_outward, read_from_outside, rename_from_outside};
pub use rename::{check_name, name_bond, rename_element, rename_key, rename_symbol};
pub use schematic::{
    Stock, add_dot, add_part, add_wire, arrange_parts, bonds_of_branches, delete_parts, drop_schematic, edit_schematic,
    flip_parts, follow_graph_edit, join_touching, keep_graph, name_node, network_of, set_corners, turn_parts,
};
pub use simplify::{Simplification, simplify, simplify_in_steps, simplify_keeping};
pub use waveform::{Drive, Driven, drive_of, set_drive};
pub use wires::{Connection, connect, inlets, insert_in_wire, outlets};

use crate::definition::Definition;
use crate::file::{Bond, Element, Model, Picture};
use crate::kind::Kind;
use crate::wiring::Wiring;

/// Something on the canvas that can be selected.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Part {
    /// Also a ground or a dot of the schematic.
    Element(String),
    /// An index into the model's bonds.
    Bond(usize),
    /// An index into the notes of the model's layout.
    Note(usize),
    /// The key of an input, a signal or an operator in the model's [`Wiring`].
    Signal(String),
    /// An index into its wires.
    Wire(usize),
    /// An index into the schematic's wires.
    SchematicWire(usize),
    /// An index into the pictures of the model's layout.
    Picture(usize),
}

pub type Selection = BTreeSet<Part>;

impl Part {
    pub fn is_node(&self) -> bool {
        matches!(self, Self::Element(_) | Self::Signal(_))
    }

    pub fn is_in(&self, model: &Model, wiring: &Wiring) -> bool {
        match self {
            Self::Element(name) => {
                model.elements.contains_key(name) || model.schematic.iter().any(|it| it.parts.contains_key(name))
            }
            Self::SchematicWire(index) => model.schematic.iter().any(|schematic| *index < schematic.wires.len()),
            Self::Picture(index) => *index < model.layout.pictures.len(),
            Self::Bond(index) => *index < model.bonds.len(),
            Self::Note(index) => *index < model.layout.notes.len(),
            Self::Signal(_) => wiring.node_of(self).is_some(),
            Self::Wire(index) => *index < wiring.wires.len(),
        }
    }
}

/// Returns the new element's name.
pub fn add_element(model: &mut Model, kind: Kind, at: Point) -> String {
    let name = free_name(model, if kind.is_junction() { "j" } else { kind.name() });
    model.elements.insert(name.clone(), Element::new(kind));
    model.layout.positions.insert(name.clone(), [at.x, at.y]);
    name
}

pub fn add_instance(model: &mut Model, component: &str, at: Point) -> String {
    let stem = component
        .rsplit('-')
        .next()
        .unwrap_or_default()
        .trim_end_matches(|last: char| last.is_ascii_digit())
        .to_lowercase();
    let name = free_name(model, if check_name(&stem).is_ok() { &stem } else { "part" });
    model.elements.insert(name.clone(), Element::instance_of(component));
    model.layout.positions.insert(name.clone(), [at.x, at.y]);
    name
}

/// The first port of an instance that has no bond and points that way. `None` if it is no instance, or if its
/// component is not at hand, which leaves the choice to the analysis.
fn free_port(model: &Model, known: &Arc<Definition>, name: &str, is_inward: bool) -> Option<Option<String>> {
    let instance = model.elements.get(name).filter(|element| element.kind == Kind::Component)?;
    let definition = known.find(instance.component()).ok()?;
    let ports = definition.ports().into_iter().filter(|port| port.is_inward == is_inward);
    let mut ends = Vec::from_iter(ports.map(|port| (port.is_optional, format!("{name}.{}", port.name))));
    ends.sort_by_key(|end| end.0);
    let written = || model.bonds.iter().map(|bond| if is_inward { &bond.to } else { &bond.from });
    // Bonds that name no port have the first ones.
    let mut free = ends.into_iter().map(|end| end.1).filter(|end| written().all(|taken| taken != end));
    Some(free.nth(written().filter(|end| *end == name).count()))
}

/// `stem` with the first number that makes a name not yet in use.
pub fn free_name(model: &Model, stem: &str) -> String {
    let mut names = (1_u64..).map(|number| format!("{stem}{number}"));
    names.find(|name| !has_symbol(model, name) && !has_owner(model, name)).unwrap_or_default()
}

/// Whether an element, a bond, or a part or node of the schematic has this name.
fn has_owner(model: &Model, name: &str) -> bool {
    model.elements.contains_key(name)
        || model.schematic.iter().any(|it| it.parts.contains_key(name) || it.nodes.contains_key(name))
        || model.bonds.iter().any(|bond| bond.name.as_deref() == Some(name))
}

/// Whether a parameter, input or signal has this name.
pub fn has_symbol(model: &Model, name: &str) -> bool {
    model.parameters.contains_key(name) || model.inputs.contains_key(name) || model.signals.contains_key(name)
}

/// Points as it was drawn, except that power goes into a one-port store or resistor, and through a two-port,
/// and that an instance's ports have their directions. `known` is the model's own definition.
pub fn add_bond(model: &mut Model, known: &Arc<Definition>, from: &str, to: &str) {
    let is_passive = |name: &str| model.elements.get(name).is_some_and(Element::is_passive_one_port);
    let is_taken = |name: &str, as_tip: bool| {
        let is_two_port = |element: &Element| element.kind.is_two_port();
        let mut ends = model.bonds.iter().map(|bond| if as_tip { &bond.to } else { &bond.from });
        model.elements.get(name).is_some_and(is_two_port) && ends.any(|end| Bond::split_end(end).0 == name)
    };
    let is_full =
        |name: &str, as_tip: bool| is_taken(name, as_tip) || free_port(model, known, name, as_tip) == Some(None);
    let is_wrong = |from: &str, to: &str| is_passive(from) || is_full(from, false) || is_full(to, true);
    let (from, to) = if is_wrong(from, to) && !is_wrong(to, from) { (to, from) } else { (from, to) };
    let end = |name: &str, as_tip| free_port(model, known, name, as_tip).flatten().unwrap_or_else(|| name.into());
    let bond = Bond::new(end(from, false), end(to, true));
    model.bonds.push(bond);
}

/// A new element with a bond to an old one. Power comes out of a new source.
pub fn add_bonded(model: &mut Model, known: &Arc<Definition>, old: &str, kind: Kind, at: Point) {
    let new = add_element(model, kind, at);
    if kind.is_source() { add_bond(model, known, &new, old) } else { add_bond(model, known, old, &new) }
}

/// Reverses the selected bonds.
pub fn reverse(model: &mut Model, parts: &Selection) {
    edit_bonds(model, |index, bond, bends| {
        if parts.contains(&Part::Bond(index)) {
            std::mem::swap(&mut bond.from, &mut bond.to);
            bends.reverse();
        }
        true
    });
}

/// An element's bonds go with it. `known` is the model's own definition.
pub fn delete(model: &mut Model, known: &Arc<Definition>, parts: &Selection) {
    wires::delete_signals(model, known, parts);
    edit_bonds(model, |index, bond, _| {
        !(parts.contains(&Part::Bond(index)) || has_end(parts, &bond.from) || has_end(parts, &bond.to))
    });
    model.elements.retain(|name, _| !has_end(parts, name));
    model.layout.positions.retain(|name, _| !has_end(parts, name));
    let mut stays = (0..).map(|index| !parts.contains(&Part::Note(index)));
    model.layout.notes.retain(|_| stays.next() == Some(true));
    let mut stays = (0..).map(|index| !parts.contains(&Part::Picture(index)));
    model.layout.pictures.retain(|_| stays.next() == Some(true));
}

/// The error says that there would be too many.
pub fn add_pictures(model: &mut Model, pictures: Vec<Picture>) -> Result<Selection, String> {
    let first = model.layout.pictures.len();
    if first + pictures.len() > Picture::MAX_COUNT {
        return Err(format!("A model holds at most {} pictures.", Picture::MAX_COUNT));
    }
    model.layout.pictures.extend(pictures);
    Ok((first..model.layout.pictures.len()).map(Part::Picture).collect())
}

/// Drops what the new type cannot have, since the inspector would no longer show it.
pub fn set_kind(element: &mut Element, kind: Kind) {
    if kind != element.kind {
        element.initial.clear();
        element.is_inverse &= kind.takes_inverse();
    }
    if !kind.takes_value() {
        element.value = None;
    }
    if !kind.takes_value() && !kind.takes_law() {
        element.law.clear();
    }
    if !kind.takes_energy() {
        element.energy = None;
    }
    element.kind = kind;
}

fn has_signal(parts: &Selection, key: &str) -> bool {
    parts.contains(&Part::Signal(key.into()))
}

fn has_end(parts: &Selection, end: &str) -> bool {
    parts.contains(&Part::Element(Bond::split_end(end).0.to_owned()))
}

/// Changes bonds and keeps those for which `keep` says so. Bends are filed under a bond's ends, so they follow here.
pub fn edit_bonds(model: &mut Model, mut keep: impl FnMut(usize, &mut Bond, &mut Vec<[f64; 2]>) -> bool) {
    let mut bends = model.take_bends();
    let mut kept = vec![];
    for (index, mut bond) in std::mem::take(&mut model.bonds).into_iter().enumerate() {
        if keep(index, &mut bond, &mut bends[index]) {
            model.bonds.push(bond);
            kept.push(std::mem::take(&mut bends[index]));
        }
    }
    model.put_bends(kept);
}

/// Moves a bond's tail, or else its tip, to an element or to one of its ports.
pub fn set_end(model: &mut Model, index: usize, is_tail: bool, end: &str) -> Result<(), String> {
    let (element, _) = Bond::split_end(end);
    if !model.elements.contains_key(element) {
        return Err(format!("No element is named {element}."));
    }
    edit_bonds(model, |which, bond, _| {
        if which == index {
            *(if is_tail { &mut bond.from } else { &mut bond.to }) = end.to_owned();
        }
        true
    });
    Ok(())
}
