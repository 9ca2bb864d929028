use clap::builder::RangedU64ValueParser;
use halfarrow_analysis::linear::{MAX_PADE_ORDER, SYMBOLIC_BUDGET};
use halfarrow_analysis::numeric::PADE_ORDER;
use halfarrow_sim::parse_duration;
use halfarrow_workbench::jobs::linearize::Linearize;

use crate::load::ModelArgument;
use crate::report::{Outcome, Report};
use crate::viewing::ViewArguments;

/// Give A, B, C and D in numbers, with the modes, stability, controllability and observability
///
/// Without --at, the operating point is that of the initial values.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  halfarrow linearize quarter-car --states power\n  \
                        halfarrow linearize dc-motor --input V --output speed --sample 10ms")]
pub struct Arguments {
    #[command(flatten)]
    model: ModelArgument,
    /// A source, or an entry of `inputs`; may be repeated [default: all]
    #[arg(long = "input", value_name = "U")]
    inputs: Vec<String>,
    /// A variable, a signal or an expression of them; may be repeated [default: the states]
    #[arg(long = "output", value_name = "Y", allow_hyphen_values = true)]
    outputs: Vec<String>,
    #[command(flatten)]
    view: ViewArguments,
    /// Give the matrices of a zero-order hold with this period, such as 0.1 or 5ms
    #[arg(long, value_name = "T", value_parser = parse_duration, allow_hyphen_values = true)]
    sample: Option<f64>,
    /// The order of the Padé approximant that stands for a delay
    #[arg(long, value_name = "N", default_value_t = PADE_ORDER, value_parser = RangedU64ValueParser::<usize>::new().range(1..=MAX_PADE_ORDER as u64))]
    pade: usize,
    /// The most multiplications to spend on the matrices
    #[arg(long, value_name = "N", default_value_t = SYMBOLIC_BUDGET)]
    budget: usize,
}

pub fn run(arguments: Arguments, report: &mut Report) -> Outcome {
    let Arguments { model, inputs, outputs, view, sample, pade, budget } = arguments;
    let job = Linearize { inputs, outputs, view: view.into(), sample, pade_order: Some(pade), budget: Some(budget) };
    let mut model = model.load(report)?;
    let answer = report.ask(&mut model, &job)?;
    report.print(answer)
}
