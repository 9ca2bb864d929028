//! A delay whose time is a signal.

use serde_json::json;

use super::{Bench, assert_follows, numbers};

#[test]
fn it_reads_the_past_forwards_and_backwards() {
    let bench = Bench::signals(json!({
        "x": {"type": "integrator", "input": "cos(t)"},
        "y": {"type": "delay", "input": "x", "time": "1.5 + sin(2*t)", "initial": 7},
    }));
    let exact = |t: f64| Some(t - 1.5 - (2.0 * t).sin()).filter(|&then| then >= 0.0).map_or(7.0, f64::sin);
    assert_follows(&bench.run("simulate --stop 10 --points 401"), "y", 1e-6, exact);
}

#[test]
fn a_brief_pulse_is_carried_by_a_time_that_follows_a_state() {
    // With the time 1 + t/2, the pulse comes out from 4 to 4.002 s, twice as wide.
    let bench = Bench::signals(json!({
        "lag": {"type": "integrator", "input": 0.5, "initial": 1},
        "y": {"type": "delay", "input": "1000*pulse(t - 1, 0.001)", "time": "lag"},
        "area": {"type": "integrator", "input": "y"},
    }));
    for solver in ["auto", "rk45", "radau", "bdf"] {
        let run = bench.run(&format!("simulate --stop 9 --points 11 --solver {solver}"));
        assert_follows(&run, "area", 1e-6, |t| if t > 4.0 { 2.0 } else { 0.0 });
    }
}

#[test]
fn a_time_that_starts_from_zero_gives_the_pantograph_equation() {
    let bench = Bench::signals(json!({
        "x": {"type": "integrator", "input": "past", "initial": 1},
        "past": {"type": "delay", "input": "x", "time": "t/2", "initial": 1},
    }));
    let term = |t: f64, n: i32| (0..n).map(|k| t * 0.5_f64.powi(k) / f64::from(k + 1)).product::<f64>();
    assert_follows(&bench.run("simulate --stop 4"), "x", 1e-5, |t| (0..20).map(|n| term(t, n)).sum());
}

#[test]
fn a_time_that_jumps_moves_the_output_at_once() {
    let bench = Bench::signals(json!({
        "y": {"type": "delay", "input": "t + 10*step(t - 2)", "time": "1 + 2*step(t - 4.05)"},
        "held": {"type": "sample", "input": "y", "period": 4.05},
    }));
    let run = bench.run("simulate --stop 7 --points 24");
    let input = |t: f64| t.max(0.0) + if t >= 2.0 { 10.0 } else { 0.0 };
    assert_follows(&run, "y", 1e-7, |t| input(t - if t < 4.05 { 1.0 } else { 3.0 }));
    assert_follows(&run, "held", 1e-7, |t| if t < 4.05 { 0.0 } else { 1.05 });
}

#[test]
fn small_signals_have_the_time_at_the_point() {
    let bench = Bench::new(json!({"inputs": {"u": 1, "speed": 4}, "signals": {
        "y": {"type": "delay", "input": "u", "time": "2/speed"},
    }}));
    let response = bench.run("bode --at steady --input u --output y --omega 1");
    assert!((numbers(&response["phase"])[0] + 0.5_f64.to_degrees()).abs() < 1e-9);
    bench.refuses("bode --input u --output y", "nonlinear");
    bench.refuses("tf --input u --output y", "nonlinear");
    bench.refuses("simulate --stop 3 --set speed=-1", "the time of the delay `y` is");
    let own = json!({"y": {"type": "delay", "input": "t", "time": "1 + y"}});
    Bench::signals(own).refuses("simulate --stop 1", "reads the output of a delay");
}
