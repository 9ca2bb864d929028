//! The textbook's construction: a 0-junction for each node but the ground, and a 1-junction for each branch.
//!
//! A node's voltage is written as a sum of its branches' efforts on the way from the ground. So no signal reads a
//! junction, and all that are needless can go.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap, HashSet};

use halfarrow_model::diagnostic::{Code, Diagnostic, excerpt};
use halfarrow_model::{Bond, Element, Kind, Model, Signal, Value};
use petgraph::unionfind::UnionFind;

use super::circuit::{Branch, Circuit, GROUND, TwoPort};
use super::coupling::CoupledStore;
use super::term::Term;
use super::{Fault, coupling};
use crate::import::names::Names;

pub struct Builder<'a> {
    pub model: Model,
    names: Names,
    branches: Vec<&'a Branch>,
    /// By branch.
    probes: Vec<Probe>,
    pub stores: Vec<CoupledStore>,
}

/// A branch's variables, each with whether it counts against the netlist's direction.
pub struct Probe {
    pub voltage: (String, bool),
    pub current: (String, bool),
}

pub struct Built {
    /// Its outputs are the nodes' voltages.
    pub model: Model,
    pub probes: Vec<Probe>,
    pub warnings: Vec<Diagnostic>,
    pub topology: Topology,
}

/// What a schematic needs to know of the graph.
pub struct Topology {
    /// By node: the first of those that are one with it, and the name of its junction.
    pub same: Vec<usize>,
    pub junctions: Vec<Option<String>>,
    /// The nodes that stand for the ground where there is no way to it.
    pub references: Vec<usize>,
    /// By two-port of the circuit: its element.
    pub two_ports: Vec<String>,
    pub stores: Vec<CoupledStore>,
}

