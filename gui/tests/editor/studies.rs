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

fn pick(user: &mut User, name: &str) {
    user.click("Add a name…");
    user.click(&format!("Pick {name}"));
}

#[test]
fn a_family_is_drawn_from_picks_alone() {
    let mut user = User::with_example("mass-spring-damper");
    user.click("Study");
    pick(&mut user, "F");
    ["Pick for Measures", "final", "x"].into_iter().for_each(|label| user.click(label));
    user.click("Run the study");
    user.must_see("4 runs of 2.5 s");
    [5.0, 10.0, 15.0, 20.0].iter().for_each(|force| user.must_see(&format!("{:.5}", unit_step(2.5) * force / 50.0)));
    user.must_see("F = 15 N");
    user.click("Bode curves");
    user.click("Run the study");
    user.must_see("Magnitude (dB)");
}

#[test]
fn a_study_runs_as_long_as_the_plot_unless_it_is_told_to_wait() {
    let mut model = parse_model(examples::find("mass-spring-damper").unwrap().text).0.unwrap();
    model.simulation.stop = None;
    let mut user = User::with(model, None);
    user.click("Study");
    user.start_filling("Measures", "final(t)");
    user.click("Run the study");
    let [plotted] = user.texts_after("final(t) (s)");
    pick(&mut user, "m");
    user.click("Run the study");
    user.must_see(&format!("4 runs of {plotted} s"));
    user.click("Wait for the slowest run");
    user.click("Run the study");
    assert!(!user.can_see(&format!("4 runs of {plotted} s")));
    run(&mut user, "Sweep", &[("Stop time", "700 ms")]);
    user.must_see("4 runs of 0.7 s");
}

#[test]
fn an_optimum_is_put_into_the_model_in_one_step() {
    let mut user = User::with_example("mass-spring-damper");
    let before = user.model().clone();
    user.click("Study");
    user.click("Optimize");
    pick(&mut user, "b");
    // The squared error is least at a damping ratio of a half, which is 10 N·s/m.
    run(&mut user, "Minimize", &[("Objective", "integral((x - 0.2[m])^2)"), ("Stop time", "20")]);
    user.read("runs of 20 s");
    user.click("Put these values in the model");
    let damping = user.model().elements["b"].value.clone().unwrap();
    assert!((damping.text().split(' ').next().unwrap().parse::<f64>().unwrap() - 10.0).abs() < 1e-3, "{damping}");
    user.undo();
    assert_eq!(user.model().elements, before.elements);
}

#[test]
fn a_sweep_a_scatter_and_a_ranking() {
    let mut user = User::with_example("mass-spring-damper");
    user.click("Study");
    run(&mut user, "Measured", &[]);
    user.read("is empty");
    run(&mut user, "Sweep", &[("Measures", "overshoot(x)")]);
    // The peak is at π/4 s, and the run ends at 2.5 s.
    let peak = unit_step(FRAC_PI_4);
    user.must_see(&format!("{:.6}", peak / unit_step(2.5) - 1.0));
    pick(&mut user, "F");
    let range = [("Low end of F", "20 N"), ("High end of F", "40 N"), ("Count of F", "3"), ("Measures", "max(x)")];
    run(&mut user, "Sweep", &range);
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
    run(&mut user, "Sweep", &[("Count of F", "0.5")]);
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
