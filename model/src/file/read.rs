//! From a file's text to a [`Model`].

use std::sync::LazyLock;

use indexmap::IndexSet;

use super::json::{Json, tidy};
use super::reader::{Fields, Reader, raw, whole_number};
use super::*;
use crate::data::MAX_FILE_BYTES;
use crate::diagnostic::{Code, Diagnostic, did_you_mean, excerpt, nearest};
use crate::file::{library, may_name_a_component, names_a_file};

pub const MAX_ELEMENTS: usize = 1_000_000;
const MAX_NESTED_DEFINITIONS: usize = 32;

/// In the order in which a new file has them.
pub(super) const MODEL_KEYS: &[&str] = &[
    "$schema",
    "halfarrow",
    "name",
    "notes",
    "parameters",
    "inputs",
    "components",
    "elements",
    "bonds",
    "schematic",
    "symbol",
    "signals",
    "events",
    "assumptions",
    "simulation",
    "layout",
    "assignment",
    "view",
    "meta",
];
pub(super) const COMPONENT_KEYS: &[&str] = &[
    "name",
    "notes",
    "parameters",
    "inputs",
    "components",
    "elements",
    "bonds",
    "symbol",
    "signals",
    "events",
    "assumptions",
    "layout",
];
const INSTANCE_KEYS: &[&str] = &["type", "set", "notes"];
const PORT_KEYS: &[&str] = &["type", "law", "initial", "domain", "notes"];
pub(super) const ELEMENT_KEYS: &[&str] =
    &["type", "value", "inverse", "law", "energy", "on", "modes", "initial", "domain", "notes"];
pub(super) const MODE_KEYS: &[&str] = &["law", "until", "restitution"];
pub(super) const EVENT_KEYS: &[&str] = &["when", "set", "stop", "dwell", "at_start", "notes"];
pub(super) const SIMULATION_KEYS: &[&str] = &["stop", "points", "from", "solver", "step", "rtol", "atol", "outputs"];

pub(super) const DOMAINS: &[&str] = &[
    "electrical",
    "translation",
    "rotation",
    "hydraulic",
    "acoustic",
    "magnetic",
    "chemical",
    "thermal",
    "pneumatic",
    "pseudo",
];

