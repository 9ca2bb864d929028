//! The window from which instances and ports are placed.

use egui::{Button, CollapsingHeader, Context, ScrollArea, Sense, Ui, Window};
use halfarrow_model::{Kind, edit, library};

use crate::canvas::Canvas;
use crate::document::Document;
use crate::palette::{self, Tool};

/// A click takes a part up, to be put down by a click on the canvas; one can also be dragged there.
pub fn show(context: &Context, is_open: &mut bool, document: &Document, canvas: &mut Canvas) {
    let window = Window::new("Library")
        .open(is_open)
        .collapsible(false)
        .default_pos([palette::WIDTH + 6.0, 36.0])
        .default_size([190.0, 340.0]);
    window.show(context, |ui| {
        ScrollArea::vertical().auto_shrink([false, false]).show(ui, |ui| {
            if document.inside().definition().is_some() {
                item(ui, canvas, (Kind::Port, ""), "Port", "Where a bond enters or leaves this component.");
            }
            let known = document.definition();
            // One that is open cannot contain itself.
            for (name, component) in known.in_reach().iter().filter(|pair| !document.inside().is_within(pair.1)) {
                item(
                    ui,
                    canvas,
                    (Kind::Component, name),
                    name,
                    component.notes.as_deref().unwrap_or("A component of this model."),
                );
            }
            for parts in library::all().chunk_by(|a, b| a.group == b.group) {
                let title = parts[0].group[..1].to_uppercase() + &parts[0].group[1..];
                CollapsingHeader::new(title).show(ui, |ui| {
                    for part in parts {
                        item(
                            ui,
                            canvas,
                            (Kind::Component, &edit::library_type(&known, part.name)),
                            &part.title(),
                            part.model().notes.as_deref().unwrap_or_default(),
                        );
                    }
                });
            }
        });
    });
}

fn item(ui: &mut Ui, canvas: &mut Canvas, (kind, component): (Kind, &str), title: &str, notes: &str) {
    let is_in_hand = canvas.in_hand == Some(Tool::Element(kind)) && canvas.component == component;
    let response = ui.add(Button::selectable(is_in_hand, title).sense(Sense::click_and_drag()));
    if response.clicked() || response.drag_started() {
        (canvas.in_hand, canvas.component) =
            ((response.clicked() && !is_in_hand).then_some(Tool::Element(kind)), component.into());
    }
    response.dnd_set_drag_payload(Tool::Element(kind));
    response.on_hover_text(notes.replace('`', ""));
}
