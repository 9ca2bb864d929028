//! Seeded random nonlinear networks, run with default settings and judged by an integration that shares no code with
//! the product. `HALFARROW_SEEDS=0..2000` runs more of them. A seed that fails leaves its model and the right answer.

mod builder;
mod closed_forms;
mod elimination;
mod generate;
mod integrate;
mod laws;
mod network;
mod nodal;
mod radau;
mod reference;

use std::path::Path;

use network::Network;
use reference::{Output, reference};
use serde_json::{Map, Value};

use crate::product::{binary, leaves, seeds, succeed};

/// In each run, at equal intervals.
const ROWS: usize = 101;

#[derive(Debug, Clone, Copy, PartialEq)]
enum Failure {
    /// The run succeeded, and broke the promise.
    Wrong,
    /// The run failed, or did not end.
    Refused,
    /// The fault is this test's: it found no answer to judge by.
    Unjudged,
}

/// A root that starts late, two orifices in parallel whose flow reverses, and a diode that turns off after a surge.
const RARE: [u64; 4] = [1066, 2159, 2619, 10_346];

#[test]
fn random_networks_run_right() {
    let seeds = seeds(0..20);
    let mut failures = Vec::new();
    for seed in seeds.clone().chain(RARE) {
        let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("network-{seed}.bg.json"));
        if let Err((failure, complaint)) = judge(&generate::generate(seed), &path) {
            println!("seed {seed}: {failure:?}: {complaint}\n    {} simulate {}", binary().display(), path.display());
            failures.push(failure);
        }
    }
    let [wrong, refused, unjudged] = [Failure::Wrong, Failure::Refused, Failure::Unjudged]
        .map(|kind| failures.iter().filter(|&&failure| failure == kind).count());
    assert!(failures.is_empty(), "of seeds {seeds:?}: {wrong} wrong, {refused} refused, {unjudged} unjudged");
}

/// Leaves the model at `path` if it fails, and the reference's values beside it.
fn judge(network: &Network, path: &Path) -> Result<(), (Failure, String)> {
    let write_model = |outputs: &[Output]| {
        let names = Vec::from_iter(outputs.iter().map(|output| output.name.as_str()));
        std::fs::write(path, format!("{:#}", network.model(&names, ROWS))).unwrap();
    };
    let expected = reference(network);
    write_model(expected.as_deref().unwrap_or_default());
    let expected = expected.map_err(|complaint| (Failure::Unjudged, complaint))?;
    let reply = succeed(path, &["simulate"]).map_err(|complaint| (Failure::Refused, complaint));
    let verdict = reply.and_then(|reply| compare(&reply, &expected).map_err(|complaint| (Failure::Wrong, complaint)));
    if verdict.is_ok() {
        std::fs::remove_file(path).unwrap();
    } else {
        let entry =
            |output: Output| (output.name, serde_json::json!({"values": output.values, "margins": output.margins}));
        let answer = Value::from(Map::from_iter(expected.into_iter().map(entry)));
        std::fs::write(path.with_extension("").with_extension("reference.json"), answer.to_string()).unwrap();
    }
    verdict
}

fn compare(reply: &Value, expected: &[Output]) -> Result<(), String> {
    let mut faults = Vec::new();
    for output in expected {
        let found: Option<Vec<f64>> = leaves(&reply["values"][&output.name]).into_iter().map(Value::as_f64).collect();
        let found =
            found.filter(|found| found.len() == ROWS).ok_or(format!("{} is not {ROWS} numbers", output.name))?;
        let (row, excess) = output.worst_row(&found);
        if excess > 1.0 {
            faults.push((excess, output, row, found[row]));
        }
    }
    let Some((excess, output, row, found)) = faults.iter().max_by(|a, b| a.0.total_cmp(&b.0)) else { return Ok(()) };
    Err(format!(
        "{} at t = {} is {found:e}, not {:e}: {excess:.1} times the error allowed, and the worst of {} outputs",
        output.name,
        reply["time"][row],
        output.values[*row],
        faults.len(),
    ))
}
