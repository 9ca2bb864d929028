//! Marks a student's answers. A wrong one is told where it fails, and never the answer.

mod difference;
mod equations;
mod function;
mod graph;
mod notation;
mod strokes;

#[cfg(test)]
pub use difference::are_equal;
pub use equations::mark_equations;
pub use function::mark_transfer_function;
pub use graph::{in_reference_terms, mark_graph};
use halfarrow_core::graph::{BondId, ElementId};
use halfarrow_model::diagnostic::Diagnostic;
use halfarrow_model::text::Text;
pub use notation::{Vocabulary, equations_in, has_rate};
pub use strokes::mark_strokes;

const UNREAD: &str = "This cannot be marked: ";
const SWITCHED: &str = "the switches give the model other equations in each of its modes";

#[derive(Clone, Debug, PartialEq)]
pub struct Mark {
    pub verdict: Verdict,
    /// The part of the marks that it earns, from 0 to 1.
    pub credit: f64,
    pub text: String,
    /// Where on the graph to look.
    pub elements: Vec<ElementId>,
    pub bonds: Vec<BondId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    Right,
    /// Nothing is wrong so far.
    Unfinished,
    /// The answer cannot be read, or the question has none that could be typed.
    Unmarked,
    Wrong,
}

impl Mark {
    pub(crate) fn new(verdict: Verdict, text: impl Into<String>) -> Self {
        let credit = f64::from(verdict == Verdict::Right);
        Self { verdict, credit, text: text.into(), elements: Vec::new(), bonds: Vec::new() }
    }

    pub(crate) fn worth(self, credit: f64) -> Self {
        Self { credit, ..self }
    }

    fn at(self, elements: impl IntoIterator<Item = ElementId>, bonds: impl IntoIterator<Item = BondId>) -> Self {
        Self { elements: elements.into_iter().collect(), bonds: bonds.into_iter().collect(), ..self }
    }

    pub(crate) fn unread(message: &str, hint: Option<&str>) -> Self {
        let hint = hint.map(|hint| format!("; {}", hint.trim_end_matches('.'))).unwrap_or_default();
        let end = if hint.is_empty() && message.ends_with('?') { "" } else { "." };
        Self::new(Verdict::Unmarked, format!("{UNREAD}{message}{hint}{end}"))
    }

    /// Why an answer is unmarked, as a clause.
    pub(crate) fn cause(&self) -> String {
        self.text.trim_start_matches(UNREAD).trim_end_matches('.').into()
    }

    /// The student's text was analysed as an output, which is no word for it here. A hint that shows the keys of a file is
    /// of no use to one who types an answer.
    pub(crate) fn refused(fault: &Diagnostic) -> Self {
        let hint = fault.hint.as_ref().map(Text::plain).filter(|hint| !hint.contains(['"', '{']));
        Self::unread(&fault.message.without_place().plain(), hint.as_deref())
    }
}
