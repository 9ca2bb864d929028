//! Measures with windows, targets and bands.

use serde_json::{Value, json};

use super::{Lab, assert_near};

/// That of [`Lab::rc`].
fn charge(t: f64) -> f64 {
    10.0 * (1.0 - (-t / 2.0).exp())
}

#[test]
fn each_measure_keeps_to_its_window_with_every_solver() {
    let area = 20.0 - 2.0 * (charge(4.0) - charge(2.0));
    for flags in ["--stop 30", "--stop 30 --solver rk45", "--stop 30 --solver radau", ""] {
        Lab::rc().assert_measures(
            flags,
            1e-6,
            &[
                ("integral(C.e,from=2,to=4)", area),
                ("mean(C.e,from=2000[ms],to=4s)", area / 2.0),
                ("ripple(C.e,from=2,to=4)", charge(4.0) - charge(2.0)),
                ("min(C.e,from=3)", charge(3.0)),
                ("final(C.e,to=R*C)", charge(2.0)),
                ("rms(R.e,to=2)", (50.0 * (1.0 - (-2_f64).exp())).sqrt()),
            ],
        );
    }
}

#[test]
fn a_jump_at_the_start_of_a_window_is_within_it_and_one_at_its_end_is_not() {
    let lab = Lab::signals(json!({
        "u": "step(t - 0.3) + 2*step(t - 20.7)", "y": {"type": "transfer", "input": "u", "value": "(2*s + 1)/(s + 1)"},
    }));
    // After each step, y overshoots by the whole step and decays.
    lab.assert_measures(
        "--stop 50",
        1e-6,
        &[
            ("min(u,from=0.3,to=20.7)", 1.0),
            ("max(u,from=0.3,to=20.7)", 1.0),
            ("overshoot(y,from=20.7)", 1.0),
            ("settling_time(y,from=20.7,band=5%)", 20_f64.ln()),
            ("settling_time(y,to=20.7)", 0.3 + 50_f64.ln()),
            ("overshoot(y,to=20.7,target=u)", 1.0),
        ],
    );
}

#[test]
fn an_impulse_counts_only_in_the_window_that_holds_it() {
    let lab = Lab::new(json!({
        "elements": {"V": {"type": "Se", "value": "step(t - 1) + 3*step(t - 2)"}, "C": {"type": "C", "value": 2}},
        "bonds": [["V", "C"]],
    }));
    lab.assert_measures("--stop 3", 1e-9, &[("integral(C.f,from=1,to=2)", 2.0), ("integral(C.f,from=2)", 6.0)]);
}

#[test]
fn a_target_takes_the_place_of_the_final_value() {
    Lab::rc().assert_measures(
        "--stop 30",
        1e-6,
        &[
            ("overshoot(C.e,target=8V)", charge(30.0) / 8.0 - 1.0),
            ("overshoot(C.e,target=12)", 0.0),
            ("rise_time(C.e,target=5)", 2.0 * (0.95_f64 / 0.55).ln()),
            ("settling_time(C.e,target=V,band=0.05)", 2.0 * 20_f64.ln()),
        ],
    );
    let missed = Lab::rc()
        .json(0, "simulate --stop 30 --measure rise_time(C.e,target=12) --measure settling_time(C.e,target=11)");
    assert_eq!(
        missed["measures"],
        json!({"rise_time(C.e,target=12)": Value::Null, "settling_time(C.e,target=11)": Value::Null})
    );
}

#[test]
fn a_window_follows_the_values_of_a_sweep_and_moves_no_other_measure() {
    let reply = Lab::rc().json(
        0,
        "sweep --vary R=1000,9000 --measure final(C.e,to=R*C) --measure mean(C.e) --measure max(C.e,from=500)",
    );
    let alone = Lab::rc().json(0, "sweep --vary R=1000,9000 --measure mean(C.e)");
    for run in 0..2 {
        assert_near(&reply["runs"][run]["measures"]["final(C.e,to=R*C)"], charge(2.0), 1e-6);
        assert_near(&reply["runs"][run]["measures"]["max(C.e,from=500)"], 10.0, 1e-6);
        assert_eq!(reply["runs"][run]["measures"]["mean(C.e)"], alone["runs"][run]["measures"]["mean(C.e)"]);
    }
}

#[test]
fn faulty_options_are_refused() {
    for (status, measure, cause) in [
        (1, "mean(C.e,from=4,to=2)", "holds no part of a run"),
        (1, "mean(C.e,to=11)", "its window ends at 11 s, and the run ends at 10 s"),
        (1, "mean(C.e,from=10)", "its window begins at 10 s"),
        (1, "mean(C.e,from=t)", "may read only parameters"),
        (1, "mean(C.e,from=R)", "measures something else"),
        (1, "overshoot(C.e,target=5A)", "`C.e` is in V"),
        (1, "settling_time(C.e,band=5)", "between 0 and 1"),
        (2, "mean(C.e,from=2V)", "is not a time"),
        (2, "mean(C.e,target=2)", "has no option `target`"),
        (2, "mean(C.e,to=1,to=2)", "second time"),
        (2, "mean(C.e,2)", "An option has a name"),
    ] {
        Lab::rc().refuses(status, &format!("simulate --stop 10 --measure {measure}"), cause);
    }
}
