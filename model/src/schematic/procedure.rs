//! From a schematic to its bond graph, by the textbook's procedure.

use std::collections::HashMap;

use super::network::Names;
use super::{Branch, Network, Schematic};
use crate::diagnostic::Diagnostic;
use crate::edit::{Simplification, simplify_in_steps, simplify_keeping};
use crate::file::{Bond, Element, Model};
use crate::kind::Kind;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stage {
    /// A junction for each node.
    Nodes,
    /// Each part between its nodes. The bonds have their directions already, though a lesson shows them only next.
    Elements,
    Directions,
    /// The reference is gone.
    Reference,
    Simplified(Simplification),
}

#[derive(Clone, Debug)]
pub struct Step {
    pub stage: Stage,
    /// An ordinary graph, with no schematic.
    pub model: Model,
}

/// The last has the graph that [`Model::elaborate`] gives.
pub fn steps(model: &Model, schematic: &Schematic) -> Vec<Step> {
    let network = Network::new(model, schematic);
    let whole = build(model, schematic, &network, Reference::Shown);
    let is_node = |name: &String| network.nodes.iter().any(|node| node.name == *name);
    let mut nodes = Model { bonds: Vec::new(), ..whole.clone() };
    nodes.elements.retain(|name, _| is_node(name));
    let without = build(model, schematic, &network, Reference::Removed);
    let mut steps = vec![(Stage::Nodes, nodes), (Stage::Elements, whole.clone())];
    let has_reference = whole != without;
    steps.push((Stage::Directions, whole));
    let simplified = simplify_in_steps(&without, &Vec::from_iter(schematic.nodes.keys()));
    steps.extend(has_reference.then_some((Stage::Reference, without)));
    steps.extend(simplified.into_iter().map(|(rule, model)| (Stage::Simplified(rule), model)));
    steps.into_iter().map(|(stage, model)| Step { stage, model }).collect()
}

impl Model {
    /// Gives it the junctions and bonds of its schematic, unless it has its own. Call it after any change to the schematic,
    /// and once [`Self::files`] is set.
    pub fn elaborate(&mut self) {
        if let Some(graph) = self.elaborated() {
            *self = graph;
        }
    }

    pub(crate) fn elaborated(&self) -> Option<Self> {
        let schematic = self.schematic.as_ref().filter(|schematic| !schematic.has_own_graph)?;
        let graph = build(self, schematic, &Network::new(self, schematic), Reference::Removed);
        let simplified = simplify_keeping(&graph, &Vec::from_iter(schematic.nodes.keys()));
        Some(Self { schematic: self.schematic.clone(), ..simplified })
    }

    /// Without what [`Self::elaborate`] adds.
    pub(crate) fn without_graph(&self, schematic: &Schematic) -> Self {
        let mut model = Self { bonds: Vec::new(), schematic: None, ..self.clone() };
        model.elements.retain(|name, element| {
            let has_start = schematic.nodes.contains_key(name) && !element.initial.is_empty();
            schematic.parts.contains_key(name) || !is_derived(element) || has_start
        });
        // The symbols give the domains.
        model.elements.values_mut().for_each(|element| element.domain = None);
        model
    }

    /// Those of the schematic that its graph comes from.
    pub fn schematic_faults(&self) -> Vec<Diagnostic> {
        let schematic = self.schematic.iter().filter(|schematic| !schematic.has_own_graph);
        schematic.flat_map(|schematic| Network::new(self, schematic).faults).map(|fault| fault.diagnostic).collect()
    }
}

/// Whether an element that is no part is one that the procedure made.
pub(super) fn is_derived(element: &Element) -> bool {
    element.kind.is_junction() || (element.kind.is_source() && element.notes.as_deref() == Some(ZERO_NOTE))
}

const ZERO_NOTE: &str = "The reference.";

#[derive(Clone, Copy, PartialEq, Eq)]
enum Reference {
    /// As a junction, with a source that holds it at zero.
    Shown,
    Removed,
}

