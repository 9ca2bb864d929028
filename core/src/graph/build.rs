//! From a [`Model`] to a [`Graph`], with every fault that can be seen without deriving equations.

use std::cell::Cell;

use halfarrow_model::diagnostic::{Code, Diagnostic, MAX_DIAGNOSTICS};
use halfarrow_model::{MAX_ELEMENTS, Memory};
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::parameters::Declaration;
use super::parsed::ParsedTexts;
use super::site::Site;
use super::*;
use crate::components::expand;
use crate::stack::on_deep_stack;

/// The graph has every element and signal of the flat model, at the same index, and every bond that joins two elements.
/// Whatever could not be read is left out of it, and has an error.
pub fn build_graph(model: &Model, outputs: &[String]) -> (Graph, Vec<Diagnostic>) {
    on_deep_stack(|| {
        let (mut graph, mut diagnostics) = expand_and_build(model);
        let faults = model.schematic_faults();
        if !faults.is_empty() {
            // The graph's own words for the same faults name junctions that the user never drew.
            diagnostics.retain(|fault| !matches!(fault.code, Code::PortCount | Code::BondDirection));
            diagnostics.splice(..0, faults);
        }
        diagnostics.extend(graph.read_outputs(outputs));
        (graph, diagnostics)
    })
}

fn expand_and_build(model: &Model) -> (Graph, Vec<Diagnostic>) {
    if model.elements.len() > MAX_ELEMENTS {
        return (Graph::default(), vec![Diagnostic::too_many_elements()]);
    }
    let Some((expansion, faults)) = expand(model) else { return build(model, None, Vec::new()) };
    if faults.iter().any(|fault| fault.code == Code::Limit) {
        return (Graph::default(), faults);
    }
    let (mut graph, mut diagnostics) = build(&expansion.model, Some(&expansion), faults);
    diagnostics.iter_mut().for_each(|diagnostic| expansion.relocate(diagnostic));
    graph.edit().expansion = Some(Arc::new(expansion));
    (graph, diagnostics)
}

fn build(model: &Model, expansion: Option<&Expansion>, faults: Vec<Diagnostic>) -> (Graph, Vec<Diagnostic>) {
    let mut builder = Builder::new(model, expansion, faults);
    builder.declare_elements();
    builder.wire();
    builder.declare_values();
    builder.find_port_states();
    builder.read_parameters_and_inputs();
    builder.read_declared_units();
    builder.read_laws();
    builder.read_signals();
    builder.read_events();
    builder.check_default_outputs();
    builder.finish()
}

pub(super) struct Builder<'a> {
    pub model: &'a Model,
    /// Where the model is one that was written out, and so has dots in its names.
    pub expansion: Option<&'a Expansion>,
    pub graph: GraphData,
    pub diagnostics: Vec<Diagnostic>,
    pub names: Names,
    pub parsed: ParsedTexts,
    /// By parameter.
    pub declarations: Vec<Declaration<'a>>,
    /// By signal and key: the numbers in blocks that are parameters.
    pub block_numbers: IndexMap<(&'a str, &'static str), ParameterId>,
    /// Suggesting a name looks at all names, so many faults in a large model would take quadratic time.
    pub comparisons_left: Cell<usize>,
}

/// All that it takes, beside the graph, to resolve the names in an expression.
#[derive(Clone, Debug, Default)]
pub(super) struct Names {
    /// Parameters, inputs and signals, which share one namespace.
    pub values: IndexMap<String, Term, FxBuildHasher>,
    /// What may stand before a dot.
    pub owners: IndexMap<String, Owner, FxBuildHasher>,
    /// By element: whether it has the bonds that it needs. No formula in the graph reads one that has not.
    pub is_wired: Vec<bool>,
    /// By element: how many laws the file gives it.
    pub law_counts: Vec<usize>,
    /// For each port of an `IC`, whether it holds a displacement or a momentum, where its energy makes that clear.
    pub port_states: IndexMap<ElementId, Vec<Option<Role>>, FxBuildHasher>,
    /// By signal: what it keeps of the past. This is known even of a block that cannot be read.
    pub memories: Vec<Memory>,
    /// The model's own outputs whose faults are reported already.
    pub faulty_outputs: Vec<String>,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Owner {
    Element(ElementId),
    Bond(BondId),
    /// A named bond that is not in the graph, because of a fault that is reported.
    LostBond,
}

impl<'a> Builder<'a> {
    pub fn new(model: &'a Model, expansion: Option<&'a Expansion>, diagnostics: Vec<Diagnostic>) -> Self {
        Self {
            model,
            expansion,
            graph: GraphData::default(),
            diagnostics,
            names: Names::default(),
            parsed: ParsedTexts::default(),
            declarations: Vec::new(),
            block_numbers: IndexMap::new(),
            comparisons_left: Cell::new(2_000_000),
        }
    }

    pub fn finish(self) -> (Graph, Vec<Diagnostic>) {
        (Graph::new(GraphData { names: Some(Arc::new(self.names)), ..self.graph }), self.diagnostics)
    }

    pub fn report(&mut self, diagnostic: Diagnostic) {
        // Warnings must never crowd out the error that says the graph is incomplete.
        let most = if diagnostic.is_error() { MAX_DIAGNOSTICS } else { MAX_DIAGNOSTICS / 2 };
        if self.diagnostics.len() < most {
            self.diagnostics.push(diagnostic);
        }
    }

    /// An element as the file has it, and its place there.
    pub fn written(&self, id: ElementId) -> (Site<'a>, &'a halfarrow_model::Element) {
        let (name, element) = self.model.elements.get_index(id.0).expect("ids are the model's indices");
        (Site::new("elements", name), element)
    }
}
