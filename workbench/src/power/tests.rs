use halfarrow_draw::geometry::passes_through;
use halfarrow_draw::ink::Ink;
use halfarrow_draw::scene::{Owner, Scene, Shape, draw_model};
use halfarrow_model::{examples, parse_model};
use halfarrow_sim::{Settings, Solver};
use kurbo::{Line, Rect};

use super::*;
use crate::testing::{LOSSLESS, played};

/// The marks on the level bond from the junction to the spring, each with the way that it leads its trailing bead.
fn marks(playback: &Playback, time: f64) -> Vec<(f64, f64)> {
    let scene = draw_model(&parse_model(LOSSLESS).0.unwrap(), &playback.analysis, &playback.power_overlay(time), false);
    let items = scene.items.iter().filter(|item| item.owner == Owner::Link(1));
    let beads = items.filter(|item| matches!(item.shape, Shape::Polygon(_))).map(|item| item.shape.bounds().center().x);
    Vec::from_iter(beads).chunks(2).map(|pair| (pair[0], (pair[0] - pair[1]).signum())).collect()
}

#[test]
fn a_bonds_marks_reverse_when_its_power_does() {
    let playback = played(LOSSLESS, Settings { points: 1001, ..Settings::default() });
    let history = &playback.run.audit.as_ref().unwrap().accounts[1].history;
    // The spring's power is −5 sin(20t) W, so it changes sign every 157 ms.
    for (row, way) in [(50, -1.0), (150, -1.0), (165, 1.0), (300, 1.0), (320, -1.0), (500, 1.0)] {
        let time = playback.run.time[row];
        assert_eq!((history[row + 1] - history[row - 1]).signum(), way);
        let [now, next] = [time, time + 1e-4].map(|time| marks(&playback, time));
        assert!(now.len() > 3 && now.iter().all(|mark| mark.1 == way), "{row}");
        let nearest = next.iter().map(|mark| mark.0 - now[2].0).min_by(|a, b| a.abs().total_cmp(&b.abs())).unwrap();
        assert_eq!(nearest.signum(), way, "{row}");
    }
}

#[test]
fn widths_and_levels_are_those_of_the_closed_form_and_the_legend() {
    let playback = played(LOSSLESS, Settings { points: 1001, ..Settings::default() });
    let sample = playback.power_legend().samples[0].clone();
    assert_eq!((sample.0, &sample.2[..]), (Ink::Band(None), "5 W"));
    for time in [0.03, 0.1, 0.2, 0.77] {
        let overlay = playback.power_overlay(time);
        let power = 5.0 * (overlay.bonds[&1].0.width / sample.1.unwrap()).powi(2);
        assert!((power - 5.0 * (20.0 * time).sin().abs()).abs() < 1e-4);
        for (name, expected) in [("spring", (10.0 * time).cos().powi(2)), ("m", (10.0 * time).sin().powi(2))] {
            assert!(
                matches!(overlay.elements[name].0, Gauge::Level(level) if (level - expected).abs() < 1e-4),
                "{name}"
            );
        }
    }
}

#[test]
fn on_every_example_the_junctions_sum_to_zero_and_the_losses_are_the_audits() {
    for example in examples::all() {
        let playback = played(example.text, Settings::default());
        let graph = &playback.analysis.graph;
        let audit = playback.run.audit.as_ref().unwrap();
        let junctions = graph.elements.iter().filter(|element| element.kind.is_junction());
        for junction in junctions.filter(|junction| graph[junction.ports[0]].domain != Some(Domain::Pneumatic)) {
            let reading = playback.element_reading(&junction.name, playback.telling_time).unwrap();
            assert_eq!((reading.rows.len(), &reading.sum.unwrap()[1][..]), (junction.ports.len(), "0 W"));
        }
        let overlay = playback.power_overlay(playback.end());
        for resistor in audit.accounts.iter().filter(|account| account.part == Part::Resistor) {
            if let Some(modes) = graph.modes(resistor.element) {
                let words =
                    &overlay.elements[graph.switch_name(graph.switched.binary_search(&resistor.element).unwrap())].1;
                assert!(modes.all.iter().any(|mode| words.starts_with(&mode.name)), "{words}");
                continue;
            }
            let words = &overlay.elements[&graph[resistor.element].name].1;
            let is_thermal =
                graph[resistor.element].ports.iter().any(|&bond| graph[bond].domain == Some(Domain::Thermal));
            let lost = format!("lost {}", with_prefix(resistor.energy, "J"));
            assert_eq!(words, if is_thermal { "passes heat on" } else { &lost });
        }
    }
}

