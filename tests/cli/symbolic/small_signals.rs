//! `--at` and `--states power`.

use super::*;
use crate::linear::assert_close;

#[track_caller]
fn assert_rates(reply: &Value, names: &str, wanted: &[(&str, &str)]) {
    let values = defined(reply, &random_values(names));
    assert_eq!(texts(&reply["states"]), Vec::from_iter(wanted.iter().map(|state| state.0)));
    for (found, (_, wanted)) in texts(&reply["derivatives"]).into_iter().zip(wanted) {
        assert!(value(found, &values) == value(wanted, &values), "{found} is not {wanted}");
    }
}

#[test]
fn power_states_follow_nonlinear_modulated_and_dependent_stores() {
    let rates =
        |parameters, elements, paths| ask(&model(parameters, elements, paths, json!({})), "equations --states power");
    let hardening = rates("k k3", "F Se; j 1; m I; k1 C e = k*q + k3*q^3", "F>j>m j>k1");
    assert_rates(&hardening, "F m k k3 m.f k1.e k1.q", &[("m.f", "(F - k1.e)/m"), ("k1.e", "(k + 3*k3*k1.q^2)*m.f")]);
    let saturating = rates("a b", "V Se; j 1; R R; L I p = a*f - b*f^3", "V>j>R j>L");
    assert_rates(&saturating, "V R a b L.f", &[("L.f", "(V - R*L.f)/(a - 3*b*L.f^2)")]);
    let tuned = rates("c", "Q Sf; C C c*(1 + u)", "Q>C");
    assert_rates(&tuned, "Q c u C.e", &[("C.e", "(Q - c*der(u)*C.e)/(c*(1 + u))")]);
    let geared = rates("", "T Se; a 1; J1 I; n TF; b 1; J2 I", "T>a>J1 a>n>b>J2");
    assert_rates(&geared, "T J1 J2 n", &[("J1.f", "T/(J1 + n^2*J2)")]);
}

#[test]
fn a_point_with_no_values_is_in_symbols() {
    let duffing = model("k k3", "F Se; j 1; m I; b R; c C e = k*q + k3*q^3", "F>j>m j>b j>c", json!({}));
    let reply = ask(&duffing, "tf --input F --output c.q --at steady");
    assert_closed_form(&reply, "m b k k3 c.q_0", "1/(m*s^2 + b*s + k + 3*k3*c.q_0^2)", 2);
    assert_eq!((&reply["point"], &reply["numeric"]), (&json!({"c.q_0": null}), &Value::Null));
}

#[test]
fn the_piece_that_holds_at_the_point_gives_the_slope() {
    let laws = [
        ("abs(u)*u", "-3", 6.0),
        ("clamp(2*u, -1, 1)", "0.25", 2.0),
        ("clamp(2*u, -1, 1)", "4", 0.0),
        ("if(u > 1, u^3, 5*u)", "2", 12.0),
        ("max(u, 1) + min(3*u, 7)", "2", 4.0),
        ("ramp(u) - ramp(-u)", "0", 1.0),
        ("u*(1 + step(t))", "1", 1.0),
    ];
    for (law, input, slope) in laws {
        let reply = through("", json!({"y": law}), &format!("--at steady --set u={input}"));
        assert_close(&reply["numeric"]["dc_gain"], &[slope]);
        assert_eq!(reply["diagnostics"], json!([]), "{law}");
    }
    assert_close(&through("", json!({"y": "u*(1 + step(t))"}), "--at initial")["numeric"]["dc_gain"], &[2.0]);
}

#[test]
fn a_law_that_is_solved_numerically_has_its_slope() {
    // 10 V drives 2 A through the lamp, whose slope there is 13 ohms.
    let circuit =
        model("", "V Se 10; n 0; j 1; lamp R e = f + f^3; C C 0.5; load R 1e30", "V>j>lamp j>n>C n>load", json!({}));
    assert_close(&ask(&circuit, "tf --input V --output j.f --at initial")["numeric"]["poles"], &[-2.0 / 13.0, 0.0]);
}

#[test]
fn a_nonlinear_part_that_the_input_cannot_move_is_no_obstacle() {
    let signals = json!({"v": block("idle", "1/(s + 1)"), "y": block("u + v^3", "1/(s + a)")});
    assert_closed_form(&through("a", signals, ""), "a", "1/(s + a)", 1);
}
