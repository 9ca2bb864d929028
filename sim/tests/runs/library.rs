//! Each part of the library against a closed form. Every run must also pass the audit, with no resistor giving power.

use std::f64::consts::{PI, TAU};

use halfarrow_model::diagnostic::Code;
use halfarrow_sim::{Run, Settings};

use crate::{assert_follows, model, only, run, until};

fn audited(elements: &str, bonds: &str, output: &str, stop: f64) -> Run {
    let analysis = model(elements, bonds, "", &[output]);
    assert!(analysis.diagnostics.is_empty(), "{:?}", analysis.diagnostics);
    let run = run(&analysis, &Settings { audit: true, points: 24, ..until(stop) });
    assert!(run.diagnostics.is_empty(), "{elements}: {:?}", run.diagnostics);
    let audit = run.audit.as_ref().unwrap();
    assert!(audit.is_balanced && audit.diagnostics.is_empty(), "{elements}: {:?}", audit.diagnostics);
    run
}

#[track_caller]
fn check([elements, bonds, output]: [&str; 3], stop: f64, exact: impl Fn(f64) -> f64) {
    assert_follows(&audited(elements, bonds, output, stop), 2e-5, exact);
}

fn last(run: &Run) -> f64 {
    *run.outputs[0].values.last().unwrap()
}

/// The step response for ωn = 5 and ζ = 0.6.
fn underdamped(t: f64) -> f64 {
    1.0 - (-3.0 * t).exp() * ((4.0 * t).cos() + 0.75 * (4.0 * t).sin())
}

fn lag(t: f64) -> f64 {
    1.0 - (-t.max(0.0)).exp()
}

#[test]
fn springs_and_belts() {
    check(["F Se 50; v 1; m I 2; x spring-damper 'set': {'k': 50, 'b': 12}", "F>v>m v>x", "x.x"], 2.0, underdamped);
    let belt = "w Sf 10; x belt 'set': {'r': 0.1, 'k': 50, 'b': 12}; m I 2";
    check([belt, "w>x>m", "x.x"], 2.0, |t| (-3.0 * t).exp() * (4.0 * t).sin() / 4.0);
}

#[test]
fn a_gear_loses_its_share_whichever_side_drives() {
    let gear = "w Sf 20*cos(t); x gear 'set': {'n': 4, 'eta': 0.8}; load Se 8";
    check([gear, "w>x>load", "w.e"], 3.0, |t| if t.cos() > 0.0 { 2.0 / 0.8 } else { 2.0 * 0.8 });
    // 1 N·m on 0.01 kg·m², and through the screw on 100 kg.
    let screw =
        "T Se 1; w 1; J I 0.01; x lead-screw 'set': {'travel': '20 mm/rev', 'eta': 0.9, 'thread.w0': 1e-6}; m I 100";
    let radius = 0.02 / TAU;
    check([screw, "T>w>J w>x>m", "m.f"], 1.0, |t| radius * t / (0.01 + 100.0 * radius * radius / 0.9));
}

#[test]
fn stops_push_and_never_pull() {
    let body = "v 1; m I 'value': 1, 'initial': {'f': 1}";
    let bounce = |t: f64| match t - 0.5 {
        ..0.0 => t,
        late if late < PI / 10.0 => 0.5 + (10.0 * late).sin() / 10.0,
        late => 0.5 - (late - PI / 10.0),
    };
    check([&format!("{body}; x hard-stop 'set': {{'low': -9, 'high': 0.5, 'k': 100}}"), "v>m v>x", "x.x"], 2.0, bounce);
    check(
        [&format!("{body}; x backlash 'set': {{'gap': 1, 'k': 100}}; wall Sf 0"), "v>m v>x>wall", "x.x"],
        1.5,
        bounce,
    );
    // With ζ = 0.6 the body leaves where the force is zero, at a damped phase of 2·acos(ζ).
    let damped = format!("{body}; x hard-stop 'set': {{'low': -9, 'high': 0, 'k': 25, 'b': 6}}");
    let speed = last(&audited(&damped, "v>m v>x", "m.f", 2.0));
    assert!((speed + (-0.75 * 2.0 * 0.6_f64.acos()).exp()).abs() < 1e-6, "{speed}");
}

