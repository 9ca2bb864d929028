//! Small models for the tests of equations and transfer functions.

use halfarrow_core::graph::Graph;
use halfarrow_model::parse_model;
use serde_json::{Map, Value, json};

use crate::printing::Section;
use crate::system::AnalysisSystem;

/// `elements` is `name type [value or law]; …`, `paths` is `a>b>c …`, and `rest` holds the file's other keys.
pub fn model(elements: &str, paths: &str, mut rest: Value) -> String {
    let element = |text: &str| {
        let words: Vec<&str> = text.trim().splitn(3, ' ').collect();
        let mut entry = json!({"type": words[1]});
        if let Some(value) = words.get(2) {
            entry[if value.contains('=') { "law" } else { "value" }] = json!(value);
        }
        (words[0].to_string(), entry)
    };
    let bonds = |path: &str| Vec::from_iter(Vec::from_iter(path.split('>')).windows(2).map(|ends| json!(ends)));
    rest["halfarrow"] = json!(1);
    rest["elements"] = elements.split(';').map(element).collect::<Map<_, _>>().into();
    rest["bonds"] = paths.split_whitespace().flat_map(bonds).collect();
    rest.to_string()
}

/// The source `u`, then a series R of 0.1 and L of 1 and a shunt C of 1 for each section.
pub fn ladder(sections: usize) -> String {
    let mut elements = "u Se".to_string();
    let mut paths = "u>a1".to_string();
    for i in 1..=sections {
        elements += &format!("; a{i} 1; n{i} 0; R{i} R 0.1; L{i} I 1; C{i} C 1");
        paths += &format!(" a{i}>R{i} a{i}>L{i} a{i}>n{i}>C{i}");
        if i < sections {
            paths += &format!(" n{i}>a{}", i + 1);
        }
    }
    model(&elements, &paths, json!({}))
}

pub fn example(name: &str) -> &'static str {
    halfarrow_model::examples::find(name).unwrap().text
}

pub fn solved(text: &str, outputs: &[&str]) -> (Graph, AnalysisSystem) {
    let (model, faults) = parse_model(text);
    let outputs: Vec<String> = outputs.iter().map(|output| output.to_string()).collect();
    let analysis = halfarrow_core::analyse(&model.unwrap_or_else(|| panic!("{faults:?}")), &outputs);
    let system = analysis.system.as_ref().unwrap_or_else(|| panic!("{:?}", analysis.diagnostics)).into();
    (analysis.graph, system)
}

pub fn assert_typesets(sections: &[Section]) {
    let lines = sections.iter().flat_map(|section| &section.lines);
    for piece in lines.flat_map(|line| line.right.iter().chain([&line.left])) {
        assert!(ratex_parser::parse(piece).is_ok(), "{piece}: {:?}", ratex_parser::parse(piece).err());
    }
}
