//! Stacked energy over time, against the energy supplied.

use halfarrow_core::graph::Graph;
use halfarrow_draw::chart::{Chart, Mark, Series, Style, thinned_rows};
use halfarrow_draw::figures::with_prefix;
use halfarrow_draw::ink::{JUMP_LAYER, LAYERS_OF_A_KIND};
use halfarrow_sim::{Account, Audit, Part, Run};
use kurbo::Point;

use crate::charts::{against_time, caption};

/// The layers are the stores, the losses and the jumps. Where the energy balances they end on the line of what was
/// there to share out, and the panel below has the gap.
pub fn energy_chart(title: &str, graph: &Graph, run: &Run, audit: &Audit) -> Chart {
    let mut layers = Vec::new();
    let mut at_start = 0.0;
    for (part, first_colour, way) in [(Part::Store, 0, "in"), (Part::Resistor, LAYERS_OF_A_KIND, "lost in")] {
        let accounts = audit.accounts.iter().filter(|account| account.part == part);
        let mut bands = Vec::from_iter(accounts.map(|account| {
            let offset = if part == Part::Store { account.initial - empty_level(account) } else { 0.0 };
            at_start += offset;
            let values = Vec::from_iter(account.history.iter().map(|energy| energy + offset));
            (format!("{way} {}", graph[account.element].name), values)
        }));
        let reach = |values: &[f64]| values.iter().fold(0.0, |most: f64, energy| most.max(energy.abs()));
        bands.sort_by(|a, b| reach(&b.1).total_cmp(&reach(&a.1)));
        if bands.len() > LAYERS_OF_A_KIND {
            let rest = bands.split_off(LAYERS_OF_A_KIND - 1);
            let sums = (0..run.time.len()).map(|row| rest.iter().map(|layer| layer.1[row]).sum());
            bands.push((format!("{way} {} more", rest.len()), sums.collect()));
        }
        layers.extend(bands.into_iter().zip(first_colour..));
    }
    let jumps = Vec::from_iter(audit.history.iter().map(|row| row.jumps));
    layers.extend(jumps.iter().any(|&lost| lost != 0.0).then(|| (("lost in jumps".into(), jumps), JUMP_LAYER)));

    let name = match (at_start > 0.0, audit.history.iter().any(|row| row.supplied != 0.0)) {
        (false, _) => "supplied",
        (true, false) => "stored at the start",
        (true, true) => "supplied + stored at the start",
    };
    let available = audit.history.iter().map(|row| row.supplied + at_start).collect();
    let mut stack = against_time("", run, Some("J"), [(name.to_owned(), available)]);
    stack.series[0].colour = 2;
    let rows = thinned_rows(layers.iter().map(|layer| &layer.0.1[..]));
    stack.series.extend(layers.into_iter().map(|((name, values), colour)| {
        let points = rows.iter().map(|&row| Point::new(run.time[row], values[row])).collect();
        Series { name, colour, style: Style::Layer, points }
    }));
    let residuals = audit.history.iter().map(|row| row.residual).collect();
    let mut residual = against_time("", run, Some("J"), [(String::new(), residuals)]);
    (stack.y.label, residual.y.label, residual.height) = ("Energy".into(), "Residual".into(), Some(0.45));
    if let Some(time) = audit.fault_time {
        let value = residual.value_at(&residual.series[0], time).unwrap_or(0.0);
        stack.marks.push(Mark::Vertical(time));
        residual.marks.push(Mark::Dot(Point::new(time, value), format!("fails at {}", with_prefix(time, "s"))));
    }
    let caption = format!("{} {}", audit.verdict.replace('`', ""), caption(run));
    Chart { title: format!("{title}: energy"), caption, panels: vec![stack, residual], ..Chart::default() }
}

/// The energy at which a store is shown as empty: none, or its least in the run if that is negative or dwarfs its
/// swing, as the heat in a warm mass does.
pub(crate) fn empty_level(store: &Account) -> f64 {
    let [least, most] =
        store.history.iter().fold([0.0_f64; 2], |[low, high], &change| [low.min(change), high.max(change)]);
    let floor = store.initial + least;
    if floor < 0.0 || floor > 2.0 * (most - least) { floor } else { 0.0 }
}
