use halfarrow_workbench::jobs::check::Check;

use crate::load::ModelArgument;
use crate::report::{Outcome, Report};

/// Assign causality, list the states, explain dependent stores and algebraic loops, and say what is passive
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  halfarrow check geared-inertias --explain\n  halfarrow check my-model.bg.json --json"
)]
pub struct Arguments {
    #[command(flatten)]
    model: ModelArgument,
    /// Also give the strokes in the order in which they are placed, each with its rule
    #[arg(long)]
    explain: bool,
    /// The mode of the ideal switches, such as S=on,D=off [default: the first that a run takes]
    #[arg(long, value_name = "SWITCH=MODE,…")]
    mode: Option<String>,
}

pub fn run(arguments: Arguments, report: &mut Report) -> Outcome {
    let mut model = arguments.model.load(report)?;
    let answer = report.ask(&mut model, &Check { explain: arguments.explain, mode: arguments.mode })?;
    report.print(answer)
}
