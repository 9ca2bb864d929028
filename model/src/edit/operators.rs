//! Adds the nodes of the block diagram, and changes the operators among them.

use std::sync::Arc;

use kurbo::Point;

use super::{Part, Selection, add_instance, free_name, library_type};
use crate::definition::Definition;
use crate::file::{Block, BlockKind, Holds, Memory, Model, Signal, Value};
use crate::wiring::{Form, Node, OPEN, Wiring, as_operand, owner};

/// A kind of node that can be placed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stencil {
    Input,
    Sum,
    Gain,
    Limit,
    Expression,
    Block(BlockKind),
    /// A signal part of the library.
    Part(&'static str),
}

impl Stencil {
    /// A mode is left out, since only events can feed it.
    pub fn all() -> impl Iterator<Item = Self> {
        let blocks = BlockKind::all().filter(|kind| kind.description().memory != Memory::Mode).map(Self::Block);
        let last = [Self::Limit, Self::Expression, Self::Part("sensor")];
        [Self::Input, Self::Sum, Self::Gain].into_iter().chain(blocks).chain(last)
    }
}

/// Its inlets are open, and its settings are plain values that the drawing shows.
pub fn add_node(model: &mut Model, known: &Definition, stencil: Stencil, at: Point) -> Part {
    let expression = |stem: &str, text: &str| (stem.to_owned(), Some(Signal::Expression(text.into())));
    let (stem, signal) = match stencil {
        Stencil::Part(part) => return Part::Element(add_instance(model, &library_type(known, part), at)),
        Stencil::Input => ("u".into(), None),
        Stencil::Sum => expression("sum", "? - ?"),
        Stencil::Gain => expression("gain", "1*?"),
        Stencil::Limit => expression("limit", "clamp(?, -1, 1)"),
        Stencil::Expression => expression("y", OPEN),
        Stencil::Block(kind) => (kind.name().replace('-', "_"), Some(Signal::Block(new_block(kind)))),
    };
    let name = free_name(model, &stem);
    match signal {
        Some(signal) => _ = model.signals.insert(name.clone(), signal),
        None => _ = model.inputs.insert(name.clone(), Some("step(t)".into())),
    }
    model.layout.signals.insert(name.clone(), [at.x, at.y]);
    Part::Signal(name)
}

pub(super) fn new_block(kind: BlockKind) -> Block {
    let mut block = Block::new(kind);
    for key in kind.keys() {
        let text = match (key.name, key.holds) {
            ("input", _) => OPEN,
            (_, Holds::Signal) if key.is_required && !key.is_number => OPEN,
            ("kp" | "ki", _) => "1",
            ("value", _) if kind == BlockKind::Transfer => "1/(s + 1)",
            (_, Holds::Points) => {
                block.points = vec![["0", "0"].map(Value::from), ["1", "1"].map(Value::from)];
                continue;
            }
            (_, Holds::Matrix) if key.is_required || kind == BlockKind::Table2d => {
                let rows = key.example.lines().map(|row| row.split(", ").map(Value::from).collect());
                block.matrices.insert(key.name, rows.collect());
                continue;
            }
            _ if key.is_required => key.example,
            _ => continue,
        };
        block.values.insert(key.name, text.into());
    }
    block
}

/// Makes a signal of an operator within an expression, which then reads that signal. The drawing stays the same, and
/// the parts in `tracked` follow their nodes to their new keys. Returns the signal's name.
pub fn name_operator(model: &mut Model, known: &Arc<Definition>, key: &str, tracked: &mut [Part]) -> Option<String> {
    let before = Wiring::new(model, known);
    let node = before.node_of(&Part::Signal(key.into())).filter(|&node| before.is_unnamed(node))?;
    let Node { form, source, .. } = &before.nodes[node];
    let source = source.as_ref()?;
    let name = free_name(model, form.name());
    model.signals.insert(name.clone(), Signal::Expression(source.text(model).into()));
    source.replace(model, &name);

    // Both diagrams are the same tree below the owner, so one walk pairs their nodes.
    let after = Wiring::new(model, known);
    let root = owner(key);
    let mut pairs = Vec::from_iter(before.node_of(&root).zip(after.node_of(&root)));
    let mut renamed = std::collections::BTreeMap::new();
    while let Some((old, new)) = pairs.pop() {
        for pair in before.sources(old).zip(after.sources(new)).filter(|pair| before.is_unnamed(pair.0)) {
            renamed.insert(before.nodes[pair.0].key.clone(), after.nodes[pair.1].key.clone());
            pairs.push(pair);
        }
    }
    let places = std::mem::take(&mut model.layout.signals).into_iter();
    model.layout.signals = places.map(|(key, at)| (renamed.get(&key).cloned().unwrap_or(key), at)).collect();
    for part in tracked {
        if let Part::Signal(key) = part
            && let Some(new) = renamed.get(key)
        {
            key.clone_from(new);
        }
    }
    Some(name)
}

