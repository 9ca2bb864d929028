//! The lessons.

use egui::Key;
use egui_kittest::kittest::Queryable;

use crate::user::{User, spot};

fn learning(example: &str, lesson: &str) -> User {
    let mut user = User::with_example(example);
    user.click("Learn");
    user.click(lesson);
    user
}

pub fn strokes(user: &User) -> usize {
    user.texts().iter().filter(|text| text.contains(", stroke at")).count()
}

/// Clicks a bond near the end at an element.
pub fn stroke(user: &mut User, bond: usize, element: &str) {
    let middle = user.window.get_by_label_contains(&format!("Bond {bond} from")).rect().center();
    user.click_at(middle + 20.0 * (user.place_of(element) - middle).normalized());
}

#[test]
fn causality_is_stepped_through_forward_and_back() {
    let mut user = learning("dc-motor", "Step through causality");
    assert_eq!(strokes(&user), 0);
    user.click("Next");
    user.press(Key::PageDown);
    assert_eq!(strokes(&user), 2);
    user.read("The inductor La gets integral causality");
    user.read("Bond 3 from loop to La, stroke at La, lit");
    user.press(Key::PageUp);
    assert!(strokes(&user) == 1 && user.can_see("The voltage source V sets the effort on bond 1"));
    user.click("End");
    assert_eq!(strokes(&user), 7);
    user.click("Back to the results");
    user.read("Plot of the run");
}

#[test]
fn a_derivation_lights_the_bonds_of_each_law() {
    let mut user = learning("dc-motor", "Step through a derivation");
    user.click("State");
    user.click("J.p");
    user.click("Next");
    user.click("Next");
    user.read("e6 = e5 - e7");
    let lit = Vec::from_iter(user.texts().into_iter().filter(|text| text.starts_with("Bond") && text.ends_with("lit")));
    assert_eq!(Vec::from_iter(lit.iter().map(|text| &text[..6])), ["Bond 5", "Bond 6", "Bond 7"]);
    user.click("End");
    user.read("der(J.p) = K*La.p/La - b*J.p/J");
}

#[test]
fn practice_hides_the_answers_and_marks_the_students() {
    let mut user = learning("geared-inertias", "Practise");
    assert!(strokes(&user) == 0 && !["derivative", "der(J1", "(s)/", "1 state"].iter().any(|text| user.can_see(text)));
    // The load's inertia is the state here, which is not the editor's own choice.
    for (bond, end) in [(1, "1 motor"), (2, "1 motor"), (3, "1 motor")] {
        stroke(&mut user, bond, end);
    }
    user.click("Check: task 1");
    assert!(user.can_see("✗ The 1-junction motor has no flow imposed") && user.can_see("1 motor, lit"));
    for (bond, end) in [(3, "TF gear"), (4, "1 load"), (5, "I J2"), (6, "1 load")] {
        stroke(&mut user, bond, end);
    }
    assert!(!user.can_see("✗"));
    user.click("Check: task 1");
    user.read("✓ The causality is right.");

    user.start_filling("Answer 2", "J2.f' = (n*T + b*J2.f)/(J2 + n^2*J1)");
    user.click("Check: task 2");
    user.read("the term in J2.f has the wrong sign");
    user.start_filling("Answer 2", "J2.f' = (n*T - b*J2.f)/(J2 + n^2*J1)");
    user.click("Check: task 2");
    user.read("✓ The state equations are right.");
    user.fill("Answer 3", "n/((J2 + J1*n^2)*s + b)");
    user.read("✓ The transfer function is right.");
    user.read("der(J1");
    user.click("Stop practising");
    assert_eq!(*user.model(), *User::with_example("geared-inertias").model());
    user.undo();
    assert_eq!(user.field("Answer 3").value().unwrap(), "n/((J2 + J1*n^2)*s + b)");
}

const SERIES: &str = r#"{"halfarrow": 2, "elements": {"V": {"type": "Se", "value": 1}, "R": {"type": "R", "value": 2}, "C": {"type": "C", "value": 3}},
    "schematic": {"parts": {"V": "voltage-source", "R": "resistor", "C": "capacitor", "ground": "ground"},
    "wires": [["V.a", "R.a"], ["R.b", "C.a"], ["C.b", "ground"], ["V.b", "ground"]]}}"#;

#[test]
fn a_schematic_is_taken_to_its_graph_step_by_step_and_on_to_causality() {
    let mut user = User::with_text(SERIES);
    user.click("Learn");
    user.click("Step from the schematic to the graph");
    user.click("Next");
    user.read("Draw a 0-junction for each voltage");
    assert!(!user.can_see("View: Graph") && !user.can_see("Drag to pan"));
    (0..3).for_each(|_| user.press(Key::PageDown));
    user.read("The voltage of the ground is zero");
    user.press(Key::PageUp);
    user.must_see("The graph so far: The directions of power");
    user.click("End");
    user.click("Go on to causality");
    user.click("End");
    assert_eq!(strokes(&user), 3);
}

#[test]
fn a_graph_that_is_drawn_from_a_schematic_is_marked_in_its_terms() {
    let mut user = User::with_text(SERIES);
    user.click("Learn");
    user.click("Practise drawing graphs");
    user.click("Practise on this model's schematic");
    assert!(user.model().elements.is_empty() && user.can_see("The given schematic"));
    let junction = spot(1, 1);
    let join = |user: &mut User, key| {
        user.place(key, junction);
        [0, 1, 2].into_iter().for_each(|place| user.drag(spot(place, u8::from(place != 1)), junction));
        user.click("Check: task 1");
    };
    for (place, key) in (0..).zip([Key::E, Key::R, Key::C]) {
        user.place(key, spot(place, u8::from(place != 1)));
    }
    join(&mut user, Key::Num0);
    user.read("share a current, and here they share a voltage");
    user.click_at(junction);
    user.press(Key::Delete);
    join(&mut user, Key::Num1);
    user.read("Your graph behaves as the system does");

    user.click("New exercise");
    assert_eq!(user.model().elements.len(), 4, "the drawing stays until the user lets it go");
}
