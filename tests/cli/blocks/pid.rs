use halfarrow_analysis::numeric::Complex64;
use serde_json::{Value, json};

use super::{Bench, assert_follows, numbers};

#[test]
fn without_limits_it_has_the_textbook_transfer_function() {
    // (s + 1)(s + 2)/s, and with the filter (1.3·s² + 3.2·s + 2)/(s·(0.1·s + 1)).
    for (filter, poles, zero_sum) in [(json!(null), vec![0.0], -3.0), (json!(0.1), vec![-10.0, 0.0], -3.2 / 1.3)] {
        let bench = Bench::new(json!({"inputs": {"e": null},
            "signals": {"u": {"type": "pid", "input": "e", "kp": 3, "ki": 2, "kd": 1, "filter": filter}}}));
        let numeric = &bench.run("tf --input e --output u")["numeric"];
        let real_parts =
            |key: &str| Vec::from_iter(numeric[key].as_array().unwrap().iter().map(|root| numbers(root)[0]));
        let mut found = real_parts("poles");
        let zeros = real_parts("zeros");
        found.sort_by(f64::total_cmp);
        assert!(found.len() == poles.len() && found.iter().zip(poles).all(|(a, b)| (a - b).abs() < 1e-9), "{numeric}");
        assert!(zeros.len() == 2 && (zeros[0] + zeros[1] - zero_sum).abs() < 1e-9, "{numeric}");
    }
}

#[test]
fn the_derivative_is_filtered_and_may_watch_something_else() {
    let bench = Bench::signals(json!({"u": {
        "type": "pid", "input": 1, "kp": 2, "ki": 3, "kd": 4, "filter": 0.5, "derivative": "-t", "initial": 7}}));
    assert_follows(&bench.run("simulate --stop 3"), "u", 1e-6, |t| 9.0 + 3.0 * t - 4.0 * (1.0 - (-2.0 * t).exp()));
}

#[test]
fn the_output_leaves_its_limit_as_soon_as_the_error_turns() {
    let bench = Bench::signals(json!({"u": {
        "type": "pid", "input": "2 - 2.1*step(t - 5)", "kp": 1, "ki": 1, "min": -1, "max": 1}}));
    // At the limit the integral term is 1 − exp(−t). Wound up, it would be 10.
    let exact = |t: f64| if t < 5.0 { 1.0 } else { (0.9 - (-5_f64).exp() - 0.1 * (t - 5.0)).max(-1.0) };
    assert_follows(&bench.run("simulate --stop 30"), "u", 1e-6, exact);
    assert_follows(&bench.run("simulate --stop 4 --output u.x1"), "u.x1", 1e-6, |t| 1.0 - (-t).exp());
}

#[test]
fn a_digital_controller_follows_its_difference_equations() {
    let bench = Bench::signals(json!({
        "u": {"type": "pid", "input": "1 - y", "kp": 4, "ki": 6, "kd": 0.2, "filter": 0.05, "max": 2, "period": 0.1},
        "y": {"type": "transfer", "input": "u", "value": "1/(s + 1)"}}));
    let mut y = 0.0;
    let mut integral = 0.0;
    let mut derivative = 0.0;
    let mut before = 0.0;
    for found in numbers(&bench.run("simulate --stop 4 --points 41")["values"]["u"]) {
        let error = 1.0 - y;
        derivative = (0.05 * derivative + 0.2 * (error - before)) / 0.15;
        let wanted: f64 = 4.0 * error + integral + derivative;
        let u = wanted.min(2.0);
        assert!((found - u).abs() < 1e-6, "{found} for {u}");
        integral += 0.6 * error + 0.15 * (u - wanted);
        (before, y) = (error, u + (y - u) * (-0.1_f64).exp());
    }
}

#[test]
fn a_steady_state_has_no_error_unless_a_limit_holds() {
    for period in [json!(null), json!(0.1)] {
        for (max, level) in [(5.0, 3.0), (1.0, 2.0)] {
            let bench = Bench::signals(json!({
                "u": {"type": "pid", "input": "3 - y", "kp": 1, "ki": 2, "kd": 0.1, "filter": 0.1, "max": max, "period": period},
                "y": {"type": "transfer", "input": "u", "value": "2/(s + 1)"}}));
            assert_follows(&bench.run("simulate --stop 2 --from steady"), "y", 1e-7, |_| level);
        }
    }
}

