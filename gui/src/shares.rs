//! Panels that keep their share of the window when its size or scale changes. egui's own keep their size.

use egui::{Context, Id, Panel, Ui};

/// Whether three panels of results, or two canvases, would be too small to read side by side.
pub fn is_narrow(context: &Context) -> bool {
    context.content_rect().width() < 1000.0
}

/// `room` is the length that the panel has a share of, and `axis` is 0 for a width and 1 for a height.
pub fn show(
    ui: &mut Ui,
    panel: Panel,
    (name, usual): (&str, f32),
    (room, axis): (f32, usize),
    contents: impl FnOnce(&mut Ui),
) {
    let id = Id::unique(("share", name));
    let (last_room, share) = ui.data(|data| data.get_temp(id)).unwrap_or((0.0, usual));
    let is_steady = room == last_room;
    let panel = if is_steady { panel } else { panel.exact_size(share * room) };
    let length = panel.resizable(true).show(ui, contents).response.rect.size()[axis];
    // Only a drag sets the share, and not a limit that a small window puts on it.
    let is_dragged = is_steady && ui.input(|input| input.pointer.primary_down() || input.pointer.primary_released());
    ui.data_mut(|data| data.insert_temp(id, (room, if is_dragged { length / room } else { share })));
}
