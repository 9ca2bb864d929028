//! Functions that bend: `max`, `abs` and the like.

use std::f64::consts::{PI, TAU};

use serde_json::json;

use crate::blocks::{Bench, assert_follows, numbers};

#[test]
fn every_narrow_crest_is_counted() {
    // The phase is time itself, and then a state that lets a step span several turns.
    for (phase, turns, level) in [("t", 1.0, 0.999_f64), ("x", 1.0, 0.9), ("x", 7.0, 0.9)] {
        let bench = Bench::signals(json!({
            "x": {"type": "integrator", "input": 1},
            "area": {"type": "integrator", "input": format!("max(sin(2*pi*{turns}*{phase}) - {level}, 0)")}}));
        let crest = ((1.0 - level * level).sqrt() - level * level.acos()) / PI;
        assert_follows(&bench.run("simulate --stop 60 --points 61"), "area", 1e-4 * 60.0 * crest, |t| t * crest);
    }
}

#[test]
fn a_hard_stop_costs_few_rejected_steps() {
    let bench = Bench::signals(json!({
        "x": {"type": "integrator", "input": "v"},
        "v": {"type": "integrator", "input": "-x - 9999*max(x, 0)", "initial": -1}}));
    let run = bench.run(&format!("simulate --stop {} --points 11", 5.0 * (TAU + TAU / 100.0)));
    assert_follows(&run, "x", 1e-5, |_| 0.0);
    let [accepted, rejected] = ["accepted_steps", "rejected_steps"].map(|key| run["stats"][key].as_u64().unwrap());
    assert!(4 * rejected < accepted, "{}", run["stats"]);
}

#[test]
fn a_run_can_start_from_the_corner_of_a_root() {
    // q = t² solves q' = 4·t − 2·√q.
    let bench = Bench::signals(json!({"q": {"type": "integrator", "input": "4*t - 2*sqrt(max(q, 0))"}}));
    assert_follows(&bench.run("simulate --stop 2"), "q", 1e-5, |t| t * t);
}

#[test]
fn rest_on_a_corner_is_not_searched_for_ever() {
    let bench = Bench::signals(json!({
        "x": {"type": "integrator", "input": "v", "initial": 1},
        "v": {"type": "integrator", "input": "1 - 2*x - v - v*abs(v)"}}));
    let run = bench.run("simulate --stop 3000 --points 2");
    assert!((numbers(&run["values"]["x"])[1] - 0.5).abs() < 1e-6);
    assert!(run["stats"]["discontinuities"].as_u64().unwrap() < 200, "{}", run["stats"]);
}
