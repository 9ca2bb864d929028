//! Runs the model, with the settings that its file has no place for.

use std::sync::Arc;

use egui::Ui;
use halfarrow_core::Analysis;
use halfarrow_draw::chart::Chart;
use halfarrow_model::diagnostic::Diagnostic;
use halfarrow_sim::{Program, Run, Settings, parse_duration, parse_positive};
use halfarrow_workbench::balance::energy_chart;
use halfarrow_workbench::charts::{run_chart, settings_to_draw};
use halfarrow_workbench::power::Playback;

use crate::document::Revision;
use crate::results::controls::setting;
use crate::results::options::{read, solved};
use crate::study::Case;
use crate::task::Control;

/// Beyond this, the graph shows a run at the rows that the model asks for.
const MOST_BOND_ROWS: usize = 1_000_000;

/// Each as it was typed.
#[derive(Clone, Default, PartialEq)]
pub struct Options {
    max_step: String,
    max_steps: String,
    max_events: String,
    audit_tolerance: String,
    skips_events: bool,
    /// The audit takes longer than the run, so a moving slider leaves it out unless it is in view.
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

    pub fn settings(&self, case: &Case) -> Result<Settings, Diagnostic> {
        let file = Settings::from_model(&case.checked.model.simulation).map_err(|mut faults| faults.remove(0))?;
        let count = |name, text| read(name, text, parse_positive).map(|count| count.map(|count| count as usize));
        Ok(Settings {
            max_step: read("Longest step", &self.max_step, parse_duration)?,
            max_steps: count("Most steps", &self.max_steps)?.unwrap_or(file.max_steps),
            max_events: count("Most events", &self.max_events)?.unwrap_or(file.max_events),
            audit_tolerance: read("Audit tolerance", &self.audit_tolerance, parse_positive)?
                .unwrap_or(file.audit_tolerance),
            locate_events: !self.skips_events,
            ..file
        })
    }
}

impl Outcome {
    pub fn new(case: &Case, outputs: &[String], options: &Options, control: &Control) -> Self {
        let analysis = case.analyse(outputs);
        let refused = |fault| (Run { diagnostics: vec![fault], ..Run::default() }, None);
        let (mut run, detailed) = simulate(case, &analysis, options, control).unwrap_or_else(refused);
        let drawn = detailed.as_ref().unwrap_or(&run);
        let title = case.title();
        let units = Vec::from_iter((0..outputs.len()).map(|output| analysis.units.of_output(output)));
        let chart = Arc::new(run_chart(title, drawn, &units));
        let energy_chart =
            drawn.audit.as_ref().map(|audit| Arc::new(energy_chart(title, &analysis.graph, drawn, audit)));
        let bonds = std::mem::take(&mut run.bonds);
        let played = detailed
            .filter(|detailed_run| !detailed_run.bonds.is_empty())
            .unwrap_or_else(|| Run { bonds, ..run.clone() });
        Self {
            revision: case.checked.revision,
            is_stop_chosen: case.checked.model.simulation.stop.is_none(),
            playback: Arc::new(Playback::new(analysis.clone(), played)),
            chart,
            energy_chart,
            analysis,
            run,
        }
    }
}

/// The run and, where its rows are too few to show all that the solver saw, a second one to draw.
fn simulate(
    case: &Case,
    analysis: &Analysis,
    options: &Options,
    control: &Control,
) -> Result<(Run, Option<Run>), Diagnostic> {
    let program = Program::compile(&analysis.graph, solved(analysis)?);
    let settings = Settings { record_bonds: true, audit: !options.skips_audit, ..options.settings(case)? };
    let run = program.run(&settings, &mut |fraction| control.report(0.5 * fraction));
    // While a slider moves, speed goes before the time bar's resolution.
    let is_coarse = case.trial.is_none() || settings.points < run.stats.accepted_steps.max(200);
    let second = settings_to_draw(&run, &settings);
    let detailed =
        (is_coarse && second.points > settings.points && !run.is_cancelled && !run.time.is_empty()).then(|| {
            let record_bonds = second.points * run.bonds.len() <= MOST_BOND_ROWS;
            let settings = Settings { record_bonds, ..second };
            program.run(&settings, &mut |fraction| control.report(0.5 + 0.5 * fraction))
        });
    Ok((run, detailed.filter(|detailed| !detailed.is_cancelled)))
}
