//! The conditions on which a mode ends, in the forms that a run tests.

use halfarrow_symbolic::{Expr, Function, Node, Substitution, Symbol};
use rustc_hash::FxHashMap;

use super::Deriver;
use super::equation::Equation;
use crate::system::{Comparison, Condition, Exit, Misfit, Rebound, Switching};

/// By unknown of the laws, a solved amount of which it is a multiple.
type Amounts = FxHashMap<Symbol, Expr>;

impl Deriver<'_> {
    /// A rebound acts only in the jump, so it stays in the constraints and is taken out of all else.
    pub(super) fn remove_rebounds(&mut self) {
        let rebounds = Vec::from_iter(self.laws.switches.iter().filter_map(|switch| switch.rebound));
        if rebounds.is_empty() {
            return;
        }
        let algebra = &mut self.laws.algebra;
        let mut without = Substitution::new(&algebra.arena, rebounds.iter().map(|&symbol| (symbol, Expr::ZERO)));
        let rates = self.constraints.iter_mut().map(|constraint| &mut constraint.rate);
        for equation in self.laws.equations.iter_mut().chain(rates) {
            if equation.entries.iter().any(|entry| rebounds.contains(&entry.symbol)) {
                let residual = without.apply(&mut algebra.arena, equation.residual);
                *equation = Equation::new(algebra, residual, equation.owner);
            }
        }
    }

    /// `impulses` are those of the jump.
    pub(super) fn exits(&mut self, impulses: &Amounts) -> (Vec<Exit>, Switching) {
        let mut switching = Switching::default();
        let mut infinite = Amounts::default();
        for misfit in std::mem::take(&mut self.misfits) {
            let value = self.solved(misfit.symbol.expr());
            if self.laws.algebra.residue(value).is_zero() {
                continue;
            }
            for (symbol, share) in misfit.direction {
                let share = self.solved(share);
                let arena = &mut self.laws.algebra.arena;
                let part = arena.mul(share, value);
                let sum = infinite.entry(symbol).or_insert(Expr::ZERO);
                *sum = arena.add(*sum, part);
            }
            switching.misfits.push(Misfit { value, switches: misfit.switches });
        }
        let mut exits = Vec::new();
        for (place, switch) in std::mem::take(&mut self.laws.switches).into_iter().enumerate() {
            let is_commanded = self.laws.graph.modes(switch.element).is_some_and(|modes| modes.is_commanded);
            for (to, raw) in switch.exits {
                let raw = if is_commanded { raw } else { self.decide_equality(raw) };
                let when = self.solved(raw);
                exits.push(Exit { switch: place, to, when });
                switching.conditions.push(match is_commanded {
                    true => self.condition(when, None, &mut switching.comparisons),
                    false => self.condition(raw, Some([impulses, &infinite]), &mut switching.comparisons),
                });
            }
            for (to, raw) in switch.rebounds {
                switching.rebounds.push(Rebound { switch: place, to, value: self.solved(raw) });
            }
            switching.rebound_symbols.extend(switch.rebound.map(|symbol| (place, symbol)));
        }
        (exits, switching)
    }

    /// An effort or flow equals a value only if the mode holds it there. Passing through the value takes no time.
    fn decide_equality(&mut self, raw: Expr) -> Expr {
        let arena = &mut self.laws.algebra.arena;
        let Node::Call(Function::Equal, sides) = arena.node(raw).clone() else { return raw };
        let difference = arena.sub(sides[0], sides[1]);
        if !arena.variables(&[difference]).into_iter().any(|symbol| self.laws.is_bond_variable(symbol)) {
            return raw;
        }
        let solved = self.solved(difference);
        match self.laws.algebra.residue(solved).is_zero() && !has_pieces(&self.laws.algebra.arena, solved) {
            true => Expr::ONE,
            false => Expr::ZERO,
        }
    }

    /// With the impulses and the infinite parts of the unknowns, `truth` is raw. With none it is solved, and belongs to
    /// a commanded switch.
    fn condition(&mut self, truth: Expr, amounts: Option<[&Amounts; 2]>, found: &mut Vec<Comparison>) -> Condition {
        use Function::*;
        let arena = &mut self.laws.algebra.arena;
        let half = arena.ratio(1, 2);
        let (margin, is_strict) = match arena.node(truth).clone() {
            Node::Call(function @ (And | Or | Not), operands) => {
                let mut parts = Vec::from_iter(operands.iter().map(|&part| self.condition(part, amounts, found)));
                return match function {
                    And => Condition::All(parts),
                    Or => Condition::Any(parts),
                    _ => Condition::Not(Box::new(parts.remove(0))),
                };
            }
            // A gate signal that is itself a comparison is watched as that comparison.
            Node::Call(Greater, sides)
                if sides[1] == half
                    && let Some(inner) = as_truth(arena, sides[0]) =>
            {
                return self.condition(inner, amounts, found);
            }
            Node::Call(function @ (Greater | GreaterEqual), sides) => {
                (arena.sub(sides[0], sides[1]), function == Greater)
            }
            Node::Call(function @ (Less | LessEqual), sides) => (arena.sub(sides[1], sides[0]), function == Less),
            Node::Call(Step, sides) => (sides[0], false),
            _ => (arena.sub(truth, half), true),
        };
        let is_commanded = amounts.is_none();
        let [impulse, infinite] = amounts.map_or([Expr::ZERO; 2], |both| both.map(|each| self.change_in(margin, each)));
        let margin = if is_commanded { margin } else { self.solved(margin) };
        // Terms that cancel would leave rounding, whose sign means nothing.
        let margin = if self.laws.algebra.residue(margin).is_zero() && !has_pieces(&self.laws.algebra.arena, margin) {
            Expr::ZERO
        } else {
            margin
        };
        found.push(Comparison { margin, is_strict, is_commanded, impulse, infinite });
        Condition::Holds(found.len() - 1)
    }

    /// The solved change in a raw expression, when each unknown changes by its amount.
    fn change_in(&mut self, raw: Expr, amounts: &Amounts) -> Expr {
        let mut terms = Vec::new();
        for symbol in self.laws.algebra.arena.variables(&[raw]) {
            if let Some(&amount) = amounts.get(&symbol) {
                let slope = self.laws.algebra.arena.derivative(raw, symbol);
                let slope = self.solved(slope);
                terms.push(self.laws.algebra.arena.mul(slope, amount));
            }
        }
        self.laws.algebra.arena.sum(&terms)
    }
}

