//! What happens at the start of a run and at a discontinuity: initial values, events' assignments, and jumps.

use std::collections::BTreeMap;

use halfarrow_symbolic::{Arena, Expr, Node, Substitution, Symbol};
use petgraph::unionfind::UnionFind;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Deriver;
use super::equation::{Columns, Equation, Owner, principal_names};
use super::impulse::{Mobility, meet_constraints};
use super::laws::{Assignment, StorePort};
use super::solve::Failure;
use crate::system::{Check, Jump, Origin, Pair, Start, Tie};

impl Deriver<'_> {
    /// Also gives the impulse of each unknown that can have one.
    pub(super) fn jump(&mut self) -> Result<(Jump, FxHashMap<Symbol, Expr>), Vec<Failure>> {
        if self.constraints.is_empty() {
            return Ok(Default::default());
        }
        let mobility = vec![Mobility::Pushed; self.laws.integrals.len()];
        let outcome =
            meet_constraints(&mut self.laws, &mut self.solver, &mut self.solution, &self.constraints, &mobility)?;
        let mut jump = Jump { after: outcome.after, ..Jump::default() };
        for (bond, variables) in self.laws.graph.bond_ids().zip(&self.laws.bonds) {
            let [effort, flow] = variables.map(|symbol| outcome.impulses.get(&symbol).copied().unwrap_or(Expr::ZERO));
            if (effort, flow) != (Expr::ZERO, Expr::ZERO) {
                jump.impulses.push((bond, Pair { effort, flow }));
            }
        }
        for (index, residual) in outcome.unmet {
            jump.checks.push(self.check(residual, self.constraints[index].equation.owner));
        }
        for (index, owner) in outcome.undefined {
            jump.checks.push(self.check(self.constraints[index].equation.residual, owner));
        }
        Ok((jump, outcome.impulses))
    }

    pub(super) fn start(&mut self) -> Result<Start, Vec<Failure>> {
        let integrals = Columns::new(self.laws.integrals.iter().map(|integral| integral.symbol));
        let initial = self.laws.initial.clone();
        let mut given = vec![None; integrals.width()];
        for (symbol, value) in self.assigned_integrals(&initial, Others::AtRest)? {
            if let Some(index) = integrals.of(symbol) {
                given[index] = Some(value);
            }
        }
        let is_given: Vec<bool> = given.iter().map(Option::is_some).collect();
        let ties = self.ties(&integrals, &is_given)?;
        Ok(Start { given: given.into_iter().map(|value| value.unwrap_or(Expr::ZERO)).collect(), ties })
    }

    /// Stores with no initial value follow those that have one as if pushed along from rest, which is the only way
    /// that does not depend on their order in the file.
    fn ties(&mut self, integrals: &Columns, is_given: &[bool]) -> Result<Vec<Tie>, Vec<Failure>> {
        let origins: Vec<Origin> = self.laws.integrals.iter().map(|integral| integral.origin).collect();
        let constraint_node = |index: usize| integrals.width() + index;
        let mut groups = UnionFind::new(constraint_node(self.constraints.len()));
        let mut ties: BTreeMap<usize, Tie> = BTreeMap::new();
        let mut tied = vec![false; origins.len()];
        for (index, constraint) in self.constraints.iter().enumerate() {
            for (column, _) in constraint.equation.row(integrals) {
                if matches!(origins[column], Origin::Store(_) | Origin::Differentiated) {
                    groups.union(column, constraint_node(index));
                    tied[column] = true;
                }
            }
        }
        let group = groups.into_labeling();
        for (index, origin) in origins.iter().enumerate().filter(|&(index, _)| tied[index]) {
            match origin {
                Origin::Store(variable) if is_given[index] => {
                    ties.entry(group[index]).or_default().leaders.push(variable.element);
                }
                Origin::Differentiated => {
                    ties.entry(group[index]).or_default();
                }
                _ => {}
            }
        }
        if ties.is_empty() {
            return Ok(Vec::new());
        }
        let is_led = |node: usize| ties.get(&group[node]).is_some_and(|tie| !tie.leaders.is_empty());
        let is_coordinate = |index: usize| self.laws.coordinates.contains(&integrals.symbols[index]);
        let mobility = Vec::from_iter(origins.iter().enumerate().map(|(index, origin)| match origin {
            // With nothing to follow it is at rest, where finding it from the stores could be 0/0.
            Origin::Differentiated if is_coordinate(index) && !is_led(index) => Mobility::Held,
            Origin::Differentiated => Mobility::Free,
            Origin::Store(_) if !is_given[index] && is_led(index) => Mobility::Pushed,
            _ => Mobility::Held,
        }));
        let outcome =
            meet_constraints(&mut self.laws, &mut self.solver, &mut self.solution, &self.constraints, &mobility)?;
        for (index, value) in outcome.after {
            ties.entry(group[index]).or_default().followers.push((index, value));
        }
        for (index, residual) in outcome.unmet {
            if let Some(tie) = ties.get_mut(&group[constraint_node(index)]).filter(|tie| !tie.leaders.is_empty()) {
                tie.checks.push(self.check(residual, self.constraints[index].equation.owner));
            }
        }
        Ok(ties.into_values().collect())
    }

    /// The same assignments, with each to a store's effort or flow turned into one to its displacement or momentum.
    pub(super) fn assigned_integrals(
        &mut self,
        assignments: &[Assignment],
        others: Others,
    ) -> Result<Vec<(Symbol, Expr)>, Vec<Failure>> {
        let mut direct = Vec::new();
        let mut inverted: Vec<(StorePort, Expr, Owner)> = Vec::new();
        for &Assignment { target, value, owner } in assignments {
            let value = self.solved(value);
            match self.port_by_response.get(&target) {
                Some(&port) => inverted.push((port, value, owner)),
                None => direct.push((target, value)),
            }
        }
        if inverted.is_empty() {
            return Ok(direct);
        }
        let twins: Vec<Symbol> = inverted.iter().map(|(port, ..)| self.laws.algebra.twin(port.integral)).collect();
        let mut values: FxHashMap<Symbol, Expr> = direct.iter().copied().collect();
        for (&(port, value, _), twin) in inverted.iter().zip(&twins) {
            values.extend([(port.integral, twin.expr()), (port.response, value)]);
        }
        if others == Others::AtRest {
            for integral in &self.laws.integrals {
                values.entry(integral.symbol).or_insert(Expr::ZERO);
            }
        }
        let mut new =
            Substitution::new(&self.laws.algebra.arena, values.iter().map(|(&symbol, &value)| (symbol, value)));
        let numeric: FxHashSet<Symbol> =
            self.solver.implicit.iter().flat_map(|block| &block.unknowns).copied().collect();
        let mut equations = Vec::new();
        for &(port, _, owner) in &inverted {
            // What modulates the law is found from the states, and those then take their new values.
            let law = self.laws.equations[port.equation].clone();
            let mut replacements = Vec::new();
            for symbol in law.entries.iter().map(|entry| entry.symbol) {
                let value = if values.contains_key(&symbol) { symbol.expr() } else { self.solved(symbol.expr()) };
                if others == Others::AtRest
                    && self.laws.algebra.arena.variables(&[value]).iter().any(|read| numeric.contains(read))
                {
                    return Err(vec![Failure::NotInvertible(port.integral, owner)]);
                }
                replacements.push((symbol, new.apply(&mut self.laws.algebra.arena, value)));
            }
            let arena = &mut self.laws.algebra.arena;
            let residual = Substitution::new(arena, replacements).apply(arena, law.residual);
            equations.push(Equation::new(&mut self.laws.algebra, residual, law.owner));
        }
        let unknowns = Columns::new(twins);
        let guess = |twin: Symbol| match unknowns.of(twin) {
            Some(column) if others == Others::AsTheyAre => inverted[column].0.integral.expr(),
            _ => Expr::ZERO,
        };
        let mut solved = self.solver.solve(&mut self.laws.algebra, &equations, &unknowns, guess)?;
        let found = inverted.iter().zip(&unknowns.symbols);
        direct.extend(
            found.map(|((port, ..), twin)| (port.integral, solved.apply(&mut self.laws.algebra.arena, twin.expr()))),
        );
        Ok(direct)
    }

    fn check(&self, residual: Expr, owner: Owner) -> Check {
        Check {
            terms: cancelling_terms(&self.laws.algebra.arena, residual),
            owners: principal_names(self.laws.graph, [owner]),
        }
    }
}

/// What the integrals that are not assigned are taken to be.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Others {
    AtRest,
    AsTheyAre,
}

/// The terms of the sum that makes `residual` zero, under any common factor.
fn cancelling_terms(arena: &Arena, mut residual: Expr) -> Vec<Expr> {
    loop {
        match arena.node(residual) {
            Node::Sum(terms) => return terms.to_vec(),
            Node::Product(factors) => {
                let sums = factors.iter().filter(|&&factor| matches!(arena.node(factor), Node::Sum(_)));
                let Some(&sum) = sums.max_by_key(|&&sum| (arena.varies(sum), sum)) else { return vec![residual] };
                if !arena.varies(sum) && arena.varies(residual) {
                    return vec![residual];
                }
                residual = sum;
            }
            _ => return vec![residual],
        }
    }
}
