//! The graphs that schematics give, judged by nodal equations, and the marks for graphs that are drawn from them.

use halfarrow_analysis::frequency::frequency_response;
use halfarrow_analysis::numeric::Complex64;
use halfarrow_core::analyse;
use halfarrow_model::diagnostic::Code;
use halfarrow_model::{Bond, Kind, Model, parse_model, write_model};
use halfarrow_symbolic::Residue;

use super::*;

const OMEGA: f64 = 0.7;

/// Its reference, its source of a through variable, and the symbols that conduct, that store by the across variable, that
/// store by the through variable, and that couple two nodes.
const DOMAINS: [[&str; 6]; 5] = [
    ["ground", "current-source", "resistor", "capacitor", "inductor", "transformer"],
    ["wall", "force", "damper", "mass", "spring", "lever"],
    ["frame", "torque", "rotary-damper", "inertia", "shaft", "gears"],
    ["reservoir", "flow-source", "restriction", "accumulator", "inertance", "restriction"],
    ["temperature", "heater", "thermal-resistance", "heat-capacity", "thermal-resistance", "thermal-resistance"],
];

/// A schematic, beside its nodal equations. Node 0 is the reference.
struct Sample {
    elements: Vec<String>,
    parts: Vec<String>,
    wires: Vec<String>,
    /// The last column is what the source feeds in.
    rows: Vec<Vec<Complex64>>,
    state: Residue,
}

impl Sample {
    fn below(&mut self, count: usize) -> usize {
        self.state = self.state.scramble(1);
        (self.state.value() >> 8) as usize % count
    }

