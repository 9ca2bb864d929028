//! Widgets that several panels use.

pub mod formula;
pub mod progress;

use egui::{ScrollArea, Ui};

pub fn scrolled(ui: &mut Ui, contents: impl FnOnce(&mut Ui)) {
    ScrollArea::vertical().auto_shrink(false).show(ui, contents);
}

/// The entries of a long menu. In a low window they close up, and scroll if that is not enough.
pub fn long_menu(ui: &mut Ui, entries: impl FnOnce(&mut Ui)) {
    let room = ui.ctx().content_rect().height() - 44.0;
    if room > 600.0 {
        return entries(ui);
    }
    ui.spacing_mut().item_spacing.y = 0.0;
    ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
    ScrollArea::vertical().min_scrolled_height(room).max_height(room).show(ui, entries);
}
