use egui::Key;
use halfarrow_model::{Signal, Value};

use crate::user::User;

const CIRCUIT: &str = r#"{"halfarrow": 1, "parameters": {"k": "2 F"},
    "elements": {"V": {"type": "Se", "value": "12 V"}, "i": {"type": 1}, "R": {"type": "R", "value": 3},
                 "k": {"type": "C"}},
    "bonds": [["V", "i"], ["i", "R"], ["i", "k"]],
    "signals": {"y": "V - 1[V] + R*V.f + k.q/k"}, "simulation": {"stop": 1}}"#;

fn signal(user: &User) -> &str {
    let Signal::Expression(value) = &user.model().signals["y"] else { panic!() };
    value.text()
}

#[test]
fn a_new_name_reaches_every_use_but_no_unit() {
    let mut user = User::with_text(CIRCUIT);
    user.name(user.place_of("Se V"), "U", "");
    assert_eq!(signal(&user), "U - 1[V] + R*U.f + k.q/k");
    assert_eq!(user.model().elements["U"].value, Some("12 V".into()));
    assert!(!user.can_see("✗"));
}

#[test]
fn an_element_and_a_parameter_of_one_name_are_renamed_apart() {
    let mut user = User::with_text(CIRCUIT);
    user.name(user.place_of("C k"), "store", "");
    assert_eq!(signal(&user), "V - 1[V] + R*V.f + store.q/k");
    assert_eq!(user.model().elements["store"].value, Some("k".into()));
    user.undo();
    user.fill("Name of k", "c");
    assert_eq!(signal(&user), "V - 1[V] + R*V.f + k.q/c");
    assert_eq!(user.model().elements["k"].value, Some("c".into()));
}

#[test]
fn a_name_that_cannot_be_is_refused_with_the_reason() {
    let mut user = User::with_text(CIRCUIT);
    let before = user.model().clone();
    for (name, reason) in [("V", "Another element"), ("two words", "starts with a letter"), ("s", "reserved")] {
        user.name(user.place_of("R R"), name, "");
        user.read(reason);
        assert_eq!(*user.model(), before);
    }
}

#[test]
fn typing_over_the_canvas_places_nothing_and_escape_keeps_the_old_text() {
    let mut user = User::with_text(CIRCUIT);
    let before = user.model().clone();
    user.click("R R");
    user.start_filling("Value", "4");
    user.point_at(crate::user::spot(0, 0));
    for key in [Key::R, Key::Num1, Key::Backspace, Key::Delete, Key::Escape] {
        user.press(key);
    }
    assert_eq!(*user.model(), before);
    user.read("e = value · f");
}

#[test]
fn a_click_on_another_element_keeps_what_was_typed() {
    let mut user = User::with_text(CIRCUIT);
    user.click("R R");
    user.start_filling("Value", "4 ohm");
    user.click("C k");
    assert_eq!(user.model().elements["R"].value, Some("4 ohm".into()));
    assert_eq!(user.model().elements["k"].value, None);
}

#[test]
fn laws_initial_values_and_signals_reach_the_results() {
    let mut user = User::with_text(CIRCUIT);
    user.click("R R");
    user.fill("Law", "f = e^3/8");
    assert_eq!(user.model().elements["R"].value, None);
    user.press(Key::Escape);
    user.click("Inputs and signals");
    user.click("Remove y");
    user.must_see("der(k.q) = (V - k.q/k)^3/8");
    user.click("C k");
    user.fill("Initial e", "12 V");
    assert_eq!(user.model().elements["k"].initial["e"], Value::typed("12 V"));
    user.click("Power graph");
    // A capacitor that starts at the source's voltage draws nothing.
    assert!(user.read("Bond from V to i").ends_with(", 0 W"));

    user.press(Key::Escape);
    user.click("Add a signal");
    user.click("integrator");
    user.write("charge");
    user.press(Key::Enter);
    user.fill("Input of charge", "i.f");
    user.must_see("der(charge) = (V - k.q/k)^3/8");
}

#[test]
fn a_wrong_value_is_explained_and_marked() {
    let mut user = User::with_text(CIRCUIT);
    user.click("R R");
    user.fill("Value", "2*(k");
    user.read("R R, error");
    user.must_see("✗ In the value of R, a ( is never closed.\nAdd the missing ).");
    assert!(!user.can_see("der("));
}

#[test]
fn the_editor_has_each_east_asian_character_that_the_system_has() {
    let user = User::with_empty_canvas();
    for character in ['质', 'ば', '질'] {
        for family in [egui::FontFamily::Proportional, egui::FontFamily::Monospace] {
            let has = user.window.ctx.fonts_mut(|fonts| fonts.has_glyph(&egui::FontId::new(13.0, family), character));
            assert_eq!(has, halfarrow_draw::font::system_font(character).is_some(), "{character}");
        }
    }
}
