//! Making, placing and opening components.

use egui::{Event, Key, Modifiers};
use halfarrow_core::analyse;
use halfarrow_model::{Model, examples, parse_model, write_model};
use halfarrow_sim::{Settings, simulate};

use crate::user::{User, on_disk, spot};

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
    let expected = ends(&parse_model(examples::find(example).unwrap().text).0.unwrap());
    assert!(
        ends(model).iter().zip(&expected).all(|(actual, expected)| (actual / expected - 1.0).abs() < 1e-5),
        "{example}"
    );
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

/// `Leak` is used by the model and by `Pair`, each of which sets its resistance.
const LEAKS: &str = r#"{"halfarrow": 1,
  "components": {
    "Leak": {"elements": {"in": {"type": "port"}, "n": {"type": 1}, "R": {"type": "R", "value": 1}},
             "bonds": [["in", "n"], ["n", "R"]]},
    "Pair": {"elements": {"in": {"type": "port"}, "n": {"type": 0}, "a": {"type": "Leak", "set": {"R": 2}},
                          "b": {"type": "Leak", "set": {"R": 3}}},
             "bonds": [["in", "n"], ["n", "a.in"], ["n", "b.in"]], "signals": {"first": "a.R.f"}}},
  "elements": {"V": {"type": "Se", "value": 12}, "n": {"type": 0}, "one": {"type": "Leak"},
               "two": {"type": "Pair", "set": {"b.R": 4}}},
  "bonds": [["V", "n"], ["n", "one.in"], ["n", "two.in"]],
  "simulation": {"stop": 1, "outputs": ["one.R.f", "two.first", "two.b.R.f"]}}"#;

#[test]
fn renaming_and_grouping_inside_are_followed_into_every_user_of_the_component() {
    let mut user = User::with_text(LEAKS);
    open(&mut user, "component one");
    user.name(user.place_of("R R"), "hole", "");
    user.name(user.place_of("port in"), "feed", "");
    assert_eq!(ends(user.model()), [12.0, 6.0, 3.0]);
    group(&mut user, &["R hole"]);
    assert_eq!(user.model().simulation.outputs[2], "two.b.part1.hole.f");
    assert_eq!(ends(user.model()), [12.0, 6.0, 3.0]);
}

#[test]
fn an_open_instance_shows_its_own_values() {
    let mut user = User::with_text(LEAKS);
    open(&mut user, "component two");
    user.place(Key::O, user.place_of("component b"));
    user.read("This instance has R = 4.");
    user.read("The open instance has 4 in place of this default.");
}

#[test]
fn a_component_is_renamed_everywhere_and_removed_only_when_it_is_unused() {
    let mut user = User::with_text(LEAKS);
    user.fill("Name of Leak", "R");
    user.read("no element's type");
    user.fill("Name of Leak", "Drain");
    assert!(!write_model(user.model()).contains("Leak"));
    assert_eq!(ends(user.model()), [12.0, 6.0, 3.0]);
    user.click("Remove Pair");
    user.read("Pair is in use");
    user.point_at(user.place_of("component two"));
    user.press(Key::Delete);
    user.click("Remove Pair");
    assert_eq!(Vec::from_iter(user.model().components.keys()), ["Drain"]);
}

