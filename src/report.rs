//! Where a command's result and diagnostics go, and the exit status that follows from them.

use std::collections::BTreeMap;
use std::io::{self, BufWriter, ErrorKind, StdoutLock, Write};
use std::process::ExitCode;

use halfarrow_model::diagnostic::{Code, Diagnostic};
use halfarrow_model::{Place, locate};
use halfarrow_sim::rounded;
use halfarrow_workbench::compiled::Compiled;
use halfarrow_workbench::job::{Answer, Job, Readable, Tabular};
use serde::Serialize;

use crate::flags::FLAGS;
use crate::json::{Located, write_fields};
use crate::load::Source;
use crate::progress::with_progress;
use crate::render::render;

/// A command asks for a job and prints its answer, or else writes its own text or fields.
/// Diagnostics are printed when it ends, and any error among them makes the exit status 1.
pub struct Report {
    out: BufWriter<StdoutLock<'static>>,
    is_json: bool,
    has_fields: bool,
    diagnostics: Vec<Diagnostic>,
    /// The `--set` flags.
    pub(crate) settings: Vec<(String, String)>,
    pub(crate) source: Option<Source>,
    /// The paths that results were written to.
    pub(crate) written: Vec<String>,
}

pub type Outcome<T = ()> = Result<T, Stop>;

/// Why a command ended early. `?` makes one from diagnostics or from an error of the standard output.
pub enum Stop {
    /// These, and any that the report has already.
    Faults(Vec<Diagnostic>),
    Output(io::Error),
}

impl From<Vec<Diagnostic>> for Stop {
    fn from(diagnostics: Vec<Diagnostic>) -> Self {
        Self::Faults(diagnostics)
    }
}

impl From<Diagnostic> for Stop {
    fn from(diagnostic: Diagnostic) -> Self {
        Self::Faults(vec![diagnostic])
    }
}

impl From<io::Error> for Stop {
    fn from(error: io::Error) -> Self {
        Self::Output(error)
    }
}

impl Report {
    pub fn new(is_json: bool, settings: Vec<(String, String)>) -> Self {
        let out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
        let (diagnostics, written) = Default::default();
        Self { out, is_json, has_fields: false, diagnostics, settings, source: None, written }
    }

    pub fn is_json(&self) -> bool {
        self.is_json
    }

    pub fn add(&mut self, diagnostics: impl IntoIterator<Item = Diagnostic>) {
        self.diagnostics.extend(diagnostics);
    }

    /// Does the job, with a progress bar. JSON gets all that is needed to repeat a run, and people are told of a stop time
    /// that was chosen for them.
    pub fn ask<J: Job>(&mut self, model: &mut Compiled, job: &J) -> Outcome<J::Answer> {
        model.diagnostics = std::mem::take(&mut self.diagnostics);
        let outcome = with_progress(|watcher| model.ask(job, watcher));
        self.diagnostics = outcome.diagnostics;
        match outcome.settings {
            Some(settings) if self.is_json => {
                self.field("version", env!("CARGO_PKG_VERSION"))?;
                self.field("settings", settings)?;
            }
            Some(settings) if settings.is_stop_chosen => {
                let stop = rounded(settings.stop, 4);
                let _ = writeln!(io::stderr(), "note: no stop time was given, so {stop} s was chosen; --stop sets one");
            }
            _ => {}
        }
        outcome.answer.ok_or(Stop::Faults(Vec::new()))
    }

    /// As JSON, or else as text.
    pub fn print(&mut self, answer: impl Answer + Readable) -> Outcome {
        if self.is_json { self.print_record(answer) } else { Ok(self.out.write_all(answer.text(FLAGS).as_bytes())?) }
    }

    /// As JSON, or else as CSV.
    pub fn print_table(&mut self, answer: impl Answer + Tabular) -> Outcome {
        if self.is_json { self.print_record(answer) } else { Ok(answer.write_csv(&mut self.out, FLAGS)?) }
    }

    fn print_record(&mut self, answer: impl Answer) -> Outcome {
        let record = answer.into_record(FLAGS)?;
        Ok(write_fields(&mut self.out, &mut self.has_fields, &record)?)
    }

    /// Writes one key of the JSON object.
    pub fn field(&mut self, key: &str, value: impl Serialize) -> io::Result<()> {
        write_fields(&mut self.out, &mut self.has_fields, &BTreeMap::from([(key, value)]))
    }

    /// Stops the command if any error has been added.
    pub fn stop_on_errors(&self) -> Outcome {
        if self.has_errors() { Err(Stop::Faults(Vec::new())) } else { Ok(()) }
    }

    fn has_errors(&self) -> bool {
        self.diagnostics.iter().any(Diagnostic::is_error)
    }

    pub fn finish(mut self, outcome: Outcome) -> ExitCode {
        let mut written = Ok(());
        match outcome {
            Ok(()) => {}
            Err(Stop::Faults(diagnostics)) => self.add(diagnostics),
            Err(Stop::Output(error)) => written = Err(error),
        }
        let mut is_at_fault = self.has_errors();
        let mut diagnostics = std::mem::take(&mut self.diagnostics);
        let source = self.source.take();
        let mut places = vec![None; diagnostics.len()];
        if let Some(source) = &source {
            places = locate(&source.text, &diagnostics);
            source.disown_settings(&mut diagnostics, &mut places);
        }
        if self.is_json && written.is_ok() {
            written = self.close_json(&diagnostics, &places);
        }
        let mut text = if self.is_json { String::new() } else { render(&diagnostics, &places, source.as_ref()) };
        // A reader that has had enough, as `head` does, is no fault.
        if let Err(error) = written.and_then(|()| self.out.flush())
            && error.kind() != ErrorKind::BrokenPipe
        {
            let fault = Diagnostic::error(Code::File, format!("the result could not be written: {error}"));
            text += &render(&[fault], &[None], None);
            is_at_fault = true;
        }
        // If the standard error is closed too, the exit status is all that is left to speak with.
        let _ = anstream::stderr().write_all(text.as_bytes());
        ExitCode::from(u8::from(is_at_fault))
    }

    fn close_json(&mut self, diagnostics: &[Diagnostic], places: &[Option<Place>]) -> io::Result<()> {
        let located =
            diagnostics.iter().zip(places).map(|(diagnostic, place)| Located::new(diagnostic, place.as_ref()));
        let written = std::mem::take(&mut self.written);
        if !written.is_empty() {
            self.field("written", written)?;
        }
        self.field("diagnostics", located.collect::<Vec<_>>())?;
        writeln!(self.out, "\n}}")
    }
}

impl Write for Report {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.out.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}
