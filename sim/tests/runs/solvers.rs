use halfarrow_core::graph::ParameterId;
use halfarrow_model::diagnostic::Code;
use halfarrow_sim::{Program, Settings, Solver, StartFrom};

use crate::{assert_follows, model, only, run, until};

const SERIES: &str = "V>loop>R loop>C";

#[test]
fn each_fixed_step_method_has_its_order() {
    // q' = cos(t)·q², which is neither linear nor autonomous.
    let model = model("Q Sf cos(t)*C.q^2; C C 'value': 1, 'initial': {'q': 0.5}", "Q>C", "", &["C.q"]);
    for solver in Solver::ALL {
        let Some(order) = solver.fixed_order() else { continue };
        let [coarse, fine] = [0.02, 0.01].map(|step| {
            let run = run(&model, &Settings { solver, step: Some(step), ..until(1.0) });
            run.outputs[0].values[20] - 1.0 / (2.0 - 1_f64.sin())
        });
        let observed = (coarse / fine).log2();
        assert!((observed - f64::from(order)).abs() < 0.1, "{solver:?} has order {observed}");
    }
}

#[test]
fn an_unstable_step_is_told_the_largest_stable_one() {
    let model = model("V Se 1; loop 1; R R 2; C C 0.5", SERIES, "", &[]);
    for (solver, limit) in [(Solver::Euler, "is 2 s"), (Solver::Rk4, "is 2.785 s")] {
        let unstable = run(&model, &Settings { solver, step: Some(3.0), ..until(30.0) });
        assert!(only(&unstable.diagnostics, Code::UnstableStep).message.plain().ends_with(limit));
        assert_eq!(run(&model, &Settings { solver, step: Some(1.9), ..until(30.0) }).diagnostics, []);
    }
}

#[test]
fn auto_turns_implicit_when_stiffness_sets_in() {
    // The cubic term is beneath the tolerance, and only keeps the model from being solved exactly.
    let model = model("V Se sin(t) + 1e-12*C.q^3; loop 1; R R if(t < 5, 1, 1e-8); C C 1", SERIES, "", &["C.e"]);
    let run = run(&model, &until(9.0));
    assert_follows(&run, 1e-5, |t| if t < 5.0 { (t.sin() - t.cos() + (-t).exp()) / 2.0 } else { t.sin() });
    assert_eq!(run.stats.methods, [Solver::Rk45, Solver::Radau]);
    assert!(run.stats.accepted_steps < 1500, "{:?}", run.stats);
}

#[test]
fn a_femtocoulomb_is_as_exact_as_a_gigajoule_beside_it() {
    let elements = "V Se 1e-3*step(t - 1); loop 1; R R 1e12; C C 1e-12; F Se 1e8; m I 1e4";
    let model = model(elements, "V>loop>R loop>C F>m", "", &["C.q"]);
    for solver in [Solver::Auto, Solver::Radau, Solver::Bdf, Solver::Sdirk] {
        let run = run(&model, &Settings { solver, ..until(8.0) });
        assert_follows(&run, 1e-5, |t| -1e-15 * (1.0 - t).min(0.0).exp_m1());
    }
}

#[test]
fn the_stop_time_comes_from_the_time_constants() {
    let model = model("V Se 1; loop 1; R R 1000; C C 1e-6", SERIES, "", &[]);
    let run = run(&model, &Settings::default());
    assert_eq!((run.stop, run.time.len()), (6e-3, 501));
    assert_eq!(run.outputs.iter().map(|series| &series.name[..]).collect::<Vec<_>>(), ["C.e", "C.q"]);
}

#[test]
fn one_program_serves_other_parameter_values() {
    let model = model("V Se 1; loop 1; R R 2*r; C C 1", SERIES, "'parameters': {'r': null}", &["C.e"]);
    let program = Program::compile(&model.graph, model.system.as_ref().unwrap());
    let id = ParameterId(model.graph.parameters.iter().position(|parameter| parameter.name == "r").unwrap());
    for value in [0.1, 3.0] {
        let run = program.run(&Settings { parameters: vec![(id, value)], ..until(2.0) }, &mut |_| true);
        assert_follows(&run, 1e-6, |t| 1.0 - (-t / (2.0 * value)).exp());
    }
    only(&program.run(&until(2.0), &mut |_| true).diagnostics, Code::MissingValue);
}

#[test]
fn the_steady_state_keeps_conserved_sums_and_idle_integrals() {
    let tanks = "A C 'value': 1, 'initial': {'q': 8}; a 0; pipe 1; R R 'law': 'e = f + f^3'; b 0; B C 3";
    let shaft = "T Se 6; shaft 1 'initial': {'q': 0.5}; J I 2; drag R 3";
    let bonds = "a>A a>pipe>R pipe>b>B T>shaft>J shaft>drag";
    let model = model(&format!("{tanks}; {shaft}"), bonds, "", &["shaft.q"]);
    let at = (halfarrow_core::system::At::Steady, None);
    let point =
        halfarrow_sim::operating_point(&model.graph, model.system.as_ref().unwrap(), at, &Settings::default()).unwrap();
    assert_eq!(point.states.len(), 4);
    for (state, exact) in point.states.iter().zip([2.0, 6.0, 4.0, 0.5]) {
        assert!((state - exact).abs() < 1e-9, "{:?}", point.states);
    }
}

#[test]
fn a_sampled_loop_starts_from_its_steady_state() {
    let signals = "'signals': {'held': {'type': 'sample', 'input': '8*(1 - J.f)', 'period': 0.1}}";
    let model = model("T Se held; shaft 1; J I 1; b R 1", "T>shaft>J shaft>b", signals, &["J.f"]);
    assert_follows(&run(&model, &Settings { from: StartFrom::Steady, ..until(1.0) }), 1e-8, |_| 8.0 / 9.0);
}

#[test]
fn a_run_can_be_cancelled_and_has_limits() {
    let model = model("V Se sin(50*t); loop 1; R R 1; C C 1", SERIES, "", &[]);
    let program = Program::compile(&model.graph, model.system.as_ref().unwrap());
    let cancelled = program.run(&until(10.0), &mut |fraction| fraction < 0.5);
    assert!(cancelled.is_cancelled && (10..15).contains(&cancelled.time.len()));
    only(&run(&model, &until(1e9)).diagnostics, Code::Limit);
    only(&run(&model, &Settings { points: 1 << 40, ..until(1.0) }).diagnostics, Code::Limit);
}

#[test]
fn masses_that_speed_up_together_have_no_steady_state() {
    let model = model("F Se 1; a 1; A I 1; slip 0; D R 1; B I 1", "F>a>A a>slip>D slip>B", "", &[]);
    only(&run(&model, &Settings { from: StartFrom::Steady, ..until(1.0) }).diagnostics, Code::NoSteadyState);
}
