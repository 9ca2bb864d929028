//! A change of states, from displacements and momenta to efforts and flows.

use halfarrow_model::diagnostic::{Code, Diagnostic, listed};
use halfarrow_model::text;
use halfarrow_model::text::Choice;
use halfarrow_symbolic::{Derivative, Evaluator, Expr, Node, Substitution, Symbol};
use rustc_hash::{FxHashMap, FxHashSet};

use super::algebra::Algebra;
use super::equation::{Columns, Equation, Owner};
use super::solve::{Failure, Solver};
use crate::graph::{Graph, Role, Variable};
use crate::system::{Dynamics, Implicit, Integral, Origin, System};

/// Equations whose states are `C.e` and `I.f`.
#[derive(Clone, Debug)]
pub struct PowerStates {
    pub dynamics: Dynamics,
    /// Each new symbol, in those of the system that it came from.
    meanings: Vec<(Symbol, Expr)>,
}

struct Change {
    state: usize,
    new: Symbol,
    response: Expr,
    owner: Owner,
}

/// A port of an `IC` keeps its state unless its law is linear in that: a solenoid has its current and its position.
/// Where a law has no closed inverse, the old state stays as an unknown that is solved numerically.
pub fn power_states(graph: &Graph, system: &System) -> Result<PowerStates, Diagnostic> {
    let mut system = system.without_run_blocks();
    let mut algebra = Algebra::resume(std::mem::take(&mut system.arena), &system.parameters);
    let mut solver = Solver { graph, implicit: Vec::new(), ranges: Vec::new() };
    let old = system.integrals.clone();
    let changes = choose(graph, &mut system, &mut algebra);

    // A law that was solved numerically for the response is now solved for the integral.
    let responses = Vec::from_iter(changes.iter().map(|change| change.response));
    let (involved, others) = split_blocks(&algebra, std::mem::take(&mut system.implicit), responses);
    let mut equations = Vec::new();
    for change in &changes {
        let residual = algebra.arena.sub(change.new.expr(), change.response);
        equations.push(Equation::new(&mut algebra, residual, change.owner));
    }
    let mut unknowns = Vec::from_iter(changes.iter().map(|change| old[change.state].symbol));
    for block in involved {
        let owner = owner_of(graph, &block, changes[0].owner);
        equations.extend(block.residuals.iter().map(|&residual| Equation::new(&mut algebra, residual, owner)));
        unknowns.extend(block.unknowns);
    }
    let columns = Columns::new(unknowns.iter().copied());
    let refusal = |failures| no_inverse(graph, failures);
    let mut inverse = solver.solve(&mut algebra, &equations, &columns, |_| Expr::ZERO).map_err(refusal)?;
    let mut meanings = Vec::from_iter(changes.iter().map(|change| (change.new, change.response)));
    let values = Vec::from_iter(unknowns.iter().map(|&old| (old, inverse.apply(&mut algebra.arena, old.expr()))));
    meanings.extend(values.iter().filter_map(|&(old, value)| Some((algebra.arena.as_symbol(value)?, old.expr()))));
    let mut plain = Substitution::new(&algebra.arena, values.iter().copied());
    let mut renamed = by_name(&mut algebra, &changes, plain.clone());

    // The new rates are those that give the old states their own.
    let mut rates = FxHashMap::from_iter([(system.time, Expr::ONE)]);
    let mut known = Vec::new();
    for integral in &old[..system.order] {
        let rate = algebra.twin(integral.symbol);
        known.push((rate, renamed.apply(&mut algebra.arena, integral.rate)));
        rates.insert(integral.symbol, rate.expr());
    }
    let moving = changes.iter().map(|change| change.new).chain(solver.implicit.iter().flat_map(|b| b.unknowns.clone()));
    let moving = Vec::from_iter(moving.map(|symbol| (symbol, algebra.twin(symbol))));
    rates.extend(moving.iter().map(|&(symbol, rate)| (symbol, rate.expr())));
    let mut sides =
        Vec::from_iter(changes.iter().zip(&values).map(|(change, &(old, value))| (value, rates[&old], change.owner)));
    for block in &solver.implicit {
        let owner = owner_of(graph, block, changes[0].owner);
        sides.extend(block.residuals.iter().map(|&residual| (residual, Expr::ZERO, owner)));
    }
    add_input_rates(&mut algebra, &mut system, &Vec::from_iter(sides.iter().map(|side| side.0)), &mut rates);
    let mut derivative = Derivative::new(&algebra.arena, rates);
    let equations = Vec::from_iter(sides.into_iter().map(|(value, rate, owner)| {
        let left = derivative.apply(&mut algebra.arena, value);
        let residual = algebra.arena.sub(left, rate);
        Equation::new(&mut algebra, residual, owner)
    }));
    let columns = Columns::new(moving.iter().map(|pair| pair.1));
    let first_of_rates = solver.implicit.len();
    let mut solved = solver.solve(&mut algebra, &equations, &columns, |_| Expr::ZERO).map_err(refusal)?;

    system.arena = algebra.arena;
    system.implicit = others;
    system.rewrite(|arena, expr| renamed.apply(arena, expr));
    system.rewrite_energies(|arena, expr| plain.apply(arena, expr));
    let mut known = Substitution::new(&system.arena, known);
    let mut of_rates = solver.implicit.split_off(first_of_rates);
    of_rates.iter_mut().flat_map(|block| &mut block.residuals).for_each(|x| *x = known.apply(&mut system.arena, *x));
    system.implicit = [solver.implicit, system.implicit, of_rates].concat();
    for (change, &(_, rate)) in changes.iter().zip(&moving) {
        let rate = solved.apply(&mut system.arena, rate.expr());
        let state = &mut system.integrals[change.state];
        (state.value, state.rate) = (change.new.expr(), known.apply(&mut system.arena, rate));
    }
    let new: FxHashMap<Symbol, Symbol> = changes.iter().map(|change| (old[change.state].symbol, change.new)).collect();
    for (target, _) in system.events.iter_mut().flat_map(|event| &mut event.set) {
        *target = new.get(target).copied().unwrap_or(*target);
    }
    Ok(PowerStates { dynamics: system, meanings })
}

