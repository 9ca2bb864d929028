use std::fmt;

use halfarrow_core::diagnostic::{self, Code};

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
    /// The graph has no unique solution, as with two ideal sources in parallel.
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

/// One fault or warning, as the command line prints it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Diagnostic {
    /// Such as `causal-conflict`. The manual lists them.
    pub code: &'static str,
    /// The problem, in one sentence.
    pub message: String,
    /// How to mend it.
    pub hint: Option<String>,
    /// The elements at fault.
    pub elements: Vec<String>,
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
        let kind = match fault.code {
            Code::File => ErrorKind::File,
            Code::CausalConflict | Code::Singular => ErrorKind::IllPosed,
            Code::MissingValue => ErrorKind::MissingValue,
            Code::Nonlinear => ErrorKind::Nonlinear,
            Code::NotFinite | Code::Chatter | Code::NoSteadyState => ErrorKind::Run,
            Code::Limit => ErrorKind::Limit,
            Code::Unsupported | Code::NewerFormat => ErrorKind::Unsupported,
            _ => ErrorKind::Invalid,
        };
        Self { kind, diagnostics: vec![Diagnostic::of(fault)] }
    }
}

/// The value and the warnings. A stage that gives no value has said why.
pub fn sort<T>(value: Option<T>, diagnostics: Vec<diagnostic::Diagnostic>) -> Result<(T, Vec<Diagnostic>), Error> {
    let (errors, warnings): (Vec<_>, Vec<_>) = diagnostics.into_iter().partition(diagnostic::Diagnostic::is_error);
    let mut errors = errors.into_iter();
    let Some(mut error) = errors.next().map(Error::one) else {
        return Ok((value.expect("there is a value or an error"), warnings.into_iter().map(Diagnostic::of).collect()));
    };
    error.diagnostics.extend(errors.map(Diagnostic::of));
    Err(error)
}

impl Diagnostic {
    pub(crate) fn of(own: diagnostic::Diagnostic) -> Self {
        Self { code: own.code.name(), message: own.message, hint: own.hint, elements: own.elements }
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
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
