//! A part's noise, delay and rounding are shown only where they are not zero.

use serde_json::json;

use super::Bench;

fn sensed() -> Bench {
    Bench::new(json!({
        "inputs": {"r": 1},
        "elements": {"probe": {"type": "sensor", "set": {"u": "r - x", "tau": 0.1}}},
        "signals": {"x": {"type": "integrator", "input": "probe.y"}},
    }))
}

#[test]
fn each_is_in_the_equations_only_while_it_has_a_size() {
    let marks = [("delay", "probe.late"), ("sigma", "probe.noise"), ("resolution", "round")];
    let plain = sensed().run("equations --matrices").to_string();
    assert!(
        marks.iter().all(|(size, mark)| !plain.contains(mark) && !plain.contains(&format!("probe.{size}"))),
        "{plain}"
    );
    for (size, _) in marks {
        let shown = sensed().run(&format!("equations --set probe.{size}=0.01")).to_string();
        marks.iter().for_each(|(other, mark)| assert_eq!(shown.contains(mark), *other == size, "{size}: {shown}"));
    }
    assert!(sensed().run("equations --keep probe.delay").to_string().contains("probe.late"));
    assert_eq!(sensed().run("tf --input r --output x")["diagnostics"], json!([]));
}

#[test]
fn a_study_moves_one_from_zero() {
    // Until the delay has passed, the integrator has no input.
    let reply = sensed().run("sweep --stop 0.5 --vary probe.delay=0,0.6 --measure final(x)");
    let [prompt, late] = [0, 1].map(|run| reply["runs"][run]["measures"]["final(x)"].as_f64().unwrap());
    assert!(prompt > 0.3 && late == 0.0, "{reply}");
}
