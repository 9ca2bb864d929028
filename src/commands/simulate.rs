use std::io::{self, Write};
use std::time::Instant;

use halfarrow_exchange::spreadsheet::{write_measures, write_run};
use halfarrow_model::Model;
use halfarrow_sim::study::{Cases, Study, Sweep, distinct};
use halfarrow_sim::{Measure, Settings, output_units};
use halfarrow_workbench::charts::run_chart;

use super::study;
use crate::json::{Labelled, Object};
use crate::load::{ModelArgument, Solved, solve};
use crate::plotting::{PlotArgument, in_detail};
use crate::report::{Outcome, Report};
use crate::running::{RunArguments, compile, record_settings, simulate, with_progress};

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

pub fn run(arguments: Arguments, report: &mut Report) -> Outcome {
    let model = arguments.model.load(report)?;
    let wants_rows = report.is_json() || !arguments.outputs.is_empty() || arguments.plot.is_given() || arguments.time;
    if !arguments.measures.is_empty() && !wants_rows {
        report.stop_on_errors()?;
        let settings = arguments.run.settings(&model, report)?;
        let sweep = measure(&model, &arguments.measures, &settings, report)?;
        if sweep.stop > 0.0 {
            record_settings(&settings, sweep.stop, report)?;
        }
        return Ok(write_measures(report, &sweep.measures, &sweep.runs[0].values)?);
    }
    let solved = solve(&model, &model.outputs(&arguments.outputs), report)?;
    let settings = arguments.run.settings(&model, report)?.for_measures(&arguments.measures);
    let started = Instant::now();
    let program = compile(&solved);
    let compiled = started.elapsed();
    let run = simulate(&program, &settings, report)?;
    let run_has_failed = report.stop_on_errors().is_err();
    if arguments.time {
        let [compiling, solving] = [compiled, started.elapsed() - compiled].map(|time| time.as_secs_f64());
        let _ = writeln!(io::stderr(), "note: compiling took {compiling:.6} s, and the solve {solving:.6} s");
    }
    arguments
        .plot
        .write(&model, report, |title| Ok(run_chart(title, &in_detail(&solved, &settings, &run), &units(&solved))))?;
    let measured = match arguments.measures.is_empty() || run_has_failed {
        true => None,
        false => Some(measure(&model, &arguments.measures, &settings, report)?),
    };
    let columns: Vec<(&str, &[f64])> =
        run.outputs.iter().map(|series| (&series.name[..], &series.values[..])).collect();
    if !report.is_json() {
        match measured {
            Some(sweep) if arguments.outputs.is_empty() => {
                return Ok(write_measures(report, &sweep.measures, &sweep.runs[0].values)?);
            }
            // The standard output stays one table.
            Some(sweep) => _ = write_measures(io::stderr(), &sweep.measures, &sweep.runs[0].values),
            None => {}
        }
        return Ok(write_run(report, &run)?);
    }
    let units = columns.iter().zip(units(&solved)).filter_map(|(column, unit)| Some((column.0, unit?)));
    let units = Vec::from_iter(units.chain(study::units(measured.iter().flat_map(|sweep| &sweep.measures))));
    report.field("time", &run.time)?;
    report.field("values", Object(&columns))?;
    report.field("units", Object(&units))?;
    if let Some(sweep) = &measured {
        report.field("measures", Labelled(&sweep.measures, &sweep.runs[0].values))?;
    }
    report.field("events", &run.events)?;
    Ok(report.field("stats", &run.stats)?)
}

/// In a run of their own, so that the rows are the same with and without them, and they are the same as a sweep's.
fn measure(model: &Model, measures: &[Measure], settings: &Settings, report: &mut Report) -> Outcome<Sweep> {
    let study = Study { model, measures: &distinct(measures), settings };
    let sweep = with_progress(|progress| study.sweep(Cases::single(), progress))?;
    report.add_new(sweep.diagnostics.iter().chain(&sweep.runs[0].diagnostics).cloned());
    Ok(sweep)
}

fn units(Solved { graph, units, system, .. }: &Solved) -> Vec<Option<String>> {
    output_units(graph, units, system)
}