static EXAMPLE_TYPE: LazyLock<String> = LazyLock::new(|| {
    let others = Vec::from_iter(Kind::elements().filter(|&kind| kind != Kind::R).map(Kind::name));
    format!(r#""R", or another of {}"#, others.join(" "))
});

/// Gives a model only if it holds all that the file does, so that saving it loses nothing. Faults in the graph or in
/// its expressions do not count: those are found when the graph is built.
pub fn parse_model(text: &str) -> (Option<Model>, Vec<Diagnostic>) {
    let (model, diagnostics) = parse_model_leniently(text);
    (model.filter(|_| diagnostics.is_empty()), diagnostics)
}

/// Also gives a model where the only errors are unknown keys, so that one run can go on to the graph's faults.
pub fn parse_model_leniently(text: &str) -> (Option<Model>, Vec<Diagnostic>) {
    if text.len() > MAX_FILE_BYTES {
        return (None, vec![Diagnostic::file_too_large()]);
    }
    let file = tidy(text);
    let mut reader = Reader { file: &file, diagnostics: Vec::new(), element: None, components: Vec::new() };
    let model = match Json::parse(&file) {
        Ok(json) => reader.model(json),
        Err(diagnostic) => return (None, vec![*diagnostic]),
    };
    let is_whole = reader.diagnostics.iter().all(|diagnostic| diagnostic.code == Code::UnknownKey);
    (model.filter(|_| is_whole), reader.diagnostics)
}

impl<'a> Reader<'a> {
    fn model(&mut self, json: Json<'a>) -> Option<Model> {
        let fields = self.fields(json, "the model", MODEL_KEYS)?;
        let model = self.physical_model(&fields, json)?;
        let assignment = fields.get("assignment").and_then(|json| self.assignment(json));
        Some(Model { assignment: assignment.map(Arc::new), ..model })
    }

    /// One within an assignment, which has none of its own.
    pub(super) fn bare_model(&mut self, json: Json<'a>) -> Option<Model> {
        let keys = Vec::from_iter(MODEL_KEYS.iter().copied().filter(|&key| key != "assignment"));
        let fields = self.fields(json, "the assignment's `model`", &keys)?;
        self.physical_model(&fields, json)
    }

    fn physical_model(&mut self, fields: &Fields<'a>, json: Json<'a>) -> Option<Model> {
        let what = "the model";
        self.version(fields, json)?;
        let elements = self.required(fields, "elements", json, what, r#"{"R1": {"type": "R"}, …}"#);
        let bonds = match fields.get("schematic") {
            Some(_) => fields.get("bonds"),
            None => self.required(fields, "bonds", json, what, r#"[["loop", "R1"], …]"#),
        };
        if let Some(json) = elements.filter(|json| json.is_object() && json.entries(MAX_ELEMENTS).is_none()) {
            self.report(Json(&json.0[..1]), Diagnostic::too_many_elements());
            return None;
        }
        let mut model = self.contents(fields, [elements, bonds], what);
        if let Some(json) = fields.get("schematic") {
            model.schematic = self.schematic(json, &model, bonds.is_some());
            model.elaborate();
        }
        Some(model)
    }

    fn component(&mut self, name: &str, json: Json<'a>) -> Option<Arc<Model>> {
        let what = &format!("component `{name}`");
        let start = Json(&json.0[..1]);
        if !may_name_a_component(name) {
            let message = format!("a component cannot be named `{}`, which is a type or a file", excerpt(name));
            self.report(start, Diagnostic::error(Code::DuplicateName, message).with_hint("rename it"));
        }
        if self.components.len() > MAX_NESTED_DEFINITIONS {
            let message = format!("components are nested more than {MAX_NESTED_DEFINITIONS} deep");
            self.report(start, Diagnostic::error(Code::Limit, message));
            return None;
        }
        let fields = self.fields(json, what, COMPONENT_KEYS)?;
        Some(Arc::new(self.contents(&fields, ["elements", "bonds"].map(|key| fields.get(key)), what)))
    }

    fn contents(&mut self, fields: &Fields<'a>, [elements, bonds]: [Option<Json<'a>>; 2], what: &str) -> Model {
        let components = fields.get("components").and_then(|json| json.entries(usize::MAX)).unwrap_or_default();
        self.components.push(components.iter().filter_map(|(key, _)| Some(key.string()?.trim().into())).collect());
        let model = Model {
            name: self.text_at(fields, "name", what),
            notes: self.text_at(fields, "notes", what),
            parameters: self.map(fields.get("parameters"), "`parameters`", Self::parameter),
            inputs: self.map(fields.get("inputs"), "`inputs`", |reader, name, json| match json.is_null() {
                true => Some(None),
                false => reader.value(json, &format!("input `{name}`")).map(Some),
            }),
            elements: self.map(elements, "`elements`", |reader, name, json| {
                reader.element = Some(name.to_owned());
                let element = reader.element(name, json);
                reader.element = None;
                element
            }),
            bonds: self.list(bonds, "`bonds`", Self::bond),
            schematic: None,
            symbol: fields.get("symbol").and_then(|json| self.symbol(json)),
            signals: self.map(fields.get("signals"), "`signals`", Self::signal),
            events: self.map(fields.get("events"), "`events`", Self::event),
            assumptions: self.values(fields.get("assumptions"), "`assumptions`"),
            components: self.map(fields.get("components"), "`components`", Self::component),
            simulation: fields.get("simulation").and_then(|json| self.simulation(json)).unwrap_or_default(),
            layout: fields.get("layout").and_then(|json| self.layout(json)).unwrap_or_default(),
            assignment: None,
            view: fields.get("view").and_then(|json| self.view(json)).unwrap_or_default(),
            varied: Vec::new(),
            schema: fields.get("$schema").map(raw),
            meta: fields.get("meta").map(raw),
            key_order: KeyOrder(fields.0.iter().map(|&(key, _)| key).collect()),
            files: Files::default(),
        };
        self.components.pop();
        model
    }

    /// `None` for a newer format, of which nothing else can be judged.
    fn version(&mut self, fields: &Fields<'a>, model: Json) -> Option<()> {
        let Some(json) = self.required(fields, "halfarrow", model, "the model", "1") else {
            return Some(());
        };
        if json.0.trim_matches('"').parse().is_ok_and(|version: f64| version > FORMAT_VERSION as f64) {
            let message = format!(
                "the file is in format {}, and this version of Halfarrow reads formats up to {FORMAT_VERSION}",
                excerpt(json.0)
            );
            self.diagnostics.clear();
            self.report(json, Diagnostic::error(Code::NewerFormat, message).with_hint("install a newer Halfarrow"));
            return None;
        }
        let version = whole_number(json).filter(|version| (1..=FORMAT_VERSION).contains(version));
        self.expect(version, json, "`halfarrow`", &format!("the format's version, from 1 to {FORMAT_VERSION}"));
        Some(())
    }

    fn values(&mut self, json: Option<Json<'a>>, what: &str) -> IndexMap<String, Value> {
        self.map(json, what, |reader, name, json| reader.value(json, &format!("`{name}` in {what}")))
    }

    fn parameter(&mut self, name: &str, json: Json<'a>) -> Option<Parameter> {
        let what = &format!("parameter `{name}`");
        if !json.is_object() {
            return Some(Parameter::new(if json.is_null() { None } else { self.value(json, what) }));
        }
        let fields = self.fields(json, what, &["value", "unit", "like", "notes"])?;
        Some(Parameter {
            value: self.value_at(&fields, "value", what),
            unit: self.text_at(&fields, "unit", what),
            like: self.value_at(&fields, "like", what),
            notes: self.text_at(&fields, "notes", what),
        })
    }

    fn element(&mut self, name: &str, json: Json<'a>) -> Option<Element> {
        let what = &format!("element `{name}`");
        self.expect(json.is_object().then_some(()), json, what, r#"an object such as {"type": "R", "value": 2}"#)?;
        let entries = json.entries(usize::MAX).unwrap_or_default();
        let named =
            entries.iter().find(|(key, _)| key.0 == "\"type\"").and_then(|&(_, json)| Some((json, json.string()?)));
        let is_defined = |name: &str| self.components.iter().flatten().any(|defined| defined == name.trim());
        let is_component = |name: &str| may_name_a_component(name) && is_defined(name);
        let known = named.as_ref().and_then(|(_, name)| Kind::from_name(name).filter(|_| !is_component(name)));
        if let Some((written, component)) = named.filter(|_| known.is_none())
            && self.is_component(component.trim(), written, what)?
        {
            let fields = self.fields(json, what, INSTANCE_KEYS)?;
            let set = self.values(fields.get("set"), &format!("the `set` of {what}"));
            return Some(Element {
                set,
                notes: self.text_at(&fields, "notes", what),
                ..Element::instance_of(&component)
            });
        }
        let fields = self.fields(json, what, if known == Some(Kind::Port) { PORT_KEYS } else { ELEMENT_KEYS })?;
        let written = self.required(&fields, "type", json, what, &EXAMPLE_TYPE);
        let kind = written.and_then(|json| self.word(json, "type", what, Kind::spellings())).and_then(Kind::from_name);
        let of_initial = &format!("the `initial` of {what}");
        let initial = match (fields.get("initial"), kind) {
            (None, _) => IndexMap::new(),
            (Some(json), _) if json.is_object() => self.values(Some(json), of_initial),
            // A junction has one integral, so a bare value is not ambiguous.
            (Some(json), Some(kind)) if let Some(state) = kind.state().filter(|_| kind.is_junction()) => {
                self.value(json, of_initial).map(|value| (state.name().to_owned(), value)).into_iter().collect()
            }
            (Some(json), _) => {
                let shape = r#"an object that names the variable, such as {"q": 0.1} or {"f": 2}"#;
                self.expect(None, json, of_initial, shape).unwrap_or_default()
            }
        };
        let domain = fields.get("domain").and_then(|json| self.word(json, "domain", what, DOMAINS));
        // As null, it leaves a symbol that is the inverse.
        let inverse = entries.iter().find(|(key, _)| key.0 == "\"inverse\"").filter(|_| known != Some(Kind::Port));
        if let Some(&(key, _)) = inverse.filter(|_| fields.get("value").is_some()) {
            let fault = Diagnostic::error(Code::Syntax, format!("{what} has both `value` and `inverse`"));
            self.report(key, fault.with_hint("each is the reciprocal of the other: keep one"));
        }
        Some(Element {
            value: self.value_at(&fields, if inverse.is_some() { "inverse" } else { "value" }, what),
            is_inverse: inverse.is_some(),
            law: fields.get("law").map_or(vec![], |json| self.texts(Some(json), &format!("the `law` of {what}"))),
            energy: self.value_at(&fields, "energy", what),
            on: self.value_at(&fields, "on", what),
            modes: self.map(fields.get("modes"), &format!("the `modes` of {what}"), Self::mode),
            initial,
            domain: domain.and_then(|word| serde_json::from_value(word.into()).ok()),
            notes: self.text_at(&fields, "notes", what),
            set: IndexMap::new(),
            kind: kind?,
            spelling: written
                .filter(|json| json.0.get(1..json.0.len() - 1) != kind.map(Kind::name))
                .and_then(|json| self.value(json, what))
                .filter(|spelling| Kind::from_name(spelling.text()) == kind),
        })
    }

    fn mode(&mut self, name: &str, json: Json<'a>) -> Option<Mode> {
        let what = &format!("mode `{name}`");
        let fields = self.fields(json, what, MODE_KEYS)?;
        Some(Mode {
            law: self.texts(fields.get("law"), &format!("the `law` of {what}")),
            until: self.values(fields.get("until"), &format!("the `until` of {what}")),
            restitution: self.value_at(&fields, "restitution", what),
        })
    }

    /// `None` after reporting what is a slip for one.
    fn is_component(&mut self, name: &str, written: Json, what: &str) -> Option<bool> {
        let defined = self.components.iter().flatten().map(String::as_str);
        if defined.clone().any(|candidate| candidate == name) || names_a_file(name) || library::find(name).is_some() {
            return Some(true);
        }
        if name.chars().count() <= 3 || self.diagnostics.len() > crate::diagnostic::MAX_DIAGNOSTICS {
            return Some(false);
        }
        let Some(meant) = nearest(name, defined.chain(library::all().iter().map(|part| part.name))) else {
            return Some(false);
        };
        let message = format!("{what} has an unknown type `{}`{}", excerpt(name), did_you_mean(Some(meant)));
        let hint = "a type may be a key of `components`, a file that ends in .json, or a part in `halfarrow library`";
        self.report(written, Diagnostic::error(Code::UnknownName, message).with_hint(hint));
        None
    }

    fn bond(&mut self, number: usize, json: Json<'a>) -> Option<Bond> {
        if let Some(&[from, to]) = json.items().as_deref()
            && let (Some(from), Some(to)) = (from.string(), to.string())
        {
            return Some(Bond::new(from, to));
        }
        let what = &format!("bond {number}");
        self.expect(json.is_object().then_some(()), json, what, r#"a pair of names, ["from", "to"]"#)?;
        let fields = self.fields(json, what, &["from", "to", "name"])?;
        let [from, to] = ["from", "to"].map(|key| {
            self.required(&fields, key, json, what, "\"NAME\"")?;
            self.text_at(&fields, key, what)
        });
        Some(Bond { name: self.text_at(&fields, "name", what), from: from?, to: to? })
    }

    fn signal(&mut self, name: &str, json: Json<'a>) -> Option<Signal> {
        let what = &format!("signal `{name}`");
        let Some(entries) = json.entries(usize::MAX) else { return self.value(json, what).map(Signal::Expression) };
        let written = entries.iter().find(|(key, _)| key.0 == "\"type\"").and_then(|(_, value)| value.string());
        let written = written.unwrap_or_default().trim().to_lowercase();
        // While the type is in doubt, any block's key may be right.
        let named = BlockKind::all().find(|kind| kind.name() == written);
        let kinds = BlockKind::all().filter(|&kind| named.is_none_or(|named| named == kind));
        let block_keys = kinds.flat_map(BlockKind::keys).map(|key| key.name);
        let keys: IndexSet<&str> = ["type"].into_iter().chain(block_keys).chain(["notes"]).collect();
        let fields = self.fields(json, what, &Vec::from_iter(keys))?;
        let written =
            self.required(&fields, "type", json, what, r#""integrator", or write the signal as an expression"#);
        let word = self.word(written?, "type", what, &Vec::from_iter(BlockKind::all().map(BlockKind::name)))?;
        let mut block = Block::new(BlockKind::all().find(|kind| kind.name() == word)?);
        for key in block.kind.keys() {
            if key.holds == Holds::Points {
                block.points = self.list(fields.get(key.name), &format!("the `points` of {what}"), Self::table_row);
            } else if key.holds == Holds::Matrix {
                let rows = fields.get(key.name).map(|json| self.matrix(json, &format!("the `{}` of {what}", key.name)));
                block.matrices.extend(rows.filter(|rows| !rows.is_empty()).map(|rows| (key.name, rows)));
            } else if let Some(value) = self.value_at(&fields, key.name, what) {
                block.values.insert(key.name, value);
            }
        }
        Some(Signal::Block(Block { notes: self.text_at(&fields, "notes", what), ..block }))
    }

    /// A list of rows, or one row, or one entry.
    fn matrix(&mut self, json: Json<'a>, what: &str) -> Vec<Vec<Value>> {
        let items = json.items().unwrap_or_else(|| vec![json]);
        let mut row =
            |entries: Vec<Json<'a>>| Vec::from_iter(entries.into_iter().filter_map(|entry| self.value(entry, what)));
        if items.iter().all(|item| item.is_list()) {
            items.into_iter().map(|item| row(item.items().unwrap_or_default())).collect()
        } else {
            vec![row(items)]
        }
    }

    fn table_row(&mut self, number: usize, json: Json<'a>) -> Option<[Value; 2]> {
        let what = &format!("point {number} of a table");
        let pair = json.items().and_then(|items| <[Json; 2]>::try_from(items).ok());
        let [x, y] = self.expect(pair, json, what, "a pair, [input, output]")?;
        Some([self.value(x, what)?, self.value(y, what)?])
    }

    fn event(&mut self, name: &str, json: Json<'a>) -> Option<Event> {
        let what = &format!("event `{name}`");
        let fields = self.fields(json, what, EVENT_KEYS)?;
        Some(Event {
            when: self.value_at(&fields, "when", what),
            set: self.values(fields.get("set"), &format!("the `set` of {what}")),
            stop: self.flag_at(&fields, "stop", what).unwrap_or(false),
            dwell: self.value_at(&fields, "dwell", what),
            at_start: self.flag_at(&fields, "at_start", what).unwrap_or(true),
            notes: self.text_at(&fields, "notes", what),
        })
    }

    fn simulation(&mut self, json: Json<'a>) -> Option<Simulation> {
        let what = "`simulation`";
        let fields = self.fields(json, what, SIMULATION_KEYS)?;
        let mut word = |key, noun, words| self.word(fields.get(key)?, noun, what, words).map(String::from);
        Some(Simulation {
            from: word("from", "start", Simulation::STARTS),
            solver: word("solver", "solver", Simulation::SOLVERS),
            stop: self.value_at(&fields, "stop", what),
            points: self.count_at(&fields, "points", what),
            step: self.value_at(&fields, "step", what),
            rtol: self.value_at(&fields, "rtol", what),
            atol: match fields.get("atol") {
                Some(json) if json.is_object() => Some(Tolerance::ByState(self.values(Some(json), "`atol`"))),
                _ => self.value_at(&fields, "atol", what).map(Tolerance::All),
            },
            outputs: self.texts(fields.get("outputs"), "each of `outputs`"),
        })
    }

    fn layout(&mut self, json: Json<'a>) -> Option<Layout> {
        let fields = self.fields(json, "`layout`", &["positions", "signals", "bends", "notes", "pictures"])?;
        Some(Layout {
            positions: self.map(fields.get("positions"), "`positions`", |reader, _, json| reader.point(json)),
            signals: self.map(fields.get("signals"), "the `signals` of `layout`", |reader, _, json| reader.point(json)),
            bends: self.list(fields.get("bends"), "`bends`", |reader, number, json| {
                let what = &format!("bend {number}");
                let fields = reader.fields(json, what, &["from", "to", "index", "points"])?;
                let [from, to] = ["from", "to"].map(|key| {
                    reader.required(&fields, key, json, what, "\"NAME\"")?;
                    reader.text_at(&fields, key, what)
                });
                let index = reader.count_at(&fields, "index", what).unwrap_or(0) as usize;
                let points = reader.list(fields.get("points"), "`points`", |reader, _, json| reader.point(json));
                Some(Bend { from: from?, to: to?, index, points })
            }),
            notes: self.list(fields.get("notes"), "the `notes` of `layout`", |reader, number, json| {
                let what = &format!("note {number}");
                let fields = reader.fields(json, what, &["text", "at"])?;
                let at = reader.required(&fields, "at", json, what, "[x, y]")?;
                Some(Note { text: reader.text_at(&fields, "text", what).unwrap_or_default(), at: reader.point(at)? })
            }),
            pictures: self.list(fields.get("pictures"), "`pictures`", Self::picture),
        })
    }

    fn picture(&mut self, number: usize, json: Json<'a>) -> Option<Picture> {
        let what = &format!("picture {number}");
        let fields = self.fields(json, what, &["at", "width", "on_schematic", "data"])?;
        let [at, width, data] = [("at", "[x, y]"), ("width", "400"), ("data", "\"BASE64\"")]
            .map(|(key, example)| self.required(&fields, key, json, what, example));
        if number > Picture::MAX_COUNT || data?.0.len() > Picture::MAX_LENGTH + 2 {
            let message = format!(
                "a model holds at most {} pictures, each of at most {} characters",
                Picture::MAX_COUNT,
                Picture::MAX_LENGTH
            );
            self.report(Json(&json.0[..1]), Diagnostic::error(Code::Limit, message));
            return None;
        }
        let length = width?.0.parse().ok().filter(|width: &f64| width.is_finite() && *width > 0.0);
        Some(Picture {
            at: self.point(at?)?,
            width: self.expect(length, width?, &format!("the `width` of {what}"), "a positive number")?,
            is_on_schematic: self.flag_at(&fields, "on_schematic", what).unwrap_or(false),
            data: self.text_at(&fields, "data", what)?.into(),
        })
    }

    pub(super) fn point(&mut self, json: Json) -> Option<Point> {
        self.expect(serde_json::from_str(json.0).ok(), json, "a position", "two numbers, [x, y]")
    }
}
