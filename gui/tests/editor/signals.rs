use egui::{Event, Key, Modifiers, Pos2, vec2};
use halfarrow_model::{Model, Signal, parse_model, write_model};

use crate::user::{User, spot};

/// A signal's expression, or a block's input.
fn text<'a>(model: &'a Model, signal: &str) -> &'a str {
    match &model.signals[signal] {
        Signal::Expression(value) => value.text(),
        Signal::Block(block) => block.values["input"].text(),
    }
}

fn value<'a>(model: &'a Model, element: &str) -> &'a str {
    model.elements[element].value.as_ref().map_or("", |value| value.text())
}

impl User {
    /// Drags to empty canvas, and presses the key of the node that is to be there.
    fn extend(&mut self, from: Pos2, to: Pos2, key: Key) {
        self.drag(from, to);
        self.press(key);
    }
}

/// A motor with R = 1 Ω, L = 0.5 H, K = 0.1 N·m/A, J = 0.01 kg·m² and b = 0.1 N·m·s, whose speed a sensor with a lag of
/// 10 ms reads, under PI control with kp = 20 and ki = 40. Also gives the gestures that its nodes and wires took.
pub fn draw_speed_loop() -> (User, usize) {
    let mut user = User::with_empty_canvas();
    let place = |column: f32, row: f32| spot(0, 0) + vec2(110.0 * column - 20.0, 85.0 * row);
    let [aim, sum, pid, source, mesh, coupling, shaft] = [0, 1, 2, 3, 4, 5, 6].map(|it| place(it as f32, 1.0));
    let sensor = place(3.0, 3.0);
    let leaves = [(4.0, 0.0), (4.0, 2.0), (6.0, 0.0), (6.0, 2.0)].map(|(column, row)| place(column, row));

    user.place(Key::E, source);
    user.extend(source, mesh, Key::Num1);
    user.extend(mesh, coupling, Key::G);
    user.extend(coupling, shaft, Key::Num1);
    for ((junction, key), leaf) in
        [(mesh, Key::I), (mesh, Key::R), (shaft, Key::I), (shaft, Key::R)].into_iter().zip(leaves)
    {
        user.extend(junction, leaf, key);
    }
    user.place(Key::U, aim);
    user.extend(aim, sum, Key::S);
    user.extend(sum, pid, Key::P);
    user.drag(pid, source);
    user.drag(user.place_of("Sensor"), sensor);
    user.drag(shaft, sensor);
    user.press(Key::F);
    user.drag(sensor, sum);
    let gestures = user.gestures;

    let values = [("L", "0.5 H"), ("R", "1 ohm"), ("J", "0.01 kg*m^2"), ("b", "0.1 N*m*s")];
    leaves.into_iter().zip(values).for_each(|(at, (name, value))| user.name(at, name, value));
    user.name(coupling, "K", "0.1 N*m/A");
    user.name(shaft, "shaft", "");
    user.name(aim, "r", "");
    user.name(pid, "u", "20");
    user.fill("ki of u", "40");
    user.name(sensor, "tacho", "");
    user.fill("tau", "10 ms");
    (user, gestures)
}

#[test]
fn a_model_whose_only_inputs_are_clocks_starts_with_its_loop_gain() {
    let mut user = User::with_example("belt-stage");
    user.click("the steady state");
    user.read("L(s) =");
    user.set_options("Options of the linear analysis", &["Between", "One input and one output"]);
    assert!(user.can_see("Input") && !user.can_see("L(s) ="));
}

#[test]
fn a_motor_under_pi_control_takes_at_most_two_gestures_for_each_node_and_wire() {
    let (mut user, gestures) = draw_speed_loop();
    let model = user.model().clone();
    let wiring = halfarrow_model::wiring::Wiring::of_root(&model);
    assert_eq!((wiring.nodes.len(), wiring.wires.len()), (12, 5));
    assert!(gestures <= 2 * (12 + 5), "{gestures}");
    assert_eq!([text(&model, "sum1"), text(&model, "u"), value(&model, "Se1")], ["r - tacho.y", "sum1", "u"]);
    assert_eq!(model.elements["tacho"].set["u"].text(), "shaft.f");
    assert!(halfarrow_core::analyse(&model, &[]).system.is_some());
    assert_eq!(parse_model(&write_model(&model)).0.unwrap(), model);

    user.click("Wire from r to sum1");
    assert_eq!(user.window.state_mut().link_mut().cut, None);
    user.click("Wire from u to Se1");
    assert_eq!(user.window.state_mut().link_mut().cut.as_deref(), Some("u"));
    user.must_see("Wire from u to Se1, cut");
}

#[test]
fn an_old_model_shows_its_loop_and_a_typed_change_redraws_it() {
    let mut user = User::with_example("conveyor");
    let before = user.model().clone();
    user.must_see("Wire from drum.f to torque/sum, subtracted");
    assert!(!user.can_see("expression speed"));
    user.window.state_mut().link_mut().cut = Some("drum.f".into());
    user.wait();
    user.must_see("Wire from drum.f to torque/sum, subtracted, cut");
    assert_eq!(*user.model(), before);

    user.click("pid torque");
    user.fill("Input of torque", "(wanted - speed)/belt.r");
    user.must_see("Wire from speed to torque/sum, subtracted");
    user.must_see("Wire from torque/sum to torque/gain");
}

