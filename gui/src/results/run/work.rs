//! Runs the model, with the settings that its file has no place for.

use std::sync::Arc;

use egui::Ui;
use halfarrow_core::Analysis;
use halfarrow_draw::chart::Chart;
use halfarrow_model::diagnostic::Diagnostic;
use halfarrow_sim::{Run, Settings, parse_duration, parse_positive};
use halfarrow_workbench::jobs::simulate::{Recording, Simulate, SimulateAnswer};
use halfarrow_workbench::options::RunOptions;
use halfarrow_workbench::power::Playback;
use serde::{Deserialize, Serialize};

use crate::analyser::Case;
use crate::document::Revision;
use crate::results::controls::setting;
use crate::results::options::read;
use crate::task::Control;

/// Each as it was typed.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Options {
    max_step: String,
    max_steps: String,
    max_events: String,
    audit_tolerance: String,
    skips_events: bool,
    /// The audit takes longer than the run, so a moving slider leaves it out unless it is in view.
    #[serde(skip)]
    pub skips_audit: bool,
}

pub struct Outcome {
    pub revision: Revision,
    pub analysis: Arc<Analysis>,
    /// At the rows that the model asks for. Its bonds are in `playback`.
    pub run: Run,
    pub is_stop_chosen: bool,
    pub playback: Arc<Playback>,
    pub chart: Arc<Chart>,
    pub energy_chart: Option<Arc<Chart>>,
}

impl Options {
    pub fn menu(&mut self, ui: &mut Ui) {
        let usual = Settings::default();
        setting(ui, "Longest step", &mut self.max_step, "any");
        setting(ui, "Most steps", &mut self.max_steps, &usual.max_steps.to_string());
        setting(ui, "Most events", &mut self.max_events, &usual.max_events.to_string());
        setting(ui, "Audit tolerance", &mut self.audit_tolerance, &usual.audit_tolerance.to_string());
        self.skips_events ^= ui.checkbox(&mut !self.skips_events, "Locate events and switching points").changed();
    }

    pub fn run(&self) -> Result<RunOptions, Diagnostic> {
        let count = |name, text| read(name, text, parse_positive).map(|count| count.map(|count| count as usize));
        Ok(RunOptions {
            max_step: read("Longest step", &self.max_step, parse_duration)?,
            max_steps: count("Most steps", &self.max_steps)?,
            max_events: count("Most events", &self.max_events)?,
            skips_event_location: self.skips_events,
            ..RunOptions::default()
        })
    }

    pub fn audit_tolerance(&self) -> Result<Option<f64>, Diagnostic> {
        read("Audit tolerance", &self.audit_tolerance, parse_positive)
    }

    fn job(&self, case: &Case, outputs: Vec<String>) -> Result<Simulate, Diagnostic> {
        let recording = Recording {
            bonds: true,
            audit: !self.skips_audit,
            audit_tolerance: self.audit_tolerance()?,
            is_hurried: case.trial.is_some(),
        };
        Ok(Simulate { outputs, run: self.run()?, draws_detail: true, recording, ..Simulate::default() })
    }
}

impl Outcome {
    pub fn new(case: &Case, outputs: Vec<String>, options: &Options, control: &Control) -> Self {
        let (answer, diagnostics) = match options.job(case, outputs).map(|job| case.ask(&job, control)) {
            Ok(outcome) => (outcome.answer, outcome.diagnostics),
            Err(fault) => (None, vec![fault]),
        };
        let chart = Arc::new(answer.as_ref().map(|answer| answer.chart(case.title())).unwrap_or_default());
        let energy_chart = answer.as_ref().and_then(|answer| answer.energy_chart(case.title())).map(Arc::new);
        let no_run = || (Run::default(), Playback::new(case.checked.analysis.clone(), Run::default()));
        let (run, playback) = answer.map_or_else(no_run, SimulateAnswer::into_playback);
        Self {
            revision: case.checked.revision,
            is_stop_chosen: case.checked.model.simulation.stop.is_none(),
            analysis: playback.analysis.clone(),
            playback: Arc::new(playback),
            chart,
            energy_chart,
            run: Run { diagnostics, ..run },
        }
    }
}
