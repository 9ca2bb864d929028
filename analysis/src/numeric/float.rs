//! Binary floating point of any length and range.

use halfarrow_symbolic::Rational;
use num_bigint::{BigInt, Sign};
use num_complex::Complex64;
use num_traits::ToPrimitive;
use num_traits::float::FloatCore;

use super::scalar::Scalar;

/// A result is cut to the greater of its operands' lengths.
#[derive(Clone, Debug)]
pub(crate) struct Float {
    mantissa: BigInt,
    exponent: i64,
    bits: u64,
}

impl Float {
    fn new(mut mantissa: BigInt, exponent: i64, bits: u64) -> Self {
        let excess = mantissa.bits().saturating_sub(bits);
        mantissa >>= excess;
        Self { mantissa, exponent: exponent + excess as i64, bits }
    }

    pub fn from_rational(value: &Rational, bits: u64) -> Self {
        if value.is_integer() {
            return Self::new(value.numer().clone(), 0, bits);
        }
        let shift = bits + value.denom().bits();
        Self::new((value.numer() << shift) / value.denom(), -(shift as i64), bits)
    }

    /// `value` is finite.
    pub fn from_f64(value: f64, bits: u64) -> Self {
        let (mantissa, exponent, sign) = value.integer_decode();
        Self::new(BigInt::from(mantissa as i64 * i64::from(sign)), exponent.into(), bits)
    }

    /// Times two to this power.
    pub fn shifted(mut self, power: i64) -> Self {
        self.exponent += power;
        self
    }

    pub fn rounded(&self) -> f64 {
        let (leading, exponent) = self.split();
        let exponent = exponent.clamp(-2000, 2000) as i32;
        leading * 2_f64.powi(exponent / 2) * 2_f64.powi(exponent - exponent / 2)
    }

    /// The natural logarithm, which is in range even where the number is not.
    pub fn logarithm(&self) -> Complex64 {
        let (leading, exponent) = self.split();
        Complex64::from(leading / 2_f64.powi(100)).ln() + (exponent + 100) as f64 * std::f64::consts::LN_2
    }

    /// The first hundred bits, and the power of two that they are to be multiplied by.
    fn split(&self) -> (f64, i64) {
        let excess = self.mantissa.bits() as i64 - 100;
        let leading = if excess > 0 { &self.mantissa >> excess } else { &self.mantissa << -excess };
        (leading.to_f64().unwrap_or_default(), self.exponent + excess)
    }

    fn combined(&self, other: &Self, operation: fn(&BigInt, &BigInt) -> BigInt) -> Self {
        let bits = self.bits.max(other.bits);
        let lead = self.size() - other.size();
        if other.is_zero() || lead > (bits + 2) as f64 {
            return Self { bits, ..self.clone() };
        }
        if self.is_zero() || -lead > (bits + 2) as f64 {
            return Self::new(operation(&BigInt::ZERO, &other.mantissa), other.exponent, bits);
        }
        match self.exponent - other.exponent {
            gap @ 0.. => Self::new(operation(&(&self.mantissa << gap), &other.mantissa), other.exponent, bits),
            gap => Self::new(operation(&self.mantissa, &(&other.mantissa << -gap)), self.exponent, bits),
        }
    }
}

impl Scalar for Float {
    fn zero() -> Self {
        Self { mantissa: BigInt::ZERO, exponent: 0, bits: 64 }
    }
    fn one() -> Self {
        Self { mantissa: 1.into(), exponent: 0, bits: 64 }
    }
    fn is_zero(&self) -> bool {
        self.mantissa.sign() == Sign::NoSign
    }
    fn plus(&self, other: &Self) -> Self {
        self.combined(other, |a, b| a + b)
    }
    fn minus(&self, other: &Self) -> Self {
        self.combined(other, |a, b| a - b)
    }
    fn times(&self, other: &Self) -> Self {
        Self::new(&self.mantissa * &other.mantissa, self.exponent + other.exponent, self.bits.max(other.bits))
    }
    /// Zero's is taken as zero.
    fn inverse(&self) -> Self {
        if self.is_zero() {
            return self.clone();
        }
        let shift = self.bits + self.mantissa.bits();
        Self::new((BigInt::from(1) << shift) / &self.mantissa, -self.exponent - shift as i64, self.bits)
    }
    fn size(&self) -> f64 {
        if self.is_zero() { f64::NEG_INFINITY } else { (self.exponent + self.mantissa.bits() as i64) as f64 }
    }
}
