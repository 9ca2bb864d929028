//! Draws and removes wires, by editing the expressions that they stand for.

use std::cmp::Reverse;
use std::sync::Arc;

use halfarrow_symbolic::{Outline, outline};

use super::operators::{name_operators, set_terms, terms_of};
use super::{Part, Selection};
use crate::definition::Definition;
use crate::file::{Holds, Model, Signal};
use crate::kind::{Kind, Role};
use crate::wiring::{Excerpt, Form, Inlet, OPEN, Slot, Wiring, as_operand, owner};

/// A wire that is to be drawn.
#[derive(Clone, Debug, PartialEq)]
pub struct Connection {
    pub from: Part,
    /// One of [`outlets`], where `from` has any.
    pub outlet: Option<String>,
    pub to: Part,
    /// One of [`inlets`], where `to` has any.
    pub inlet: Option<String>,
}

/// What can be measured on an element, each with the word for it. Any other node has just its own value.
pub fn outlets(model: &Model, known: &Arc<Definition>, part: &Part) -> Vec<(String, &'static str)> {
    let Part::Element(name) = part else { return vec![] };
    let Some(element) = model.elements.get(name) else { return vec![] };
    let variable =
        |before: &str, role: Role, after: &str| (format!("{name}.{before}{}{after}", role.name()), role.noun());
    let pair = [Role::Effort, Role::Flow];
    if element.kind == Kind::Component {
        let Ok(definition) = known.find(element.component()) else { return vec![] };
        let signals = definition.outputs().into_iter().map(|signal| (format!("{name}.{signal}"), "signal"));
        let ports = definition.ports().into_iter();
        let at_ports = ports.flat_map(|port| pair.map(|role| variable(&format!("{}.", port.name), role, "")));
        return signals.chain(at_ports).collect();
    }
    let kind = element.kind;
    let bonds = model.bonds.iter().flat_map(|bond| [&bond.from, &bond.to]);
    let bond_count = || bonds.filter(|end| crate::Bond::split_end(end).0 == name).count();
    match kind.shared() {
        Some(shared) => [shared].into_iter().chain(kind.state()).map(|role| variable("", role, "")).collect(),
        None => match kind.port_count(element.law_count()).unwrap_or_else(bond_count) {
            1 => pair.into_iter().chain(kind.state()).map(|role| variable("", role, "")).collect(),
            count => (1..=count).flat_map(|port| pair.map(|role| variable("", role, &port.to_string()))).collect(),
        },
    }
}

/// The keys of a block or an instance that a new wire could end in: the open ones, or else all.
pub fn inlets(model: &Model, known: &Arc<Definition>, part: &Part) -> Vec<String> {
    let wiring = Wiring::new(model, known);
    let Some(node) = wiring.node_of(part).map(|node| &wiring.nodes[node]) else { return vec![] };
    let open = node.inlets.iter().filter(|inlet| inlet.wire.is_none() && !inlet.key.is_empty());
    let open = Vec::from_iter(open.map(|inlet| inlet.key.clone()));
    match (part, &node.form) {
        _ if !open.is_empty() => open,
        (_, Form::Block(kind)) => {
            // With no derivative gain, a PID controller has no use for that input.
            let has_kd = matches!(&model.signals[&node.key], Signal::Block(it) if it.values.contains_key("kd"));
            let keys =
                kind.keys().iter().filter(|key| key.holds == Holds::Signal && (key.name != "derivative" || has_kd));
            keys.map(|key| key.name.into()).collect()
        }
        (Part::Element(name), _) => {
            let definition = known.find(model.elements[name].component()).ok();
            let settings = definition.iter().flat_map(|definition| definition.settings());
            settings.filter(|setting| setting.is_input).map(|setting| setting.name.into()).collect()
        }
        _ => vec![],
    }
}

