use std::f64::consts::PI;

use halfarrow_core::system::{At, States};
use halfarrow_core::{Analysis, analyse};
use halfarrow_model::diagnostic::{Code, Diagnostic};
use halfarrow_symbolic::{Probe, Residue};
use insta::assert_snapshot;
use serde_json::json;

use super::{Complex64, Options, TransferFunction, transfer_function, transfer_function_with};
use crate::equations::Notation;
use crate::fixtures::{assert_typesets, example, ladder, model, solved};
use crate::linear::small_signal;

fn attempt(model: &str, input: &str, output: &str) -> Result<TransferFunction, Diagnostic> {
    let (graph, system) = solved(model, &[output]);
    transfer_function(&graph, &system, input, output)
}

fn found(model: &str, input: &str, output: &str) -> TransferFunction {
    let function = attempt(model, input, output).unwrap();
    assert_typesets(&function.sections(Notation::Latex));
    function
}

fn assert_roots(actual: &[Complex64], expected: &[(f64, f64)]) {
    assert_eq!(actual.len(), expected.len(), "{actual:?}");
    for (root, &(re, im)) in actual.iter().zip(expected) {
        assert!((root - Complex64::new(re, im)).norm() <= 1e-9 * re.hypot(im), "{root}, not {re} + {im}j");
    }
}

/// A `transfer` block alone, so that any function with known roots can be asked for.
fn block(function: &str) -> TransferFunction {
    let rest = json!({"inputs": {"u": 1}, "signals": {"y": {"type": "transfer", "input": "u", "value": function}}});
    found(&model("V Se; R R", "V>R", rest), "u", "y")
}

#[test]
fn textbook_models() {
    let cases = [
        (example("dc-motor").into(), "V", "shaft.f"),
        (
            model("F Se; j 1; m I 2; b R 6; spring C 1/k", "F>j>m j>b j>spring", json!({"parameters": {"k": 50}})),
            "F",
            "j.q",
        ),
        (model("V Se; j 1; R R; L I; C C", "V>j>R j>L j>C", json!({})), "V", "j.f"),
        (model("V Se; j 1; C1 C 1; out 0; C2 C 3; R R 2", "V>j>C1 j>out>C2 out>R", json!({})), "V", "out.e"),
        (model("V Se; n 0; R R 2; C C 5", "V>n>R n>C", json!({})), "V", "V.f"),
        (
            model("T Se; a 1; J1 I 1; n TF 2; load 1; J2 I 4; b R 1", "T>a>J1 a>n>load>J2 load>b", json!({})),
            "T",
            "load.q",
        ),
        (ladder(2), "u", "C2.e"),
    ];
    let functions = cases.map(|(model, input, output): (String, _, _)| found(&model, input, output));
    assert_snapshot!(functions.each_ref().map(TransferFunction::text).join("\n\n") + "\n" + &functions[0].latex());
}

#[test]
fn all_that_can_be_asked_for_typesets() {
    let plant = json!({"type": "transfer", "input": "K*(v - y)", "value": "(s + a)/((T*s + 1)^2*(s^2 + a*s + K))"});
    let signals = json!({"v": {"type": "delay", "input": "u^2", "time": "T"}, "y": plant});
    let rest = json!({"parameters": {"K": 2, "T": 1e-9, "a": 3}, "inputs": {"u": 1}, "signals": signals});
    let text = model("V Se; j 1; R R; C C", "V>j>R j>C", rest);
    let Analysis { graph, system, .. } = analyse(&halfarrow_model::parse_model(&text).0.unwrap(), &["y".into()]);
    let (system, _) = small_signal(&graph, &system.unwrap(), States::Energy, At::Initial, vec![]).unwrap();
    for form in [super::Form::Collected, super::Form::Factored, super::Form::Expanded, super::Form::Shared] {
        let options =
            Options { form, routh: true, sensitivities: vec!["u_0".into(), "T".into()], ..Options::default() };
        let sections = transfer_function_with(&graph, &system, "u", "y", &options).unwrap().sections(Notation::Latex);
        assert!(sections.len() >= 7, "{sections:?}");
        assert_typesets(&sections);
    }
}

#[test]
fn a_long_ladder_stays_shared_and_has_the_poles_of_its_closed_form() {
    const SECTIONS: usize = 20;
    let function = found(&ladder(SECTIONS), "u", "C20.e");
    assert!((100..4 * SECTIONS * SECTIONS).contains(&function.page.definitions.entries.len()));
    let pair = |k: usize| {
        let natural = 2.0 * ((2 * k + 1) as f64 * PI / (4 * SECTIONS + 2) as f64).sin();
        [1.0, -1.0].map(|side| (-0.05, side * (natural * natural - 0.0025).sqrt()))
    };
    let numeric = function.numeric.unwrap();
    assert_roots(&numeric.poles, &Vec::from_iter((0..SECTIONS).flat_map(pair)));
    assert_roots(&numeric.zeros, &[]);
    assert!((numeric.dc_gain.unwrap() - 1.0).abs() < 1e-12);
}

