//! Explaining why a graph has no unique solution.

use std::collections::VecDeque;

use halfarrow_model::Role;
use halfarrow_model::diagnostic::{Code, Diagnostic, listed};
use halfarrow_symbolic::{Expr, Residue, Symbol};
use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::equation::{Columns, Equation, Owner, principal_owners};
use super::laws::Laws;
use super::solve::Failure;
use super::structure::Sparse;
use crate::graph::{BondId, ElementId, Graph};

/// Each fault takes a pass over the whole system.
const MAX_FAULTS: usize = 50;

/// The [`pencil`] of a well-posed model has full rank.
/// Otherwise each redundant equation, with those that cancel it, is one fault.
pub fn check_regular(laws: &Laws) -> Result<(), Vec<Diagnostic>> {
    let (_, matrix) = pencil(laws);
    let mut diagnostics: Vec<Diagnostic> = Vec::new();
    for row in matrix.leftover_rows().into_iter().take(MAX_FAULTS) {
        let involved = matrix.rows_behind(&[row]).into_iter().filter_map(|row| laws.equations.get(row));
        let diagnostic = explain(laws, &involved.collect::<Vec<_>>());
        if diagnostics.iter().all(|other| other.elements != diagnostic.elements) {
            diagnostics.push(diagnostic);
        }
    }
    if diagnostics.is_empty() { Ok(()) } else { Err(diagnostics) }
}

/// The laws with each rate taken as s times its integral, reduced at a random s.
pub fn pencil(laws: &Laws) -> (Columns, Sparse<Residue>) {
    let columns =
        Columns::new(laws.unknowns.iter().copied().chain(laws.integrals.iter().map(|integral| integral.symbol)));
    let s = Residue::ONE.scramble(0);
    let mut rows: Vec<Vec<_>> = laws.equations.iter().map(|equation| equation.residues(&columns).collect()).collect();
    for integral in &laws.integrals {
        let entries = [(integral.rate, Residue::ONE), (integral.symbol, -s)];
        rows.push(entries.into_iter().filter_map(|(symbol, value)| Some((columns.of(symbol)?, value))).collect());
    }
    let matrix = Sparse::new(rows, columns.width()).reduced();
    (columns, matrix)
}

fn explain(laws: &Laws, equations: &[&Equation]) -> Diagnostic {
    let graph = laws.graph;
    let mut owners: Vec<Owner> = equations.iter().map(|equation| equation.owner).collect();
    owners.sort_unstable();
    owners.dedup();
    let elements: Vec<ElementId> = owners.iter().filter_map(|owner| owner.element()).collect();
    let sources: Vec<ElementId> = elements.iter().copied().filter(|&id| graph[id].kind.is_source()).collect();
    let is_structure = |id: &ElementId| graph[*id].kind.is_lossless();
    let is_plain = elements.len() == owners.len() && elements.iter().all(|id| is_structure(id) || sources.contains(id));
    if !is_plain {
        return undetermined(graph, owners);
    }
    let read: FxHashSet<Symbol> =
        equations.iter().flat_map(|equation| &equation.entries).map(|entry| entry.symbol).collect();
    let carries = |bond: BondId| {
        let has_both_ends = [graph[bond].from, graph[bond].to].iter().all(|end| elements.binary_search(end).is_ok());
        has_both_ends && laws.bonds[bond.0].iter().any(|variable| read.contains(variable))
    };
    match sources[..] {
        [] => {
            let reads_flows = laws.bonds.iter().any(|[_, flow]| read.contains(flow));
            floating(graph, &elements, reads_flows)
        }
        [source] => forced_source(graph, source, &elements),
        _ => conflict(graph, &sources, carries),
    }
}

