//! Retraces a state equation as it is derived by hand: from the state's rate, along the causal strokes, with one law
//! put in at each step. A dependent store's rate and an algebraic loop are one step each.

use halfarrow_symbolic::{Arena, Collector, Derivative, Expr, Substitution, Symbol};
use rustc_hash::FxHashMap;

use super::Deriver;
use super::equation::{Columns, Equation, Owner};
use super::solve::blocks_of;
use super::structure::EquationBlock;
use crate::graph::{BondId, ElementId, Graph, Mode};
use crate::system::{Dynamics, System};

/// Nobody follows a longer derivation.
const MAX_STEPS: usize = 60;
const MAX_LAWS_SHOWN: usize = 18;

pub struct Move {
    pub cause: Cause,
    /// The two sides of each law that is used.
    pub laws: Vec<[Expr; 2]>,
    /// The state's rate after it.
    pub so_far: Expr,
    pub elements: Vec<ElementId>,
    pub bonds: Vec<BondId>,
}

pub enum Cause {
    /// What the state is the integral of.
    Rate,
    Law(Owner),
    /// A junction's bonds have this variable in common.
    Shared(ElementId),
    /// The rate of an integral that is tied to the states.
    Dependent(Owner),
    Loop,
    /// A law or loop with no closed form.
    Numeric,
    /// All that is left, at once.
    Rest,
}

/// The moves for each state. Bond variables go by their numbers, as `e3`. `None` if the graph has no equations.
pub fn trace(graph: &Graph, mode: Option<&Mode>) -> Option<(System, Vec<Vec<Move>>)> {
    let (mut deriver, _) = Deriver::new(graph, mode, Vec::new()).ok()?;
    let mut system = deriver.system().ok()?;
    deriver.laws.algebra.arena = std::mem::take(&mut system.edit().arena);
    let mut tracer = Tracer::new(deriver, &system);
    let moves = (0..system.order).map(|state| tracer.moves(state)).collect();
    system.edit().arena = tracer.deriver.laws.algebra.arena;
    Some((System::new(system, None), moves))
}

struct Tracer<'a> {
    deriver: Deriver<'a>,
    blocks: Vec<EquationBlock>,
    columns: Columns,
    /// What gives each unknown. A block reads only sources of a lower rank.
    sources: FxHashMap<Symbol, Source>,
    bond_of: FxHashMap<Symbol, BondId>,
    /// By state, a symbol for its rate.
    state_rates: Vec<Symbol>,
    /// The rate of all that a dependent integral can read.
    rates: FxHashMap<Symbol, Expr>,
    numbered: Substitution,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Source {
    Unmatched,
    Dependent(usize),
    EquationBlock(usize),
}

impl<'a> Tracer<'a> {
    fn new(mut deriver: Deriver<'a>, system: &Dynamics) -> Self {
        let graph = deriver.laws.graph;
        let order = deriver.order;
        let mut sources = FxHashMap::from_iter(deriver.unknowns().map(|unknown| (unknown, Source::Unmatched)));
        let dependent = deriver.laws.integrals.iter().enumerate().skip(order);
        sources.extend(dependent.map(|(index, integral)| (integral.rate, Source::Dependent(index))));
        let columns = Columns::new(deriver.unknowns().filter(|unknown| sources[unknown] == Source::Unmatched));
        let blocks = blocks_of(&deriver.laws.equations, &columns);
        for (index, block) in blocks.iter().enumerate() {
            sources.extend(block.columns.iter().map(|&column| (columns.symbols[column], Source::EquationBlock(index))));
        }

        let arena = &mut deriver.laws.algebra.arena;
        let bonds = &deriver.laws.bonds;
        let rate_symbol =
            |state: &crate::system::Integral| arena.variable(&format!("der({})", arena.name(state.symbol)));
        let state_rates = Vec::from_iter(system.states().iter().map(rate_symbol));
        let states = system.states().iter().zip(&state_rates).map(|(state, rate)| (state.symbol, rate.expr()));
        let inputs = system.inputs.iter().flat_map(|input| input.symbols.windows(2));
        let rates = states.chain(inputs.map(|pair| (pair[0], pair[1].expr()))).chain([(system.time, Expr::ONE)]);

        let is_like_a_bond = |name: &String| name.strip_prefix(['e', 'f']).is_some_and(|n| n.parse::<usize>().is_ok());
        let names = graph
            .parameters
            .iter()
            .map(|parameter| &parameter.name)
            .chain(graph.inputs.iter().map(|input| &input.name));
        let is_taken = names.chain(graph.signals.iter().map(|signal| &signal.name)).any(is_like_a_bond);
        let mut numbered = Substitution::default();
        let mut bond_of = FxHashMap::default();
        for id in graph.bond_ids() {
            for (symbol, letter) in bonds[id.0].into_iter().zip(['e', 'f']) {
                let number = graph[id].number;
                let name = if is_taken { format!("bond{number}.{letter}") } else { format!("{letter}{number}") };
                let shown = arena.variable(&name).expr();
                numbered.insert(arena, symbol, shown);
                bond_of.insert(symbol, id);
            }
        }
        Self { rates: rates.collect(), deriver, blocks, columns, sources, bond_of, state_rates, numbered }
    }

