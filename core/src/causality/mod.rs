//! Causal strokes, by the sequential procedure: sources, then stores, then resistors.
//!
//! Where the equations could be derived they have the last word on which stores are dependent, since in a loop of
//! junctions the procedure alone can find a false conflict or miss a true one.

mod matching;
mod propagation;

use halfarrow_model::CausalRule;
use halfarrow_symbolic::Tree;
use rustc_hash::FxHashSet;

use self::propagation::Strokes;
use crate::graph::{BondId, ElementId, Graph, Law, Role, Term, Variable};
use crate::system::{Origin, System};

#[derive(Clone, Debug, Default)]
pub struct Causality {
    /// For each bond, the end that is given the effort, which is where the stroke is drawn.
    pub strokes: Vec<Option<ElementId>>,
    /// The strokes in the order in which they were placed.
    pub steps: Vec<Assignment>,
    /// The stores that have a port in derivative causality.
    pub derivative: Vec<ElementId>,
    /// The elements whose causal rule is broken.
    pub conflicts: Vec<ElementId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Assignment {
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

/// The stroke that an element asks for on one of its bonds.
#[derive(Clone, Copy)]
struct Preference {
    step: Assignment,
    stroke: ElementId,
}

/// Works on any graph, half-drawn ones too.
pub fn assign_causality(graph: &Graph, system: Option<&System>) -> Causality {
    let preferences = preferences(graph, system);
    let mut strokes = place(graph, &preferences, system.is_some());
    if system.is_some() && !strokes.conflicts.is_empty() {
        // A controlled source can make a store dependent, or free it, for reasons that no stroke shows.
        let firm: [&dyn Fn(Reason) -> bool; 2] = [&|reason| reason != Reason::Free, &|reason| reason == Reason::Source];
        let found = firm.into_iter().find_map(|is_firm| {
            let fixed = preferences.iter().filter(|preference| is_firm(preference.step.reason));
            matching::complete(graph, fixed.map(|preference| (preference.step.bond, preference.stroke)))
        });
        if let Some(found) = found {
            let mended = preferences.iter().map(|&preference| Preference {
                stroke: found[preference.step.bond.0].unwrap_or(preference.stroke),
                ..preference
            });
            strokes = place(graph, &mended.collect::<Vec<_>>(), true);
        }
        strokes.conflicts.clear();
    }
    let is_derivative = |preference: &&Preference| match preference.step.reason {
        Reason::IntegralStore => system.is_none() && strokes.placed[preference.step.bond.0] != Some(preference.stroke),
        reason => reason == Reason::DependentStore,
    };
    let mut derivative: Vec<ElementId> =
        preferences.iter().filter(is_derivative).map(|preference| preference.step.element).collect();
    for elements in [&mut derivative, &mut strokes.conflicts] {
        elements.sort_unstable();
        elements.dedup();
    }
    Causality { strokes: strokes.placed, steps: strokes.steps, derivative, conflicts: strokes.conflicts }
}

fn place<'a>(graph: &'a Graph, preferences: &[Preference], are_stores_settled: bool) -> Strokes<'a> {
    let mut strokes = Strokes::new(graph);
    for &Preference { step, stroke } in preferences {
        let is_firm = step.reason == Reason::Source || (are_stores_settled && step.reason != Reason::Free);
        match strokes.placed[step.bond.0] {
            Some(placed) if is_firm && placed != stroke => strokes.conflicts.push(step.element),
            Some(_) => {}
            None if is_firm => strokes.place(step, stroke),
            None => strokes.place_either_way(step, stroke),
        }
    }
    strokes
}

