use halfarrow_model::{Model, examples, parse_model};
use kurbo::{Line, Point};

use super::SignalLayer;
use crate::diagram::{Diagram, Findings};
use crate::geometry::{cross, passes_through};
use crate::layout::lay_out;
use crate::math::Typesetter;
use crate::scene::{Owner, Shape, draw};

fn example(name: &str) -> Model {
    parse_model(examples::find(name).unwrap().text).0.unwrap()
}

fn placed(model: &Model) -> (Diagram, Vec<Point>) {
    let diagram = Diagram::new(model, &Findings::default(), &mut Typesetter::default());
    let positions = lay_out(&diagram, &diagram.wiring.given_positions(model));
    (diagram, positions)
}

fn stretches(course: &[Point]) -> impl Iterator<Item = Line> {
    course.windows(2).map(|pair| Line::new(pair[0], pair[1]))
}

#[test]
fn in_every_example_wires_are_square_and_clear_of_nodes_bonds_and_texts() {
    for found in examples::all() {
        let given = example(found.name);
        for model in [Model { layout: Default::default(), ..given.clone() }, given] {
            let (diagram, positions) = placed(&model);
            let (layer, scene) = (SignalLayer::new(&diagram, &positions), draw(&diagram, &positions));
            let is_text = |shape: &&Shape| matches!(shape, Shape::Text { .. } | Shape::Math { .. });
            let texts = scene.items.iter().map(|item| &item.shape).filter(is_text).map(Shape::bounds);
            let solids = Vec::from_iter(texts.chain(scene.boxes.iter().map(|rect| rect.inflate(-6.0, -6.0))));
            for course in &layer.wires {
                // Only the way out of a junction's corner is aslant.
                for line in stretches(course).skip(usize::from(stretches(course).next().unwrap().length() < 40.0)) {
                    assert!(line.p0.x == line.p1.x || line.p0.y == line.p1.y, "{}", found.name);
                    assert!(!solids.iter().any(|&rect| passes_through(line, rect)), "{}: {line:?}", found.name);
                    assert!(
                        !scene.courses.iter().flat_map(|it| stretches(it)).any(|bond| cross(bond, line)),
                        "{}",
                        found.name
                    );
                }
            }
            for (index, rect) in scene.boxes.iter().enumerate() {
                assert!(!scene.boxes[..index].iter().any(|other| other.overlaps(*rect)), "{}", found.name);
            }
        }
    }
}

#[test]
fn the_forward_path_is_one_line_and_feedback_is_below_it() {
    for name in ["conveyor", "servo-axis", "thermostat"] {
        let (diagram, positions) = placed(&example(name));
        let line = positions[0].y;
        let (back, forward): (Vec<_>, Vec<_>) =
            SignalLayer::new(&diagram, &positions).wires.into_iter().partition(|it| it[0].x > it[it.len() - 1].x);
        assert!(forward.len() >= 3 && forward.iter().flatten().all(|at| at.y == line), "{name}");
        assert!(!back.is_empty() && back.iter().flatten().all(|at| at.y > line), "{name}");
    }
}

#[test]
fn a_signal_with_two_readers_leaves_once_and_branches_at_a_dot() {
    let text = r#"{"halfarrow": 1, "elements": {}, "bonds": [], "inputs": {"r": 1}, "signals": {"a": "2*r", "b": "3*r"},
        "layout": {"signals": {"r": [0, 0], "a": [200, 0], "b": [200, 100]}}}"#;
    let (diagram, positions) = placed(&parse_model(text).0.unwrap());
    let layer = SignalLayer::new(&diagram, &positions);
    assert_eq!(layer.wires[0][0], layer.wires[1][0]);
    let marks =
        layer.items.iter().filter(|item| item.owner == Owner::Wire(1) && matches!(item.shape, Shape::Polygon(_)));
    assert_eq!(marks.filter(|mark| mark.shape.bounds().center().distance(layer.wires[1][1]) < 0.5).count(), 1);
}

#[test]
fn a_long_chain_and_nodes_in_one_place_give_finite_wires() {
    let mut model = Model::default();
    for index in 0..3000 {
        let signal = halfarrow_model::Signal::Expression(format!("2*y{}", (index + 1) % 3000).as_str().into());
        model.signals.insert(format!("y{index}"), signal);
    }
    let (diagram, positions) = placed(&model);
    for positions in [positions, vec![Point::ZERO; 3000]] {
        let wires = SignalLayer::new(&diagram, &positions).wires;
        assert!(wires.len() == 3000 && wires.iter().all(|it| it.len() > 1 && it.iter().all(|at| at.is_finite())));
    }
}
