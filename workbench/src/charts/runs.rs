//! Charts of a run against time.

use halfarrow_draw::chart::{Axis, Chart, Mark, Panel, Series, thinned};
use halfarrow_sim::Run;

/// Outputs with no unit have a panel each, up to this many, since nothing says that they are comparable.
const MAX_WITHOUT_UNIT: usize = 6;
/// More lines than this would hide the curves.
const MAX_EVENTS: usize = 30;

/// One panel for each unit. `units` are by output of the run.
pub fn run_chart(title: &str, run: &Run, units: &[Option<String>]) -> Chart {
    let unit_of = |output: usize| units.get(output).and_then(Option::as_deref);
    let are_apart = (0..run.outputs.len()).filter(|&output| unit_of(output).is_none()).count() <= MAX_WITHOUT_UNIT;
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
    let panels = groups.iter().map(panel).chain(super::modes::mode_strip(run)).collect();
    Chart { title: title.into(), caption: caption(run), panels, ..Chart::default() }
}

pub(crate) fn against_time(
    title: &str,
    run: &Run,
    unit: Option<&str>,
    curves: impl IntoIterator<Item = (String, Vec<f64>)>,
) -> Panel {
    let curve =
        |(turn, (name, values)): (usize, (String, Vec<f64>))| Series::curve(&name, turn, thinned(&run.time, &values));
    let events = run.events.iter().filter(|_| run.events.len() <= MAX_EVENTS);
    Panel {
        title: title.into(),
        x: Axis::new("Time", Some("s")),
        y: Axis::new("", unit),
        series: curves.into_iter().enumerate().map(curve).collect(),
        marks: events.map(|firing| Mark::Vertical(firing.time)).collect(),
        ..Panel::default()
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

pub(crate) fn caption(run: &Run) -> String {
    let mut names: Vec<&str> = run.events.iter().map(|firing| firing.name.as_str()).collect();
    names.sort_unstable();
    names.dedup();
    let failure = if run.has_failed() { "The run failed where the curves end. " } else { "" };
    match run.events.len() {
        1..=MAX_EVENTS => format!("{failure}Dashed lines mark events: {}.", names.join(", ")),
        _ => failure.into(),
    }
}
