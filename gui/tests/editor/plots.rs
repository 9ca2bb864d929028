//! Cursors, sliders, kept runs and export, on a capacitor that charges as 10(1 − exp(−t/RC)).

use std::time::Duration;

use egui::epaint::ColorMode;
use egui::{Color32, Event, Key, Modifiers, PointerButton, Pos2, Shape, vec2};
use egui_kittest::kittest::Queryable;
use halfarrow_draw::ink::{Theme, series_colour};

use crate::analysis::LINEAR;
use crate::results::CHARGING;
use crate::user::User;

const RUN: &str = "Options of the run";

/// That part of the way across the plot.
fn across(user: &User, fraction: f32) -> Pos2 {
    user.window.get_by_label("Plot of the run").rect().lerp_inside(vec2(fraction, 0.8))
}

/// The number after these words.
#[track_caller]
pub fn number(user: &User, words: &str) -> f64 {
    let text = user.read(words);
    text.split_once(words).unwrap().1.split([' ', ',']).next().unwrap().replace('−', "-").parse().unwrap()
}

/// Where the first cursor is on the x axis.
pub fn cursor(user: &User) -> f64 {
    let text = user.texts().into_iter().find(|text| text.starts_with("at ") && !text.contains('\n')).unwrap();
    text.split(' ').nth(1).unwrap().replace('−', "-").parse().unwrap()
}

/// The lines that are painted in the first series' colour in the first plot with this label, from back to front.
pub fn curves(user: &User, label: &str) -> Vec<Vec<Pos2>> {
    let frame = user.window.query_all_by_label(label).next().unwrap().rect().expand(2.0);
    let is_first = |colour: Color32| {
        [Theme::Light, Theme::Dark].iter().any(|&theme| series_colour(0, theme) == colour.to_array()[..3])
    };
    let painted = user.window.output().shapes.iter().filter(|shape| frame.contains_rect(shape.clip_rect));
    let lines = painted.filter_map(|painted| match &painted.shape {
        Shape::Path(path) if matches!(path.stroke.color, ColorMode::Solid(colour) if is_first(colour)) => {
            Some(path.points.clone())
        }
        Shape::LineSegment { points, stroke } if is_first(stroke.color) && stroke.width > 1.0 => Some(points.to_vec()),
        _ => None,
    });
    lines.collect()
}

/// The times at the plot's ends, from the cursor at two places.
fn span(user: &mut User) -> [f64; 2] {
    let [early, late] = [0.25, 0.75].map(|fraction| {
        user.click_at(across(user, fraction));
        cursor(user)
    });
    [1.5 * early - 0.5 * late, 1.5 * late - 0.5 * early].map(|time| (100.0 * time).round() / 100.0)
}

fn drag_with(user: &mut User, button: PointerButton, [from, to]: [Pos2; 2]) {
    user.point_at(from);
    user.window.event(Event::PointerButton { pos: from, button, pressed: true, modifiers: Modifiers::NONE });
    (1..=2_u8).for_each(|step| user.point_at(from.lerp(to, f32::from(step) / 2.0)));
    user.window.event(Event::PointerButton { pos: to, button, pressed: false, modifiers: Modifiers::NONE });
    user.wait();
}

fn charged(time: f64, resistance: f64) -> f64 {
    10.0 * (1.0 - (-time / resistance).exp())
}

fn resistance(user: &User) -> String {
    user.model().elements["R"].value.as_ref().unwrap().to_string()
}

#[test]
fn the_painted_curve_is_the_charging_of_the_capacitor() {
    let mut user = User::with_text(CHARGING);
    let frame = user.window.get_by_label("Plot of the run").rect();
    let [curve] = &curves(&user, "Plot of the run")[..] else { panic!("there is not one curve") };
    let [first, last] = [curve[0], curve[curve.len() - 1]];
    assert!(curve.len() > 100 && (last.x - first.x - frame.width()).abs() < 0.01);
    assert!(first.y - last.y > 0.8 * frame.height());
    for point in curve {
        let time = 2.0 * f64::from((point.x - frame.left()) / frame.width());
        let height = f64::from((first.y - point.y) / (first.y - last.y));
        assert!((height - charged(time, 2.0) / charged(2.0, 2.0)).abs() < 1e-4, "{time}");
    }
    user.point_at(across(&user, 0.5));
    user.window.run_steps(2);
    user.must_see(&format!("at 1 s\nC.e = {:.3} V", charged(1.0, 2.0)));
}

