//! The form in which a lecturer sets an assignment.

use std::collections::HashMap;
use std::sync::Arc;

use egui::{Align, Button, CollapsingHeader, Layout, Ui};
use halfarrow_model::assignment::{Assignment, Given, Task, TaskKind, Variation};
use halfarrow_model::words::figure;
use halfarrow_model::{Model, Value};
use halfarrow_workbench::assignment::{Sheet, choices_of};

use super::task_form::{TaskForm, parts};
use super::{CourseCommand, change, first_function, say};
use crate::analyser::Checked;
use crate::commands::Command;
use crate::document::{Document, Revision};
use crate::field::Field;
use crate::inspector::form::{choice, remark, section, titled};
use crate::widgets::scrolled;
use crate::{task, theme};

/// A right answer, or why a task cannot be marked.
type Key = task::Task<(Revision, Given, Task), Result<Option<String>, String>>;

#[derive(Default)]
pub struct Author {
    /// By task.
    keys: HashMap<String, Key>,
    /// Why the last command or entry was not carried out.
    pub refusal: Option<String>,
}

impl Author {
    pub fn show(
        &mut self,
        ui: &mut Ui,
        document: &mut Document,
        before: &Arc<Assignment>,
        checked: Option<&Arc<Checked>>,
        commands: &mut Vec<Command>,
    ) {
        let mut assignment = Assignment::clone(before);
        let refusal = self.refusal.clone();
        ui.label(theme::strong(format!("Assignment, out of {}", figure(assignment.marks()))).size(17.0));
        ui.horizontal_wrapped(|ui| {
            for command in [CourseCommand::Try, CourseCommand::HandOut, CourseCommand::MarkFolder] {
                Command::Course(command).button(ui, !assignment.tasks.is_empty(), commands);
            }
        });
        say(ui, self.refusal.as_deref().unwrap_or_default(), ui.visuals().error_fg_color);
        ui.separator();
        scrolled(ui, |ui| {
            setting(ui, &mut assignment, document.root());
            ui.separator();
            self.variations(ui, &mut assignment, checked);
            ui.separator();
            section(ui, "Tasks", |ui| add_menu(ui, &mut assignment, checked));
            self.tasks(ui, &mut assignment, document);
            ui.separator();
            Command::Course(CourseCommand::Remove).button(ui, true, commands);
        });
        if assignment != **before {
            self.refusal.take_if(|latest| Some(&*latest) == refusal.as_ref());
            change(document, |old| *old = assignment);
        }
    }

    fn variations(&mut self, ui: &mut Ui, assignment: &mut Assignment, checked: Option<&Arc<Checked>>) {
        section(ui, "Values for each student", |ui| {
            ui.menu_button("Vary", |ui| {
                egui::ScrollArea::vertical().show(ui, |ui| {
                    for tunable in checked.iter().flat_map(|checked| &checked.tunables) {
                        if !assignment.vary.contains_key(&tunable.name) && ui.button(&tunable.name).clicked() {
                            assignment.vary.insert(tunable.name.clone(), Variation::Spread("20%".into()));
                        }
                    }
                });
            });
        });
        assignment.vary.retain(|name, variation| {
            let text = match variation {
                Variation::Spread(spread) => spread.text().to_owned(),
                Variation::Choices(choices) => Vec::from_iter(choices.iter().map(Value::text)).join("; "),
            };
            let tip = "A spread such as 20%, or values such as 80 N/m; 100 N/m. Clear it to vary it no more.";
            let Some(text) =
                titled(ui, name, |ui| Field::new(ui, format!("Variation of {name}"), &text).tip(tip).show(ui))
            else {
                return true;
            };
            let new = match text.ends_with('%') && !text.contains(';') {
                true => Variation::Spread(Value::typed(&text)),
                false => Variation::Choices(parts(&text, ';').map(Value::typed).collect()),
            };
            match checked.filter(|_| !text.is_empty()).map(|checked| choices_of(&checked.model, name, &new)) {
                Some(Err(why)) => self.refusal = Some(why),
                _ => *variation = new,
            }
            !text.is_empty()
        });
        if assignment.vary.is_empty() {
            return remark(ui, "All students get the model's own values.");
        }
        let seed = assignment.seed.to_string();
        let tip = "Another seed gives each student other values. Keep it once the file is handed out.";
        match titled(ui, "Seed", |ui| Field::new(ui, "Seed", &seed).tip(tip).show(ui)).map(|text| text.parse::<u32>()) {
            Some(Ok(seed)) => assignment.seed = seed.into(),
            Some(Err(_)) => self.refusal = Some("The seed is a whole number.".into()),
            None => {}
        }
    }

