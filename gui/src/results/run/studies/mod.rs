//! The form for a design study, and its result. A study is long work, so it runs only when it is asked to.

mod form;
mod ranges;
mod work;

use std::sync::Arc;

use egui::{Panel, Ui};

use self::work::Found;
pub use self::work::{Plotted, Question};
use super::work::Options;
use crate::analyser::Case;
use crate::results::PanelContext;
use crate::results::chart::{Viewer, offer_csv};
use crate::results::page::{chart_and_words, faults, offer_copy};
use crate::task::Task;
use crate::widgets::{progress, scrolled};

#[derive(Default)]
pub struct Studies {
    pub question: Question,
    /// By how often it has been run, since a data file may have changed between two runs.
    pub task: Task<u64, Found>,
    asked: Option<(u64, Case, Question)>,
    viewer: Viewer,
    shows_validation: bool,
}

impl Studies {
    pub fn show(&mut self, ui: &mut Ui, context: &mut PanelContext, options: &Options, plotted: Plotted) {
        let mut is_asked = false;
        self.question.plotted = plotted;
        if ui.available_width() > 700.0 {
            let frame = egui::Frame::new().inner_margin(egui::Margin { right: 12, ..Default::default() });
            let form =
                Panel::left("study form").frame(frame).show_separator_line(false).resizable(false).exact_size(330.0);
            form.show(ui, |ui| scrolled(ui, |ui| is_asked = self.question.form(ui, &context.case.checked)));
            self.follow(ui, context, options, is_asked);
            self.result(ui, context);
        } else {
            scrolled(ui, |ui| {
                is_asked = self.question.form(ui, &context.case.checked);
                self.follow(ui, context, options, is_asked);
                ui.allocate_ui(egui::vec2(ui.available_width(), 260.0), |ui| self.result(ui, context));
            });
        }
    }

    fn follow(&mut self, ui: &Ui, context: &PanelContext, options: &Options, is_asked: bool) {
        if is_asked {
            let count = self.asked.as_ref().map_or(0, |asked| asked.0 + 1);
            (self.asked, self.task) = (Some((count, context.case.clone(), self.question.clone())), Task::default());
        }
        let Some((count, case, question)) = self.asked.clone() else { return };
        let options = options.clone();
        let folder = context.folder.map(Into::into);
        self.task.ask(ui.ctx(), count, move |control| question.answer(&case, &options, folder, control));
    }

    fn result(&mut self, ui: &mut Ui, context: &mut PanelContext) {
        let Some((_, case, _)) = &self.asked else {
            ui.weak("Fill in the form, and run the study. It uses every core, and can be stopped.");
            return;
        };
        if *case != context.case {
            ui.colored_label(ui.visuals().warn_fg_color, "Out of date: the model has changed since.");
        }
        progress::show(ui, &mut self.task, context.analyser, |ui, found| {
            faults(ui, &found.page.diagnostics, context);
            if found.validation.is_some() {
                ui.checkbox(&mut self.shows_validation, "Plot the validation");
            }
            let words = |ui: &mut Ui, context: &mut PanelContext| {
                found.page.show_blocks(ui, context);
                if !found.values.is_empty() && ui.button("Put these values in the model").clicked() {
                    context.new_values.clone_from(&found.values);
                }
            };
            match found.chart(self.shows_validation) {
                Some(chart) => {
                    let plot = |ui: &mut Ui, context: &mut PanelContext, height| {
                        self.viewer.show(ui, context, chart, "Plot of the study", height)
                    };
                    chart_and_words(ui, context, plot, words);
                }
                None => scrolled(ui, |ui| words(ui, context)),
            }
        });
    }

    pub fn menu(&mut self, ui: &mut Ui, context: &mut PanelContext) {
        let Some(found) = self.task.answer().filter(|found| !found.csv.is_empty()).map(Arc::clone) else { return };
        ui.separator();
        found.chart(self.shows_validation).into_iter().for_each(|chart| self.viewer.menu(ui, context, chart));
        offer_copy(ui, "text", || found.page.text());
        offer_csv(ui, context, move |out| std::io::Write::write_all(out, &found.csv));
    }

    /// Work that nobody can see is stopped, and a result is kept.
    pub fn rest(&mut self) {
        if self.task.is_busy() {
            (self.task, self.asked) = Default::default();
        }
    }
}
