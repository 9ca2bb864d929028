use std::io::Write;
use std::path::PathBuf;

use halfarrow_core::diagnostic::{Code, Diagnostic};
use halfarrow_core::graph::set_values;
use halfarrow_core::model::write_model;
use halfarrow_exchange::files::read_text;
use halfarrow_exchange::import::import;
use halfarrow_exchange::saving::Kind;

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
}

pub fn run(arguments: Arguments, report: &mut Report) -> Outcome {
    let name = arguments.file.display().to_string();
    let text = read_text(&arguments.file).map_err(|why| why.fault(&name))?;
    let (model, diagnostics) = import(&arguments.file, &text);
    report.add(diagnostics);
    report.source = Some(Source::of_file(name, text));
    let Some(mut model) = model else { return Ok(()) };
    let faults = Vec::from_iter(set_values(&mut model, &report.settings).into_iter().filter_map(Result::err));
    report.add(faults);
    report.stop_on_errors()?;
    match arguments.model {
        Some(path) => write_and_say(&path, Kind::Model, write_model(&model).into_bytes(), report),
        None if report.is_json() => {
            Err(Diagnostic::error(Code::File, "with `--json`, name the model's file with `-o`").into())
        }
        None => Ok(write!(report, "{}", write_model(&model))?),
    }
}
