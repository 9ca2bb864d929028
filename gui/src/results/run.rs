//! The run that the plot, the energy balance and the powers on the bonds all show.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use egui::{PopupCloseBehavior, ProgressBar, Slider, Ui};
use halfarrow_core::Analysis;
use halfarrow_exchange::figures::with_prefix;
use halfarrow_sim::{Run, Settings, simulate};

use super::{variables, with_outputs};
use crate::document::Revision;
use crate::study::Checked;
use crate::task::{Control, Task};

pub struct Runner {
    pub task: Task<(Revision, Vec<String>), Outcome>,
    /// Empty until the user picks some.
    outputs: Vec<String>,
    /// The chosen time; `None` is the end of the run.
    pub time: Option<f64>,
    shows_power: bool,
}

pub struct Outcome {
    pub revision: Revision,
    pub analysis: Analysis,
    pub run: Run,
    /// By bond of the graph: the greatest size of its power.
    peaks: Vec<f64>,
}

impl Default for Runner {
    fn default() -> Self {
        Self { task: Task::default(), outputs: vec![], time: None, shows_power: true }
    }
}

impl Runner {
    pub fn follow(&mut self, context: &egui::Context, checked: &Arc<Checked>) {
        let (outputs, checked) = (self.outputs(checked), checked.clone());
        self.task.ask(context, (checked.revision, outputs.clone()), move |control| work(&checked, &outputs, control));
    }

    fn outputs(&self, checked: &Checked) -> Vec<String> {
        let chosen = variables::surviving(&self.outputs, checked);
        if chosen.is_empty() { variables::usual(checked) } else { chosen }
    }

    pub fn controls(&mut self, ui: &mut Ui, checked: &Checked, shows_energy: bool) {
        if !shows_energy {
            let button = ui.button("Variables…");
            egui::Popup::menu(&button).close_behavior(PopupCloseBehavior::CloseOnClickOutside).show(|ui| {
                let mut outputs = self.outputs(checked);
                if let Some(picked) = variables::picker(ui, &checked.analysis.graph, &outputs) {
                    match outputs.iter().position(|output| *output == picked) {
                        Some(index) => _ = outputs.remove(index),
                        None => outputs.push(picked),
                    }
                    self.outputs = outputs;
                }
            });
        }
        if let Some(fraction) = self.task.fraction_done() {
            if ui.button("Stop").clicked() {
                self.task.interrupt();
            }
            ui.add(ProgressBar::new(fraction).desired_width(60.0).desired_height(6.0)).accessible_name("Progress");
            ui.ctx().request_repaint_after(Duration::from_millis(200));
        } else if self.task.answer().is_some_and(|outcome| outcome.run.is_cancelled) {
            if ui.button("Run again").clicked() {
                self.task = Task::default();
            }
            ui.weak("Stopped");
        }
    }

    pub fn time_bar(&mut self, ui: &mut Ui) {
        let outcome = self.task.answer().filter(|outcome| outcome.run.time.len() > 1);
        let times = outcome.map_or(&[0.0, 1.0][..], |outcome| &outcome.run.time);
        let mut row = row_at(times, self.time);
        ui.add_enabled_ui(outcome.is_some(), |ui| {
            ui.horizontal(|ui| {
                ui.checkbox(&mut self.shows_power, "Power on the bonds at");
                ui.spacing_mut().slider_width = (ui.available_width() - 90.0).max(40.0);
                let slider =
                    Slider::new(&mut row, 0..=times.len() - 1).show_value(false).smart_aim(false).trailing_fill(true);
                if ui.add(slider).accessible_name("Time").changed() {
                    self.time = (row + 1 < times.len()).then(|| times[row]);
                }
                if outcome.is_some() {
                    ui.label(format!("t = {}", with_prefix(times[row], "s")));
                }
            });
        });
    }

    pub fn powers(&self, revision: Revision) -> HashMap<usize, String> {
        let outcome = self.task.answer().filter(|outcome| self.shows_power && outcome.revision == revision);
        let Some(Outcome { analysis, run, peaks, .. }) = outcome.map(|outcome| &**outcome) else {
            return HashMap::new();
        };
        let row = row_at(&run.time, self.time);
        let bonds = analysis.graph.bonds.iter().zip(&run.bonds).zip(peaks);
        let notes = bonds.filter_map(|((bond, series), peak)| {
            let power = *series.power.as_ref()?.get(row)?;
            // Below this, the figures are the solver's error and not the model's.
            Some((bond.number - 1, with_prefix(if power.abs() < 1e-7 * peak { 0.0 } else { power }, "W")))
        });
        notes.collect()
    }
}

/// The row nearest to a time, or the last.
pub fn row_at(times: &[f64], time: Option<f64>) -> usize {
    let last = times.len().saturating_sub(1);
    let Some(time) = time else { return last };
    let after = times.partition_point(|&row_time| row_time < time).min(last);
    if after > 0 && time - times[after - 1] < times[after] - time { after - 1 } else { after }
}

fn work(checked: &Checked, outputs: &[String], control: &Control) -> Outcome {
    let analysis = with_outputs(checked, outputs);
    let refused = |diagnostics| Run { diagnostics, ..Run::default() };
    let run = match &analysis.system {
        None => refused(analysis.diagnostics.clone()),
        Some(system) => match Settings::from_model(&checked.model.simulation) {
            Err(diagnostics) => refused(diagnostics),
            Ok(settings) => {
                let settings = Settings { record_bonds: true, audit: true, ..settings };
                simulate(&analysis.graph, system, &settings, &mut |fraction| control.report(fraction))
            }
        },
    };
    let peak = |power: &Option<Vec<f64>>| power.iter().flatten().fold(0.0, |peak, power| power.abs().max(peak));
    Outcome {
        revision: checked.revision,
        peaks: run.bonds.iter().map(|bond| peak(&bond.power)).collect(),
        analysis,
        run,
    }
}
