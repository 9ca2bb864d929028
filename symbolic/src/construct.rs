//! Constructors. They fold, so that trivial forms such as `x*1`, `x - x` or `1/(1/k)` never exist.

use std::sync::Arc;

use num_traits::{One, Signed, Zero};

use crate::{Arena, Curve, Expr, Function, Node, Rational};

/// The most digits in the numerator or denominator of an exact number.
pub const MAX_DIGITS: u64 = 10_000;
const MAX_BITS: u64 = MAX_DIGITS * 3322 / 1000;

/// A sum or product with more operands is not flattened into its parent, or a chain of n links would take n² space.
const FLATTEN_LIMIT: usize = 12;

impl Arena {
    pub fn number(&mut self, value: Rational) -> Expr {
        self.intern(Node::Number(Box::new(value)))
    }

    pub fn integer(&mut self, value: i64) -> Expr {
        match value {
            1 if self.node_count() > Expr::ONE.index() => Expr::ONE,
            _ => self.number(Rational::from_integer(value.into())),
        }
    }

    pub fn ratio(&mut self, numerator: i64, denominator: i64) -> Expr {
        self.number(Rational::new(numerator.into(), denominator.into()))
    }

    pub fn add(&mut self, a: Expr, b: Expr) -> Expr {
        match (a, b) {
            (Expr::ZERO, other) | (other, Expr::ZERO) => other,
            _ => self.sum(&[a, b]),
        }
    }

    pub fn sub(&mut self, a: Expr, b: Expr) -> Expr {
        let negated = self.neg(b);
        self.add(a, negated)
    }

    pub fn neg(&mut self, a: Expr) -> Expr {
        self.mul(Expr::MINUS_ONE, a)
    }

    pub fn mul(&mut self, a: Expr, b: Expr) -> Expr {
        match (a, b) {
            (Expr::ONE, other) | (other, Expr::ONE) => other,
            (Expr::MINUS_ONE, Expr::MINUS_ONE) => Expr::ONE,
            _ => self.product(&[a, b]),
        }
    }

    pub fn div(&mut self, a: Expr, b: Expr) -> Expr {
        let reciprocal = self.pow(b, Expr::MINUS_ONE);
        self.mul(a, reciprocal)
    }

    pub fn powi(&mut self, base: Expr, exponent: i64) -> Expr {
        let exponent = self.integer(exponent);
        self.pow(base, exponent)
    }

    pub fn sum(&mut self, terms: &[Expr]) -> Expr {
        let mut flat = Vec::with_capacity(terms.len() + 2);
        for &term in terms {
            match self.node(term) {
                Node::Sum(inner) if inner.len() <= FLATTEN_LIMIT => flat.extend_from_slice(inner),
                _ if term == Expr::ZERO => {}
                _ => flat.push(term),
            }
        }
        flat.sort_unstable_by(|a, b| self.split_term(a).1.cmp(self.split_term(b).1));
        let mut merged: Vec<Expr> = Vec::with_capacity(flat.len());
        for term in flat {
            let (coefficient, factors) = self.split_term(&term);
            let Some(like) = merged.pop_if(|last| self.split_term(last).1 == factors) else {
                merged.push(term);
                continue;
            };
            let mut factors = factors.to_vec();
            let total = self.rational(coefficient) + self.rational(self.split_term(&like).0);
            if !total.is_zero() {
                factors.push(self.number(total));
                merged.push(self.product(&factors));
            }
        }
        match merged[..] {
            [] => Expr::ZERO,
            [only] => only,
            _ => self.intern(Node::Sum(merged.into())),
        }
    }

