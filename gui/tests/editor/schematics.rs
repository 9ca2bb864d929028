//! The schematic's canvas.

use std::sync::Arc;

use egui::{Color32, ColorImage, Event, Key, Modifiers, Pos2, pos2, vec2};
use halfarrow_model::schematic::Schematic;
use halfarrow_model::{Kind, Model, edit, examples, parse_model, write_model};

use crate::user::User;

/// 10 V charges 1 F through 2 Ω. The graph is written, and the schematic is its picture.
const WRITTEN: &str = r#"{"halfarrow": 2,
    "elements": {"V": {"type": "Se", "value": "10 V"}, "i": {"type": 1}, "R": {"type": "R", "value": "2 ohm"},
                 "out": {"type": 0}, "C": {"type": "C", "value": "1 F"}},
    "bonds": [["V", "i"], ["i", "R"], ["i", "out"], ["out", "C"]],
    "schematic": {
        "parts": {"V": {"symbol": "voltage-source", "at": [0, 60], "turn": 90}, "R": {"symbol": "resistor", "at": [80, 0]},
                  "C": {"symbol": "capacitor", "at": [160, 60], "turn": 90}, "ground": {"symbol": "ground", "at": [80, 120]}},
        "wires": [["V.a", "R.a"], ["R.b", "C.a"], ["C.b", "ground"], ["V.b", "ground"]]},
    "simulation": {"stop": 2, "outputs": ["out.e", "i.f"]}}"#;

fn schematic(user: &User) -> &Schematic {
    user.model().schematic.as_ref().unwrap()
}

fn junctions(model: &Model) -> Vec<Kind> {
    model.elements.values().map(|element| element.kind).filter(|kind| kind.is_junction()).collect()
}

fn terminal(user: &User, end: &str) -> Pos2 {
    user.place_of(&format!("Terminal {end}"))
}

/// By the start of its label, which may go on with a reading.
fn part(user: &User, label: &str) -> Pos2 {
    user.place_of(&user.read(label))
}

fn new_schematic() -> User {
    let mut user = User::with_empty_canvas();
    user.click("File");
    user.click("New schematic");
    user
}

/// Drags from a terminal to empty canvas, and presses the key of the next part.
fn add(user: &mut User, from: &str, by: egui::Vec2, key: Key) {
    let start = terminal(user, from);
    user.drag(start, start + by);
    user.press(key);
}

fn wire(user: &mut User, from: &str, to: &str) {
    user.drag(terminal(user, from), terminal(user, to));
}

fn choose_output(user: &mut User, name: &str) {
    user.click("Output");
    user.fill("Variable or expression", name);
}

fn paste(user: &mut User, event: Event, at: Pos2) {
    user.point_at(at);
    user.window.event(event);
    user.wait();
}

/// The resistor is drawn against the current, and the capacitor's lower end is wired last.
fn series_circuit() -> User {
    let mut user = new_schematic();
    user.place(Key::V, pos2(300.0, 250.0));
    user.press(Key::T);
    user.place(Key::R, pos2(400.0, 140.0));
    user.press(Key::X);
    wire(&mut user, "V1.a", "R1.b");
    add(&mut user, "R1.b", vec2(60.0, 0.0), Key::I);
    add(&mut user, "L1.b", vec2(50.0, 80.0), Key::C);
    assert!(user.can_see("is a loose end") && !user.can_see("✗"), "{:#?}", user.texts());
    wire(&mut user, "C1.b", "V1.b");
    user.read("No ground is joined");
    add(&mut user, "V1.b", vec2(0.0, 50.0), Key::G);
    user
}

#[test]
fn a_series_circuit_has_one_junction_and_its_transfer_function() {
    let mut user = series_circuit();
    let parts = [
        ("Voltage source V1", "V", "1 V"),
        ("Resistor R1", "R", "6 ohm"),
        ("Inductor L1", "L", "1 H"),
        ("Capacitor C1", "C", "40 mF"),
    ];
    for (label, name, value) in parts {
        user.name(part(&user, label), name, value);
    }
    assert_eq!(junctions(user.model()), [Kind::One]);
    choose_output(&mut user, "C.e");
    assert_eq!(user.read("(s)"), "C.e(s)/V(s) = 1/(L*C*s^2 + R*C*s + 1)");
    // s² + 6s + 25 = (s + 3)² + 4².
    assert_eq!(user.read("±"), "−3 ± 4j rad/s");
    let text = write_model(user.model());
    assert!(!text.contains("\"bonds\""));
    assert_eq!(parse_model(&text).0.as_ref(), Some(user.model()));
}