#[test]
fn friction_holds_below_breakaway_and_slides_above() {
    for part in ["coulomb-friction 'set': {'Fc': 10}", "stribeck-friction 'set': {'Fs': 10, 'Fc': 6, 'vs': 0.05}"] {
        let held = format!("F Se 9.5*min(t, 1); v 1; m I 1; x {part}");
        let crept = last(&audited(&held, "F>v>m v>x", "v.q", 1000.0));
        assert!((crept / 0.95e-6 - 1.0).abs() < 1e-3, "{crept}");
    }
    let thrown = "v 1; m I 'value': 2, 'initial': {'f': 5}; x coulomb-friction 'set': {'Fc': 10}";
    check([thrown, "v>m v>x", "v.q"], 2.0, |t| 5.0 * t.min(1.0) - 2.5 * t.min(1.0).powi(2));
    let dragged = "v Sf 0.02 + t; x stribeck-friction 'set': {'Fs': 10, 'Fc': 6, 'vs': 0.3, 'b': 2}";
    check([dragged, "v>x", "v.e"], 1.0, |t| 6.0 + 4.0 * (-((0.02 + t) / 0.3).powi(2)).exp() + 2.0 * (0.02 + t));
}

#[test]
fn a_motor_with_and_without_its_heat_port() {
    let motor = "V Se 1; x dc-motor 'set': {'R': 6, 'L': 1, 'K': 1, 'J': 0.04}";
    check([motor, "V>x", "x.speed"], 2.0, underdamped);
    // Whatever R is, it takes as much as the rotor keeps.
    let warmed = format!("{motor}; case thermal-mass 'set': {{'C': 0.01}}");
    assert!((last(&audited(&warmed, "V>x x.heat>case", "case.T", 9.0)) - 295.15).abs() < 1e-4);
}

#[test]
fn diodes_switches_and_bridges() {
    let rectifier = "V Se 5*sin(t); i 1; R R 10; x diode";
    let current = |t: f64| {
        let volts = 5.0 * t.sin();
        let open = 5.0 * t.sin() / (1e6 + 10.0);
        if open * 1e6 < 0.7 { open } else { (volts * (100.0 + 1e-6) - 70.0) / (1.0 + 10.0 * (100.0 + 1e-6)) }
    };
    check([rectifier, "V>i>R i>x", "i.f"], 7.0, current);
    let charger = "V Se 1; i 1; C C 1; x switch 'set': {'on': 'step(t - 1)', 'Ron': 1, 'Roff': 1e9}";
    check([charger, "V>i>C i>x", "C.e"], 4.0, |t| lag(t - 1.0));
    let bridge = "V Se 10; x h-bridge 'set': {'duty': -0.5, 'Ron': 1}; L I 2";
    check([bridge, "V>x>L", "V.f"], 3.0, |t| 1.25 * lag(t));
}

#[test]
fn a_held_solenoid_pulls_with_the_square_of_its_current() {
    let coil = "V Se 2; x solenoid 'set': {'R': 1, 'L0': 1, 'd': 0.01}; wall Sf 0";
    check([coil, "V>x>wall", "wall.e"], 3.0, |t| (2.0 * lag(t)).powi(2) / 0.02);
}

#[test]
fn liquids() {
    let drain =
        "p 0; x tank 'set': {'A': 0.5, 'rho': 1000, 'h0': 2}; y orifice 'set': {'A': 0.01, 'rho': 1000, 'pt': 1}";
    check([drain, "p>x p>y", "x.level"], 40.0, |t| {
        (2.0_f64.sqrt() - 0.0061 * (9.81_f64 / 2.0).sqrt() * t / 0.5).powi(2)
    });
    let pipe = "p Se 100; x pipe 'set': {'L': 2, 'D': 0.01, 'rho': 900, 'mu': 0.045}";
    check([pipe, "p>x", "p.f"], 0.2, |t| 100.0 * PI * 1e-8 / (128.0 * 0.09) * lag(32.0 * 0.045 * t / (900.0 * 1e-4)));
    let pump = "w Sf 100; x pump 'set': {'D': 1e-6, 'leak': 1e-11}; y volume 'set': {'V': 0.01, 'beta': 1e9}";
    check([pump, "w>x>y", "w.e"], 3.0, |t| 10.0 * lag(t));
    let ram = "p Se 1e5; back Se 5e4; x cylinder 'set': {'A': 0.002, 'Ab': 0.001}; m I 50";
    check([ram, "p>x>m x.b>back", "back.f"], 1.0, |t| 0.001 * 3.0 * t);
    let valve = "p Se 3e5*sin(t); x check-valve 'set': {'G': 1e-8, 'p0': 1e5}";
    check([valve, "p>x", "p.f"], 7.0, |t| 1e-8 * (3e5 * t.sin() - 1e5).max(0.0));
    let relief =
        "Q Sf 1e-4; p 0; y volume 'set': {'V': 0.01, 'beta': 1e9}; x relief-valve 'set': {'p0': 1e7, 'Q': 2e-4}";
    check([relief, "Q>p>y p>x", "p.e"], 1.3, |t| 1e7 * t.min(1.0) + 5e5 * lag(20.0 * (t - 1.0)));
}

