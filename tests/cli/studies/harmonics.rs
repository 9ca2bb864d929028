//! Harmonics, against Fourier series.

use std::f64::consts::{FRAC_PI_2, PI, TAU};

use serde_json::json;

use super::Lab;

#[test]
fn a_square_wave_and_its_filtered_form_at_the_models_own_fundamental() {
    let lab = Lab::signals(json!({
        "u": "2*square(t, 0.02, 0.5) - 1", "y": {"type": "transfer", "input": "u", "value": "1/(0.01*s + 1)"},
    }));
    let lag = |n: f64| n * TAU * 50.0 * 0.01;
    for flags in ["--stop 0.4137", "--from periodic --stop 0.02", "--stop 0.4 --solver rk45", ""] {
        lab.assert_measures(
            flags,
            2e-6,
            &[
                ("harmonic(u)", 4.0 / PI),
                ("harmonic(u,n=2)", 0.0),
                ("harmonic(u,999)", 4.0 / PI / 999.0),
                ("thd(u)", (PI * PI / 8.0 - 1.0).sqrt()),
                ("thd(u,n=5)", (1.0 / 9.0 + 1.0 / 25.0_f64).sqrt()),
                ("harmonic(y,3)", 4.0 / PI / 3.0 / lag(3.0).hypot(1.0)),
                ("phase(y,3)", -lag(3.0).atan()),
            ],
        );
    }
}

#[test]
fn a_given_fundamental_a_window_and_a_very_small_distortion() {
    let lab = Lab::signals(json!({"y": "5 + cos(2*pi*60*t) + 1e-5*sin(2*pi*180*t - 1) + 9*step(t - 0.2)"}));
    lab.assert_measures(
        "--stop 0.3",
        1e-3,
        &[
            ("thd(y,fundamental=60Hz,from=0.01,to=0.15)", 1e-5),
            ("phase(y,3,period=1/60,to=0.19)", -1.0),
            ("phase(y,fundamental=3600rpm)", FRAC_PI_2),
        ],
    );
}

#[test]
fn what_does_not_repeat_is_said() {
    let lab = Lab::signals(json!({"y": {"type": "transfer", "input": "sin(t)", "value": "1/(20*s + 1)"}}));
    lab.refuses(0, "simulate --stop 20 --measure thd(y)", "does not yet repeat");
    lab.refuses(1, "simulate --stop 6 --measure thd(y)", "needs a whole period");
    lab.refuses(2, "simulate --measure thd(y,fundamental=50)", "with its unit");
    Lab::rc().refuses(1, "simulate --measure harmonic(C.e)", "needs a fundamental");
    Lab::signals(json!({"y": "sin(t)"})).refuses(1, "simulate --stop 20 --measure phase(y,2)", "no such harmonic");
}
