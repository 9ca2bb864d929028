//! The root locus over one of the model's numbers. The poles at its present value can be dragged along their branches.

use std::sync::Arc;

use egui::{Button, CursorIcon, DragValue, Rect, Role, ScrollArea, Sense, Ui, Vec2, WidgetInfo};
use halfarrow_analysis::locus::Locus;
use halfarrow_analysis::numeric::Complex64;
use halfarrow_core::tuning::Tunable;
use halfarrow_draw::chart::{Frame, locus_chart};
use halfarrow_draw::figures::rounded;
use halfarrow_model::diagnostic::{Code, Diagnostic};
use halfarrow_workbench::jobs::locus;
use kurbo::{Line, ParamCurveNearest, Point};

use super::Choices;
use crate::analyser::Case;
use crate::paint::{position, to_point};
use crate::results::PanelContext;
use crate::results::chart::Viewer;
use crate::results::controls::menu;
use crate::results::limits::Work;
use crate::results::options::Options;
use crate::results::page::{Page, chart_and_words};
use crate::task::{Control, Task};
use crate::theme;
use crate::widgets::{progress, scrolled};

/// The first range reaches this factor each way from the present value.
const REACH: f64 = 30.0;
const HANDLE: f32 = 16.0;

#[derive(Default)]
pub struct LocusView {
    /// Of this parameter, in the unit that its value is written in. It stays while the value is within it.
    pub range: Option<(String, [f64; 2])>,
    task: Task<(Case, Span, Options), Traced>,
}

#[derive(Clone, PartialEq)]
struct Span {
    ends: [Tunable; 2],
}

struct Traced {
    page: Arc<Page>,
    /// With the ends of its range, as they are written.
    locus: Option<(Locus, [Tunable; 2])>,
}

impl LocusView {
    pub fn is_busy(&self) -> bool {
        self.task.is_busy()
    }

    pub fn rest(&mut self) {
        self.task = Task::default();
    }

    pub fn page(&self) -> Option<&Arc<Page>> {
        self.task.answer().map(|traced| &traced.page)
    }

    /// The chosen one, or else what looks like a controller's gain.
    fn tunable<'a>(chosen: Option<&String>, case: &'a Case) -> Option<&'a Tunable> {
        let is_gain = |name: &str| name.rsplit('.').next().is_some_and(|key| key.eq_ignore_ascii_case("kp"));
        let chosen = case.tunables().find(|tunable| Some(&tunable.name) == chosen);
        chosen.or_else(|| case.tunables().find(|tunable| is_gain(&tunable.name))).or_else(|| case.tunables().next())
    }

    fn range(&mut self, tunable: &Tunable) -> &mut [f64; 2] {
        let holds = |(name, [low, high]): &(String, [f64; 2])| {
            *name == tunable.name && (*low..=*high).contains(&tunable.number)
        };
        self.range.take_if(|range| !holds(range));
        let short = |value: f64| format!("{value:.1e}").parse().unwrap_or(value);
        let ends = match tunable.number {
            0.0 => [0.0, 1.0],
            ..0.0 => [tunable.number * REACH, tunable.number / REACH].map(short),
            _ => [tunable.number / REACH, tunable.number * REACH].map(short),
        };
        &mut self.range.get_or_insert_with(|| (tunable.name.clone(), ends)).1
    }

    /// They are added from the right.
    pub fn buttons(&mut self, ui: &mut Ui, context: &PanelContext, parameter: &mut Option<String>) {
        let Some(tunable) = Self::tunable(parameter.as_ref(), &context.case) else { return };
        let [low, high] = self.range(tunable);
        for (end, name, allowed) in
            [(high, "Highest value", tunable.number..=f64::MAX), (low, "Lowest value", f64::MIN..=tunable.number)]
        {
            let speed = 0.01 * end.abs().max(0.01 * tunable.number.abs()).max(f64::MIN_POSITIVE);
            let field = DragValue::new(end).range(allowed).speed(speed).update_while_editing(false);
            ui.add(field.custom_formatter(|value, _| rounded(value, 3).replace('−', "-")))
                .accessible_name(name)
                .on_hover_text(name);
        }
        let button = ui.add(Button::new(&tunable.name).truncate()).accessible_name("Parameter of the locus");
        menu(&button.on_hover_text("Choose the parameter"), |ui| {
            ScrollArea::vertical().max_height(240.0).show(ui, |ui| {
                for other in context.case.tunables() {
                    if ui.selectable_label(other.name == tunable.name, &other.name).clicked() {
                        *parameter = Some(other.name.clone());
                        ui.close();
                    }
                }
            });
        });
    }

    pub fn show(&mut self, ui: &mut Ui, context: &mut PanelContext, choices: &mut Choices, viewer: &mut Viewer) {
        let options = &mut choices.question.options;
        let Some(tunable) = Self::tunable(choices.parameter.as_ref(), &context.case).cloned() else {
            self.rest();
            ui.weak("No parameter has a plain number as its value, so there is nothing to vary.");
            return;
        };
        let span = Span { ends: self.range(&tunable).map(|number| Tunable { number, ..tunable.clone() }) };
        // The locus does not depend on its own parameter's value, so it stands still during a drag.
        let mut case = context.case.clone();
        case.trial.take_if(|trial| trial.name == tunable.name);
        let asked = options.clone();
        let limit = Work::Locus.limit(ui.ctx(), &case);
        self.task.ask_within(ui.ctx(), limit, (case.clone(), span.clone(), asked.clone()), move |control| {
            let mut locus = None;
            let page = Page::written_by(|page| span.trace(page, &case, &asked, control).map(|found| locus = found));
            Traced { page: Arc::new(page), locus: locus.map(|locus| (locus, span.ends)) }
        });
        progress::show(ui, &mut self.task, context.analyser, |ui, traced| {
            let page = &traced.page;
            page.show_faults(ui, context, &mut options.at);
            let Some((chart, (locus, ends))) = page.chart.as_ref().zip(traced.locus.as_ref()) else {
                return scrolled(ui, |ui| page.show_blocks(ui, context));
            };
            let plot = |ui: &mut Ui, context: &mut PanelContext, height| {
                viewer.show(ui, context, chart, "Locus plot", height);
                let frame = viewer.frame.as_ref().filter(|_| ends[0].name == tunable.name);
                context.dragged = frame.and_then(|frame| handles(ui, frame, locus, ends, &tunable));
            };
            chart_and_words(ui, context, plot, |ui, context| {
                ui.label(format!("{} = {}. Drag a pole to change it.", tunable.name, tunable.text()));
                page.show_blocks(ui, context);
            });
        });
    }
}

