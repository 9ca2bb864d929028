//! What is wrong with a model, and how to mend it.

use serde::Serialize;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Diagnostic {
    pub severity: Severity,
    pub code: Code,
    /// The real problem, in one sentence that stands alone.
    pub message: String,
    pub elements: Vec<String>,
    /// For a conflict, the bonds that lead from one culprit to another: `V1 → bus ← n ← V2`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub chain: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hint: Option<String>,
    /// The keys and indices that lead to the fault in the model file. If empty, it is at the first element.
    #[serde(skip)]
    pub path: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Severity {
    Error,
    Warning,
}

macro_rules! codes {
    ($($variant:ident $name:literal),* $(,)?) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
        #[non_exhaustive]
        pub enum Code { $(#[serde(rename = $name)] $variant),* }

        impl Code {
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name),* }
            }
        }
    };
}

codes! {
    Syntax "syntax",
    NewerFormat "newer-format",
    UnknownKey "unknown-key",
    UnknownName "unknown-name",
    DuplicateName "duplicate-name",
    ParameterCycle "parameter-cycle",
    PortCount "port-count",
    BondDirection "bond-direction",
    BondTurned "bond-turned",
    UnitMismatch "unit-mismatch",
    CausalConflict "causal-conflict",
    Singular "singular",
    MissingValue "missing-value",
    Nonlinear "nonlinear",
    InitialJump "initial-jump",
    NotFinite "not-finite",
    Chatter "chatter",
    NoSteadyState "no-steady-state",
    UnstableStep "unstable-step",
    OutOfRange "out-of-range",
    EnergyImbalance "energy-imbalance",
    ActiveResistor "active-resistor",
    Limit "limit",
    Unsupported "unsupported",
}

impl Diagnostic {
    pub fn error(code: Code, message: impl Into<String>) -> Self {
        let message = message.into();
        Self { severity: Severity::Error, code, message, elements: vec![], chain: None, hint: None, path: vec![] }
    }

    pub fn warning(code: Code, message: impl Into<String>) -> Self {
        Self { severity: Severity::Warning, ..Self::error(code, message) }
    }

    pub fn naming(mut self, elements: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.elements.extend(elements.into_iter().map(Into::into));
        self
    }

    pub fn at(mut self, path: impl IntoIterator<Item = impl ToString>) -> Self {
        self.path = path.into_iter().map(|part| part.to_string()).collect();
        self
    }

    pub fn with_hint(mut self, hint: impl Into<String>) -> Self {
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
