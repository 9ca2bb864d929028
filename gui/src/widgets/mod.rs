//! Widgets that several panels use.

pub mod formula;
pub mod progress;

use egui::{ScrollArea, Ui};

pub fn scrolled(ui: &mut Ui, contents: impl FnOnce(&mut Ui)) {
    ScrollArea::vertical().auto_shrink(false).show(ui, contents);
}
