//! The panel of an assignment: the lecturer's form, or the student's tasks. Practice is an assignment with no marks.

mod answers;
mod author;
mod checking;
mod exercises;
mod given;
mod student;
mod task_form;

use std::path::Path;
use std::sync::Arc;

use egui::{Context, Frame, Label, Panel, Ui};
use halfarrow_core::graph::Bond;
use halfarrow_draw::diagram::{End, Overlay};
use halfarrow_model::assignment::{Assignment, Given, TaskKind};
use halfarrow_model::{Model, examples, write_model};
use halfarrow_workbench::assignment::{Hidden, hand_out, placed_strokes, practice_on};

use crate::analyser::Checked;
use crate::canvas::Readings;
use crate::commands::Command;
use crate::document::Document;
use crate::files::disk::sentence;
use crate::files::{Export, Files, LeaveAction, Marking};
use crate::link::Link;
use crate::{problems, shares};

#[derive(Default)]
pub struct Course {
    student: student::Student,
    author: author::Author,
    exercises: exercises::Exercises,
    /// It begins once the model is analysed, since that tells which transfer function to ask for.
    wants_practice: bool,
    export: Option<Export>,
    marking: Option<Marking>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CourseCommand {
    Practise,
    PractiseDrawing,
    Set,
    Try,
    HandOut,
    MarkFolder,
    Remove,
}

impl CourseCommand {
    pub fn title(self) -> &'static str {
        match self {
            Self::Practise => "Practise",
            Self::PractiseDrawing => "Practise drawing graphs",
            Self::Set => "Set an assignment",
            Self::Try => "Try it as a student",
            Self::HandOut => "Hand out…",
            Self::MarkFolder => "Mark a folder…",
            Self::Remove => "Remove the assignment",
        }
    }
}

/// The entries of the Learn menu that follow the lessons.
pub fn menu(ui: &mut Ui, model: &Model, commands: &mut Vec<Command>) {
    let is_free = model.assignment.is_none() && !model.elements.is_empty();
    let is_lecturers = model.assignment.as_ref().is_some_and(|assignment| !assignment.is_students());
    Command::Course(CourseCommand::Practise).button(ui, is_free, commands);
    Command::Course(CourseCommand::PractiseDrawing).button(ui, true, commands);
    ui.separator();
    lab_menu(ui, commands);
    ui.separator();
    Command::Course(CourseCommand::Set).button(ui, is_free, commands);
    Command::Course(CourseCommand::MarkFolder).button(ui, is_lecturers, commands);
}

pub fn lab_menu(ui: &mut Ui, commands: &mut Vec<Command>) {
    for lab in examples::labs() {
        Command::OpenExample(lab.name).titled_button(ui, &lab.title(), true, commands);
    }
}

impl Course {
    /// For a model that has just been opened.
    pub fn start_afresh(&mut self) {
        *self = Self { exercises: std::mem::take(&mut self.exercises).closed(), ..Self::default() };
    }

    pub fn practise(&mut self) {
        self.wants_practice = true;
    }

    pub fn hidden(&self, document: &Document) -> Hidden {
        match &document.root().assignment {
            Some(assignment) => Hidden::of(assignment, |task| self.student.is_done(assignment, task)),
            None if self.wants_practice => Hidden { strokes: true, equations: true, transfer: true, run: true },
            None => Hidden::default(),
        }
    }

    /// Takes its room from the right of the window. `checked` may be of an earlier edit.
    pub fn show(
        &mut self,
        ui: &mut Ui,
        document: &mut Document,
        checked: Option<&Arc<Checked>>,
        link: &mut Link,
        commands: &mut Vec<Command>,
    ) {
        if let Some(checked) = checked.filter(|_| std::mem::take(&mut self.wants_practice))
            && document.root().assignment.is_none()
        {
            document.replace(practice_on(document.root(), first_function(checked)));
        }
        let assignment = document.root().assignment.clone();
        if !assignment.as_ref().is_some_and(|assignment| assignment.is_students()) {
            self.student.leave(link);
        }
        if assignment.is_none() && !self.exercises.is_open {
            return;
        }
        let width = ui.available_width();
        let frame = Frame::side_top_panel(ui.style()).inner_margin(10);
        let panel = Panel::right("assignment").frame(frame).size_range(260.0..=(0.6 * width).max(260.0));
        shares::show(ui, panel, ("assignment", (370.0 / width).clamp(0.28, 0.4)), (width, 0), |ui| {
            if self.exercises.is_open || assignment.as_deref().is_some_and(is_exercise) {
                self.exercises.show(ui, document.root());
            }
            match assignment {
                Some(assignment) if assignment.is_students() => {
                    self.student.show(ui, document, &assignment, checked, link, commands)
                }
                Some(assignment) => self.author.show(ui, document, &assignment, checked, commands),
                None => {}
            }
        });
    }

