//! `optimize`, on problems whose best values are known.

use std::f64::consts::PI;

use serde_json::{Value, json};

use super::{Lab, assert_near};

/// Each signal is a function of `a` and `b`, which have no values.
fn functions(signals: Value) -> Lab {
    Lab::new(json!({"parameters": {"a": null, "b": null}, "signals": signals, "simulation": {"stop": 1}}))
}

/// Proportional control of 1/(s·(s + 2)), with the damping ratio 1/√kp.
fn servo() -> Lab {
    Lab::signals(json!({
        "control": {"type": "pid", "input": "1 - x", "kp": 0.5},
        "x": {"type": "transfer", "input": "control", "value": "1/(s*(s + 2))"},
    }))
}

#[test]
fn the_fastest_gain_within_an_overshoot_is_found_and_saved() {
    let lab = servo();
    let reply = lab.json(0, "optimize --free control.kp=0.1:100 --minimize rise_time(x,target=1) --subject-to overshoot(x,target=1)<=5% --stop 20 --measure final(x) --save best.bg.json --plot best.svg");
    let gain = 1.0 + (PI / 0.05_f64.ln()).powi(2);
    assert_near(&reply["parameters"]["control.kp"], gain, 1e-5);
    assert!(reply["measures"]["overshoot(x,target=1)"].as_f64().unwrap() <= 0.05 + 1e-9);
    assert_near(&reply["measures"]["final(x)"], 1.0, 1e-6);
    assert_near(&crate::product::read_json(&lab.0.path().join("best.bg.json"))["signals"]["control"]["kp"], gain, 1e-5);
}

#[test]
fn a_minimum_at_a_jump_is_found_with_no_stop_time() {
    // The settling time is least where the overshoot just fills the band.
    let reply = servo().json(0, "optimize --free control.kp=0.5:10 --minimize settling_time(x,target=1)");
    assert_near(&reply["parameters"]["control.kp"], 1.0 + (PI / 0.02_f64.ln()).powi(2), 1e-4);
    // The digits that are printed are on the good side of it.
    let measure = "settling_time(x,target=1)";
    let printed = format!("{:.5}", reply["parameters"]["control.kp"].as_f64().unwrap());
    let again = servo().json(0, &format!("simulate --set control.kp={printed} --measure {measure}"));
    assert_near(&again["measures"][measure], reply["measures"][measure].as_f64().unwrap(), 1e-6);
}

#[test]
fn a_curved_valley_is_followed_whatever_the_scales() {
    let lab = functions(json!({"y": "1e-12*(3 + 100*(b/1e6 - (a*1e9)^2)^2 + (1 - a*1e9)^2)"}));
    let reply = lab.json(0, "optimize --free a=-2e-9:2e-9 b=-1e6:3e6 --minimize final(y)");
    assert_near(&reply["parameters"]["a"], 1e-9, 1e-3);
    assert_near(&reply["parameters"]["b"], 1e6, 1e-3);
}

#[test]
fn the_best_of_several_maxima_is_found_among_runs_that_fail() {
    // There is no value where a + b < 1.
    let lab = functions(
        json!({"y": "0*sqrt(b) + cos(3*(a - 4)) + cos(3*(b - 2)) - 0.1*(a - 4)^2 - 0.1*(b - 2)^2", "z": "sqrt(a + b - 1)"}),
    );
    let reply = lab.json(0, "optimize --free a=-1:6 b=-1:5 --maximize final(y) --subject-to final(z)>=0");
    assert_near(&reply["parameters"]["a"], 4.0, 1e-4);
    assert_near(&reply["parameters"]["b"], 2.0, 1e-4);
}

#[test]
fn the_edge_of_a_jump_is_followed() {
    let lab = functions(json!({"y": "-a - 2*b + 9*step(a^2 + b^2 - 5)"}));
    let reply = lab.json(0, "optimize --free a=0:3 b=0:3 --minimize final(y)");
    assert_near(&reply["measures"]["final(y)"], -5.0, 1e-4);
}

#[test]
fn two_limits_that_hold_together() {
    let lab = functions(json!({"y": "a + b", "r": "a^2 + b^2", "d": "a - b"}));
    let reply = lab
        .json(0, "optimize --free a=0:9 b=0:9 --maximize final(y) --subject-to final(r)<=25 --subject-to final(d)>=1");
    assert_near(&reply["parameters"]["a"], 4.0, 1e-5);
    assert_near(&reply["parameters"]["b"], 3.0, 1e-5);
    assert_eq!((&reply["feasible"], &reply["diagnostics"]), (&json!(true), &json!([])));
}

#[test]
fn a_bound_an_unmet_limit_and_an_idle_value_are_said() {
    let reply = Lab::rc().json(0, "optimize --stop 1 --free R=1kohm:5kohm --maximize final(C.e)");
    assert_eq!((&reply["parameters"]["R"], &reply["at_bounds"]), (&json!(1000.0), &json!(["R"])));
    assert_eq!(reply["diagnostics"][0]["code"], "at-bound");
    let reply =
        Lab::rc().json(1, "optimize --stop 1 --free R=1kohm:5kohm --maximize final(C.e) --subject-to max(R.f)<=1mA");
    assert_eq!((&reply["feasible"], &reply["diagnostics"][0]["code"]), (&json!(false), &json!("infeasible")));
    assert_near(&reply["measures"]["max(R.f)"], 2e-3, 1e-6);
    for (status, flags, cause) in [
        (0, "--free R=1:2 --minimize max(V.e)", "is the same at every value"),
        (1, "--free R=1:2 --minimize rise_time(C.e,target=99)", "has no value in any"),
        (1, "--free R=1:2 --minimize max(C.e) --subject-to max(R.f)<=1V", "measures something else"),
        (1, "--free R=1V:2V --minimize max(C.e)", "its values are given in V"),
        (1, "--free R=1:2 R=3:4 --minimize max(C.e)", "varied twice"),
        (2, "--free R=1: --minimize max(C.e)", "both bounds"),
        (2, "--free R=1:2 --minimize max(C.e) --subject-to max(C.e)=1", "`<=` or `>=`"),
    ] {
        Lab::rc().refuses(status, &format!("optimize --stop 1 {flags}"), cause);
    }
}
