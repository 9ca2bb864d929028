//! Transfer functions of many states and few symbols. They are found modulo primes on a grid of values, and put
//! together by interpolation and the Chinese remainder theorem, so that no large expression is ever built.

use num_bigint::BigInt;
use polycore::crt::{garner, residue, symmetric};
use polycore::modp::{Primes, add, mul, pow};
use polycore::modp_echelon::invert;

use super::polynomial::Monomial;
use super::{Fraction, Polynomial, Simplifier};
use crate::krylov::{dot, modular_ratio};
use crate::{Arena, Expr, MAX_DIGITS, Residue, SparseRow};

/// One multiplication of expressions takes as long as this many multiplications of machine words.
const WORDS_PER_NODE: f64 = 8000.0;
const MAX_POINTS: usize = 4096;
const MAX_DEGREE: u32 = 200;
const ENTRY_TERMS: usize = 400;

/// A column of `[A b; c d]`: a common denominator, and the numerators by row. The powers of `d` are rows of their own.
struct Column {
    denominator: Polynomial,
    entries: Vec<(usize, Polynomial)>,
}

/// The coefficients of `c·(sI − A)⁻¹·b + d(s)` in lowest terms, expanded, lowest power first. They may all share a
/// factor. `None` if the work would pass `budget` multiplications of expressions.
pub fn interpolated_ratio(
    arena: &mut Arena,
    a: &[SparseRow],
    [b, c, d]: [&[Expr]; 3],
    budget: usize,
) -> Option<[Vec<Polynomial>; 2]> {
    let order = a.len();
    let mut columns = vec![Vec::new(); order + 1];
    a.iter().enumerate().for_each(|(i, row)| row.iter().for_each(|&(j, entry)| columns[j].push((i, entry))));
    c.iter().zip(&mut columns).for_each(|(&entry, column)| column.push((order, entry)));
    columns[order] = b.iter().chain(d).copied().enumerate().collect();
    let mut simplifier = Simplifier::with_budget(ENTRY_TERMS);
    let columns: Vec<Column> =
        columns.iter().map(|column| Column::new(arena, &mut simplifier, column)).collect::<Option<_>>()?;

    let mut atoms = Vec::from_iter(columns.iter().flat_map(Column::parts).flat_map(Polynomial::atoms));
    atoms.sort_unstable();
    atoms.dedup();
    let degree = |atom| columns.iter().map(|column| column.degree(atom)).sum::<u32>();
    let axes: Vec<(Expr, usize)> = (atoms.into_iter().take(MAX_POINTS.ilog2() as usize + 1))
        .map(|atom| Some((atom, Some(degree(atom)).filter(|&degree| degree <= MAX_DEGREE)? as usize + 1)))
        .collect::<Option<_>>()?;
    let points = axes.iter().try_fold(1, |points, axis| Some(points * axis.1).filter(|&all| all <= MAX_POINTS))?;
    let entries: usize = columns.iter().map(|column| column.entries.len()).sum();
    let per_prime = points as f64 * (2 * order * (entries + 2 * order)) as f64;
    let affordable = budget as f64 * WORDS_PER_NODE / per_prime;
    // Estimate how many primes the coefficients need, so that a job that is too large is refused at once.
    if columns.iter().map(Column::bits).sum::<f64>() / 62.0 > affordable {
        return None;
    }

    let mut whole = Vec::new();
    let mut modulus = BigInt::from(1);
    let mut length = None;
    for prime in Primes::new().take((2.0 * affordable).min(MAX_DIGITS as f64 / 18.0) as usize) {
        let image = image(&columns, &axes, d.len(), prime)?;
        if *length.get_or_insert(image[0].len()) != image[0].len() {
            return None;
        }
        let image = image.concat();
        let is_first = whole.is_empty();
        whole.resize(image.len(), BigInt::ZERO);
        let agrees = |(known, &value): (&BigInt, &u64)| residue(&symmetric(known, &modulus), prime) == value;
        if !is_first && whole.iter().zip(&image).all(agrees) {
            let whole = Vec::from_iter(whole.iter().map(|known| symmetric(known, &modulus)));
            let mut top = assembled(&whole, &axes, length?);
            let bottom = top.split_off((top.len() + d.len() - 1) / 2);
            return Some([top, bottom]);
        }
        garner(&mut whole, &mut modulus, &image, prime);
    }
    None
}

impl Column {
    fn new(arena: &mut Arena, simplifier: &mut Simplifier, entries: &[(usize, Expr)]) -> Option<Self> {
        let present = || entries.iter().filter(|entry| entry.1 != Expr::ZERO);
        let fractions: Vec<Fraction> =
            present().map(|entry| simplifier.fraction(arena, entry.1).cloned()).collect::<Option<_>>()?;
        let (denominator, numerators) = Fraction::over_one_denominator(&fractions, ENTRY_TERMS)?;
        Some(Self { denominator, entries: present().map(|entry| entry.0).zip(numerators).collect() })
    }

