//! The transfer function between a chosen input and output.

use std::sync::Arc;

use egui::{Button, ComboBox, PopupCloseBehavior, Ui};
use halfarrow_core::diagnostic::Diagnostic;
use halfarrow_core::equations::Notation;
use halfarrow_core::transfer::transfer_function;

use super::formula::Sheet;
use super::{answer, faults, header, scrolled, variables, with_outputs};
use crate::document::Revision;
use crate::edit::Selection;
use crate::study::Checked;
use crate::task::Task;

const TITLE: &str = "Transfer function";

#[derive(Default)]
pub struct Transfer {
    pub task: Task<(Revision, String, String), Page>,
    input: Option<String>,
    output: Option<String>,
}

#[derive(Default)]
pub struct Page {
    sheet: Sheet,
    /// Poles, zeros and gain, each under its label.
    facts: Vec<(&'static str, String)>,
    diagnostics: Vec<Diagnostic>,
}

impl Transfer {
    pub fn show(&mut self, ui: &mut Ui, checked: &Arc<Checked>, selection: &mut Selection) {
        let graph = &checked.analysis.graph;
        let chosen = graph.inputs.iter().find(|input| Some(&input.name) == self.input.as_ref());
        let input = chosen.or(graph.inputs.first()).map(|input| input.name.clone());
        let output =
            variables::surviving(self.output.as_slice(), checked).into_iter().chain(variables::usual(checked)).next();
        let (Some(mut input), Some(mut output)) = (input, output) else {
            self.task = Task::default();
            header(ui, TITLE, |_| {});
            ui.weak("The model has no input. Add a source whose value is left out, or depends only on time.");
            return;
        };
        header(ui, TITLE, |ui| {
            let button = ui.add(Button::new(&output).truncate()).accessible_name("Output");
            let button = button.on_hover_text("Choose the output");
            egui::Popup::menu(&button).close_behavior(PopupCloseBehavior::CloseOnClickOutside).show(|ui| {
                if let Some(picked) = variables::picker(ui, graph, std::slice::from_ref(&output)) {
                    (self.output, output) = (Some(picked.clone()), picked);
                    ui.close();
                }
            });
            ui.weak("→");
            let inputs =
                ComboBox::from_id_salt("input").width(30.0).truncate().selected_text(input.clone()).show_ui(ui, |ui| {
                    for known in &graph.inputs {
                        if ui.selectable_value(&mut input, known.name.clone(), &known.name).clicked() {
                            self.input = Some(known.name.clone());
                        }
                    }
                });
            inputs.response.accessible_name("Input").on_hover_text("Choose the input");
        });

        let shared = checked.clone();
        let key = (checked.revision, input.clone(), output.clone());
        self.task.ask(ui.ctx(), key, move |_| work(&shared, &input, output));
        let Some(page) = answer(ui, &self.task) else { return };
        scrolled(ui, |ui| {
            faults(ui, &page.diagnostics, selection);
            page.sheet.show(ui, TITLE);
            ui.add_space(2.0);
            for (label, words) in &page.facts {
                ui.horizontal_top(|ui| {
                    let label = ui.weak(*label);
                    ui.add_space((62.0 - label.rect.width()).max(0.0));
                    ui.add(egui::Label::new(words).wrap());
                });
            }
        });
    }
}

fn work(checked: &Checked, input: &str, output: String) -> Page {
    let analysis = with_outputs(checked, std::slice::from_ref(&output));
    let Some(system) = &analysis.system else { return Page { diagnostics: analysis.diagnostics, ..Page::default() } };
    match transfer_function(&analysis.graph, system, input, &output) {
        Ok(function) => {
            let typeset = |(label, words): (_, String)| (label, words.replace('`', "").replace('-', "−"));
            Page {
                sheet: Sheet::new(function.sections(Notation::Latex), function.sections(Notation::Text)),
                facts: function.facts().into_iter().map(typeset).collect(),
                diagnostics: function.warnings,
            }
        }
        Err(fault) => Page { diagnostics: vec![fault], ..Page::default() },
    }
}