#[test]
fn a_copied_instance_takes_its_components_along_and_changes_none_that_are_there() {
    let mut user = User::with_text(LEAKS);
    user.point_at(user.place_of("component two"));
    let pair = user.clip(Event::Copy).unwrap();
    open(&mut user, "component two");
    user.point_at(user.place_of("component a"));
    let leak = user.clip(Event::Copy).unwrap();
    user.paste(&leak, spot(0, 0));
    let inner = &user.model().components["Pair"];
    assert_eq!((inner.elements["a2"].component(), inner.components.len()), ("Leak", 0));

    // Its `Pair` reads the same, but is made of another `Leak`.
    let mut other = User::with_text(&LEAKS.replace(r#""R", "value": 1"#, r#""R", "value": 5"#));
    let before = other.model().components.clone();
    other.paste(&pair, spot(0, 0));
    let after = &other.model().components;
    assert!(before.iter().all(|(name, value)| after[name] == *value));
    let pasted = &after[other.model().elements["two2"].component()];
    assert_eq!(after[pasted.elements["a"].component()].elements["R"].value.as_ref().unwrap().text(), "1");
}

#[test]
fn a_file_s_own_files_are_watched_and_go_with_a_copy_of_it() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, elements: &str, bond: &str| {
        let text = format!(r#"{{"halfarrow": 1, "elements": {{{elements}}}, "bonds": [[{bond}]]}}"#);
        std::fs::write(folder.path().join(name), text).unwrap();
    };
    std::fs::create_dir(folder.path().join("parts")).unwrap();
    write("top.json", r#""V": {"type": "Se"}, "x": {"type": "parts/outer.json"}"#, r#""V", "x""#);
    write("parts/outer.json", r#""in": {"type": "port"}, "y": {"type": "inner.json"}"#, r#""in", "y""#);
    let path = folder.path().join("top.json");
    let mut user = User::with(on_disk(&path), Some(path));
    user.read("there is no such file");
    write("parts/inner.json", r#""in": {"type": "port"}, "m": {"type": "I"}"#, r#""in", "m""#);
    user.wait_until(|user| user.can_see("1 state"));
    open(&mut user, "component x");
    user.click("Change a copy");
    assert_eq!(user.model().components["MyX"].elements["y"].component().replace('\\', "/"), "parts/inner.json");
    user.read("1 state");

    user.press_with(Modifiers::COMMAND | Modifiers::SHIFT, Key::S);
    user.fill("Path", folder.path().join("parts/moved.bg.json").to_str().unwrap());
    let saved = on_disk(&folder.path().join("parts/moved.bg.json"));
    assert_eq!(saved.components["MyX"].elements["y"].component(), "inner.json");
    user.read("1 state");
}

#[test]
fn a_component_does_not_stand_in_for_the_part_of_the_library_that_it_hides() {
    let mut user = User::with_text(&LEAKS.replace("Leak", "gear"));
    user.press(Key::L);
    user.click("Mechanical");
    user.drag(user.place_of("Gear with efficiency"), spot(4, 0));
    let text = r#"{"halfarrow": 1, "elements": {"pasted": {"type": "gear"}}, "bonds": []}"#;
    user.paste(text, spot(4, 2));
    let expansion = analyse(user.model(), &[]).graph.expansion.clone().unwrap();
    let is_own = |name: &str| expansion.instances[name].definition.place.is_some();
    assert_eq!(["one", "gear1", "pasted"].map(is_own), [true, false, false]);
}

#[test]
fn no_renaming_makes_one_name_of_two_values() {
    let mut user = User::with_text(&LEAKS.replace(r#""Leak": {"#, r#""Leak": {"parameters": {"k": 7}, "#));
    open(&mut user, "component one");
    let before = user.model().clone();
    user.fill("Name of k", "R");
    user.read("The value of the element R has that name.");
    user.name(user.place_of("R R"), "k", "");
    assert_eq!(*user.model(), before);
}

#[test]
fn an_instance_s_parameter_is_still_one_in_a_group() {
    let mut user = User::with_text(
        r#"{"halfarrow": 1, "elements": {"V": {"type": "Se"}, "n": {"type": 1}, "R": {"type": "R"}, "C": {"type": "C", "value": "1/R"}},
            "bonds": [["V", "n"], ["n", "R"], ["n", "C"]]}"#,
    );
    group(&mut user, &["R R"]);
    group(&mut user, &["C C"]);
    assert_eq!(Vec::from_iter(user.model().components["Part2"].parameters.keys()), ["part1_R"]);
}

#[test]
fn a_parameter_that_is_passed_in_is_shared_by_what_is_pasted_across() {
    let mut user = User::with_text(
        r#"{"halfarrow": 1, "parameters": {"k": 2}, "bonds": [["Q", "n"], ["n", "R"], ["n", "G"]],
            "elements": {"Q": {"type": "Sf"}, "n": {"type": 1}, "R": {"type": "R", "value": "k"}, "G": {"type": "R", "value": "1/k"}}}"#,
    );
    user.point_at(user.place_of("R R"));
    let resistor = user.clip(Event::Cut).unwrap();
    group(&mut user, &["R G"]);
    open(&mut user, "component part1");
    user.point_at(user.place_of("R G"));
    let other = user.clip(Event::Copy).unwrap();
    user.paste(&resistor, spot(0, 0));
    user.click("Whole model");
    user.paste(&other, spot(0, 0));
    assert!(!write_model(user.model()).contains("k2") && user.model().elements.contains_key("G"));
}

#[test]
fn simplifying_inside_keeps_what_is_read_from_outside() {
    let spare = LEAKS.replace(r#"["in", "n"], ["n", "R"]"#, r#"["in", "m"], ["m", "n"], ["n", "R"]"#);
    let spare = spare.replace(r#""n": {"type": 1},"#, r#""n": {"type": 1}, "m": {"type": 1},"#);
    let mut user = User::with_text(&spare.replace("one.R.f", "one.m.f").replace("two.b.R.f", "two.b.n.f"));
    open(&mut user, "component one");
    user.press_with(Modifiers::COMMAND, Key::J);
    assert_eq!(user.model().components["Leak"].elements.len(), 2);
    assert_eq!(ends(user.model()), [12.0, 6.0, 3.0]);
}

#[test]
fn a_chosen_output_follows_a_grouping_its_undoing_and_a_renaming_inside() {
    let mut user = User::with_example("dc-motor");
    user.click("Variables…");
    user.fill("Variable or expression", "J.p");
    user.press(Key::Escape);
    let shows =
        |user: &User, name: &str| user.texts().iter().any(|text| text.split([' ', ',']).any(|word| word == name));
    group(&mut user, &["I J"]);
    assert!(shows(&user, "part1.J.p"), "{:?}", user.texts());
    user.undo();
    assert!(shows(&user, "J.p") && !shows(&user, "part1.J.p"));
    group(&mut user, &["I J"]);
    open(&mut user, "component part1");
    user.name(user.place_of("I J"), "rotor", "");
    assert!(shows(&user, "part1.rotor.p") && !shows(&user, "part1.J.p"));
}
