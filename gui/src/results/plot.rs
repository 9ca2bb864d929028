//! The outputs of the run against time.

use std::sync::{Arc, Weak};

use egui::{Color32, PointerButton, Ui};
use egui_plot::{Corner, HoverPosition, Legend, Line, PlotPoint, VLine};
use halfarrow_exchange::figures::rounded;
use halfarrow_exchange::scene::series_colour;

use super::run::{Outcome, row_at};
use crate::theme;

#[derive(Default)]
pub struct Plot {
    source: Weak<Outcome>,
    curves: Vec<(String, Vec<PlotPoint>)>,
}

impl Plot {
    /// A press on the plot chooses `time`.
    pub fn show(&mut self, ui: &mut Ui, outcome: &Arc<Outcome>, time: &mut Option<f64>) {
        let run = &outcome.run;
        let mut plot = egui_plot::Plot::new("run");
        if !self.source.ptr_eq(&Arc::downgrade(outcome)) {
            let curves = run.outputs.iter().enumerate().map(|(index, series)| {
                let unit = outcome.analysis.units.of_output(index).filter(|unit| !unit.is_empty());
                let name = unit.map_or_else(|| series.name.clone(), |unit| format!("{} ({unit})", series.name));
                (name, run.time.iter().zip(&series.values).map(|(&x, &y)| PlotPoint::new(x, y)).collect())
            });
            *self = Self { source: Arc::downgrade(outcome), curves: curves.collect() };
            plot = plot.reset();
        }
        let cursor = run.time[row_at(&run.time, *time)];
        let (cursor_colour, theme) = (ui.visuals().weak_text_color(), theme::of(ui));
        let plot = plot
            .legend(Legend::default().position(self.emptier_corner()).follow_insertion_order(true))
            .x_axis_label("t (s)")
            .x_axis_formatter(|mark, _| rounded(mark.value, 6))
            .y_axis_formatter(|mark, _| rounded(mark.value, 6))
            .grid_color(ui.visuals().widgets.noninteractive.bg_stroke.color)
            .show_crosshair(false)
            .pan_pointer_button(PointerButton::Middle)
            .label_formatter(|hover| match hover {
                HoverPosition::NearDataPoint { plot_name, position, .. } if !plot_name.is_empty() => {
                    Some(format!("{plot_name}: {}\nt = {} s", rounded(position.y, 5), rounded(position.x, 5)))
                }
                _ => None,
            });
        let shown = plot.show(ui, |plot| {
            for (index, (name, points)) in self.curves.iter().enumerate() {
                let [red, green, blue] = series_colour(index, theme);
                plot.line(Line::new(name, &points[..]).color(Color32::from_rgb(red, green, blue)).width(2.0));
            }
            plot.vline(VLine::new("", cursor).color(cursor_colour).width(1.0));
            plot.pointer_coordinate()
        });
        let response = shown.response.accessible_name("Plot of the run");
        if let Some(pointer) = shown.inner.filter(|_| response.clicked() || response.dragged_by(PointerButton::Primary))
        {
            *time = Some(pointer.x);
        }
    }

    /// Where the legend hides least: above or below the curves' last quarter.
    fn emptier_corner(&self) -> Corner {
        let heights = || self.curves.iter().flat_map(|(_, points)| points).map(|point| point.y);
        let (low, high) = (heights().fold(f64::INFINITY, f64::min), heights().fold(f64::NEG_INFINITY, f64::max));
        let ends = || self.curves.iter().flat_map(|(_, points)| &points[3 * points.len() / 4..]).map(|point| point.y);
        let (room_below, room_above) = (ends().fold(high, f64::min) - low, high - ends().fold(low, f64::max));
        if room_below > room_above { Corner::RightBottom } else { Corner::RightTop }
    }
}
