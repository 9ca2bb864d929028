use std::fmt;

use halfarrow_model::diagnostic::Code;
use halfarrow_model::{diagnostic, locate};

use super::fields::FIELDS;

/// Why there is no result.
#[derive(Clone, Debug, PartialEq)]
pub struct Error {
    kind: ErrorKind,
    diagnostics: Vec<Diagnostic>,
}

/// What kind of thing has to be mended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A file cannot be read or written.
    File,
    /// Something is written wrongly: a key, an expression, a unit, a name or a bond.
    Invalid,
    /// The graph has no unique and finite solution, as with two ideal sources in parallel.
    IllPosed,
    /// A number is needed, and a parameter or input has none.
    MissingValue,
    /// The result exists only for a linear model.
    Nonlinear,
    /// A run could not go on.
    Run,
    /// The work is past one of the limits on size.
    Limit,
    /// Halfarrow does not do this.
    Unsupported,
}

/// One fault or warning.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Diagnostic {
    /// Such as `causal-conflict`. The manual lists them.
    pub code: &'static str,
    /// The problem, in one sentence.
    pub message: String,
    /// How to mend it. It may name a request's field, or a method such as [`Model::set`](crate::Model::set).
    pub hint: Option<String>,
    /// The elements at fault.
    pub elements: Vec<String>,
    /// For a conflict, the bonds from one culprit to another: `V1 → bus ← V2`.
    pub chain: Option<String>,
    /// Counted from 1, in the text that the model was read from. A model that has been changed since has none.
    pub line: Option<usize>,
    /// The same, in characters.
    pub column: Option<usize>,
}

impl Error {
    /// That of the first fault.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// Every fault that was found. There is at least one.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }

    pub(crate) fn one(fault: diagnostic::Diagnostic) -> Self {
        Self::of(vec![fault], "")
    }

    /// `text` is the model's, or empty.
    pub(crate) fn of(faults: Vec<diagnostic::Diagnostic>, text: &str) -> Self {
        let kind = match faults[0].code {
            Code::File => ErrorKind::File,
            Code::CausalConflict | Code::Singular | Code::NotFinite => ErrorKind::IllPosed,
            Code::MissingValue => ErrorKind::MissingValue,
            Code::Nonlinear => ErrorKind::Nonlinear,
            Code::Chatter | Code::NoSteadyState => ErrorKind::Run,
            Code::Limit => ErrorKind::Limit,
            Code::Unsupported | Code::NewerFormat => ErrorKind::Unsupported,
            _ => ErrorKind::Invalid,
        };
        Self { kind, diagnostics: placed(faults, text) }
    }

    /// The model was sound, so it is the run that has come to a point with no solution.
    pub(crate) fn in_run(self) -> Self {
        Self { kind: if self.kind == ErrorKind::IllPosed { ErrorKind::Run } else { self.kind }, ..self }
    }
}

/// The value and the warnings. A stage that gives no value has said why.
pub fn sort<T>(
    value: Option<T>,
    diagnostics: Vec<diagnostic::Diagnostic>,
    text: &str,
) -> Result<(T, Vec<Diagnostic>), Error> {
    let (errors, warnings): (Vec<_>, Vec<_>) = diagnostics.into_iter().partition(diagnostic::Diagnostic::is_error);
    value
        .filter(|_| errors.is_empty())
        .map(|value| (value, placed(warnings, text)))
        .ok_or_else(|| Error::of(errors, text))
}

pub fn placed(diagnostics: Vec<diagnostic::Diagnostic>, text: &str) -> Vec<Diagnostic> {
    let places = locate(text, &diagnostics);
    let told = diagnostics.into_iter().zip(places).map(|(diagnostic, place)| {
        let diagnostic::Diagnostic { code, message, hint, elements, chain, .. } = diagnostic;
        let (line, column) = place.map(|place| (place.line, place.column)).unzip();
        let message = message.spelt(FIELDS);
        let hint = hint.map(|hint| hint.spelt(FIELDS));
        Diagnostic { code: code.name(), message, hint, elements, chain, line, column }
    });
    told.collect()
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.line.iter().try_for_each(|line| write!(formatter, "line {line}: "))?;
        write!(formatter, "{}: {}", self.code, self.message)?;
        self.hint.iter().try_for_each(|hint| write!(formatter, " ({hint})"))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&Vec::from_iter(self.diagnostics.iter().map(Diagnostic::to_string)).join("\n"))
    }
}

impl std::error::Error for Error {}
