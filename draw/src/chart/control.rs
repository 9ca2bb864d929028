//! The charts of linear analysis: Bode, Nyquist, poles and zeros, and the step response.

use halfarrow_analysis::frequency::{Features, Margin, Response, Sample};
use halfarrow_analysis::numeric::{Complex64, Factored, StepResponse};
use kurbo::{Point, Rect};

use super::{Axis, Chart, Mark, Panel, Scale, Series, Style, thinned};
use crate::figures::rounded;

/// Roots whose sizes differ by more than this are drawn on logarithmic axes.
const WIDEST_LINEAR: f64 = 300.0;
/// A delay's phase falls for ever, so only this many degrees of it are shown.
const MAX_LAG: f64 = 720.0;

/// With the peak and the edges of the band. `units` are the input's and the output's.
pub fn bode_chart(
    title: &str,
    response: &Response,
    features: &Features,
    samples: &[Sample],
    units: [Option<&str>; 2],
) -> Chart {
    let mut chart = bare_bode_chart(title, response, samples, units);
    let gain = &mut chart.panels[0];
    let frequency = |at: Sample| format!("{} rad/s", rounded(at.omega, 3));
    if let Some(peak) = features.peak.filter(|peak| peak.decibels().is_finite()) {
        let label = format!("peak {} dB at {}", tidy(peak.decibels()), frequency(peak));
        gain.marks.push(Mark::Dot(on_gain(peak), label));
        gain.y.range = gain.y.range.map(|[low, _]| [low, peak.decibels() + 0.08 * (peak.decibels() - low)]);
    }
    let edges = features.band.into_iter().flat_map(|band| [band.low, band.high]).flatten();
    gain.marks.extend(edges.map(|edge| Mark::Dot(on_gain(edge), format!("3 dB down at {}", frequency(edge)))));
    chart
}

/// The Bode plot of an open loop, with its gain and phase margins.
pub fn margin_chart(
    title: &str,
    response: &Response,
    features: &Features,
    samples: &[Sample],
    units: [Option<&str>; 2],
) -> Chart {
    let mut chart = bare_bode_chart(title, response, samples, units);
    let ([gain, phase], Some(margins)) = (&mut chart.panels[..], &features.margins) else { return chart };
    let show = |panel: &mut Panel, at: Point, level: f64, label: String| {
        panel.marks.extend([Mark::Horizontal(level), Mark::Span(at, Point::new(at.x, level), label)]);
        panel.y.range = panel.y.range.map(|[low, high]| [low.min(level), high.max(level)]);
    };
    if let Some(Margin { amount, at }) = margins.gain.filter(|margin| margin.at.omega.is_finite()) {
        show(gain, on_gain(at), 0.0, format!("gain margin {} dB", tidy(amount)));
        phase.marks.extend([Mark::Horizontal(at.phase()), Mark::Vertical(at.omega)]);
    }
    if let Some(Margin { amount, at }) = margins.phase {
        show(phase, Point::new(at.omega, at.phase()), at.phase() - amount, format!("phase margin {}°", tidy(amount)));
        gain.marks.extend([Mark::Horizontal(0.0), Mark::Vertical(at.omega)]);
    }
    for (label, words) in margins.facts() {
        chart.caption += &format!(" {label}: {}.", words.replace('-', "−").replace("half−", "half-"));
    }
    chart
}

fn bare_bode_chart(title: &str, response: &Response, samples: &[Sample], units: [Option<&str>; 2]) -> Chart {
    let panel = |label: &str, unit: &str, scale: Scale, of: fn(Sample) -> f64, most: f64| {
        let values = || samples.iter().map(|&at| of(at)).filter(|value| value.is_finite());
        let ends = values().reduce(f64::min).zip(values().reduce(f64::max));
        let range = ends.map(
            |(low, high)| if high - low < 0.01 { [low - 20.0, high + 20.0] } else { [low.max(high - most), high] },
        );
        Panel {
            x: Axis { scale: Scale::Logarithmic, ..Axis::new("Frequency ω", Some("rad/s")) },
            y: Axis { scale, range, ..Axis::new(label, Some(unit)) },
            series: vec![Series::curve("", 0, samples.iter().map(|&at| Point::new(at.omega, of(at))).collect())],
            ..Panel::default()
        }
    };
    let panels = vec![
        panel("Magnitude", "dB", Scale::Linear, Sample::decibels, f64::INFINITY),
        panel("Phase", "°", Scale::Degrees, Sample::phase, if response.has_delay() { MAX_LAG } else { f64::INFINITY }),
    ];
    let caption = match ratio_unit(units) {
        _ if response.is_zero() => match response.of_loop {
            Some(_) => "No small signal goes round this loop.".into(),
            None => "The output does not respond to this input.".into(),
        },
        Some(unit) => format!("0 dB is 1 {unit}."),
        None => String::new(),
    };
    Chart { title: heading(title, response), caption, panels, ..Chart::default() }
}

