//! Outputs are read from equations that are already solved. Each is judged by a closed form.

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::product::{items, run};

fn ask(mut model: Value, words: &[&str]) -> (i32, Value) {
    model["halfarrow"] = 1.into();
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("model.bg.json");
    std::fs::write(&path, model.to_string()).unwrap();
    run(&path, words).unwrap()
}

fn follows(model: &Value, output: &str, exact: impl Fn(f64) -> f64) {
    let (status, reply) = ask(model.clone(), &["simulate", "--stop", "2", "--points", "8", "--output", output]);
    assert_eq!((status, &reply["diagnostics"]), (0, &json!([])), "{output}");
    for (time, value) in items(&reply["time"]).iter().zip(items(&reply["values"][output])) {
        let found = value.as_f64().unwrap();
        let expected = exact(time.as_f64().unwrap());
        assert!(
            (found - expected).abs() <= 1e-5 * expected.abs().max(1.0),
            "`{output}` at {time} is {found}, not {expected}"
        );
    }
}

/// A step of 3 V at t = 1 charges 1 F and 2 F in series at once, with 2 C.
fn divider() -> Value {
    json!({
        "elements": {
            "V": {"type": "Se", "value": "3*step(t - 1)"}, "loop": {"type": "1", "initial": {"q": 5}},
            "A": {"type": "C", "value": 1}, "B": {"type": "C", "value": 2},
        },
        "bonds": [["V", "loop"], ["loop", "A"], ["loop", "B"]],
    })
}

#[test]
fn a_junction_s_integral_starts_at_its_initial_value_and_takes_impulses() {
    follows(&divider(), "loop.q", |t| if t < 1.0 { 5.0 } else { 7.0 });
    follows(&divider(), "B.energy", |t| if t < 1.0 { 0.0 } else { 1.0 });
}

#[test]
fn a_rate_is_found_through_inputs_delays_and_loops() {
    let model = json!({
        "elements": {}, "bonds": [], "inputs": {"u": "t^3 + t + sin(t)"},
        "signals": {"x": "u - x^3 - sin(x)", "late": {"type": "delay", "input": "t^2", "time": 0.5}},
    });
    // The loop's solution is x = t.
    follows(&model, "der(x^3)", |t| 3.0 * t * t);
    follows(&model, "der(der(x^3))", |t| 6.0 * t);
    follows(&model, "der(der(u))", |t| 6.0 * t - t.sin());
    follows(&model, "der(late)", |t| 2.0 * (t - 0.5).max(0.0));
}

#[test]
fn the_rate_of_an_energy_with_no_closed_form_counts_its_modulation() {
    let model = json!({
        "elements": {"Q": {"type": "Sf", "value": 1}, "C": {"type": "C", "law": "e = (1 + t)*tanh(q)"}},
        "bonds": [["Q", "C"]],
    });
    follows(&model, "C.energy", |t| (1.0 + t) * t.cosh().ln());
    follows(&model, "der(C.energy)", |t| t.cosh().ln() + (1.0 + t) * t.tanh());
    let (status, reply) = ask(model, &["simulate", "--output", "der(der(C.energy))"]);
    assert_eq!((status, &reply["diagnostics"][0]["code"]), (1, &json!("singular")));
}

#[test]
fn a_rate_does_not_cost_a_pendulum_its_regular_states() {
    let model = serde_json::from_str(include_str!("../cases/derivation/point-mass-pendulum.bg.json")).unwrap();
    follows(&model, "(der(vx.q)^2 + der(vy.q)^2)/2 - 9.81*cos(swing.q)", |_| -9.81 * 2_f64.cos());
    follows(&model, "der(swing.f) + 9.81*sin(swing.q)", |_| 0.0);
}

#[test]
fn a_measure_of_a_rate_still_warns_where_the_argument_jumps() {
    let model = json!({"elements": {}, "bonds": [], "signals": {"x": "t"}});
    let (_, reply) = ask(model, &["simulate", "--stop", "2", "--measure", "integral(der(step(x - 1)))"]);
    assert!(reply["diagnostics"][0]["message"].as_str().unwrap().contains("leaves out the impulses"), "{reply}");
}
