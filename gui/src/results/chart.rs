//! The library's charts on the screen, with cursors, kept copies to compare, and export.

use std::borrow::Cow;
use std::sync::Arc;

use egui::{Align, Layout, Ui, vec2};
use halfarrow_draw::chart::{Chart, Frame};
use halfarrow_draw::figures::rounded;
use halfarrow_draw::ink::Theme;
use halfarrow_draw::picture::{Format, Picture};

use super::PanelContext;
use crate::analyser::Case;
use crate::files::Export;
use crate::files::disk::sentence;
use crate::plot::{self, Cursors};

const LEAST_HEIGHT: f32 = 42.0;
const FOOT: f32 = 34.0;

#[derive(Default)]
pub struct Viewer {
    pub cursors: Cursors,
    /// That of the last panel that was shown.
    pub frame: Option<Frame>,
    kept: Vec<Kept>,
    /// The height that the legends took in the last frame.
    legends: f32,
}

struct Kept {
    chart: Arc<Chart>,
    /// What may tell it from a later one, such as `b = 0.1 N*s/m`.
    circumstances: Vec<String>,
}

impl Viewer {
    /// `name` is for screen readers. Many panels take more than `height`.
    pub fn show(&mut self, ui: &mut Ui, context: &mut PanelContext, chart: &Arc<Chart>, name: &str, height: f32) {
        let shown = self.with_kept(chart, &context.case);
        let shares = Vec::from_iter(shown.panels.iter().map(|panel| panel.height.unwrap_or(1.0) as f32));
        let usual = (height - FOOT - self.legends - 2.0) / shares.iter().sum::<f32>();
        let heights = Vec::from_iter(shares.iter().map(|share| (share * usual).floor().max(LEAST_HEIGHT)));
        ui.scope(|ui| {
            ui.spacing_mut().item_spacing.y = 0.0;
            let top = ui.cursor().top();
            for (index, &height) in heights.iter().enumerate() {
                let (response, frame) = plot::show(ui, &shown, index, name, height, &mut self.cursors);
                self.frame = Some(frame);
                response.context_menu(|ui| self.menu(ui, context, chart));
            }
            let legends = (ui.cursor().top() - top - heights.iter().sum::<f32>()).round();
            if std::mem::replace(&mut self.legends, legends) != legends {
                ui.ctx().request_discard("the plots make room for their legends");
            }
            ui.add_space(plot::TICKS);
            let row = vec2(ui.available_width(), FOOT - plot::TICKS);
            let layout = Layout::right_to_left(Align::Center);
            ui.allocate_ui_with_layout(row, layout, |ui| {
                ui.weak(self.frame.as_ref().map_or("", |frame| &frame.x.title));
                if let (Some(panel), [Some(first), second]) = (shown.panels.first(), self.cursors) {
                    let quantity =
                        |value| format!("{} {}", rounded(value, 4), panel.x.unit.as_deref().unwrap_or_default());
                    let distance = second.map(|second| format!(",  Δ {}", quantity(second - first)));
                    ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
                        ui.add_space(plot::GUTTER);
                        ui.label(format!("at {}{}", quantity(first), distance.unwrap_or_default()));
                    });
                }
            });
        });
    }

    fn with_kept<'a>(&self, chart: &'a Chart, case: &Case) -> Cow<'a, Chart> {
        let mut shown = Cow::Borrowed(chart);
        let now = if self.kept.is_empty() { vec![] } else { circumstances(chart, case) };
        for (kept, number) in self.kept.iter().zip(1..) {
            let differences =
                Vec::from_iter(kept.circumstances.iter().filter(|then| !now.contains(then)).take(3).cloned());
            let remark =
                if (1..=2).contains(&differences.len()) { differences.join(", ") } else { format!("kept {number}") };
            shown.to_mut().overlay(&kept.chart, &remark, number - 1);
        }
        let is_new = |name: &&String| self.kept.iter().any(|kept| !kept.circumstances.contains(name));
        if let Cow::Owned(shown) = &mut shown {
            let news = Vec::from_iter(now.iter().filter(is_new).take(3).cloned());
            shown.remark_on_current(if (1..=2).contains(&news.len()) { news.join(", ") } else { "now".into() });
        }
        shown
    }

    pub fn menu(&mut self, ui: &mut Ui, context: &mut PanelContext, chart: &Arc<Chart>) {
        if is_chosen(ui, "Keep for comparison") {
            self.kept.push(Kept { chart: chart.clone(), circumstances: circumstances(chart, &context.case) });
        }
        if !self.kept.is_empty() && is_chosen(ui, "Forget what was kept") {
            self.kept.clear();
        }
        if self.cursors != [None; 2] && is_chosen(ui, "Remove the cursors") {
            self.cursors = [None; 2];
        }
        let case = context.case.clone();
        offer_picture(ui, context, || self.with_kept(chart, &case).picture(Theme::Light));
    }
}

/// A menu's entries.
pub fn offer_picture(ui: &mut Ui, context: &mut PanelContext, picture: impl Fn() -> Picture) {
    for (format, ending) in [(Format::Svg, "svg"), (Format::Png, "png"), (Format::Pdf, "pdf")] {
        if is_chosen(ui, &format!("Export as {}…", ending.to_uppercase())) {
            let picture = picture();
            *context.export = Some(Export::with_remarks(context.folder, context.case.title(), ending, move |_| {
                Ok((picture.encode(format)?, picture.misprints(format).iter().map(sentence).collect()))
            }));
        }
    }
}

/// A menu's entry.
pub fn offer_csv(
    ui: &mut Ui,
    context: &mut PanelContext,
    write: impl Fn(&mut Vec<u8>) -> std::io::Result<()> + Send + Sync + 'static,
) {
    if is_chosen(ui, "Export as CSV…") {
        *context.export = Some(Export::new(context.folder, context.case.title(), "csv", move || {
            let mut bytes = Vec::new();
            write(&mut bytes).map(|()| bytes).map_err(|error| error.to_string())
        }));
    }
}

fn is_chosen(ui: &mut Ui, entry: &str) -> bool {
    let is_clicked = ui.button(entry).clicked();
    if is_clicked {
        ui.close();
    }
    is_clicked
}

fn circumstances(chart: &Chart, case: &Case) -> Vec<String> {
    let simulation = &case.checked.model.simulation;
    let ends = chart.title.strip_prefix(case.title()).and_then(|rest| rest.strip_prefix(": ")).map(String::from);
    let method = [simulation.solver.clone(), simulation.step.as_ref().map(|step| format!("step {step}")), ends];
    case.tunables()
        .map(|tunable| format!("{} = {}", tunable.name, tunable.text()))
        .chain(method.into_iter().flatten())
        .collect()
}