#[test]
fn the_zeros_halfway_along_a_ladder_are_the_poles_of_the_rest() {
    let zeros = found(&ladder(12), "u", "C9.e").numeric.unwrap().zeros;
    let poles = found(&ladder(3), "u", "C3.e").numeric.unwrap().poles;
    assert_roots(&zeros, &Vec::from_iter(poles.iter().map(|pole| (pole.re, pole.im))));
}

#[test]
fn repeated_and_widely_spread_roots_are_accurate() {
    let numeric = block("s^2*(s + 3)^2/((s + 1)^4*(s + 2))").numeric.unwrap();
    assert_roots(&numeric.poles, &[(-1.0, 0.0), (-1.0, 0.0), (-1.0, 0.0), (-1.0, 0.0), (-2.0, 0.0)]);
    assert_roots(&numeric.zeros, &[(0.0, 0.0), (0.0, 0.0), (-3.0, 0.0), (-3.0, 0.0)]);
    let numeric = block("(s - 1e-5)/((s + 1e-9)*(s + 1)*(s + 1e9))").numeric.unwrap();
    assert_roots(&numeric.poles, &[(-1e-9, 0.0), (-1.0, 0.0), (-1e9, 0.0)]);
    assert_roots(&numeric.zeros, &[(1e-5, 0.0)]);
    assert!((numeric.dc_gain.unwrap() + 1e-5).abs() < 1e-14);
}

#[test]
fn a_slow_leak_beside_a_fast_exchange_keeps_its_pole() {
    // The state matrix holds 1/r + 1/leak, in which rounding leaves nothing of the leak.
    let elements = "u Sf; a 0; C1 C 1; j 1; r R 1e-9; b 0; C2 C 1; leak R 1e9";
    let numeric = found(&model(elements, "u>a>C1 a>j>r j>b>C2 b>leak", json!({})), "u", "b.e").numeric.unwrap();
    assert_roots(&numeric.poles, &[(-5e-10, 0.0), (-2e9, 0.0)]);
    assert_eq!((numeric.dc_gain, numeric.warning()), (Some(1e9), None));
}

fn probe(compensation: &str) -> String {
    let rest = json!({"parameters": {"Cp": compensation}});
    model("V Se; j 1; tip 0; R1 R 9; C1 C Cp; scope 0; R2 R 1; C2 C 9", "V>j>tip>R1 tip>C1 j>scope>R2 scope>C2", rest)
}

#[test]
fn a_mode_cancels_through_a_derived_parameter() {
    let function = found(&probe("R2*C2/R1"), "V", "scope.e");
    // Once compensated, the capacitors divide in the same ratio as the resistors.
    assert_eq!(function.sides(Notation::Text), ["Cp", "C2 + Cp"]);
    assert_eq!(function.hidden_modes, 1);

    let lead = json!({"type": "transfer", "input": "C.e", "value": "(T*s + 1)/(a*s + 1)"});
    let rest = json!({"parameters": {"a": 1, "T": "R*C"}, "signals": {"y": lead}});
    let function = found(&model("V Se; j 1; R R 2; C C 3", "V>j>R j>C", rest), "V", "y");
    assert_eq!(function.sides(Notation::Text), ["1", "a*s + 1"]);
}

#[test]
fn a_mode_that_cancels_only_at_the_values_stays_in_the_symbols() {
    let function = found(&probe("1"), "V", "scope.e");
    assert_eq!((function.function.ratio.denominator.len(), function.hidden_modes), (2, 0));
    let numeric = function.numeric.unwrap();
    assert_eq!((numeric.poles, numeric.zeros), (vec![], vec![]));
    assert!((numeric.dc_gain.unwrap() - 0.1).abs() < 1e-15);
}

#[test]
fn values_that_lower_a_degree_leave_no_false_zero() {
    let rest = json!({"parameters": {"a": 0.3, "b": 0.1}, "signals": {"y": "C.e + (a - 3*b)*j.f"}});
    let function = found(&model("V Se; j 1; R R 3; L I 1; C C 0.5", "V>j>R j>L j>C", rest), "V", "y");
    assert_eq!(function.function.ratio.numerator.len(), 2);
    let numeric = function.numeric.unwrap();
    assert_roots(&numeric.zeros, &[]);
    assert_roots(&numeric.poles, &[(-1.0, 0.0), (-2.0, 0.0)]);
}

const BRANCH: usize = 9;

/// Two RC ladders beside a load of 1. Their impedances are equal, but the second has its capacitors
/// behind transformers of that `ratio`.
fn branches(ratio: usize) -> TransferFunction {
    let mut elements = "u Sf; top 0; load R 1".to_string();
    let mut paths = "u>top>load".to_string();
    for (side, k, i) in
        [("x", 1), ("y", ratio)].into_iter().flat_map(|(side, k)| (1..=BRANCH).map(move |i| (side, k, i)))
    {
        let before = if i == 1 { "top".into() } else { format!("{side}n{}", i - 1) };
        elements += &format!("; {side}j{i} 1; {side}n{i} 0; {side}R{i} R r{i}");
        elements += &format!("; {side}T{i} TF {k}*1; {side}C{i} C c{i}*{k}^2");
        paths += &format!(" {before}>{side}j{i}>{side}n{i}>{side}T{i}>{side}C{i} {side}j{i}>{side}R{i}");
    }
    let values = (1..=BRANCH).flat_map(|i| [(format!("r{i}"), i), (format!("c{i}"), 1)]);
    found(&model(&elements, &paths, json!({"parameters": values.collect::<serde_json::Value>()})), "u", "top.e")
}

