//! The nodes and branches of a schematic.

use std::collections::HashSet;
use std::sync::Arc;

use indexmap::IndexMap;
use petgraph::unionfind::UnionFind;

use super::{Placement, Schematic, Sort, Symbol, symbols};
use crate::definition::Definition;
use crate::diagnostic::{Code, Diagnostic, did_you_mean, excerpt, nearest};
use crate::file::{Bond, Element, Model};
use crate::kind::{Kind, Role};
use crate::units::Domain;

#[derive(Clone, Debug, Default)]
pub struct Network {
    /// Those that have a symbol, in the schematic's order.
    pub parts: IndexMap<String, Part>,
    /// Each has one voltage, pressure, temperature or velocity.
    pub nodes: Vec<Node>,
    pub branches: Vec<Branch>,
    /// By wire, the part and terminal at each end. `None` if it names one that is not there.
    pub wires: Vec<Option<[(usize, usize); 2]>>,
    pub faults: Vec<Fault>,
}

#[derive(Clone, Debug)]
pub struct Part {
    pub symbol: Arc<Symbol>,
    /// By terminal.
    pub nodes: Vec<usize>,
}

#[derive(Clone, Debug)]
pub struct Node {
    pub name: String,
    /// Whether the schematic gives that name.
    pub is_named: bool,
    pub domain: Option<Domain>,
    pub is_reference: bool,
}

/// One port of a part. Its voltage or velocity is that of `plus` less that of `minus`, and `None` is the reference.
#[derive(Clone, Debug)]
pub struct Branch {
    pub part: usize,
    pub port: String,
    pub plus: Option<usize>,
    pub minus: Option<usize>,
    pub is_inward: bool,
    /// The law that holds if it is left without a bond. With `None`, it needs one.
    pub default: Option<String>,
}

#[derive(Clone, Debug)]
pub struct Fault {
    pub diagnostic: Diagnostic,
    /// Where to mark it: parts, each with one of its terminals.
    pub terminals: Vec<(usize, usize)>,
    pub wire: Option<usize>,
}

impl Node {
    /// Mechanical parts that are joined share a velocity, and all others an effort.
    pub fn junction(&self) -> Kind {
        if matches!(self.domain, Some(Domain::Translation | Domain::Rotation)) { Kind::One } else { Kind::Zero }
    }

    /// What parts that are joined here have in common, and then what adds up here: each as a word, and as a letter.
    pub fn quantities(&self) -> [(&'static str, &'static str); 2] {
        match self.domain {
            Some(Domain::Electrical) => [("voltage", "u"), ("current", "i")],
            Some(Domain::Translation) => [("velocity", "v"), ("force", "F")],
            Some(Domain::Rotation) => [("angular velocity", "omega"), ("torque", "tau")],
            Some(Domain::Hydraulic | Domain::Acoustic | Domain::Pneumatic) => [("pressure", "P"), ("flow", "Q")],
            Some(Domain::Thermal) => [("temperature", "T"), ("heat flow", "Q")],
            Some(Domain::Magnetic | Domain::Chemical | Domain::Pseudo) | None => [("effort", "e"), ("flow", "f")],
        }
    }

    pub fn reference_noun(&self) -> &'static str {
        match self.domain {
            Some(Domain::Translation) => "wall",
            Some(Domain::Rotation) => "frame",
            Some(Domain::Hydraulic) => "reservoir",
            Some(Domain::Electrical) => "ground",
            _ => "reference",
        }
    }
}

impl Network {
    /// It goes as far as it can, so that a half-drawn schematic has a graph too.
    pub fn new(model: &Model, schematic: &Schematic) -> Self {
        let known = Definition::root(model, &model.files);
        let mut network = Self::default();
        let mut definitions = Vec::new();
        for (name, placement) in &schematic.parts {
            let element = model.elements.get(name);
            let definition = element.filter(|it| it.kind == Kind::Component).map(|it| known.find(it.component()));
            // A component that cannot be found is the graph's fault to report.
            let Ok(definition) = definition.transpose() else { continue };
            match symbol_of(name, placement, element, definition.as_deref()) {
                Ok(symbol) => {
                    network.parts.insert(name.clone(), Part { symbol, nodes: Vec::new() });
                    definitions.push(definition);
                }
                Err(fault) => network.report(fault.naming([name]).at(["schematic", "parts", name]), vec![], None),
            }
        }
        for (name, element) in model.elements.iter().filter(|(name, _)| !schematic.parts.contains_key(*name)) {
            let takes_bonds = known.find(element.component()).map_or(true, |found| !found.ports().is_empty());
            if takes_bonds && !super::procedure::is_derived(element) {
                let fault = Diagnostic::error(Code::LooseEnd, format!("`{name}` is not in the schematic"));
                network.report(fault.naming([name]).with_hint("add it to the schematic's `parts`"), vec![], None);
            }
        }
        network.join(schematic);
        let unsettled = network.nodes_at_faulty_wires(schematic);
        network.find_branches(model, schematic, &definitions, &unsettled);
        network.check_references(&unsettled);
        network.name_nodes(model, schematic);
        network
    }

