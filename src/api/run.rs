use halfarrow_core::graph::{ElementId, Graph};
use halfarrow_sim::{Balance, Settings, StartFrom, simulate};

use super::error::{Diagnostic, Error, placed, sort};
use super::model::Model;

/// What is not set here comes from the model's `simulation`, or else is chosen as the command line chooses it.
#[derive(Clone, Debug, Default, PartialEq)]
#[must_use]
pub struct RunOptions {
    stop: Option<f64>,
    points: Option<usize>,
    rtol: Option<f64>,
    from: Option<StartFrom>,
}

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
        let declared = Vec::from_iter(self.inner.simulation.outputs.iter().map(String::as_str));
        let (_, run, warnings) = self.simulate(if outputs.is_empty() { &declared } else { outputs }, options, false)?;
        Ok(Run {
            time: run.time,
            outputs: run
                .outputs
                .into_iter()
                .map(|output| Series { name: output.name, values: output.values })
                .collect(),
            events: run.events.into_iter().map(|event| Firing { name: event.name, time: event.time }).collect(),
            warnings,
        })
    }

    /// Runs the model and balances its energy. An audit that fails is a result, and not an error.
    pub fn audit(&self, options: &RunOptions) -> Result<Audit, Error> {
        let (graph, run, mut warnings) = self.simulate(&[], options, true)?;
        let audit = run.audit.expect("a finished run has the audit that it was asked for");
        let Balance { supplied, stored, dissipated, jumps, residual } = audit.totals;
        let (faults, remarks): (Vec<_>, Vec<_>) =
            audit.diagnostics.into_iter().partition(|diagnostic| diagnostic.is_error());
        warnings.extend(placed(remarks, &self.text));
        let name = |element: &ElementId| graph[*element].name.clone();
        Ok(Audit {
            supplied,
            stored,
            dissipated,
            jumps,
            residual,
            relative_residual: audit.relative_residual,
            elements: audit
                .accounts
                .iter()
                .map(|account| Account { name: name(&account.element), energy: account.energy })
                .collect(),
            left_out: audit.left_out.iter().map(name).collect(),
            faults: placed(faults, &self.text),
            warnings,
        })
    }

    pub(super) fn settings(&self, options: &RunOptions) -> Result<Settings, Error> {
        let file = Settings::from_model(&self.inner.simulation).map_err(|faults| Error::of(faults, &self.text))?;
        Ok(Settings {
            stop: options.stop.or(file.stop),
            points: options.points.unwrap_or(file.points),
            adds_rows: options.points.is_none() && file.adds_rows,
            rtol: options.rtol.unwrap_or(file.rtol),
            from: options.from.unwrap_or(file.from),
            ..file
        })
    }

    fn simulate(
        &self,
        outputs: &[&str],
        options: &RunOptions,
        audit: bool,
    ) -> Result<(Graph, halfarrow_sim::Run, Vec<Diagnostic>), Error> {
        let ((graph, system), warnings) = self.solve(outputs)?;
        let settings = Settings { audit, ..self.settings(options)? };
        let mut run = simulate(&graph, &system, &settings, &mut |_| true);
        let diagnostics = std::mem::take(&mut run.diagnostics);
        let (run, later) = sort(Some(run), diagnostics, &self.text).map_err(Error::in_run)?;
        Ok((graph, run, [warnings, later].concat()))
    }
}

impl RunOptions {
    /// With nothing set.
    pub fn new() -> Self {
        Self::default()
    }

    /// When to stop, in seconds.
    pub fn stop(self, seconds: f64) -> Self {
        Self { stop: Some(seconds), ..self }
    }

    /// How many rows, equally spaced, with both ends included. Otherwise there are 501, and more where those would
    /// misrepresent a waveform.
    pub fn points(self, count: usize) -> Self {
        Self { points: Some(count), ..self }
    }

    /// The solver's relative tolerance.
    pub fn rtol(self, tolerance: f64) -> Self {
        Self { rtol: Some(tolerance), ..self }
    }

    /// Whether to start from the steady state before t = 0, in place of the initial values.
    pub fn start_steady(self, is_steady: bool) -> Self {
        Self { from: Some(if is_steady { StartFrom::Steady } else { StartFrom::Initial }), ..self }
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
