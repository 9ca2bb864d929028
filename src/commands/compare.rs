use std::path::PathBuf;

use halfarrow_sim::{parse_duration, parse_positive};
use halfarrow_workbench::jobs::compare::Compare;

use crate::load::{compile, read_candidates};
use crate::report::{Outcome, Report};

/// Tell whether each model behaves like a reference between named inputs and outputs, however it is drawn
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  halfarrow compare dc-motor mine.bg.json --input V --output speed\n  \
                        halfarrow compare answer.bg.json class/*.bg.json --csv > marks.csv")]
pub struct Arguments {
    /// A model file, or the name of a built-in example
    reference: PathBuf,
    /// The models to compare with it, as files, folders or patterns. One that is broken gets its row, and stops nothing
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// An input of the reference; may be repeated [default: the reference's only one, or all but its constant sources]
    #[arg(long = "input", value_name = "U")]
    inputs: Vec<String>,
    /// A signal, variable or expression of the reference; may be repeated [default: the reference's outputs]
    #[arg(long = "output", value_name = "Y", allow_hyphen_values = true)]
    outputs: Vec<String>,
    /// The relative difference that still counts as the same [default: none if linear, and 0.0001 of a run's range]
    #[arg(long, value_parser = parse_tolerance, allow_hyphen_values = true)]
    tolerance: Option<f64>,
    /// When the runs stop [default: as the reference's]
    #[arg(long, value_name = "T", value_parser = parse_duration, allow_hyphen_values = true)]
    stop: Option<f64>,
    /// Print the rows as CSV
    #[arg(long, conflicts_with = "json")]
    csv: bool,
}

pub fn run(arguments: Arguments, report: &mut Report) -> Outcome {
    let Arguments { reference, files, inputs, outputs, tolerance, stop, csv } = arguments;
    let mut model = compile(&reference, report)?;
    let candidates = read_candidates(&files, &reference, report)?;
    let job = Compare { candidates, inputs, outputs, tolerance, stop, set: report.settings.clone() };
    let answer = report.ask(&mut model, &job)?;
    if csv { report.print_table(answer) } else { report.print(answer) }
}

fn parse_tolerance(text: &str) -> Result<f64, String> {
    match parse_positive(text)? {
        part if part < 1.0 => Ok(part),
        _ => Err("that would pass any model. It is a part of 1: write 0.05 for 5 %".into()),
    }
}
