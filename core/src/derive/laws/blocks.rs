//! Signals and their blocks.

use halfarrow_model::Memory;
use halfarrow_model::diagnostic::{Code, Diagnostic};
use halfarrow_symbolic::{Curve, Expr, Function, Rational, Symbol};
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};

use super::ratio::{MAX_DEGREE, NoRatio, Ratio, as_ratio};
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
            SignalLaw::Transfer { input, function } => {
                let input = self.lower(input, owner);
                let output = self.proper_ratio(function, owner).map(|ratio| self.realise(signal, &ratio, input));
                Some(output.unwrap_or(Expr::ZERO))
            }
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
                self.require_sign(time, Sign::NotNegative, "time", owner);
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

    fn proper_ratio(&mut self, function: &Formula, owner: Owner) -> Option<Ratio> {
        let function = self.lower(function, owner);
        let name = owner.name(self.graph);
        let ratio = as_ratio(&mut self.algebra.arena, function, self.laplace).map(|mut ratio| {
            for coefficients in [&mut ratio.top, &mut ratio.bottom] {
                while coefficients.pop_if(|highest| self.algebra.residue(*highest).is_zero()).is_some() {}
            }
            ratio
        });
        let diagnostic = match ratio {
            Ok(ratio) if ratio.bottom.is_empty() => {
                Diagnostic::error(Code::Singular, format!("`{name}` divides by zero"))
            }
            Ok(ratio) if ratio.top.len() <= ratio.bottom.len() => return Some(ratio),
            Ok(_) => {
                Diagnostic::error(Code::Syntax, format!("the transfer function `{name}` has more zeros than poles"))
                    .with_hint("add a filter pole, as in s/(tau*s + 1), or write der() in the block's input")
            }
            Err(NoRatio::NotRational) => {
                Diagnostic::error(Code::Syntax, format!("the value of `{name}` is not a ratio of polynomials in s"))
                    .with_hint("it may read only s and parameters, and raise s only to whole powers")
            }
            Err(NoRatio::TooHigh) => Diagnostic::error(
                Code::Limit,
                format!("the degree of `{name}` is above {MAX_DEGREE}, which is the limit"),
            ),
        };
        self.report(diagnostic, owner);
        None
    }

    /// Controllable canonical form: x1 is the input over the denominator, and each later state the rate of the last.
    fn realise(&mut self, signal: SignalId, ratio: &Ratio, input: Expr) -> Expr {
        let order = ratio.bottom.len() - 1;
        let owner = Owner::Signal(signal);
        let states: Vec<Symbol> = (1..=order).map(|number| self.memory(signal, number)).collect();
        let arena = &mut self.algebra.arena;
        let mut rates: Vec<Expr> = states.iter().map(|state| state.expr()).collect();
        let mut weighted = |weights: &[Expr], values: &[Expr]| {
            let terms: Vec<Expr> =
                weights.iter().zip(values).map(|(&weight, &value)| arena.mul(weight, value)).collect();
            arena.sum(&terms)
        };
        let feedback = weighted(&ratio.bottom, &rates);
        let lower = weighted(&ratio.top, &rates);
        let drive = arena.sub(input, feedback);
        let highest = arena.div(drive, ratio.bottom[order]);
        let through = arena.mul(ratio.top.get(order).copied().unwrap_or(Expr::ZERO), highest);
        let output = arena.add(lower, through);
        rates.push(highest);
        self.check_values(highest, owner);
        for (&state, &rate) in states.iter().zip(&rates[1..]) {
            self.integrate(state, rate, Origin::Signal(signal), owner);
        }
        output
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
