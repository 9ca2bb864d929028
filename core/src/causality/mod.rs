//! Causal strokes.

use crate::graph::{BondId, ElementId};

#[derive(Clone, Debug, Default)]
pub struct Causality {
    /// For each bond, the end that is given the effort, which is where the stroke is drawn.
    pub strokes: Vec<Option<ElementId>>,
    /// The strokes in the order in which they were placed.
    pub steps: Vec<Step>,
    /// The stores that have a port in derivative causality.
    pub derivative: Vec<ElementId>,
    /// The elements whose causal rule is broken.
    pub conflicts: Vec<ElementId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Step {
    pub bond: BondId,
    /// The element whose rule placed the stroke.
    pub element: ElementId,
    pub reason: Reason,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    Source,
    IntegralStore,
    DependentStore,
    /// A junction or two-port left no other way.
    Propagated,
    /// Nothing decided it, so it was chosen.
    Free,
}
