use halfarrow_model::diagnostic::Code;
use halfarrow_sim::{Settings, Solver};

use crate::{assert_follows, model, only, run, until};

#[test]
fn a_tank_runs_empty() {
    let model = model(
        "tank C 'value': 2, 'initial': {'e': 4}; n 0; out R 'law': 'f = sqrt(e)/2'",
        "n>tank n>out",
        "",
        &["n.e"],
    );
    assert_follows(&run(&model, &until(40.0)), 1e-5, |t| (2.0 - t / 8.0).max(0.0).powi(2));
}

#[test]
fn two_tanks_come_level_through_an_orifice() {
    let elements = "A C 'value': 1, 'initial': {'e': 9}; a 0; pipe 1; R R 'law': 'e = 4*f*abs(f)'; b 0; B C 1";
    let model = model(elements, "a>A a>pipe>R pipe>b>B", "", &["A.e - B.e"]);
    assert_follows(&run(&model, &until(10.0)), 1e-5, |t| (3.0 - t / 2.0).max(0.0).powi(2));
}

#[test]
fn the_jacobian_passes_through_a_loop() {
    // Two equal laws in series share the effort, and the small store is slaved to the source.
    let law = "'law': 'e = f + f^3 + sinh(f)'";
    let model =
        model(&format!("V Se sin(t); loop 1; A R {law}; B R {law}; C C 1e-9"), "V>loop>A loop>B loop>C", "", &["C.e"]);
    let run = run(&model, &Settings { solver: Solver::Bdf, ..until(6.0) });
    assert_follows(&run, 1e-5, f64::sin);
    assert!(run.stats.accepted_steps < 1000, "{:?}", run.stats);
    assert!(model.system.is_some_and(|system| !system.implicit.is_empty()));
}

#[test]
fn a_loop_of_diodes_is_solved_from_a_cold_start() {
    let diode = "'law': 'f = 1e-12*(exp(e/0.026) - 1) + 1e-9*e'";
    let elements = format!("V Se 10*cos(t); a 1; D1 R {diode}; n 0; R1 R 100; b 1; D2 R {diode}; R2 R 50");
    let model = model(&elements, "V>a>D1 a>n>R1 n>b>D2 b>R2", "", &["n.e"]);
    let bisect = |excess: &dyn Fn(f64) -> f64| {
        let cut = |(low, high): (f64, f64), middle| if excess(middle) > 0.0 { (low, middle) } else { (middle, high) };
        (0..70).fold((-11.0, 11.0), |ends, _| cut(ends, 0.5 * (ends.0 + ends.1))).0
    };
    let current = |e: f64| 1e-12 * (e / 0.026).exp_m1() + 1e-9 * e;
    let second = |node: f64| current(bisect(&|e| e + 50.0 * current(e) - node));
    let exact = |t: f64| bisect(&|node| node / 100.0 + second(node) - current(10.0 * t.cos() - node));
    assert_follows(&run(&model, &until(7.0)), 1e-9, exact);
}

#[test]
fn an_energy_with_no_closed_form_is_integrated() {
    let model = model("Q Sf 1; C C 'law': 'q = e + e^3'", "Q>C", "", &["C.energy - C.e^2/2 - 3*C.e^4/4 + 1"]);
    assert_follows(&run(&model, &until(10.0)), 1e-8, |_| 1.0);
}

#[test]
fn a_piece_may_have_no_value_past_its_switching_point() {
    let model = model("Q Sf if(x.q < 1, sqrt(1 - x.q), 0); C C 1; clock Sf 1; x C 1", "Q>C clock>x", "", &["C.q"]);
    assert_follows(&run(&model, &until(2.0)), 1e-5, |t| 2.0 / 3.0 * (1.0 - (1.0 - t).max(0.0).powf(1.5)));
}

#[test]
fn a_failed_run_names_the_element_and_the_time_and_keeps_its_rows() {
    let model =
        model("V Se 1.02 - t; n 0; out R 'law': 'f = sqrt(e)'; s 1; R R 1; C C 1", "V>n>out n>s>R s>C", "", &["out.f"]);
    let run = run(&model, &until(2.0));
    let fault = only(&run.diagnostics, Code::NotFinite);
    assert_eq!(
        fault.message.plain(),
        "at t = 1.1 s, `out.f` has no finite value: it takes a root of a negative number"
    );
    assert_eq!((&fault.elements[..], run.time.len()), (&["out".to_owned()][..], 11));
}

#[test]
fn a_law_that_was_inverted_warns_outside_its_range() {
    let model = model("Q Sf 1 - t; out R 'law': 'f = 2*sqrt(e)'", "Q>out", "", &[]);
    assert_eq!(run(&model, &until(1.0)).diagnostics, []);
    assert_eq!(only(&run(&model, &until(2.0)).diagnostics, Code::OutOfRange).elements, ["out"]);
}

#[test]
fn a_diode_that_a_coil_has_turned_off_turns_on_again() {
    // Its drop is under a thousandth of the source, so each period is that of an ideal diode.
    let elements = "V Se 1000*sin(t); loop 1; D R 'law': 'f = 1e-14*(exp(e/0.026) - 1) + 1e-12*e'; L I 1; R R 1";
    let model = model(elements, "V>loop>D loop>L loop>R", "", &["loop.f"]);
    assert_follows(&run(&model, &until(20.0)), 2e-3, |t| {
        let t = t % std::f64::consts::TAU;
        (500.0 * (t.sin() - t.cos() + (-t).exp())).max(0.0)
    });
}
