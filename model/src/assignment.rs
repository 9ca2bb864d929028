//! Tasks that are set on a model, and a student's answers to them.

use std::sync::Arc;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::file::{Model, Value};

/// A lecturer's has no `answers`, and the model around it is the reference.
#[derive(Clone, Debug, Default)]
pub struct Assignment {
    pub statement: String,
    pub given: Given,
    /// Whether a student's file lacks the reference, so that only the lecturer can mark it.
    pub is_graded: bool,
    /// By the name of a parameter or a constant source.
    pub vary: IndexMap<String, Variation>,
    pub seed: u64,
    /// By a name that stays when they are put in another order.
    pub tasks: IndexMap<String, Task>,
    /// In a student's file, the model that is given, at its nominal values. With none, it is the model around it.
    pub model: Option<Arc<Model>>,
    pub student: String,
    /// By task.
    pub answers: Option<IndexMap<String, Answer>>,
}

/// What the student is shown of the model.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Given {
    /// With its schematic, if it has one.
    #[default]
    Graph,
    Schematic,
    /// Only the statement, the parameters and any pictures.
    Statement,
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(untagged)]
pub enum Variation {
    /// To either side of the model's value, as in `20%`.
    Spread(Value),
    Choices(Vec<Value>),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Task {
    #[serde(rename = "type")]
    pub kind: TaskKind,
    /// A heading, in place of that of its type.
    #[serde(default, skip_serializing_if = "is_default")]
    pub title: String,
    /// The question. Names go between backticks.
    #[serde(default, skip_serializing_if = "is_default")]
    pub text: String,
    /// What a right answer is worth.
    #[serde(
        default,
        skip_serializing_if = "is_default",
        serialize_with = "without_point",
        deserialize_with = "number"
    )]
    pub marks: f64,
    /// Whether the answer may be read from the results, so that the task hides none.
    #[serde(default, skip_serializing_if = "is_default")]
    pub open: bool,
    /// Of a transfer function.
    #[serde(default, skip_serializing_if = "is_default")]
    pub input: String,
    /// Of a transfer function.
    #[serde(default, skip_serializing_if = "is_default")]
    pub output: String,
    /// The right number: an expression of parameters, or a measure of a run.
    #[serde(default, skip_serializing_if = "is_default")]
    pub value: Option<Value>,
    /// That of the number, where the model does not tell it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub unit: String,
    /// A percentage or a quantity. It is 2 % by default.
    #[serde(default, skip_serializing_if = "is_default")]
    pub tolerance: Option<Value>,
    /// Values that hold for this task alone.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub set: IndexMap<String, Value>,
    /// The start of the interval whose energy is accounted for.
    #[serde(default, skip_serializing_if = "is_default")]
    pub from: Option<Value>,
    /// When this task's run stops.
    #[serde(default, skip_serializing_if = "is_default")]
    pub stop: Option<Value>,
    /// That of this task's run.
    #[serde(default, skip_serializing_if = "is_default")]
    pub solver: String,
    /// That of a fixed-step solver.
    #[serde(default, skip_serializing_if = "is_default")]
    pub step: Option<Value>,
    /// The elements whose energy is asked for. By default, all.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub accounts: IndexMap<String, Account>,
    /// The answers to choose from.
    #[serde(default, skip_serializing_if = "is_default")]
    pub choices: Vec<String>,
    /// The number of the right choice, counted from 1.
    #[serde(default, skip_serializing_if = "is_default", deserialize_with = "whole_number")]
    pub right: Option<usize>,
    /// The parameters of a design, each as `NAME=LOW:HIGH`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub free: Vec<String>,
    /// What a design must meet, each as `MEASURE <= VALUE` or `MEASURE >= VALUE`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub require: Vec<String>,
    /// An explanation, for a student who has finished the task.
    #[serde(default, skip_serializing_if = "is_default")]
    pub solution: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum TaskKind {
    Graph,
    Strokes,
    Equations,
    Tf,
    Number,
    Energy,
    Design,
    Choice,
    /// An answer in words, which only a person can mark.
    Text,
}

/// Which way an element's energy is counted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Account {
    Supplied,
    Stored,
    Dissipated,
    /// All that is lost in jumps, whatever the name is.
    Jumps,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Answer {
    /// As it was typed. For a choice, its number.
    #[serde(skip_serializing_if = "is_default")]
    pub text: String,
    /// By element or parameter, as they were typed.
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    pub values: IndexMap<String, String>,
    #[serde(skip_serializing_if = "is_default")]
    pub strokes: Vec<Stroke>,
    #[serde(skip_serializing_if = "is_default")]
    pub given_up: bool,
}

/// It goes by its bond's ends, so that it stays while other bonds are drawn and deleted.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Stroke {
    /// The element that is given the effort.
    pub at: String,
    /// The one at the other end.
    pub from: String,
    /// Among the bonds between the two, counted from 0.
    #[serde(default, skip_serializing_if = "is_default")]
    pub index: usize,
}

fn without_point<S: serde::Serializer>(number: &f64, serializer: S) -> Result<S::Ok, S::Error> {
    Value::typed(&number.to_string()).serialize(serializer)
}

