//! Makes a component of a selection, and puts an instance of it in its place.

use std::collections::BTreeSet;
use std::sync::Arc;

use kurbo::{Point, Rect};

use super::definitions::mentions;
use super::operators::name_outlets;
use super::rename::has_no_law;
use super::{Part, Selection, edit_bonds, free_name, has_end, has_owner, has_signal, has_symbol};
use crate::definition::Definition;
use crate::file::{Bond, Element, Model, Parameter, Scope, snap};
use crate::kind::Kind;
use crate::names::{is_own_variable, with_names_replaced};
use crate::wiring::owner;

/// Gives the instance's name. Every node must have its position. `root` is the whole model, and `known` the
/// definition of this one.
pub fn group(
    model: &mut Model,
    (root, known): (&Model, &Arc<Definition>),
    parts: &Selection,
) -> Result<String, String> {
    let parts = &name_outlets(model, known, parts);
    let chosen = model.elements.iter().filter(|(name, element)| has_end(parts, name) && element.kind != Kind::Port);
    let mut inner =
        Model { elements: chosen.map(|(name, element)| (name.clone(), element.clone())).collect(), ..Model::default() };
    let first = inner.elements.keys().next().and_then(|name| model.elements.get_index_of(name));
    inner.signals = model.signals.extract_if(.., |name, _| has_signal(parts, name)).collect();
    let first = first.or((!inner.signals.is_empty()).then_some(model.elements.len()));
    let first = first.ok_or("Select the elements and signals that are to become a component.")?;
    let instance = free_name(model, "part");
    let component = (1..).map(|number| format!("Part{number}")).find(|name| !mentions(root, name)).unwrap_or_default();

    let placed = model.layout.positions.iter().filter(|pair| inner.elements.contains_key(pair.0));
    inner.layout.positions = placed.map(|(name, at)| (name.clone(), *at)).collect();
    let has_moved = |key: &str| match owner(key) {
        Part::Element(name) => inner.elements.contains_key(&name),
        part => matches!(part, Part::Signal(name) if inner.signals.contains_key(&name)),
    };
    inner.layout.signals = model.layout.signals.extract_if(.., |key, _| has_moved(key)).collect();
    let places = inner.layout.positions.values().chain(inner.layout.signals.values());
    let extent = places.map(|&[x, y]| Rect::new(x, y, x, y)).reduce(|a, b| a.union(b));
    let centre = snap(extent.unwrap_or_default().center());
    move_bonds(model, &mut inner, &instance);
    let mut element = Element::instance_of(&component);
    pass_names_in(model, known, &mut inner, &mut element);

    model.elements.retain(|name, _| !is_moved(&inner, name));
    model.layout.positions.retain(|name, _| !is_moved(&inner, name));
    follow_names_in(model, &inner, &instance);
    model.elements.shift_insert(first, instance.clone(), element);
    model.layout.positions.insert(instance.clone(), [centre.x, centre.y]);
    model.components.insert(component, Arc::new(inner));
    Ok(instance)
}

fn is_moved(inner: &Model, name: &str) -> bool {
    inner.elements.get(name).is_some_and(|element| element.kind != Kind::Port)
}

/// If one edit has made a group, the new name of whatever has moved into it.
pub(super) fn grouping_between<'a>(
    before: &'a Model,
    after: &'a Model,
) -> Option<impl Fn(&str) -> Option<String> + 'a> {
    let (component, inner) = after.components.iter().find(|pair| !before.components.contains_key(pair.0))?;
    let (instance, _) = after.elements.iter().find(|pair| pair.1.component() == component)?;
    let has_left = |name: &String| before.elements.contains_key(name) && !after.elements.contains_key(name);
    let moved = move |name: &str| is_within(before, inner, name).then(|| format!("{instance}.{name}"));
    let has_gone = |name: &String| before.signals.contains_key(name) && !after.signals.contains_key(name);
    (inner.elements.keys().any(has_left) || inner.signals.keys().any(has_gone)).then_some(moved)
}

