//! The hand methods step by step, and the marking of a student's own answers.

mod construction;
#[cfg(test)]
mod construction_tests;
mod derivation;
mod exercises;
mod practice;
mod strokes;
#[cfg(test)]
mod tests;

pub use construction::{ConstructionStep, construction_steps};
pub use derivation::{Derivation, DerivationStep, derivations};
pub use exercises::{Level, Subject, exercise};
use halfarrow_core::graph::{ElementId, Graph};
pub use practice::{
    Mark, Verdict, Vocabulary, equations_in, has_rate, in_reference_terms, mark_equations, mark_graph, mark_strokes,
    mark_transfer_function,
};
pub use strokes::{StrokeRule, StrokeStep, stroke_steps};

/// "the 1-junction `shaft`"
fn described(graph: &Graph, id: ElementId) -> String {
    let noun = graph.noun(id);
    format!("the {noun} `{}`", graph[id].name)
}

fn capitalised(text: String) -> String {
    text.strip_prefix("the ").map(|rest| format!("The {rest}")).unwrap_or(text)
}

/// "bond 3", or "bonds 3, 4 and 7".
fn numbered(graph: &Graph, bonds: &[halfarrow_core::graph::BondId]) -> String {
    let numbers = halfarrow_model::diagnostic::listed(bonds.iter().map(|&bond| graph[bond].number.to_string()));
    format!("bond{} {}", if bonds.len() == 1 { "" } else { "s" }, numbers.replace('`', ""))
}
