use std::io::Write;
use std::path::PathBuf;

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use halfarrow_draw::picture::Format;
use halfarrow_exchange::export::{Request, Target, export};
use halfarrow_exchange::saving::Kind;
use halfarrow_model::diagnostic::{Code, Diagnostic};
use halfarrow_sim::{Settings, parse_duration};

use crate::load::ModelArgument;
use crate::report::{Outcome, Report};
use crate::running::with_progress;
use crate::writing::{is_file, title, write_and_say};

/// Write the graph as a picture, the equations as a document, or the model as code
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
}

pub fn run(arguments: Arguments, report: &mut Report) -> Outcome {
    let model = arguments.model.load(report)?;
    report.stop_on_errors()?;
    if arguments.file.is_none() && (report.is_json() || matches!(arguments.to, Target::Png | Target::Pdf)) {
        return Err(Diagnostic::error(Code::File, "this export needs a file")
            .with_hint("name one with `-o FILE`")
            .into());
    }
    let settings = Settings::from_model(&model.simulation)?;
    let title = title(&model, report);
    let stem = arguments.file.as_deref().filter(|file| is_file(file)).and_then(|file| file.file_stem()?.to_str());
    let request = Request {
        title: &title,
        stem: stem.unwrap_or("bond_graph"),
        outputs: &model.outputs(&arguments.outputs),
        settings: &Settings { stop: arguments.stop.or(settings.stop), ..settings },
        has_numbers: arguments.number_bonds,
    };
    let named = arguments.file.as_deref().filter(|file| Format::of(file).is_some());
    if named.is_some_and(|file| {
        !file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(arguments.to.ending()))
    }) {
        let message = format!("the file's name has another format's ending, and not `.{}`", arguments.to.ending());
        report.add([Diagnostic::warning(Code::File, message)]);
    }
    let (bytes, diagnostics) = with_progress(|progress| export(&model, arguments.to, &request, progress));
    report.add(diagnostics);
    match (bytes, &arguments.file) {
        (Some(bytes), Some(file)) => write_and_say(file, Kind::Other, bytes, report),
        (Some(bytes), None) => Ok(report.write_all(&bytes)?),
        (None, _) => Ok(()),
    }
}

fn targets() -> impl TypedValueParser<Value = Target> {
    let names =
        PossibleValuesParser::new(Target::ALL.map(|target| PossibleValue::new(target.name()).help(target.title())));
    names.try_map(|name| {
        Target::ALL.into_iter().find(|target| target.name().eq_ignore_ascii_case(&name)).ok_or("no such format")
    })
}
