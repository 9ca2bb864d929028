//! Sparse multivariate polynomials with whole coefficients.

use std::cmp::{Ordering, Reverse};
use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::ops::{Add, Mul, Neg, Sub};

use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{One, Signed, Zero};

use crate::Expr;
use crate::interrupt::checkpoint;

/// Its variables are *atoms*: symbols, calls and powers that are not whole, all taken as independent.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Polynomial {
    /// In descending order, with no zero coefficient.
    pub(super) terms: Vec<(Monomial, BigInt)>,
}

/// Atoms in ascending order, with their positive exponents.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Monomial(pub Vec<(Expr, u32)>);

impl Polynomial {
    pub fn constant(value: impl Into<BigInt>) -> Self {
        Self::from_terms(vec![(Monomial::default(), value.into())])
    }

    pub fn atom(atom: Expr, exponent: u32) -> Self {
        let powers = if exponent == 0 { Vec::new() } else { vec![(atom, exponent)] };
        Self { terms: vec![(Monomial(powers), BigInt::one())] }
    }

    pub(super) fn from_terms(mut terms: Vec<(Monomial, BigInt)>) -> Self {
        terms.sort_by(|a, b| b.0.cmp(&a.0));
        terms.dedup_by(|later, kept| {
            let is_like = later.0 == kept.0;
            if is_like {
                kept.1 += &later.1;
            }
            is_like
        });
        terms.retain(|(_, coefficient)| !coefficient.is_zero());
        Self { terms }
    }

    pub fn term_count(&self) -> usize {
        self.terms.len()
    }

    pub fn is_zero(&self) -> bool {
        self.terms.is_empty()
    }

    pub fn is_one(&self) -> bool {
        matches!(&self.terms[..], [(monomial, coefficient)] if monomial.0.is_empty() && coefficient.is_one())
    }

    /// In ascending order.
    pub fn atoms(&self) -> Vec<Expr> {
        let mut atoms: Vec<Expr> = self.powers().map(|(atom, _)| atom).collect();
        atoms.sort_unstable();
        atoms.dedup();
        atoms
    }

    pub(super) fn powers(&self) -> impl Iterator<Item = (Expr, u32)> {
        self.terms.iter().flat_map(|(monomial, _)| monomial.0.iter().copied())
    }

    /// The coefficients of the powers of `atom`, lowest power first.
    pub fn coefficients(&self, atom: Expr) -> Vec<Self> {
        let mut coefficients = Vec::new();
        for (monomial, coefficient) in self.collect(|other| other == atom) {
            let exponent = monomial.exponent(atom) as usize;
            coefficients.resize(coefficients.len().max(exponent + 1), Self::default());
            coefficients[exponent] = coefficient;
        }
        coefficients
    }

    /// The coefficient of each monomial in the chosen atoms.
    pub(super) fn collect(&self, is_chosen: impl Fn(Expr) -> bool) -> BTreeMap<Monomial, Self> {
        let mut groups = BTreeMap::<Monomial, Self>::new();
        for (monomial, coefficient) in &self.terms {
            let (chosen, rest) = monomial.0.iter().partition(|&&(atom, _)| is_chosen(atom));
            groups.entry(Monomial(chosen)).or_default().terms.push((Monomial(rest), coefficient.clone()));
        }
        groups
    }

    pub(super) fn derivative(&self, atom: Expr) -> Self {
        let divisor = Monomial(vec![(atom, 1)]);
        let lowered = |(monomial, coefficient): &(Monomial, BigInt)| {
            Some((monomial.divide(&divisor)?, coefficient * monomial.exponent(atom)))
        };
        Self { terms: self.terms.iter().filter_map(lowered).collect() }
    }

    pub(super) fn leads_with_minus(&self) -> bool {
        self.terms.first().is_some_and(|(_, coefficient)| coefficient.is_negative())
    }

    /// The greatest single term that divides every term, and the quotient, which leads with a plus.
    pub(super) fn split_content(&self) -> (Self, Self) {
        let Some((first, rest)) = self.terms.split_first() else { return (Self::default(), Self::constant(1)) };
        let mut monomial = first.0.clone();
        let mut number = first.1.abs();
        for (other, coefficient) in rest {
            monomial.0.retain_mut(|(atom, exponent)| {
                *exponent = other.exponent(*atom).min(*exponent);
                *exponent > 0
            });
            if !number.is_one() {
                number = number.gcd(coefficient);
            }
        }
        let content = Self { terms: vec![(monomial, if self.leads_with_minus() { -number } else { number })] };
        let quotient = self.divide(&content).expect("the content divides every term");
        (content, quotient)
    }

