//! `fit`, against closed forms.

mod doubts;
mod estimates;
mod files;

use std::path::PathBuf;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::product::items;

/// A model and its data, in a folder of their own.
struct Lab(TempDir);

impl Lab {
    /// `keys` are all but the version. Elements and bonds may be left out.
    fn new(keys: Value) -> Self {
        let mut model = json!({"halfarrow": 1, "elements": {}, "bonds": []});
        model.as_object_mut().unwrap().extend(keys.as_object().unwrap().clone());
        Self(TempDir::new().unwrap()).with("model.bg.json", &model.to_string())
    }

    /// y = a + b·u, which is linear regression.
    fn line() -> Self {
        Self::new(json!({"parameters": {"a": 1, "b": 1}, "inputs": {"u": "t"}, "signals": {"y": "a + b*u"}}))
    }

    /// A source charges C through two resistors, with a time constant of 0.5 s.
    fn circuit() -> Self {
        Self::new(json!({
            "elements": {
                "V": {"type": "Se", "value": "5 V"}, "n": {"type": "1"}, "C": {"type": "C", "value": "250 uF"},
                "R1": {"type": "R", "value": "1.5 kohm"}, "R2": {"type": "R", "value": "500 ohm"}
            },
            "bonds": [["V", "n"], ["n", "R1"], ["n", "R2"], ["n", "C"]],
            "simulation": {"stop": 0.1}
        }))
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn with(self, name: &str, text: &str) -> Self {
        std::fs::write(self.path(name), text).unwrap();
        self
    }

    fn with_rows<const N: usize>(self, name: &str, header: &str, rows: impl IntoIterator<Item = [f64; N]>) -> Self {
        let cell = |value: f64| if value.is_nan() { String::new() } else { value.to_string() };
        let lines = Vec::from_iter(rows.into_iter().map(|row| row.map(cell).join(",")));
        self.with(name, &format!("{header}\n{}\n", lines.join("\n")))
    }

    fn output(&self, flags: &str) -> std::process::Output {
        let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_halfarrow"));
        command.current_dir(self.0.path()).args(["fit", "model.bg.json", "data.csv"]);
        command.args(flags.split_whitespace()).output().unwrap()
    }

    #[track_caller]
    fn reply(&self, flags: &str, status: i32) -> Value {
        let output = self.output(&format!("{flags} --json"));
        assert_eq!(output.status.code(), Some(status), "{output:?}");
        serde_json::from_slice(&output.stdout).unwrap()
    }

    /// A fit with nothing to warn of.
    #[track_caller]
    fn fit(&self, flags: &str) -> Value {
        let reply = self.reply(flags, 0);
        assert_eq!(reply["diagnostics"], json!([]), "{flags}: {reply}");
        reply
    }
}

/// Uneven times from 0 to about `span`.
fn times(count: usize, span: f64) -> impl Iterator<Item = f64> + Clone {
    (0..count).map(move |row| span * (row as f64 + 0.4 * (row as f64).sin()) / count as f64)
}

/// Even between −1 and 1, and with no pattern.
fn noise(seed: f64) -> f64 {
    2.0 * (1e5 * (1e3 * seed + 1.0).sin()).rem_euclid(1.0) - 1.0
}

#[track_caller]
fn assert_near(found: &Value, wanted: f64, tolerance: f64) {
    assert!(found.as_f64().is_some_and(|found| (found / wanted - 1.0).abs() <= tolerance), "{found}, not {wanted}");
}

#[track_caller]
fn assert_says(reply: &Value, code: &str, words: &str) {
    let says =
        |diagnostic: &Value| diagnostic["code"] == code && diagnostic["message"].as_str().unwrap().contains(words);
    assert!(items(&reply["diagnostics"]).iter().any(says), "no {code} says {words:?}: {reply}");
}
