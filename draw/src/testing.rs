//! Diagrams for tests.

use halfarrow_model::{Bond, Element, Kind, Model};

use crate::diagram::{Diagram, Findings};
use crate::math::Typesetter;

/// From `"V:Se loop:1"` and `"V>loop"`.
pub fn model(elements: &str, bonds: &str) -> Model {
    let elements = elements.split_whitespace().map(|element| element.split_once(':').unwrap());
    Model {
        elements: elements.map(|(name, kind)| (name.into(), Element::new(Kind::from_name(kind).unwrap()))).collect(),
        bonds: bonds
            .split_whitespace()
            .map(|bond| bond.split_once('>').unwrap())
            .map(|(a, b)| Bond::new(a, b))
            .collect(),
        ..Model::default()
    }
}

pub fn diagram(elements: &str, bonds: &str) -> Diagram {
    Diagram::new(&model(elements, bonds), &Findings::default(), &mut Typesetter::default())
}

pub fn motor() -> Diagram {
    diagram("V:Se loop:1 Ra:R La:I K:GY shaft:1 J:I b:R", "V>loop loop>Ra loop>La loop>K K>shaft shaft>J shaft>b")
}