    pub(super) fn report(&mut self, diagnostic: Diagnostic, terminals: Vec<(usize, usize)>, wire: Option<usize>) {
        self.faults.push(Fault { diagnostic, terminals, wire });
    }

    pub fn part_name(&self, part: usize) -> &str {
        self.parts.get_index(part).map_or("", |(name, _)| name)
    }

    /// The part and terminal that the end of a wire names.
    pub fn end(&self, text: &str) -> Option<(usize, usize)> {
        let (index, _, part) = self.parts.get_full(Bond::split_end(text).0)?;
        Some((index, part.symbol.terminal_of(text)?))
    }

    /// As a wire writes it.
    pub fn end_text(&self, (part, terminal): (usize, usize)) -> String {
        let terminals = &self.parts[part].symbol.terminals;
        match terminals.get_index(terminal).filter(|_| terminals.len() > 1) {
            Some((name, _)) => format!("{}.{name}", self.part_name(part)),
            None => self.part_name(part).into(),
        }
    }

    /// The parts that have a port at a node.
    pub fn parts_at(&self, node: usize) -> Vec<&str> {
        let branches = self.branches.iter().filter(|branch| [branch.plus, branch.minus].contains(&Some(node)));
        let mut names = Vec::from_iter(branches.map(|branch| self.part_name(branch.part)));
        names.dedup();
        names
    }

    fn join(&mut self, schematic: &Schematic) {
        let mut first = vec![0];
        self.parts.values().for_each(|part| first.push(first[first.len() - 1] + part.symbol.terminals.len()));
        let count = first[self.parts.len()];
        // Terminals that are one node, and terminals that have one domain.
        let mut joined = UnionFind::new(count);
        let mut alike = UnionFind::new(count);
        let mut domains = Vec::with_capacity(count);
        for (Part { symbol, .. }, &first) in self.parts.values().zip(&first) {
            domains.extend(symbol.terminals.values().map(|terminal| terminal.domain));
            let open = Vec::from_iter((first..domains.len()).filter(|&terminal| domains[terminal].is_none()));
            // The ports of a component that says nothing of them may be of any domains.
            open.windows(2)
                .filter(|_| symbol.usual_domain.is_some())
                .for_each(|pair| _ = alike.union(pair[0], pair[1]));
            for pair in symbol.joined.iter().flat_map(|names| names.windows(2)) {
                if let [Some(a), Some(b)] = [0, 1].map(|end| symbol.terminals.get_index_of(&pair[end])) {
                    joined.union(first + a, first + b);
                    alike.union(first + a, first + b);
                }
            }
        }
        for (index, wire) in schematic.wires.iter().enumerate() {
            let ends = [&wire.from, &wire.to].map(|end| self.end(end).ok_or(end));
            self.wires.push(ends[0].ok().zip(ends[1].ok()).map(<[_; 2]>::from));
            let place = ["schematic".into(), "wires".into(), index.to_string()];
            let [Ok(from), Ok(to)] = ends else {
                let faults = Vec::from_iter(ends.into_iter().filter_map(|end| self.unknown_end(schematic, end.err()?)));
                faults.into_iter().for_each(|fault| self.report(fault.at(place.clone()), vec![], Some(index)));
                continue;
            };
            let [a, b] = [from, to].map(|(part, terminal)| first[part] + terminal);
            match [a, b].map(|end| domains[alike.find(end)]) {
                [Some(one), Some(other)] if one != other => {
                    let [start, end] = [from, to].map(|end| self.end_text(end));
                    let message = format!(
                        "a wire joins `{start}` and `{end}`, which are of two domains: {} and {}",
                        one.name(),
                        other.name()
                    );
                    let fault = Diagnostic::error(Code::DomainMismatch, message)
                        .naming([from, to].map(|end| self.part_name(end.0).to_owned()))
                        .with_hint(
                            "power passes between domains through a transducer, such as a motor, a rack or a piston",
                        );
                    self.report(fault.at(place), vec![from, to], Some(index));
                }
                [one, other] => {
                    joined.union(a, b);
                    alike.union(a, b);
                    domains[alike.find(a)] = one.or(other);
                }
            }
        }
        for (part, &first) in self.parts.values().zip(&first) {
            for terminal in first..first + part.symbol.terminals.len() {
                let domain = &mut domains[alike.find(terminal)];
                *domain = domain.or(part.symbol.usual_domain);
            }
        }
        // All the references of a domain are one node.
        let mut references = Vec::<usize>::new();
        for (_, &terminal) in self.parts.values().zip(&first).filter(|(part, _)| part.symbol.sort == Sort::Reference) {
            let same = references.iter().find(|&&other| domains[alike.find(other)] == domains[alike.find(terminal)]);
            same.copied().map_or_else(|| references.push(terminal), |other| _ = joined.union(other, terminal));
        }
        let mut numbers = IndexMap::new();
        for (part, &first) in self.parts.values_mut().zip(&first) {
            for terminal in first..first + part.symbol.terminals.len() {
                let root = joined.find(terminal);
                let entry = numbers.entry(root);
                part.nodes.push(entry.index());
                entry.or_insert_with(|| Node {
                    name: String::new(),
                    is_named: false,
                    domain: domains[alike.find(terminal)],
                    is_reference: references.iter().any(|&reference| joined.equiv(reference, root)),
                });
            }
        }
        self.nodes = numbers.into_values().collect();
    }

