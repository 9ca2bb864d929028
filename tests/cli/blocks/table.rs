use serde_json::json;

use super::{Bench, assert_follows, numbers};

#[test]
fn each_interpolation_and_end_gives_its_values() {
    let table = |interpolation, ends| json!({"type": "table", "points": [[1, 2], [2, 4], [4, 3]], "interpolation": interpolation, "ends": ends});
    let bench = Bench::signals(json!({
        "a": table("linear", "hold"), "b": table("Linear", "extend"), "c": table("hold", "hold"),
        "d": table("linear", "repeat"), "area": {"type": "integrator", "input": "d"}}));
    let run = bench.run("simulate --stop 6 --points 7");
    assert_eq!(run["values"]["a"], json!([2.0, 2.0, 4.0, 3.5, 3.0, 3.0, 3.0]));
    assert_eq!(run["values"]["b"], json!([0.0, 2.0, 4.0, 3.5, 3.0, 2.5, 2.0]));
    assert_eq!(run["values"]["c"], json!([2.0, 2.0, 4.0, 4.0, 3.0, 3.0, 3.0]));
    assert_eq!(run["values"]["d"], json!([3.5, 2.0, 4.0, 3.5, 2.0, 4.0, 3.5]));
    assert!((numbers(&run["values"]["area"])[6] - 20.0).abs() < 1e-12);
}

#[test]
fn a_smooth_table_never_overshoots() {
    let points = json!([[0, 0], [1, 0], [2, 1], [3, 1]]);
    let bench = Bench::signals(json!({"y": {"type": "table", "points": points, "interpolation": "smooth"}}));
    let exact = |t: f64| [(t - 1.0).clamp(0.0, 1.0)].map(|x| x * x * (3.0 - 2.0 * x))[0];
    assert_follows(&bench.run("simulate --stop 4"), "y", 1e-14, exact);
}

#[test]
fn a_spike_between_two_rows_is_not_missed() {
    let points = json!([["7 s", 0], ["7000.001 ms", 1e6], ["7000.002 ms", 0]]);
    let bench =
        Bench::signals(json!({"y": {"type": "table", "points": points}, "area": {"type": "integrator", "input": "y"}}));
    assert_follows(&bench.run("simulate --stop 100 --points 501"), "area", 1e-8, |t| f64::from(t > 7.0));
}

#[test]
fn a_table_is_a_law_that_can_be_inverted() {
    // The capacitor gives the effort, so the flow must be found: e/4 + 3/4 above 1 V, and e below.
    let bench = Bench::new(json!({
        "elements": {"C": {"type": "C", "value": 1, "initial": {"e": 5}}, "n": {"type": "0"}, "R": {"type": "R", "law": "e = drop"}},
        "bonds": [["n", "C"], ["n", "R"]],
        "signals": {"drop": {"type": "table", "input": "R.f", "points": [[0, 0], [1, 1], [3, 9]], "ends": "extend"}}}));
    let knee = 4.0 * 2_f64.ln();
    let exact = |t: f64| if t < knee { 8.0 * (-t / 4.0).exp() - 3.0 } else { (knee - t).exp() };
    assert_follows(&bench.run("simulate --stop 8"), "C.e", 5e-6, exact);
}

#[test]
fn a_road_profile_has_a_rate() {
    let bench = Bench::signals(json!({
        "x": {"type": "integrator", "input": 2},
        "height": {"type": "table", "input": "x", "points": [[1.1, 0], [2.1, 3], [4.1, 2]]}, "rise": "der(height)"}));
    let exact =
        |t: f64| [(0.55, 0.0), (1.05, 6.0), (2.05, -1.0), (9.0, 0.0)].into_iter().find(|piece| t < piece.0).unwrap().1;
    assert_follows(&bench.run("simulate --stop 3 --points 31"), "rise", 1e-12, exact);
}

#[test]
fn a_file_beside_the_model_gives_its_columns_in_si() {
    let bench = Bench::signals(json!({"p": {"type": "table", "file": "log.csv", "y": "pressure"}}))
        .with("log.csv", "Bench 3\r\n\r\nT [°C];t [ms];Pressure [bar]\r\n20;0;1,5\r\n;;\r\n21;250;\r\n22;500;2,5\r\n");
    let run = bench.run("simulate --stop 1");
    assert_follows(&run, "p", 1e-9, |t| 1.5e5 + 2e5 * t.min(0.5));
    assert_eq!(run["units"]["p"], "Pa");
}

#[test]
fn a_fine_table_of_a_state_is_as_good_as_its_formula() {
    let rows = (0..=50_000).map(|row| f64::from(row) / 25_000.0).map(|x| format!("{x},{}\n", x * x));
    let bench = Bench::signals(json!({
        "square": {"type": "table", "input": "x", "file": "map.csv"},
        "x": {"type": "integrator", "input": "-square", "initial": 2}}));
    let run = bench.with("map.csv", &rows.collect::<String>()).run("simulate --stop 5");
    let formula =
        Bench::signals(json!({"x": {"type": "integrator", "input": "-x^2", "initial": 2}})).run("simulate --stop 5");
    let rows = numbers(&formula["time"]).into_iter().zip(numbers(&formula["values"]["x"]));
    let error = rows.map(|(t, x)| (x - 1.0 / (t + 0.5)).abs()).fold(0.0, f64::max);
    assert_follows(&run, "x", 2.0 * error, |t| 1.0 / (t + 0.5));
    let [steps, usual] = [run, formula].map(|run| run["stats"]["accepted_steps"].as_u64().unwrap());
    assert!(steps <= 2 * usual, "{steps} steps for {usual}");
}

#[test]
fn a_small_signal_has_the_slope_at_its_point_and_a_warning_at_a_row() {
    let bench = Bench::new(json!({"inputs": {"u": 2},
        "elements": {"V": {"type": "Se", "value": "y"}, "R": {"type": "R", "value": 1}}, "bonds": [["V", "R"]],
        "signals": {"y": {"type": "table", "input": "u", "points": [[0, 0], [1, 1], [3, 9]]}}}));
    for (u, slope, warnings) in [(0.5, 1.0, 0), (2.0, 4.0, 0), (1.0, 4.0, 1)] {
        let found = bench.run(&format!("tf --input u --output R.f --at initial --set u={u}"));
        assert_eq!(found["numeric"]["dc_gain"], slope);
        assert_eq!(found["diagnostics"].as_array().unwrap().len(), warnings, "{found}");
    }
}
