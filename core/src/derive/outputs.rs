//! Outputs, found from equations that are already solved. They change neither the states chosen nor any equation.

use halfarrow_model::diagnostic::{Code, Diagnostic, excerpt};
use halfarrow_symbolic::{Arena, Derivative, Expr, Substitution, Symbol};
use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::algebra::Algebra;
use super::constraints::rates_of_inputs;
use super::equation::{Columns, Equation, Owner};
use super::faults::blame;
use super::laws::{Lower, bond_value, missing_memory, quantity_value, value_fault};
use super::solve::Solver;
use crate::graph::{ElementId, Graph, Role, SignalId, Term, Variable};
use crate::system::{Dynamics, Integral, Origin, Quadrature, RunSystem, Tie};

/// Gives the system the graph's outputs in place of those that it has.
pub(crate) fn set_outputs(graph: &Graph, system: &mut RunSystem) -> Result<(), Vec<Diagnostic>> {
    system.remove_outputs();
    if !graph.outputs.is_empty() {
        Observer::new(graph, system).add_outputs()?;
    }
    Ok(())
}

struct Observer<'a> {
    graph: &'a Graph,
    system: &'a mut RunSystem,
    /// It holds the system's arena while the outputs are lowered.
    algebra: Algebra,
    /// The output that is being lowered.
    index: usize,
    /// The solved value of each store's and junction's integral.
    integrals: FxHashMap<Variable, Expr>,
    /// The junctions' integrals that only outputs read.
    positions: IndexMap<Symbol, (Variable, Expr)>,
    /// Each argument of a `der()`, and its rate.
    differentiated: IndexMap<Expr, Expr>,
    diagnostics: Vec<Diagnostic>,
}

impl<'a> Observer<'a> {
    fn new(graph: &'a Graph, system: &'a mut RunSystem) -> Self {
        let arena = std::mem::take(&mut system.edit().arena);
        let integrals = system.integrals.iter().filter_map(|integral| match integral.origin {
            Origin::Store(variable) | Origin::Junction(variable) => Some((variable, integral.value)),
            Origin::Signal(_) | Origin::Differentiated => None,
        });
        Self {
            graph,
            algebra: Algebra::resume(arena, &system.parameters),
            integrals: integrals.collect(),
            system,
            index: 0,
            positions: IndexMap::new(),
            differentiated: IndexMap::new(),
            diagnostics: Vec::new(),
        }
    }

    fn add_outputs(mut self) -> Result<(), Vec<Diagnostic>> {
        self.algebra.arena.take_overflow();
        for (index, output) in self.graph.outputs.iter().enumerate() {
            self.index = index;
            let first_new = self.algebra.arena.node_count();
            let value = self.build(&output.formula, &mut Self::rate);
            self.check_values(value, first_new, Owner::Output(index));
            self.system.edit().outputs.push(value);
        }
        self.append_positions();
        self.append_differentiated();
        self.system.edit().arena = self.algebra.arena;
        if self.diagnostics.is_empty() { Ok(()) } else { Err(self.diagnostics) }
    }

    fn check_values(&mut self, value: Expr, first_new: usize, owner: Owner) {
        let fault = value_fault(&mut self.algebra, &self.system.parameters, value, first_new, owner.name(self.graph));
        if let Some(fault) = fault {
            self.report(fault, owner);
        }
    }

    fn report(&mut self, diagnostic: Diagnostic, owner: Owner) {
        let diagnostic = blame(self.graph, diagnostic, &[owner]);
        if !self.diagnostics.contains(&diagnostic) {
            self.diagnostics.push(diagnostic);
        }
    }

    fn variable(&mut self, variable: Variable) -> Expr {
        let bond = self.graph[variable.element].ports[variable.port];
        let pair = self.system.bonds[bond.0];
        match variable.role {
            Role::Effort | Role::Flow | Role::Power => self.term(&Term::Bond(bond, variable.role)),
            Role::Energy => self.energy(variable.element),
            Role::Displacement | Role::Momentum => *self.integrals.entry(variable).or_insert_with(|| {
                let symbol = self.algebra.arena.variable(&self.graph.variable_name(variable));
                let rate = if variable.role == Role::Momentum { pair.effort } else { pair.flow };
                self.positions.insert(symbol, (variable, rate));
                symbol.expr()
            }),
        }
    }

