//! The forms for an instance of a component, and for a port.

use egui::Ui;
use halfarrow_core::graph::{ParameterId, Term};
use halfarrow_model::Element;
use halfarrow_model::definition::Definition;
use halfarrow_model::names::qualified;

use super::Focus;
use super::form::{Form, filled, remark, section, text_of, titled, typed};
use super::names::Scope;
use crate::commands::Command;
use crate::field::Field;

impl Form<'_> {
    pub(super) fn instance(&mut self, ui: &mut Ui, name: &str, element: &mut Element) {
        let field = Field::new(ui, "Type", element.component());
        let field = field.tip("A component of this model, a part of the library, or a model file beside this one.");
        let path = ["elements", name, "type"];
        if let Some(text) = self.row(ui, "Type", &path, Scope::Text, field) {
            match self.document.knows_component(&text) {
                true => element.spelling = Element::instance_of(&text).spelling,
                false => {
                    _ = self.attempt(&path, &text, |_| {
                        Err(format!("No component is named {text}, and a file ends in .json."))
                    })
                }
            }
        }
        let scope = self.full_name(name);
        let expansion = self.checked.and_then(|checked| checked.analysis.graph.expansion.as_ref());
        let Some(definition) = expansion.and_then(|all| Some(&all.instances.get(&scope)?.definition)) else { return };
        self.settings(ui, name, &scope, definition, element);
        ports(ui, definition);
        Command::Enter.button(ui, true, self.commands);
        definition.model.notes.iter().for_each(|notes| remark(ui, notes.replace('`', "")));
    }

    fn settings(&mut self, ui: &mut Ui, name: &str, scope: &str, definition: &Definition, element: &mut Element) {
        let offered = definition.settings();
        // One of an inner instance, or one that is a slip, is shown so that it can be cleared.
        let others = element.set.keys().filter(|key| offered.iter().all(|setting| setting.name != *key));
        let others = Vec::from_iter(others.map(|key| (key.clone(), None)));
        for (index, (key, setting)) in
            offered.iter().map(|setting| (setting.name.to_owned(), Some(setting))).chain(others).enumerate()
        {
            let is_input = setting.is_none_or(|setting| setting.is_input);
            let unit = self.analysis().and_then(|(graph, units)| {
                let id = graph.parameters.iter().position(|known| known.name == qualified(scope, &key))?;
                units.of_term(graph, &Term::Parameter(ParameterId(id)))
            });
            let unit = setting.and_then(|setting| setting.unit).map(halfarrow_draw::diagram::typeset_caption).or(unit);
            let default = setting.and_then(|setting| setting.default).map(|value| value.text());
            let field = Field::new(ui, &key, text_of(element.set.get(&key))).unit(unit);
            let field = field.hint(default.unwrap_or(if is_input { "an input, or a signal" } else { "a symbol" }));
            let field = field.tip(setting.and_then(|setting| setting.notes).unwrap_or_default());
            let field = field.focused_if(index == 0 && self.focus == Some(Focus::Value));
            let reads = if is_input { Scope::Anything } else { Scope::Parameters };
            match self.row(ui, &key, &["elements", name, "set", &key], reads, field).map(typed) {
                Some(Some(value)) => _ = element.set.insert(key, value),
                Some(None) => _ = element.set.shift_remove(&key),
                None => {}
            }
        }
    }

    /// For an open instance whose component cannot be changed.
    pub(super) fn data_sheet(&self, ui: &mut Ui) {
        let definition = self.document.definition();
        let given = self.document.inside().given();
        self.model.name.iter().for_each(|name| _ = ui.heading(name));
        self.model.notes.iter().for_each(|notes| _ = ui.label(notes.replace('`', "")));
        for (index, setting) in definition.settings().into_iter().enumerate() {
            if index == 0 {
                section(ui, "Values of this instance", |_| {});
            }
            let value = given.get(setting.name).copied().or(setting.default).map_or("no value", |value| value.text());
            titled(ui, setting.name, |ui| ui.horizontal(|ui| ui.label(value)).inner)
                .on_hover_text(setting.notes.unwrap_or(value));
        }
        ports(ui, &definition);
    }

    pub(super) fn port(&mut self, ui: &mut Ui, name: &str, element: &mut Element) {
        let law = element.law.join("; ");
        let field = Field::new(ui, "If open", &law).hint("e = 0, or f = 0");
        let field = field.tip("What holds where an instance has no bond on this port. With no law it needs one.");
        if let Some(text) = self.row(ui, "If open", &["elements", name, "law"], Scope::Anything, field) {
            element.law = filled(text).into_iter().collect();
        }
    }
}

fn ports(ui: &mut Ui, definition: &Definition) {
    for (index, port) in definition.ports().into_iter().enumerate() {
        if index == 0 {
            section(ui, "Ports", |_| {});
        }
        let way = if port.is_inward { "In" } else { "Out" };
        titled(ui, port.name, |ui| remark(ui, format!("{way}. {}", port.notes.unwrap_or_default().replace('`', ""))));
    }
}
