//! The outputs of the run against time.

use std::sync::{Arc, Weak};

use egui::{Color32, PointerButton, Ui};
use egui_plot::{Corner, GridInput, GridMark, HoverPosition, Legend, Line, PlotPoint, VLine};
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
            .legend(Legend::default().position(self.emptiest_corner()).follow_insertion_order(true))
            .x_axis_label("t (s)")
            .x_axis_formatter(|mark, _| rounded(mark.value, 6))
            .y_axis_formatter(|mark, _| rounded(mark.value, 6))
            .grid_color(ui.visuals().widgets.noninteractive.bg_stroke.color)
            .x_grid_spacer(round_marks)
            .y_grid_spacer(round_marks)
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

    /// Where the legend hides the fewest points.
    fn emptiest_corner(&self) -> Corner {
        let points = || self.curves.iter().flat_map(|(_, points)| points);
        let (end, low, high) = points().fold((0.0, f64::MAX, f64::MIN), |(end, low, high), point| {
            (point.x.max(end), point.y.min(low), point.y.max(high))
        });
        let share = 0.11 * self.curves.len() as f64;
        let hidden = |&(_, x, y): &(Corner, f64, f64)| {
            let is_near =
                |point: &&PlotPoint| (point.x - x).abs() < 0.22 * end && (point.y - y).abs() < share * (high - low);
            points().filter(is_near).count()
        };
        let corners = [
            (Corner::RightTop, end, high),
            (Corner::LeftTop, 0.0, high),
            (Corner::RightBottom, end, low),
            (Corner::LeftBottom, 0.0, low),
        ];
        corners.into_iter().min_by_key(hidden).map_or(Corner::RightTop, |(corner, ..)| corner)
    }
}

/// About five lines at 1, 2 or 5 times a power of ten. egui's own use powers of ten alone, and may label just one.
fn round_marks(input: GridInput) -> Vec<GridMark> {
    let (low, high) = input.bounds;
    let least = (high - low) / 7.0;
    let decade = 10_f64.powf(least.log10().floor());
    let Some(step) = [1.0, 2.0, 5.0, 10.0].map(|factor| factor * decade).into_iter().find(|&step| step >= least) else {
        return vec![];
    };
    let values = (0..9).map(|index| ((low / step).ceil() + f64::from(index)) * step);
    // A large step size keeps egui from fading the labels.
    values.filter(|&value| value <= high).map(|value| GridMark { value, step_size: high - low }).collect()
}
