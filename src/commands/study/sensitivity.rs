use std::io::Write;

use halfarrow_draw::plain::table;
use halfarrow_exchange::spreadsheet::write_sensitivity;
use halfarrow_workbench::studies::ranking_table;
use serde_json::json;

use super::{Labelled, StudyArguments};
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

pub fn run(arguments: Arguments, report: &mut Report) -> Outcome {
    let mut prepared = arguments.study.prepare(report)?;
    let found = prepared.study(|study, progress| study.sensitivity(&arguments.parameters, progress))?;
    prepared.settings.rtol = found.rtol;
    prepared.record(&found.sweep, report)?;
    if report.is_json() {
        let rankings =
            found.rankings.iter().map(|ranking| json!({"value": ranking.value, "parameters": ranking.influences}));
        return Ok(report.field("measures", Labelled(&found.sweep.measures, &Vec::from_iter(rankings)))?);
    }
    if arguments.csv {
        return Ok(write_sensitivity(report, &found)?);
    }
    let tables = found
        .sweep
        .measures
        .iter()
        .zip(&found.rankings)
        .map(|(label, ranking)| ranking_table(&found.sweep, label, ranking));
    let texts = tables.map(|(heading, rows)| format!("{heading}\n{}", table(&rows)));
    Ok(write!(report, "{}", Vec::from_iter(texts).join("\n"))?)
}
