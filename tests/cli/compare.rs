//! `compare`, on a class that has drawn a series RLC circuit and a pendulum.

use std::path::Path;

use serde_json::{Value, json};

use crate::product::{items, read_json, run};

fn example(name: &str) -> Value {
    read_json(&Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("examples/{name}.bg.json")))
}

fn edited(name: &str, changes: &[(&str, Value)]) -> String {
    let mut model = example(name);
    for (pointer, value) in changes {
        let (parent, key) = pointer.rsplit_once('/').unwrap();
        model.pointer_mut(parent).unwrap()[key] = value.clone();
    }
    model.to_string()
}

/// The exit status, and each file's verdict, method and reason.
fn compare(reference: &str, files: &[String], flags: &[&str]) -> (i32, Vec<(bool, String, String)>) {
    let folder = tempfile::tempdir().unwrap();
    let write = |(text, number): (&String, usize)| {
        let path = folder.path().join(format!("{number}.bg.json"));
        std::fs::write(&path, text).unwrap();
        path.to_str().unwrap().to_owned()
    };
    let paths = Vec::from_iter([&reference.to_owned()].into_iter().chain(files).zip(0..).map(write));
    let words = Vec::from_iter(
        ["compare"].into_iter().chain(paths[1..].iter().map(String::as_str)).chain(flags.iter().copied()),
    );
    let (status, reply) = run(Path::new(&paths[0]), &words).unwrap();
    let rows = items(&reply["files"]).iter().zip(&paths[1..]).map(|(row, path)| {
        assert_eq!(row["file"], json!(path));
        let text = |key: &str| row[key].as_str().unwrap_or_default().to_owned();
        (row["same"].as_bool().unwrap(), text("method"), text("reason"))
    });
    (status, rows.collect())
}

#[track_caller]
fn assert_rows(reference: &str, cases: &[(String, bool, &str, &str)], flags: &[&str]) {
    let (status, rows) = compare(reference, &Vec::from_iter(cases.iter().map(|case| case.0.clone())), flags);
    assert_eq!((status, rows.len()), (i32::from(cases.iter().any(|case| !case.1)), cases.len()));
    for (row, (_, same, method, reason)) in rows.iter().zip(cases) {
        assert!(row.0 == *same && row.1 == *method && row.2.contains(reason), "{row:?} lacks {reason}");
    }
}

/// The dual circuit, in other names and units, with the resistor in two halves and a needless junction.
const DUAL: &str = r#"{"halfarrow": 1, "signals": {"vC": "coil.f", "i": "node.e"},
    "elements": {"V": {"type": "Sf"}, "node": {"type": 0}, "stub": {"type": 1}, "a": {"type": "R", "value": 0.05},
                 "b": {"type": "R", "value": "1/20"}, "tank": {"type": "C", "value": 0.01}, "coil": {"type": "I", "value": 1e-6}},
    "bonds": [["V", "node"], ["node", "a"], ["node", "stub"], ["stub", "b"], ["node", "tank"], ["node", "coil"]]}"#;

#[test]
fn linear_models_are_compared_exactly_and_a_broken_file_stops_nothing() {
    let with = |pointer, value: Value| edited("series-rlc", &[(pointer, value)]);
    let cases = [
        (DUAL.to_owned(), true, "exact", "the same 2 transfer functions"),
        ("{\"halfarrow\": 1,".into(), false, "", "syntax"),
        (with("/elements/R/value", json!("40.00000000001 ohm")), false, "exact", "off by 2e-13"),
        (with("/elements/R/value", json!("47 ohm")), false, "exact", "for s^1 4700, not 4000"),
        (with("/signals/vC", json!("-C.e")), false, "exact", "from `V` to `vC`, the sign is opposite"),
        (with("/signals/vC", json!("C.q")), false, "exact", "the DC gain is 1e-6, not 1"),
        (with("/elements/L", json!({"type": "R", "value": 1})), false, "exact", "the order is 1, not 2"),
        (with("/elements/R", json!({"type": "R"})), true, "exact", "the same"),
        (with("/elements/C/initial", json!({"e": 1})), false, "simulation", "agree, but with no input, `vC` is 1 at"),
        (with("/elements/R", json!({"type": "R", "law": "e = 40*f*(1 + 1e-12*f^2)"})), true, "simulation", "5 runs"),
        (
            with("/elements/R", json!({"type": "R", "law": "e = 40*f + 400*ramp(f - 0.1)"})),
            false,
            "simulation",
            "five times",
        ),
        (with("/signals", json!({"vC": "C.e"})).replace(",\"i\"]", "]"), false, "", "`i`"),
        (example("series-rlc").to_string().replace("\"V\"", "\"U\""), false, "", "it has no input `V`, only `U`"),
        (DUAL.replace("\"R\"", "\"Se\""), false, "", "causal-conflict"),
    ];
    assert_rows(&example("series-rlc").to_string(), &cases, &[]);
    assert_rows(
        &example("series-rlc").to_string(),
        &[(cases[2].0.clone(), true, "exact", "")],
        &["--tolerance", "1e-3"],
    );
}

#[test]
fn a_reference_in_symbols_is_compared_in_symbols() {
    let symbolic =
        edited("series-rlc", &[("/elements/R", json!({"type": "R"})), ("/elements/L", json!({"type": "I"}))]);
    let swapped = symbolic.replace("{\"type\":\"R\"}", "{\"type\":\"R\",\"value\":\"L\"}");
    let cases = [(example("series-rlc").to_string(), true, "exact", ""), (swapped, false, "exact", "denominator")];
    assert_rows(&symbolic, &cases, &["--input", "V", "--output", "C.e"]);
}

#[test]
fn nonlinear_models_are_compared_by_simulation() {
    // The rod's weight as a torque, with no transformer.
    let redrawn = |torque: &str| {
        json!({"halfarrow": 1, "inputs": {"weight": null}, "signals": {"theta": "pivot.q"},
            "elements": {"T": {"type": "Se", "value": torque}, "pivot": {"type": 1, "initial": {"q": "120 deg"}},
                         "rod": {"type": "I", "value": 0.25}, "air": {"type": "R", "value": 0.02}},
            "bonds": [["T", "pivot"], ["pivot", "rod"], ["pivot", "air"]]})
        .to_string()
    };
    let cases = [
        (redrawn("-weight*sin(theta)/2"), true, "simulation", "the same in 5 runs"),
        (redrawn("-weight*theta/2"), false, "simulation", "with the reference's inputs, `theta` is"),
        (redrawn("-9.81*sin(theta)/2"), false, "simulation", "with ripples on the inputs"),
    ];
    assert_rows(&example("pendulum").to_string(), &cases, &["--stop", "4"]);
}

#[test]
fn the_rows_come_as_csv_and_names_stay_text() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("=1+1.json"), DUAL).unwrap();
    let mut command = assert_cmd::Command::new(env!("CARGO_BIN_EXE_halfarrow"));
    let output =
        command.current_dir(&folder).args(["compare", "series-rlc", "=1+1.json", "07.bg.json", "--csv"]).output();
    let text = String::from_utf8(output.unwrap().stdout).unwrap();
    let due =
        "file,same,method,reason\n'=1+1.json,yes,exact,the same 2 transfer functions\n07.bg.json,no,,file: there is no";
    assert!(text.starts_with(due), "{text}");
}
