use egui::{Key, Modifiers};
use halfarrow_draw::diagram::Diagram;
use halfarrow_draw::layout::{lay_out, lay_out_roughly};
use halfarrow_model::{Bond, Element, Kind, Model};
use kurbo::Point;

use crate::user::User;

/// A ring of 32 junctions, each with a resistor: too large to be laid out within a frame.
fn ring() -> Model {
    let mut model = Model::default();
    for index in 0..32 {
        let junction = format!("j{index}");
        let resistor = format!("R{index}");
        model.elements.insert(junction.clone(), Element::new([Kind::Zero, Kind::One][index % 2]));
        model.elements.insert(resistor.clone(), Element::new(Kind::R));
        model.bonds.extend([Bond::new(&junction, format!("j{}", (index + 1) % 32)), Bond::new(junction, resistor)]);
    }
    model
}

fn saved_positions(user: &User) -> Vec<Point> {
    user.model().elements.keys().map(|name| user.model().layout.positions[name]).map(|[x, y]| (x, y).into()).collect()
}

#[test]
fn a_large_graph_gets_its_full_layout_from_another_thread() {
    let diagram = Diagram::new(&ring(), &Default::default(), &mut Default::default());
    let best = lay_out(&diagram, &[None; 64]);
    assert_ne!(best, lay_out_roughly(&diagram, &[None; 64]));

    let mut user = User::with(ring(), None);
    user.press_with(Modifiers::COMMAND, Key::A);
    user.press(Key::ArrowRight);
    assert_eq!(saved_positions(&user), Vec::from_iter(best.iter().map(|&at| at + (10.0, 0.0))));
    user.press_with(Modifiers::COMMAND, Key::L);
    assert_eq!(saved_positions(&user), best);
    user.undo();
    user.undo();
    assert_eq!(*user.model(), ring());
}