#[test]
fn a_wire_is_deleted_redrawn_and_signed_in_one_step_each() {
    let mut user = User::with_example("conveyor");
    let before = user.model().clone();
    user.point_at(user.place_of("Wire from drum.f to torque/sum, subtracted"));
    user.press(Key::Delete);
    assert_eq!(text(user.model(), "torque"), "wanted/belt.r - ?");
    user.must_see("sum torque/sum, needs a wire");
    assert!(user.can_see("an input is still open"));

    user.drag(user.place_of("1 load"), user.place_of("sum torque/sum, needs a wire"));
    user.click("Wire: load.q");
    assert_eq!(text(user.model(), "torque"), "wanted/belt.r - load.q");
    user.point_at(user.place_of("Wire from load.q to torque/sum, subtracted"));
    user.press(Key::X);
    assert_eq!(text(user.model(), "torque"), "wanted/belt.r + load.q");
    user.place(Key::V, user.place_of("Wire from load.q to torque/sum"));
    assert_eq!(text(user.model(), "torque"), "wanted/belt.r + limit1");
    assert_eq!(text(user.model(), "limit1"), "clamp(load.q, -1, 1)");
    (0..4).for_each(|_| user.undo());
    assert_eq!(*user.model(), before);
}

#[test]
fn an_operator_is_moved_set_named_and_copied() {
    let mut user = User::with_example("conveyor");
    let gain = user.place_of("gain torque/gain");
    user.drag_with(Modifiers::SHIFT, gain, gain - vec2(0.0, 70.0));
    let moved = user.model().layout.signals["torque/gain"];
    assert!(moved[1] < user.model().layout.signals["torque"][1] - 50.0);
    user.fill("Gain", "10 1/m");
    assert_eq!(text(user.model(), "torque"), "10[1/m]*wanted - drum.f");
    user.fill("Name", "aim");
    assert_eq!([text(user.model(), "torque"), text(user.model(), "aim")], ["aim - drum.f", "10[1/m]*wanted"]);
    assert_eq!(user.model().layout.signals["aim"], moved);

    let copied = user.clip(Event::Copy).unwrap();
    user.paste(&copied, spot(1, 2));
    assert_eq!(text(user.model(), "aim2"), "10[1/m]*wanted");
    user.press_with(Modifiers::COMMAND, Key::L);
    user.must_see("Wire from wanted to aim2");
}

#[test]
fn a_source_keeps_its_waveform_when_it_is_opened_again() {
    let mut user = User::with_example("dc-motor");
    user.click("Se V");
    user.choose("Waveform", "chirp");
    user.fill("To", "20 Hz");
    assert_eq!(value(user.model(), "V"), "12[V]*sin(2*pi*(1[Hz] + (20[Hz] - 1[Hz])*t/(2*4[s]))*t)*pulse(t, 4[s])");
    user.must_see("Preview of V");

    let mut user = User::with_text(&write_model(user.model()));
    user.click("Se V");
    assert_eq!(user.field("To").value().as_deref(), Some("20 Hz"));
    user.choose("Waveform", "noise");
    user.must_see("Preview of V_noise");
    user.must_see("Wire from V_noise to V");
    user.choose("Waveform", "step");
    assert_eq!((value(user.model(), "V"), user.model().signals.len()), ("12[V]*step(t)", 2));
}

#[test]
fn an_input_becomes_data_and_keeps_its_wires() {
    let mut user = User::with_example("conveyor");
    user.click("input wanted");
    user.choose("Waveform", "data");
    user.must_see("Curve of wanted");
    user.must_see("Wire from wanted to torque/gain");
    assert!(halfarrow_core::analyse(user.model(), &[]).system.is_some());
}

#[test]
fn a_click_on_a_wire_of_the_drawn_loop_gives_its_margin() {
    // The loop gain, from the values above: (20 + 40/s)·K/((L·s + R)(J·s + b) + K²)/(0.01·s + 1).
    let gain = |omega: f64| {
        let s = halfarrow_analysis::numeric::Complex64::new(0.0, omega);
        (20.0 + 40.0 / s) * 0.1 / ((0.5 * s + 1.0) * (0.01 * s + 0.1) + 0.01) / (0.01 * s + 1.0)
    };
    let halve = |(low, high): (f64, f64), _| match low.midpoint(high) {
        middle if gain(middle).norm() > 1.0 => (middle, high),
        middle => (low, middle),
    };
    let crossover = (0..60).fold((1.0, 100.0), halve).0;
    let (mut user, _) = draw_speed_loop();
    user.click("Bode");
    user.click("Wire from u to Se1");
    user.read(&format!("{:.2}° at {crossover:.2} rad/s", (-gain(crossover)).arg().to_degrees()));
    user.read("the loop that is cut at u");
    user.click("Cut");
    user.click("Close the loop");
    assert!(!user.can_see("Wire from u to Se1, cut"));
}
