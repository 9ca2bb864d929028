//! What all the inspector's forms are made of: a field at a place in the file, with the faults of that place under it.

use std::sync::Arc;

use egui::{Align, ComboBox, Layout, Ui, vec2};
use halfarrow_core::graph::{ElementId, Graph};
use halfarrow_core::units::Units;
use halfarrow_model::diagnostic::{Code, Diagnostic, Span};
use halfarrow_model::edit::Selection;
use halfarrow_model::names::qualified;
use halfarrow_model::{Model, Value, edit};
use halfarrow_symbolic::normal_name;

use super::names::{Scope, suggestions};
use super::{Focus, Inspector};
use crate::analyser::Checked;
use crate::commands::Command;
use crate::document::Document;
use crate::field::Field;
use crate::{problems, theme};

pub const TITLE_WIDTH: f32 = 78.0;

/// What the forms read and change.
pub struct Form<'a> {
    /// As it was at the start of the frame.
    pub model: Arc<Model>,
    pub document: &'a mut Document,
    pub selection: &'a mut Selection,
    pub checked: Option<&'a Checked>,
    pub commands: &'a mut Vec<Command>,
    pub focus: Option<Focus>,
    /// Those that are not shown yet.
    pub faults: Vec<&'a Diagnostic>,
    /// How many of the fields so far have the keyboard.
    pub typed_in: usize,
    pub inspector: &'a mut Inspector,
}

/// Text that the model cannot hold. It stays in its field, to be mended.
#[derive(Clone)]
pub struct Refusal {
    path: Vec<String>,
    text: String,
    why: String,
}

impl<'a> Form<'a> {
    /// A field with a title before it and its faults under it.
    pub fn row(&mut self, ui: &mut Ui, title: &str, path: &[&str], scope: Scope, field: Field) -> Option<String> {
        let typed = titled(ui, title, |ui| self.field(ui, path, scope, field));
        self.faults_at(ui, path);
        typed
    }

    pub fn notes(&mut self, ui: &mut Ui, path: &[&str], notes: &mut Option<String>) {
        let field = Field::new(ui, "Notes", or_empty(notes)).multiline();
        if let Some(text) = self.row(ui, "Notes", &[path, &["notes"]].concat(), Scope::Text, field) {
            *notes = filled(text);
        }
    }

    /// The new text, when the field is left with a change.
    pub fn field(&mut self, ui: &mut Ui, path: &[&str], scope: Scope, field: Field) -> Option<String> {
        let model = self.model.clone();
        let analysis = self.analysis();
        let instance = self.document.inside().scope();
        let suggest = |query: &egui::CompletionQuery| suggestions(query, scope, (&model, &instance), analysis);
        let refusal = self.inspector.refusal.clone().filter(|refusal| refusal.path == path);
        let is_wanted = |focus: &mut Focus| matches!(focus, Focus::Path(wanted) if is_within(wanted, path) || is_within(path, wanted));
        let mut field = field.focused_if(self.focus.take_if(is_wanted).is_some());
        if scope != Scope::Text {
            field.suggest = Some(&suggest);
        }
        if let Some(refusal) = &refusal {
            (field.text, field.fault) = (&refusal.text, Some((ui.visuals().error_fg_color, None)));
        } else if let Some(fault) = self.faults.iter().find(|fault| is_within(&fault.path, path) && !is_blank(fault)) {
            let bytes = self.bytes_at_fault(fault).filter(|_| fault.path.get(path.len()).is_none_or(|key| key == "0"));
            field.fault = Some((problems::colour(ui, fault), bytes));
        }
        let id = field.id;
        let typed = field.show(ui);
        let response = ui.ctx().read_response(id);
        self.typed_in += usize::from(ui.memory(|memory| memory.has_focus(id)));
        let is_given_up =
            response.is_some_and(|field| field.lost_focus()) && ui.input(|input| input.key_pressed(egui::Key::Escape));
        if refusal.is_some() && (typed.is_some() || is_given_up) {
            self.inspector.refusal = None;
        }
        typed
    }

