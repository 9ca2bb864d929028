//! Poles, zeros and DC gain at the file's values. They come from the matrices, never from rounded coefficients;
//! how many there are, and how many coincide, comes from exact arithmetic.

use faer::Mat;
use faer::linalg::solvers::Solve;
use halfarrow_symbolic::Arena;
use num_complex::Complex64;
use num_traits::{ToPrimitive, Zero};

use super::modular::Image;
use super::polish::polished;
use super::{Channel, Ratio, roots};
use crate::linear::Values;
use crate::system::System;

/// Results are refined in exact arithmetic up to the first order, and for a stiff model up to the second.
const REFINED_ORDERS: [usize; 2] = [12, 48];
/// The ratio of the fastest rate to the slowest root that makes a model stiff, and that makes rounding a danger.
const STIFF_SPAN: f64 = 1e5;
const DOUBTFUL_SPAN: f64 = 1e9;

#[derive(Clone, Debug, PartialEq)]
pub struct Numeric {
    /// In rad/s, slowest first, each as often as it occurs.
    pub poles: Vec<Complex64>,
    pub zeros: Vec<Complex64>,
    /// `None` if it is infinite.
    pub dc_gain: Option<f64>,
    /// Whether rounding may have cost more than a millionth.
    pub is_doubtful: bool,
}

pub(super) enum Failure {
    Missing(Vec<String>),
    NotFinite,
}

/// `whole` is the channel's ratio with nothing cancelled.
pub(super) fn analyse(
    arena: &mut Arena,
    system: &System,
    channel: &Channel,
    whole: &Ratio,
) -> Result<Numeric, Failure> {
    let mut values = Values::new(arena, system);
    let entries = channel.entries();
    let exact: Vec<_> = entries.iter().map(|&entry| values.exact(arena, entry)).collect();
    let missing: Vec<String> = arena.symbols(&exact).into_iter().map(|symbol| arena.name(symbol).into()).collect();
    if !missing.is_empty() {
        return Err(Failure::Missing(missing));
    }
    if !entries.iter().all(|&entry| values.number(arena, entry).is_finite()) {
        return Err(Failure::NotFinite);
    }
    let mut probe = values.probe(arena, system, &entries);
    let [top, bottom] = [&whole.numerator, &whole.denominator].map(|side| Image::of(arena, &mut probe, side));
    let order = channel.a.len();
    if bottom.is_zero() || bottom.degree() != order {
        return Err(Failure::NotFinite);
    }
    if top.is_zero() {
        return Ok(Numeric { poles: Vec::new(), zeros: Vec::new(), dc_gain: Some(0.0), is_doubtful: false });
    }

    // Behind one integrator for each power of s too many, an improper function is proper, with the same zeros.
    let size = order.max(top.degree());
    let mut matrix = Mat::zeros(size + 1, size + 1);
    for (i, row) in channel.a.iter().enumerate() {
        row.iter().for_each(|&(j, entry)| matrix[(i, j)] = values.number(arena, entry));
        matrix[(i, order)] = values.number(arena, channel.b[i]);
        matrix[(size, i)] = values.number(arena, channel.c[i]);
    }
    for (j, &entry) in (order..=size).zip(&channel.d) {
        matrix[(size, j)] = values.number(arena, entry);
    }
    (order..size).for_each(|i| matrix[(i, i + 1)] = 1.0);
    let (mut found, fastest) = from_system_matrix(&matrix, order, &top, &bottom).ok_or(Failure::NotFinite)?;

    let span = found.poles.iter().chain(&found.zeros).map(|root| fastest / root.norm()).fold(0.0, f64::max);
    let is_refined = order <= REFINED_ORDERS[usize::from(span > STIFF_SPAN)]
        && refine(arena, &mut values, whole, [&top, &bottom], &mut found).is_some();
    found.is_doubtful = !is_refined && span > DOUBTFUL_SPAN;
    if !found.dc_gain.is_none_or(f64::is_finite) {
        return Err(Failure::NotFinite);
    }
    Ok(in_lowest_terms(found, &top, &bottom))
}

