//! The results of studies and fits as rows for people to read. The first row of each table is its header.

use halfarrow_draw::plain::harmless;
use halfarrow_sim::fit::{Agreement, Compared, Estimate, Fit};
use halfarrow_sim::rounded;
use halfarrow_sim::study::{Bounds, Constraint, Distribution, Influence, Label, MonteCarlo, Optimum, Ranking, Sweep};

fn shown(value: Option<f64>, digits: usize) -> String {
    value.map_or("none".into(), |value| rounded(value, digits))
}

fn unit_of(unit: &Option<String>) -> &str {
    unit.as_deref().filter(|&unit| unit != "1").unwrap_or_default()
}

/// `count` runs and their stop times: "12 runs of 3 s, and of 8 s for overshoot(x)".
pub fn runs_of(count: usize, sweep: &Sweep) -> String {
    let mut text = format!("{count} run{}", if count == 1 { "" } else { "s" });
    for (index, &stop) in sweep.stops.iter().enumerate().filter(|&(index, stop)| !sweep.stops[..index].contains(stop)) {
        let sharing = sweep.measures.iter().zip(&sweep.stops).filter(|pair| *pair.1 == stop);
        let names = Vec::from_iter(sharing.map(|pair| harmless(&pair.0.name))).join(" and ");
        let stop = rounded(stop, 4);
        text += &if index == 0 { format!(" of {stop} s") } else { format!(", and of {stop} s for {names}") };
    }
    text
}

/// The best values, and then the measures there.
pub fn optimum_tables(optimum: &Optimum, free: &[Bounds], constraints: &[Constraint]) -> [Vec<[String; 4]>; 2] {
    let best = &optimum.best;
    let value = |((factor, &value), bounds): ((&Label, &f64), &Bounds)| {
        let remark = if optimum.at_bounds.contains(&factor.name) { ", at a bound" } else { "" };
        let range = format!("{} to {}{remark}", rounded(bounds.low, 6), rounded(bounds.high, 6));
        [factor.name.clone(), rounded(value, 6), unit_of(&factor.unit).into(), range]
    };
    let measure = |(label, &value): (&Label, &Option<f64>)| {
        let limits = constraints.iter().filter(|constraint| constraint.measure.name == label.name);
        let limits = limits.map(|own| format!("{} {}", if own.is_upper { '≤' } else { '≥' }, rounded(own.limit, 6)));
        [harmless(&label.name), shown(value, 6), unit_of(&label.unit).into(), Vec::from_iter(limits).join(", ")]
    };
    let values = best.cases.factors.iter().zip(best.cases.row(0)).zip(free).map(value);
    let measures = best.measures.iter().zip(&best.runs[0].values).map(measure);
    let limit = if constraints.is_empty() { "" } else { "limit" };
    [
        [["parameter", "value", "", "bounds"].map(String::from)].into_iter().chain(values).collect(),
        [["measure", "value", "", limit].map(String::from)].into_iter().chain(measures).collect(),
    ]
}

pub fn sweep_rows(sweep: &Sweep) -> impl Iterator<Item = Vec<String>> {
    let title = |label: &Label| match unit_of(&label.unit) {
        "" => label.name.clone(),
        unit => format!("{} ({unit})", label.name),
    };
    let rows = sweep.runs.iter().enumerate().map(|(case, run)| {
        let values = sweep.cases.row(case).iter().copied().map(Some).chain(run.values.iter().copied());
        values.map(|value| shown(value, 5)).collect()
    });
    [sweep.cases.factors.iter().chain(&sweep.measures).map(title).collect()].into_iter().chain(rows)
}

