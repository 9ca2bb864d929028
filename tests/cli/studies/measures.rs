use std::f64::consts::PI;

use serde_json::{Value, json};

use super::{Lab, assert_near};

#[track_caller]
fn assert_measures(lab: &Lab, flags: &str, tolerance: f64, wanted: &[(&str, f64)]) -> Value {
    let measures: String = wanted.iter().map(|(name, _)| format!(" --measure {name}")).collect();
    let reply = lab.json(0, &format!("simulate --points 2 {flags}{measures}"));
    for (name, value) in wanted {
        println!("{name}");
        assert_near(&reply["measures"][name], *value, tolerance);
    }
    reply
}

#[test]
fn a_ringing_step_has_its_closed_forms_in_either_direction() {
    let state = |input: &str| json!({"type": "integrator", "input": input});
    let lab = Lab::new(json!({"signals": {"x": state("v"), "v": state("1 - x - 0.4*v")}}));
    let decay = 0.2;
    let turning = 0.96_f64.sqrt();
    let x = |t: f64| 1.0 - (-decay * t).exp() * ((turning * t).cos() + decay / turning * (turning * t).sin());
    let times = || (0..3_000_000).map(|tick| f64::from(tick) * 1e-5);
    let reached = |level: f64| times().find(|&t| x(t) >= level).unwrap();
    let rise = reached(0.9) - reached(0.1);
    let settling = times().rfind(|&t| (x(t) - 1.0).abs() > 0.02).unwrap();
    let overshoot = (-decay * PI / turning).exp();
    for solver in ["rk45", "bdf --rtol 1e-9", "rk4 --step 0.02"] {
        let wanted = [
            ("max(x)", 1.0 + overshoot),
            ("min(3-x)", 2.0 - overshoot),
            ("overshoot(x)", overshoot),
            ("overshoot(3-x)", overshoot),
            ("rise_time(x)", rise),
            ("rise_time(3-x)", rise),
            ("settling_time(x)", settling),
            ("integral(1-x)", 0.4),
            ("integral(v^2)", 1.25),
            ("rms(v)", 0.0125_f64.sqrt()),
            ("mean(v)", 0.01),
        ];
        let reply = assert_measures(&lab, &format!("--stop 100 --solver {solver}"), 2e-5, &wanted);
        assert_eq!(reply["diagnostics"], json!([]));
    }
}

#[test]
fn what_no_state_feels_is_still_followed() {
    let lab = Lab::new(json!({"signals": {"x": {"type": "integrator", "input": 1}}}));
    let wanted = [
        ("integral(pulse(t-3,1e-6))", 1e-6),
        ("max(pulse(x-4,1e-3))", 1.0),
        ("mean(abs(sin(20*pi*x)))", 2.0 / PI),
        ("rms(sin(100*pi*t))", 0.5_f64.sqrt()),
        ("max(mod(x,3))", 3.0),
        ("settling_time(step(x-7))", 7.0),
        ("rise_time(step(t-2))", 0.0),
        ("integral(sqrt(x))", 1000_f64.sqrt() / 1.5),
    ];
    for one in wanted {
        assert_measures(&lab, "--stop 10", 1e-6, &[one]);
    }
}

#[test]
fn the_values_on_both_sides_of_an_event_count_and_it_may_end_the_run() {
    let lab = Lab::new(json!({
        "signals": {"h": {"type": "integrator", "input": "v", "initial": 5}, "v": {"type": "integrator", "input": -10}},
        "events": {"bounce": {"when": "h < 0", "set": {"v": "-v/2"}}, "end": {"when": "t > 1.5", "stop": true}},
    }));
    let wanted = [("min(v)", -10.0), ("max(v)", 5.0), ("final(h)", 1.25), ("mean(v)", -2.5)];
    assert_measures(&lab, "--stop 10", 1e-9, &wanted);
}

#[test]
fn an_impulse_is_in_the_integral_and_other_measures_say_that_they_miss_it() {
    let lab = Lab::new(json!({
        "elements": {
            "V": {"type": "Se", "value": "3*step(t - 1)"}, "bus": {"type": "0"},
            "C": {"type": "C", "value": 2}, "R": {"type": "R", "value": 6},
        },
        "bonds": [["V", "bus"], ["bus", "C"], ["bus", "R"]],
    }));
    let wanted = [("integral(C.f)", 6.0), ("integral(V.f)", 7.0), ("max(R.f)", 0.5), ("max(C.e)", 3.0)];
    assert_eq!(assert_measures(&lab, "--stop 3", 1e-9, &wanted)["diagnostics"], json!([]));
    lab.refuses(0, "simulate --stop 3 --measure max(V.f)", "leaves out the impulse that goes through `V.f` at t = 1 s");
}

#[test]
fn a_pole_is_told_from_a_jump_and_from_a_narrow_peak() {
    let lab = Lab::new(json!({"signals": {"x": {"type": "integrator", "input": 1}}, "simulation": {"stop": 4}}));
    lab.refuses(1, "simulate --measure max(tan(x))", "`tan(x)` grows without bound at t = 1.5708 s");
    lab.refuses(1, "simulate --measure integral(1/(x^2-2))", "grows without bound at t = 1.41421 s");
    lab.refuses(1, "simulate --measure max(1/(exp(-x)-0.5))", "grows without bound at t = 0.693147 s");
    lab.refuses(0, "simulate --measure integral(der(step(t-1)))", "leaves out the impulses of `der()`");
    let wanted = [("max(atan2(sin(x),cos(x)))", PI), ("max(1/(1e-8+(x^2-2)^2))", 1e8)];
    assert_measures(&lab, "--rtol 1e-8", 1e-6, &wanted);
}

#[test]
fn a_measure_with_no_meaning_says_why_and_spoils_no_other() {
    let lab = Lab::rc();
    let reply = lab.json(1, "simulate --stop 100 --measure overshoot(C.power) --measure max(C.power)");
    assert_eq!(reply["measures"]["overshoot(C.power)"], json!(null));
    assert_near(&reply["measures"]["max(C.power)"], 0.0125, 1e-6);
    assert_eq!(reply["units"]["max(C.power)"], "W");
    lab.refuses(1, "simulate --measure rise_time(V.e)", "`V.e` ends where it began, at 10");
    lab.refuses(0, "simulate --stop 0.5 --measure settling_time(C.e)", "has not settled");
    lab.refuses(0, "simulate --stop 0.5 --measure rise_time(C.e)", "has not settled");
    lab.refuses(1, "simulate --measure max(C.x)", "unknown-name");
    lab.refuses(2, "simulate --measure overshot(C.e)", "did you mean `overshoot`?");
    lab.refuses(2, "simulate --measure max(C.e)-min(C.e)", "one measure of one expression");
}

#[test]
fn the_standard_output_is_one_table() {
    let lab = Lab::rc();
    assert_eq!(lab.text("simulate --stop 2 --measure max(V.e)"), "measure,value,unit\nmax(V.e),10.0,V\n");
    let rows = "simulate --stop 2 --output C.e";
    assert_eq!(lab.text(&format!("{rows} --measure max(abs(C.e-1))")), lab.text(rows));
}

#[test]
fn a_chosen_stop_time_is_long_enough_for_the_measures_of_a_change() {
    let lab = Lab::rc();
    let reply = lab.json(0, "simulate --measure settling_time(C.e)");
    assert_near(&reply["measures"]["settling_time(C.e)"], 2.0 * 50_f64.ln(), 1e-5);
    assert_eq!(reply["diagnostics"], serde_json::json!([]));
    lab.refuses(0, "simulate --stop 7.4 --measure settling_time(C.e)", "has not settled");
}
