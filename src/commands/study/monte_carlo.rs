use std::io::Write;

use halfarrow_exchange::chart::scatter_chart;
use halfarrow_exchange::plain::{harmless, table};
use halfarrow_exchange::spreadsheet::write_sweep;
use halfarrow_sim::study::{Distribution, Label, MonteCarlo, PERCENTILES, Tolerance};
use serde_json::{Map, Value, json};

use super::{Labelled, Runs, StudyArguments, shown, unit_of};
use crate::plotting::PlotArgument;
use crate::report::{Outcome, Report};

/// Run the model with values drawn at random within their tolerances, and show how the measures scatter
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  \
    halfarrow monte-carlo dc-motor --tolerance Ra=10% --tolerance K=5%:3sigma --measure \"final(speed)\"\n  \
    halfarrow monte-carlo dc-motor --tolerance V=0.5V --measure \"max(current)\" --runs 10000 --plot scatter.svg")]
pub struct Arguments {
    /// A parameter or constant input is uniform within ± this percentage or quantity; with :3sigma after it, it is
    /// normal, and this is three standard deviations; may be repeated
    #[arg(long = "tolerance", value_name = "NAME=WIDTH", required = true)]
    tolerances: Vec<Tolerance>,
    /// How many runs
    #[arg(long, value_name = "N", default_value_t = 1000)]
    runs: usize,
    /// Another seed gives other draws
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Give every run: as CSV in place of the summary, or as `runs` in JSON
    #[arg(long)]
    samples: bool,
    #[command(flatten)]
    plot: PlotArgument,
    #[command(flatten)]
    study: StudyArguments,
}

pub fn run(Arguments { tolerances, runs, seed, samples, plot, study }: Arguments, report: &mut Report) -> Outcome {
    let prepared = study.prepare(report)?;
    let found = prepared.study(|study, progress| study.monte_carlo(&tolerances, runs, seed, progress))?;
    prepared.record(&found.sweep, report)?;
    if found.distributions.iter().any(Option::is_some) {
        plot.write(&prepared.model, report, |title| Ok(scatter_chart(title, &found)))?;
    }
    if !report.is_json() {
        return if samples { Ok(write_sweep(report, &found.sweep)?) } else { print_text(&found, seed, report) };
    }
    let summaries = Vec::from_iter(found.distributions.iter().map(|own| own.as_ref().map(summary)));
    report.field("seed", seed)?;
    report.field("count", runs)?;
    report.field("measures", Labelled(&found.sweep.measures, &summaries))?;
    if samples {
        report.field("runs", Runs(&found.sweep))?;
    }
    Ok(())
}

fn summary(own: &Distribution) -> Value {
    let percentiles = Map::from_iter(PERCENTILES.map(|percent| (percent.to_string(), own.percentile(percent).into())));
    json!({
        "count": own.sorted.len(), "mean": own.mean, "std": own.deviation,
        "min": own.percentile(0), "max": own.percentile(100), "percentiles": percentiles,
    })
}

fn print_text(found: &MonteCarlo, seed: u64, report: &mut Report) -> Outcome {
    let header = ["measure", "unit", "runs", "mean", "std", "min", "5 %", "median", "95 %", "max"].map(String::from);
    let row = |(label, own): (&Label, &Option<Distribution>)| {
        let own = own.as_ref();
        let [min, low, median, high, max] = [0, 5, 50, 95, 100].map(|at| shown(own.map(|own| own.percentile(at)), 5));
        let (mean, deviation) = (shown(own.map(|own| own.mean), 5), shown(own.and_then(|own| own.deviation), 3));
        let count = own.map_or(0, |own| own.sorted.len()).to_string();
        [harmless(&label.name), unit_of(label).into(), count, mean, deviation, min, low, median, high, max]
    };
    let rows =
        Vec::from_iter([header].into_iter().chain(found.sweep.measures.iter().zip(&found.distributions).map(row)));
    Ok(write!(report, "The scatter with seed {seed}\n{}", table(&rows))?)
}
