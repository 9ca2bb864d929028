//! A system's equations as sparse rows of constant coefficients, for matrices and transfer functions.

mod average;
mod blame;
mod carry;
mod cycle;
mod delays;
mod keep;
mod loops;
mod opening;
mod periodic;
mod pieces;
mod rest;
mod sampling;
mod signs;
mod small_signal;
mod values;

pub use carry::carried_point;
pub use cycle::{Purpose, about_cycle};
pub(crate) use delays::separate_delays;
pub use delays::{MAX_PADE_ORDER, PADE_ORDER, Undelayed, approximate_delays, require_fixed_delays};
use halfarrow_core::graph::{Graph, SignalLaw};
use halfarrow_model::diagnostic::{Code, Diagnostic, listed};
use halfarrow_model::text;
use halfarrow_model::text::{Choice, OptionId};
use halfarrow_symbolic::{Arena, Collector, Expr, Probe, SparseRow, Substitution, Symbol};
pub use keep::keep_symbols;
pub(crate) use keep::parameter;
pub use loops::close_linear_loops;
pub(crate) use loops::solve_linear_loops;
pub use opening::open_loop;
pub use periodic::periodic_switch;
use rustc_hash::{FxHashMap, FxHashSet};
pub use sampling::sampling_warning;
pub(crate) use sampling::{has_samples, slow_sampling};
pub(crate) use signs::Signs;
pub use small_signal::small_signal;
pub use values::{Values, generic_probe};

use crate::system::AnalysisSystem;

/// The default limit on symbolic work, in multiplications.
pub const SYMBOLIC_BUDGET: usize = 1_000_000;

/// A linear combination of the states, the inputs and their rates.
#[derive(Clone, Debug)]
pub(crate) struct Row {
    /// By index among the system's states.
    pub states: SparseRow,
    pub inputs: Vec<InputTerm>,
    /// What is left: constants, and functions of time alone.
    pub offset: Expr,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct InputTerm {
    pub input: usize,
    /// How many times the input is differentiated.
    pub order: usize,
    pub coefficient: Expr,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Obstacle {
    Nonlinear,
    /// The event of this index sets a state, or a mode that is read.
    Event(usize),
    /// The discrete of this index is read.
    Held(usize),
    /// The delay of this index is read.
    Delayed(usize),
    Budget,
}

#[derive(Clone, Copy)]
enum Coordinate {
    State(usize),
    Input(usize, usize),
    Held(usize),
    Delayed(usize),
    /// An unknown of the implicit block of this index, which was not solved.
    Unknown(usize, Obstacle),
}

/// Splits expressions into rows one at a time, so that a nonlinear part matters only to what reads it.
pub(crate) struct Rows<'a> {
    system: &'a AnalysisSystem,
    coordinates: FxHashMap<Expr, Coordinate>,
    set_by: FxHashMap<Symbol, usize>,
    loops: Substitution,
    collector: Collector,
    probe: Probe,
}

impl<'a> Rows<'a> {
    /// `arena` is a copy of the system's.
    pub fn new(arena: &mut Arena, system: &'a AnalysisSystem, budget: usize) -> Self {
        let mut coordinates = FxHashMap::default();
        coordinates.extend(system.states().iter().enumerate().map(|(i, x)| (x.symbol.expr(), Coordinate::State(i))));
        coordinates.extend(system.discretes.iter().enumerate().map(|(i, d)| (d.symbol.expr(), Coordinate::Held(i))));
        for (i, input) in system.inputs.iter().enumerate() {
            coordinates.extend(input.symbols.iter().enumerate().map(|(k, u)| (u.expr(), Coordinate::Input(i, k))));
        }
        for (i, delay) in system.delays.iter().enumerate() {
            coordinates.extend(delay.symbols().map(|y| (y.expr(), Coordinate::Delayed(i))));
        }
        let (loops, unsolved) = solve_linear_loops(arena, system, budget);
        let unsolved: FxHashMap<Symbol, Obstacle> =
            unsolved.iter().map(|(block, why)| (block.unknowns[0], *why)).collect();
        for (i, block) in system.implicit.iter().enumerate() {
            if let Some(&obstacle) = unsolved.get(&block.unknowns[0]) {
                coordinates
                    .extend(block.unknowns.iter().map(|unknown| (unknown.expr(), Coordinate::Unknown(i, obstacle))));
            }
        }
        let events = system.events.iter().enumerate();
        let set_by = events.flat_map(|(i, event)| event.set.iter().map(move |&(symbol, _)| (symbol, i))).collect();
        let collector = Collector::with_allowance(budget);
        let probe = generic_probe(arena, system);
        Self { system, coordinates, set_by, loops, collector, probe }
    }

    pub fn rate(&mut self, arena: &mut Arena, state: usize) -> Result<Row, Obstacle> {
        self.event_on(state).map_or_else(|| self.row(arena, self.system.integrals[state].rate), Err)
    }

    pub fn event_on(&self, state: usize) -> Option<Obstacle> {
        self.set_by.get(&self.system.integrals[state].symbol).map(|&event| Obstacle::Event(event))
    }

    pub fn row(&mut self, arena: &mut Arena, expr: Expr) -> Result<Row, Obstacle> {
        let (row, others) = self.split(arena, expr);
        others.first().map_or(Ok(row), |&term| Err(self.obstacle(arena, term)))
    }

