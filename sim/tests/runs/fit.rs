//! What only a caller of the library sees of a fit.

use halfarrow_model::parse_model;
use halfarrow_sim::Settings;
use halfarrow_sim::fit::{Experiment, Reading};

#[test]
fn a_fit_stops_when_it_is_told_to() {
    let text = r#"{"halfarrow": 1, "parameters": {"a": 100}, "elements": {}, "bonds": [], "signals": {"y": "a*t"}}"#;
    let model = parse_model(text).0.unwrap();
    let experiment = Experiment::new(&model, "data", b"t,y\n0,0\n1,2\n2,4\n", &Reading::default()).unwrap();
    let fit = |most| experiment.fit(&["a".parse().unwrap()], &Settings::default(), &|runs| runs < most).unwrap();
    let [unbegun, halted, whole] = [0, 5, usize::MAX].map(fit);
    assert_eq!((unbegun.runs, unbegun.estimates[0].value, halted.runs), (0, 100.0, 5));
    assert!(halted.agreement.is_none() && halted.estimates[0].stderr.is_none() && halted.warnings.is_empty());
    assert!((3.0..99.0).contains(&halted.estimates[0].value), "{halted:?}");
    assert!((whole.estimates[0].value - 2.0).abs() < 1e-6 && whole.agreement.is_some() && whole.runs < 40, "{whole:?}");
}
