//! Runs for tests.

use halfarrow_core::analyse;
use halfarrow_model::parse_model;
use halfarrow_sim::{Settings, simulate};

use crate::power::Playback;

pub const OSCILLATOR: &str = include_str!("../../labs/lab-oscillator.bg.json");
/// 1 kg on 100 N/m, let go from 0.1 m.
pub const LOSSLESS: &str = include_str!("../../labs/lab-solvers.bg.json");

/// To the model's own stop time, unless the settings have one.
pub fn played(text: &str, settings: Settings) -> Playback {
    let model = parse_model(text).0.unwrap();
    let analysis = analyse(&model, &[]);
    let stop = settings.stop.or(Settings::from_model(&model.simulation).unwrap().stop);
    let settings = Settings { stop, audit: true, record_bonds: true, ..settings };
    let run = simulate(&analysis.graph, analysis.system.as_ref().unwrap(), &settings, &mut |_| true);
    Playback::new(analysis.into(), run)
}
