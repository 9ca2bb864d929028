//! The values that are read off a plot, at the pointer and at the cursors.

use egui::{PopupAnchor, Response, Tooltip, Ui};
use halfarrow_draw::chart::{Axis, Chart, Frame, Panel, Scale, Series, Style};
use halfarrow_draw::figures::rounded;
use kurbo::Point;

use super::{Cursors, MAX_IN_LEGEND};
use crate::paint::{position, to_point};

/// How near the pointer must be to a point for a reading to be of that point.
const REACH: f64 = 8.0;

/// Shows the value of every curve of the chart, or on a map the nearest point.
pub fn at_pointer(ui: &Ui, response: &Response, chart: &Chart, panel: &Panel, frame: &Frame) {
    let Some(pointer) = response.hover_pos().map(to_point).filter(|_| !response.context_menu_opened()) else { return };
    let points = panel.series.iter().filter(|series| series.style != Style::Layer).flat_map(|series| &series.points);
    let near = points.map(|&point| (point, frame.place(point).distance_squared(pointer)));
    let nearest = near.filter(|near| near.1 < REACH * REACH).min_by(|a, b| a.1.total_cmp(&b.1)).map(|near| near.0);
    if let Some(point) = nearest {
        ui.painter().circle_filled(position(frame.place(point)), 3.0, ui.visuals().text_color());
    }
    let text = match nearest {
        _ if !panel.is_map() => all_curves(chart, panel, nearest.unwrap_or(frame.value(pointer)).x),
        Some(Point { x, y }) => {
            format!("{} {} {}j", rounded(x, 5), if y < 0.0 { "−" } else { "+" }, rounded(y.abs(), 5))
        }
        None => return,
    };
    let tooltip = Tooltip::always_open(ui.ctx().clone(), response.layer_id, response.id, PopupAnchor::Pointer);
    tooltip.gap(12.0).show(|ui| ui.add(egui::Label::new(text).extend()));
}

/// The name of a series, with its value at the first cursor and its change up to the second.
pub fn at_cursors(panel: &Panel, series: &Series, cursors: Cursors) -> String {
    match cursors.map(|x| panel.value_at(series, x?).filter(|_| !panel.is_map() && panel.y.scale != Scale::Strip)) {
        [Some(first), Some(second)] => {
            format!("{}, Δ {}", reading(panel, series, first), quantity(&panel.y, second - first))
        }
        [Some(first), None] => reading(panel, series, first),
        [None, _] => series.name.clone(),
    }
}

fn all_curves(chart: &Chart, panel: &Panel, x: f64) -> String {
    let curves = chart.panels.iter().flat_map(|panel| panel.series.iter().map(move |series| (panel, series)));
    let values = curves.filter_map(|(panel, series)| Some(reading(panel, series, panel.value_at(series, x)?)));
    let lines = [format!("at {}", quantity(&panel.x, x))].into_iter().chain(values.take(MAX_IN_LEGEND));
    Vec::from_iter(lines).join("\n")
}

fn reading(panel: &Panel, series: &Series, value: f64) -> String {
    format!("{} = {}", if series.name.is_empty() { &panel.y.label } else { &series.name }, quantity(&panel.y, value))
}

fn quantity(axis: &Axis, value: f64) -> String {
    let unit = axis.unit.as_deref().unwrap_or_default();
    format!("{}{}{unit}", rounded(value, 4), if matches!(unit, "" | "°") { "" } else { " " })
}
