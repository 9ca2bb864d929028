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
        (with("/elements/R/value", json!("40.000000000008 ohm")), false, "exact", "rounding: `R` is off by 2e-13"),
        (
            with("/elements/R/value", json!("47 ohm")),
            false,
            "exact",
            "damping ratio is 0.235, not 0.2; `R` is 47, and should be 40",
        ),
        (with("/signals/vC", json!("-C.e")), false, "exact", "from `V` to `vC`, the sign is opposite"),
        (with("/signals/vC", json!("C.q")), false, "exact", "the DC gain is 1e-6, not 1"),
        (with("/elements/L", json!({"type": "R", "value": 1})), false, "exact", "the order is 1, not 2"),
        (with("/elements/V/value", json!(-3)), true, "exact", "its own value for `V` is another"),
        (with("/elements/R", json!({"type": "R"})), true, "exact", "the same"),
        (with("/elements/C/initial", json!({"e": 1})), false, "simulation", "agree, but with no input, `vC` is 1 at"),
        (with("/elements/R", json!({"type": "R", "law": "e = 40*f*(1 + 1e-12*f^2)"})), true, "simulation", "5 runs"),
        (
            with("/elements/R", json!({"type": "R", "law": "e = 40*f + 400*ramp(f - 0.1)"})),
            false,
            "simulation",
            "five times",
        ),
        (with("/signals", json!({"vC": "C.e"})).replace(",\"i\"]", "]"), true, "exact", "taking `loop.f` for `i`"),
        (example("series-rlc").to_string().replace("\"V\"", "\"U\""), true, "exact", "taking `U` for `V`"),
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
    let cases = [(example("series-rlc").to_string(), true, "exact", ""), (swapped, false, "exact", "damping ratio")];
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
    assert_rows(&example("pendulum").to_string(), &cases, &["--stop", "4", "--input", "weight"]);
}

/// A mass on a spring and a damper, with more elements on its junction and more keys.
fn hanging(force: &str, damper: i32, more: &Value, bonds: &[[&str; 2]], keys: &Value) -> String {
    let mut model = json!({"halfarrow": 1, "signals": {"x": "spring.q"}, "simulation": {"stop": 1000},
        "elements": {"F": {"type": "Se", "value": force}, "v": {"type": 1}, "m": {"type": "I", "value": 2},
                     "b": {"type": "R", "value": damper}, "spring": {"type": "C", "value": 0.02}},
        "bonds": ([&[["F", "v"], ["v", "m"], ["v", "b"], ["v", "spring"]], bonds].concat())});
    model["elements"].as_object_mut().unwrap().extend(more.as_object().cloned().unwrap_or_default());
    model.as_object_mut().unwrap().extend(keys.as_object().cloned().unwrap_or_default());
    model.to_string()
}

#[test]
fn a_constant_source_is_part_of_the_model() {
    for (force, method) in [("10*step(t)", "exact"), ("10", "simulation")] {
        let weighed = |name: &str, value: &str, bond| {
            hanging(force, 6, &json!({name: {"type": "Se", "value": value}}), &[bond], &Value::Null)
        };
        let cases = [
            (weighed("mg", "-m*9.81", ["v", "mg"]), true, method, "the same"),
            (weighed("W", "-m*9.81", ["W", "v"]), false, "simulation", "`x` is"),
            (hanging(force, 6, &Value::Null, &[], &Value::Null), false, "simulation", "`x` is"),
        ];
        assert_rows(&weighed("W", "m*9.81", ["W", "v"]), &cases, &["--stop", "5"]);
    }
}

#[test]
fn what_a_transfer_function_cannot_show_is_simulated() {
    let plain = |damper, more: &Value, keys: &Value| hanging("10*step(t)", damper, more, &[], keys);
    let stopped = plain(6, &Value::Null, &json!({"events": {"end": {"when": "x > 0.1", "stop": true}}}));
    assert_rows(
        &plain(6, &Value::Null, &Value::Null),
        &[(stopped, false, "simulation", "it ends at")],
        &["--stop", "5"],
    );
    // This reference overflows long before its stop time.
    let moved = plain(-6, &json!({"spring": {"type": "C", "value": 0.02, "initial": {"q": 0.1}}}), &Value::Null);
    assert_rows(&plain(-6, &Value::Null, &Value::Null), &[(moved, false, "simulation", "with no input")], &[]);
}

#[test]
fn the_rows_come_as_csv_and_names_stay_text() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("=1+1.json"), DUAL).unwrap();
    let mut command = assert_cmd::Command::new(env!("CARGO_BIN_EXE_halfarrow"));
    let output =
        command.current_dir(&folder).args(["compare", "series-rlc", "=1+1.json", "07.bg.json", "--csv"]).output();
    let text = String::from_utf8(output.unwrap().stdout).unwrap();
    let expected =
        "file,same,method,reason\n'=1+1.json,yes,exact,the same 2 transfer functions\n07.bg.json,no,,file: there is no";
    assert!(text.starts_with(expected), "{text}");
}

