//! The linear equations of a sampled model, in numbers.

use halfarrow_core::graph::Graph;
use halfarrow_core::system::{Dynamics, Input, Update, least_multiple};
use halfarrow_model::diagnostic::{Code, Diagnostic, listed};
use halfarrow_symbolic::{Expr, Symbol};
use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;

use crate::linear::{Row, Rows};
use crate::numeric::values::{Entries, to_f64};
use crate::system::AnalysisSystem;

const WANTED: &str = "analysis of the sampled loop";

/// The states come first, and any cut is last.
pub(super) struct Hybrid {
    pub nodes: Vec<Node>,
    /// What it was made from.
    pub system: AnalysisSystem,
}

pub(super) struct Node {
    pub law: Law,
    /// A state's rate, what is sampled or delayed, or what arrives at the cut.
    pub terms: Vec<Term>,
}

#[derive(Clone, PartialEq)]
pub(super) enum Law {
    State,
    Held {
        period: f64,
        symbol: Symbol,
        name: String,
    },
    Delay(f64),
    Cut,
    /// No part of the loop through the cut.
    Outside,
}

#[derive(Clone, Copy)]
pub(super) struct Term {
    pub node: usize,
    /// How many times it is differentiated.
    pub order: usize,
    pub weight: f64,
}

impl Hybrid {
    /// If the system `is_opened`, its last input and first output are the two sides of a cut, and only that loop is kept.
    pub fn new(
        graph: &Graph,
        system: &AnalysisSystem,
        jumps: &[(usize, Symbol, f64)],
        is_opened: bool,
        budget: usize,
    ) -> Result<Self, Diagnostic> {
        // To the rows, each node but a state is one more input.
        let mut open = Dynamics::clone(system);
        let cut = open.inputs.last().filter(|_| is_opened).cloned();
        let first_input = open.inputs.len();
        let mut others: Vec<(Expr, Expr, Law)> = Vec::new();
        let mut held_symbols = Vec::new();
        for held in open.discretes.extract_if(.., |held| matches!(held.update, Update::Sample { .. })) {
            let Update::Sample { input, period } = held.update else { continue };
            let name = graph[held.signal].name.clone();
            others.push((input, period, Law::Held { period: 0.0, symbol: held.symbol, name }));
            open.inputs.push(Input { symbols: vec![held.symbol], waveform: None });
            held_symbols.push(held.symbol);
        }
        for delay in std::mem::take(&mut open.delays) {
            others.push((delay.input, delay.time, Law::Delay(0.0)));
            open.inputs.push(Input { symbols: delay.symbols().collect(), waveform: None });
        }
        if let Some(cut) = cut {
            others.push((open.arena.neg(open.outputs[0]), Expr::ZERO, Law::Cut));
            open.inputs[first_input - 1].symbols.clear();
            open.inputs.push(cut);
        }
        let mut arena = open.arena.clone();
        let open = system.with_dynamics(open);
        let mut splitter = Rows::new(&mut arena, &open, budget);
        let mut rows = Vec::from_iter((0..open.order).map(|state| splitter.rate(&mut arena, state)));
        rows.extend(others.iter().map(|other| splitter.row(&mut arena, other.0)));
        let rows: Result<Vec<Row>, _> = rows.into_iter().collect();
        let rows = rows.map_err(|obstacle| obstacle.diagnostic(graph, &open, WANTED, None))?;

        let terms_of = |row: &Row| {
            let inputs = row.inputs.iter().filter(|term| term.input >= first_input);
            let inputs = inputs.map(|term| (open.order + term.input - first_input, term.order, term.coefficient));
            Vec::from_iter(row.states.iter().map(|&(state, weight)| (state, 0, weight)).chain(inputs))
        };
        let rows = Vec::from_iter(rows.iter().map(terms_of));
        let entries =
            Vec::from_iter(rows.iter().flatten().map(|term| term.2).chain(others.iter().map(|other| other.1)));
        let values = Entries::of(&mut arena, &open, &entries).map_err(|fault| fault.diagnostic(&open, WANTED))?.nominal;
        let others = others.into_iter().map(|(_, time, mut law)| {
            if let Law::Held { period: seconds, .. } | Law::Delay(seconds) = &mut law {
                *seconds = to_f64(&values[&time]);
            }
            law
        });
        let node = |(law, row): (Law, Vec<(usize, usize, Expr)>)| {
            let terms =
                row.into_iter().map(|(node, order, weight)| Term { node, order, weight: to_f64(&values[&weight]) });
            Node { law, terms: terms.filter(|term| term.weight != 0.0).collect() }
        };
        let mut nodes = Vec::from_iter(std::iter::repeat_n(Law::State, open.order).chain(others).zip(rows).map(node));
        for &(state, symbol, weight) in jumps {
            let held = held_symbols.iter().position(|&held| held == symbol);
            nodes[state].terms.extend(held.map(|held| Term { node: open.order + held, order: 1, weight }));
        }
        let mut hybrid = Self { nodes, system: system.clone() };
        if is_opened {
            hybrid.keep_loop();
        }
        Ok(hybrid)
    }

