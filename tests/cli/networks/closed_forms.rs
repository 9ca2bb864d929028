//! The judge, judged: networks whose answers are known.

use std::f64::consts::{PI, TAU};

use serde_json::{Map, json};

use super::laws::{Law, Waveform};
use super::network::{Branch, GROUND, Network, Part};
use super::reference::{Output, reference};
use super::{ROWS, compare};

/// One second of a single loop.
fn series(parts: Vec<Part>) -> Vec<Output> {
    let branches = vec![Branch { from: GROUND, to: GROUND, parts, is_balanced: false }];
    let network =
        Network { stop: 1.0, typical_effort: 1.0, typical_flow: 1.0, nodes: 0, branches, balanced_nodes: Vec::new() };
    reference(&network).unwrap()
}

/// The reference is to be a hundred times as good as the product must be.
fn assert_follows(outputs: &[Output], name: &str, exact: impl Fn(f64) -> f64) {
    let output = outputs.iter().find(|output| output.name == name).unwrap();
    let exact = Vec::from_iter((0..ROWS).map(|row| exact(row as f64 / (ROWS - 1) as f64)));
    let (row, excess) = output.worst_row(&exact);
    assert!(excess < 0.01, "{name} at row {row} is {}, not {}", output.values[row], exact[row]);
}

fn capacitor(initial: f64) -> Part {
    Part::Capacitor { law: Law::Linear(1.0), initial }
}

#[test]
fn a_capacitor_empties_through_an_exponential_diode() {
    let (saturation, thermal) = (1e-12, 0.025);
    let outputs = series(vec![capacitor(-0.8), Part::Conductor(Law::Shockley { saturation, thermal, leak: 0.0 })]);
    let exponent = |time: f64| -saturation * time / thermal;
    let charge = |time| thermal * ((exponent(time) - 0.8 / thermal).exp() - exponent(time).exp_m1()).ln();
    assert_follows(&outputs, "C0.q", charge);
}

#[test]
fn a_narrow_pulse_leaves_its_area() {
    let (centre, width) = (0.4567, 1e-6);
    let source = Part::EffortSource(vec![Waveform::Gaussian { height: 1e6, centre, width }]);
    let outputs = series(vec![source, Part::Resistor(Law::Linear(1.0)), capacitor(0.0)]);
    assert_follows(&outputs, "C0.q", |time| if time < centre { 0.0 } else { PI.sqrt() * (centre - time).exp() });
}

#[test]
fn a_mass_bounces_off_a_thin_barrier() {
    let law = Law::Barrier { slope: 1e-9, energy: 10.0, centre: 0.505, width: 1e-4 };
    let outputs =
        series(vec![Part::Inductor { law: Law::Linear(1.0), initial: 1.0 }, Part::Capacitor { law, initial: 0.0 }]);
    assert_follows(&outputs, "L0.p", |time| if time < 0.505 { 1.0 } else { -1.0 });
}

#[test]
fn a_diode_passes_half_a_wave_and_a_run_that_is_slightly_out_fails() {
    let source = Part::EffortSource(vec![Waveform::Sine { height: 2.0, frequency: 3.0, thirds: 0 }]);
    let outputs = series(vec![source, Part::Diode { drop: 0.7, on: 0.5, off: 1e5 }]);
    let flow = |time: f64| {
        let effort = 2.0 * (3.0 * TAU * time).sin();
        effort / 1e5 + (effort - 0.7).max(0.0) / 0.5
    };
    assert_follows(&outputs, "b0.f", flow);
    let reply = |factor: f64| {
        let column = |output: &Output| output.values.iter().map(|value| value * factor).collect();
        json!({"values": Map::from_iter(outputs.iter().map(|output| (output.name.clone(), column(output))))})
    };
    assert!(compare(&reply(1.0 + 5e-7), &outputs).is_ok());
    assert!(compare(&reply(1.0 + 2e-6), &outputs).is_err());
}