pub fn scatter_rows(found: &MonteCarlo) -> Vec<[String; 10]> {
    let header = ["measure", "unit", "runs", "mean", "std", "min", "5 %", "median", "95 %", "max"].map(String::from);
    let row = |(label, distribution): (&Label, &Option<Distribution>)| {
        let distribution = distribution.as_ref();
        let [min, low, median, high, max] =
            [0, 5, 50, 95, 100].map(|at| shown(distribution.map(|distribution| distribution.percentile(at)), 5));
        let mean = shown(distribution.map(|distribution| distribution.mean), 5);
        let deviation = shown(distribution.and_then(|distribution| distribution.deviation), 3);
        let count = distribution.map_or(0, |distribution| distribution.sorted.len()).to_string();
        [harmless(&label.name), unit_of(&label.unit).into(), count, mean, deviation, min, low, median, high, max]
    };
    [header].into_iter().chain(found.sweep.measures.iter().zip(&found.distributions).map(row)).collect()
}

/// With its heading. A measure that has no value has no rows.
pub fn ranking_table(sweep: &Sweep, measure: &Label, ranking: &Ranking) -> (String, Vec<[String; 5]>) {
    let name = harmless(&measure.name);
    let Some(value) = ranking.value else { return (format!("{name} has no value"), Vec::new()) };
    let with_unit =
        |value, label: &Label| format!("{} {}", rounded(value, 6), unit_of(&label.unit)).trim_end().to_owned();
    let header = ["parameter", "value", "% per %", "slope", ""].map(String::from);
    let row = |influence: &Influence| {
        let factor = sweep.cases.factors.iter().find(|factor| factor.name == influence.name).unwrap_or(measure);
        // Beyond four decimals the solver's error would show.
        let relative = influence.relative.map(|relative| (relative * 1e4).round() / 1e4 + 0.0);
        let slope = if relative == Some(0.0) { relative } else { influence.slope };
        let relative = relative.map_or("none".into(), |relative| format!("{relative:7.4}"));
        let remark = if influence.is_smooth { "" } else { "not smooth here" };
        [influence.name.clone(), with_unit(influence.value, factor), relative, shown(slope, 4), remark.into()]
    };
    (
        format!("{name} = {}", with_unit(value, measure)),
        [header].into_iter().chain(ranking.influences.iter().map(row)).collect(),
    )
}

/// What the first file and the second served for.
pub fn fit_roles(fit: &Fit) -> [&'static str; 2] {
    if fit.estimates.is_empty() { ["Compared with"; 2] } else { ["Fitted to", "Validated on"] }
}

pub fn estimate_rows(fit: &Fit) -> Vec<[String; 5]> {
    let estimate = |estimate: &Estimate| {
        let share = estimate.stderr.map(|error| 100.0 * error / estimate.value.abs()).filter(|share| share.is_finite());
        let share = share.map(|share| format!(" ({} %)", rounded(share, 2))).unwrap_or_default();
        let error = estimate.stderr.map_or("–".into(), |error| rounded(error, 2) + &share);
        [
            estimate.name.clone(),
            rounded(estimate.value, 6),
            unit_of(&estimate.unit).into(),
            error,
            rounded(estimate.start, 6),
        ]
    };
    let header = ["parameter", "value", "", "standard error", "start"].map(String::from);
    [header].into_iter().chain(fit.estimates.iter().map(estimate)).collect()
}

/// With its heading.
pub fn agreement_table(role: &str, agreement: &Agreement) -> (String, Vec<[String; 6]>) {
    let output = |compared: &Compared| {
        let explained = compared.r_squared().map_or("–".into(), |part| rounded(part, 5));
        let [rmse, largest] = [compared.rmse(), compared.largest_residual()].map(|size| rounded(size, 3));
        [
            harmless(&compared.measured.name),
            rmse,
            unit_of(&compared.measured.unit).into(),
            largest,
            explained,
            compared.model.len().to_string(),
        ]
    };
    let inputs = Vec::from_iter(agreement.inputs.iter().map(|input| input.name.as_str())).join(", ");
    let inputs = if inputs.is_empty() { inputs } else { format!(", with {inputs} replayed") };
    let [start, stop] = agreement.span.map(|time| rounded(time, 12));
    let header = ["output", "RMSE", "", "largest residual", "R²", "values"].map(String::from);
    let heading = format!("{role} {}, from {start} s to {stop} s{inputs}", harmless(&agreement.file));
    (heading, [header].into_iter().chain(agreement.outputs.iter().map(output)).collect())
}
