//! Every key of the format is typed in the inspector, and compared with a file that was written apart.

use egui::{Key, Role};
use egui_kittest::kittest::Queryable;
use halfarrow_model::{Model, parse_model};

use crate::user::User;

const OSCILLATOR: &str = r#""halfarrow": 1,
    "elements": {"F": {"type": "Se", "value": "2 N"}, "body": {"type": "1"}, "m": {"type": "I", "value": "2 kg"},
                 "spring": {"type": "C", "value": "0.02 m/N"}},
    "bonds": [["F", "body"], ["body", "m"], ["body", "spring"]]"#;

fn oscillator(more: &str) -> Model {
    let (model, faults) = parse_model(&format!("{{{OSCILLATOR}{}{more}}}", if more.is_empty() { "" } else { "," }));
    model.unwrap_or_else(|| panic!("{faults:?}"))
}

impl User {
    fn reach(&mut self, label: &str) {
        self.window.query_all_by_label(label).last().unwrap_or_else(|| panic!("no {label}")).scroll_to_me();
        self.wait();
        self.click(label);
    }

    pub fn choose(&mut self, list: &str, choice: &str) {
        self.window.get_by_role_and_label(Role::ComboBox, list).scroll_to_me();
        self.wait();
        self.click_at(self.window.get_by_role_and_label(Role::ComboBox, list).rect().center());
        self.click(choice);
    }

    fn fill_all(&mut self, owner: &str, fields: &[(&str, &str)]) {
        fields.iter().for_each(|(title, text)| self.fill(&format!("{title} of {owner}"), text));
    }

    /// Enter would start a new line.
    fn fill_lines(&mut self, label: &str, text: &str) {
        self.start_filling(label, "");
        self.window.event(egui::Event::Paste(text.into()));
        self.press(Key::Tab);
    }

    /// Adds a row with these clicks, and names it.
    fn add(&mut self, clicks: &[&str], name: &str) {
        self.reach(clicks[0]);
        clicks[1..].iter().for_each(|label| self.click(label));
        self.write(name);
        self.press(Key::Enter);
    }

    /// Whether a text that contains this lies just under a field.
    fn is_under(&self, field: &str, text: &str) -> bool {
        let field = self.field(field).rect();
        let mut found = self.window.query_all_by_label_contains(text).map(|node| node.rect());
        found.any(|rect| (0.0..30.0).contains(&(rect.top() - field.bottom())) && rect.right() > field.left())
    }

    #[track_caller]
    fn has_typed(&self, expected: Model) {
        assert_eq!(Model { layout: Default::default(), ..self.model().clone() }, expected);
        assert!(!self.can_see("✗"), "{}", self.read("✗"));
    }
}

#[test]
fn the_title_notes_parameters_and_what_other_programs_keep() {
    let mut user = User::with(oscillator(""), None);
    user.fill("Title", "Rig \"3\"");
    user.fill_lines("Notes", "One\nTwo");
    user.add(&["Add a parameter"], "k");
    user.fill("Value of k", "50 N/m");
    user.fill("Value of element spring", "1/k");
    user.reach("For other programs");
    user.fill_lines("meta", "{\"a\": [1,]}");
    assert!(user.is_under("meta", "not JSON") && user.field("meta").value().unwrap() == "{\"a\": [1,]}");
    user.fill_lines("meta", "{\"a\": [1]}");
    user.fill_lines("$schema", "\"s.json\"");
    user.click("C spring");
    user.reach("Details of k");
    user.window.query_all_by_role_and_label(Role::MultilineTextInput, "Notes").last().unwrap().focus();
    user.wait();
    user.write("Measured.");
    user.press(Key::Tab);
    let mut expected = oscillator(
        r#""name": "Rig \"3\"", "notes": "One\nTwo", "meta": {"a": [1]}, "$schema": "s.json",
           "parameters": {"k": {"value": "50 N/m", "notes": "Measured."}}"#,
    );
    expected.elements["spring"].value = Some("1/k".into());
    user.has_typed(expected);
}

