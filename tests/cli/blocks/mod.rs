//! The signal blocks, against closed forms.

mod delay;
mod grid;
mod idle;
mod linear;
mod noise;
mod pid;
mod table;
mod varying_delay;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::product::{items, succeed};

/// A model in a folder of its own.
pub struct Bench(TempDir);

impl Bench {
    /// `keys` are all but the version. Elements and bonds may be left out.
    pub fn new(keys: Value) -> Self {
        let mut model = json!({"halfarrow": 1, "elements": {}, "bonds": []});
        model.as_object_mut().unwrap().extend(keys.as_object().unwrap().clone());
        Self(TempDir::new().unwrap()).with("model.bg.json", &model.to_string())
    }

    pub fn signals(signals: Value) -> Self {
        Self::new(json!({"signals": signals}))
    }

    pub fn with(self, name: &str, text: &str) -> Self {
        std::fs::write(self.0.path().join(name), text).unwrap();
        self
    }

    #[track_caller]
    pub fn run(&self, command: &str) -> Value {
        succeed(&self.0.path().join("model.bg.json"), &Vec::from_iter(command.split(' '))).unwrap()
    }

    #[track_caller]
    pub fn refuses(&self, command: &str, cause: &str) {
        let (status, reply) =
            crate::product::run(&self.0.path().join("model.bg.json"), &Vec::from_iter(command.split(' '))).unwrap();
        assert!(status == 1 && reply["diagnostics"].to_string().contains(cause), "{command}: {}", reply["diagnostics"]);
    }
}

pub fn numbers(list: &Value) -> Vec<f64> {
    items(list).iter().map(|number| number.as_f64().unwrap()).collect()
}

/// The output is within `tolerance` at every row.
#[track_caller]
pub fn assert_follows(run: &Value, output: &str, tolerance: f64, exact: impl Fn(f64) -> f64) {
    for (time, value) in numbers(&run["time"]).into_iter().zip(numbers(&run["values"][output])) {
        assert!((value - exact(time)).abs() <= tolerance, "{output} is {value}, not {}, at {time}", exact(time));
    }
}
