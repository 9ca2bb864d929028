//! Power on the graph and the views of the audit, on an oscillator whose spring takes −5 sin(20t) W.

use egui::{Key, vec2};
use egui_kittest::kittest::Queryable;

use crate::results::CHARGING;
use crate::user::User;

const LOSSLESS: &str = include_str!("../../../labs/lab-solvers.bg.json");

fn seconds(user: &User) -> f64 {
    let text = user.texts().into_iter().find(|text| text.starts_with("t = ")).unwrap();
    text.split(' ').nth(2).unwrap().parse::<f64>().unwrap() * if text.ends_with("ms") { 1e-3 } else { 1.0 }
}

fn go_to(user: &mut User, fraction: f32) {
    user.click_at(user.window.get_by_label("Plot of the run").rect().lerp_inside(vec2(fraction, 0.5)));
}

fn read_at(user: &mut User, label: &str) {
    user.point_at(user.window.get_by_label_contains(label).rect().center());
    user.window.run_steps(30);
}

#[test]
fn the_run_plays_pauses_and_ends_with_the_plots_cursor() {
    let mut user = User::with_text(LOSSLESS);
    // A frame is 50 ms, and the run's second takes 12.
    let play = |user: &mut User, frames: usize| {
        user.window.key_press(Key::Space);
        user.window.run_steps(frames);
        user.press(Key::Space);
        seconds(user)
    };
    let first = play(&mut user, 24);
    assert!((0.09..0.12).contains(&first), "{first}");
    user.read(&format!("at {}", &first.to_string()[..3]));
    user.click("Speed");
    user.click("4×");
    assert!((0.36..0.48).contains(&(play(&mut user, 24) - first)));
    user.click("Play");
    assert!(seconds(&user) == 1.0 && user.can_see("Play"));
}

#[test]
fn the_graph_is_plain_until_the_time_bar_is_used() {
    for control in ["Time", "Play"] {
        let mut user = User::with_text(LOSSLESS);
        assert!(user.can_see("Bond from body to spring") && !user.can_see(" W"));
        user.click(control);
        assert!(user.texts().iter().any(|text| text.starts_with("Bond from body to spring") && text.ends_with('W')));
    }
}

#[test]
fn pointing_gives_a_bonds_figures_and_a_junctions_sum() {
    let mut user = User::with_text(LOSSLESS);
    user.click("Power graph");
    go_to(&mut user, 0.1);
    // 10 cos 1 N, −sin 1 m/s, and 0.5 cos² 1 J.
    user.read("spring: 146 mJ");
    read_at(&mut user, "Bond from body to spring");
    for text in ["5.403 N", "−0.8415 m/s", "−4.55 W", "Power flows from spring to body, against the half arrow."] {
        user.read(text);
    }
    read_at(&mut user, "1 body");
    assert!(["+4.55 W", "−4.55 W", "sum", "0 W"].iter().all(|text| user.texts().contains(&text.to_string())));
    user.click("Plain graph");
    assert!(!user.can_see(" W") && !user.can_see("mJ"));
}

#[test]
fn activity_ranks_the_elements_on_the_graph_and_in_a_list() {
    let mut user = User::with_example("dc-motor");
    user.click("Energy");
    user.click("Activity");
    assert!(user.can_see("Ra: #1: 90") && user.can_see("J: #4") && user.can_see("hardly matters"));
}

#[test]
fn the_sankey_diagram_is_of_any_interval() {
    let mut user = User::with_text(CHARGING);
    user.click("Energy");
    user.click("Sankey");
    user.read("lost in R: 43.2 J, 68.4 %");
    user.click("Sankey from");
    user.write("1000 ms");
    user.press(Key::Enter);
    // 100(1/√e − 1/e) J, of which 50(1/e − 1/e²) is lost.
    user.read("From t = 1.00 s to 2.00 s, 23.9 J changed hands");
    read_at(&mut user, "lost in R: 11.6 J");
    user.read("R R, lit");
}

#[test]
fn a_failed_audit_points_to_its_element_and_time() {
    let text = CHARGING.replace(r#""value": "2 ohm""#, r#""value": "if(t < 0.5, 2, -2)""#);
    let mut user = User::with_text(&text);
    user.click("Energy");
    user.click("Show on the graph, at t = 500 ms");
    assert!(user.can_see("R R, audit fails") && !user.can_see("C C, audit") && seconds(&user) == 0.5);
}

#[test]
fn one_click_compares_the_methods() {
    let mut user = User::with_text(LOSSLESS);
    user.click("Energy");
    user.click("Methods");
    // 0.5(1.01¹⁰⁰ − 1) and 0.5(1 − 1.01⁻¹⁰⁰).
    assert!(user.can_see("At h = 10.0 ms it makes 852 mJ") && user.can_see("At h = 10.0 ms it loses 315 mJ"));
    let [euler, trapezoid] = ["Plot of Euler", "Plot of Trapezoid rule"].map(|label| user.place_of(label));
    assert!(euler.y == trapezoid.y && euler.x < trapezoid.x && user.can_see("keeps the energy"));
}

#[test]
fn the_report_is_written_from_the_menu() {
    let folder = tempfile::tempdir().unwrap();
    let mut user = User::with_text(CHARGING);
    user.click("File");
    user.click("Write a report…");
    user.fill("Path", folder.path().join("lab").to_str().unwrap());
    assert!(std::fs::read_to_string(folder.path().join("lab.html")).unwrap().contains("lost in R: 43.2 J"));
}
