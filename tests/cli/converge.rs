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
        let (found, run) =
            (decay().run(&format!("converge {flags}")), decay().run(&format!("simulate {flags} --points 41")));
        let rows = numbers(&run["time"]).into_iter().zip(numbers(&run["values"]["x"]));
        let error = rows.map(|(t, x)| (x - (-t).exp()).abs()).fold(0.0, f64::max);
        let x = &found["outputs"]["x"];
        assert!((x["order"].as_f64().unwrap() - order).abs() < 0.06, "{solver}: {x}");
        assert!((x["error"].as_f64().unwrap() / error - 1.0).abs() < 0.05, "{solver}: {x}, and {error}");
        assert_eq!(found["converged"], error < 1e-4 * (1.0 - (-2_f64).exp()), "{solver}");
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
