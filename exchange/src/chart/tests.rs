use halfarrow_sim::Run;
use kurbo::{Point, Rect, Shape as _};

use super::axis::Ruler;
use super::{Axis, Chart, Scale, run_chart, thinned};
use crate::picture::Item;
use crate::scene::Theme;

fn chart(outputs: &[(&str, Option<&str>, [f64; 3])]) -> Chart {
    let series =
        outputs.iter().map(|&(name, _, values)| halfarrow_sim::Series { name: name.into(), values: values.into() });
    let run = Run { time: vec![0.0, 1.0, 2.0], outputs: series.collect(), ..Run::default() };
    run_chart("title", &run, &Vec::from_iter(outputs.iter().map(|output| output.1.map(String::from))))
}

#[test]
fn thinning_keeps_every_spike_and_both_ends() {
    let x = Vec::from_iter((0..1_000_000).map(f64::from));
    let mut y = vec![0.0; x.len()];
    (y[123_457], y[123_458], y[777_777]) = (5.0, -3.0, 1e-3);
    let points = thinned(&x, &y);
    assert!(points.len() <= 8000 && points.is_sorted_by(|a, b| a.x < b.x));
    for row in [0, 123_457, 123_458, 777_777, 999_999] {
        assert!(points.contains(&Point::new(x[row], y[row])), "{row}");
    }
}

#[test]
fn outputs_share_a_panel_when_they_share_a_unit() {
    let chart = chart(&[("a", Some("V"), [0.0; 3]), ("b", Some("A"), [0.0; 3]), ("c", Some("V"), [0.0; 3])]);
    let panels = Vec::from_iter(chart.panels.iter().map(|panel| (panel.y.unit.as_deref(), panel.series.len())));
    assert_eq!(panels, [(Some("V"), 2), (Some("A"), 1)]);
}

#[test]
fn ticks_are_round_and_the_title_has_the_prefix() {
    let ruler = |unit, scale, ends| {
        let ruler = Ruler::new(&Axis { scale, ..Axis::new("x", unit) }, ends, 5.0);
        let labels = Vec::from_iter(ruler.ticks.into_iter().map(|tick| tick.1).filter(|label| !label.is_empty()));
        format!("{}: {}", ruler.title, labels.join(" "))
    };
    assert_eq!(ruler(Some("A"), Scale::Linear, [-1e-6, 6.5e-6]), "x (µA): 0 2 4 6");
    assert_eq!(ruler(Some("m³"), Scale::Linear, [-1e-3, 1e-3]), "x (10⁻³ m³): −1.0 −0.5 0 0.5 1.0");
    assert_eq!(ruler(Some("K"), Scale::Linear, [300.0, 300.003]), "x (K): 300.000 300.001 300.002 300.003");
    assert_eq!(ruler(None, Scale::Degrees, [-190.0, 10.0]), "x: −180 −135 −90 −45 0");
    assert_eq!(ruler(None, Scale::Logarithmic, [-12.0, 12.0]), "x: 10⁻¹⁰ 10⁻⁵ 10⁰ 10⁵ 10¹⁰");
}

#[test]
fn extreme_and_constant_values_stay_on_the_page() {
    for values in [[0.0; 3], [7.0; 3], [-1.7e308, 0.0, 1.7e308], [1e-320, 0.0, 2e-320], [1.0, 1.0 + 1e-15, 1.0]] {
        let picture = chart(&[("y", None, values)]).picture(Theme::Light);
        let page = Rect::from_origin_size(Point::ZERO, picture.size);
        for item in &picture.items {
            let bounds = match item {
                Item::Fill(path, _) | Item::Stroke(path, _) => path.bounding_box(),
                Item::Text(text) => Rect::from_points(text.at, text.at),
            };
            assert!(page.contains_rect(bounds), "{values:?}: {item:?}");
        }
    }
}