#[test]
fn a_plot_is_zoomed_panned_and_shown_whole_again() {
    let mut user = User::with_text(CHARGING);
    assert_eq!(span(&mut user), [0.0, 2.0]);
    user.point_at(across(&user, 0.25));
    user.window.event(Event::Zoom(2.0));
    user.wait();
    assert_eq!(span(&mut user), [0.25, 1.25]);
    let ends = [0.75, 0.25].map(|fraction| across(&user, fraction));
    drag_with(&mut user, PointerButton::Middle, ends);
    assert_eq!(span(&mut user), [0.75, 1.75]);
    drag_with(&mut user, PointerButton::Secondary, [ends[0] - vec2(0.0, 40.0), ends[1]]);
    assert_eq!(span(&mut user), [1.0, 1.5]);
    user.point_at(ends[0]);
    [true, false, true, false].into_iter().for_each(|is_pressed| user.button(ends[0], is_pressed));
    user.window.run_steps(20);
    assert_eq!(span(&mut user), [0.0, 2.0]);
}

#[test]
fn two_cursors_read_a_value_and_a_difference() {
    let mut user = User::with_text(CHARGING);
    user.click_at(across(&user, 0.25));
    assert!((number(&user, "C.e = ") - charged(0.5, 2.0)).abs() < 0.001);
    user.read("t = 500 ms");
    user.window.event(Event::ModifiersChanged(Modifiers::SHIFT));
    user.click_at(across(&user, 0.75));
    assert!((number(&user, "V, Δ ") - (charged(1.5, 2.0) - charged(0.5, 2.0))).abs() < 0.001);
    user.read("at 0.5 s,  Δ 1 s");
}

#[test]
fn a_slider_redraws_as_it_moves_and_is_one_step_of_the_history() {
    let mut user = User::with_text(CHARGING);
    user.click_at(across(&user, 0.5));
    user.click(RUN);
    user.click("Keep for comparison");
    user.click("Sliders");
    let handle = user.place_of("Slider of R");
    let end = handle + vec2(17.0, 0.0);
    user.start_dragging(handle, end);
    user.wait();
    assert_eq!(resistance(&user), "2 ohm");
    let shown = user.texts().into_iter().find(|text| text.ends_with(" ohm") && text.starts_with(['4', '5'])).unwrap();
    let held: f64 = shown.trim_end_matches(" ohm").parse().unwrap();
    assert!((number(&user, &format!("(R = {shown}) = ")) - charged(1.0, held)).abs() < 0.001);
    assert!((number(&user, "(R = 2 ohm) = ") - charged(1.0, 2.0)).abs() < 0.001);
    assert!(
        (-1.0 / held - user.read(" rad/s").replace('−', "-").trim_end_matches(" rad/s").parse::<f64>().unwrap()).abs()
            < 1e-6
    );
    user.button(end, false);
    user.wait();
    assert_eq!(resistance(&user), shown);
    user.undo();
    assert_eq!(resistance(&user), "2 ohm");
    assert!((number(&user, "(now) = ") - charged(1.0, 2.0)).abs() < 0.001);
    user.click(RUN);
    user.click("Forget what was kept");
    assert!(!user.can_see("kept 1"));
}

#[test]
fn a_source_has_a_slider_too() {
    let mut user = User::with_text(CHARGING);
    user.click_at(across(&user, 0.5));
    user.click("Sliders");
    let handle = user.place_of("Slider of V");
    user.start_dragging(handle, handle - vec2(150.0, 0.0));
    user.wait();
    assert!((number(&user, "C.e = ") - charged(1.0, 2.0) / 10.0).abs() < 0.0001);
}

