use std::collections::HashMap;

use halfarrow_sim::{CompiledModel, Probe};
use halfarrow_workbench::options::RunOptions;

use super::error::{Diagnostic, Error, placed};
use super::model::Model;
use super::run::Firing;

/// A run that goes on only when it is told to, for a controller or another simulator that is written in Rust.
///
/// ```
/// use halfarrow::{Element, Model, RunOptions};
///
/// let mut model = Model::new();
/// model.add("F", Element::effort_source("0 N")).add("m", Element::inertia("2 kg")).bond("F", "m");
/// let mut simulator = model.simulator(&RunOptions::new())?;
/// simulator.set_input("F", 4.0)?;
/// simulator.advance_to(3.0)?;
/// assert!((simulator.value("m.f")? - 6.0).abs() < 1e-12);
/// # Ok::<(), halfarrow::Error>(())
/// ```
pub struct Simulator {
    inner: halfarrow_sim::Simulator,
    probes: HashMap<String, Probe>,
    text: String,
    /// In the order in which they fired.
    events: Vec<Firing>,
    warnings: Vec<Diagnostic>,
}

impl Model {
    /// A simulator at t = 0. The options' stop time only tells it the scale of time, and it may go further.
    pub fn simulator(&self, options: &RunOptions) -> Result<Simulator, Error> {
        let outputs = Vec::from_iter(self.inner.simulation.outputs.iter().map(String::as_str));
        let ((graph, system), warnings) = self.solve(&outputs)?;
        let settings = options.over(&self.inner.simulation).map_err(|faults| Error::of(faults, &self.text))?;
        let started = CompiledModel::new(graph, &system).start(&settings, &[]);
        let inner = started.map_err(|faults| Error::of(faults, &self.text).in_run())?;
        let mut simulator =
            Simulator { inner, probes: HashMap::new(), text: self.text.clone(), events: vec![], warnings };
        simulator.take_news();
        Ok(simulator)
    }
}

impl Simulator {
    /// How far it has got, in seconds.
    pub fn time(&self) -> f64 {
        self.inner.time()
    }

    /// Whether an event has stopped the run.
    pub fn is_over(&self) -> bool {
        self.inner.is_over()
    }

    /// Goes on to this time, and through all that happens then, unless an event stops it first.
    pub fn advance_to(&mut self, seconds: f64) -> Result<(), Error> {
        let outcome = self.inner.advance_to(seconds, &mut |_| true);
        self.take_news();
        outcome.map_err(|faults| Error::of(faults, &self.text).in_run())
    }

    /// From now on the input holds this value, in SI, in place of its waveform.
    pub fn set_input(&mut self, name: &str, value: f64) -> Result<(), Error> {
        self.inner.set_input(name, value).map_err(|faults| Error::of(faults, &self.text))
    }

    /// A variable, a signal or an expression of them, now. A junction's position must be among the model's outputs.
    pub fn value(&mut self, expression: &str) -> Result<f64, Error> {
        if !self.probes.contains_key(expression) {
            let probe = self.inner.probe(expression).map_err(|faults| Error::of(faults, &self.text))?;
            self.probes.insert(expression.into(), probe);
        }
        let value = self.inner.read(&self.probes[expression]);
        self.take_news();
        value.map_err(|faults| Error::of(faults, &self.text).in_run())
    }

    /// Those that have fired so far.
    pub fn events(&self) -> &[Firing] {
        &self.events
    }

    /// Those of the model, and of the run so far.
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.warnings
    }

    fn take_news(&mut self) {
        let (events, warnings) = self.inner.take_news();
        self.events.extend(events.into_iter().map(|event| Firing { name: event.name, time: event.time }));
        if !warnings.is_empty() {
            self.warnings.extend(placed(warnings, &self.text));
        }
    }
}
