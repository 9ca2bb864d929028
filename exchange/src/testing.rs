//! Diagrams and runs for tests.

use halfarrow_core::analyse;
use halfarrow_core::graph::Kind;
use halfarrow_core::model::{Bond, Element, Model, parse_model};
use halfarrow_sim::{Settings, simulate};

use crate::diagram::Diagram;
use crate::findings::Findings;
use crate::math::Typesetter;
use crate::power::Playback;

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

pub const OSCILLATOR: &str = include_str!("../../docs/labs/oscillator.bg.json");
/// 1 kg on 100 N/m, let go from 0.1 m.
pub const LOSSLESS: &str = include_str!("../../docs/labs/lossless.bg.json");

/// To the model's own stop time, unless the settings have one.
pub fn played(text: &str, settings: Settings) -> Playback {
    let model = parse_model(text).0.unwrap();
    let analysis = analyse(&model, &[]);
    let stop = settings.stop.or(Settings::from_model(&model.simulation).unwrap().stop);
    let settings = Settings { stop, audit: true, record_bonds: true, ..settings };
    let run = simulate(&analysis.graph, analysis.system.as_ref().unwrap(), &settings, &mut |_| true);
    Playback::new(analysis.into(), run)
}
