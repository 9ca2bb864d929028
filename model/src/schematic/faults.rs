//! What is wrong with a schematic's wiring, in its own terms.

use indexmap::IndexMap;
use petgraph::unionfind::UnionFind;

use super::{Branch, Fault, Network, Schematic};
use crate::diagnostic::{Code, Diagnostic, did_you_mean, excerpt, listed, nearest};
use crate::file::{Bond, Model};

impl Network {
    /// `None` if the part has a fault of its own.
    pub(super) fn unknown_end(&self, schematic: &Schematic, end: &str) -> Option<Diagnostic> {
        let (name, terminal) = Bond::split_end(end);
        let Some(part) = self.parts.get(name) else {
            let guess = did_you_mean(nearest(name, schematic.parts.keys().map(String::as_str)));
            let message = format!("a wire ends at `{}`, and the schematic has no such part{guess}", excerpt(name));
            return (!schematic.parts.contains_key(name)).then(|| Diagnostic::error(Code::UnknownName, message));
        };
        let message = format!("`{name}` has no terminal `{}`", excerpt(terminal.unwrap_or_default()));
        let hint = match part.symbol.terminals.len() {
            0 => "it has none: its signals are joined by expressions".into(),
            _ => format!("it has {}", listed(part.symbol.terminals.keys())),
        };
        Some(Diagnostic::error(Code::UnknownName, message).naming([name]).with_hint(hint))
    }

    /// Such a wire joins nothing, but it has an error of its own, which is enough.
    pub(super) fn nodes_at_faulty_wires(&self, schematic: &Schematic) -> Vec<usize> {
        let unknown = self.wires.iter().enumerate().filter(|(_, ends)| ends.is_none()).map(|(wire, _)| wire);
        let wires = unknown.chain(self.faults.iter().filter_map(|fault| fault.wire)).map(|wire| &schematic.wires[wire]);
        let nodes = wires.flat_map(|wire| [&wire.from, &wire.to]).flat_map(|end| match self.end(end) {
            Some((part, terminal)) => &self.parts[part].nodes[terminal..=terminal],
            None => self.parts.get(Bond::split_end(end).0).map_or(&[][..], |part| &part.nodes),
        });
        nodes.copied().collect()
    }

    /// A source cannot set a voltage or a velocity that its wires hold at zero.
    pub(super) fn check_short(&mut self, model: &Model, branch: &Branch) {
        let [plus, minus] = [branch.plus, branch.minus].map(|end| end.filter(|&end| !self.nodes[end].is_reference));
        let Some(node) = branch.plus.or(branch.minus).map(|node| &self.nodes[node]) else { return };
        let name = self.part_name(branch.part);
        if plus == minus && model.elements[name].kind.imposed() == node.junction().shared() {
            let message = format!("`{name}` is shorted: its wires hold its {} at zero", node.quantities()[0].0);
            let fault = Diagnostic::error(Code::CausalConflict, message).naming([name]);
            self.report(fault.with_hint("put a part in place of one of its wires"), vec![(branch.part, 0)], None);
        }
    }

    /// Only differences are fixed in a part of the network that nothing ties to the reference.
    pub(super) fn check_references(&mut self, unsettled: &[usize]) {
        let reference = self.nodes.len();
        let mut islands = UnionFind::new(reference + 1);
        for branch in &self.branches {
            let [a, b] = [branch.plus, branch.minus].map(|node| node.filter(|&node| !self.nodes[node].is_reference));
            islands.union(a.unwrap_or(reference), b.unwrap_or(reference));
        }
        // While there are loose ends, the missing wire may be the one.
        let loose = self.faults.iter().flat_map(|fault| &fault.terminals);
        let loose = Vec::from_iter(loose.map(|&(part, terminal)| self.parts[part].nodes[terminal]));
        loose.iter().chain(unsettled).for_each(|&node| _ = islands.union(node, reference));
        let mut floating = IndexMap::<usize, Vec<&Branch>>::new();
        for (branch, node) in self.branches.iter().filter_map(|branch| Some((branch, branch.minus?))) {
            if !self.nodes[node].is_reference && !islands.equiv(node, reference) {
                floating.entry(islands.find(node)).or_default().push(branch);
            }
        }
        let faults = floating.into_iter().map(|(node, branches)| {
            let names = Vec::from_iter(branches.iter().map(|branch| self.part_name(branch.part)));
            let noun = self.nodes[node].reference_noun();
            let message = format!("no {noun} is joined to {}", listed(&names));
            let hint = format!("add a {noun} where the {} is to count as zero", self.nodes[node].quantities()[0].0);
            let Branch { part, minus, .. } = *branches[0];
            let terminal = self.parts[part].nodes.iter().position(|&own| Some(own) == minus).unwrap_or(0);
            let diagnostic = Diagnostic::error(Code::NoGround, message).naming(names).with_hint(hint);
            Fault { diagnostic, terminals: vec![(part, terminal)], wire: None }
        });
        self.faults.extend(Vec::from_iter(faults));
    }
}
