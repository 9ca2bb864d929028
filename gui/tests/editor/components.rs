//! Making, placing and opening components.

use egui::{Event, Key, Modifiers};
use halfarrow_core::model::{Model, parse_model, write_model};
use halfarrow_core::{analyse, examples};
use halfarrow_sim::{Settings, simulate};

use crate::user::{User, spot};

fn group(user: &mut User, labels: &[&str]) {
    user.press(Key::Escape);
    user.window.event(Event::ModifiersChanged(Modifiers::SHIFT));
    labels.iter().for_each(|label| user.click(label));
    user.window.event(Event::ModifiersChanged(Modifiers::NONE));
    user.press_with(Modifiers::COMMAND, Key::G);
}

fn open(user: &mut User, label: &str) {
    user.press(Key::Escape);
    user.point_at(user.place_of(label));
    user.press(Key::O);
}

/// Its outputs at the end of its run, after it is saved and read again.
fn ends(model: &Model) -> Vec<f64> {
    let model = parse_model(&write_model(model)).0.unwrap();
    let analysis = analyse(&model, &model.simulation.outputs);
    let system = analysis.system.as_ref().unwrap_or_else(|| panic!("{:?}", analysis.diagnostics));
    let run = simulate(&analysis.graph, system, &Settings::from_model(&model.simulation).unwrap(), &mut |_| true);
    run.outputs.iter().map(|output| *output.values.last().unwrap()).collect()
}

#[track_caller]
fn assert_same(model: &Model, example: &str) {
    let due = ends(&parse_model(examples::find(example).unwrap().text).0.unwrap());
    assert!(ends(model).iter().zip(&due).all(|(own, due)| (own / due - 1.0).abs() < 1e-5), "{example}");
}

#[test]
fn grouping_keeps_the_physics_and_is_one_step() {
    // Between them: a cut two-port, a numbered port, parameters, a signal that is read, and variables read from outside.
    for (example, labels) in [
        ("dc-motor", &["1 loop", "R Ra", "I La", "GY K"][..]),
        ("pendulum", &["TF lever", "I J", "1 pivot"]),
        ("solenoid", &["IC coil", "C spring"]),
    ] {
        let mut user = User::with_example(example);
        let before = user.model().clone();
        group(&mut user, labels);
        assert_eq!(user.model().elements.len(), before.elements.len() + 1 - labels.len());
        assert_same(user.model(), example);
        user.undo();
        assert_eq!(*user.model(), before);
    }
}

#[test]
fn an_edit_inside_changes_the_component_and_a_new_name_is_followed_outside() {
    let mut user = User::with_example("dc-motor");
    group(&mut user, &["1 loop", "R Ra", "I La"]);
    open(&mut user, "component part1");
    user.read("A change here is a change to every Part1.");
    user.name(user.place_of("1 loop"), "wire", "");
    user.name(user.place_of("port out"), "coil", "");
    assert!(write_model(user.model()).contains(r#""current": "part1.wire.f""#));
    assert!(user.model().bonds.iter().any(|bond| bond.from == "part1.coil"));
    assert_same(user.model(), "dc-motor");
    user.click("Whole model");
    user.place_of("GY K");
}

#[test]
fn a_library_part_is_dragged_in_bonded_set_and_copied_to_be_changed() {
    let mut user = User::with_empty_canvas();
    user.press(Key::L);
    user.click("Electrical");
    user.drag(user.place_of("DC motor"), spot(3, 1));
    user.press(Key::L);
    user.place(Key::E, spot(1, 1));
    user.place(Key::I, spot(5, 1));
    // Both are drawn against the ports' directions.
    user.drag(spot(5, 1), spot(3, 1));
    user.drag(spot(1, 1), spot(3, 1));
    let bonds = Vec::from_iter(user.model().bonds.iter().map(|bond| [&bond.from[..], &bond.to]));
    assert_eq!(bonds, [["motor1.shaft", "I1"], ["Se1", "motor1.supply"]]);
    user.read("2 states · 1 dependent store");
    user.click("component motor1");
    user.fill("K", "0.5");
    assert_eq!(user.model().elements["motor1"].set["K"].text(), "0.5");

    open(&mut user, "component motor1");
    let before = user.model().clone();
    user.point_at(user.place_of("R b"));
    user.press(Key::Delete);
    assert_eq!(*user.model(), before);
    user.click("Change a copy");
    user.point_at(user.place_of("R b"));
    user.press(Key::Delete);
    assert!(!user.model().components["MyMotor1"].elements.contains_key("b"));
    user.press(Key::Escape);
    user.place_of("component motor1");
}
