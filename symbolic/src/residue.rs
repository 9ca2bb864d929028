//! Arithmetic modulo the prime 2⁶¹ − 1.

use std::ops::{Add, Div, Mul, Neg, Sub};

use num_bigint::BigInt;
use num_integer::Integer;

use crate::Rational;

pub(crate) const PRIME: u64 = (1 << 61) - 1;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Residue(u64);

impl Residue {
    pub const ZERO: Self = Self(0);
    pub const ONE: Self = Self(1);

    pub fn new(value: u64) -> Self {
        Self(value % PRIME)
    }

    pub fn of_rational(value: &Rational) -> Self {
        let reduce = |whole: &BigInt| Self(u64::try_from(whole.mod_floor(&PRIME.into())).unwrap_or_default());
        reduce(value.numer()) / reduce(value.denom())
    }

    /// A pseudorandom residue that depends only on `self` and `salt` (SplitMix64's finaliser).
    pub fn scramble(self, salt: u64) -> Self {
        let mut bits = self.0.wrapping_add(salt.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15));
        bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        Self::new(bits ^ (bits >> 31))
    }

    pub fn value(self) -> u64 {
        self.0
    }

    pub fn is_zero(self) -> bool {
        self.0 == 0
    }

    /// Zero's inverse is taken as zero.
    pub fn inverse(self) -> Self {
        if self.0 <= 1 || self.0 == PRIME - 1 { self } else { self.pow(PRIME as i64 - 2) }
    }

    pub fn pow(self, exponent: i64) -> Self {
        let mut base = if exponent < 0 { self.inverse() } else { self };
        let mut result = Self::ONE;
        let mut bits = exponent.unsigned_abs();
        while bits != 0 {
            if bits & 1 == 1 {
                result = result * base;
            }
            base = base * base;
            bits >>= 1;
        }
        result
    }

    fn wrapped(value: u64) -> Self {
        Self(if value >= PRIME { value - PRIME } else { value })
    }
}

impl Add for Residue {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        Self::wrapped(self.0 + other.0)
    }
}

impl Sub for Residue {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        Self::wrapped(self.0 + PRIME - other.0)
    }
}

impl Neg for Residue {
    type Output = Self;
    fn neg(self) -> Self {
        Self::ZERO - self
    }
}

impl Mul for Residue {
    type Output = Self;
    fn mul(self, other: Self) -> Self {
        let wide = u128::from(self.0) * u128::from(other.0);
        Self::wrapped((wide as u64 & PRIME) + (wide >> 61) as u64)
    }
}

impl Div for Residue {
    type Output = Self;
    fn div(self, other: Self) -> Self {
        Self::mul(self, other.inverse())
    }
}
