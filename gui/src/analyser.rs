//! The analysis of the document, which follows each edit.

use std::sync::Arc;

use halfarrow_core::Analysis;
use halfarrow_core::tuning::{Tunable, tunables};
use halfarrow_draw::diagram::Findings;
use halfarrow_draw::ink::Flag;
use halfarrow_model::Model;
use halfarrow_model::diagnostic::{Code, Diagnostic};
use halfarrow_workbench::compiled::Compiled;
use halfarrow_workbench::ends::{Offer, offer};
use halfarrow_workbench::job::{Job, Outcome};

use crate::document::{Document, Revision};
use crate::task::{Control, Status, Task};
use crate::widgets::progress;

#[derive(Default)]
pub struct Analyser {
    task: Task<(Revision, String), Checked>,
}

pub struct Checked {
    /// Of the document's physics.
    pub revision: Revision,
    pub model: Arc<Model>,
    pub analysis: Arc<Analysis>,
    pub findings: Findings,
    pub tunables: Vec<Tunable>,
    pub offer: Offer,
    pub compiled: Arc<Compiled>,
}

/// What the results are of: the document, or the document with the value that a slider is held at.
#[derive(Clone)]
pub struct Case {
    pub checked: Arc<Checked>,
    pub trial: Option<Tunable>,
}

impl Analyser {
    pub fn follow(&mut self, context: &egui::Context, document: &Document) {
        let (revision, model) = document.physics();
        let title = model.title(document.path());
        self.task.ask(context, (revision, title.clone()), move |_| {
            let compiled = Arc::new(Compiled::new(model.clone(), title));
            let analysis = compiled.derive(&[]).analysis.clone();
            let mut findings = Findings::new(&model, &analysis);
            for name in analysis.diagnostics.iter().filter(|it| is_loose_end(&model, it)).flat_map(|it| &it.elements) {
                findings.flags.insert(name.clone(), Flag::Unfinished);
            }
            let tunables = tunables(&model, &analysis.graph);
            Checked { revision, model, analysis, findings, tunables, offer: offer(&compiled), compiled }
        });
    }

    pub fn checked(&self) -> Option<&Arc<Checked>> {
        self.task.answer()
    }

    pub fn failure(&self) -> Option<&str> {
        self.task.failure()
    }

    pub fn status(&self) -> Status {
        self.task.status()
    }

    pub fn progress(&mut self, ui: &mut egui::Ui) {
        progress::in_status_bar(ui, &mut self.task, "the analysis", "Deriving the equations");
    }

    pub fn is_busy(&self) -> bool {
        self.task.is_busy()
    }
}

impl Case {
    /// For a worker's thread. The list of problems has the model's own warnings, so they are left out.
    pub fn ask<J: Job>(&self, job: &J, control: &Control) -> Outcome<J::Answer> {
        let compiled = &self.checked.compiled;
        // While a slider moves, the equations are derived once and only the number changes.
        let retuned = self.trial.clone().map(|tunable| compiled.retuned(tunable));
        let outcome = retuned.as_ref().unwrap_or(compiled).ask(job, &|progress| control.report(progress.fraction()));
        outcome.beyond(&self.checked.analysis.diagnostics)
    }

    pub fn tunables(&self) -> impl Iterator<Item = &Tunable> {
        self.checked
            .tunables
            .iter()
            .map(|tunable| self.trial.as_ref().filter(|trial| trial.name == tunable.name).unwrap_or(tunable))
    }

    pub fn title(&self) -> &str {
        &self.checked.compiled.title
    }
}

impl PartialEq for Case {
    fn eq(&self, other: &Self) -> bool {
        self.checked.revision == other.checked.revision && self.trial == other.trial
    }
}

/// The same code is for an element that the schematic lacks, which is a mistake.
fn is_loose_end(model: &Model, diagnostic: &Diagnostic) -> bool {
    let is_part = |name: &String| model.schematic.iter().any(|schematic| schematic.parts.contains_key(name));
    diagnostic.code == Code::LooseEnd && diagnostic.elements.iter().all(is_part)
}

impl Checked {
    /// The diagnostics, less those that only say that the drawing is not finished.
    pub fn problems(&self) -> impl Iterator<Item = &Diagnostic> {
        let diagnostics = self.analysis.diagnostics.iter().filter(|_| !self.model.elements.is_empty());
        // An open circuit has conflicts of its own, which go when it is closed.
        let is_open = self.loose_ends().next().is_some();
        diagnostics.filter(move |diagnostic| {
            let is_structural = matches!(diagnostic.code, Code::CausalConflict | Code::Singular);
            !(self.findings.is_unfinished(diagnostic)
                || is_loose_end(&self.model, diagnostic)
                || is_open && is_structural)
        })
    }

    pub fn loose_ends(&self) -> impl Iterator<Item = &Diagnostic> {
        self.analysis.diagnostics.iter().filter(|diagnostic| is_loose_end(&self.model, diagnostic))
    }

    /// The elements that need more bonds, in file order.
    pub fn unfinished(&self) -> Vec<&String> {
        let names = self.model.elements.keys().filter(|_| self.loose_ends().next().is_none());
        names.filter(|name| self.findings.flags.get(*name) == Some(&Flag::Unfinished)).collect()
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
            (
                system.filter(|system| !system.lacks_a_mode()).map_or(0, |system| system.loops.len()),
                "algebraic loop",
                "algebraic loops",
            ),
            (self.analysis.graph.switched.len(), "switch", "switches"),
            (self.unfinished().len(), "needs a bond", "need bonds"),
            (self.loose_ends().count(), "loose end", "loose ends"),
            (errors, "error", "errors"),
            (self.problems().count() - errors, "warning", "warnings"),
        ];
        let counted = counts.into_iter().filter(|(count, ..)| *count > 0);
        let phrases = counted.map(|(count, one, many)| format!("{count} {}", if count == 1 { one } else { many }));
        phrases.collect::<Vec<_>>().join(" · ")
    }
}
