//! Models with unconnected parts, which are run apart and put together again.

use std::fs;

use serde_json::{Value, json};
use tempfile::NamedTempFile;

use crate::product::{items, run, succeed};

/// Two blocks that friction stops, a ball that an event bounces, and a capacitor that only discharges.
fn four_parts(change: impl FnOnce(&mut Value)) -> NamedTempFile {
    let mut model = json!({"halfarrow": 2, "parameters": {"F": 2},
        "elements": {
            "a": {"type": 1}, "ma": {"type": "I", "value": 1, "initial": {"f": 3}},
            "n": {"type": 0}, "C": {"type": "C", "value": 1, "initial": {"e": 1}}, "R": {"type": "R", "value": 1},
            "ball": {"type": 1, "initial": {"q": 1}}, "m": {"type": "I", "value": 1}, "g": {"type": "Se", "value": -2},
            "b": {"type": 1}, "mb": {"type": "I", "value": 1, "initial": {"f": -2}},
            "Fb": {"type": "dry-friction", "set": {"Fc": "2*F"}}, "Fa": {"type": "dry-friction", "set": {"Fc": "F"}}},
        "bonds": [["b", "mb"], ["a", "ma"], ["g", "ball"], ["n", "C"], ["a", "Fa"], ["b", "Fb"], ["n", "R"], ["ball", "m"]],
        "events": {"bounce": {"when": "ball.q < 0", "set": {"m.f": "-m.f/2"}}},
        "simulation": {"stop": 1.9}});
    change(&mut model);
    let file = NamedTempFile::new().unwrap();
    fs::write(&file, model.to_string()).unwrap();
    file
}

fn assert_near(found: &Value, expected: f64) {
    assert!((found.as_f64().unwrap() - expected).abs() < 1e-6, "{found} for {expected}");
}

#[test]
fn every_row_has_all_the_parts_also_where_one_adds_rows() {
    // The capacitor's part also holds a wave that is too fast for the even rows.
    let file = four_parts(|model| {
        model["elements"]["R"] = json!({"type": "Sf", "value": "-exp(-t) + 1000*cos(1000*t)"});
        model["bonds"][6] = json!(["R", "n"]);
    });
    let reply = succeed(file.path(), &["simulate"]).unwrap();
    assert!(items(&reply["time"]).len() > 501);
    for (row, time) in items(&reply["time"]).iter().enumerate() {
        let t = time.as_f64().unwrap();
        assert_near(&reply["values"]["ma.f"][row], (3.0 - 2.0 * t).max(0.0));
        assert_near(&reply["values"]["mb.f"][row], (4.0 * t - 2.0).min(0.0));
        assert_near(&reply["values"]["C.e"][row], (-t).exp() + (1000.0 * t).sin());
    }
    assert_near(&reply["events"][0]["time"], 1.0);
}

#[test]
fn the_audit_the_modes_and_a_sweep_cover_all_the_parts() {
    let file = four_parts(|_| {});
    let audit = succeed(file.path(), &["energy"]).unwrap();
    assert_near(&audit["elements"]["Fa.friction"]["energy"], 4.5);
    assert_near(&audit["dissipated"], 4.5 + 2.0 + (1.0 - (-3.8_f64).exp()) / 2.0);
    assert_near(&audit["jumps"], 1.5);

    let modes = &succeed(file.path(), &["check"]).unwrap()["modes"];
    assert_eq!(modes[1]["mode"], "Fb=stuck,Fa=forward");
    assert_near(&modes[1]["share"], 1.0 / 1.9);

    let words = ["sweep", "--vary", "F=3,4", "--measure", "final(b.q)", "--measure", "final(a.q)"];
    let last = &succeed(file.path(), &words).unwrap()["runs"][1]["measures"];
    assert_near(&last["final(a.q)"], 9.0 / 8.0);
    assert_near(&last["final(b.q)"], -4.0 / 16.0);
}

#[test]
fn a_fault_in_one_part_ends_the_rows_of_all() {
    let file = four_parts(|model| model["simulation"]["outputs"] = json!(["ma.f", "sqrt(1.2 - t) + mb.f"]));
    let (status, reply) = run(file.path(), &["simulate"]).unwrap();
    let times = items(&reply["time"]);
    assert!(status == 1 && (1.19..=1.2).contains(&times.last().unwrap().as_f64().unwrap()), "{reply}");
    assert_eq!(items(&reply["values"]["ma.f"]).len(), times.len());
}

#[test]
fn with_no_stop_time_the_slowest_part_settles() {
    let file = four_parts(|model| {
        model["simulation"] = json!({});
        model["events"] = json!({});
        model["elements"]["g"]["value"] = json!(0);
    });
    let reply = succeed(file.path(), &["simulate"]).unwrap();
    assert!(items(&reply["values"]["C.e"]).last().unwrap().as_f64().unwrap() < 0.01);
}
