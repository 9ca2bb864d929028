use std::path::PathBuf;

use halfarrow_exchange::saving::Kind;

use crate::load::ModelArgument;
use crate::report::{Outcome, Report};
use crate::running::RunArguments;
use crate::writing::write_and_say;

/// Write one page with the causal graph, parameters, equations, transfer functions, plots and energy audit
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  halfarrow report dc-motor -o lab.html\n  \
                        halfarrow report my-model.bg.json -o lab.html --output x --set b=4 --stop 5")]
pub struct Arguments {
    #[command(flatten)]
    model: ModelArgument,
    /// The HTML file to write
    #[arg(short = 'o', long = "out", value_name = "FILE")]
    file: PathBuf,
    /// An input of the transfer functions; may be repeated [default: all]
    #[arg(long = "input", value_name = "U")]
    inputs: Vec<String>,
    /// A variable, a signal or an expression of them; may be repeated [default: the model's outputs]
    #[arg(long = "output", value_name = "Y", allow_hyphen_values = true)]
    outputs: Vec<String>,
    #[command(flatten)]
    run: RunArguments,
}

pub fn run(Arguments { model, file, inputs, outputs, run }: Arguments, report: &mut Report) -> Outcome {
    let job = halfarrow_workbench::jobs::report::Report { inputs, outputs, run: run.into(), audit_tolerance: None };
    let mut model = model.load(report)?;
    let page = report.ask(&mut model, &job)?;
    write_and_say(&file, Kind::Other, page.bytes, report)
}
