//! The model as equations with no causality.

mod blocks;
mod elements;
mod energy;
mod linear;
mod lower;
mod modes;
mod pid;
mod ratio;
mod values;

pub use blocks::missing_memory;
pub use energy::Energy;
use halfarrow_model::diagnostic::Diagnostic;
use halfarrow_symbolic::{Expr, Symbol};
use indexmap::IndexMap;
pub use lower::{Lower, bond_value, quantity_value};
use rustc_hash::{FxHashMap, FxHashSet};
pub use values::value_fault;

use super::algebra::Algebra;
use super::equation::{Equation, Owner};
use crate::graph::{ElementId, Graph, Mode, SignalId, Term, Variable};
use crate::system::{Delay, Discrete, Input, Origin, Parameter};

/// As many equations as unknowns, given time, parameters, inputs, discretes, delays and integrals.
/// Expressions here are *raw*: they may read any unknown.
pub struct Laws<'a> {
    pub graph: &'a Graph,
    /// `None` if no mode is chosen.
    pub mode: Option<&'a Mode>,
    pub switches: Vec<modes::Switch>,
    pub algebra: Algebra,
    pub time: Symbol,
    pub parameters: Vec<Parameter>,
    pub inputs: Vec<Input>,
    /// The inputs whose waveforms hold a `der()`, and so perhaps an impulse, with those waveforms as raw expressions.
    pub impulsive_inputs: Vec<(Symbol, Expr)>,
    /// Effort and flow.
    pub bonds: Vec<[Symbol; 2]>,
    pub unknowns: Vec<Symbol>,
    pub equations: Vec<Equation>,
    pub integrals: Vec<Integral>,
    /// Unknowns that are to be states, in place of stores that follow from them.
    pub coordinates: Vec<Symbol>,
    pub discretes: Vec<Discrete>,
    pub held_outputs: Vec<Symbol>,
    pub delays: Vec<Delay>,
    pub signals: Vec<Expr>,
    pub stores: Vec<Store>,
    pub events: Vec<Event>,
    pub assumptions: Vec<Expr>,
    /// The initial value of each variable that has one. A key is an integral, or a store's effort or flow.
    pub initial: Vec<Assignment>,
    /// The symbols that stand for `store.energy` where no equation defines them.
    pub energy_symbols: FxHashMap<ElementId, Symbol>,
    integral_of: FxHashMap<Variable, Symbol>,
    rate_of: FxHashMap<Expr, Symbol>,
    /// The blocks' states by number, each with whether a formula reads it.
    memories: IndexMap<(SignalId, usize), (Symbol, bool)>,
    laplace: Symbol,
    diagnostics: Vec<Diagnostic>,
}

#[derive(Clone, Copy)]
pub struct Integral {
    pub symbol: Symbol,
    pub rate: Symbol,
    pub origin: Origin,
    pub owner: Owner,
}

pub struct Store {
    pub element: ElementId,
    pub ports: Vec<StorePort>,
    pub energy: Energy,
    pub is_modulated: bool,
}

#[derive(Clone, Copy)]
pub struct StorePort {
    /// q or p
    pub integral: Symbol,
    /// What the law gives for it: e or f.
    pub response: Symbol,
    /// The index of that law among the equations.
    pub equation: usize,
}

pub struct Event {
    pub when: Expr,
    pub set: Vec<Assignment>,
    pub dwell: Option<Expr>,
}

#[derive(Clone, Copy)]
pub struct Assignment {
    pub target: Symbol,
    pub value: Expr,
    pub owner: Owner,
}

pub fn write_laws<'a>(graph: &'a Graph, mode: Option<&'a Mode>) -> Result<Laws<'a>, Vec<Diagnostic>> {
    let mut laws = Laws { mode, ..Laws::with_bonds(graph) };
    laws.write_parameters();
    laws.write_inputs();
    laws.declare_stores();
    laws.write_signals();
    graph.element_ids().for_each(|id| laws.write_element(id));
    laws.write_observers();
    laws.check_memories_read();
    laws.define_energies_in_use();
    if laws.diagnostics.is_empty() { Ok(laws) } else { Err(laws.diagnostics) }
}

