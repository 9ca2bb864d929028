//! What each method does to the energy, side by side.

use halfarrow_draw::chart::{Axis, Chart, Panel, Series, Style, thinned};
use halfarrow_draw::figures::with_prefix;
use halfarrow_draw::ink::Theme;
use halfarrow_draw::picture::Picture;
use halfarrow_sim::{MethodComparison, Part, Run, Solver, Trial};

use super::percent;
use super::stack::empty_level;

/// A method that stays within this part of the largest swing keeps the energy, as the audit judges by default.
const KEPT: f64 = 1e-3;

/// One chart for each method, all on the same axes: the stored energy, and what the method has made.
pub fn method_charts(comparison: &MethodComparison) -> Vec<Chart> {
    let Some(exact) = &comparison.reference.audit else { return Vec::new() };
    let stores = exact.accounts.iter().filter(|account| account.part == Part::Store);
    let at_start: f64 = stores.map(|store| store.initial - empty_level(store)).sum();
    let curve = |name: &str, turn: usize, run: &Run, of: &dyn Fn(&halfarrow_sim::Balance) -> f64| {
        let values = Vec::from_iter(run.audit.iter().flat_map(|audit| &audit.history).map(of));
        Series::curve(name, turn, thinned(&run.time, &values))
    };
    let stored = |row: &halfarrow_sim::Balance| row.stored + at_start;
    let reference = Series { style: Style::Dashed, ..curve("exact", 2, &comparison.reference, &stored) };
    let peak = reference.points.iter().fold(0.0, |peak: f64, point| peak.max(point.y));
    // A method that blows up leaves the frame, or it would flatten all the others.
    let reach = comparison.trials.iter().flat_map(|trial| trial.run.audit.iter().flat_map(|audit| &audit.history));
    let top = reach.map(stored).fold(peak, f64::max).min(2.5 * peak);
    let chart = |trials: &[Trial]| {
        let name = |trial: &Trial| format!("h = {}", with_prefix(trial.step, "s"));
        let panel = |label: &str, series: Vec<Series>, range| Panel {
            x: Axis { range: Some([0.0, comparison.reference.stop]), ..Axis::new("Time", Some("s")) },
            y: Axis { range, ..Axis::new(label, Some("J")) },
            series,
            ..Panel::default()
        };
        let numbered = || trials.iter().enumerate();
        let energies = numbered().map(|(turn, trial)| curve(&name(trial), turn, &trial.run, &stored));
        // On a scale of its own, rounding would look as wild as Euler's gain.
        let is_kept = peak > 0.0 && trials.iter().all(|trial| trial.share.is_some_and(|share| share.abs() <= KEPT));
        let made = numbered().map(|(turn, trial)| curve("", turn, &trial.run, &|row| -row.residual));
        let energies =
            panel("Stored", energies.chain([reference.clone()]).collect(), (top > 0.0).then_some([0.0, top]));
        let made = Panel {
            height: Some(0.55),
            ..panel("Made", made.collect(), is_kept.then_some([-peak / 20.0, peak / 20.0]))
        };
        let caption = Vec::from_iter(trials.iter().map(|trial| format!("At {} it {}.", name(trial), deed(trial))));
        let title = title(trials[0].solver).into();
        Chart { title, caption: caption.join(" "), panels: vec![energies, made], ..Chart::default() }
    };
    comparison.trials.chunk_by(|a, b| a.solver == b.solver).map(chart).collect()
}

pub fn methods_picture(comparison: &MethodComparison, theme: Theme) -> Picture {
    let pictures = Vec::from_iter(method_charts(comparison).iter().map(|chart| chart.picture(theme)));
    Picture::in_rows("The energy under each method", pictures.chunks(2), theme.paper())
}

/// Each run's method, step, and what it does.
pub fn method_rows(comparison: &MethodComparison) -> Vec<[String; 3]> {
    let row = |trial: &Trial| [trial.solver.name().into(), with_prefix(trial.step, "s"), deed(trial)];
    comparison.trials.iter().map(row).collect()
}

fn deed(trial: &Trial) -> String {
    match (trial.made.zip(trial.share), trial.fault()) {
        (Some((made, share)), _) if share.abs() <= KEPT => {
            format!("keeps the energy, to {}", with_prefix(made.abs(), "J"))
        }
        (Some((made, share)), _) => {
            let verb = if made > 0.0 { "makes" } else { "loses" };
            format!("{verb} {}, {} of the swing", with_prefix(made.abs(), "J"), percent(share.abs()))
        }
        (None, Some(fault)) => format!("fails: {}", fault.message.plain().replace('`', "")),
        (None, None) => "blows up".into(),
    }
}

fn title(solver: Solver) -> &'static str {
    match solver {
        Solver::Euler => "Euler",
        Solver::BackwardEuler => "Backward Euler",
        Solver::Trapezoid => "Trapezoid rule",
        Solver::Rk4 => "Runge–Kutta 4",
        other => other.name(),
    }
}
