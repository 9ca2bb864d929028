//! What is copied is a model file's text, so it pastes into another window, and a file's text pastes too.

use std::collections::HashSet;
use std::sync::Arc;

use kurbo::{Point, Rect};

use super::definitions::{keep_library_types, mentions, retype, types_needed};
use super::operators::name_outlets;
use super::rename::has_no_law;
use super::schematic::make_source;
use super::{
    Part, Selection, add_pictures, arrange_parts, drop_schematic, edit_bonds, has_end, has_owner, has_symbol,
    name_bond, rename_element, rename_symbol, translate,
};
use crate::definition::Definition;
use crate::file::{Bond, Layout, Model, Parameter, Value, parse_model, snap, write_model};
use crate::schematic::Schematic;
use crate::units::parse_quantity;
use crate::wiring::owner;

/// The selected nodes and notes, the bonds between those elements, and the parameters, inputs, signals and
/// components that they need. Every node must have its position, and `known` is the model's own definition.
pub fn copy(model: Model, known: &Arc<Definition>, parts: &Selection) -> Option<String> {
    let piece = excerpt(model, known, parts);
    let Layout { signals, notes, pictures, .. } = &piece.layout;
    let is_empty = piece.elements.is_empty() && signals.is_empty() && notes.is_empty() && pictures.is_empty();
    (!is_empty).then(|| write_model(&piece))
}

/// The same for parts of the schematic, and the wires between them. Every part must have its position.
pub fn copy_parts(mut model: Model, known: &Arc<Definition>, parts: &Selection) -> Option<String> {
    // What cannot be anchored is then an unknown name in the copy, as an element that is left behind is.
    _ = make_source(&mut model);
    let mut schematic = Schematic { has_own_graph: false, ..model.schematic.clone()? };
    schematic.parts.retain(|name, _| has_end(parts, name));
    schematic.wires.retain(|wire| has_end(parts, &wire.from) && has_end(parts, &wire.to));
    schematic.nodes.retain(|_, end| has_end(parts, end));
    let mut piece = excerpt(model, known, parts);
    piece.layout = Layout { pictures: piece.layout.pictures, ..Layout::default() };
    let is_empty = schematic.parts.is_empty() && piece.layout.pictures.is_empty();
    piece.schematic = Some(schematic);
    piece.elaborate();
    (!is_empty).then(|| write_model(&piece))
}

fn excerpt(mut model: Model, known: &Arc<Definition>, parts: &Selection) -> Model {
    let parts = &name_outlets(&mut model, known, parts);
    let model = &model;
    let mut piece = Model { bonds: model.bonds.clone(), ..Model::default() };
    for (name, element) in model.elements.iter().filter(|(name, _)| has_end(parts, name)) {
        piece.elements.insert(name.clone(), element.clone());
        piece.layout.positions.extend(model.layout.positions.get(name).map(|at| (name.clone(), *at)));
    }
    piece.layout.signals = model.layout.signals.clone();
    piece.layout.signals.retain(|key, _| parts.contains(&owner(key)));
    let in_reach = known.in_reach();
    while let Some((name, component)) = types_needed(&piece).into_iter().find_map(|name| in_reach.get_key_value(name)) {
        piece.components.insert(name.clone(), component.clone());
    }
    piece.layout.bends = model.layout.bends.clone();
    edit_bonds(&mut piece, |_, bond, _| has_end(parts, &bond.from) && has_end(parts, &bond.to));
    let notes = model.layout.notes.iter().enumerate().filter(|(index, _)| parts.contains(&Part::Note(*index)));
    piece.layout.notes = notes.map(|(_, note)| note.clone()).collect();
    let pictures = model.layout.pictures.iter().enumerate().filter(|(index, _)| parts.contains(&Part::Picture(*index)));
    piece.layout.pictures = pictures.map(|(_, picture)| picture.clone()).collect();

    let borrowers = piece.elements.iter().filter(|(_, element)| has_no_law(element));
    let mut used: HashSet<String> =
        borrowers.map(|(name, _)| name).chain(piece.layout.signals.keys()).cloned().collect();
    loop {
        (piece.parameters, piece.inputs, piece.signals) =
            (only(&model.parameters, &used), only(&model.inputs, &used), only(&model.signals, &used));
        let left_behind = model.elements.keys().filter(|name| used.contains(*name) && !has_end(parts, name));
        piece.parameters.extend(left_behind.filter_map(|name| Some((name.clone(), plain_value(model, name)?))));
        let count = used.len();
        used.extend(piece.names_used());
        if used.len() == count {
            piece.rename_files(&|file| known.beside(file));
            return piece;
        }
    }
}

