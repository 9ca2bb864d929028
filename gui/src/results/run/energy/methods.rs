//! The run under each fixed-step method, side by side.

use std::sync::Arc;

use egui::Ui;
use halfarrow_draw::chart::Chart;
use halfarrow_draw::figures::with_prefix;
use halfarrow_draw::ink::Theme;
use halfarrow_draw::plain::table;
use halfarrow_model::diagnostic::Diagnostic;
use halfarrow_sim::{MethodComparison, Program, Settings, parse_duration};
use halfarrow_workbench::balance::{method_charts, method_rows, methods_picture};

use crate::results::chart::{Viewer, offer_picture};
use crate::results::controls::setting;
use crate::results::options::{read, solved};
use crate::results::page::{faults, offer_copy};
use crate::results::run::work::Options;
use crate::results::{PanelContext, progress, scrolled};
use crate::study::Case;
use crate::task::{Control, Task};
use crate::theme;

#[derive(Default)]
pub struct Methods {
    /// As it was typed.
    step: String,
    pub task: Task<(Case, Options, String), Result<Compared, Diagnostic>>,
    viewers: [Viewer; 4],
}

pub struct Compared {
    comparison: MethodComparison,
    charts: Vec<Arc<Chart>>,
}

impl Methods {
    pub fn show(&mut self, ui: &mut Ui, context: &mut PanelContext, options: &Options) {
        let trial = self.compared().and_then(|compared| compared.comparison.trials.first());
        let usual = trial.map(|trial| with_prefix(trial.step, "s")).unwrap_or_default();
        setting(ui, "The longer step, h", &mut self.step, &usual);
        let key = (context.case.clone(), options.clone(), self.step.clone());
        let (case, options, step) = key.clone();
        self.task.ask(ui.ctx(), key, move |control| compare(&case, &options, &step, control));
        progress::show(ui, &mut self.task, context.study, |ui, compared| match &**compared {
            Err(fault) => faults(ui, std::slice::from_ref(fault), context),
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
        if let Some(Compared { comparison, .. }) = self.compared() {
            offer_picture(ui, context, || methods_picture(comparison, Theme::Light));
            offer_copy(ui, "text", || table(&method_rows(comparison)));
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

fn compare(case: &Case, options: &Options, step: &str, control: &Control) -> Result<Compared, Diagnostic> {
    let analysis = case.analyse(&["t".into()]);
    let settings = options.settings(case)?;
    let settings = Settings { step: read("Step", step, parse_duration)?.or(settings.step), ..settings };
    let program = Program::compile(&analysis.graph, solved(&analysis)?);
    let comparison = program.compare_methods(&settings, &mut |fraction| control.report(fraction));
    match comparison.reference.diagnostics.iter().find(|fault| fault.is_error()) {
        Some(fault) => Err(fault.clone()),
        None => Ok(Compared { charts: method_charts(&comparison).into_iter().map(Arc::new).collect(), comparison }),
    }
}