/// `samples` are those of [`Response::widest_sweep`], so that the curve reaches its ends.
pub fn nyquist_chart(
    title: &str,
    response: &Response,
    features: &Features,
    samples: &[Sample],
    units: [Option<&str>; 2],
) -> Chart {
    let place = |at: Sample| point(at.value());
    let mut points = Vec::from_iter(features.dc_gain.map(|gain| Point::new(gain, 0.0)));
    let mut is_unbounded = features.dc_gain.is_none();
    for (index, &at) in samples.iter().enumerate() {
        // At an undamped pole the curve leaves on one side and comes back on the other.
        if index > 0 && samples[index - 1].phase() - at.phase() > 170.0 && !response.has_delay() {
            points.push(Point::new(f64::NAN, f64::NAN));
            is_unbounded = true;
        }
        points.push(place(at));
    }
    let largest = samples.iter().map(|at| at.magnitude()).fold(0.0, f64::max);
    let margins = features.margins.clone().unwrap_or_default();
    let crossing = margins.gain.map_or(1.0, |margin| margin.at.magnitude().max(1.0));
    let radius = if is_unbounded { 2.0 * crossing } else { f64::INFINITY };
    let is_in_view = |at: &Point| at.to_vec2().hypot() <= radius;
    let critical = Point::new(-1.0, 0.0);
    let has_critical = is_unbounded || largest > 0.2;
    let start = Rect::from_points(Point::ZERO, if has_critical { critical } else { Point::ZERO });
    let view = points.iter().copied().filter(is_in_view).fold(start, |view, at| view.union_pt(at));
    let reach = view.y0.abs().max(view.y1).max(0.05 * view.width());

    let mut marks = vec![Mark::Horizontal(0.0), Mark::Vertical(0.0)];
    let mut covered = 0.0;
    let pieces = || points.windows(2).filter(|pair| pair.iter().all(is_in_view));
    let length: f64 = pieces().map(|pair| pair[0].distance(pair[1])).sum();
    let halfway = pieces().find(|pair| {
        covered += pair[0].distance(pair[1]);
        covered > 0.4 * length
    });
    marks.extend(halfway.map(|pair| Mark::Arrow(pair[0], pair[1] - pair[0])));
    if has_critical && features.margins.is_some() {
        marks.extend([Mark::UnitCircle, Mark::Dot(critical, "−1".into())]);
        let labelled = |margin: Option<Margin>, name: &str, unit: &str| {
            margin.map(|Margin { amount, at }| Mark::Dot(place(at), format!("{name} margin {}{unit}", tidy(amount))))
        };
        marks.extend(labelled(margins.phase, "phase", "°"));
        marks.extend(labelled(margins.gain.filter(|margin| margin.amount.abs() < 60.0), "gain", " dB"));
    }
    let mirrored = points.iter().map(|at| Point::new(at.x, -at.y)).collect();
    let unit = ratio_unit(units);
    let panel = Panel {
        x: Axis { range: Some([view.x0, view.x1]), ..Axis::new("Real part", unit.as_deref()) },
        y: Axis { range: Some([-reach, reach]), ..Axis::new("Imaginary part", unit.as_deref()) },
        series: vec![
            Series::curve("ω > 0", 0, points),
            Series { name: "ω < 0".into(), colour: 3, style: Style::Dashed, points: mirrored },
        ],
        marks,
        is_to_scale: true,
        ..Panel::default()
    };
    let mut caption = "The arrow points toward higher frequencies.".to_owned();
    if is_unbounded {
        caption += " For each pole on the imaginary axis, the curve closes by half a turn clockwise at infinity.";
    }
    Chart { title: heading(title, response), caption, panels: vec![panel], ..Chart::default() }
}