    fn keep_loop(&mut self) {
        let cut = self.nodes.len() - 1;
        let mut is_kept = vec![false; self.nodes.len()];
        self.cycles(f64::INFINITY)
            .iter()
            .filter(|cycle| cycle.contains(&cut))
            .flatten()
            .for_each(|&node| is_kept[node] = true);
        for (node, &is_in_loop) in self.nodes.iter_mut().zip(&is_kept) {
            node.terms.retain(|term| is_in_loop && is_kept[term.node]);
            if !is_in_loop {
                node.law = Law::Outside;
            }
        }
    }

    /// The sets of nodes that read each other, by way of no sample whose period is above `longest`.
    fn cycles(&self, longest: f64) -> Vec<Vec<usize>> {
        let passing =
            self.nodes.iter().zip(0..).filter(|(node, _)| node.period().is_none_or(|period| period <= longest));
        let edges = passing.flat_map(|(node, reader)| node.terms.iter().map(move |term| (term.node as u32, reader)));
        let reading = DiGraph::<(), ()>::from_edges(edges);
        let cycles = kosaraju_scc(&reading).into_iter();
        let cycles = cycles.filter(|nodes| nodes.len() > 1 || reading.contains_edge(nodes[0], nodes[0]));
        cycles.map(|nodes| nodes.iter().map(|node| node.index()).collect()).collect()
    }

    pub fn has_delay_in_continuous_loop(&self) -> bool {
        self.cycles(0.0).iter().flatten().any(|&node| matches!(self.nodes[node].law, Law::Delay(time) if time > 0.0))
    }

    /// The longest period on the quickest way round the loop, which is 0 if there is a way with no sample.
    pub fn period_of_loop(&self) -> Option<f64> {
        let mut periods = Vec::from_iter(self.nodes.iter().filter_map(Node::period).chain([0.0]));
        periods.sort_by(f64::total_cmp);
        periods.dedup();
        let cut = self.nodes.len() - 1;
        periods.into_iter().find(|&longest| self.cycles(longest).iter().any(|cycle| cycle.contains(&cut)))
    }

    pub fn total_delay(&self) -> f64 {
        self.nodes.iter().map(|node| if let Law::Delay(time) = node.law { time } else { 0.0 }).sum()
    }

    pub fn common_period(&self) -> Result<f64, Diagnostic> {
        let periods = Vec::from_iter(self.nodes.iter().filter_map(Node::period));
        least_multiple(&periods).filter(|_| periods.iter().all(|&period| period > 0.0)).ok_or_else(|| {
            let names = self.nodes.iter().filter_map(|node| match &node.law {
                Law::Held { name, .. } => Some(name),
                _ => None,
            });
            let names = indexmap::IndexSet::<_>::from_iter(names);
            let message =
                format!("the periods of {} have no multiple in common, so the loop has no poles in z", listed(&names));
            Diagnostic::error(Code::Unsupported, message)
                .naming(names)
                .with_hint("make the ratio of the periods a simple fraction, or `simulate` the loop")
        })
    }
}

impl Node {
    pub fn period(&self) -> Option<f64> {
        if let Law::Held { period, .. } = self.law { Some(period) } else { None }
    }
}
