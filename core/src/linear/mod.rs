//! A system's equations as sparse rows of constant coefficients, for matrices and transfer functions.

#[cfg(test)]
pub(crate) mod fixtures;
mod loops;
mod values;

pub(crate) use loops::solve_linear_loops;
pub(crate) use values::{Values, generic_probe};

use halfarrow_symbolic::{Arena, Collector, Expr, Probe, SparseRow, Substitution, Symbol};
use rustc_hash::FxHashMap;

use crate::diagnostic::{Code, Diagnostic, listed};
use crate::graph::Graph;
use crate::system::System;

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
    /// A delayed value, or an unknown of a loop that was not solved.
    Unknown(Obstacle),
}

/// Splits expressions into rows one at a time, so that a nonlinear part matters only to what reads it.
pub(crate) struct Rows<'a> {
    system: &'a System,
    coordinates: FxHashMap<Expr, Coordinate>,
    set_by: FxHashMap<Symbol, usize>,
    loops: Substitution,
    collector: Collector,
    probe: Probe,
}

impl<'a> Rows<'a> {
    /// `arena` is a copy of the system's.
    pub fn new(arena: &mut Arena, system: &'a System, budget: usize) -> Self {
        let mut coordinates = FxHashMap::default();
        coordinates.extend(system.states().iter().enumerate().map(|(i, x)| (x.symbol.expr(), Coordinate::State(i))));
        coordinates.extend(system.discretes.iter().enumerate().map(|(i, d)| (d.symbol.expr(), Coordinate::Held(i))));
        for (i, input) in system.inputs.iter().enumerate() {
            coordinates.extend(input.symbols.iter().enumerate().map(|(k, u)| (u.expr(), Coordinate::Input(i, k))));
        }
        for (i, delay) in system.delays.iter().enumerate() {
            coordinates.extend(delay.symbols().map(|y| (y.expr(), Coordinate::Unknown(Obstacle::Delayed(i)))));
        }
        let (loops, unsolved) = solve_linear_loops(arena, system, budget);
        for (block, obstacle) in unsolved {
            coordinates.extend(block.unknowns.iter().map(|unknown| (unknown.expr(), Coordinate::Unknown(obstacle))));
        }
        let events = system.events.iter().enumerate();
        let set_by = events.flat_map(|(i, event)| event.set.iter().map(move |&(symbol, _)| (symbol, i))).collect();
        let (collector, probe) = (Collector::with_allowance(budget), generic_probe(arena, system));
        Self { system, coordinates, set_by, loops, collector, probe }
    }

    pub fn rate(&mut self, arena: &mut Arena, state: usize) -> Result<Row, Obstacle> {
        let state = &self.system.integrals[state];
        match self.set_by.get(&state.symbol) {
            Some(&event) => Err(Obstacle::Event(event)),
            None => self.row(arena, state.rate),
        }
    }

    pub fn row(&mut self, arena: &mut Arena, expr: Expr) -> Result<Row, Obstacle> {
        let expr = self.loops.apply(arena, expr);
        let mut row = Row { states: Vec::new(), inputs: Vec::new(), offset: Expr::ZERO };
        for (item, coefficient) in self.collector.collect(arena, expr) {
            match self.coordinates.get(&item).copied() {
                _ if self.probe.is_zero(arena, coefficient) && self.is_finite(arena, coefficient) => {}
                Some(Coordinate::State(state)) => row.states.push((state, coefficient)),
                Some(Coordinate::Input(input, order)) => row.inputs.push(InputTerm { input, order, coefficient }),
                _ if arena.variables(&[item]).iter().all(|&symbol| symbol == self.system.time) => {
                    row.offset = arena.dot([(Expr::ONE, row.offset), (coefficient, item)]);
                }
                _ => return Err(self.obstacle(arena, item)),
            }
        }
        row.states.sort_unstable();
        Ok(row)
    }

    /// A probe takes 1/0 for zero, and such a coefficient must not be dropped.
    fn is_finite(&mut self, arena: &Arena, coefficient: Expr) -> bool {
        arena.split_term(&coefficient).1.iter().all(|&factor| {
            let (base, exponent) = arena.split_factor(factor);
            !arena.has_minus(exponent) || !self.probe.is_zero(arena, base)
        })
    }

    fn obstacle(&self, arena: &Arena, item: Expr) -> Obstacle {
        let cause = |symbol: &Symbol| match *self.coordinates.get(&symbol.expr())? {
            Coordinate::Held(i) => Some(self.set_by.get(symbol).map_or(Obstacle::Held(i), |&e| Obstacle::Event(e))),
            Coordinate::Unknown(obstacle) => Some(obstacle),
            Coordinate::State(_) | Coordinate::Input(..) => None,
        };
        let otherwise = if self.collector.has_sealed() { Obstacle::Budget } else { Obstacle::Nonlinear };
        arena.variables(&[item]).iter().find_map(cause).unwrap_or(otherwise)
    }
}

impl Obstacle {
    /// Why there is no `wanted` result. `output` is the output at fault, if the rates that it needs are linear.
    pub fn diagnostic(self, graph: &Graph, system: &System, wanted: &str, output: Option<&str>) -> Diagnostic {
        let laws = &system.nonlinear;
        let (cause, names) = match (self, output) {
            (Self::Budget, _) => {
                return Diagnostic::error(
                    Code::Limit,
                    format!("the model is too large to find its {wanted} in symbols"),
                )
                .with_hint("the limit is the budget for symbolic work, which `--budget` raises");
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
                (format!("`{name}` is a delay"), vec![name.clone()])
            }
            (Self::Nonlinear, Some(output)) => (format!("the output `{output}` is not linear"), laws.clone()),
            (Self::Nonlinear, None) if laws.is_empty() => ("the equations are not linear".into(), Vec::new()),
            (Self::Nonlinear, None) => {
                let verb = if laws.len() == 1 { "is" } else { "are" };
                (format!("{} {verb} not linear and constant in time", listed(laws)), laws.clone())
            }
        };
        Diagnostic::error(Code::Nonlinear, format!("{cause}, so there can be no {wanted}"))
            .naming(names)
            .with_hint("`equations` and `simulate` take the model as it is")
    }
}
