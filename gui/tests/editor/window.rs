//! Panels that fold away, the overview map, and a small screen.

use egui::{Key, Rect, Role, vec2};
use egui_kittest::kittest::{NodeT, Queryable};

use crate::analysis::RLC;
use crate::limits::ladder;
use crate::user::User;

const MAP: &str = "Overview map";

fn rect(user: &User, label: &str) -> Rect {
    user.window.get_by_label(label).rect()
}

#[test]
fn the_panels_fold_away_and_the_run_still_plays() {
    let mut user = User::with_text(RLC);
    let canvas = rect(&user, "Canvas");
    ["Hide the palette", "Hide the inspector"].into_iter().for_each(|button| user.click(button));
    user.press(Key::F9);
    let alone = rect(&user, "Canvas");
    assert!(alone.width() == 1366.0 && alone.height() > 650.0 && !user.can_see("(s)/V(s)"), "{alone}");

    user.point_at(user.place_of("R R"));
    user.press(Key::Enter);
    user.fill("Value", "4 ohm");
    user.window.key_press(Key::Space);
    user.window.run_steps(2);
    user.click("Pause");
    user.press(Key::F6);
    user.click("Show the results");
    user.read("(s)/V(s)");
    assert!((rect(&user, "Canvas").size() - canvas.size()).length() < 2.0);
}

#[test]
fn the_overview_map_moves_the_view_of_a_large_graph() {
    let mut user = User::with(ladder(20), None);
    assert!(!user.can_see(MAP), "all of it is in view");
    (0..6).for_each(|_| user.press(Key::Plus));
    let (map, canvas, before) = (rect(&user, MAP), rect(&user, "Canvas"), user.model().clone());
    let is_in_view = |user: &User, label| {
        user.window.query_by_label(label).is_some_and(|node| canvas.contains(node.rect().center()))
    };
    assert!(!is_in_view(&user, "C C20") && !is_in_view(&user, "C C1"));
    user.click_at(map.right_center() - vec2(8.0, 0.0));
    assert!(is_in_view(&user, "C C20"));
    user.drag(map.center(), map.left_center() + vec2(8.0, 0.0));
    assert!(is_in_view(&user, "C C1") && *user.model() == before);

    let mut small = User::with_text(RLC);
    (0..6).for_each(|_| small.press(Key::Plus));
    assert!(!small.can_see(MAP));
}

/// 1280 × 720 at 150 %.
const SMALL: egui::Vec2 = vec2(853.0, 480.0);

/// What is below the window's foot may be in a list that scrolls, but nothing scrolls sideways.
#[track_caller]
fn check_controls(user: &User, state: &str) {
    let is_control =
        |role| matches!(role, Role::Button | Role::TextInput | Role::ComboBox | Role::SpinButton | Role::CheckBox);
    for node in user.window.query_all_by(|node| is_control(node.role())) {
        let rect = node.rect();
        assert!(
            rect.left() >= 0.0 && rect.right() <= SMALL.x,
            "{state}: {:?} at {rect}",
            node.accesskit_node().label()
        );
    }
}

#[test]
fn a_small_screen_shows_one_panel_of_results_whose_tabs_and_controls_are_in_a_row() {
    let mut user = User::with_example("conveyor");
    user.window.set_size(SMALL);
    user.wait();
    assert!(rect(&user, "Exact time").right() <= rect(&user, "Canvas").right());
    for (panel, options, tabs) in [
        ("Equations", "equations", &["Matrices", "Check"][..]),
        ("Linear", "linear analysis", &["Bode", "Nyquist", "Poles", "Step", "Modes", "Locus"]),
        ("Run", "run", &["Energy", "Details", "Study"]),
    ] {
        user.click(&format!("Panel: {panel}"));
        for tab in tabs {
            user.click(tab);
            check_controls(&user, tab);
            assert!(
                (user.place_of(&format!("Options of the {options}")).y - user.place_of(tab).y).abs() < 2.0,
                "{tab}"
            );
        }
    }
    let screen = Rect::from_min_size(Default::default(), SMALL);
    user.click("Sliders");
    assert!(rect(&user, "Close window").top() < 100.0, "they start over the inspector, and leave the plots in view");
    for (menu, last) in [("File", "Quit"), ("Edit", "Edit as a graph"), ("View", "Dark")] {
        user.click(menu);
        assert!(screen.contains_rect(rect(&user, last)), "{menu}");
        user.press(Key::Escape);
    }
    for (menu, entry, last) in [("Help", "Keys and gestures", "Close"), ("File", "Save as…", "Cancel")] {
        user.click(menu);
        user.click(entry);
        check_controls(&user, entry);
        assert!(screen.contains_rect(rect(&user, last)), "{entry}");
        user.click(last);
    }
}

#[test]
fn an_assignment_on_a_small_screen_leaves_room_to_draw_and_folding_shows_no_hidden_run() {
    let mut user = User::with_empty_canvas();
    user.window.set_size(SMALL);
    user.wait();
    user.click("Learn");
    user.click(&user.read("Why does charging lose"));
    assert!(rect(&user, "Canvas").width() > 450.0);
    check_controls(&user, "the lab");

    user.press(Key::F9);
    user.press(Key::Space);
    assert!(user.can_see("C C") && !user.can_see("R: lost"));
    user.press_with(egui::Modifiers::COMMAND, Key::N);
    user.must_see("Hide the palette");
}
