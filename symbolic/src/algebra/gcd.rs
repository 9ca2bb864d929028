//! Greatest common divisors. Most that arise are settled by which atoms each side reads; the rest go to `zippel-gcd`.

use super::polynomial::{Monomial, Polynomial};
use crate::{Expr, Rational};

/// The most terms, atoms and the highest power that are handed to the general algorithm.
const MAX_TERMS: usize = 4000;
const MAX_ATOMS: usize = 64;
const MAX_DEGREE: u32 = 64;

impl Polynomial {
    /// The greatest common divisor, with its numeric part, up to sign. `None` if the search would take too long.
    pub fn gcd(&self, other: &Self) -> Option<Self> {
        if self.is_zero() || other.is_one() || self == other {
            return Some(other.clone());
        }
        if other.is_zero() || self.is_one() {
            return Some(self.clone());
        }
        if self.term_count() == 1 || other.term_count() == 1 {
            return Some(common_term(self, other));
        }
        let (a, b) = (self.split_content(), other.split_content());
        Some(&common_term(&a.0, &b.0) * &primitive_gcd(&a.1, &b.1)?)
    }

    /// The greatest common divisor of them all; zero if there are none.
    pub fn gcd_of<'a>(polynomials: impl IntoIterator<Item = &'a Self>) -> Option<Self> {
        let mut shortest_first: Vec<&Self> = polynomials.into_iter().collect();
        shortest_first.sort_by_key(|polynomial| polynomial.term_count());
        shortest_first.into_iter().try_fold(Self::default(), |common, next| common.gcd(next))
    }
}

fn common_term(a: &Polynomial, b: &Polynomial) -> Polynomial {
    let content = Polynomial { terms: [&a.terms[..], &b.terms[..]].concat() }.split_content().0;
    if content.leads_with_minus() { -content } else { content }
}

fn primitive_gcd(a: &Polynomial, b: &Polynomial) -> Option<Polynomial> {
    let (ours, theirs) = (a.atoms(), b.atoms());
    if ours != theirs {
        // A common divisor reads only shared atoms, so it divides the coefficient of each monomial in the others.
        let is_private = |atom| ours.binary_search(&atom).is_err() || theirs.binary_search(&atom).is_err();
        return Polynomial::gcd_of(a.collect(is_private).values().chain(b.collect(is_private).values()));
    }
    let (short, long) = if a.term_count() <= b.term_count() { (a, b) } else { (b, a) };
    if long.divide(short).is_some() {
        return Some(short.clone());
    }
    // With no content, a sum of two terms that is linear in some atom has no proper factor.
    let is_linear_in = |&atom: &Expr| short.powers().all(|(other, exponent)| other != atom || exponent == 1);
    if short.term_count() == 2 && long.term_count() > 2 && ours.iter().any(is_linear_in) {
        return Some(Polynomial::constant(1));
    }
    zippel(a, b, &ours)
}

/// Zippel's sparse modular algorithm. The crate is young, so its answer is checked by division.
fn zippel(a: &Polynomial, b: &Polynomial, atoms: &[Expr]) -> Option<Polynomial> {
    if a.term_count() + b.term_count() > MAX_TERMS
        || atoms.len() > MAX_ATOMS
        || a.powers().chain(b.powers()).any(|(_, exponent)| exponent > MAX_DEGREE)
    {
        return None;
    }
    let export = |polynomial: &Polynomial| {
        let terms = polynomial.terms.iter().map(|(monomial, coefficient)| {
            let exponents: Vec<u32> = atoms.iter().map(|&atom| monomial.exponent(atom)).collect();
            (polycore::Monomial::new(exponents), Rational::from_integer(coefficient.clone()))
        });
        polycore::Poly::new(terms.collect(), atoms.len(), polycore::Order::Lex)
    };
    let terms = zippel_gcd::zippel(&export(a), &export(b)).terms.into_iter().map(|(monomial, coefficient)| {
        let powers = atoms.iter().copied().zip(monomial.exps().iter().copied()).filter(|&(_, exponent)| exponent > 0);
        (Monomial(powers.collect()), coefficient.to_integer())
    });
    let common = Polynomial::from_terms(terms.collect());
    (a.divide(&common).is_some() && b.divide(&common).is_some()).then_some(common)
}
