//! From a graph to its solved equations, by one route for every graph:
//!
//! 1. write each law with no causality (`laws`);
//! 2. settle what an ideal switch leaves open (`floating`); find the constraints among the integrals, and differentiate them (`constraints`);
//! 3. choose the states (`states`);
//! 4. match, sort into blocks, and solve each block (`solve`);
//! 5. solve in the same way for initial values and jumps (`jump`, `impulse`);
//! 6. read the outputs, and the conditions that end the mode, from the solution (`outputs`, `exits`).

mod algebra;
mod constraints;
mod divisors;
mod equation;
mod exits;
mod faults;
mod floating;
mod impulse;
mod jump;
mod laws;
mod outputs;
mod passivity;
mod power_states;
mod solve;
mod states;
mod structure;
#[cfg(test)]
mod tests;
mod trace;

use halfarrow_model::diagnostic::Diagnostic;
use halfarrow_symbolic::{Expr, Node, Substitution, Symbol};
use rustc_hash::FxHashMap;

use self::constraints::Constraint;
pub use self::equation::Owner;
use self::equation::{Columns, Equation, principal_names, principal_owners};
use self::jump::Others;
use self::laws::{Energy, Laws, StorePort};
pub(crate) use self::outputs::set_outputs;
pub use self::passivity::{Passivity, judge_passivity};
pub use self::power_states::{PowerStates, power_states};
use self::solve::{Failure, Solver};
pub use self::structure::{sort_into_blocks, tied_rows};
pub use self::trace::{Cause, Move, trace};
use crate::graph::{ElementId, Graph, Mode};
use crate::system::{Dynamics, Event, Integral, Pair, Quadrature, RunSystem, Start, Store, System, Update};

/// The graph must have come with no error. If it has switches and no mode is chosen, each is taken as a resistance of no
/// known size. That system has what all modes share, and is where a run starts.
pub fn derive_system(graph: &Graph, mode: Option<&Mode>) -> Result<System, Vec<Diagnostic>> {
    let (chosen, coordinates) = derive_with(graph, mode, Vec::new())?;
    let regular = (!coordinates.is_empty()).then(|| derive_with(graph, mode, coordinates).ok()).flatten();
    let regular = regular.map(|(regular, _)| regular).filter(|regular| regular.order == chosen.order);
    let mut system = System::new(chosen, regular);
    system.forms_mut().try_for_each(|form| set_outputs(graph, form))?;
    Ok(system)
}

/// Also gives better coordinates, if these states can turn singular or are badly scaled. The laws' symbols are the same at each writing.
fn derive_with(
    graph: &Graph,
    mode: Option<&Mode>,
    coordinates: Vec<Symbol>,
) -> Result<(RunSystem, Vec<Symbol>), Vec<Diagnostic>> {
    let (mut deriver, better) = Deriver::new(graph, mode, coordinates)?;
    let system = deriver.system().map_err(|failures| faults::explain_failures(&mut deriver.laws, failures))?;
    Ok((system, better))
}

struct Deriver<'a> {
    laws: Laws<'a>,
    constraints: Vec<Constraint>,
    misfits: Vec<floating::Misfit>,
    order: usize,
    solver: Solver<'a>,
    /// Turns a raw expression into a solved one.
    solution: Substitution,
    port_by_response: FxHashMap<Symbol, StorePort>,
}

impl<'a> Deriver<'a> {
    fn new(
        graph: &'a Graph,
        mode: Option<&'a Mode>,
        coordinates: Vec<Symbol>,
    ) -> Result<(Self, Vec<Symbol>), Vec<Diagnostic>> {
        let mut laws = laws::write_laws(graph, mode)?;
        let misfits = if mode.is_some() { floating::settle_open_variables(&mut laws) } else { Vec::new() };
        laws.coordinates = coordinates;
        let constraints = constraints::find_constraints(&mut laws)?;
        let states::Choice { order, divides } = states::choose_states(&mut laws, &constraints)?;
        let better = if divides {
            states::regular_coordinates(&laws, &constraints)
        } else {
            states::steadier_coordinates(&mut laws, &constraints, order)
        };
        let ports = laws.stores.iter().flat_map(|store| &store.ports);
        let deriver = Self {
            port_by_response: ports.map(|&port| (port.response, port)).collect(),
            laws,
            constraints: constraints.found,
            misfits,
            order,
            solver: Solver { graph, implicit: Vec::new(), ranges: Vec::new() },
            solution: Substitution::default(),
        };
        Ok((deriver, better))
    }

