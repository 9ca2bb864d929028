use std::io::Write;
use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use halfarrow_exchange::files::read_text;
use halfarrow_exchange::import::Dialect;
use halfarrow_exchange::saving::Kind;
use halfarrow_model::diagnostic::{Code, Diagnostic};
use halfarrow_model::write_model;
use halfarrow_workbench::jobs::import::{Import, Imported};

use crate::load::Source;
use crate::report::{Outcome, Report};
use crate::writing::write_and_say;

/// Make a model from a SPICE netlist, or from a BondGraphTools file
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  halfarrow import filter.cir -o filter.bg.json\n  halfarrow import motor.bg -o motor.bg.json"
)]
pub struct Arguments {
    /// A BondGraphTools file ends in .bg or .yaml. Any other is a netlist, as ngspice, LTspice or Lcapy have it
    file: PathBuf,
    /// The model file to write [default: the standard output]
    #[arg(short = 'o', long = "out", value_name = "MODEL")]
    model: Option<PathBuf>,
    /// The program whose rules a netlist is read by [default: found from the file]
    #[arg(long, value_parser = dialects(), ignore_case = true)]
    dialect: Option<Dialect>,
}

fn dialects() -> impl TypedValueParser<Value = Dialect> {
    let named = |name: String| Dialect::ALL.into_iter().find(|dialect| dialect.name().eq_ignore_ascii_case(&name));
    PossibleValuesParser::new(Dialect::ALL.map(Dialect::name)).try_map(move |name| named(name).ok_or("no such dialect"))
}

pub fn run(arguments: Arguments, report: &mut Report) -> Outcome {
    let name = arguments.file.display().to_string();
    let text = read_text(&arguments.file).map_err(|why| why.fault(&name))?;
    let job = Import { path: arguments.file, text, dialect: arguments.dialect, set: report.settings.clone() };
    let outcome = job.perform();
    report.add(outcome.diagnostics);
    report.source = Some(Source::of_file(name, job.text));
    let Some(Imported { model, dialect }) = outcome.answer else { return Ok(()) };
    match arguments.model {
        Some(path) => {
            match dialect.map(Dialect::name) {
                Some(name) if report.is_json() => report.field("dialect", name)?,
                Some(name) => writeln!(report, "Read in the dialect of {name}")?,
                None => {}
            }
            write_and_say(&path, Kind::Model, write_model(&model).into_bytes(), report)
        }
        None if report.is_json() => {
            Err(Diagnostic::error(Code::File, "with `--json`, name the model's file with `-o`").into())
        }
        None => Ok(write!(report, "{}", write_model(&model))?),
    }
}
