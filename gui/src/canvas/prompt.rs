//! The small menus and fields that open on the canvas.

use egui::{
    Area, Button, Event, Frame, Id, Key, KeyboardShortcut, Modifiers, Order, Popup, PopupCloseBehavior, PopupKind,
    Pos2, Rect, TextEdit, Ui,
};
use halfarrow_model::Note;
use halfarrow_model::edit::Part;
use kurbo::Point;

use super::joining::{Choice, Destination, Origin};
use super::pointer::typed_tool;
use super::search::Search;
use super::{Canvas, CanvasContext};
use crate::link::Pick;
use crate::palette;

pub(super) enum Prompt {
    /// Which node a drag from `start` to empty canvas leads to.
    Node {
        origin: Origin,
        start: Point,
        at: Point,
    },
    /// The same for a wire of the schematic.
    Part {
        from: super::schematic::End,
        at: Point,
    },
    /// Which port a wire takes.
    Port {
        choice: Choice,
        at: Point,
    },
    /// Which of these is the output.
    Variable {
        names: Vec<String>,
        at: Point,
    },
    /// With no index, it is a new one.
    Note {
        index: Option<usize>,
        at: Point,
        text: String,
        has_begun: bool,
    },
    Search(Search),
}

impl Canvas {
    pub(super) fn show_prompt(&mut self, ui: &Ui, canvas: Rect, subject: &mut CanvasContext) {
        let Some(mut prompt) = self.prompt.take() else { return };
        let transform = self.view.transform(canvas);
        let stays = match &mut prompt {
            Prompt::Node { origin, at, .. } => {
                let mut tool = typed_tool(ui);
                let is_open = menu(ui, "new element", transform.point(*at), |ui| tool = tool_menu(ui).or(tool));
                if let Some(tool) = tool {
                    self.join(origin.clone(), Destination::New(tool, *at), *at, subject);
                }
                is_open && tool.is_none()
            }
            Prompt::Part { from, at } => self.offer_parts(ui, (*from, *at), transform.point(*at), subject.document),
            Prompt::Port { choice, at } => {
                let mut ends = None;
                let is_open = menu(ui, "port", transform.point(*at), |ui| ends = choice.menu(ui));
                let stays = is_open && ends.is_none();
                ends.into_iter().for_each(|(origin, destination)| self.join(origin, destination, *at, subject));
                stays
            }
            Prompt::Variable { names, at } => menu(ui, "output", transform.point(*at), |ui| {
                for name in names.iter() {
                    if ui.button(name).clicked() {
                        (subject.link.wanted, subject.link.picked) = (None, Some((Pick::Output, name.clone())));
                    }
                }
            }),
            Prompt::Note { index, at, text, has_begun } => {
                let is_typing = note_field(ui, transform.point(*at), text, has_begun);
                if !is_typing && !ui.input(|input| input.key_pressed(Key::Escape)) {
                    subject.document.edit(|model| write_note(model, *index, *at, text.trim()));
                    subject.selection.retain(|part| !matches!(part, Part::Note(_)));
                }
                is_typing
            }
            Prompt::Search(search) => self.show_search(ui, canvas, search, subject),
        };
        if stays {
            self.prompt = Some(prompt);
        } else {
            ui.ctx().request_repaint();
        }
    }
}

fn tool_menu(ui: &mut Ui) -> Option<palette::Tool> {
    let mut chosen = None;
    ui.set_width(330.0);
    ui.columns(2, |columns| {
        for (ui, tools) in columns.iter_mut().zip(palette::columns()) {
            for tool in tools {
                let title = tool.title();
                let button = Button::new(&title).shortcut_text(tool.shortcut().map_or("", Key::symbol_or_name));
                if ui.add(button).accessible_name(format!("Add: {title}")).clicked() {
                    chosen = Some(tool);
                }
            }
        }
    });
    chosen
}

/// Returns whether it is still open.
pub(super) fn menu(ui: &Ui, name: &str, at: Pos2, contents: impl FnOnce(&mut Ui)) -> bool {
    let mut is_open = true;
    Popup::new(Id::unique(("canvas menu", name)), ui.ctx().clone(), at + egui::vec2(8.0, 8.0), ui.layer_id())
        .kind(PopupKind::Menu)
        .layout(egui::Layout::top_down_justified(egui::Align::Min))
        .style(egui::containers::menu::menu_style)
        .close_behavior(PopupCloseBehavior::CloseOnClick)
        .width(150.0)
        .open_bool(&mut is_open)
        .show(|ui| {
            ui.spacing_mut().item_spacing.y = 0.0;
            contents(ui);
        });
    is_open
}

/// Returns whether it still has the keyboard.
fn note_field(ui: &Ui, at: Pos2, text: &mut String, has_begun: &mut bool) -> bool {
    let area = Area::new(Id::unique("canvas note")).order(Order::Foreground).fixed_pos(at - egui::vec2(6.0, 5.0));
    let shown = area.fade_in(false).show(ui.ctx(), |ui| {
        let field = TextEdit::multiline(text).desired_rows(2).desired_width(260.0);
        let field = field.return_key(KeyboardShortcut::new(Modifiers::SHIFT, Key::Enter));
        let field = field.hint_text("Enter ends the note, Shift+Enter a line");
        let response =
            Frame::popup(ui.style()).inner_margin(2).show(ui, |ui| ui.add(field)).inner.accessible_name("Note");
        if !*has_begun {
            *has_begun = !ui.is_sizing_pass();
            response.request_focus();
            return true;
        }
        // The key's own modifiers count, since Shift may be up again by the end of the frame.
        let ends = |event: &Event| matches!(event, Event::Key { key: Key::Enter, pressed: true, modifiers, .. } if !modifiers.shift);
        if ui.input(|input| input.events.iter().any(ends)) {
            response.surrender_focus();
        }
        ui.memory(|memory| memory.has_focus(response.id))
    });
    shown.inner
}

/// A note with no text is no note.
fn write_note(model: &mut halfarrow_model::Model, index: Option<usize>, at: Point, text: &str) {
    let notes = &mut model.layout.notes;
    match index.filter(|&index| index < notes.len()) {
        Some(index) if text.is_empty() => _ = notes.remove(index),
        Some(index) => notes[index].text = text.to_owned(),
        None if text.is_empty() => {}
        None => notes.push(Note { text: text.to_owned(), at: [at.x, at.y] }),
    }
}
