//! A run in time.

use std::io;
use std::sync::Arc;

use halfarrow_draw::chart::Chart;
use halfarrow_draw::ink::Theme;
use halfarrow_draw::picture::Picture;
use halfarrow_exchange::spreadsheet::{write_measures, write_run};
use halfarrow_model::diagnostic::{Diagnostic, Spelling};
use halfarrow_sim::study::{Cases, Study, Sweep, distinct};
use halfarrow_sim::{Firing, Run, Settings, Stats, output_units};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::running::{detailed_run, first_run};
use super::study::{self, Measure, labelled};
use crate::balance::energy_chart;
use crate::charts::run_chart;
use crate::compiled::{Compiled, Derived};
use crate::job::{Answer, Drawable, Faults, Job, POSITIVE, Tabular, Work, require};
use crate::modes::VisitedMode;
use crate::options::{RunOptions, values};
use crate::power::Playback;

/// A run with at least this many rows, and one for each step, looks smooth enough while a slider moves.
const FEWEST_SMOOTH_ROWS: usize = 200;

/// Integrates the model over time.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Simulate {
    /// Variables, signals or expressions of them. With none, the model's outputs, or else its stores' variables and signals.
    pub outputs: Vec<String>,
    pub measures: Vec<Measure>,
    /// Whether only the measures are wanted, which saves a run.
    pub skips_rows: bool,
    pub run: RunOptions,
    /// Whether the picture shows all that the solver saw, and not only the rows. That may take a second run.
    pub draws_detail: bool,
    #[doc(hidden)]
    pub recording: Recording,
}

/// What else a run records, for the editor and the report.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Recording {
    /// The effort, flow and power of each bond.
    pub bonds: bool,
    pub audit: bool,
    pub audit_tolerance: Option<f64>,
    /// Whether speed goes before the resolution in time, as while a slider moves.
    pub is_hurried: bool,
}

pub struct SimulateAnswer {
    /// At the rows that were asked for.
    pub run: Run,
    /// By output.
    pub units: Vec<Option<String>>,
    pub settings: Settings,
    pub derived: Arc<Derived>,
    detailed: Option<Run>,
    measured: Option<Sweep>,
}

/// A run, in SI.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SimulateRecord {
    pub time: Vec<f64>,
    /// By output, and then by time.
    pub values: IndexMap<String, Vec<f64>>,
    /// Of the outputs and measures, where they are known.
    pub units: IndexMap<String, String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub measures: Option<IndexMap<String, Option<f64>>>,
    pub events: Vec<Firing>,
    /// Those that the ideal switches took.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub modes: Vec<VisitedMode>,
    pub stats: Stats,
}

impl Job for Simulate {
    type Answer = SimulateAnswer;

    fn perform(&self, model: &Compiled, work: &mut Work) -> Result<SimulateAnswer, Faults> {
        if self.skips_rows && !self.measures.is_empty() {
            let derived = work.solve(model, &[])?;
            let settings = self.run.settings(model, work)?;
            let measured = self.measure(model, &settings, work)?;
            if measured.stop() > 0.0 {
                work.ran_with(&settings, measured.stop());
            }
            let measured = Some(measured);
            return Ok(SimulateAnswer {
                run: Run::default(),
                units: Vec::new(),
                settings,
                derived,
                detailed: None,
                measured,
            });
        }
        let derived = work.solve(model, &model.outputs(&self.outputs))?;
        let Recording { bonds, audit, audit_tolerance, is_hurried } = self.recording;
        require("the audit's tolerance", audit_tolerance, POSITIVE)?;
        let settings = self.run.settings(model, work)?.for_measures(&values(&self.measures));
        let audit_tolerance = audit_tolerance.unwrap_or(settings.audit_tolerance);
        let settings = Settings { record_bonds: bonds, audit, audit_tolerance, ..settings };
        let run = first_run(&derived, &settings, if self.draws_detail { 0.5 } else { 1.0 }, work)?;
        let will_do = is_hurried && settings.points >= run.stats.accepted_steps.max(FEWEST_SMOOTH_ROWS);
        let detailed = (self.draws_detail && !will_do).then(|| detailed_run(&derived, &settings, &run, work)).flatten();
        let is_measured = !self.measures.is_empty() && !run.has_failed() && !run.is_cancelled;
        let measured = is_measured.then(|| self.measure(model, &settings, work)).transpose()?;
        let units = output_units(derived.graph(), &derived.analysis.units, derived.system().for_runs());
        Ok(SimulateAnswer { run, units, settings, derived, detailed, measured })
    }
}

impl Simulate {
    /// In a run of their own, so that the rows are the same with and without them, and they are the same as a sweep's.
    fn measure(&self, model: &Compiled, settings: &Settings, work: &mut Work) -> Result<Sweep, Faults> {
        let study = Study { model: model.model(), measures: &distinct(&values(&self.measures)), settings };
        let sweep = study.sweep(Cases::single(), &mut work.progress(0.0, 1.0))?;
        work.report_new(sweep.diagnostics.iter().chain(&sweep.runs[0].diagnostics).cloned());
        Ok(sweep)
    }
}

impl SimulateAnswer {
    /// The run that pictures show.
    pub fn drawn(&self) -> &Run {
        self.detailed.as_ref().unwrap_or(&self.run)
    }

    pub fn chart(&self, title: &str) -> Chart {
        run_chart(title, self.drawn(), &self.units)
    }

    /// Where the run has its audit.
    pub fn energy_chart(&self, title: &str) -> Option<Chart> {
        Some(energy_chart(title, self.derived.graph(), self.drawn(), self.drawn().audit.as_ref()?))
    }

    /// `None` if there are no measures, or the run failed before them.
    pub fn write_measures(&self, out: impl io::Write) -> Option<io::Result<()>> {
        self.measured.as_ref().map(|sweep| write_measures(out, &sweep.measures, &sweep.runs[0].values))
    }

    /// The run without its bonds, and what the graph shows of it.
    pub fn into_playback(self) -> (Run, Playback) {
        let Self { mut run, detailed, derived, .. } = self;
        let bonds = std::mem::take(&mut run.bonds);
        let played = detailed.filter(|run| !run.bonds.is_empty()).unwrap_or_else(|| Run { bonds, ..run.clone() });
        (run, Playback::new(derived.analysis.clone(), played))
    }
}

impl Answer for SimulateAnswer {
    type Record = SimulateRecord;

    fn into_record(self, _: Spelling) -> Result<SimulateRecord, Diagnostic> {
        let Self { run, units, measured, .. } = self;
        let units = run.outputs.iter().zip(units).filter_map(|(series, unit)| Some((series.name.clone(), unit?)));
        Ok(SimulateRecord {
            units: units.chain(measured.iter().flat_map(study::units)).collect(),
            modes: VisitedMode::all_of(&run),
            time: run.time,
            values: run.outputs.into_iter().map(|series| (series.name, series.values)).collect(),
            measures: measured.map(|sweep| labelled(&sweep.measures, sweep.runs[0].values.clone())),
            events: run.events,
            stats: run.stats,
        })
    }
}

/// The rows or, where they were skipped, the measures.
impl Tabular for SimulateAnswer {
    fn write_csv(&self, out: &mut dyn io::Write, _: Spelling) -> io::Result<()> {
        let measures = self.run.time.is_empty().then(|| self.write_measures(&mut *out)).flatten();
        measures.unwrap_or_else(|| write_run(out, &self.run))
    }
}

impl Drawable for SimulateAnswer {
    fn picture(&self, title: &str) -> Result<Picture, Diagnostic> {
        Ok(self.chart(title).picture(Theme::Light))
    }
}
