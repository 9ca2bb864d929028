//! Causality assignment, one stroke at a time, with the rule that placed it.

use halfarrow_core::causality::{Assignment, Causality, Reason, is_inertial};
use halfarrow_core::graph::{BondId, ElementId, Graph};
use halfarrow_model::{CausalRule, Role};
use serde::{Deserialize, Serialize};

use super::{capitalised, described, numbered};

#[derive(Clone, Debug)]
pub struct StrokeStep {
    pub bond: BondId,
    /// The end that is given the effort.
    pub stroke: ElementId,
    /// Whose rule it is.
    pub element: ElementId,
    pub rule: StrokeRule,
    /// The earlier strokes that left no other way.
    pub because: Vec<BondId>,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum StrokeRule {
    Source,
    Integral,
    Derivative,
    Junction,
    Transformer,
    Gyrator,
    Choice,
}

/// Of a junction with more bonds, only so many are named as the cause.
const MAX_CAUSES: usize = 64;

pub fn stroke_steps(graph: &Graph, causality: &Causality) -> Vec<StrokeStep> {
    // By element: the bond that has decided its shared variable, or its other port.
    let mut deciders: Vec<Option<BondId>> = vec![None; graph.elements.len()];
    let mut steps = Vec::new();
    for &step in &causality.steps {
        let Some(stroke) = causality.strokes[step.bond.0] else { continue };
        let (rule, because, mut text) = reason(graph, step, stroke, deciders[step.element.0]);
        let far = graph[step.bond].other_end(step.element);
        if step.reason == Reason::Propagated || step.reason == Reason::Source {
            text += &consequence(graph, step.bond, far, stroke);
        }
        let given = |end: ElementId| if stroke == end { Role::Effort } else { Role::Flow };
        let is_refused = match graph[far].kind.causal_rule() {
            CausalRule::Fixed(imposed) => imposed == given(far),
            CausalRule::Junction(shared) => shared == given(far) && deciders[far.0].is_some(),
            CausalRule::Integral | CausalRule::Free | CausalRule::Transformer | CausalRule::Gyrator => false,
        };
        if is_refused {
            let variable = given(far).noun();
            text += &format!(" That is a conflict: the {variable} of `{}` is set already.", graph[far].name);
        }
        for end in [step.element, far] {
            let decides = graph[end].kind.shared().is_none_or(|shared| shared == given(end));
            deciders[end.0] = deciders[end.0].or(decides.then_some(step.bond));
        }
        steps.push(StrokeStep { bond: step.bond, stroke, element: step.element, rule, because, text });
    }
    steps
}

fn reason(
    graph: &Graph,
    step: Assignment,
    stroke: ElementId,
    decider: Option<BondId>,
) -> (StrokeRule, Vec<BondId>, String) {
    let id = step.element;
    let bond = numbered(graph, &[step.bond]);
    let subject = described(graph, id);
    let far = &graph[graph[step.bond].other_end(id)].name;
    let (gives, takes) = if stroke == id { ("flow", "effort") } else { ("effort", "flow") };
    let opening = capitalised(subject.clone());
    let (rule, text) = match (step.reason, graph[id].kind.causal_rule(), decider) {
        (Reason::Source, ..) if graph[id].kind.has_heat_port() => {
            (StrokeRule::Source, format!("{opening} gives off its loss as the flow on {bond}."))
        }
        (Reason::Source, ..) => {
            (StrokeRule::Source, format!("{opening} sets the {gives} on {bond}, as a source must."))
        }
        (Reason::IntegralStore | Reason::DependentStore, ..) if is_integral(graph, id, step.bond, stroke) => {
            let text = format!(
                "{opening} gets integral causality: it integrates the {takes} on {bond}, and sets the {gives}."
            );
            (StrokeRule::Integral, text)
        }
        (Reason::IntegralStore | Reason::DependentStore, ..) => {
            let text =
                format!("{opening} is tied to other stores or sources, so it gets derivative causality on {bond}.");
            (StrokeRule::Derivative, text)
        }
        (Reason::Free, ..) => {
            let text = format!("No rule decides {bond}, so this is a choice: {subject} sets its {gives}.");
            (StrokeRule::Choice, text + " Such a choice is the mark of an algebraic loop.")
        }
        (Reason::Propagated, CausalRule::Junction(_), Some(decider)) => {
            let from = numbered(graph, &[decider]);
            (
                StrokeRule::Junction,
                format!("{opening} has its {gives} from {from}, and passes it on by {bond} to `{far}`."),
            )
        }
        (Reason::Propagated, CausalRule::Junction(_), None) => {
            let text = format!("{opening} needs one bond to set its {takes}, and only {bond}, from `{far}`, is left.");
            let others = graph[id].ports.iter().copied().filter(|&other| other != step.bond);
            return (StrokeRule::Junction, others.take(MAX_CAUSES).collect(), text);
        }
        (Reason::Propagated, causal_rule, _) => {
            let from = numbered(graph, decider.as_slice());
            let (rule, given) = if causal_rule == CausalRule::Transformer {
                (StrokeRule::Transformer, gives)
            } else {
                (StrokeRule::Gyrator, takes)
            };
            (rule, format!("{opening} is given the {given} on {from}, so it sets the {gives} on {bond}."))
        }
    };
    (rule, decider.filter(|_| step.reason == Reason::Propagated).into_iter().collect(), text)
}

/// What a stroke that was placed from elsewhere means for a store.
fn consequence(graph: &Graph, bond: BondId, far: ElementId, stroke: ElementId) -> String {
    match is_integral(graph, far, bond, stroke) {
        _ if !graph[far].kind.is_store() => String::new(),
        true => format!(" That is integral causality for `{}`.", graph[far].name),
        false => format!(" That forces `{}` into derivative causality: it adds no state.", graph[far].name),
    }
}

/// Whether this stroke on a store's bond has it integrate.
pub(super) fn is_integral(graph: &Graph, store: ElementId, bond: BondId, stroke: ElementId) -> bool {
    let port = graph[store].ports.iter().position(|&port| port == bond).unwrap_or(0);
    is_inertial(graph, store, port) == (stroke == store)
}