    fn energy(&mut self, element: ElementId) -> Expr {
        let system = &*self.system;
        let store = system.stores.iter().find(|store| store.element == element);
        let energy = store.expect("only a store has an energy").energy;
        if let Some(area) = system.quadratures.iter().find(|area| area.symbol.expr() == energy) {
            // A dependent store has a second quadrature, which ends at its solved value.
            let of_store = system.quadratures.iter().filter(|other| other.variable == area.variable);
            return of_store.take_while(|other| other.integrand == area.integrand).last().unwrap_or(area).symbol.expr();
        }
        let dependent = system.dependent_stores().map(|integral| (integral.symbol, integral.value));
        Substitution::new(&self.algebra.arena, dependent).apply(&mut self.algebra.arena, energy)
    }

    fn memory(&mut self, signal: SignalId, number: usize) -> Expr {
        let name = format!("{}.x{number}", self.graph[signal].name);
        let integrals = self.system.integrals.iter().filter(|integral| integral.origin == Origin::Signal(signal));
        let held = self.system.discretes.iter().filter(|held| held.signal == signal);
        let found = (integrals.map(|integral| (integral.symbol, integral.value)))
            .chain(held.map(|held| (held.symbol, held.symbol.expr())))
            .find(|&(symbol, _)| self.algebra.arena.name(symbol) == name);
        found.map(|(_, value)| value).unwrap_or_else(|| {
            self.report(missing_memory(&self.graph[signal].name, number), Owner::Signal(signal));
            self.algebra.arena.variable(&name).expr()
        })
    }

    fn rate(&mut self, argument: Expr) -> Expr {
        if let Some(&rate) = self.differentiated.get(&argument) {
            return rate;
        }
        let rate = self.time_derivative(argument).unwrap_or_else(|cause| {
            let name = excerpt(&self.graph.outputs[self.index].name);
            let diagnostic =
                Diagnostic::error(Code::Singular, format!("the output `{name}` takes the rate of {cause}"));
            self.report(diagnostic, Owner::Output(self.index));
            self.algebra.arena.variable("der").expr()
        });
        self.differentiated.insert(argument, rate);
        rate
    }

    /// By the chain rule. The unknowns of an implicit block move so that its residuals stay at zero.
    fn time_derivative(&mut self, root: Expr) -> Result<Expr, &'static str> {
        let Dynamics { time, integrals, order, inputs, delays, implicit, quadratures, .. } = self.system.edit();
        let read = crate::system::variables_read(&self.algebra.arena, implicit, quadratures, &[root]);
        let is_read = |symbol: &Symbol| read.binary_search(symbol).is_ok();
        let mut rates = rates_of_inputs(&mut self.algebra.arena, inputs, delays, is_read);
        rates.insert(*time, Expr::ONE);
        rates.extend(integrals[..*order].iter().map(|state| (state.symbol, state.rate)));
        rates.extend(self.positions.iter().map(|(&symbol, &(_, rate))| (symbol, rate)));
        let blocks = Vec::from_iter(implicit.iter().filter(|block| block.unknowns.iter().any(is_read)));
        let residuals = Vec::from_iter(blocks.iter().flat_map(|block| &block.residuals).copied());
        let unknowns = Vec::from_iter(blocks.iter().flat_map(|block| &block.unknowns).copied());
        let areas = Vec::from_iter(quadratures.iter().filter(|area| is_read(&area.symbol)).cloned());

        let moving = Columns::new(unknowns.iter().map(|&unknown| self.algebra.twin(unknown)));
        rates.extend(unknowns.iter().zip(&moving.symbols).map(|(&unknown, rate)| (unknown, rate.expr())));
        let mut derivative = Derivative::new(&self.algebra.arena, rates.clone());
        let equations = Vec::from_iter(residuals.into_iter().map(|residual| {
            let rate = derivative.apply(&mut self.algebra.arena, residual);
            Equation::new(&mut self.algebra, rate, Owner::Output(self.index))
        }));
        let mut solver = Solver { graph: self.graph, implicit: Vec::new(), ranges: Vec::new() };
        let mut solved = (solver.solve(&mut self.algebra, &equations, &moving, |_| Expr::ZERO))
            .map_err(|_| "a variable whose equation does not fix that rate")?;
        self.system.edit().implicit.extend(solver.implicit);

