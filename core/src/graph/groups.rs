//! The parts of a graph that no bond, signal, event or output joins, each as a graph of its own.

use std::collections::BTreeSet;

use petgraph::unionfind::UnionFind;

use super::*;

/// Each list has the whole graph's id for each of the group's own, in rising order.
#[derive(Clone, Debug, Default)]
pub struct Members {
    pub elements: Vec<usize>,
    pub bonds: Vec<usize>,
    pub outputs: Vec<usize>,
    /// Groups may share parameters and inputs.
    pub parameters: Vec<usize>,
    inputs: Vec<usize>,
    signals: Vec<usize>,
    events: Vec<usize>,
    assumptions: Vec<usize>,
}

impl Graph {
    /// One for each connected part that has a switch or an event. Whatever has neither goes with the first.
    /// There are none unless there are several. `outputs` take the place of the graph's.
    pub fn groups(&self, outputs: &[Named]) -> Vec<(Members, Self)> {
        // Elements are numbered first, and then these.
        let signals = self.elements.len();
        let events = signals + self.signals.len();
        let assumptions = events + self.events.len();
        let first_output = assumptions + self.assumptions.len();
        let count = first_output + outputs.len();
        let mut joined = UnionFind::new(count);
        self.bonds.iter().for_each(|bond| _ = joined.union(bond.from.0, bond.to.0));
        let read = (self.elements.iter().map(terms_of_element))
            .chain(self.signals.iter().map(|signal| terms(signal.block.formulas())))
            .chain(self.events.iter().map(terms_of_event))
            .chain(self.assumptions.iter().chain(outputs).map(|named| terms([&named.formula])));
        let read = Vec::from_iter(read);
        for (reader, term) in read.iter().enumerate().flat_map(|(at, terms)| terms.iter().map(move |term| (at, term))) {
            match **term {
                Term::Signal(id) | Term::Memory(id, _) => joined.union(reader, signals + id.0),
                Term::Variable(variable) => joined.union(reader, variable.element.0),
                Term::Bond(id, _) => joined.union(reader, self[id].from.0),
                _ => continue,
            };
        }
        let labels = joined.into_labeling();
        let switching = self.switched.iter().map(|id| id.0).chain(events..assumptions);
        let roots = Vec::from_iter(BTreeSet::from_iter(switching.map(|node| labels[node])));
        if roots.len() < 2 {
            return vec![];
        }

        let group_of = |node: usize| roots.binary_search(&labels[node]).unwrap_or(0);
        let mut groups = vec![(Members::default(), vec![]); roots.len()];
        for (node, terms) in read.into_iter().enumerate() {
            let (members, all_terms) = &mut groups[group_of(node)];
            all_terms.extend(terms);
            match node {
                _ if node < signals => members.elements.push(node),
                _ if node < events => members.signals.push(node - signals),
                _ if node < assumptions => members.events.push(node - events),
                _ if node < first_output => members.assumptions.push(node - assumptions),
                _ => members.outputs.push(node - first_output),
            }
        }
        self.bond_ids().for_each(|id| groups[group_of(self[id].from.0)].0.bonds.push(id.0));
        let finish = |(mut members, terms): (Members, Vec<&Term>)| {
            (members.parameters, members.inputs) = self.values_behind(terms);
            let graph = members.graph(self, outputs);
            (members, graph)
        };
        groups.into_iter().map(finish).collect()
    }

    /// The parameters and the inputs that these terms read, directly or not.
    fn values_behind<'a>(&'a self, mut pending: Vec<&'a Term>) -> (Vec<usize>, Vec<usize>) {
        let (mut parameters, mut inputs) = (BTreeSet::new(), BTreeSet::new());
        while let Some(term) = pending.pop() {
            match *term {
                Term::Parameter(id) if parameters.insert(id.0) => pending.extend(terms(&self[id].value)),
                Term::Input(id) if inputs.insert(id.0) => pending.extend(terms(&self[id].waveform)),
                _ => {}
            }
        }
        (parameters.into_iter().collect(), inputs.into_iter().collect())
    }
}

