//! The form of a study. Names are picked from the model's, and what was picked can still be edited as text.

use egui::{Button, ComboBox, TextEdit, Ui};
use halfarrow_core::system::At;
use halfarrow_sim::study::Sense;
use halfarrow_sim::{Statistic, rounded};

use super::ranges::{self, Purpose, pick_name};
use super::work::{Drawn, Kind, Question};
use crate::analyser::Checked;
use crate::results::controls::menu;
use crate::{theme, variables};

pub const LABEL_WIDTH: f32 = 80.0;
const MEASURES_TIP: &str =
    "One to a line. After the expression may come from=, to=, target=, band=, n= or fundamental=.";

impl Question {
    /// Returns whether it is to be run.
    pub fn form(&mut self, ui: &mut Ui, checked: &Checked) -> bool {
        ui.horizontal_wrapped(|ui| choices(ui, &mut self.kind, &Kind::ALL));
        let output = self.plotted.outputs.first().cloned().unwrap_or_default();
        match self.kind {
            Kind::Sweep => self.sweep_fields(ui, checked),
            Kind::MonteCarlo => {
                let tip = "One to a line. A value is uniform within ± this; with : 3sigma after it, it is normal.";
                lines(ui, ["Tolerances", "NAME = 5 %", tip], &mut self.tolerances, |ui| {
                    pick_name(ui, checked, |_| true).map(|name| format!("{name} = 5 %"))
                });
                field(ui, ["Runs", "1000", "How many draws."], TextEdit::singleline(&mut self.runs));
                field(ui, ["Seed", "0", "Another seed gives other draws."], TextEdit::singleline(&mut self.seed));
            }
            Kind::Sensitivity => {
                let texts = ["Parameters", "all", "One to a line."];
                lines(ui, texts, &mut self.parameters, |ui| pick_name(ui, checked, |_| true));
            }
            Kind::Optimize => self.optimize_fields(ui, checked, &output),
            Kind::Fit => self.fit_fields(ui, checked),
        }
        if self.kind != Kind::Fit {
            let is_needed = self.kind != Kind::Optimize && (self.kind != Kind::Sweep || self.drawn == Drawn::Measures);
            let hint = format!("{}max({output})", if is_needed { "" } else { "none, or " });
            lines(ui, ["Measures", &hint, MEASURES_TIP], &mut self.measures, |ui| pick_measure(ui, checked));
            self.stop_fields(ui, checked);
        }
        ui.add(Button::new(theme::strong("Run the study"))).clicked()
    }

    fn sweep_fields(&mut self, ui: &mut Ui, checked: &Checked) {
        ranges::show(ui, "Vary", &mut self.ranges, Purpose::Values, checked);
        let texts = ["Cases", "none, or a CSV file", "A column for each name, and a row for each run."];
        field(ui, texts, TextEdit::singleline(&mut self.cases));
        labelled(ui, "Draw", |ui| choices(ui, &mut self.drawn, &Drawn::ALL));
        if self.drawn == Drawn::Bode {
            let inputs =
                checked.analysis.graph.inputs.iter().map(|input| (Some(input.name.clone()), input.name.clone()));
            let inputs = Vec::from_iter(inputs);
            if inputs.iter().all(|input| input.0 != self.input) {
                self.input = checked.offer.pairs.first().map(|(input, _)| input.clone());
            }
            combo(ui, "Input", &mut self.input, inputs);
            let points = [None, Some(At::Initial), Some(At::Steady), Some(At::Periodic)];
            let titled = points.map(|point| (point, point.map_or("no operating point".into(), At::place)));
            combo(ui, "About", &mut self.at, titled.into());
        }
        if self.drawn != Drawn::Measures {
            let hint = self.usual_outputs().join(", ");
            lines(ui, ["Outputs", &hint, "One to a line. With none, those of the plot."], &mut self.outputs, |ui| {
                variables::picker(ui, checked, &[])
            });
        }
    }

    fn optimize_fields(&mut self, ui: &mut Ui, checked: &Checked, output: &str) {
        ranges::show(ui, "Free", &mut self.bounds, Purpose::Bounds, checked);
        let senses = [(Sense::Minimize, "Minimize"), (Sense::Maximize, "Maximize")];
        labelled(ui, "Goal", |ui| choices(ui, &mut self.sense, &senses));
        let texts = ["Objective", &format!("settling_time({output})"), "The measure to make least or greatest."];
        let picked = picking(ui, texts, TextEdit::singleline(&mut self.objective), |ui| pick_measure(ui, checked));
        if let Some(measure) = picked {
            self.objective = measure;
        }
        let tip = "One to a line: a measure, <= or >=, and its limit.";
        lines(ui, ["Subject to", &format!("none, or max({output}) <= 1"), tip], &mut self.constraints, |ui| {
            pick_measure(ui, checked).map(|measure| measure + " <= ")
        });
    }

