use halfarrow_analysis::transfer::Form;
use halfarrow_draw::chart::TransferPanel;
use halfarrow_workbench::jobs::transfer::Transfer;
use halfarrow_workbench::options::Ends;

use crate::cutting::CutArguments;
use crate::load::ModelArgument;
use crate::plotting::PlotArgument;
use crate::report::{Outcome, Report};
use crate::symbols::SymbolArguments;
use crate::viewing::ViewArguments;

/// Print a transfer function in symbols, with its poles, zeros and DC gain
///
/// With other than one --input and one --output, it prints the whole transfer matrix.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  halfarrow tf dc-motor --input V --output speed
  halfarrow tf dc-motor --input V --output La.f --keep K --latex
  halfarrow tf dc-motor --impedance V --form factored
  halfarrow tf conveyor --cut torque --at steady
  halfarrow tf draining-tank --at initial")]
pub struct Arguments {
    #[command(flatten)]
    model: ModelArgument,
    /// A source, or an entry of `inputs`; the others are set to zero. May be repeated [default: all]
    #[arg(long, value_name = "U")]
    input: Vec<String>,
    /// A variable, a signal or a linear expression of them. May be repeated [default: the signals, or else the states]
    #[arg(long, value_name = "Y", allow_hyphen_values = true)]
    output: Vec<String>,
    /// Give the effort of this source over the flow that it delivers
    #[arg(long, value_name = "SOURCE", conflicts_with_all = ["input", "output", "admittance", "cut"])]
    impedance: Option<String>,
    /// Give the flow that this source delivers over its effort
    #[arg(long, value_name = "SOURCE", conflicts_with_all = ["input", "output", "cut"])]
    admittance: Option<String>,
    #[command(flatten)]
    cut: CutArguments,
    /// Give the Laplace transform of this output's response from the initial values, with every input at zero
    #[arg(long, value_name = "Y", allow_hyphen_values = true)]
    #[arg(conflicts_with_all = ["input", "output", "impedance", "admittance", "cut"])]
    initial: Option<String>,
    #[command(flatten)]
    view: ViewArguments,
    /// How to write the function [default: collected, and factored for a loop gain]
    #[arg(long, ignore_case = true)]
    form: Option<Writing>,
    /// Also give the sensitivity to this parameter k, (k/G)*dG/dk; may be repeated
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    sensitivity: Vec<String>,
    #[command(flatten)]
    symbols: SymbolArguments,
    #[command(flatten)]
    plot: PlotArgument,
    /// What --plot draws [default: both, side by side]
    #[arg(long, requires = "plot", ignore_case = true)]
    chart: Option<TransferChart>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum TransferChart {
    Poles,
    Step,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Writing {
    /// By powers of s, with shared subexpressions if it is long
    Collected,
    /// As far as the model's blocks and common divisors give factors
    Factored,
    /// Term by term, within the budget
    Expanded,
    /// With shared subexpressions, and nothing multiplied out
    Shared,
}

pub fn run(arguments: Arguments, report: &mut Report) -> Outcome {
    let ends = match (arguments.impedance, arguments.admittance, &arguments.input[..], &arguments.output[..]) {
        (Some(source), ..) => Ends::Impedance(source),
        (_, Some(source), ..) => Ends::Admittance(source),
        (.., [input], [output]) => Ends::one(input, output),
        _ => Ends::Several { inputs: arguments.input, outputs: arguments.output },
    };
    let ends = arguments.cut.ends().or(arguments.initial.map(Ends::Initial)).unwrap_or(ends);
    let job = Transfer {
        ends,
        view: arguments.view.into(),
        form: arguments.form.map(|form| match form {
            Writing::Collected => Form::Collected,
            Writing::Factored => Form::Factored,
            Writing::Expanded => Form::Expanded,
            Writing::Shared => Form::Shared,
        }),
        sensitivities: arguments.sensitivity,
        symbols: arguments.symbols.into(),
        chart: arguments.chart.map(|chart| match chart {
            TransferChart::Poles => TransferPanel::Poles,
            TransferChart::Step => TransferPanel::Step,
        }),
    };
    let mut model = arguments.model.load(report)?;
    let answer = report.ask(&mut model, &job)?;
    arguments.plot.draw(&answer, &model, report)?;
    report.print(answer)
}