impl Members {
    fn graph(&self, whole: &Graph, outputs: &[Named]) -> Graph {
        fn pick<T: Clone>(all: &[T], ids: &[usize]) -> Vec<T> {
            ids.iter().map(|&id| all[id].clone()).collect()
        }
        let mut data = GraphData {
            parameters: pick(&whole.parameters, &self.parameters),
            inputs: pick(&whole.inputs, &self.inputs),
            elements: pick(&whole.elements, &self.elements),
            bonds: pick(&whole.bonds, &self.bonds),
            signals: pick(&whole.signals, &self.signals),
            events: pick(&whole.events, &self.events),
            assumptions: pick(&whole.assumptions, &self.assumptions),
            outputs: pick(outputs, &self.outputs),
            ..GraphData::default()
        };
        let owner = |id: ElementId| self.elements.binary_search(&id.0).ok().map(ElementId);
        let mut formulas: Vec<&mut Formula> = vec![];
        for Parameter { value, element, .. } in &mut data.parameters {
            *element = element.and_then(owner);
            formulas.extend(value);
        }
        for Input { waveform, source, .. } in &mut data.inputs {
            *source = source.and_then(owner);
            formulas.extend(waveform);
        }
        for (index, Element { ports, law, initial, .. }) in data.elements.iter_mut().enumerate() {
            ports.iter_mut().for_each(|bond| renumber(&mut bond.0, &self.bonds));
            data.switched.extend(matches!(law, Law::Modes(_)).then_some(ElementId(index)));
            formulas.extend(law.formulas_mut());
            for (variable, formula) in initial {
                renumber(&mut variable.element.0, &self.elements);
                formulas.push(formula);
            }
        }
        for end in data.bonds.iter_mut().flat_map(|bond| [&mut bond.from, &mut bond.to]) {
            renumber(&mut end.0, &self.elements);
        }
        formulas.extend(data.signals.iter_mut().flat_map(|signal| signal.block.formulas_mut()));
        for Event { when, set, dwell, .. } in &mut data.events {
            formulas.extend([when].into_iter().chain(dwell));
            for (target, value) in set {
                *target = self.term(target.clone());
                formulas.push(value);
            }
        }
        formulas.extend(data.assumptions.iter_mut().chain(&mut data.outputs).map(|named| &mut named.formula));
        formulas.into_iter().for_each(|formula| *formula = self.formula(formula));
        Graph::new(data)
    }

    fn formula(&self, formula: &Formula) -> Formula {
        match formula {
            Formula::Leaf(term) => Formula::Leaf(self.term(term.clone())),
            _ => formula.with_children(|child| self.formula(child)),
        }
    }

    fn term(&self, mut term: Term) -> Term {
        match &mut term {
            Term::Parameter(id) => renumber(&mut id.0, &self.parameters),
            Term::Input(id) => renumber(&mut id.0, &self.inputs),
            Term::Signal(id) | Term::Memory(id, _) => renumber(&mut id.0, &self.signals),
            Term::Variable(variable) => renumber(&mut variable.element.0, &self.elements),
            Term::Bond(id, _) => renumber(&mut id.0, &self.bonds),
            Term::Quantity(_) | Term::Pi | Term::Time | Term::Laplace => {}
        }
        term
    }
}

fn renumber(id: &mut usize, members: &[usize]) {
    *id = members.binary_search(id).expect("a group holds all that it reads");
}

fn terms<'a>(formulas: impl IntoIterator<Item = &'a Formula>) -> Vec<&'a Term> {
    formulas.into_iter().flat_map(Formula::leaves).collect()
}

fn terms_of_element(element: &Element) -> Vec<&Term> {
    terms(element.law.formulas().into_iter().chain(element.initial.iter().map(|pair| &pair.1)))
}

fn terms_of_event(event: &Event) -> Vec<&Term> {
    let mut read = terms([&event.when].into_iter().chain(&event.dwell).chain(event.set.iter().map(|pair| &pair.1)));
    read.extend(event.set.iter().map(|pair| &pair.0));
    read
}