    fn arena(&mut self) -> &mut Arena {
        &mut self.deriver.laws.algebra.arena
    }

    fn moves(&mut self, state: usize) -> Vec<Move> {
        let integral = self.deriver.laws.integrals[state];
        let mut so_far = integral.rate.expr();
        let mut moves = Vec::new();
        if self.bond_of.contains_key(&integral.rate) {
            let law = [self.state_rates[state].expr(), so_far];
            moves.push(self.shown(Cause::Rate, vec![law], so_far, [integral.owner]));
        }
        loop {
            let read = self.arena().variables(&[so_far]);
            let open =
                Vec::from_iter(read.into_iter().filter_map(|unknown| Some((*self.sources.get(&unknown)?, unknown))));
            let Some(&(source, _)) = open.iter().max() else { return moves };
            let is_last = moves.len() >= MAX_STEPS;
            let wanted = Vec::from_iter(open.iter().filter(|pair| is_last || pair.0 == source).map(|pair| pair.1));
            let found = match source {
                Source::EquationBlock(index) if !is_last => self.by_block(index, &wanted),
                Source::Dependent(index) if !is_last => self.by_constraint(index),
                _ => None,
            };
            let Found { cause, mut laws, values, owners } = found.unwrap_or_else(|| self.by_solution(&wanted));
            let arena = self.arena();
            let replaced = Substitution::new(arena, values.iter().copied()).apply(arena, so_far);
            so_far = Collector::default().tidy(arena, replaced);
            let is_shown = !is_last && !matches!(cause, Cause::Numeric);
            laws.extend(values.iter().filter(|_| is_shown).map(|&(unknown, value)| [unknown.expr(), value]));
            moves.push(self.shown(cause, laws, so_far, owners));
            if is_last {
                return moves;
            }
        }
    }

    fn by_block(&mut self, index: usize, wanted: &[Symbol]) -> Option<Found> {
        let EquationBlock { rows, columns } = &self.blocks[index];
        let block_equations = Vec::from_iter(rows.iter().map(|&row| self.deriver.laws.equations[row].clone()));
        let unknowns = Columns::new(columns.iter().map(|&column| self.columns.symbols[column]));
        let Deriver { solver, laws, .. } = &mut self.deriver;
        solver.implicit.clear();
        let mut solution = solver.solve(&mut laws.algebra, &block_equations, &unknowns, |_| Expr::ZERO).ok()?;
        let arena = &mut laws.algebra.arena;
        let owners = Vec::from_iter(block_equations.iter().map(|equation| equation.owner));
        let mut value = |&unknown: &Symbol| {
            let value = solution.apply(arena, unknown.expr());
            (unknown, Collector::default().tidy(arena, value))
        };
        let mut values = Vec::from_iter(wanted.iter().map(&mut value));
        let junction = owners[0].element().filter(|&id| laws.graph[id].kind.is_junction());
        let cause = match (junction, &mut values[..]) {
            _ if !solver.implicit.is_empty() => Cause::Numeric,
            _ if block_equations.len() > 1 => Cause::Loop,
            (Some(junction), [(unknown, value)]) if self.is_shared_by(junction, *unknown) => {
                // Each bond's is equated to that of the junction's first bond, which is one more step to its source.
                let first = self.arena().as_symbol(*value)?;
                if let Some(&Source::EquationBlock(next)) = self.sources.get(&first)
                    && let [row] = self.blocks[next].rows[..]
                    && self.deriver.laws.equations[row].owner == owners[0]
                {
                    *value = self.by_block(next, &[first])?.values[0].1;
                }
                Cause::Shared(junction)
            }
            _ => Cause::Law(owners[0]),
        };
        let is_listed = matches!(cause, Cause::Loop | Cause::Numeric) && block_equations.len() <= MAX_LAWS_SHOWN;
        let laws = block_equations.iter().filter(|_| is_listed).map(|equation| sides(self.arena(), equation)).collect();
        Some(Found { cause, laws, values, owners })
    }