/// The parameter that an element declares under its own name, if it does.
fn plain_value(model: &Model, name: &str) -> Option<Parameter> {
    let element = model.elements.get(name).filter(|_| !has_symbol(model, name))?;
    let is_plain = element.value.as_ref().map_or(has_no_law(element), |value| parse_quantity(value.text()).is_some());
    (is_plain && element.kind.declares_parameter()).then(|| Parameter::new(element.value.clone()))
}

fn only<T: Clone>(table: &indexmap::IndexMap<String, T>, names: &HashSet<String>) -> indexmap::IndexMap<String, T> {
    table.iter().filter(|(name, _)| names.contains(*name)).map(|(name, row)| (name.clone(), row.clone())).collect()
}

/// Adds a model's text with its middle at `at`, and returns what was added. A name that is taken is changed, but a
/// parameter, input, signal or component that the model has with the same definition is shared, unless the text
/// gives it a position. So is one that is a bare symbol in the text, or is among those that are `given` to the model from outside.
pub fn paste(
    model: &mut Model,
    (known, given): (&Definition, &[String]),
    text: &str,
    at: Point,
    positions: impl Fn(&Model) -> Vec<Point>,
) -> Result<Selection, String> {
    let mut piece = read_piece(text)?;
    drop_schematic(&mut piece);
    let positions = positions(&piece).into_iter().map(|at| [at.x, at.y]);
    piece.layout.positions = piece.elements.keys().cloned().zip(positions).collect();
    merge(model, (known, given), piece, at)
}

/// The same into the schematic. `place` gives each part of the text a position.
pub fn paste_parts(model: &mut Model, text: &str, at: Point, place: impl Fn(&mut Model)) -> Result<Selection, String> {
    let mut piece = Model { files: model.files.clone(), ..read_piece(text)? };
    if piece.schematic.is_none() && !piece.elements.is_empty() {
        return Err("The clipboard holds a bond graph with no schematic. Paste it on the graph.".into());
    }
    piece.elaborate();
    place(&mut piece);
    make_source(&mut piece)?;
    piece.layout = Layout { pictures: piece.layout.pictures, ..Layout::default() };
    piece.layout.pictures.iter_mut().for_each(|picture| picture.is_on_schematic = true);
    piece.schematic.get_or_insert_default();
    let known = Definition::root(model, &model.files);
    merge(model, (&known, &[]), piece, at)
}

fn read_piece(text: &str) -> Result<Model, String> {
    let (piece, faults) = parse_model(text);
    piece.ok_or_else(|| {
        let fault = faults.iter().find(|fault| fault.is_error()).map(|fault| format!(": {}", fault.message.plain()));
        format!("The clipboard does not hold a bond graph{}.", fault.unwrap_or_default().replace('`', ""))
    })
}

fn merge(
    model: &mut Model,
    (known, given): (&Definition, &[String]),
    mut piece: Model,
    at: Point,
) -> Result<Selection, String> {
    piece.parameters.retain(|name, parameter| plain_value(model, name).as_ref() != Some(parameter));
    rename_apart(&mut piece, model, given)?;
    keep_library_types(&mut piece, known);
    share_components(&mut piece, model, known);
    let schematic = piece.schematic.take();
    if let Some(schematic) = &schematic {
        piece = piece.without_graph(schematic);
    }
    let Schematic { parts, wires, nodes, .. } = schematic.clone().unwrap_or_default();

    let is_new = |key: &String| match owner(key) {
        Part::Signal(name) => !has_symbol(model, &name),
        _ => true,
    };
    piece.layout.signals.retain(|key, _| is_new(key));
    let elements = piece.elements.keys().chain(parts.keys()).cloned().map(Part::Element);
    let elements = elements.chain(piece.layout.signals.keys().cloned().map(Part::Signal));
    let first_note = model.layout.notes.len();
    let mut added: Selection =
        elements.chain((first_note..first_note + piece.layout.notes.len()).map(Part::Note)).collect();
    let places = piece.layout.positions.values().chain(piece.layout.signals.values());
    let places = places.chain(piece.layout.notes.iter().map(|note| &note.at));
    let places = places.chain(piece.layout.pictures.iter().map(|picture| &picture.at));
    let places = places.chain(parts.values().filter_map(|placement| placement.at.as_ref()));
    let extent = places.map(|&[x, y]| Rect::new(x, y, x, y)).reduce(|a, b| a.union(b)).unwrap_or_default();

    // A bond to an element that the text lacks must not catch one of the model's.
    let names: HashSet<String> = piece.elements.keys().cloned().collect();
    edit_bonds(&mut piece, |_, bond, _| {
        [&bond.from, &bond.to].iter().all(|end| names.contains(Bond::split_end(end).0))
    });
    added.extend(add_pictures(model, piece.layout.pictures)?);
    model.components.extend(piece.components);
    model.parameters.extend(piece.parameters);
    model.inputs.extend(piece.inputs);
    model.signals.extend(piece.signals);
    model.events.extend(piece.events);
    model.assumptions.extend(piece.assumptions);
    model.elements.extend(piece.elements);
    model.bonds.extend(piece.bonds);
    model.layout.positions.extend(piece.layout.positions);
    model.layout.signals.extend(piece.layout.signals);
    model.layout.bends.extend(piece.layout.bends);
    model.layout.notes.extend(piece.layout.notes);
    let shift = |model: &mut Model| translate(model, &added, snap((at - extent.center()).to_point()).to_vec2());
    if schematic.is_some() {
        let schematic = model.schematic.get_or_insert_default();
        schematic.parts.extend(parts);
        schematic.wires.extend(wires);
        schematic.nodes.extend(nodes);
        arrange_parts(model, shift);
    } else {
        shift(model);
    }
    Ok(added)
}

