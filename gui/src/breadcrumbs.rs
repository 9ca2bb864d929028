//! The bar above the canvas that leads back out of an open instance.

use egui::{Button, Label, Ui};

use crate::commands::Command;
use crate::document::Document;
use crate::theme;

pub fn show(ui: &mut Ui, document: &Document, commands: &mut Vec<Command>) {
    let inside = document.inside();
    ui.horizontal(|ui| {
        let count = inside.names().len();
        for (depth, name) in ["Whole model"].into_iter().chain(inside.names()).enumerate() {
            if depth == count {
                ui.label(theme::strong(name));
            } else {
                commands.extend(ui.add(Button::new(name)).clicked().then_some(Command::Leave(count - depth)));
                ui.weak("›");
            }
        }
        let Some(definition) = inside.definition() else { return };
        let component = definition.place.as_ref().and_then(|place| place.last());
        ui.weak(match (component, &definition.file) {
            (Some(component), _) => format!("A change here is a change to every {component}."),
            (None, Some(file)) => format!("It is in {file}, and cannot be changed here."),
            (None, None) => "It is a part of the library, and cannot be changed.".into(),
        });
        if component.is_none() && inside.can_edit_instance() {
            Command::CopyComponent.button(ui, true, commands);
        }
    });
    let given = Vec::from_iter(inside.given().iter().map(|(name, value)| format!("{name} = {value}")));
    if !given.is_empty() {
        ui.add(Label::new(format!("This instance has {}.", given.join(",  "))).truncate());
    }
}
