use std::io::Write;

use halfarrow_core::equations::{Notation, energy_equations, state_equations, state_matrices};
use halfarrow_core::linear::SYMBOLIC_BUDGET;

use crate::load::{ModelArgument, Solved, solve};
use crate::report::{Outcome, Report};
use crate::viewing::ViewArguments;

/// Print the state equations in symbols
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  halfarrow equations dc-motor\n  halfarrow equations dc-motor --matrices --output shaft.f --latex"
)]
pub struct Arguments {
    #[command(flatten)]
    model: ModelArgument,
    /// Also give a variable, a signal or an expression of them; may be repeated
    #[arg(long, value_name = "Y", allow_hyphen_values = true)]
    output: Vec<String>,
    #[command(flatten)]
    view: ViewArguments,
    /// Also give A, B, C and D, for a linear model
    #[arg(long)]
    matrices: bool,
    /// Also give the stored energy H, and its rate as the power supplied less the losses
    #[arg(long, conflicts_with_all = ["matrices", "at"])]
    energy: bool,
    /// Write the expressions in LaTeX
    #[arg(long)]
    latex: bool,
    /// The most multiplications to spend on the matrices
    #[arg(long, value_name = "N", default_value_t = SYMBOLIC_BUDGET, requires = "matrices")]
    budget: usize,
}

pub fn run(arguments: Arguments, report: &mut Report) -> Outcome {
    let model = arguments.model.load(report)?;
    let Solved { graph, system, .. } = solve(&model, &arguments.output, report)?;
    let system = arguments.view.system(&graph, system, report)?;
    let equations = if arguments.matrices {
        state_matrices(&graph, &system, arguments.budget)?
    } else if arguments.energy {
        energy_equations(&graph, &system)
    } else {
        state_equations(&graph, &system)
    };
    if report.is_json() {
        let fields = equations.json(if arguments.latex { Notation::Latex } else { Notation::Text })?;
        return Ok(fields.iter().try_for_each(|(key, value)| report.field(key, value))?);
    }
    Ok(write!(report, "{}", if arguments.latex { equations.latex() } else { equations.text() })?)
}
