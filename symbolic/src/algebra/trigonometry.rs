//! The identities that simplify the inertias of linkages: sin² + cos² = 1, and the formulas for sums of angles.

use super::{Fraction, Polynomial};
use crate::{Arena, Expr, Function, Node};

/// The highest power that is rewritten.
const MAX_DEGREE: u32 = 8;
const MAX_ANGLES: usize = 6;

pub(super) fn shorten(arena: &mut Arena, fraction: Fraction) -> Option<Fraction> {
    match (shortest(arena, &fraction.numerator), shortest(arena, &fraction.denominator)) {
        (None, None) => Some(fraction),
        (top, bottom) => Fraction::new(&top.unwrap_or(fraction.numerator), &bottom.unwrap_or(fraction.denominator)),
    }
}

/// A form with fewer terms, if taking the squares out of one sine or cosine at a time finds one.
fn shortest(arena: &mut Arena, polynomial: &Polynomial) -> Option<Polynomial> {
    let is_square = |&(atom, exponent): &(Expr, u32)| {
        exponent > 1 && matches!(arena.node(atom), Node::Call(Function::Sin | Function::Cos, _))
    };
    let mut squared: Vec<(Expr, u32)> = polynomial.powers().filter(is_square).collect();
    if squared.iter().any(|&(_, exponent)| exponent > MAX_DEGREE) {
        return None;
    }
    squared.sort_unstable();
    squared.dedup_by_key(|&mut (atom, _)| atom);
    let pairs: Vec<(Expr, Expr)> = squared.into_iter().map(|(atom, _)| (atom, partner(arena, atom))).collect();
    let mut best: Option<Polynomial> = None;
    loop {
        let current = best.as_ref().unwrap_or(polynomial);
        let candidates = pairs.iter().map(|&(atom, partner)| without_squares(current, atom, partner));
        match candidates.min_by_key(Polynomial::term_count) {
            Some(shorter) if shorter.term_count() < current.term_count() => best = Some(shorter),
            _ => return best,
        }
    }
}

/// With `cos(a - b)` for `cos(a)*cos(b) + sin(a)*sin(b)`, and the like, wherever that saves terms.
pub(super) fn with_joined_angles(arena: &mut Arena, polynomial: Polynomial) -> Polynomial {
    let cosines = cosines_in(arena, &polynomial);
    let mut forms = Vec::new();
    if let &[a, b] = &cosines[..]
        && polynomial.powers().all(|(_, exponent)| exponent <= MAX_DEGREE)
    {
        forms.extend([[a, b], [b, a]].map(|pair| in_difference(arena, &polynomial, pair)));
    }
    let forms = std::iter::once(polynomial).chain(forms).map(|form| with_joined_products(arena, form));
    forms.min_by_key(Polynomial::term_count).unwrap_or_default()
}

fn cosines_in(arena: &mut Arena, polynomial: &Polynomial) -> Vec<Expr> {
    let mut cosines = Vec::from_iter(polynomial.atoms().into_iter().filter_map(|atom| match arena.node(atom) {
        Node::Call(Function::Cos, _) => Some(atom),
        Node::Call(Function::Sin, _) => Some(partner(arena, atom)),
        _ => None,
    }));
    cosines.sort_by_key(|&cosine| arena.node(cosine).operands()[0]);
    cosines.dedup();
    cosines.truncate(MAX_ANGLES);
    cosines
}

/// Substitutes a = b + (a − b). An expression that does not change when both angles turn together then contains only
/// the difference.
fn in_difference(arena: &mut Arena, polynomial: &Polynomial, [cos_a, cos_b]: [Expr; 2]) -> Polynomial {
    let [a, b] = [cos_a, cos_b].map(|cosine| arena.node(cosine).operands()[0]);
    let difference = arena.sub(a.min(b), a.max(b));
    let cos_d = arena.call(Function::Cos, &[difference]);
    let [sin_a, sin_b, sin_d] = [cos_a, cos_b, cos_d].map(|cosine| partner(arena, cosine));
    let [cb, sb, cd, sd] = [cos_b, sin_b, cos_d, sin_d].map(|atom| Polynomial::atom(atom, 1));
    let sd = if a < b { sd } else { -sd };
    let mut result = polynomial.clone();
    for (atom, value) in [(cos_a, &(&cb * &cd) - &(&sb * &sd)), (sin_a, &(&sb * &cd) + &(&cb * &sd))] {
        result =
            result.coefficients(atom).iter().rev().fold(Polynomial::default(), |sum, next| &(&sum * &value) + next);
    }
    let result = without_squares(&without_squares(&result, sin_b, cos_b), sin_d, cos_d);
    shortest(arena, &result).unwrap_or(result)
}

fn with_joined_products(arena: &mut Arena, mut polynomial: Polynomial) -> Polynomial {
    let cosines = cosines_in(arena, &polynomial);
    let pairs = cosines.iter().enumerate().flat_map(|(place, &a)| cosines[place + 1..].iter().map(move |&b| [a, b]));
    for [cos_a, cos_b] in pairs {
        let [sin_a, sin_b] = [cos_a, cos_b].map(|x| partner(arena, x));
        let [a, b] = [cos_a, cos_b].map(|x| arena.node(x).operands()[0]);
        let product = |x, y| &Polynomial::atom(x, 1) * &Polynomial::atom(y, 1);
        for (angle, sign) in [(arena.sub(a, b), -1), (arena.add(a, b), 1)] {
            for (function, first, second, sign) in [
                (Function::Cos, [cos_a, cos_b], [sin_a, sin_b], -sign),
                (Function::Sin, [sin_a, cos_b], [cos_a, sin_b], sign),
            ] {
                let linear = |polynomial: &Polynomial, atom| {
                    polynomial.coefficients(atom).into_iter().nth(1).unwrap_or_default()
                };
                let scale = linear(&linear(&polynomial, first[0]), first[1]);
                let joined = arena.call(function, &[angle]);
                let written_out =
                    &product(first[0], first[1]) + &(&Polynomial::constant(sign) * &product(second[0], second[1]));
                let shorter = &polynomial + &(&scale * &(&Polynomial::atom(joined, 1) - &written_out));
                if shorter.term_count() < polynomial.term_count() {
                    polynomial = shorter;
                }
            }
        }
    }
    polynomial
}

fn partner(arena: &mut Arena, atom: Expr) -> Expr {
    let angle = arena.node(atom).operands()[0];
    let is_sine = matches!(arena.node(atom), Node::Call(Function::Sin, _));
    arena.call(if is_sine { Function::Cos } else { Function::Sin }, &[angle])
}

fn without_squares(polynomial: &Polynomial, atom: Expr, partner: Expr) -> Polynomial {
    let square = &Polynomial::constant(1) - &Polynomial::atom(partner, 2);
    polynomial.coefficients(atom).chunks(2).rev().fold(Polynomial::default(), |higher, pair| {
        let odd = pair.get(1).map(|odd| odd * &Polynomial::atom(atom, 1)).unwrap_or_default();
        &(&(&higher * &square) + &pair[0]) + &odd
    })
}
