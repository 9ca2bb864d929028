use std::io::Write;
use std::path::PathBuf;

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use halfarrow_draw::picture::Format;
use halfarrow_exchange::export::Target;
use halfarrow_exchange::saving::Kind;
use halfarrow_model::diagnostic::{Code, Diagnostic};
use halfarrow_sim::parse_duration;
use halfarrow_workbench::jobs::export::Export;
use halfarrow_workbench::options::RunOptions;

use crate::load::ModelArgument;
use crate::report::{Outcome, Report};
use crate::writing::{is_file, write_and_say};

/// Write the graph or the schematic as a picture, the equations as a document, or the model as code
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  halfarrow export dc-motor --to pdf -o motor.pdf\n  \
                        halfarrow export dc-motor --to python -o motor.py --set Ra=2 --stop 5")]
pub struct Arguments {
    #[command(flatten)]
    model: ModelArgument,
    /// The format
    #[arg(long, value_name = "FORMAT", value_parser = targets(), ignore_case = true)]
    to: Target,
    /// The file to write [default: the standard output]
    #[arg(short = 'o', long = "out", value_name = "FILE")]
    file: Option<PathBuf>,
    /// A variable, a signal or an expression of them; may be repeated [default: the model's outputs]
    #[arg(long = "output", value_name = "Y", allow_hyphen_values = true)]
    outputs: Vec<String>,
    /// When the code's run stops [default: the model's]
    #[arg(long, value_name = "T", value_parser = parse_duration, allow_hyphen_values = true)]
    stop: Option<f64>,
    /// Number the bonds in a picture of the graph
    #[arg(long)]
    number_bonds: bool,
    /// Draw the schematic in place of the graph, as svg, png, pdf or tikz
    #[arg(long, conflicts_with_all = ["number_bonds", "mode"])]
    schematic: bool,
    /// The mode of the ideal switches, such as S=on,D=off [default: the first that a run takes]
    #[arg(long, value_name = "SWITCH=MODE,…")]
    mode: Option<String>,
}

pub fn run(
    Arguments { model, to, file, outputs, stop, number_bonds, schematic, mode }: Arguments,
    report: &mut Report,
) -> Outcome {
    let mut model = model.load(report)?;
    report.stop_on_errors()?;
    if file.is_none() && (report.is_json() || matches!(to, Target::Png | Target::Pdf)) {
        let fault = Diagnostic::error(Code::File, "this export needs a file");
        return Err(fault.with_hint("name one with `-o FILE`").into());
    }
    let ending = file.as_deref().filter(|file| Format::of(file).is_some()).and_then(|file| file.extension());
    if ending.is_some_and(|ending| !ending.eq_ignore_ascii_case(to.ending())) {
        let message = format!("the file's name has another format's ending, and not `.{}`", to.ending());
        report.add([Diagnostic::warning(Code::File, message)]);
    }
    let stem = file.as_deref().filter(|file| is_file(file)).and_then(|file| file.file_stem()?.to_str());
    let run = RunOptions { stop, ..RunOptions::default() };
    let job = Export { to, stem: stem.map(String::from), outputs, run, numbers_bonds: number_bonds, schematic, mode };
    let bytes = report.ask(&mut model, &job)?.bytes;
    match file {
        Some(file) => write_and_say(&file, Kind::Other, bytes, report),
        None => Ok(report.write_all(&bytes)?),
    }
}

fn targets() -> impl TypedValueParser<Value = Target> {
    let names =
        PossibleValuesParser::new(Target::ALL.map(|target| PossibleValue::new(target.name()).help(target.title())));
    names.try_map(|name| {
        Target::ALL.into_iter().find(|target| target.name().eq_ignore_ascii_case(&name)).ok_or("no such format")
    })
}
