//! Measures and design studies, against closed forms.

mod block_numbers;
mod families;
mod harmonics;
mod measures;
mod optimize;
mod scatter;
mod sweeps;
mod windows;

use std::process::Output;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::product::items;

/// A folder with a model in it, in which the commands run.
struct Lab(TempDir);

impl Lab {
    fn new(keys: Value) -> Self {
        let mut model = json!({"halfarrow": 1, "elements": {}, "bonds": []});
        model.as_object_mut().unwrap().extend(keys.as_object().unwrap().clone());
        let lab = Self(TempDir::new().unwrap());
        lab.write("model.bg.json", &model.to_string());
        lab
    }

    /// 10 V charge 1 mF through 2 kΩ.
    fn rc() -> Self {
        Self::new(json!({
            "elements": {
                "V": {"type": "Se", "value": "10 V"}, "loop": {"type": "1"},
                "R": {"type": "R", "value": "2 kohm"}, "C": {"type": "C", "value": "1 mF"},
            },
            "bonds": [["V", "loop"], ["loop", "R"], ["loop", "C"]],
        }))
    }

    fn signals(signals: Value) -> Self {
        Self::new(json!({"signals": signals}))
    }

    /// One run gives each measure its value, to within this fraction.
    #[track_caller]
    fn assert_measures(&self, flags: &str, tolerance: f64, wanted: &[(&str, f64)]) {
        let asked = String::from_iter(wanted.iter().map(|pair| format!(" --measure {}", pair.0)));
        let reply = self.json(0, &format!("simulate {flags}{asked}"));
        for &(measure, value) in wanted {
            println!("{measure}");
            assert_near(&reply["measures"][measure], value, tolerance);
        }
    }

    fn write(&self, name: &str, text: &str) {
        std::fs::write(self.0.path().join(name), text).unwrap();
    }

    fn on_threads(&self, threads: usize, command: &str) -> Output {
        let mut words = command.split_whitespace();
        let mut process = assert_cmd::Command::new(env!("CARGO_BIN_EXE_halfarrow"));
        process.current_dir(self.0.path()).env("RAYON_NUM_THREADS", threads.to_string());
        process.args([words.next().unwrap(), "model.bg.json"]).args(words).output().unwrap()
    }

    fn text(&self, command: &str) -> String {
        String::from_utf8(self.on_threads(2, command).stdout).unwrap()
    }

    #[track_caller]
    fn json(&self, status: i32, command: &str) -> Value {
        let output = self.on_threads(2, &format!("{command} --json"));
        let [printed, said] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
        assert_eq!(output.status.code(), Some(status), "{command}: {printed} {said}");
        serde_json::from_str(&printed).unwrap()
    }

    #[track_caller]
    fn refuses(&self, status: i32, command: &str, cause: &str) {
        let output = self.on_threads(2, command);
        let said = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(status) && said.contains(cause), "{command}: {}: {said}", output.status);
    }
}

#[track_caller]
fn assert_near(found: &Value, wanted: f64, tolerance: f64) {
    let margin = tolerance * if wanted == 0.0 { 1.0 } else { wanted.abs() };
    assert!(found.as_f64().is_some_and(|found| (found - wanted).abs() <= margin), "{found} is not {wanted}");
}

fn column(reply: &Value, part: &str, name: &str) -> Value {
    items(&reply["runs"]).iter().map(|run| run[part][name].clone()).collect()
}
