//! Causality assignment, one stroke at a time. It also serves a graph with a conflict, to show how that comes about.

use egui::Ui;
use halfarrow_core::graph::ElementId;
use halfarrow_model::edit::Selection;
use halfarrow_workbench::teaching::{StrokeStep, stroke_steps};

use super::light;
use super::stepper::{Stepper, say};
use crate::analyser::Checked;
use crate::document::Revision;
use crate::link::Link;
use crate::problems;

const PROCEDURE: &str = "Sources go first, then stores in integral causality, and then whatever is left. \
    After each, the junctions, transformers and gyrators carry the strokes on as far as their rules decide them.";

#[derive(Default)]
pub struct Strokes {
    stepper: Stepper,
    steps: Vec<StrokeStep>,
    revision: Option<Revision>,
}

impl Strokes {
    /// Returns the strokes so far, by bond.
    pub fn show(
        &mut self,
        ui: &mut Ui,
        checked: &Checked,
        selection: &mut Selection,
        link: &mut Link,
    ) -> Vec<Option<ElementId>> {
        let graph = &checked.analysis.graph;
        if self.revision.replace(checked.revision) != Some(checked.revision) {
            self.steps = stroke_steps(graph, &checked.analysis.causality);
        }
        ui.horizontal(|ui| self.stepper.buttons(ui, self.steps.len()));
        self.stepper.history(ui, |step| &self.steps[step].text);
        let taken = &self.steps[..self.stepper.taken];
        crate::widgets::scrolled(ui, |ui| {
            ui.add_space(6.0);
            say(ui, taken.last().map_or(PROCEDURE, |step| &step.text));
            if taken.len() == self.steps.len() && !taken.is_empty() {
                ui.weak(format!("Every bond has its stroke: {}.", checked.summary().replace(" · ", ", ")));
                problems::list(ui, checked.problems().filter(|problem| problem.is_error()), selection);
            }
        });
        if let Some(step) = taken.last() {
            light(link, graph, &[step.element], &[step.bond]);
        }
        let mut strokes = vec![None; graph.bonds.len()];
        taken.iter().for_each(|step| strokes[step.bond.0] = Some(step.stroke));
        strokes
    }
}
