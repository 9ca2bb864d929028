//! The fields in which answers are typed, each with how it is read.

use std::collections::HashMap;

use egui::{Id, Key, Modifiers, TextEdit, Ui};
use halfarrow_analysis::printing::Line;
use halfarrow_draw::formula::{Formula, Owners};
use halfarrow_model::assignment::{Answer, Task, TaskKind};
use halfarrow_workbench::assignment::{account_label, read_number};
use halfarrow_workbench::teaching::{equations_in, has_rate};

use super::given::Givens;
use super::say;
use crate::link::Link;
use crate::widgets::formula;

/// No more are marked.
const MAX_LINES: usize = 100;

/// What came of one task's fields in a frame.
#[derive(Default)]
pub struct Typing {
    /// The field whose text has changed.
    pub field: Option<Id>,
    pub is_entered: bool,
}

#[derive(Default)]
pub struct Fields {
    /// By their LaTeX: those that were shown in the last frame, and in this one.
    typeset: [HashMap<String, Formula>; 2],
}

impl Fields {
    pub fn begin_frame(&mut self) {
        self.typeset[0] = std::mem::take(&mut self.typeset[1]);
    }

    /// `number` is the task's, for screen readers.
    pub fn show(&mut self, ui: &mut Ui, number: usize, task: &Task, answer: &mut Answer, givens: &Givens) -> Typing {
        let mut typing = Typing::default();
        let name = &format!("Answer {number}");
        match task.kind {
            TaskKind::Graph | TaskKind::Strokes => {}
            TaskKind::Equations => {
                let hint = "One to a line, as in\nq7' = a p2/I2 - 3 q7";
                typing.field(
                    ui,
                    name,
                    TextEdit::multiline(&mut answer.text).code_editor().lock_focus(false).desired_rows(3),
                    hint,
                );
                let lines = equations_in(&answer.text);
                let has_any = lines.iter().take(MAX_LINES).any(|line| has_rate(line));
                for line in lines.into_iter().take(MAX_LINES) {
                    if has_any && !has_rate(line) {
                        ui.weak("A line with no rate is passed over.");
                        continue;
                    }
                    self.preview(ui, givens.read(|names| names.read_equation(line).map(|read| read.latex)));
                }
            }
            TaskKind::Tf => {
                typing.field(
                    ui,
                    name,
                    TextEdit::singleline(&mut answer.text).font(egui::TextStyle::Monospace),
                    "In s, as in a/(s^3 + 2bs)",
                );
                if !answer.text.trim().is_empty() {
                    self.preview(
                        ui,
                        givens.read(|names| {
                            names
                                .read_function(&answer.text)
                                .map(|links| Vec::from_iter(links.into_iter().map(|link| link.latex)).join(" = "))
                        }),
                    );
                }
            }
            TaskKind::Number => typing.number(ui, name, &mut answer.text, "With any unit, as in 4.7 mV"),
            TaskKind::Energy | TaskKind::Design => {
                let energies = task
                    .accounts
                    .iter()
                    .map(|(name, &account)| (&name[..], account_label(name, account), "As in 20 mJ".into()));
                let free = task.free.iter().filter_map(|text| text.split_once('=')).map(|(name, range)| {
                    (name.trim(), format!("`{}`", name.trim()), format!("From {}", range.trim().replace(':', " to ")))
                });
                for (key, label, hint) in energies.chain(free) {
                    let mut text = answer.values.get(key).cloned().unwrap_or_default();
                    say(ui, &label, ui.visuals().weak_text_color());
                    typing.number(ui, &format!("{name}: {key}"), &mut text, &hint);
                    match text.is_empty() {
                        true => _ = answer.values.shift_remove(key),
                        false => _ = answer.values.insert(key.into(), text),
                    }
                }
            }
            TaskKind::Choice => {
                for (choice, place) in task.choices.iter().zip(1_usize..) {
                    let words = crate::problems::with_names(ui, choice, 14.0, ui.visuals().text_color());
                    if ui
                        .radio(answer.text == place.to_string(), words)
                        .accessible_name(format!("{name}: {choice}"))
                        .clicked()
                    {
                        answer.text = place.to_string();
                    }
                }
            }
            TaskKind::Text => typing.field(ui, name, TextEdit::multiline(&mut answer.text).desired_rows(3), ""),
        }
        typing
    }

    fn preview(&mut self, ui: &mut Ui, reading: Option<Result<String, String>>) {
        match reading {
            Some(Ok(latex)) => {
                let [last, now] = &mut self.typeset;
                let index = now.len();
                let formula = now.entry(latex).or_insert_with_key(|latex| {
                    let line = Line { left: String::new(), right: vec![latex.clone()] };
                    last.remove(latex).unwrap_or_else(|| Formula::new(&line, &line, &Owners::default()))
                });
                formula::show(ui, formula, index, &mut Default::default(), &mut Link::default());
            }
            Some(Err(why)) => unread(ui, &why),
            None => {}
        }
    }
}

impl Typing {
    fn field(&mut self, ui: &mut Ui, name: &str, edit: TextEdit, hint: &str) {
        let id = ui.scope_id().with(name);
        let has_focus = ui.memory(|memory| memory.has_focus(id));
        self.is_entered |= has_focus && ui.input_mut(|input| input.consume_key(Modifiers::COMMAND, Key::Enter));
        let edit = edit.id(id).hint_text(egui::RichText::new(hint).italics()).desired_width(f32::INFINITY);
        let response = ui.add(edit.margin(egui::vec2(5.0, 3.0))).accessible_name(name);
        self.is_entered |=
            response.lost_focus() && ui.input_mut(|input| input.consume_key(Modifiers::NONE, Key::Enter));
        if response.gained_focus() {
            response.scroll_to_me(None);
        }
        self.field = self.field.or(response.changed().then_some(id));
    }

    fn number(&mut self, ui: &mut Ui, name: &str, text: &mut String, hint: &str) {
        self.field(ui, name, TextEdit::singleline(text), hint);
        match read_number(text) {
            _ if text.trim().is_empty() => {}
            Ok(number) if number.text() == text.trim() => {}
            Ok(number) => _ = ui.weak(format!("= {}", number.text())),
            Err(why) => unread(ui, &why),
        }
    }
}

fn unread(ui: &mut Ui, why: &str) {
    say(
        ui,
        &format!("This cannot be read yet: {}{}", why, if why.ends_with('?') { "" } else { "." }),
        ui.visuals().warn_fg_color,
    );
}
