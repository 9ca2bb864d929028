use std::io::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};

use halfarrow_draw::plain::{harmless, table};
use halfarrow_exchange::spreadsheet::write_table;
use halfarrow_model::diagnostic::{Code, Diagnostic, listed};
use halfarrow_sim::{Settings, parse_duration, parse_positive};
use halfarrow_workbench::compare::{Comparison, Method, Reference};
use rayon::prelude::*;
use serde::Serialize;

use crate::load::{load, load_another, solve};
use crate::report::{Outcome, Report};
use crate::running::progress_bar;

/// Tell whether each model behaves like a reference between named inputs and outputs, however it is drawn
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  halfarrow compare dc-motor mine.bg.json --input V --output speed\n  \
                        halfarrow compare answer.bg.json class/*.bg.json --csv > marks.csv")]
pub struct Arguments {
    /// A model file, or the name of a built-in example
    reference: PathBuf,
    /// The models to compare with it. One that is broken gets its row, and stops nothing
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// An input that all the models have; may be repeated [default: the reference's only one, or all but its constant sources]
    #[arg(long = "input", value_name = "U")]
    inputs: Vec<String>,
    /// A signal, variable or expression that all the models have; may be repeated [default: the reference's outputs]
    #[arg(long = "output", value_name = "Y", allow_hyphen_values = true)]
    outputs: Vec<String>,
    /// The relative difference that still counts as the same [default: none if linear, and 0.0001 of a run's range]
    #[arg(long, value_parser = parse_tolerance, allow_hyphen_values = true)]
    tolerance: Option<f64>,
    /// When the runs stop [default: as the reference's]
    #[arg(long, value_name = "T", value_parser = parse_duration, allow_hyphen_values = true)]
    stop: Option<f64>,
    /// Print the rows as CSV
    #[arg(long, conflicts_with = "json")]
    csv: bool,
}

#[derive(Serialize)]
struct Row {
    file: String,
    #[serde(flatten)]
    comparison: Comparison,
}

pub fn run(arguments: Arguments, report: &mut Report) -> Outcome {
    let model = load(&arguments.reference, report)?;
    solve(&model, &arguments.outputs, report)?;
    let file = Settings::from_model(&model.simulation)?;
    let settings = Settings { stop: arguments.stop.or(file.stop), ..file };
    let reference = Reference::new(&model, [&arguments.inputs, &arguments.outputs], &settings, arguments.tolerance)?;

    let bar = progress_bar(arguments.files.len() as u64);
    let set = &report.settings;
    let row = |path: &PathBuf| {
        let comparison = compare(&reference, path, set);
        bar.inc(1);
        Row { file: path.display().to_string(), comparison }
    };
    let rows: Vec<Row> = arguments.files.par_iter().map(row).collect();
    bar.finish_and_clear();

    let others = rows.iter().filter(|row| !row.comparison.same).count();
    let count = rows.len();
    let message = match (others, count) {
        (1, 1) => "the model does not behave like the reference".into(),
        (1, _) => format!("1 of the {count} models does not behave like the reference"),
        _ => format!("{others} of the {count} models do not behave like the reference"),
    };
    report.add((others > 0).then(|| Diagnostic::error(Code::Different, message)));
    if report.is_json() {
        report.field("inputs", &reference.inputs)?;
        report.field("outputs", &reference.outputs)?;
        return Ok(report.field("files", &rows)?);
    }
    if arguments.csv {
        let cells = rows.into_iter().map(|Row { file, comparison: Comparison { same, method, reason } }| {
            let method = method.map_or("", |method| if method == Method::Exact { "exact" } else { "simulation" });
            [file, if same { "yes" } else { "no" }.into(), method.into(), reason]
        });
        return Ok(write_table(report, ["file", "same", "method", "reason"], cells)?);
    }
    let cells = rows.iter().map(|Row { file, comparison }| {
        let verdict = if comparison.same { "same" } else { comparison.method.map_or("broken", |_| "different") };
        [harmless(file), verdict.into(), harmless(&comparison.reason)]
    });
    let outputs = harmless(&listed(&reference.outputs));
    let heading = match &reference.inputs[..] {
        [] => format!("{outputs}, with each model's own sources (`--input` names one to vary)"),
        inputs => format!("From {} to {outputs}", listed(inputs)),
    };
    Ok(write!(report, "{heading}\n{}", table(&Vec::from_iter(cells)))?)
}

fn parse_tolerance(text: &str) -> Result<f64, String> {
    match parse_positive(text)? {
        part if part < 1.0 => Ok(part),
        _ => Err("that would pass any model. It is a part of 1: write 0.05 for 5 %".into()),
    }
}

fn compare(reference: &Reference, path: &Path, settings: &[(String, String)]) -> Comparison {
    let compare = || {
        load_another(path, settings).map_or_else(|fault| Comparison::refused(&fault), |model| reference.compare(&model))
    };
    catch_unwind(AssertUnwindSafe(compare))
        .unwrap_or_else(|_| Comparison::failed("Halfarrow failed on this model, which is a bug".into()))
}