fn has_pieces(arena: &halfarrow_symbolic::Arena, expr: Expr) -> bool {
    let parts = arena.pending(&[expr], |_| false);
    parts.into_iter().any(|part| matches!(arena.node(part), Node::Call(function, _) if function.is_piecewise()))
}

/// The condition of which a value is the truth, if it is only ever 0 or 1: a comparison, 1 less one, or a product of them.
fn as_truth(arena: &mut halfarrow_symbolic::Arena, value: Expr) -> Option<Expr> {
    use Function::*;
    match arena.node(value).clone() {
        Node::Call(function, _) if function >= Less || matches!(function, Step | Pulse | Square) => Some(value),
        Node::Call(If, parts) if parts[1..] == [Expr::ONE, Expr::ZERO] => as_truth(arena, parts[0]),
        Node::Product(factors) => {
            let truths: Option<Vec<Expr>> = factors.iter().map(|&factor| as_truth(arena, factor)).collect();
            truths?.into_iter().reduce(|all, next| arena.call(And, &[all, next]))
        }
        Node::Sum(terms) if terms.len() == 2 && terms.contains(&Expr::ONE) => {
            let complement = arena.neg(*terms.iter().find(|&&term| term != Expr::ONE)?);
            let truth = as_truth(arena, complement)?;
            Some(arena.call(Not, &[truth]))
        }
        _ => None,
    }
}
