//! The chart of a root locus.

use halfarrow_analysis::locus::Locus;
use halfarrow_analysis::numeric::Complex64;
use kurbo::{Point, Rect};

use super::control::point;
use super::{Axis, Chart, Mark, Panel, Series, Style};

/// The view reaches this many times as far as the branch that matters for stability, or else for speed of response.
const REACH: [f64; 2] = [5.0, 2.5];
/// With no crossing, the branches that matter are within this factor of the slowest that moves.
const SPREAD: f64 = 30.0;

pub fn locus_chart(title: &str, locus: &Locus) -> Chart {
    let count = locus.points.iter().map(|(_, poles)| poles.values.len()).max().unwrap_or(0);
    let gap = Point::new(f64::NAN, f64::NAN);
    let mut curve = Vec::new();
    for branch in 0..count {
        // Where the number of poles changes, they do not keep their places.
        for stretch in locus.points.chunk_by(|a, b| a.1.values.len() == b.1.values.len()) {
            curve.extend(
                stretch.iter().filter_map(|(_, poles)| poles.values.get(branch).copied().map(point)).chain([gap]),
            );
        }
    }
    let mut series = vec![Series::curve("", 0, curve)];
    series.extend(locus.points.first().map(|(value, poles)| Series {
        name: locus.setting(*value),
        colour: 0,
        style: Style::Crosses,
        points: poles.values.iter().copied().map(point).collect(),
    }));
    let mut marks = vec![Mark::Horizontal(0.0), Mark::Vertical(0.0)];
    if let [.., (_, before), (_, last)] = &locus.points[..] {
        let steps = before
            .values
            .iter()
            .zip(&last.values)
            .filter(|(before, last)| (*last - *before).norm() > 1e-9 * last.norm());
        marks.extend(steps.map(|(&before, &last)| Mark::Arrow(point(last), point(last) - point(before))));
    }
    marks.extend(locus.is_sampled().then_some(Mark::UnitCircle));
    for (crossing, pole) in locus.crossings.iter().filter(|crossing| crossing.0.omega.is_some()) {
        marks.push(Mark::Dot(Point::new(pole.re, pole.im.abs()), locus.setting(crossing.value)));
    }

    let radius = radius(locus, count);
    let all = || locus.points.iter().flat_map(|(_, poles)| poles.values.iter().copied());
    let start = if locus.is_sampled() { Rect::new(-1.0, -1.0, 1.0, 1.0) } else { Rect::ZERO };
    let view = all().filter(|pole| pole.norm() <= radius).fold(start, |view, pole| view.union_pt(point(pole)));
    let reach = Some(view.y1.max(0.2 * view.width())).filter(|&reach| reach > 0.0).unwrap_or(1.0);
    let [real, imaginary] = if locus.is_sampled() { [None, None] } else { [Some("1/s"), Some("rad/s")] };
    let panel = Panel {
        title: if locus.is_sampled() { "Poles in z" } else { "" }.into(),
        x: Axis { range: Some([view.x0, view.x1 + 0.1 * reach]), ..Axis::new("Real part", real) },
        y: Axis { range: Some([-reach, reach]), ..Axis::new("Imaginary part", imaginary) },
        series,
        marks,
        is_to_scale: true,
        height: None,
    };
    let mut caption = format!("Stable {}. The arrows are at {}.", locus.facts()[0].1, locus.setting(locus.range[1]));
    if all().any(|pole| pole.norm() > radius) {
        caption += " Faster poles are out of view.";
    }
    Chart {
        title: format!("{title}: root locus over {}", locus.parameter),
        caption,
        panels: vec![panel],
        ..Chart::default()
    }
}

/// How far from the origin poles are in view. Far faster ones would leave the rest in one spot.
fn radius(locus: &Locus, count: usize) -> f64 {
    if locus.is_sampled() {
        return 3.0;
    }
    let branch = |place: usize| locus.points.iter().filter_map(move |(_, poles)| poles.values.get(place).copied());
    let size = |place: usize| {
        let mut sizes = Vec::from_iter(branch(place).map(Complex64::norm));
        sizes.sort_by(f64::total_cmp);
        sizes[sizes.len() / 2]
    };
    let moves = |&place: &usize| {
        branch(place).zip(branch(place).next_back().into_iter().cycle()).any(|(a, b)| (a - b).norm() > 0.2 * b.norm())
    };
    let sizes = Vec::from_iter((0..count).filter(moves).map(size).filter(|&size| size > 0.0));
    let slowest = sizes.iter().copied().fold(f64::INFINITY, f64::min);
    let crossings = locus.crossings.iter().filter_map(|crossing| crossing.0.omega).filter(|&omega| omega > 0.0);
    let near = sizes.iter().copied().filter(|&size| size < SPREAD * slowest);
    let crossing = crossings.reduce(f64::min).map(|omega| REACH[0] * omega);
    crossing.or(near.reduce(f64::max).map(|size| REACH[1] * size)).unwrap_or(f64::INFINITY)
}