impl Span {
    fn trace(
        &self,
        page: &mut Page,
        case: &Case,
        options: &Options,
        control: &Control,
    ) -> Result<Option<Locus>, Diagnostic> {
        let [low, high] = &self.ends;
        let vary = format!("{}={}:{}", low.name, low.text(), high.text()).parse();
        let job = locus::Locus {
            vary: Some(vary.map_err(|why| Diagnostic::error(Code::OutOfRange, why))?),
            view: options.view(),
            pade_order: options.pade_order,
            budget: options.budget()?,
        };
        let Some(locus) = page.take(case.ask(&job, control)) else { return Ok(None) };
        page.chart = Some(Arc::new(locus_chart(case.title(), &locus)));
        page.facts(locus.facts());
        page.copies.push(("text", locus.text()));
        page.copy_json(locus.clone());
        Ok(Some(locus))
    }
}

/// Draws the present poles. Returns the value that one of them is dragged to.
fn handles(ui: &Ui, frame: &Frame, locus: &Locus, [low, high]: &[Tunable; 2], tunable: &Tunable) -> Option<Tunable> {
    // The locus is in SI.
    let scale = (locus.range[1] - locus.range[0]) / (high.number - low.number);
    let place = |pole: &Complex64| frame.place(Point::new(pole.re, pole.im));
    let present = (locus.range[0] + (tunable.number - low.number) * scale).clamp(locus.range[0], locus.range[1]);
    let mut dragged = None;
    for (branch, pole) in locus.poles_at(present)?.iter().enumerate() {
        let id = ui.scope_id().with(("pole", branch));
        if !frame.rect.contains(place(pole)) && !ui.ctx().is_being_dragged(id) {
            continue;
        }
        let centre = position(place(pole));
        let handle = ui.interact(Rect::from_center_size(centre, Vec2::splat(HANDLE)), id, Sense::drag());
        handle.widget_info(|| WidgetInfo::labeled(Role::Slider, true, format!("Pole {}", branch + 1)));
        let side = if handle.hovered() || handle.dragged() { 11.0 } else { 8.0 };
        if frame.rect.contains(place(pole)) {
            ui.painter().rect_filled(Rect::from_center_size(centre, Vec2::splat(side)), 1.5, theme::accent(ui));
        }
        let handle = handle.on_hover_cursor(CursorIcon::Grab);
        let has_moved = handle.dragged() && handle.total_drag_delta().is_some_and(|moved| moved.length() > 2.0);
        let Some(pointer) = handle.interact_pointer_pos().filter(|_| has_moved).map(to_point) else { continue };
        let nearest = locus.points.windows(2).filter_map(|pair| {
            let [from, to] = [&pair[0], &pair[1]].map(|(_, poles)| poles.values.get(branch).map(place));
            // Which of a pair a branch becomes at a breakaway is arbitrary, so its mirror image counts too.
            let axis = frame.place(Point::ZERO).y;
            let sides = [pointer, Point::new(pointer.x, 2.0 * axis - pointer.y)];
            let line = Line::new(from?, to?);
            let found = sides
                .map(|side| line.nearest(side, 1e-3))
                .into_iter()
                .min_by(|a, b| a.distance_sq.total_cmp(&b.distance_sq))?;
            Some((found.distance_sq, pair[0].0 + found.t * (pair[1].0 - pair[0].0)))
        });
        let (_, value) = nearest.min_by(|a, b| a.0.total_cmp(&b.0))?;
        let number: f64 = format!("{:.2e}", low.number + (value - locus.range[0]) / scale).parse().ok()?;
        dragged = Some(Tunable { number: number.clamp(low.number, high.number), ..tunable.clone() });
        ui.ctx().request_repaint();
    }
    dragged
}