    fn fit_fields(&mut self, ui: &mut Ui, checked: &Checked) {
        let tip = "Text or .xlsx, from the model's folder. Its columns are named for t, inputs and outputs.";
        field(ui, ["Data", "measured.csv", tip], TextEdit::singleline(&mut self.data));
        let tip = "One to a line, perhaps with bounds: NAME = LOW : HIGH. With none, the model is only compared.";
        lines(ui, ["Free", "none", tip], &mut self.free, |ui| pick_name(ui, checked, |_| true));
        let tip = "One to a line, for a column that is not named as in the model.";
        field(ui, ["Columns", "as they are named, or x = CH2", tip], TextEdit::multiline(&mut self.columns));
        field(
            ui,
            ["Ignore", "no column", "One to a line, by title or number."],
            TextEdit::multiline(&mut self.ignored),
        );
        let tip = "The time in the data at which the run starts.";
        field(ui, ["Start", "the first row, or 0 with no input", tip], TextEdit::singleline(&mut self.start));
        let texts = ["Validate on", "none, or a second file", "Data that the fit has not seen."];
        field(ui, texts, TextEdit::singleline(&mut self.second));
    }

    fn stop_fields(&mut self, ui: &mut Ui, checked: &Checked) {
        let hint = match (&checked.model.simulation.stop, self.stop_of_plot()) {
            (Some(_), _) => {
                self.plotted.stop.map_or(String::new(), |stop| format!("{} s, as the model", rounded(stop, 4)))
            }
            (None, Some(stop)) => format!("{} s, as the plot", rounded(stop, 4)),
            (None, None) => "chosen to suit every run".into(),
        };
        field(ui, ["Stop time", &hint, "Every run of the study ends here."], TextEdit::singleline(&mut self.stop));
        if checked.model.simulation.stop.is_none() && self.stop.trim().is_empty() {
            labelled(ui, "", |ui| _ = ui.checkbox(&mut self.waits_for_slowest, "Wait for the slowest run"));
        }
    }
}

/// A statistic, and then what it is of.
fn pick_measure(ui: &mut Ui, checked: &Checked) -> Option<String> {
    let id = egui::Id::unique("statistic of a study");
    let mut chosen = ui.data(|data| data.get_temp(id)).unwrap_or("max");
    let both = ui.horizontal_top(|ui| {
        ui.vertical(|ui| Statistic::ALL.iter().for_each(|&(name, _)| _ = ui.radio_value(&mut chosen, name, name)));
        ui.vertical(|ui| variables::picker(ui, checked, &[])).inner
    });
    ui.data_mut(|data| data.insert_temp(id, chosen));
    both.inner.map(|output| format!("{chosen}({output})"))
}

pub fn labelled(ui: &mut Ui, name: &str, contents: impl FnOnce(&mut Ui)) {
    ui.horizontal_top(|ui| {
        let size = egui::vec2(LABEL_WIDTH - ui.spacing().item_spacing.x, ui.spacing().interact_size.y);
        ui.allocate_ui_with_layout(size, egui::Layout::left_to_right(egui::Align::Center), |ui| {
            ui.set_min_size(size);
            ui.weak(name);
        });
        contents(ui);
    });
}

fn choices<T: Copy + PartialEq>(ui: &mut Ui, chosen: &mut T, entries: &[(T, &str)]) {
    ui.spacing_mut().item_spacing.x = 1.0;
    ui.spacing_mut().button_padding.x = 4.0;
    entries.iter().for_each(|&(entry, title)| _ = ui.selectable_value(chosen, entry, title));
}

fn combo<T: PartialEq>(ui: &mut Ui, name: &str, chosen: &mut T, entries: Vec<(T, String)>) {
    let shown = entries.iter().find(|entry| entry.0 == *chosen).map(|entry| entry.1.clone()).unwrap_or_default();
    labelled(ui, name, |ui| {
        let list = ComboBox::from_id_salt(name).width(ui.available_width()).truncate().selected_text(shown);
        let add =
            |ui: &mut Ui| entries.into_iter().for_each(|(entry, title)| _ = ui.selectable_value(chosen, entry, title));
        list.show_ui(ui, add).response.accessible_name(name);
    });
}

fn field(ui: &mut Ui, texts: [&str; 3], edit: TextEdit) {
    labelled(ui, texts[0], |ui| text_edit(ui, texts, edit.desired_width(f32::INFINITY)));
}

fn text_edit(ui: &mut Ui, [name, hint, tip]: [&str; 3], edit: TextEdit) {
    ui.add(edit.hint_text(egui::RichText::new(hint).italics()).desired_rows(1))
        .accessible_name(name)
        .on_hover_text(tip);
}

/// A field with a button beside it, whose menu is `pick`. Returns what was picked.
fn picking(
    ui: &mut Ui,
    texts: [&str; 3],
    edit: TextEdit,
    pick: impl FnOnce(&mut Ui) -> Option<String>,
) -> Option<String> {
    let mut picked = None;
    labelled(ui, texts[0], |ui| {
        ui.spacing_mut().item_spacing.x = 4.0;
        text_edit(ui, texts, edit.desired_width(ui.available_width() - 32.0));
        let name = format!("Pick for {}", texts[0]);
        menu(&ui.button("+").accessible_name(&name).on_hover_text("Pick from the model"), |ui| {
            picked = pick(ui).inspect(|_| ui.close());
        });
    });
    picked
}

/// The same where what is picked becomes one more line.
fn lines(ui: &mut Ui, texts: [&str; 3], text: &mut String, pick: impl FnOnce(&mut Ui) -> Option<String>) {
    if let Some(line) = picking(ui, texts, TextEdit::multiline(text), pick) {
        *text = format!("{}\n{line}", text.trim()).trim_start().into();
    }
}
