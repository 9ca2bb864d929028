//! Lowest terms. A probe says what cancels; small results are then expanded, and large ones stay shared.

use halfarrow_symbolic::{Arena, Coefficients, Expr, Fraction, Polynomial, Probe, Simplifier, Substitution};
use num_bigint::BigInt;

use super::modular::Image;
use crate::linear::generic_probe;
use crate::system::System;

/// The most terms in any coefficient on the way to an expanded result.
const WORKING_TERMS: usize = 400;
/// The most terms in an expanded result, unless only expansion can cancel a factor cleanly.
const READABLE_TERMS: usize = 400;

#[derive(Clone, Debug)]
pub(super) struct Ratio {
    pub numerator: Coefficients,
    pub denominator: Coefficients,
}

pub(super) fn lowest_terms(arena: &mut Arena, system: &System, mut ratio: Ratio, s: Expr) -> Ratio {
    let probe = &mut generic_probe(arena, system);
    clean(arena, probe, &mut ratio.numerator);
    clean(arena, probe, &mut ratio.denominator);
    if ratio.numerator.is_empty() {
        return Ratio { numerator: vec![Expr::ZERO], denominator: vec![Expr::ONE] };
    }
    let pairs = ratio.numerator.iter().zip(&ratio.denominator);
    let at_origin = pairs.take_while(|&pair| pair == (&Expr::ZERO, &Expr::ZERO)).count();
    ratio.numerator.drain(..at_origin);
    ratio.denominator.drain(..at_origin);

    let common = Image::of(arena, probe, &ratio.numerator).common_roots(&Image::of(arena, probe, &ratio.denominator));
    let is_lowest = |found: &Ratio| found.denominator.len() + common <= ratio.denominator.len();
    if let Some(found) = expanded(arena, &ratio, s, common > 0).filter(is_lowest) {
        return found;
    }
    if common == 0 {
        return ratio;
    }
    // Derived parameters keep their names unless the cancellation depends on what they stand for.
    let defined = with_definitions(arena, system, &ratio);
    let is_new = defined.numerator != ratio.numerator || defined.denominator != ratio.denominator;
    let found = is_new.then(|| expanded(arena, &defined, s, true)).flatten().filter(is_lowest);
    found.unwrap_or_else(|| divided_out(arena, probe, ratio))
}

/// Makes each coefficient that is zero plainly so, and drops the leading ones.
fn clean(arena: &Arena, probe: &mut Probe, coefficients: &mut Coefficients) {
    coefficients.iter_mut().filter(|entry| probe.is_zero(arena, **entry)).for_each(|entry| *entry = Expr::ZERO);
    while coefficients.pop_if(|leading| *leading == Expr::ZERO).is_some() {}
}

/// Polynomial coefficients with no common factor, if there are few enough terms.
fn expanded(arena: &mut Arena, ratio: &Ratio, s: Expr, shares_roots: bool) -> Option<Ratio> {
    let mut simplifier = Simplifier::with_budget(WORKING_TERMS);
    // The middle coefficient is the longest, so a large result fails at once.
    simplifier.fraction(arena, ratio.denominator[ratio.denominator.len() / 2])?;
    let all = ratio.numerator.iter().chain(&ratio.denominator);
    let fractions: Vec<Fraction> =
        all.map(|&entry| simplifier.fraction(arena, entry).cloned()).collect::<Option<_>>()?;
    let multiple =
        fractions.iter().map(Fraction::denominator).try_fold(Polynomial::constant(1), |multiple, next| {
            Some(&multiple * &next.divide(&multiple.gcd(next)?)?).filter(|grown| grown.term_count() <= WORKING_TERMS)
        })?;
    let cleared = fractions.iter().map(|part| Some(part.numerator() * &multiple.divide(part.denominator())?));
    let mut top: Vec<Polynomial> = cleared.collect::<Option<_>>()?;
    let content = Polynomial::gcd_of(&top)?;
    top = top.iter().map(|coefficient| coefficient.divide(&content)).collect::<Option<_>>()?;
    if !shares_roots && top.iter().map(Polynomial::term_count).sum::<usize>() > READABLE_TERMS {
        return None;
    }
    let bottom = top.split_off(ratio.numerator.len());
    let [mut top, mut bottom] = [top, bottom].map(|side| {
        side.iter()
            .zip(0..)
            .fold(Polynomial::default(), |sum, (part, power)| &sum + &(part * &Polynomial::atom(s, power)))
    });
    if shares_roots {
        let reduced = Fraction::new(&top, &bottom)?;
        (top, bottom) = (reduced.numerator().clone(), reduced.denominator().clone());
    }
    if top.is_zero() {
        return Some(Ratio { numerator: vec![Expr::ZERO], denominator: vec![Expr::ONE] });
    }
    let (top, bottom) = (top.coefficients(s), bottom.coefficients(s));
    let scale = Polynomial::constant(leading_scale(arena, bottom.last()?));
    let mut written = |side: &[Polynomial]| -> Option<Coefficients> {
        side.iter().map(|coefficient| Some(Fraction::new(coefficient, &scale)?.to_expr(arena))).collect()
    };
    Some(Ratio { numerator: written(&top)?, denominator: written(&bottom)? })
}

