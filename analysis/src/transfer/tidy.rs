//! Where the signs and numbers of a result stand. Nothing here changes a value.

use halfarrow_symbolic::{Arena, Expr, Polynomial};
use num_bigint::BigInt;
use num_traits::{One, Signed, Zero};

use super::Ratio;
use super::workspace::Workspace;
use crate::linear::Values;

impl Workspace<'_> {
    /// With no minus to lead the denominator.
    pub(super) fn led_by_plus(&mut self, mut ratio: Ratio) -> Ratio {
        let leading = ratio.denominator[ratio.denominator.len() - 1];
        if self.signs.of(self.arena, leading).map_or(self.arena.has_minus(leading), |sign| sign.is_negative) {
            ratio.numerator.iter_mut().chain(&mut ratio.denominator).for_each(|x| *x = self.arena.neg(*x));
        }
        ratio
    }

    /// `(1 - d)^2` for `(d - 1)^2`, and `R*(1 - d)` for `-R*(d - 1)`, where d is below 1.
    pub(super) fn turn_differences(&mut self, ratio: &mut Ratio) {
        let mut values = None;
        for coefficient in ratio.numerator.iter_mut().chain(&mut ratio.denominator) {
            let (mut number, mut powers) = powers_of(self.arena, *coefficient);
            let mut has_turned = false;
            for (base, power) in &mut powers {
                let is_odd = *power % 2 != 0;
                if (!is_odd || self.arena.has_minus(number))
                    && is_difference(self.arena, *base)
                    && values.get_or_insert_with(|| Values::new(self.arena, self.system)).number(self.arena, *base)
                        < 0.0
                {
                    (*base, has_turned) = (divided(self.arena, *base, Expr::MINUS_ONE), true);
                    number = if is_odd { self.arena.neg(number) } else { number };
                }
            }
            if has_turned {
                *coefficient = multiplied(self.arena, number, &powers);
            }
        }
    }

    /// A product whose differences are positive at the model's values, unless that costs a minus in front.
    /// Where numbers were put in, each sum has a term with no number, in place of the integers that cleared fractions.
    pub(super) fn tidied(&mut self, product: Expr, values: &mut Values) -> Expr {
        let arena = &mut *self.arena;
        let (first, mut powers) = powers_of(arena, product);
        let mut number = first;
        let mut spare = None;
        for (place, (base, power)) in powers.iter_mut().enumerate() {
            let &[_, .., last] = arena.terms_of(base) else { continue };
            let mut scale = if self.system.has_numbers() { arena.split_term(&last).0 } else { Expr::ONE };
            let value = if is_difference(arena, *base) { values.number(arena, *base) } else { 1.0 };
            if arena.has_minus(scale) != (value < 0.0) {
                scale = arena.neg(scale);
            }
            if *power % 2 != 0 && (value.is_nan() || (value < 0.0 && !arena.has_minus(first))) {
                spare = Some(place);
            }
            *base = divided(arena, *base, scale);
            let scale = arena.powi(scale, *power);
            number = arena.mul(number, scale);
        }
        if let Some(place) = spare.filter(|_| arena.has_minus(number)) {
            (powers[place].0, number) = (divided(arena, powers[place].0, Expr::MINUS_ONE), arena.neg(number));
        }
        multiplied(arena, number, &powers)
    }
}

/// A term's number, and its factors with their whole exponents.
fn powers_of(arena: &Arena, term: Expr) -> (Expr, Vec<(Expr, i64)>) {
    let (number, factors) = arena.split_term(&term);
    let power = |&factor: &Expr| {
        let (base, exponent) = arena.split_factor(factor);
        arena.as_integer(exponent).map_or((factor, 1), |whole| (base, whole))
    };
    (number, factors.iter().map(power).collect())
}

fn multiplied(arena: &mut Arena, number: Expr, powers: &[(Expr, i64)]) -> Expr {
    if let &[(sum, 1)] = powers
        && arena.terms_of(&sum).len() > 1
        && arena.as_number(number).is_some_and(|number| number.denom().bits() > 3)
    {
        let inverse = arena.powi(number, -1);
        return divided(arena, sum, inverse);
    }
    let factors = Vec::from_iter(powers.iter().map(|&(base, power)| arena.powi(base, power)).chain([number]));
    arena.product(&factors)
}

fn is_difference(arena: &Arena, expr: Expr) -> bool {
    let terms = arena.terms_of(&expr);
    (1..terms.len()).contains(&terms.iter().filter(|&&term| arena.has_minus(term)).count())
}

/// Term by term.
fn divided(arena: &mut Arena, sum: Expr, number: Expr) -> Expr {
    let terms = arena.terms_of(&sum).to_vec();
    let terms = Vec::from_iter(terms.into_iter().map(|term| arena.div(term, number)));
    arena.sum(&terms)
}

/// What to divide all `coefficients` by, so that the decimals that were cleared are decimals again. It is the leading
/// one's power of ten, or all its twos and fives if that frees more terms of a number: 9.8 is cleared by 5.
pub(super) fn decimal_scale(arena: &mut Arena, coefficients: &[Polynomial]) -> BigInt {
    let written = coefficients.last().map_or(Expr::ONE, |leading| leading.to_expr(arena));
    let size =
        |arena: &Arena, term: &Expr| arena.as_number(arena.split_term(term).0).map(|number| number.to_integer().abs());
    let whole = decimal_part(&size(arena, &written).unwrap_or_default());
    let mut tens = BigInt::one();
    while (&whole % (&tens * 10u8)).is_zero() {
        tens *= 10;
    }
    if whole == tens {
        return tens;
    }
    let sums = Vec::from_iter(coefficients.iter().map(|coefficient| coefficient.expanded(arena, &BigInt::one())));
    let sizes = Vec::from_iter(sums.iter().flat_map(|sum| arena.terms_of(sum)).filter_map(|term| size(arena, term)));
    let freed = |scale: &BigInt| sizes.iter().filter(|&size| size == scale).count();
    // Textbooks do write `2*T*s` and `5*s + 1`, so those go only for a clear gain.
    let is_decimal = (&whole % 5u8).is_zero() && arena.as_number(written).is_none();
    if freed(&whole) > freed(&tens) * if is_decimal { 1 } else { 2 } { whole } else { tens }
}

/// The product of a number's twos and fives.
pub(super) fn decimal_part(number: &BigInt) -> BigInt {
    let mut part = BigInt::one();
    for prime in [2u8, 5] {
        while !number.is_zero() && (number % (&part * prime)).is_zero() {
            part *= prime;
        }
    }
    part
}
