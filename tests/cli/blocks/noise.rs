use serde_json::json;

use super::{Bench, numbers};

fn mean(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len() as f64;
    values.sum::<f64>() / count
}

#[test]
fn gaussian_noise_is_normal_white_and_independent() {
    let noise = json!({"type": "noise", "amplitude": 2, "period": "1 ms"});
    let run = Bench::signals(json!({"a": noise, "b": noise})).run("simulate --stop 10 --points 10001");
    let [a, b] = ["a", "b"].map(|name| numbers(&run["values"][name]));
    // Each bound is four standard errors.
    for (power, moment, bound) in [(1, 0.0, 0.04), (2, 1.0, 0.057), (4, 3.0, 0.4)] {
        assert!((mean(a.iter().map(|x| (x / 2.0).powi(power))) - moment).abs() < bound, "moment {power}");
    }
    for other in [&a[1..], &b[..]] {
        assert!(mean(a.iter().zip(other).map(|(x, y)| x * y / 4.0)).abs() < 0.04);
    }
}

#[test]
fn a_seed_gives_the_same_values_with_any_solver() {
    let bench = Bench::signals(json!({
        "n": {"type": "noise", "amplitude": 1, "period": 0.1, "seed": 7}, "walk": {"type": "integrator", "input": "n"}}));
    for solver in ["auto", "bdf", "euler --step 0.03"] {
        let run = bench.run(&format!("simulate --stop 0.3 --points 4 --solver {solver}"));
        // From SplitMix64 and the Box–Muller transform, worked out in Python.
        let values = [-0.47612911572718, -0.86804722317702, 0.59965432603540];
        assert!(numbers(&run["values"]["n"]).iter().zip(values).all(|(found, value)| (found - value).abs() < 1e-12));
        assert!((numbers(&run["values"]["walk"])[3] - 0.1 * values.iter().sum::<f64>()).abs() < 1e-9);
    }
}

#[test]
fn a_binary_sequence_has_a_flat_spectrum() {
    let bench = Bench::signals(json!({"u": {"type": "noise", "kind": "PRBS", "amplitude": 3, "period": 1, "bits": 5}}));
    let u = numbers(&bench.run("simulate --stop 62 --points 63")["values"]["u"]);
    for shift in 0..=31 {
        let correlation: f64 = (0..31).map(|at| u[at] * u[at + shift] / 9.0).sum();
        assert_eq!(correlation, if shift % 31 == 0 { 31.0 } else { -1.0 });
    }
}

#[test]
fn added_noise_leaves_the_transfer_function_and_the_steady_state_alone() {
    let bench = Bench::new(json!({"inputs": {"u": 3}, "signals": {
        "n": {"type": "noise", "amplitude": 1, "period": 0.1},
        "y": {"type": "transfer", "input": "u + n", "value": "2/(s + 1)"}}}));
    assert_eq!(bench.run("tf --input u --output y")["numeric"]["dc_gain"], 2.0);
    assert!((numbers(&bench.run("simulate --from steady")["values"]["y"])[0] - 6.0).abs() < 1e-9);
}
