//! The command line, the Rust API and the editor give equal results for the same request.

mod api;
#[cfg(feature = "gui")]
mod editor;

use std::path::PathBuf;

use halfarrow::jobs::{Answer, Job};
use halfarrow::{CompiledModel, Model, Reply};
use serde_json::{Value, json};
use tempfile::TempDir;

/// A series RLC circuit, whose voltage is 1/(LCs² + RCs + 1) times the source's.
const RLC: &str = r#"{"halfarrow": 1, "name": "Circuit",
    "elements": {"V": {"type": "Se", "value": "1 V"}, "i": {"type": 1}, "R": {"type": "R", "value": "3 ohm"},
                 "L": {"type": "I", "value": "1 H"}, "C": {"type": "C", "value": "0.5 F"}},
    "bonds": [["V", "i"], ["i", "R"], ["i", "L"], ["i", "C"]], "simulation": {"stop": 5, "outputs": ["C.e"]},
    "layout": {"positions": {"V": [0, 0], "i": [120, 0], "R": [120, -110], "L": [120, 110], "C": [240, 0]}}}"#;

/// The circuit as a file in a folder of its own, and compiled once for all that is asked of it.
struct Bench {
    folder: TempDir,
    model: CompiledModel,
}

impl Bench {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("rlc.bg.json");
        std::fs::write(&path, RLC).unwrap();
        Self { model: Model::load(path).unwrap().compile().unwrap(), folder }
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// What a command prints for the circuit.
    fn print(&self, words: &str) -> String {
        let (command, flags) = words.split_once(' ').unwrap_or((words, ""));
        let mut process = std::process::Command::new(env!("CARGO_BIN_EXE_halfarrow"));
        let output =
            process.current_dir(&self.folder).args([command, "rlc.bg.json"]).args(flags.split_whitespace()).output();
        let output = output.unwrap();
        assert!(!output.stdout.is_empty(), "{words}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    /// The request is sent as JSON and read back, as it would be on its way to another process.
    fn ask<J: Job>(&self, job: &J) -> Reply<J::Answer> {
        self.model.ask(&serde_json::from_value::<J>(json!(job)).unwrap()).unwrap()
    }

    /// The record, once the command's JSON has proved equal to it and has been read back as its type.
    #[track_caller]
    fn agree<J: Job>(&self, words: &str, job: &J) -> Value {
        let reply = self.ask(job);
        let settings = json!(reply.settings);
        let record = json!(reply.record().unwrap());
        let mut printed: Value = serde_json::from_str(&self.print(&format!("{words} --json"))).unwrap();
        let read: <J::Answer as Answer>::Record =
            serde_json::from_value(without_frame(&mut printed, &settings)).unwrap();
        assert_eq!(printed, record, "{words}");
        assert_eq!(json!(read), record, "{words}");
        record
    }
}

/// Takes out the keys that every command adds.
fn without_frame(printed: &mut Value, settings: &Value) -> Value {
    let object = printed.as_object_mut().unwrap();
    assert_eq!(&object.shift_remove("settings").unwrap_or_default(), settings);
    object.retain(|key, _| !["version", "diagnostics"].contains(&key.as_str()));
    printed.clone()
}