/// An inlet that has a wire already gets a summing point, at which feedback is subtracted. The error says why there
/// can be no such wire, and the model is then as it was.
pub fn connect(model: &mut Model, known: &Arc<Definition>, connection: &Connection) -> Result<(), String> {
    let mut edited = model.clone();
    let ends = vec![connection.from.clone(), connection.to.clone()];
    let ends = name_operators(&mut edited, known, vec![connection.from.clone()], ends);
    let wiring = Wiring::new(&edited, known);
    let (from, to) = wiring.node_of(&ends[0]).zip(wiring.node_of(&ends[1])).ok_or("One end of the wire is gone.")?;
    let name = match &connection.outlet {
        Some(outlet) => outlet,
        None if from < wiring.element_count => return Err(format!("{} has no output.", wiring.nodes[from].key)),
        None => &wiring.nodes[from].key,
    };
    let is_feedback = wiring.is_feedback(from, to);
    let node = &wiring.nodes[to];
    let is_meant = |inlet: &&Inlet| connection.inlet.as_ref().is_none_or(|key| inlet.key == *key);
    let open = node.inlets.iter().filter(is_meant).filter(|inlet| inlet.wire.is_none());
    if let Some(inlet) = open.min_by_key(|inlet| inlet.is_negative != is_feedback) {
        replace_all(&mut edited, inlet.uses.clone(), name);
    } else {
        let (excerpt, is_wired) = destination(&edited, &wiring, to, connection.inlet.as_deref())?;
        let old = excerpt.text(&edited);
        let old = if outline(old, 0..old.len()).0 == Outline::Condition { as_operand(old) } else { old.into() };
        let sum = format!("{old} {} {name}", if is_feedback { '-' } else { '+' });
        match &excerpt.slot {
            Slot::Law(element, _) => edited.elements[element].on = Some(name.as_str().into()),
            _ => excerpt.replace(&mut edited, if is_wired { &sum } else { name }),
        }
    }
    *model = edited;
    Ok(())
}

/// The text that takes a new wire of a node with no open inlet, and whether that has wires to keep.
fn destination(model: &Model, wiring: &Wiring, to: usize, key: Option<&str>) -> Result<(Excerpt, bool), String> {
    let node = &wiring.nodes[to];
    let name = node.key.clone();
    let slot = match (&node.form, key) {
        (Form::Sum | Form::Formula, _) if let Some(source) = &node.source => return Ok((source.clone(), true)),
        (Form::Gain(_) | Form::Limit(_), _) => return Ok((node.inlets[0].uses[0].clone(), true)),
        (Form::Block(kind), Some(key)) if let Some(key) = kind.keys().iter().find(|known| known.name == key) => {
            Slot::Key(name, key.name)
        }
        (Form::Element | Form::SignalPart, Some(key)) => Slot::Set(name, key.into()),
        (Form::Element, None) => match &model.elements[to] {
            element if element.kind.takes_condition() => Slot::Law(name, 0),
            element if element.has_written_law() => {
                return Err(format!("{name} has a law of its own. Type the signal into it, or a ? for the wire."));
            }
            element if element.kind.takes_value() => Slot::Value(name),
            _ => return Err(format!("{name} has no value to modulate. To measure it, drag the other way.")),
        },
        _ => return Err(format!("{name} takes no input.")),
    };
    let is_wired = node.inlets.iter().flat_map(|inlet| &inlet.uses).any(|excerpt| excerpt.slot == slot);
    Ok((slot.whole(model), is_wired))
}

