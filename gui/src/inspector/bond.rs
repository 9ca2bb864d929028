//! The form for one bond.

use egui::Ui;
use halfarrow_core::graph::{Role, Variable};
use halfarrow_model::edit;

use super::form::{Form, filled, meaning, or_empty, remark, titled};
use super::names::Scope;
use crate::commands::Command;
use crate::field::Field;

impl Form<'_> {
    pub(super) fn bond(&mut self, ui: &mut Ui, index: usize) {
        let Some(bond) = self.model.bonds.get(index).cloned() else { return };
        let place = index.to_string();
        ui.heading(format!("Bond {}", index + 1));
        let name = Field::new(ui, "Name", or_empty(&bond.name)).hint("to read its e, f and power");
        let name = name.focused_if(matches!(self.focus, Some(super::Focus::Name | super::Focus::Value)));
        let path = ["bonds", &place, "name"];
        if let Some(text) = self.row(ui, "Name", &path, Scope::Text, name) {
            self.attempt(&path, &text, |model| edit::name_bond(model, index, filled(text.clone())));
        }
        for (title, key, end) in [("From", "from", &bond.from), ("To", "to", &bond.to)] {
            let path = ["bonds", &place, key];
            let field = Field::new(ui, title, end).tip("An element. A port is written after it, as in coil.1.");
            if let Some(text) = self.row(ui, title, &path, Scope::Elements, field) {
                self.attempt(&path, &text, |model| edit::set_end(model, index, key == "from", &text));
            }
        }
        self.faults_at(ui, &["bonds", &place]);
        for (title, role) in [("Effort", Role::Effort), ("Flow", Role::Flow)] {
            if let Some(text) = self.meaning_on_bond(index, role) {
                titled(ui, title, |ui| ui.horizontal(|ui| ui.label(text)));
            }
        }
        remark(ui, "Power is positive along the half arrow. A port is written after its element, as in coil.1.");
        ui.horizontal(|ui| {
            Command::Reverse.button(ui, true, self.commands);
            Command::Delete.button(ui, true, self.commands);
        });
    }

    /// `None` while the bond's domain is not known.
    fn meaning_on_bond(&self, index: usize, role: Role) -> Option<String> {
        let (graph, units) = self.analysis()?;
        let bond =
            graph.written_bond(index, &self.document.inside().scope()).filter(|&id| graph[id].domain.is_some())?;
        let element = graph[bond].to;
        let variable = Variable { element, role, port: graph[element].ports.iter().position(|&port| port == bond)? };
        Some(meaning(units.describe_variable(graph, variable), units.due_to_variable(graph, variable)))
    }
}
