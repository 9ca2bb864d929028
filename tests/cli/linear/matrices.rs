//! `linearize`.

use halfarrow_analysis::numeric::Complex64;
use serde_json::json;

use super::{ask, assert_close, assert_roots, blocks, codes, function, graph, numbers};

#[test]
fn a_mode_has_its_figures_and_its_stores() {
    // The second mass is a dependent store.
    let model = graph("F Se 0; v 1; m1 I 0.5; m2 I 1.5; b R 6; k C 0.02", "F>v>m1 v>m2 v>b v>k");
    for states in ["energy", "power"] {
        let mode = &ask(&model, &format!("linearize --states {states}"))["modes"][0];
        assert_close(&json!([mode["omega"], mode["damping"], mode["time_constant"]]), &[5.0, 0.3, 1.0 / 1.5]);
        assert_close(&json!(["m1", "m2", "k"].map(|store| &mode["energy"][store])), &[0.125, 0.375, 0.5]);
    }
    let reply = ask(&model, "linearize --states power");
    assert_eq!(reply["states"], json!(["m1.f", "k.e"]));
    assert_close(&json!([reply["A"], reply["B"]]), &[-3.0, -0.5, 50.0, 0.0, 0.5, 0.0]);
}

#[test]
fn repeated_eigenvalues_on_the_axis_are_judged_by_their_eigenvectors() {
    let lag = |input: &str, value: &str| json!({"type": "transfer", "input": input, "value": value});
    for value in ["1/s", "1/(s^2 + 2)"] {
        let verdict = |input| ask(&blocks(json!({"a": lag("u", value), "b": lag(input, value)})), "linearize");
        assert_eq!([&verdict("u")["stability"], &verdict("a")["stability"]], ["marginal", "unstable"]);
    }
    assert_eq!(ask(&function("1/(s*(s + 1)^3)"), "linearize")["stability"], "marginal");
    assert_eq!(ask(&function("1/((s^2 + 1)*(s^2 - 1))"), "linearize")["stability"], "unstable");
}

#[test]
fn twin_branches_hide_a_mode_from_one_source_and_not_from_two() {
    let model = graph("u Se 0; n 0; a 1; Ra R 2; La I 1; b 1; Rb R 2; Lb I 1; w Se 0", "u>n>a>Ra a>La n>b>Rb b>Lb w>b");
    let one = ask(&model, "linearize --input u --output La.f+Lb.f");
    assert_eq!([&one["controllable"], &one["observable"]], [false, false]);
    assert_roots(&one["uncontrollable"], [Complex64::from(-2.0)]);
    let two = ask(&model, "linearize --output La.f --output Lb.f");
    assert_eq!([&two["controllable"], &two["observable"]], [true, true]);
}

#[test]
fn an_input_s_rate_has_matrices_of_its_own() {
    // Two capacitors in series across a source, with a resistor across the first.
    let model = graph("u Se 0; j 1; n 0; C1 C 1; R R 0.5; C2 C 3", "u>j>n>C1 n>R j>C2");
    let reply = ask(&model, "linearize --output C2.f");
    assert_close(&json!(["A", "B", "B_rate", "D_rate"].map(|name| &reply[name])), &[-0.5, 0.0, 0.75, 0.75]);
    assert_eq!(codes(&reply), ["input-rate"]);
    let held = ask(&model, "linearize --output C2.f --sample 2");
    assert_close(&json!(["A", "B_rate", "D_rate"].map(|name| &held[name])), &[(-1_f64).exp(), 0.75, 0.0]);
}

#[test]
fn a_pendulum_s_weight_cannot_move_it_from_the_vertical() {
    for (rest, stiffness) in [("angle", -4.0), ("angle - pi", 4.0)] {
        // Stiff enough a spring holds it at the top too.
        let torque = format!("-u*sin(angle) - 9*({rest}) - speed");
        let mut model = blocks(json!({
            "angle": {"type": "integrator", "input": "speed", "initial": 1},
            "speed": {"type": "integrator", "input": torque},
        }));
        model["inputs"]["u"] = json!("4");
        let reply = ask(&model, "linearize --at steady");
        assert_close(&json!([reply["A"], reply["B"]]), &[0.0, 1.0, stiffness - 9.0, -1.0, 0.0, 0.0]);
        assert_eq!((&reply["controllable"], &reply["point"]["speed"]), (&json!(false), &json!(0.0)));
    }
}

#[test]
fn a_mode_of_a_sensor_has_no_energy_in_what_it_reads() {
    let mut model = graph("u Se 0; j 1; R R 1; C C 1", "u>j>R j>C");
    for lag in 1..30 {
        let input = if lag == 1 { "C.e".into() } else { format!("x{}", lag - 1) };
        model["signals"][format!("x{lag}")] =
            json!({"type": "transfer", "input": input, "value": format!("1/(s + 1 + {lag}/1000)")});
    }
    let reply = ask(&model, "linearize");
    let energies = Vec::from_iter((0..30).map(|mode| reply["modes"][mode]["energy"].clone()));
    assert_eq!(energies, [vec![json!({"C": 1.0})], vec![json!({}); 29]].concat());
}

#[test]
fn a_held_oscillator_turns_through_its_angle() {
    let reply = ask(&graph("F Se 0; v 1; m I 1; k C 0.25", "F>v>m v>k"), "linearize --sample 1000");
    let (sin, cos) = 2000_f64.sin_cos();
    assert_close(&json!([reply["A"], reply["B"]]), &[cos, -2.0 * sin, sin / 2.0, cos, sin / 2.0, (1.0 - cos) / 4.0]);
}

#[test]
fn a_delay_in_a_loop_gives_its_slowest_modes_and_a_warning() {
    // y' = −k·y(t − 1) has roots at ±jπ/2 when k = π/2.
    for (gain, verdict) in [("1.57", "asymptotic"), ("1.571", "unstable")] {
        let late = json!({"type": "delay", "input": "y", "time": 1});
        let reply = ask(
            &blocks(json!({"y": {"type": "integrator", "input": format!("u - {gain}*late")}, "late": late})),
            "linearize",
        );
        assert_eq!((codes(&reply), &reply["stability"]), (vec!["approximate"], &json!(verdict)));
        assert!((numbers(&reply["eigenvalues"])[1] - std::f64::consts::FRAC_PI_2).abs() < 1e-3);
    }
}
