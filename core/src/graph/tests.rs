use halfarrow_model::diagnostic::{Code, MAX_DIAGNOSTICS};
use halfarrow_model::{Model, parse_model};
use halfarrow_symbolic::{Rational, Tree};
use serde_json::{Value as Json, json};

use super::*;
use crate::analyse;

/// `bonds` is written `a>b b>c`.
fn model(parameters: Json, elements: Json, bonds: &str) -> Model {
    let bonds: Vec<Vec<&str>> = bonds.split_whitespace().map(|bond| bond.split('>').collect()).collect();
    let file = json!({"halfarrow": 1, "parameters": parameters, "elements": elements, "bonds": bonds});
    parse_model(&file.to_string()).0.unwrap()
}

fn sound(model: &Model) -> Graph {
    let (graph, diagnostics) = build_graph(model, &[]);
    assert_eq!(diagnostics, []);
    graph
}

fn codes(model: &Model) -> Vec<Code> {
    analyse(model, &[]).diagnostics.iter().map(|diagnostic| diagnostic.code).collect()
}

fn parameter_names(graph: &Graph) -> Vec<&str> {
    graph.parameters.iter().map(|parameter| parameter.name.as_str()).collect()
}

#[test]
fn plain_values_name_themselves_and_come_before_what_reads_them() {
    let elements = json!({"j": {"type": 1}, "m": {"type": "I", "value": "2 kg"}, "b": {"type": "R", "value": "2*b"},
        "C": {"type": "C"}, "R": {"type": "R"}});
    let graph = sound(&model(json!({"b": "m/tau", "tau": 1, "R": 3}), elements, "j>m j>b j>C j>R"));
    let names = parameter_names(&graph);
    assert_eq!(names[2..], ["b", "R", "C"]);
    let read = graph.parameters[2].value.as_ref().unwrap().leaves().map(|term| match term {
        Term::Parameter(id) => names[id.0],
        _ => panic!("{term:?}"),
    });
    assert_eq!(read.collect::<Vec<_>>(), ["m", "tau"]);
    assert!(matches!(graph.elements[4].law, Law::Value(Tree::Leaf(Term::Parameter(ParameterId(3))))));
    assert_eq!(graph.parameters[4].value, None);
}

#[test]
fn a_source_is_an_input_unless_it_reads_the_model() {
    let source = |value: Json| json!({"type": "Se", "value": value});
    let elements = json!({"j": {"type": 1}, "R": {"type": "R"}, "copy": source(json!("2*V")), "V": source(json!("12 V")),
        "wave": source(json!("R*sin(t)")), "free": source(json!(null)), "fed": source(json!("j.f"))});
    let graph = sound(&model(json!({}), elements, "j>R copy>j V>j wave>j free>j fed>j"));
    assert_eq!(Vec::from_iter(graph.inputs.iter().map(|input| &input.name)), ["V", "wave", "free"]);
}

#[test]
fn ports_follow_numbers_or_else_directions() {
    let elements = json!({"a": {"type": 0}, "b": {"type": 0}, "n": {"type": "TF"},
        "valve": {"type": "R", "law": ["f1 = e1 - e2", "f2 = f1"]}, "coil": {"type": "IC", "energy": "p1^2*q2"}});
    let graph = sound(&model(json!({}), elements, "n>b a>n valve>b a>valve a>coil.2 coil.1>b"));
    let ports = Vec::from_iter(graph.elements[2..].iter().flat_map(|element| &element.ports).map(|bond| bond.0));
    assert_eq!(ports, [1, 0, 3, 2, 5, 4]);
    assert_eq!(graph.bonds[5].from, ElementId(4));
}

#[test]
fn a_bond_is_turned_only_at_a_junction() {
    let onto = |other: &str| model(json!({}), json!({"C": {"type": "C"}, "x": {"type": other}}), "C>x");
    assert_eq!(codes(&onto("0")), [Code::BondTurned]);
    assert_eq!(build_graph(&onto("0"), &[]).0.bonds[0].to, ElementId(0));
    for other in ["Se", "Sf", "R", "I"] {
        assert_eq!(codes(&onto(other)), [Code::BondDirection], "{other}");
    }
}

#[test]
fn a_law_reads_its_own_variables_before_parameters() {
    let elements = json!({"V": {"type": "Se"}, "R": {"type": "R", "law": "e = f^p"}});
    let graph = sound(&model(json!({"f": 50, "p": 2}), elements, "V>R"));
    let Law::Equations(laws) = &graph.elements[1].law else { panic!() };
    let flow = Term::Variable(Variable { element: ElementId(1), role: Role::Flow, port: 0 });
    assert_eq!(Vec::from_iter(laws[0][1].leaves()), [&flow, &Term::Parameter(ParameterId(1))]);
}

