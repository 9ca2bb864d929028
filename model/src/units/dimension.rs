//! Physical dimensions.

use std::ops::{Div, Mul};

/// The powers of kg, m, s, A, K, mol and cd. They are real numbers, since laws such as `f^1.852` have any exponent.
#[derive(Clone, Copy, Debug, Default)]
pub struct Dimension(pub [f64; 7]);

/// Powers that differ by less than this differ only by rounding.
pub const ROUNDING: f64 = 1e-9;

impl Dimension {
    pub const NONE: Self = Self([0.0; 7]);

    /// From the powers of kg, m, s, A, K and mol.
    pub const fn of(powers: [i8; 6]) -> Self {
        let mut all = [0.0; 7];
        let mut base = 0;
        while base < 6 {
            all[base] = powers[base] as f64;
            base += 1;
        }
        Self(all)
    }

    pub fn pow(self, exponent: f64) -> Self {
        Self(self.0.map(|power| power * exponent))
    }
}

impl PartialEq for Dimension {
    fn eq(&self, other: &Self) -> bool {
        self.0.iter().zip(&other.0).all(|(a, b)| (a - b).abs() < ROUNDING)
    }
}

impl Mul for Dimension {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        Self(std::array::from_fn(|base| self.0[base] + other.0[base]))
    }
}

impl Div for Dimension {
    type Output = Self;

    fn div(self, other: Self) -> Self {
        Self(std::array::from_fn(|base| self.0[base] - other.0[base]))
    }
}

pub const KILOGRAM: Dimension = Dimension::of([1, 0, 0, 0, 0, 0]);
pub const METRE: Dimension = Dimension::of([0, 1, 0, 0, 0, 0]);
pub const SECOND: Dimension = Dimension::of([0, 0, 1, 0, 0, 0]);
pub const AMPERE: Dimension = Dimension::of([0, 0, 0, 1, 0, 0]);
pub const KELVIN: Dimension = Dimension::of([0, 0, 0, 0, 1, 0]);
pub const MOLE: Dimension = Dimension::of([0, 0, 0, 0, 0, 1]);
pub const CANDELA: Dimension = Dimension([0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0]);
pub const HERTZ: Dimension = Dimension::of([0, 0, -1, 0, 0, 0]);
pub const NEWTON: Dimension = Dimension::of([1, 1, -2, 0, 0, 0]);
pub const PASCAL: Dimension = Dimension::of([1, -1, -2, 0, 0, 0]);
pub const JOULE: Dimension = Dimension::of([1, 2, -2, 0, 0, 0]);
pub const WATT: Dimension = Dimension::of([1, 2, -3, 0, 0, 0]);
pub const COULOMB: Dimension = Dimension::of([0, 0, 1, 1, 0, 0]);
pub const VOLT: Dimension = Dimension::of([1, 2, -3, -1, 0, 0]);
pub const OHM: Dimension = Dimension::of([1, 2, -3, -2, 0, 0]);
pub const SIEMENS: Dimension = Dimension::of([-1, -2, 3, 2, 0, 0]);
pub const FARAD: Dimension = Dimension::of([-1, -2, 4, 2, 0, 0]);
pub const HENRY: Dimension = Dimension::of([1, 2, -2, -2, 0, 0]);
pub const WEBER: Dimension = Dimension::of([1, 2, -2, -1, 0, 0]);
pub const TESLA: Dimension = Dimension::of([1, 0, -2, -1, 0, 0]);
pub const VOLUME: Dimension = Dimension::of([0, 3, 0, 0, 0, 0]);
pub const SPEED: Dimension = Dimension::of([0, 1, -1, 0, 0, 0]);
pub const VOLUME_FLOW: Dimension = Dimension::of([0, 3, -1, 0, 0, 0]);
