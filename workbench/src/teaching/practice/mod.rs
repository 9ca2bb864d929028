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
pub use graph::mark_graph;
use halfarrow_core::graph::{BondId, ElementId};
use halfarrow_model::diagnostic::Diagnostic;
use halfarrow_model::text::Text;
pub use strokes::mark_strokes;

const SWITCHED: &str = "the switches give the model other equations in each of its modes";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mark {
    pub verdict: Verdict,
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
    fn new(verdict: Verdict, text: impl Into<String>) -> Self {
        Self { verdict, text: text.into(), elements: Vec::new(), bonds: Vec::new() }
    }

    fn at(self, elements: impl IntoIterator<Item = ElementId>, bonds: impl IntoIterator<Item = BondId>) -> Self {
        Self { elements: elements.into_iter().collect(), bonds: bonds.into_iter().collect(), ..self }
    }

    fn unread(message: &str, hint: Option<&str>) -> Self {
        let hint = hint.map(|hint| format!("; {}", hint.trim_end_matches('.'))).unwrap_or_default();
        let end = if hint.is_empty() && message.ends_with('?') { "" } else { "." };
        Self::new(Verdict::Unmarked, format!("This cannot be marked: {message}{hint}{end}"))
    }

    /// The student's text was analysed as an output, which is no word for it here.
    fn refused(fault: &Diagnostic) -> Self {
        Self::unread(&fault.message.without_place().plain(), fault.hint.as_ref().map(Text::plain).as_deref())
    }
}
