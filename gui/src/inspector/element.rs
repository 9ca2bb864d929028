//! The form for one element.

use egui::{ComboBox, Ui};
use halfarrow_core::graph::Kind;
use halfarrow_core::model::{Bond, Element, Model};
use halfarrow_core::units::Domain;

use super::{Focus, Form, filled, or_empty, row, text_of, typed, value_row};
use crate::edit::{self, Part};
use crate::field::Field;
use crate::palette;

impl Form<'_> {
    pub(super) fn element(&mut self, ui: &mut Ui, name: &str) {
        let Some(before) = self.model.elements.get(name).cloned() else { return };
        let mut element = before.clone();
        let entry = palette::entry(element.kind);
        ui.heading(entry.title);
        ui.weak(entry.law);

        let has_value = !element.kind.is_junction();
        let is_focused = self.focus == Some(Focus::Name) || (self.focus == Some(Focus::Value) && !has_value);
        let new_name = row(ui, "Name", |ui| Field::new(ui, "Name", name).focused_if(is_focused).show(ui));
        self.refusal(ui);
        if has_value {
            self.law(ui, name, &mut element);
        }
        ui.push_id("problems", |ui| self.problems_at(ui, "elements", name));
        initial_values(ui, &self.model, name, &mut element);
        kind_and_domain(ui, &mut element);
        if let Some(text) =
            row(ui, "Notes", |ui| Field::new(ui, "Notes", or_empty(&element.notes)).multiline().show(ui))
        {
            element.notes = filled(text);
        }

        if element != before {
            self.document.edit(|model| model.elements[name] = element);
        }
        if let Some(new_name) = new_name.filter(|new_name| new_name != name) {
            self.inspector.refusal = self.document.edit(|model| edit::rename_element(model, name, &new_name)).err();
            if self.inspector.refusal.is_none() {
                *self.selection = [Part::Element(new_name)].into();
            }
        }
    }

    /// A value, a law and an energy are three ways to say one thing, so typing one clears the others.
    fn law(&mut self, ui: &mut Ui, name: &str, element: &mut Element) {
        let wants_focus = self.focus == Some(Focus::Value);
        let kind = element.kind;
        if kind != Kind::IC {
            let hint = if kind.is_source() { "an input, or 12 V, sin(t)" } else { "a symbol, or 2.5, 1/k" };
            let field = Field::new(ui, "Value", text_of(element.value.as_ref())).hint(hint).focused_if(wants_focus);
            if let Some(text) = row(ui, "Value", |ui| field.show(ui)) {
                element.value = typed(text);
                if element.value.is_some() {
                    (element.law, element.energy) = (vec![], None);
                }
            }
            row(ui, "", |ui| {
                ui.add(egui::Label::new(egui::RichText::new(self.meaning(name)).small().weak()).truncate())
            });
        }
        if matches!(kind, Kind::R | Kind::C | Kind::I) || !element.law.is_empty() {
            let hint = match kind {
                Kind::C => "e = k*q + k3*q^3",
                Kind::I => "f = p/m",
                _ => "f = k*sqrt(e)",
            };
            let laws = element.law.join("; ");
            if let Some(text) = row(ui, "or law", |ui| Field::new(ui, "Law", &laws).hint(hint).show(ui)) {
                element.law = text.split(';').filter_map(|law| filled(law.trim().to_owned())).collect();
                if !element.law.is_empty() {
                    (element.value, element.energy) = (None, None);
                }
            }
        }
        if kind.is_store() {
            let (title, hint) = match kind {
                Kind::C => ("or energy", "k*q^2/2"),
                Kind::I => ("or energy", "p^2/(2*m)"),
                _ => ("Energy", "p1^2/(2*L) + k*q2^2/2"),
            };
            let field = Field::new(ui, "Energy", text_of(element.energy.as_ref())).hint(hint);
            if let Some(text) = row(ui, title, |ui| field.focused_if(wants_focus && kind == Kind::IC).show(ui)) {
                element.energy = typed(text);
                if element.energy.is_some() {
                    (element.value, element.law) = (None, vec![]);
                }
            }
        }
    }

    /// "compliance, m/N"
    fn meaning(&self, name: &str) -> String {
        let Some(analysis) = self.checked.map(|checked| &checked.analysis) else { return String::new() };
        let graph = &analysis.graph;
        let Some(id) = graph.element_ids().find(|&id| graph[id].name == name) else { return String::new() };
        let meaning = analysis.units.describe_value(graph, id);
        let unit = analysis.units.of_value(graph, id).filter(|unit| !unit.is_empty());
        unit.map_or_else(|| meaning.to_owned(), |unit| format!("{meaning}, {unit}"))
    }
}

fn initial_values(ui: &mut Ui, model: &Model, name: &str, element: &mut Element) {
    let mut variables: Vec<String> = match element.kind {
        Kind::C => vec!["q".into(), "e".into()],
        Kind::I => vec!["p".into(), "f".into()],
        Kind::One => vec!["q".into()],
        Kind::Zero => vec!["p".into()],
        Kind::IC => {
            let ends = model.bonds.iter().flat_map(|bond| [&bond.from, &bond.to]);
            let ports = ends.filter(|end| Bond::split_end(end).0 == name).count();
            (1..=ports).flat_map(|port| [format!("p{port}"), format!("q{port}")]).collect()
        }
        _ => vec![],
    };
    let unusual: Vec<String> = element.initial.keys().filter(|key| !variables.contains(key)).cloned().collect();
    variables.extend(unusual);
    for variable in variables {
        let hint = if element.initial.is_empty() { "at rest" } else { "" };
        match value_row(ui, &format!("Initial {variable}"), element.initial.get(&variable), hint) {
            Some(Some(value)) => {
                if element.kind != Kind::IC {
                    element.initial.clear();
                }
                element.initial.insert(variable, value);
            }
            Some(None) => _ = element.initial.shift_remove(&variable),
            None => {}
        }
    }
}

fn kind_and_domain(ui: &mut Ui, element: &mut Element) {
    let mut kind = element.kind;
    row(ui, "Type", |ui| {
        let choices =
            ComboBox::from_id_salt("type").width(ui.available_width()).height(400.0).selected_text(kind.name());
        let list = |ui: &mut Ui| {
            for entry in &palette::ENTRIES {
                ui.selectable_value(&mut kind, entry.kind, format!("{}  {}", entry.kind.name(), entry.title));
            }
        };
        choices.show_ui(ui, list).response.accessible_name("Type")
    });
    if kind != element.kind {
        edit::set_kind(element, kind);
    }
    row(ui, "Domain", |ui| {
        let name = |domain: Option<Domain>| domain.map_or("inferred", Domain::name);
        let choices = ComboBox::from_id_salt("domain").width(ui.available_width()).height(400.0);
        let choices = choices.selected_text(name(element.domain));
        let list = |ui: &mut Ui| {
            for domain in [None].into_iter().chain(Domain::ALL.map(Some)) {
                ui.selectable_value(&mut element.domain, domain, name(domain));
            }
        };
        choices.show_ui(ui, list).response.accessible_name("Domain")
    });
}