#[test]
fn a_failed_audit_marks_the_stores_that_gain() {
    let playback = played(LOSSLESS, Settings { solver: Solver::Euler, step: Some(0.01), ..Settings::default() });
    assert_eq!(playback.power_overlay(0.5).unbalanced, ["m", "spring"]);
    assert!(played(LOSSLESS, Settings::default()).power_overlay(0.5).unbalanced.is_empty());
}

#[test]
fn the_ports_of_a_schematic_read_the_closed_form() {
    let text = r#"{"halfarrow": 2, "simulation": {"stop": 1},
        "elements": {"k": {"type": "C", "inverse": 100, "initial": {"q": 0.1}}, "m": {"type": "I", "value": 1}},
        "schematic": {"parts": {"k": "spring", "m": "mass", "wall": "wall"}, "wires": [["m", "k.a"], ["k.b", "wall"]]}}"#;
    let model = parse_model(text).0.unwrap();
    let playback = played(text, Settings { points: 1001, ..Settings::default() });
    let ports = playback.ports(&model, &halfarrow_model::edit::network_of(&model));
    for row in [0, 120, 770] {
        let angle = 10.0 * playback.run.time[row];
        let [spring, mass] = ports.at(row)[..] else { panic!("there are two ports") };
        let found = [spring.displacement, mass.displacement, mass.flow, spring.energy].map(|it| it.value);
        let expected = [0.1 * angle.cos(), 0.1 * (angle.cos() - 1.0), -angle.sin(), 0.5 * angle.cos().powi(2)];
        assert!(found.iter().zip(expected).all(|(found, expected)| (found - expected).abs() < 1e-4), "{found:?}");
    }
}

#[test]
fn the_pendulums_crank_is_drawn_at_its_true_angle() {
    use halfarrow_draw::schematic::{draw_schematic, positions};
    let text = examples::find("pendulum").unwrap().text;
    let (model, playback) =
        (parse_model(text).0.unwrap(), played(text, Settings { points: 2001, ..Settings::default() }));
    let (schematic, network) = (model.schematic.as_ref().unwrap(), halfarrow_model::edit::network_of(&model));
    let drawing = draw_schematic(&model, schematic, &network, &positions(schematic, &network));
    let moved = drawing.in_motion(&model, &network, &playback.ports(&model, &network).at(0), 0.0);
    let crank = network.parts.get_index_of("lever").unwrap();
    let pivot = drawing.terminals[crank][0] + (30.0, 0.0);
    let arm = moved.items.iter().find_map(|item| match &item.shape {
        Shape::Line { points, .. } if points[0].distance(pivot) < 1e-9 => Some(points[1] - pivot),
        _ => None,
    });
    // It is let go at 120° from straight down.
    let degrees = arm.map(|arm| arm.x.atan2(arm.y).to_degrees()).unwrap();
    assert!((degrees - 120.0).abs() < 3.0, "{degrees}");
}

