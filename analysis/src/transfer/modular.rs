//! Polynomials in s at one point of the parameters, modulo a prime. They say exactly what divides what.

use halfarrow_symbolic::{Arena, Expr, Probe, Residue};

/// Lowest power first; the last coefficient is not zero.
#[derive(Clone, Debug)]
pub(super) struct Image(Vec<Residue>);

impl Image {
    pub fn new(mut coefficients: Vec<Residue>) -> Self {
        while coefficients.pop_if(|leading| leading.is_zero()).is_some() {}
        Self(coefficients)
    }

    pub fn of(arena: &Arena, probe: &mut Probe, coefficients: &[Expr]) -> Self {
        Self::new(coefficients.iter().map(|&coefficient| probe.value(arena, coefficient)).collect())
    }

    pub fn degree(&self) -> usize {
        self.0.len().saturating_sub(1)
    }

    /// The quotient, if there is no remainder.
    pub fn divided_by(&self, divisor: &Self) -> Option<Self> {
        let (quotient, remainder) = self.divide(divisor)?;
        remainder.0.is_empty().then_some(quotient)
    }

    /// The degree of the greatest common divisor, by Euclid's algorithm.
    pub fn common_roots(&self, other: &Self) -> usize {
        let (mut a, mut b) = (self.clone(), other.clone());
        while let Some((_, remainder)) = a.divide(&b) {
            (a, b) = (b, remainder);
        }
        a.degree()
    }

    fn divide(&self, divisor: &Self) -> Option<(Self, Self)> {
        let inverse = divisor.0.last()?.inverse();
        let mut rest = self.0.clone();
        let mut quotient = vec![Residue::ZERO; rest.len().saturating_sub(divisor.degree())];
        for (shift, factor) in quotient.iter_mut().enumerate().rev() {
            *factor = rest[shift + divisor.degree()] * inverse;
            rest[shift..].iter_mut().zip(&divisor.0).for_each(|(x, &y)| *x = *x - *factor * y);
        }
        Some((Self(quotient), Self::new(rest)))
    }
}
