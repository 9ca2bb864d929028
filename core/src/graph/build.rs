//! From a [`Model`] to a [`Graph`], with every fault that can be seen without deriving equations.

use std::cell::Cell;

use halfarrow_symbolic::normal_name;
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::parameters::Declaration;
use super::resolve::Scope;
use super::site::Site;
use super::*;
use crate::components::expand;
use crate::diagnostic::{Code, Diagnostic, MAX_DIAGNOSTICS};
use crate::model::MAX_ELEMENTS;
use crate::stack::on_deep_stack;

/// The graph has every element and signal of the flat model, at the same index, and every bond that joins two elements.
/// Whatever could not be read is left out of it, and has an error.
pub fn build_graph(model: &Model, outputs: &[String]) -> (Graph, Vec<Diagnostic>) {
    on_deep_stack(|| expand_and_build(model, outputs))
}

fn expand_and_build(model: &Model, outputs: &[String]) -> (Graph, Vec<Diagnostic>) {
    if model.elements.len() > MAX_ELEMENTS {
        return (Graph::default(), vec![Diagnostic::too_many_elements()]);
    }
    let Some((expansion, faults)) = expand(model) else { return build(model, None, Vec::new(), outputs) };
    if faults.iter().any(|fault| fault.code == Code::Limit) {
        return (Graph::default(), faults);
    }
    let (mut graph, mut diagnostics) = build(&expansion.model, Some(&expansion), faults, outputs);
    diagnostics.iter_mut().for_each(|diagnostic| expansion.relocate(diagnostic));
    graph.expansion = Some(Arc::new(expansion));
    (graph, diagnostics)
}

fn build(
    model: &Model,
    expansion: Option<&Expansion>,
    faults: Vec<Diagnostic>,
    outputs: &[String],
) -> (Graph, Vec<Diagnostic>) {
    let mut builder = Builder {
        model,
        expansion,
        graph: Graph::default(),
        diagnostics: faults,
        values: IndexMap::default(),
        owners: IndexMap::default(),
        declarations: Vec::new(),
        is_wired: Vec::new(),
        port_states: IndexMap::default(),
        comparisons_left: Cell::new(2_000_000),
    };
    builder.declare_elements();
    builder.wire();
    builder.declare_values();
    builder.find_port_states();
    builder.read_parameters_and_inputs();
    builder.read_laws();
    builder.read_signals();
    builder.read_events();
    builder.read_outputs(outputs);
    (builder.graph, builder.diagnostics)
}

pub(super) struct Builder<'a> {
    pub model: &'a Model,
    /// Where the model is one that was written out, and so has dots in its names.
    pub expansion: Option<&'a Expansion>,
    pub graph: Graph,
    pub diagnostics: Vec<Diagnostic>,
    /// Parameters, inputs and signals, which share one namespace.
    pub values: IndexMap<String, Term, FxBuildHasher>,
    /// What may stand before a dot.
    pub owners: IndexMap<String, Owner, FxBuildHasher>,
    /// By parameter.
    pub declarations: Vec<Declaration<'a>>,
    /// By element: whether it has the bonds that it needs. No formula in the graph reads one that has not.
    pub is_wired: Vec<bool>,
    /// For each port of an `IC`, whether it holds a displacement or a momentum, where its energy makes that clear.
    pub port_states: IndexMap<ElementId, Vec<Option<Role>>, FxBuildHasher>,
    /// Suggesting a name looks at all names, so many faults in a large model would take quadratic time.
    pub comparisons_left: Cell<usize>,
}

#[derive(Clone, Copy)]
pub(super) enum Owner {
    Element(ElementId),
    Bond(BondId),
    /// A named bond that is not in the graph, because of a fault that is reported.
    LostBond,
}

impl<'a> Builder<'a> {
    pub fn report(&mut self, diagnostic: Diagnostic) {
        // Warnings must never crowd out the error that says the graph is incomplete.
        let most = if diagnostic.is_error() { MAX_DIAGNOSTICS } else { MAX_DIAGNOSTICS / 2 };
        if self.diagnostics.len() < most {
            self.diagnostics.push(diagnostic);
        }
    }

    /// An element as the file has it, and its place there.
    pub fn written(&self, id: ElementId) -> (Site<'a>, &'a crate::model::Element) {
        let (name, element) = self.model.elements.get_index(id.0).expect("ids are the model's indices");
        (Site::new("elements", name), element)
    }

    fn read_outputs(&mut self, outputs: &[String]) {
        let defaults = &self.model.simulation.outputs;
        let mut faulty = Vec::new();
        for (index, text) in defaults.iter().enumerate() {
            let index = index.to_string();
            if self.formula(text, Site::new("simulation", "outputs").key(&index), Scope::Anything).is_none() {
                faulty.push(normal_name(text));
            }
        }
        for text in outputs.iter().filter(|text| !faulty.contains(&normal_name(text))) {
            if let Some(formula) = self.formula(text, Site::output(text), Scope::Anything) {
                self.graph.outputs.push(Named { name: text.clone(), formula });
            }
        }
    }
}
