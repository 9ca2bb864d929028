//! What a student is given: the schematic, the values, and the names that an answer may use.

use std::sync::Arc;

use halfarrow_core::analyse;
use halfarrow_draw::scene::Scene;
use halfarrow_draw::schematic::schematic_of;
use halfarrow_model::Model;
use halfarrow_model::assignment::{Assignment, Given};
use halfarrow_workbench::assignment::{given_model, values_of};
use halfarrow_workbench::teaching::Vocabulary;

use crate::analyser::Checked;
use crate::document::{Document, Revision};
use crate::task::Task;

/// The model that is given, the student, and the document's revision where that is itself the model.
type Source = (Option<Arc<Model>>, String, Option<Revision>);

#[derive(Default)]
pub struct Givens {
    given: Task<Source, Shown>,
    own: Task<Revision, Vocabulary>,
}

#[derive(Default)]
pub struct Shown {
    pub model: Model,
    /// Where the canvas does not show it.
    pub schematic: Option<Scene>,
    pub values: Vec<(String, String)>,
    vocabulary: Vocabulary,
}

impl Givens {
    pub fn follow(
        &mut self,
        context: &egui::Context,
        document: &Document,
        assignment: &Arc<Assignment>,
        checked: Option<&Arc<Checked>>,
    ) {
        let key = (
            assignment.model.clone(),
            assignment.student.clone(),
            assignment.model.is_none().then(|| document.physics().0),
        );
        let (root, files, assignment) =
            (document.root().clone(), document.physics().1.files.clone(), assignment.clone());
        let is_drawn = assignment.given != Given::Graph;
        self.given.ask(context, key, move |_| {
            let file = Model { files, ..Model::clone(&root) };
            let model = given_model(&file).unwrap_or_default();
            let nominal = assignment.model.as_deref().unwrap_or(&file);
            Shown {
                schematic: (assignment.given == Given::Schematic).then(|| schematic_of(&model)).flatten(),
                values: values_of(nominal, &assignment, &assignment.student).unwrap_or_default(),
                vocabulary: Vocabulary::new(&model, &analyse(&model, &[]).graph),
                model,
            }
        });
        match checked.filter(|_| is_drawn).cloned() {
            Some(checked) => self
                .own
                .ask(context, checked.revision, move |_| Vocabulary::new(&checked.model, &checked.analysis.graph)),
            None => self.own = Task::default(),
        }
    }

    pub fn shown(&self) -> Option<&Arc<Shown>> {
        self.given.answer()
    }

    /// By the names on the student's own graph, or else by those of what is given. `None` until they are known.
    pub fn read<T>(&self, read: impl Fn(&Vocabulary) -> Result<T, String>) -> Option<Result<T, String>> {
        let of_given = read(&self.given.answer()?.vocabulary);
        Some(match self.own.answer().map(|own| read(own)) {
            Some(own) if own.is_ok() || of_given.is_err() => own,
            _ => of_given,
        })
    }

    pub fn is_busy(&self) -> bool {
        self.given.is_busy() || self.own.is_busy()
    }
}
