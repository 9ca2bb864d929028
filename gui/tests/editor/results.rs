use egui::{Key, vec2};
use egui_kittest::kittest::Queryable;
use halfarrow_model::examples;

use crate::user::User;

/// 10 V charges 1 F through 2 Ω, so the time constant is 2 s.
pub const CHARGING: &str = r#"{"halfarrow": 1,
    "elements": {"V": {"type": "Se", "value": "10 V"}, "i": {"type": 1}, "R": {"type": "R", "value": "2 ohm"},
                 "C": {"type": "C", "value": "1 F"}},
    "bonds": [["V", "i"], ["i", "R"], ["i", "C"]], "simulation": {"stop": 2}}"#;

#[test]
fn the_bonds_show_their_power_at_the_chosen_time() {
    let mut user = User::with_text(CHARGING);
    let powers = |user: &User| {
        ["V to i", "i to R", "i to C"].map(|bond| user.read(bond).rsplit(", ").next().unwrap().to_owned())
    };
    user.click("Power graph");
    // The source gives 50/e W and the resistor takes 50/e² W.
    assert_eq!(powers(&user), ["18.4 W", "6.77 W", "11.6 W"]);
    let slider = user.place_of("Time");
    user.drag(slider, slider - vec2(500.0, 0.0));
    user.read("t = 0 s");
    assert_eq!(powers(&user), ["50.0 W", "50.0 W", "0 W"]);
}

#[test]
fn the_energy_balance_matches_the_closed_form() {
    let mut user = User::with_text(CHARGING);
    user.click("Energy");
    let texts = user.texts();
    let after = |title: &str| texts.iter().skip_while(|text| *text != title).find(|text| text.ends_with('J')).unwrap();
    // 100(1 − 1/e), 50(1 − 1/e)² and 50(1 − 1/e²).
    assert_eq!(["Supplied", "Stored", "Dissipated"].map(after), ["63.2 J", "20.0 J", "43.2 J"]);
    user.read("✓");
}

#[test]
fn the_plot_takes_any_variable_or_expression() {
    let mut user = User::with_text(CHARGING);
    user.read("C.e (V)");
    user.click("Variables…");
    user.click("R.f");
    user.write("2*C.q");
    user.press(Key::Enter);
    user.read("R.f (A)");
    // Volts, amperes and coulombs have an axis each.
    assert_eq!(user.window.query_all_by_label("Plot of the run").count(), 3);
    user.press(Key::Escape);
    assert!(!user.can_see("Variable or expression") && user.can_see("2*C.q"));
}

