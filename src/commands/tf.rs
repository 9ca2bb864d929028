use std::io::Write;

use halfarrow_analysis::transfer::{
    Form, Options, add_usual_outputs, admittance, impedance, transfer_function_with, transfer_matrix,
};
use halfarrow_core::graph::Role;
use halfarrow_draw::chart::{TransferPanel, end_units, source_units, transfer_chart};
use halfarrow_model::diagnostic::{Code, Diagnostic};
use halfarrow_symbolic::normal_name;
use serde_json::{Map, Value};

use crate::load::{ModelArgument, Solved, solve};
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
    #[arg(long, value_name = "SOURCE", conflicts_with_all = ["input", "output", "admittance"])]
    impedance: Option<String>,
    /// Give the flow that this source delivers over its effort
    #[arg(long, value_name = "SOURCE", conflicts_with_all = ["input", "output"])]
    admittance: Option<String>,
    #[command(flatten)]
    view: ViewArguments,
    /// How to write the function
    #[arg(long, ignore_case = true, default_value = "collected")]
    form: Writing,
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
    let Arguments { input, output, symbols, plot, .. } = &arguments;
    let model = arguments.model.load(report)?;
    let Solved { mut graph, system, units, .. } = solve(&model, output, report)?;
    let system = arguments.view.system(&graph, system, report)?;
    let mut system = symbols.system(&graph, system, &arguments.sensitivity, report)?;
    let name = |typed: &String| normal_name(typed.trim()).into_owned();
    let options = arguments.options();
    let panel = arguments.chart.map(|chart| match chart {
        TransferChart::Poles => TransferPanel::Poles,
        TransferChart::Step => TransferPanel::Step,
    });
    let function = match (&arguments.impedance, &arguments.admittance, &input[..], &output[..]) {
        (Some(source), ..) => impedance(&graph, &system, &name(source), &options)?,
        (_, Some(source), ..) => admittance(&graph, &system, &name(source), &options)?,
        (.., [input], [output]) => transfer_function_with(&graph, &system, &name(input), output, &options)?,
        _ => {
            if output.is_empty() {
                add_usual_outputs(&mut graph, &mut system);
            }
            let matrix = transfer_matrix(&graph, &system, &Vec::from_iter(input.iter().map(name)), &options)?;
            report.add(matrix.warnings());
            plot.write(&model, report, |title| match &matrix.rows.concat()[..] {
                [only] => Ok(transfer_chart(title, only, panel, [None, None])?),
                _ => {
                    Err(Diagnostic::error(Code::Unsupported, "`--plot` draws one function, and not a transfer matrix")
                        .with_hint("give one `--input` and one `--output`")
                        .into())
                }
            })?;
            if report.is_json() {
                return write_fields(matrix.json(symbols.notation()), report);
            }
            return Ok(write!(report, "{}", if symbols.latex { matrix.latex() } else { matrix.text() })?);
        }
    };
    report.add(function.warnings.clone());
    plot.write(&model, report, |title| {
        let ends = match (&arguments.impedance, &arguments.admittance) {
            (Some(_), _) => source_units(&graph, &units, &function.input, [Role::Flow, Role::Effort]),
            (_, Some(_)) => source_units(&graph, &units, &function.input, [Role::Effort, Role::Flow]),
            _ => end_units(&graph, &units, &function.input),
        };
        Ok(transfer_chart(title, &function, panel, ends)?)
    })?;
    if report.is_json() {
        return write_fields(function.json(symbols.notation()), report);
    }
    Ok(write!(report, "{}", if symbols.latex { function.latex() } else { function.text() })?)
}

impl Arguments {
    fn options(&self) -> Options {
        let form = match self.form {
            Writing::Collected => Form::Collected,
            Writing::Factored => Form::Factored,
            Writing::Expanded => Form::Expanded,
            Writing::Shared => Form::Shared,
        };
        let SymbolArguments { budget, pade, routh, .. } = self.symbols;
        Options { form, budget, pade_order: pade, routh, sensitivities: self.sensitivity.clone() }
    }
}

fn write_fields(fields: Map<String, Value>, report: &mut Report) -> Outcome {
    Ok(fields.iter().try_for_each(|(key, value)| report.field(key, value))?)
}
