//! The format as a JSON Schema, with which text editors complete and check a model file.

use serde_json::{Map, Value as Json, json};

use super::read::{COMPONENT_KEYS, DOMAINS};
use super::{BlockKind, FORMAT_VERSION, Holds, SavedView, Simulation};
use crate::kind::Kind;

/// Draft 7, which editors support best.
pub fn schema() -> Json {
    let model = object(
        &["halfarrow", "elements"],
        [
            ("$schema", json!({}), "Where this schema is. It is kept as it is."),
            ("halfarrow", json!({"enum": Vec::from_iter(1..=FORMAT_VERSION)}), "The format's version."),
            ("name", text(), "A title."),
            ("notes", text(), "Assumptions, sources and range of validity."),
            ("parameters", table(parameter()), "Constants. Each may read the others; null is a symbol with no value."),
            ("inputs", table(value_or_null()), "Signals from outside, as expressions of t and parameters."),
            ("components", table(json!({"$ref": "#/definitions/component"})), "Submodels. Each one's name is a type."),
            ("elements", table(json!({"anyOf": [element(), instance()]})), "The elements and junctions, by name."),
            ("bonds", list(bond()), "Each is [from, to]. The half arrow, positive power, points at `to`."),
            (
                "schematic",
                schematic(),
                "How the elements are wired and drawn. It gives the junctions and bonds, unless there are `bonds`.",
            ),
            (
                "symbol",
                json!({"type": ["string", "object"]}),
                "How a schematic draws an instance of this: a symbol's name, or a drawing.",
            ),
            ("signals", table(signal()), "Named expressions and blocks."),
            ("events", table(event()), "What happens when a condition turns from false to true."),
            ("assumptions", table(value()), "Conditions. A run warns the first time that one is false."),
            ("simulation", simulation(), "Defaults for a run."),
            ("layout", layout(), "Where things are drawn. Missing positions are laid out automatically."),
            ("assignment", super::assignment::schema(), "Tasks that are set on the model, and any answers to them."),
            ("view", view(), "What the editor's panels of results were left showing."),
            ("meta", json!({}), "Anything, for other programs. It is kept as it is."),
        ],
    );
    let shared = COMPONENT_KEYS.iter().map(|&key| (key.to_owned(), json!({"$ref": format!("#/properties/{key}")})));
    let component =
        json!({"type": "object", "properties": shared.collect::<Map<_, _>>(), "additionalProperties": false});
    let mut schema = json!({"$schema": "http://json-schema.org/draft-07/schema#", "title": "Halfarrow model",
        "definitions": {"component": component}, "anyOf": [{"required": ["bonds"]}, {"required": ["schematic"]}]});
    if let (Some(schema), Json::Object(model)) = (schema.as_object_mut(), model) {
        schema.extend(model);
    }
    schema
}

fn parameter() -> Json {
    let noted = object(
        &[],
        [
            ("value", value_or_null(), "A number, quantity or expression."),
            ("unit", text(), "The unit that a value must be convertible to, if it has any."),
            ("like", value(), "In place of `unit`: an expression that has the same unit, such as in.e/in.f."),
            notes(),
        ],
    );
    json!({"anyOf": [value_or_null(), noted]})
}

fn element() -> Json {
    let types = json!({"anyOf": [word(Kind::spellings()), {"enum": [0, 1]}]});
    let initial = json!({"type": "object", "patternProperties": {"^[efpq]([1-9][0-9]*)?$": value()}, "additionalProperties": false});
    object(
        &["type"],
        [
            ("type", types, "Source, resistor, store, two-port or junction."),
            (
                "value",
                value_or_null(),
                "A number or quantity declares a parameter of the element's name. A C takes a compliance.",
            ),
            ("inverse", value_or_null(), "In place of `value`: its reciprocal, such as a spring's stiffness."),
            ("law", texts(), "In place of `value`: an equation in e, f, q and p, or for an R one for each port."),
            ("energy", value(), "In place of `value` on a store: its energy, in q or p, or q1, p2… on an IC."),
            ("on", value(), "The condition under which an Sw conducts. A signal is true above a half."),
            ("modes", table(mode()), "In place of `law` on an R: its modes by name, each with a law."),
            (
                "initial",
                json!({"anyOf": [initial, value()]}),
                "q or e on a C, p or f on an I, with port numbers on an IC; q on a 1, p on a 0.",
            ),
            ("domain", word(DOMAINS), "It spreads through junctions, and labels results."),
            notes(),
        ],
    )
}

