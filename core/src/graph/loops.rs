//! Feedback loops through signals: which there are, and the graph with one of them cut.

use halfarrow_model::BlockKind;
use halfarrow_model::diagnostic::{Code, Diagnostic, excerpt, listed};
use indexmap::{IndexMap, IndexSet};
use petgraph::algo::{dijkstra, kosaraju_scc};
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::unionfind::UnionFind;
use petgraph::visit::Reversed;

use super::*;

/// Which function of a loop is meant. The closed loop's poles are the roots of 1 + L.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum LoopFunction {
    /// L
    #[default]
    Gain,
    /// S = 1/(1 + L)
    Sensitivity,
    /// T = L/(1 + L)
    Complementary,
}

impl LoopFunction {
    pub fn letter(self) -> &'static str {
        ["L", "S", "T"][self as usize]
    }

    pub fn name(self) -> &'static str {
        ["loop gain", "sensitivity", "complementary sensitivity"][self as usize]
    }
}

impl Graph {
    /// A graph whose `function`, from its last input to its only output, is that of the loop through this graph's first
    /// output. For the loop gain, whatever read that output reads the new input instead, and otherwise the sum of the
    /// two. Its equations must be derived again.
    pub fn cut(&self, function: LoopFunction) -> Result<Self, Diagnostic> {
        let Named { name, formula } = self.outputs[0].clone();
        let flow = SignalFlow::new(self);
        let term = match &formula {
            Formula::Leaf(term) if flow.is_in_loop(term) => term.clone(),
            Formula::Leaf(_) => return Err(flow.no_loop(format!("no loop goes through `{name}`")).naming([name])),
            _ => return Err(flow.no_loop(format!("`{}` is no one signal or variable", excerpt(&name)))),
        };
        let injected = Formula::Leaf(Term::Input(InputId(self.inputs.len())));
        let (input, read) = match function {
            LoopFunction::Gain => (name.clone(), injected),
            _ => (format!("{name}.injected"), Formula::Sum(vec![formula.clone(), injected])),
        };
        let output = match function {
            LoopFunction::Sensitivity => Named { name: format!("{name} + {input}"), formula: read.clone() },
            _ => Named { name: format!("-{name}"), formula: Formula::Negate(Box::new(formula)) },
        };
        let mut graph = self.clone().with_readers_of(&term, &read);
        graph.edit().outputs.clear();
        Ok(graph.with_ends(vec![Input { name: input, waveform: Some(number(0)), source: None }], vec![output]))
    }

    /// The signals that a loop goes through, and then the variables that a loop measures.
    pub fn loop_cuts(&self) -> Vec<String> {
        SignalFlow::new(self).cuts()
    }

    /// For each separate control loop between an input and the first output, where to cut it, the likeliest first: controllers
    /// before other signals, and outer loops before inner ones. A law of physics that reads a variable is no control loop.
    pub fn control_loops(&self, input: InputId) -> Vec<Vec<String>> {
        let flow = SignalFlow::new(self);
        let from_input = dijkstra(&flow.feeds, flow.input(input), None, |_| 1);
        let ends = self.outputs.iter().take(1).flat_map(|output| output.formula.leaves());
        let to_output = Vec::from_iter(
            ends.filter_map(|term| flow.node(term)).map(|end| dijkstra(Reversed(&flow.feeds), end, None, |_| 1)),
        );
        let distance = |term: &Term| {
            let node = flow.node(term).filter(|_| flow.is_in_loop(term))?;
            from_input.get(&node).copied().filter(|_| to_output.iter().any(|reached| reached.contains_key(&node)))
        };
        // The names within an instance have dots.
        let sources = self.elements.iter().filter(|element| element.kind.is_source() && !element.name.contains('.'));
        let sources = Vec::from_iter(sources.map(|source| terms_read(source.law.formulas())));
        let has_set_point = |terms: &[&Term]| terms.iter().any(|term| matches!(term, Term::Input(_) | Term::Time));
        let mut found = Vec::new();
        for (index, signal) in self.signals.iter().enumerate() {
            let term = Term::Signal(SignalId(index));
            let rank = match signal.block.kind() {
                Some(BlockKind::Pid) => 0,
                _ if signal.name.contains('.') => continue,
                _ if sources.iter().any(|read| read.contains(&&term)) => 1,
                _ if has_set_point(&terms_read(signal.block.formulas())) => 2,
                _ if signal.block.memory() != halfarrow_model::Memory::None => 2,
                _ => continue,
            };
            found.extend(distance(&term).map(|distance| (rank, distance, flow.cycle(&term), signal.name.clone())));
        }
        for term in sources.iter().filter(|read| has_set_point(read)).flatten() {
            found.extend(
                distance(term).zip(flow.name(term)).map(|(distance, name)| (3, distance, flow.cycle(term), name)),
            );
        }
        found.sort_by_key(|&(rank, distance, ..)| (rank, distance));
        let mut loops = IndexMap::<_, IndexSet<String>>::new();
        found.into_iter().for_each(|(.., cycle, name)| _ = loops.entry(cycle).or_default().insert(name));
        loops.into_values().map(Vec::from_iter).collect()
    }
}

