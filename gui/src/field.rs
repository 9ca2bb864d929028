//! A text field whose text is handed over when the typing is done, so that it makes one step of the history.

use std::ops::Range;

use egui::text::{CCursor, CCursorRange};
use egui::text_edit::TextEditOutput;
use egui::{
    Atom, Color32, CompletionPopup, CompletionQuery, Context, Id, Key, RectAlign, RichText, StrokeKind, Suggestion,
    TextEdit, TextStyle, Ui, WidgetText,
};

pub struct Field<'a> {
    pub id: Id,
    /// For screen readers.
    name: String,
    pub text: &'a str,
    hint: String,
    tip: String,
    unit: String,
    width: f32,
    rows: Option<usize>,
    wants_focus: bool,
    /// The colour of its edge, and the bytes to underline.
    pub fault: Option<(Color32, Option<Range<usize>>)>,
    pub suggest: Option<&'a Suggest<'a>>,
}

/// Gives the words that the one being typed may become, each with its meaning.
pub type Suggest<'a> = dyn Fn(&CompletionQuery) -> Vec<(String, String)> + 'a;

/// What has been typed and not yet handed over.
#[derive(Clone, Default)]
struct Draft {
    text: String,
    /// Whether the arrow keys have been among the suggestions since the last letter.
    is_choosing: bool,
}

impl<'a> Field<'a> {
    /// `name` must be that of no other field in `ui`.
    pub fn new(ui: &Ui, name: impl Into<String>, text: &'a str) -> Self {
        let name = name.into();
        let id = ui.scope_id().with(&name);
        let (hint, tip, unit, rows, wants_focus, fault, suggest) = Default::default();
        Self { id, name, text, hint, tip, unit, width: f32::INFINITY, rows, wants_focus, fault, suggest }
    }

    /// Tells a screen reader whose field it is. It stays the same field when its owner is renamed.
    pub fn of(self, owner: &str) -> Self {
        Self { name: format!("{} of {owner}", self.name), ..self }
    }

    pub fn hint(self, hint: impl Into<String>) -> Self {
        Self { hint: hint.into(), ..self }
    }

    pub fn tip(self, tip: impl Into<String>) -> Self {
        Self { tip: tip.into(), ..self }
    }

    /// Shown after the text, unless that ends in a unit of its own.
    pub fn unit(self, unit: Option<String>) -> Self {
        Self { unit: unit.filter(|unit| unit != "1").unwrap_or_default(), ..self }
    }

    pub fn width(self, width: f32) -> Self {
        Self { width, ..self }
    }

    pub fn multiline(self) -> Self {
        Self { rows: Some(2), ..self }
    }

    pub fn focused_if(self, wants_focus: bool) -> Self {
        Self { wants_focus: self.wants_focus || wants_focus, ..self }
    }

    /// The new text, trimmed, when the field is left with a change. Esc leaves it without one.
    pub fn show(self, ui: &mut Ui) -> Option<String> {
        let everything = 0..self.text.chars().count();
        if self.wants_focus {
            focus(ui.ctx(), self.id, everything.clone());
        }
        let draft = ui.data_mut(|data| data.remove_temp::<Draft>(self.id));
        let mut draft = draft.unwrap_or_else(|| Draft { text: self.text.to_owned(), is_choosing: false });
        let output = self.edit(ui, &mut draft);
        let is_changed = draft.text != self.text;
        let mut response = output.response.response.clone().accessible_name(&self.name);
        let has_focus = ui.memory(|memory| memory.has_focus(self.id));
        if !has_focus && !self.tip.is_empty() {
            response = response.on_hover_text(&self.tip);
        }
        if (response.gained_focus() || self.wants_focus) && !response.is_pointer_button_down_on() {
            response.scroll_to_me(None);
            if self.rows.is_none() && !is_changed {
                focus(ui.ctx(), self.id, everything);
            }
        }
        if !is_changed {
            // Nothing is kept, so a field that has the keyboard still follows the model.
            self.mark_fault(ui, &output);
            return None;
        }
        if has_focus {
            ui.data_mut(|data| data.insert_temp(self.id, draft));
            return None;
        }
        (!ui.input(|input| input.key_pressed(Key::Escape))).then(|| draft.text.trim().to_owned())
    }