    fn system(&mut self) -> Result<RunSystem, Vec<Failure>> {
        self.remove_rebounds();
        self.solve_laws()?;
        let ranges = std::mem::take(&mut self.solver.ranges);
        let (stores, quadratures) = self.stores()?;
        // A run starts before it has a mode.
        let start = if self.laws.mode.is_some() { Start::at_rest(self.laws.integrals.len()) } else { self.start()? };
        let (jump, impulses) = self.jump()?;
        let (exits, switching) = self.exits(&impulses);
        let events = self.events()?;
        let loops = self.loops();
        let nonlinear = self.nonlinear();

        let laws = &mut self.laws;
        let mut solved = |raw: Expr| self.solution.apply(&mut laws.algebra.arena, raw);
        let integrals =
            Vec::from_iter(laws.integrals.iter().map(|&laws::Integral { symbol, rate, origin, .. }| Integral {
                symbol,
                origin,
                value: solved(symbol.expr()),
                rate: solved(rate.expr()),
            }));
        let bonds = laws.bonds.iter().map(|[e, f]| Pair { effort: solved(e.expr()), flow: solved(f.expr()) }).collect();
        for discrete in &mut laws.discretes {
            if let Update::Sample { input, .. } = &mut discrete.update {
                *input = solved(*input);
            }
        }
        laws.delays.iter_mut().for_each(|delay| [delay.input, delay.time] = [delay.input, delay.time].map(&mut solved));
        let [signals, assumptions] =
            [&laws.signals, &laws.assumptions].map(|list| list.iter().map(|&raw| solved(raw)).collect());
        let dynamics = Dynamics {
            arena: std::mem::take(&mut laws.algebra.arena),
            time: laws.time,
            parameters: std::mem::take(&mut laws.parameters),
            inputs: std::mem::take(&mut laws.inputs),
            discretes: std::mem::take(&mut laws.discretes),
            held_outputs: std::mem::take(&mut laws.held_outputs),
            delays: std::mem::take(&mut laws.delays),
            implicit: std::mem::take(&mut self.solver.implicit),
            order: self.order,
            integrals,
            quadratures,
            bonds,
            signals,
            outputs: Vec::new(),
            assumptions,
            events,
            stores,
            loops,
            nonlinear,
            has_switches: !laws.graph.switched.is_empty(),
            mode: laws.mode.cloned(),
            exits,
        };
        Ok(RunSystem::new(dynamics, ranges, start, jump, switching))
    }

    fn solve_laws(&mut self) -> Result<(), Vec<Failure>> {
        let unknowns = Columns::new(self.unknowns());
        let count = self.laws.equations.len();
        self.laws.equations.extend(self.constraints.iter().map(|constraint| constraint.rate.clone()));
        self.solution = self.solver.solve(&mut self.laws.algebra, &self.laws.equations, &unknowns, |_| Expr::ZERO)?;
        self.laws.equations.truncate(count);
        for index in 0..self.laws.stores.len() {
            let store = &self.laws.stores[index];
            if let Some(&symbol) = self.laws.energy_symbols.get(&store.element) {
                let energy = self.solved(store.energy.expr());
                self.solution.insert(&self.laws.algebra.arena, symbol, energy);
            }
        }
        Ok(())
    }

    fn unknowns(&self) -> impl Iterator<Item = Symbol> {
        self.laws
            .unknowns
            .iter()
            .copied()
            .chain(self.laws.integrals[self.order..].iter().map(|integral| integral.symbol))
    }

    fn solved(&mut self, raw: Expr) -> Expr {
        self.solution.apply(&mut self.laws.algebra.arena, raw)
    }

    /// `raw` with the symbols in `own` replaced as it says, and all others solved.
    fn solved_except(&mut self, raw: Expr, kept: &[(Symbol, Expr)]) -> Expr {
        let others = self.laws.algebra.arena.variables(&[raw]).into_iter();
        let mut replacements = Vec::from_iter(others.map(|symbol| (symbol, self.solved(symbol.expr()))));
        replacements.extend(kept);
        Substitution::new(&self.laws.algebra.arena, replacements).apply(&mut self.laws.algebra.arena, raw)
    }