#[test]
fn like_branches_too_large_to_expand_still_cancel() {
    for ratio in [1, 2] {
        let function = branches(ratio);
        assert_eq!((function.hidden_modes, function.numeric.as_ref().unwrap().poles.len()), (BRANCH, BRANCH));

        let arena = &function.page.arena;
        let definitions = &function.page.definitions.entries;
        let sides = [&function.function.ratio.numerator, &function.function.ratio.denominator];
        let roots = definitions.iter().map(|entry| entry.1).chain(sides.into_iter().flatten().copied());
        let one = Residue::ONE;
        let s = Residue::new(12345);
        let mut point = Probe::new(0);
        for symbol in arena.symbols(&Vec::from_iter(roots)) {
            point.set(symbol, Residue::new(arena.name(symbol).strip_prefix('r').map_or(1, |i| i.parse().unwrap())));
        }
        for &(symbol, definition) in definitions {
            let value = point.value(arena, definition);
            point.set(symbol, value);
        }
        let [top, bottom] =
            sides.map(|side| side.iter().rev().fold(Residue::ZERO, |sum, &next| sum * s + point.value(arena, next)));
        // One ladder's admittance, from the far end inward.
        let ladder =
            (1..=BRANCH as u64).rev().fold(Residue::ZERO, |beyond, i| one / (Residue::new(i) + one / (s + beyond)));
        assert_eq!(bottom / top, one + ladder + ladder);
    }
}

#[test]
fn like_branches_are_merged_and_not_divided_out() {
    for function in [1, 2].map(branches) {
        assert_eq!(function.warnings, []);
        assert!(function.page.definitions.entries.len() < 2 * BRANCH * BRANCH);
    }
}

#[test]
fn other_parts_offsets_and_other_inputs_do_not_count() {
    let elements = "V Se; j 1; R R; C C; bias Se; Q Sf; n 0; tank C; hole R f = sqrt(e)";
    let parts = model(elements, "V>j>R j>C bias>j Q>n>tank n>hole", json!({}));
    assert_eq!(found(&parts, "V", "C.e + 3 + sin(t)").sides(Notation::Text), ["1", "R*C*s + 1"]);
    let unconnected = found(&parts, "Q", "C.e");
    assert_eq!(unconnected.sides(Notation::Text), ["0", "1"]);
    assert_eq!(unconnected.numeric.unwrap().dc_gain, Some(0.0));
    assert_eq!(attempt(&parts, "Q", "n.e").unwrap_err().elements, ["hole"]);
}

#[test]
fn a_conserved_charge_leaves_a_finite_gain() {
    let series = model("V Se; j 1; R R 2; C1 C 1; C2 C 3", "V>j>R j>C1 j>C2", json!({}));
    let function = found(&series, "V", "-C1.e");
    assert_eq!(function.sides(Notation::Text), ["-C2", "R*C1*C2*s + C1 + C2"]);
    assert!((function.numeric.unwrap().dc_gain.unwrap() + 0.75).abs() < 1e-14);
}

#[test]
fn refusals_name_their_cause() {
    let plain = |rest| model("V Se; j 1; R R 1; C C 1", "V>j>R j>C", rest);
    let reset = plain(json!({"events": {"reset": {"when": "C.e > 1", "set": {"C.q": 0}}}}));
    let sampled = plain(json!({"signals": {"held": {"type": "sample", "input": "C.e", "period": 1}}}));
    for (model, input, output, code, words) in [
        (plain(json!({})), "V", "R.power", Code::Nonlinear, "the output `R.power` is not linear"),
        (plain(json!({})), "V", "step(C.e)", Code::Nonlinear, "the output `step(C.e)` is not linear"),
        (plain(json!({})), "V", "t*C.e", Code::Nonlinear, "the output `t*C.e` is not linear"),
        (plain(json!({})), "W", "C.e", Code::UnknownName, "no input `W`"),
        (reset, "V", "C.e", Code::Nonlinear, "the event `reset`"),
        (sampled, "V", "held", Code::Nonlinear, "`held` is held"),
    ] {
        let refusal = attempt(&model, input, output).unwrap_err();
        assert!(refusal.code == code && refusal.message.plain().contains(words), "{refusal:?}");
    }
    let (graph, system) = solved(&ladder(20), &["C20.e"]);
    assert_eq!(
        transfer_function_with(&graph, &system, "u", "C20.e", &Options { budget: 100, ..Options::default() })
            .unwrap_err()
            .code,
        Code::Limit
    );
}