#[test]
fn a_quarter_car_has_its_transfer_function() {
    let mut user = new_schematic();
    user.place(Key::U, pos2(220.0, 200.0));
    add(&mut user, "v1", vec2(40.0, 0.0), Key::K);
    add(&mut user, "k1.b", vec2(40.0, 0.0), Key::M);
    add(&mut user, "m1.b", vec2(80.0, 0.0), Key::K);
    add(&mut user, "k2.b", vec2(80.0, 0.0), Key::M);
    user.place(Key::B, part(&user, "Spring k2") + vec2(0.0, 80.0));
    user.drag(terminal(&user, "b1.a"), user.place_of("Wire between m1.b and k2.a"));
    user.drag(terminal(&user, "b1.b"), user.place_of("Wire between k2.b and m2.a"));
    let parts = [
        ("Velocity source v1", "road", "1 m/s"),
        ("Spring k1", "kt", "7 N/m"),
        ("Mass m1", "mw", "2 kg"),
        ("Spring k2", "ks", "5 N/m"),
        ("Damper b1", "b", "3 N*s/m"),
        ("Mass m2", "mb", "11 kg"),
    ];
    for (label, name, value) in parts {
        user.name(part(&user, label), name, value);
    }
    // The tyre's force, the wheel, the suspension's force, its rate, and the body on that force.
    assert_eq!(junctions(user.model()).len(), 4);
    choose_output(&mut user, "mb.f");
    let shown = user.read("(s)");
    let function = shown.strip_prefix("mb.f(s)/road(s) = ").expect(&shown);
    let (kt, mw, ks, b, mb) = (7.0, 2.0, 5.0, 3.0, 11.0);
    for s in [0.3, 1.7, 4.0] {
        let link = b * s + ks;
        let expected: f64 = kt * link / ((mw * s * s + kt + link) * (mb * s * s + link) - link * link);
        let found = evaluate(function, &[("kt", kt), ("mw", mw), ("ks", ks), ("b", b), ("mb", mb), ("s", s)]);
        assert!((found / expected - 1.0).abs() < 1e-12, "{shown}");
    }
}

/// A quotient of products and sums of products, as a transfer function is printed.
fn evaluate(text: &str, values: &[(&str, f64)]) -> f64 {
    let text = text.trim();
    for operator in ['+', '/', '*', '^'] {
        let mut depth = 0;
        let is_outermost = |&(_, letter): &(usize, char)| {
            depth += i32::from(letter == '(') - i32::from(letter == ')');
            depth == 0 && letter == operator
        };
        if let Some((at, _)) = text.char_indices().find(is_outermost) {
            let [left, right] = [&text[..at], &text[at + 1..]].map(|side| evaluate(side, values));
            return match operator {
                '+' => left + right,
                '/' => left / right,
                '*' => left * right,
                _ => left.powf(right),
            };
        }
    }
    match text.strip_prefix('(') {
        Some(inner) => evaluate(&inner[..inner.len() - 1], values),
        None => values.iter().find(|value| value.0 == text).map_or_else(|| text.parse().unwrap(), |value| value.1),
    }
}

#[test]
fn each_gesture_is_one_step_to_undo() {
    let mut user = series_circuit();
    let gestures: [&dyn Fn(&mut User); 7] = [
        &|user| user.drag(part(user, "Inductor L1"), part(user, "Inductor L1") - vec2(0.0, 40.0)),
        &|user| user.drag(user.place_of("Wire between C1.b and V1.b"), pos2(450.0, 370.0)),
        &|user| user.place(Key::R, user.place_of("Wire between C1.b and V1.b")),
        &|user| user.place(Key::T, part(user, "Capacitor C1")),
        &|user| user.place(Key::X, part(user, "Voltage source V1")),
        &|user| user.place(Key::Delete, part(user, "Resistor R1")),
        &|user| user.drag(user.place_of("Current source"), pos2(800.0, 200.0)),
    ];
    for (index, gesture) in gestures.into_iter().enumerate() {
        let before = user.model().clone();
        gesture(&mut user);
        assert_ne!(*user.model(), before, "{index}");
        if index == 2 {
            assert_eq!((junctions(user.model()), user.model().bonds.len()), (vec![Kind::One], 5));
        }
        user.undo();
        assert_eq!(*user.model(), before, "{index}");
        user.press(Key::Escape);
    }
}

#[test]
fn a_copy_of_a_circuit_is_a_circuit_of_its_own() {
    let mut user = series_circuit();
    user.press_with(Modifiers::COMMAND, Key::A);
    user.click("Edit");
    let text = user.copy("Copy");
    paste(&mut user, Event::Paste(text), pos2(850.0, 230.0));
    assert_eq!((schematic(&user).parts.len(), schematic(&user).wires.len()), (10, 10));
    assert_eq!(junctions(user.model()), [Kind::One; 2]);
    assert!(user.model().schematic_faults().is_empty());
}

