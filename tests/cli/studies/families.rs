//! A sweep's curves against time and frequency.

use serde_json::json;

use super::{Lab, assert_near};
use crate::product::items;

#[test]
fn each_case_has_its_run_to_one_stop_time() {
    let lab = Lab::rc();
    let reply = lab.json(0, "sweep --vary R=1kohm,4kohm --output C.e --measure max(R.f) --plot family.svg");
    for (run, tau) in items(&reply["runs"]).iter().zip([1.0, 4.0]) {
        assert_near(&run["measures"]["max(R.f)"], 0.01 / tau, 1e-6);
        assert_eq!(items(&run["curves"]["t"]).last(), Some(&reply["settings"]["stop"]));
        for (t, value) in items(&run["curves"]["t"]).iter().zip(items(&run["curves"]["C.e"])) {
            assert_near(value, 10.0 * (1.0 - (-t.as_f64().unwrap() / tau).exp()), 1e-6);
        }
    }
    assert!(std::fs::read_to_string(lab.0.path().join("family.svg")).unwrap().contains("R = 4000"));
    let rows = lab.text("sweep --vary V=1,2 --output V.e --stop 1 --points 2");
    assert_eq!(rows, "V,t,V.e\n1.0,0.0,1.0\n1.0,1.0,1.0\n2.0,0.0,2.0\n2.0,1.0,2.0\n");
    lab.refuses(1, "sweep --vary V=1:2:101 --output C.e", "limited to 100 curves");
}

#[test]
fn frequency_responses_share_their_range_and_outlive_a_case_that_fails() {
    let reply = Lab::rc().json(0, "sweep --vary C=1uF,1F,0 --input V --output C.e");
    let runs = items(&reply["runs"]);
    for (run, tau) in runs.iter().zip([2e-3, 2e3]) {
        let [omegas, decibels, phases] = ["omega", "decibels", "phase"].map(|key| items(&run["curves"][key]));
        assert!(omegas[0].as_f64().unwrap() < 1e-4 && omegas[omegas.len() - 1].as_f64().unwrap() > 2e3);
        for (at, omega) in omegas.iter().enumerate() {
            let lag = omega.as_f64().unwrap() * tau;
            assert!((decibels[at].as_f64().unwrap() + 20.0 * lag.hypot(1.0).log10()).abs() < 1e-9);
            assert!((phases[at].as_f64().unwrap() + lag.atan().to_degrees()).abs() < 1e-9);
        }
    }
    assert_eq!((&runs[2]["curves"]["omega"], &runs[2]["diagnostics"][0]["code"]), (&json!([]), &json!("singular")));
}