#[test]
fn pasted_text_gives_the_graph_of_the_clean_text() {
    let graph = |mu: &str, resistance: &str, law: &str, end: &str| {
        let elements =
            json!({"j": {"type": 1}, "R": {"type": "R", "value": resistance}, "C": {"type": "C", "law": law}});
        let mut model = model(json!({mu: 2}), elements, "j>R j>C");
        model.bonds[0].to = end.into();
        format!("{:?}", sound(&model))
    };
    let clean = graph("\u{3bc}", "2.2 k\u{3a9}", "e = -\u{3bc}*q^2*3", "R");
    assert_eq!(graph(" \u{b5}", " 2.2\u{a0}k\u{2126} ", "e = −\u{b5}·q²×3", " R "), clean);
}

#[test]
fn a_half_drawn_graph_keeps_its_elements_and_sound_bonds() {
    let elements =
        json!({"V": {"type": "Se"}, "j": {"type": 1}, "n": {"type": "TF"}, "m": {"type": "I"}, "R": {"type": "R"}});
    let analysis = analyse(&model(json!({}), elements, "V>j j>nowhere j>n j>m"), &["n.e2".into()]);
    assert_eq!(analysis.graph.elements.len(), 5);
    assert_eq!(Vec::from_iter(analysis.graph.bonds.iter().map(|bond| bond.number)), [1, 3, 4]);
    assert_eq!(analysis.causality.strokes[0], Some(ElementId(1)));
    assert!(analysis.system.is_none() && analysis.graph.outputs.is_empty());
}

#[test]
fn a_misspelt_bond_is_one_fault() {
    let elements = json!({"a": {"type": 1}, "coil": {"type": "IC", "energy": "p1^2*q2"}, "mass": {"type": "I"}});
    for bonds in ["a>coil.1 a>Coil.2 a>mass", "a>coil.1 b>coil.2 a>mass", "a>coil.1 a>coil.2 a>mas"] {
        assert_eq!(codes(&model(json!({}), elements.clone(), bonds)), [Code::UnknownName], "{bonds}");
    }
}

#[test]
fn a_broken_law_neither_hides_a_conflict_nor_makes_one() {
    let with = |second: &str| {
        let elements = json!({"V1": {"type": "Se"}, "V2": {"type": "Se", "value": second}, "bus": {"type": 0},
            "R": {"type": "R", "value": "(2"}});
        codes(&model(json!({}), elements, "V1>bus V2>bus bus>R"))
    };
    assert_eq!(with("5"), [Code::Syntax, Code::CausalConflict]);
    assert_eq!(with("5 - 2*V2.f"), [Code::Syntax]);
}

#[test]
fn a_set_value_keeps_the_parameter_that_others_read() {
    let elements = json!({"V": {"type": "Se"}, "R": {"type": "R", "value": 2}});
    let mut model = model(json!({"half": "R/2", "k": 1}), elements, "V>R");
    let settings =
        [("R", "3*k"), ("k", "4"), ("V", "sin(t)"), ("Rx", "1")].map(|(name, value)| (name.into(), value.into()));
    assert_eq!(Vec::from_iter(set_values(&mut model, &settings).iter().map(Result::is_ok)), [true, true, true, false]);
    let graph = sound(&model);
    assert_eq!(parameter_names(&graph), ["k", "R", "half"]);
    let Some(Tree::Leaf(Term::Quantity(k))) = &graph.parameters[0].value else { panic!() };
    assert_eq!(k.value, Rational::from_integer(4.into()));
    assert!(graph.inputs[0].waveform.is_some());
}

#[test]
fn a_long_chain_of_parameters_is_sorted_without_recursion() {
    let chain = (0..30_000).map(|index| (format!("p{index}"), json!(format!("p{}", index + 1))));
    let graph = sound(&model(chain.chain([("p30000".into(), json!(1))]).collect(), json!({}), ""));
    assert_eq!((parameter_names(&graph)[0], parameter_names(&graph)[30_000]), ("p30000", "p0"));
}

#[test]
fn warnings_never_crowd_out_an_error() {
    let names = || (0..=MAX_DIAGNOSTICS).map(|index| format!("R{index}"));
    let resistors = names().map(|name| (name, json!({"type": "R"})));
    let elements = resistors.chain([("j".into(), json!({"type": 1, "value": 1}))]).collect();
    let (_, diagnostics) =
        build_graph(&model(json!({}), elements, &names().map(|name| name + ">j ").collect::<String>()), &[]);
    assert!(diagnostics.len() <= MAX_DIAGNOSTICS && diagnostics.iter().any(|diagnostic| diagnostic.is_error()));
}

#[test]
fn the_deepest_formula_fits_any_thread() {
    let value = format!("{}k{}", "k or k and 1 < 2 - 3/sin(".repeat(200), ")^2".repeat(200));
    let elements = json!({"V": {"type": "Se"}, "R": {"type": "R", "value": value}});
    assert!(!codes(&model(json!({"k": null}), elements, "V>R")).contains(&Code::Limit));
}
