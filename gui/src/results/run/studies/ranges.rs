//! The names that a study varies, each picked from the model's and with a range about its value.

use egui::{ComboBox, ScrollArea, TextEdit, Ui};
use halfarrow_core::tuning::Tunable;
use serde::{Deserialize, Serialize};

use super::form::{LABEL_WIDTH, labelled};
use crate::analyser::Checked;
use crate::results::controls::menu;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Range {
    pub name: String,
    low: String,
    high: String,
    count: String,
    list: String,
    spacing: Spacing,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Spacing {
    #[default]
    Even,
    Logarithmic,
    List,
}

const SPACINGS: [(Spacing, &str); 3] =
    [(Spacing::Even, "even steps"), (Spacing::Logarithmic, "equal ratios"), (Spacing::List, "a list")];

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Values,
    Bounds,
}

impl Range {
    /// From half of the model's value to twice that.
    fn about(name: String, checked: &Checked) -> Self {
        let tunable = checked.tunables.iter().find(|tunable| tunable.name == name);
        let texts = tunable.map(|tunable| {
            let number = tunable.number;
            let mut numbers = if number == 0.0 { [0.0, 0.5, 1.0] } else { [0.5 * number, number, 2.0 * number] };
            numbers.sort_by(f64::total_cmp);
            numbers.map(|number| Tunable { number, ..tunable.clone() }.text())
        });
        let list = texts.as_ref().map(|texts| texts.join(", ")).unwrap_or_default();
        let [low, _, high] = texts.unwrap_or_default();
        Self { name, low, high, count: "4".into(), list, spacing: Spacing::Even }
    }

    /// As the command line has it.
    pub fn text(&self, purpose: Purpose) -> String {
        let Self { name, low, high, count, list, .. } = self;
        match self.spacing {
            _ if purpose == Purpose::Bounds => format!("{name}={low}:{high}"),
            Spacing::Even => format!("{name}={low}:{high}:{count}"),
            Spacing::Logarithmic => format!("{name}={low}:{high}:{count}:log"),
            Spacing::List => format!("{name}={list}"),
        }
    }

    /// Returns whether it stays.
    fn show(&mut self, ui: &mut Ui, purpose: Purpose) -> bool {
        let Self { name, low, high, count, list, spacing } = self;
        let head = ui.horizontal(|ui| {
            ui.add_space(LABEL_WIDTH);
            let is_removed = ui.small_button("×").accessible_name(format!("Remove {name}")).clicked();
            if purpose == Purpose::Values {
                let shown = SPACINGS.iter().find(|pair| pair.0 == *spacing).map_or("", |pair| pair.1);
                let choices = ComboBox::from_id_salt(&*name).width(100.0).selected_text(shown).show_ui(ui, |ui| {
                    SPACINGS.into_iter().for_each(|(choice, title)| _ = ui.selectable_value(spacing, choice, title));
                });
                choices.response.accessible_name(format!("Spacing of {name}"));
            }
            ui.add(egui::Label::new(crate::theme::strong(name.as_str())).truncate());
            !is_removed
        });
        ui.horizontal(|ui| {
            ui.add_space(LABEL_WIDTH);
            ui.spacing_mut().item_spacing.x = 4.0;
            let field = |ui: &mut Ui, text: &mut String, title: &str, width: f32| {
                let title = format!("{title} of {name}");
                ui.add(TextEdit::singleline(text).desired_width(width)).accessible_name(&title).on_hover_text(title);
            };
            if *spacing == Spacing::List {
                return field(ui, list, "Values", f32::INFINITY);
            }
            let width = 0.5 * (ui.available_width() - if purpose == Purpose::Values { 78.0 } else { 24.0 });
            field(ui, low, "Low end", width);
            ui.weak("to");
            field(ui, high, "High end", width);
            if purpose == Purpose::Values {
                ui.weak("in");
                field(ui, count, "Count", f32::INFINITY);
            }
        });
        head.inner
    }
}

pub fn show(ui: &mut Ui, title: &str, ranges: &mut Vec<Range>, purpose: Purpose, checked: &Checked) {
    labelled(ui, title, |ui| {
        menu(&ui.button("Add a name…"), |ui| {
            let picked = pick_name(ui, checked, |name| ranges.iter().all(|range| range.name != name));
            ranges.extend(picked.map(|name| Range::about(name, checked)));
        });
    });
    ranges.retain_mut(|range| range.show(ui, purpose));
}

/// A menu of all that can be varied and `is_wanted`, with their values. It closes when one is picked.
pub fn pick_name(ui: &mut Ui, checked: &Checked, is_wanted: impl Fn(&str) -> bool) -> Option<String> {
    let numbers = checked.tunables.iter().map(|tunable| (tunable.name.as_str(), tunable.text()));
    let parameters = checked.analysis.graph.parameters.iter().map(|parameter| (parameter.name.as_str(), String::new()));
    let mut seen = std::collections::HashSet::new();
    let names = Vec::from_iter(numbers.chain(parameters).filter(|&(name, _)| seen.insert(name) && is_wanted(name)));
    let mut picked = None;
    ui.set_width(230.0);
    let list = ScrollArea::vertical().min_scrolled_height(240.0).max_height(240.0);
    list.show_rows(ui, ui.spacing().interact_size.y, names.len(), |ui, rows| {
        for (name, value) in &names[rows] {
            let button = egui::Button::new(*name).right_text(egui::RichText::new(value).weak());
            if ui.add(button).accessible_name(format!("Pick {name}")).clicked() {
                picked = Some(name.to_string());
                ui.close();
            }
        }
    });
    picked
}
