//! The panel in which the selection, or else the model as a whole, is typed.

mod bond;
mod element;
mod events;
pub mod form;
mod instance;
mod matrix;
mod names;
mod node;
mod points;
mod run;
mod schematic;
mod signals;
mod table;
mod waveform;
mod whole;

use std::collections::HashSet;

use egui::{Button, ScrollArea, Ui};
use form::{Form, Refusal};
use halfarrow_model::diagnostic::Diagnostic;
use halfarrow_model::edit::{Part, Selection};

use crate::analyser::Checked;
use crate::commands::Command;
use crate::document::Document;
use crate::field::Field;
use crate::{problems, theme};

#[derive(Default)]
pub struct Inspector {
    /// The field that is to get the keyboard.
    pub focus: Option<Focus>,
    page: Page,
    refusal: Option<Refusal>,
    /// The rows whose details are shown, by table and name.
    unfolded: HashSet<(String, String)>,
    /// The selection that the fields are for. It counts up, so that a rename keeps the fields and their focus.
    shown: (Selection, u64),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Focus {
    Name,
    Value,
    /// The first field at this place in the file.
    Path(Vec<String>),
}

/// What is shown while nothing is selected.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
enum Page {
    #[default]
    Model,
    Signals,
    Events,
    Run,
}

impl Page {
    const ALL: [(Self, &str, &str); 4] = [
        (Self::Model, "Model", "Title, notes and parameters"),
        (Self::Signals, "Signals", "Inputs and signals"),
        (Self::Events, "Events", "Events and assumptions"),
        (Self::Run, "Run", "Run settings"),
    ];

    /// The one that has the field at a place in the file.
    fn of(path: &[String]) -> Option<Self> {
        match path.first()?.as_str() {
            "parameters" | "components" => Some(Self::Model),
            "inputs" | "signals" => Some(Self::Signals),
            "events" | "assumptions" => Some(Self::Events),
            "simulation" => Some(Self::Run),
            _ => None,
        }
    }
}

impl Inspector {
    /// Whether one of its fields is asked for.
    pub fn is_called_for(&self, context: &egui::Context) -> bool {
        self.focus.is_some() || problems::is_any_pointed(context)
    }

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
        let model = document.model().clone();
        let wrong_settings = run::faults(&model.simulation);
        let problems = checked.into_iter().flat_map(Checked::problems);
        let problems = Vec::from_iter(problems.filter_map(|fault| document.inside().localized(fault)));
        let faults: Vec<&Diagnostic> = problems.iter().chain(&wrong_settings).collect();
        let is_inside = document.inside().definition().is_some();
        let can_edit = document.inside().can_edit();
        let page = selection.is_empty().then_some(self.page);
        let chosen = tabs(ui, page, &faults);

        let generation = self.shown.1;
        let focus = self.focus.take();
        let mut form =
            Form { model, document, selection, checked, commands, focus, faults, typed_in: 0, inspector: self };
        ScrollArea::vertical().id_salt(page).auto_shrink(false).show(ui, |ui| {
            if page == Some(Page::Model) && !can_edit {
                form.data_sheet(ui);
            } else {
                ui.push_id(generation, |ui| ui.add_enabled_ui(can_edit, |ui| form.page(ui, page, is_inside)));
            }
        });
        self.shown.0 = selection.clone();

        // The page is changed last, when the field that was being typed in has handed over its text.
        let pointed = problems::take_pointed(ui.ctx());
        if let Some(page) = chosen.or_else(|| Page::of(pointed.as_ref()?)) {
            if let Some([table, name, ..]) = pointed.as_deref() {
                self.unfolded.insert((table.clone(), name.clone()));
            }
            (self.page, self.focus) = (page, pointed.map(Focus::Path));
            selection.clear();
            ui.ctx().request_repaint();
        }
    }
}

/// Each says how many errors its page has.
fn tabs(ui: &mut Ui, shown: Option<Page>, faults: &[&Diagnostic]) -> Option<Page> {
    let mut chosen = None;
    ui.horizontal_wrapped(|ui| {
        ui.spacing_mut().item_spacing.x = 2.0;
        for (page, title, contents) in Page::ALL {
            let errors = faults.iter().filter(|fault| fault.is_error() && Page::of(&fault.path) == Some(page)).count();
            let mut atoms = egui::Atoms::new(theme::strong(title));
            if errors > 0 {
                atoms.push_right(theme::strong(errors.to_string()).color(ui.visuals().error_fg_color));
            }
            if ui
                .add(Button::selectable(shown == Some(page), atoms))
                .accessible_name(contents)
                .on_hover_text(contents)
                .clicked()
            {
                chosen = Some(page);
            }
        }
    });
    ui.separator();
    chosen
}

impl Form<'_> {
    fn page(&mut self, ui: &mut Ui, page: Option<Page>, is_inside: bool) {
        match page {
            Some(Page::Model) => self.whole_model(ui),
            Some(Page::Signals) => self.signal_page(ui),
            Some(Page::Events) => self.event_page(ui),
            Some(Page::Run) if is_inside => {
                _ = ui.weak("A run is of the whole model. Close the component to set it up.")
            }
            Some(Page::Run) => self.run_settings(ui),
            None => self.selected(ui),
        }
    }

    fn selected(&mut self, ui: &mut Ui) {
        match self.selection.first().cloned() {
            Some(Part::Element(name)) if self.selection.len() == 1 && self.model.elements.contains_key(&name) => {
                self.element(ui, &name)
            }
            Some(part @ (Part::Element(_) | Part::SchematicWire(_))) if self.selection.len() == 1 => {
                self.connector(ui, &part)
            }
            Some(Part::Picture(_)) if self.selection.len() == 1 => {
                ui.heading("Picture");
                form::remark(ui, "It is saved in the model, and is no part of the physics.");
                Command::Delete.button(ui, true, self.commands);
            }
            Some(Part::Bond(index)) if self.selection.len() == 1 => self.bond(ui, index),
            Some(Part::Note(index)) if self.selection.len() == 1 => self.note(ui, index),
            Some(Part::Signal(key)) if self.selection.len() == 1 => self.node(ui, &key),
            Some(Part::Wire(index)) if self.selection.len() == 1 => self.wire(ui, index),
            _ => {
                ui.heading(format!("{} selected", self.selection.len()));
                self.shared_domain(ui);
                Command::Canvas(crate::commands::Action::Group).button(ui, true, self.commands);
                Command::Delete.button(ui, true, self.commands);
                let names = Vec::from_iter(self.selection.iter().filter_map(|part| match part {
                    Part::Element(name) if self.model.elements.contains_key(name) => Some(name.clone()),
                    _ => None,
                }));
                self.element_values(ui, &names);
            }
        }
        self.parameters(ui);
    }

    fn note(&mut self, ui: &mut Ui, index: usize) {
        let Some(note) = self.model.layout.notes.get(index).cloned() else { return };
        ui.heading("Note");
        // An empty note could not be seen, or selected again.
        if let Some(text) = Field::new(ui, "Text", &note.text).multiline().show(ui).filter(|text| !text.is_empty()) {
            self.document.edit(|model| model.layout.notes[index].text = text);
        }
        Command::Delete.button(ui, true, self.commands);
    }
}
