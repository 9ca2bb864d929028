//! The results in symbols and the linear analysis, on the series RLC circuit 1/(LCs² + RCs + 1).

use egui::{Key, Modifiers};
use egui_kittest::kittest::Queryable;

use crate::plots::{cursor, curves, number};
use crate::results::CHARGING;
use crate::user::User;

/// The denominator is (s + 1)(s + 2)/2.
pub const RLC: &str = r#"{"halfarrow": 1,
    "elements": {"V": {"type": "Se", "value": "1 V"}, "i": {"type": 1}, "R": {"type": "R", "value": "3 ohm"},
                 "L": {"type": "I", "value": "1 H"}, "C": {"type": "C", "value": "0.5 F"}},
    "bonds": [["V", "i"], ["i", "R"], ["i", "L"], ["i", "C"]], "simulation": {"stop": 5, "outputs": ["C.e"]}}"#;
const EQUATIONS: &str = "Options of the equations";
pub const LINEAR: &str = "Options of the linear analysis";

#[test]
fn the_equations_take_every_option() {
    let mut user = User::with_text(RLC);
    user.set_options(EQUATIONS, &["Kind of states", "Efforts and flows"]);
    assert_eq!(user.read("der(C.e)"), "der(C.e) = L.f/C");
    user.set_options(EQUATIONS, &["Keep as symbols", "R"]);
    assert_eq!(user.read("der(C.e)"), "der(C.e) = 2*L.f");
    user.must_see("der(L.f) = V - R*L.f - C.e");
    user.set_options(EQUATIONS, &["Characteristic polynomial", "Routh–Hurwitz conditions"]);
    user.read("s^2 + R*s + 2");
    user.read("Routh–Hurwitz: stable for all positive parameters");
    user.set_options(EQUATIONS, &["Stored energy and its rate"]);
    user.must_see("H = 0.5*L.f^2 + 0.25*C.e^2");
    user.must_see("der(H) = L.f*(V - R*L.f)");
    user.set_options(EQUATIONS, &["Outputs", "R.e"]);
    user.read("R.e = R*L.f");
}

#[test]
fn the_function_takes_every_option() {
    let mut user = User::with_text(RLC);
    user.read("C.e(s)/V(s) = 1/(L*C*s^2 + R*C*s + 1)");
    user.set_options(LINEAR, &["Sensitivity to", "R"]);
    user.read("S_R(s) = -R*C*s/(L*C*s^2 + R*C*s + 1)");
    user.set_options(LINEAR, &["Between", "Impedance at a source"]);
    user.read("= (L*C*s^2 + R*C*s + 1)/(C*s)");
    user.set_options(LINEAR, &["Between", "Several inputs and outputs"]);
    assert!(user.can_see("L.p(s)/V(s) = L*C*s/(") && user.can_see("C.q(s)/V(s) = C/("));

    let mut user = User::with_example("dc-motor");
    user.set_options(LINEAR, &["Form", "Expanded"]);
    user.read("J*Ra*s + La*b*s");
    user.set_options(LINEAR, &["Routh–Hurwitz conditions"]);
    user.read("stable for all positive parameters");
    user.click(LINEAR);
    user.click("Limits");
    user.start_filling("Budget", "many");
    user.read("Budget: many is not a number");
}

#[test]
fn a_formula_and_a_whole_page_are_copied() {
    let mut user = User::with_text(CHARGING);
    user.window.get_by_label_contains("(s)/").click_secondary();
    user.wait();
    assert_eq!(user.copy("Copy as LaTeX"), r"\frac{e_{C}(s)}{V(s)} = \frac{1}{R\,C\,s + 1}");
    user.click(LINEAR);
    let json: serde_json::Value = serde_json::from_str(&user.copy("Copy all as JSON")).unwrap();
    assert_eq!(json["denominator"], serde_json::json!(["R*C", "1"]));
    user.click(EQUATIONS);
    assert!(user.copy("Copy all as text").starts_with("State equations\n  der(C.q) = "));
}