fn terms_read(formulas: Vec<&Formula>) -> Vec<&Term> {
    formulas.into_iter().flat_map(Formula::leaves).collect()
}

/// What feeds what. The nodes are the elements, the signals and the inputs. Power flows both ways, so one element stands
/// for all that are bonded together.
struct SignalFlow<'a> {
    graph: &'a Graph,
    feeds: DiGraph<(), ()>,
    bonded: Vec<usize>,
    /// By node: a number that those share which feed each other.
    cycles: Vec<usize>,
    /// Each reading whose reader feeds back to what it reads.
    in_loops: Vec<&'a Term>,
}

impl<'a> SignalFlow<'a> {
    fn new(graph: &'a Graph) -> Self {
        let mut bonded = UnionFind::new(graph.elements.len());
        graph.bonds.iter().for_each(|bond| _ = bonded.union(bond.from.0, bond.to.0));
        let mut flow = Self {
            graph,
            feeds: DiGraph::new(),
            bonded: bonded.into_labeling(),
            cycles: Vec::new(),
            in_loops: Vec::new(),
        };
        (0..graph.elements.len() + graph.signals.len() + graph.inputs.len()).for_each(|_| _ = flow.feeds.add_node(()));
        let mut readings = Vec::new();
        for (id, element) in graph.element_ids().zip(&graph.elements) {
            let terms = terms_read(element.law.formulas()).into_iter().filter(|term| !term.belongs_to(id));
            readings.extend(terms.map(|term| (term, NodeIndex::new(flow.bonded[id.0]))));
        }
        for (index, signal) in graph.signals.iter().enumerate() {
            let reader = NodeIndex::new(graph.elements.len() + index);
            readings.extend(terms_read(signal.block.formulas()).into_iter().map(|term| (term, reader)));
        }
        let readings = readings.into_iter().filter_map(|(term, reader)| Some((term, flow.node(term)?, reader)));
        let readings = Vec::from_iter(readings);
        flow.feeds.extend_with_edges(readings.iter().map(|&(_, read, reader)| (read, reader)));
        let mut cycles = vec![0; flow.feeds.node_count()];
        for (cycle, nodes) in kosaraju_scc(&flow.feeds).iter().enumerate() {
            nodes.iter().for_each(|node| cycles[node.index()] = cycle);
        }
        let in_loops = readings.into_iter().filter(|(_, read, reader)| cycles[read.index()] == cycles[reader.index()]);
        let in_loops = in_loops.map(|reading| reading.0).collect();
        Self { cycles, in_loops, ..flow }
    }

    fn input(&self, id: InputId) -> NodeIndex {
        NodeIndex::new(self.graph.elements.len() + self.graph.signals.len() + id.0)
    }

    fn node(&self, term: &Term) -> Option<NodeIndex> {
        Some(match *term {
            Term::Variable(variable) => NodeIndex::new(self.bonded[variable.element.0]),
            Term::Bond(id, _) => NodeIndex::new(self.bonded[self.graph[id].from.0]),
            Term::Signal(id) | Term::Memory(id, _) => NodeIndex::new(self.graph.elements.len() + id.0),
            Term::Input(id) => self.input(id),
            Term::Quantity(_) | Term::Pi | Term::Time | Term::Laplace | Term::Parameter(_) => return None,
        })
    }

    fn cycle(&self, term: &Term) -> Option<usize> {
        Some(self.cycles[self.node(term)?.index()])
    }

    fn is_in_loop(&self, term: &Term) -> bool {
        self.in_loops.contains(&term)
    }

    fn name(&self, term: &Term) -> Option<String> {
        match *term {
            Term::Signal(id) => Some(self.graph[id].name.clone()),
            Term::Variable(variable) => Some(self.graph.variable_name(variable)),
            _ => None,
        }
    }

    fn cuts(&self) -> Vec<String> {
        let mut terms = self.in_loops.clone();
        terms.sort_by_key(|term| if let Term::Signal(id) = term { id.0 } else { usize::MAX });
        let names = IndexSet::<_>::from_iter(terms.into_iter().filter_map(|term| self.name(term)));
        let (mut written, within): (Vec<_>, Vec<_>) = names.into_iter().partition(|name| {
            let instance = name.split_once('.').map(|parts| parts.0);
            instance.is_none_or(|name| self.graph.elements.iter().any(|element| element.name == name))
        });
        written.extend(within);
        written
    }

    fn no_loop(&self, cause: String) -> Diagnostic {
        let hint = match &self.cuts()[..] {
            [] => "the model has no loop: no signal that reads a variable goes on to drive it".into(),
            cuts => format!("it can be cut at {}", listed(cuts)),
        };
        Diagnostic::error(Code::UnknownName, format!("{cause}, so there is nothing to cut")).with_hint(hint)
    }
}
