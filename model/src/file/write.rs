//! From a [`Model`] to a file's text, with one element, bond or signal to a line so that diffs are small.

use super::json::quote;
use super::read::{COMPONENT_KEYS, MODEL_KEYS};
use super::*;

pub fn write_model(model: &Model) -> String {
    // The graph that a schematic gives is left out, so that the two cannot disagree.
    let Some(schematic) = model.schematic.as_ref().filter(|_| model.elaborated().as_ref() == Some(model)) else {
        return sections(model, MODEL_KEYS) + "\n";
    };
    let keys = Vec::from_iter(MODEL_KEYS.iter().copied().filter(|&key| key != "bonds"));
    sections(&Model { schematic: Some(schematic.clone()), ..model.without_graph(schematic) }, &keys) + "\n"
}

fn sections(model: &Model, known: &[&'static str]) -> String {
    // A key that the file did not have goes after the one that it follows in a new file.
    let mut keys = Vec::from_iter(model.key_order.0.iter().copied().filter(|key| known.contains(key)));
    let mut next = 0;
    for key in known {
        match keys.iter().position(|written| written == key) {
            Some(place) => next = place + 1,
            None => {
                keys.insert(next, key);
                next += 1;
            }
        }
    }
    let entries = keys.into_iter().filter_map(|key| Some(entry(key, section(model, key)?)));
    lines('{', entries, '}', 0)
}

fn section(model: &Model, key: &str) -> Option<String> {
    match key {
        "$schema" => model.schema.as_ref().map(|json| json.0.clone()),
        "halfarrow" => Some(model.format_version().to_string()),
        "name" => text(&model.name),
        "notes" => text(&model.notes),
        "parameters" => table(&model.parameters, 1, parameter),
        "inputs" => table(&model.inputs, 1, |waveform| value(waveform).unwrap_or("null".into())),
        "components" => {
            table(&model.components, 1, |component| sections(component, COMPONENT_KEYS).replace('\n', "\n    "))
        }
        "elements" => table(&model.elements, 1, element).or(Some("{}".into())),
        "bonds" => list(&model.bonds, 1, bond).or(Some("[]".into())),
        "schematic" => model.schematic.as_ref().map(super::schematic::write),
        "symbol" => model.symbol.as_ref().and_then(super::schematic::write_symbol),
        "signals" => table(&model.signals, 1, signal),
        "events" => table(&model.events, 1, event),
        "assumptions" => table(&model.assumptions, 1, Value::to_json),
        "simulation" => (model.simulation != Simulation::default()).then(|| simulation(&model.simulation)),
        "layout" => (model.layout != Layout::default()).then(|| layout(&model.layout)),
        "assignment" => model.assignment.as_deref().map(super::assignment::write),
        "view" => model.view.write(),
        "meta" => model.meta.as_ref().map(|json| json.0.clone()),
        _ => None,
    }
}

fn parameter(parameter: &Parameter) -> String {
    let value_text = value(&parameter.value).unwrap_or("null".into());
    let [unit, like, notes] = [text(&parameter.unit), value(&parameter.like), text(&parameter.notes)];
    if unit.is_none() && like.is_none() && notes.is_none() {
        return value_text;
    }
    object([("value", Some(value_text)), ("unit", unit), ("like", like), ("notes", notes)])
}

fn element(element: &Element) -> String {
    let is_true = |spelling: &&Value| match element.kind {
        Kind::Component => may_name_a_component(spelling.text()) || names_a_file(spelling.text()),
        kind => Kind::from_name(spelling.text()) == Some(kind),
    };
    let spelling = element.spelling.as_ref().filter(is_true);
    object([
        ("type", Some(spelling.map_or_else(|| quote(element.kind.name()), Value::to_json))),
        (element.value_key(), value(&element.value).or(element.is_inverse.then(|| "null".into()))),
        ("law", laws(&element.law)),
        ("energy", value(&element.energy)),
        ("on", value(&element.on)),
        ("modes", table(&element.modes, 2, mode)),
        ("initial", values(&element.initial)),
        ("domain", element.domain.and_then(|domain| serde_json::to_string(&domain).ok())),
        ("set", values(&element.set)),
        ("notes", text(&element.notes)),
    ])
}

fn laws(laws: &[String]) -> Option<String> {
    if let [only] = laws { Some(quote(only)) } else { texts(laws) }
}

fn mode(mode: &Mode) -> String {
    object([("law", laws(&mode.law)), ("until", values(&mode.until)), ("restitution", value(&mode.restitution))])
}

fn bond(bond: &Bond) -> String {
    let (from, to) = (quote(&bond.from), quote(&bond.to));
    match bond.name {
        Some(_) => object([("from", Some(from)), ("to", Some(to)), ("name", text(&bond.name))]),
        None => format!("[{from}, {to}]"),
    }
}

fn signal(signal: &Signal) -> String {
    match signal {
        Signal::Expression(expression) => expression.to_json(),
        Signal::Block(block) => {
            let row = |[x, y]: &[Value; 2]| format!("[{}, {}]", x.to_json(), y.to_json());
            let fields = block.kind.keys().iter().map(|key| match key.holds {
                Holds::Points if block.points.is_empty() => (key.name, None),
                Holds::Points => (key.name, Some(format!("[{}]", joined(block.points.iter().map(row))))),
                Holds::Matrix => (key.name, block.matrices.get(key.name).map(|rows| matrix(rows))),
                _ => (key.name, block.values.get(key.name).map(Value::to_json)),
            });
            let kind = ("type", Some(quote(block.kind.name())));
            object([kind].into_iter().chain(fields).chain([("notes", text(&block.notes))]))
        }
    }
}

fn matrix(rows: &[Vec<Value>]) -> String {
    let row = |entries: &Vec<Value>| format!("[{}]", joined(entries.iter().map(Value::to_json)));
    match rows {
        [only] => row(only),
        _ => format!("[{}]", joined(rows.iter().map(row))),
    }
}

fn event(event: &Event) -> String {
    object([
        ("when", value(&event.when)),
        ("set", values(&event.set)),
        ("stop", event.stop.then(|| "true".into())),
        ("dwell", value(&event.dwell)),
        ("at_start", (!event.at_start).then(|| "false".into())),
        ("notes", text(&event.notes)),
    ])
}

fn simulation(simulation: &Simulation) -> String {
    let atol = simulation.atol.as_ref().map(|tolerance| match tolerance {
        Tolerance::All(all) => all.to_json(),
        Tolerance::ByState(each) => values(each).unwrap_or("{}".into()),
    });
    object([
        ("stop", value(&simulation.stop)),
        ("points", simulation.points.map(|points| points.to_string())),
        ("from", text(&simulation.from)),
        ("solver", text(&simulation.solver)),
        ("step", value(&simulation.step)),
        ("rtol", value(&simulation.rtol)),
        ("atol", atol),
        ("outputs", texts(&simulation.outputs)),
    ])
}

fn layout(layout: &Layout) -> String {
    let bend = |bend: &Bend| {
        object([
            ("from", Some(quote(&bend.from))),
            ("to", Some(quote(&bend.to))),
            ("index", (bend.index > 0).then(|| bend.index.to_string())),
            ("points", Some(format!("[{}]", joined(bend.points.iter().map(point))))),
        ])
    };
    let note = |note: &Note| object([("text", Some(quote(&note.text))), ("at", Some(point(&note.at)))]);
    let picture = |picture: &Picture| {
        object([
            ("at", Some(point(&picture.at))),
            ("width", Some(picture.width.to_string())),
            ("on_schematic", picture.is_on_schematic.then(|| "true".into())),
            ("data", Some(quote(&picture.data))),
        ])
    };
    let parts = [
        ("positions", table(&layout.positions, 2, point)),
        ("signals", table(&layout.signals, 2, point)),
        ("bends", list(&layout.bends, 2, bend)),
        ("notes", list(&layout.notes, 2, note)),
        ("pictures", list(&layout.pictures, 2, picture)),
    ];
    lines('{', parts.into_iter().filter_map(|(key, json)| Some(entry(key, json?))), '}', 1)
}

pub(super) fn point(point: &Point) -> String {
    // JSON has no NaN or infinity, and a file that cannot be opened again is worse than a misplaced element.
    let [x, y] = point.map(|coordinate| if coordinate.is_finite() { coordinate } else { 0.0 });
    format!("[{x}, {y}]")
}

fn text(text: &Option<String>) -> Option<String> {
    text.as_deref().map(quote)
}

fn texts(texts: &[String]) -> Option<String> {
    (!texts.is_empty()).then(|| format!("[{}]", joined(texts.iter().map(|text| quote(text)))))
}

fn value(value: &Option<Value>) -> Option<String> {
    value.as_ref().map(Value::to_json)
}

fn values(map: &IndexMap<String, Value>) -> Option<String> {
    (!map.is_empty()).then(|| object(map.iter().map(|(key, value)| (key.as_str(), Some(value.to_json())))))
}

/// An object on one line, without the keys that have no value.
pub(super) fn object<'a>(fields: impl IntoIterator<Item = (&'a str, Option<String>)>) -> String {
    format!("{{{}}}", joined(fields.into_iter().filter_map(|(key, json)| Some(entry(key, json?)))))
}

pub(super) fn table<T>(map: &IndexMap<String, T>, depth: usize, write: impl Fn(&T) -> String) -> Option<String> {
    (!map.is_empty()).then(|| lines('{', map.iter().map(|(name, item)| entry(name, write(item))), '}', depth))
}

pub(super) fn list<T>(items: &[T], depth: usize, write: impl Fn(&T) -> String) -> Option<String> {
    (!items.is_empty()).then(|| lines('[', items.iter().map(write), ']', depth))
}

fn entry(key: &str, json: String) -> String {
    format!("{}: {json}", quote(key))
}

fn joined(items: impl Iterator<Item = String>) -> String {
    items.collect::<Vec<_>>().join(", ")
}

pub(super) fn lines(open: char, items: impl Iterator<Item = String>, close: char, depth: usize) -> String {
    let indent = "  ".repeat(depth);
    let body = items.collect::<Vec<_>>().join(&format!(",\n{indent}  "));
    format!("{open}\n{indent}  {body}\n{indent}{close}")
}
