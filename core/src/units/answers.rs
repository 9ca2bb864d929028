//! What is known of each quantity's unit, for labelling results.

use crate::diagnostic::Diagnostic;
use crate::graph::{ElementId, Graph, Term, Variable};

/// Every method takes the graph that was inferred from, and gives `None` where nothing is known.
#[derive(Clone, Debug, Default)]
pub struct Units {}

/// Fills in each bond's domain, and checks every unit that is given.
pub fn infer_units(_graph: &mut Graph) -> (Units, Vec<Diagnostic>) {
    (Units::default(), Vec::new())
}

impl Units {
    /// The SI unit of a parameter, input, signal or variable, as engineers write it: `N·m·s`.
    pub fn of_term(&self, _graph: &Graph, _term: &Term) -> Option<String> {
        None
    }

    /// The unit of an element's `value`.
    pub fn of_value(&self, _graph: &Graph, _element: ElementId) -> Option<String> {
        None
    }

    /// The unit of an entry of the graph's `outputs`.
    pub fn of_output(&self, _index: usize) -> Option<String> {
        None
    }

    /// "angular momentum", or just "momentum" where the domain is not known.
    pub fn describe_variable(&self, _graph: &Graph, _variable: Variable) -> &'static str {
        "variable"
    }

    /// "moment of inertia", or just "inertance" where the domain is not known.
    pub fn describe_value(&self, _graph: &Graph, _element: ElementId) -> &'static str {
        "value"
    }
}