    fn parts(&self) -> impl Iterator<Item = &Polynomial> {
        self.entries.iter().map(|entry| &entry.1).chain([&self.denominator])
    }

    fn degree(&self, atom: Expr) -> u32 {
        let powers = self.parts().flat_map(Polynomial::powers);
        powers.filter(|power| power.0 == atom).map(|power| power.1).max().unwrap_or_default()
    }

    fn bits(&self) -> f64 {
        self.parts().flat_map(|part| &part.terms).map(|term| term.1.bits()).max().unwrap_or_default() as f64
    }
}

/// The result modulo one prime: for each monomial of the grid, the coefficients of the numerator and then of the
/// denominator.
fn image(columns: &[Column], axes: &[(Expr, usize)], direct: usize, prime: u64) -> Option<Vec<Vec<u64>>> {
    let node = |axis: usize, place: usize| Residue::new(axis as u64).scramble(place as u64).value();
    let points: usize = axes.iter().map(|axis| axis.1).product();
    let at = |point| Vec::from_iter(places(axes, point).enumerate().map(|(i, (atom, place))| (atom, node(i, place))));
    let mut values: Vec<Vec<u64>> =
        (0..points).map(|point| at_point(columns, &at(point), direct, prime)).collect::<Option<_>>()?;
    if values.iter().any(|value| value.len() != values[0].len()) {
        return None;
    }
    let mut stride = 1;
    for (axis, &(_, count)) in axes.iter().enumerate() {
        let powers = |place| Vec::from_iter((0..count as u64).map(|power| pow(node(axis, place), power, prime)));
        let inverse = invert(&Vec::from_iter((0..count).map(powers)), prime)?;
        let combined = |point: usize| {
            let power = point / stride % count;
            let line = || values[point - power * stride..].iter().step_by(stride).zip(&inverse[power]);
            Vec::from_iter((0..values[0].len()).map(|k| dot(line().map(|(value, &weight)| (value[k], weight)), prime)))
        };
        values = (0..points).map(combined).collect();
        stride *= count;
    }
    Some(values)
}

/// A point's place along each axis. The first axis changes fastest.
fn places(axes: &[(Expr, usize)], mut point: usize) -> impl Iterator<Item = (Expr, usize)> {
    axes.iter().map(move |&(atom, count)| {
        let place = point % count;
        point /= count;
        (atom, place)
    })
}

/// The coefficients at one point of the grid, multiplied by all the columns' denominators. By Gauss's lemma each is
/// then a polynomial.
fn at_point(columns: &[Column], point: &[(Expr, u64)], direct: usize, prime: u64) -> Option<Vec<u64>> {
    let value = |polynomial: &Polynomial| {
        let term = |(monomial, number): &(Monomial, BigInt)| {
            let power = |&(atom, value): &(Expr, u64)| pow(value, monomial.exponent(atom).into(), prime);
            (residue(number, prime), point.iter().map(power).fold(1, |a, b| mul(a, b, prime)))
        };
        dot(polynomial.terms.iter().map(term), prime)
    };
    let order = columns.len() - 1;
    let mut a = vec![Vec::new(); order];
    let mut c = vec![0; order];
    let mut b = vec![0; order + direct];
    let mut scale = 1;
    for (j, column) in columns.iter().enumerate() {
        let denominator = value(&column.denominator);
        let reciprocal = polycore::modp::try_inv(denominator, prime)?;
        scale = mul(scale, denominator, prime);
        for (i, entry) in column.entries.iter().map(|(i, entry)| (*i, mul(value(entry), reciprocal, prime))) {
            match (i < order, j < order) {
                (_, false) => b[i] = entry,
                (true, true) => a[i].push((j, entry)),
                (false, true) => c[j] = entry,
            }
        }
    }
    let d = b.split_off(order);
    let [mut top, bottom] = modular_ratio(&a, &b, &c, prime);
    top.resize(bottom.len() + direct - 1, 0);
    for (shift, &entry) in d.iter().enumerate() {
        top[shift..].iter_mut().zip(&bottom).for_each(|(sum, &x)| *sum = add(*sum, mul(entry, x, prime), prime));
    }
    Some(top.into_iter().chain(bottom).map(|coefficient| mul(coefficient, scale, prime)).collect())
}

fn assembled(whole: &[BigInt], axes: &[(Expr, usize)], length: usize) -> Vec<Polynomial> {
    let monomial = |point| {
        Monomial(places(axes, point).filter(|place| place.1 > 0).map(|(atom, power)| (atom, power as u32)).collect())
    };
    let terms = |k: usize| whole[k..].iter().step_by(length).enumerate().map(|(at, x)| (monomial(at), x.clone()));
    (0..length).map(|k| Polynomial::from_terms(terms(k).collect())).collect()
}
