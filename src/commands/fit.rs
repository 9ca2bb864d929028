use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use halfarrow_core::graph::set_values;
use halfarrow_draw::ink::Theme;
use halfarrow_draw::picture::Picture;
use halfarrow_draw::plain::table;
use halfarrow_exchange::files::{data_file, read_bytes};
use halfarrow_exchange::saving::Kind;
use halfarrow_exchange::spreadsheet::write_agreements;
use halfarrow_model::{Model, write_model};
use halfarrow_sim::fit::{Agreement, Compared, Experiment, Fit, Free, Reading};
use halfarrow_sim::{Settings, parse_signed_time};
use halfarrow_workbench::charts::agreement_chart;
use halfarrow_workbench::studies::{agreement_table, estimate_rows, fit_roles};
use indicatif::ProgressBar;
use serde_json::{Map, Value, json};

use crate::json::Object;
use crate::load::ModelArgument;
use crate::plotting::PlotArgument;
use crate::report::{Outcome, Report};
use crate::running::{RunArguments, record_settings};
use crate::writing::{for_path, title, write_file};

/// Fit parameters to measured data, or compare the model with the data
#[derive(clap::Args)]
#[command(
    mut_arg("stop", |stop| stop.help("The time in the data at which the run stops [default: the last measured output]")),
    after_help = "Examples:\n  halfarrow fit mass-spring-damper bench.csv --free m b k=10:200 --plot fit.svg\n  \
                        halfarrow fit dc-motor log.csv --column speed=CH2 --free J --validate second.csv"
)]
pub struct Arguments {
    #[command(flatten)]
    model: ModelArgument,
    /// A file whose columns are named for t, inputs and outputs. The inputs are replayed, and the run ends at its last row
    data: PathBuf,
    /// Parameters to fit, from the model's values, each perhaps with one or both bounds; may be repeated
    #[arg(long, value_name = "NAME[=LOW:HIGH]", num_args = 1..)]
    free: Vec<Free>,
    /// The title or number of the column that holds t, an input or an output; may be repeated
    #[arg(long = "column", value_name = "NAME=COLUMN", value_parser = Reading::parse_column, allow_hyphen_values = true)]
    columns: Vec<(String, String)>,
    /// Leave a column out; may be repeated
    #[arg(long, value_name = "COLUMN")]
    ignore: Vec<String>,
    /// The time in the data at which the run starts [default: the first row if an input is measured, and otherwise 0]
    #[arg(long, value_name = "T", value_parser = parse_signed_time, allow_hyphen_values = true)]
    start: Option<f64>,
    /// Also compare the fitted model with a second file
    #[arg(long, value_name = "DATA")]
    validate: Option<PathBuf>,
    #[command(flatten)]
    plot: PlotArgument,
    /// Also write the data, the model and the residuals as CSV
    #[arg(long, value_name = "FILE")]
    csv: Option<PathBuf>,
    /// Also write a copy of the model with the fitted values
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
    #[command(flatten)]
    run: RunArguments,
}