#[test]
fn a_long_fraction_breaks_to_fit_and_is_whole_again_when_enlarged() {
    let names = ["WINDINGRESISTANCE", "WINDINGINDUCTANCE", "SMOOTHINGCAPACITOR"];
    let rename = |text: String, (old, new): (&str, &str)| {
        text.replace(&format!("{old:?}:"), &format!("{new:?}:")).replace(&format!("{old:?}]"), &format!("{new:?}]"))
    };
    let text = ["R", "L", "C"].into_iter().zip(names).fold(RLC.replace("C.e", "i.q"), rename);
    let mut user = User::with_text(&text);
    let rect = |user: &User| user.window.get_by_label_contains("(s)/V(s)").rect();
    let broken = rect(&user);
    let edge = user.place_of("Enlarge the linear analysis").x + 12.0;
    assert!(user.read("(s)/V(s)").contains("s^2"));
    assert!(broken.right() <= edge);
    user.click("Enlarge the linear analysis");
    assert!(rect(&user).height() < broken.height() && rect(&user).width() > 1.4 * broken.width());
    assert!(!user.can_see("Plot of the run"));
    user.click("Show all three panels");
    user.read("Plot of the run");
}

#[test]
fn a_symbol_and_its_element_light_each_other() {
    let mut user = User::with_example("quarter-car");
    let spring = user.place_of("C spring");
    user.point_at(spring);
    assert!(user.can_see("Symbol ks, lit") && user.can_see("Symbol spring.q, lit") && !user.can_see("Symbol kt, lit"));
    let symbol = user.window.query_all_by_label("Symbol kt").next().unwrap().rect().center();
    user.point_at(symbol);
    assert!(user.can_see("C tyre, lit") && !user.can_see("C spring, lit"));
}