        for area in areas {
            // Its own variable is held here, so this is what a modulation does to the law.
            let drift = derivative.apply(&mut self.algebra.arena, area.integrand);
            let integrand = solved.apply(&mut self.algebra.arena, drift);
            let mut rate = self.power_into(&area).ok_or("the rate of a modulated energy that has no closed form")?;
            if integrand != Expr::ZERO {
                let symbol = self.algebra.twin(area.symbol);
                self.system.edit().quadratures.push(Quadrature { symbol, integrand, ..area });
                rate = self.algebra.arena.add(rate, symbol.expr());
            }
            rates.insert(area.symbol, rate);
        }
        let rate = Derivative::new(&self.algebra.arena, rates).apply(&mut self.algebra.arena, root);
        Ok(solved.apply(&mut self.algebra.arena, rate))
    }

    /// `None` for a quadrature that is no store's energy.
    fn power_into(&mut self, area: &Quadrature) -> Option<Expr> {
        let quadratures = &self.system.quadratures;
        let first =
            quadratures.iter().find(|other| other.variable == area.variable && other.integrand == area.integrand)?;
        let store = self.system.stores.iter().find(|store| store.energy == first.symbol.expr())?;
        Some(self.term(&Term::Bond(self.graph[store.element].ports[0], Role::Power)))
    }

    /// Each is one more state, which starts from its junction's `initial` and takes the impulses of its bond.
    fn append_positions(&mut self) {
        let mut states = Vec::new();
        let mut impulses = Vec::new();
        for (symbol, (variable, rate)) in std::mem::take(&mut self.positions) {
            let junction = &self.graph[variable.element];
            let first_new = self.algebra.arena.node_count();
            let initial = junction.initial.first().map_or(Expr::ZERO, |(_, value)| self.build(value, &mut Self::rate));
            self.check_values(initial, first_new, Owner::Element(variable.element));
            if let Some((_, pair)) = self.system.jump.impulses.iter().find(|(bond, _)| *bond == junction.ports[0]) {
                let impulse = if variable.role == Role::Momentum { pair.effort } else { pair.flow };
                let after = self.algebra.arena.add(symbol.expr(), impulse);
                impulses.extend((impulse != Expr::ZERO).then_some((self.system.order + states.len(), after)));
            }
            states.push((Integral { symbol, origin: Origin::Junction(variable), value: symbol.expr(), rate }, initial));
        }
        self.system.append_states(states);
        self.system.jump.after.extend(impulses);
    }

    /// The argument of a `der()` is a dependent integral, as it is in a law, so that a run sees when it jumps.
    fn append_differentiated(&mut self) {
        let system = &mut *self.system;
        let arena = &mut self.algebra.arena;
        let followers = system.start.ties.iter().flat_map(|tie| &tie.followers);
        let mut at_start =
            Substitution::new(arena, followers.map(|&(index, value)| (system.integrals[index].symbol, value)));
        for (&value, &rate) in &self.differentiated {
            let index = system.integrals.len();
            let symbol = arena.variable(&format!("der.x{}", index + 1));
            system.edit().integrals.push(Integral { symbol, origin: Origin::Differentiated, value, rate });
            system.start.given.push(Expr::ZERO);
            system.start.ties.push(Tie { followers: vec![(index, at_start.apply(arena, value))], ..Tie::default() });
        }
    }
}

impl Lower for Observer<'_> {
    fn arena(&mut self) -> &mut Arena {
        &mut self.algebra.arena
    }

    fn term(&mut self, term: &Term) -> Expr {
        match *term {
            Term::Quantity(ref quantity) => quantity_value(&mut self.algebra.arena, quantity),
            Term::Pi => Expr::PI,
            Term::Time => self.system.time.expr(),
            Term::Laplace => unreachable!("only a transfer block may read s"),
            Term::Parameter(id) => self.system.parameters[id.0].symbol.expr(),
            Term::Input(id) => self.system.inputs[id.0].symbols[0].expr(),
            Term::Signal(id) => self.system.signals[id.0],
            Term::Memory(id, number) => self.memory(id, number),
            Term::Bond(id, role) => bond_value(&mut self.algebra.arena, &self.graph[id], self.system.bonds[id.0], role),
            Term::Variable(variable) => self.variable(variable),
        }
    }
}
