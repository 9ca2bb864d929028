use std::io::{self, Write};
use std::time::Instant;

use halfarrow_workbench::jobs::Measure;
use halfarrow_workbench::jobs::simulate::Simulate;

use crate::load::ModelArgument;
use crate::plotting::PlotArgument;
use crate::report::{Outcome, Report};
use crate::running::RunArguments;

/// Integrate the model over time, and write CSV
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  halfarrow simulate dc-motor --stop 3 --output shaft.f > speed.csv\n  \
                        halfarrow simulate dc-motor --solver euler --step 10ms\n  \
                        halfarrow simulate dc-motor --stop 10 --measure \"rise_time(speed)\" --measure \"max(current)\"")]
pub struct Arguments {
    #[command(flatten)]
    model: ModelArgument,
    /// A variable, a signal or an expression of them; may be repeated [default: the model's outputs, or else its stores' variables and signals]
    #[arg(long = "output", value_name = "Y", allow_hyphen_values = true)]
    outputs: Vec<String>,
    /// final, max, min, mean, rms, integral, overshoot, rise_time or settling_time of an expression, such as
    /// "max(C.e)"; may be repeated. With no --output, the CSV has these in place of the rows
    #[arg(long = "measure", value_name = "M")]
    measures: Vec<Measure>,
    #[command(flatten)]
    plot: PlotArgument,
    #[command(flatten)]
    run: RunArguments,
    /// Say how long it took to compile the equations, and to solve them
    #[arg(long)]
    time: bool,
}

pub fn run(Arguments { model, outputs, measures, plot, run, time }: Arguments, report: &mut Report) -> Outcome {
    let skips_rows = !(report.is_json() || !outputs.is_empty() || plot.is_given() || time);
    let job = Simulate {
        outputs,
        measures,
        skips_rows,
        run: run.into(),
        draws_detail: plot.is_given(),
        ..Simulate::default()
    };
    let mut model = model.load(report)?;
    let compiling = time.then(|| {
        let derived = model.derive(&model.outputs(&job.outputs));
        let started = Instant::now();
        derived.compile();
        started.elapsed().as_secs_f64()
    });
    let started = Instant::now();
    let answer = report.ask(&mut model, &job)?;
    if let Some(compiling) = compiling {
        let solving = started.elapsed().as_secs_f64();
        let _ = writeln!(io::stderr(), "note: compiling took {compiling:.6} s, and the solve {solving:.6} s");
    }
    plot.draw(&answer, &model, report)?;
    if !report.is_json() {
        if !job.outputs.is_empty() {
            // The standard output stays one table.
            answer.write_measures(io::stderr());
        } else if let Some(written) = answer.write_measures(&mut *report) {
            return Ok(written?);
        }
    }
    report.print_table(answer)
}
