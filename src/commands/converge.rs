use std::io::Write;

use halfarrow_draw::plain::{harmless, table};
use halfarrow_sim::{Convergence, rounded};

use crate::json::Object;
use crate::load::{ModelArgument, solve};
use crate::report::{Outcome, Report};
use crate::running::{RunArguments, compile, record_settings, with_progress};

/// Run the model three times, ever more finely, and show how much each output changes and at what order
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  halfarrow converge dc-motor\n  \
                        halfarrow converge mass-spring-damper --solver trapezoid --step 0.05")]
pub struct Arguments {
    #[command(flatten)]
    model: ModelArgument,
    /// A variable, a signal or an expression of them; may be repeated [default: the model's outputs, or else its stores' variables and signals]
    #[arg(long = "output", value_name = "Y", allow_hyphen_values = true)]
    outputs: Vec<String>,
    #[command(flatten)]
    run: RunArguments,
}

pub fn run(arguments: Arguments, report: &mut Report) -> Outcome {
    let model = arguments.model.load(report)?;
    let solved = solve(&model, &model.outputs(&arguments.outputs), report)?;
    let settings = arguments.run.settings(&model, report)?;
    let program = compile(&solved);
    let mut convergence = with_progress(|progress| program.converge(&settings, progress));
    report.add(std::mem::take(&mut convergence.diagnostics));
    report.stop_on_errors()?;
    record_settings(&settings, convergence.stop, report)?;
    if !report.is_json() {
        return print_text(&convergence, report);
    }
    let outputs: Vec<_> = convergence.outputs.iter().map(|output| (&output.name[..], output)).collect();
    report.field("runs", &convergence.levels)?;
    report.field("outputs", Object(&outputs))?;
    report.field("doubts", &convergence.doubts)?;
    Ok(report.field("converged", convergence.has_converged())?)
}

fn print_text(convergence: &Convergence, report: &mut Report) -> Outcome {
    writeln!(report, "Runs from t = 0 to {} s\n{}", rounded(convergence.stop, 6), table(&convergence.level_rows()))?;
    let rows = Vec::from_iter(convergence.change_rows().iter().map(|row| row.each_ref().map(|cell| harmless(cell))));
    writeln!(report, "The largest change in each output\n{}", table(&rows))?;
    Ok(writeln!(report, "{}", harmless(&convergence.verdict()))?)
}
