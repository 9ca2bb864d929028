//! The other programs that a run of one model may need, each derived and compiled when it is first asked for.

use std::sync::atomic::{AtomicUsize, Ordering};

use elsa::sync::FrozenMap;
use halfarrow_core::derive_like;
use halfarrow_core::graph::{Graph, Mode, ParameterId};
use halfarrow_core::system::RunSystem;
use halfarrow_model::diagnostic::{Code, Diagnostic};
use self_cell::self_cell;

use super::Program;
use crate::Failure;

/// The most expression nodes in all the modes of one model, which take about 2 GB.
const MAX_NODES: usize = 12_000_000;

#[derive(Default)]
pub struct Variants {
    known: FrozenMap<Variant, Box<Result<OwnedProgram, Failure>>>,
    node_count: AtomicUsize,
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

    fn variant(&self, key: Variant, graph: impl FnOnce() -> Option<Graph>) -> Result<&Program<'_>, Failure> {
        let Variants { known, node_count } = &self.variants;
        let derive = |mode: Option<&Mode>| -> Result<OwnedProgram, Failure> {
            let graph = graph().ok_or_else(|| Diagnostic::error(Code::Singular, "no law has a jump"))?;
            let system = derive_like(self.system, &graph, mode).map_err(|mut faults| faults.remove(0))?;
            node_count.fetch_add(system.arena.node_count(), Ordering::Relaxed);
            let measures = Vec::from_iter(self.measures.iter().map(|pair| pair.0.clone()));
            Ok(OwnedProgram::new((graph, system), |(graph, system)| Program::measuring(graph, system, &measures)))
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
