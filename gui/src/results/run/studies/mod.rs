//! The form for a design study, and its result. A study is long work, so it runs only when it is asked to.

mod work;

use std::sync::Arc;

use egui::{Button, Panel, TextEdit, Ui};

use self::work::{Found, Kind, Question};
use super::work::Options;
use crate::analyser::Case;
use crate::results::PanelContext;
use crate::results::chart::{Viewer, offer_csv};
use crate::results::page::{chart_and_words, faults, offer_copy};
use crate::task::Task;
use crate::theme;
use crate::widgets::{progress, scrolled};

#[derive(Default)]
pub struct Studies {
    question: Question,
    /// By how often it has been run, since a data file may have changed between two runs.
    pub task: Task<u64, Found>,
    asked: Option<(u64, Case, Question)>,
    viewer: Viewer,
    shows_validation: bool,
}

impl Studies {
    pub fn show(&mut self, ui: &mut Ui, context: &mut PanelContext, options: &Options) {
        let mut is_asked = false;
        if ui.available_width() > 700.0 {
            let frame = egui::Frame::new().inner_margin(egui::Margin { right: 12, ..Default::default() });
            let form =
                Panel::left("study form").frame(frame).show_separator_line(false).resizable(false).exact_size(330.0);
            form.show(ui, |ui| scrolled(ui, |ui| is_asked = self.form(ui, context)));
            self.follow(ui, context, options, is_asked);
            self.result(ui, context);
        } else {
            scrolled(ui, |ui| {
                is_asked = self.form(ui, context);
                self.follow(ui, context, options, is_asked);
                ui.allocate_ui(egui::vec2(ui.available_width(), 260.0), |ui| self.result(ui, context));
            });
        }
    }

    /// Returns whether it is to be run.
    fn form(&mut self, ui: &mut Ui, context: &PanelContext) -> bool {
        let question = &mut self.question;
        ui.horizontal(|ui| {
            ui.spacing_mut().item_spacing.x = 2.0;
            Kind::ALL.into_iter().for_each(|(kind, title)| _ = ui.selectable_value(&mut question.kind, kind, title));
        });
        // The hints are in this model's own names.
        let tunable = context.case.checked.tunables.iter().find(|tunable| tunable.number != 0.0);
        let (name, number, unit) =
            tunable.map_or(("k", 1.0, ""), |tunable| (&tunable.name[..], tunable.number, &tunable.unit[..]));
        match question.kind {
            Kind::Sweep => {
                let hint = format!("{name} = {} {unit} : {} {unit} : 11", number / 2.0, number * 2.0);
                let tip = "One to a line: NAME = LOW : HIGH : COUNT, the same with : log, or a list A, B, C. With none, one run is measured.";
                field(ui, ["Vary", &hint, tip], &mut question.ranges, 2);
                field(
                    ui,
                    ["Cases", "none, or a CSV file", "A column for each name, and a row for each run."],
                    &mut question.cases,
                    1,
                );
            }
            Kind::MonteCarlo => {
                let tip = "One to a line. A value is uniform within ± this; with : 3sigma after it, it is normal.";
                field(ui, ["Tolerances", &format!("{name} = 5 %"), tip], &mut question.tolerances, 2);
                field(ui, ["Runs", "1000", "How many draws."], &mut question.runs, 1);
                field(ui, ["Seed", "0", "Another seed gives other draws."], &mut question.seed, 1);
            }
            Kind::Sensitivity => field(ui, ["Parameters", "all", "One to a line."], &mut question.parameters, 2),
            Kind::Fit => {
                let tip = "Text or .xlsx, from the model's folder. Its columns are named for t, inputs and outputs.";
                field(ui, ["Data", "measured.csv", tip], &mut question.data, 1);
                let tip =
                    "One to a line, perhaps with bounds: NAME = LOW : HIGH. With none, the model is only compared.";
                field(ui, ["Free", name, tip], &mut question.free, 2);
                let tip = "One to a line, for a column that is not named as in the model.";
                field(ui, ["Columns", "as they are named, or x = CH2", tip], &mut question.columns, 1);
                field(ui, ["Ignore", "no column", "One to a line, by title or number."], &mut question.ignored, 1);
                let tip = "The time in the data at which the run starts.";
                field(ui, ["Start", "the first row, or 0 with no input", tip], &mut question.start, 1);
                field(
                    ui,
                    ["Validate on", "none, or a second file", "Data that the fit has not seen."],
                    &mut question.second,
                    1,
                );
            }
        }
        if question.kind != Kind::Fit {
            let output = crate::variables::usual(&context.case.checked).into_iter().next().unwrap_or_default();
            let tip = "One to a line: final, max, min, mean, rms, integral, overshoot, rise_time or settling_time of an expression.";
            field(ui, ["Measures", &format!("max({output})"), tip], &mut question.measures, 2);
        }
        ui.add(Button::new(theme::strong("Run the study"))).clicked()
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
                if !found.fitted.is_empty() && ui.button("Put these values in the model").clicked() {
                    context.new_values.clone_from(&found.fitted);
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

fn field(ui: &mut Ui, [name, hint, tip]: [&str; 3], text: &mut String, rows: usize) {
    ui.horizontal_top(|ui| {
        let label = ui.weak(name);
        ui.add_space((72.0 - label.rect.width()).max(0.0));
        let field = if rows > 1 || ["Columns", "Ignore"].contains(&name) {
            TextEdit::multiline(text)
        } else {
            TextEdit::singleline(text)
        };
        let field =
            field.hint_text(egui::RichText::new(hint).italics()).desired_rows(rows).desired_width(f32::INFINITY);
        ui.add(field).accessible_name(name).on_hover_text(tip);
    });
}
