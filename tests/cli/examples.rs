//! The figure that each example's notes give, against a closed form.

use std::f64::consts::{PI, TAU};
use std::path::Path;

use crate::product::{items, succeed};

fn overshoot(damping: f64) -> f64 {
    (-PI * damping / (1.0 - damping * damping).sqrt()).exp()
}

/// By example: a measure, the flags of its run, and its value.
fn figures() -> Vec<(&'static str, &'static str, String, f64)> {
    let stop = |time: f64| format!("--stop {time}");
    let speaker = {
        let omega = TAU * 50.0;
        let reactance = omega * 0.015 - 1.0 / (omega * 0.7e-3);
        4.0 * 7.0
            / omega
            / (6.0 * 1.5 - omega * 0.6e-3 * reactance + 49.0).hypot(6.0 * reactance + omega * 0.6e-3 * 1.5)
    };
    let bridge = {
        let open = 10.0 * (353.5 / 703.5 - 0.5);
        let inner = 175.0 + 350.0 * 353.5 / 703.5;
        open * 1e4 / (1e4 + inner)
    };
    let cooling = |kelvin: f64| {
        let rate = 0.8 * 5.670_374_419e-8 * 0.0125 / 450.0;
        (((kelvin + 300.0) / (kelvin - 300.0)).ln() + 2.0 * (kelvin / 300.0).atan()) / (4.0 * rate * 300_f64.powi(3))
    };
    // Saturated all the way, the table ends up on a ramp that lags by the sum of the time constants.
    let impact = {
        let push = 0.1 * TAU / 0.01;
        let mass = 10.0 + 4e-5 * (TAU / 0.01).powi(2);
        let drag = 2.0 * 50.0 + push * push;
        0.1 * drag / (24.0 * push) + (2.0 * mass + 2e-3 * 50.0) / drag
    };
    vec![
        ("mass-spring-damper", "max(x)", String::new(), 0.2 * (1.0 + overshoot(0.6))),
        ("series-rlc", "max(vC)", String::new(), 5.0 * (1.0 + overshoot(0.2))),
        ("dc-motor", "final(speed)", stop(10.0), 0.12 / 0.1001),
        ("quarter-car", "final(body.q)", stop(10.0), 0.05),
        ("loudspeaker", "max(excursion*step(t - 0.2[s]))", stop(0.25), speaker),
        ("geared-inertias", "final(speed)", stop(1.0), 4.0 * (1.0 - (-1.0_f64).exp())),
        ("wheatstone-bridge", "max(abs(reading))", String::new(), bridge),
        ("draining-tank", "final(level)", stop(5000.0), (0.5e-3 / (0.62 * 5e-4_f64)).powi(2) / (2.0 * 9.81)),
        ("pendulum", "max(pivot.f)", "--set b=0 --stop 2".into(), (3.0 * 9.81 / 0.5_f64).sqrt()),
        ("solenoid", "final(x)", stop(0.5), 0.003),
        ("bouncing-ball", "max(height*step(t - 0.5[s]))", String::new(), 0.64),
        // The first heating to 30 K, then three whole cycles, and then half of the next cooling.
        ("thermostat", "final(temperature - Ta)", stop(20.0 * (2.5_f64.ln() + 6.5 * 1.5_f64.ln())), 600_f64.sqrt()),
        ("radiative-cooling", "final(temperature)", stop(cooling(600.0) - cooling(1200.0)), 600.0),
        ("geared-drive", "final(speed)", String::new(), -10.8 / 0.92),
        ("hydraulic-cylinder", "final(pressure)", String::new(), 105e5),
        ("pneumatic-chamber", "final(x)", String::new(), 1e-3 * (6e5 - 101_325.0) / 1e4),
        ("buck", "mean(v)", "--from periodic --stop 1e-5".into(), 0.3 * 24.0),
        ("boost", "integral(L.e*(L.e > 0))", "--from periodic --stop 1e-5".into(), 0.6 * 100e-6),
        ("three-phase-rectifier", "mean(v)", String::new(), 3.0 * 3_f64.sqrt() / PI * 325.0),
        // The momentum at the load, after locking at 150 and 37.5 rad/s, over the inertia there.
        ("clutch", "final(load.f)", String::new(), (2.0 * 0.2 * 150.0 + 3.2 * 37.5) / (4.0 * 0.2 + 3.2)),
        ("stick-slip", "max(x)", String::new(), 0.04 + 0.02_f64.hypot(0.01)),
        // Over one cycle, the mean flow is half of that which slams the valve.
        ("hydraulic-ram", "mean(delivery.f)", stop(1e4 / 9810.0 * (0.5 + 0.125)), 1e-3 / 5.0),
        ("servo-axis", "integral(x < limit)", String::new(), impact),
        ("conveyor", "final(torque)", String::new(), 100.0 * 0.1),
        ("belt-stage", "final(x)", "--set cycle=4 --stop 1.9".into(), 0.1),
    ]
}