    pub fn product(&mut self, factors: &[Expr]) -> Expr {
        let mut flat = Vec::with_capacity(factors.len() + 2);
        for &factor in factors {
            match self.node(factor) {
                Node::Product(inner) if inner.len() <= FLATTEN_LIMIT => flat.extend_from_slice(inner),
                _ => flat.push(factor),
            }
        }
        flat.sort_unstable_by_key(|&factor| self.split_factor(factor).0);
        let mut coefficient = Expr::ONE;
        let mut merged: Vec<Expr> = Vec::with_capacity(flat.len());
        for mut factor in flat {
            let (base, exponent) = self.split_factor(factor);
            if self.as_number(base).is_none()
                && let Some(like) = merged.pop_if(|last| self.split_factor(*last).0 == base)
            {
                let total = self.add(exponent, self.split_factor(like).1);
                factor = self.pow(base, total);
            }
            match self.multiply_numbers(coefficient, factor) {
                Some(folded) => coefficient = folded,
                None => merged.push(factor),
            }
        }
        // 0/0 is kept, so that it is reported and not taken for zero.
        if coefficient == Expr::ZERO && merged.iter().all(|&factor| self.split_factor(factor).0 != Expr::ZERO) {
            return Expr::ZERO;
        }
        if let (Expr::MINUS_ONE, &[only]) = (coefficient, &merged[..])
            && let Node::Sum(terms) = self.node(only)
            && terms.len() <= FLATTEN_LIMIT
        {
            let negated: Vec<Expr> = terms.clone().iter().map(|&term| self.neg(term)).collect();
            return self.sum(&negated);
        }
        if coefficient != Expr::ONE {
            merged.insert(0, coefficient);
        }
        match merged[..] {
            [] => Expr::ONE,
            [only] => only,
            _ => self.intern(Node::Product(merged.into())),
        }
    }

    pub fn pow(&mut self, base: Expr, exponent: Expr) -> Expr {
        match (base, exponent) {
            (_, Expr::ZERO) | (Expr::ONE, _) => return Expr::ONE,
            (_, Expr::ONE) | (Expr::MINUS_ONE, Expr::MINUS_ONE) => return base,
            _ => {}
        }
        let is_whole = self.as_number(exponent).is_some_and(Rational::is_integer);
        match *self.node(base) {
            Node::Number(_) => {
                if let Some(value) = self.raise_number(base, exponent) {
                    return self.number(value);
                }
            }
            Node::Power([inner, inner_exponent]) if is_whole && inner != Expr::ZERO => {
                let total = self.mul(inner_exponent, exponent);
                return self.pow(inner, total);
            }
            Node::Product(ref factors) if is_whole && factors.len() <= FLATTEN_LIMIT => {
                let raised: Vec<Expr> = factors.clone().iter().map(|&factor| self.pow(factor, exponent)).collect();
                return self.product(&raised);
            }
            _ => {}
        }
        self.intern(Node::Power([base, exponent]))
    }

    /// `sqrt` becomes a power, and `min` and `max` become pairs.
    pub fn call(&mut self, function: Function, arguments: &[Expr]) -> Expr {
        match (function, arguments) {
            (Function::Sqrt, &[x]) => {
                let half = self.ratio(1, 2);
                return self.pow(x, half);
            }
            (Function::Min | Function::Max, [first, rest @ ..]) if rest.len() != 1 => {
                return rest.iter().fold(*first, |left, &right| self.call(function, &[left, right]));
            }
            (Function::Exp, &[x]) if let Node::Call(Function::Log, inner) = self.node(x) => return inner[0],
            (Function::Log, &[x]) if let Node::Call(Function::Exp, inner) = self.node(x) => return inner[0],
            (Function::If, &[_, a, b]) if a == b => return a,
            (Function::If, &[condition, a, b]) if self.as_number(condition).is_some() => {
                return if condition == Expr::ZERO { b } else { a };
            }
            _ => {}
        }
        let numbers: Option<Vec<&Rational>> = arguments.iter().map(|&argument| self.as_number(argument)).collect();
        match numbers.and_then(|numbers| function.exact(&numbers)) {
            Some(value) => self.number(value),
            None => self.intern(Node::Call(function, arguments.into())),
        }
    }

    /// The curve's value at `x`.
    pub fn look_up(&mut self, curve: Arc<dyn Curve>, x: Expr) -> Expr {
        self.curves.push(curve);
        let number = self.integer(self.curves.len() as i64 - 1);
        self.call(Function::Table, &[x, number, Expr::ZERO])
    }

