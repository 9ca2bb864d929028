//! Features that are narrow beside the run, or beside the time at which they come.

use halfarrow_model::diagnostic::Code;
use halfarrow_sim::{Settings, Solver};

use crate::{model, only, run, until};

/// The charge that a flow leaves in a capacitor.
#[track_caller]
fn charge(flow: &str, settings: &Settings) -> f64 {
    let run = run(&model(&format!("Q Sf {flow}; C C 1"), "Q>C", "", &["C.q"]), settings);
    assert_eq!(run.diagnostics, []);
    run.outputs[0].values[20]
}

#[test]
fn a_polynomial_is_right_however_late_it_comes() {
    for (power, start, solver) in
        [(2, 500.3, Solver::Auto), (4, 31.7, Solver::Auto), (4, 31.7, Solver::Rk45), (9, 900.0, Solver::Auto)]
    {
        // Wallis's integral of (1 − x²)ⁿ.
        let area = (1..=power).fold(0.02, |area, n| area * f64::from(2 * n) / f64::from(2 * n + 1));
        let found = charge(&format!("ramp(1-((t-{start})/0.01)^2)^{power}"), &Settings { solver, ..until(1000.0) });
        assert!((found / area - 1.0).abs() < 1e-6, "{found} for {area} with the power {power}");
    }
    let signals = "'signals': {'u': 'clamp((t-60)/0.1, 0, 1)'}";
    let cam = model("Q Sf 35*u^4-84*u^5+70*u^6-20*u^7; C C 1", "Q>C", signals, &["C.q"]);
    assert!((run(&cam, &until(61.0)).outputs[0].values[20] - 0.95).abs() < 1e-9);
}

#[test]
fn a_high_power_of_a_sine_loses_no_pulse() {
    for power in [12, 400, 50_000] {
        let mean = (1..=power / 2).fold(1.0, |mean, n| mean * f64::from(2 * n - 1) / f64::from(2 * n));
        let found = charge(&format!("sin(pi*t)^{power}"), &until(10.0));
        assert!((found / (10.0 * mean) - 1.0).abs() < 1e-5, "{found} for {} with the power {power}", 10.0 * mean);
    }
}

#[test]
fn a_diode_fills_an_empty_capacitor_from_any_step() {
    for (volts, start) in [(5.0, 0.0), (15.0, 0.5_f64)] {
        let elements = format!("V Se {volts}*step(t-{start}); loop 1; D R 'law': 'f = 1e-14*exp(e/0.026)'; C C 1e-3");
        let run = run(&model(&elements, "V>loop>D loop>C", "", &["D.e"]), &until(1.0));
        // exp(−e/Vt) rises at Is/(C·Vt) from next to nothing.
        let exact = -0.026 * (1e-14 * (1.0 - start) / (1e-3 * 0.026)).ln();
        assert_eq!(run.diagnostics, []);
        assert!((run.outputs[0].values[20] - exact).abs() < 1e-5, "{} for {exact}", run.outputs[0].values[20]);
    }
}

#[test]
fn a_long_run_of_a_fast_square_wave_is_made_and_a_hopeless_one_refused() {
    let filter = |period| {
        model(&format!("V Se square(t,{period},0.25); loop 1; R R 1; C C 0.01"), "V>loop>R loop>C", "", &["C.e"])
    };
    let long = run(&filter("1e-5"), &until(6.0));
    assert!(long.stats.discontinuities > 1_000_000);
    // The trough of the periodic solution.
    let trough = 0.25e-3_f64.exp_m1() / 1e-3_f64.exp_m1();
    assert!((long.outputs[0].values[20] - trough).abs() < 1e-8, "{:?}", long.diagnostics);
    let hopeless = run(&filter("1e-9"), &until(10.0));
    only(&hopeless.diagnostics, Code::Limit);
    assert!(hopeless.stats.accepted_steps < 10_000);
}

#[test]
fn a_rest_that_turns_unstable_after_rounding_has_made_it_exact_is_named() {
    let spring =
        model("F Se 1; v 1; m I 1; k C 1; b R 'law': 'e = (1 - t/300)*f + f^3'", "F>v>m v>k v>b", "", &["k.q"]);
    only(&run(&spring, &until(780.0)).diagnostics, Code::Approximate);
    assert_eq!(run(&spring, &until(290.0)).diagnostics, []);
}

#[test]
fn a_large_offset_does_not_change_a_small_motion() {
    let [near, far] = [0.0, 1e5].map(|offset| {
        let law = format!("'law': 'f = 1000*(e - {offset})*abs(e - {offset})'");
        let elements = format!("Q Sf 1e-3*sin(t); n 0; C C 'value': 1, 'initial': {{'e': {offset}}}; R R {law}");
        run(&model(&elements, "Q>n>C n>R", "", &["R.f"]), &until(30.0))
    });
    assert_eq!(far.diagnostics, []);
    for (near, far) in near.outputs[0].values.iter().zip(&far.outputs[0].values) {
        assert!((near - far).abs() < 1e-7, "{far} for {near}");
    }
}

#[test]
fn chaos_is_named_and_a_motion_that_settles_is_not() {
    let lorenz = |rho: f64| {
        let integrator = |input: &str| format!("{{'type': 'integrator', 'input': '{input}', 'initial': 1}}");
        let [x, y, z] = ["10*(y-x)", &format!("x*({rho}-z)-y"), "x*y-8*z/3"].map(integrator);
        let signals = format!("'signals': {{'x': {x}, 'y': {y}, 'z': {z}}}");
        run(&model("Q Sf x; R R 1", "Q>R", &signals, &["x"]), &until(60.0))
    };
    assert!(only(&lorenz(28.0).diagnostics, Code::Approximate).message.plain().contains("chaotic"));
    assert_eq!(lorenz(10.0).diagnostics, []);
}