fn conflict(graph: &Graph, sources: &[ElementId], carries: impl Fn(BondId) -> bool) -> Diagnostic {
    let names = listed(sources.iter().map(|&id| &graph[id].name));
    let paths: Vec<Vec<BondId>> =
        sources[1..].iter().take(4).filter_map(|&to| path(graph, sources[0], to, &carries)).collect();
    let is_effort = graph[sources[0]].kind.imposed() == Some(Role::Effort);
    let role = if is_effort { Role::Effort } else { Role::Flow };
    let variable = role.noun();
    let is_alike = sources.iter().all(|&id| graph[id].kind.imposed() == Some(role));
    let stops = paths.iter().flatten().flat_map(|&bond| [graph[bond].from, graph[bond].to]);
    let junction =
        stops.into_iter().find(|&id| graph[id].kind.shared() == Some(role)).filter(|_| is_alike && sources.len() == 2);
    let message = match junction {
        Some(junction) => format!("{names} both set the {variable} of junction `{}`", graph[junction].name),
        None if is_alike && sources.len() == 2 => format!("{names} both set the same {variable}"),
        None if is_alike => {
            format!("{names} each set their {variable}, but the junctions tie those {variable}s together")
        }
        None => format!("{names} set efforts and flows that the graph ties together"),
    };
    let hint = match (is_alike, is_effort) {
        (true, true) => {
            "ideal effort sources in parallel or in a loop cannot all hold. Put a resistor in series with one"
        }
        (true, false) => "ideal flow sources in series cannot all hold. Put a resistor in parallel with one",
        (false, _) => "a gyrator turns a flow source into an effort source. Give one of them a resistor, or remove it",
    };
    let mut diagnostic = Diagnostic::error(Code::CausalConflict, message).with_hint(hint);
    let chains: Vec<String> = paths.iter().map(|path| chain(graph, sources[0], path)).collect();
    diagnostic.chain = (!chains.is_empty()).then(|| chains.join("; "));
    blame(graph, diagnostic, &Vec::from_iter(sources.iter().copied().map(Owner::Element)))
}

fn forced_source(graph: &Graph, source: ElementId, elements: &[ElementId]) -> Diagnostic {
    let (variable, hint) = match graph[source].kind.imposed() == Some(Role::Effort) {
        true => ("effort", "the source is short-circuited. Put a load in series with it, or remove the short"),
        false => ("flow", "its flow has nowhere to go. Give it a return path through a load"),
    };
    let others: Vec<ElementId> = elements.iter().copied().filter(|&id| id != source).collect();
    let name = &graph[source].name;
    let message = if others.is_empty() {
        format!("the value of `{name}` is its own {variable}, so nothing sets it")
    } else {
        format!(
            "`{name}` sets its {variable}, which is already fixed by {}",
            listed(others.iter().map(|&id| &graph[id].name))
        )
    };
    let mut diagnostic = Diagnostic::error(Code::CausalConflict, message);
    if !others.is_empty() {
        diagnostic = diagnostic.with_hint(hint);
        diagnostic.chain = Some(chain(graph, source, &graph[source].ports));
    }
    blame(graph, diagnostic, &Vec::from_iter([source].into_iter().chain(others).map(Owner::Element)))
}

/// Junction equations that repeat each other in the flows leave an effort open, and the other way round.
fn floating(graph: &Graph, elements: &[ElementId], repeats_flows: bool) -> Diagnostic {
    let names = listed(elements.iter().map(|&id| &graph[id].name));
    let (variable, hint) = if repeats_flows {
        (
            "effort",
            "a circuit needs a reference node: remove ground's 0-junction with its bonds, or one bond of the loop",
        )
    } else {
        (
            "flow",
            "any flow could circulate there. Remove a bond of the loop or the reference 1-junction, or add a resistor",
        )
    };
    let diagnostic = Diagnostic::error(Code::Singular, format!("nothing determines the {variable} around {names}"));
    blame(graph, diagnostic.with_hint(hint), &Vec::from_iter(elements.iter().copied().map(Owner::Element)))
}

pub fn undetermined(graph: &Graph, owners: impl IntoIterator<Item = Owner>) -> Diagnostic {
    let owners = principal_owners(graph, owners);
    let names = listed(owners.iter().map(|owner| owner.name(graph)));
    let message = format!("the equations of {names} repeat or contradict each other, so there is no unique solution");
    let hint = "look for a law that fixes a variable which is already set, or a signal that is defined only by itself";
    blame(graph, Diagnostic::error(Code::Singular, message).with_hint(hint), &owners)
}