    /// Opens an exercise that has been chosen, and shows the dialogs of files.
    pub fn follow(&mut self, context: &Context, document: &mut Document, files: &mut Files) {
        if let Some(exercise) = self.exercises.chosen.take() {
            files.leave(context, document, LeaveAction::Exercise(Box::new(exercise)));
        }
        self.export.take_if(|export| !export.show(context));
        self.marking.take_if(|marking| !marking.show(context));
    }

    pub fn run(&mut self, context: &Context, command: CourseCommand, document: &mut Document, files: &mut Files) {
        let master = document.as_drawn();
        let folder = document.path().and_then(Path::parent);
        match command {
            CourseCommand::Practise => self.practise(),
            CourseCommand::PractiseDrawing => self.exercises.is_open = true,
            CourseCommand::Set => change(document, |_| {}),
            CourseCommand::Remove => document.replace(Model { assignment: None, ..Model::clone(document.root()) }),
            CourseCommand::Try => match hand_out(&master) {
                Ok(handout) => files.leave(context, document, LeaveAction::Exercise(Box::new(handout))),
                Err(faults) => self.author.refusal = Some(sentence(&faults[0])),
            },
            CourseCommand::HandOut => {
                let title = format!("{} handout", master.title(document.path()));
                self.export = Some(Export::with_remarks(folder, &title, "bg.json", move |_| {
                    let handout = hand_out(&master).map_err(|faults| sentence(&faults[0]))?;
                    let beside = master.files_named().into_iter().map(|name| format!("Hand out {name} beside it."));
                    Ok((write_model(&handout).into_bytes(), beside.collect()))
                }));
            }
            CourseCommand::MarkFolder => self.marking = Some(Marking::new(master, document.path())),
        }
    }

    /// With the student's own strokes while those of the analysis are hidden, and with numbered bonds while an answer
    /// may need those.
    pub fn with_strokes(&self, readings: Readings, document: &Document, checked: Option<&Checked>) -> Readings {
        let hidden = self.hidden(document);
        let are_own = hidden.strokes || self.student.is_placing();
        if !(are_own || hidden.equations || hidden.transfer) {
            return readings;
        }
        let answer = document.root().assignment.as_ref().and_then(|assignment| {
            assignment.answer(assignment.tasks.iter().find(|(_, task)| task.kind == TaskKind::Strokes)?.0)
        });
        let ends = checked.into_iter().flat_map(|checked| {
            let graph = &checked.analysis.graph;
            let own = placed_strokes(graph, answer.filter(|it| are_own || !it.given_up).map_or(&[], |it| &it.strokes));
            // A right answer may be another valid causality than that of the analysis.
            let placed = if are_own || !own.contains(&None) { own } else { checked.analysis.causality.strokes.clone() };
            let end = |(bond, at): (&Bond, Option<_>)| {
                Some((bond.number - 1, if at? == bond.to { End::To } else { End::From }))
            };
            graph.bonds.iter().zip(placed).filter_map(end)
        });
        let overlay = Overlay { strokes: Some(ends.collect()), ..Overlay::clone(&readings.overlay) };
        Readings { overlay: Arc::new(overlay), ..readings }
    }

    pub fn is_busy(&self) -> bool {
        self.student.is_busy()
            || self.author.is_busy()
            || self.export.as_ref().is_some_and(Export::is_busy)
            || self.marking.as_ref().is_some_and(Marking::is_busy)
    }
}

/// In the place of a result that would give away a task.
pub fn show_hidden(ui: &mut Ui, what: &str) {
    ui.label(crate::theme::strong(what));
    ui.add(Label::new(egui::RichText::new("This is hidden while it would give away a task.").weak()).wrap());
}

fn is_exercise(assignment: &Assignment) -> bool {
    assignment.is_students()
        && assignment.given == Given::Schematic
        && assignment.statement.is_empty()
        && assignment.marks() == 0.0
}

fn first_function(checked: &Checked) -> Option<[String; 2]> {
    checked.offer.pairs.first().cloned().map(Into::into)
}

/// One step of the history.
fn change(document: &mut Document, change: impl FnOnce(&mut Assignment)) {
    document.replace(changed(document, change));
}

fn changed(document: &Document, change: impl FnOnce(&mut Assignment)) -> Model {
    let mut model = Model::clone(document.root());
    change(Arc::make_mut(model.assignment.get_or_insert_default()));
    model
}

/// Text that has names between backticks.
fn say(ui: &mut Ui, text: &str, colour: egui::Color32) {
    if !text.is_empty() {
        ui.add(Label::new(problems::with_names(ui, text, 14.0, colour)).wrap());
    }
}
