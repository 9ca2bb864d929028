//! The run that the plot, the energy balance and the powers on the bonds all show.

mod details;
mod energy;
mod work;

use std::collections::HashMap;
use std::sync::{Arc, Weak};

use egui::{Slider, Ui};
use halfarrow_exchange::balance::audit_text;
use halfarrow_exchange::figures::with_prefix;
use halfarrow_exchange::spreadsheet::{write_audit, write_run};

use self::work::{Options, Outcome};
use super::chart::{Viewer, offer_csv};
use super::controls::{Header, menu, submenu, toggle};
use super::page::{chart_and_words, faults, offer_copy};
use super::{Column, Desk, progress, scrolled, variables};
use crate::document::Revision;
use crate::link::Pick;
use crate::study::Case;
use crate::task::Task;

#[derive(Default)]
pub struct Runner {
    /// Kept from frame to frame, with the run and row that they are of.
    powers: Arc<HashMap<usize, String>>,
    powers_of: (Weak<Outcome>, usize),
    task: Task<(Case, Vec<String>, Options), Outcome>,
    view: View,
    /// Empty until the user picks some.
    outputs: Vec<String>,
    options: Options,
    /// The chosen time; `None` is the end of the run.
    time: Option<f64>,
    hides_power: bool,
    plot: Viewer,
    energy_plot: Viewer,
    energy: energy::Energy,
    pub details: details::Details,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum View {
    #[default]
    Plot,
    Energy,
    Details,
}

impl Runner {
    pub fn follow(&mut self, context: &egui::Context, case: &Case) {
        self.options.skips_audit = case.trial.is_some() && self.view != View::Energy;
        let (case, outputs, options) = (case.clone(), self.outputs(case), self.options.clone());
        let key = (case.clone(), outputs.clone(), options.clone());
        self.task.ask(context, key, move |control| Outcome::new(&case, &outputs, &options, control));
    }

    fn outputs(&self, case: &Case) -> Vec<String> {
        let chosen = variables::surviving(&self.outputs, &case.checked);
        if chosen.is_empty() { variables::usual(&case.checked) } else { chosen }
    }

    pub fn choices(&mut self) -> impl Iterator<Item = &mut String> {
        self.outputs.iter_mut()
    }

    pub fn toggle(&mut self, case: &Case, output: String) {
        self.outputs = self.outputs(case);
        toggle(&mut self.outputs, output);
    }

    pub fn show(&mut self, ui: &mut Ui, desk: &mut Desk) {
        let tabs = &[(View::Plot, "Plot"), (View::Energy, "Energy"), (View::Details, "Details")];
        let mut view = self.view;
        let button = Header { column: Column::Run, tabs, width: 365.0 }
            .show(ui, desk, &mut view, |ui, desk| self.buttons(ui, desk));
        if view != self.view {
            (self.view, self.details) = (view, Default::default());
        }
        let viewer = if view == View::Energy { &mut self.energy_plot } else { &mut self.plot };
        viewer.cursors[0] = self.time;
        menu(&button, |ui| self.menu(ui, desk));
        self.details.follow(ui.ctx(), &desk.case, self.outputs(&desk.case), &self.options);
        let viewer = if view == View::Energy { &mut self.energy_plot } else { &mut self.plot };
        progress::show(ui, &mut self.task, desk.study, |ui, outcome| {
            faults(ui, &outcome.run.diagnostics, desk);
            match (view, &outcome.energy_chart) {
                _ if outcome.run.time.is_empty() => {}
                (View::Plot, _) => {
                    let height = ui.available_height();
                    scrolled(ui, |ui| viewer.show(ui, desk, &outcome.chart, "Plot of the run", height));
                }
                (View::Energy, Some(chart)) => {
                    let cursor = &mut None;
                    let plot = |ui: &mut Ui, desk: &mut Desk, height| {
                        viewer.show(ui, desk, chart, "Plot of the energy", height)
                    };
                    chart_and_words(ui, desk, true, plot, |ui, desk| self.energy.show(ui, desk, outcome, cursor));
                    viewer.cursors[0] = cursor.or(viewer.cursors[0]);
                }
                (View::Energy, None) => _ = ui.weak("Only a run that reaches its end has an audit."),
                (View::Details, _) => self.details.show(ui, desk, outcome, &mut viewer.cursors[0]),
            }
        });
        self.time = viewer.cursors[0];
    }

