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
        assert_eq!(items(&reply["diagnostics"]).len(), usize::from(slope == 0.0), "{law}");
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

#[test]
fn a_double_pendulum_has_the_accelerations_of_its_lagrangian() {
    let path = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/textbook/double-pendulum.bg.json");
    let mut pendulum = crate::product::read_json(&path);
    let reply = ask(&pendulum, "equations --states power");
    assert_eq!(reply["implicit"], json!([]));
    // The printed rates are read back as signals, and evaluated at the start.
    let m1 = 2.0;
    let m2 = 3.0;
    let l1 = 0.5;
    let l2 = 0.7;
    let j1 = 0.1;
    let j2 = 0.2;
    let w1 = 11.0;
    let w2 = 13.0;
    let a = 0.4_f64;
    let b = -0.9_f64;
    let u = 1.5;
    let v = 2.5;
    pendulum["parameters"] = json!({"m1": m1, "m2": m2, "l1": l1, "l2": l2, "J1": j1, "J2": j2});
    for (name, speed) in [("J1", u), ("J2", v)] {
        pendulum["elements"][name]["initial"] = json!({"f": speed});
    }
    (pendulum["signals"]["theta1"]["initial"], pendulum["signals"]["theta2"]["initial"]) = (json!(a), json!(b));
    (pendulum["signals"]["first"], pendulum["signals"]["second"]) =
        (reply["derivatives"][0].clone(), reply["derivatives"][1].clone());
    items(&reply["definitions"]).iter().for_each(|pair| pendulum["signals"][texts(pair)[0]] = pair[1].clone());
    let flags = format!("--set W1={w1} --set W2={w2} --stop 1e-6 --points 2 --output first --output second");
    let found = &ask(&pendulum, &format!("simulate {flags}"))["values"];

    let coupling = m2 * l1 * l2;
    let upper = j1 + (m1 + m2) * l1 * l1;
    let mixed = coupling * (a - b).cos();
    let lower = j2 + m2 * l2 * l2;
    let on_upper = -coupling * v * v * (a - b).sin() - (w1 + w2) * l1 * a.sin();
    let on_lower = coupling * u * u * (a - b).sin() - w2 * l2 * b.sin();
    let whole = upper * lower - mixed * mixed;
    let wanted = [(lower * on_upper - mixed * on_lower) / whole, (upper * on_lower - mixed * on_upper) / whole];
    assert_close(&json!([found["first"][0], found["second"][0]]), &wanted);
}