    fn is_shared_by(&self, junction: ElementId, unknown: Symbol) -> bool {
        let laws = &self.deriver.laws;
        let shared = usize::from(laws.graph[junction].kind.shared() == Some(halfarrow_model::Role::Flow));
        self.bond_of.get(&unknown).is_some_and(|bond| laws.bonds[bond.0][shared] == unknown)
    }

    /// `None` if the integral is tied to what has no rate in symbols.
    fn by_constraint(&mut self, index: usize) -> Option<Found> {
        let integral = self.deriver.laws.integrals[index];
        let value = self.deriver.solved(integral.symbol.expr());
        let arena = &mut self.deriver.laws.algebra.arena;
        let rates = arena.variables(&[value]).into_iter().map(|read| Some((read, *self.rates.get(&read)?)));
        let rate = Derivative::new(arena, rates.collect::<Option<Vec<_>>>()?).apply(arena, value);
        let [value, rate] = [value, rate].map(|expr| Collector::default().tidy(arena, expr));
        let laws = vec![[integral.symbol.expr(), value]];
        let values = vec![(integral.rate, rate)];
        Some(Found { cause: Cause::Dependent(integral.owner), laws, values, owners: vec![integral.owner] })
    }

    fn by_solution(&mut self, wanted: &[Symbol]) -> Found {
        let values = wanted.iter().map(|&unknown| (unknown, self.deriver.solved(unknown.expr()))).collect();
        Found { cause: Cause::Rest, laws: Vec::new(), values, owners: Vec::new() }
    }

    fn shown(
        &mut self,
        cause: Cause,
        laws: Vec<[Expr; 2]>,
        so_far: Expr,
        owners: impl IntoIterator<Item = Owner>,
    ) -> Move {
        let arena = &mut self.deriver.laws.algebra.arena;
        let read = arena.variables(laws.as_flattened());
        let mut bonds = Vec::from_iter(read.iter().filter_map(|symbol| self.bond_of.get(symbol).copied()));
        bonds.dedup();
        let mut elements = Vec::from_iter(owners.into_iter().filter_map(Owner::element));
        elements.sort_unstable();
        elements.dedup();
        let laws = laws.into_iter().map(|law| law.map(|side| self.numbered.apply(arena, side))).collect();
        Move { cause, laws, so_far: self.numbered.apply(arena, so_far), elements, bonds }
    }
}

struct Found {
    cause: Cause,
    /// What leads to `values`.
    laws: Vec<[Expr; 2]>,
    values: Vec<(Symbol, Expr)>,
    owners: Vec<Owner>,
}

/// The terms that are added, and those that are taken away.
fn sides(arena: &mut Arena, equation: &Equation) -> [Expr; 2] {
    let terms = arena.terms_of(&equation.residual).to_vec();
    let (taken, added): (Vec<Expr>, Vec<Expr>) = terms.into_iter().partition(|&term| arena.has_minus(term));
    let taken = Vec::from_iter(taken.into_iter().map(|term| arena.neg(term)));
    [arena.sum(&added), arena.sum(&taken)]
}
