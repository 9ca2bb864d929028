//! Marks causal strokes by the elements' rules, so that any valid assignment passes.

use halfarrow_core::causality::{Causality, Rule, rule};
use halfarrow_core::graph::{BondId, ElementId, Graph};
use halfarrow_core::system::{Origin, System};
use halfarrow_model::diagnostic::listed;
use halfarrow_model::{CausalRule, Role};
use halfarrow_symbolic::Expr;

use super::difference::redundant;
use super::{Mark, Verdict};
use crate::teaching::strokes::is_integral;
use crate::teaching::{capitalised, described, numbered};

/// `strokes` are by bond: the end that is given the effort. A broken rule is reported before all are placed.
/// Short of a valid assignment, a right stroke earns its share of the credit and a wrong one loses it, since a guess is right
/// half of the time.
pub fn mark_strokes(graph: &Graph, system: &System, known: &Causality, strokes: &[Option<ElementId>]) -> Mark {
    let mark = judge(graph, system, known, strokes);
    if mark.verdict == Verdict::Right {
        return mark;
    }
    let count = strokes.len() as f64;
    let agreement = |pair: (&Option<ElementId>, _)| pair.0.map_or(0.0, |_| if pair.0 == pair.1 { 1.0 } else { -1.0 });
    // It may be one stroke from another valid assignment.
    let is_mended_at = |&bond: &BondId| {
        let mut mended = strokes.to_vec();
        mended[bond.0] = strokes[bond.0].map(|end| graph[bond].other_end(end));
        judge(graph, system, known, &mended).credit == 1.0
    };
    let nearest = if mark.bonds.iter().any(is_mended_at) { count - 2.0 } else { 0.0 };
    mark.worth(strokes.iter().zip(&known.strokes).map(agreement).sum::<f64>().max(nearest) / count)
}

fn judge(graph: &Graph, system: &System, known: &Causality, strokes: &[Option<ElementId>]) -> Mark {
    let open = Vec::from_iter(graph.bond_ids().filter(|bond| strokes[bond.0].is_none()));
    // Controlled sources can tie stores in ways that no strokes show, and then the equations' own break a rule.
    let is_known = strokes == known.strokes;
    let mut ids = Vec::from_iter(graph.element_ids().filter(|_| !is_known));
    ids.sort_by_key(|&id| !graph[id].kind.is_source());
    if let Some(mark) = ids.into_iter().find_map(|id| broken_rule(graph, id, strokes)) {
        return mark;
    }
    if !open.is_empty() {
        let verb = if open.len() == 1 { "has" } else { "have" };
        let text = format!("No rule is broken so far, but {} {verb} no stroke yet.", numbered(graph, &open));
        return Mark::new(Verdict::Unfinished, text).at([], open);
    }
    let given = integrating(graph, system, strokes);
    let expected = integrating(graph, system, &known.strokes);
    let is_tied = |stores: &[(ElementId, Expr)]| {
        redundant(&mut system.arena.clone(), system, &Vec::from_iter(stores.iter().map(|store| store.1)))
    };
    let tied = is_tied(&given);
    if !tied.is_empty() && (given.len() > expected.len() || is_tied(&expected).is_empty()) {
        let stores = Vec::from_iter(tied.into_iter().map(|index| given[index].0));
        let text = format!(
            "Each junction's rule holds, but not all of {} can integrate: around the loop of junctions, they are tied.",
            listed(stores.iter().map(|&id| &graph[id].name))
        );
        return Mark::new(Verdict::Wrong, text).at(stores, []);
    }
    if given.len() >= expected.len() {
        return Mark::new(Verdict::Right, "The causality is right.");
    }
    let missed = Vec::from_iter(expected.iter().filter(|store| !given.contains(store)).map(|store| store.0));
    let text = format!(
        "The causality is valid, but it has derivative causality that nothing forces, and so gives no state equations. \
         Look again at {}.",
        listed(missed.iter().map(|&id| &graph[id].name))
    );
    Mark::new(Verdict::Right, text).at(missed, []).worth(0.75)
}

/// The stores' ports in integral causality, each with its displacement or momentum in terms of the states.
fn integrating(graph: &Graph, system: &System, strokes: &[Option<ElementId>]) -> Vec<(ElementId, Expr)> {
    let ports = system.integrals.iter().filter_map(|integral| {
        let Origin::Store(variable) = integral.origin else { return None };
        let bond = graph[variable.element].ports[variable.port];
        is_integral(graph, variable.element, bond, strokes[bond.0]?).then_some((variable.element, integral.value))
    });
    ports.collect()
}

fn broken_rule(graph: &Graph, id: ElementId, strokes: &[Option<ElementId>]) -> Option<Mark> {
    let element = &graph[id];
    let subject = capitalised(described(graph, id));
    let wrong = |text: String, bonds: &[BondId]| Some(Mark::new(Verdict::Wrong, text).at([id], bonds.iter().copied()));
    let is_at_element = |bond: &BondId| strokes[bond.0] == Some(id);
    let is_away = |bond: &BondId| strokes[bond.0].is_some_and(|end| end != id);
    let ports = &element.ports[..];
    let last = element.ports.last()?;
    match element.kind.imposed() {
        Some(Role::Effort) if is_at_element(last) => {
            return wrong(
                format!("{subject} sets the effort, so it cannot be given one: its stroke goes at the far end."),
                ports,
            );
        }
        Some(Role::Flow) if is_away(last) => {
            return wrong(
                format!("{subject} sets the flow and is given the effort: its stroke goes at its own end."),
                ports,
            );
        }
        None if element.kind.has_heat_port() && is_away(last) => {
            return wrong(
                format!("{subject} sets the heat flow on its thermal bond, so that stroke goes at its own end."),
                &[*last],
            );
        }
        _ => {}
    }
    let rule = rule(graph, id)?;
    let placed = Vec::from_iter(ports.iter().filter_map(|&bond| Some((bond, strokes[bond.0]?))));
    let strong = Vec::from_iter(placed.iter().filter(|pair| rule.is_strong(id, pair.1)).map(|pair| pair.0));
    let shared = if rule == Rule::OneEffortOut { "flow" } else { "effort" };
    match (element.kind.causal_rule(), strong.len(), placed.len() == ports.len()) {
        (CausalRule::Gyrator, 1, true) => wrong(
            format!("{subject} turns a flow into an effort, so it has both strokes at its own ends, or neither."),
            ports,
        ),
        (CausalRule::Transformer, 0 | 2, true) => wrong(
            format!("{subject} passes an effort on as an effort, so it has just one stroke at its own ends."),
            ports,
        ),
        (CausalRule::Junction(_), count @ 2.., _) => {
            let count = if count == 2 { "two".into() } else { count.to_string() };
            let bonds = numbered(graph, &strong);
            wrong(
                format!("{subject} has {count} {shared}s imposed, by {bonds}. Just one bond sets its {shared}."),
                &strong,
            )
        }
        (CausalRule::Junction(_), 0, true) => {
            wrong(format!("{subject} has no {shared} imposed. One of its bonds must set it."), ports)
        }
        _ => None,
    }
}
