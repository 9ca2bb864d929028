//! Turns parts that look the same either way round, so that the power directions are those of a textbook.

use std::collections::HashSet;

use super::network_of;
use super::parts::reverse_in_place;
use crate::file::{Element, Model};
use crate::kind::Kind;
use crate::names::{is_own_variable, names_read};
use crate::schematic::Network;

/// Power then runs from the sources to the reference through each such part's first terminal, and junctions that would
/// only change a sign are not needed. A part stays if anything uses its sign, or if the edit since `before` turned it.
pub(super) fn orient(model: &mut Model, before: &Model) {
    let network = network_of(model);
    let read =
        HashSet::<String>::from_iter(model.names_used().iter().filter_map(|it| Some(it.split_once('.')?.0.into())));
    let (Some(schematic), Some(old)) = (&mut model.schematic, &before.schematic) else { return };
    let potentials = potentials(&network);
    for branch in &network.branches {
        let name = network.part_name(branch.part);
        let now = &schematic.parts[name];
        let was_turned = old.parts.get(name).is_some_and(|it| (it.turns, it.is_flipped) != (now.turns, now.is_flipped));
        let is_free = network.parts[branch.part].symbol.is_symmetric
            && !was_turned
            && !read.contains(&*halfarrow_symbolic::normal_name(name))
            && !uses_its_sign(&model.elements[name]);
        // Equal potentials go by the nodes' numbers, so that parts side by side agree.
        let height = |node: usize| (potentials[node], !network.nodes[node].is_reference, std::cmp::Reverse(node));
        if is_free && branch.plus.zip(branch.minus).is_some_and(|(plus, minus)| height(plus) < height(minus)) {
            reverse_in_place(schematic, &network, branch.part);
        }
    }
}

fn uses_its_sign(element: &Element) -> bool {
    element.kind == Kind::Component
        || !element.initial.is_empty()
        || element.has_written_law()
        || element.law_texts().flat_map(names_read).any(|(name, _)| is_own_variable(&name))
}

/// By node, with every port a unit resistor and a unit current from each that gives power (Gauss–Seidel). Only their order
/// is used, and that settles long before their values do.
fn potentials(network: &Network) -> Vec<f64> {
    const SWEEPS: usize = 400;
    let reference = network.nodes.len();
    let has_source = network.branches.iter().any(|branch| !branch.is_inward);
    let mut currents = vec![if has_source { 0.0 } else { 1.0 }; reference + 1];
    let mut neighbours = vec![Vec::new(); reference + 1];
    for branch in &network.branches {
        let [plus, minus] = [branch.plus, branch.minus]
            .map(|node| node.filter(|&node| !network.nodes[node].is_reference).unwrap_or(reference));
        neighbours[plus].push(minus);
        neighbours[minus].push(plus);
        if !branch.is_inward {
            currents[plus] += 1.0;
            currents[minus] -= 1.0;
        }
    }
    let mut potentials = vec![0.0; reference + 1];
    for node in (0..SWEEPS).flat_map(|_| 0..reference).filter(|&node| !neighbours[node].is_empty()) {
        let around: f64 = neighbours[node].iter().map(|&other| potentials[other]).sum();
        potentials[node] = (currents[node] + around) / neighbours[node].len() as f64;
    }
    potentials
}