#[test]
fn the_ends_are_picked_on_the_canvas() {
    let mut user = User::with_text(
        &RLC.replace(r#""i": {"#, r#""W": {"type": "Se", "value": 0}, "i": {"#)
            .replace(r#"["i", "R"]"#, r#"["W", "i"], ["i", "R"]"#),
    );
    for label in ["Input", "Pick on the canvas", "Se W", "Output", "Pick on the canvas", "R R"] {
        user.click(label);
    }
    user.click("R.e");
    user.read("R.e(s)/W(s) = R*C*s/(");
}

#[test]
fn the_check_explains_a_dependent_store() {
    let mut user = User::with_example("geared-inertias");
    user.click("Check");
    user.read("is in derivative causality and adds no state");
    user.read("passive for all positive parameter values");
}

#[test]
fn the_modes_come_with_a_verdict_and_sampled_matrices() {
    let mut user = User::with_text(CHARGING);
    user.click("Modes");
    user.read("Asymptotically stable");
    // In rad/s and in Hz, the damping, and the time constant.
    assert_eq!(user.texts_after("−0.5"), ["0.5", "0.07958", "1", "2"]);
    user.click(LINEAR);
    user.start_filling("Sampling period", "2 s");
    // After one time constant, 1/e of the charge is left, and 1 − 1/e of the final one has come.
    let texts = user.texts();
    let matrices = texts.iter().skip_while(|text| !text.ends_with("held for 2 s"));
    let entries = Vec::from_iter(matrices.filter(|text| text.parse::<f64>().is_ok()).take(4));
    assert_eq!(entries, ["0.367879", "0.632121", "1", "0"]);
}

#[test]
fn the_bode_plot_gives_margins_and_values_at_chosen_frequencies() {
    // √2/(2s + 1) has the magnitude 1 at 0.5 rad/s, where it lags by 45°.
    let mut user = User::with_text(&CHARGING.replace(r#""stop": 2"#, r#""stop": 2, "outputs": ["sqrt(2)*C.e"]"#));
    user.click("Bode");
    user.read("135° at 0.5 rad/s");
    user.click(LINEAR);
    user.click("Mark the margins");
    user.start_filling("Table at", "0.5; 1 Hz");
    user.press(Key::Escape);
    // In Hz, the magnitude, that in dB, and the phase: √2/√(1 + 4ω²) and −atan 2ω.
    assert_eq!(user.texts_after("0.5"), ["0.0795775", "1", "0.00", "−45.00"]);
    assert_eq!(user.texts_after("6.28319"), ["1", "0.112185", "−19.00", "−85.45"]);
}

#[test]
fn the_nyquist_plot_the_poles_and_the_step_response_are_those_of_the_lag() {
    let mut user = User::with_text(CHARGING);
    let number_at = |user: &mut User, place| {
        user.point_at(place);
        user.window.run_steps(2);
        let text = user.texts().into_iter().find(|text| text.ends_with('j')).unwrap();
        let (real, imaginary) = text.trim_end_matches('j').split_once(' ').unwrap();
        [real, imaginary].map(|part| part.replace('−', "-").replace(' ', "").parse::<f64>().unwrap())
    };
    // 1/(2s + 1) goes round the circle on the diameter from 0 to 1.
    user.click("Nyquist");
    let curve = curves(&user, "Nyquist plot").pop().unwrap();
    let lowest = curve.into_iter().max_by(|a, b| a.y.total_cmp(&b.y)).unwrap();
    let [real, imaginary] = number_at(&mut user, lowest);
    assert!(((real - 0.5).hypot(imaginary) - 0.5).abs() < 1e-4 && imaginary < -0.49, "{real} {imaginary}");
    user.click("Poles");
    let cross = curves(&user, "Poles plot");
    assert_eq!(cross.len(), 2);
    assert_eq!(number_at(&mut user, cross[0][0].lerp(cross[0][1], 0.5)), [-0.5, 0.0]);
    user.click("Step");
    user.click_at(user.window.get_by_label("Step plot").rect().lerp_inside(egui::vec2(0.2, 0.9)));
    let time = cursor(&user);
    assert!(time > 1.0 && (number(&user, "C.e = ") - (1.0 - (-time / 2.0).exp())).abs() < 1e-3);
}

#[test]
fn the_chosen_output_follows_a_new_name_and_outlasts_a_slip() {
    let mut user = User::with_text(RLC);
    user.click("Output");
    user.write("R.pow");
    user.press(Key::Enter);
    user.read("not linear");
    user.click("Output");
    user.write("Rr.e");
    user.press(Key::Enter);
    user.read("Nothing is named Rr.e; did you mean R.e?");
    user.click("Variable or expression");
    user.press_with(Modifiers::COMMAND, Key::A);
    user.write("R.e");
    user.press(Key::Enter);
    user.name(user.place_of("R R"), "Rload", "");
    user.read("Rload.e(s)/V(s) = Rload*C*s/(");
    user.undo();
    user.read("R.e(s)/V(s) = R*C*s/(");
}

#[test]
fn an_admittance_has_a_frequency_response() {
    let mut user = User::with_text(RLC);
    user.set_options(LINEAR, &["Between", "Admittance at a source"]);
    user.click("Bode");
    // The peak is 1/R, at 1/√(LC).
    assert!(user.read("1.41").contains("−9.54") && user.can_see("Y at"));
}

#[test]
fn the_audit_and_the_solvers_figures_are_copied() {
    let mut user = User::with_text(CHARGING);
    for (tab, line) in [("Energy", "63.212 J"), ("Details", "Stop time\t2.00 s")] {
        user.click(tab);
        user.click("Options of the run");
        assert!(user.copy("Copy all as text").contains(line));
    }
}

/// A mass and a damper, both of 1, whose position is under proportional control.
const SERVO: &str = r#"{"halfarrow": 1, "parameters": {"kp": 2}, "inputs": {"r": 1},
    "elements": {"F": {"type": "Se", "value": "u"}, "j": {"type": "1"}, "m": {"type": "I", "value": 1}, "b": {"type": "R", "value": 1}},
    "bonds": [["F", "j"], ["j", "m"], ["j", "b"]], "signals": {"x": "j.q", "u": "kp*(r - x)"}}"#;

#[test]
fn a_closed_loop_s_response_shows_the_margin_of_the_loop() {
    // 2/(s(s + 1)) has the magnitude 1 at ω² = (√17 − 1)/2, where it is 90° − atan ω from −180°.
    let mut user = User::with_text(SERVO);
    user.click("Bode");
    user.read("38.67° at 1.25 rad/s");
    user.read("the loop that is cut at u");
    user.set_options(LINEAR, &["Between", "A loop, cut at a signal"]);
    user.read("38.67° at 1.25 rad/s");
    user.click("Show the complementary sensitivity");
    user.read("1 (0 dB)");
}

#[test]
fn dragging_a_pole_sets_the_parameter_in_one_step() {
    // The poles are at −1/2 ± j·√(kp − 1/4), so twice as far from the axis takes kp from 2 to 7.25.
    let mut user = User::with_text(SERVO);
    user.click("Enlarge the linear analysis");
    user.click("Locus");
    user.read("throughout this range");
    let [first, second] = ["Pole 1", "Pole 2"].map(|pole| user.place_of(pole));
    user.drag(first, first + 0.5 * (first - second));
    let kp = |user: &User| user.model().parameters["kp"].value.as_ref().unwrap().text().parse::<f64>().unwrap();
    assert!((kp(&user) - 7.25).abs() < 0.2, "{}", kp(&user));
    user.undo();
    assert_eq!(kp(&user), 2.0);
}
