//! The derivation of a state equation, one law at a time.

use std::sync::Arc;

use egui::{ComboBox, Ui};
use halfarrow_analysis::equations::Notation;
use halfarrow_analysis::printing::Line;
use halfarrow_draw::formula::{Formula, Owners};
use halfarrow_model::edit::Selection;
use halfarrow_workbench::teaching::{Derivation, DerivationStep, derivations};

use super::light;
use super::stepper::{Stepper, say};
use crate::analyser::Checked;
use crate::document::Revision;
use crate::link::Link;
use crate::task::{Status, Task};
use crate::widgets::{formula, progress, scrolled};

const METHOD: &str = "Start from the rate of the state. Follow the strokes, and put in the law that sets each effort \
    or flow, until only states and inputs are left. Efforts and flows go by the numbers of their bonds.";

#[derive(Default)]
pub struct Derivations {
    pub task: Task<Revision, (Arc<Checked>, Vec<Derivation>)>,
    state: usize,
    stepper: Stepper,
    /// Those of the step that is shown: its laws, and then the equation so far.
    formulas: Vec<Formula>,
    source: Option<(Revision, usize, usize)>,
}

impl Derivations {
    pub fn show(&mut self, ui: &mut Ui, checked: &Arc<Checked>, selection: &mut Selection, link: &mut Link) {
        let latest = checked.clone();
        self.task.ask(ui.ctx(), checked.revision, move |_| {
            let derived = latest.compiled.derive(&[]);
            let first_mode = derived.visited_modes().first().map(|visited| &visited.0);
            (latest.clone(), derivations(&latest.analysis.graph, first_mode))
        });
        progress::show(ui, &mut self.task, Status::Answered, |ui, answer| {
            let graph = &answer.0.analysis.graph;
            let all = &answer.1;
            self.state = self.state.min(all.len().saturating_sub(1));
            let Some(shown) = all.get(self.state) else {
                ui.weak("The model has no state, and so no state equation.");
                return;
            };
            ui.horizontal(|ui| {
                ui.label("The equation of");
                let list = ComboBox::from_id_salt("state").selected_text(&shown.state);
                let list = list.show_index(ui, &mut self.state, all.len(), |index| &all[index].state);
                if list.accessible_name("State").changed() {
                    self.stepper.taken = 0;
                    ui.ctx().request_repaint();
                }
                self.stepper.buttons(ui, shown.steps.len());
            });
            self.stepper.history(ui, |step| &shown.steps[step].text);
            let Some(step) = shown.steps[..self.stepper.taken].last() else { return say(ui, METHOD) };
            let source = (answer.0.revision, self.state, self.stepper.taken);
            if self.source.replace(source) != Some(source) {
                self.formulas = typeset(step, &Owners::new(graph));
            }
            light(link, graph, &step.elements, &step.bonds);
            scrolled(ui, |ui| {
                ui.add_space(6.0);
                say(ui, &step.text);
                for (index, line) in self.formulas.iter().enumerate() {
                    if index > 0 && index + 1 == self.formulas.len() {
                        ui.weak("So far");
                    }
                    formula::show(ui, line, index, selection, link);
                }
            });
        });
    }
}

fn typeset(step: &DerivationStep, owners: &Owners) -> Vec<Formula> {
    let lines = |notation| step.laws(notation).iter().chain(step.so_far(notation));
    let formula = |(latex, text): (&Line, &Line)| Formula::new(latex, text, owners);
    lines(Notation::Latex).zip(lines(Notation::Text)).map(formula).collect()
}