    fn buttons(&mut self, ui: &mut Ui, desk: &mut Desk) {
        if ui
            .add(egui::Button::new("Sliders").selected(*desk.shows_sliders))
            .on_hover_text("Vary the parameters")
            .clicked()
        {
            *desk.shows_sliders ^= true;
        }
        if self.view != View::Energy {
            menu(&ui.button("Variables…"), |ui| {
                desk.offer_pick(ui, Column::Run, Pick::Output);
                if let Some(picked) = variables::picker(ui, &desk.case.checked, &self.outputs(&desk.case)) {
                    self.toggle(&desk.case, picked);
                }
            });
        }
    }

    fn menu(&mut self, ui: &mut Ui, desk: &mut Desk) {
        submenu(ui, "Solver and audit", |ui| self.options.menu(ui));
        let Some(outcome) = self.task.answer().filter(|outcome| !outcome.run.time.is_empty()).cloned() else { return };
        ui.separator();
        match (self.view, &outcome.energy_chart) {
            (View::Energy, Some(chart)) => {
                self.energy_plot.menu(ui, desk, chart);
                if let Some(audit) = &outcome.run.audit {
                    offer_copy(ui, "text", || audit_text(&outcome.analysis.graph, &outcome.run, audit, None));
                }
                offer_csv(ui, desk, move |out| {
                    let Outcome { analysis, run, .. } = &*outcome;
                    run.audit.iter().try_for_each(|audit| write_audit(&mut *out, &analysis.graph, &run.time, audit))
                });
            }
            (View::Energy, None) => {}
            (View::Plot | View::Details, _) => {
                self.plot.menu(ui, desk, &outcome.chart);
                if self.view == View::Details {
                    self.details.copy_menu(ui, &outcome);
                }
                offer_csv(ui, desk, move |out| write_run(out, &outcome.run));
            }
        }
    }

    pub fn set_aside(&mut self) {
        (self.task, self.details) = Default::default();
    }

    pub fn is_busy(&self) -> bool {
        self.task.is_busy() || self.details.is_busy()
    }

    pub fn time_bar(&mut self, ui: &mut Ui) {
        let outcome = self.task.answer().filter(|outcome| outcome.run.time.len() > 1);
        let times = outcome.map_or(&[0.0, 1.0][..], |outcome| &outcome.run.time);
        let mut row = row_at(times, self.time);
        ui.add_enabled_ui(outcome.is_some(), |ui| {
            ui.horizontal(|ui| {
                self.hides_power ^= ui.checkbox(&mut !self.hides_power, "Power on the bonds at").changed();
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

    pub fn powers(&mut self, revision: Revision) -> Arc<HashMap<usize, String>> {
        let Some(outcome) = self.task.answer().filter(|outcome| !self.hides_power && outcome.revision == revision)
        else {
            return Arc::default();
        };
        let Outcome { analysis, run, peak, .. } = &**outcome;
        let row = row_at(&run.time, self.time);
        if self.powers_of.1 == row && self.powers_of.0.as_ptr() == Arc::as_ptr(outcome) {
            return self.powers.clone();
        }
        let powers = || run.bonds.iter().filter_map(|series| series.power.as_ref()?.get(row));
        // One floor for all bonds, so that what is shown adds up. Below it are rounding and the solver's error.
        let largest = powers().fold(0.0, |largest: f64, power| largest.max(power.abs()));
        let floor = if largest < 1e-12 * peak { f64::INFINITY } else { 1e-12 * largest };
        let notes = analysis.graph.bonds.iter().zip(&run.bonds).filter_map(|(bond, series)| {
            let power = *series.power.as_ref()?.get(row)?;
            Some((bond.number - 1, with_prefix(if power.abs() < floor { 0.0 } else { power }, "W")))
        });
        (self.powers, self.powers_of) = (Arc::new(notes.collect()), (Arc::downgrade(outcome), row));
        self.powers.clone()
    }
}

/// The row nearest to a time, or the last.
fn row_at(times: &[f64], time: Option<f64>) -> usize {
    let last = times.len().saturating_sub(1);
    let Some(time) = time else { return last };
    let after = times.partition_point(|&row_time| row_time < time).min(last);
    if after > 0 && time - times[after - 1] < times[after] - time { after - 1 } else { after }
}