/// Puts a node with an open inlet into the wire that ends at `inlet` of `reader`. It does nothing to a node that
/// lacks such an inlet, or has several outputs.
pub fn insert_in_wire(model: &mut Model, known: &Arc<Definition>, part: &Part, (reader, inlet): (Part, usize)) {
    let wire_in = |wiring: &Wiring, reader: &Part| wiring.nodes[wiring.node_of(reader)?].inlets.get(inlet)?.wire;
    let wiring = Wiring::new(model, known);
    let is_open = |node: usize| wiring.nodes[node].inlets.iter().any(|inlet| inlet.wire.is_none());
    let outputs = outlets(model, known, part);
    let output = match (part, &outputs[..]) {
        (Part::Signal(name), _) | (_, [(name, _)]) => name,
        _ => return,
    };
    let Some(wire) = wire_in(&wiring, &reader).filter(|_| wiring.node_of(part).is_some_and(is_open)) else { return };
    let reader = name_operators(model, known, vec![wiring.part(wiring.wires[wire].from)], vec![reader]).remove(0);
    let wiring = Wiring::new(model, known);
    let Some((wire, node)) = wire_in(&wiring, &reader).zip(wiring.node_of(part)) else { return };
    let wire = &wiring.wires[wire];
    let open = wiring.nodes[node].inlets.iter().find(|inlet| inlet.wire.is_none());
    if let Some((open, name)) = open.zip(wire.names.first()) {
        replace_all(model, open.uses.clone(), name);
        replace_all(model, wiring.nodes[wire.to].inlets[wire.inlet].uses.clone(), output);
    }
}

/// Removes the selected wires, inputs, signals and operators, and opens the inlets that these or a selected signal part
/// fed. An operator that stays but loses its reader becomes a signal.
pub(super) fn delete_signals(model: &mut Model, known: &Arc<Definition>, parts: &Selection) {
    let wiring = Wiring::new(model, known);
    let is_selected = |node| parts.contains(&wiring.part(node));
    let (mut loose, mut readers, mut numbers) = (vec![], vec![], vec![]);
    for (index, wire) in wiring.wires.iter().enumerate() {
        let is_cut = parts.contains(&Part::Wire(index));
        if is_selected(wire.from) != is_selected(wire.to) || (is_cut && !is_selected(wire.to)) {
            loose.push(wiring.part(wire.from));
        }
        if !is_selected(wire.to) && (is_cut || (is_selected(wire.from) && wiring.is_signal(wire.from))) {
            readers.push(wiring.part(wire.to));
            numbers.push(wire.inlet);
        }
    }
    let mut readers = name_operators(model, known, loose, readers.into_iter().chain(parts.iter().cloned()).collect());
    let gone = Selection::from_iter(readers.split_off(numbers.len()));

    let wiring = Wiring::new(model, known);
    let inlets =
        readers.iter().zip(numbers).filter_map(|(part, number)| wiring.nodes[wiring.node_of(part)?].inlets.get(number));
    replace_all(model, inlets.flat_map(|inlet| inlet.uses.clone()).collect(), OPEN);
    let is_sum = |part: &&Part| wiring.node_of(part).is_some_and(|node| wiring.nodes[node].form == Form::Sum);
    readers.iter().filter(is_sum).for_each(|sum| drop_open_terms(model, known, sum));

    let stays = |name: &String| !gone.contains(&Part::Signal(name.clone()));
    model.simulation.outputs.retain(stays);
    model.inputs.retain(|name, _| stays(name));
    model.signals.retain(|name, _| stays(name));
    model.layout.signals.retain(|key, _| !gone.contains(&owner(key)));
}

/// Two terms stay, or it would be no sum.
fn drop_open_terms(model: &mut Model, known: &Arc<Definition>, sum: &Part) {
    let wiring = Wiring::new(model, known);
    let Some(sum) = wiring.node_of(sum).map(|node| &wiring.nodes[node]) else { return };
    let mut terms = terms_of(model, sum);
    while let Some(open) = terms.iter().rposition(|term| term.1 == OPEN).filter(|_| terms.len() > 2) {
        terms.remove(open);
    }
    if terms.len() < sum.inlets.len() {
        set_terms(model, sum, &terms);
    }
}

/// From the end of each text, so that the other spans stay true.
fn replace_all(model: &mut Model, mut excerpts: Vec<Excerpt>, name: &str) {
    excerpts.sort_by_key(|excerpt| (excerpt.slot.clone(), Reverse(excerpt.span.start)));
    excerpts.dedup();
    excerpts.iter().for_each(|excerpt| excerpt.replace(model, name));
}
