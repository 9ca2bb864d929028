//! The elements that can be placed, and the strip of buttons for them.

use egui::{Align2, FontId, Key, Role, Sense, Ui, WidgetInfo, vec2};
use halfarrow_draw::diagram::symbol;
use halfarrow_draw::ink::Ink;
use halfarrow_draw::math::Typesetter;
use halfarrow_model::{Description, Kind};

use crate::commands::Command;
use crate::{paint, theme};

/// The kinds that can be placed, junctions first.
pub fn kinds() -> impl Iterator<Item = Kind> {
    Kind::elements().filter(|kind| kind.is_junction()).chain(Kind::elements().filter(|kind| !kind.is_junction()))
}

/// The key that places one at the pointer.
pub fn shortcut(kind: Kind) -> Option<Key> {
    Key::from_name(kind.description().shortcut?)
}

/// A click takes up an element, to be put down by a click on the canvas; one can also be dragged there.
pub fn show(ui: &mut Ui, in_hand: &mut Option<Kind>, typesetter: &mut Typesetter, commands: &mut Vec<Command>) {
    const EM: f32 = 16.0;
    ui.spacing_mut().item_spacing.y = 2.0;
    let height = (ui.available_height() / (kinds().count() + 1) as f32 - 2.0).clamp(16.0, 32.0);
    for kind in kinds() {
        let Description { title, law, .. } = *kind.description();
        let (rect, response) = ui.allocate_exact_size(vec2(ui.available_width(), height), Sense::click_and_drag());
        let is_in_hand = *in_hand == Some(kind);
        response.widget_info(|| WidgetInfo::selected(Role::Button, true, is_in_hand, title));
        if response.clicked() {
            *in_hand = (!is_in_hand).then_some(kind);
        }
        response.dnd_set_drag_payload(kind);
        if is_in_hand || response.hovered() || response.has_focus() {
            ui.painter().rect_filled(rect, 4.0, ui.style().interact_selectable(&response, is_in_hand).weak_bg_fill);
        }
        if let Some(formula) = typesetter.set(&symbol(kind, false)) {
            let corner = rect.left_center() + vec2(6.0, (0.34 - formula.baseline as f32) * EM);
            paint::formula(ui.painter(), &formula, corner, EM, theme::colour(ui, Ink::Label));
        }
        let mut tip = format!("{title}: {law}");
        if let Some(key) = shortcut(kind).map(Key::symbol_or_name) {
            let at = rect.right_center() - vec2(5.0, 0.0);
            let font = FontId::proportional(10.5);
            ui.painter().text(at, Align2::RIGHT_CENTER, key, font, theme::colour(ui, Ink::Caption));
            tip += &format!("\nPress {key} to place one at the pointer.");
        }
        response.on_hover_text(tip);
    }
    let library = ui.add_sized([ui.available_width(), height], egui::Button::new("Library").small());
    commands.extend(library.on_hover_text("Motors, gears, valves and more (L)").clicked().then_some(Command::Library));
}
