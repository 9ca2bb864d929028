//! Runs the written cases. Each folder of `tests/cases` is a group; the README there gives the format.

use std::path::Path;

use serde_json::Value;

use crate::exact::{Transfer, check_linear};
use crate::oracle::{Random, evaluate, random_parameters};
use crate::product::{Verdict, items, leaves, read_json, require, run, texts};

#[test]
fn every_written_case_holds() {
    let entries = |folder: &Path| folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let groups = entries(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases")).filter(|path| path.is_dir());
    let files = groups.flat_map(|group| entries(&group)).map(|path| path.display().to_string());
    let cases: Vec<String> = files.filter_map(|file| Some(file.strip_suffix(".bg.json")?.into())).collect();
    assert!(!cases.is_empty());
    let mut complaints = Vec::new();
    for case in cases {
        let mut random = Random(1);
        for check in items(&read_json(Path::new(&format!("{case}.expect.json")))["checks"]) {
            if let Err(complaint) = judge(Path::new(&format!("{case}.bg.json")), check, &mut random) {
                complaints.push(format!("{case} {}: {complaint}", check["run"]));
            }
        }
    }
    assert!(complaints.is_empty(), "{}", complaints.join("\n"));
}

pub fn judge(model: &Path, check: &Value, random: &mut Random) -> Verdict {
    const KEYS: &[&str] =
        &["run", "exit", "code", "names", "says", "expect", "tolerance", "transfer", "degree", "exact"];
    let unknown = check.as_object().unwrap().keys().find(|key| !KEYS.contains(&key.as_str()));
    require!(unknown.is_none(), "the check has the unknown key {unknown:?}");
    if check["exact"] == true {
        return (0..3).try_for_each(|_| check_linear(model, true, random).map(drop));
    }
    let beside = |word: &str| {
        if word.ends_with(".csv") { model.with_file_name(word).display().to_string() } else { word.into() }
    };
    let words: Vec<String> = texts(&check["run"]).into_iter().map(beside).collect();
    let (status, reply) = run(model, &Vec::from_iter(words.iter().map(String::as_str)))?;
    let statuses: Vec<i64> = leaves(&check["exit"]).iter().map(|exit| exit.as_i64().unwrap_or(0)).collect();
    require!(statuses.contains(&status.into()), "exit {status}: {}", reply["diagnostics"]);
    let may_refuse = statuses.len() > 1;
    if !check["code"].is_null() && (status != 0 || !may_refuse) {
        judge_diagnostics(&reply["diagnostics"], check)?;
        if may_refuse {
            return Ok(());
        }
    }
    for (path, wanted) in check["expect"].as_object().into_iter().flatten() {
        let found = follow(&reply, &path.split('/').collect::<Vec<_>>()).ok_or(format!("there is no {path}"))?;
        let tolerance = check["tolerance"].get(path).unwrap_or(&check["tolerance"]).as_f64().unwrap_or(1e-4);
        require!(fits(&found, wanted, tolerance), "{path} is {found}, not {wanted}");
    }
    if let Some(wanted) = check["transfer"].as_str() {
        let mut values = random_parameters(&read_json(model), random)?;
        let printed = Transfer::read(&reply, &values)?;
        let s = random.field();
        values.insert("s".into(), s);
        require!(printed.at(s) == evaluate(wanted, &values)?, "the transfer function is not {wanted}");
        let degree = printed.denominator.len() - 1;
        require!(check["degree"].is_null() || check["degree"] == degree, "the denominator's degree is {degree}");
    }
    Ok(())
}

fn judge_diagnostics(diagnostics: &Value, check: &Value) -> Verdict {
    let codes = leaves(&check["code"]);
    let found: Vec<&Value> = items(diagnostics).iter().filter(|fault| codes.contains(&&fault["code"])).collect();
    let is_named = |name| found.iter().any(|fault| texts(&fault["elements"]).contains(&name));
    let says = check["says"].as_str().unwrap_or_default();
    let is_said = found.iter().any(|fault| texts(&fault["message"]).concat().contains(says));
    require!(is_said && texts(&check["names"]).into_iter().all(is_named), "the diagnostics are {diagnostics}");
    Ok(())
}

fn follow(value: &Value, path: &[&str]) -> Option<Value> {
    match (path, value) {
        ([], _) => Some(value.clone()),
        (["*", rest @ ..], Value::Array(list)) => list.iter().map(|item| follow(item, rest)).collect(),
        ([index, rest @ ..], Value::Array(list)) => {
            let from_start = index.parse::<isize>().ok()?;
            let index = if from_start < 0 { list.len().checked_add_signed(from_start)? } else { from_start as usize };
            follow(list.get(index)?, rest)
        }
        ([key, rest @ ..], _) => follow(value.get(key)?, rest),
    }
}

fn fits(found: &Value, wanted: &Value, tolerance: f64) -> bool {
    let margin = |wanted: &Value| {
        let floats = leaves(wanted).into_iter().filter(|leaf| leaf.is_f64()).filter_map(Value::as_f64);
        let largest = floats.map(f64::abs).fold(0.0, f64::max);
        tolerance * if largest > 0.0 { largest } else { 1.0 }
    };
    if let Some(set) = wanted.get("any_order") {
        let mut unmatched: Vec<&Value> = items(found).iter().collect();
        let take = |item| {
            let index = unmatched.iter().position(|other| is_near(other, item, margin(set)));
            index.map(|index| unmatched.remove(index)).is_some()
        };
        items(set).iter().all(take) && unmatched.is_empty()
    } else if let Some(members) = wanted.get("includes") {
        items(members).iter().all(|member| leaves(found).contains(&member))
    } else if let Some(range) = wanted.get("between") {
        let range = range[0].as_f64().unwrap()..=range[1].as_f64().unwrap();
        let leaves = leaves(found);
        !leaves.is_empty() && leaves.iter().all(|leaf| leaf.as_f64().is_some_and(|number| range.contains(&number)))
    } else {
        is_near(found, wanted, margin(wanted))
    }
}

/// Only a number that is written as a float has the margin.
fn is_near(found: &Value, wanted: &Value, margin: f64) -> bool {
    let found = leaves(found);
    let wanted = leaves(wanted);
    let agree = |(a, b): (&&Value, &&Value)| match a.as_f64().zip(b.as_f64()) {
        Some((x, y)) => (x - y).abs() <= if b.is_f64() { margin } else { 0.0 },
        None => a == b,
    };
    found.len() == wanted.len() && found.iter().zip(&wanted).all(agree)
}

#[test]
fn a_wrong_expectation_fails() {
    let model = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases/basics/series-rlc.bg.json");
    let tf = ["tf", "--input", "V", "--output", "C.e"];
    for (check, complaint) in [
        (serde_json::json!({"run": ["check"], "expect": {"order": 3}}), "order is 2"),
        (serde_json::json!({"run": ["check"], "code": "singular"}), "the diagnostics are"),
        (serde_json::json!({"run": tf, "transfer": "1/(L*C*s^2 - R*C*s + 1)"}), "the transfer function is not"),
        (serde_json::json!({"run": tf, "expect": {"numeric/dc_gain": 1.001}}), "not 1.001"),
    ] {
        let verdict = judge(&model, &check, &mut Random(1)).unwrap_err();
        assert!(verdict.contains(complaint), "{verdict}");
    }
}
