//! Makes a schematic the source of its graph, in such a way that every expression keeps its meaning.

use std::collections::{BTreeSet, HashMap};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use super::{network_of, terminals_on};
use crate::file::{Bond, Model};
use crate::kind::{Kind, Role};
use crate::names::with_names_replaced;
use crate::schematic::Network;

/// The error says what would be lost. The graph is left for [`Model::elaborate`] to replace.
pub(in crate::edit) fn make_source(model: &mut Model) -> Result<(), String> {
    if !model.schematic.as_ref().is_some_and(|schematic| schematic.has_own_graph) {
        anchor_reads(model);
        return Ok(());
    }
    let refusal = |why: String| {
        format!(
            "The schematic cannot take the place of this model's graph, since {}. Edit the graph.",
            why.replace('`', "")
        )
    };
    let mut derived = model.clone();
    derived.schematic.get_or_insert_default().has_own_graph = false;
    derived.elaborate();
    let network = network_of(model);
    let mut turned = Vec::new();
    if derived.bonds != model.bonds {
        if let Some(fault) = network.faults.first() {
            return Err(refusal(fault.diagnostic.message.plain().to_string()));
        }
        let correspondence = Correspondence::new(model, &network);
        if let Some(name) = correspondence.conflict {
            return Err(refusal(format!("the two differ at {name}")));
        }
        turned = correspondence.turned;
    }
    if let Some(read) = anchor_reads(model).first() {
        return Err(refusal(format!("an expression reads {read}, which is no variable of a node or a part")));
    }
    let negated = |name: &str| turned.iter().any(|it| it == name).then(|| format!("(-{name})"));
    model.rewrite_expressions(|text, _| with_names_replaced(text, negated));
    for (name, junction) in model.elements.iter().filter(|(_, element)| element.kind.is_junction()) {
        let is_node = model.schematic.as_ref().is_some_and(|schematic| schematic.nodes.contains_key(name));
        if !junction.initial.is_empty() && !is_node {
            return Err(refusal(format!("the junction {name} has an initial value, and is no named node")));
        }
        if let Some(notes) = &junction.notes {
            let before = model.notes.take().map(|before| before + "\n").unwrap_or_default();
            model.notes = Some(format!("{before}{name}: {notes}"));
        }
    }
    model.schematic.get_or_insert_default().has_own_graph = false;
    Ok(())
}

/// Junctions and bonds come and go with the wiring. So a node that an expression reads keeps its name, and any other
/// junction or bond is read at a part that shares its variable. Returns what is read and has no such place.
pub(super) fn anchor_reads(model: &mut Model) -> Vec<String> {
    let Some(schematic) = &model.schematic else { return vec![] };
    let is_transient = |owner: &str| match model.elements.get(owner) {
        Some(element) => element.kind.is_junction() && !schematic.nodes.contains_key(owner),
        None => model.bonds.iter().any(|bond| bond.name.as_deref() == Some(owner)),
    };
    let reads = model.names_used().into_iter().filter(|read| read.split_once('.').is_some_and(|it| is_transient(it.0)));
    let reads = BTreeSet::from_iter(reads);
    if reads.is_empty() {
        return vec![];
    }
    let mut network = network_of(model);
    let correspondence = Correspondence::new(model, &network);
    let mut successors = HashMap::new();
    let mut lost = Vec::new();
    for read in reads {
        let (owner, member) = read.split_once('.').unwrap_or_default();
        let successor = match correspondence.nodes.get(owner) {
            Some(&node) => Some(format!("{}.{member}", pin(model, &mut network, node, owner))),
            None => correspondence.variable_at_part(model, &network, owner, member),
        };
        match successor {
            Some(successor) => _ = successors.insert(read, successor),
            None => lost.push(read),
        }
    }
    model.rewrite_expressions(|text, _| with_names_replaced(text, |name| successors.get(name).cloned()));
    lost
}

/// Returns whether the junction stands for a node, which now has its name.
pub(super) fn name_node_as_junction(model: &mut Model, junction: &str) -> bool {
    let mut network = network_of(model);
    let node = Correspondence::new(model, &network).nodes.get(junction).copied();
    node.is_some_and(|node| pin(model, &mut network, node, junction) == junction)
}

/// By branch of the network: the index of the bond on that port.
pub fn bonds_of_branches(model: &Model, network: &Network) -> Vec<Option<usize>> {
    Correspondence::new(model, network).bonds
}

/// Gives the node this name unless it has one, and returns its name.
fn pin(model: &mut Model, network: &mut Network, node: usize, name: &str) -> String {
    if !network.nodes[node].is_named {
        let end = terminals_on(network, node).next().map(|end| network.end_text(end));
        model.schematic.get_or_insert_default().nodes.extend(end.map(|end| (name.to_owned(), end)));
        (network.nodes[node].name, network.nodes[node].is_named) = (name.into(), true);
    }
    network.nodes[node].name.clone()
}

/// A voltage, pressure or velocity, with the type of junction that shares it. The sums wrap, and so are exact.
type Across = (u64, Kind);

/// What a graph's junctions and bonds are in its schematic. Each node is given an arbitrary potential, each part's bond the
/// difference of its two, and the junctions' laws carry these through the graph.
#[derive(Default)]
struct Correspondence {
    /// By junction: the node whose potential it has.
    nodes: HashMap<String, usize>,
    /// By bond: the branch that it ends at.
    branches: Vec<Option<usize>>,
    /// By branch: its bond.
    bonds: Vec<Option<usize>>,
    /// The variables whose sign changes, since the schematic gives their source's bond the other direction.
    turned: Vec<String>,
    /// An element at which the graph's laws and the schematic's disagree.
    conflict: Option<String>,
}