/// With some more branches.
pub fn build(circuit: &Circuit, more: &[Branch]) -> Result<Built, Fault> {
    let branches = Vec::from_iter(circuit.branches.iter().chain(more));
    let mut builder = Builder {
        model: circuit.model.clone(),
        names: circuit.names.clone(),
        branches,
        probes: vec![],
        stores: vec![],
    };
    let mut joined = UnionFind::new(circuit.nodes.len());
    circuit.wires.iter().for_each(|&[a, b]| _ = joined.union(a, b));
    let mut firsts = HashMap::new();
    let labels = joined.into_labeling();
    let same = Vec::from_iter(labels.iter().enumerate().map(|(node, label)| *firsts.entry(label).or_insert(node)));
    let ends = Vec::from_iter(builder.branches.iter().map(|branch| branch.nodes.map(|node| same[node])));
    let mut at_node = vec![Vec::new(); same.len()];
    ends.iter()
        .enumerate()
        .filter(|pair| pair.1[0] != pair.1[1])
        .for_each(|(branch, nodes)| nodes.iter().for_each(|&node| at_node[node].push(branch)));

    let (ways, references) = ways_from_ground(&builder.branches, &ends, &at_node);
    let is_live = |node: usize| ways[node].is_some();
    let blocks = blocks(&ends, &ways);
    let is_bonded = |branch: usize, node: usize| {
        ways[node].is_some_and(|way| {
            ends[branch][0] != ends[branch][1] && (blocks[branch].is_none() || blocks[branch] == blocks[way])
        })
    };
    let junction = |node: usize| {
        is_live(node).then(|| builder.add(&format!("n_{}", circuit.nodes[node].name), Element::new(Kind::Zero)))
    };
    let junctions = Vec::from_iter((0..same.len()).map(junction));
    let groups = coupling::groups(circuit)?;
    let shared = HashSet::<usize>::from_iter(
        groups.concat().into_iter().chain(circuit.two_ports.iter().flat_map(|part| part.branches)),
    );
    let add = |(at, nodes): (usize, &[usize; 2])| {
        let sides = nodes.map(|node| junctions[node].as_deref().filter(|_| is_bonded(at, node)));
        builder.add_branch(at, sides, shared.contains(&at))
    };
    let windings = Vec::from_iter(ends.iter().enumerate().map(add));
    for group in &groups {
        builder.couple(circuit, group, &Vec::from_iter(group.iter().map(|&at| windings[at].clone())))?;
    }
    let mut two_ports = Vec::new();
    for TwoPort { name, branches: [input, output], element } in &circuit.two_ports {
        let name = builder.add(name, element.clone());
        two_ports.push(name.clone());
        builder.model.bonds.extend([Bond::new(&windings[*input], &name), Bond::new(name, &windings[*output])]);
    }
    for (node, junction) in junctions.iter().enumerate() {
        if let Some(junction) = junction
            && at_node[node].iter().filter(|&&branch| is_bonded(branch, node)).count() == 1
        {
            builder.close(junction, "open", "f = 0");
        }
    }

    for (node, named_node) in circuit.nodes.values().enumerate().skip(1) {
        let voltage = match ways[node] {
            _ if same[node] != node => circuit.nodes[same[node]].signal.clone(),
            Some(branch) => {
                let is_plus = ends[branch][0] == node;
                let (effort, is_against) = &builder.probes[branch].voltage;
                match (ends[branch][usize::from(is_plus)], if is_plus != *is_against { "+" } else { "-" }) {
                    (GROUND, sign) => format!("{}{effort}", sign.trim_matches('+')),
                    (other, sign) => format!("{} {sign} {effort}", circuit.nodes[other].signal),
                }
            }
            None if references.contains(&node) => "0".into(),
            None => {
                let Some(reader) = &named_node.reader else { continue };
                return Err(reader.error(
                    Code::UnknownName,
                    &format!("no device is connected to the node `{}`", excerpt(&named_node.name)),
                ));
            }
        };
        if same[node] == node || same[node] == GROUND || !at_node[same[node]].is_empty() {
            builder.model.signals.insert(named_node.signal.clone(), Signal::Expression(Value::typed(&voltage)));
            builder.model.simulation.outputs.extend(named_node.terminal.is_none().then(|| named_node.signal.clone()));
        }
    }
    for (key, (signal, card)) in &circuit.currents {
        if !circuit.devices.contains(key) {
            return Err(card.error(Code::UnknownName, "the device whose current it reads is not there"));
        }
        let flows =
            builder.branches.iter().zip(&builder.probes).filter(|pair| pair.0.key == *key).map(|pair| &pair.1.current);
        let current = flows.fold(Term::from(0.0), |sum, (flow, is_against)| {
            if *is_against { sum - Term::variable(flow) } else { sum + Term::variable(flow) }
        });
        builder.model.signals.insert(signal.clone(), Signal::Expression(current.written()));
    }
    let warnings = references.iter().map(|&node| {
        let name = excerpt(&circuit.nodes[node].name);
        Diagnostic::warning(
            Code::Singular,
            format!("a part of the circuit has no way to node 0, so its voltages count from node `{name}`"),
        )
    });
    let warnings = warnings.collect();
    let topology = Topology { same, junctions, references, two_ports, stores: builder.stores };
    Ok(Built { warnings, model: builder.model, probes: builder.probes, topology })
}

/// By branch, its biconnected component, or `None` if it lies on no loop. A component meets the way to the ground at one node,
/// and no net current passes there. So that node is its reference, and no sum is left that cancels only to rounding.
fn blocks(ends: &[[usize; 2]], ways: &[Option<usize>]) -> Vec<Option<usize>> {
    let mut joined = UnionFind::new(ends.len());
    let mut is_on_loop = vec![false; ends.len()];
    // By node, the last branch whose loop has reached it.
    let mut marks = vec![None; ways.len()];
    let above = |node: usize| ways[node].map(|way| ends[way][usize::from(ends[way][0] == node)]);
    for (branch, &[a, b]) in
        ends.iter().enumerate().filter(|(branch, [a, b])| a != b && ![ways[*a], ways[*b]].contains(&Some(*branch)))
    {
        // The two ends climb in turn, until one comes where the other has been.
        let mut climbers = [Some(a), Some(b)];
        let mut meeting = None;
        while meeting.is_none() && climbers != [None, None] {
            for climber in &mut climbers {
                meeting = meeting.or(climber.filter(|&node| marks[node].replace(branch) == Some(branch)));
                *climber = climber.and_then(above);
            }
        }
        let path =
            |end| std::iter::successors(Some(end), |&node| above(node)).take_while(|&node| Some(node) != meeting);
        for member in path(a).chain(path(b)).filter_map(|node| ways[node]).chain([branch]) {
            joined.union(branch, member);
            is_on_loop[member] = true;
        }
    }
    joined.into_labeling().into_iter().zip(is_on_loop).map(|(label, is_on_loop)| is_on_loop.then_some(label)).collect()
}