#[test]
fn every_kind_of_block() {
    let mut user = User::with(oscillator(""), None);
    user.click("Inputs and signals");
    user.add(&["Add an input"], "target");
    user.fill("Value of target", "step(t - 1)");
    let pid =
        [("Input", "target - x"), ("kp", "2"), ("ki", "3"), ("kd", "0.1"), ("Filter", "0.01"), ("Derivative", "-x")];
    let limits = [("Min", "-1"), ("Max", "1"), ("Tracking", "2"), ("Period", "0.05"), ("Initial", "0.5")];
    let blocks: [(_, _, &[_]); 8] = [
        ("expression", "x", &[("Value", "spring.q")]),
        ("integrator", "sum", &[("Input", "x"), ("Initial", "1")]),
        ("transfer", "lag", &[("Input", "x"), ("Function", "1/(s + 1)")]),
        ("sample", "held", &[("Input", "x"), ("Period", "0.1 s")]),
        ("mode", "on", &[("Initial", "1")]),
        ("delay", "late", &[("Input", "x"), ("Time", "0.2"), ("Initial", "0")]),
        ("pid", "u", &[&pid[..], &limits].concat()),
        ("noise", "hiss", &[("Amplitude", "0.1"), ("Period", "0.5"), ("Seed", "7")]),
    ];
    for (kind, name, fields) in blocks {
        user.add(&["Add a signal", kind], name);
        user.fill_all(name, fields);
    }
    user.choose("Kind", "prbs");
    user.fill("Bits of hiss", "8");
    user.has_typed(oscillator(
        r#""inputs": {"target": "step(t - 1)"}, "signals": {"x": "spring.q",
        "sum": {"type": "integrator", "input": "x", "initial": 1},
        "lag": {"type": "transfer", "input": "x", "value": "1/(s + 1)"},
        "held": {"type": "sample", "input": "x", "period": "0.1 s"}, "on": {"type": "mode", "initial": 1},
        "late": {"type": "delay", "input": "x", "time": 0.2, "initial": 0},
        "u": {"type": "pid", "input": "target - x", "kp": 2, "ki": 3, "kd": 0.1, "filter": 0.01, "derivative": "-x",
              "min": -1, "max": 1, "tracking": 2, "period": 0.05, "initial": 0.5},
        "hiss": {"type": "noise", "kind": "prbs", "amplitude": 0.1, "period": 0.5, "seed": 7, "bits": 8}}"#,
    ));
}

#[test]
fn matrices_are_typed_a_row_to_a_line() {
    let mut user = User::with(oscillator(r#""signals": {"y": "spring.q"}"#), None);
    user.click("Inputs and signals");
    user.click("Details of y");
    user.choose("Type", "state-space");
    for (key, text) in [("A", "[0 1; -4 -2]"), ("B", "0; 1"), ("C", "1, 0")] {
        user.start_filling(&format!("{key} of y"), text);
    }
    user.fill("Period of y", "0.1 s");
    user.has_typed(oscillator(
        r#""signals": {"y": {"type": "state-space", "input": "spring.q", "A": [[0, 1], [-4, -2]], "B": [[0], [1]],
        "C": [1, 0], "period": "0.1 s"}}"#,
    ));
}