fn mode() -> Json {
    object(
        &["law"],
        [
            ("law", texts(), "An equation in e and f, or one for each port."),
            ("until", table(value()), "By the name of another mode: the condition on which it follows."),
            ("restitution", value(), "The part of an impact's speed that is turned back on entering this mode."),
        ],
    )
}

fn instance() -> Json {
    let parts = Vec::from_iter(crate::file::library::all().iter().map(|part| part.name));
    let component = json!({"anyOf": [{"enum": parts}, text()], "not": word(Kind::spellings())});
    object(
        &["type"],
        [
            ("type", component, "A key of `components`, a model file, or a part of the library."),
            ("set", table(value()), "Values for its parameters, and signals for its inputs."),
            notes(),
        ],
    )
}

fn bond() -> Json {
    let named = object(
        &["from", "to"],
        [
            ("from", text(), "An element, or a port such as coil.1 or motor.shaft."),
            ("to", text(), "The end that the half arrow points at."),
            ("name", text(), "Gives the variables name.e, name.f and name.power."),
        ],
    );
    json!({"anyOf": [pair(text()), named]})
}

fn signal() -> Json {
    json!({"anyOf": Vec::from_iter([value()].into_iter().chain(BlockKind::all().map(block)))})
}

fn block(kind: BlockKind) -> Json {
    let required = kind.keys().iter().filter(|key| key.is_required).map(|key| key.name);
    let fields = kind.keys().iter().map(|key| {
        let shape = match key.holds {
            Holds::Signal | Holds::Constant | Holds::Transfer | Holds::Label => value(),
            Holds::Word(words) => word(words),
            Holds::WholeNumber => count(),
            Holds::Points => list(pair(value())),
            Holds::Matrix => json!({"anyOf": [value(), list(value()), list(list(value()))]}),
        };
        (key.name, shape, key.meaning)
    });
    let properties = [("type", word(&[kind.name()]), "The kind of block.")].into_iter().chain(fields).chain([notes()]);
    object(&Vec::from_iter(["type"].into_iter().chain(required)), properties)
}

fn event() -> Json {
    object(
        &["when"],
        [
            ("when", value(), "The condition."),
            ("set", table(value()), "New values for states and modes, all read from just before the event."),
            ("stop", json!({"type": "boolean"}), "Whether it ends the run."),
            ("dwell", value(), "The least time between two firings."),
            (
                "at_start",
                json!({"type": "boolean", "default": true}),
                "Whether a condition that holds from the start fires it at t = 0.",
            ),
            notes(),
        ],
    )
}

fn simulation() -> Json {
    object(
        &[],
        [
            ("stop", value(), "The time at which the run ends."),
            ("points", count(), "Rows, equally spaced, both ends included."),
            ("from", word(Simulation::STARTS), "Start from the initial values, or from the steady state."),
            ("solver", word(Simulation::SOLVERS), "The method of integration."),
            ("step", value(), "The step of a fixed-step method."),
            ("rtol", value(), "The relative tolerance."),
            (
                "atol",
                json!({"anyOf": [value(), table(value())]}),
                "The absolute tolerance, for all states or by state.",
            ),
            ("outputs", texts(), "Variables, signals or expressions to record."),
        ],
    )
}

