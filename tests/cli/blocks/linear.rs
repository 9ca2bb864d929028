//! State space, and functions of z.

use serde_json::{Value, json};

use super::{Bench, assert_follows, numbers};

/// How many samples of 0.25 s came before the last.
fn count(t: f64) -> i32 {
    (t / 0.25 + 1e-9) as i32
}

#[test]
fn a_state_space_block_has_several_inputs_and_outputs() {
    let bench = Bench::new(json!({"parameters": {"a": 2}, "inputs": {"u": 1, "w": 3}, "signals": {
        "g": {"type": "state-space", "input": "u", "input2": "w", "A": [[-1, 0], [0, "-a"]], "B": [[1, 0], [0, 2]],
              "C": [[1, 1], [0, 1]], "D": [[0, 0], [5, 0]], "initial": [4, 0]},
    }}));
    let run = bench.run("simulate --stop 3 --output g --output g.y2 --output g.x1");
    let (first, second) = (|t: f64| 1.0 + 3.0 * (-t).exp(), |t: f64| 3.0 - 3.0 * (-2.0 * t).exp());
    assert_follows(&run, "g.x1", 1e-7, first);
    assert_follows(&run, "g", 1e-7, |t| first(t) + second(t));
    assert_follows(&run, "g.y2", 1e-7, |t| second(t) + 5.0);
    let response = bench.run("bode --input w --output g.y2 --omega 2");
    assert!((numbers(&response["magnitude"])[0] - 0.5_f64.sqrt()).abs() < 1e-12);
}

#[test]
fn a_function_of_z_and_its_matrices_follow_the_difference_equation() {
    let bench = Bench::new(json!({"parameters": {"z": 7, "p": 0.5}, "signals": {
        "lag": {"type": "transfer", "input": 1, "value": "(1 - p)/(z - p)", "period": 0.25},
        "direct": {"type": "transfer", "input": 1, "value": "1/(1 - p*z^-1)", "period": 0.25},
        "mean": {"type": "transfer", "input": "t", "value": "(1 + z^-1 + z^-2 + z^-3)/4", "period": 0.25},
        "g": {"type": "state-space", "input": 1, "A": "p", "B": 1, "C": [[1], [0]], "D": [0, 3], "initial": 6, "period": 0.25},
    }}));
    let run = bench.run("simulate --stop 3 --points 61");
    let sum = |t: f64| (0..4).map(|back| 0.25 * f64::from((count(t) - back).max(0))).sum::<f64>();
    assert_follows(&run, "lag", 1e-12, |t| 1.0 - 0.5_f64.powi(count(t)));
    assert_follows(&run, "direct", 1e-12, |t| 2.0 - 0.5_f64.powi(count(t)));
    assert_follows(&run, "mean", 1e-12, |t| sum(t) / 4.0);
    assert_follows(&run, "g", 1e-12, |t| 2.0 + 4.0 * 0.5_f64.powi(count(t)));
    assert_follows(&run, "g.y2", 1e-12, |_| 3.0);
    bench.refuses("simulate --output mean.x4", "no such state");
}

#[test]
fn a_digital_loop_gains_no_delay_in_either_order() {
    // y[k + 1] = y[k] + 0.4·(1 − y[k])
    let plant = ("y", json!({"type": "transfer", "input": "u", "value": "1/(z - 1)", "period": 0.25}));
    for control in [
        json!({"type": "pid", "input": "1 - y", "kp": 0.4, "period": 0.25}),
        json!({"type": "transfer", "input": "1 - y", "value": "0.4*(z - 0.3)/(z - 0.3)", "period": 0.25}),
    ] {
        for signals in [[plant.clone(), ("u", control.clone())], [("u", control.clone()), plant.clone()]] {
            let run = Bench::signals(Value::from_iter(signals)).run("simulate --stop 3 --points 61");
            assert_follows(&run, "y", 1e-12, |t| 1.0 - 0.6_f64.powi(count(t)));
        }
    }
}

#[test]
fn a_sampled_block_has_a_steady_state_multipliers_and_a_continuous_counterpart() {
    let bench = Bench::new(json!({"inputs": {"r": 3}, "signals": {
        "y": {"type": "transfer", "input": "r", "value": "0.4/(z - 0.8)", "period": 0.1},
    }}));
    assert_follows(&bench.run("simulate --from steady --stop 1"), "y", 1e-9, |_| 6.0);
    let linear = bench.run("linearize --at steady --input r --output y");
    assert!((linear["multipliers"][0][0].as_f64().unwrap() - 0.8).abs() < 1e-6, "{linear}");
    assert!((linear["A"][0][0].as_f64().unwrap() + 2.0).abs() < 1e-9, "{linear}");
}

#[test]
fn units_spread_through_the_matrices_and_faults_are_named() {
    let block = |changes: Value| {
        let mut block = json!({"type": "state-space", "input": "2 N", "A": [[0, "1 1/s"], ["-4 1/s", "-2 1/s"]],
                               "B": [0, "1 m/(N*s)"], "C": ["3 V/m", 0]});
        block.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
        Bench::signals(json!({"g": block}))
    };
    assert_eq!(block(json!({})).run("simulate --stop 1")["units"]["g"], "V");
    block(json!({"A": [[0, "1 1/s"], ["-4 1/s", "-2 kg"]]})).refuses("check", "unit-mismatch");
    block(json!({"B": [0, 1, 2]})).refuses("check", "is 1 × 3, and must be 2 × 1");
    block(json!({"C": ["t", 0]})).refuses("check", "only parameters");
    block(json!({"input3": 1})).refuses("check", "no `input2`");
    block(json!({"period": "2 m"})).refuses("check", "unit-mismatch");
    let transfer =
        |value: &str| Bench::signals(json!({"y": {"type": "transfer", "input": 1, "value": value, "period": 1}}));
    transfer("z^2/(z - 1)").refuses("check", "still to come");
    transfer("1/(s + 1)").refuses("check", "write it in `z`");
    Bench::signals(json!({"y": {"type": "transfer", "input": 1, "value": "1/z"}})).refuses("check", "needs a `period`");
}
