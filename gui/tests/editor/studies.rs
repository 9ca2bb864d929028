//! Studies from their form, on the mass, spring and damper, which settles at F/k.

use std::f64::consts::FRAC_PI_4;

use halfarrow_model::{examples, parse_model};

use crate::user::User;

/// The travel, as a part of F/k.
fn unit_step(t: f64) -> f64 {
    1.0 - (-3.0 * t).exp() * ((4.0 * t).cos() + 0.75 * (4.0 * t).sin())
}

fn run(user: &mut User, kind: &str, fields: &[(&str, &str)]) {
    user.click(kind);
    fields.iter().for_each(|(name, text)| user.start_filling(name, text));
    user.click("Run the study");
}

#[test]
fn a_sweep_a_scatter_and_a_ranking() {
    let mut user = User::with_example("mass-spring-damper");
    user.click("Study");
    run(&mut user, "Sweep", &[]);
    user.read("is empty");
    run(&mut user, "Sweep", &[("Measures", "overshoot(x)")]);
    // The peak is at π/4 s, and the run ends at 2.5 s.
    let peak = unit_step(FRAC_PI_4);
    user.must_see(&format!("{:.6}", peak / unit_step(2.5) - 1.0));
    run(&mut user, "Sweep", &[("Vary", "F = 20 N : 40 N : 3"), ("Measures", "max(x)")]);
    [20.0, 30.0, 40.0].iter().for_each(|force| user.must_see(&format!("{:.5}", peak * force / 50.0)));
    user.read("Plot of the study");
    run(&mut user, "Monte Carlo", &[("Tolerances", "F = 10 %"), ("Runs", "37")]);
    assert_eq!(user.texts_after("runs"), ["37"]);
    let part_of_peak = |title| user.texts_after::<1>(title)[0].parse::<f64>().unwrap() / (0.2 * peak);
    let [least, median, greatest] = ["min", "median", "max"].map(part_of_peak);
    assert!((0.9..0.95).contains(&least) && (0.95..1.05).contains(&median) && (1.05..1.1).contains(&greatest));
    // The peak is in proportion to the force.
    run(&mut user, "Sensitivity", &[("Parameters", "F")]);
    let [_, row @ ..] = user.texts_after::<5>("slope").map(|cell| cell.trim().to_owned());
    assert_eq!(row, ["F", "10 N", "1.0000", &format!("{:.4}", peak / 50.0)]);
    run(&mut user, "Sweep", &[("Vary", "F = 1:2")]);
    user.read("cannot take");
}

#[test]
fn a_fit_is_put_into_the_model() {
    let folder = tempfile::tempdir().unwrap();
    // The response to 25 N.
    let row = |t: f64| format!("{t},{}\n", 0.5 * unit_step(t));
    let rows = String::from_iter((0..20).map(|index| row(f64::from(index) / 8.0)));
    std::fs::write(folder.path().join("log.csv"), format!("t,CH1\n{rows}")).unwrap();
    let model = parse_model(examples::find("mass-spring-damper").unwrap().text).0.unwrap();
    let mut user = User::with(model, Some(folder.path().join("model.bg.json")));
    user.click("Study");
    run(
        &mut user,
        "Fit",
        &[("Data", "log.csv"), ("Free", "F"), ("Columns", "x = CH1"), ("Start", "0 s"), ("Validate on", "log.csv")],
    );
    user.click("Plot the validation");
    user.click("Put these values in the model");
    let force = user.model().elements["F"].value.clone().unwrap();
    assert!((force.text().trim_end_matches(" N").parse::<f64>().unwrap() - 25.0).abs() < 1e-4, "{force}");
    user.read("Out of date");
}