    fn edit(&self, ui: &mut Ui, draft: &mut Draft) -> TextEditOutput {
        let quantity = (!self.unit.is_empty()).then(|| halfarrow_model::units::parse_quantity(&draft.text));
        let shows_unit =
            quantity.is_some_and(|quantity| quantity.is_none_or(|read| read.is_ok_and(|it| it.unit.is_none())));
        let mut edit = match self.rows {
            Some(rows) => TextEdit::multiline(&mut draft.text).desired_rows(rows),
            None => TextEdit::singleline(&mut draft.text),
        };
        if shows_unit {
            edit = edit.suffix(RichText::new(&self.unit).small().weak());
        }
        // Slanted, so that an example is not taken for the value.
        let hint = RichText::new(&self.hint).italics();
        let edit = edit.id(self.id).hint_text(hint).desired_width(self.width).margin(egui::vec2(5.0, 3.0));
        let Some(suggest) = self.suggest.filter(|_| ui.memory(|memory| memory.has_focus(self.id))) else {
            return edit.show(ui);
        };
        // Enter ends the typing, as it must for a new name that starts like an old one, unless a suggestion was chosen.
        draft.is_choosing |= ui.input(|input| input.key_pressed(Key::ArrowDown) || input.key_pressed(Key::ArrowUp));
        let keys = if draft.is_choosing { vec![Key::Tab, Key::Enter] } else { vec![Key::Tab] };
        let popup = CompletionPopup::new(self.id).align(RectAlign::BOTTOM_END).accept_keys(keys);
        let popup = popup.word_boundary(|letter| !(letter.is_alphanumeric() || letter == '_' || letter == '.'));
        // Laid out here, or the list would break them to the width of the field.
        let painter = ui.painter().clone();
        let font = TextStyle::Body.resolve(ui.style());
        let weak = ui.visuals().weak_text_color();
        let line = |(word, meaning): (String, String)| {
            let [name, meaning] = [(word.clone(), Color32::PLACEHOLDER), (meaning, weak)]
                .map(|(text, colour)| WidgetText::from(painter.layout_no_wrap(text, font.clone(), colour)));
            Suggestion::new(word).content((name, Atom::grow(), meaning))
        };
        let output = popup.show(ui, edit, |query| match query.text == self.text {
            true => vec![],
            false => suggest(query).into_iter().map(line).collect(),
        });
        draft.is_choosing &= output.is_open && !output.text_edit.response.response.changed();
        output.text_edit
    }

    fn mark_fault(&self, ui: &Ui, output: &TextEditOutput) {
        let Some((colour, bytes)) = &self.fault else { return };
        let corners = ui.visuals().widgets.inactive.corner_radius;
        ui.painter().rect_stroke(output.response.response.rect, corners, (1.0, *colour), StrokeKind::Inside);
        let place = |byte: usize| {
            let cursor = CCursor::new(self.text.get(..byte)?.chars().count());
            Some(output.galley_pos + output.galley.pos_from_cursor(cursor).left_bottom().to_vec2())
        };
        if let Some((start, end)) = bytes.as_ref().and_then(|bytes| place(bytes.start).zip(place(bytes.end))) {
            ui.painter_at(output.text_clip_rect.expand(2.0)).hline(
                start.x..=end.x.max(start.x + 5.0),
                start.y,
                (1.5, *colour),
            );
        }
    }
}

/// Gives a text edit the keyboard, with these characters selected.
pub fn focus(context: &Context, id: Id, selected: Range<usize>) {
    let mut state = TextEdit::load_state(context, id).unwrap_or_default();
    state.cursor.set_char_range(Some(CCursorRange::two(CCursor::new(selected.start), CCursor::new(selected.end))));
    TextEdit::store_state(context, id, state);
    context.memory_mut(|memory| memory.request_focus(id));
}