/// A bond that crosses the edge is cut at a port, which is drawn where the far end was.
fn move_bonds(model: &mut Model, inner: &mut Model, instance: &str) {
    let whole = model.clone();
    let mut inner_bends = Vec::new();
    edit_bonds(model, |_, bond, bends| {
        let [is_from, is_to] = [&bond.from, &bond.to].map(|end| is_moved(inner, Bond::split_end(end).0));
        if !is_from && !is_to {
            return true;
        }
        inner_bends.push(std::mem::take(bends));
        if is_from && is_to {
            inner.bonds.push(bond.clone());
            return false;
        }
        let stem = if is_to { "in" } else { "out" };
        let is_free = |name: &String| !has_owner(&whole, name) && !has_owner(inner, name);
        let port = [stem.into()]
            .into_iter()
            .chain((2..).map(|number| format!("{stem}{number}")))
            .find(is_free)
            .unwrap_or_default();
        let (near, far) = if is_to { (&mut bond.to, &bond.from) } else { (&mut bond.from, &bond.to) };
        let [x, y] = whole.layout.positions.get(Bond::split_end(far).0).copied().unwrap_or_default();
        let is_clear = |at: &Point| inner.layout.positions.values().all(|&[x, y]| at.distance((x, y).into()) > 30.0);
        let at = (0..).map(|step| Point::new(x, y + 50.0 * f64::from(step))).find(is_clear).unwrap_or_default();
        let near = std::mem::replace(near, format!("{instance}.{port}"));
        inner.bonds.push(if is_to { Bond::new(&port, near) } else { Bond::new(near, &port) });
        inner.layout.positions.insert(port.clone(), [at.x, at.y]);
        inner.elements.insert(port, Element::new(Kind::Port));
        true
    });
    inner.put_bends(inner_bends);
}

/// Whether the name means something that has moved.
fn is_within(model: &Model, inner: &Model, name: &str) -> bool {
    match name.split_once('.') {
        Some((owner, _)) => {
            let is_block = inner.signals.contains_key(owner) && !has_owner(model, owner);
            is_block || is_moved(inner, owner) || inner.bonds.iter().any(|bond| bond.name.as_deref() == Some(owner))
        }
        None => inner.signals.contains_key(name) || (is_moved(inner, name) && !has_symbol(model, name)),
    }
}

/// What the elements read from outside becomes a parameter or an input, which the instance sets.
fn pass_names_in(model: &Model, known: &Arc<Definition>, inner: &mut Model, instance: &mut Element) {
    let borrowers = inner.elements.iter().filter(|(_, element)| has_no_law(element) && !element.kind.is_source());
    let read = BTreeSet::from_iter(borrowers.map(|(name, _)| name.clone()).chain(inner.names_used()));
    let is_known = |name: &&String| name.contains('.') || has_symbol(model, name) || model.elements.contains_key(*name);
    for name in read.iter().filter(is_known).filter(|name| !is_within(model, inner, name)).collect::<Vec<_>>() {
        let mut local = name.replace('.', "_");
        while local != *name && (has_symbol(model, &local) || has_owner(model, &local) || has_symbol(inner, &local)) {
            local.push('_');
        }
        if known.is_parameter(model, name) {
            let notes = model.parameters.get(name).and_then(|parameter| parameter.notes.clone());
            inner.parameters.insert(local.clone(), Parameter { notes, ..Parameter::default() });
        } else {
            inner.inputs.insert(local.clone(), None);
        }
        inner.rewrite_expressions(|text, _| with_names_replaced(text, |read| (read == name).then(|| local.clone())));
        instance.set.insert(local, name.as_str().into());
    }
}

fn follow_names_in(model: &mut Model, inner: &Model, instance: &str) {
    let outer = model.clone();
    model.rewrite_expressions(|text, scope| {
        with_names_replaced(text, |name| {
            let is_own = scope == Scope::Law && is_own_variable(name);
            (!is_own && is_within(&outer, inner, name)).then(|| format!("{instance}.{name}"))
        })
    });
}
