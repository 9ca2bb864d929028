//! Polynomials over numbers whose test for zero is exact.

use crate::numeric::scalar::Scalar;

/// Lowest power first. The last coefficient is not zero.
#[derive(Clone, Debug)]
pub(super) struct Polynomial<F>(pub Vec<F>);

impl<F: Scalar> Polynomial<F> {
    pub fn new(mut coefficients: Vec<F>) -> Self {
        while coefficients.pop_if(|leading| leading.is_zero()).is_some() {}
        Self(coefficients)
    }

    pub fn degree(&self) -> usize {
        self.0.len().saturating_sub(1)
    }

    pub fn roots_at_origin(&self) -> usize {
        self.0.iter().take_while(|coefficient| coefficient.is_zero()).count()
    }

    pub fn without_origin(&self) -> Self {
        Self(self.0[self.roots_at_origin()..].to_vec())
    }

    pub fn distinct_roots(&self) -> usize {
        self.degree() - self.common_factor(&self.derivative()).degree()
    }

    /// The factor whose roots have their negatives as roots too. Those on the imaginary axis are among them.
    pub fn symmetric_factor(&self) -> Self {
        let turned = self.0.iter().enumerate().map(|(power, x)| if power % 2 == 1 { x.negated() } else { x.clone() });
        self.common_factor(&Self(turned.collect()))
    }

    fn derivative(&self) -> Self {
        let mut power = F::zero();
        let term = |coefficient: &F| {
            power = power.plus(&F::one());
            coefficient.times(&power)
        };
        Self(self.0.iter().skip(1).map(term).collect())
    }

    /// The quotient and the remainder.
    pub fn divided(&self, divisor: &Self) -> (Self, Self) {
        let mut rest = self.0.clone();
        let mut quotient = Vec::new();
        let degree = divisor.degree();
        let inverse = divisor.0[degree].inverse();
        while rest.len() > degree
            && let Some(leading) = rest.pop()
        {
            let factor = leading.times(&inverse);
            let shift = rest.len() - degree;
            rest[shift..].iter_mut().zip(&divisor.0).for_each(|(x, y)| *x = x.minus(&factor.times(y)));
            quotient.push(factor);
        }
        quotient.reverse();
        (Self(quotient), Self::new(rest))
    }

    /// By Euclid's algorithm.
    pub fn common_factor(&self, other: &Self) -> Self {
        let (mut a, mut b) = (self.clone(), other.clone());
        while !b.0.is_empty() {
            let rest = a.divided(&b).1;
            (a, b) = (b, rest);
        }
        a
    }

    /// The factors whose roots are the simple ones, the double ones, and so on, each once (Musser's algorithm).
    pub fn by_multiplicity(&self) -> Vec<Self> {
        let mut repeated = self.common_factor(&self.derivative());
        let mut distinct = self.divided(&repeated).0;
        let mut factors = Vec::new();
        while distinct.degree() > 0 {
            let more_often = distinct.common_factor(&repeated);
            factors.push(distinct.divided(&more_often).0);
            (repeated, distinct) = (repeated.divided(&more_often).0, more_often);
        }
        factors
    }
}
