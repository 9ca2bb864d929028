//! Quotients of polynomials in lowest terms.

use super::polynomial::Polynomial;
use crate::{Expr, MAX_DIGITS, Rational};

/// The highest power of an atom, and the most atoms in one term.
const MAX_DEGREE: u32 = 1000;
const MAX_FACTORS: usize = 48;

/// The two parts have no common factor. Arithmetic takes a `budget` of terms for each, and gives `None` beyond it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fraction {
    pub(super) numerator: Polynomial,
    /// Leads with a plus.
    pub(super) denominator: Polynomial,
}

impl From<Polynomial> for Fraction {
    fn from(numerator: Polynomial) -> Self {
        Self { numerator, denominator: Polynomial::constant(1) }
    }
}

impl Fraction {
    /// `None` if the denominator is zero, or the parts are too large to reduce.
    pub fn new(numerator: &Polynomial, denominator: &Polynomial) -> Option<Self> {
        let common = numerator.gcd(denominator)?;
        Self::coprime(numerator.divide(&common)?, denominator.divide(&common)?)
    }

    pub(super) fn number(value: &Rational) -> Self {
        let (numerator, denominator) = value.clone().into_raw();
        Self { numerator: Polynomial::constant(numerator), denominator: Polynomial::constant(denominator) }
    }

    pub(super) fn atom(atom: Expr) -> Self {
        Polynomial::atom(atom, 1).into()
    }

    fn coprime(numerator: Polynomial, denominator: Polynomial) -> Option<Self> {
        if denominator.leads_with_minus() {
            return Some(Self { numerator: -numerator, denominator: -denominator });
        }
        (!denominator.is_zero()).then_some(Self { numerator, denominator })
    }

    pub fn numerator(&self) -> &Polynomial {
        &self.numerator
    }

    pub fn denominator(&self) -> &Polynomial {
        &self.denominator
    }

    /// The least common denominator, and each numerator over it.
    pub fn over_one_denominator(all: &[Self], budget: usize) -> Option<(Polynomial, Vec<Polynomial>)> {
        let multiple = all.iter().map(Self::denominator).try_fold(Polynomial::constant(1), |multiple, next| {
            Some(&multiple * &next.divide(&multiple.gcd(next)?)?).filter(|grown| grown.term_count() <= budget)
        })?;
        let numerators = all.iter().map(|part| Some(&part.numerator * &multiple.divide(&part.denominator)?));
        numerators.collect::<Option<_>>().map(|numerators| (multiple, numerators))
    }

    /// Henrici's method: only a factor that the denominators share can cancel.
    pub fn add(&self, other: &Self, budget: usize) -> Option<Self> {
        let shared = self.denominator.gcd(&other.denominator)?;
        let ours = self.denominator.divide(&shared)?;
        let theirs = other.denominator.divide(&shared)?;
        let numerator = &times(&self.numerator, &theirs, budget)? + &times(&other.numerator, &ours, budget)?;
        if numerator.is_zero() {
            return Some(numerator.into());
        }
        let common = numerator.gcd(&shared)?;
        let denominator = times(&ours, &other.denominator.divide(&common)?, budget)?;
        Self::coprime(numerator.divide(&common)?, denominator)?.within(budget)
    }

    pub fn mul(&self, other: &Self, budget: usize) -> Option<Self> {
        let a = Self::new(&self.numerator, &other.denominator)?;
        let b = Self::new(&other.numerator, &self.denominator)?;
        let numerator = times(&a.numerator, &b.numerator, budget)?;
        if numerator.is_zero() {
            return Some(numerator.into());
        }
        Self::coprime(numerator, times(&a.denominator, &b.denominator, budget)?)?.within(budget)
    }

    pub fn pow(&self, exponent: i64, budget: usize) -> Option<Self> {
        let count = u32::try_from(exponent.unsigned_abs()).ok().filter(|&count| count <= MAX_DEGREE)?;
        let raise = |base: &Polynomial| {
            (0..count).try_fold(Polynomial::constant(1), |power, _| {
                times(&power, base, budget).filter(|power| is_within(power, budget))
            })
        };
        let top = raise(&self.numerator)?;
        let bottom = raise(&self.denominator)?;
        if exponent < 0 { Self::coprime(bottom, top) } else { Self::coprime(top, bottom) }
    }

    fn within(self, budget: usize) -> Option<Self> {
        (is_within(&self.numerator, budget) && is_within(&self.denominator, budget)).then_some(self)
    }
}

/// Like terms may merge, so a product is tried even where its pairs of terms exceed the budget a few times over.
fn times(a: &Polynomial, b: &Polynomial, budget: usize) -> Option<Polynomial> {
    (a.term_count() * b.term_count() <= budget.saturating_mul(8)).then(|| a * b)
}

fn is_within(polynomial: &Polynomial, budget: usize) -> bool {
    polynomial.term_count() <= budget
        && polynomial.powers().all(|(_, exponent)| exponent <= MAX_DEGREE)
        && polynomial.terms.iter().all(|(term, number)| term.0.len() <= MAX_FACTORS && number.bits() <= MAX_DIGITS)
}
