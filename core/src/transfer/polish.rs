//! Refining roots against exact coefficients. In a stiff model, merely rounding the state matrix moves the slow roots.

use halfarrow_symbolic::Rational;
use num_bigint::BigInt;
use num_complex::{Complex, Complex64};
use num_traits::{FromPrimitive, ToPrimitive, Zero};

const MOST_SWEEPS: usize = 200;
const SETTLED: f64 = 2e-15;

/// The Aberth–Ehrlich iteration from `guesses`, with the polynomial evaluated exactly. `None` if it does not settle.
/// The coefficients come lowest power first, and neither end is zero.
pub(super) fn polished(coefficients: &[Rational], guesses: &[Complex64]) -> Option<Vec<Complex64>> {
    let scale = coefficients.iter().fold(BigInt::from(1), |scale, next| (next * &scale).denom() * &scale);
    let whole: Vec<BigInt> = coefficients.iter().map(|coefficient| (coefficient * &scale).to_integer()).collect();
    // Guesses must differ, and must be free to leave the real axis or their mirror images.
    let floor = guesses.iter().map(|guess| guess.norm()).fold(1e-100, f64::max) * f64::EPSILON;
    let nudged = |(place, &guess): (usize, &Complex64)| {
        let guess = if guess.is_zero() { floor.into() } else { guess };
        guess * (1.0 + Complex64::from_polar(1e-7, 1.0 + place as f64))
    };
    let mut roots: Vec<Complex64> = guesses.iter().enumerate().map(nudged).collect();
    let mut moving: Vec<usize> = (0..roots.len()).collect();
    for _ in 0..MOST_SWEEPS {
        for i in std::mem::take(&mut moving) {
            let others = roots.iter().filter(|&&other| other != roots[i]);
            let repulsion: Complex64 = others.map(|other| (roots[i] - other).finv()).sum();
            let newton = newton_step(&whole, roots[i])?;
            let step = newton / (1.0 - newton * repulsion);
            roots[i] -= step;
            moving.extend((newton.norm() > SETTLED * roots[i].norm()).then_some(i));
        }
    }
    (moving.is_empty() && roots.iter().all(|root| root.is_finite())).then_some(roots)
}

/// p(z)/p′(z), by Horner's rule in whole numbers.
fn newton_step(coefficients: &[BigInt], z: Complex64) -> Option<Complex64> {
    let bits = (60.0 - z.norm().log2()).clamp(0.0, 1000.0) as usize;
    let scaled = z * 2f64.powi(bits as i32);
    let point = Complex::new(BigInt::from_f64(scaled.re)?, BigInt::from_f64(scaled.im)?);
    let (mut value, mut slope) = (Complex::<BigInt>::zero(), Complex::<BigInt>::zero());
    for (place, coefficient) in coefficients.iter().rev().enumerate() {
        slope = &slope * &point + &value;
        value = &value * &point + (coefficient << (bits * place));
    }
    if value.is_zero() {
        return Some(Complex64::ZERO);
    }
    let (top, bottom) = (value * slope.conj(), slope.norm_sqr() << bits);
    let part = |top: BigInt| Rational::new_raw(top, bottom.clone()).to_f64();
    Some(Complex64::new(part(top.re)?, part(top.im)?))
}