#[test]
fn a_part_is_found_by_name_and_a_wire_between_domains_is_a_fault() {
    let mut user = new_schematic();
    user.place(Key::R, pos2(300.0, 200.0));
    user.press(Key::L);
    user.write("accum");
    user.press(Key::Enter);
    user.click_at(pos2(500.0, 200.0));
    user.drag(terminal(&user, "R1.b"), part(&user, "Accumulator C1"));
    user.read("of two domains: electrical and hydraulic");
}

#[test]
fn a_named_node_outlives_the_part_that_it_was_named_at() {
    let mut user = series_circuit();
    user.name(user.place_of("Wire between L1.b and C1.a"), "out", "");
    assert_eq!(user.model().elements["out"].kind, Kind::Zero);
    user.press(Key::Escape);
    user.place(Key::Delete, part(&user, "Inductor L1"));
    assert_eq!(schematic(&user).nodes["out"], "C1.a");
}

#[test]
fn rewiring_the_picture_of_a_written_graph_keeps_what_is_read() {
    let mut user = User::with_text(WRITTEN);
    user.click("View: Schematic");
    user.drag(part(&user, "Resistor R"), part(&user, "Resistor R") - vec2(0.0, 20.0));
    assert!(schematic(&user).has_own_graph);
    user.press(Key::Escape);
    user.place(Key::I, user.place_of("Wire between V.b and ground"));
    user.read("The graph now comes from the schematic");
    assert_eq!(user.model().simulation.outputs, ["out.e", "V.f"]);
    assert_eq!(schematic(&user).nodes["out"], "R.b");
    user.read("out.e(s)/V(s) = 1/(L1*C*s^2 + R*C*s + 1)");
}