pub fn pole_zero_panel(function: &Factored) -> Panel {
    let sizes = || function.roots().map(|root| root.norm()).filter(|&size| size > 0.0);
    let (least, greatest) = sizes().reduce(f64::min).zip(sizes().reduce(f64::max)).unwrap_or((1.0, 1.0));
    let is_linear = greatest < WIDEST_LINEAR * least;
    let scale = if is_linear { Scale::Linear } else { Scale::SignedLogarithmic(least.log10().floor() as i32) };
    let view = function.roots().fold(Rect::ZERO, |view, root| view.union_pt(point(root)));
    let margin = 0.05 * least;
    let reach = view.y1.max(if is_linear { 0.2 * greatest } else { least });
    let mut panel = Panel {
        title: if is_linear { "Poles and zeros" } else { "Poles and zeros, by decades" }.into(),
        x: Axis { scale, range: Some([view.x0 - margin, view.x1 + margin]), ..Axis::new("Real part", Some("1/s")) },
        y: Axis { scale, range: Some([-reach, reach]), ..Axis::new("Imaginary part", Some("rad/s")) },
        marks: vec![Mark::Horizontal(0.0), Mark::Vertical(0.0)],
        is_to_scale: is_linear,
        height: None,
        series: Vec::new(),
    };
    let kinds = [("poles", Style::Crosses, &function.poles), ("zeros", Style::Circles, &function.zeros)];
    for (colour, (name, style, roots)) in kinds.into_iter().enumerate().filter(|(_, kind)| !kind.2.is_empty()) {
        let repeated = roots.chunk_by(|a, b| a == b).filter(|alike| alike.len() > 1);
        panel.marks.extend(repeated.map(|alike| Mark::Label(point(alike[0]), format!("({})", alike.len()))));
        panel.series.push(Series {
            name: name.into(),
            colour,
            style,
            points: roots.iter().copied().map(point).collect(),
        });
    }
    panel
}

/// `units` are the input's and the output's. The response begins after `delay` seconds.
pub fn step_panel(step: &StepResponse, delay: f64, output: &str, units: [Option<&str>; 2]) -> Panel {
    let delayed = thinned(&step.time, &step.values).into_iter().map(|at| at + (delay, 0.0));
    let points = [Point::ZERO, Point::new(delay, 0.0)].into_iter().chain(delayed).collect();
    let size = units[0].filter(|&unit| unit != "1").map_or("a unit step".into(), |unit| format!("a step of 1 {unit}"));
    Panel {
        title: format!("Response to {size}{}", if step.has_impulse { ", after its impulse" } else { "" }),
        x: Axis::new("Time", Some("s")),
        y: Axis::new(&crate::font::fitted(output, 1.0, 18.0), units[1]),
        series: vec![Series::curve("", 0, points)],
        marks: step.final_value.map(Mark::Horizontal).into_iter().collect(),
        is_to_scale: false,
        height: None,
    }
}

fn heading(title: &str, response: &Response) -> String {
    match &response.of_loop {
        Some((function, cut)) => format!("{title}: {} at {cut}", function.name()),
        None => format!("{title}: {} → {}", response.input, response.output),
    }
}

fn ratio_unit(units: [Option<&str>; 2]) -> Option<String> {
    match (units[0]?, units[1]?) {
        (input, output) if input == output => None,
        ("1", output) => Some(output.into()),
        (input, "1") => Some(format!("per {input}")),
        (input, output) => Some(format!("{output} per {input}")),
    }
}

fn on_gain(at: Sample) -> Point {
    Point::new(at.omega, at.decibels())
}

/// Decibels or degrees, without the rounding error of one that is zero.
fn tidy(value: f64) -> String {
    rounded((value * 1e3).round() / 1e3, 3)
}

pub(super) fn point(value: Complex64) -> Point {
    Point::new(value.re, value.im)
}
