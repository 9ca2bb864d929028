use std::path::{Path, PathBuf};

use halfarrow_exchange::files::{data_file, read_bytes};
use halfarrow_exchange::spreadsheet::write_sweep;
use halfarrow_model::Model;
use halfarrow_sim::study::{Cases, Range};
use halfarrow_workbench::charts::sweep_chart;

use super::{Runs, StudyArguments};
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

pub fn run(arguments: Arguments, report: &mut Report) -> Outcome {
    let prepared = arguments.study.prepare(report)?;
    let listed = arguments.cases.map_or(Ok(Cases::single()), |path| read_cases(&prepared.model, &path))?;
    let cases = arguments.vary.iter().try_fold(listed, |cases, range| cases.across(range))?;
    let sweep = prepared.study(|study, progress| study.sweep(cases, progress))?;
    prepared.record(&sweep, report)?;
    arguments.plot.write(&prepared.model, report, |title| Ok(sweep_chart(title, &sweep, arguments.vary.last())))?;
    if !report.is_json() {
        return Ok(write_sweep(report, &sweep)?);
    }
    report.field("derived_again", sweep.derived_again)?;
    Ok(report.field("runs", Runs(&sweep))?)
}

fn read_cases(model: &Model, path: &Path) -> Outcome<Cases> {
    let name = path.display().to_string();
    let bytes = read_bytes(data_file(path)).map_err(|why| why.fault(&name))?;
    Ok(Cases::from_table(model, &name, &bytes)?)
}
