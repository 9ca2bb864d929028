use halfarrow_workbench::jobs::converge::Converge;

use crate::load::ModelArgument;
use crate::report::{Outcome, Report};
use crate::running::RunArguments;

/// Run the model three times, ever more finely, and show how much each output changes and at what order
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  halfarrow converge dc-motor\n  \
                        halfarrow converge mass-spring-damper --solver trapezoid --step 0.05")]
pub struct Arguments {
    #[command(flatten)]
    model: ModelArgument,
    /// A variable, a signal or an expression of them; may be repeated [default: the model's outputs, or else its stores' variables and signals]
    #[arg(long = "output", value_name = "Y", allow_hyphen_values = true)]
    outputs: Vec<String>,
    #[command(flatten)]
    run: RunArguments,
}

pub fn run(Arguments { model, outputs, run }: Arguments, report: &mut Report) -> Outcome {
    let mut model = model.load(report)?;
    let answer = report.ask(&mut model, &Converge { outputs, run: run.into() })?;
    report.print(answer)
}
