//! `linearize`, `bode` and the numbers of `tf`, against closed forms and references computed apart from Halfarrow.

mod accuracy;
mod loops;
mod matrices;
mod plots;
mod response;

use std::path::Path;
use std::process::Command;

use halfarrow_analysis::numeric::Complex64;
use serde_json::{Map, Value, json};

use crate::product::{items, leaves, succeed};

/// `elements` is `name type [value]; …`, and `paths` is `a>b>c …`.
pub fn graph(elements: &str, paths: &str) -> Value {
    let element = |text: &str| {
        let words: Vec<&str> = text.trim().splitn(3, ' ').collect();
        let value = words.get(2).map(|&value| ("value".into(), json!(value)));
        (words[0].to_string(), Value::Object([("type".into(), json!(words[1]))].into_iter().chain(value).collect()))
    };
    let bonds = |path: &str| Vec::from_iter(Vec::from_iter(path.split('>')).windows(2).map(|ends| json!(ends)));
    let elements = elements.split(';').map(element);
    let bonds = paths.split_whitespace().flat_map(bonds);
    json!({"halfarrow": 1, "elements": elements.collect::<Map<_, _>>(), "bonds": bonds.collect::<Value>()})
}

/// A model of signals alone, with the input `u`.
fn blocks(signals: Value) -> Value {
    json!({"halfarrow": 1, "inputs": {"u": "0"}, "elements": {}, "bonds": [], "signals": signals})
}

fn function(text: &str) -> Value {
    blocks(json!({"y": {"type": "transfer", "input": "u", "value": text}}))
}

/// The JSON of a command that succeeds.
pub fn ask(model: &Value, command: &str) -> Value {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("model.bg.json");
    std::fs::write(&path, model.to_string()).unwrap();
    succeed(&path, &Vec::from_iter(command.split(' '))).unwrap()
}

fn numbers(value: &Value) -> Vec<f64> {
    leaves(value)
        .into_iter()
        .map(|leaf| leaf.as_f64().unwrap_or_else(|| panic!("{value} is not all numbers")))
        .collect()
}

fn codes(reply: &Value) -> Vec<&str> {
    items(&reply["diagnostics"]).iter().filter_map(|diagnostic| diagnostic["code"].as_str()).collect()
}

/// Each to a billionth of itself, so a zero must be exact.
#[track_caller]
pub fn assert_close(found: &Value, wanted: &[f64]) {
    let found = numbers(found);
    let agree = found.iter().zip(wanted).all(|(found, wanted)| (found - wanted).abs() <= 1e-9 * wanted.abs());
    assert!(agree && found.len() == wanted.len(), "{found:?} is not {wanted:?}");
}

/// `upper` has one of each pair. Real and imaginary parts are each to agree to a billionth of themselves.
#[track_caller]
fn assert_roots(found: &Value, upper: impl IntoIterator<Item = Complex64>) {
    let mut found = Vec::from_iter(numbers(found).chunks(2).map(|pair| Complex64::new(pair[0], pair[1])));
    for root in upper.into_iter().flat_map(|root| [Some(root), (root.im != 0.0).then(|| root.conj())]).flatten() {
        let is_it = |other: &Complex64| {
            (other.re - root.re).abs() <= 1e-9 * root.re.abs() && (other.im - root.im).abs() <= 1e-9 * root.im.abs()
        };
        found.swap_remove(found.iter().position(is_it).unwrap_or_else(|| panic!("{root} is not among {found:?}")));
    }
    assert_eq!(found, []);
}

/// What the commands print for people, each after its command line.
fn transcript(folder: &str, commands: &[&str]) -> String {
    let run = |command: &&str| {
        let mut program = Command::new(env!("CARGO_BIN_EXE_halfarrow"));
        program.current_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(folder)).env("NO_COLOR", "1");
        let output = program.args(command.split(' ')).output().unwrap();
        let [printed, said] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        format!("$ halfarrow {command}\n{printed}{said}exit {}\n", output.status.code().unwrap())
    };
    commands.iter().map(run).collect::<Vec<_>>().join("\n")
}

#[test]
fn results_read_like_a_textbook() {
    let commands = [
        "linearize quarter-car --states power",
        "linearize dc-motor --input V --output speed --sample 10ms",
        "linearize pendulum --at steady",
        "bode series-rlc --input V --output C.e",
    ];
    insta::with_settings!({prepend_module_to_snapshot => false, omit_expression => true}, {
        insta::assert_snapshot!("textbook", transcript("tests", &commands));
    });
}

#[test]
fn doubts_and_refusals_are_explained() {
    let commands = [
        "linearize source-across-capacitor.bg.json --output C.f",
        "linearize source-across-capacitor.bg.json --input W",
        "linearize nearly-cancelled.bg.json",
        "bode nearly-cancelled.bg.json --input F --output m.f --omega 0",
        "linearize no-value.bg.json",
        "bode no-value.bg.json --input F --output m.f",
        "bode no-value.bg.json --input F --output m.f --set b=0 --omega 0",
        "linearize no-value.bg.json --set b=-1 --sample 1000",
        "tf no-value.bg.json --input F --output m.f --plot step.svg",
        "linearize no-point.bg.json --at steady",
        "linearize empty-tank.bg.json",
        "linearize delayed-loop.bg.json",
        "bode delayed-loop.bg.json --input u --output y --omega 1e7",
        "bode delayed-loop.bg.json --input u --output y --omega 3V",
        "bode delayed-loop.bg.json --input u --output y --plot y.jpg",
    ];
    insta::with_settings!({snapshot_path => "../../broken/snapshots", prepend_module_to_snapshot => false, omit_expression => true}, {
        insta::assert_snapshot!("linear", transcript("tests/broken/linear", &commands));
    });
}
