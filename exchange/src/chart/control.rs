//! The charts of linear analysis: Bode, Nyquist, poles and zeros, and the step response.

use halfarrow_core::numeric::{Complex64, Factored, Features, Margin, Response, Sample, StepResponse};
use kurbo::{Point, Rect};

use super::{Axis, Chart, Mark, Panel, Scale, Series, Style, thinned};
use crate::figures::rounded;

/// Roots whose sizes differ by more than this are drawn on logarithmic axes.
const WIDEST_LINEAR: f64 = 300.0;
/// A delay's phase falls for ever, so only this many degrees of it are shown.
const MOST_LAG: f64 = 720.0;

/// `units` are the input's and the output's.
pub fn bode_chart(
    title: &str,
    response: &Response,
    features: &Features,
    samples: &[Sample],
    units: [Option<&str>; 2],
) -> Chart {
    let panel = |label: &str, unit: &str, scale: Scale, of: fn(Sample) -> f64| Panel {
        x: Axis { scale: Scale::Logarithmic, ..Axis::new("Frequency ω", Some("rad/s")) },
        y: Axis { scale, ..Axis::new(label, Some(unit)) },
        series: vec![Series::curve("", 0, samples.iter().map(|&at| Point::new(at.omega, of(at))).collect())],
        ..Panel::default()
    };
    let mut gain = panel("Magnitude", "dB", Scale::Linear, Sample::decibels);
    let mut phase = panel("Phase", "°", Scale::Degrees, Sample::phase);
    let [(low, high), (lag, lead)] = [Sample::decibels, Sample::phase].map(|of| {
        let values = || samples.iter().map(|&at| of(at)).filter(|value| value.is_finite());
        (values().fold(f64::MAX, f64::min), values().fold(f64::MIN, f64::max))
    });
    gain.y.range = (0.0..1.0).contains(&(high - low)).then_some([low - 5.0, high + 5.0]);
    phase.y.range = (response.has_delay() && lead - lag > MOST_LAG).then_some([lead - MOST_LAG, lead]);

    let on_gain = |at: Sample| Point::new(at.omega, at.decibels());
    let frequency = |at: Sample| format!("{} rad/s", rounded(at.omega, 3));
    if let Some(Margin { amount, at }) = features.gain_margin.filter(|margin| margin.amount.abs() < 60.0) {
        let label = format!("gain margin {} dB", rounded(amount, 3));
        gain.marks.extend([Mark::Horizontal(0.0), Mark::Span(on_gain(at), Point::new(at.omega, 0.0), label)]);
        phase.marks.extend([Mark::Horizontal(at.phase()), Mark::Vertical(at.omega)]);
    }
    if let Some(Margin { amount, at }) = features.phase_margin {
        let (level, label) =
            (at.phase() - amount, format!("phase margin {}°", rounded((amount * 1e3).round() / 1e3, 3)));
        gain.marks.extend([Mark::Horizontal(0.0), Mark::Vertical(at.omega)]);
        phase.marks.push(Mark::Horizontal(level));
        phase.marks.push(Mark::Span(Point::new(at.omega, at.phase()), Point::new(at.omega, level), label));
        let [lag, lead] = phase.y.range.unwrap_or([lag, lead]);
        phase.y.range = Some([lag.min(level), lead.max(level)]);
    }
    let peak =
        features.peak.map(|peak| (peak, format!("peak {} dB at {}", rounded(peak.decibels(), 3), frequency(peak))));
    let edges = features.band.into_iter().flat_map(|band| [band.low, band.high]).flatten();
    let dots = peak.into_iter().chain(edges.map(|edge| (edge, format!("−3 dB at {}", frequency(edge)))));
    gain.marks.extend(dots.map(|(at, label)| Mark::Dot(on_gain(at), label)));
    let caption = match ratio_unit(units) {
        _ if response.is_zero() => "The output does not respond to this input.".into(),
        Some(unit) => format!("0 dB is 1 {unit}."),
        None => String::new(),
    };
    Chart { title: heading(title, response), caption, panels: vec![gain, phase], ..Chart::default() }
}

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
    let crossing = features.gain_margin.map_or(1.0, |margin| margin.at.magnitude().max(1.0));
    let radius = if is_unbounded { 3.0 * crossing } else { f64::INFINITY };
    let in_view: Vec<Point> = points.iter().copied().filter(|at| at.to_vec2().hypot() <= radius).collect();
    let critical = Point::new(-1.0, 0.0);
    let has_critical = is_unbounded || largest > 0.2;
    let start = Rect::from_points(Point::ZERO, if has_critical { critical } else { Point::ZERO });
    let view = in_view.iter().fold(start, |view, &at| view.union_pt(at));
    let reach = view.y0.abs().max(view.y1).max(0.05 * view.width());

    let mut marks = vec![Mark::Horizontal(0.0), Mark::Vertical(0.0)];
    let mut covered = 0.0;
    let length: f64 = in_view.windows(2).map(|pair| pair[0].distance(pair[1])).sum();
    let halfway = in_view.windows(2).find(|pair| {
        covered += pair[0].distance(pair[1]);
        covered > 0.4 * length
    });
    marks.extend(halfway.map(|pair| Mark::Arrow(pair[0], pair[1] - pair[0])));
    if has_critical {
        marks.extend([Mark::UnitCircle, Mark::Dot(critical, "−1".into())]);
        let labelled = |margin: Option<Margin>, name: &str, unit: &str| {
            margin.map(|Margin { amount, at }| {
                Mark::Dot(place(at), format!("{name} margin {}{unit}", rounded(amount, 3)))
            })
        };
        marks.extend(labelled(features.phase_margin, "phase", "°"));
        marks.extend(labelled(features.gain_margin.filter(|margin| margin.amount.abs() < 60.0), "gain", " dB"));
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
    let (margin, reach) = (0.05 * least, view.y1.max(if is_linear { 0.2 * greatest } else { least }));
    let mut panel = Panel {
        title: "Poles and zeros".into(),
        x: Axis { scale, range: Some([view.x0 - margin, view.x1 + margin]), ..Axis::new("Real part", Some("1/s")) },
        y: Axis { scale, range: Some([-reach, reach]), ..Axis::new("Imaginary part", Some("rad/s")) },
        marks: vec![Mark::Horizontal(0.0), Mark::Vertical(0.0)],
        is_to_scale: is_linear,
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
        y: Axis::new(&crate::picture::font::fitted(output, 1.0, 18.0), units[1]),
        series: vec![Series::curve("", 0, points)],
        marks: step.final_value.map(Mark::Horizontal).into_iter().collect(),
        is_to_scale: false,
    }
}

fn heading(title: &str, response: &Response) -> String {
    format!("{title}: {} → {}", response.input, response.output)
}

fn ratio_unit(units: [Option<&str>; 2]) -> Option<String> {
    match (units[0]?, units[1]?) {
        (input, output) if input == output => None,
        ("1", output) => Some(output.into()),
        (input, "1") => Some(format!("per {input}")),
        (input, output) => Some(format!("{output} per {input}")),
    }
}

fn point(value: Complex64) -> Point {
    Point::new(value.re, value.im)
}
