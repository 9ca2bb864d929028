//! Polynomials on [0, 1], by their coefficients from the constant up.

/// The most coefficients that [`first_negative`] takes.
pub const MAX_TERMS: usize = 32;

/// A vector of polynomials: for each power, the coefficients of all its entries.
#[derive(Clone, Default)]
pub struct Polynomials {
    pub width: usize,
    pub coefficients: Vec<f64>,
}

impl Polynomials {
    /// Makes them constant, with room for the powers up to `degree`.
    #[inline]
    pub fn reset(&mut self, constants: &[f64], degree: usize) {
        self.width = constants.len();
        self.coefficients.clear();
        self.coefficients.extend_from_slice(constants);
        self.coefficients.resize((degree + 1) * self.width, 0.0);
    }

    /// Adds `vector` times the polynomial whose coefficients from the first power up are `weights`.
    #[inline]
    pub fn add(&mut self, weights: &[f64], vector: &[f64]) {
        for (power, weight) in (1..).zip(weights) {
            let sums = self.coefficients[power * self.width..][..self.width].iter_mut();
            sums.zip(vector).for_each(|(sum, entry)| *sum += weight * entry);
        }
    }

    #[inline]
    pub fn evaluate(&self, at: f64, values: &mut [f64]) {
        /// Fewer entries are quicker one by one, in registers.
        const WIDE: usize = 5;
        if self.width < WIDE {
            let entries = values.iter_mut().enumerate().take(self.width);
            return entries.for_each(|(entry, value)| *value = self.evaluate_one(at, entry));
        }
        values.fill(0.0);
        for power in self.coefficients.rchunks_exact(self.width) {
            values.iter_mut().zip(power).for_each(|(value, coefficient)| *value = *value * at + coefficient);
        }
    }

    #[inline]
    pub fn evaluate_one(&self, at: f64, entry: usize) -> f64 {
        self.coefficients.rchunks_exact(self.width).fold(0.0, |value, power| value * at + power[entry])
    }

    pub fn slopes(&self, at: f64, slopes: &mut [f64]) {
        slopes.fill(0.0);
        for (degree, power) in self.coefficients.chunks_exact(self.width.max(1)).enumerate().skip(1).rev() {
            slopes.iter_mut().zip(power).for_each(|(slope, entry)| *slope = *slope * at + degree as f64 * entry);
        }
    }
}

/// The coefficients of the polynomial that is 1 at `nodes[one]` and 0 at the other nodes.
pub fn lagrange(nodes: &[f64], one: usize) -> Vec<f64> {
    let mut product = vec![1.0];
    for (_, node) in nodes.iter().enumerate().filter(|&(at, _)| at != one) {
        product.push(0.0);
        for power in (0..product.len()).rev() {
            let lower = if power > 0 { product[power - 1] } else { 0.0 };
            product[power] = (lower - node * product[power]) / (nodes[one] - node);
        }
    }
    product
}

#[inline]
pub fn value(coefficients: &[f64], at: f64) -> f64 {
    coefficients.iter().rfold(0.0, |sum, coefficient| sum * at + coefficient)
}

/// The first point at which a polynomial turns negative, given that it is not negative at 0. No dip is missed, since
/// the polynomial lies within the convex hull of its Bernstein coefficients.
pub fn first_negative(coefficients: &[f64]) -> Option<f64> {
    if coefficients[0] + coefficients[1..].iter().map(|term| term.min(0.0)).sum::<f64>() >= 0.0 {
        return None;
    }
    let steepest_rise: f64 = (2..).zip(&coefficients[2..]).map(|(power, term)| f64::from(power) * term.max(0.0)).sum();
    if coefficients[1] + steepest_rise < 0.0 {
        return (value(coefficients, 1.0) < 0.0).then(|| root(coefficients, 0.0, 1.0));
    }
    let degree = coefficients.len() - 1;
    let mut hull = [0.0; MAX_TERMS];
    let mut binomial = 1.0;
    for (power, coefficient) in coefficients.iter().enumerate() {
        hull[power] = coefficient / binomial;
        binomial *= (degree - power) as f64 / (power + 1) as f64;
    }
    for first in 1..=degree {
        (first..=degree).rev().for_each(|at| hull[at] += hull[at - 1]);
    }
    search(coefficients, hull, 0.0, 1.0)
}

fn search(coefficients: &[f64], mut hull: [f64; MAX_TERMS], from: f64, to: f64) -> Option<f64> {
    /// A narrower dip is no deeper than the rounding error.
    const NARROWEST: f64 = 1e-9;
    let count = coefficients.len();
    let first = hull[..count].iter().position(|&point| point < 0.0)?;
    if hull[first..count].iter().all(|&point| point < 0.0) || to - from < NARROWEST {
        return (hull[count - 1] < 0.0).then(|| root(coefficients, from, to));
    }
    // De Casteljau's subdivision, which leaves the right half in place.
    let mut left = [0.0; MAX_TERMS];
    for (level, point) in left[..count].iter_mut().enumerate() {
        *point = hull[0];
        (0..count - 1 - level).for_each(|at| hull[at] = 0.5 * (hull[at] + hull[at + 1]));
    }
    let middle = from.midpoint(to);
    search(coefficients, left, from, middle).or_else(|| search(coefficients, hull, middle, to))
}

/// The only root between a point above zero and one below, by Newton's method within that bracket.
fn root(coefficients: &[f64], mut above: f64, mut below: f64) -> f64 {
    let mut at = above;
    for _ in 0..100 {
        let (height, slope) =
            coefficients.iter().rfold((0.0, 0.0), |(sum, slope), term| (sum * at + term, slope * at + sum));
        *(if height < 0.0 { &mut below } else { &mut above }) = at;
        let next = at - height / slope;
        if slope < 0.0 && (next - at).abs() <= 4.0 * f64::EPSILON * at {
            return next.max(at);
        }
        at = if above < next && next < below { next } else { above.midpoint(below) };
    }
    below
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_the_first_of_two_close_roots_and_none_in_a_near_miss() {
        // (x − 0.3)² − depth, times (2 − x).
        let dip = |depth: f64| [2.0 * (0.09 - depth), -1.2 - (0.09 - depth), 2.6, -1.0];
        assert!((first_negative(&dip(1e-10)).unwrap() - (0.3 - 1e-5)).abs() < 1e-10);
        assert_eq!(first_negative(&dip(-1e-10)), None);
        assert_eq!(first_negative(&[0.0, 0.0, 0.0, 0.0, 1.0, -0.5]), None);
        assert!((first_negative(&[0.0, 1.0, -4.0]).unwrap() - 0.25).abs() < 1e-15);
    }
}
