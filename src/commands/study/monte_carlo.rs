use halfarrow_workbench::jobs::monte_carlo::{MonteCarlo, Tolerance};

use super::StudyArguments;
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
    let job = MonteCarlo { tolerances, runs, seed, samples, measures: study.measures, run: study.run.into() };
    let mut model = study.model.load(report)?;
    let answer = report.ask(&mut model, &job)?;
    if answer.has_values() {
        plot.draw(&answer, &model, report)?;
    }
    if samples { report.print_table(answer) } else { report.print(answer) }
}