    /// Makes a change that may be refused, and returns whether it was made.
    pub fn attempt(
        &mut self,
        path: &[&str],
        text: &str,
        change: impl FnOnce(&mut Model) -> Result<(), String>,
    ) -> bool {
        let outcome = self.document.edit(change);
        self.refuse(path, text, outcome)
    }

    /// Keeps the text of a change that failed in its field, and returns whether it succeeded.
    pub fn refuse(&mut self, path: &[&str], text: &str, outcome: Result<(), String>) -> bool {
        let path = path.iter().map(|&key| key.to_owned()).collect();
        self.inspector.refusal = outcome.err().map(|why| Refusal { path, text: text.into(), why });
        self.inspector.refusal.is_none()
    }

    /// Shows the faults at or within a place in the file, less those that a field has shown.
    pub fn faults_at(&mut self, ui: &mut Ui, path: &[&str]) {
        if let Some(refusal) = self.inspector.refusal.as_ref().filter(|refusal| refusal.path == path) {
            ui.colored_label(ui.visuals().error_fg_color, &refusal.why);
        }
        let name = match path {
            ["parameters" | "inputs", name] => Some(name),
            ["elements", name, "value" | "inverse"] if !edit::has_symbol(&self.model, name) => Some(name),
            _ => None,
        };
        if let Some(value) = name.and_then(|name| self.document.inside().given().get(name).map(|value| value.text())) {
            remark(ui, format!("The open instance has {value} in place of this default."));
        }
        self.faults_where(ui, |fault| is_within(&fault.path, path));
    }

    pub fn faults_where(&mut self, ui: &mut Ui, is_meant: impl Fn(&Diagnostic) -> bool) {
        const MOST: usize = 4;
        let faults: Vec<&Diagnostic> = self.faults.extract_if(.., |fault| is_meant(fault)).collect();
        for fault in faults.into_iter().take(MOST) {
            if is_blank(fault) {
                problems::mention(ui, fault);
            } else if problems::beside_field(ui, fault).clicked() && fault.elements.len() > 1 {
                problems::select(ui, fault, self.selection);
            }
            if let Some(name) = self.undeclared(fault)
                && ui.button(format!("Add {name} as a parameter")).clicked()
            {
                self.document.edit(|model| _ = model.parameters.entry(name.clone()).or_default());
                self.focus_next(ui, &["parameters", &name]);
            }
        }
    }

    /// The name that an expression reads and nothing declares.
    fn undeclared(&self, fault: &Diagnostic) -> Option<String> {
        let bytes = self.bytes_at_fault(fault).filter(|_| fault.code == Code::UnknownName)?;
        let [table, name, key, ..] = &fault.path[..] else { return None };
        let element = self.model.elements.get(name).filter(|_| table == "elements")?;
        let text = match (key.as_str(), fault.path.get(3)) {
            ("value" | "inverse", _) => element.value.as_ref()?.text(),
            ("energy", _) => element.energy.as_ref()?.text(),
            ("law", index) => element.law.get(index.map_or(Some(0), |index| index.parse().ok())?)?,
            (_, variable) => element.initial.get(variable?)?.text(),
        };
        let (name, _) = halfarrow_symbolic::names_in(text).into_iter().find(|(_, span)| *span == bytes)?;
        (edit::check_name(&name).is_ok() && !edit::has_symbol(&self.model, &name)).then_some(name)
    }

    /// `None` if the text has changed since it was checked.
    fn bytes_at_fault(&self, fault: &Diagnostic) -> Option<std::ops::Range<usize>> {
        let Some(Span::Text(bytes)) = &fault.span else { return None };
        (self.checked?.revision == self.document.physics().0).then(|| bytes.clone())
    }

    /// Gives the keyboard, on the next frame, to the field at a place in the file.
    pub fn focus_next(&mut self, ui: &Ui, path: &[&str]) {
        self.inspector.focus = Some(Focus::Path(path.iter().map(|&key| key.to_owned()).collect()));
        ui.ctx().request_repaint();
    }