/// Blocks that fail for one cause are one fault: a loop of junctions fails in its efforts and again in its flows.
pub fn explain_failures(laws: &mut Laws, failures: Vec<Failure>) -> Vec<Diagnostic> {
    let graph = laws.graph;
    let mut diagnostics = Vec::new();
    let mut causes: IndexMap<String, Vec<Owner>> = IndexMap::new();
    for failure in failures.into_iter().take(MAX_FAULTS) {
        match failure {
            Failure::Vanishing(factor, owners) => causes.entry(zero_factor(laws, factor)).or_default().extend(owners),
            Failure::NotInvertible(unknown, owner) => {
                let name = owner.name(graph);
                let unknown = laws.algebra.arena.name(unknown);
                let message =
                    format!("`{unknown}` must be found from the law of `{name}`, which does not determine it");
                let hint = "a step cannot be inverted: smooth it, as tanh(x/x0) does sign(x), or let a store set its \
                    argument. For an initial value, give q or p";
                diagnostics.push(blame(graph, Diagnostic::error(Code::Singular, message).with_hint(hint), &[owner]));
            }
        }
    }
    for (cause, owners) in causes {
        let owners = principal_owners(graph, owners);
        let names = listed(owners.iter().map(|owner| owner.name(graph)));
        let message = format!("the equations of {names} have no unique solution at these values: {cause} is zero");
        let hint = "change a value, or draw the limit itself: a part with no resistance, or a ratio of 1, is left out";
        diagnostics.push(blame(graph, Diagnostic::error(Code::Singular, message).with_hint(hint), &owners));
    }
    diagnostics
}

/// Words for the part of a pivot that makes it zero.
fn zero_factor(laws: &mut Laws, pivot: Expr) -> String {
    let algebra = &mut laws.algebra;
    let Some(pivot) = algebra.simplified(pivot) else { return "their determinant".to_owned() };
    let factors = algebra.arena.split_term(&pivot).1.to_vec();
    let factor = factors.into_iter().find(|&factor| algebra.vanishes(factor)).unwrap_or(pivot);
    let negated = algebra.arena.neg(factor);
    let texts = [factor, negated].map(|expr| algebra.arena.text(expr));
    format!("`{}`", texts.into_iter().min_by_key(|text| (text.starts_with('-'), text.clone())).unwrap_or_default())
}

/// Names the owners that are in the model's graph, and points to the first in the file.
pub fn blame(graph: &Graph, diagnostic: Diagnostic, owners: &[Owner]) -> Diagnostic {
    let named = owners.iter().filter(|owner| matches!(owner, Owner::Element(_) | Owner::Signal(_)));
    let diagnostic = diagnostic.naming(named.map(|owner| owner.name(graph)));
    let table = match owners.first() {
        Some(Owner::Element(_)) => "elements",
        Some(Owner::Signal(_)) => "signals",
        Some(Owner::Event(_)) => "events",
        Some(Owner::Assumption(_)) => "assumptions",
        Some(Owner::Input(_)) => "inputs",
        Some(Owner::Parameter(_)) => "parameters",
        Some(Owner::Output(_)) | None => return diagnostic,
    };
    diagnostic.at([table, owners[0].name(graph)])
}

/// The shortest way between two elements along the bonds that `carries` allows.
fn path(graph: &Graph, from: ElementId, to: ElementId, carries: impl Fn(BondId) -> bool) -> Option<Vec<BondId>> {
    let mut toward_end: FxHashMap<ElementId, BondId> = FxHashMap::default();
    let mut queue = VecDeque::from([to]);
    while let Some(here) = queue.pop_front() {
        for &bond in graph[here].ports.iter().filter(|&&bond| carries(bond)) {
            let there = graph[bond].other_end(here);
            if there != to && !toward_end.contains_key(&there) {
                toward_end.insert(there, bond);
                queue.push_back(there);
            }
        }
    }
    let mut bonds = Vec::new();
    let mut here = from;
    while here != to {
        let bond = *toward_end.get(&here)?;
        bonds.push(bond);
        here = graph[bond].other_end(here);
    }
    Some(bonds)
}

/// `V1 → bus ← n ← V2`, with the arrows as the bonds are drawn, and the middle of a long one left out.
fn chain(graph: &Graph, start: ElementId, bonds: &[BondId]) -> String {
    const SHOWN_AT_EACH_END: usize = 8;
    let mut links = vec![graph[start].name.clone()];
    let mut here = start;
    for &bond in bonds {
        let arrow = if graph[bond].from == here { '→' } else { '←' };
        here = graph[bond].other_end(here);
        links.push(format!("{arrow} {}", graph[here].name));
    }
    if links.len() > 2 * SHOWN_AT_EACH_END + 1 {
        links.splice(SHOWN_AT_EACH_END..links.len() - SHOWN_AT_EACH_END, ["…".to_owned()]);
    }
    links.join(" ")
}
