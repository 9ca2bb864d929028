//! A number in a block serves as a parameter does.

use serde_json::{Value, json};

use super::{Lab, assert_near, column};

/// Proportional control of an integrator: x = 1 − exp(−kp·t).
fn servo() -> Value {
    json!({"elements": {}, "bonds": [], "signals": {
        "control": {"type": "pid", "input": "1 - x", "kp": 2}, "x": {"type": "integrator", "input": "control"},
    }})
}

fn nested(set: Value) -> Lab {
    Lab::new(json!({
        "parameters": {"gain": 3}, "components": {"Servo": servo()},
        "elements": {"axis": {"type": "Servo", "set": set}},
    }))
}

#[test]
fn it_is_set_varied_scattered_and_ranked_in_the_model_and_in_an_instance() {
    for (lab, within) in [(Lab::new(servo()), ""), (nested(json!({})), "axis.")] {
        let (kp, x) = (format!("{within}control.kp"), format!("final({within}x)"));
        let ask = |command: &str| lab.json(0, &format!("{command} --stop 1 --measure {x}"));
        assert_near(&ask(&format!("simulate --set {kp}=3"))["measures"][&x], 1.0 - (-3_f64).exp(), 1e-7);
        let swept = ask(&format!("sweep --vary {kp}=0,1,4"));
        assert_eq!(swept["derived_again"], 1);
        for (at, gain) in [0.0, 1.0, 4_f64].into_iter().enumerate() {
            assert_near(&column(&swept, "measures", &x)[at], 1.0 - (-gain).exp(), 1e-7);
        }
        let ranked = ask(&format!("sensitivity --parameter {kp}"));
        assert_near(&ranked["measures"][&x]["parameters"][0]["slope"], (-2_f64).exp(), 1e-5);
        let scattered = ask(&format!("monte-carlo --tolerance {kp}=50% --runs 400"));
        assert_near(&scattered["measures"][&x]["min"], 1.0 - (-1_f64).exp(), 0.02);
    }
}

#[test]
fn a_key_that_the_block_lacks_can_be_varied_too() {
    // With kp = 2 and ki = 1, the error is (1 − t)·exp(−t).
    let reply = Lab::new(servo()).json(0, "sweep --stop 2 --vary control.ki=1,2 --measure final(x)");
    assert_near(&reply["runs"][0]["measures"]["final(x)"], 1.0 + (-2_f64).exp(), 1e-7);
}

#[test]
fn an_instance_sets_it_from_the_names_outside() {
    let reply =
        nested(json!({"control.kp": "gain/2"})).json(0, "sweep --stop 1 --vary gain=2,8 --measure final(axis.x)");
    assert_near(&reply["runs"][1]["measures"]["final(axis.x)"], 1.0 - (-4_f64).exp(), 1e-7);
    nested(json!({"control.kp": "gaim"})).refuses(1, "check", "did you mean `gain`");
}

#[test]
fn it_is_fitted_and_saved_in_its_block() {
    let lab = Lab::new(servo());
    let rows = (0..20).map(|row| f64::from(row) / 10.0).map(|t| format!("{t},{}\n", 1.0 - (-3.5 * t).exp()));
    lab.write("log.csv", &format!("t,x\n{}", String::from_iter(rows)));
    let reply = lab.json(0, "fit log.csv --free control.kp --save fitted.bg.json");
    assert_near(&reply["parameters"]["control.kp"]["value"], 3.5, 1e-6);
    let saved = crate::product::read_json(&lab.0.path().join("fitted.bg.json"));
    assert_near(&saved["signals"]["control"]["kp"], 3.5, 1e-6);
    assert_eq!((&saved["halfarrow"], &saved["parameters"]), (&json!(1), &Value::Null));
}

#[test]
fn a_wrong_key_lists_the_right_ones() {
    Lab::new(servo()).refuses(1, "simulate --set control.gain=1", "`control.kp`, `control.ki`");
    Lab::new(servo()).refuses(1, "sweep --vary control.input=1,2 --measure max(x)", "`control.kp`");
}