#[test]
fn symbols_without_values_have_equations_and_no_error() {
    let user = User::with_text(&CHARGING.replace(r#", "value": "2 ohm""#, ""));
    assert_eq!(user.read("(s)/"), "C.e(s)/V(s) = 1/(R*C*s + 1)");
    assert!(!user.can_see("✗") && !user.read("Bond from V").ends_with('W'));
}

#[test]
fn the_matrices_take_the_place_of_the_equations() {
    let mut user = User::with_text(CHARGING);
    user.click("Matrices");
    user.must_see("A = [ -1/(R*C) ]");
    user.must_see("B = [ 1/R ]");
    assert!(!user.can_see("der(C.q) ="));
}

#[test]
fn a_nonlinear_model_has_a_transfer_function_only_about_a_point() {
    let mut user = User::with_text(&CHARGING.replace(r#""value": "2 ohm""#, r#""law": "f = 2*e^3""#));
    user.read("not linear");
    assert!(!user.can_see("(s)/"));
    user.click("the steady state");
    user.read("C.e(s)/V(s) = ");
    user.set_options("Options of the linear analysis", &["Operating point", "Initial values"]);
    // The slope of 2e³ at 10 V is 600 S.
    user.read("−600 rad/s");
}

/// By example: how many states it has, and one of its laws of balance or of motion.
const EQUATIONS: [(&str, usize, &str); 25] = [
    ("boost", 2, "der(L.p) = Vin"),
    ("buck", 2, "der(C.q) = L.p/L - C.q/(R*C)"),
    ("clutch", 2, "der(Je.p) = -clutch.Fc*clutch.load"),
    ("hydraulic-ram", 1, "der(column.p) = spring"),
    ("stick-slip", 1, "der(k.q) = v"),
    ("three-phase-rectifier", 1, "der(L.p) = Vc - R*L.p/L - Vb"),
    ("belt-stage", 7, "der(belt.spring.q) = belt.r*motor.J.p/motor.J - m.p/m"),
    ("bouncing-ball", 2, "der(ball.q) = m.p/m"),
    ("conveyor", 4, "der(belt.spring.q) = belt.r*J.p/J - m.p/m"),
    ("dc-motor", 2, "der(La.p) = V - Ra*La.p/La - K*J.p/J"),
    ("draining-tank", 1, "der(tank.q) = Q - Cd*a*sqrt(2*g*tank.q/A)"),
    ("geared-drive", 4, "der(play.faces.spring.q) = motor.J.p/(gear.n*motor.J) - J.p/J"),
    ("geared-inertias", 1, "der(J1.p) = J1*n^2*T/(J1*n^2 + J2) - b*J1.p/(J1*n^2 + J2)"),
    ("hydraulic-cylinder", 4, "der(ram.piston.q) = m.p/m"),
    ("loudspeaker", 3, "der(Mms.p) = Bl*Le.p/Le - Rms*Mms.p/Mms - Cms.q/Cms"),
    ("mass-spring-damper", 2, "der(m.p) = F - b*m.p/m - k*spring.q"),
    ("pendulum", 2, "der(J.p) = -b*J.p/(l^2*m) - l*weight*sin(theta)"),
    ("pneumatic-chamber", 4, "der(chamber.piston.q) = m.p/m"),
    ("quarter-car", 4, "der(mw.p) = kt*tyre.q - b*mw.p/mw - ks*spring.q + b*mb.p/mb"),
    ("radiative-cooling", 1, "der(ball.C.q) = glow.A*glow.eps*glow.sigma*(ball.C^4*walls^4 - ball.C.q^4)/ball.C^4"),
    ("series-rlc", 2, "der(L.p) = V - R*L.p/L - C.q/C"),
    ("servo-axis", 4, "der(buffer.spring.q) = lead*motor.J.p/(2*pi*motor.J)"),
    ("solenoid", 4, "der(coil.p1) = V - R*coil.p1/(L0*(coil.q2/d + 1))"),
    ("thermostat", 1, "temperature = block.q/block"),
    (
        "wheatstone-bridge",
        0,
        "reading = Rm*(R1*R4 - R2*R3)*V/(R1*R2*R3 + R1*R2*R4 + R1*R3*R4 + R1*R3*Rm + R1*R4*Rm + R2*R3*R4 + R2*R3*Rm + R2*R4*Rm)",
    ),
];

#[test]
fn every_example_opens_from_the_menu_with_equations_and_a_run() {
    let mut user = User::with_empty_canvas();
    assert_eq!(examples::all().len(), EQUATIONS.len());
    for (name, states, equation) in EQUATIONS {
        let title = examples::find(name).unwrap().title();
        user.click("Examples");
        user.click(&title);
        assert_eq!(user.model().name, Some(title));
        user.must_see(equation);
        assert_eq!(user.texts().iter().filter(|text| text.starts_with("der(")).count(), states, "{name}");
        assert!(!crate::plots::curves(&user, "Plot of the run").is_empty(), "{name}");
    }
}

#[test]
fn an_idle_window_asks_for_no_frame() {
    let mut user = User::with_example("dc-motor");
    user.click("R Ra");
    user.start_filling("Value", "2");
    user.window.run_steps(40);
    assert_eq!(user.window.output().viewport_output[&egui::ViewportId::ROOT].repaint_delay, std::time::Duration::MAX);
}