/// What to divide by, so that the denominator leads with a plus and the decimals that were cleared are decimals again.
fn leading_scale(arena: &mut Arena, leading: &Polynomial) -> BigInt {
    let written = leading.to_expr(arena);
    let number = arena.as_number(arena.split_term(&written).0).map(|number| number.to_integer()).unwrap_or_default();
    let mut scale = BigInt::from(1);
    while number != BigInt::ZERO && &number % (&scale * 10) == BigInt::ZERO {
        scale *= 10;
    }
    if leading.reads_negative(arena) { -scale } else { scale }
}

fn with_definitions(arena: &mut Arena, system: &System, ratio: &Ratio) -> Ratio {
    let mut definitions = Substitution::default();
    for parameter in system.parameters.iter().filter(|parameter| !parameter.is_plain) {
        if let Some(definition) = parameter.value {
            let value = definitions.apply(arena, definition);
            definitions.insert(arena, parameter.symbol, value);
        }
    }
    let mut apply = |side: &[Expr]| side.iter().map(|&coefficient| definitions.apply(arena, coefficient)).collect();
    Ratio { numerator: apply(&ratio.numerator), denominator: apply(&ratio.denominator) }
}

/// Euclid's algorithm on shared coefficients, with the probe to say where each remainder ends.
fn divided_out(arena: &mut Arena, probe: &mut Probe, ratio: Ratio) -> Ratio {
    let (mut common, mut next) = (ratio.denominator.clone(), ratio.numerator.clone());
    while !next.is_empty() {
        let mut remainder = divide(arena, &common, &next).1;
        clean(arena, probe, &mut remainder);
        (common, next) = (next, remainder);
    }
    let [numerator, denominator] = [ratio.numerator, ratio.denominator].map(|side| {
        let mut quotient = divide(arena, &side, &common).0;
        clean(arena, probe, &mut quotient);
        quotient
    });
    Ratio { numerator, denominator }
}

/// The quotient and the remainder.
fn divide(arena: &mut Arena, dividend: &[Expr], divisor: &[Expr]) -> (Coefficients, Coefficients) {
    let degree = divisor.len() - 1;
    let mut remainder = dividend.to_vec();
    let mut quotient = vec![Expr::ZERO; dividend.len().saturating_sub(degree)];
    for shift in (0..quotient.len()).rev() {
        quotient[shift] = arena.div(remainder[shift + degree], divisor[degree]);
        for (entry, &other) in remainder[shift..].iter_mut().zip(&divisor[..degree]) {
            let taken = arena.product(&[Expr::MINUS_ONE, quotient[shift], other]);
            *entry = arena.add(*entry, taken);
        }
    }
    remainder.truncate(degree);
    (quotient, remainder)
}
