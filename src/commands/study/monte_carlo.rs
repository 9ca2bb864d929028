use std::io::Write;

use halfarrow_draw::plain::table;
use halfarrow_exchange::spreadsheet::write_sweep;
use halfarrow_sim::study::{Distribution, PERCENTILES, Tolerance};
use halfarrow_workbench::charts::scatter_chart;
use halfarrow_workbench::studies::scatter_rows;
use serde_json::{Map, Value, json};

use super::{Labelled, Runs, StudyArguments};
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
        let summary = || format!("The scatter with seed {seed}\n{}", table(&scatter_rows(&found)));
        return Ok(if samples { write_sweep(report, &found.sweep) } else { write!(report, "{}", summary()) }?);
    }
    let summaries = Vec::from_iter(found.distributions.iter().map(|distribution| distribution.as_ref().map(summary)));
    report.field("seed", seed)?;
    report.field("count", runs)?;
    report.field("measures", Labelled(&found.sweep.measures, &summaries))?;
    if samples {
        report.field("runs", Runs(&found.sweep))?;
    }
    Ok(())
}

fn summary(distribution: &Distribution) -> Value {
    let percentiles =
        Map::from_iter(PERCENTILES.map(|percent| (percent.to_string(), distribution.percentile(percent).into())));
    json!({
        "count": distribution.sorted.len(), "mean": distribution.mean, "std": distribution.deviation,
        "min": distribution.percentile(0), "max": distribution.percentile(100), "percentiles": percentiles,
    })
}
