//! A table block's rows as text, and a picture of its curve.

use egui::{ScrollArea, Ui};
use halfarrow_core::graph::SignalLaw;
use halfarrow_draw::chart::{Axis, Mark, Panel, Series};
use halfarrow_model::Value;
use halfarrow_symbolic::Curve;
use kurbo::Point;

use super::form::Form;
use super::names::Scope;
use super::waveform::small_plot;
use crate::field::Field;

impl Form<'_> {
    pub(super) fn points(&mut self, ui: &mut Ui, name: &str, points: &mut Vec<[Value; 2]>) {
        let path = ["signals", name, "points"];
        let text = Vec::from_iter(points.iter().map(row_text)).join("\n");
        let field = Field::new(ui, "Points", &text).of(name).multiline().hint("e.g. 0, 0\n1, 2.5");
        let field = field.tip("An input and an output on each line. Two columns can be pasted from a spreadsheet.");
        let area = ScrollArea::vertical().max_height(120.0).min_scrolled_height(120.0);
        if let Some(text) = area.show(ui, |ui| self.field(ui, &path, Scope::Text, field)).inner {
            *points = text.lines().filter(|line| !line.trim().is_empty()).map(row_of).collect();
        }
        self.faults_at(ui, &path);
    }

    /// Shows a slip in the data, and what the interpolation makes of it, before any run.
    pub(super) fn table_picture(&self, ui: &mut Ui, name: &str) {
        const SAMPLES: u16 = 300;
        let signal = self.analysis().and_then(|(graph, _)| graph.signals.iter().find(|signal| signal.name == name));
        let Some(SignalLaw::Table(table)) = signal.map(|signal| &signal.block) else { return };
        let knots = table.spline.knots();
        let &[first, .., last] = knots else { return };
        let at =
            |x: f64| Point::new(x, table.spline.value(x, knots.partition_point(|&knot| knot <= x) as isize - 1, 0));
        let curve = (0..=SAMPLES).map(|step| at(first + (last - first) * f64::from(step) / f64::from(SAMPLES)));
        let rows = knots.iter().filter(|_| knots.len() <= 40).map(|&x| at(x));
        let margin = 0.04 * (last - first);
        let panel = Panel {
            x: Axis { range: Some([first - margin, last + margin]), ..Axis::default() },
            series: vec![Series::curve("", 0, curve.collect())],
            marks: rows.map(|row| Mark::Dot(row, String::new())).collect(),
            ..Panel::default()
        };
        small_plot(ui, panel, &format!("Curve of {name}"));
    }
}

fn row_text([x, y]: &[Value; 2]) -> String {
    format!("{x}{} {y}", if x.text().contains(',') || y.text().contains(',') { ';' } else { ',' })
}

/// Whatever follows the first separator is the output, so nothing that was typed is dropped.
fn row_of(line: &str) -> [Value; 2] {
    let line = line.trim();
    let numbers = line.split_once(' ').filter(|(_, output)| output.trim().parse::<f64>().is_ok());
    let (x, y) = ['\t', ';', ','].into_iter().find_map(|mark| line.split_once(mark)).or(numbers).unwrap_or((line, ""));
    [x, y].map(Value::typed)
}
