//! Running other programs. The tests that do are ignored unless they are asked for, as `.ci/run` does.

use std::path::Path;
use std::time::Duration;

use crate::product::{Verdict, require};

/// What it prints. `PYTHON` and `OMC` may name those programs.
pub fn call(folder: &Path, words: &[&str]) -> Verdict<String> {
    let variable = std::env::var(words[0].to_uppercase()).ok().filter(|_| ["python", "omc"].contains(&words[0]));
    let mut command = assert_cmd::Command::new(variable.as_deref().unwrap_or(words[0]));
    command.current_dir(folder).args(&words[1..]).env("MPLBACKEND", "Agg").timeout(Duration::from_secs(600));
    let output = command.output().map_err(|error| format!("{words:?}: {error}"))?;
    let [printed, said] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    require!(output.status.success(), "{words:?}: {}: {printed} {said}", output.status);
    Ok(printed)
}