    fn find_branches(
        &mut self,
        model: &Model,
        schematic: &Schematic,
        definitions: &[Option<Arc<Definition>>],
        unsettled: &[usize],
    ) {
        let mut branches = Vec::new();
        for (index, ((name, part), definition)) in self.parts.iter().zip(definitions).enumerate() {
            let Some(element) = model.elements.get(name) else { continue };
            for (place, (port, terminals)) in part.symbol.ports.iter().enumerate() {
                let node =
                    |name: &Option<String>| Some(part.nodes[part.symbol.terminals.get_index_of(name.as_ref()?)?]);
                let [mut plus, mut minus] = terminals.each_ref().map(node);
                if part.symbol.directed.contains(port) && schematic.parts[name].points_backward() {
                    (plus, minus) = (minus, plus);
                }
                let inner = definition.iter().flat_map(|it| it.ports()).find(|inner| inner.name == port);
                let takes_power = (place == 0 && !element.kind.is_source()) || element.kind.is_multiport_store();
                let mut is_inward = inner.as_ref().map_or(takes_power, |inner| inner.is_inward);
                let law = definition.as_ref().zip(inner).filter(|(_, inner)| inner.is_optional);
                let default = law.map(|(definition, _)| definition.model.elements[port].law.concat().replace(' ', ""));
                // A force or a current that acts the other way needs no junction to change its sign: its bond points into it.
                let is_free = |node: Option<usize>| node.is_some_and(|node| !self.nodes[node].is_reference);
                let adds_up =
                    |node: usize| if self.nodes[node].junction() == Kind::One { Role::Effort } else { Role::Flow };
                if !is_free(plus) && is_free(minus) && element.kind.imposed() == minus.map(adds_up) {
                    (plus, minus, is_inward) = (minus, plus, true);
                }
                branches.push(Branch { part: index, port: port.clone(), plus, minus, is_inward, default });
            }
        }
        let mut counts = vec![0; self.nodes.len()];
        branches.iter().flat_map(|branch| [branch.plus, branch.minus]).flatten().for_each(|node| counts[node] += 1);
        unsettled.iter().for_each(|&node| counts[node] += 1);
        for branch in branches {
            self.check_short(model, &branch);
            let ends = Vec::from_iter([branch.plus, branch.minus].into_iter().flatten());
            let loose =
                Vec::from_iter(ends.iter().filter(|&&node| counts[node] == 1 && !self.nodes[node].is_reference));
            if branch.default.is_some() && loose.len() == ends.len() {
                continue;
            }
            for &node in loose {
                let terminal = self.parts[branch.part].nodes.iter().position(|&own| own == node).unwrap_or(0);
                let message = format!("`{}` is a loose end", self.end_text((branch.part, terminal)));
                let fault = Diagnostic::error(Code::LooseEnd, message)
                    .naming([self.part_name(branch.part)])
                    .with_hint(format!("join it to another part, or to a {}", self.nodes[node].reference_noun()));
                self.report(fault, vec![(branch.part, terminal)], None);
            }
            self.branches.push(branch);
        }
    }

