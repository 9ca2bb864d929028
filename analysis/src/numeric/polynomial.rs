//! Polynomials over numbers whose test for zero is exact.

use super::division::Field;
use super::scalar::Scalar;

/// Lowest power first. The last coefficient is not zero.
#[derive(Clone, Debug)]
pub(crate) struct Polynomial<F>(pub Vec<F>);

impl<F: Scalar> Polynomial<F> {
    pub fn new(mut coefficients: Vec<F>) -> Self {
        Scalars.trim(&mut coefficients);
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
        self.degree() - self.gcd(&self.derivative()).degree()
    }

    /// The factor whose roots have their negatives as roots too. Those on the imaginary axis are among them.
    pub fn symmetric_factor(&self) -> Self {
        let turned = self.0.iter().enumerate().map(|(power, x)| if power % 2 == 1 { x.negated() } else { x.clone() });
        self.gcd(&Self(turned.collect()))
    }

    fn derivative(&self) -> Self {
        let mut power = F::zero();
        let term = |coefficient: &F| {
            power = power.plus(&F::one());
            coefficient.times(&power)
        };
        Self(self.0.iter().skip(1).map(term).collect())
    }

    /// With no regard to the remainder. The divisor is not zero.
    pub fn quotient(&self, divisor: &Self) -> Self {
        Self(Scalars.divide(&self.0, &divisor.0).0)
    }

    /// The quotient, if there is no remainder.
    pub fn exact_quotient(&self, divisor: &Self) -> Option<Self> {
        let (quotient, remainder) = (!divisor.0.is_empty()).then(|| Scalars.divide(&self.0, &divisor.0))?;
        remainder.is_empty().then_some(Self(quotient))
    }

    pub fn gcd(&self, other: &Self) -> Self {
        Self(Scalars.gcd(&self.0, &other.0))
    }

    /// The factors whose roots are the simple ones, the double ones, and so on, each once (Musser's algorithm).
    pub fn by_multiplicity(&self) -> Vec<Self> {
        let mut repeated = self.gcd(&self.derivative());
        let mut distinct = self.quotient(&repeated);
        let mut factors = Vec::new();
        while distinct.degree() > 0 {
            let more_often = distinct.gcd(&repeated);
            factors.push(distinct.quotient(&more_often));
            (repeated, distinct) = (repeated.quotient(&more_often), more_often);
        }
        factors
    }
}

/// The field of numbers that do their own arithmetic.
struct Scalars;

impl<F: Scalar> Field<F> for Scalars {
    fn reciprocal(&mut self, value: &F) -> F {
        value.inverse()
    }

    fn times(&mut self, a: &F, b: &F) -> F {
        a.times(b)
    }

    fn less_product(&mut self, from: &F, a: &F, b: &F) -> F {
        from.minus(&a.times(b))
    }

    fn trim(&mut self, coefficients: &mut Vec<F>) {
        while coefficients.pop_if(|leading| leading.is_zero()).is_some() {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn division_and_the_common_factor_agree_with_the_roots() {
        // (s + 1)²(s + 2), and (s + 1)(s + 3).
        let cubic = Polynomial(vec![2.0, 5.0, 4.0, 1.0]);
        let quadratic = Polynomial(vec![3.0, 4.0, 1.0]);
        assert_eq!(Scalars.divide(&cubic.0, &quadratic.0), (vec![0.0, 1.0], vec![2.0, 2.0]));
        assert_eq!(Scalars.divide(&quadratic.0, &cubic.0), (vec![], quadratic.0.clone()));
        assert_eq!(cubic.gcd(&quadratic).0, [2.0, 2.0]);
        assert_eq!(cubic.exact_quotient(&Polynomial(vec![2.0, 1.0])).unwrap().0, [1.0, 2.0, 1.0]);
        assert!(cubic.exact_quotient(&quadratic).is_none() && cubic.exact_quotient(&Polynomial(vec![])).is_none());
    }
}
