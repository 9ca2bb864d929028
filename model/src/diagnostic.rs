//! What is wrong with a model, and how to mend it.

use std::borrow::Cow;
use std::ops::Range;

use serde::{Deserialize, Serialize};

pub use crate::text::Spelling;
use crate::text::Text;

/// A stage stops recording faults past this many, so that a file of nonsense is refused quickly.
pub const MAX_DIAGNOSTICS: usize = 10_000;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Diagnostic {
    pub severity: Severity,
    pub code: Code,
    /// The real problem, in one sentence that stands alone.
    pub message: Text,
    pub elements: Vec<String>,
    /// For a conflict, the bonds that lead from one culprit to another: `V1 → bus ← n ← V2`.
    pub chain: Option<String>,
    pub hint: Option<Text>,
    /// The keys and indices that lead to the fault in the model file. If empty, it is at the first element.
    pub path: Vec<String>,
    pub span: Option<Span>,
}

/// A fault's exact bytes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Span {
    File(Range<usize>),
    /// Within the expression that `path` leads to.
    Text(Range<usize>),
    /// The last key of `path`, and not its value.
    Key,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Severity {
    Error,
    Warning,
}

macro_rules! codes {
    ($($variant:ident $name:literal),* $(,)?) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
        #[non_exhaustive]
        pub enum Code { $(#[serde(rename = $name)] $variant),* }

        impl Code {
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name),* }
            }
        }
    };
}

codes! {
    File "file",
    Syntax "syntax",
    NewerFormat "newer-format",
    UnknownKey "unknown-key",
    UnknownName "unknown-name",
    DuplicateName "duplicate-name",
    ParameterCycle "parameter-cycle",
    ComponentCycle "component-cycle",
    PortCount "port-count",
    LooseEnd "loose-end",
    NoGround "no-ground",
    DomainMismatch "domain-mismatch",
    BondDirection "bond-direction",
    BondTurned "bond-turned",
    UnitMismatch "unit-mismatch",
    AbsoluteZero "absolute-zero",
    CausalConflict "causal-conflict",
    Singular "singular",
    MissingValue "missing-value",
    Nonlinear "nonlinear",
    Approximate "approximate",
    InitialJump "initial-jump",
    NotFinite "not-finite",
    IllConditioned "ill-conditioned",
    InputRate "input-rate",
    Chatter "chatter",
    NoSteadyState "no-steady-state",
    UnstableStep "unstable-step",
    OutOfRange "out-of-range",
    EnergyImbalance "energy-imbalance",
    ActiveResistor "active-resistor",
    Different "different",
    Unidentifiable "unidentifiable",
    AtBound "at-bound",
    PoorFit "poor-fit",
    Infeasible "infeasible",
    Limit "limit",
    Unsupported "unsupported",
}

impl Diagnostic {
    pub fn error(code: Code, message: impl Into<Text>) -> Self {
        Self {
            severity: Severity::Error,
            code,
            message: message.into(),
            elements: Vec::new(),
            chain: None,
            hint: None,
            path: Vec::new(),
            span: None,
        }
    }

    pub fn warning(code: Code, message: impl Into<Text>) -> Self {
        Self { severity: Severity::Warning, ..Self::error(code, message) }
    }

    pub fn file_too_large() -> Self {
        Self::error(Code::Limit, "the file is past the limit of 256 MB").with_hint("check that it is a model file")
    }

    pub fn too_many_elements() -> Self {
        Self::error(Code::Limit, "the model is past the limit of 1,000,000 elements")
            .with_hint("split it, or lump some of its sections together")
    }

    pub fn naming(mut self, elements: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.elements.extend(elements.into_iter().map(Into::into));
        self
    }

    pub fn at(mut self, path: impl IntoIterator<Item = impl ToString>) -> Self {
        self.path = path.into_iter().map(|part| part.to_string()).collect();
        self
    }

    pub fn in_file(mut self, bytes: Range<usize>) -> Self {
        self.span = Some(Span::File(bytes));
        self
    }

    pub fn in_text(mut self, bytes: Range<usize>) -> Self {
        self.span = Some(Span::Text(bytes));
        self
    }

    pub fn at_key(mut self) -> Self {
        self.span = Some(Span::Key);
        self
    }

    pub fn with_hint(mut self, hint: impl Into<Text>) -> Self {
        self.hint = Some(hint.into());
        self
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}

/// Names as a sentence lists them: "`a`, `b` and `c`". A long list ends in a count.
pub fn listed(names: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    const MOST: usize = 8;
    let mut quoted: Vec<String> = names.into_iter().map(|name| format!("`{}`", name.as_ref())).collect();
    if quoted.len() > MOST {
        let rest = quoted.split_off(MOST - 1).len();
        quoted.push(format!("{rest} more"));
    }
    match quoted.split_last() {
        Some((last, others)) if !others.is_empty() => format!("{} and {last}", others.join(", ")),
        _ => quoted.concat(),
    }
}

/// The candidate that `written` is most likely a slip for, if any is close. Of equally close ones, the first.
pub fn nearest<'a>(written: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    const LONGEST: usize = 80;
    if written.len() > LONGEST {
        return None;
    }
    let written = written.trim().to_lowercase();
    let length = written.chars().count();
    // One letter is one edit from every other, so there only the letter case can be a slip.
    let most = if length < 2 { 0 } else { length.div_ceil(4).max(length / 3) };
    let close = candidates.into_iter().filter(|candidate| candidate.len() <= LONGEST).filter_map(|candidate| {
        let is_near = candidate.chars().count().abs_diff(length) <= most;
        let distance = is_near.then(|| strsim::osa_distance(&written, &candidate.to_lowercase()))?;
        (distance <= most).then_some((distance, candidate))
    });
    close.min_by_key(|&(distance, _)| distance).map(|(_, candidate)| candidate)
}

/// The end of a message that suggests a name, if there is one.
pub fn did_you_mean(meant: Option<&str>) -> String {
    meant.map(|meant| format!("; did you mean `{meant}`?")).unwrap_or_default()
}

/// The start of a user's text, short enough to quote on one line of a message.
pub fn excerpt(text: &str) -> Cow<'_, str> {
    const MOST: usize = 60;
    let end = text.char_indices().enumerate().find(|&(count, (_, character))| count == MOST || character.is_control());
    end.map_or(text.into(), |(_, (end, _))| format!("{}…", &text[..end]).into())
}
