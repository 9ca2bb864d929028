//! Edits, each a function on the model.

mod rename;

use std::collections::{BTreeSet, HashMap};

use halfarrow_core::graph::Kind;
use halfarrow_core::model::{Bend, Bond, Element, Model};
use halfarrow_exchange::diagram::bond_keys;
use kurbo::{Point, Vec2};

pub use rename::{check_name, name_bond, rename_element, rename_key, rename_symbol};

/// Something on the canvas that can be selected.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Part {
    Element(String),
    /// An index into the model's bonds.
    Bond(usize),
}

pub type Selection = BTreeSet<Part>;

impl Part {
    pub fn is_in(&self, model: &Model) -> bool {
        match self {
            Self::Element(name) => model.elements.contains_key(name),
            Self::Bond(index) => *index < model.bonds.len(),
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

/// `stem` with the first number that makes a name not yet in use.
pub fn free_name(model: &Model, stem: &str) -> String {
    let mut names = (1_u64..).map(|number| format!("{stem}{number}"));
    names.find(|name| !model.elements.contains_key(name) && !has_symbol(model, name)).unwrap_or_default()
}

/// Whether a parameter, input or signal has this name.
pub fn has_symbol(model: &Model, name: &str) -> bool {
    model.parameters.contains_key(name) || model.inputs.contains_key(name) || model.signals.contains_key(name)
}

/// Points as it was drawn, except that power goes into a one-port store or resistor.
pub fn add_bond(model: &mut Model, from: &str, to: &str) {
    let is_passive = |name: &str| {
        let element = model.elements.get(name);
        element.is_some_and(|element| matches!(element.kind, Kind::R | Kind::C | Kind::I) && element.law.len() < 2)
    };
    let bond = if is_passive(from) && !is_passive(to) { Bond::new(to, from) } else { Bond::new(from, to) };
    model.bonds.push(bond);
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

/// An element's bonds go with it.
pub fn delete(model: &mut Model, parts: &Selection) {
    edit_bonds(model, |index, bond, _| {
        !(parts.contains(&Part::Bond(index)) || has_end(parts, &bond.from) || has_end(parts, &bond.to))
    });
    model.elements.retain(|name, _| !has_end(parts, name));
    model.layout.positions.retain(|name, _| !has_end(parts, name));
}

/// Moves the selected elements, and the bends of bonds between them.
pub fn translate(model: &mut Model, parts: &Selection, by: Vec2) {
    let bends = model.layout.bends.iter_mut().filter(|bend| has_end(parts, &bend.from) && has_end(parts, &bend.to));
    let positions = model.layout.positions.iter_mut().filter(|(name, _)| has_end(parts, name));
    for [x, y] in positions.map(|(_, position)| position).chain(bends.flat_map(|bend| &mut bend.points)) {
        (*x, *y) = (*x + by.x, *y + by.y);
    }
}

pub fn lay_out_afresh(model: &mut Model) {
    model.layout.positions.clear();
    model.layout.bends.clear();
    let positions = crate::document::positions(model).into_iter().map(|at| [at.x, at.y]);
    model.layout.positions = model.elements.keys().cloned().zip(positions).collect();
}

/// Drops what the new type cannot have, since the inspector would no longer show it.
pub fn set_kind(element: &mut Element, kind: Kind) {
    if kind != element.kind {
        element.initial.clear();
    }
    if kind.is_junction() || kind == Kind::IC {
        (element.value, element.law) = (None, vec![]);
    }
    if !kind.is_store() {
        element.energy = None;
    }
    element.kind = kind;
}

fn has_end(parts: &Selection, end: &str) -> bool {
    parts.contains(&Part::Element(Bond::split_end(end).0.to_owned()))
}

/// Changes bonds and keeps those for which `keep` says so. Bends are filed under a bond's ends, so they follow here.
pub fn edit_bonds(model: &mut Model, mut keep: impl FnMut(usize, &mut Bond, &mut Vec<[f64; 2]>) -> bool) {
    let old_bends = std::mem::take(&mut model.layout.bends);
    let mut filed: HashMap<_, _> =
        old_bends.into_iter().map(|bend| ((bend.from, bend.to, bend.index), bend.points)).collect();
    let keys = bond_keys(model);
    let mut bends = vec![];
    for (index, (mut bond, key)) in std::mem::take(&mut model.bonds).into_iter().zip(keys).enumerate() {
        let mut points = filed.remove(&(key.from, key.to, key.index)).unwrap_or_default();
        if keep(index, &mut bond, &mut points) {
            model.bonds.push(bond);
            bends.push(points);
        }
    }
    let bent = bond_keys(model).into_iter().zip(bends).filter(|(_, points)| !points.is_empty());
    model.layout.bends =
        bent.map(|(key, points)| Bend { from: key.from, to: key.to, index: key.index, points }).collect();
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