    pub fn analysis(&self) -> Option<(&'a Graph, &'a Units)> {
        self.checked.map(|checked| (&checked.analysis.graph, &checked.analysis.units))
    }

    /// The graph's name for something that is drawn.
    pub fn full_name(&self, name: &str) -> String {
        qualified(&self.document.inside().scope(), &normal_name(name))
    }

    pub fn analysed(&self, element: &str) -> Option<(&'a Graph, &'a Units, ElementId)> {
        let (graph, units) = self.analysis()?;
        let name = self.full_name(element);
        Some((graph, units, graph.element_ids().find(|&id| graph[id].name == name)?))
    }
}

fn is_within(path: &[impl AsRef<str>], place: &[impl AsRef<str>]) -> bool {
    path.len() >= place.len() && path.iter().zip(place).all(|(a, b)| normal_name(a.as_ref()) == normal_name(b.as_ref()))
}

/// What is not typed yet is no mistake.
fn is_blank(fault: &Diagnostic) -> bool {
    fault.code == Code::MissingValue || fault.span == Some(Span::Text(0..0))
}

pub fn titled<T>(ui: &mut Ui, title: &str, contents: impl FnOnce(&mut Ui) -> T) -> T {
    let row = ui.horizontal_top(|ui| {
        ui.allocate_ui_with_layout(vec2(TITLE_WIDTH, 22.0), Layout::left_to_right(Align::Center), |ui| {
            ui.set_min_width(TITLE_WIDTH);
            ui.weak(title);
        });
        contents(ui)
    });
    row.inner
}

pub fn section(ui: &mut Ui, title: &str, buttons: impl FnOnce(&mut Ui)) {
    ui.horizontal(|ui| {
        ui.label(theme::strong(title));
        ui.with_layout(Layout::right_to_left(Align::Center), buttons);
    });
}

pub fn remark(ui: &mut Ui, text: impl Into<String>) {
    ui.add(egui::Label::new(egui::RichText::new(text).small().weak()).wrap());
}

/// A list to choose from, each with the words for it. Returns a choice other than the current one.
pub fn choice<T: PartialEq>(
    ui: &mut Ui,
    (title, tip): (&str, &str),
    current: (T, &str),
    choices: impl IntoIterator<Item = (T, String)>,
) -> Option<T> {
    let list = |ui: &mut Ui| {
        let is_clicked = |(choice, words): &(T, String)| ui.selectable_label(*choice == current.0, words).clicked();
        choices.into_iter().filter(is_clicked).last()
    };
    let shown = titled(ui, title, |ui| {
        let choices = ComboBox::from_id_salt(title).width(ui.available_width()).height(400.0).truncate();
        choices.selected_text(current.1).show_ui(ui, list)
    });
    shown.response.accessible_name(title).on_hover_text(tip);
    shown.inner.flatten().map(|(choice, _)| choice).filter(|choice| *choice != current.0)
}

/// The first of `words` is the default.
pub fn word_choice(ui: &mut Ui, label: (&str, &str), current: Option<&str>, words: &[&str]) -> Option<String> {
    let current = current.unwrap_or(words[0]).to_lowercase();
    choice(ui, label, (current.clone(), &current), words.iter().map(|&word| (word.to_owned(), word.to_owned())))
}

/// "compliance, m/N"
pub fn meaning(word: &str, unit: Option<String>) -> String {
    unit.filter(|unit| !unit.is_empty() && unit != "1")
        .map_or_else(|| word.to_owned(), |unit| format!("{word}, {unit}"))
}

pub fn text_of(value: Option<&Value>) -> &str {
    value.map_or("", Value::text)
}

/// An empty field is no value.
pub fn typed(text: String) -> Option<Value> {
    filled(text).map(|text| Value::typed(&text))
}

pub fn filled(text: String) -> Option<String> {
    (!text.is_empty()).then_some(text)
}

pub fn or_empty(text: &Option<String>) -> &str {
    text.as_deref().unwrap_or_default()
}
