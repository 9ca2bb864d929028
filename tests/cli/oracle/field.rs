//! Arithmetic, polynomials and linear systems modulo a prime.

use std::ops::{Add, Div, Mul, Neg, Sub};

const PRIME: u64 = (1 << 62) - 57;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Field(u64);

impl Field {
    pub const ZERO: Self = Self(0);
    pub const ONE: Self = Self(1);

    pub fn new(value: u64) -> Self {
        Self(value % PRIME)
    }

    /// The exponent is read as a small integer of either sign.
    pub fn pow(self, exponent: Self) -> Self {
        if exponent.0 > PRIME / 2 { Self::ONE / self.raised(PRIME - exponent.0) } else { self.raised(exponent.0) }
    }

    fn raised(self, exponent: u64) -> Self {
        let bits = (0..u64::BITS - exponent.leading_zeros()).rev();
        bits.fold(Self::ONE, |power, bit| if exponent >> bit & 1 == 1 { power * power * self } else { power * power })
    }
}

macro_rules! operators {
    ($($name:ident $method:ident |$a:ident, $b:ident| $result:expr;)*) => {$(
        impl $name for Field {
            type Output = Self;
            fn $method(self, $b: Self) -> Self {
                let $a = self;
                $result
            }
        }
    )*};
}

operators! {
    Add add |a, b| Field::new(a.0 + b.0);
    Sub sub |a, b| Field::new(a.0 + PRIME - b.0);
    Mul mul |a, b| product(a, b);
    Div div |a, b| product(a, inverse(b));
}

impl Neg for Field {
    type Output = Self;
    fn neg(self) -> Self {
        Self::new(PRIME - self.0)
    }
}

fn product(a: Field, b: Field) -> Field {
    Field((u128::from(a.0) * u128::from(b.0) % u128::from(PRIME)) as u64)
}

fn inverse(value: Field) -> Field {
    assert_ne!(value, Field::ZERO, "division by zero");
    value.raised(PRIME - 2)
}

/// SplitMix64, written out so that a seed gives the same graph for ever.
pub struct Random(pub u64);

impl Random {
    pub fn field(&mut self) -> Field {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        Field::new(mixed ^ (mixed >> 31))
    }

    pub fn below(&mut self, bound: usize) -> usize {
        (self.field().0 % bound as u64) as usize
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())].clone()
    }

    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for last in 1..items.len() {
            items.swap(last, self.below(last + 1));
        }
    }
}

/// The highest power comes first.
pub fn polynomial_at(coefficients: &[Field], point: Field) -> Field {
    coefficients.iter().fold(Field::ZERO, |sum, &coefficient| sum * point + coefficient)
}

/// The degree of the greatest common divisor, by Euclid's method. `b` has no leading zero.
pub fn common_degree(a: &[Field], b: &[Field]) -> usize {
    let mut rest = a.to_vec();
    while !rest.is_empty() && (rest.len() >= b.len() || rest[0] == Field::ZERO) {
        let multiple = rest[0] / b[0];
        rest.iter_mut().zip(b).for_each(|(entry, &other)| *entry = *entry - multiple * other);
        rest.remove(0);
    }
    if rest.is_empty() { b.len() - 1 } else { common_degree(b, &rest) }
}

/// The determinant and solution of a square system whose rows end in their right-hand sides, if it is regular.
pub fn solve(mut rows: Vec<Vec<Field>>) -> Option<(Field, Vec<Field>)> {
    let size = rows.len();
    let mut determinant = Field::ONE;
    for column in 0..size {
        let found = (column..size).find(|&row| rows[row][column] != Field::ZERO)?;
        rows.swap(column, found);
        let pivot = rows[column][column];
        determinant = determinant * if found == column { pivot } else { -pivot };
        let scale = inverse(pivot);
        let entries = std::mem::take(&mut rows[column]);
        let sparse: Vec<_> = entries.into_iter().enumerate().filter(|entry| entry.1 != Field::ZERO).collect();
        rows[column] = vec![Field::ZERO; size + 1];
        for (index, row) in rows.iter_mut().enumerate().filter(|(index, row)| *index == column || row[column].0 != 0) {
            let multiple = if index == column { scale } else { -row[column] * scale };
            sparse.iter().for_each(|&(at, entry)| row[at] = row[at] + multiple * entry);
        }
    }
    Some((determinant, rows.iter().map(|row| row[size]).collect()))
}
