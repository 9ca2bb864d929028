use clap::builder::RangedU64ValueParser;
use halfarrow_analysis::linear::{MAX_PADE_ORDER, SYMBOLIC_BUDGET};
use halfarrow_analysis::locus::PADE_ORDER;
use halfarrow_workbench::jobs::locus::{Locus, Span};

use crate::load::ModelArgument;
use crate::plotting::PlotArgument;
use crate::report::{Outcome, Report};
use crate::viewing::ViewArguments;

/// Give the root locus over any parameter, and the values at which stability changes
///
/// The poles of a sampled loop are in z. Without --at, the operating point is that of the initial values, or the steady
/// state if a limit holds at the start.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  halfarrow locus mass-spring-damper --vary b=0:100 --plot locus.svg\n  \
                        halfarrow locus conveyor --vary m=10kg:1000kg --at steady")]
pub struct Arguments {
    #[command(flatten)]
    model: ModelArgument,
    /// A parameter and its range; with :COUNT after it, or as a list, just those values are given
    #[arg(long, value_name = "NAME=LOW:HIGH")]
    vary: Span,
    #[command(flatten)]
    view: ViewArguments,
    #[command(flatten)]
    plot: PlotArgument,
    /// The order of the Padé approximant that stands for a delay in a continuous model
    #[arg(long, value_name = "N", default_value_t = PADE_ORDER, value_parser = RangedU64ValueParser::<usize>::new().range(1..=MAX_PADE_ORDER as u64))]
    pade: usize,
    /// The most multiplications to spend on the matrices
    #[arg(long, value_name = "N", default_value_t = SYMBOLIC_BUDGET)]
    budget: usize,
}

pub fn run(Arguments { model, vary, view, plot, pade, budget }: Arguments, report: &mut Report) -> Outcome {
    let job = Locus { vary: Some(vary), view: view.into(), pade_order: Some(pade), budget: Some(budget) };
    let mut model = model.load(report)?;
    let answer = report.ask(&mut model, &job)?;
    plot.draw(&answer, &model, report)?;
    report.print(answer)
}
