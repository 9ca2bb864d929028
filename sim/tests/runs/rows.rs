//! The rows that are added where even ones would misrepresent a waveform.

use halfarrow_sim::{Run, Settings};

use crate::{model, run, until};

fn range_after(run: &Run, start: f64) -> [f64; 2] {
    let values = run.time.iter().zip(&run.outputs[0].values).filter(|row| *row.0 > start);
    values.fold([f64::INFINITY, f64::NEG_INFINITY], |[low, high], (_, &value)| [low.min(value), high.max(value)])
}

#[test]
fn the_rows_show_a_ripple_that_even_ones_alias() {
    let filter = model("V Se square(t,1e-3,0.5); loop 1; R R 1; C C 1e-3", "V>loop>R loop>C", "", &["C.e"]);
    let [even, added] = [false, true].map(|adds_rows| run(&filter, &Settings { adds_rows, ..until(1.0) }));
    let trough = 1.0 / (1.0 + 0.5_f64.exp());
    assert_eq!(even.time.len(), 21);
    assert!((range_after(&even, 0.5)[1] - trough).abs() < 1e-6);
    let [low, high] = range_after(&added, 0.5);
    assert!((low - trough).abs() < 1e-6 && (high - (1.0 - trough)).abs() < 1e-6, "from {low} to {high}");
    assert!(even.time.iter().all(|time| added.time.contains(time)));
}

#[test]
fn the_rows_show_a_peak_that_only_an_output_has() {
    let quiet = model("V Se 1; R R 1", "V>R", "'signals': {'y': '1/(1+((t-37.123)/1e-5)^2)'}", &["y"]);
    assert!(range_after(&run(&quiet, &Settings { adds_rows: true, ..until(100.0) }), 0.0)[1] > 0.99);
}

#[test]
fn the_rows_that_are_added_within_a_front_are_right() {
    let signals = "'signals': {'y': {'type': 'integrator', 'input': 'y^2-y^3', 'initial': 1e-6}}";
    let flame = model("V Se 1; R R 1", "V>R", signals, &["y", "y^2-y^3"]);
    let run = run(&flame, &Settings { adds_rows: true, rtol: Settings::RTOL, ..until(1.9e6) });
    let primitive = |y: f64| (y / (1.0 - y)).ln() - y.recip();
    let rows = Vec::from_iter(run.time.iter().zip(&run.outputs[0].values).filter(|row| (0.05..0.95).contains(row.1)));
    assert!(rows.len() > 5);
    for (time, &y) in rows {
        let error = (time - (primitive(y) - primitive(1e-6))) * y * y * (1.0 - y);
        assert!(error.abs() < 1e-4, "{y} at {time} is off by {error}");
    }
}

#[test]
fn a_smooth_waveform_keeps_its_even_rows() {
    let filter = model("V Se 1; loop 1; R R 1; C C 1", "V>loop>R loop>C", "", &["C.e"]);
    assert_eq!(run(&filter, &Settings { adds_rows: true, ..until(5.0) }).time.len(), 21);
}