    /// A node of the same kind as `expr` on other operands, folded again.
    pub fn with_operands(&mut self, expr: Expr, operands: &[Expr]) -> Expr {
        match *self.node(expr) {
            ref node if node.operands() == operands => expr,
            Node::Sum(_) => self.sum(operands),
            Node::Product(_) => self.product(operands),
            Node::Power(_) => self.pow(operands[0], operands[1]),
            Node::Call(function, _) => self.call(function, operands),
            Node::Number(_) | Node::Pi | Node::Symbol(_) => expr,
        }
    }

    /// A term's numeric coefficient and its other factors.
    pub fn split_term<'a>(&'a self, term: &'a Expr) -> (Expr, &'a [Expr]) {
        match self.node(*term) {
            Node::Number(_) => (*term, &[]),
            Node::Product(factors) if self.as_number(factors[0]).is_some() => (factors[0], &factors[1..]),
            Node::Product(factors) => (Expr::ONE, factors),
            _ => (Expr::ONE, std::slice::from_ref(term)),
        }
    }

    /// A sum's terms; anything else is its own only term.
    pub fn terms_of<'a>(&'a self, expr: &'a Expr) -> &'a [Expr] {
        match self.node(*expr) {
            Node::Sum(terms) => terms,
            _ => std::slice::from_ref(expr),
        }
    }

    /// Whether a term's numeric coefficient is negative.
    pub fn has_minus(&self, term: Expr) -> bool {
        self.as_number(self.split_term(&term).0).is_some_and(Signed::is_negative)
    }

    /// A factor's base and its numeric exponent.
    pub fn split_factor(&self, factor: Expr) -> (Expr, Expr) {
        match *self.node(factor) {
            Node::Power([base, exponent]) if self.as_number(exponent).is_some() => (base, exponent),
            _ => (factor, Expr::ONE),
        }
    }

    fn rational(&self, number: Expr) -> &Rational {
        self.as_number(number).expect("a coefficient is a number")
    }

    fn multiply_numbers(&mut self, coefficient: Expr, factor: Expr) -> Option<Expr> {
        let value = self.as_number(factor)?;
        let product = match (coefficient, factor) {
            (Expr::ONE, other) | (other, Expr::ONE) => return Some(other),
            (Expr::MINUS_ONE, Expr::MINUS_ONE) => return Some(Expr::ONE),
            (Expr::MINUS_ONE, other) | (other, Expr::MINUS_ONE) => -self.rational(other),
            _ => self.rational(coefficient) * value,
        };
        if bits(&product) > MAX_BITS {
            self.overflowed = true;
            return None;
        }
        Some(self.number(product))
    }

    fn raise_number(&mut self, base: Expr, exponent: Expr) -> Option<Rational> {
        let base = self.as_number(base)?;
        let exponent = self.as_number(exponent)?;
        if base.is_zero() {
            return exponent.is_positive().then(Rational::zero);
        }
        let root = match u32::try_from(exponent.denom()) {
            Ok(1) => base.clone(),
            Ok(degree @ 2..=4) if base.is_positive() => {
                let root = Rational::new(base.numer().nth_root(degree), base.denom().nth_root(degree));
                (root.pow(degree as i32) == *base).then_some(root)?
            }
            _ => return None,
        };
        if root.abs().is_one() {
            return Some(if exponent.numer().bit(0) { root } else { Rational::one() });
        }
        let least_bits = |power: i32| (bits(&root) - 1) * u64::from(power.unsigned_abs());
        let power = i32::try_from(exponent.numer()).ok().filter(|&power| least_bits(power) <= MAX_BITS);
        let result = power.map(|power| root.pow(power)).filter(|result| bits(result) <= MAX_BITS);
        self.overflowed |= result.is_none();
        result
    }
}

fn bits(value: &Rational) -> u64 {
    value.numer().bits().max(value.denom().bits())
}
