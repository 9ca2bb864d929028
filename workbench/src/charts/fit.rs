//! A model beside measured data.

use halfarrow_draw::chart::{Axis, Chart, Mark, Panel, Series, Style, thinned};
use halfarrow_draw::figures::rounded;
use halfarrow_sim::fit::{Agreement, Channel, Compared};

/// The inputs that were replayed, and then each output over its residuals. `role` says what the data served for.
pub fn agreement_chart(title: &str, role: &str, agreement: &Agreement) -> Chart {
    let [start, stop] = agreement.span;
    let panel = |channel: &Channel, label: &str, series: Vec<Series>| Panel {
        x: Axis { range: Some(agreement.span), ..Axis::new("Time", Some("s")) },
        y: Axis::new(label, channel.unit.as_deref()),
        series,
        ..Panel::default()
    };
    let input = |input: &Channel| {
        // With the rows on either side of the run, and its first or last value where there is none.
        let first = input.time.partition_point(|&time| time < start).saturating_sub(1);
        let last = input.time.partition_point(|&time| time < stop).min(input.time.len() - 1);
        let mut points = thinned(&input.time[first..=last], &input.values[first..=last]);
        points.insert(0, (start.min(input.time[first]), input.values[first]).into());
        points.push((stop.max(input.time[last]), input.values[last]).into());
        let curve = Series::curve("", 2, points);
        Panel { title: format!("Input {}", input.name), height: Some(0.6), ..panel(input, "", vec![curve]) }
    };
    let output = |output: &Compared| {
        let measured = &output.measured;
        let dots = |name, values: &[f64]| Series {
            style: Style::Dots,
            ..Series::curve(name, 1, thinned(&measured.time, values))
        };
        let model = Series::curve("model", 0, thinned(&agreement.curve_time, &output.curve));
        let mut series = vec![dots("measured", &measured.values), model];
        // The first lies on top, and dots that crowd would hide the line.
        series.rotate_left(usize::from(measured.values.len() > 300));
        let both = panel(measured, "", series);
        let residuals = panel(measured, "", vec![dots("", &Vec::from_iter(output.residuals()))]);
        let unit = both.y.unit.as_ref().map(|unit| format!(" {unit}")).unwrap_or_default();
        let title = format!("Measured − model, RMSE {}{unit}", rounded(output.rmse(), 3));
        [
            Panel { title: measured.name.clone(), height: Some(1.2), ..both },
            Panel { title, marks: vec![Mark::Horizontal(0.0)], height: Some(0.6), ..residuals },
        ]
    };
    let panels = agreement.inputs.iter().map(input).chain(agreement.outputs.iter().flat_map(output)).collect();
    Chart { title: title.into(), caption: format!("{role} {}", agreement.file), panels, ..Chart::default() }
}