    /// The quotient, if the division leaves no remainder.
    pub fn divide(&self, divisor: &Self) -> Option<Self> {
        if divisor.is_one() {
            return Some(self.clone());
        }
        let ((leading, scale), rest) = divisor.terms.split_first()?;
        let divide_term = |monomial: &Monomial, coefficient: &BigInt| {
            let monomial = monomial.divide(leading)?;
            let (quotient, remainder) = coefficient.div_rem(scale);
            remainder.is_zero().then_some((monomial, quotient))
        };
        if rest.is_empty() || self.is_zero() {
            return Some(Self { terms: self.terms.iter().map(|(m, c)| divide_term(m, c)).collect::<Option<_>>()? });
        }
        // The last terms divide too, which bounds the quotient from below and so ends a hopeless division early.
        let least = self.terms.last()?.0.divide(&rest.last()?.0)?;
        let mut remainder: BTreeMap<Monomial, BigInt> = self.terms.iter().cloned().collect();
        let mut terms = Vec::new();
        while let Some((monomial, coefficient)) = remainder.pop_last() {
            let (monomial, coefficient) = divide_term(&monomial, &coefficient)?;
            if monomial < least || terms.len() > 64 * self.terms.len() {
                return None;
            }
            checkpoint(rest.len());
            for (other, factor) in rest {
                match remainder.entry(monomial.times(other)) {
                    Entry::Vacant(entry) => drop(entry.insert(-(&coefficient * factor))),
                    Entry::Occupied(mut entry) => {
                        *entry.get_mut() -= &coefficient * factor;
                        if entry.get().is_zero() {
                            entry.remove();
                        }
                    }
                }
            }
            terms.push((monomial, coefficient));
        }
        Some(Self { terms })
    }
}

impl Add for &Polynomial {
    type Output = Polynomial;
    fn add(self, other: Self) -> Polynomial {
        Polynomial::from_terms(self.terms.iter().chain(&other.terms).cloned().collect())
    }
}

impl Sub for &Polynomial {
    type Output = Polynomial;
    fn sub(self, other: Self) -> Polynomial {
        self + &-other.clone()
    }
}

impl Neg for Polynomial {
    type Output = Self;
    fn neg(self) -> Self {
        Self { terms: self.terms.into_iter().map(|(monomial, coefficient)| (monomial, -coefficient)).collect() }
    }
}

impl Mul for &Polynomial {
    type Output = Polynomial;
    fn mul(self, other: Self) -> Polynomial {
        if self.is_one() || other.is_one() {
            return if self.is_one() { other.clone() } else { self.clone() };
        }
        checkpoint(self.term_count() * other.term_count());
        let pairs = self.terms.iter().flat_map(|a| other.terms.iter().map(move |b| (a.0.times(&b.0), &a.1 * &b.1)));
        Polynomial::from_terms(pairs.collect())
    }
}

impl Monomial {
    pub fn exponent(&self, atom: Expr) -> u32 {
        self.0.binary_search_by_key(&atom, |&(other, _)| other).map_or(0, |place| self.0[place].1)
    }

    fn times(&self, other: &Self) -> Self {
        let mut powers = [&self.0[..], &other.0[..]].concat();
        powers.sort_unstable();
        powers.dedup_by(|later, kept| {
            kept.1 += if later.0 == kept.0 { later.1 } else { 0 };
            later.0 == kept.0
        });
        Self(powers)
    }

    fn divide(&self, divisor: &Self) -> Option<Self> {
        divisor.0.iter().all(|&(atom, exponent)| self.exponent(atom) >= exponent).then(|| {
            let lowered = self.0.iter().map(|&(atom, exponent)| (atom, exponent - divisor.exponent(atom)));
            Self(lowered.filter(|&(_, exponent)| exponent > 0).collect())
        })
    }
}

/// Lexicographic, with the oldest atom counting most.
impl Ord for Monomial {
    fn cmp(&self, other: &Self) -> Ordering {
        let key = |&(atom, exponent): &(Expr, u32)| (Reverse(atom), exponent);
        self.0.iter().map(key).cmp(other.0.iter().map(key))
    }
}

impl PartialOrd for Monomial {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}