fn build(original: &Model, schematic: &Schematic, network: &Network, reference: Reference) -> Model {
    let mut model = original.without_graph(schematic);
    let mut starts = HashMap::new();
    for name in schematic.nodes.keys().filter(|name| !schematic.parts.contains_key(*name)) {
        if model.elements.get(name).is_some_and(|element| element.kind.is_junction()) {
            starts.extend(model.elements.shift_remove(name).map(|junction| (name, junction.initial)));
        }
    }
    let mut names = Names::new(original, schematic);
    network.nodes.iter().filter(|node| !node.is_named).for_each(|node| _ = names.take(&node.name));
    let mut has_branch = vec![false; network.nodes.len()];
    network
        .branches
        .iter()
        .flat_map(|branch| [branch.plus, branch.minus])
        .flatten()
        .for_each(|node| has_branch[node] = true);
    let is_drawn = |node: &usize| reference == Reference::Shown || !network.nodes[*node].is_reference;
    let zero = |junction: Kind| Element {
        value: Some("0".into()),
        notes: Some(ZERO_NOTE.into()),
        ..Element::new(if junction == Kind::Zero { Kind::Se } else { Kind::Sf })
    };
    for node in (0..network.nodes.len()).filter(|node| has_branch[*node] && is_drawn(node)).map(|at| &network.nodes[at])
    {
        let initial = starts.remove(&node.name).unwrap_or_default();
        let junction = Element { domain: node.domain, initial, ..Element::new(node.junction()) };
        model.elements.insert(node.name.clone(), junction);
        if node.is_reference {
            let source = names.take("zero");
            model.elements.insert(source.clone(), zero(node.junction()));
            model.bonds.push(Bond::new(source, &node.name));
        }
    }
    let sorted = |plus: Option<usize>, minus: Option<usize>| (plus.min(minus), plus.max(minus));
    let mut between = HashMap::<_, usize>::new();
    network.branches.iter().for_each(|branch| *between.entry(sorted(branch.plus, branch.minus)).or_default() += 1);
    for Branch { part, port, plus, minus, is_inward, default } in &network.branches {
        let Some(node) = plus.or(*minus).map(|node| &network.nodes[node]) else { continue };
        let name = network.part_name(*part);
        let kind = model.elements[name].kind;
        let end =
            if kind == Kind::Component || kind.is_multiport_store() { format!("{name}.{port}") } else { name.into() };
        // A part whose terminals are on one node has no difference across it.
        let ends = [*plus, *minus].map(|node| node.filter(|node| plus != minus && is_drawn(node)));
        let [first, second] = ends.map(|node| node.map(|node| network.nodes[node].name.clone()));
        // Power goes from `plus` to `minus` past a part that takes it, and the other way past one that gives it.
        let toward_part = |from: &str, to: &str| if *is_inward { Bond::new(from, to) } else { Bond::new(to, from) };
        match (first, second) {
            (Some(first), None) if minus.is_none() => model.bonds.push(toward_part(&first, &end)),
            (None, None) if default.as_deref() == Some(if node.junction() == Kind::Zero { "e=0" } else { "f=0" }) => {}
            (None, None) => {
                let source = names.take("zero");
                model.elements.insert(source.clone(), Element { domain: node.domain, ..zero(node.junction()) });
                model.bonds.push(toward_part(&source, &end));
            }
            (first, second) => {
                let number =
                    if network.parts[*part].symbol.ports.len() > 1 { format!("_{port}") } else { String::new() };
                // Parts side by side will share their junctions, which then carry no one part's quantity.
                let is_shared = between[&sorted(*plus, *minus)] > 1 && first.is_some() && second.is_some();
                let stem = if is_shared { "j" } else { node.quantities()[1].1 };
                let difference = names.take(&format!("{stem}_{name}{number}"));
                let kind = if node.junction() == Kind::Zero { Kind::One } else { Kind::Zero };
                model.elements.insert(difference.clone(), Element::new(kind));
                model.bonds.extend(first.map(|first| toward_part(&first, &difference)));
                model.bonds.push(toward_part(&difference, &end));
                model.bonds.extend(second.map(|second| toward_part(&difference, &second)));
            }
        }
    }
    model
}