    /// `ends` are its terminals, each with its node.
    fn add(&mut self, name: &str, symbol: &str, value: f64, turn: usize, ends: &[(&str, usize)]) {
        let known = &halfarrow_model::schematic::symbols()[symbol];
        let key = if known.is_inverse { "inverse" } else { "value" };
        self.elements.push(format!(r#""{name}": {{"type": "{}", "{key}": {value}}}"#, known.element));
        self.parts.push(format!(r#""{name}": {{"symbol": "{symbol}", "turn": {turn}}}"#));
        self.wires.extend(ends.iter().map(|(terminal, node)| format!(r#"["{name}.{terminal}", "node{node}"]"#)));
    }

    fn passive(&mut self, symbol: &str, [a, b]: [usize; 2]) {
        let value = 0.5 + self.below(12) as f64 / 4.0;
        let s = Complex64::new(0.0, OMEGA);
        let (admittance, has_one_end) = match symbol {
            "resistor" | "restriction" | "thermal-resistance" => ((1.0 / value).into(), false),
            "damper" | "rotary-damper" => (value.into(), false),
            "capacitor" => (value * s, false),
            "mass" | "inertia" | "accumulator" | "heat-capacity" => (value * s, true),
            "inductor" | "inertance" => (1.0 / (value * s), false),
            _ => (value / s, false),
        };
        let [a, b] = if has_one_end { [a.max(b), 0] } else { [a, b] };
        let turn = 90 * self.below(4);
        self.add(
            &format!("p{}", self.parts.len()),
            symbol,
            value,
            turn,
            &[("a", a), ("b", b)][..2 - usize::from(has_one_end)],
        );
        for (row, column, sign) in [(a, a, 1.0), (b, b, 1.0), (a, b, -1.0), (b, a, -1.0)] {
            self.rows[row][column] += sign * admittance;
        }
    }

    /// With the across variable of its last node, for a unit source.
    fn random(domain: usize, seed: u64) -> (Model, Complex64) {
        let [reference, source, conductor, across_store, through_store, coupler] = DOMAINS[domain];
        let mut sample =
            Self { elements: vec![], parts: vec![], wires: vec![], rows: vec![], state: Residue::new(seed) };
        let last = 2 + sample.below(4);
        // One more unknown is what goes through a coupler.
        let size = last + 2;
        sample.rows = vec![vec![Complex64::ZERO; size + 1]; size];
        sample.parts.extend((0..=last).map(|node| format!(r#""node{node}": "dot""#)));
        if reference == "temperature" {
            sample.add("ambient", reference, 1.0, 0, &[("a", 0)]);
        } else {
            sample.parts.push(format!(r#""zero": "{reference}""#));
            sample.wires.push(r#"["zero", "node0"]"#.into());
        }
        sample.passive(conductor, [last, 0]);
        (1..=last).for_each(|node| sample.passive(conductor, [node, node - 1]));
        for _ in 0..2 + sample.below(5) {
            let a = sample.below(last + 1);
            let ends = [a, (a + 1 + sample.below(last)) % (last + 1)];
            let symbol = [conductor, across_store, through_store][sample.below(3)];
            sample.passive(symbol, ends);
        }
        let (fed, turns) = (1 + sample.below(last), sample.below(4));
        let is_reversed = sample.below(2) == 0;
        let [out, back] = if is_reversed { [0, fed] } else { [fed, 0] };
        let sign = match source {
            "current-source" | "flow-source" => {
                let terminals = if source == "flow-source" { ["b", "a"] } else { ["a", "b"] };
                sample.add("source", source, 1.0, 90 * turns, &[(terminals[0], out), (terminals[1], back)]);
                if is_reversed { -1.0 } else { 1.0 }
            }
            _ => {
                sample.add("source", source, 1.0, 90 * turns, &[("a", fed)]);
                // A force that is drawn pointing down or left is negative.
                if source == "force" && matches!(turns, 1 | 2) { -1.0 } else { 1.0 }
            }
        };
        sample.rows[fed][size] = sign.into();
        // A transformer has u1 = n·u2, and a lever or a pair of gears v2 = n·v1.
        let weights = match coupler {
            "transformer" => Some(([("a", 1), ("b", 0), ("c", last), ("d", 0)].to_vec(), [1.0, -3.0])),
            "lever" | "gears" => Some(([("a", 1), ("b", last)].to_vec(), [3.0, -1.0])),
            _ => None,
        };
        match weights.filter(|_| sample.below(2) == 0) {
            Some((ends, weights)) => {
                sample.add("n", coupler, 3.0, 0, &ends);
                for (node, weight) in [1, last].into_iter().zip(weights) {
                    (sample.rows[node][size - 1], sample.rows[size - 1][node]) = (weight.into(), weight.into());
                }
            }
            None => sample.rows[size - 1][size - 1] = Complex64::ONE,
        }
        let [elements, parts, wires] = [&sample.elements, &sample.parts, &sample.wires].map(|list| list.join(", "));
        let text = format!(
            r#"{{"halfarrow": 2, "elements": {{{elements}}}, "schematic": {{"parts": {{{parts}}}, "wires": [{wires}], "nodes": {{"out": "node{last}"}}}}}}"#
        );
        let mut rows = sample.rows;
        for column in 1..size {
            let pivot =
                (column..size).max_by(|&a, &b| rows[a][column].norm().total_cmp(&rows[b][column].norm())).unwrap();
            rows.swap(column, pivot);
            let pivot = Vec::from_iter(rows[column].iter().map(|entry| entry / rows[column][column]));
            for row in &mut rows {
                let factor = row[column];
                row.iter_mut().zip(&pivot).for_each(|(entry, other)| *entry -= factor * other);
            }
            rows[column] = pivot;
        }
        (parsed(&text), rows[last][size])
    }
}

fn parsed(text: &str) -> Model {
    let (model, faults) = parse_model(text);
    model.unwrap_or_else(|| panic!("{faults:?}"))
}

#[test]
fn every_step_of_a_random_schematic_has_the_response_of_its_nodal_equations() {
    for (domain, seed) in (0..DOMAINS.len()).flat_map(|domain| (0..16).map(move |seed| (domain, seed))) {
        let (model, expected) = Sample::random(domain, seed);
        assert_eq!(parsed(&write_model(&model)), model);
        let steps = construction_steps(&model, model.schematic.as_ref().unwrap());
        assert_eq!(steps[steps.len() - 1].model.bonds, model.bonds);
        let output = if model.elements["out"].kind == Kind::One { "out.f" } else { "out.e" };
        for (title, model) in steps[1..].iter().map(|step| (&step.title[..], &step.model)).chain([("whole", &model)]) {
            let context = format!("{}, seed {seed}, {title}", DOMAINS[domain][0]);
            let analysis = analyse(model, &[output.into()]);
            let system = analysis.system.as_ref().unwrap_or_else(|| panic!("{context}: {:?}", analysis.diagnostics));
            let response = frequency_response(&analysis.graph, &system.into(), "source", output, usize::MAX).unwrap();
            let found = response.at(&[OMEGA]).unwrap()[0].value();
            assert!((found - expected).norm() < 1e-9 * expected.norm(), "{context}: {found}, not {expected}");
        }
    }
}

/// A force drives a lever, whose other end pulls a mass through a spring and a damper side by side.
const LEVERED: &str = r#"{"halfarrow": 2,
    "elements": {"F": {"type": "Se", "value": 1}, "m1": {"type": "I", "value": 2}, "n": {"type": "TF", "value": 3},
        "k": {"type": "C", "inverse": 5}, "b": {"type": "R", "value": 7}, "m2": {"type": "I", "value": 11}, "drag": {"type": "R", "value": 13}},
    "schematic": {"parts": {"F": "force", "m1": "mass", "n": "lever", "k": "spring", "b": "damper", "m2": "mass", "drag": "damper", "wall": "wall"},
        "wires": [["F", "m1.a"], ["m1.b", "n.a"], ["n.b", "k.a"], ["n.b", "b.a"], ["k.b", "m2.a"], ["b.b", "m2.a"], ["m2.b", "drag.a"], ["drag.b", "wall"]]}}"#;

const ANSWER: &str = r#"{"halfarrow": 2,
    "elements": {"F": {"type": "Se"}, "one": {"type": "1"}, "m1": {"type": "I"}, "n": {"type": "TF"}, "link": {"type": "0"}, "gap": {"type": "1"},
        "k": {"type": "C", "inverse": null}, "b": {"type": "R"}, "two": {"type": "1"}, "m2": {"type": "I"}, "drag": {"type": "R"}},
    "bonds": [["F", "one"], ["one", "m1"], ["one", "n"], ["n", "link"], ["link", "gap"], ["gap", "k"], ["gap", "b"], ["link", "two"], ["two", "m2"], ["two", "drag"]]}"#;

fn mark_of(changes: &[[&str; 2]]) -> Mark {
    let reference = parsed(LEVERED);
    let text = changes.iter().fold(ANSWER.to_owned(), |text, [old, new]| {
        assert!(text.contains(old), "{old}");
        text.replace(old, new)
    });
    mark_graph(&reference, &parsed(&text))
}

#[test]
fn any_graph_that_behaves_the_same_is_right() {
    let answers: [&[[&str; 2]]; 5] = [
        &[],
        // The gap counted the other way.
        &[[r#"["link", "gap"]"#, r#"["gap", "link"]"#]],
        // Another name, and the compliance written out.
        &[
            [r#""k": {"type": "C", "inverse": null}"#, r#""C1": {"type": "C", "value": "1/k"}"#],
            [r#""k"]"#, r#""C1"]"#],
        ],
        // The lever drawn from its other end.
        &[
            [r#"["one", "n"], ["n", "link"]"#, r#"["n", "one"], ["link", "n"]"#],
            [r#""n""#, r#""arm""#],
            [r#""TF""#, r#""TF", "value": "-1/n""#],
        ],
        // The first mass seen through the lever.
        &[
            [r#""m1": {"type": "I"}"#, r#""seen": {"type": "I", "value": "m1/n^2"}, "tip": {"type": "1"}"#],
            [r#"["one", "m1"], "#, ""],
            [r#"["n", "link"]"#, r#"["n", "tip"], ["tip", "seen"], ["tip", "link"]"#],
        ],
    ];
    for changes in answers {
        let mark = mark_of(changes);
        assert_eq!(mark.verdict, Verdict::Right, "{changes:?}: {}", mark.text);
    }
}

#[test]
fn each_slip_gets_its_own_hint() {
    let slips: [(&[[&str; 2]], &str); 8] = [
        (
            &[[r#""gap": {"type": "1"}"#, r#""gap": {"type": "0"}"#]],
            "The damper `b` and the spring `k` share a velocity, and here they share a force.",
        ),
        (
            &[[r#", "drag": {"type": "R"}"#, ""], [r#", ["two", "drag"]"#, ""]],
            "Nothing in your graph stands for the damper `drag`.",
        ),
        (&[[r#"["F", "one"]"#, r#"["one", "F"]"#]], "The sign of the force `F` is reversed"),
        (&[[r#"["link", "two"]"#, r#"["two", "link"]"#]], "The sign of the mass `m2` is reversed"),
        (&[[r#""TF""#, r#""TF", "inverse": null"#]], "The ratio of the lever `n` is inverted."),
        (&[[r#""inverse": null"#, r#""value": "k""#]], "The value of the spring `k` is inverted."),
        (&[[r#""m2": {"type": "I"}"#, r#""m2": {"type": "C"}"#]], "The mass `m2` does not behave as the C"),
        (
            &[[r#"["two", "drag"]"#, r#"["one", "drag"]"#]],
            "The damper `drag` and the mass `m2` share a velocity, and here they do not.",
        ),
    ];
    for (changes, hint) in slips {
        let mark = mark_of(changes);
        assert!(mark.verdict == Verdict::Wrong && mark.text.starts_with(hint), "{changes:?}: {}", mark.text);
    }
}

#[test]
fn every_exercise_is_solved_and_accepts_its_own_graph_but_no_other_junction() {
    let levels = [Level::Simple, Level::Medium, Level::Hard];
    for (subject, level) in
        [Subject::Circuit, Subject::Mechanical].into_iter().flat_map(|subject| levels.map(|level| (subject, level)))
    {
        let mut shapes = std::collections::HashSet::new();
        for seed in 0..12 {
            let model = exercise(subject, level, seed);
            let schematic = model.schematic.as_ref().unwrap();
            let analysis = analyse(&model, &[]);
            assert!(analysis.system.is_some(), "{subject:?} {level:?} {seed}: {:?}", analysis.diagnostics);
            shapes.insert(Vec::from_iter(model.elements.keys().cloned()));
            // The unsimplified graph is another drawing of it.
            for step in &construction_steps(&model, schematic)[1..] {
                assert_eq!(
                    mark_graph(&model, &step.model).verdict,
                    Verdict::Right,
                    "{subject:?} {level:?} {seed} {}",
                    step.title
                );
            }
            let mut wrong = Model { schematic: None, ..model.clone() };
            let degree =
                |name: &str| model.bonds.iter().filter(|Bond { from, to, .. }| from == name || to == name).count();
            let (_, junction) =
                wrong.elements.iter_mut().find(|(name, it)| it.kind.is_junction() && degree(name) > 2).unwrap();
            junction.kind = if junction.kind == Kind::One { Kind::Zero } else { Kind::One };
            assert_eq!(mark_graph(&model, &wrong).verdict, Verdict::Wrong, "{subject:?} {level:?} {seed}");
        }
        assert!(shapes.len() > 2, "{subject:?} {level:?}");
    }
}

#[test]
fn a_fault_is_told_in_the_schematic_s_terms() {
    let circuit = r#"{"halfarrow": 2, "elements": {"V": {"type": "Se"}, "R": {"type": "R"}},
        "schematic": {"parts": {"V": "voltage-source", "R": "resistor"}, "wires": [["V.a", "R.a"], ["R.b", "V.b"]]}}"#;
    for (text, code, message) in [
        (circuit.into(), Code::NoGround, "no ground is joined to `V` and `R`"),
        (LEVERED.replace(r#", ["drag.b", "wall"]"#, ""), Code::LooseEnd, "`drag.b` is a loose end"),
        (
            LEVERED.replace(r#""wall": "wall""#, r#""wall": "ground""#),
            Code::DomainMismatch,
            "translation and electrical",
        ),
        (
            circuit.replace(r#""R.b", "V.b""#, r#""R.b", "gnd"], ["V.b", "R.b""#),
            Code::UnknownName,
            "a wire ends at `gnd`",
        ),
        (
            circuit.replace(r#"["R.b", "V.b"]"#, r#"["R.b", "V.b"], ["V.a", "V.b"]"#),
            Code::CausalConflict,
            "`V` is shorted",
        ),
        (LEVERED.replace(r#""drag.b", "wall""#, r#""drag.b", "wal""#), Code::UnknownName, "did you mean `wall`"),
        (LEVERED.replace("m1.b", "m1.c"), Code::UnknownName, "`m1` has no terminal `c`"),
        (LEVERED.replace(r#""k": "spring""#, r#""k": "damper""#), Code::PortCount, "a damper needs the type R"),
    ] {
        let analysis = analyse(&parsed(&text), &[]);
        let mut errors = analysis.diagnostics.iter().filter(|fault| fault.is_error());
        assert!(errors.all(|fault| fault.code == code), "{:#?}", analysis.diagnostics);
        let fault = &analysis.diagnostics[0];
        assert!(
            analysis.system.is_none() && fault.code == code && fault.message.plain().contains(message),
            "{fault:?}"
        );
    }
}
