use std::path::{Path, PathBuf};

use halfarrow_core::analyse;
use halfarrow_core::graph::{Graph, set_values};
use halfarrow_core::system::System;
use halfarrow_exchange::files::{beside, read_text};
use halfarrow_exchange::import::Dialect;
use halfarrow_model::diagnostic::Code;
use halfarrow_model::{Bond, Parameter, Signal, Value, diagnostic, examples, parse_model, write_model};
use halfarrow_workbench::jobs::candidates::Candidate;
use halfarrow_workbench::jobs::check::Check;
use halfarrow_workbench::jobs::import::Import;

use super::element::{Element, given};
use super::error::{Diagnostic, Error, sort};

/// A bond graph with its parameters and signals. Building one cannot fail: faults are found when a result is asked for.
#[derive(Clone, Debug, Default)]
pub struct Model {
    pub(crate) inner: halfarrow_model::Model,
    /// The names that were given twice.
    repeated: Vec<String>,
    /// What it was read from, until it is changed.
    pub(crate) text: String,
    /// Results take their title from it, if the model has no name.
    pub(crate) path: Option<PathBuf>,
}

/// How its file was spaced is no part of its value.
impl PartialEq for Model {
    fn eq(&self, other: &Self) -> bool {
        (&self.inner, &self.repeated) == (&other.inner, &other.repeated)
    }
}

impl Model {
    /// With nothing in it.
    pub fn new() -> Self {
        Self::default()
    }

    /// From a `.bg.json` file. The files that it names are found beside it.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        let text = read_text(path).map_err(|why| Error::one(why.fault(path.display())))?;
        let mut model = Self::from_json(&text)?;
        model.inner.files = beside(path);
        model.inner.elaborate();
        model.path = Some(path.into());
        Ok(model)
    }

    /// From the text of a model file. One that names other files needs [`Model::load`].
    pub fn from_json(text: &str) -> Result<Self, Error> {
        let (model, diagnostics) = parse_model(text);
        Ok(Self { inner: sort(model, diagnostics, text)?.0, repeated: vec![], text: text.into(), path: None })
    }

    /// One of those that `halfarrow examples` lists, such as `"dc-motor"`.
    pub fn example(name: &str) -> Result<Self, Error> {
        let missing = || Error::one(diagnostic::Diagnostic::error(Code::File, format!("there is no example `{name}`")));
        Self::from_json(examples::find(name).ok_or_else(missing)?.text)
    }

    /// From a SPICE netlist or a BondGraphTools file, with the warnings of reading it. With no `dialect`, a netlist's own is
    /// found, and the model's notes say which it is.
    pub fn import(path: impl AsRef<Path>, dialect: Option<Dialect>) -> Result<(Self, Vec<Diagnostic>), Error> {
        let path = path.as_ref();
        let text = read_text(path).map_err(|why| Error::one(why.fault(path.display())))?;
        let job = Import { path: path.into(), text, dialect, set: Vec::new() };
        let outcome = job.perform();
        let (imported, warnings) = sort(outcome.answer, outcome.diagnostics, &job.text)?;
        Ok((Self { inner: imported.model, path: Some(job.path), ..Self::default() }, warnings))
    }

    /// The model under this name, for a [`Compare`](crate::jobs::Compare).
    pub fn as_candidate(&self, name: &str) -> Result<Candidate, Error> {
        Ok(Candidate { name: name.into(), text: Ok(self.to_json()?), files: self.inner.files.clone() })
    }

    /// The text of its model file. It fails only where a name was added twice, which no file can hold.
    pub fn to_json(&self) -> Result<String, Error> {
        self.whole().map(write_model)
    }

    /// Adds an element.
    pub fn add(&mut self, name: &str, element: Element) -> &mut Self {
        let known = self.changed().elements.insert(name.into(), element.0);
        self.repeated.extend(known.map(|_| name.into()));
        self
    }

    /// Adds a bond. Its half arrow, the direction of positive power, points at `to`.
    pub fn bond(&mut self, from: &str, to: &str) -> &mut Self {
        self.changed().bonds.push(Bond::new(from, to));
        self
    }

    /// Adds a parameter that expressions can read. With an empty value it stays a symbol.
    pub fn parameter(&mut self, name: &str, value: impl ToString) -> &mut Self {
        let parameter = Parameter::new(given(value));
        let known = self.changed().parameters.insert(name.into(), parameter);
        self.repeated.extend(known.map(|_| name.into()));
        self
    }

    /// Adds a name for an expression of variables, such as `"shaft.f"`.
    pub fn signal(&mut self, name: &str, expression: &str) -> &mut Self {
        let signal = Signal::Expression(Value::typed(expression));
        let known = self.changed().signals.insert(name.into(), signal);
        self.repeated.extend(known.map(|_| name.into()));
        self
    }

    /// Replaces a parameter's value or an input's waveform, as `--set` does.
    pub fn set(&mut self, name: &str, value: impl ToString) -> Result<&mut Self, Error> {
        let outcomes = set_values(self.changed(), &[(name.into(), value.to_string())]);
        outcomes.into_iter().find_map(Result::err).map_or(Ok(self), |fault| Err(Error::one(fault)))
    }

    /// The warnings, if the model is sound.
    pub fn check(&self) -> Result<Vec<Diagnostic>, Error> {
        Ok(self.for_one_job()?.ask(&Check::default())?.warnings)
    }

    pub(crate) fn solve(&self, outputs: &[&str]) -> Result<((Graph, System), Vec<Diagnostic>), Error> {
        let analysis = analyse(self.whole()?, &Vec::from_iter(outputs.iter().map(ToString::to_string)));
        sort(analysis.system.map(|system| (analysis.graph, system)), analysis.diagnostics, &self.text)
    }

    pub(crate) fn whole(&self) -> Result<&halfarrow_model::Model, Error> {
        let Some(name) = self.repeated.first() else { return Ok(&self.inner) };
        let fault = diagnostic::Diagnostic::error(Code::DuplicateName, format!("`{name}` is added twice"));
        Err(Error::one(fault.naming([name])))
    }

    fn changed(&mut self) -> &mut halfarrow_model::Model {
        self.text.clear();
        &mut self.inner
    }
}