#[test]
fn plots_and_their_numbers_are_exported() {
    let folder = tempfile::tempdir().unwrap();
    let mut user = User::with_text(CHARGING);
    let export = |user: &mut User, menu: &str, format: &str, name: &str| {
        user.click(menu);
        user.click(&format!("Export as {format}…"));
        user.fill("Path", folder.path().join(name).to_str().unwrap());
    };
    let read = |name: &str| std::fs::read(folder.path().join(name)).unwrap();
    let rows = |name: &str| Vec::from_iter(String::from_utf8(read(name)).unwrap().lines().map(String::from));
    let cells = |row: &str| Vec::from_iter(row.split(',').map(|cell| cell.parse::<f64>().unwrap()));
    export(&mut user, RUN, "CSV", "run");
    let run = rows("run.csv");
    assert_eq!((run[0].as_str(), run.len()), ("t,C.e", 502));
    assert!((cells(&run[501])[1] - charged(2.0, 2.0)).abs() < 1e-5);
    export(&mut user, RUN, "PNG", "run.png");
    // The header gives the width: 760 points, at 2.5 pixels each.
    assert!(read("run.png").starts_with(b"\x89PNG") && read("run.png")[16..20] == 1900_u32.to_be_bytes());
    export(&mut user, RUN, "SVG", "nowhere/run.svg");
    user.read("could not be saved");
    user.fill("Path", folder.path().join("run.svg").to_str().unwrap());
    assert!(rows("run.svg").concat().contains(">C.e (V)<"));

    user.click("Bode");
    export(&mut user, LINEAR, "CSV", "run.csv");
    assert_eq!(rows("run.csv"), run);
    user.click("Replace");
    assert!(
        rows("run.csv")[1..]
            .iter()
            .map(|row| cells(row))
            .all(|row| (row[1] * 1_f64.hypot(2.0 * row[0]) - 1.0).abs() < 1e-9)
    );
    user.click("Energy");
    export(&mut user, RUN, "CSV", "energy");
    assert!((cells(&rows("energy.csv")[501])[1] - 10.0 * charged(2.0, 2.0)).abs() < 1e-3);
}

#[test]
fn the_audit_takes_a_tolerance_and_gives_an_efficiency() {
    let mut user = User::with_text(CHARGING);
    user.click("Energy");
    user.click("Enlarge the run");
    for label in ["Element that the efficiency is from", "V", "Element that the efficiency is to", "C"] {
        user.click(label);
    }
    // (1 − 1/e)/2
    user.read("31.61 %");
    let mut user = User::with_text(&CHARGING.replace(r#""stop": 2"#, r#""stop": 2, "solver": "euler", "step": 0.2"#));
    user.click("Energy");
    user.read("✗");
    user.click(RUN);
    user.click("Solver and audit");
    user.start_filling("Audit tolerance", "0.5");
    assert!(!user.can_see("✗"));
}

#[test]
fn the_details_have_steps_events_and_the_order_of_convergence() {
    let run =
        r#""events": {"half": {"when": "C.e > 5[V]"}}, "simulation": {"stop": 2, "solver": "trapezoid", "step": 0.01}"#;
    let mut user = User::with_text(&CHARGING.replace(r#""simulation": {"stop": 2}"#, run));
    user.click("Details");
    user.read("trapezoid");
    assert!((number(&user, "half at ") - 2.0 * 2_f64.ln()).abs() < 1e-4);
    user.click(&user.read("half at "));
    user.read("t = 1.39 s");
    let mut user =
        User::with_text(&CHARGING.replace(r#""stop": 2"#, r#""stop": 2, "solver": "trapezoid", "step": 0.1"#));
    user.click("Details");
    user.read("20, and 0 rejected");
    user.click("Check the convergence");
    assert!(user.texts().contains(&"2.00".to_owned()) && user.can_see("80 steps"));
}

#[test]
fn a_long_run_marks_the_last_as_out_of_date_and_can_be_stopped() {
    let mut user = User::with_text(CHARGING);
    user.click(RUN);
    user.click("Solver and audit");
    user.start_filling("Most steps", "1e12");
    user.start_filling("Longest step", "1");
    user.window.event(Event::Text("e-11".into()));
    user.window.key_press(Key::Escape);
    let is_late = (0..3000).any(|_| {
        user.window.step();
        std::thread::sleep(Duration::from_millis(10));
        user.can_see("Out of date") && user.can_see("Progress")
    });
    assert!(is_late && user.can_see("Plot of the run"));
    user.window.run_steps(4);
    user.click("Stop");
    assert!(user.can_see("Stopped") && user.can_see("Start again") && !user.can_see("Progress"));
}