impl Correspondence {
    fn new(model: &Model, network: &Network) -> Self {
        let potential = |node: Option<usize>| match node.filter(|&node| !network.nodes[node].is_reference) {
            Some(node) => BuildHasherDefault::<DefaultHasher>::default().hash_one(node),
            None => 0,
        };
        let arms = arms(model);
        let mut found = Self {
            branches: vec![None; model.bonds.len()],
            bonds: vec![None; network.branches.len()],
            ..Self::default()
        };
        let mut values: Vec<Option<Across>> = vec![None; model.bonds.len()];
        let mut taken = HashMap::<usize, Vec<usize>>::new();
        for (index, branch) in network.branches.iter().enumerate() {
            let name = network.part_name(branch.part);
            let taken = taken.entry(branch.part).or_default();
            let free = arms.get(name).into_iter().flatten().filter(|arm| !taken.contains(&arm.bond));
            let fitting = free.filter(|arm| match arm.port {
                _ if branch.port.is_empty() => true,
                Some(port) => port == branch.port,
                None => arm.is_inward == branch.is_inward,
            });
            let (Some(arm), Some(node)) = (fitting.min_by_key(|arm| arm.port.is_none()), branch.plus.or(branch.minus))
            else {
                continue;
            };
            taken.push(arm.bond);
            found.bonds[index] = Some(arm.bond);
            let mut value =
                (potential(branch.plus).wrapping_sub(potential(branch.minus)), network.nodes[node].junction());
            // A source whose bond points the other way imposes the same value, so its other variable has the other sign.
            let imposed = model.elements[name].kind.imposed();
            if let Some(imposed) = imposed.filter(|_| arm.is_inward != branch.is_inward) {
                let free = if imposed == Role::Effort { Role::Flow } else { Role::Effort };
                if value.1.shared() == Some(free) {
                    value.0 = value.0.wrapping_neg();
                }
                found.turned.extend([free, Role::Power].map(|role| format!("{name}.{}", role.name())));
            }
            if *values[arm.bond].get_or_insert(value) != value {
                found.conflict.get_or_insert(name.into());
            }
            found.branches[arm.bond].get_or_insert(index);
        }
        let nodes =
            HashMap::<u64, usize>::from_iter((0..network.nodes.len()).map(|node| (potential(Some(node)), node)));
        let junctions = model.elements.iter().filter(|(_, element)| element.kind.is_junction());
        let mut waiting = Vec::from_iter(junctions.filter_map(|(name, it)| Some((name, it.kind, arms.get(&**name)?))));
        let mut count = usize::MAX;
        while std::mem::replace(&mut count, waiting.len()) > waiting.len() {
            waiting.retain(|&(name, kind, arms)| {
                let Some((value, sharer)) = arms.iter().find_map(|arm| values[arm.bond]) else { return true };
                let signed = |arm: &Arm, value: u64| if arm.is_inward { value } else { value.wrapping_neg() };
                let known = arms.iter().filter_map(|arm| Some(signed(arm, values[arm.bond]?.0)));
                let sum = known.fold(0, u64::wrapping_add);
                let holds = match Vec::from_iter(arms.iter().filter(|arm| values[arm.bond].is_none()))[..] {
                    _ if kind == sharer => {
                        found.nodes.extend(nodes.get(&value).filter(|_| value != 0).map(|&node| (name.clone(), node)));
                        arms.iter().all(|arm| *values[arm.bond].get_or_insert((value, sharer)) == (value, sharer))
                    }
                    [] => sum == 0,
                    [last] => values[last.bond].replace((signed(last, sum.wrapping_neg()), sharer)).is_none(),
                    _ => return true,
                };
                if !holds {
                    found.conflict.get_or_insert(name.clone());
                }
                false
            });
        }
        found
    }

    /// The name at a part of a bond's effort or flow, or of the one that a junction shares.
    fn variable_at_part(&self, model: &Model, network: &Network, owner: &str, member: &str) -> Option<String> {
        let shared = model.elements.get(owner).and_then(|junction| junction.kind.shared()).map(|role| role.name());
        let is_meant = |bond: &Bond| match shared {
            Some(shared) => {
                shared == member && [&bond.from, &bond.to].iter().any(|end| Bond::split_end(end).0 == owner)
            }
            None => bond.name.as_deref() == Some(owner) && matches!(member, "e" | "f"),
        };
        let branch =
            model.bonds.iter().zip(&self.branches).find_map(|(bond, branch)| branch.filter(|_| is_meant(bond)))?;
        let (name, port) = (network.part_name(network.branches[branch].part), &network.branches[branch].port);
        Some(match model.elements[name].kind {
            Kind::Component => format!("{name}.{port}.{member}"),
            _ => format!("{name}.{member}{port}"),
        })
    }
}

/// One end of a bond, as the equations take it.
struct Arm<'a> {
    bond: usize,
    port: Option<&'a str>,
    is_inward: bool,
}

/// By element.
fn arms(model: &Model) -> HashMap<&str, Vec<Arm<'_>>> {
    let mut arms = HashMap::<_, Vec<_>>::new();
    for (index, bond) in model.bonds.iter().enumerate() {
        let ends = [&bond.from, &bond.to].map(|end| Bond::split_end(end));
        let [tail, tip] = ends.map(|(name, _)| model.elements.get(name));
        let is_turned = tail.zip(tip).is_some_and(|(tail, tip)| tail.is_passive_one_port() && tip.kind.is_junction());
        for ((name, port), is_inward) in ends.into_iter().zip([is_turned, !is_turned]) {
            arms.entry(name).or_default().push(Arm { bond: index, port, is_inward });
        }
    }
    arms
}
