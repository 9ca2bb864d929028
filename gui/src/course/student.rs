//! A student's tasks. Each answer is an edit of the model, and so is saved, undone and recovered with it.

use std::sync::Arc;

use egui::{Align, Button, ComboBox, Id, Label, Layout, Ui};
use halfarrow_model::assignment::{Answer, Assignment, Given, Task, TaskKind};
use halfarrow_model::words::figure;
use halfarrow_workbench::assignment::{question, restore, toggle_stroke, with_student};
use halfarrow_workbench::teaching::Verdict;

use super::answers::Fields;
use super::checking::Checking;
use super::given::Givens;
use super::{CourseCommand, change, changed, say};
use crate::analyser::Checked;
use crate::commands::Command;
use crate::document::Document;
use crate::field::Field;
use crate::lessons::figure as picture;
use crate::link::{Link, Pick};
use crate::widgets::scrolled;
use crate::{theme, variables};

#[derive(Default)]
pub struct Student {
    givens: Givens,
    checking: Checking,
    fields: Fields,
    has_begun: bool,
    /// The task for which clicks on bonds place strokes.
    placing: Option<String>,
    /// The field whose typing is the last step of the history, and the state in which it left the document.
    typing: Option<(Id, crate::document::Revision)>,
}

/// What a task's part of the panel works with.
struct Page<'a> {
    document: &'a mut Document,
    assignment: &'a Assignment,
    checked: Option<&'a Arc<Checked>>,
    link: &'a mut Link,
}

impl Student {
    pub fn show(
        &mut self,
        ui: &mut Ui,
        document: &mut Document,
        assignment: &Arc<Assignment>,
        checked: Option<&Arc<Checked>>,
        link: &mut Link,
        commands: &mut Vec<Command>,
    ) {
        if !std::mem::replace(&mut self.has_begun, true) {
            self.begin(document, assignment, link);
        }
        self.givens.follow(ui.ctx(), document, assignment, checked);
        self.checking.follow(ui.ctx(), document, assignment);
        self.fields.begin_frame();
        let mut page = Page { document, assignment, checked, link };
        self.place_strokes(&mut page);

        ui.add(Label::new(theme::strong(page.document.root().title(page.document.path())).size(17.0)).wrap());
        let shown = self.givens.shown().cloned().unwrap_or_default();
        let lacks_name = !assignment.vary.is_empty() && assignment.student.trim().is_empty();
        if let Some((scene, bounds)) =
            shown.schematic.as_ref().filter(|_| !lacks_name).and_then(|it| Some((it, it.bounds()?)))
        {
            let height = ((bounds.height() + 28.0) as f32
                * (ui.available_width() / (bounds.width() + 28.0) as f32).min(1.0))
            .min(0.42 * ui.available_height());
            ui.allocate_ui(egui::vec2(ui.available_width(), height), |ui| {
                picture::show(ui, "The given schematic", scene, bounds, &[])
            });
        }
        scrolled(ui, |ui| {
            say(ui, &assignment.statement, ui.visuals().text_color());
            if assignment.marks() > 0.0 || !assignment.vary.is_empty() || assignment.is_graded {
                name_field(ui, &mut page, &shown.values);
            }
            if lacks_name {
                return;
            }
            for (place, (name, task)) in assignment.tasks.iter().enumerate() {
                ui.separator();
                ui.push_id(name, |ui| self.task(ui, &mut page, (place + 1, name, task), &shown.model));
            }
            ui.separator();
            footer(ui, &mut page, commands);
        });
    }

    /// Answers that the file has are checked, so that the work goes on where it was left.
    fn begin(&mut self, document: &Document, assignment: &Assignment, link: &mut Link) {
        let is_answered =
            |(name, task): &(&String, &Task)| task.kind != TaskKind::Text && has_answer(document, assignment, name);
        for (name, _) in assignment.tasks.iter().filter(is_answered).filter(|_| !assignment.is_graded) {
            self.checking.check(document, assignment, name);
        }
        let first = assignment.tasks.first().filter(|first| first.1.kind == TaskKind::Strokes && !is_answered(first));
        self.placing = first.map(|first| first.0.clone());
        link.wanted = self.placing.as_ref().map(|_| Pick::Stroke);
    }

    /// The document is no student's file any more.
    pub fn leave(&mut self, link: &mut Link) {
        if self.has_begun {
            *self = Self::default();
            link.wanted.take_if(|pick| *pick == Pick::Stroke);
        }
    }