impl<'a> Laws<'a> {
    fn with_bonds(graph: &'a Graph) -> Self {
        let mut algebra = Algebra::default();
        let time = algebra.arena.variable("t");
        let laplace = algebra.arena.variable("s");
        let bonds: Vec<[Symbol; 2]> = graph
            .bond_ids()
            .map(|bond| elements::bond_names(graph, bond).map(|name| algebra.arena.variable(&name)))
            .collect();
        Self {
            graph,
            mode: None,
            switches: Vec::new(),
            algebra,
            time,
            laplace,
            unknowns: bonds.concat(),
            bonds,
            parameters: Vec::new(),
            inputs: Vec::new(),
            impulsive_inputs: Vec::new(),
            equations: Vec::new(),
            integrals: Vec::new(),
            coordinates: Vec::new(),
            discretes: Vec::new(),
            held_outputs: Vec::new(),
            delays: Vec::new(),
            signals: Vec::new(),
            stores: Vec::new(),
            events: Vec::new(),
            assumptions: Vec::new(),
            initial: Vec::new(),
            energy_symbols: FxHashMap::default(),
            integral_of: FxHashMap::default(),
            rate_of: FxHashMap::default(),
            memories: IndexMap::new(),
            diagnostics: Vec::new(),
        }
    }

    /// Events and assumptions read the model, and add equations only through `der()` and junction integrals.
    fn write_observers(&mut self) {
        let graph = self.graph;
        for (index, event) in graph.events.iter().enumerate() {
            let owner = Owner::Event(index);
            let when = self.lower(&event.when, owner);
            let set = event.set.iter().filter_map(|(target, value)| self.assignment(target, value, owner)).collect();
            let dwell = event.dwell.as_ref().map(|dwell| self.lower(dwell, owner));
            self.events.push(Event { when, set, dwell });
        }
        for (index, assumption) in graph.assumptions.iter().enumerate() {
            let condition = self.lower(&assumption.formula, Owner::Assumption(index));
            self.assumptions.push(condition);
        }
        // A junction's initial value matters only if something has read its integral.
        for id in graph.element_ids() {
            for (variable, value) in &graph[id].initial {
                if !graph[id].kind.is_junction() || self.integral_of.contains_key(variable) {
                    let assignment = self.assignment(&Term::Variable(*variable), value, Owner::Element(id));
                    self.initial.extend(assignment);
                }
            }
        }
    }

    fn assignment(&mut self, target: &Term, value: &crate::graph::Formula, owner: Owner) -> Option<Assignment> {
        let target = self.term(target);
        Some(Assignment { target: self.algebra.arena.as_symbol(target)?, value: self.lower(value, owner), owner })
    }

    /// An energy that only an event or an assumption reads stays out of the equations, where it would make a linear model nonlinear.
    fn define_energies_in_use(&mut self) {
        while !self.energy_symbols.is_empty() {
            let entries = self.equations.iter().flat_map(|equation| &equation.entries);
            let read: FxHashSet<Symbol> = entries.map(|entry| entry.symbol).collect();
            let count = self.equations.len();
            for index in 0..self.stores.len() {
                let element = self.stores[index].element;
                let energy = self.stores[index].energy.expr();
                if let Some(&symbol) = self.energy_symbols.get(&element).filter(|symbol| read.contains(symbol)) {
                    self.energy_symbols.remove(&element);
                    self.unknowns.push(symbol);
                    self.equate(symbol.expr(), energy, Owner::Element(element));
                }
            }
            if self.equations.len() == count {
                break;
            }
        }
    }

    pub fn new_unknown(&mut self, name: &str) -> Symbol {
        let symbol = self.algebra.arena.variable(name);
        self.unknowns.push(symbol);
        symbol
    }

    /// A new unknown, and the equation that gives it `value`.
    fn define(&mut self, name: &str, value: Expr, owner: Owner) -> Symbol {
        let symbol = self.new_unknown(name);
        self.equate(symbol.expr(), value, owner);
        symbol
    }

    fn equate(&mut self, left: Expr, right: Expr, owner: Owner) {
        let residual = self.algebra.arena.sub(left, right);
        self.equations.push(Equation::new(&mut self.algebra, residual, owner));
    }

    fn integrate(&mut self, symbol: Symbol, rate: Expr, origin: Origin, owner: Owner) {
        let rate = match self.algebra.arena.as_symbol(rate).filter(|&rate| self.is_bond_variable(rate)) {
            Some(rate) => rate,
            None => self.define(&format!("der({})", self.algebra.arena.name(symbol)), rate, owner),
        };
        self.integrals.push(Integral { symbol, rate, origin, owner });
    }

    pub fn is_bond_variable(&self, symbol: Symbol) -> bool {
        matches!((self.bonds.first(), self.bonds.last()), (Some(first), Some(last)) if (first[0]..=last[1]).contains(&symbol))
    }
}