fn rename_apart(piece: &mut Model, model: &Model, given: &[String]) -> Result<(), String> {
    let is_taken = |model: &Model, name: &str| has_symbol(model, name) || has_owner(model, name);
    let fresh = |piece: &Model, old: &str| successor(old, |name| is_taken(model, name) || is_taken(piece, name));
    for old in piece.elements.keys().filter(|name| is_taken(model, name)).cloned().collect::<Vec<_>>() {
        rename_element(piece, &old, &fresh(piece, &old))?;
    }
    let others = piece.schematic.iter().flat_map(|schematic| schematic.parts.keys().chain(schematic.nodes.keys()));
    for old in others.filter(|name| is_taken(model, name)).cloned().collect::<Vec<_>>() {
        let new = fresh(piece, &old);
        piece.schematic.iter_mut().for_each(|schematic| schematic.rename(&old, &new));
    }
    for index in 0..piece.bonds.len() {
        if let Some(old) = piece.bonds[index].name.clone().filter(|name| has_owner(model, name)) {
            name_bond(piece, index, Some(fresh(piece, &old)))?;
        }
    }
    let is_bound = |name: &String, value: &Option<Value>| value.is_none() || given.contains(name);
    piece
        .parameters
        .retain(|name, parameter| !(model.parameters.contains_key(name) && is_bound(name, &parameter.value)));
    piece.inputs.retain(|name, input| {
        piece.layout.signals.contains_key(name) || !(has_symbol(model, name) && is_bound(name, input))
    });
    piece.signals.retain(|name, _| !(model.inputs.contains_key(name) && given.contains(name)));
    // One renaming changes the definitions that read the name, so the search starts again after each.
    loop {
        let differs = |name: &&String| {
            piece.layout.signals.contains_key(*name)
                || piece.parameters.get(*name) != model.parameters.get(*name)
                || piece.inputs.get(*name) != model.inputs.get(*name)
                || piece.signals.get(*name) != model.signals.get(*name)
        };
        let symbols = piece.parameters.keys().chain(piece.inputs.keys()).chain(piece.signals.keys());
        let Some(old) = symbols.filter(|name| is_taken(model, name)).find(differs).cloned() else { break };
        rename_symbol(piece, &old, &fresh(piece, &old))?;
    }
    rekey_apart(&mut piece.events, &model.events);
    rekey_apart(&mut piece.assumptions, &model.assumptions);
    Ok(())
}

fn share_components(piece: &mut Model, model: &Model, known: &Definition) {
    let in_reach = known.in_reach();
    // One that the model only names is a part of the library there.
    let clashes = |(name, component): &(&String, &_)| {
        in_reach.get(*name).map_or(mentions(model, name), |other| other != *component)
    };
    // One renaming changes the components that use it, so the search starts again after each.
    while let Some(old) = piece.components.iter().find(clashes).map(|pair| pair.0.clone()) {
        let new = successor(&old, |name| in_reach.contains_key(name) || mentions(model, name) || mentions(piece, name));
        super::rename_key(&mut piece.components, &old, &new);
        retype(piece, &old, &new);
    }
    piece.components.retain(|name, _| !in_reach.contains_key(name));
}

fn rekey_apart<T>(table: &mut indexmap::IndexMap<String, T>, taken: &indexmap::IndexMap<String, T>) {
    for (name, row) in std::mem::take(table) {
        let is_taken = |name: &str| taken.contains_key(name) || table.contains_key(name);
        table.insert(if is_taken(&name) { successor(&name, is_taken) } else { name }, row);
    }
}

/// `R2` after `R1`, and `mass2` after `mass`.
fn successor(name: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let stem = name.trim_end_matches(|character: char| character.is_ascii_digit());
    // In a law, e2 or q2 would be the element's own variable.
    let joint = if matches!(stem, "e" | "f" | "p" | "q") { "_" } else { "" };
    let first = name[stem.len()..].parse::<u32>().map_or(2, |number| u64::from(number) + 1);
    (first..).map(|number| format!("{stem}{joint}{number}")).find(|name| !is_taken(name)).unwrap_or_default()
}
