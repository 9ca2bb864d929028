//! The mode of the ideal switches, as it is shown on the graph.

use std::collections::HashMap;

use halfarrow_core::causality::assign_causality;
use halfarrow_core::derive_mode;
use halfarrow_core::graph::{Graph, Mode};
use halfarrow_draw::diagram::{End, Gauge, Overlay};
use halfarrow_draw::figures::with_prefix;
use halfarrow_sim::Run;

use super::Playback;

/// Strokes are found for this many of the modes that last longest.
const MAX_STROKED: usize = 256;

/// As in [`Overlay::mode_strokes`].
pub type Strokes = HashMap<usize, (End, bool)>;

impl Playback {
    /// That of the nearest row, as in `S=on,D=off`. `None` if the model's own graph has no switch.
    pub fn mode_text(&self, time: f64) -> Option<String> {
        let graph = self.run.modes.graph.as_ref().filter(|graph| graph.switched == self.analysis.graph.switched)?;
        Some(graph.mode_text(self.run.modes.at_row(self.row_at(time))?))
    }

    /// Adds the strokes of the mode at the nearest row, and says of each switch what it is doing.
    pub fn with_mode(&self, mut overlay: Overlay, time: f64) -> Overlay {
        let row = self.row_at(time);
        let Some((graph, mode)) = self.run.modes.graph.as_ref().zip(self.run.modes.at_row(row)) else { return overlay };
        overlay.mode_strokes = self.strokes.get(mode).cloned().unwrap_or_default();
        for ((name, state), &element) in graph.mode_names(mode).zip(&graph.switched) {
            let audit = self.run.audit.as_ref().filter(|_| !overlay.bonds.is_empty());
            let lost = audit.and_then(|audit| {
                let account = audit.account(element).filter(|account| account.part == halfarrow_sim::Part::Resistor)?;
                Some(account.history[row] + account.jump_history.get(row)?).filter(|&lost| lost > 1e-9 * audit.scale)
            });
            let words = lost.map_or(state.into(), |lost| format!("{state}, lost {}", with_prefix(lost, "J")));
            for name in [name, &graph[element].name] {
                overlay.elements.entry(name.into()).or_insert((Gauge::Loss(0.0), String::new())).1.clone_from(&words);
            }
        }
        overlay
    }
}

pub fn strokes_by_mode(run: &Run) -> HashMap<Mode, Strokes> {
    let Some((graph, &end)) = run.modes.graph.as_ref().zip(run.time.last()) else { return HashMap::new() };
    let mut modes = run.modes.visited(end);
    modes.sort_by(|a, b| b.1.total_cmp(&a.1));
    modes.into_iter().take(MAX_STROKED).filter_map(|(mode, _)| Some((mode.clone(), strokes(graph, mode)?))).collect()
}

fn strokes(graph: &Graph, mode: &Mode) -> Option<Strokes> {
    let causality = assign_causality(graph, Some(&derive_mode(graph, mode).ok()?));
    let each = graph.bonds.iter().zip(&causality.strokes).filter_map(|(bond, stroke)| {
        let end = if (*stroke)? == bond.to { End::To } else { End::From };
        Some((bond.number - 1, (end, [bond.from, bond.to].iter().any(|end| causality.derivative.contains(end)))))
    });
    Some(each.collect())
}