    fn tasks(&mut self, ui: &mut Ui, assignment: &mut Assignment, document: &Document) {
        self.keys.retain(|name, _| assignment.tasks.contains_key(name));
        let count = assignment.tasks.len();
        // The place that a task goes to, or none if it is deleted.
        let mut moved = None;
        for (place, (name, task)) in assignment.tasks.iter_mut().enumerate() {
            let key = self.keys.entry(name.clone()).or_default();
            let (root, files, asked) = (document.root().clone(), document.physics().1.files.clone(), task.clone());
            let given = root.assignment.as_ref().map_or(Given::Graph, |assignment| assignment.given);
            key.ask(ui.ctx(), (document.physics().0, given, task.clone()), move |_| {
                Sheet::of_lecturer(&Model { files, ..Model::clone(&root) }, "")?.key(&asked)
            });
            let key = key.answer().cloned();
            let warning = if key.as_ref().is_some_and(|key| key.is_err()) { "  ⚠" } else { "" };
            let heading = theme::strong(format!("{}. {}{warning}", place + 1, task.heading()));
            let is_last = place + 1 == count;
            CollapsingHeader::new(heading).id_salt(name).default_open(is_last || count < 4).show_unindented(ui, |ui| {
                ui.push_id(name, |ui| {
                    TaskForm { ui, number: place + 1, refusal: &mut self.refusal }.show(task, document.root())
                });
                match key.as_deref() {
                    Some(Ok(Some(key))) => {
                        say(ui, &format!("The answer at the model's values: {key}"), theme::accent(ui))
                    }
                    Some(Err(why)) => say(ui, &format!("This cannot be marked: {why}."), ui.visuals().warn_fg_color),
                    _ => {}
                }
                ui.allocate_ui_with_layout(
                    egui::vec2(ui.available_width(), 22.0),
                    Layout::right_to_left(Align::Center),
                    |ui| {
                        for (title, to, can) in [
                            ("Delete", None, true),
                            ("Down", Some(place + 1), !is_last),
                            ("Up", place.checked_sub(1), place > 0),
                        ] {
                            if ui
                                .add_enabled(can, Button::new(title))
                                .accessible_name(format!("{title}: task {}", place + 1))
                                .clicked()
                            {
                                moved = Some((place, to));
                            }
                        }
                    },
                );
            });
        }
        match moved {
            Some((from, Some(to))) => assignment.tasks.move_index(from, to),
            Some((from, None)) => _ = assignment.tasks.shift_remove_index(from),
            None => {}
        }
    }

    pub fn is_busy(&self) -> bool {
        self.keys.values().any(task::Task::is_busy)
    }
}

fn setting(ui: &mut Ui, assignment: &mut Assignment, model: &Model) {
    ui.weak("Statement");
    let field = Field::new(ui, "Statement", &assignment.statement).multiline().hint("What the student reads first");
    field.show(ui).into_iter().for_each(|text| assignment.statement = text);
    let words = |given| match given {
        Given::Graph => "The graph",
        Given::Schematic => "The schematic alone",
        Given::Statement => "The statement alone",
    };
    let all = [Given::Graph, Given::Schematic, Given::Statement].into_iter();
    let all =
        all.filter(|&given| given != Given::Schematic || model.schematic.is_some()).map(|it| (it, words(it).into()));
    let chosen =
        choice(ui, ("Given", "What the student sees of the model"), (assignment.given, words(assignment.given)), all);
    chosen.into_iter().for_each(|given| assignment.given = given);
    ui.checkbox(&mut assignment.is_graded, "Graded");
    remark(
        ui,
        match assignment.is_graded {
            true => {
                "The students' file has no answers and no notes, and hides the results that would give a task away."
            }
            false => "The students' file holds the model and the answers, so that they can check their own work.",
        },
    );
}

fn add_menu(ui: &mut Ui, assignment: &mut Assignment, checked: Option<&Arc<Checked>>) {
    let has_room = assignment.tasks.len() < Assignment::MAX_TASKS;
    let entries = |ui: &mut Ui| {
        TaskKind::ALL.into_iter().filter(|kind| ui.add_enabled(has_room, Button::new(kind.title())).clicked()).last()
    };
    let Some(kind) = ui.menu_button("Add a task", entries).inner.flatten() else { return };
    let mut task = Task { marks: f64::from(kind != TaskKind::Text), ..Task::new(kind) };
    if let Some(ends) = checked.filter(|_| kind == TaskKind::Tf).and_then(|checked| first_function(checked)) {
        [task.input, task.output] = ends;
    }
    if kind == TaskKind::Graph && assignment.given == Given::Graph {
        let has_schematic = checked.is_some_and(|checked| checked.model.schematic.is_some());
        assignment.given = if has_schematic { Given::Schematic } else { Given::Statement };
    }
    assignment.add_task(task);
}
