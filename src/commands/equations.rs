use halfarrow_workbench::jobs::equations::Equations;

use crate::load::ModelArgument;
use crate::report::{Outcome, Report};
use crate::symbols::SymbolArguments;
use crate::viewing::ViewArguments;

/// Print the state equations in symbols
#[derive(clap::Args)]
#[command(after_help = "Examples:
  halfarrow equations dc-motor --states power
  halfarrow equations dc-motor --matrices --output shaft.f --latex
  halfarrow equations geared-inertias --explain
  halfarrow equations pendulum --at steady --routh")]
pub struct Arguments {
    #[command(flatten)]
    model: ModelArgument,
    /// Also give a variable, a signal or an expression of them; may be repeated
    #[arg(long, value_name = "Y", allow_hyphen_values = true)]
    output: Vec<String>,
    #[command(flatten)]
    view: ViewArguments,
    /// Also give A, B, C and D, and up to the sixth order their characteristic polynomial
    #[arg(long)]
    matrices: bool,
    /// Also give the characteristic polynomial, of any order
    #[arg(long)]
    characteristic: bool,
    /// Also give the stored energy H, and its rate as the power supplied less the losses
    #[arg(long, conflicts_with = "at")]
    energy: bool,
    /// First derive each state equation, one law at a time, in momenta and displacements
    #[arg(long, conflicts_with = "at")]
    explain: bool,
    #[command(flatten)]
    symbols: SymbolArguments,
}

pub fn run(arguments: Arguments, report: &mut Report) -> Outcome {
    let Arguments { model, output, view, matrices, characteristic, energy, explain, symbols } = arguments;
    let job = Equations {
        outputs: output,
        view: view.into(),
        matrices,
        characteristic,
        energy,
        explain,
        symbols: symbols.into(),
    };
    let mut model = model.load(report)?;
    let answer = report.ask(&mut model, &job)?;
    report.print(answer)
}