/// Texts are measured in their font. Two in one row need a gap, or they read as one.
fn collisions(scene: &Scene) -> Vec<String> {
    let labels = Vec::from_iter(scene.items.iter().filter_map(|item| match &item.shape {
        Shape::Text { centre, text } => {
            let size = halfarrow_draw::diagram::TEXT_SIZE;
            Some((text, Rect::from_center_size(*centre, (halfarrow_draw::font::width(text, size), size)), 3.0))
        }
        Shape::Math { formula, .. } => Some((&formula.latex, item.shape.bounds(), 0.0)),
        _ => None,
    }));
    let lines = scene.items.iter().flat_map(|item| match (item.owner, item.ink, &item.shape) {
        (Owner::Link(_) | Owner::Wire(_), Ink::Bond(_) | Ink::Flag(_) | Ink::Label, Shape::Line { points, .. }) => {
            points.windows(2)
        }
        _ => [].windows(2),
    });
    let lines = Vec::from_iter(lines.map(|pair| Line::new(pair[0], pair[1])));
    let mut found = Vec::new();
    for (index, &(text, place, gap)) in labels.iter().enumerate() {
        let others = labels[..index].iter().filter(|other| other.1.inflate(gap + other.2, 0.0).overlaps(place));
        found.extend(others.map(|other| format!("`{text}` runs into `{}`", other.0)));
        found.extend(lines.iter().any(|&line| passes_through(line, place)).then(|| format!("`{text}` is on a line")));
    }
    found
}

#[test]
fn in_no_example_does_a_label_touch_another_or_a_bond() {
    let mut faults = std::collections::BTreeSet::new();
    for example in examples::all() {
        let model = parse_model(example.text).0.unwrap();
        let playback = played(example.text, Settings::default());
        let plain = playback.with_mode(Overlay::default(), 0.0);
        let powers = [0.1, 0.5, 1.0].map(|share| ("power", playback.power_overlay(share * playback.end())));
        for (view, overlay) in [("plain", plain), ("activity", playback.activity_overlay())].into_iter().chain(powers) {
            for has_numbers in [false, true] {
                let scene = draw_model(&model, &playback.analysis, &overlay, has_numbers);
                let numbered = if has_numbers { " with numbers" } else { "" };
                faults.extend(collisions(&scene).iter().map(|it| format!("{}, {view}{numbered}: {it}", example.name)));
            }
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn a_label_that_is_put_on_a_bond_or_against_another_is_found() {
    let playback = played(LOSSLESS, Settings::default());
    let mut scene = draw_model(&parse_model(LOSSLESS).0.unwrap(), &playback.analysis, &Overlay::default(), false);
    let on_bond = scene.courses[0][0].midpoint(scene.courses[0][1]);
    for (text, centre) in [("on", on_bond), ("a", on_bond + (0.0, 900.0)), ("b", on_bond + (10.0, 900.0))] {
        let shape = Shape::Text { centre, text: text.into() };
        scene.items.push(halfarrow_draw::scene::Item { owner: Owner::Note(0), ink: Ink::Label, shape });
    }
    assert_eq!(collisions(&scene), ["`on` is on a line", "`b` runs into `a`"]);
}

#[test]
fn power_adds_no_hue_but_the_domains_and_leaves_each_half_arrow_bare() {
    let text = examples::find("dc-motor").unwrap().text;
    let playback = played(text, Settings::default());
    let scene = draw_model(&parse_model(text).0.unwrap(), &playback.analysis, &playback.power_overlay(1.0), false);
    let mut bands = 0;
    for item in &scene.items {
        assert!(matches!(item.ink, Ink::Label | Ink::Caption | Ink::Bond(_) | Ink::Band(_) | Ink::Gauge(..)));
        if let (Owner::Link(link), Ink::Band(_), Shape::Line { points, .. }) = (item.owner, item.ink, &item.shape) {
            let course = &scene.courses[link];
            let [tip, barb] = halfarrow_draw::scene::half_arrow(course[0], course[1]);
            assert!(points[1].distance(tip) > (barb - tip).dot((course[0] - tip).normalize()));
            bands += 1;
        }
    }
    assert!(bands >= 3);
}
