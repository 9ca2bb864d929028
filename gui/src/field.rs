//! A text field whose text is handed over when the typing is done, so that it makes one step of the history.

use std::ops::Range;

use egui::text::{CCursor, CCursorRange};
use egui::{Context, Id, Key, TextEdit, Ui};

pub struct Field<'a> {
    id: Id,
    /// For screen readers.
    name: String,
    text: &'a str,
    hint: String,
    width: f32,
    is_multiline: bool,
    wants_focus: bool,
}

impl<'a> Field<'a> {
    /// `name` must be that of no other field in `ui`.
    pub fn new(ui: &Ui, name: impl Into<String>, text: &'a str) -> Self {
        let name = name.into();
        let id = ui.scope_id().with(&name);
        Self { id, name, text, hint: String::new(), width: f32::INFINITY, is_multiline: false, wants_focus: false }
    }

    /// Tells a screen reader whose field it is. It stays the same field when its owner is renamed.
    pub fn of(self, owner: &str) -> Self {
        Self { name: format!("{} of {owner}", self.name), ..self }
    }

    pub fn hint(self, hint: impl Into<String>) -> Self {
        Self { hint: hint.into(), ..self }
    }

    pub fn width(self, width: f32) -> Self {
        Self { width, ..self }
    }

    pub fn multiline(self) -> Self {
        Self { is_multiline: true, ..self }
    }

    pub fn focused_if(self, wants_focus: bool) -> Self {
        Self { wants_focus, ..self }
    }

    /// The new text, trimmed, when the field is left with a change. Esc leaves it without one.
    pub fn show(self, ui: &mut Ui) -> Option<String> {
        let everything = 0..self.text.chars().count();
        if self.wants_focus {
            focus(ui.ctx(), self.id, everything.clone());
        }
        let mut draft = ui.data_mut(|data| data.remove_temp::<String>(self.id)).unwrap_or_else(|| self.text.to_owned());
        let edit = match self.is_multiline {
            true => TextEdit::multiline(&mut draft).desired_rows(2),
            false => TextEdit::singleline(&mut draft),
        };
        // Slanted, so that an example is not taken for the value.
        let hint = egui::RichText::new(self.hint).italics();
        let edit = edit.id(self.id).hint_text(hint).desired_width(self.width).margin(egui::vec2(5.0, 3.0));
        let response = ui.add(edit).accessible_name(self.name);
        if response.gained_focus() && !self.is_multiline && !response.is_pointer_button_down_on() && draft == self.text
        {
            focus(ui.ctx(), self.id, everything);
        }
        if ui.memory(|memory| memory.has_focus(self.id)) {
            ui.data_mut(|data| data.insert_temp(self.id, draft));
            return None;
        }
        let is_cancelled = ui.input(|input| input.key_pressed(Key::Escape));
        (!is_cancelled && draft != self.text).then(|| draft.trim().to_owned())
    }
}

/// Gives a text edit the keyboard, with these characters selected.
pub fn focus(context: &Context, id: Id, selected: Range<usize>) {
    let mut state = TextEdit::load_state(context, id).unwrap_or_default();
    state.cursor.set_char_range(Some(CCursorRange::two(CCursor::new(selected.start), CCursor::new(selected.end))));
    TextEdit::store_state(context, id, state);
    context.memory_mut(|memory| memory.request_focus(id));
}