/// Names each selected operator whose output leaves the selection, so that the selection can be taken out whole.
pub(super) fn name_outlets(model: &mut Model, known: &Arc<Definition>, parts: &Selection) -> Selection {
    let wiring = Wiring::new(model, known);
    let is_selected = |node| parts.contains(&wiring.part(node));
    let leaving = wiring.wires.iter().filter(|wire| is_selected(wire.from) && !is_selected(wire.to));
    let outlets = Vec::from_iter(leaving.map(|wire| wiring.part(wire.from)));
    name_operators(model, known, outlets, parts.iter().cloned().collect()).into_iter().collect()
}

/// Those of `chosen` that have no name get one. Returns `tracked` under its new keys.
pub(super) fn name_operators(
    model: &mut Model,
    known: &Arc<Definition>,
    mut chosen: Vec<Part>,
    mut tracked: Vec<Part>,
) -> Vec<Part> {
    chosen.retain(|part| matches!(part, Part::Signal(key) if owner(key) != *part));
    let count = tracked.len();
    tracked.extend(chosen);
    while tracked.len() > count {
        if let Some(Part::Signal(key)) = tracked.pop() {
            name_operator(model, known, &key, &mut tracked);
        }
    }
    tracked
}

/// A sum's terms, each with whether it is subtracted.
pub fn terms_of(model: &Model, sum: &Node) -> Vec<(bool, String)> {
    sum.inlets.iter().map(|inlet| (inlet.is_negative, operand(model, &inlet.uses[0]).into())).collect()
}

pub fn set_terms(model: &mut Model, sum: &Node, terms: &[(bool, String)]) {
    let pieces = terms.iter().enumerate().flat_map(|(index, (is_negative, term))| {
        [[["", "-"], [" + ", " - "]][usize::from(index > 0)][usize::from(*is_negative)], term]
    });
    set_text(model, sum, &String::from_iter(pieces));
}

/// `factor` may be a quantity, such as `15 N*m`.
pub fn set_gain(model: &mut Model, gain: &Node, factor: &str) {
    let operand = operand(model, &gain.inlets[0].uses[0]);
    set_text(model, gain, &format!("{}*{operand}", as_operand(&crate::names::in_expression(factor))));
}

pub fn set_limits(model: &mut Model, limit: &Node, limits: [&str; 2]) {
    let [low, high] = limits.map(crate::names::in_expression);
    set_text(model, limit, &format!("clamp({}, {low}, {high})", limit.inlets[0].uses[0].text(model)));
}

pub fn set_text(model: &mut Model, operator: &Node, text: &str) {
    operator.source.iter().for_each(|source| source.replace(model, text));
}

/// With its brackets.
fn operand<'a>(model: &'a Model, excerpt: &crate::wiring::Excerpt) -> &'a str {
    &excerpt.slot.text(model)[excerpt.span.clone()]
}

/// Changes the signs with which the selected wires enter sums.
pub fn change_signs(model: &mut Model, known: &Arc<Definition>, parts: &Selection) {
    for part in parts {
        let &Part::Wire(wire) = part else { continue };
        let wiring = Wiring::new(model, known);
        let Some(wire) = wiring.wires.get(wire).filter(|wire| wiring.nodes[wire.to].form == Form::Sum) else {
            continue;
        };
        let mut terms = terms_of(model, &wiring.nodes[wire.to]);
        terms[wire.inlet].0 ^= true;
        set_terms(model, &wiring.nodes[wire.to], &terms);
    }
}
