//! A strip that shows the mode of the ideal switches over time.

use halfarrow_draw::chart::{Axis, Panel, Scale, Series, Style};
use halfarrow_sim::Run;
use kurbo::Point;

/// The layers' colours, in an order in which neighbours differ plainly. The other modes share the last.
const COLOURS: [usize; 6] = [4, 1, 2, 8, 3, 7];
const MAX_LAYERS: usize = COLOURS.len();
/// With more changes than this, the strip shows each mode's share of the time.
const MAX_CHANGES: usize = 400;
/// Those shares are taken over about this many parts of the run.
const PARTS: usize = 100;

/// `None` if the run has no switches.
pub fn mode_strip(run: &Run) -> Option<Panel> {
    let graph = run.modes.graph.as_ref()?;
    let end = *run.time.last()?;
    let mut longest = run.modes.visited(end);
    longest.sort_by(|a, b| b.1.total_cmp(&a.1));
    let mut modes = Vec::from_iter(longest.iter().map(|pair| pair.0));
    let has_others = modes.len() > MAX_LAYERS;
    modes.truncate(MAX_LAYERS - usize::from(has_others));
    modes.sort();
    let mut names = Vec::from_iter(modes.iter().map(|mode| graph.mode_text(mode)));
    names.extend(has_others.then(|| "other modes".into()));

    let layer_of = |mode| modes.iter().position(|&known| known == mode).unwrap_or(names.len() - 1);
    let changes = Vec::from_iter(run.modes.changes().map(|(time, mode)| (time, layer_of(mode))));
    let is_whole = changes.len() < halfarrow_sim::ModeHistory::MAX_CHANGES;
    let mut layers = vec![Vec::new(); names.len()];
    let mut from = 0;
    while from + usize::from(!is_whole) < changes.len() {
        let start = changes[from].0;
        let mut to = from + 1;
        if changes.len() > MAX_CHANGES {
            // A part ends where its first mode comes again, so that it has whole cycles.
            to = to.max(changes.partition_point(|change| change.0 < start + end / PARTS as f64));
            to +=
                changes[to..].iter().take(2 * names.len()).position(|change| change.1 == changes[from].1).unwrap_or(0);
        }
        let time = |index: usize| {
            changes.get(index).map_or(if is_whole { end } else { changes[changes.len() - 1].0 }, |change| change.0)
        };
        let mut times = vec![0.0; names.len()];
        (from..to).for_each(|index| times[changes[index].1] += time(index + 1) - time(index));
        for (points, spent) in layers.iter_mut().zip(times).filter(|_| time(to) > start) {
            points.extend([start, time(to)].map(|x| Point::new(x, spent / (time(to) - start))));
        }
        from = to;
    }
    let series = names.into_iter().zip(layers).zip(COLOURS).map(|((name, points), colour)| Series {
        name,
        colour,
        style: Style::Layer,
        points,
    });
    Some(Panel {
        x: Axis::new("Time", Some("s")),
        y: Axis { range: Some([0.0, 1.0]), scale: Scale::Strip, ..Axis::new("Mode", None) },
        series: series.collect(),
        height: Some(0.35),
        ..Panel::default()
    })
}
