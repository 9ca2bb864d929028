use egui::{Event, Key, Modifiers, MouseWheelUnit, TouchPhase, vec2};
use halfarrow_model::{Bond, Model};

use crate::user::{User, spot};

#[test]
fn a_mass_spring_and_damper_drawn_from_nothing_has_its_transfer_function() {
    let mut user = User::with_empty_canvas();
    let junction = spot(1, 1);
    user.place(Key::Num1, junction);
    let parts = [
        (Key::E, spot(0, 1), "F", "1 N"),
        (Key::I, spot(1, 0), "m", "2 kg"),
        (Key::C, spot(2, 1), "k", "0.05 kN/m"),
        (Key::R, spot(1, 2), "b", "12 N*s/m"),
    ];
    for (key, at, ..) in parts {
        user.place(key, at);
        user.drag(at, junction);
    }
    for (_, at, name, value) in parts {
        user.name(at, name, value);
    }

    assert_eq!(user.read("(s)"), "m.f(s)/F(s) = s/(m*s^2 + b*s + k)");
    user.click("Output");
    user.click("j1.q");
    assert_eq!(user.read("(s)"), "j1.q(s)/F(s) = 1/(m*s^2 + b*s + k)");
    // 2s² + 12s + 50 = 2((s + 3)² + 4²), and the gain is 1/k.
    assert_eq!(user.read("±"), "−3 ± 4j rad/s");
    assert_eq!(user.read("DC gain"), "DC gain = 1/k = 0.02");
    user.read("Bond from j1 to m, stroke at m");
    user.read("Bond from j1 to k, stroke at j1");
    user.click("Sliders");
    user.place_of("Slider of k");
}

#[test]
fn the_palette_places_by_click_and_by_drag() {
    let mut user = User::with_empty_canvas();
    user.click("Gyrator");
    user.click_at(spot(0, 0));
    user.click_at(spot(1, 0));
    user.drag(user.place_of("Resistor"), spot(2, 2));
    assert_eq!(user.model().elements.keys().collect::<Vec<_>>(), ["GY1", "R1"]);
    assert!(user.place_of("R R1, needs a bond").distance(spot(2, 2)) < 8.0);
}

#[test]
fn strokes_follow_each_edit_and_trouble_is_marked() {
    let mut user = User::with_empty_canvas();
    for (key, at) in [(Key::Num0, spot(1, 1)), (Key::C, spot(2, 1)), (Key::E, spot(0, 1)), (Key::E, spot(1, 0))] {
        user.place(key, at);
    }
    user.drag(spot(1, 1), spot(2, 1));
    user.read("Bond from j1 to C1, stroke at j1");
    user.drag(spot(0, 1), spot(1, 1));
    user.read("Bond from j1 to C1, stroke at C1");
    user.read("C C1, derivative");
    user.drag(spot(1, 0), spot(1, 1));
    user.read("Se Se2, conflict");
    assert!(user.read("✗").contains("Se1") && user.read("✗").contains("Se2"));
}

#[test]
fn a_half_drawn_graph_shows_no_error() {
    let mut user = User::with_empty_canvas();
    let keys = [Key::E, Key::Num1, Key::T, Key::Num1, Key::I];
    for (column, key) in (0..).zip(keys) {
        user.place(key, spot(column, 1));
        assert!(!user.can_see("✗"), "{}", user.read("✗"));
        if column > 0 {
            user.drag(spot(column - 1, 1), spot(column, 1));
            assert!(!user.can_see("✗") && !user.can_see("conflict"), "{:#?}", user.texts());
        }
    }
    user.must_see("der(I1.p) = Se1/TF1");
}

#[test]
fn each_gesture_is_one_step_back_and_forward() {
    let mut user = User::with_empty_canvas();
    let gestures: [&dyn Fn(&mut User); 7] = [
        &|user| user.place(Key::Num0, spot(0, 1)),
        &|user| user.place(Key::Num1, spot(2, 1)),
        &|user| user.drag(spot(0, 1), spot(2, 1)),
        &|user| user.place(Key::X, spot(1, 1)),
        &|user| user.name(spot(0, 1), "bus", ""),
        &|user| user.drag(spot(0, 1), spot(0, 2)),
        &|user| user.press(Key::Delete),
    ];
    let mut history: Vec<Model> = vec![user.model().clone()];
    for gesture in gestures {
        gesture(&mut user);
        history.push(user.model().clone());
    }
    assert_eq!(history[4].bonds, [Bond::new("j2", "j1")]);
    assert_eq!(history[5].bonds, [Bond::new("j2", "bus")]);
    assert_eq!(history[6].layout.positions["bus"][1] - history[5].layout.positions["bus"][1], 120.0);
    assert!(history[7].bonds.is_empty() && history[7].elements.len() == 1 && history[7].layout.positions.len() == 1);

    for model in history.iter().rev().skip(1) {
        user.undo();
        assert_eq!(user.model(), model);
    }
    for model in &history[1..] {
        user.press_with(Modifiers::COMMAND | Modifiers::SHIFT, Key::Z);
        assert_eq!(user.model(), model);
    }
}

#[test]
fn escape_abandons_a_drag() {
    let mut user = User::with_example("dc-motor");
    let before = user.model().clone();
    let target = user.place_of("1 shaft");
    user.start_dragging(user.place_of("1 loop"), target);
    user.press(Key::Escape);
    user.button(target, false);
    assert_eq!(*user.model(), before);
}

#[test]
fn an_edit_moves_nothing_that_was_laid_out_automatically() {
    let mut user = User::with_example("dc-motor");
    let before = user.place_of("I J");
    user.name(user.place_of("GY K"), "a_much_longer_name", "");
    user.click("R Ra");
    user.press(Key::Delete);
    assert_eq!(user.place_of("I J"), before);
}

#[test]
fn panning_and_zooming_change_the_view_alone() {
    let mut user = User::with_example("dc-motor");
    let before = user.model().clone();
    let gyrator = user.place_of("GY K");
    let inertia = user.place_of("I J");
    user.drag(spot(0, 0), spot(0, 0) + vec2(40.0, 30.0));
    let panned = user.place_of("GY K");
    assert!(panned.distance(gyrator + vec2(40.0, 30.0)) < 1.5);

    user.point_at(panned);
    let unit = MouseWheelUnit::Line;
    let delta = vec2(0.0, -2.0);
    let phase = TouchPhase::Move;
    let modifiers = Modifiers::NONE;
    user.window.event(Event::MouseWheel { unit, delta, phase, modifiers, source: egui::MouseWheelSource::Wheel });
    user.wait();
    assert!(user.place_of("GY K").distance(panned) < 1.5);
    assert!(user.place_of("I J").distance(panned) < 0.9 * inertia.distance(gyrator));

    user.press(Key::Home);
    assert_eq!((user.place_of("GY K"), user.model()), (gyrator, &before));
}

#[test]
fn bends_stay_with_their_bond() {
    let mut user = User::with_text(
        r#"{"halfarrow": 1, "elements": {"a": {"type": 0}, "b": {"type": 1}}, "bonds": [["a", "b"]],
            "layout": {"positions": {"a": [0, 0], "b": [300, 0]},
                       "bends": [{"from": "a", "to": "b", "points": [[0, 100], [300, 100]]}]}}"#,
    );
    user.name(user.place_of(&user.read("0 a")), "c", "");
    user.place(Key::X, user.place_of(&user.read("Bond from c to b")));
    let bend = &user.model().layout.bends[0];
    assert_eq!((&*bend.from, &*bend.to, &*bend.points), ("b", "c", &[[300.0, 100.0], [0.0, 100.0]][..]));
}
