//! The model file as the user wrote it. Nothing here is resolved or checked beyond the shape of the file.

mod assignment;
mod block;
mod expressions;
mod json;
mod layout;
pub mod library;
mod locate;
mod read;
mod reader;
mod schema;
mod schematic;
mod value;
mod version;
mod view;
mod write;

use std::sync::Arc;

pub use block::{Block, BlockDescription, BlockKey, BlockKind, Holds, Memory, STATE_SPACE_INPUTS};
pub use expressions::Scope;
use indexmap::IndexMap;
pub use layout::{Bend, GRID, Layout, Note, Picture, Point, snap};
pub use locate::{Place, locate};
pub use read::{MAX_ELEMENTS, parse_model, parse_model_leniently};
pub use schema::schema;
pub use value::{RawJson, Value};
pub use version::FORMAT_VERSION;
pub use view::SavedView;
pub use write::write_model;

use crate::assignment::Assignment;
use crate::data::Files;
use crate::kind::Kind;
use crate::names::is_quantity;
use crate::schematic::{Schematic, SymbolChoice};
use crate::units::Domain;

/// Every map is in file order, which `==` does not compare.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Model {
    pub name: Option<String>,
    pub notes: Option<String>,
    pub parameters: IndexMap<String, Parameter>,
    /// Waveforms; `None` is an input that has none.
    pub inputs: IndexMap<String, Option<Value>>,
    pub elements: IndexMap<String, Element>,
    pub bonds: Vec<Bond>,
    pub schematic: Option<Schematic>,
    /// How a schematic draws an instance of it.
    pub symbol: Option<SymbolChoice>,
    pub signals: IndexMap<String, Signal>,
    pub events: IndexMap<String, Event>,
    pub assumptions: IndexMap<String, Value>,
    pub components: IndexMap<String, Arc<Self>>,
    pub simulation: Simulation,
    pub layout: Layout,
    pub assignment: Option<Arc<Assignment>>,
    pub view: SavedView,
    /// The `$schema` key.
    pub schema: Option<RawJson>,
    pub meta: Option<RawJson>,
    pub key_order: KeyOrder,
    /// How to read the files that it names. Whoever knows where the model is kept sets this.
    pub files: Files,
    /// Full names, such as `speed_pi.kp`, of the numbers in blocks that are to be parameters. It is never saved.
    pub varied: Vec<String>,
}

