//! Charts of a run against time.

use halfarrow_core::graph::Graph;
use halfarrow_sim::{Account, Audit, Balance, Part, Run};

use super::{Axis, Chart, Mark, Panel, Series, thinned};
use crate::scene::SERIES_COLOURS;

/// Outputs with no unit have a panel each, up to this many, since nothing says that they are comparable.
const MOST_WITHOUT_UNIT: usize = 6;
/// More lines than this would hide the curves.
const MOST_EVENTS: usize = 30;

/// One panel for each unit. `units` are by output of the run.
pub fn run_chart(title: &str, run: &Run, units: &[Option<String>]) -> Chart {
    let unit_of = |output: usize| units.get(output).and_then(Option::as_deref);
    let are_apart = (0..run.outputs.len()).filter(|&output| unit_of(output).is_none()).count() <= MOST_WITHOUT_UNIT;
    let mut groups: Vec<Vec<usize>> = Vec::new();
    for output in 0..run.outputs.len() {
        let unit = unit_of(output);
        match groups.iter_mut().find(|group| unit_of(group[0]) == unit && (unit.is_some() || !are_apart)) {
            Some(group) => group.push(output),
            None => groups.push(vec![output]),
        }
    }
    let panel = |group: &Vec<usize>| {
        let curves = group.iter().map(|&output| (run.outputs[output].name.clone(), run.outputs[output].values.clone()));
        let mut panel = against_time("", run, unit_of(group[0]), curves);
        if let [only] = &mut panel.series[..]
            && only.name.chars().count() <= 14
        {
            panel.y.label = std::mem::take(&mut only.name);
        } else {
            panel.y.label = unit_of(group[0]).map_or("", quantity).into();
        }
        panel
    };
    Chart { title: title.into(), caption: caption(run), panels: groups.iter().map(panel).collect(), ..Chart::default() }
}

/// The totals, the elements that took or gave the most, and the residual.
pub fn energy_chart(title: &str, graph: &Graph, run: &Run, audit: &Audit) -> Chart {
    let total = |name: &str, of: fn(&Balance) -> f64| (name.to_owned(), audit.history.iter().map(of).collect());
    let mut totals: Vec<(String, Vec<f64>)> = vec![
        total("supplied", |row| row.supplied),
        total("stored (change)", |row| row.stored),
        total("dissipated", |row| row.dissipated),
    ];
    totals.extend(audit.history.iter().any(|row| row.jumps != 0.0).then(|| total("lost in jumps", |row| row.jumps)));
    let reach = |account: &Account| account.history.iter().fold(0.0, |most: f64, energy| most.max(energy.abs()));
    let mut accounts: Vec<(f64, &Account)> = audit.accounts.iter().map(|account| (reach(account), account)).collect();
    accounts.sort_by(|a, b| b.0.total_cmp(&a.0));
    let elements = accounts.iter().take(SERIES_COLOURS).map(|(_, account)| {
        let (way, sign) = if account.part == Part::Source { ("from", -1.0) } else { ("into", 1.0) };
        let history = account.history.iter().map(|energy| sign * energy).collect();
        (format!("{way} {}", graph[account.element].name), history)
    });
    let heading = match accounts.len() {
        count if count > SERIES_COLOURS => format!("The largest {SERIES_COLOURS} of {count} elements"),
        _ => "Elements".into(),
    };
    let residual = total("", |row| row.residual);
    let mut panels = vec![
        against_time("Totals", run, Some("J"), totals),
        against_time(&heading, run, Some("J"), elements),
        against_time("Residual", run, Some("J"), [residual]),
    ];
    panels.iter_mut().for_each(|panel| panel.y.label = "Energy".into());
    let caption = format!("{} {}", audit.verdict.replace('`', ""), caption(run));
    Chart { title: format!("{title}: energy"), caption, panels, ..Chart::default() }
}

/// How many rows show all that the solver saw.
pub fn rows_to_draw(run: &Run) -> usize {
    const MOST_VALUES: usize = 10_000_000;
    let columns = 1 + run.outputs.len() + run.audit.as_ref().map_or(0, |audit| 5 + audit.accounts.len());
    run.stats.accepted_steps.saturating_mul(8).max(2000).min(MOST_VALUES / columns) + 1
}

fn against_time(
    title: &str,
    run: &Run,
    unit: Option<&str>,
    curves: impl IntoIterator<Item = (String, Vec<f64>)>,
) -> Panel {
    let curve =
        |(turn, (name, values)): (usize, (String, Vec<f64>))| Series::curve(&name, turn, thinned(&run.time, &values));
    let events = run.events.iter().filter(|_| run.events.len() <= MOST_EVENTS);
    Panel {
        title: title.into(),
        x: Axis::new("Time", Some("s")),
        y: Axis::new("", unit),
        series: curves.into_iter().enumerate().map(curve).collect(),
        marks: events.map(|firing| Mark::Vertical(firing.time)).collect(),
        is_to_scale: false,
    }
}

/// What is measured in a unit, where that is plain.
fn quantity(unit: &str) -> &'static str {
    match unit {
        "V" => "Voltage",
        "A" => "Current",
        "C" => "Charge",
        "N" => "Force",
        "m" => "Displacement",
        "m/s" => "Velocity",
        "N·s" => "Momentum",
        "N·m" => "Torque",
        "rad" => "Angle",
        "rad/s" => "Speed",
        "Pa" => "Pressure",
        "m³" => "Volume",
        "m³/s" => "Flow",
        "K" => "Temperature",
        "W" => "Power",
        "J" => "Energy",
        _ => "",
    }
}

fn caption(run: &Run) -> String {
    let mut names: Vec<&str> = run.events.iter().map(|firing| firing.name.as_str()).collect();
    names.sort_unstable();
    names.dedup();
    let failure = if run.has_failed() { "The run failed where the curves end. " } else { "" };
    match run.events.len() {
        1..=MOST_EVENTS => format!("{failure}Dashed lines mark events: {}.", names.join(", ")),
        _ => failure.into(),
    }
}
