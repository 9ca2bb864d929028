//! The analysis of the document, which follows each edit.

use std::sync::Arc;

use halfarrow_core::diagnostic::Diagnostic;
use halfarrow_core::model::Model;
use halfarrow_core::{Analysis, analyse};
use halfarrow_exchange::diagram::Flag;
use halfarrow_exchange::findings::Findings;

use crate::document::{Document, Revision};
use crate::task::Task;

#[derive(Default)]
pub struct Study {
    task: Task<Revision, Checked>,
}

pub struct Checked {
    /// Of the document's physics.
    pub revision: Revision,
    pub model: Arc<Model>,
    pub analysis: Analysis,
    pub findings: Findings,
}

impl Study {
    pub fn follow(&mut self, context: &egui::Context, document: &Document) {
        let (revision, model) = document.physics();
        self.task.ask(context, revision, move |_| {
            let analysis = analyse(&model, &[]);
            Checked { revision, findings: Findings::new(&model, &analysis), model, analysis }
        });
    }

    pub fn checked(&self) -> Option<&Arc<Checked>> {
        self.task.answer()
    }

    pub fn failure(&self) -> Option<&str> {
        self.task.failure()
    }

    pub fn is_busy(&self) -> bool {
        self.task.is_busy()
    }
}

impl Checked {
    /// The diagnostics, less those that only say that the drawing is not finished.
    pub fn problems(&self) -> impl Iterator<Item = &Diagnostic> {
        let diagnostics = self.analysis.diagnostics.iter().filter(|_| !self.model.elements.is_empty());
        diagnostics.filter(|diagnostic| !self.findings.is_unfinished(diagnostic))
    }

    /// The elements that need more bonds, in file order.
    pub fn unfinished(&self) -> Vec<&String> {
        self.model.elements.keys().filter(|name| self.findings.flags.get(*name) == Some(&Flag::Unfinished)).collect()
    }

    pub fn is_solved(&self) -> bool {
        self.analysis.system.is_some() && !self.model.elements.is_empty()
    }

    pub fn summary(&self) -> String {
        let system = self.analysis.system.as_ref().filter(|_| self.is_solved());
        let errors = self.problems().filter(|diagnostic| diagnostic.is_error()).count();
        let counts = [
            (self.model.elements.len(), "element", "elements"),
            (system.map_or(0, |system| system.order), "state", "states"),
            (system.map_or(0, |system| system.dependent_stores().count()), "dependent store", "dependent stores"),
            (system.map_or(0, |system| system.loops.len()), "algebraic loop", "algebraic loops"),
            (self.unfinished().len(), "needs a bond", "need bonds"),
            (errors, "error", "errors"),
            (self.problems().count() - errors, "warning", "warnings"),
        ];
        let counted = counts.into_iter().filter(|(count, ..)| *count > 0);
        let phrases = counted.map(|(count, one, many)| format!("{count} {}", if count == 1 { one } else { many }));
        phrases.collect::<Vec<_>>().join(" · ")
    }
}
