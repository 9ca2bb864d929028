use egui::{Event, Key, Modifiers, OutputCommand, Pos2, vec2};
use halfarrow_gui::Pick;
use halfarrow_model::{Bond, Kind, Model, examples, parse_model, write_model};

use crate::user::{User, spot};

impl User {
    pub fn drag_with(&mut self, modifiers: Modifiers, from: Pos2, to: Pos2) {
        self.window.event(Event::ModifiersChanged(modifiers));
        self.drag(from, to);
        self.window.event(Event::ModifiersChanged(Modifiers::NONE));
        self.wait();
    }

    /// What goes to the clipboard after Ctrl+C or Ctrl+X.
    pub fn clip(&mut self, event: Event) -> Option<String> {
        self.window.event(event);
        self.window.step();
        let text = self.window.output().platform_output.commands.iter().find_map(|command| match command {
            OutputCommand::CopyText(text) => Some(text.clone()),
            _ => None,
        });
        self.wait();
        text
    }

    pub fn paste(&mut self, text: &str, at: Pos2) {
        self.point_at(at);
        self.window.event(Event::Paste(text.into()));
        self.wait();
    }

    fn at(&self, label: &str) -> Pos2 {
        self.place_of(&self.read(label))
    }

    fn position(&self, name: &str) -> [f64; 2] {
        self.model().layout.positions[name]
    }
}

fn ends(model: &Model) -> Vec<String> {
    model.bonds.iter().map(|bond| format!("{}>{}", bond.from, bond.to)).collect()
}

const PAIR: &str = r#"{"halfarrow": 1, "elements": {"a": {"type": 0}, "b": {"type": 1}}, "bonds": [["a", "b"]],
    "layout": {"positions": {"a": [0, 0], "b": [300, 0]}}}"#;

#[test]
fn a_quarter_car_takes_at_most_two_gestures_per_element() {
    let mut user = User::with_empty_canvas();
    let place = |column: f32, row: f32| spot(0, 0) + vec2(130.0 * column, 85.0 * row);
    let [road, contact, wheel, strut, body] = [0.0, 1.0, 2.0, 3.0, 4.0].map(|column| place(column, 2.0));
    let travel = place(3.0, 1.0);
    let steps = [
        (road, contact, Key::Num0, "contact"),
        (contact, place(1.0, 1.0), Key::C, "tyre"),
        (contact, wheel, Key::Num1, "wheel"),
        (wheel, place(2.0, 1.0), Key::I, "mw"),
        (wheel, strut, Key::Num0, "strut"),
        (strut, travel, Key::Num1, "travel"),
        (travel, place(2.6, 0.0), Key::C, "spring"),
        (travel, place(3.4, 0.0), Key::R, "b"),
        (strut, body, Key::Num1, "body"),
        (body, place(4.0, 1.0), Key::I, "mb"),
    ];
    let before = user.gestures;
    user.place(Key::F, road);
    for (from, to, key, _) in steps {
        user.drag(from, to);
        user.press(key);
    }
    user.must_see("der(I2.p) = R1*I1.p/I1 + C2.q/C2 - R1*I2.p/I2");
    assert_eq!(user.model().elements.len(), 11);
    assert!((11..=22).contains(&(user.gestures - before)), "{} gestures", user.gestures - before);

    for (at, name) in [(road, "road")].into_iter().chain(steps.map(|(_, at, _, name)| (at, name))) {
        user.name(at, name, "");
    }
    let example = parse_model(examples::find("quarter-car").unwrap().text).0.unwrap();
    let kinds =
        |model: &Model| Vec::from_iter(model.elements.iter().map(|(name, element)| (name.clone(), element.kind)));
    assert_eq!((kinds(user.model()), &user.model().bonds), (kinds(&example), &example.bonds));
}

#[test]
fn a_bond_to_empty_canvas_adds_an_element_in_one_step() {
    let mut user = User::with_empty_canvas();
    user.place(Key::Num1, spot(1, 1));
    user.drag(spot(1, 1), spot(2, 1));
    user.press(Key::Escape);
    assert!(!user.can_see("Add: ") && user.model().elements.len() == 1);
    user.drag(spot(1, 1), spot(0, 1) + vec2(0.0, 12.0));
    user.click("Add: Effort source");
    assert_eq!(user.position("Se1")[1], user.position("j1")[1]);
    user.start_dragging(spot(1, 1), spot(2, 1));
    user.press(Key::G);
    user.button(spot(2, 1), false);
    user.wait();
    assert_eq!(ends(user.model()), ["Se1>j1", "j1>GY1"]);
    user.place(Key::Num1, spot(3, 1));
    user.drag(spot(3, 1), spot(2, 1));
    assert_eq!(user.model().bonds[2], Bond::new("GY1", "j2"));
    (0..3).for_each(|_| user.undo());
    assert_eq!((user.model().elements.len(), user.model().bonds.len()), (2, 1));
}

