//! `bode`, and the step response.

use std::f64::consts::{FRAC_PI_2, PI, SQRT_2, TAU};

use halfarrow_analysis::numeric::{Complex64, step_response};
use serde_json::{Value, json};

use super::{ask, assert_close, blocks, codes, function, graph, numbers};

fn bode(model: &Value, omegas: &[f64]) -> Value {
    let flags: String = omegas.iter().map(|omega| format!(" --omega {omega}")).collect();
    ask(model, &format!("bode --input u --output y{flags}"))
}

fn delay(input: &str, time: f64) -> Value {
    json!({"type": "delay", "input": input, "time": time})
}

#[test]
fn the_phase_at_one_frequency_is_unwrapped_from_zero() {
    let lag = 100_f64.atan().to_degrees();
    for (text, phase) in [
        ("1/(s + 1)^7", -7.0 * lag),
        ("(1 - s)^2/(1 + s)^2", -4.0 * lag),
        ("1/s^3", -270.0),
        ("-1/(s + 1)", 180.0 - lag),
        ("1/(s - 1)", lag - 180.0),
        ("1/((s^2 + 1)*(s^2 + 4))", -360.0),
    ] {
        assert_close(&bode(&function(text), &[100.0])["phase"], &[phase]);
    }
}

#[test]
fn a_capacitor_across_a_source_differentiates() {
    let reply =
        ask(&graph("u Se; n 0; C C 2; R R 0.5", "u>n>C n>R"), "bode --input u --output u.f --omega 0.5Hz --omega 1");
    assert_close(&reply["omega"], &[PI, 1.0]);
    assert_close(&json!([reply["magnitude"][1], reply["phase"][1]]), &[2.0 * SQRT_2, 45.0]);
}

#[test]
fn the_default_range_covers_the_roots_and_resolves_a_sharp_peak() {
    let reply = bode(&function("(s + 1000)/(1000*(s^2 + 0.00014*s + 49))"), &[]);
    let omega = numbers(&reply["omega"]);
    assert!(omega.is_sorted() && omega[0] <= 0.7 && omega[omega.len() - 1] >= 1e4 && omega.len() < 1000);
    let peak = 1.0_f64.hypot(0.007) / (0.00014 * 7.0);
    assert_close(
        &json!([numbers(&reply["magnitude"]).into_iter().fold(0.0, f64::max), reply["peak"]["magnitude"]]),
        &[peak; 2],
    );
    assert!(numbers(&reply["phase"]).windows(2).all(|pair| (pair[0] - pair[1]).abs() < 10.0));
}

#[test]
fn margins_and_bandwidths_have_their_closed_forms() {
    let reply = bode(&function("4/(s + 1)^3"), &[1.0]);
    let crossing = (16_f64.cbrt() - 1.0).sqrt();
    assert_close(&json!([reply["gain_margin"]["ratio"], reply["gain_margin"]["omega"]]), &[2.0, 3_f64.sqrt()]);
    let margin = json!([reply["phase_margin"]["degrees"], reply["phase_margin"]["omega"]]);
    assert_close(&margin, &[180.0 - 3.0 * crossing.atan().to_degrees(), crossing]);
    assert_close(&reply["bandwidth"], &[(2_f64.cbrt() - 1.0).sqrt()]);

    let band_pass = bode(&function("s/(s^2 + 3*s + 4)"), &[1.0]);
    assert_close(&json!([band_pass["band"], band_pass["bandwidth"]]), &[1.0, 4.0, 3.0]);
    assert_eq!([&band_pass["gain_margin"], &band_pass["phase_margin"]], [&Value::Null; 2]);
    // The crossing is far from the only corner.
    assert_close(&bode(&function("1e9/(s + 1)"), &[1.0])["phase_margin"]["omega"], &[1e9]);
    assert_close(&bode(&function("16/(s + 1)^3"), &[1.0])["gain_margin"]["ratio"], &[0.5]);
}

#[test]
fn a_delay_in_series_has_its_exact_phase() {
    let reply = bode(&blocks(json!({"late": delay("u", 0.5), "y": {"type": "integrator", "input": "late"}})), &[1e6]);
    assert_close(&json!([reply["magnitude"], reply["phase"]]), &[1e-6, -90.0 - 5e5_f64.to_degrees()]);
    assert_close(
        &json!([reply["gain_margin"]["ratio"], reply["phase_margin"]["degrees"]]),
        &[PI, (FRAC_PI_2 - 0.5).to_degrees()],
    );
}

