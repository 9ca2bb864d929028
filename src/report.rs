//! Where a command's result and diagnostics go, and the exit status that follows from them.

use std::io::{self, BufWriter, ErrorKind, StdoutLock, Write};
use std::process::ExitCode;

use halfarrow_model::diagnostic::{Code, Diagnostic};
use halfarrow_model::{Place, locate};
use serde::Serialize;

use crate::load::Source;
use crate::render::render;

/// A command writes text for people to the report, which is a [`Write`], or with `--json` calls [`Report::field`].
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

#[derive(Serialize)]
struct Located<'a> {
    #[serde(flatten)]
    diagnostic: &'a Diagnostic,
    #[serde(skip_serializing_if = "Option::is_none")]
    line: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    column: Option<usize>,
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

    /// Those that it does not have yet.
    pub fn add_new(&mut self, diagnostics: impl IntoIterator<Item = Diagnostic>) {
        let new = Vec::from_iter(diagnostics.into_iter().filter(|diagnostic| !self.diagnostics.contains(diagnostic)));
        self.add(new);
    }

    /// Writes one key of the JSON object, at once, so that a large result is never held twice.
    pub fn field(&mut self, key: &str, value: impl Serialize) -> io::Result<()> {
        let opening = if std::mem::replace(&mut self.has_fields, true) { ',' } else { '{' };
        write!(self.out, "{opening}\n  \"{key}\": ")?;
        Ok(serde_json::to_writer(&mut self.out, &value)?)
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
        let located = diagnostics.iter().zip(places).map(|(diagnostic, place)| {
            let (line, column) = place.as_ref().map(|place| (place.line, place.column)).unzip();
            Located { diagnostic, line, column }
        });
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
