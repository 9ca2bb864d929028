use halfarrow_analysis::equations::{Notation, state_equations};
use halfarrow_core::graph::set_values;
use halfarrow_core::{Analysis, analyse};
use halfarrow_model::data::Files;
use halfarrow_model::definition::Definition;
use halfarrow_model::diagnostic::Code;
use halfarrow_model::units::Domain;
use halfarrow_model::{Model, library, locate, parse_model, write_model};
use serde_json::{Map, json};

/// An RC section, and two of them in a row as a component of their own.
const LADDER: &str = r#"{
  "halfarrow": 1,
  "parameters": {"r": 2},
  "components": {
    "Section": {
      "elements": {"in": {"type": "port"}, "out": {"type": "port", "law": "f = 0"}, "wire": {"type": 1},
                   "node": {"type": 0}, "R": {"type": "R"}, "C": {"type": "C", "value": 5}},
      "bonds": [["in", "wire"], ["wire", "R"], ["wire", "node"], ["node", "C"], ["node", "out"]],
      "signals": {"v": "out.e"}
    },
    "Pair": {
      "parameters": {"r": null},
      "elements": {"in": {"type": "port"}, "a": {"type": "Section", "set": {"R": "r"}}, "b": {"type": "Section"}},
      "bonds": [["in", "a"], ["a.out", "b"]]
    }
  },
  "elements": {"V": {"type": "Se"}, "two": {"type": "Pair", "set": {"r": "3*r", "b.R": 7}}},
  "bonds": [["V", "two"]]
}"#;

fn parsed(text: &str) -> Model {
    let (model, faults) = parse_model(text);
    model.unwrap_or_else(|| panic!("{faults:?}"))
}

fn rates(analysis: &Analysis) -> Vec<String> {
    let system = analysis.system.as_ref().unwrap_or_else(|| panic!("{:?}", analysis.diagnostics));
    let sections = state_equations(&analysis.graph, &system.into()).sections(Notation::Text);
    sections[0].lines.iter().map(ToString::to_string).collect()
}

#[test]
fn nested_instances_have_the_equations_of_the_graph_drawn_flat() {
    let flat = r#"{"halfarrow": 1,
        "elements": {"V": {"type": "Se"}, "w1": {"type": 1}, "n1": {"type": 0}, "two_a_R": {"type": "R"}, "two_a_C": {"type": "C"},
                     "w2": {"type": 1}, "two_b_R": {"type": "R"}, "two_b_C": {"type": "C"}},
        "bonds": [["V", "w1"], ["w1", "two_a_R"], ["w1", "n1"], ["n1", "two_a_C"], ["n1", "w2"], ["w2", "two_b_R"], ["w2", "two_b_C"]]}"#;
    let analysis = analyse(&parsed(LADDER), &["two.b.v + two.in.f + two.a.out.power".into()]);
    let nested = rates(&analysis).into_iter().map(|line| line.replace("two.a.", "two_a_").replace("two.b.", "two_b_"));
    assert_eq!(Vec::from_iter(nested), rates(&analyse(&parsed(flat), &[])));
    // The first bond goes through two ports.
    let seen = ["", "two", "two.a", "two.b"].map(|scope| analysis.graph.bond_within(1, scope));
    assert_eq!(seen, [Some(0), Some(0), Some(0), None]);
}

#[test]
fn a_value_within_an_instance_is_set_on_that_instance_alone() {
    let mut model = parsed(LADDER);
    let paths = set_values(&mut model, &[("two.a.C".into(), "9".into()), ("two.a.L".into(), "1".into())]);
    assert_eq!(paths[0].as_ref().unwrap(), &["elements", "two", "set", "a.C"]);
    assert!(paths[1].is_err());
    let model = parsed(&write_model(&model));
    assert_eq!(model.components, parsed(LADDER).components);
    let tunables = halfarrow_core::tuning::tunables(&model, &analyse(&model, &[]).graph);
    let values = Vec::from_iter(tunables.iter().map(|tunable| (tunable.name.as_str(), tunable.number)));
    assert_eq!(values, [("r", 2.0), ("two.a.C", 9.0), ("two.b.R", 7.0), ("two.b.C", 5.0)]);
}

