use halfarrow_core::Analysis;
use halfarrow_model::diagnostic::Code;
use halfarrow_sim::{Audit, Settings, Solver};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::{model, only, run, until};

fn audit(model: &Analysis, settings: Settings) -> Audit {
    let run = run(model, &Settings { audit: true, ..settings });
    run.audit.unwrap_or_else(|| panic!("{:?}", run.diagnostics))
}

#[test]
fn the_history_follows_the_closed_form() {
    let audit = audit(&model("V Se 2; loop 1; R R 1; C C 1", "V>loop>R loop>C", "", &[]), until(2.0));
    assert_eq!(audit.history.len(), 21);
    for (row, balance) in audit.history.iter().enumerate() {
        let left = (-0.1 * row as f64).exp();
        assert!((balance.supplied - 4.0 * (1.0 - left)).abs() < 1e-6);
        assert!((balance.dissipated - 2.0 * (1.0 - left * left)).abs() < 1e-6);
        assert!((audit.accounts[2].history[row] - 2.0 * (1.0 - left).powi(2)).abs() < 1e-6);
    }
}

#[test]
fn the_step_that_is_proposed_mends_the_balance() {
    let model = model("loop 1; L I 1; C C 'value': 1, 'initial': {'e': 1}", "loop>L loop>C", "", &[]);
    let euler = |step| audit(&model, Settings { solver: Solver::Euler, step: Some(step), ..until(2.0) });
    let hint = only(&euler(0.02).diagnostics, Code::EnergyImbalance).hint.as_ref().unwrap().plain();
    assert!(euler(hint.split(' ').find_map(|word| word.parse().ok()).unwrap()).is_balanced);
}

#[test]
fn a_stiffness_that_steps_is_hidden_work_and_not_a_jump() {
    let model = model("Q Sf 0; k C 'value': '1/(1 + step(t - 1))', 'initial': {'q': 2}", "Q>k", "", &[]);
    let audit = audit(&model, until(2.0));
    assert_eq!(only(&audit.diagnostics, Code::EnergyImbalance).elements, ["k"]);
    assert_eq!((audit.totals.residual, audit.totals.jumps), (-2.0, 0.0));
    assert!((audit.fault_time.unwrap() - 1.0).abs() < 1e-9);
}

#[test]
fn resistors_between_two_temperatures_keep_no_heat() {
    let elements = "hot Se 'value': 400, 'domain': 'thermal'; drop 1; both 0; A R 2; B R 2; n 0; leak R 100
        C C 'value': 5, 'initial': {'e': 300}";
    let audit = audit(&model(elements, "hot>drop>both>A both>B drop>n>C n>leak", "", &[]), until(20.0));
    assert!(!audit.has_failed() && audit.relative_residual < 1e-6, "{audit:?}");
    let last = 400.0 / 1.01;
    let rate = 1.01 / 5.0;
    let leaked = (20.0 * last + (300.0 - last) * (1.0 - f64::exp(-20.0 * rate)) / rate) / 100.0;
    assert!((audit.totals.dissipated / leaked - 1.0).abs() < 1e-6);
}

#[test]
fn work_from_a_pneumatic_part_counts_as_supplied() {
    let elements = "air Se 'value': 6, 'domain': 'pneumatic'; piston TF 2; rod 1; m I 1";
    let audit = audit(&model(elements, "air>piston>rod>m", "", &[]), until(2.0));
    assert!(audit.is_balanced && (audit.totals.supplied - 18.0).abs() < 1e-9 && audit.left_out.len() == 1);
}

#[test]
fn a_blow_up_does_not_hide_an_earlier_fault() {
    // From t = 3 the source feeds the mass in proportion to its speed, which multiplies its energy by e^40.
    let elements = "F MSe 10*step(t - 3)*m.f; j 1; m I 'value': 1, 'initial': {'f': 1}; k C";
    let with =
        |spring: &str, rest: &str| audit(&model(&format!("{elements} {spring}"), "F>j>m j>k", rest, &[]), until(5.0));
    let sound = with("1", "");
    assert!(sound.is_balanced && sound.scale > 1e15, "{sound:?}");
    // At t = 1 the spring's energy, sin²(1)/2, is doubled.
    let stiffened = with("1/(1 + step(t - 1))", "");
    assert_eq!(only(&stiffened.diagnostics, Code::EnergyImbalance).elements, ["k"]);
    assert!(!stiffened.is_balanced && (stiffened.fault_time.unwrap() - 1.0).abs() < 1e-9, "{stiffened:?}");
    let kicked = with("1", "'events': {'kick': {'when': 't > 1', 'set': {'m.f': '2*m.f'}}}");
    assert_eq!(only(&kicked.diagnostics, Code::EnergyImbalance).elements, ["kick"]);
}

#[test]
fn the_first_steps_from_rest_do_not_fail_a_sound_run() {
    for source in ["1", "t^3", "step(t - 1.9)", "exp(-(4*(t - 1))^2)", "exp(5*t)"] {
        let model = model(&format!("F Se {source}; j 1; m I 1; b R 1"), "F>j>m j>b", "", &[]);
        for (solver, step) in [(Solver::Auto, None), (Solver::Euler, Some(5e-5))] {
            let audit = audit(&model, Settings { solver, step, ..until(2.0) });
            assert!(audit.is_balanced, "{source}: {}", audit.verdict);
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 60, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    /// Trees of junctions, joined directly or by a TF or GY, each with a store and perhaps a loss.
    #[test]
    fn a_passive_graph_never_gains_energy(
        nodes in prop::collection::vec((any::<[u8; 4]>(), prop::array::uniform3(0.3..3.0_f64), -1.0..1.0_f64), 1..6),
    ) {
        let (mut elements, mut bonds) = (Vec::new(), String::new());
        for (at, &([kind, parent, link, loss], [store, resistance, ratio], start)) in nodes.iter().enumerate() {
            let (junction, store_kind, state) = if kind % 2 == 0 { (0, "C", "q") } else { (1, "I", "p") };
            elements.push(format!("j{at} {junction}; S{at} {store_kind} 'value': {store}, 'initial': {{'{state}': {start}}}"));
            let law = ["e = 0.1*f", "e = f*abs(f) + f", "f = tanh(e) + e"][usize::from(loss % 3)];
            elements.push(format!("R{at} R 'law': '{law}*{resistance}'"));
            bonds += &format!(" j{at}>S{at} j{at}>R{at}");
            if let Some(parent) = usize::from(parent).checked_rem(at) {
                elements.push(format!("T{at} {} {ratio}", if link % 2 == 0 { "TF" } else { "GY" }));
                bonds += &format!(" j{parent}>T{at}>j{at}");
            }
        }
        let audit = audit(&model(&elements.join(";"), &bonds, "", &[]), until(5.0));
        prop_assert!(!audit.has_failed() && audit.relative_residual < 1e-5, "{:?}", audit.verdict);
        let stored: Vec<f64> = std::iter::once(0.0).chain(audit.history.iter().map(|row| row.stored)).collect();
        prop_assert!(stored.windows(2).all(|pair| pair[1] <= pair[0] + 1e-7 * audit.scale), "{stored:?}");
    }
}
