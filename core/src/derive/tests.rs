//! Large graphs: the right answer, in a number of nodes that grows with the graph.

use halfarrow_model::diagnostic::Code;
use halfarrow_model::parse_model;
use halfarrow_symbolic::{Evaluator, Expr};
use serde_json::{Map, Value, json};

use crate::system::System;
use crate::{Analysis, analyse, with_outputs};

#[derive(Default)]
struct Sketch {
    elements: Map<String, Value>,
    bonds: Vec<[String; 2]>,
}

impl Sketch {
    fn add(&mut self, kind: &str, value: Option<f64>) -> String {
        let name = format!("x{}", self.elements.len());
        let element = value.map_or(json!({"type": kind}), |value| json!({"type": kind, "value": value}));
        self.elements.insert(name.clone(), element);
        name
    }

    /// A new element, with a bond to it from `tail`.
    fn after(&mut self, tail: &str, kind: &str, value: Option<f64>) -> String {
        let head = self.add(kind, value);
        self.bonds.push([tail.to_owned(), head.clone()]);
        head
    }

    fn derive(&self, outputs: &[String]) -> System {
        let text = json!({"halfarrow": 1, "elements": self.elements, "bonds": self.bonds}).to_string();
        let analysis = analyse(&parse_model(&text).0.unwrap(), outputs);
        assert_eq!(analysis.diagnostics, []);
        assert_eq!(analysis.causality.conflicts, []);
        analysis.system.unwrap()
    }
}

/// At the file's values, with every input at 1 and every state at rest.
fn value(system: &System, expr: Expr) -> f64 {
    let mut values = Evaluator::default();
    for parameter in &system.parameters {
        let value = values.value(&system.arena, parameter.value.unwrap());
        values.set(parameter.symbol, value);
    }
    system.inputs.iter().for_each(|input| values.set(input.symbols[0], 1.0));
    system.states().iter().for_each(|state| values.set(state.symbol, 0.0));
    values.value(&system.arena, expr)
}

#[track_caller]
fn assert_close(actual: f64, expected: f64) {
    assert!((actual / expected - 1.0).abs() < 1e-9, "{actual:e} is not {expected:e}");
}

#[track_caller]
fn assert_grows_linearly(derive: impl Fn(usize) -> System) {
    let small = derive(100).arena.node_count();
    let large = derive(400).arena.node_count();
    assert!(large < 5 * small, "{small} nodes grew to {large}");
}

#[test]
fn a_long_resistor_ladder_is_solved_stably_at_any_scale() {
    for (series, shunt) in [(1.0, 1.0), (1e6, 1e6), (1e-6, 1e-6), (1e-3, 1e3), (5.0, 1e-2)] {
        assert_grows_linearly(|sections| {
            let mut sketch = Sketch::default();
            let mut nodes = vec![sketch.add("Se", None)];
            for section in 0..sections {
                let branch = sketch.after(&nodes[section], "1", None);
                sketch.after(&branch, "R", Some(series));
                let node = sketch.after(&branch, "0", None);
                sketch.after(&node, "R", Some(shunt));
                nodes.push(node);
            }
            let system = sketch.derive(&[format!("{}.f", nodes[0]), format!("{}.e", nodes[50])]);
            assert_eq!(system.loops.len(), 1);
            // The resistance seen at each node, from the far end, and then one divider after another.
            let mut seen = vec![shunt];
            (1..sections).for_each(|k| seen.push(1.0 / (1.0 / shunt + 1.0 / (series + seen[k - 1]))));
            seen.reverse();
            assert_close(value(&system, system.outputs[0]), 1.0 / (series + seen[0]));
            assert_close(value(&system, system.outputs[1]), seen[..50].iter().map(|r| r / (r + series)).product());
            system
        });
    }
}

#[test]
fn a_gear_train_of_any_length_is_one_inertia() {
    assert_grows_linearly(|shafts| {
        let mut sketch = Sketch::default();
        let mut previous = sketch.add("Se", None);
        for _ in 0..shafts {
            let shaft = sketch.after(&previous, "1", None);
            sketch.after(&shaft, "I", Some(2.0));
            previous = sketch.after(&shaft, "TF", Some(0.99));
        }
        sketch.after(&previous, "R", Some(1.0));
        let system = sketch.derive(&[]);
        assert_eq!((system.order, system.arena.name(system.integrals[0].symbol)), (1, "x2.p"));
        let ratio: f64 = 0.99 * 0.99;
        assert_close(value(&system, system.integrals[0].rate), (1.0 - ratio) / (1.0 - ratio.powi(shafts as i32)));
        system
    });
}

#[test]
fn capacitors_on_one_node_share_a_flow_by_their_size() {
    assert_grows_linearly(|count| {
        let mut sketch = Sketch::default();
        let source = sketch.add("Sf", None);
        let node = sketch.after(&source, "0", None);
        for size in 1..=count {
            sketch.after(&node, "C", Some(size as f64));
        }
        let system = sketch.derive(&[]);
        assert_eq!(system.order, 1);
        assert_close(value(&system, system.integrals[count - 1].rate), 2.0 / (count + 1) as f64);
        system
    });
}

