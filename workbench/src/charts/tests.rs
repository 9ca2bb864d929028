use halfarrow_draw::chart::Chart;
use halfarrow_draw::ink::Theme;
use halfarrow_draw::picture::Item;
use halfarrow_sim::Run;
use kurbo::{Point, Rect, Shape as _};

use super::run_chart;

fn chart(outputs: &[(&str, Option<&str>, [f64; 3])]) -> Chart {
    let series =
        outputs.iter().map(|&(name, _, values)| halfarrow_sim::Series { name: name.into(), values: values.into() });
    let run = Run { time: vec![0.0, 1.0, 2.0], outputs: series.collect(), ..Run::default() };
    run_chart("title", &run, &Vec::from_iter(outputs.iter().map(|output| output.1.map(String::from))))
}

#[test]
fn outputs_share_a_panel_when_they_share_a_unit() {
    let chart = chart(&[("a", Some("V"), [0.0; 3]), ("b", Some("A"), [0.0; 3]), ("c", Some("V"), [0.0; 3])]);
    let panels = Vec::from_iter(chart.panels.iter().map(|panel| (panel.y.unit.as_deref(), panel.series.len())));
    assert_eq!(panels, [(Some("V"), 2), (Some("A"), 1)]);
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
