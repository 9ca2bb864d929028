use std::path::PathBuf;

use halfarrow_exchange::saving::Kind;
use halfarrow_workbench::report::{Request, lab_report};

use crate::load::ModelArgument;
use crate::report::{Outcome, Report};
use crate::running::{RunArguments, with_progress};
use crate::writing::{title, write_and_say};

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

pub fn run(arguments: Arguments, report: &mut Report) -> Outcome {
    let model = arguments.model.load(report)?;
    report.stop_on_errors()?;
    let settings = arguments.run.settings(&model, report)?;
    let outputs = model.outputs(&arguments.outputs);
    let request =
        Request { title: &title(&model, report), inputs: &arguments.inputs, outputs: &outputs, settings: &settings };
    let (page, diagnostics) = with_progress(|progress| lab_report(&model, &request, progress));
    report.add(diagnostics);
    write_and_say(&arguments.file, Kind::Other, page.into_bytes(), report)
}