    fn stores(&mut self) -> Result<(Vec<Store>, Vec<Quadrature>), Vec<Failure>> {
        let mut stores = Vec::new();
        let mut quadratures = Vec::new();
        for laws::Store { element, ports, energy, is_modulated } in std::mem::take(&mut self.laws.stores) {
            let energy = match energy {
                Energy::Closed(raw) => {
                    let integrals = Vec::from_iter(ports.iter().map(|port| (port.integral, port.integral.expr())));
                    self.solved_except(raw, &integrals)
                }
                Energy::Numeric(symbol) => {
                    let quadrature = self.quadrature(symbol, ports[0])?;
                    let upper = ports[0].integral.expr();
                    let variable = if quadrature.upper == upper { symbol } else { self.laws.algebra.twin(symbol) };
                    quadratures.extend((variable != symbol).then_some(Quadrature {
                        symbol: variable,
                        upper,
                        ..quadrature
                    }));
                    quadratures.push(quadrature);
                    variable.expr()
                }
            };
            stores.push(Store { element, energy, is_modulated });
        }
        Ok((stores, quadratures))
    }

    fn quadrature(&mut self, symbol: Symbol, port: StorePort) -> Result<Quadrature, Vec<Failure>> {
        let [variable, response] = [port.integral, port.response].map(|symbol| self.laws.algebra.twin(symbol));
        let Equation { residual, owner, .. } = self.laws.equations[port.equation];
        let law = self.solved_except(residual, &[(port.integral, variable.expr()), (port.response, response.expr())]);
        let law = Equation::new(&mut self.laws.algebra, law, owner);
        let mut solved =
            self.solver.solve(&mut self.laws.algebra, &[law], &Columns::new([response]), |_| Expr::ZERO)?;
        let integrand = solved.apply(&mut self.laws.algebra.arena, response.expr());
        Ok(Quadrature { symbol, variable, integrand, upper: self.solved(port.integral.expr()) })
    }

    fn events(&mut self) -> Result<Vec<Event>, Vec<Failure>> {
        let mut events = Vec::new();
        for (index, written) in self.laws.graph.events.iter().enumerate() {
            let laws::Event { when, ref set, dwell } = self.laws.events[index];
            let set = self.assigned_integrals(&set.clone(), Others::AsTheyAre)?;
            events.push(Event {
                name: written.name.clone(),
                when: self.solved(when),
                set,
                dwell: dwell.map(|dwell| self.solved(dwell)),
                stops: written.stop,
                at_start: written.at_start,
            });
        }
        Ok(events)
    }

    /// The blocks that remain when each dependent store's rate is taken as known, as its causal stroke has it.
    fn loops(&self) -> Vec<Vec<ElementId>> {
        let rates = Columns::new(self.laws.integrals[self.order..].iter().map(|integral| integral.rate));
        let unknowns = Columns::new(self.unknowns().filter(|&unknown| !rates.has(unknown)));
        let mut loops: Vec<Vec<ElementId>> = Vec::new();
        for block in solve::blocks_of(&self.laws.equations, &unknowns) {
            let owners = block.rows.iter().map(|&row| self.laws.equations[row].owner);
            if owners.clone().any(|owner| owner != self.laws.equations[block.rows[0]].owner) {
                let owners = principal_owners(self.laws.graph, owners.filter(|owner| owner.element().is_some()));
                loops.push(owners.into_iter().filter_map(Owner::element).collect());
            }
        }
        loops.retain(|elements| !elements.is_empty());
        loops.sort_unstable();
        loops.dedup();
        loops
    }

    /// A term that reads only time is like one more input, and leaves a law linear.
    fn nonlinear(&self) -> Vec<String> {
        let laws = &self.laws;
        let arena = &self.laws.algebra.arena;
        let held: FxHashMap<Symbol, Owner> =
            laws.discretes.iter().map(|discrete| (discrete.symbol, Owner::Signal(discrete.signal))).collect();
        let mut owners = Vec::new();
        for equation in &laws.equations {
            for entry in equation.entries.iter().filter(|entry| entry.symbol != laws.time) {
                owners.extend(held.get(&entry.symbol));
                owners.extend((entry.switches || arena.varies(entry.partial)).then_some(equation.owner));
            }
        }
        let is_nonlinear = |expr: Expr| match arena.node(expr) {
            Node::Symbol(_) | Node::Sum(_) => false,
            Node::Product(factors) if factors.iter().filter(|&&factor| arena.varies(factor)).count() == 1 => false,
            _ => arena.variables(&[expr]) != [laws.time],
        };
        for delay in &laws.delays {
            let parts = arena.pending(&[delay.input], |expr| !arena.varies(expr));
            owners.extend(
                (arena.varies(delay.time) || parts.into_iter().any(is_nonlinear))
                    .then_some(Owner::Signal(delay.signal)),
            );
        }
        owners.extend((0..laws.events.len()).filter(|&index| !laws.events[index].set.is_empty()).map(Owner::Event));
        principal_names(laws.graph, owners)
    }
}
