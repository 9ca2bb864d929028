//! Charts of design studies.

use std::collections::HashSet;

use halfarrow_draw::chart::{Axis, Chart, Mark, Panel, Scale, Series, Style};
use halfarrow_draw::figures::rounded;
use halfarrow_sim::study::{Distribution, Label, MonteCarlo, Range, Sweep};
use kurbo::{Point, Rect};

use crate::studies::runs_of;

/// More curves than this are a cloud, and are drawn as points.
pub(super) const MAX_CURVES: usize = 21;

/// A panel for each measure, against `last`, the range that changes fastest, with a curve for each case of the other
/// factors. With no range it is against the only factor, or else the run's number.
pub fn sweep_chart(title: &str, sweep: &Sweep, last: Option<&Range>) -> Chart {
    let cases = &sweep.cases;
    let factors = &sweep.cases.factors;
    let across = (last.is_some() || factors.len() == 1).then(|| factors.len() - 1);
    let mut x = across.map_or_else(|| Axis::new("Run", None), |factor| axis(&factors[factor]));
    if last.is_some_and(|range| range.is_logarithmic && range.values[0] > 0.0) {
        x.scale = Scale::Logarithmic;
    }
    let length = last.map(|range| range.values.len()).filter(|&count| count > 1 && cases.len() <= MAX_CURVES * count);
    let panel = |(measure, label): (usize, &Label)| {
        let point = |case: usize| {
            let x = across.map_or((case + 1) as f64, |factor| cases.row(case)[factor]);
            Point::new(x, sweep.runs[case].values[measure].unwrap_or(f64::NAN))
        };
        let points = Vec::from_iter((0..cases.len()).map(point));
        let mut series = Vec::new();
        for (turn, curve) in length.iter().flat_map(|&length| points.chunks(length).enumerate()) {
            let others = factors.iter().zip(cases.row(turn * curve.len())).take(factors.len() - 1);
            let name = Vec::from_iter(others.filter(|_| measure == 0).map(|(factor, &value)| setting(factor, value)));
            let mut curve = curve.to_vec();
            curve.sort_by(|a, b| a.x.total_cmp(&b.x));
            // A run between two that failed has no line to lie on.
            let is_missing = |at: usize| curve.get(at).is_none_or(|point| point.y.is_nan());
            let alone =
                (0..curve.len()).filter(|&at| !is_missing(at) && is_missing(at.wrapping_sub(1)) && is_missing(at + 1));
            let alone = Vec::from_iter(alone.map(|at| curve[at]));
            series.push(Series::curve(&name.join(", "), turn, curve));
            series.extend((!alone.is_empty()).then(|| circles(turn, alone)));
        }
        if length.is_none() {
            series.push(circles(0, apart(points, x.scale)));
        }
        let (title, y) = match sweep.measures.iter().all(|label| label.name.chars().count() <= 14) {
            true => (String::new(), axis(label)),
            false => (label.name.clone(), Axis::new("", label.unit.as_deref())),
        };
        Panel { title, x: x.clone(), y, series, ..Panel::default() }
    };
    let mut panels = Vec::from_iter(sweep.measures.iter().enumerate().map(panel));
    share_x(&mut panels);
    Chart { title: title.into(), caption: caption(sweep), panels, ..Chart::default() }
}

/// Stacked panels show one x axis, so points in one of them must not give it margins of its own.
fn share_x(panels: &mut [Panel]) {
    if panels.iter().any(Panel::is_map) {
        panels.iter_mut().for_each(|panel| panel.series.push(circles(0, vec![])));
    }
}

/// A histogram of each measure that any run gave.
pub fn scatter_chart(title: &str, study: &MonteCarlo) -> Chart {
    let given = study.sweep.measures.iter().zip(&study.distributions);
    let panels = given.filter_map(|(label, distribution)| Some(histogram(label, distribution.as_ref()?)));
    let caption = format!("{} Dashed lines mark the 5th, 50th and 95th percentiles.", caption(&study.sweep));
    Chart { title: title.into(), caption, panels: panels.collect(), is_side_by_side: true }
}

/// With Rice's number of bins.
fn histogram(label: &Label, distribution: &Distribution) -> Panel {
    let values = &distribution.sorted;
    let mut ends = [0, 100].map(|percent| distribution.percentile(percent));
    let mut bins = (2.0 * (values.len() as f64).cbrt()).ceil().min(80.0) as usize;
    let mut margin = 0.04;
    let size = ends[0].abs().max(ends[1].abs());
    if ends[1] - ends[0] <= 1e-9 * size {
        let half = if size > 0.0 { 0.005 * size } else { 0.05 };
        (ends, bins, margin) = ([ends[0] - half, ends[1] + half], 1, 10.0);
    }
    let width = ends[1] - ends[0];
    let mut counts = vec![0.0; bins];
    values.iter().for_each(|value| counts[(((value - ends[0]) / width * bins as f64) as usize).min(bins - 1)] += 1.0);
    let bar = |(bin, &count): (usize, &f64)| {
        let [left, right] = [0.04, 0.96].map(|side| ends[0] + width * (bin as f64 + side) / bins as f64);
        [(left, 0.0), (left, count), (right, count), (right, 0.0)].map(Point::from)
    };
    let points = counts.iter().enumerate().flat_map(bar).collect();
    Panel {
        x: Axis { range: Some([ends[0] - margin * width, ends[1] + margin * width]), ..axis(label) },
        y: Axis::new("Runs", None),
        series: vec![Series { name: String::new(), colour: 0, style: Style::Layer, points }],
        marks: [5, 50, 95].map(|percent| Mark::Vertical(distribution.percentile(percent))).into(),
        ..Panel::default()
    }
}

/// Leaves out the points that would be drawn within a pixel or two of an earlier one.
fn apart(mut points: Vec<Point>, scale: Scale) -> Vec<Point> {
    points.retain(|point| point.is_finite());
    let place = |point: &Point| Point::new(scale.stretch(point.x), point.y);
    let boxes = points.iter().map(|point| Rect::from_points(place(point), place(point)));
    let (Some(all), mut taken) = (boxes.reduce(|a, b| a.union(b)), HashSet::new()) else { return points };
    points.retain(|point| {
        let along = place(point) - all.origin();
        taken.insert([300.0 * along.x / all.width(), 150.0 * along.y / all.height()].map(|cell| cell as u16))
    });
    points
}

fn circles(colour: usize, points: Vec<Point>) -> Series {
    Series { name: String::new(), colour, style: Style::Circles, points }
}

fn axis(label: &Label) -> Axis {
    Axis::new(&label.name, label.unit.as_deref())
}

pub(super) fn setting(factor: &Label, value: f64) -> String {
    let unit = factor.unit.as_deref().filter(|&unit| unit != "1").unwrap_or_default();
    format!("{} = {} {unit}", factor.name, rounded(value, 4)).trim_end().into()
}

fn caption(sweep: &Sweep) -> String {
    let runs = runs_of(sweep.runs.len(), sweep);
    match sweep.runs.iter().filter(|run| run.values.contains(&None)).count() {
        0 => format!("{runs}."),
        failed => format!("{runs}; values are missing from {failed}."),
    }
}