    /// The states that `terms` read, and whether they may move with `input` by any other way.
    pub fn read_by(&self, arena: &Arena, terms: &[Expr], input: usize) -> (Vec<usize>, bool) {
        let mut states = Vec::new();
        let mut is_driven = false;
        let mut blocks = FxHashSet::default();
        let mut waiting = arena.variables(terms);
        while let Some(symbol) = waiting.pop() {
            match self.coordinates.get(&symbol.expr()).copied() {
                Some(Coordinate::State(state)) => states.push(state),
                Some(Coordinate::Input(other, _)) => is_driven |= other == input,
                Some(Coordinate::Unknown(block, _)) if blocks.insert(block) => {
                    waiting.extend(arena.variables(&self.system.implicit[block].residuals));
                }
                Some(Coordinate::Unknown(..)) => {}
                _ => is_driven |= symbol != self.system.time,
            }
        }
        (states, is_driven)
    }

    /// The linear part, and the terms that are left without their coefficients.
    pub fn split(&mut self, arena: &mut Arena, expr: Expr) -> (Row, Vec<Expr>) {
        let expr = self.loops.apply(arena, expr);
        let mut others = Vec::new();
        let mut row = Row { states: Vec::new(), inputs: Vec::new(), offset: Expr::ZERO };
        for (item, coefficient) in self.collector.collect(arena, expr) {
            match self.coordinates.get(&item).copied() {
                _ if self.probe.is_zero(arena, coefficient) && self.is_finite(arena, coefficient) => {}
                Some(Coordinate::State(state)) => row.states.push((state, coefficient)),
                Some(Coordinate::Input(input, order)) => row.inputs.push(InputTerm { input, order, coefficient }),
                _ if arena.variables(&[item]).iter().all(|&symbol| symbol == self.system.time) => {
                    row.offset = arena.dot([(Expr::ONE, row.offset), (coefficient, item)]);
                }
                _ => others.push(item),
            }
        }
        row.states.sort_unstable();
        (row, others)
    }

    /// A probe takes 1/0 for zero, and such a coefficient must not be dropped.
    fn is_finite(&mut self, arena: &Arena, coefficient: Expr) -> bool {
        arena.split_term(&coefficient).1.iter().all(|&factor| {
            let (base, exponent) = arena.split_factor(factor);
            !arena.has_minus(exponent) || !self.probe.is_zero(arena, base)
        })
    }

    pub fn obstacle(&self, arena: &Arena, item: Expr) -> Obstacle {
        let cause = |symbol: &Symbol| match *self.coordinates.get(&symbol.expr())? {
            Coordinate::Held(i) => Some(self.set_by.get(symbol).map_or(Obstacle::Held(i), |&e| Obstacle::Event(e))),
            Coordinate::Delayed(i) => Some(Obstacle::Delayed(i)),
            Coordinate::Unknown(_, obstacle) => Some(obstacle),
            Coordinate::State(_) | Coordinate::Input(..) => None,
        };
        let otherwise = if self.collector.has_sealed() { Obstacle::Budget } else { Obstacle::Nonlinear };
        arena.variables(&[item]).iter().find_map(cause).unwrap_or(otherwise)
    }
}

impl Obstacle {
    /// Why there is no `wanted` result. `output` is the output at fault, if the rates that it needs are linear.
    pub fn diagnostic(self, graph: &Graph, system: &AnalysisSystem, wanted: &str, output: Option<&str>) -> Diagnostic {
        self.blaming(graph, system, &system.nonlinear, wanted, output)
    }

    /// The same, where only these `laws` are at fault.
    pub fn blaming(
        self,
        graph: &Graph,
        system: &AnalysisSystem,
        laws: &[String],
        wanted: &str,
        output: Option<&str>,
    ) -> Diagnostic {
        let (cause, names) = match (self, output) {
            (Self::Budget, _) => {
                let advice = match system.kept() {
                    None => text![
                        OptionId::Keep.with_placeholder("NAME"),
                        " leaves a few parameters as symbols and puts numbers in for the rest, which is far less work"
                    ],
                    Some(_) => text!["give ", OptionId::Keep, " fewer parameters, or ones that fewer elements share"],
                };
                let message = format!("the model is too large to find its {wanted} in symbols");
                return Diagnostic::error(Code::Limit, message).with_hint(text![
                    advice,
                    "; ",
                    OptionId::Budget,
                    " raises the limit"
                ]);
            }
            (Self::Event(event), _) => {
                let name = &graph.events[event].name;
                (format!("the event `{name}` switches the model"), vec![name.clone()])
            }
            (Self::Held(discrete), _) => {
                let name = &graph[system.discretes[discrete].signal].name;
                (format!("`{name}` is held between samples or events"), vec![name.clone()])
            }
            (Self::Delayed(delay), _) => {
                let name = &graph[system.delays[delay].signal].name;
                let message = format!("`{name}` is a delay, so there can be no {wanted}");
                return Diagnostic::error(Code::Nonlinear, message).naming([name]);
            }
            (Self::Nonlinear, Some(output)) => (format!("the output `{output}` is not linear"), laws.to_vec()),
            (Self::Nonlinear, None) if laws.is_empty() => ("the equations are not linear".into(), Vec::new()),
            (Self::Nonlinear, None) => {
                let verb = if laws.len() == 1 { "is" } else { "are" };
                (format!("{} {verb} not linear and constant in time", listed(laws)), laws.to_vec())
            }
        };
        let is_controller =
            matches!(self, Self::Held(held) if matches!(graph[system.discretes[held].signal].block, SignalLaw::Pid(_)));
        let hint = match system.point() {
            Some(_) if is_controller => {
                "with no `period` the model has no solution, and `check` then says why; `simulate` takes it as it is"
                    .into()
            }
            Some(_) => {
                "a sample that reads itself has no counterpart in continuous time; `simulate` takes it as it is".into()
            }
            None => text![
                Choice::SteadyPoint,
                " or ",
                Choice::InitialPoint,
                " gives the result for small signals about that point"
            ],
        };
        Diagnostic::error(Code::Nonlinear, format!("{cause}, so there can be no {wanted}"))
            .naming(names)
            .with_hint(hint)
    }
}