/// The motor of the example, as a student might name it. Its shaft counts the other way.
fn motor(changes: &[(&str, &str)]) -> String {
    let text = r#"{"halfarrow": 1, "elements": {"u": {"type": "Se", "value": "12 V"}, "a": {"type": "1"}, "R1": {"type": "R", "value": 1},
        "I1": {"type": "I", "value": 0.5}, "GY1": {"type": "GY", "value": -0.01}, "w": {"type": "1"}, "I2": {"type": "I", "value": 0.01},
        "R2": {"type": "R", "value": 0.1}},
        "bonds": [["u", "a"], ["a", "R1"], ["a", "I1"], ["a", "GY1"], ["GY1", "w"], ["w", "I2"], ["w", "R2"]]}"#;
    changes.iter().fold(text.into(), |text: String, (old, new)| text.replacen(old, new, 1))
}

#[test]
fn other_names_are_matched_and_a_slip_is_named() {
    let cases = [
        (motor(&[]), true, "exact", "taking `u` for `V`, `-I2.f` for `speed`: the same"),
        (motor(&[("0.5}", "0.502}")]), false, "exact", "the same but for rounding: `I1` is 0.502 for 0.5"),
        (motor(&[("0.5}", "2}")]), false, "exact", "`I1` is inverted"),
        (motor(&[("0.5}", "\"0.5 mH\"}")]), false, "exact", "look at its unit's prefix"),
        (motor(&[("0.1}", "0.13}")]), false, "exact", "`R2` is 0.13, and should be 0.1"),
        (motor(&[("\"GY\"", "\"TF\"")]), false, "exact", "would be the same if `GY1` were a GY"),
        (
            motor(&[("\"Se\", \"value\": \"12 V\"", "\"R\", \"value\": 1")]),
            false,
            "",
            "no source of the same kind that could stand for `V`",
        ),
    ];
    assert_rows(&example("dc-motor").to_string(), &cases, &["--output", "speed"]);
    let parallel = edited(
        "series-rlc",
        &[("/elements/loop/type", json!("0")), ("/elements/V", json!({"type": "Sf"})), ("/signals/i", json!("L.f"))],
    );
    let series = edited(
        "series-rlc",
        &[
            ("/elements/V", json!({"type": "Sf"})),
            ("/elements/L", json!({"type": "R", "value": 3})),
            ("/signals/i", json!("L.f")),
        ],
    );
    let beside = series.replace("\"type\":\"1\"", "\"type\":\"0\"");
    assert_rows(
        &beside,
        &[
            (series, false, "exact", "if `loop` were a 0-junction"),
            (parallel, false, "exact", "count the independent stores"),
        ],
        &[],
    );
}

#[test]
fn two_inputs_of_other_names_are_told_apart() {
    let two = |[first, second]: [&str; 2]| {
        let more = json!({"U": {"type": "Sf", "value": "step(t)"}, "n": {"type": 0}, "d": {"type": "R", "value": 3}});
        let text = hanging("10*step(t)", 6, &more, &[["U", "n"], ["n", "d"], ["n", "v"]], &Value::Null);
        text.replace("\"F\"", first).replace("\"U\"", second)
    };
    let cases = [(two(["\"y\"", "\"z\""]), true, "exact", "taking `y` for `F`, `z` for `U`")];
    assert_rows(&two(["\"F\"", "\"U\""]), &cases, &["--stop", "5", "--input", "F", "--input", "U"]);
    let cases = [(two(["\"y\"", "\"z\""]), true, "exact", "taking `z` for `U`, `y` for `F`")];
    assert_rows(&two(["\"F\"", "\"U\""]), &cases, &["--stop", "5", "--input", "U", "--input", "F"]);
}

#[test]
fn a_model_does_not_pass_for_having_the_response_somewhere_else() {
    let series = |first: Value, second: Value, signals: Value| {
        let [a, b] = [&first, &second].map(|element| element["notes"].as_str().unwrap().to_owned());
        json!({"halfarrow": 1, "signals": signals, "bonds": [["V", "loop"], ["loop", a], ["loop", b]], "simulation": {"stop": 5},
            "elements": {"V": {"type": "Se", "value": 1}, "loop": {"type": 1}, a: first, b: second}}).to_string()
    };
    let part = |name: &str, kind: &str, value: i32| json!({"type": kind, "value": value, "notes": name});
    let divider = series(part("R1", "R", 1), part("R2", "R", 3), json!({"out": "R2.e"}));
    let swapped = series(part("R1", "R", 3), part("R2", "R", 1), json!({}));
    let declared = series(part("R1", "R", 3), part("R2", "R", 1), json!({"mine": "R1.e"}));
    assert_rows(
        &divider,
        &[(swapped, false, "exact", "the DC gain is 0.25, not 0.75"), (declared, true, "exact", "`mine` for `out`")],
        &[],
    );
    let lag = series(part("R", "R", 1), part("C", "C", 1), json!({"out": "C.e"}));
    let coil = series(part("Ra", "R", 1), part("L", "I", 1), json!({}));
    assert_rows(&lag, &[(coil, false, "", "no variable of that kind")], &[]);
}
