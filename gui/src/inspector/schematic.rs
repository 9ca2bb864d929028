//! The fields that a schematic adds: the names of the nodes at a part or a wire.

use egui::Ui;
use halfarrow_model::edit::{self, Part};

use super::form::{Form, remark};
use super::names::Scope;
use crate::commands::Command;
use crate::field::Field;

impl Form<'_> {
    /// For a wire, a dot or a reference.
    pub(super) fn connector(&mut self, ui: &mut Ui, part: &Part) {
        let network = edit::network_of(&self.model);
        let (title, end) = match part {
            Part::SchematicWire(wire) => ("Wire", network.wires.get(*wire).copied().flatten().map(|ends| ends[0])),
            Part::Element(name) => (network.parts.get(name).map_or("", |it| &it.symbol.title), network.end(name)),
            _ => return,
        };
        ui.heading(title);
        if let Some((part, terminal)) = end {
            let node = &network.nodes[network.parts[part].nodes[terminal]];
            let [(shared, _), _] = node.quantities();
            if node.is_reference {
                remark(ui, format!("The {shared} counts as zero here."));
            } else {
                self.node_name(ui, "Node", &network.end_text((part, terminal)), node, self.focus.is_some());
                let variable = node.junction().shared().map_or("", |role| role.name());
                let name = if node.is_named { &node.name } else { "NAME" };
                remark(ui, format!("With a name, its {shared} is {name}.{variable}."));
            }
        }
        Command::Delete.button(ui, true, self.commands);
    }

    pub(super) fn nodes_of(&mut self, ui: &mut Ui, name: &str) {
        let network = edit::network_of(&self.model);
        let Some((index, _, part)) = network.parts.get_full(name) else { return };
        for (terminal, (title, &node)) in part.symbol.terminals.keys().zip(&part.nodes).enumerate() {
            if !network.nodes[node].is_reference && !part.nodes[..terminal].contains(&node) {
                let title =
                    if part.nodes.iter().all(|&it| it == node) { "Node".into() } else { format!("Node at {title}") };
                self.node_name(ui, &title, &network.end_text((index, terminal)), &network.nodes[node], false);
            }
        }
    }

    fn node_name(
        &mut self,
        ui: &mut Ui,
        title: &str,
        end: &str,
        node: &halfarrow_model::schematic::Node,
        is_focused: bool,
    ) {
        let path = ["names", "nodes", end];
        let field = Field::new(ui, title, if node.is_named { &node.name } else { "" }).hint("no name");
        let field = field.tip("A node that has a name is a junction of that name, for outputs and expressions.");
        if let Some(name) = self.row(ui, title, &path, Scope::Text, field.focused_if(is_focused)) {
            let outcome = self.document.edit_schematic(|model| edit::name_node(model, end, &name));
            self.refuse(&path, &name, outcome);
        }
    }
}
