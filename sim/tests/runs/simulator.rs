use halfarrow_core::Analysis;
use halfarrow_model::diagnostic::Code;
use halfarrow_sim::{CompiledModel, Settings, Simulator};

use crate::{model, only};

fn start(model: Analysis, inputs: &[(&str, f64)]) -> Simulator {
    CompiledModel::new(model.graph, &model.system.unwrap()).start(&Settings::default(), inputs).unwrap()
}

#[track_caller]
fn assert_reads(simulator: &mut Simulator, expression: &str, exact: f64) {
    let value = simulator.read(&simulator.probe(expression).unwrap()).unwrap();
    assert!((value - exact).abs() <= 1e-6 * exact.abs(), "{expression} is {value}, not {exact}");
}

#[test]
fn a_controller_outside_the_model_drives_it_from_another_thread() {
    let mut simulator = start(model("V Se 1; loop 1; R R 2; C C 0.5", "V>loop>R loop>C", "", &[]), &[]);
    let drive = move || {
        let mut exact = 0.0;
        for sample in 1..=40 {
            let command = 3.0 * (1.0 - exact);
            simulator.set_input("V", command).unwrap();
            assert_reads(&mut simulator, "R.f", (command - exact) / 2.0);
            simulator.advance_to(0.1 * f64::from(sample), &mut |_| true).unwrap();
            exact = command + (exact - command) * (-0.1_f64).exp();
            assert_reads(&mut simulator, "C.e", exact);
            assert_reads(&mut simulator, "der(C.q) + R.f", command - exact);
        }
    };
    std::thread::spawn(drive).join().unwrap();
}

#[test]
fn pauses_do_not_change_a_nonlinear_run_and_a_checkpoint_returns_to_its_time() {
    // v' = 1 − v², with the drag inverted numerically.
    let drag = "F Se 1; j 1; m I 1; b R 'law': 'e + e^3 = f^2 + f^6'";
    let mut simulator = start(model(drag, "F>j>m j>b", "'events': {'half': {'when': 'm.f > 0.5'}}", &["j.q"]), &[]);
    simulator.advance_to(0.3, &mut |_| true).unwrap();
    let checkpoint = simulator.save();
    for _ in 0..2 {
        for time in [0.3, 0.300001, 1.0, 2.5] {
            simulator.advance_to(time, &mut |_| true).unwrap();
            assert_reads(&mut simulator, "b.e", time.tanh().powi(2));
            assert_reads(&mut simulator, "j.q", time.cosh().ln());
        }
        let (events, _) = simulator.take_news();
        assert!(matches!(&events[..], [only] if (only.time - 0.5_f64.atanh()).abs() < 1e-6), "{events:?}");
        assert!(simulator.restore(checkpoint));
        assert_eq!(simulator.time(), 0.3);
    }
}

#[test]
fn a_new_input_across_tied_stores_moves_their_charge_at_once() {
    let mut simulator = start(model("V Se 0; s 1; A C 1; B C 3", "V>s>A s>B", "", &[]), &[]);
    simulator.advance_to(1.0, &mut |_| true).unwrap();
    simulator.set_input("V", 8.0).unwrap();
    assert_reads(&mut simulator, "B.e", 2.0);
}

#[test]
fn what_it_cannot_do_is_named() {
    let free = || model("F Se; j 1; m I 1", "F>j>m", "", &[]);
    let unset = free();
    let faults =
        CompiledModel::new(unset.graph, &unset.system.unwrap()).start(&Settings::default(), &[]).err().unwrap();
    only(&faults, Code::MissingValue);
    let mut simulator = start(free(), &[("F", 1.0)]);
    simulator.advance_to(2.0, &mut |_| true).unwrap();
    assert_reads(&mut simulator, "m.f", 2.0);
    only(&simulator.advance_to(1.0, &mut |_| true).unwrap_err(), Code::OutOfRange);
    only(&simulator.set_input("G", 1.0).unwrap_err(), Code::UnknownName);
    only(&simulator.set_input("F", f64::NAN).unwrap_err(), Code::NotFinite);
    only(&simulator.probe("j.q").err().unwrap(), Code::UnknownName);
    only(&simulator.read(&simulator.probe("log(-m.f/1[m/s])").unwrap()).unwrap_err(), Code::NotFinite);
}
