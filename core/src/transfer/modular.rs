//! Polynomials in s at one point of the parameters, modulo a prime. They give the exact degree of a common factor.

use halfarrow_symbolic::{Arena, Expr, Probe, Residue};

/// Lowest power first; the last coefficient is not zero.
#[derive(Clone, Debug)]
pub(super) struct Image(Vec<Residue>);

impl Image {
    pub fn of(arena: &Arena, probe: &mut Probe, coefficients: &[Expr]) -> Self {
        Self(coefficients.iter().map(|&coefficient| probe.value(arena, coefficient)).collect()).trimmed()
    }

    fn trimmed(mut self) -> Self {
        while self.0.pop_if(|leading| leading.is_zero()).is_some() {}
        self
    }

    pub fn degree(&self) -> usize {
        self.0.len().saturating_sub(1)
    }

    /// The degree of the greatest common divisor, by Euclid's algorithm.
    pub fn common_roots(&self, other: &Self) -> usize {
        let (mut a, mut b) = (self.clone(), other.clone());
        while let Some(inverse) = b.0.last().map(|leading| leading.inverse()) {
            while let Some(shift) = a.0.len().checked_sub(b.0.len()) {
                let factor = a.0[a.degree()] * inverse;
                a.0[shift..].iter_mut().zip(&b.0).for_each(|(x, &y)| *x = *x - factor * y);
                a = a.trimmed();
            }
            (a, b) = (b, a);
        }
        a.degree()
    }
}
