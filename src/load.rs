//! Reads the models and data files that a command is given.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use halfarrow_core::graph::set_values;
use halfarrow_exchange::files::{beside, data_file, gather_models, read_bytes, read_within_limit};
use halfarrow_model::data::decode;
use halfarrow_model::diagnostic::{Code, Diagnostic, did_you_mean, excerpt, nearest};
use halfarrow_model::text::OptionId;
use halfarrow_model::{Model, Place, examples, parse_model_leniently, text};
use halfarrow_workbench::assignment::Hidden;
use halfarrow_workbench::compiled::Compiled;
use halfarrow_workbench::jobs::candidates::Candidate;
use halfarrow_workbench::options::DataFile;

use crate::report::{Outcome, Report, Stop};

/// The argument that every command on a model has: `#[command(flatten)] model: ModelArgument`.
#[derive(clap::Args)]
pub struct ModelArgument {
    /// A model file, or the name of a built-in example
    model: PathBuf,
}

/// The text that diagnostics point into.
pub struct Source {
    /// The path as it was typed, or the example's name.
    pub name: String,
    pub text: String,
    pub is_file: bool,
    /// Where in the model each `--set` went, and the flag's own text.
    settings: Vec<(Vec<String>, String)>,
}

impl ModelArgument {
    pub fn load(&self, report: &mut Report) -> Outcome<Compiled> {
        compile(&self.model, report)
    }
}

/// The model with the `--set` flags applied. After an unknown key or a flag that names nothing, the report has an
/// error and the model is still given, so that a job can find the other faults before it stops.
pub fn load(path: &Path, report: &mut Report) -> Outcome<Model> {
    let mut source = read(path)?;
    let (mut model, diagnostics) = parse_model_leniently(&source.text);
    report.add(diagnostics);
    if let Some(model) = &mut model {
        model.files = beside(path);
        model.elaborate();
        let settings = report.settings.clone();
        for (outcome, (name, value)) in set_values(model, &settings).into_iter().zip(&settings) {
            match outcome {
                Ok(path) => source.settings.push((path, format!("{name}={value}"))),
                Err(diagnostic) => report.add([diagnostic]),
            }
        }
    }
    report.source = Some(source);
    model.ok_or(Stop::Faults(Vec::new()))
}

/// Nothing is derived until a job needs it.
pub fn compile(path: &Path, report: &mut Report) -> Outcome<Compiled> {
    let model = load(path, report)?;
    if model.assignment.as_ref().is_some_and(|it| it.is_graded && Hidden::of(it, |_| false).is_any()) {
        let fault = Diagnostic::error(Code::Unsupported, "this is a graded assignment, whose results stay hidden");
        return Err(fault.with_hint("answer it with `halfarrow edit`").into());
    }
    let title = model.title(Some(path));
    Ok(Compiled::new(model, title))
}

/// Each argument is a file, a folder or a pattern.
pub fn read_candidates(arguments: &[PathBuf], reference: &Path, report: &mut Report) -> Outcome<Vec<Candidate>> {
    let gathered = gather_models(arguments, reference)?;
    report.add(gathered.warning());
    Ok(gathered.models.iter().map(|path| read_candidate(path)).collect())
}

fn read_candidate(path: &Path) -> Candidate {
    Candidate { name: path.display().to_string(), text: read(path).map(|source| source.text), files: beside(path) }
}

pub fn read_data(path: &Path) -> Result<DataFile, Diagnostic> {
    let name = path.display().to_string();
    Ok(DataFile { bytes: read_bytes(data_file(path)).map_err(|why| why.fault(&name))?, name })
}

/// A file goes before an example of the same name.
fn read(path: &Path) -> Result<Source, Diagnostic> {
    let name = path.display().to_string();
    let example = examples::find(&name).filter(|example| !path.is_file() && name.len() == example.name.len());
    if let Some(example) = example {
        return Ok(Source { is_file: false, ..Source::of_file(name, example.text.into()) });
    }
    if halfarrow_exchange::import::is_foreign(path) && path.is_file() {
        let hint = format!("make one of it with `halfarrow import {name} -o MODEL.bg.json`");
        return Err(Diagnostic::error(Code::File, format!("`{name}` is another program's file, and not a model"))
            .with_hint(hint));
    }
    let bytes =
        read_within_limit(path).map_err(|error| unreadable(path, &error))?.ok_or_else(Diagnostic::file_too_large)?;
    Ok(Source::of_file(name, decode(&bytes).into_owned()))
}

fn unreadable(path: &Path, error: &io::Error) -> Diagnostic {
    let name = path.display().to_string();
    if path.is_dir() {
        return Diagnostic::error(Code::File, format!("`{name}` is a folder")).with_hint("name the model file in it");
    }
    if error.kind() != ErrorKind::NotFound {
        return Diagnostic::error(Code::File, format!("`{name}` cannot be read: {error}"));
    }
    let completed = format!("{name}.bg.json");
    let example = || nearest(name.trim_end_matches(".bg.json"), examples::all().iter().map(|example| example.name));
    let meant = Path::new(&completed).is_file().then_some(completed.as_str()).or_else(example);
    Diagnostic::error(Code::File, format!("there is no file or example `{name}`{}", did_you_mean(meant)))
        .with_hint("`halfarrow examples` lists the built-in models")
}

impl Source {
    pub fn of_file(name: String, text: String) -> Self {
        Self { name, text, is_file: true, settings: Vec::new() }
    }

    /// A fault in a value that a flag gave is not at the value that the file has.
    pub fn disown_settings(&self, diagnostics: &mut [Diagnostic], places: &mut [Option<Place>]) {
        for (diagnostic, place) in diagnostics.iter_mut().zip(places) {
            if let Some((_, flag)) = self.settings.iter().rfind(|(path, _)| diagnostic.path.starts_with(path)) {
                diagnostic.message = text!["with ", OptionId::Set.with(excerpt(flag)), ": ", &diagnostic.message];
                *place = None;
            }
        }
    }
}