#[test]
fn every_example_has_its_key_figure_and_passes_the_audit() {
    let figures = figures();
    assert_eq!(figures.len(), halfarrow_model::examples::all().len());
    for (name, measure, flags, expected) in figures {
        let words = Vec::from_iter(["simulate", "--measure", measure].into_iter().chain(flags.split_whitespace()));
        let found = succeed(Path::new(name), &words).unwrap()["measures"][measure].as_f64().unwrap();
        assert!((found / expected - 1.0).abs() < 1e-5, "{name}: {found} for {expected}");
        assert_eq!(succeed(Path::new(name), &["energy"]).unwrap()["balanced"], true, "{name}");
    }
}

#[test]
fn the_tank_is_linearised_about_its_steady_level() {
    // The time constant is twice the volume over the flow.
    let level = (0.5e-3 / (0.62 * 5e-4_f64)).powi(2) / (2.0 * 9.81);
    let reply = succeed(Path::new("draining-tank"), &["linearize", "--at", "steady", "--set", "Q=0.5 L/s"]).unwrap();
    let pole = items(&items(&reply["A"])[0])[0].as_f64().unwrap();
    assert!((pole * 2.0 * 0.2 * level / 0.5e-3 + 1.0).abs() < 1e-6, "{pole}");
}

#[test]
fn the_audit_adds_up_each_instance() {
    // At rest against the stop, with the oil and the stop both compressed by 105 bar.
    let reply = succeed(Path::new("hydraulic-cylinder"), &["energy"]).unwrap();
    for (name, expected) in [("oil", 2e-3 * 105e5_f64.powi(2) / 2.8e9), ("end", (105e5 * 2e-3_f64).powi(2) / 2e8)] {
        assert!((reply["components"][name]["stored"].as_f64().unwrap() / expected - 1.0).abs() < 1e-5, "{name}");
    }
    assert_eq!(reply["components"]["relief"]["dissipated"], reply["elements"]["relief.seat"]["energy"]);
}

#[test]
fn the_manuals_component_runs() {
    let page = include_str!("../../docs/components.md");
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, page.split("```json").nth(1).unwrap().split("```").next().unwrap()).unwrap();
    let reply =
        succeed(file.path(), &["simulate", "--measure", "integral(5[V] - second.v)", "--stop", "0.05"]).unwrap();
    // Elmore's delay: R1·(C1 + C2) + R2·C2.
    let delay = reply["measures"]["integral(5[V] - second.v)"].as_f64().unwrap() / 5.0;
    assert!((delay / 2.1e-3 - 1.0).abs() < 1e-5, "{delay}");
}

#[test]
fn a_sensor_closes_a_loop_of_small_signals_unless_it_rounds() {
    let text = r#"{"halfarrow": 1, "inputs": {"r": 0}, "bonds": [["F", "b"]], "elements": {"b": {"type": "R", "value": 1},
        "F": {"type": "Se", "value": "3*(r - meter.y)"}, "meter": {"type": "sensor", "set": {"u": "b.f", "tau": 2}}}}"#;
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    for (resolution, pole, warns) in [("meter.resolution=0", -2.0, false), ("meter.resolution=0.1", -0.5, true)] {
        let reply = succeed(file.path(), &["linearize", "--set", resolution]).unwrap();
        assert_eq!(
            (reply["A"][0][0].as_f64(), reply["diagnostics"].to_string().contains("staircase")),
            (Some(pole), warns)
        );
    }
}

#[test]
fn a_converter_with_no_stop_time_runs_until_it_has_settled() {
    let mut model: serde_json::Value = serde_json::from_str(include_str!("../../examples/buck.bg.json")).unwrap();
    model["simulation"] = serde_json::json!({});
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, model.to_string()).unwrap();
    let reply = succeed(file.path(), &["simulate", "--points", "2"]).unwrap();
    // Its transient has the time constant 2·R·C = 0.6 ms.
    let stop = reply["time"][1].as_f64().unwrap();
    assert!((2e-3..2e-2).contains(&stop) && items(&reply["diagnostics"]).is_empty(), "{reply}");
}

#[test]
fn code_is_refused_by_name_for_a_switch_and_for_a_law_that_sticks() {
    let sliding = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases/switches/sliding-to-a-halt.bg.json");
    for model in [Path::new("buck"), &sliding] {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("model.py").display().to_string();
        let (status, reply) = crate::product::run(model, &["export", "--to", "python", "-o", &file]).unwrap();
        let fault = &reply["diagnostics"][0];
        assert!(status == 1 && fault["code"] == "unsupported" && !items(&fault["elements"]).is_empty(), "{reply}");
    }
}
