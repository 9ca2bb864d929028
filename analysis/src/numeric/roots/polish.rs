//! The roots of a polynomial of long floats. In a stiff model, merely rounding the state matrix moves the slow ones.

use num_complex::Complex64;

use crate::numeric::float::Float;
use crate::numeric::scalar::{Effort, Phasor, Scalar};

const MAX_SWEEPS: usize = 400;
const SETTLED: f64 = 2e-15;

/// The Aberth–Ehrlich iteration. The roots are simple, and the coefficients come lowest power first. `guesses` may be
/// wrong or missing. `None` if it does not settle, or if the floats are too short to tell.
pub(super) fn roots(coefficients: &[Float], guesses: &[Complex64], effort: &mut Effort) -> Option<Vec<Complex64>> {
    let mut roots = starts(coefficients, guesses)?;
    let mut moving: Vec<usize> = (0..roots.len()).collect();
    for _ in 0..MAX_SWEEPS {
        for i in std::mem::take(&mut moving) {
            let here = Some(roots[i]).filter(|root| root.is_finite())?;
            let repulsion: Complex64 = roots.iter().filter(|&&other| other != here).map(|z| (here - z).finv()).sum();
            let newton = newton_step(coefficients, &Phasor::new(here, effort.bits), effort)?.rounded();
            roots[i] -= newton / (1.0 - newton * repulsion);
            moving.extend((newton.norm() > SETTLED * roots[i].norm()).then_some(i));
        }
    }
    (moving.is_empty() && roots.iter().all(|root| root.is_finite())).then_some(roots)
}

/// Newton's method in long floats, for a real part that is far below the rounding error of the imaginary one.
pub(super) fn sharpened(coefficients: &[Float], root: Complex64, effort: &mut Effort) -> Option<Complex64> {
    let mut root = Phasor::new(root, effort.bits);
    for _ in 0..=(effort.bits / 40).ilog2() {
        let step = newton_step(coefficients, &root, effort)?;
        root = root.minus(&step);
        if step.size() < root.re.size() - 30.0 {
            break;
        }
    }
    Some(root.rounded())
}

/// The guesses that are of a plausible size, and otherwise points on the circles that the Newton polygon gives (Bini).
fn starts(coefficients: &[Float], guesses: &[Complex64]) -> Option<Vec<Complex64>> {
    let degree = coefficients.len() - 1;
    let mut hull = Vec::<(f64, f64)>::new();
    for (power, coefficient) in coefficients.iter().enumerate().filter(|term| !term.1.is_zero()) {
        let (x, y) = (power as f64, coefficient.logarithm().re);
        while let [.., (x0, y0), (x1, y1)] = hull[..]
            && (y1 - y0) * (x - x0) <= (y - y0) * (x1 - x0)
        {
            hull.pop();
        }
        hull.push((x, y));
    }
    let circle = |edge: &[(f64, f64)]| {
        let count = edge[1].0 - edge[0].0;
        vec![((edge[0].1 - edge[1].1) / count).exp(); count as usize]
    };
    let radii: Vec<f64> = hull.windows(2).flat_map(circle).collect();
    let start = |(place, &radius): (usize, &f64)| {
        let is_plausible = |guess: &&Complex64| (guess.norm() / radius).ln().abs() < (3.0 * degree as f64).ln();
        let turn = 0.7 + 2.4 * place as f64;
        match guesses.get(place).filter(|_| guesses.len() == degree).filter(is_plausible) {
            // Guesses must differ, and must be free to leave the real axis or their mirror images.
            Some(guess) => guess * (1.0 + Complex64::from_polar(1e-9, turn)),
            None => Complex64::from_polar(radius, turn),
        }
    };
    (radii.len() == degree).then(|| radii.iter().enumerate().map(start).collect())
}

/// p(z)/p′(z), by Horner's rule. `None` if rounding in it could move a root by more than an `f64` shows.
fn newton_step(coefficients: &[Float], z: &Phasor, effort: &mut Effort) -> Option<Phasor> {
    // One factor of each product is short.
    effort.spend(3 * coefficients.len())?;
    let mut value = Phasor::zero();
    let mut slope = Phasor::zero();
    let scale = z.rounded().norm().log2();
    let mut largest = f64::NEG_INFINITY;
    for coefficient in coefficients.iter().rev() {
        slope = slope.times(z).plus(&value);
        value = value.times(z);
        value.re = value.re.plus(coefficient);
        largest = coefficient.size().max(largest + scale);
    }
    (largest - effort.bits as f64 + 70.0 < slope.size() + scale).then(|| value.times(&slope.inverse()))
}
