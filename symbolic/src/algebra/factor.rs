//! From polynomials back to expressions, factored as far as contents and repeated factors show.

use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{One, Signed, Zero};

use super::{Fraction, Polynomial};
use crate::{Arena, Expr, Rational};

/// From a polynomial with more terms, only the common monomial is factored out.
const MAX_TERMS: usize = 64;

impl Polynomial {
    pub fn to_expr(&self, arena: &mut Arena) -> Expr {
        Fraction::from(self.clone()).to_expr(arena)
    }

    /// The plain sum of its terms, each divided by `scale`.
    pub fn expanded(&self, arena: &mut Arena, scale: &BigInt) -> Expr {
        let mut terms = Vec::with_capacity(self.terms.len());
        for (monomial, coefficient) in &self.terms {
            let mut factors: Vec<Expr> =
                monomial.0.iter().map(|&(atom, power)| arena.powi(atom, power.into())).collect();
            if coefficient != scale {
                factors.push(arena.number(Rational::new(coefficient.clone(), scale.clone())));
            }
            terms.push(arena.product(&factors));
        }
        arena.sum(&terms)
    }

    /// The magnitude of its leading coefficient.
    pub fn first_number(&self) -> BigInt {
        self.terms.first().map_or_else(BigInt::one, |term| term.1.abs())
    }

    /// How many more terms are added than subtracted.
    pub fn sign_balance(&self) -> isize {
        self.terms.iter().map(|(_, coefficient)| if coefficient.is_negative() { -1 } else { 1 }).sum()
    }

    /// Whether its negative reads better: that has more plus signs or, failing that, starts with one when printed.
    pub fn reads_negative(&self, arena: &mut Arena) -> bool {
        match self.sign_balance() {
            0 => {
                let sum = self.expanded(arena, &BigInt::one());
                arena.first_term_is_negative(sum)
            }
            balance => balance < 0,
        }
    }

    /// A single term and sums, whose product is `self`.
    pub fn factors(&self) -> (Self, Vec<Self>) {
        let (mut content, primitive) = self.split_content();
        let mut factors = Vec::new();
        let mut unsplit = vec![primitive];
        while let Some(next) = unsplit.pop() {
            match next.proper_factor().and_then(|factor| Some([next.divide(&factor)?, factor])) {
                Some(parts) => unsplit.extend(parts),
                None if next.term_count() == 1 => content = &content * &next,
                None => factors.push(next),
            }
        }
        (content, factors)
    }

    /// A proper factor that does not contain one of the atoms, or that is repeated. This finds all the factors of a
    /// multilinear polynomial.
    fn proper_factor(&self) -> Option<Self> {
        if !(3..=MAX_TERMS).contains(&self.term_count()) {
            return None;
        }
        let is_proper = |factor: &Self| factor.term_count() > 1;
        let atoms = self.atoms();
        // Coefficients share no sum if one of them is a single term.
        let may_split = |&&atom: &&Expr| {
            let readers = self.terms.iter().filter(|(monomial, _)| monomial.exponent(atom) > 0).count();
            readers > 1 && readers + 1 < self.term_count()
        };
        let content = |&atom: &Expr| Self::gcd_of(self.collect(|other| other == atom).values()).filter(is_proper);
        atoms.iter().filter(may_split).find_map(content).or_else(|| {
            let is_squared = |&atom: &Expr| self.powers().any(|(other, exponent)| other == atom && exponent > 1);
            atoms.iter().all(is_squared).then(|| self.gcd(&self.derivative(atoms[0])))?.filter(is_proper)
        })
    }
}

impl Fraction {
    pub fn to_expr(&self, arena: &mut Arena) -> Expr {
        if self.numerator.is_zero() {
            return Expr::ZERO;
        }
        let mut top = Side::new(arena, &self.numerator);
        let mut bottom = Side::new(arena, &self.denominator);
        let top_sums = top.sums(arena, &mut bottom.number);
        let bottom_sums = bottom.sums(arena, &mut top.number);
        let mut factors = top_sums;
        factors.extend(bottom_sums.into_iter().map(|sum| arena.powi(sum, -1)));
        factors.extend(top.powers.iter().map(|&(atom, power)| arena.powi(atom, power.into())));
        factors.extend(bottom.powers.iter().map(|&(atom, power)| arena.powi(atom, -i64::from(power))));
        if top.number != bottom.number {
            factors.push(arena.number(Rational::new(top.number, bottom.number)));
        }
        arena.product(&factors)
    }
}

/// A numerator or denominator as a product.
struct Side {
    number: BigInt,
    powers: Vec<(Expr, u32)>,
    factors: Vec<Polynomial>,
}

impl Side {
    fn new(arena: &mut Arena, polynomial: &Polynomial) -> Self {
        let (mut content, mut factors) =
            if polynomial.term_count() == 1 { (polynomial.clone(), Vec::new()) } else { polynomial.factors() };
        let (monomial, mut number) = content.terms.remove(0);
        for factor in &mut factors {
            if factor.reads_negative(arena) {
                (*factor, number) = (-std::mem::take(factor), -number);
            }
        }
        Self { number, powers: monomial.0, factors }
    }

    /// Expands the factors, and restores the decimals whose denominators were moved into the `opposite` side's number:
    /// `9.81*m + F`, not `(981*m + 100*F)/100`.
    fn sums(&self, arena: &mut Arena, opposite: &mut BigInt) -> Vec<Expr> {
        let restore = |factor: &Polynomial| {
            let decimal = opposite.gcd(&BigInt::from(10).pow(opposite.bits() as u32));
            let shared = factor.terms.iter().map(|(_, coefficient)| coefficient.gcd(&decimal)).max();
            let scale = shared.filter(|scale| (scale % 5u8).is_zero()).unwrap_or_else(BigInt::one);
            *opposite /= &scale;
            factor.expanded(arena, &scale)
        };
        self.factors.iter().map(restore).collect()
    }
}