#[test]
fn a_delay_in_a_loop_has_its_exact_phase() {
    // y/u = exp(−s)/(s + 2 + exp(−s)), and on the axis the denominator stays in the right half-plane.
    let lag = json!({"type": "transfer", "input": "late", "value": "1/(s + 2)"});
    let omegas = [300.0, 1e-4, 0.5, 7.0];
    let reply = bode(&blocks(json!({"late": delay("u - y", 1.0), "y": lag})), &omegas);
    let bottom = |omega: f64| Complex64::new(2.0, omega) + Complex64::from_polar(1.0, -omega);
    assert_close(&reply["magnitude"], &omegas.map(|omega| 1.0 / bottom(omega).norm()));
    assert_close(&reply["phase"], &omegas.map(|omega| (-omega - bottom(omega).arg()).to_degrees()));
    assert_close(&reply["dc_gain"], &[1.0 / 3.0]);
    assert_eq!(codes(&reply), [""; 0]);
}

#[test]
fn a_delay_carries_the_slope_of_what_it_delays() {
    let mut model = blocks(json!({"y": delay("u^2", 2.0)}));
    model["inputs"]["u"] = json!("3");
    let reply = ask(&model, "bode --input u --output y --omega 5 --at steady");
    assert_close(&json!([reply["magnitude"], reply["phase"]]), &[6.0, -10_f64.to_degrees()]);
}

#[test]
fn a_delay_that_feeds_itself_is_a_comb() {
    // 1/(1 − exp(−jω)) = exp(jω/2)/(2j·sin(ω/2)), and it steps back by 180° at each pole.
    let reply = bode(&blocks(json!({"late": delay("y", 1.0), "y": "u + late"})), &[1.0, 1.0 + 2.0 * TAU]);
    assert_close(&reply["magnitude"], &[0.5 / 0.5_f64.sin(); 2]);
    assert_close(&reply["phase"], &[0.5_f64.to_degrees() - 90.0; 2]);
}

#[test]
fn an_echo_s_phase_steps_at_each_of_its_zeros() {
    // 1 + exp(−jω) = 2·cos(ω/2)·exp(−jω/2)
    let reply = bode(&blocks(json!({"late": delay("u", 1.0), "y": "u + late"})), &[1.0 + 3.0 * TAU]);
    assert_close(&json!([reply["magnitude"], reply["phase"]]), &[2.0 * 0.5_f64.cos(), -0.5_f64.to_degrees()]);
}

#[test]
fn step_responses_have_their_closed_forms() {
    type Form = fn(f64) -> f64;
    let forms: [(&str, Form); 5] = [
        ("1/(s + 1)^3", |t| 1.0 - (-t).exp() * (1.0 + t + t * t / 2.0)),
        ("2/(s^2 + 2*s + 2)", |t| 1.0 - (-t).exp() * (t.cos() + t.sin())),
        ("-3/s^2", |t| -1.5 * t * t),
        ("2*s^2/(s^2 + 1)^2", |t| t * t.sin()),
        ("s/(s - 1)", f64::exp),
    ];
    for (text, form) in forms {
        let model = halfarrow_model::parse_model(&function(text).to_string()).0.unwrap();
        let analysis = halfarrow_core::analyse(&model, &["y".into()]);
        let found = halfarrow_analysis::transfer::transfer_function(
            &analysis.graph,
            &analysis.system.as_ref().unwrap().into(),
            "u",
            "y",
        );
        let step = step_response(&found.unwrap().numeric.unwrap()).unwrap();
        assert!(step.time[step.time.len() - 1] > 3.9, "{text}");
        for (&time, value) in step.time.iter().zip(step.values) {
            assert!((value - form(time)).abs() < 1e-7 * form(time).abs().max(1.0), "{text}: {value} at {time}");
        }
    }
}

#[test]
fn a_gear_with_no_loss_has_a_response() {
    let mut model = graph("u Se 1; gear gear; shaft 1; J I 2; b R 6", "u>gear>shaft>J shaft>b");
    (model["elements"]["gear"]["set"], model["signals"]) = (json!({"n": 5}), json!({"y": "shaft.f"}));
    assert_close(&bode(&model, &[4.0])["magnitude"], &[5.0 / 10.0]);
}
