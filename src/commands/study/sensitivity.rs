use halfarrow_workbench::jobs::sensitivity::Sensitivity;

use super::StudyArguments;
use crate::report::{Outcome, Report};

/// Rank the parameters by how many percent a measure changes for one percent of each
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  \
    halfarrow sensitivity dc-motor --stop 10 --measure \"final(speed)\" --measure \"rise_time(speed)\"\n  \
    halfarrow sensitivity dc-motor --measure \"max(current)\" --parameter Ra --parameter La")]
pub struct Arguments {
    /// A parameter or constant input; may be repeated [default: all that are written as numbers]
    #[arg(long = "parameter", value_name = "NAME")]
    parameters: Vec<String>,
    /// Print the table as CSV
    #[arg(long, conflicts_with = "json")]
    csv: bool,
    #[command(flatten)]
    study: StudyArguments,
}

pub fn run(Arguments { parameters, csv, study }: Arguments, report: &mut Report) -> Outcome {
    let job = Sensitivity { parameters, measures: study.measures, run: study.run.into() };
    let mut model = study.model.load(report)?;
    let answer = report.ask(&mut model, &job)?;
    if csv { report.print_table(answer) } else { report.print(answer) }
}
