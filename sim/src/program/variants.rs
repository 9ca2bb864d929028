//! The other programs that a run of one model may need, each derived and compiled when it is first asked for.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use elsa::sync::FrozenMap;
use halfarrow_core::derive_like;
use halfarrow_core::graph::{Formula, Graph, Members, Mode, Named, ParameterId};
use halfarrow_core::system::RunSystem;
use halfarrow_model::diagnostic::{Code, Diagnostic};
use self_cell::self_cell;

use super::Program;
use super::outputs::default_outputs;
use crate::groups::Group;
use crate::{Failure, Measure};

/// The most expression nodes and compiled values in all the modes of one model, which take about 2 GB.
const MAX_NODES: usize = 12_000_000;

#[derive(Default)]
pub struct Variants {
    known: FrozenMap<Variant, Box<Result<OwnedProgram, Failure>>>,
    node_count: AtomicUsize,
    groups: OnceLock<Vec<(Members, OwnedProgram)>>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Variant {
    Mode(Mode),
    Sticking,
    /// These parameters are zero where the model's are not, or the reverse.
    Zeros(Vec<ParameterId>),
}

self_cell!(
    struct OwnedProgram {
        owner: (Graph, RunSystem),
        #[covariant]
        dependent: Program,
    }
);

impl Program<'_> {
    pub(crate) fn in_mode(&self, mode: &Mode) -> Result<&Program<'_>, Failure> {
        self.variant(Variant::Mode(mode.clone()), || Some(self.graph.clone()))
    }

    /// With modes for the laws that jump. `None` if it has no such law.
    pub(crate) fn with_sticking_laws(&self) -> Option<&Program<'_>> {
        self.variant(Variant::Sticking, || self.graph.with_sticking_laws()).ok()
    }

    /// For runs in which these parameters of the switches have become zero, or have ceased to be.
    pub(crate) fn with_zeros(&self, values: &[(ParameterId, f64)]) -> Result<&Program<'_>, Failure> {
        let ids = values.iter().map(|pair| pair.0).collect();
        self.variant(Variant::Zeros(ids), || Some(self.graph.with_values(values)))
    }

    /// The unconnected parts that have switches or events, if there are several.
    pub(crate) fn groups(&self) -> Option<Vec<Group<'_>>> {
        let groups = self.variants.groups.get_or_init(|| {
            let Self { graph, system, .. } = self;
            if graph.switched.len() + system.events.len() < 2 || !system.has_the_models_inputs() {
                return vec![];
            }
            let named = |(name, term)| Named { name, formula: Formula::Leaf(term) };
            let outputs = match &graph.outputs[..] {
                [] => default_outputs(graph, system).into_iter().map(named).collect(),
                asked => asked.to_vec(),
            };
            let compile = |(members, graph): (Members, Graph)| {
                let system = derive_like(system, &graph, None).ok()?;
                Some((members, self.compile_like(graph, system)))
            };
            graph.groups(&outputs).into_iter().map(compile).collect::<Option<_>>().unwrap_or_default()
        });
        (!groups.is_empty()).then(|| groups.iter().map(|(members, own)| (members, own.borrow_dependent())).collect())
    }

    /// With those of this program's measures whose outputs it has.
    fn compile_like(&self, graph: Graph, system: RunSystem) -> OwnedProgram {
        let is_read = |measure: &&Measure| graph.outputs.iter().any(|output| output.name == measure.output);
        let measures = Vec::from_iter(self.measures.iter().map(|pair| &pair.0).filter(is_read).cloned());
        OwnedProgram::new((graph, system), |(graph, system)| Program::measuring(graph, system, &measures))
    }

    fn variant(&self, key: Variant, graph: impl FnOnce() -> Option<Graph>) -> Result<&Program<'_>, Failure> {
        let Variants { known, node_count, .. } = &self.variants;
        let derive = |mode: Option<&Mode>| -> Result<OwnedProgram, Failure> {
            let graph = graph().ok_or_else(|| Diagnostic::error(Code::Singular, "no law has a jump"))?;
            let system = derive_like(self.system, &graph, mode).map_err(|mut faults| faults.remove(0))?;
            let owned = self.compile_like(graph, system);
            let Program { system, compiler, .. } = owned.borrow_dependent();
            node_count.fetch_add(system.arena.node_count() + compiler.slot_count(), Ordering::Relaxed);
            Ok(owned)
        };
        let outcome = match known.get(&key) {
            Some(outcome) => outcome,
            None if node_count.load(Ordering::Relaxed) > MAX_NODES => {
                let message =
                    format!("the switches have taken {} modes, and more would not fit in memory", known.len());
                let hint = "a `diode` or `switch` with a resistance needs no modes: use those for most of them";
                return Err(Diagnostic::error(Code::Limit, message).with_hint(hint).into());
            }
            None => {
                let outcome = derive(if let Variant::Mode(mode) = &key { Some(mode) } else { None });
                // A derivation that was interrupted says nothing about the model.
                match outcome {
                    Err(fault) if fault.code == Code::Limit => return Err(fault),
                    outcome => known.insert(key, Box::new(outcome)),
                }
            }
        };
        outcome.as_ref().map(OwnedProgram::borrow_dependent).map_err(Clone::clone)
    }
}