/// By node, the branch that leads to it from the ground. Then the nodes that stand for the ground in the other parts.
///
/// The ways are a normal tree, by Prim's method: voltage sources first, and then capacitors. So the voltage across one of those is
/// its own effort, and never the small difference of two large sums.
fn ways_from_ground(
    branches: &[&Branch],
    ends: &[[usize; 2]],
    at_node: &[Vec<usize>],
) -> (Vec<Option<usize>>, Vec<usize>) {
    let mut ways = vec![None; at_node.len()];
    let mut is_reached = vec![false; at_node.len()];
    let mut references = Vec::new();
    let rank = |branch: usize| match branches[branch].element.kind {
        Kind::Se => 0,
        Kind::C => 1,
        Kind::R => 2,
        Kind::I => 3,
        _ => 4,
    };
    for start in [GROUND].into_iter().chain(ends.iter().filter(|nodes| nodes[0] != nodes[1]).map(|nodes| nodes[1])) {
        if std::mem::replace(&mut is_reached[start], true) {
            continue;
        }
        references.extend((start != GROUND).then_some(start));
        let mut waiting = BinaryHeap::new();
        let mut newest = Some((start, 0));
        while let Some((node, depth)) = newest {
            let far_end = |branch: usize| ends[branch][usize::from(ends[branch][0] == node)];
            waiting.extend(
                at_node[node].iter().map(|&branch| Reverse((rank(branch), depth + 1, branch, far_end(branch)))),
            );
            let next = std::iter::from_fn(|| waiting.pop()).find(|Reverse((.., far))| !is_reached[*far]);
            newest = next.map(|Reverse((_, depth, branch, far))| {
                (is_reached[far], ways[far]) = (true, Some(branch));
                (far, depth)
            });
        }
    }
    (ways, references)
}

impl Builder<'_> {
    pub fn add(&mut self, wish: &str, element: Element) -> String {
        let name = self.names.claim(wish);
        self.model.elements.insert(name.clone(), element);
        name
    }

    /// Gives a junction with one bond a second, on which nothing moves.
    fn close(&mut self, junction: &str, word: &str, law: &str) {
        let name = self.add(&format!("{junction}_{word}"), Element { law: vec![law.into()], ..Element::new(Kind::R) });
        self.model.bonds.push(Bond::new(junction, name));
    }

    /// `sides` are the junctions of its nodes. Returns the junction that carries a winding's current.
    fn add_branch(&mut self, at: usize, sides: [Option<&str>; 2], is_coupled: bool) -> String {
        let Branch { name, element, initial, .. } = self.branches[at];
        let junction = self.add(&format!("j_{name}"), Element::new(Kind::One));
        // A source is drawn giving power, where that needs no junction of its own.
        let gives_voltage = element.kind == Kind::Se && sides[0].is_some();
        let [from, to] = if gives_voltage { [sides[1], sides[0]] } else { sides };
        self.model.bonds.extend(
            from.map(|node| Bond::new(node, &junction)).into_iter().chain(to.map(|node| Bond::new(&junction, node))),
        );
        if sides == [None, None] {
            self.close(&junction, "short", "e = 0");
        }
        if is_coupled {
            let winding = self.add(&format!("w_{name}"), Element::new(Kind::One));
            let bond = self.names.claim(&format!("{name}_winding"));
            self.model.bonds.push(Bond { name: Some(bond.clone()), ..Bond::new(junction, &winding) });
            self.probes.push(Probe { voltage: (format!("{bond}.e"), false), current: (format!("{bond}.f"), false) });
            return winding;
        }
        let mut element = element.clone();
        let variable = if element.kind == Kind::C { "e" } else { "f" };
        element
            .initial
            .extend(initial.iter().filter(|_| element.kind.is_store()).map(|start| (variable.into(), start.written())));
        let gives_current = element.kind == Kind::Sf && sides[0].is_none() && sides[1].is_some();
        self.model.elements.insert(name.clone(), element);
        self.model.bonds.push(if gives_voltage || gives_current {
            Bond::new(name, &junction)
        } else {
            Bond::new(&junction, name)
        });
        self.probes.push(Probe {
            voltage: (format!("{name}.e"), gives_current),
            current: (format!("{name}.f"), gives_voltage),
        });
        junction
    }
}
