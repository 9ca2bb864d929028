//! How the run went: the solver's figures, the events, and whether finer runs agree with it.

use egui::{Panel, Ui};
use halfarrow_draw::figures::{rounded, with_prefix};
use halfarrow_model::diagnostic::Diagnostic;
use halfarrow_workbench::jobs::converge::Converge;

use super::work::{Options, Outcome};
use crate::analyser::Case;
use crate::results::PanelContext;
use crate::results::limits::Work;
use crate::results::page::{Page, faults, offer_copy};
use crate::task::{Control, Task};
use crate::widgets::{progress, scrolled};

#[derive(Default)]
pub struct Details {
    checks_convergence: bool,
    task: Task<(Case, Vec<String>, Options), Page>,
}

impl Details {
    pub fn follow(&mut self, context: &egui::Context, case: &Case, outputs: Vec<String>, options: &Options) {
        if !self.checks_convergence {
            return self.task = Task::default();
        }
        let case = case.clone();
        let options = options.clone();
        let limit = Work::Run.limit(context, &case);
        self.task.ask_within(context, limit, (case.clone(), outputs.clone(), options.clone()), move |control| {
            Page::written_by(|page| converge(page, &case, outputs, &options, control))
        });
    }

    /// A click on an event sets `time`.
    pub fn show(&mut self, ui: &mut Ui, context: &mut PanelContext, outcome: &Outcome, time: &mut Option<f64>) {
        let check = ui.checkbox(&mut self.checks_convergence, "Check the convergence");
        if check.on_hover_text("Run twice more, each time more finely, and compare").changed() {
            self.task.request();
            ui.ctx().request_repaint();
        }
        if self.checks_convergence {
            return progress::show(ui, &mut self.task, context.analyser, |ui, page| {
                faults(ui, &page.diagnostics, context);
                scrolled(ui, |ui| page.show_blocks(ui, context));
            });
        }
        let events = &outcome.run.events;
        if !events.is_empty() {
            let beside = Panel::right("events").frame(egui::Frame::NONE).show_separator_line(false).resizable(false);
            beside.exact_size(0.42 * ui.available_width()).show(ui, |ui| {
                ui.weak(format!("Events ({})", events.len()));
                ui.spacing_mut().item_spacing.y = 0.0;
                let list = egui::ScrollArea::vertical().auto_shrink(false);
                list.show_rows(ui, ui.spacing().interact_size.y, events.len(), |ui, rows| {
                    for event in &events[rows] {
                        let text = format!("{} at {} s", event.name, rounded(event.time, 6));
                        if ui.add(egui::Button::selectable(*time == Some(event.time), text).truncate()).clicked() {
                            *time = Some(event.time);
                        }
                    }
                });
            });
        }
        scrolled(ui, |ui| figures(outcome).show_blocks(ui, context));
    }

    pub fn copy_menu(&self, ui: &mut Ui, outcome: &Outcome) {
        offer_copy(ui, "text", || self.task.answer().map_or_else(|| figures(outcome).text(), |page| page.text()));
    }

    pub fn is_busy(&self) -> bool {
        self.task.is_busy()
    }
}

fn figures(Outcome { run, is_stop_chosen, .. }: &Outcome) -> Page {
    let stats = &run.stats;
    let seconds = |time| with_prefix(time, "s");
    let mut page = Page::default();
    let methods = Vec::from_iter(stats.methods.iter().map(|method| method.name()));
    let steps = stats.least_step.zip(stats.greatest_step);
    let rows = [
        ("Stop time", Some(seconds(run.stop) + if *is_stop_chosen { ", chosen to suit the model" } else { "" })),
        ("Method", Some(if methods.is_empty() { "none, with no state".into() } else { methods.join(", ") })),
        ("Steps", Some(format!("{}, and {} rejected", stats.accepted_steps, stats.rejected_steps))),
        ("Step size", steps.map(|(least, greatest)| format!("{} to {}", seconds(least), seconds(greatest)))),
        ("Evaluations", Some(stats.evaluations.to_string())),
        (
            "Jacobians",
            (stats.jacobians > 0)
                .then(|| format!("{}, and {} Newton iterations", stats.jacobians, stats.newton_iterations)),
        ),
        ("Discontinuities", Some(stats.discontinuities.to_string())),
        ("Stiffness ratio", stats.stiffness_ratio.map(|ratio| rounded(ratio, 3))),
    ];
    page.facts(rows.into_iter().filter_map(|(label, words)| Some((label, words?))));
    page
}

fn converge(
    page: &mut Page,
    case: &Case,
    outputs: Vec<String>,
    options: &Options,
    control: &Control,
) -> Result<(), Diagnostic> {
    let outcome = case.ask(&Converge { outputs, run: options.run()? }, control);
    // The run's own warnings are shown above.
    page.diagnostics.extend(outcome.diagnostics.into_iter().filter(Diagnostic::is_error));
    let Some(convergence) = outcome.answer else { return Ok(()) };
    if !convergence.outputs.is_empty() {
        page.prose(convergence.verdict());
        page.table(true, convergence.change_rows());
        page.heading("Runs");
        page.table(false, convergence.level_rows());
    }
    Ok(())
}
