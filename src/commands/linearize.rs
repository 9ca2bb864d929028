use std::io::Write;

use clap::builder::RangedU64ValueParser;
use halfarrow_analysis::linear::{MAX_PADE_ORDER, SYMBOLIC_BUDGET};
use halfarrow_analysis::linearize::{LinearizeOptions, linearize};
use halfarrow_analysis::numeric::PADE_ORDER;
use halfarrow_sim::parse_duration;

use crate::load::{ModelArgument, Solved, solve};
use crate::report::{Outcome, Report};
use crate::viewing::{Point, ViewArguments};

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

pub fn run(
    Arguments { model, inputs, outputs, mut view, sample, pade, budget }: Arguments,
    report: &mut Report,
) -> Outcome {
    let model = model.load(report)?;
    let Solved { graph, system, .. } = solve(&model, &outputs, report)?;
    view.at.get_or_insert(Point::Initial);
    let system = view.system(&graph, system, report)?;
    let linear = linearize(&graph, &system, &LinearizeOptions { inputs, period: sample, pade_order: pade, budget })?;
    report.add(linear.warnings.clone());
    if report.is_json() {
        return Ok(linear.json().iter().try_for_each(|(key, value)| report.field(key, value))?);
    }
    Ok(write!(report, "{}", linear.text())?)
}