#[test]
fn each_fault_is_one_error_at_the_line_to_mend() {
    let cases = [
        (r#""b": {"type": "Section"}"#, r#""b": {"type": "Pair"}"#, Code::ComponentCycle, "Pair → Pair", 13),
        (r#""type": "Pair""#, r#""type": "pair.json""#, Code::File, "`pair.json` cannot be read", 17),
        (r#""r": "3*r""#, r#""rr": "3*r""#, Code::UnknownName, "no parameter or input `rr`", 17),
        (r#""r": "3*r""#, r#""r": "3*z""#, Code::UnknownName, "`z` is not defined", 17),
        (r#"{"R": "r"}"#, r#"{"R": "V"}"#, Code::UnknownName, "`two.V` is not defined", 13),
        (r#"["a.out", "b"]"#, r#"["a.outt", "b"]"#, Code::UnknownName, "did you mean `out`", 14),
        (r#"["V", "two"]"#, r#"["two.in", "V"]"#, Code::BondDirection, "that port points in", 18),
        (r#", ["a.out", "b"]"#, "", Code::PortCount, "`two.b` has no bond on `in`", 13),
        (r#""parameters": {"r": 2}"#, r#""parameters": {"r": 2, "two.r": 1}"#, Code::Syntax, "cannot be a name", 0),
    ];
    for (old, new, code, words, line) in cases {
        let text = LADDER.replace(old, new);
        let faults = analyse(&parsed(&text), &[]).diagnostics;
        assert!(
            matches!(&faults[..], [only] if only.code == code && only.message.plain().contains(words)),
            "{faults:?}"
        );
        assert!(line == 0 || locate(&text, &faults)[0].as_ref().unwrap().line == line, "{faults:?}");
    }
}

#[test]
fn files_are_named_from_the_file_that_uses_them_and_may_not_contain_themselves() {
    let with = |leak: &'static str| {
        let mut model = parsed(
            r#"{"halfarrow": 1, "elements": {"C": {"type": "C"}, "n": {"type": 0}, "x": {"type": "parts/outer.json"}},
                "bonds": [["n", "C"], ["n", "x"]]}"#,
        );
        model.files = Files::new(move |name| {
            let inner = match name.replace('\\', "/").as_str() {
                "parts/outer.json" => "./inner.json",
                "parts/inner.json" => leak,
                other => return Err(halfarrow_model::data::Unreadable::Other(format!("there is no {other}"))),
            };
            Ok(format!(
                r#"{{"halfarrow": 1, "elements": {{"in": {{"type": "port"}}, "y": {{"type": "{inner}"}}}}, "bonds": [["in", "y"]]}}"#
            )
            .into())
        });
        analyse(&model, &[])
    };
    assert_eq!(rates(&with("R")), ["der(C.q) = -C.q/(x.y.y*C)"]);
    assert_eq!(
        Vec::from_iter(with("../parts/outer.json").diagnostics.iter().map(|fault| fault.code)),
        [Code::ComponentCycle]
    );
    assert!(
        with("Resistor").diagnostics[0]
            .message
            .plain()
            .contains("inner.json`, line 1, element `y` has an unknown type")
    );
}

#[test]
fn a_law_keeps_its_own_variables_and_reads_a_parameter_of_a_like_name() {
    let model = parsed(
        r#"{"halfarrow": 1, "parameters": {"p": 1},
            "components": {"Leak": {"parameters": {"p": 3, "e": 4}, "elements": {"in": {"type": "port"}, "R": {"type": "R", "law": "f = p*e"}},
                                    "bonds": [["in", "R"]]}},
            "elements": {"C": {"type": "C"}, "n": {"type": 0}, "x": {"type": "Leak"}}, "bonds": [["n", "C"], ["n", "x"]]}"#,
    );
    assert_eq!(rates(&analyse(&model, &[])), ["der(C.q) = -x.p*C.q/C"]);
}

#[test]
fn every_part_states_its_assumptions_and_range() {
    let folder = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../library")).unwrap();
    let parts = folder.filter(|file| file.as_ref().unwrap().file_name() != "symbols.json");
    assert_eq!(parts.count(), library::all().len());
    for part in library::all() {
        let notes = part.model().notes.clone().unwrap();
        assert!(notes.contains("\nAssumes: ") && notes.contains("\nValid: "), "{}", part.name);
    }
}

#[test]
fn friction_on_a_shaft_is_a_torque() {
    let Analysis { graph, units, .. } = analyse(
        &parsed(
            r#"{"halfarrow": 1, "bonds": [["w", "J"], ["w", "dry"]], "elements": {"w": {"type": 1},
                "J": {"type": "I", "value": "1 kg*m^2"}, "dry": {"type": "coulomb-friction", "set": {"Fc": 2, "give": 0.001}}}}"#,
        ),
        &[],
    );
    let id = graph.parameters.iter().position(|parameter| parameter.name == "dry.Fc").unwrap();
    assert_eq!(
        units.of_term(&graph, &halfarrow_core::graph::Term::Parameter(halfarrow_core::graph::ParameterId(id))).unwrap(),
        "N·m"
    );
}

/// The part as `x`, with a source on each port in the port's own domain, or else a moving body's.
fn on_a_bench(part: &str, set: &[(&str, &str)]) -> Analysis {
    let empty = Model::default();
    let definition = Definition::root(&empty, &empty.files).find(part).unwrap();
    let signals = definition.settings().into_iter().filter(|setting| setting.is_input && setting.name == "u");
    let sizes = [("distance", "1 m"), ("speed", "1 m/s"), ("accel", "1 m/s^2")]
        .into_iter()
        .filter(|_| part == "motion-profile");
    let set = Map::from_iter(
        (signals.map(|signal| (signal.name, "1 m")).chain(sizes).chain(set.iter().copied()))
            .map(|(key, value)| (key.into(), value.into())),
    );
    let bench = |efforts: &dyn Fn(usize) -> &'static str| {
        let mut elements = json!({"x": {"type": part, "set": set}});
        let mut bonds = vec![];
        for (at, port) in definition.ports().into_iter().enumerate() {
            let [source, junction] = ["S", "j"].map(|letter| format!("{letter}{at}"));
            (elements[&source], elements[&junction]) =
                (json!({"type": "Se", "value": efforts(at)}), json!({"type": 1}));
            let mut ends = [junction.clone(), format!("x.{}", port.name)];
            ends.rotate_left(usize::from(!port.is_inward));
            bonds.extend([[source, junction], ends]);
        }
        analyse(&parsed(&json!({"halfarrow": 2, "elements": elements, "bonds": bonds}).to_string()), &[])
    };
    let bare = bench(&|_| "1").graph;
    bench(&|at| match bare.bonds[2 * at].domain {
        Some(Domain::Electrical) => "1 V",
        Some(Domain::Rotation) => "1 N*m",
        Some(Domain::Hydraulic | Domain::Pneumatic) => "1 bar",
        Some(Domain::Thermal) => "300 K",
        _ if part == "gear" || (at == 0 && matches!(part, "lead-screw" | "pump")) => "1 N*m",
        _ => "1 N",
    })
}

#[test]
fn every_parameter_of_every_part_refuses_a_wrong_dimension() {
    let mismatches = |analysis: Analysis| {
        let faults =
            analysis.diagnostics.into_iter().filter(|fault| fault.code == Code::UnitMismatch && fault.is_error());
        Vec::from_iter(faults.map(|fault| fault.message.plain()))
    };
    let empty = Model::default();
    let mut count = 0;
    for part in library::all() {
        assert_eq!(mismatches(on_a_bench(part.name, &[])), [""; 0], "{}", part.name);
        let definition = Definition::root(&empty, &empty.files).find(part.name).unwrap();
        for setting in definition.settings().into_iter().filter(|setting| !setting.is_input) {
            let found = mismatches(on_a_bench(part.name, &[(setting.name, "3 cd")]));
            let wanted = format!("parameter `x.{}` is in cd", setting.name);
            assert!(found.iter().any(|message| message.starts_with(&wanted)), "{}: {wanted}: {found:?}", part.name);
            count += 1;
        }
    }
    assert!(count > 100);
}

#[test]
fn a_set_value_is_read_where_it_is_written_and_the_rest_where_the_component_is() {
    let text = r#"{"halfarrow": 1, "parameters": {"k": 100},
        "components": {"Tank": {
            "parameters": {"k": 2, "c": "k"},
            "elements": {"in": {"type": "port"}, "C": {"type": "C", "value": "c", "initial": {"q": "k"}}},
            "bonds": [["in", "C"]], "events": {"a.full": {"when": "C.q > 10*k", "stop": true}}}},
        "elements": {"Q": {"type": "Sf"}, "a": {"type": "Tank", "set": {"c": "3*k"}}},
        "bonds": [["Q", "a"]], "events": {"a.late": {"when": "t > k", "stop": true}}}"#;
    let graph = analyse(&parsed(text), &[]).graph;
    let read = |formula: &halfarrow_core::graph::Formula| {
        Vec::from_iter(formula.leaves().filter_map(|term| match *term {
            halfarrow_core::graph::Term::Parameter(id) => Some(graph[id].name.as_str()),
            _ => None,
        }))
    };
    let c = graph.parameters.iter().find(|parameter| parameter.name == "a.c").unwrap();
    assert_eq!(read(c.value.as_ref().unwrap()), ["k"]);
    assert_eq!(read(&graph.elements[1].initial[0].1), ["a.k"]);
    assert_eq!(Vec::from_iter(graph.events.iter().map(|event| read(&event.when))), [["k"], ["a.k"]]);
}

#[test]
fn a_model_past_a_limit_is_refused_before_any_instance_is_written_out() {
    // Each level holds two of the one below.
    let doubling = |levels: usize, leaf: serde_json::Value| {
        let mut components = Map::from_iter([("L0".to_owned(), leaf)]);
        for level in 1..=levels {
            let instance = json!({"type": format!("L{}", level - 1)});
            components.insert(format!("L{level}"), json!({"elements": {"a": instance, "b": instance}, "bonds": []}));
        }
        let top = json!({"top": {"type": format!("L{levels}")}});
        let model = json!({"halfarrow": 1, "components": components, "elements": top, "bonds": []});
        let analysis = analyse(&parsed(&model.to_string()), &[]);
        assert!(analysis.graph.expansion.is_none());
        Vec::from_iter(analysis.diagnostics.iter().map(|fault| (fault.code, fault.message.plain())))
    };
    let small = json!({"elements": {"V": {"type": "Se"}, "R": {"type": "R"}}, "bonds": [["V", "R"]]});
    assert_eq!(doubling(30, small), [(Code::Limit, "the model is past the limit of 1,000,000 elements".into())]);
    let wordy = json!({"elements": {}, "bonds": [], "signals": {"x": vec!["t"; 50_000].join("+")}});
    let message = "with its components written out, the model is past the limit of 256 MB";
    assert_eq!(doubling(15, wordy), [(Code::Limit, message.into())]);
}
