//! The run under each fixed-step method, side by side.

use std::sync::Arc;

use egui::Ui;
use halfarrow_draw::chart::Chart;
use halfarrow_draw::figures::with_prefix;
use halfarrow_model::diagnostic::Diagnostic;
use halfarrow_sim::parse_duration;
use halfarrow_workbench::job::Readable;
use halfarrow_workbench::jobs::methods::{self, MethodsAnswer};
use halfarrow_workbench::options::RunOptions;

use crate::analyser::Case;
use crate::problems::CONTROLS;
use crate::results::PanelContext;
use crate::results::chart::{Viewer, offer_picture};
use crate::results::controls::setting;
use crate::results::limits::Work;
use crate::results::options::read;
use crate::results::page::{faults, offer_copy};
use crate::results::run::work::Options;
use crate::task::{Control, Task};
use crate::theme;
use crate::widgets::{progress, scrolled};

#[derive(Default)]
pub struct Methods {
    /// As it was typed.
    step: String,
    pub task: Task<(Case, Options, String), Result<Compared, Vec<Diagnostic>>>,
    viewers: [Viewer; 4],
}

pub struct Compared {
    answer: MethodsAnswer,
    charts: Vec<Arc<Chart>>,
}

impl Methods {
    pub fn show(&mut self, ui: &mut Ui, context: &mut PanelContext, options: &Options) {
        let trial = self.compared().and_then(|compared| compared.answer.0.trials.first());
        let usual = trial.map(|trial| with_prefix(trial.step, "s")).unwrap_or_default();
        setting(ui, "The longer step, h", &mut self.step, &usual);
        let key = (context.case.clone(), options.clone(), self.step.clone());
        let (case, options, step) = key.clone();
        let limit = Work::Modes.limit(ui.ctx(), &case);
        self.task.ask_within(ui.ctx(), limit, key, move |control| compare(&case, &options, &step, control));
        progress::show(ui, &mut self.task, context.analyser, |ui, compared| match &**compared {
            Err(diagnostics) => faults(ui, diagnostics, context),
            Ok(Compared { charts, .. }) => {
                let height = ui.available_height();
                let across = if ui.available_width() > 800.0 { 4 } else { 1 };
                scrolled(ui, |ui| {
                    for (charts, viewers) in charts.chunks(across).zip(self.viewers.chunks_mut(across)) {
                        ui.columns(across, |columns| {
                            for ((ui, chart), viewer) in columns.iter_mut().zip(charts).zip(viewers) {
                                ui.push_id(&chart.title, |ui| column(ui, context, chart, viewer, height));
                            }
                        });
                    }
                });
            }
        });
    }

    pub fn menu(&self, ui: &mut Ui, context: &mut PanelContext) {
        if let Some(Compared { answer, .. }) = self.compared() {
            offer_picture(ui, context, || answer.sheet());
            offer_copy(ui, "text", || answer.text(CONTROLS));
        }
    }

    fn compared(&self) -> Option<&Compared> {
        self.task.answer()?.as_ref().as_ref().ok()
    }
}

fn column(ui: &mut Ui, context: &mut PanelContext, chart: &Arc<Chart>, viewer: &mut Viewer, height: f32) {
    ui.with_layout(egui::Layout::top_down(egui::Align::Min), |ui| {
        let top = ui.cursor().top();
        ui.spacing_mut().item_spacing.y = 1.0;
        ui.label(theme::strong(&chart.title));
        for sentence in chart.caption.split_inclusive(". ") {
            ui.add(egui::Label::new(egui::RichText::new(sentence.trim_end()).small()).truncate());
        }
        let height = height - (ui.cursor().top() - top) - 4.0;
        viewer.show(ui, context, chart, &format!("Plot of {}", chart.title), height);
    });
}

fn compare(case: &Case, options: &Options, step: &str, control: &Control) -> Result<Compared, Vec<Diagnostic>> {
    let run = || Ok(RunOptions { step: read("Step", step, parse_duration)?, ..options.run()? });
    let outcome = case.ask(&methods::Methods { run: run().map_err(|fault| vec![fault])? }, control);
    let answer = outcome.answer.ok_or(outcome.diagnostics)?;
    Ok(Compared { charts: answer.charts().into_iter().map(Arc::new).collect(), answer })
}
