use std::io::Write;

use halfarrow_core::equations::Notation;
use halfarrow_core::linear::SYMBOLIC_BUDGET;
use halfarrow_core::transfer::transfer_function_within;
use halfarrow_symbolic::normal_name;

use crate::load::{ModelArgument, Solved, solve};
use crate::plotting::{PlotArgument, TransferChart, end_units, transfer_chart};
use crate::report::{Outcome, Report};
use crate::viewing::ViewArguments;

/// Print a transfer function in symbols, with its poles, zeros and DC gain
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  halfarrow tf dc-motor --input V --output speed\n  halfarrow tf dc-motor --input V --output La.f --latex"
)]
pub struct Arguments {
    #[command(flatten)]
    model: ModelArgument,
    /// A source, or an entry of `inputs`; the others are set to zero
    #[arg(long, value_name = "U")]
    input: String,
    /// A variable, a signal or a linear expression of them
    #[arg(long, value_name = "Y", allow_hyphen_values = true)]
    output: String,
    #[command(flatten)]
    view: ViewArguments,
    /// Write the expressions in LaTeX
    #[arg(long)]
    latex: bool,
    #[command(flatten)]
    plot: PlotArgument,
    /// What --plot draws [default: both, side by side]
    #[arg(long, requires = "plot", ignore_case = true)]
    chart: Option<TransferChart>,
    /// The most multiplications to spend on the symbolic result
    #[arg(long, value_name = "N", default_value_t = SYMBOLIC_BUDGET)]
    budget: usize,
}

pub fn run(
    Arguments { model, input, output, view, latex, plot, chart, budget }: Arguments,
    report: &mut Report,
) -> Outcome {
    let model = model.load(report)?;
    let Solved { graph, system, units, .. } = solve(&model, std::slice::from_ref(&output), report)?;
    let system = view.system(&graph, system, report)?;
    let function = transfer_function_within(&graph, &system, &normal_name(input.trim()), &output, budget)?;
    report.add(function.warnings.clone());
    plot.write(&model, report, |title| {
        transfer_chart(title, &function, chart, end_units(&graph, &units, &function.input))
    })?;
    if report.is_json() {
        let fields = function.json(if latex { Notation::Latex } else { Notation::Text });
        return Ok(fields.iter().try_for_each(|(key, value)| report.field(key, value))?);
    }
    Ok(write!(report, "{}", if latex { function.latex() } else { function.text() })?)
}
