use serde_json::json;

use super::{Bench, assert_follows, numbers};

/// x' = −x(t − 1), with x = 1 before the start.
fn lagging_decay() -> Bench {
    Bench::signals(json!({
        "x": {"type": "integrator", "input": "-past", "initial": 1},
        "past": {"type": "delay", "input": "x", "time": 1, "initial": 1}}))
}

/// The method of steps gives one more term in each second.
fn exact_decay(t: f64) -> f64 {
    let term = |k: i32| (1..=k).map(|factor| (f64::from(k - 1) - t) / f64::from(factor)).product::<f64>();
    (0..=t as i32 + 1).map(term).sum()
}

#[test]
fn every_adaptive_solver_follows_the_method_of_steps() {
    for (solver, tolerance) in [("auto", 1e-7), ("bdf", 3e-6), ("sdirk", 3e-6)] {
        let run = lagging_decay().run(&format!("simulate --stop 12 --solver {solver}"));
        assert_follows(&run, "x", tolerance, exact_decay);
        assert!(run["stats"]["greatest_step"].as_f64().unwrap() <= 1.0);
    }
}

#[test]
fn fixed_steps_keep_their_order() {
    for (solver, order) in [("euler", 1.0), ("trapezoid", 2.0), ("rk4", 4.0)] {
        let [coarse, fine] = [0.05, 0.025].map(|step| {
            let run = lagging_decay().run(&format!("simulate --stop 8 --points 2 --solver {solver} --step {step}"));
            numbers(&run["values"]["x"])[1] - exact_decay(8.0)
        });
        assert!(((coarse / fine).log2() - order).abs() < 0.2, "{solver}: {coarse}, {fine}");
    }
}

#[test]
fn a_short_pulse_comes_out_whole_and_on_time() {
    let bench = Bench::signals(json!({
        "late": {"type": "delay", "input": "1e6*pulse(t - 0.25, 1e-6)", "time": 2},
        "area": {"type": "integrator", "input": "late"}}));
    assert_follows(&bench.run("simulate --stop 7 --points 501"), "area", 1e-8, |t| f64::from(t > 2.25));
}

#[test]
fn a_brief_smooth_transient_is_not_stepped_over() {
    let bench = Bench::signals(json!({
        "blip": {"type": "transfer", "input": "step(t - 0.25)", "value": "s/(1e-5*s + 1)^2"},
        "late": {"type": "delay", "input": "blip", "time": 2},
        "area": {"type": "integrator", "input": "late"}}));
    assert_follows(&bench.run("simulate --stop 7 --points 8"), "area", 1e-5, |t| f64::from(t > 2.25));
}

#[test]
fn a_smooth_spike_survives_many_rounds() {
    // The filter passes the spike's area on, so each round adds one to the total.
    let bench = Bench::signals(json!({
        "y": {"type": "transfer", "input": "der(step(t - 0.25)) + echo", "value": "1/(1e-5*s + 1)^2"},
        "echo": {"type": "delay", "input": "y", "time": 1},
        "area": {"type": "integrator", "input": "echo"}}));
    assert_follows(&bench.run("simulate --stop 10 --points 11"), "area", 1e-3, |t| (t - 1.0).max(0.0));
}

#[test]
fn an_echo_jumps_each_time_round() {
    let bench = Bench::signals(json!({"y": "1 - 0.9*echo", "echo": {"type": "delay", "input": "y", "time": 0.1}}));
    let exact = |t: f64| (1.0 - (-0.9_f64).powi((10.0 * t + 1e-9) as i32 + 1)) / 1.9;
    assert_follows(&bench.run("simulate --stop 5"), "y", 1e-12, exact);
}

#[test]
fn a_delayed_source_across_a_capacitor_gives_its_rate() {
    let bench = Bench::new(json!({
        "elements": {"V": {"type": "Se", "value": "late"}, "C": {"type": "C", "value": 2}}, "bonds": [["V", "C"]],
        "signals": {"late": {"type": "delay", "input": "1 + sin(3*t)", "time": 0.5}}}));
    let exact = |t: f64| if t < 0.5 { 0.0 } else { 6.0 * (3.0 * (t - 0.5)).cos() };
    assert_follows(&bench.run("simulate --stop 4 --output C.f"), "C.f", 1e-6, exact);
    let audit = bench.run("energy --stop 4");
    assert!(
        (audit["jumps"].as_f64().unwrap() - 1.0).abs() < 1e-9 && audit["relative_residual"].as_f64().unwrap() < 1e-6
    );
}

#[test]
fn a_steady_state_fills_the_delay() {
    let bench = Bench::signals(json!({
        "y": {"type": "transfer", "input": "3*(2 + step(t - 1) - seen)", "value": "1/(s + 1)"},
        "seen": {"type": "delay", "input": "y", "time": 0.4}}));
    let exact = |t: f64| 1.5 + 3.0 * (1.0 - (1.4 - t).min(0.0).exp());
    assert_follows(&bench.run("simulate --stop 1.8 --from steady"), "seen", 1e-6, exact);
}

#[test]
fn a_time_of_zero_is_no_delay() {
    let bench = Bench::new(json!({"parameters": {"T": 1}, "signals": {
        "x": {"type": "integrator", "input": "-past", "initial": 1},
        "past": {"type": "delay", "input": "x", "time": "T"}}}));
    assert_follows(&bench.run("simulate --stop 3 --set T=0"), "past", 1e-6, |t| (-t).exp());
}
