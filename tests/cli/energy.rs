//! The audit of whole models, and what `check` and `equations` say about energy with no run.

use std::path::Path;

use serde_json::json;

use crate::blocks::{Bench, assert_follows};
use crate::oracle::{Random, evaluate, random_parameters};
use crate::product::{read_json, run, succeed, texts};

#[test]
fn every_linear_case_balances_to_five_figures() {
    let cases = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases");
    let mut audited = 0;
    let groups = ["basics", "structure", "solvers", "audit"].map(|group| cases.join(group).read_dir().unwrap());
    let files = groups.into_iter().flatten().map(|entry| entry.unwrap().path());
    for model in files.filter(|path| path.to_string_lossy().ends_with(".bg.json")) {
        let is_linear = run(&model, &["equations", "--matrices"]).unwrap().0 == 0;
        let (_, audit) = run(&model, &["energy"]).unwrap();
        let cannot_run = ["missing-value", "no-steady-state"].map(|code| audit["diagnostics"][0]["code"] == code);
        if is_linear && !(cannot_run.contains(&true) && audit["diagnostics"][0]["severity"] == "error") {
            assert!(audit["relative_residual"].as_f64().is_some_and(|residual| residual < 1e-5), "{model:?}: {audit}");
            audited += 1;
        }
    }
    assert!(audited >= 25, "only {audited} cases were audited");
}

#[test]
fn check_says_what_is_passive_and_why_the_rest_might_not_be() {
    let bench = Bench::new(json!({
        "parameters": {"k": 2},
        "elements": {
            "F": {"type": "Se"}, "body": {"type": "1"}, "m": {"type": "I", "value": 1},
            "drag": {"type": "R", "law": "e = k*f*abs(f)"}, "one_way": {"type": "R", "law": "e = k*f^2"},
            "pumped": {"type": "C", "value": "1/(2 + sin(t))"}},
        "bonds": [["F", "body"], ["body", "m"], ["body", "drag"], ["body", "one_way"], ["body", "pumped"]]}));
    let passivity = &bench.run("check")["passivity"];
    assert_eq!(texts(&passivity["passive"]), ["m", "drag"]);
    let doubts = [("one_way", "might be negative"), ("pumped", "modulated")];
    assert_eq!(passivity["doubtful"].as_array().unwrap().len(), doubts.len());
    for (index, (element, reason)) in doubts.into_iter().enumerate() {
        let doubt = &passivity["doubtful"][index];
        assert!(doubt["element"] == element && doubt["reason"].as_str().unwrap().contains(reason), "{doubt}");
    }
}

#[test]
fn the_energy_of_a_motor_is_the_textbooks() {
    let model = Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/dc-motor.bg.json");
    let energy = &succeed(&model, &["equations", "--energy"]).unwrap()["energy"];
    let random = &mut Random(1);
    let mut values = random_parameters(&read_json(&model), random).unwrap();
    values.extend(["La.p", "J.p", "V"].map(|name| (name.into(), random.field())));
    for (key, textbook) in [("H", "La.p^2/La/2 + J.p^2/J/2"), ("rate", "V*(La.p/La) - Ra*(La.p/La)^2 - b*(J.p/J)^2")] {
        assert!(evaluate(energy[key].as_str().unwrap(), &values) == evaluate(textbook, &values), "{}", energy[key]);
    }
}

#[test]
fn a_tank_is_audited_past_empty() {
    let model = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases/nonlinear/draining-tank.bg.json");
    for stop in ["17", "40", "100"] {
        let audit = succeed(&model, &["energy", "--stop", stop]).unwrap();
        assert!((audit["dissipated"].as_f64().unwrap() - 16.0).abs() < 1e-4, "{audit}");
    }
}

#[test]
fn friction_that_is_written_with_a_jump_sticks() {
    let bench = Bench::new(json!({"halfarrow": 1, "bonds": [["b", "m"], ["b", "dry"]], "simulation": {"stop": 3},
        "elements": {"b": {"type": 1}, "m": {"type": "I", "value": 2, "initial": {"f": 3}},
                     "dry": {"type": "R", "law": "e = 4*sign(f)"}}}));
    assert_follows(&bench.run("simulate"), "m.f", 1e-4, |t| (3.0 - 2.0 * t).max(0.0));
    assert!((bench.run("energy")["dissipated"].as_f64().unwrap() - 9.0).abs() < 1e-5);
}

#[test]
fn an_efficiency_is_of_the_interval_that_was_asked_for() {
    // The capacitor takes each charge at its own voltage, so it keeps the mean of that over the supply's.
    let model = Path::new(env!("CARGO_MANIFEST_DIR")).join("labs/lab-charging.bg.json");
    let reply = succeed(&model, &["energy", "--efficiency", "V", "C", "--between", "0.1", "0.2"]).unwrap();
    let expected = 1.0 - ((-1_f64).exp() + (-2_f64).exp()) / 2.0;
    assert!((reply["efficiency"].as_f64().unwrap() - expected).abs() < 1e-6, "{reply}");
}
