//! The kinds of number that the same eliminations run on.

use halfarrow_symbolic::interrupt::checkpoint;
use halfarrow_symbolic::{Rational, Residue};
use num_complex::Complex64;

use super::float::Float;

pub(crate) trait Scalar: Clone {
    fn zero() -> Self;
    fn one() -> Self;
    fn is_zero(&self) -> bool;
    fn plus(&self, other: &Self) -> Self;
    fn minus(&self, other: &Self) -> Self;
    fn times(&self, other: &Self) -> Self;
    fn inverse(&self) -> Self;
    /// The magnitude's logarithm to base 2, roughly: enough to choose a pivot.
    fn size(&self) -> f64;

    fn negated(&self) -> Self {
        Self::zero().minus(self)
    }
}

macro_rules! by_operators {
    ($kind:ty, $zero:expr, $one:expr, $size:expr) => {
        impl Scalar for $kind {
            fn zero() -> Self {
                $zero
            }
            fn one() -> Self {
                $one
            }
            fn is_zero(&self) -> bool {
                *self == $zero
            }
            fn plus(&self, other: &Self) -> Self {
                *self + *other
            }
            fn minus(&self, other: &Self) -> Self {
                *self - *other
            }
            fn times(&self, other: &Self) -> Self {
                *self * *other
            }
            fn inverse(&self) -> Self {
                $one / *self
            }
            fn size(&self) -> f64 {
                $size(*self)
            }
        }
    };
}

by_operators!(Residue, Residue::ZERO, Residue::ONE, |_| 0.0);
by_operators!(f64, 0.0, 1.0, |value: f64| value.abs().log2());
by_operators!(Complex64, Complex64::ZERO, Complex64::ONE, |value: Complex64| value.l1_norm().log2());

/// A long float beside the exact value's residue. The residue says when it is zero, so an exact algorithm takes the
/// same branches as it would on fractions, at a fixed cost for each operation.
#[derive(Clone, Debug)]
pub(crate) struct Tracked {
    pub float: Float,
    residue: Residue,
}

impl Tracked {
    pub fn new(value: &Rational, bits: u64) -> Self {
        Self { float: Float::from_rational(value, bits), residue: Residue::of_rational(value) }
    }

    fn unless_zero(residue: Residue, float: impl FnOnce() -> Float) -> Self {
        Self { float: if residue.is_zero() { Float::zero() } else { float() }, residue }
    }
}

impl Scalar for Tracked {
    fn zero() -> Self {
        Self { float: Float::zero(), residue: Residue::ZERO }
    }
    fn one() -> Self {
        Self { float: Float::one(), residue: Residue::ONE }
    }
    fn is_zero(&self) -> bool {
        self.residue.is_zero()
    }
    fn plus(&self, other: &Self) -> Self {
        Self::unless_zero(self.residue + other.residue, || self.float.plus(&other.float))
    }
    fn minus(&self, other: &Self) -> Self {
        Self::unless_zero(self.residue - other.residue, || self.float.minus(&other.float))
    }
    fn times(&self, other: &Self) -> Self {
        Self::unless_zero(self.residue * other.residue, || self.float.times(&other.float))
    }
    fn inverse(&self) -> Self {
        Self { float: self.float.inverse(), residue: self.residue.inverse() }
    }
    fn size(&self) -> f64 {
        self.float.size()
    }
}

/// A complex number of long floats.
#[derive(Clone, Debug)]
pub(crate) struct Phasor {
    pub re: Float,
    pub im: Float,
}

impl Phasor {
    pub fn new(value: Complex64, bits: u64) -> Self {
        Self { re: Float::from_f64(value.re, bits), im: Float::from_f64(value.im, bits) }
    }

    pub fn real(re: Float) -> Self {
        Self { re, im: Float::zero() }
    }

    pub fn rounded(&self) -> Complex64 {
        Complex64::new(self.re.rounded(), self.im.rounded())
    }
}

impl Scalar for Phasor {
    fn zero() -> Self {
        Self::real(Float::zero())
    }
    fn one() -> Self {
        Self::real(Float::one())
    }
    fn is_zero(&self) -> bool {
        self.re.is_zero() && self.im.is_zero()
    }
    fn plus(&self, other: &Self) -> Self {
        Self { re: self.re.plus(&other.re), im: self.im.plus(&other.im) }
    }
    fn minus(&self, other: &Self) -> Self {
        Self { re: self.re.minus(&other.re), im: self.im.minus(&other.im) }
    }
    fn times(&self, other: &Self) -> Self {
        let re = self.re.times(&other.re).minus(&self.im.times(&other.im));
        Self { re, im: self.re.times(&other.im).plus(&self.im.times(&other.re)) }
    }
    fn inverse(&self) -> Self {
        let scale = self.re.times(&self.re).plus(&self.im.times(&self.im)).inverse();
        Self { re: self.re.times(&scale), im: self.im.times(&scale).negated() }
    }
    fn size(&self) -> f64 {
        self.re.size().max(self.im.size())
    }
}

/// What is left of a limit on arithmetic with long floats, in products of two machine words.
pub(crate) struct Effort {
    left: f64,
    /// The length of the numbers in use.
    pub bits: u64,
}

impl Effort {
    /// Some seconds' worth.
    pub fn new(bits: u64) -> Self {
        Self { left: 1e10, bits }
    }

    pub fn unlimited() -> Self {
        Self { left: f64::INFINITY, bits: 0 }
    }

    /// Pays for so many products and sums. `None` once the limit is passed.
    pub fn spend(&mut self, operations: usize) -> Option<()> {
        checkpoint(operations);
        self.left -= operations as f64 * (200.0 + (self.bits as f64 / 64.0).powi(2));
        (self.left >= 0.0).then_some(())
    }
}
