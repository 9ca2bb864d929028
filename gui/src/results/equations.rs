//! The state equations, typeset.

use std::sync::Arc;

use egui::Ui;
use halfarrow_core::diagnostic::Diagnostic;
use halfarrow_core::equations::{Notation, state_equations, state_matrices};
use halfarrow_core::linear::SYMBOLIC_BUDGET;

use super::formula::Sheet;
use super::{answer, faults, header, scrolled};
use crate::document::Revision;
use crate::edit::Selection;
use crate::study::Checked;
use crate::task::Task;

const TITLE: &str = "State equations";

#[derive(Default)]
pub struct Equations {
    pub task: Task<(Revision, bool), (Sheet, Option<Diagnostic>)>,
    as_matrices: bool,
}

impl Equations {
    pub fn show(&mut self, ui: &mut Ui, checked: &Arc<Checked>, selection: &mut Selection) {
        header(ui, TITLE, |ui| _ = ui.checkbox(&mut self.as_matrices, "Matrices"));
        let (shared, as_matrices) = (checked.clone(), self.as_matrices);
        self.task.ask(ui.ctx(), (checked.revision, as_matrices), move |_| work(&shared, as_matrices));
        let Some(answer) = answer(ui, &self.task) else { return };
        scrolled(ui, |ui| {
            faults(ui, answer.1.as_slice(), selection);
            answer.0.show(ui, TITLE);
            crate::problems::list(ui, checked.problems(), selection);
        });
    }
}

fn work(checked: &Checked, as_matrices: bool) -> (Sheet, Option<Diagnostic>) {
    let graph = &checked.analysis.graph;
    let Some(system) = &checked.analysis.system else { return Default::default() };
    let matrices = if as_matrices { Some(state_matrices(graph, system, SYMBOLIC_BUDGET)) } else { None };
    let (equations, fault) = match matrices {
        Some(Ok(matrices)) => (matrices, None),
        refused => (state_equations(graph, system), refused.and_then(Result::err)),
    };
    let [latex, text] = [Notation::Latex, Notation::Text].map(|notation| {
        let mut sections = equations.sections(notation);
        // They say the same as the state equations, so they take their place.
        if let Some(index @ 1..) = sections.iter().position(|section| section.title == "Matrices") {
            sections[0] = sections.remove(index);
        }
        sections
    });
    (Sheet::new(latex, text), fault)
}
