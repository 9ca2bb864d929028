//! The marks of practice, which a student asks for task by task.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use egui::Context;
use halfarrow_model::Model;
use halfarrow_model::assignment::{Answer, Assignment, Given, TaskKind};
use halfarrow_workbench::assignment::{Sheet, TaskMark};
use halfarrow_workbench::teaching::Verdict;

use crate::document::{Document, Revision};
use crate::task::Task;

type Check = Task<(), Result<TaskMark, String>>;

#[derive(Default)]
pub struct Checking {
    /// By task. A mark is shown for as long as the answer is the one that was checked.
    checks: HashMap<String, (Attempt, Check)>,
    /// They stay so while the student goes on to try other things on the graph.
    right: HashSet<String>,
    failed: HashSet<String>,
}

#[derive(PartialEq)]
struct Attempt {
    answer: Answer,
    task: halfarrow_model::assignment::Task,
    student: String,
    /// Where the mark depends on what is drawn.
    drawing: Option<Revision>,
}

impl Checking {
    pub fn check(&mut self, document: &Document, assignment: &Assignment, name: &str) {
        self.checks.insert(name.into(), (attempt(document, assignment, name), Task::default()));
    }

    pub fn follow(&mut self, context: &Context, document: &Document, assignment: &Assignment) {
        self.checks.retain(|name, check| {
            assignment.tasks.contains_key(name) && check.0 == attempt(document, assignment, name)
        });
        for (name, (attempt, work)) in &mut self.checks {
            let (root, files) = (document.root().clone(), document.physics().1.files.clone());
            let (task, answer) = (attempt.task.clone(), attempt.answer.clone());
            work.ask(context, (), move |_| {
                Ok(Sheet::of_student(&Model { files, ..Model::clone(&root) })?.mark(&task, &answer))
            });
            match work.answer().and_then(|mark| mark.as_ref().as_ref().ok()).map(TaskMark::verdict) {
                Some(Verdict::Right) => _ = self.right.insert(name.clone()),
                Some(_) => _ = self.failed.insert(name.clone()),
                None => {}
            }
        }
    }

    /// `None` unless the present answer has been checked. The error says why there is no mark.
    pub fn mark(&self, name: &str) -> Option<Result<TaskMark, String>> {
        let work = &self.checks.get(name)?.1;
        Some(
            work.answer().map(Arc::as_ref).cloned().unwrap_or_else(|| Err(work.failure().unwrap_or("Marking…").into())),
        )
    }

    pub fn is_right(&self, name: &str) -> bool {
        self.right.contains(name)
    }

    pub fn has_failed(&self, name: &str) -> bool {
        self.failed.contains(name)
    }

    pub fn is_busy(&self) -> bool {
        self.checks.values().any(|(_, work)| work.is_busy() || (work.answer().is_none() && work.failure().is_none()))
    }
}

fn attempt(document: &Document, assignment: &Assignment, name: &str) -> Attempt {
    let task = assignment.tasks[name].clone();
    let is_on_graph = matches!(task.kind, TaskKind::Graph | TaskKind::Strokes | TaskKind::Equations | TaskKind::Tf);
    let follows_drawing = assignment.model.is_none() || (is_on_graph && assignment.given != Given::Graph);
    Attempt {
        answer: assignment.answer(name).cloned().unwrap_or_default(),
        task,
        student: assignment.student.clone(),
        drawing: follows_drawing.then(|| document.physics().0),
    }
}
