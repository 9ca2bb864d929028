//! The Help menu, and the words for elements.

use egui::Key;

use crate::user::User;

fn ask(user: &mut User, topic: &str) {
    user.click("Help");
    user.click(topic);
}

#[test]
fn the_manual_is_read_by_its_links_and_searched() {
    let mut user = User::with_empty_canvas();
    ask(&mut user, "Manual");
    user.click("Tutorial");
    user.must_see("Ten minutes with Halfarrow");
    user.click("Bond graphs and sign conventions");
    assert!(!user.can_see("Ten minutes"));
    user.click("Back in the manual");
    user.read("der(m.p) = F - b*m.p/m - k*k.q");

    user.start_filling("Search the manual", "NEAREST whole");
    user.click("Functions › Limits and choices");
    let field = user.field("Search the manual").rect();
    let heading = user.place_of("Limits and choices");
    assert!((0.0..60.0).contains(&(heading.y - field.bottom())), "it is scrolled to the top: {heading}");
    user.start_filling("Search the manual", "xyzzy");
    user.read("No passage");
}

#[test]
fn the_tutorial_stays_open_while_it_is_followed() {
    let mut user = User::with_empty_canvas();
    ask(&mut user, "Tutorial");
    user.place(Key::E, crate::user::spot(0, 1));
    assert!(user.model().elements.len() == 1 && user.can_see("Ten minutes with Halfarrow"));
}

#[test]
fn the_start_page_has_the_functions_and_the_version() {
    let home = tempfile::tempdir().unwrap();
    let mut user = User::at_home(home.path(), None);
    ask(&mut user, "About Halfarrow");
    user.read(&format!("Halfarrow {}", env!("CARGO_PKG_VERSION")));
    user.click("Close");
    ask(&mut user, "Functions");
    user.must_see("pulse(x, width)");
}

#[test]
fn an_element_is_headed_in_the_words_of_its_domain() {
    let model = |[r, c, i]: [&str; 3]| {
        format!(
            r#"{{"halfarrow": 1, "elements": {{"u": {{"type": "Se"}}, "j": {{"type": "1"}}, "a": {{"type": "R", "value": "{r}"}},
            "b": {{"type": "C", "value": "{c}"}}, "c": {{"type": "I", "value": "{i}"}}}},
            "bonds": [["u", "j"], ["j", "a"], ["j", "b"], ["j", "c"]]}}"#
        )
    };
    for (values, headings) in [
        (
            ["1 N*s/m", "1 m/N", "1 kg"],
            ["Force source", "one velocity, and a balance of force", "Damper", "Spring", "Mass"],
        ),
        (
            ["1 ohm", "1 F", "1 H"],
            ["Voltage source", "one current, and a balance of voltage", "Resistor", "Capacitor", "Inductor"],
        ),
        (["1", "1", "1"], ["Effort source", "one flow; the efforts sum to zero", "Resistor", "Compliance", "Inertia"]),
    ] {
        let mut user = User::with_text(&model(values));
        // The palette has the general words once.
        let count = |user: &User, text: &str| user.texts().iter().filter(|shown| *shown == text).count();
        let in_palette = headings.map(|heading| count(&user, heading));
        for (index, label) in ["Se u", "1 j", "R a", "C b", "I c"].into_iter().enumerate() {
            user.click(label);
            assert!(count(&user, headings[index]) > in_palette[index], "{}", headings[index]);
        }
    }
}
