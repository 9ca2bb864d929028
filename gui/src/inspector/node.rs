//! The forms for a node of the block diagram, and for a wire.

use egui::Ui;
use halfarrow_model::edit::{self, Driven, Part};
use halfarrow_model::wiring::{self, Node, OPEN, Slot};
use halfarrow_model::{Holds, Signal};

use super::Focus;
use super::form::{Form, remark, titled};
use super::names::Scope;
use crate::commands::Command;
use crate::field::Field;

impl Form<'_> {
    pub(super) fn node(&mut self, ui: &mut Ui, key: &str) {
        let wiring = self.document.wiring().clone();
        let Some(index) = wiring.node_of(&Part::Signal(key.into())) else { return };
        let (node, is_unnamed) = (&wiring.nodes[index], wiring.is_unnamed(index));
        let title = node.form.name();
        ui.heading(if title == "pid" { "PID controller".into() } else { title[..1].to_uppercase() + &title[1..] });
        if let (Part::Signal(owner) | Part::Element(owner), true) = (wiring::owner(key), is_unnamed) {
            remark(ui, format!("It is written within {owner}. A name makes it a signal of its own."));
        }
        let name_path = ["names", "signals", key];
        let field =
            Field::new(ui, "Name", if is_unnamed { "" } else { key }).focused_if(self.focus == Some(Focus::Name));
        let new_name = self.row(ui, "Name", &name_path, Scope::Text, field);
        match node.form {
            wiring::Form::Input => self.input_node(ui, key),
            wiring::Form::Block(_) => self.block_node(ui, key),
            _ => self.operator(ui, node),
        }
        if !is_unnamed {
            self.faults_at(ui, &["signals", key]);
        }
        Command::Delete.button(ui, true, self.commands);

        let known = self.document.definition();
        let rename = |model: &mut halfarrow_model::Model, new: &str| {
            let mut edited = model.clone();
            let old = edit::name_operator(&mut edited, &known, key, &mut []).unwrap_or_else(|| key.into());
            if old != new {
                edit::rename_symbol(&mut edited, &old, new)?;
            }
            *model = edited;
            Ok(())
        };
        if let Some(new) = new_name.filter(|new| new != key)
            && self.attempt(&name_path, &new, |model| rename(model, &new))
        {
            *self.selection = [Part::Signal(new)].into();
        }
    }

    fn input_node(&mut self, ui: &mut Ui, name: &str) {
        let model = self.model.clone();
        let driven = Driven::Input(name);
        let field = Field::new(ui, "Value", driven.text(&model)).hint("e.g. step(t - 1)");
        let field = field.focused_if(self.focus == Some(Focus::Value));
        if let Some(text) = self.row(ui, "Value", &["inputs", name], Scope::Parameters, field) {
            self.document.edit(|model| driven.set_text(model, &text));
        }
        self.waveform(ui, driven);
    }

    /// The settings come first, since wires fill in the rest.
    fn block_node(&mut self, ui: &mut Ui, name: &str) {
        let model = self.model.clone();
        let Some(Signal::Block(before)) = model.signals.get(name) else { return };
        let mut block = before.clone();
        let mut keys = Vec::from_iter(block.kind.keys());
        keys.sort_by_key(|key| key.holds == Holds::Signal);
        if self.focus == Some(Focus::Value) {
            let first = keys.iter().find(|key| !matches!(key.holds, Holds::Word(_)));
            self.focus = first.map(|key| Focus::Path(["signals", name, key.name].map(String::from).into()));
        }
        keys.into_iter().for_each(|key| self.block_field(ui, name, &mut block, key));
        self.table_picture(ui, name);
        self.notes(ui, &["signals", name], &mut block.notes);
        if block != *before {
            self.document.edit(|model| model.signals[name] = Signal::Block(block));
        }
        if edit::Drive::of_block(before).is_some() {
            self.waveform(ui, Driven::Input(name));
        }
    }

    fn operator(&mut self, ui: &mut Ui, node: &Node) {
        let model = self.model.clone();
        let Some(source) = &node.source else { return };
        let mut wants_focus = self.focus == Some(Focus::Value);
        let mut setting = |form: &mut Self, ui: &mut Ui, title: &str, text: &str| {
            let field = Field::new(ui, title, text).focused_if(std::mem::take(&mut wants_focus));
            form.row(ui, title, &["operators", &node.key, title], Scope::Parameters, field)
                .filter(|text| !text.is_empty())
        };
        match &node.form {
            wiring::Form::Gain(factor) => {
                if let Some(factor) = setting(self, ui, "Gain", factor) {
                    self.document.edit(|model| edit::set_gain(model, node, &factor));
                }
            }
            wiring::Form::Limit([low, high]) => {
                let typed = [setting(self, ui, "Least", low), setting(self, ui, "Greatest", high)];
                if typed != [None, None] {
                    let limits = [typed[0].as_deref().unwrap_or(low), typed[1].as_deref().unwrap_or(high)];
                    self.document.edit(|model| edit::set_limits(model, node, limits));
                }
            }
            wiring::Form::Sum => self.signs(ui, node),
            _ => {}
        }
        let path = match &source.slot {
            Slot::Signal(name) if *name == node.key => ["signals", name],
            _ => ["operators", &node.key],
        };
        let field = Field::new(ui, "Expression", source.text(&model)).focused_if(wants_focus);
        let field = field.tip("The drawing follows this text. A ? is an input that is still open.");
        if let Some(text) = self.row(ui, "Expression", &path, Scope::Anything, field) {
            self.document.edit(|model| edit::set_text(model, node, if text.is_empty() { OPEN } else { &text }));
        }
    }

    fn signs(&mut self, ui: &mut Ui, sum: &Node) {
        let before = edit::terms_of(&self.model, sum);
        let mut terms = before.clone();
        for (index, (is_negative, term)) in terms.iter_mut().enumerate() {
            titled(ui, if index == 0 { "Terms" } else { "" }, |ui| {
                for (sign, word, value) in [("+", "Add", false), ("−", "Subtract", true)] {
                    ui.selectable_value(is_negative, value, sign).accessible_name(format!("{word} {term}"));
                }
                ui.add(egui::Label::new(term.as_str()).truncate());
            });
        }
        if terms != before {
            self.document.edit(|model| edit::set_terms(model, sum, &terms));
        }
    }

    pub(super) fn wire(&mut self, ui: &mut Ui, index: usize) {
        let wiring = self.document.wiring().clone();
        let Some(wire) = wiring.wires.get(index) else { return };
        let reader = &wiring.nodes[wire.to];
        let inlet = &reader.inlets[wire.inlet];
        ui.heading("Wire");
        let written = inlet.uses.first().map_or("", |excerpt| excerpt.text(&self.model));
        let carried = if wire.names.is_empty() { written.into() } else { wire.names.join(" = ") };
        titled(ui, "Carries", |ui| ui.add(egui::Label::new(carried).wrap()));
        titled(ui, "To", |ui| ui.label(format!("{} {}", reader.key, inlet.key)));
        if reader.form == wiring::Form::Sum {
            Command::Reverse.titled_button(ui, "Change its sign", true, self.commands);
        }
        Command::Delete.button(ui, true, self.commands);
    }
}
