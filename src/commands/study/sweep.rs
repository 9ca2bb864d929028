use std::path::PathBuf;

use halfarrow_workbench::jobs::sweep::{Range, Sweep};

use super::StudyArguments;
use crate::load::read_data;
use crate::plotting::PlotArgument;
use crate::report::{Outcome, Report};

/// Run the model over a grid or table of values, on all cores, and write the measures as CSV
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  \
    halfarrow sweep dc-motor --vary Ra=0.5:2:16 --vary V=6V,12V --measure \"final(speed)\" --plot speed.svg\n  \
    halfarrow sweep dc-motor --stop 10 --vary La=1mH:1H:31:log --measure \"rise_time(speed)\"\n  \
    halfarrow sweep dc-motor --cases motors.csv --measure \"max(current)\"")]
pub struct Arguments {
    /// A parameter or constant input, and its values: LOW:HIGH:COUNT, the same with :log, or a list A,B,C; may be
    /// repeated, and the last changes fastest
    #[arg(long, value_name = "NAME=LOW:HIGH:COUNT", required_unless_present = "cases")]
    vary: Vec<Range>,
    /// A CSV file with a column for each name and a row for each run
    #[arg(long, value_name = "FILE")]
    cases: Option<PathBuf>,
    #[command(flatten)]
    plot: PlotArgument,
    #[command(flatten)]
    study: StudyArguments,
}

pub fn run(Arguments { vary, cases, plot, study }: Arguments, report: &mut Report) -> Outcome {
    let mut model = study.model.load(report)?;
    report.stop_on_errors()?;
    let cases = cases.as_deref().map(read_data).transpose()?;
    let job = Sweep { ranges: vary, cases, measures: study.measures, run: study.run.into() };
    let answer = report.ask(&mut model, &job)?;
    plot.draw(&answer, &model, report)?;
    report.print_table(answer)
}
