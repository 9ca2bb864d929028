use std::f64::consts::PI;

use halfarrow_core::Analysis;
use halfarrow_model::diagnostic::Code;
use halfarrow_sim::{Settings, Solver};

use crate::{assert_follows, model, only, run, until};

fn ball(restitution: f64, floor: f64) -> Analysis {
    let rest = format!(
        "'signals': {{'y': {{'type': 'integrator', 'input': 'm.f', 'initial': {}}}}},
         'events': {{'bounce': {{'when': 'y < {floor}', 'set': {{'m.p': '-{restitution}*m.p'}}}}}}",
        floor + 1.0
    );
    model("weight Se -2; m I 1", "weight>m", &rest, &["y"])
}

/// Its displacement is sin(t).
fn swing(rest: &str) -> Analysis {
    model("body 1; m I 'value': 1, 'initial': {'f': 1}; k C 1", "body>m body>k", rest, &["k.q"])
}

#[test]
fn a_ball_never_ends_below_the_floor() {
    for (restitution, floor) in [(0.8, 0.0), (0.8, 5.0), (0.05, 0.0), (0.0, 1.0)] {
        for solver in [Solver::Auto, Solver::Bdf, Solver::Rk4] {
            let run = run(&ball(restitution, floor), &Settings { solver, step: Some(0.03), ..until(20.0) });
            assert_eq!(only(&run.diagnostics, Code::Chatter).elements, ["bounce"]);
            assert!(run.outputs[0].values.iter().all(|height| height - floor > -1e-6));
            let last = run.events.last().unwrap().time;
            let rest = (1.0 + restitution) / (1.0 - restitution);
            assert!((last / rest - 1.0).abs() < 1e-3, "{last} for {rest} by {solver:?}");
        }
    }
}

#[test]
fn a_fixed_step_is_split_at_an_event_unless_told_otherwise() {
    for (locate_events, time) in [(true, 1.0), (false, 1.2)] {
        let run = run(&ball(0.8, 0.0), &Settings { solver: Solver::Rk4, step: Some(0.3), locate_events, ..until(3.0) });
        assert_eq!(run.diagnostics, []);
        assert!((run.events[0].time - time).abs() < 1e-12, "{:?}", run.events);
    }
}

#[test]
fn a_grazing_guard_is_caught() {
    let run = run(&swing("'events': {'top': {'when': 'k.q > 0.99999'}}"), &Settings { rtol: 1e-9, ..until(60.0) });
    assert_eq!(run.events.len(), 10);
    for (cycle, firing) in (0..).zip(&run.events) {
        assert!((firing.time - 0.99999_f64.asin() - 2.0 * PI * f64::from(cycle)).abs() < 1e-4, "{firing:?}");
    }
}

#[test]
fn simultaneous_events_fire_in_file_order_and_a_row_shows_the_values_after() {
    let rest = "'signals': {'x': {'type': 'mode', 'initial': 1}}, 'events': {
        'double': {'when': 't >= 3*0.1', 'set': {'x': '2*x'}}, 'raise': {'when': 't == 0.3', 'set': {'x': 'x + 1'}},
        'never': {'when': 't >= 0', 'set': {'x': 0}, 'at_start': false}}";
    let model = model("V Se x; R R 1", "V>R", rest, &["R.f"]);
    assert_follows(&run(&model, &until(2.0)), 0.0, |t| if t < 0.3 { 1.0 } else { 3.0 });
}

#[test]
fn a_dwell_delays_a_firing_and_an_assumption_warns_once() {
    let rest = "'events': {'up': {'when': 'k.q > 0.5', 'dwell': 7}}, 'assumptions': {'small': 'k.q < 0.5'}";
    let run = run(&swing(rest), &until(10.0));
    let times: Vec<f64> = run.events.iter().map(|firing| firing.time - PI / 6.0).collect();
    assert!(matches!(times[..], [first, second] if first.abs() < 1e-6 && (second - 7.0).abs() < 1e-6), "{times:?}");
    assert!(only(&run.diagnostics, Code::OutOfRange).message.plain().ends_with("t = 0.523599 s"));
}

#[test]
fn a_sample_reads_another_at_the_same_instant_and_a_transfer_block_starts_from_rest() {
    let rest = "'signals': {'second': {'type': 'sample', 'input': '2*first', 'period': 0.3},
        'first': {'type': 'sample', 'input': 'lag', 'period': 0.1},
        'lag': {'type': 'transfer', 'input': 'V', 'value': '1/(2*s + 1)'}}";
    let model = model("V Se 1; R R 1", "V>R", rest, &["second"]);
    assert_follows(&run(&model, &until(2.0)), 1e-6, |t| 2.0 - 2.0 * (-0.15 * (t / 0.3 + 1e-9).floor()).exp());
}

#[test]
fn a_source_that_switches_across_a_store_moves_its_charge_at_once() {
    let model = model("V Se square(t, 0.4, 0.5) + mod(t, 0.7); s 1; A C 1; B C 3", "V>s>A s>B", "", &["B.e"]);
    let exact = |t: f64| (f64::from((t + 1e-9) % 0.4 < 0.2) + (t + 1e-9) % 0.7) / 4.0;
    assert_follows(&run(&model, &until(2.0)), 1e-7, exact);
}
