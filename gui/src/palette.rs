//! The elements that can be placed, and the strip of buttons for them.

use egui::{Align2, FontId, Key, Role, Sense, Ui, WidgetInfo, vec2};
use halfarrow_draw::diagram::symbol;
use halfarrow_draw::ink::Ink;
use halfarrow_draw::math::Typesetter;
use halfarrow_model::Kind;

use crate::commands::Command;
use crate::{paint, theme};

pub struct Entry {
    pub kind: Kind,
    pub key: Key,
    pub title: &'static str,
    pub law: &'static str,
}

pub const ENTRIES: [Entry; 11] = [
    Entry { kind: Kind::Zero, key: Key::Num0, title: "0-junction", law: "one effort; the flows sum to zero" },
    Entry { kind: Kind::One, key: Key::Num1, title: "1-junction", law: "one flow; the efforts sum to zero" },
    Entry { kind: Kind::Se, key: Key::E, title: "Effort source", law: "e = value" },
    Entry { kind: Kind::Sf, key: Key::F, title: "Flow source", law: "f = value" },
    Entry { kind: Kind::R, key: Key::R, title: "Resistor", law: "e = value · f" },
    Entry { kind: Kind::C, key: Key::C, title: "Capacitor", law: "e = q / value" },
    Entry { kind: Kind::I, key: Key::I, title: "Inertia", law: "f = p / value" },
    Entry { kind: Kind::TF, key: Key::T, title: "Transformer", law: "e₁ = value · e₂,  f₂ = value · f₁" },
    Entry { kind: Kind::GY, key: Key::G, title: "Gyrator", law: "e₁ = value · f₂,  e₂ = value · f₁" },
    Entry { kind: Kind::RS, key: Key::H, title: "Heating resistor", law: "e₁ = value · f₁,  f₂ = e₁ · f₁" },
    Entry { kind: Kind::IC, key: Key::M, title: "Multiport store", law: "given by its energy" },
];

impl Entry {
    /// The law where the value is an `inverse`.
    pub fn inverse_law(&self) -> &'static str {
        match self.kind {
            Kind::R => "f = value · e",
            Kind::C => "e = value · q",
            Kind::I => "f = value · p",
            Kind::TF => "e₂ = value · e₁,  f₁ = value · f₂",
            Kind::GY => "f₂ = value · e₁,  f₁ = value · e₂",
            Kind::RS => "f₁ = value · e₁,  f₂ = e₁ · f₁",
            _ => self.law,
        }
    }
}

/// A click takes up an element, to be put down by a click on the canvas; one can also be dragged there.
pub fn show(ui: &mut Ui, in_hand: &mut Option<Kind>, typesetter: &mut Typesetter, commands: &mut Vec<Command>) {
    const EM: f32 = 16.0;
    ui.spacing_mut().item_spacing.y = 2.0;
    let height = (ui.available_height() / (ENTRIES.len() + 1) as f32 - 2.0).clamp(16.0, 32.0);
    for entry in &ENTRIES {
        let (rect, response) = ui.allocate_exact_size(vec2(ui.available_width(), height), Sense::click_and_drag());
        let is_in_hand = *in_hand == Some(entry.kind);
        response.widget_info(|| WidgetInfo::selected(Role::Button, true, is_in_hand, entry.title));
        if response.clicked() {
            *in_hand = (!is_in_hand).then_some(entry.kind);
        }
        response.dnd_set_drag_payload(entry.kind);
        if is_in_hand || response.hovered() || response.has_focus() {
            ui.painter().rect_filled(rect, 4.0, ui.style().interact_selectable(&response, is_in_hand).weak_bg_fill);
        }
        if let Some(formula) = typesetter.set(&symbol(entry.kind, false)) {
            let corner = rect.left_center() + vec2(6.0, (0.34 - formula.baseline as f32) * EM);
            paint::formula(ui.painter(), &formula, corner, EM, theme::colour(ui, Ink::Label));
        }
        let key = entry.key.symbol_or_name();
        let at = rect.right_center() - vec2(5.0, 0.0);
        let font = FontId::proportional(10.5);
        ui.painter().text(at, Align2::RIGHT_CENTER, key, font, theme::colour(ui, Ink::Caption));
        response.on_hover_text(format!("{}: {}\nPress {key} to place one at the pointer.", entry.title, entry.law));
    }
    let library = ui.add_sized([ui.available_width(), height], egui::Button::new("Library").small());
    commands.extend(library.on_hover_text("Motors, gears, valves and more (L)").clicked().then_some(Command::Library));
}
