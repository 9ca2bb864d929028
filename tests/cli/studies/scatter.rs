//! `monte-carlo` and `sensitivity`.

use serde_json::json;

use super::{Lab, assert_near, column};
use crate::blocks::numbers;
use crate::product::items;

fn constants() -> Lab {
    Lab::new(json!({"parameters": {"a": 10, "b": -4, "T": "20 °C", "none": 0}, "simulation": {"stop": 1}}))
}

#[test]
fn the_draws_have_their_distributions_and_are_independent() {
    const RUNS: f64 = 4000.0;
    let reply = constants().json(
        0,
        "monte-carlo --runs 4000 --tolerance a=10% --tolerance b=1.5:3sigma --tolerance T=±2°C --samples \
         --measure final(a) --measure final(b) --measure final(a+b) --measure final(T)",
    );
    let [a, b, sum, warmth] = ["a", "b", "a+b", "T"].map(|name| &reply["measures"][format!("final({name})")]);
    // Each margin is four standard errors.
    let within = |found: &serde_json::Value, wanted: f64, spread: f64| {
        assert_near(found, wanted, 4.0 * spread / RUNS.sqrt() / wanted.abs());
    };
    let third = 3_f64.sqrt().recip();
    within(&a["mean"], 10.0, third);
    within(&a["std"], third, 0.26);
    within(&a["percentiles"]["25"], 9.5, 0.87);
    within(&b["std"], 0.5, 0.36);
    within(&b["percentiles"]["95"], -4.0 + 0.5 * 1.644_854, 1.06);
    within(&sum["std"], third.hypot(0.5), 0.54);
    assert_near(&warmth["min"], 291.15, 2e-5);
    assert_near(&warmth["max"], 295.15, 2e-5);

    let mut drawn = numbers(&column(&reply, "set", "a"));
    drawn.sort_by(f64::total_cmp);
    assert!(drawn[0] >= 9.0 && drawn[3999] <= 11.0);
    assert_near(&a["percentiles"]["5"], 0.05 * drawn[199] + 0.95 * drawn[200], 1e-13);
}

#[test]
fn only_the_seed_decides_the_draws() {
    let lab = Lab::rc();
    let command = "monte-carlo --stop 1 --tolerance R=5% --measure max(C.e) --samples";
    let alone = lab.on_threads(1, &format!("{command} --runs 200")).stdout;
    assert_eq!(String::from_utf8_lossy(&alone).lines().count(), 201);
    assert_eq!(lab.on_threads(7, &format!("{command} --runs 200")).stdout, alone);
    let drawn = |flags: &str| column(&lab.json(0, &format!("{command} --runs 3 {flags}")), "set", "R");
    assert_eq!(drawn(""), drawn("--tolerance C=1%"));
    assert_ne!(drawn(""), drawn("--seed 1"));
}

#[test]
fn failed_runs_are_counted_and_left_out() {
    let lab = constants();
    let reply =
        lab.json(0, "monte-carlo --runs 100 --tolerance none=1 --measure final(sqrt(none)) --samples --plot h.svg");
    let good = numbers(&column(&reply, "set", "none")).iter().filter(|&&value| value > 0.0).count();
    assert_eq!(reply["measures"]["final(sqrt(none))"]["count"], good);
    assert!(
        reply["diagnostics"][0]["message"].as_str().unwrap().starts_with(&format!("in {} of 100 runs", 100 - good))
    );
    lab.refuses(1, "monte-carlo --tolerance none=5% --measure final(a)", "a percentage of it is no tolerance");
    lab.refuses(1, "monte-carlo --tolerance T=1V --measure final(a)", "unit-mismatch");
    lab.refuses(1, "monte-carlo --tolerance a=1 --runs 0 --measure final(a)", "between 1 and");
    lab.refuses(2, "monte-carlo --tolerance a=5%:normal --measure final(a)", ":3sigma");
}

#[test]
fn the_motor_has_the_sensitivities_of_its_steady_speed() {
    // The speed is V·K/(Ra·b + K²), where Ra·b = 0.1 and K = 0.1.
    let words = ["sensitivity", "--stop", "20", "--set", "K=0.1", "--measure", "final(speed)"];
    let reply = crate::product::succeed("dc-motor".as_ref(), &words).unwrap();
    let found = &reply["measures"]["final(speed)"];
    let share = 1.0 / 1.1;
    assert_near(&found["value"], 12.0 * share, 1e-7);
    let rows = items(&found["parameters"]);
    for (row, wanted) in rows.iter().zip([1.0, -share, -share, 2.0 * share - 1.0, 0.0, 0.0]) {
        assert_near(&row["relative"], wanted, 1e-5);
        assert_eq!(row["smooth"], true);
    }
    assert_eq!((rows.len(), &rows[0]["name"], &rows[3]["name"]), (6, &json!("V"), &json!("K")));
    assert_near(&rows[0]["slope"], share, 1e-5);
}

#[test]
fn a_sharp_resonance_gets_a_shorter_step() {
    // The gain of a resonance with Q = 500, just above its peak.
    let gain = "1/sqrt((1-w^2)^2+(w/500)^2)";
    let lab = Lab::new(json!({"parameters": {"w": 1.001}, "simulation": {"stop": 1}}));
    let reply = lab.json(0, &format!("sensitivity --measure final({gain})"));
    let square = 1.001_f64.powi(2);
    let wanted = square * (2.0 * (1.0 - square) - 4e-6) / ((1.0 - square).powi(2) + 4e-6 * square);
    let row = &reply["measures"][format!("final({gain})")]["parameters"][0];
    assert_near(&row["relative"], wanted, 2e-4);
    assert_eq!(row["smooth"], true);
}

#[test]
fn zeros_and_corners_are_not_given_a_relative_change_in_silence() {
    let lab = constants();
    let reply = lab.json(0, "sensitivity --measure final(a-10) --measure final(max(a,10))");
    let [zero, corner] = ["final(a-10)", "final(max(a,10))"].map(|name| &reply["measures"][name]["parameters"][0]);
    assert_eq!((&zero["relative"], &corner["smooth"]), (&json!(null), &json!(false)));
    assert_near(&zero["slope"], 1.0, 1e-9);
    lab.refuses(0, "sensitivity --measure final(a)", "leaves out `none`");
    lab.refuses(1, "sensitivity --measure final(a) --parameter c", "unknown-name");
}

#[test]
fn draws_that_change_a_sign_are_counted() {
    Lab::rc().refuses(
        0,
        "monte-carlo --tolerance V=150% --runs 50 --measure final(C.e)",
        "`V` is drawn with the opposite sign",
    );
}