/// At least one for each bond, in the order in which they are granted.
fn preferences(graph: &Graph, system: Option<&System>) -> Vec<Preference> {
    let dependent =
        system.into_iter().flat_map(|system| system.dependent_stores()).filter_map(|integral| match integral.origin {
            Origin::Store(variable) => Some((variable.element, variable.port)),
            _ => None,
        });
    let dependent: FxHashSet<(ElementId, usize)> = dependent.collect();
    let mode = system.and_then(|system| system.mode.as_ref());
    let mut preferences = Vec::new();
    for id in graph.element_ids() {
        let element = &graph[id];
        for (port, &bond) in element.ports.iter().enumerate() {
            let variable = |role| Term::Variable(Variable { element: id, role, port });
            let (order, reason, gives_effort) = match (element.kind.causal_rule(), &element.law) {
                (CausalRule::Integral, _) => {
                    let is_inertial = is_inertial(graph, id, port);
                    match dependent.contains(&(id, port)) {
                        false => (1, Reason::IntegralStore, !is_inertial),
                        true => (2, Reason::DependentStore, is_inertial),
                    }
                }
                _ if element.kind.has_heat_port() && port == 1 => (0, Reason::Source, false),
                (_, Law::Modes(_)) if let Some(mode) = mode.and_then(|mode| graph.element_mode(id, mode)) => {
                    let [reads_effort, reads_flow] = [Role::Effort, Role::Flow].map(|role| {
                        mode.laws.iter().flatten().flat_map(Tree::leaves).any(|term| *term == variable(role))
                    });
                    let gives_flow = mode.laws.iter().flatten().any(|side| *side == Tree::Leaf(variable(Role::Flow)));
                    (3, Reason::Free, reads_effort && !(reads_flow && gives_flow))
                }
                // A law is best used in the direction in which it is written.
                (_, Law::Equations(laws)) => {
                    let flow = Tree::Leaf(variable(Role::Flow));
                    (3, Reason::Free, !laws.iter().flatten().any(|side| *side == flow))
                }
                (CausalRule::Fixed(role), _) => (0, Reason::Source, role == Role::Effort),
                (CausalRule::Free, _) => (4, Reason::Free, true),
                (CausalRule::Junction(_) | CausalRule::Transformer | CausalRule::Gyrator, _) => {
                    (5, Reason::Free, graph[bond].from == id)
                }
            };
            let stroke = if gives_effort { graph[bond].other_end(id) } else { id };
            preferences.push((order, Preference { step: Assignment { bond, element: id, reason }, stroke }));
        }
    }
    preferences.sort_by_key(|&(order, _)| order);
    preferences.into_iter().map(|(_, preference)| preference).collect()
}

/// Whether a store's port holds a momentum, and not a displacement.
pub fn is_inertial(graph: &Graph, element: ElementId, port: usize) -> bool {
    let momentum = Term::Variable(Variable { element, role: Role::Momentum, port });
    match &graph[element].law {
        Law::Energy(energy) if graph[element].kind.is_multiport_store() => {
            energy.leaves().any(|term| *term == momentum)
        }
        _ => graph[element].kind.is_inertia(),
    }
}

/// What a junction or two-port asks of its strokes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Rule {
    /// Exactly one bond gives it the effort: a 0-junction, or a transformer.
    OneEffortIn,
    /// It gives the effort to exactly one bond: a 1-junction.
    OneEffortOut,
    /// Both bonds give it the effort, or neither does: a gyrator.
    Alike,
}

pub fn rule(graph: &Graph, id: ElementId) -> Option<Rule> {
    let is_complete = graph[id].ports.len() == 2 && !matches!(graph[id].law, Law::Equations(_));
    match graph[id].kind.causal_rule() {
        CausalRule::Junction(Role::Effort) => Some(Rule::OneEffortIn),
        CausalRule::Junction(_) => Some(Rule::OneEffortOut),
        CausalRule::Transformer => is_complete.then_some(Rule::OneEffortIn),
        CausalRule::Gyrator => is_complete.then_some(Rule::Alike),
        CausalRule::Fixed(_) | CausalRule::Integral | CausalRule::Free => None,
    }
}

impl Rule {
    /// Whether a bond with this stroke is the one that decides for the element `id`.
    pub fn is_strong(self, id: ElementId, stroke: ElementId) -> bool {
        (stroke == id) != (self == Self::OneEffortOut)
    }

    /// The stroke that makes `bond` strong, or weak, for the element `id`.
    fn stroke(self, graph: &Graph, id: ElementId, bond: BondId, is_strong: bool) -> ElementId {
        if self.is_strong(id, id) == is_strong { id } else { graph[bond].other_end(id) }
    }
}