#[test]
fn gases() {
    // Choked, the chamber fills evenly. Then the arcsine of (r − b)/(1 − b) grows evenly, until r = 0.999.
    let fill = "p Se 6e5; x pneumatic-valve 'set': {'C': 1e-8}; y pneumatic-chamber 'set': {'V': 1e-3}";
    let rate = 1e-8 * 1.185 * 287.0 * 293.15 / 1e-3;
    let choked = (0.528 - 101_325.0 / 6e5) / rate;
    check([fill, "p>x>y", "y.pressure"], 1.0, |t| {
        let late = rate * (t - choked);
        6e5 * (0.528 + if late < 0.0 { late } else { 0.472 * (late / 0.472).sin() })
    });
    assert!((last(&audited(fill, "p>x>y", "y.pressure", 5.0)) - 6e5).abs() < 1.0);
    let squeeze = "y pneumatic-chamber 'set': {'V': 1e-3, 'A': 0.01, 'n': 1.4}; v Sf -0.05";
    check([squeeze, "y>v", "v.e"], 1.0, |t| 1013.25 * ((1.0 - 0.5 * t).powf(-1.4) - 1.0));
}

#[test]
fn heat() {
    let body = "T 0; x thermal-mass 'set': {'C': 200, 'T0': 393.15}";
    for path in ["conduction 'set': {'k': 0.5, 'A': 2, 'L': 0.1}", "convection 'set': {'h': 5, 'A': 2}"] {
        check([&format!("{body}; y {path}"), "T>x T>y", "x.T - 293.15[K]"], 60.0, |t| 100.0 * (-t / 20.0).exp());
    }
    let space = format!("{body}; y radiation 'set': {{'eps': 0.5, 'A': 2, 'Ta': 0}}");
    check([&space, "T>x T>y", "x.T"], 300.0, |t| {
        (393.15_f64.powi(-3) + 3.0 * 5.670_374_419e-8 * t / 200.0).powf(-1.0 / 3.0)
    });
}

#[test]
fn a_value_out_of_a_parts_range_gets_a_warning() {
    let gear = model("w Sf 1; x gear 'set': {'n': 4, 'eta': 90}; load R 8", "w>x>load", "", &["w.e"]);
    assert!(only(&run(&gear, &until(1.0)).diagnostics, Code::OutOfRange).message.plain().contains("x.efficiency"));
}

#[test]
fn signals() {
    check(["x sensor 'set': {'u': 1, 'tau': 1}", "", "x.y"], 3.0, lag);
    let coarse = "x sensor 'set': {'u': 1, 'tau': 1, 'delay': 0.5, 'resolution': 0.25}";
    check([coarse, "", "x.y"], 3.0, |t| (4.0 * lag(t - 0.5)).round() / 4.0);
    let noisy = model("x sensor 'set': {'u': 0, 'tau': 1, 'sigma': 2}", "", "", &["x.y"]);
    let values = run(&noisy, &Settings { points: 4000, ..until(3999.5) }).outputs.remove(0).values;
    assert!((values.iter().map(|value| value * value).sum::<f64>() / 16_000.0 - 1.0).abs() < 0.07);
    check(["x rate-limit 'set': {'u': 3, 'rate': 2}", "", "x.y"], 2.0, |t| (2.0 * t).min(3.0));
    check(["x dead-zone 'set': {'u': 't - 2', 'width': 1}", "", "x.y"], 4.0, |t| {
        (t - 2.5).max(0.0) + (t - 1.5).min(0.0)
    });
    // It starts above its upper level, so no crossing turns it on.
    let relay = "x relay 'set': {'u': 'cos(t)', 'low': -0.5, 'high': 0.5}";
    check([relay, "", "x.y"], 12.0, |t| f64::from((t + PI / 3.0) % TAU < PI));
    let long = "x motion-profile 'set': {'distance': -3, 'speed': 1, 'accel': 1}";
    check([long, "", "x.v"], 5.0, |t| -t.min(4.0 - t).clamp(0.0, 1.0));
    check([long, "", "x.a"], 5.0, |t| f64::from((3.0..4.0).contains(&t)) - f64::from(t < 1.0));
    let short = "x motion-profile 'set': {'distance': 1, 'speed': 5, 'accel': 1}";
    check([short, "", "x.x"], 3.0, |t| if t < 1.0 { t * t / 2.0 } else { 1.0 - (2.0 - t).max(0.0).powi(2) / 2.0 });
}
