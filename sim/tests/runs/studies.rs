//! What the command line does not show of a study.

use halfarrow_model::{examples, parse_model};
use halfarrow_sim::Settings;
use halfarrow_sim::study::{Cases, Study};

#[test]
fn cancelling_stops_the_runs_that_are_under_way() {
    let model = parse_model(examples::find("dc-motor").unwrap().text).0.unwrap();
    let settings = Settings { stop: Some(1e6), max_step: Some(1e-3), max_steps: usize::MAX, ..Settings::default() };
    let study = Study { model: &model, measures: &["max(speed)".parse().unwrap()], settings: &settings };
    let mut calls = 0;
    let mut progress = |_| {
        calls += 1;
        calls < 3
    };
    let sweep = study.sweep(Cases::single().across(&"V=1:2:50".parse().unwrap()).unwrap(), &mut progress).unwrap();
    assert!(sweep.is_cancelled && sweep.summary().is_empty());
    assert!(sweep.runs.len() == 50 && sweep.runs.iter().all(|run| run.values == [None]));
}
