//! Buttons and keys for going through steps, and the list of those taken.

use egui::{Button, Key, Label, Modifiers, Panel, RichText, ScrollArea, Sense, Ui};

use crate::commands::keys_are_free;
use crate::problems;

/// Large enough for the back of a lecture room.
const TEXT_SIZE: f32 = 17.0;

#[derive(Default)]
pub struct Stepper {
    /// How many steps are taken.
    pub taken: usize,
    has_moved: bool,
}

impl Stepper {
    /// Page Up and Page Down are what a presenter's remote sends.
    pub fn buttons(&mut self, ui: &mut Ui, count: usize) {
        let before = self.taken;
        let has_keys = keys_are_free(ui.ctx());
        let moves = [
            ("Start", None, 0),
            ("Back", Some(Key::PageUp), before.saturating_sub(1)),
            ("Next", Some(Key::PageDown), (before + 1).min(count)),
            ("End", None, count),
        ];
        for (title, key, target) in moves {
            let mut button = ui.add_enabled(target != before, Button::new(title).min_size(egui::vec2(56.0, 24.0)));
            if let Some(key) = key {
                button = button.on_hover_text(format!("Or press {}", key.name().replace("Page", "Page ")));
            }
            let is_pressed =
                key.is_some_and(|key| has_keys && ui.input_mut(|input| input.consume_key(Modifiers::NONE, key)));
            self.taken = if button.clicked() || is_pressed { target } else { self.taken };
        }
        self.taken = self.taken.min(count);
        self.has_moved |= self.taken != before;
        ui.label(format!("Step {} of {count}", self.taken));
    }

    /// At the right. A click on a step goes back to it.
    pub fn history<'a>(&mut self, ui: &mut Ui, text: impl Fn(usize) -> &'a str) {
        let panel = Panel::right("steps taken").frame(egui::Frame::NONE).show_separator_line(false).resizable(false);
        panel.exact_size(0.45 * ui.available_width()).show(ui, |ui| {
            ui.spacing_mut().item_spacing.y = 2.0;
            let mut list = ScrollArea::vertical().auto_shrink(false);
            if std::mem::take(&mut self.has_moved) {
                list = list.vertical_scroll_offset((20.0 * self.taken as f32 - ui.available_height()).max(0.0));
            }
            ui.spacing_mut().interact_size.y = 18.0;
            list.show_rows(ui, 18.0, self.taken, |ui, rows| {
                for step in rows {
                    let words = RichText::new(format!("{}. {}", step + 1, text(step).replace('`', ""))).weak();
                    if ui
                        .horizontal(|ui| ui.add(Label::new(words).truncate().selectable(false).sense(Sense::CLICK)))
                        .inner
                        .clicked()
                    {
                        self.taken = step + 1;
                        ui.ctx().request_repaint();
                    }
                }
            });
        });
    }
}

pub fn say(ui: &mut Ui, text: &str) {
    ui.add(Label::new(problems::with_names(ui, text, TEXT_SIZE, ui.visuals().text_color())).wrap());
}
