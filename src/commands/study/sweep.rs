use std::path::PathBuf;

use halfarrow_core::system::At;
use halfarrow_workbench::jobs::sweep::{Range, Sweep};

use super::StudyArguments;
use crate::load::read_data;
use crate::plotting::PlotArgument;
use crate::report::{Outcome, Report};

/// Run the model over a grid or table of values, on all cores, and write measures or curves as CSV
#[derive(clap::Args)]
#[command(mut_arg("measures", |measures| measures.required(false).required_unless_present_any(["outputs", "plot"])))]
#[command(after_help = "Examples:\n  \
    halfarrow sweep dc-motor --vary Ra=0.5:2:16 --vary V=6V,12V --measure \"final(speed)\" --plot speed.svg\n  \
    halfarrow sweep dc-motor --stop 10 --vary La=1mH:1H:31:log --measure \"rise_time(speed)\"\n  \
    halfarrow sweep dc-motor --vary Ra=0.5:2:4 --output speed --plot curves.svg\n  \
    halfarrow sweep dc-motor --vary Ra=0.5:2:4 --input V --output speed --plot bode.svg\n  \
    halfarrow sweep dc-motor --cases motors.csv --measure \"max(current)\"")]
pub struct Arguments {
    /// A parameter, constant input or number in a block, and its values: LOW:HIGH:COUNT, the same with :log, or a list A,B,C; may be
    /// repeated, and the last changes fastest
    #[arg(long, value_name = "NAME=LOW:HIGH:COUNT", required_unless_present = "cases")]
    vary: Vec<Range>,
    /// A CSV file with a column for each name and a row for each run
    #[arg(long, value_name = "FILE")]
    cases: Option<PathBuf>,
    /// Give a curve of this for each case, which --plot then draws; may be repeated [default with no --measure: the
    /// model's outputs]
    #[arg(long = "output", value_name = "Y", allow_hyphen_values = true)]
    outputs: Vec<String>,
    /// The curves are frequency responses from this input to the output, and not runs
    #[arg(long, value_name = "U", requires = "outputs")]
    input: Option<String>,
    /// Take those responses about `initial` values, the `steady` state, the mean of the `periodic` state, or a time
    #[arg(long, value_name = "POINT", value_parser = crate::viewing::point, requires = "input", allow_hyphen_values = true)]
    at: Option<At>,
    #[command(flatten)]
    plot: PlotArgument,
    #[command(flatten)]
    study: StudyArguments,
}

pub fn run(Arguments { vary, cases, outputs, input, at, plot, study }: Arguments, report: &mut Report) -> Outcome {
    let mut model = study.model.load(report)?;
    report.stop_on_errors()?;
    let cases = cases.as_deref().map(read_data).transpose()?;
    let outputs = if study.measures.is_empty() { model.outputs(&outputs) } else { outputs };
    let job = Sweep { ranges: vary, cases, measures: study.measures, outputs, input, at, run: study.run.into() };
    let answer = report.ask(&mut model, &job)?;
    plot.draw(&answer, &model, report)?;
    report.print_table(answer)
}