impl PowerStates {
    /// Adds the values of the new symbols to those of the old ones.
    pub fn extend(&self, values: &mut Vec<(Symbol, f64)>) {
        let mut point = Evaluator::default();
        values.iter().for_each(|&(symbol, value)| point.set(symbol, value));
        let new = self.meanings.iter().map(|&(symbol, meaning)| (symbol, point.value(&self.dynamics.arena, meaning)));
        let new = Vec::from_iter(new.filter(|pair| pair.1.is_finite()));
        // Where two symbols turn out to be one, its first meaning holds.
        values.extend(new.into_iter().rev());
    }
}

/// Gives the states that change their new symbols.
fn choose(graph: &Graph, system: &mut Dynamics, algebra: &mut Algebra) -> Vec<Change> {
    let mut changes = Vec::new();
    for (state, Integral { symbol, origin, .. }) in system.integrals[..system.order].iter_mut().enumerate() {
        let Origin::Store(variable) = *origin else { continue };
        let pair = system.bonds[graph[variable.element].ports[variable.port].0];
        let (role, response) =
            if variable.role == Role::Momentum { (Role::Flow, pair.flow) } else { (Role::Effort, pair.effort) };
        if graph[variable.element].kind.is_multiport_store() {
            let slope = algebra.arena.derivative(response, *symbol);
            if algebra.residue(slope).is_zero() || algebra.arena.variables(&[slope]).contains(symbol) {
                continue;
            }
        }
        let renamed = Variable { role, ..variable };
        (*symbol, *origin) = (algebra.arena.variable(&graph.variable_name(renamed)), Origin::Store(renamed));
        changes.push(Change { state, new: *symbol, response, owner: Owner::Element(variable.element) });
    }
    changes
}

/// The blocks that `roots` read, however indirectly, and the others.
fn split_blocks(algebra: &Algebra, blocks: Vec<Implicit>, roots: Vec<Expr>) -> (Vec<Implicit>, Vec<Implicit>) {
    let mut read = FxHashSet::from_iter(algebra.arena.variables(&roots));
    for block in blocks.iter().rev() {
        if block.unknowns.iter().any(|unknown| read.contains(unknown)) {
            read.extend(algebra.arena.variables(&block.residuals).into_iter().chain(block.unknowns.iter().copied()));
        }
    }
    blocks.into_iter().partition(|block| read.contains(&block.unknowns[0]))
}

fn owner_of(graph: &Graph, block: &Implicit, otherwise: Owner) -> Owner {
    graph.element_ids().find(|&id| block.owners.contains(&graph[id].name)).map_or(otherwise, Owner::Element)
}

/// Wherever a nonlinear response is written out, it becomes the new state itself, and not its own law of the law's
/// inverse. Sums are flat by now, so it is known by its newest nonlinear factor.
fn by_name(algebra: &mut Algebra, changes: &[Change], mut inverse: Substitution) -> Substitution {
    let arena = &mut algebra.arena;
    let mut names = Vec::new();
    let mut plain = inverse.clone();
    for change in changes {
        let kernel = |term: &Expr| {
            let varying = Vec::from_iter(arena.split_term(term).1.iter().copied().filter(|&part| arena.varies(part)));
            let &[only] = &varying[..] else { return None };
            matches!(arena.node(only), Node::Power(_) | Node::Call(..)).then_some((only, *term))
        };
        let Some((kernel, term)) = arena.terms_of(&change.response).iter().filter_map(kernel).max() else { continue };
        let scale = arena.div(term, kernel);
        let rest = arena.sub(change.response, term);
        let rest = plain.apply(arena, rest);
        let moved = arena.sub(change.new.expr(), rest);
        names.push((kernel, arena.div(moved, scale)));
    }
    names.into_iter().for_each(|(kernel, value)| inverse.replace(kernel, value));
    inverse
}

/// A store that an input modulates brings in that input's rate.
fn add_input_rates(algebra: &mut Algebra, system: &mut Dynamics, roots: &[Expr], rates: &mut FxHashMap<Symbol, Expr>) {
    let read = algebra.arena.variables(roots);
    for symbols in system.inputs.iter_mut().map(|input| &mut input.symbols) {
        if let Some(last) = symbols.last().filter(|last| read.binary_search(last).is_ok()) {
            let name = format!("der({})", algebra.arena.name(*last));
            symbols.push(algebra.arena.variable(&name));
        }
        rates.extend(symbols.windows(2).map(|pair| (pair[0], pair[1].expr())));
    }
}

fn no_inverse(graph: &Graph, failures: Vec<Failure>) -> Diagnostic {
    let owners = failures.into_iter().flat_map(|failure| match failure {
        Failure::Vanishing(_, owners) => owners,
        Failure::NotInvertible(_, owner) => vec![owner],
    });
    let names = super::equation::principal_names(graph, owners);
    let message =
        format!("the effort or flow of {} does not fix what it stores, so it cannot be a state", listed(&names));
    Diagnostic::error(Code::Singular, message).naming(names).with_hint(text!["use ", Choice::EnergyStates])
}
