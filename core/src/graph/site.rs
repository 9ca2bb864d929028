//! A place in the model, from which a diagnostic gets its path, its element and the words for where it is.

use halfarrow_model::diagnostic::{Code, Diagnostic, excerpt};
use halfarrow_model::text;
use halfarrow_model::text::Text;
use halfarrow_symbolic::normal_name;

use crate::components::Slot;

#[derive(Clone, Copy)]
pub(super) struct Site<'a> {
    /// A top-level key, or nothing for an output that the caller asked for.
    section: &'static str,
    pub name: &'a str,
    keys: [Option<&'a str>; 4],
}

impl<'a> Site<'a> {
    pub fn new(section: &'static str, name: &'a str) -> Self {
        Self { section, name, keys: [None; 4] }
    }

    pub fn output(text: &'a str) -> Self {
        Self::new("", text)
    }

    /// The site one level further in.
    pub fn key(mut self, key: &'a str) -> Self {
        self.keys[self.keys[..3].iter().flatten().count()] = Some(key);
        self
    }

    pub fn is_element(self) -> bool {
        self.section == "elements"
    }

    pub fn block_key(self) -> Option<&'a str> {
        self.keys[0].filter(|_| self.section == "signals")
    }

    /// `None` for what belongs to no instance, as an output does.
    pub fn slot(self) -> Option<Slot> {
        Some(match (self.section, self.keys[0]) {
            ("" | "simulation", _) => return None,
            ("events" | "assumptions", _) => Slot::Condition,
            ("elements", Some("law" | "energy" | "on" | "modes")) => Slot::Law,
            ("elements", Some("value" | "inverse")) | (_, None) => Slot::Value,
            _ => Slot::Other,
        })
    }

    pub fn error(self, code: Code, message: impl Into<Text>) -> Diagnostic {
        let diagnostic = Diagnostic::error(code, message);
        if self.section.is_empty() {
            return diagnostic;
        }
        let element = matches!(self.section, "elements" | "signals").then(|| normal_name(self.name));
        diagnostic.naming(element).at([self.section, self.name].into_iter().chain(self.keys.into_iter().flatten()))
    }

    /// An error that starts by saying where it is: "in the `law` of `valve`, …".
    pub fn error_within(self, code: Code, cause: impl AsRef<str>) -> Diagnostic {
        self.error(code, text![Text::place(format!("in {}, ", self.describe())), cause.as_ref()])
    }

    pub fn describe(self) -> String {
        let name = excerpt(self.name);
        let owner = match self.section {
            "elements" => format!("`{name}`"),
            "simulation" => return format!("the `{name}` of `simulation`"),
            "" => format!("the output `{name}`"),
            plural => format!("{} `{name}`", plural.trim_end_matches('s')),
        };
        match self.keys[0] {
            Some(key) => format!("the `{key}` of {owner}"),
            None => owner,
        }
    }
}
