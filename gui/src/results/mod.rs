//! The panels of results.

mod energy;
mod equations;
mod formula;
mod plot;
mod run;
mod transfer;
mod variables;

use std::collections::HashMap;
use std::sync::Arc;

use egui::{Align, CentralPanel, Frame, Layout, Panel, ScrollArea, Ui};
use halfarrow_core::diagnostic::{Code, Diagnostic};

use crate::document::Revision;
use crate::edit::Selection;
use crate::study::{Checked, Study};
use crate::task::Task;
use crate::{problems, theme};

#[derive(Default)]
pub struct Results {
    equations: equations::Equations,
    transfer: transfer::Transfer,
    run: run::Runner,
    plot: plot::Plot,
    shows_energy: bool,
}

impl Results {
    pub fn show(&mut self, ui: &mut Ui, study: &Study, selection: &mut Selection, _link: &mut crate::Link) {
        let frame = Frame::new().inner_margin(egui::vec2(10.0, 7.0));
        let Some(checked) = study.checked().filter(|checked| checked.is_solved()) else {
            self.set_aside();
            CentralPanel::no_frame().frame(frame).show(ui, |ui| unsolved(ui, study, selection));
            return;
        };
        self.run.follow(ui.ctx(), checked);
        let width = ui.available_width();
        let column = |name: &str, share: f32| {
            Panel::left(name).frame(frame).resizable(true).default_size(share * width).size_range(150.0..=0.6 * width)
        };
        column("equations", 0.27).show(ui, |ui| self.equations.show(ui, checked, selection));
        column("transfer", 0.36).show(ui, |ui| self.transfer.show(ui, checked, selection));
        CentralPanel::no_frame().frame(frame).show(ui, |ui| {
            ui.horizontal(|ui| {
                ui.selectable_value(&mut self.shows_energy, false, theme::strong("Plot"));
                ui.selectable_value(&mut self.shows_energy, true, theme::strong("Energy"));
                ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                    self.run.controls(ui, checked, self.shows_energy)
                });
            });
            let Some(outcome) = answer(ui, &self.run.task) else { return };
            faults(ui, &outcome.run.diagnostics, selection);
            if self.shows_energy {
                energy::show(ui, &outcome, selection);
            } else if !outcome.run.time.is_empty() {
                self.plot.show(ui, &outcome, &mut self.run.time);
            }
        });
    }

    /// Results must not outlive the graph that they came from, though the user's choices do.
    fn set_aside(&mut self) {
        (self.equations.task, self.transfer.task, self.run.task) = Default::default();
    }

    pub fn time_bar(&mut self, ui: &mut Ui) {
        self.run.time_bar(ui);
    }

    /// By index of the model's bond. Empty unless the run is of this revision.
    pub fn powers(&self, revision: Revision) -> HashMap<usize, String> {
        self.run.powers(revision)
    }

    pub fn is_busy(&self) -> bool {
        self.equations.task.is_busy() || self.transfer.task.is_busy() || self.run.task.is_busy()
    }
}

/// What stands between the drawing and its equations.
fn unsolved(ui: &mut Ui, study: &Study, selection: &mut Selection) {
    if let Some(failure) = study.failure() {
        ui.colored_label(ui.visuals().error_fg_color, failure);
    }
    let Some(checked) = study.checked() else { return };
    let has_problems = checked.problems().next().is_some();
    ui.label(theme::strong(if has_problems { "Problems" } else { "Results" }));
    scrolled(ui, |ui| {
        problems::list(ui, checked.problems(), selection);
        let unfinished = checked.unfinished();
        if !unfinished.is_empty() {
            let names = halfarrow_core::diagnostic::listed(&unfinished).replace('`', "");
            ui.label(format!("{names} still {} a bond.", if unfinished.len() == 1 { "needs" } else { "need" }));
        }
        if !has_problems {
            ui.weak("The equations, transfer function, run and energy balance appear here once the graph is complete.");
        }
    });
}

/// A task's last answer. What is drawn after this call is faded while that is out of date.
fn answer<Key: PartialEq, Answer: Send + 'static>(ui: &mut Ui, task: &Task<Key, Answer>) -> Option<Arc<Answer>> {
    if let Some(failure) = task.failure() {
        ui.colored_label(ui.visuals().error_fg_color, failure);
    } else if task.is_busy() && task.answer().is_none() {
        ui.weak("Working…");
    } else if task.is_busy() {
        ui.multiply_opacity(0.4);
    }
    task.answer().cloned()
}

/// A value that is not typed yet is no mistake, and nor is a nonlinear law.
fn faults(ui: &mut Ui, diagnostics: &[Diagnostic], selection: &mut Selection) {
    let is_remark = |fault: &&Diagnostic| matches!(fault.code, Code::MissingValue | Code::Nonlinear);
    let (remarks, others): (Vec<_>, Vec<_>) = diagnostics.iter().partition(is_remark);
    if !diagnostics.is_empty() {
        ScrollArea::vertical().id_salt("faults").max_height(0.5 * ui.available_height()).show(ui, |ui| {
            remarks.iter().take(5).for_each(|fault| problems::mention(ui, fault));
            problems::list(ui, others.into_iter(), selection);
        });
    }
}

fn scrolled(ui: &mut Ui, contents: impl FnOnce(&mut Ui)) {
    ScrollArea::vertical().auto_shrink(false).show(ui, contents);
}

fn header(ui: &mut Ui, title: &str, buttons: impl FnOnce(&mut Ui)) {
    ui.horizontal(|ui| {
        ui.label(theme::strong(title));
        ui.with_layout(Layout::right_to_left(Align::Center), buttons);
    });
}

/// The model analysed again, with these outputs.
fn with_outputs(checked: &Checked, outputs: &[String]) -> halfarrow_core::Analysis {
    halfarrow_core::analyse(&checked.model, outputs)
}
