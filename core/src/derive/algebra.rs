//! Expressions together with the means to judge them: in general, and at the model's actual values.

use halfarrow_symbolic::{Arena, Evaluator, Expr, Probe, Residue, Simplifier, Symbol};

use super::structure::{Field, Grade};

pub struct Algebra {
    pub arena: Arena,
    pub simplifier: Simplifier,
    /// Every free parameter is random.
    pub generic: Probe,
    /// Parameters have their values, where they have any.
    actual: Probe,
    /// The same in floating point, with something near 1 for a missing value.
    nominal: Evaluator,
}

impl Default for Algebra {
    fn default() -> Self {
        Self {
            arena: Arena::default(),
            simplifier: Simplifier::default(),
            generic: Probe::new(1),
            actual: Probe::new(2),
            nominal: Evaluator::default(),
        }
    }
}

impl Algebra {
    /// For more work on the expressions of a system.
    pub fn resume(arena: Arena, parameters: &[crate::system::Parameter]) -> Self {
        let mut algebra = Self { arena, ..Self::default() };
        parameters.iter().for_each(|parameter| algebra.bind(parameter));
        algebra
    }

    pub fn bind(&mut self, parameter: &crate::system::Parameter) {
        let symbol = parameter.symbol;
        let Some(value) = parameter.value else {
            let random = self.actual.value(&self.arena, symbol.expr()).value() % 1000;
            return self.nominal.set(symbol, 0.5 + random as f64 / 1000.0);
        };
        if !parameter.is_plain {
            let residue = self.generic.value(&self.arena, value);
            self.generic.set(symbol, residue);
        }
        let residue = self.actual.value(&self.arena, value);
        let float = self.nominal(value);
        self.actual.set(symbol, residue);
        self.nominal.set(symbol, float);
    }

    pub fn residue(&mut self, expr: Expr) -> Residue {
        self.generic.value(&self.arena, expr)
    }

    pub fn nominal(&mut self, expr: Expr) -> f64 {
        self.nominal.value(&self.arena, expr)
    }

    /// Whether it is zero at the actual values.
    pub fn vanishes(&mut self, expr: Expr) -> bool {
        self.actual.is_zero(&self.arena, expr)
    }

    pub fn simplified(&mut self, expr: Expr) -> Option<Expr> {
        if self.arena.node(expr).operands().is_empty() {
            return Some(expr);
        }
        if self.residue(expr).is_zero() {
            return Some(Expr::ZERO);
        }
        self.simplifier.simplify(&mut self.arena, expr)
    }

    /// A new variable under the same name.
    pub fn twin(&mut self, symbol: Symbol) -> Symbol {
        let name = self.arena.name(symbol).to_owned();
        self.arena.variable(&name)
    }
}

/// Elimination on expressions.
pub struct Symbolic<'a> {
    pub algebra: &'a mut Algebra,
    pub pivoting: Pivoting,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pivoting {
    /// Numbers first, which keeps fractions simple. For results that are simplified afterwards.
    Simplest,
    /// By size at the actual values. For results that are evaluated as they stand.
    Stable,
}

impl Field for Symbolic<'_> {
    type Value = Expr;
    const ZERO: Expr = Expr::ZERO;

    fn quotient(&mut self, a: Expr, b: Expr) -> Expr {
        if a == Expr::ZERO { a } else { self.algebra.arena.div(a, b) }
    }

    fn minus_product(&mut self, a: Expr, b: Expr, c: Expr) -> Expr {
        if c == Expr::ZERO {
            return a;
        }
        let arena = &mut self.algebra.arena;
        let product = if b == Expr::MINUS_ONE { c } else { arena.product(&[Expr::MINUS_ONE, b, c]) };
        arena.add(a, product)
    }

    fn is_zero(&mut self, value: Expr) -> bool {
        self.algebra.residue(value).is_zero()
    }

    fn grade(&mut self, value: Expr) -> Grade {
        if self.algebra.vanishes(value) {
            Grade::Vanishing
        } else if self.algebra.arena.varies(value) {
            Grade::Modulated
        } else if self.pivoting == Pivoting::Simplest && self.algebra.arena.as_number(value).is_some() {
            Grade::Number
        } else {
            Grade::Constant
        }
    }

    fn magnitude(&mut self, value: Expr) -> f64 {
        let size = if self.pivoting == Pivoting::Stable { self.algebra.nominal(value).abs() } else { 1.0 };
        if size.is_nan() { 1.0 } else { size }
    }
}