/// The order in which the file had its top-level keys. It is no part of the model's value, so all orders are equal.
#[derive(Clone, Debug, Default)]
pub struct KeyOrder(Vec<&'static str>);

impl PartialEq for KeyOrder {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Parameter {
    /// `None` is a symbol with no value.
    pub value: Option<Value>,
    /// A value that has a unit must have this one's dimension, or else that of the expression `like`.
    pub unit: Option<String>,
    pub like: Option<Value>,
    pub notes: Option<String>,
}

impl Parameter {
    pub fn new(value: Option<Value>) -> Self {
        Self { value, ..Self::default() }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Element {
    pub kind: Kind,
    /// The type as the file has it, where that is not the usual name: `"MTF"`, `"se"`, the number 1.
    /// It is saved for as long as it still means `kind`. An instance's names its component.
    pub spelling: Option<Value>,
    pub value: Option<Value>,
    /// Whether `value` is written as `inverse`, and so is the reciprocal of what the element's law takes.
    pub is_inverse: bool,
    /// One equation, or one for each port of a resistor.
    pub law: Vec<String>,
    pub energy: Option<Value>,
    /// The condition under which an `Sw` conducts.
    pub on: Option<Value>,
    /// In place of `law`, by name.
    pub modes: IndexMap<String, Mode>,
    /// By variable: `q`, `e`, `p2`. A port's `q` names the parameter that takes the position outside it.
    pub initial: IndexMap<String, Value>,
    pub domain: Option<Domain>,
    /// An instance's values for its component's parameters and inputs.
    pub set: IndexMap<String, Value>,
    pub notes: Option<String>,
}

/// One mode of an element.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Mode {
    /// One equation for each port.
    pub law: Vec<String>,
    /// By the name of another mode: the condition on which the element changes to it.
    pub until: IndexMap<String, Value>,
    /// The part of an impact's speed that is turned back, when the element enters this mode.
    pub restitution: Option<Value>,
}

/// Each end is an element's name, with a port where it needs one: `"coil.1"`, `"motor.shaft"`.
#[derive(Clone, Debug, PartialEq)]
pub struct Bond {
    pub from: String,
    pub to: String,
    pub name: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Signal {
    Expression(Value),
    Block(Block),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Event {
    pub when: Option<Value>,
    pub set: IndexMap<String, Value>,
    pub stop: bool,
    pub dwell: Option<Value>,
    /// Whether a condition that holds from the start fires it at t = 0.
    pub at_start: bool,
    pub notes: Option<String>,
}

impl Default for Event {
    fn default() -> Self {
        Self { when: None, set: IndexMap::new(), stop: false, dwell: None, at_start: true, notes: None }
    }
}

/// Defaults for a run.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Simulation {
    pub stop: Option<Value>,
    pub points: Option<u64>,
    /// One of [`Simulation::STARTS`].
    pub from: Option<String>,
    /// One of [`Simulation::SOLVERS`].
    pub solver: Option<String>,
    pub step: Option<Value>,
    pub rtol: Option<Value>,
    pub atol: Option<Tolerance>,
    pub outputs: Vec<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Tolerance {
    All(Value),
    ByState(IndexMap<String, Value>),
}

impl Model {
    /// A copy in whose graph each of `names` that is a number in a block is a parameter of that name. Such a number is
    /// otherwise written into the equations. Other names make no difference.
    #[must_use]
    pub fn varying<'a>(&self, names: impl IntoIterator<Item = &'a str>) -> Self {
        let names = names.into_iter().map(|name| halfarrow_symbolic::normal_name(name.trim()).into_owned());
        Self { varied: names.collect(), ..self.clone() }
    }

    /// The index of the signal and the key that a name such as `speed_pi.kp` stands for. The block need not have a value
    /// for the key.
    pub fn block_number(&self, name: &str) -> Option<(usize, &'static str)> {
        let (owner, key) = name.rsplit_once('.')?;
        let index = self.signals.keys().position(|written| halfarrow_symbolic::normal_name(written) == owner)?;
        let Signal::Block(block) = &self.signals[index] else { return None };
        Some((index, block.kind.number_keys().find(|&known| known == key)?))
    }

    /// Gives the name of the signal as it is written, and the key.
    pub fn set_block_number(&mut self, name: &str, value: Value) -> Option<(&str, &'static str)> {
        let (index, key) = self.block_number(name)?;
        let (signal, Signal::Block(block)) = self.signals.get_index_mut(index)? else { return None };
        block.values.insert(key, value);
        Some((signal, key))
    }

    /// Its data files and components' files, without those that the latter name in turn.
    pub fn files_named(&self) -> Vec<&str> {
        let tables = self.signals.values().filter_map(|signal| match signal {
            Signal::Block(block) => block.values.get("file").map(Value::text),
            Signal::Expression(_) => None,
        });
        let components = self.elements.values().map(Element::component).filter(|name| names_a_file(name));
        tables
            .chain(components)
            .map(str::trim)
            .chain(self.components.values().flat_map(|component| component.files_named()))
            .collect()
    }

    /// For results: its name, or else that of its file.
    pub fn title(&self, path: Option<&std::path::Path>) -> String {
        let file = path.and_then(|path| path.file_name()?.to_str()).map(|file| file.trim_end_matches(".bg.json"));
        self.name.as_deref().filter(|name| !name.trim().is_empty()).or(file).unwrap_or("Untitled").into()
    }

    /// Those that are chosen, or else its own, each once.
    pub fn outputs(&self, chosen: &[String]) -> Vec<String> {
        let asked = if chosen.is_empty() { &self.simulation.outputs } else { chosen };
        indexmap::IndexSet::<&String>::from_iter(asked).into_iter().cloned().collect()
    }

    /// Replaces each of [`Self::files_named`].
    pub fn rename_files(&mut self, renamed: &dyn Fn(&str) -> String) {
        let tables = self.signals.values_mut().filter_map(|signal| match signal {
            Signal::Block(block) => block.values.get_mut("file"),
            Signal::Expression(_) => None,
        });
        let instances = self.elements.values_mut().filter(|element| names_a_file(element.component()));
        for file in tables.chain(instances.filter_map(|instance| instance.spelling.as_mut())) {
            *file = Value::quoted(renamed(file.text().trim()));
        }
        self.components.values_mut().for_each(|component| Arc::make_mut(component).rename_files(renamed));
    }
}

impl Simulation {
    pub const STARTS: &[&str] = &["initial", "steady", "periodic"];
    pub const SOLVERS: &[&str] =
        &["auto", "rk45", "bdf", "sdirk", "euler", "backward-euler", "trapezoid", "rk4", "radau"];
}

impl Element {
    pub fn new(kind: Kind) -> Self {
        let (law, initial, set) = Default::default();
        Self {
            kind,
            spelling: None,
            value: None,
            is_inverse: false,
            law,
            energy: None,
            on: None,
            modes: IndexMap::new(),
            initial,
            domain: None,
            set,
            notes: None,
        }
    }

    pub fn value_key(&self) -> &'static str {
        if self.is_inverse { "inverse" } else { "value" }
    }

    pub fn instance_of(component: &str) -> Self {
        Self { spelling: Some(Value::quoted(component.into())), ..Self::new(Kind::Component) }
    }

    /// How many laws it has at a time.
    pub fn law_count(&self) -> usize {
        self.modes.values().map(|mode| mode.law.len()).fold(self.law.len(), usize::max)
    }

    /// Whether a `law`, an `energy` or `modes` take the place of a value.
    pub fn has_written_law(&self) -> bool {
        !self.law.is_empty() || self.energy.is_some() || !self.modes.is_empty()
    }

    /// The texts in which `e`, `f`, `p` and `q` are its own variables.
    pub fn law_texts(&self) -> impl Iterator<Item = &str> {
        let laws = self.law.iter().chain(self.modes.values().flat_map(|mode| &mode.law)).map(String::as_str);
        let of_modes = self.modes.values().flat_map(|mode| mode.until.values().chain(&mode.restitution));
        laws.chain(self.energy.iter().chain(&self.on).chain(of_modes).map(Value::text))
    }

    /// Whether it has one bond, which must point into it.
    pub fn is_passive_one_port(&self) -> bool {
        self.kind.is_passive_one_port(self.law_count())
    }

    /// What an instance is of. It is empty for other elements.
    pub fn component(&self) -> &str {
        self.spelling.as_ref().filter(|_| self.kind == Kind::Component).map_or("", Value::text)
    }
}

impl Bond {
    pub fn new(from: impl Into<String>, to: impl Into<String>) -> Self {
        Self { from: from.into(), to: to.into(), name: None }
    }

    /// The element's name and the text of the port in one end of a bond.
    pub fn split_end(end: &str) -> (&str, Option<&str>) {
        match end.split_once('.') {
            Some((element, port)) => (element.trim(), Some(port.trim())),
            None => (end.trim(), None),
        }
    }
}

/// Whether the element's value is the parameter of its own name.
pub fn has_plain_value(element: &Element) -> bool {
    element.kind.declares_parameter()
        && !element.has_written_law()
        && element.value.as_ref().is_none_or(|value| is_quantity(value.text()))
}

pub fn names_a_file(component: &str) -> bool {
    component.to_lowercase().ends_with(".json")
}

/// A type that came after the first format does not stop a component from having its name.
pub fn may_name_a_component(name: &str) -> bool {
    Kind::from_name(name).is_none_or(|kind| kind.description().format_version > 1) && !names_a_file(name)
}

#[cfg(test)]
mod tests;
