//! The state equations, and the model's structure in words.

use egui::Ui;
use halfarrow_analysis::explanation::{Explanation, NO_STATE};
use halfarrow_analysis::linear::PADE_ORDER;
use halfarrow_analysis::printing::Topic;
use halfarrow_draw::formula::Owners;
use halfarrow_model::diagnostic::Diagnostic;
use halfarrow_workbench::jobs::check::Check;
use halfarrow_workbench::jobs::equations;
use serde::{Deserialize, Serialize};

use super::choices::{Renamed, rename_each};
use super::controls::{Header, menu, submenu, toggle};
use super::limits::Work;
use super::options::Options;
use super::page::Page;
use super::{Column, PanelContext};
use crate::analyser::{Case, Checked};
use crate::problems::CONTROLS;
use crate::task::{Control, Task};
use crate::widgets::{progress, scrolled};
use crate::{problems, variables};

#[derive(Default)]
pub struct Equations {
    pub task: Task<(Case, Question), Page>,
    pub question: Question,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Question {
    #[serde(skip)]
    pub view: View,
    options: Options,
    characteristic: bool,
    energy: bool,
    outputs: Vec<String>,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum View {
    #[default]
    Equations,
    Matrices,
    Check,
}

impl Equations {
    pub fn show(&mut self, ui: &mut Ui, context: &mut PanelContext) {
        let tabs = &[(View::Equations, "Equations"), (View::Matrices, "Matrices"), (View::Check, "Check")];
        let header = Header { column: Column::Equations, tabs, width: 262.0 };
        let view = self.question.view;
        let button = header.show(ui, context, &mut self.question.view, |_, _| {});
        if self.question.view != view {
            self.task = Task::default();
        }
        menu(&button, |ui| {
            ui.add_enabled_ui(view != View::Check, |ui| self.question.menu(ui, &context.case.checked));
            if let Some(page) = self.task.answer().filter(|page| !page.copies.is_empty()) {
                ui.separator();
                page.copy_menu(ui);
            }
        });

        let outputs = variables::surviving(&self.question.outputs, &context.case.checked);
        let mut question = Question { outputs, ..self.question.clone() };
        question.options.mode.clone_from(&context.mode);
        let has_numbers = question.options.kept.is_some() || question.options.at.is_some();
        let case = Case { trial: context.case.trial.clone().filter(|_| has_numbers), ..context.case.clone() };
        let limit = question.work().limit(ui.ctx(), &case);
        self.task.ask_within(ui.ctx(), limit, (case.clone(), question.clone()), move |control| {
            Page::written_by(|page| {
                if question.view != View::Check {
                    return question.write(page, &case, control);
                }
                check(page, &case, question.options.mode, control);
                Ok(())
            })
        });
        progress::show(ui, &mut self.task, context.analyser, |ui, page| {
            page.show_faults(ui, context, &mut self.question.options.at);
            scrolled(ui, |ui| {
                page.show_blocks(ui, context);
                problems::list(ui, context.case.checked.problems(), context.selection);
            });
        });
    }
}

impl Question {
    pub fn rename(&mut self, renamed: Renamed) {
        rename_each(&mut self.outputs, renamed);
        self.options.rename(renamed);
    }

    fn work(&self) -> Work {
        match self.view {
            View::Check => Work::Equations,
            _ if self.characteristic || self.options.routh => Work::Function,
            _ if self.options.at.is_some() => Work::Run,
            _ => Work::Equations,
        }
    }

    fn menu(&mut self, ui: &mut Ui, checked: &Checked) {
        self.options.view_menu(ui, &checked.analysis.graph);
        self.options.symbols_menu(ui, &checked.analysis.graph);
        submenu(ui, "Outputs", |ui| {
            if let Some(picked) = variables::picker(ui, checked, &self.outputs) {
                toggle(&mut self.outputs, picked);
            }
        });
        self.options.limits_menu(ui, PADE_ORDER);
        ui.separator();
        ui.add_enabled(self.options.at.is_none(), egui::Checkbox::new(&mut self.energy, "Stored energy and its rate"))
            .on_disabled_hover_text("Small signals about an operating point have no energy balance");
        ui.checkbox(&mut self.characteristic, "Characteristic polynomial");
        ui.checkbox(&mut self.options.routh, "Routh–Hurwitz conditions");
    }

    fn write(&self, page: &mut Page, case: &Case, control: &Control) -> Result<(), Diagnostic> {
        let mut job = equations::Equations {
            outputs: self.outputs.clone(),
            view: self.options.view(),
            matrices: self.view == View::Matrices,
            characteristic: self.characteristic,
            energy: self.energy,
            explain: false,
            symbols: self.options.symbols(&case.checked.analysis.graph)?,
        };
        let implied = if job.matrices { Topic::Matrices } else { Topic::StateEquations };
        let has_extras = job.matrices || job.characteristic || job.symbols.routh;
        let answer = page.take(case.ask(&job, control)).or_else(|| {
            // The equations themselves are still worth showing, under the reason why the rest is missing.
            (job.matrices, job.characteristic, job.symbols.routh) = (false, false, false);
            has_extras.then(|| case.ask(&job, control).answer)?
        });
        let Some(answer) = answer else { return Ok(()) };
        let sections = |notation| {
            let mut sections = answer.sections(notation);
            // They say the same as the state equations, so they take their place.
            let first = sections.iter().position(|section| section.topic == Topic::StateEquations).unwrap_or(0);
            if let Some(index) =
                sections.iter().position(|section| section.topic == Topic::Matrices).filter(|&index| index > first)
            {
                sections[first] = sections.remove(index);
            }
            sections
        };
        page.sections(sections, implied, &Owners::new(answer.derived.graph()));
        page.copies = vec![("text", answer.equations.text()), ("LaTeX", answer.equations.latex())];
        page.copy_json(answer);
        Ok(())
    }
}

fn check(page: &mut Page, case: &Case, mode: Option<String>, control: &Control) {
    mode.iter().for_each(|mode| page.heading(&format!("In the mode {mode}:")));
    let explanation =
        page.take(case.ask(&Check { mode, ..Check::default() }, control)).and_then(|answer| answer.explanation());
    let Some(Explanation { headline, states, inputs, paragraphs }) = explanation else { return };
    let mut copy = vec![headline.clone()];
    page.prose(format!("{headline}."));
    if states.is_empty() {
        page.facts([("States", NO_STATE.into())]);
    }
    for (title, rows) in [("States", states), ("Inputs", inputs)].into_iter().filter(|table| !table.1.is_empty()) {
        copy.extend([format!("\n{title}")].into_iter().chain(rows.iter().map(|row| row.join("\t"))));
        page.heading(title);
        page.table(false, rows);
    }
    for (title, sentences) in paragraphs.into_iter().filter(|paragraph| !paragraph.1.is_empty()) {
        page.heading(title);
        sentences.iter().for_each(|sentence| page.prose(sentence));
        copy.extend(
            [format!("\n{title}")].into_iter().chain(sentences.iter().map(|sentence| sentence.spelt(CONTROLS))),
        );
    }
    page.copies.push(("text", copy.join("\n")));
}