    /// A body's node goes by the body, as in `v_m`, and any other by a number.
    fn name_nodes(&mut self, model: &Model, schematic: &Schematic) {
        for (name, end) in &schematic.nodes {
            let node = self.end(end).map(|(part, terminal)| self.parts[part].nodes[terminal]);
            let fault = match node.map(|node| &mut self.nodes[node]) {
                None => self.unknown_end(schematic, end),
                Some(_) if schematic.parts.contains_key(name) => {
                    Some(Diagnostic::error(Code::DuplicateName, format!("a part and a node are both named `{name}`")))
                }
                Some(node) if node.is_named => {
                    Some(Diagnostic::error(Code::DuplicateName, format!("`{}` and `{name}` name one node", node.name)))
                }
                Some(node) => {
                    (node.name, node.is_named) = (name.clone(), true);
                    None
                }
            };
            fault.into_iter().for_each(|fault| self.report(fault.at(["schematic", "nodes", name]), vec![], None));
        }
        let mut names = Names::new(model, schematic);
        for branch in self.branches.iter().filter(|branch| branch.minus.is_none()) {
            let (name, _) = self.parts.get_index(branch.part).expect("a branch has its part");
            let node =
                branch.plus.map(|node| &mut self.nodes[node]).filter(|node| node.name.is_empty() && !node.is_reference);
            if let Some(node) = node.filter(|_| matches!(model.elements[name].kind, Kind::I | Kind::C)) {
                node.name = names.take(&format!("{}_{name}", node.quantities()[0].1));
            }
        }
        for node in self.nodes.iter_mut().filter(|node| node.name.is_empty()) {
            let letter = node.quantities()[0].1;
            node.name = if node.is_reference { names.take(&format!("{letter}0")) } else { names.numbered(letter) };
        }
    }
}

/// Gives out names that nothing in the model has.
pub(super) struct Names {
    taken: HashSet<String>,
    numbers: IndexMap<String, usize>,
}

impl Names {
    pub fn new(model: &Model, schematic: &Schematic) -> Self {
        let kept = model.elements.iter().filter(|(_, element)| !super::procedure::is_derived(element)).map(|it| it.0);
        let symbols = model.parameters.keys().chain(model.inputs.keys()).chain(model.signals.keys());
        let taken = kept.chain(symbols).chain(schematic.parts.keys()).chain(schematic.nodes.keys()).cloned().collect();
        Self { taken, numbers: IndexMap::new() }
    }

    pub fn take(&mut self, wish: &str) -> String {
        if self.taken.insert(wish.into()) { wish.into() } else { self.numbered(&format!("{wish}_")) }
    }

    fn numbered(&mut self, stem: &str) -> String {
        let number = self.numbers.entry(stem.into()).or_default();
        let mut names = std::iter::repeat_with(|| {
            *number += 1;
            format!("{stem}{number}")
        });
        names.find(|name| self.taken.insert(name.clone())).unwrap_or_default()
    }
}

fn symbol_of(
    name: &str,
    placement: &Placement,
    element: Option<&Element>,
    definition: Option<&Definition>,
) -> Result<Arc<Symbol>, Diagnostic> {
    let symbol = match (placement.symbol.as_deref().map(str::trim), definition) {
        (Some(written), _) => symbols().get(&written.to_lowercase()).cloned().ok_or_else(|| {
            let guess = did_you_mean(nearest(written, symbols().keys().map(String::as_str)));
            Diagnostic::error(Code::UnknownName, format!("there is no symbol `{}`{guess}", excerpt(written)))
        })?,
        (None, Some(definition)) => Symbol::of_component(definition).ok_or_else(|| {
            Diagnostic::error(Code::UnknownName, format!("the component of `{name}` names a symbol that there is not"))
        })?,
        (None, None) => {
            let fault = Diagnostic::error(Code::MissingValue, format!("the part `{name}` has no `symbol`"));
            return Err(fault.with_hint("give it one such as `resistor`, `spring` or `ground`"));
        }
    };
    let title = symbol.title.to_lowercase();
    let mut terminals = symbol.ports.values().flatten().flatten().chain(symbol.joined.iter().flatten());
    let message = match (symbol.sort, element, definition) {
        _ if let Some(missing) = terminals.find(|terminal| !symbol.terminals.contains_key(*terminal)) => {
            format!("the symbol of `{name}` has no terminal `{missing}`")
        }
        (Sort::Element, None, _) => format!("the {title} `{name}` is not among the `elements`"),
        (Sort::Element, _, Some(definition)) => {
            let ports = definition.ports();
            match symbol.ports.keys().find(|&key| ports.iter().all(|port| port.name != key)) {
                Some(port) => {
                    format!("the symbol of `{name}` has a port `{port}`, and its component has none of that name")
                }
                None => return Ok(symbol),
            }
        }
        (Sort::Element, Some(element), None) if Kind::from_name(&symbol.element) != Some(element.kind) => {
            format!("`{name}` has the type {}, and a {title} needs the type {}", element.kind.name(), symbol.element)
        }
        (Sort::Reference | Sort::Dot, Some(_), _) => format!("`{name}` is an element, and a {title} has none"),
        _ => return Ok(symbol),
    };
    Err(Diagnostic::error(Code::PortCount, message))
}