    fn place_strokes(&mut self, page: &mut Page) {
        // Esc, or a pick for a panel of results, ends it.
        self.placing.take_if(|_| page.link.wanted != Some(Pick::Stroke));
        let clicked = page.link.stroked.take().zip(page.checked).zip(self.placing.as_ref());
        let Some((((index, end), checked), name)) = clicked else { return };
        let graph = &checked.analysis.graph;
        if let Some(bond) = graph.bond_ids().find(|&bond| graph[bond].number == index + 1) {
            let at = if end == halfarrow_draw::diagram::End::To { graph[bond].to } else { graph[bond].from };
            let mut answer = page.assignment.answer(name).cloned().unwrap_or_default();
            toggle_stroke(graph, &mut answer.strokes, bond, at);
            change(page.document, |assignment| set_answer(assignment, name, answer));
        }
    }

    fn task(
        &mut self,
        ui: &mut Ui,
        page: &mut Page,
        (number, name, task): (usize, &String, &Task),
        given: &halfarrow_model::Model,
    ) {
        let assignment = page.assignment;
        let before = assignment.answer(name).cloned().unwrap_or_default();
        let is_done = !assignment.is_graded && self.is_done(assignment, name);
        egui::Sides::new().shrink_left().wrap().show(
            ui,
            |ui| ui.label(theme::strong(format!("{number}. {}", task.heading()))),
            |ui| {
                if task.marks > 0.0 {
                    ui.weak(format!("{} mark{}", figure(task.marks), if task.marks == 1.0 { "" } else { "s" }));
                }
                if self.checking.is_right(name) {
                    ui.colored_label(theme::accent(ui), "✓").accessible_name(format!("Task {number} is right"));
                }
            },
        );
        match page.checked.filter(|_| task.kind == TaskKind::Tf && assignment.model.is_none() && task.marks == 0.0) {
            Some(checked) => choose_ends(ui, page.document, name, task, checked),
            None => say(ui, &question(task, given), ui.visuals().text_color()),
        }
        let mut answer = before.clone();
        let typing = self.fields.show(ui, number, task, &mut answer, &self.givens);
        let mut is_asked = typing.is_entered;
        ui.horizontal_wrapped(|ui| {
            if task.kind == TaskKind::Strokes {
                self.stroke_buttons(ui, page.link, name, &mut answer);
            }
            if assignment.is_graded || answer.given_up {
                return;
            }
            let button = |ui: &mut Ui, title: &str| {
                ui.button(title).accessible_name(format!("{title}: task {number}")).clicked()
            };
            match task.kind {
                TaskKind::Text if !answer.is_blank() && !task.solution.is_empty() => {
                    answer.given_up = button(ui, "Compare with ours")
                }
                TaskKind::Text => {}
                _ => is_asked |= button(ui, "Check"),
            }
            if self.checking.has_failed(name) && !is_done {
                answer.given_up = button(ui, "Give up");
            }
        });
        if self.placing.as_ref() == Some(name) {
            say(
                ui,
                "Click a bond near the end that is given the effort. A second click takes the stroke away.",
                ui.visuals().weak_text_color(),
            );
        }
        if answer != before {
            self.record(page.document, name, answer, typing.field);
        }
        if is_asked && !assignment.is_graded && task.kind != TaskKind::Text {
            let latest = page.document.root().assignment.clone().unwrap_or_default();
            self.checking.check(page.document, &latest, name);
            ui.ctx().request_repaint();
        }
        self.marks(ui, page.link, name);
        if is_done {
            say(ui, &task.solution, ui.visuals().weak_text_color());
        }
    }

    fn stroke_buttons(&mut self, ui: &mut Ui, link: &mut Link, name: &String, answer: &mut Answer) {
        let is_placing = self.placing.as_ref() == Some(name);
        let toggle = Button::new(if is_placing { "Stop placing" } else { "Place strokes" }).selected(is_placing);
        if ui.add(toggle).clicked() {
            self.placing = (!is_placing).then(|| name.clone());
            link.wanted = (!is_placing).then_some(Pick::Stroke);
        }
        if ui
            .add_enabled(!answer.strokes.is_empty(), Button::new("Clear"))
            .accessible_name("Clear the strokes")
            .clicked()
        {
            answer.strokes.clear();
        }
    }

    /// Each letter is in the document at once, so that a crash loses none. All that is typed in one go is one step.
    fn record(&mut self, document: &mut Document, name: &str, answer: Answer, field: Option<Id>) {
        let model = changed(document, |assignment| set_answer(assignment, name, answer));
        match field.is_some_and(|field| self.typing == Some((field, document.revision()))) {
            true => document.amend(model),
            false => document.replace(model),
        }
        self.typing = field.map(|field| (field, document.revision()));
    }

