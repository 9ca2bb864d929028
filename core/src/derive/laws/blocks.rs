//! Signals and their blocks.

use std::sync::Arc;

use halfarrow_model::Memory;
use halfarrow_model::data::Spline;
use halfarrow_model::diagnostic::{Code, Diagnostic};
use halfarrow_symbolic::{Curve, Expr, Function, Rational, Symbol};
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};

use super::values::Sign;
use super::{Assignment, Laws};
use crate::derive::equation::Owner;
use crate::graph::{Formula, Graph, SignalId, SignalLaw, Term};
use crate::system::{Delay, Discrete, Origin, Update};

impl Laws<'_> {
    /// A signal is its expression, put in wherever it is read. Only a block with a memory, or a signal in a cycle,
    /// has a symbol.
    pub(super) fn write_signals(&mut self) {
        let graph = self.graph;
        let symbols: Vec<Symbol> =
            graph.signals.iter().map(|signal| self.algebra.arena.variable(&signal.name)).collect();
        self.signals = symbols.iter().map(|symbol| symbol.expr()).collect();
        let is_memoryless = |id: SignalId| graph[id].block.memory() == Memory::None;
        let memoryless = reading_order(graph).into_iter().filter(|&(id, _)| is_memoryless(id));
        let others = (0..symbols.len()).map(SignalId).filter(|&id| !is_memoryless(id));
        for (id, needs_symbol) in memoryless.chain(others.map(|id| (id, true))) {
            let Some(output) = self.write_block(id, symbols[id.0]) else { continue };
            if needs_symbol {
                self.unknowns.push(symbols[id.0]);
                self.equate(symbols[id.0].expr(), output, Owner::Signal(id));
            } else {
                self.signals[id.0] = output;
            }
        }
    }

    /// Each block's law. Gives the output, or `None` if the law itself has defined `symbol`, which stands for it.
    fn write_block(&mut self, signal: SignalId, symbol: Symbol) -> Option<Expr> {
        let owner = Owner::Signal(signal);
        match &self.graph[signal].block {
            SignalLaw::Expression(formula) => Some(self.lower(formula, owner)),
            SignalLaw::Table(table) => {
                let mut input = self.lower(&table.input, owner);
                let knots = table.spline.knots();
                let arena = &mut self.algebra.arena;
                if table.repeats {
                    let [first, last] = [knots[0], knots[knots.len() - 1]].map(|knot| arena.number(decimal(knot)));
                    let past = arena.sub(input, first);
                    let span = arena.sub(last, first);
                    let along = arena.call(Function::Mod, &[past, span]);
                    input = arena.add(first, along);
                }
                Some(arena.look_up(table.spline.clone(), input))
            }
            SignalLaw::Noise { amplitude, period, values } => {
                let amplitude = self.lower(amplitude, owner);
                let period = self.lower(period, owner);
                self.require_sign(period, Sign::Positive, "period", owner);
                let arena = &mut self.algebra.arena;
                let periods = arena.div(self.time.expr(), period);
                let number = arena.call(Function::Floor, &[periods]);
                let value = arena.look_up(values.clone(), number);
                Some(arena.mul(amplitude, value))
            }

            SignalLaw::Integrator { input, initial } => {
                let rate = self.lower(input, owner);
                self.integrate(symbol, rate, Origin::Signal(signal), owner);
                let value = initial.as_ref().map(|value| self.lower(value, owner));
                self.initial.extend(value.map(|value| Assignment { target: symbol, value, owner }));
                None
            }
            SignalLaw::Grid(grid) => {
                let inputs = grid.inputs.each_ref().map(|input| self.lower(input, owner));
                let arena = &mut self.algebra.arena;
                let mut look_up =
                    |term: &[Arc<Spline>; 2], side: usize| arena.look_up(term[side].clone(), inputs[side]);
                let terms = Vec::from_iter(grid.terms.iter().map(|term| (look_up(term, 0), look_up(term, 1))));
                Some(arena.dot(terms))
            }
            SignalLaw::Transfer { input, function } => self.write_transfer(signal, [input, function], None),
            SignalLaw::SampledTransfer { input, function, sampling } => {
                self.write_transfer(signal, [input, function], Some(sampling))
            }
            SignalLaw::StateSpace(system) => self.write_state_space(signal, system),
            SignalLaw::Output(_) => None,
            SignalLaw::Sample { input, period } => {
                let update = Update::Sample { input: self.lower(input, owner), period: self.lower(period, owner) };
                self.discretes.push(Discrete { symbol, signal, update });
                None
            }
            SignalLaw::Mode { initial } => {
                let initial = initial.as_ref().map_or(Expr::ZERO, |value| self.lower(value, owner));
                self.discretes.push(Discrete { symbol, signal, update: Update::Mode { initial } });
                None
            }
            SignalLaw::Delay { input, time, initial } => {
                let input = self.lower(input, owner);
                let time = self.lower(time, owner);
                let initial = initial.as_ref().map_or(Expr::ZERO, |value| self.lower(value, owner));
                if !self.algebra.arena.varies(time) {
                    self.require_sign(time, Sign::NotNegative, "time", owner);
                }
                self.delays.push(Delay { symbol, rates: Vec::new(), signal, input, time, initial });
                None
            }
            SignalLaw::Pid(pid) => {
                self.write_pid(signal, symbol, pid);
                None
            }
        }
    }

    /// A formula may read it before its block is written.
    pub(super) fn memory(&mut self, signal: SignalId, number: usize) -> Symbol {
        let declare = || (self.algebra.arena.variable(&format!("{}.x{number}", self.graph[signal].name)), false);
        self.memories.entry((signal, number)).or_insert_with(declare).0
    }

    /// Only a block that is written shows how many states it has.
    pub(super) fn check_memories_read(&mut self) {
        let read = Vec::from_iter(self.memories.iter().filter(|pair| pair.1.1).map(|(&key, memory)| (key, memory.0)));
        for ((signal, number), symbol) in read {
            let exists = self.integrals.iter().any(|integral| integral.symbol == symbol)
                || self.discretes.iter().any(|discrete| discrete.symbol == symbol);
            if !exists {
                self.report(missing_memory(&self.graph[signal].name, number), Owner::Signal(signal));
            }
        }
    }
}

/// The shortest decimal that rounds to `value`, so that 0.1 prints as it was written.
fn decimal(value: f64) -> Rational {
    halfarrow_symbolic::decimal(&format!("{value:e}")).unwrap_or_default()
}

/// The signals, each after those that it reads with no memory between, and whether it is part of such a cycle.
fn reading_order(graph: &Graph) -> Vec<(SignalId, bool)> {
    let mut reads = DiGraph::<(), ()>::new();
    let nodes: Vec<NodeIndex> = graph.signals.iter().map(|_| reads.add_node(())).collect();
    for (signal, &node) in graph.signals.iter().zip(&nodes) {
        if signal.block.memory() != Memory::None {
            continue;
        }
        for term in signal.block.formulas().into_iter().flat_map(Formula::leaves) {
            if let Term::Signal(other) = term {
                reads.add_edge(node, nodes[other.0], ());
            }
        }
    }
    let mut order = Vec::new();
    for component in kosaraju_scc(&reads) {
        let is_cyclic = component.len() > 1 || reads.contains_edge(component[0], component[0]);
        order.extend(component.into_iter().map(|node| (SignalId(node.index()), is_cyclic)));
    }
    order
}

pub fn missing_memory(name: &str, number: usize) -> Diagnostic {
    let message = format!("`{name}.x{number}` is read, but `{name}` has no such state");
    Diagnostic::error(Code::UnknownName, message).with_hint("the state equations show its states")
}