#[test]
fn an_element_dropped_on_a_bond_goes_into_it() {
    let mut user = User::with_text(PAIR);
    user.drag(user.place_of("Transformer"), user.at("Bond from a to b"));
    assert_eq!(ends(user.model()), ["a>TF1", "TF1>b"]);
    user.place(Key::R, user.at("Bond from TF1 to b"));
    assert_eq!(ends(user.model()), ["a>TF1", "TF1>j1", "j1>b", "j1>R1"]);
    assert_eq!(user.model().elements["j1"].kind, Kind::One);
    let row = ["a", "TF1", "j1", "b"].map(|name| user.position(name));
    assert!(row.windows(2).all(|pair| pair[0][1] == pair[1][1] && pair[1][0] - pair[0][0] >= 80.0), "{row:?}");

    user.place(Key::Num0, spot(0, 0));
    user.drag_with(Modifiers::SHIFT, spot(0, 0), user.at("Bond from j1 to b"));
    assert_eq!(ends(user.model())[2..], ["j1>j2", "j1>R1", "j2>b"]);
}

#[test]
fn a_drag_bends_a_bond_moves_the_bend_and_straightens_it() {
    let mut user = User::with_text(PAIR);
    let middle = user.at("Bond from a to b");
    let above = middle - vec2(0.0, 70.0);
    let below = middle + vec2(0.0, 70.0);
    // The drawing is shown at 140 %.
    user.drag(middle, above);
    assert_eq!(user.model().layout.bends[0].points, [[150.0, -50.0]]);
    user.drag(above, below);
    assert_eq!(user.model().layout.bends[0].points, [[150.0, 50.0]]);
    user.drag(below, middle);
    assert!(user.model().layout.bends.is_empty());
}

#[test]
fn a_box_selects_and_the_selection_aligns_nudges_and_moves() {
    let mut user = User::with_empty_canvas();
    for at in [spot(0, 1), spot(1, 1) + vec2(-40.0, 30.0), spot(2, 1), spot(4, 0)] {
        user.place(Key::R, at);
    }
    let [x, y] = user.position("R1");
    let outside = user.position("R4");
    user.drag_with(Modifiers::SHIFT, spot(0, 0) - vec2(60.0, 0.0), spot(3, 2));
    user.press(Key::A);
    assert_eq!(user.position("R2"), [x + 120.0, y]);
    for label in ["Edit", "Arrange", "Space evenly"] {
        user.click(&user.read(label));
    }
    assert_eq!(user.position("R2"), [x + 160.0, y]);
    user.press(Key::ArrowRight);
    user.press_with(Modifiers::SHIFT, Key::ArrowDown);
    assert_eq!(user.position("R3"), [x + 330.0, y + 50.0]);
    user.drag(user.at("R R1"), user.at("R R1") - vec2(0.0, 100.0));
    assert_eq!([user.position("R3"), user.position("R4")], [[x + 330.0, y - 50.0], outside]);
}

#[test]
fn what_is_shown_during_a_drag_is_what_the_drop_leaves() {
    let mut user = User::with_example("quarter-car");
    let (low, high) = (user.at("R b"), user.at("C spring"));
    let corners = egui::Rect::from_points(&[low, high, user.at("1 travel")]).expand(22.0);
    user.drag_with(Modifiers::SHIFT, corners.left_bottom(), corners.right_top());
    let labels = ["R b", "1 travel", "0 strut", "Bond from strut to travel", "Bond from travel to b", "Bond from road"];
    let to = low + vec2(60.0, 10.0);
    user.start_dragging(low, to);
    let during = labels.map(|label| user.at(label));
    user.button(to, false);
    user.wait();
    assert!(user.at("C spring").x > high.x + 40.0);
    assert!(labels.iter().zip(during).all(|(label, at)| user.at(label).distance(at) < 0.01));
}

#[test]
fn a_note_is_written_moved_edited_and_deleted() {
    let mut user = User::with_text(PAIR);
    user.place(Key::N, spot(1, 0));
    user.write("Rigid");
    // With Shift up again in the same frame.
    user.window.event(Event::Key {
        key: Key::Enter,
        physical_key: None,
        pressed: true,
        repeat: false,
        modifiers: Modifiers::SHIFT,
    });
    user.write("shaft");
    user.press(Key::Enter);
    let [x, y] = user.model().layout.notes[0].at;
    user.drag(user.at("Note: Rigid\nshaft"), user.at("Note: ") + vec2(70.0, 0.0));
    assert_eq!(user.model().layout.notes[0].at, [x + 50.0, y]);
    for (key, text) in [(Key::Escape, "Rigid\nshaft"), (Key::Enter, "Rigid\nshafts")] {
        user.place(Key::Enter, user.at("Note: "));
        user.write("s");
        user.press(key);
        assert_eq!(user.model().layout.notes[0].text, text);
    }
    user.place(Key::Delete, user.at("Note: "));
    assert!(user.model().layout.notes.is_empty() && user.model().elements.len() == 2);
}

