use halfarrow_sim::Balance;
use halfarrow_workbench::jobs::energy::Energy;
use halfarrow_workbench::jobs::simulate::Simulate;
use halfarrow_workbench::options::RunOptions;

use super::error::{Diagnostic, Error};
use super::model::Model;

/// A finished run. Every number in it is finite.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Run {
    /// In seconds, from 0.
    pub time: Vec<f64>,
    /// In the order in which they were asked for.
    pub outputs: Vec<Series>,
    /// In the order in which they fired.
    pub events: Vec<Firing>,
    /// Those of the model and of the run.
    pub warnings: Vec<Diagnostic>,
}

/// One output of a run.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Series {
    /// The text that asked for it.
    pub name: String,
    /// By time.
    pub values: Vec<f64>,
}

/// One firing of an event.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Firing {
    /// The event's.
    pub name: String,
    /// In seconds.
    pub time: f64,
}

/// One element's part in an audit.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Account {
    /// The element's.
    pub name: String,
    /// What went into it, in joules.
    pub energy: f64,
}

/// Where the energy of a run came from and went, in joules.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Audit {
    /// By the sources.
    pub supplied: f64,
    /// The change in what the stores hold.
    pub stored: f64,
    /// In the resistors.
    pub dissipated: f64,
    /// Lost at events and impulses.
    pub jumps: f64,
    /// What was supplied, less the other three.
    pub residual: f64,
    /// The residual over the largest swing in any one element's energy.
    pub relative_residual: f64,
    /// The sources, stores and resistors.
    pub elements: Vec<Account>,
    /// The elements on pneumatic and pseudo bonds, where e·f is no power. They are in none of the figures.
    pub left_out: Vec<String>,
    /// Why the audit fails: a residual over 0.001, an event that adds energy, or a resistor that gives some.
    pub faults: Vec<Diagnostic>,
    /// Those of the model, the run and the audit.
    pub warnings: Vec<Diagnostic>,
}

impl Model {
    /// Integrates the model. An output is a variable, a signal or an expression of them. With none, they are the model's
    /// own, or else the stores' variables and the signals.
    pub fn run(&self, outputs: &[&str], options: &RunOptions) -> Result<Run, Error> {
        let outputs = Vec::from_iter(outputs.iter().map(ToString::to_string));
        let job = Simulate { outputs, run: options.clone(), ..Simulate::default() };
        let mut reply = self.for_one_job()?.ask(&job)?;
        let warnings = std::mem::take(&mut reply.warnings);
        let record = reply.record()?;
        let outputs = if job.outputs.is_empty() {
            record.values.into_iter().map(|(name, values)| Series { name, values }).collect()
        } else {
            job.outputs.into_iter().map(|name| Series { values: record.values[&name].clone(), name }).collect()
        };
        let events = record.events.into_iter().map(|event| Firing { name: event.name, time: event.time }).collect();
        Ok(Run { time: record.time, outputs, events, warnings })
    }

    /// Runs the model and balances its energy. An audit that fails is a result, and not an error.
    pub fn audit(&self, options: &RunOptions) -> Result<Audit, Error> {
        let mut reply = self.for_one_job()?.ask(&Energy { run: options.clone(), ..Energy::default() })?;
        let warnings = std::mem::take(&mut reply.warnings);
        let faults = std::mem::take(&mut reply.faults);
        let record = reply.record()?;
        let Balance { supplied, stored, dissipated, jumps, residual } = record.totals;
        Ok(Audit {
            supplied,
            stored,
            dissipated,
            jumps,
            residual,
            relative_residual: record.relative_residual,
            elements: record.elements.into_iter().map(|(name, found)| Account { name, energy: found.energy }).collect(),
            left_out: record.left_out,
            faults,
            warnings,
        })
    }
}

impl Run {
    /// Those of one output, by the text that asked for it.
    pub fn values(&self, output: &str) -> Option<&[f64]> {
        self.outputs.iter().find(|series| series.name == output).map(|series| &series.values[..])
    }
}

impl Audit {
    /// Whether it has no faults.
    pub fn passes(&self) -> bool {
        self.faults.is_empty()
    }
}
