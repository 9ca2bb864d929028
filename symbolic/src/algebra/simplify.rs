//! Bringing expressions over one denominator.

use num_traits::Signed;
use rustc_hash::FxHashMap;

use super::{Fraction, Polynomial, trigonometry};
use crate::{Arena, Expr, Function, Node};

/// Results and failures are remembered, so each node of an arena is expanded at most once.
/// The arguments of calls and roots are left as they are.
#[derive(Clone, Debug)]
pub struct Simplifier {
    budget: usize,
    /// How many more terms may be made in all.
    allowance: usize,
    fractions: FxHashMap<Expr, Option<Fraction>>,
    results: FxHashMap<Expr, Expr>,
}

impl Default for Simplifier {
    fn default() -> Self {
        Self::with_budget(48)
    }
}

impl Simplifier {
    /// `budget` is the most terms in any numerator or denominator along the way.
    pub fn with_budget(budget: usize) -> Self {
        Self { budget, allowance: usize::MAX, fractions: FxHashMap::default(), results: FxHashMap::default() }
    }

    /// A simplifier for long results, which makes no more than `allowance` terms in all.
    pub fn with_allowance(allowance: usize) -> Self {
        Self { allowance, ..Self::with_budget(allowance / 8) }
    }

    /// One fraction in lowest terms, or `None` if that is beyond the budget or divides by zero.
    pub fn simplify(&mut self, arena: &mut Arena, root: Expr) -> Option<Expr> {
        let is_leaf = |expr: Expr| arena.node(expr).operands().is_empty();
        let is_plain = |&factor: &Expr| arena.as_symbol(arena.split_factor(factor).0).is_some();
        if is_leaf(root) || arena.split_term(&root).1.iter().all(is_plain) {
            return Some(root);
        }
        if let Some(&result) = self.results.get(&root) {
            return Some(result);
        }
        let result = self.fraction(arena, root)?.to_expr(arena);
        self.results.extend([(root, result), (result, result)]);
        Some(result)
    }

    /// Rewrites products of sines and cosines as functions of sums of angles, and collects by what varies. Each
    /// coefficient is in lowest terms.
    pub fn regroup(&mut self, arena: &mut Arena, root: Expr) -> Option<Expr> {
        let Fraction { numerator, denominator } = self.fraction(arena, root)?.clone();
        let [top, bottom] = [numerator, denominator].map(|side| trigonometry::with_joined_angles(arena, side));
        if bottom.atoms().iter().all(|&atom| !arena.varies(atom)) {
            return by_variables(arena, &top, &bottom);
        }
        let Fraction { numerator, denominator } = Fraction::new(&top, &bottom)?;
        let [(above, top), (below, bottom)] = [numerator, denominator].map(|side| side.split_content());
        let sums = [top, bottom].map(|sum| {
            let sign = if sum.sign_balance() < 0 { -1 } else { 1 };
            Some((arena.integer(sign), by_variables(arena, &sum, &Polynomial::constant(sign))?))
        });
        let [Some((sign, top)), Some((other_sign, bottom))] = sums else { return None };
        let scale = Fraction::new(&above, &below)?.to_expr(arena);
        let bottom = arena.powi(bottom, -1);
        Some(arena.product(&[sign, other_sign, scale, top, bottom]))
    }

    /// The expanded numerator and denominator.
    pub fn fraction(&mut self, arena: &mut Arena, root: Expr) -> Option<&Fraction> {
        // The stack holds only the current node's ancestors, so one failure makes them all fail.
        let mut stack = if self.fractions.contains_key(&root) { Vec::new() } else { vec![(root, 0)] };
        while let Some((expr, done)) = stack.pop() {
            let next = rational_operands(arena, expr).get(done).map(|&operand| (operand, self.fractions.get(&operand)));
            let fraction = match next {
                Some((operand, None)) => {
                    stack.extend([(expr, done), (operand, 0)]);
                    continue;
                }
                Some((_, Some(Some(_)))) => {
                    stack.push((expr, done + 1));
                    continue;
                }
                Some((_, Some(None))) => None,
                None if self.allowance == 0 => None,
                None => self.combine(arena, expr),
            };
            let made = fraction.as_ref().map_or(0, |made| made.numerator.term_count());
            self.allowance = self.allowance.saturating_sub(made);
            self.fractions.insert(expr, fraction);
        }
        self.fractions[&root].as_ref()
    }

    fn combine(&self, arena: &mut Arena, expr: Expr) -> Option<Fraction> {
        let known = |operand: &Expr| self.fractions[operand].as_ref();
        let fold = |operands: &[Expr], step: fn(&Fraction, &Fraction, usize) -> Option<Fraction>| {
            let first = step(known(&operands[0])?, known(&operands[1])?, self.budget)?;
            operands[2..].iter().try_fold(first, |total, operand| step(&total, known(operand)?, self.budget))
        };
        let fraction = match *arena.node(expr) {
            Node::Number(ref value) => return Some(Fraction::number(value)),
            Node::Pi | Node::Symbol(_) | Node::Call(..) => return Some(Fraction::atom(expr)),
            Node::Sum(ref terms) => fold(terms, Fraction::add)?,
            Node::Product(ref factors) => fold(factors, Fraction::mul)?,
            Node::Power([base, exponent]) => match arena.as_integer(exponent) {
                Some(whole) => known(&base)?.pow(whole, self.budget)?,
                None => return self.root(arena, base, exponent),
            },
        };
        trigonometry::shorten(arena, fraction)
    }

    /// `x^(3/2)` and `1/sqrt(x)` are powers of one atom, so that they can cancel.
    fn root(&self, arena: &mut Arena, base: Expr, exponent: Expr) -> Option<Fraction> {
        let doubled = arena.add(exponent, exponent);
        let (atom, power) = match arena.as_integer(doubled) {
            Some(halves) => (arena.call(Function::Sqrt, &[base]), halves),
            None if arena.as_number(exponent).is_some_and(Signed::is_negative) => {
                let positive = arena.neg(exponent);
                (arena.pow(base, positive), -1)
            }
            None => (arena.pow(base, exponent), 1),
        };
        Fraction::atom(atom).pow(power, self.budget)
    }
}

/// `top/bottom` as a sum over the monomials in what varies. `bottom` is constant.
fn by_variables(arena: &mut Arena, top: &Polynomial, bottom: &Polynomial) -> Option<Expr> {
    let mut terms = Vec::new();
    for (monomial, coefficient) in top.collect(|atom| arena.varies(atom)) {
        let mut factors = Vec::from_iter(monomial.0.iter().map(|&(atom, power)| arena.powi(atom, power.into())));
        factors.push(Fraction::new(&coefficient, bottom)?.to_expr(arena));
        terms.push(arena.product(&factors));
    }
    Some(arena.sum(&terms))
}

/// The operands that are expanded with a node; an atom has none.
fn rational_operands(arena: &Arena, expr: Expr) -> &[Expr] {
    match arena.node(expr) {
        Node::Sum(operands) | Node::Product(operands) => operands,
        Node::Power(operands) if arena.as_integer(operands[1]).is_some() => &operands[..1],
        _ => &[],
    }
}