#[test]
fn an_integral_alone_stops_at_its_limits() {
    for kp in [json!(null), json!(0)] {
        let bench = Bench::signals(json!({"u": {
            "type": "pid", "input": "1 - 2*step(t - 3) + 2*step(t - 7)", "kp": kp, "ki": 2, "min": -1, "max": 1}}));
        let exact = |t: f64| match t {
            ..3.0 => (2.0 * t).min(1.0),
            ..7.0 => (7.0 - 2.0 * t).max(-1.0),
            _ => (2.0 * t - 15.0).min(1.0),
        };
        assert_follows(&bench.run("simulate --stop 10"), "u", 1e-6, exact);
    }
}

fn loop_around_a_lag(keys: Value) -> Bench {
    let mut pid = json!({"type": "pid", "input": "r - y", "kp": 2, "ki": 3});
    pid.as_object_mut().unwrap().extend(keys.as_object().unwrap().clone());
    Bench::new(json!({"inputs": {"r": 1}, "signals": {"u": pid,
        "y": {"type": "transfer", "input": "u", "value": "1/(s + 1)"},
        "read": {"type": "sample", "input": "y", "period": 0.01}}}))
}

fn warns(reply: &Value, words: &str) -> bool {
    let says = |diagnostic: &Value| diagnostic["message"].as_str().unwrap().contains(words);
    let names = |diagnostic: &Value| diagnostic["elements"].as_array().unwrap().contains(&json!("u"));
    reply["diagnostics"].as_array().unwrap().iter().any(|diagnostic| says(diagnostic) && names(diagnostic))
}

#[test]
fn a_digital_controller_has_the_small_signals_of_a_continuous_one() {
    let cases = [
        (json!({"period": 0.01}), 0.0, 0.0),
        (json!({"period": 0.01, "kd": 0.1}), 0.1, 0.0),
        (json!({"period": 0.01, "kd": 0.1, "input": "r - read"}), 0.1, 0.0),
        (json!({"period": 0.01, "kd": 0.1, "filter": 0, "min": -50, "max": 50}), 0.1, 0.0),
        (json!({"period": 0.01, "kd": 0.1, "filter": 0.2, "max": 50, "initial": 4}), 0.1, 0.2),
    ];
    for (keys, kd, filter) in cases {
        let s = Complex64::new(0.0, 2.0);
        let open = (2.0 + 3.0 / s + kd * s / (filter * s + 1.0)) / (s + 1.0);
        for at in ["initial", "steady"] {
            let reply = loop_around_a_lag(keys.clone()).run(&format!("bode --input r --output y --omega 2 --at {at}"));
            assert!((numbers(&reply["magnitude"])[0] - (open / (1.0 + open)).norm()).abs() < 1e-9, "{keys}: {reply}");
            assert!(warns(&reply, "leaves out the sampling"), "{reply}");
        }
    }
    let reply = loop_around_a_lag(json!({"period": 0.01, "initial": 4})).run("linearize --at steady");
    assert!((reply["point"]["u.x1"].as_f64().unwrap() - 1.0).abs() < 1e-9, "{reply}");
}

#[test]
fn a_long_period_makes_the_loop_unstable() {
    let [slow, fast] = [2.0, 0.01].map(|period| loop_around_a_lag(json!({"period": period})));
    // With a = e^(−T), the poles in z have the product a + (1 − a)·(ki·T − kp), which is 3.59 at T = 2.
    assert_eq!(slow.run("linearize --at 1")["stability"], "unstable");
    assert_eq!(fast.run("linearize --at 1")["stability"], "asymptotic");
    // The continuous counterpart s² + 3·s + 3 has roots of size √3.
    let command = "tf --input r --output y --at steady";
    assert!(warns(&slow.run(command), "(|λ|·T = 3.4641)"));
    assert!(!warns(&fast.run(command), "|λ|·T"));
}

#[test]
fn small_signals_say_when_a_limit_holds() {
    for mut keys in [json!({}), json!({"period": 0.01}), json!({"period": 0.01, "kd": 0.1})] {
        for (max, gain) in [(0.5, 0.0), (50.0, 1.0)] {
            keys["max"] = json!(max);
            for at in ["initial", "steady"] {
                let reply = loop_around_a_lag(keys.clone()).run(&format!("tf --input r --output y --at {at}"));
                assert_eq!(reply["numeric"]["dc_gain"], gain, "{keys}: {reply}");
                assert_eq!(warns(&reply, "at its limit"), gain == 0.0, "{keys}: {reply}");
            }
        }
    }
}
