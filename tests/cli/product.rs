//! Running the product, and complaining about what it says.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::Value;

/// An error is the complaint. Checks return it, so that one run lists every failing model.
pub type Verdict<T = ()> = Result<T, String>;

macro_rules! require {
    ($condition:expr, $($complaint:tt)+) => {
        match $condition {
            true => {}
            false => return Err(format!($($complaint)+)),
        }
    };
}
pub(crate) use require;

/// Only ends a hang: speed is for the benchmarks.
const PATIENCE: Duration = Duration::from_secs(300);

/// The binary that was built with the tests, unless `HALFARROW_BINARY` names another.
pub fn binary() -> PathBuf {
    std::env::var_os("HALFARROW_BINARY").unwrap_or(env!("CARGO_BIN_EXE_halfarrow").into()).into()
}

/// The seeds of a random test: its `usual` ones, unless `HALFARROW_SEEDS` gives a range such as `0..2000`.
pub fn seeds(usual: Range<u64>) -> Range<u64> {
    let Ok(seeds) = std::env::var("HALFARROW_SEEDS") else { return usual };
    let (first, end) = seeds.split_once("..").expect("a range of seeds");
    let seeds = first.parse().unwrap()..end.parse().unwrap();
    assert!(!seeds.is_empty(), "there are no seeds in {seeds:?}");
    seeds
}

/// The exit status and JSON of a command. `words` are the command and its flags.
pub fn run(model: &Path, words: &[&str]) -> Verdict<(i32, Value)> {
    let mut command = assert_cmd::Command::new(binary());
    let output = command.arg(words[0]).arg(model).args(&words[1..]).arg("--json").timeout(PATIENCE).output().unwrap();
    let reply = output.status.code().zip(serde_json::from_slice(&output.stdout).ok());
    reply.ok_or_else(|| format!("{}, and no JSON: {:?}", output.status, String::from_utf8_lossy(&output.stderr)))
}

pub fn succeed(model: &Path, words: &[&str]) -> Verdict<Value> {
    let (status, reply) = run(model, words)?;
    require!(status == 0, "{words:?}: exit {status}: {}", reply["diagnostics"]);
    Ok(reply)
}

pub fn read_json(path: &Path) -> Value {
    let text = std::fs::read_to_string(path).unwrap();
    serde_json::from_str(text.trim_start_matches('\u{feff}')).unwrap()
}

/// The scalars of nested lists. A scalar is its own, and a missing key has one null.
pub fn leaves(value: &Value) -> Vec<&Value> {
    value.as_array().map_or_else(|| vec![value], |items| items.iter().flat_map(leaves).collect())
}

pub fn texts(value: &Value) -> Vec<&str> {
    leaves(value).into_iter().filter_map(Value::as_str).collect()
}

pub fn items(value: &Value) -> &[Value] {
    value.as_array().unwrap_or_else(|| panic!("{value} is no list"))
}