#[test]
fn search_brings_an_element_into_view_and_selects_it() {
    let mut user = User::with_example("quarter-car");
    user.press_with(Modifiers::COMMAND, Key::F);
    user.write("M");
    user.press(Key::ArrowDown);
    user.press(Key::Enter);
    assert!(user.at("I mb").distance(user.place_of("Canvas")) < 2.0);
    user.press(Key::Delete);
    assert!(!user.model().elements.contains_key("mb") && user.model().elements.len() == 10);
}

#[test]
fn a_copy_pastes_into_another_window_with_what_it_reads() {
    let mut first = User::with_text(
        r#"{"halfarrow": 1, "parameters": {"k": "2*g", "g": 3, "unused": 1},
            "elements": {"F": {"type": "Se", "value": "-k*drag"}, "v": {"type": 1}, "m": {"type": "I", "value": 2}},
            "bonds": [["F", "v"], {"from": "v", "to": "m", "name": "pull"}], "signals": {"drag": "pull.f/m"}}"#,
    );
    first.press_with(Modifiers::COMMAND, Key::A);
    let text = first.clip(Event::Copy).unwrap();
    let mut second = User::with_text(r#"{"halfarrow": 1, "parameters": {"g": 9}, "elements": {}, "bonds": []}"#);
    second.paste(&text, spot(2, 1));
    let values = |user: &User| {
        Vec::from_iter(
            user.model().parameters.iter().map(|(name, row)| format!("{name}={}", row.value.as_ref().unwrap())),
        )
    };
    assert_eq!(values(&second), ["g=9", "k=2*g2", "g2=3"]);
    assert_eq!(second.model().bonds, first.model().bonds);
    second.must_see("der(m.p) = -k*m.p/m^2");

    first.paste(&text, spot(2, 0));
    assert_eq!(values(&first), ["k=2*g", "g=3", "unused=1"]);
    assert_eq!(first.model().elements["F2"].value, Some("-k*drag2".into()));
    assert!(write_model(first.model()).contains(r#""drag2": "pull2.f/m2""#));
    assert!(first.clip(Event::Cut).unwrap().contains("m2") && first.model().elements.len() == 3);
}

#[test]
fn a_copy_brings_the_value_of_an_element_that_it_reads_and_leaves_behind() {
    let mut first = User::with_text(
        r#"{"halfarrow": 1, "elements": {"F": {"type": "Se", "value": "9.8*m"}, "m": {"type": "I", "value": "2 kg"}},
            "bonds": [["F", "m"]]}"#,
    );
    first.click("Se F");
    let text = first.clip(Event::Copy).unwrap();
    let mut second = User::with_empty_canvas();
    second.paste(&text, spot(2, 1));
    assert_eq!(second.model().parameters["m"].value, Some("2 kg".into()));
    first.paste(&text, spot(2, 0));
    assert!(first.model().parameters.is_empty());
    assert_eq!(first.model().elements["F2"].value, Some("9.8*m".into()));
}

#[test]
fn other_text_on_the_clipboard_changes_nothing() {
    let mut user = User::with_example("dc-motor");
    let before = user.model().clone();
    user.paste("Dear all,", spot(0, 0));
    user.read("The clipboard does not hold a bond graph");
    assert_eq!(*user.model(), before);
}

#[test]
fn check_and_the_legend_select_the_trouble_and_move_nothing() {
    for gesture in [|user: &mut User| user.press(Key::F7), |user: &mut User| user.click("1 in derivative causality")] {
        let mut user = User::with_example("geared-inertias");
        let before = user.model().clone();
        let marked = user.read(", derivative");
        let place = user.at(&marked);
        gesture(&mut user);
        assert_eq!((user.model(), user.at(&marked)), (&before, place));
        user.press(Key::Delete);
        assert!(!user.can_see(&marked) && user.model().elements.len() == before.elements.len() - 1);
    }
}

#[test]
fn bonds_are_numbered_on_request() {
    let mut user = User::with_example("dc-motor");
    user.click("View");
    user.click("Bond numbers");
    user.read("Bond 4 from loop to K");
}

#[test]
fn inputs_and_outputs_are_picked_on_the_canvas() {
    let mut user = User::with_example("dc-motor");
    user.window.state_mut().link_mut().wanted = Some(Pick::Input);
    user.click("R Ra");
    user.read("An input is a source");
    user.click("Se V");
    assert_eq!(user.window.state_mut().link_mut().wanted, None);

    for (label, offered) in [("I J", ["J.p", "J.energy"]), ("Bond from K to shaft", ["K.e2", "K.e2*K.f2"])] {
        user.window.state_mut().link_mut().wanted = Some(Pick::Output);
        user.click(&user.read(label));
        user.place_of(offered[1]);
        user.click(offered[0]);
        assert_eq!(user.window.state_mut().link_mut().wanted, None);
    }
}