pub fn run(arguments: Arguments, report: &mut Report) -> Outcome {
    let model = arguments.model.load(report)?;
    report.stop_on_errors()?;
    let settings = Settings { stop: arguments.run.stop, ..arguments.run.settings(&model, report)? };
    let columns = arguments.columns.clone();
    let ignored = arguments.ignore.clone();
    let reading = Reading { columns, ignored, start: arguments.start, stop: settings.stop };
    let experiment = prepare(&model, &arguments.data, &reading, report)?;
    // Before the fit, so that a fault in the second file does not cost the wait.
    let whole = Reading { start: None, stop: None, ..reading };
    let second = arguments.validate.as_ref().map(|path| prepare(&model, path, &whole, report)).transpose()?;

    let started = Instant::now();
    let spinner = ProgressBar::new_spinner();
    let watcher = |runs: usize| {
        if started.elapsed() > Duration::from_millis(500) {
            spinner.set_message(format!("{runs} runs"));
        }
        true
    };
    let outcome = experiment.fit_and_validate(&arguments.free, second.as_ref(), &settings, &watcher);
    spinner.finish_and_clear();
    let (mut fit, agreements) = outcome?;
    report.add(std::mem::take(&mut fit.warnings));

    write_files(&arguments, &model, &fit, &agreements, report)?;
    if !report.is_json() {
        return print_text(&fit, &agreements, report);
    }
    let stop = agreements[0].span[1] - agreements[0].span[0];
    let estimates = fit.estimates.iter();
    record_settings(&settings, stop, report)?;
    report.field("parameters", Object(&Vec::from_iter(estimates.map(|estimate| (&estimate.name[..], estimate)))))?;
    report.field("correlations", &fit.correlations)?;
    summary(&agreements[0]).iter().try_for_each(|(key, value)| report.field(key, value))?;
    agreements[1..].iter().try_for_each(|second| report.field("validation", Object(&summary(second))))?;
    Ok(report.field("runs", fit.runs)?)
}

fn prepare(model: &Model, path: &Path, reading: &Reading, report: &mut Report) -> Outcome<Experiment> {
    let name = path.display().to_string();
    let bytes = read_bytes(data_file(path)).map_err(|why| why.fault(&name))?;
    let mut experiment = Experiment::new(model, &name, &bytes, reading)?;
    report.add_new(std::mem::take(&mut experiment.warnings));
    Ok(experiment)
}

fn write_files(
    arguments: &Arguments,
    model: &Model,
    fit: &Fit,
    agreements: &[Agreement],
    report: &mut Report,
) -> Outcome {
    let name = title(model, report);
    let roles = fit_roles(fit);
    arguments.plot.draw(model, report, |title| {
        let titles = [title, " "].into_iter().zip(roles).zip(agreements);
        let pictures =
            titles.map(|((title, role), agreement)| agreement_chart(title, role, agreement).picture(Theme::Light));
        Ok(Picture::in_rows(&name, [&Vec::from_iter(pictures)[..]], Theme::Light.paper()))
    })?;
    if let Some(path) = &arguments.csv {
        let mut bytes = Vec::new();
        write_agreements(&mut bytes, agreements)?;
        write_file(path, Kind::Table, Ok(bytes), report)?;
    }
    if let Some(path) = &arguments.save {
        let mut fitted = for_path(model.clone(), path, report);
        let placed: Result<Vec<_>, _> = set_values(&mut fitted, &fit.settings()).into_iter().collect();
        write_file(
            path,
            Kind::Model,
            placed.map(|_| write_model(&fitted).into_bytes()).map_err(|fault| fault.message),
            report,
        )?;
    }
    Ok(())
}

fn summary(agreement: &Agreement) -> [(&'static str, Value); 6] {
    let by_output = |figure: fn(&Compared) -> Value| {
        Value::Object(Map::from_iter(
            agreement.outputs.iter().map(|output| (output.measured.name.clone(), figure(output))),
        ))
    };
    [
        ("rmse", by_output(|output| json!(output.rmse()))),
        ("largest_residual", by_output(|output| json!(output.largest_residual()))),
        ("r_squared", by_output(|output| json!(output.r_squared()))),
        ("count", by_output(|output| json!(output.model.len()))),
        ("inputs", agreement.inputs.iter().map(|input| input.name.clone()).collect()),
        ("start", json!(agreement.span[0])),
    ]
}

fn print_text(fit: &Fit, agreements: &[Agreement], report: &mut Report) -> Outcome {
    if !fit.estimates.is_empty() {
        writeln!(report, "Estimates, after {} runs\n{}", fit.runs, table(&estimate_rows(fit)))?;
    }
    let tables = fit_roles(fit).into_iter().zip(agreements).map(|(role, agreement)| agreement_table(role, agreement));
    Ok(write!(
        report,
        "{}",
        Vec::from_iter(tables.map(|(heading, rows)| format!("{heading}\n{}", table(&rows)))).join("\n")
    )?)
}