#[test]
fn geared_pairs_between_springs_are_small_separate_problems() {
    assert_grows_linearly(|pairs| {
        let mut sketch = Sketch::default();
        let mut previous = sketch.add("Se", None);
        for _ in 0..pairs {
            let rotor = sketch.after(&previous, "1", None);
            sketch.after(&rotor, "I", Some(1.0));
            let gear = sketch.after(&rotor, "TF", Some(0.5));
            let load = sketch.after(&gear, "1", None);
            sketch.after(&load, "I", Some(12.0));
            previous = sketch.after(&load, "0", None);
            sketch.after(&previous, "C", Some(1.0));
        }
        let system = sketch.derive(&[]);
        assert_eq!((system.order, system.loops.len()), (2 * pairs, 0));
        assert_close(value(&system, system.integrals[0].rate), 0.25);
        system
    });
}

#[test]
fn a_divider_of_very_unequal_resistors_keeps_its_digits() {
    let mut sketch = Sketch::default();
    let source = sketch.add("Se", None);
    let branch = sketch.after(&source, "1", None);
    sketch.after(&branch, "R", Some(1e12));
    let small = sketch.after(&branch, "R", Some(1e-6));
    let system = sketch.derive(&[format!("{small}.e")]);
    assert_close(value(&system, system.outputs[0]), 1e-18);
}

#[test]
fn a_sample_is_taken_after_those_that_it_reads() {
    let sample = |input: &str| json!({"type": "sample", "input": input, "period": 1});
    let signals = json!({
        "late": sample("root"), "root": "first - root^3 - sin(root)", "first": sample("t"),
        "held": {"type": "mode"}, "ping": sample("pong + late"), "pong": sample("ping"),
    });
    let text = json!({"halfarrow": 1, "elements": {}, "bonds": [], "signals": signals}).to_string();
    let system = analyse(&parse_model(&text).0.unwrap(), &[]).system.unwrap();
    assert_eq!(system.implicit.len(), 1, "`late` reads `first` only through a loop");
    let names = |group: Vec<usize>| {
        std::collections::BTreeSet::from_iter(
            group.iter().map(|&place| system.arena.name(system.discretes[place].symbol)),
        )
    };
    let groups = Vec::from_iter(system.sample_groups().into_iter().map(names));
    assert_eq!(groups, [["first"].into(), ["late"].into(), ["ping", "pong"].into()]);
}

/// All that a run reads, as text.
fn written_out(system: &crate::system::RunSystem) -> Vec<String> {
    let text = |expr: Expr| system.arena.text(expr);
    let integrals = system.integrals.iter().zip(&system.start.given);
    let mut lines =
        Vec::from_iter(integrals.map(|(integral, &given)| {
            [integral.symbol.expr(), integral.value, integral.rate, given].map(text).join("; ")
        }));
    let changes = system.start.ties.iter().flat_map(|tie| &tie.followers).chain(&system.jump.after);
    lines.extend(
        changes.map(|&(index, value)| format!("{} := {}", text(system.integrals[index].symbol.expr()), text(value))),
    );
    lines.extend(system.inputs.iter().flat_map(|input| &input.symbols).map(|symbol| text(symbol.expr())));
    lines
}

#[test]
fn outputs_only_append_to_a_system_and_can_be_replaced() {
    let text = include_str!("../../../tests/cases/derivation/point-mass-pendulum.bg.json");
    let Analysis { graph, system, .. } = analyse(&parse_model(text).0.unwrap(), &[]);
    let plain = system.unwrap();
    let outputs = ["der(vx.f)", "vx.q", "der(der(vy.q))"].map(String::from);
    let observed = with_outputs(&graph, &plain, &outputs).unwrap();
    let restored = with_outputs(&observed.graph, &observed.system, &["t".into()]).unwrap();
    assert_eq!(restored.graph.outputs.len(), 1);
    assert!(!std::ptr::eq(plain.for_runs(), plain.in_chosen_states()));
    for form in [System::in_chosen_states, System::for_runs] {
        let [plain, observed, restored] = [&plain, &observed.system, &restored.system].map(form);
        let appended = observed.states()[plain.order..].iter().map(|state| observed.arena.name(state.symbol));
        assert_eq!(Vec::from_iter(appended), ["vx.q", "vy.q"]);
        let lines = written_out(observed);
        assert!(written_out(plain).iter().all(|line| lines.contains(line)), "{lines:#?}");
        assert_eq!((restored.order, written_out(restored)), (plain.order, written_out(plain)));
        assert_eq!(restored.outputs, [plain.time.expr()]);
    }
}

#[test]
fn outputs_that_are_chosen_later_have_the_same_faults() {
    let example = halfarrow_model::examples::all().iter().find(|example| example.name == "dc-motor").unwrap();
    let model = parse_model(example.text).0.unwrap();
    let Analysis { graph, system, .. } = analyse(&model, &[]);
    for (output, code) in [
        ("J.x", Code::UnknownName),
        ("2*(J.f", Code::Syntax),
        ("J.f + La.f", Code::UnitMismatch),
        ("J.f/(1 - 1)", Code::Singular),
    ] {
        let faults = with_outputs(&graph, system.as_ref().unwrap(), &[output.into()]).unwrap_err();
        assert_eq!(Vec::from_iter(faults.iter().map(|fault| fault.code)), [code], "{output}");
        assert_eq!(faults, analyse(&model, &[output.into()]).diagnostics);
    }
}