/// The roots away from the origin with none cancelled, and the fastest rate that the arithmetic met.
/// `matrix` is `[A b; c d]`, and its first `order` states are the channel's own.
fn from_system_matrix(matrix: &Mat<f64>, order: usize, top: &Image, bottom: &Image) -> Option<(Numeric, f64)> {
    let matrix = roots::balanced(matrix)?;
    let size = matrix.nrows() - 1;
    let a = matrix.submatrix(0, 0, order, order).to_owned();
    let poles = roots::away_from_origin(&a, bottom)?;
    let (dynamics, leading) = zero_dynamics(matrix.clone(), top.degree());
    let zeros = roots::away_from_origin(&dynamics, top)?;
    let dc_gain = match top.roots_at_origin().cmp(&bottom.roots_at_origin()) {
        std::cmp::Ordering::Less => None,
        std::cmp::Ordering::Greater => Some(0.0),
        std::cmp::Ordering::Equal if bottom.roots_at_origin() == 0 => {
            let settled = a.partial_piv_lu().solve(matrix.submatrix(0, order, order, 1));
            Some(matrix[(size, order)] - (0..order).map(|i| matrix[(size, i)] * settled[(i, 0)]).sum::<f64>())
        }
        std::cmp::Ordering::Equal => {
            let logarithm = |roots: &[Complex64]| roots.iter().map(|root| (-root).ln()).sum::<Complex64>();
            Some((leading + logarithm(&zeros) - logarithm(&poles)).exp().re)
        }
    };
    let fastest = poles.iter().chain(&zeros).map(|root| root.norm()).fold(0.0, f64::max);
    Some((Numeric { poles, zeros, dc_gain, is_doubtful: false }, fastest))
}

fn refine(
    arena: &mut Arena,
    values: &mut Values,
    whole: &Ratio,
    images: [&Image; 2],
    found: &mut Numeric,
) -> Option<()> {
    let [top, bottom] = [(&whole.numerator, images[0]), (&whole.denominator, images[1])]
        .map(|(side, image)| values.rationals(arena, &side[image.roots_at_origin()..=image.degree()]));
    let (top, bottom) = (top?, bottom.filter(|bottom| !bottom[0].is_zero())?);
    if images[0].roots_at_origin() == images[1].roots_at_origin() {
        found.dc_gain = (&top[0] / &bottom[0]).to_f64();
    }
    found.poles = polished(&bottom, &found.poles)?;
    found.zeros = polished(&top, &found.zeros)?;
    Some(())
}

fn in_lowest_terms(found: Numeric, top: &Image, bottom: &Image) -> Numeric {
    let Numeric { mut poles, mut zeros, .. } = found;
    let (origin_zeros, origin_poles) = (top.roots_at_origin(), bottom.roots_at_origin());
    let (top, bottom) = (top.without_origin(), bottom.without_origin());
    roots::merge_repeated(&mut poles, bottom.distinct_roots());
    roots::merge_repeated(&mut zeros, top.distinct_roots());
    roots::cancel(&mut poles, &mut zeros, top.common_roots(&bottom));
    poles.extend(vec![Complex64::ZERO; origin_poles.saturating_sub(origin_zeros)]);
    zeros.extend(vec![Complex64::ZERO; origin_zeros.saturating_sub(origin_poles)]);
    Numeric { poles: roots::sorted(poles), zeros: roots::sorted(zeros), ..found }
}

/// The state matrix of the motion that keeps the output at zero, whose eigenvalues are the `count` zeros, and the
/// logarithm of the numerator's leading coefficient.
///
/// While the input does not reach the output, the output fixes one state and its rate becomes the new output
/// (Silverman's structure algorithm). The number of steps is known, so no rounded value is ever tested for zero.
fn zero_dynamics(mut matrix: Mat<f64>, count: usize) -> (Mat<f64>, Complex64) {
    let last = matrix.nrows() - 1;
    let mut states: Vec<usize> = (0..last).collect();
    let mut leading = Complex64::ZERO;
    while states.len() > count {
        let size = |&place: &usize| matrix[(last, states[place])].abs();
        let place = (0..states.len()).max_by(|a, b| size(a).total_cmp(&size(b))).unwrap_or_default();
        let fixed = states.remove(place);
        let pivot = matrix[(last, fixed)];
        leading += Complex64::from(pivot).ln();
        let weights = states.iter().map(|&j| (j, matrix[(last, j)] / pivot));
        let weights: Vec<(usize, f64)> = weights.filter(|&(_, weight)| weight != 0.0).collect();
        for j in states.iter().copied().chain([fixed, last]) {
            matrix[(last, j)] = matrix[(fixed, j)] + weights.iter().map(|&(i, w)| w * matrix[(i, j)]).sum::<f64>();
        }
        for i in states.iter().copied().chain([last]) {
            let through_fixed = matrix[(i, fixed)];
            weights.iter().for_each(|&(j, weight)| matrix[(i, j)] -= through_fixed * weight);
        }
    }
    let direct = matrix[(last, last)];
    let entry = |i, j| matrix[(i, j)] - matrix[(i, last)] * matrix[(last, j)] / direct;
    (Mat::from_fn(count, count, |i, j| entry(states[i], states[j])), leading + Complex64::from(direct).ln())
}