/// Also in quotes, as the format's other numbers may be.
fn number<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<f64, D::Error> {
    let value = Value::deserialize(deserializer)?;
    value.text().trim().parse().map_err(|_| serde::de::Error::custom(format!("`{value}` is not a number")))
}

fn whole_number<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Option<usize>, D::Error> {
    match number(deserializer)? {
        whole if whole >= 0.0 && whole.fract() == 0.0 => Ok(Some(whole as usize)),
        other => Err(serde::de::Error::custom(format!("{other} is not a whole number"))),
    }
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// Tasks in another order are another assignment.
impl PartialEq for Assignment {
    fn eq(&self, other: &Self) -> bool {
        let Self { statement, given, is_graded, vary, seed, tasks, model, student, answers } = self;
        (statement, given, is_graded, vary, seed)
            == (&other.statement, &other.given, &other.is_graded, &other.vary, &other.seed)
            && (model, student, answers) == (&other.model, &other.student, &other.answers)
            && tasks.iter().eq(&other.tasks)
    }
}

impl Assignment {
    pub const MAX_TASKS: usize = 100;

    pub fn is_students(&self) -> bool {
        self.answers.is_some()
    }

    pub fn answer(&self, task: &str) -> Option<&Answer> {
        self.answers.as_ref()?.get(task)
    }

    /// Those that can be marked by a program.
    pub fn marks(&self) -> f64 {
        self.tasks.values().filter(|task| task.kind != TaskKind::Text).map(|task| task.marks).sum::<f64>() + 0.0
    }

    /// Under a new name.
    pub fn add_task(&mut self, task: Task) {
        let stem = task.kind.name();
        let mut names = (1..).map(|number| if number == 1 { stem.to_owned() } else { format!("{stem}{number}") });
        let name = names.find(|name| !self.tasks.contains_key(name)).unwrap_or_default();
        self.tasks.insert(name, task);
    }

    /// An element of the model around it has a new name.
    pub(crate) fn rename_element(&mut self, old: &str, new: &str) {
        if self.is_students() && self.given == Given::Graph && self.model.is_some() {
            return;
        }
        let strokes = self.answers.iter_mut().flatten().flat_map(|(_, answer)| &mut answer.strokes);
        let ends = strokes.flat_map(|stroke| [&mut stroke.at, &mut stroke.from]);
        ends.filter(|end| *end == old).for_each(|end| *end = new.into());
        for task in self.tasks.values_mut().filter(|_| self.model.is_none()) {
            let renamed = |(name, account): (String, _)| (if name == old { new.into() } else { name }, account);
            task.accounts = task.accounts.drain(..).map(renamed).collect();
        }
    }

    /// Replaces each text of its tasks that reads the names of the model around it.
    pub(crate) fn rewrite_names(&mut self, rewrite: &mut dyn FnMut(&str) -> String) {
        if self.model.is_some() {
            return;
        }
        self.vary = self.vary.drain(..).map(|(name, variation)| (rewrite(&name), variation)).collect();
        for task in self.tasks.values_mut() {
            [&mut task.input, &mut task.output].into_iter().for_each(|text| *text = rewrite(text));
            for limited in task.free.iter_mut().chain(&mut task.require) {
                // What follows is a quantity, whose unit is no name.
                let end = limited.rfind(['=', '<', '>', '≤', '≥']).unwrap_or(limited.len());
                limited.replace_range(..end, &rewrite(&limited[..end]));
            }
            task.set = task.set.drain(..).map(|(name, value)| (rewrite(&name), value)).collect();
            let values = task.value.iter_mut().chain(task.set.values_mut());
            for value in values.filter(|value| !crate::names::is_quantity(value.text())) {
                *value = Value::typed(&rewrite(value.text()));
            }
        }
    }
}

impl Task {
    pub fn new(kind: TaskKind) -> Self {
        Self {
            kind,
            title: String::new(),
            text: String::new(),
            marks: 0.0,
            open: false,
            input: String::new(),
            output: String::new(),
            value: None,
            unit: String::new(),
            tolerance: None,
            set: IndexMap::new(),
            from: None,
            stop: None,
            solver: String::new(),
            step: None,
            accounts: IndexMap::new(),
            choices: Vec::new(),
            right: None,
            free: Vec::new(),
            require: Vec::new(),
            solution: String::new(),
        }
    }

    pub fn heading(&self) -> &str {
        if self.title.is_empty() { self.kind.title() } else { &self.title }
    }
}

impl TaskKind {
    pub const ALL: [Self; 9] = {
        use TaskKind::*;
        [Graph, Strokes, Equations, Tf, Number, Energy, Design, Choice, Text]
    };

    /// As the file spells it.
    pub fn name(self) -> &'static str {
        ["graph", "strokes", "equations", "tf", "number", "energy", "design", "choice", "text"][self as usize]
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::Graph => "Bond graph",
            Self::Strokes => "Causality",
            Self::Equations => "State equations",
            Self::Tf => "Transfer function",
            Self::Number => "Number",
            Self::Energy => "Energy balance",
            Self::Design => "Design",
            Self::Choice => "Choice",
            Self::Text => "In words",
        }
    }
}

impl Answer {
    pub fn is_blank(&self) -> bool {
        self.strokes.is_empty() && self.values.values().chain([&self.text]).all(|text| text.trim().is_empty())
    }
}