#[test]
fn a_table_takes_rows_as_they_are_typed_or_pasted_or_else_a_file() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("log.csv"), "a,b,c\n0,1,2\n1,3,4\n").unwrap();
    let mut user = User::with(oscillator(r#""signals": {"y": "spring.q"}"#), Some(folder.path().join("m.bg.json")));
    user.click("Inputs and signals");
    user.click("Details of y");
    user.choose("Type", "table");
    user.choose("Interpolation", "smooth");
    user.choose("Ends", "extend");
    let table = |rows: &str| {
        let keys = r#""type": "table", "input": "spring.q", "interpolation": "smooth", "ends": "extend""#;
        oscillator(&format!(r#""signals": {{"y": {{{keys}, {rows}}}}}"#))
    };
    for rows in ["0, 0\n2 cm, 2.5", "0\t0\r\n\r\n2 cm\t2.5\r\n", "0 0\n2 cm; 2.5"] {
        user.fill_lines("Points of y", rows);
        user.has_typed(table(r#""points": [[0, 0], ["2 cm", 2.5]]"#));
        // Two points make a straight line, which rises.
        user.window.get_by_label("Curve of y").scroll_to_me();
        user.wait();
        let curve = crate::plots::curves(&user, "Curve of y").concat();
        let whole = curve[curve.len() - 1] - curve[0];
        assert!(whole.x > 100.0 && whole.y < -50.0);
        assert!(curve.iter().all(|&point| (point - curve[0]).dot(whole.normalized().rot90()).abs() < 0.01));
    }
    user.fill_lines("Points of y", "0;0\n1;2,5");
    assert!(user.is_under("Points of y", "✗"));
    user.start_filling("Points of y", "");
    user.press(Key::Backspace);
    user.press(Key::Tab);
    user.fill_all("y", &[("File", "log.csv"), ("Column x", "1"), ("Column y", "c")]);
    user.has_typed(table(r#""file": "log.csv", "x": 1, "y": "c""#));
}

#[test]
fn events_and_assumptions() {
    let mut user = User::with(oscillator(""), None);
    user.click("Events and assumptions");
    user.add(&["Add an event"], "end stop");
    user.fill_all("end stop", &[("Condition", "spring.q > 0.05"), ("Dwell", "1 ms")]);
    for (number, state, value) in [(1, "m.f", "-m.f"), (2, "spring.q", "0.05"), (3, "body.q", "0")] {
        user.start_filling(&format!("State {number}"), state);
        user.press(Key::Tab);
        user.write(value);
        user.press(Key::Enter);
    }
    user.fill("State 3", "m.f");
    assert!(user.is_under("State 3", "has a row already"));
    user.click("Remove new value 3");
    user.click("Ends the run");
    user.click("Can fire at the start");
    user.fill_lines("Notes", "Hard.");
    user.add(&["Add an assumption"], "small");
    user.fill("Condition of small", "abs(spring.q) < 1");
    user.has_typed(oscillator(
        r#""events": {"end stop": {"when": "spring.q > 0.05", "set": {"m.f": "-m.f", "spring.q": 0.05}, "stop": true,
           "dwell": "1 ms", "at_start": false, "notes": "Hard."}}, "assumptions": {"small": "abs(spring.q) < 1"}"#,
    ));
}

#[test]
fn every_setting_of_a_run() {
    let mut user = User::with(oscillator(""), None);
    user.click("Run settings");
    user.fill("Stop time", "2 kg");
    assert!(user.is_under("Stop time", "is not a time"));
    user.fill("Points", "2.5");
    assert!(user.is_under("Points", "whole number"));
    user.choose("From", "steady");
    user.choose("Solver", "rk4");
    let settings =
        [("Stop time", "2 s"), ("Points", "1e2"), ("Step", "10 ms"), ("Relative", "1e-5"), ("Absolute", "1e-8")];
    for (title, text) in settings.into_iter().chain([("Output 1", "m.f"), ("Output 2", "m.p"), ("Output 3", "2*m.e")]) {
        user.fill(title, text);
    }
    user.reach("Remove output 2");
    let with_tolerance = |atol: &str| {
        oscillator(&format!(
            r#""simulation": {{"stop": "2 s", "points": 100, "from": "steady", "solver": "rk4", "step": "10 ms",
               "rtol": 1e-5, "atol": {atol}, "outputs": ["m.f", "2*m.e"]}}"#
        ))
    };
    user.has_typed(with_tolerance("1e-8"));
    user.fill("State 1", "m.p");
    user.fill("Tolerance 1", "1e-9");
    user.has_typed(with_tolerance(r#"{"m.p": 1e-9}"#));
}

#[test]
fn a_multiport_store_with_its_ports_and_a_named_bond() {
    let mut user = User::with(oscillator(r#""signals": {"P": "push.power"}"#), None);
    user.click("C spring");
    user.choose("Type", "IC  Multiport store");
    user.fill("Energy", "25*q1^2");
    user.start_filling("Energy", "spring.");
    assert!(user.can_see("spring.e1") && !user.can_see("spring.p1"));
    user.press(Key::Escape);
    user.press(Key::Escape);
    user.fill("Initial e1", "3");
    user.fill("Initial q1", "0.1");
    user.choose("Domain", "translation");
    user.fill_lines("Notes", "Coiled.");
    let bond = |user: &mut User, start: &str| user.click(&user.read(start));
    bond(&mut user, "Bond from body to spring");
    user.fill("To", "spring.1");
    bond(&mut user, "Bond from F to body");
    user.fill("Name", "push");
    user.fill("Name", "body");
    assert!(user.is_under("Name", "Another element"));
    user.fill("Name", "drive");
    user.read("velocity, m/s");
    let expected = OSCILLATOR
        .replace(
            r#""C", "value": "0.02 m/N""#,
            r#""IC", "energy": "25*q1^2", "initial": {"q1": 0.1}, "domain": "translation", "notes": "Coiled.""#,
        )
        .replace(r#"["F", "body"]"#, r#"{"from": "F", "to": "body", "name": "drive"}"#)
        .replace(r#""spring"]"#, r#""spring.1"]"#);
    user.has_typed(parse_model(&format!(r#"{{{expected}, "signals": {{"P": "drive.power"}}}}"#)).0.unwrap());
}

#[test]
fn a_value_is_explained_for_its_domain_even_where_no_unit_is_given() {
    let mut user = User::with_text(
        r#"{"halfarrow": 1, "elements": {"F": {"type": "Sf"}, "c": {"type": "C"}}, "bonds": [["F", "c"]]}"#,
    );
    user.click(&user.read("C c"));
    for (domain, meaning) in [("translation", "compliance, m/N"), ("thermal", "heat capacity, J/K")] {
        user.choose("Domain", domain);
        assert!(user.is_under("Value", meaning));
    }
}

#[test]
fn names_are_completed_but_units_and_new_names_are_left_alone() {
    let mut user = User::with(oscillator(r#""parameters": {"mass": "1 kg", "k": 1}, "signals": {"y": 0}"#), None);
    user.start_filling("Value of k", "2*ma");
    user.read("parameter, kg");
    user.press(Key::Tab);
    user.press(Key::Enter);
    assert_eq!(user.model().parameters["k"].value, Some("2*mass".into()));
    for text in ["3 ma", "3[ma", "bod"] {
        user.start_filling("Value of k", text);
        user.press(Key::Tab);
        assert_eq!(user.model().parameters["k"].value, Some(text.into()));
    }
    user.fill("Value of k", "ma");
    assert_eq!(user.model().parameters["k"].value, Some("ma".into()));

    user.click("Inputs and signals");
    user.start_filling("Value of y", "1 + Spr");
    user.read("displacement, m");
    // Past the parameter `spring`, and its e and f.
    for key in [Key::ArrowDown, Key::ArrowDown, Key::ArrowDown, Key::Enter, Key::Enter] {
        user.press(key);
    }
    assert_eq!(user.field("Value of y").value().unwrap(), "1 + spring.q");
}

#[test]
fn an_error_is_under_its_field_and_a_new_name_is_declared_in_one_click() {
    let mut user = User::with(oscillator(""), None);
    user.click("C spring");
    user.fill("Initial q", "2*(");
    assert!(user.is_under("Initial q", "✗") && !user.is_under("Value", "✗"));
    user.undo();
    user.fill("Value", "1/k");
    user.click("Add k as a parameter");
    user.write("50 N/m");
    user.press(Key::Enter);
    let mut expected = oscillator(r#""parameters": {"k": "50 N/m"}"#);
    expected.elements["spring"].value = Some("1/k".into());
    user.has_typed(expected);
}

#[test]
fn a_click_on_a_problem_leads_to_its_elements_or_its_field() {
    let mut model = oscillator(r#""signals": {"u": {"type": "pid", "input": "m.f", "kp": "gain"}}"#);
    model.elements["m"].value = Some("2 *".into());
    let mut user = User::with(model, None);
    user.click(&user.read("In the value of m"));
    assert_eq!(user.field("Name").value().unwrap(), "m");
    user.click(&user.read("of signal u"));
    assert!(user.field("kp of u").is_focused());
    user.write("2");
    user.press(Key::Enter);
    assert!(!user.can_see("of signal u"));
}

#[test]
fn text_being_typed_survives_a_turn_of_the_page_and_the_removal_of_a_row_above() {
    let mut user = User::with(oscillator(r#""parameters": {"a": 1, "b": 2}"#), None);
    user.start_filling("Value of b", "3");
    user.click("Remove a");
    user.start_filling("Title", "Rig");
    user.click("Run settings");
    user.has_typed(oscillator(r#""name": "Rig", "parameters": {"b": 3}"#));
}

#[test]
fn every_control_has_a_name_for_screen_readers() {
    use egui_kittest::kittest::NodeT;
    let mut user = User::with_text(include_str!("../../../tests/samples/format-1.bg.json"));
    let steps = ["Inputs and signals", "Details of curve", "Details of u", "Events and assumptions", "Details of trip"];
    for step in steps.into_iter().chain(["Run settings", "Title, notes and parameters", "Select m"]) {
        user.reach(step);
        let controls = [Role::Button, Role::TextInput, Role::MultilineTextInput, Role::ComboBox, Role::CheckBox];
        for control in user.window.query_all_by(|node| controls.contains(&node.role())) {
            let name = control.accesskit_node().label().unwrap_or_default();
            assert!(name.contains(char::is_alphanumeric), "after {step}: {control:?}");
        }
    }
}

#[test]
fn a_hidden_inspector_comes_back_to_name_an_element() {
    let mut user = User::with(oscillator(""), None);
    user.press(Key::F8);
    assert!(!user.can_see("Run settings"));
    user.name(user.place_of("I m"), "M", "3 kg");
    assert_eq!(user.model().elements["M"].value, Some("3 kg".into()));
}

#[test]
fn the_end_of_a_long_table_is_reached_though_its_middle_is_not_drawn() {
    let rows = Vec::from_iter((0..300).map(|number| format!(r#""k{number}": {number}"#))).join(",");
    let mut user = User::with(oscillator(&format!(r#""parameters": {{{rows}, "last": "2*k7*nothing"}}"#)), None);
    user.click(&user.read("In parameter last"));
    assert!(!user.can_see("Value of k150"));
    assert!(user.field("Value of last").rect().bottom() < 768.0);
    user.write("2*k7");
    user.press(Key::Enter);
    assert_eq!(user.model().parameters["last"].value, Some("2*k7".into()));
}