    fn marks(&mut self, ui: &mut Ui, link: &mut Link, name: &str) {
        let mark = match self.checking.mark(name) {
            Some(Ok(mark)) => mark,
            Some(Err(why)) => return say(ui, &why, ui.visuals().weak_text_color()),
            None => return,
        };
        let is_right = mark.verdict() == Verdict::Right;
        for (place, (verdict, text)) in mark.remarks.iter().enumerate() {
            let (sign, colour) = match verdict {
                Verdict::Right if is_right && place > 0 => continue,
                Verdict::Right => ("✓ ", theme::accent(ui)),
                Verdict::Unfinished => ("", ui.visuals().text_color()),
                Verdict::Unmarked => ("⚠ ", ui.visuals().warn_fg_color),
                Verdict::Wrong => ("✗ ", ui.visuals().error_fg_color),
            };
            say(ui, &format!("{sign}{text}"), colour);
        }
        if is_right && self.placing.take_if(|placing| placing == name).is_some() {
            link.wanted = None;
        }
        link.lit.extend(mark.elements);
        link.lit_bonds.extend(mark.bonds.iter().map(|number| number - 1));
    }

    pub fn is_done(&self, assignment: &Assignment, task: &str) -> bool {
        self.checking.is_right(task) || assignment.answer(task).is_some_and(|answer| answer.given_up)
    }

    pub fn is_placing(&self) -> bool {
        self.placing.is_some()
    }

    pub fn is_busy(&self) -> bool {
        self.givens.is_busy() || self.checking.is_busy()
    }
}

fn set_answer(assignment: &mut Assignment, name: &str, answer: Answer) {
    let answers = assignment.answers.get_or_insert_default();
    match answer == Answer::default() {
        true => _ = answers.shift_remove(name),
        false => _ = answers.insert(name.into(), answer),
    }
}

fn has_answer(document: &Document, assignment: &Assignment, name: &str) -> bool {
    match assignment.tasks[name].kind {
        TaskKind::Graph => !document.root().bonds.is_empty(),
        _ => assignment.answer(name).is_some_and(|answer| !answer.is_blank()),
    }
}

fn name_field(ui: &mut Ui, page: &mut Page, values: &[(String, String)]) {
    ui.add_space(4.0);
    let title = "Your name or number";
    ui.weak(title);
    if let Some(student) = Field::new(ui, title, &page.assignment.student).show(ui) {
        page.document.replace(with_student(&page.document.as_drawn(), &student));
    }
    let values = Vec::from_iter(values.iter().map(|(name, value)| format!("`{name}` = {value}")));
    match (page.assignment.vary.is_empty(), values.is_empty()) {
        (true, _) => {}
        (false, true) => say(
            ui,
            "Type it and press Enter to see the tasks. Your values follow from it.",
            ui.visuals().weak_text_color(),
        ),
        (false, false) => say(ui, &format!("Your values: {}.", values.join(", ")), ui.visuals().text_color()),
    }
}

/// In practice on the student's own model, any transfer function can be tried.
fn choose_ends(ui: &mut Ui, document: &mut Document, name: &str, task: &Task, checked: &Checked) {
    let graph = &checked.analysis.graph;
    let mut ends = [task.input.clone(), task.output.clone()];
    ui.horizontal_wrapped(|ui| {
        for (end, (title, label)) in ends.iter_mut().zip([("From", "Input"), ("to", "Output")]) {
            ui.weak(title);
            let list = ComboBox::from_id_salt(label).selected_text(end.as_str()).show_ui(ui, |ui| {
                let inputs = || graph.inputs.iter().map(|input| input.name.clone()).collect();
                let names: Vec<String> = if label == "Input" { inputs() } else { variables::all(graph) };
                names.into_iter().for_each(|name| _ = ui.selectable_value(end, name.clone(), name));
            });
            list.response.accessible_name(label);
        }
    });
    if ends != [&task.input[..], &task.output[..]] {
        let [input, output] = ends;
        change(document, |assignment| assignment.tasks[name] = Task { input, output, ..task.clone() });
    }
}

fn footer(ui: &mut Ui, page: &mut Page, commands: &mut Vec<Command>) {
    let assignment = page.assignment;
    let answered = assignment.tasks.keys().filter(|name| has_answer(page.document, assignment, name)).count();
    ui.with_layout(Layout::top_down(Align::Min), |ui| {
        if assignment.marks() > 0.0 {
            let lack = if assignment.student.is_empty() { " Your name is missing." } else { "" };
            let text = format!(
                "Answered: {answered} of {}.{lack} The saved file is what you hand in.",
                assignment.tasks.len()
            );
            say(ui, &text, ui.visuals().text_color());
            Command::SaveAs.titled_button(ui, "Save to hand in…", true, commands);
        }
        if assignment.model.is_none() {
            Command::Course(CourseCommand::Remove).titled_button(ui, "Stop practising", true, commands);
        } else if assignment.given == Given::Graph && ui.button("Restore the given model").clicked() {
            restore(&page.document.as_drawn()).into_iter().for_each(|model| page.document.replace(model));
        }
    });
}
