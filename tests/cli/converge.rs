//! `converge`, against the errors that closed forms give.

use serde_json::json;

use crate::blocks::{Bench, numbers};

fn decay() -> Bench {
    Bench::signals(json!({"x": {"type": "integrator", "input": "-x", "initial": 1}, "fixed": 3}))
}

#[test]
fn each_fixed_step_method_shows_its_order_and_its_error() {
    for (solver, order) in [("euler", 1.0), ("backward-euler", 1.0), ("trapezoid", 2.0), ("rk4", 4.0)] {
        let flags = format!("--stop 2 --solver {solver} --step 0.05");
        let found = decay().run(&format!("converge {flags}"));
        let run = decay().run(&format!("simulate {flags} --points 41"));
        let [error, between_steps] = [run, decay().run(&format!("simulate {flags}"))].map(|run| {
            let rows = numbers(&run["time"]).into_iter().zip(numbers(&run["values"]["x"]));
            rows.map(|(t, x)| (x - (-t).exp()).abs()).fold(0.0, f64::max)
        });
        let x = &found["outputs"]["x"];
        assert!((x["order"].as_f64().unwrap() - order).abs() < 0.06, "{solver}: {x}");
        assert!((x["error"].as_f64().unwrap() / error - 1.0).abs() < 0.05, "{solver}: {x}, and {error}");
        assert_eq!(found["converged"], between_steps < 1e-4 * (1.0 - (-2_f64).exp()), "{solver}");
        assert_eq!((&found["runs"][2]["step"], &found["outputs"]["fixed"]["order"]), (&json!(0.0125), &json!(null)));
    }
}

#[test]
fn tolerances_tighten_and_chaos_is_not_called_converged() {
    let found = decay().run("converge --stop 2");
    assert_eq!((&found["converged"], &found["runs"][2]["rtol"]), (&json!(true), &json!(1e-9)));
    let rate = |input: &str| json!({"type": "integrator", "input": input, "initial": 1});
    let lorenz =
        Bench::signals(json!({"x": rate("10*(y - x)"), "y": rate("x*(28 - z) - y"), "z": rate("x*y - 8*z/3")}));
    assert_eq!(lorenz.run("converge --stop 50")["converged"], false);
}

#[test]
fn a_tolerance_that_cannot_be_tightened_is_refused() {
    let (status, reply) = crate::product::run("dc-motor".as_ref(), &["converge", "--rtol", "1e-13"]).unwrap();
    assert_eq!((status, &reply["diagnostics"][0]["code"]), (1, &json!("limit")));
}

#[test]
fn a_pulse_that_all_three_fixed_steps_pass_over_is_not_called_converged() {
    let bench = Bench::signals(json!({"x": {"type": "integrator", "input": "1 + exp(-((t - 1.06)/0.01)^2)"}}));
    let found = bench.run("converge --stop 2 --solver euler --step 0.5");
    let x = &found["outputs"]["x"];
    let area = 0.01 * std::f64::consts::PI.sqrt();
    assert!(numbers(&x["changes"]).iter().all(|&change| change < 1e-12), "{x}");
    assert!((x["error"].as_f64().unwrap() / area - 1.0).abs() < 1e-3, "{x}");
    assert_eq!(found["converged"], false);
}

#[test]
fn an_error_between_the_rows_counts() {
    let bench = Bench::signals(json!({"x": {"type": "integrator", "input": "-1e4*x", "initial": 1}}));
    let found = bench.run("converge --stop 10 --solver bdf --rtol 1e-2 --points 3");
    assert!(numbers(&found["outputs"]["x"]["changes"]).iter().all(|&change| change < 1e-6), "{found}");
    assert_eq!(found["converged"], false);
    assert_eq!(bench.run("converge --stop 10 --points 3")["converged"], true);
}

#[test]
fn steps_that_a_cap_sets_are_refined_too() {
    let found = decay().run("converge --stop 2 --solver rk45 --max-step 0.01");
    let steps = [0, 1, 2].map(|run| found["runs"][run]["stats"]["accepted_steps"].as_f64().unwrap());
    assert!(steps[1] > 1.9 * steps[0] && steps[2] > 1.9 * steps[1], "{steps:?}");
    assert_eq!(found["converged"], true);
}

#[test]
fn events_must_agree_though_no_output_shows_them() {
    // x = 1 − exp(−t) reaches 0.86 at t = 1.97, and Euler's method takes it to 0.8715 by t = 2, where it is 0.8647.
    let bench = |level: f64| {
        Bench::new(json!({"signals": {"x": {"type": "integrator", "input": "1 - x"}, "fixed": 3,
                "seen": {"type": "mode", "initial": 0}},
            "events": {"full": {"when": format!("x > {level}"), "set": {"seen": "1"}}}}))
    };
    for (level, doubt) in [(0.87, "how many events"), (0.86, "`full` fires at")] {
        let found = bench(level).run("converge --stop 2 --solver euler --step 0.05 --output fixed");
        assert!(found["converged"] == false && found["doubts"][0].as_str().unwrap().contains(doubt), "{found}");
    }
    assert_eq!(bench(0.86).run("converge --stop 2")["converged"], true);
}

#[test]
fn an_unstable_step_or_mere_rounding_is_not_called_converged() {
    let bench = Bench::signals(json!({"x": {"type": "integrator", "input": "-100*x"}}));
    let found = bench.run("converge --stop 1 --solver euler --step 0.1");
    assert!(found["converged"] == false && found["doubts"][0].as_str().unwrap().contains("unstable"), "{found}");
    assert_eq!(decay().run("converge --stop 2 --output sin(x)^2+cos(x)^2-1")["converged"], false);
}
