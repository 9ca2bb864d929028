//! The panel in which the selection, or else the model as a whole, is typed.

mod element;
mod tables;

use std::sync::Arc;

use egui::{Align, Layout, Ui, vec2};
use halfarrow_core::model::{Model, Value};

use crate::commands::Command;
use crate::document::Document;
use crate::edit::{Part, Selection};
use crate::field::Field;
use crate::study::Checked;
use crate::{problems, theme};

#[derive(Default)]
pub struct Inspector {
    /// The field that is to get the keyboard.
    pub focus: Option<Focus>,
    /// Why the last name that was typed was not taken.
    refusal: Option<String>,
    /// The selection that the fields are for. It counts up, so that a rename keeps the fields and their focus.
    shown: (Selection, u64),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Focus {
    Name,
    Value,
    /// The name in a new row of a table.
    Row(String),
}

/// What the forms read and change.
struct Form<'a> {
    /// As it was at the start of the frame.
    model: Arc<Model>,
    document: &'a mut Document,
    selection: &'a mut Selection,
    checked: Option<&'a Checked>,
    commands: &'a mut Vec<Command>,
    focus: Option<Focus>,
    inspector: &'a mut Inspector,
}

impl Inspector {
    pub fn show(
        &mut self,
        ui: &mut Ui,
        document: &mut Document,
        selection: &mut Selection,
        checked: Option<&Checked>,
        commands: &mut Vec<Command>,
    ) {
        if self.shown.0 != *selection {
            (self.shown.1, self.refusal) = (self.shown.1 + 1, None);
        }
        let (generation, focus) = (self.shown.1, self.focus.take());
        let model = document.model().clone();
        let mut form = Form { model, document, selection, checked, commands, focus, inspector: self };
        egui::ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            ui.push_id(generation, |ui| match form.selection.first().cloned() {
                None => form.whole_model(ui),
                Some(_) if form.selection.len() > 1 => {
                    ui.heading(format!("{} selected", form.selection.len()));
                    Command::Delete.button(ui, true, form.commands);
                }
                Some(Part::Element(name)) => form.element(ui, &name),
                Some(Part::Bond(index)) => form.bond(ui, index),
            });
            form.parameters(ui);
            if form.selection.is_empty() {
                form.inputs(ui);
                form.signals(ui);
                form.run_settings(ui);
            }
        });
        self.shown.0 = selection.clone();
    }
}

impl Form<'_> {
    fn whole_model(&mut self, ui: &mut Ui) {
        let model = self.model.clone();
        ui.heading("Model");
        if let Some(text) = row(ui, "Title", |ui| Field::new(ui, "Title", or_empty(&model.name)).show(ui)) {
            self.document.edit(|model| model.name = filled(text));
        }
        let notes = egui::ScrollArea::vertical().max_height(70.0);
        let field = |ui: &mut Ui| Field::new(ui, "Notes", or_empty(&model.notes)).multiline().hint("Notes").show(ui);
        if let Some(text) = notes.show(ui, field).inner {
            self.document.edit(|model| model.notes = filled(text));
        }
        self.refusal(ui);
    }

    fn bond(&mut self, ui: &mut Ui, index: usize) {
        let Some(bond) = self.model.bonds.get(index).cloned() else { return };
        ui.heading(format!("Bond {}", index + 1));
        let name = Field::new(ui, "Name", or_empty(&bond.name)).hint("to read its e, f and power");
        if let Some(text) = row(ui, "Name", |ui| name.focused_if(self.focus.is_some()).show(ui)) {
            self.document.edit(|model| model.bonds[index].name = filled(text));
        }
        for (title, end, is_tail) in [("From", &bond.from, true), ("To", &bond.to, false)] {
            if let Some(text) = row(ui, title, |ui| Field::new(ui, title, end).show(ui)) {
                self.inspector.refusal =
                    self.document.edit(|model| crate::edit::set_end(model, index, is_tail, &text)).err();
            }
        }
        self.refusal(ui);
        ui.weak("Power is positive along the half arrow. A port is written after its element, as in coil.1.");
        ui.horizontal(|ui| {
            Command::Reverse.button(ui, true, self.commands);
            Command::Delete.button(ui, true, self.commands);
        });
    }

    fn refusal(&self, ui: &mut Ui) {
        if let Some(refusal) = &self.inspector.refusal {
            ui.colored_label(ui.visuals().error_fg_color, refusal);
        }
    }

    /// The problems with one entry of the file, such as `parameters` → `k`.
    fn problems_at(&self, ui: &mut Ui, table: &str, name: &str) {
        let Some(checked) = self.checked else { return };
        for diagnostic in checked.problems() {
            let is_named = table == "elements" && diagnostic.elements.iter().any(|element| element == name);
            if is_named || matches!(&diagnostic.path[..], [first, second, ..] if first == table && second == name) {
                problems::describe(ui, diagnostic);
            }
        }
    }
}

const TITLE_WIDTH: f32 = 66.0;

fn row<T>(ui: &mut Ui, title: &str, contents: impl FnOnce(&mut Ui) -> T) -> T {
    let row = ui.horizontal(|ui| {
        ui.allocate_ui_with_layout(vec2(TITLE_WIDTH, 22.0), Layout::left_to_right(Align::Center), |ui| {
            ui.set_min_width(TITLE_WIDTH);
            ui.weak(title);
        });
        contents(ui)
    });
    row.inner
}

fn section(ui: &mut Ui, title: &str, buttons: impl FnOnce(&mut Ui)) {
    ui.separator();
    ui.horizontal(|ui| {
        ui.label(theme::strong(title));
        ui.with_layout(Layout::right_to_left(Align::Center), buttons);
    });
}

/// The new value, when the field is left with a change. An empty field is no value.
fn value_row(ui: &mut Ui, title: &str, value: Option<&Value>, hint: &str) -> Option<Option<Value>> {
    row(ui, title, |ui| Field::new(ui, title, text_of(value)).hint(hint).show(ui)).map(typed)
}

fn text_of(value: Option<&Value>) -> &str {
    value.map_or("", Value::text)
}

fn typed(text: String) -> Option<Value> {
    filled(text).map(|text| Value::typed(&text))
}

fn filled(text: String) -> Option<String> {
    (!text.is_empty()).then_some(text)
}

fn or_empty(text: &Option<String>) -> &str {
    text.as_deref().unwrap_or_default()
}