fn schematic() -> Json {
    let point = || pair(json!({"type": "number"}));
    let symbol = || word(&Vec::from_iter(crate::schematic::symbols().keys().map(String::as_str)));
    let part = object(
        &[],
        [
            ("symbol", symbol(), "An instance needs none: it has its component's."),
            ("at", point(), "Its centre. If left out, it is placed automatically."),
            ("turn", json!({"type": "number", "multipleOf": 90}), "Degrees clockwise."),
            ("flip", json!({"type": "boolean"}), "Whether its left and right change places, before it is turned."),
        ],
    );
    let wire = json!({"type": "array", "items": {"anyOf": [text(), point()]}, "minItems": 2});
    object(
        &[],
        [
            ("parts", table(json!({"anyOf": [symbol(), part]})), "By the name of an element, or of a ground or a dot."),
            ("wires", list(wire), "Each is two terminals, such as R1.b, with any corners between them."),
            ("nodes", table(text()), "Names for nodes, each with a terminal that is on it."),
        ],
    )
}

fn layout() -> Json {
    let point = || pair(json!({"type": "number"}));
    let bend = object(
        &["from", "to"],
        [
            ("from", text(), "As the bond has it."),
            ("to", text(), "As the bond has it."),
            ("index", count(), "Which of the bonds with these ends, counted from 0."),
            ("points", list(point()), "The corners, in order."),
        ],
    );
    let note = object(&["at"], [("text", text(), "What it says."), ("at", point(), "Its top left corner.")]);
    let picture = object(
        &["at", "width", "data"],
        [
            ("at", point(), "Its top left corner."),
            ("width", json!({"type": "number", "exclusiveMinimum": 0}), "Its height follows from its shape."),
            ("on_schematic", json!({"type": "boolean"}), "Whether it is behind the schematic, and not the graph."),
            ("data", text(), "A PNG or JPEG file, in Base64."),
        ],
    );
    object(
        &[],
        [
            ("positions", table(point()), "Each element's centre, [x, y], with y downwards."),
            ("signals", table(point()), "The centre of each input, signal and operator of the block diagram."),
            ("bends", list(bend), "The corners of bonds."),
            ("pictures", list(picture), "Pictures to draw beside."),
            ("notes", list(note), "Free text on the canvas."),
        ],
    )
}

fn view() -> Json {
    object(&[], SavedView::SECTIONS.map(|(key, contents)| (key, json!({"type": "object"}), contents)))
}

type Property = (&'static str, Json, &'static str);

fn object(required: &[&str], properties: impl IntoIterator<Item = Property>) -> Json {
    let described = properties.into_iter().map(|(key, mut schema, description)| {
        schema["description"] = description.into();
        (key.to_owned(), schema)
    });
    json!({"type": "object", "required": required, "properties": described.collect::<Map<_, _>>(), "additionalProperties": false})
}

/// The list is what an editor offers, and the pattern lets any letter case pass.
fn word(words: &[&str]) -> Json {
    let any_case = |word: &&str| -> String {
        word.chars().map(|letter| format!("[{}{}]", letter.to_ascii_uppercase(), letter.to_ascii_lowercase())).collect()
    };
    let pattern = format!("^({})$", words.iter().map(any_case).collect::<Vec<_>>().join("|")).replace("[--]", "-");
    json!({"anyOf": [{"enum": words}, {"type": "string", "pattern": pattern}]})
}

fn notes() -> Property {
    ("notes", text(), "Remarks for the reader.")
}

fn table(entry: Json) -> Json {
    json!({"type": "object", "additionalProperties": entry})
}

fn list(item: Json) -> Json {
    json!({"type": "array", "items": item})
}

fn pair(item: Json) -> Json {
    json!({"type": "array", "items": item, "minItems": 2, "maxItems": 2})
}

fn text() -> Json {
    json!({"type": "string"})
}

fn texts() -> Json {
    json!({"anyOf": [text(), list(text())]})
}

fn count() -> Json {
    json!({"type": "integer", "minimum": 0})
}

fn value() -> Json {
    json!({"type": ["number", "string"]})
}

fn value_or_null() -> Json {
    json!({"type": ["number", "string", "null"]})
}