#[test]
fn a_schematic_does_not_replace_a_graph_that_says_more() {
    let cases = [
        (r#""out.e", "#, r#""i.q", "#, "reads i.q"),
        (r#"["R.b", "C.a"], ["C.b", "ground"]"#, r#"["R.b", "C.b"], ["C.a", "ground"]"#, "the two differ"),
    ];
    for (old, new, reason) in cases {
        let mut user = User::with_text(&WRITTEN.replace(old, new).replace("\"1 F\"", r#""1 F", "initial": {"e": 1}"#));
        user.click("View: Schematic");
        let before = user.model().clone();
        user.place(Key::Delete, part(&user, "Resistor R"));
        user.read(reason);
        assert_eq!(*user.model(), before);
    }
}

#[test]
fn the_examples_can_be_rewired_unless_something_would_be_lost() {
    let models = examples::all().iter().map(|example| (example.name, example.text)).chain([("written", WRITTEN)]);
    let refusals = Vec::from_iter(models.filter_map(|(name, text)| {
        let mut model = parse_model(text).0.filter(|model| model.schematic.is_some())?;
        let first = edit::Part::Element(
            model.elements.keys().find(|it| edit::network_of(&model).parts.contains_key(*it))?.clone(),
        );
        let delete = |model: &mut Model| {
            edit::delete_parts(model, &edit::Selection::from([first.clone()]));
            Ok(())
        };
        edit::edit_schematic(&mut model, delete).err().map(|why| format!("{name}: {why}"))
    }));
    assert!(refusals.is_empty(), "{refusals:#?}");
}

#[test]
fn a_named_node_keeps_its_starting_place_through_rewiring_and_saving() {
    let mut user = User::with_example("bouncing-ball");
    let start = user.model().elements["ball"].initial.clone();
    user.click("View: Schematic");
    user.place(Key::Delete, part(&user, "Force weight"));
    assert!(!schematic(&user).has_own_graph && !start.is_empty());
    let text = write_model(user.model());
    let saved = parse_model(&text).0.unwrap();
    assert!(!text.contains("bonds") && saved == *user.model(), "{text}");
    assert_eq!(saved.elements["ball"].initial, start);
}

#[test]
fn the_view_menu_hides_a_schematics_values_and_colours() {
    let mut user = User::with_text(WRITTEN);
    user.click("View: Schematic");
    let colour = |user: &User, wanted: &str| {
        user.window.output().shapes.iter().find_map(|clipped| match &clipped.shape {
            egui::Shape::Text(text) if text.galley.text() == wanted && text.pos.x < 1000.0 => {
                Some(text.galley.job.sections[0].format.color).filter(|_| (40.0..420.0).contains(&text.pos.y))
            }
            _ => None,
        })
    };
    let coloured = colour(&user, "+");
    assert!(colour(&user, "1 F").is_some());
    ["Values and junction names", "Colour by domain"].into_iter().for_each(|entry| user.set_options("View", &[entry]));
    assert!(colour(&user, "1 F").is_none() && colour(&user, "+").is_some_and(|plain| Some(plain) != coloured));
}

#[test]
fn a_change_to_the_graph_never_leaves_a_false_schematic() {
    let mut user = series_circuit();
    user.click("View: Graph");
    let before = user.model().clone();
    user.place(Key::Delete, user.place_of("C C1"));
    assert_eq!(*user.model(), before);
    user.click("Edit as a graph");
    assert!(user.model().schematic.is_none() && !user.model().elements.contains_key("C1"));
    user.undo();
    assert_eq!(*user.model(), before);

    user.place(Key::U, pos2(200.0, 80.0));
    assert!(user.model().inputs.len() == 1 && !schematic(&user).has_own_graph);
    user.click("Edit");
    user.click("Edit as a graph");
    assert!(schematic(&user).has_own_graph && write_model(user.model()).contains("\"bonds\""));
    user.place(Key::Delete, user.place_of("C C1"));
    user.read("so it was removed");
    assert!(user.model().schematic.is_none());
}

#[test]
fn pointing_on_one_canvas_lights_the_other() {
    let mut user = User::with_text(WRITTEN);
    user.click("View: Side by side");
    for (pointed, lit) in [("Resistor R", "R R, lit"), ("C C", "Capacitor C, lit")] {
        assert!(!user.can_see(lit));
        user.point_at(part(&user, pointed));
        user.wait();
        user.read(lit);
    }
    user.point_at(part(&user, "Resistor R"));
    user.wait();
    user.read("Symbol R, lit");
    user.point_at(user.place_of("Symbol C"));
    user.wait();
    user.read("Capacitor C, lit");
    user.click("Power graph");
    // ½ · 1 F · (10 V · (1 − 1/e))².
    user.read("Capacitor C, 20.0 J");
}

#[test]
fn the_schematic_is_exported() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("circuit.svg");
    let mut user = User::with_text(WRITTEN);
    ["File", "Export as", "The schematic as SVG"].into_iter().for_each(|label| user.click(label));
    user.fill("Path", path.to_str().unwrap());
    let scene = halfarrow_draw::schematic::schematic_of(user.model()).unwrap();
    let picture = scene.picture("Untitled", halfarrow_draw::ink::Theme::Light);
    assert_eq!(std::fs::read_to_string(path).unwrap().matches("<path").count(), picture.svg().matches("<path").count());
}

#[test]
fn a_pasted_netlist_becomes_the_model() {
    let mut user = new_schematic();
    paste(&mut user, Event::Paste("Filter\nV1 in 0 5\nR1 in out 4k7\nC1 out 0 1u\n".into()), pos2(500.0, 200.0));
    user.read("The netlist was imported");
    assert!(["V1", "R1", "C1"].iter().all(|name| user.model().elements.contains_key(*name)));
}

#[test]
fn import_takes_a_netlist_with_any_ending() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("filter.txt");
    std::fs::write(&path, "Filter\nV1 in 0 5\nR1 in 0 4k7\n").unwrap();
    let mut user = User::with_empty_canvas();
    user.click("File");
    user.click("Import…");
    user.fill("Path", path.to_str().unwrap());
    assert!(user.can_see("was imported") && user.model().elements.contains_key("R1"));
}

#[test]
fn a_picture_is_pasted_moved_resized_saved_and_deleted() {
    let mut user = new_schematic();
    let image = ColorImage::filled([200, 100], Color32::LIGHT_BLUE);
    paste(&mut user, Event::PasteImage(Arc::new(image)), pos2(500.0, 200.0));
    let [x, y] = user.model().layout.pictures[0].at;
    let middle = user.place_of("Picture 1");
    user.drag(middle, middle + vec2(40.0, 20.0));
    let corner = user.place_of("Picture 1") + vec2(100.0, 50.0);
    user.drag(corner, corner + vec2(100.0, 0.0));
    let picture = &user.model().layout.pictures[0];
    assert_eq!((picture.at, picture.width), ([x + 40.0, y + 20.0], 300.0));
    assert_eq!(parse_model(&write_model(user.model())).0.as_ref(), Some(user.model()));
    user.press(Key::Delete);
    assert!(user.model().layout.pictures.is_empty());
}

#[test]
fn a_symbol_that_moves_fits_its_tile_in_the_palette() {
    use egui_kittest::kittest::Queryable;
    let user = new_schematic();
    let tile = user.window.get_by_label("Spring").rect();
    let paths = user.window.output().shapes.iter().filter(|it| matches!(it.shape, egui::Shape::Path(_)));
    let art = Vec::from_iter(paths.map(|it| it.shape.visual_bounding_rect()).filter(|it| tile.contains(it.center())));
    assert!(!art.is_empty() && art.iter().all(|&it| tile.contains_rect(it)), "{art:?} {tile:?}");
}
