//! Eigenvalues of a sparse Jacobian. Every pattern here must include the diagonal.

use faer::{Mat, c64};

use super::lu::Lu;
use super::{SparsityPattern, largest};

/// Past this size, finding every eigenvalue would take longer than most runs.
const DENSE_LIMIT: usize = 64;
/// An eigenvalue under this fraction of the largest is taken as zero.
const ZERO_EIGENVALUE: f64 = 1e-14;
/// The shift of the inverse iteration, as a fraction of the largest eigenvalue. It keeps a singular matrix solvable.
const SHIFT: f64 = 1e-11;

/// The eigenvalues that are not zero. Of a large matrix only the greatest and least are estimated, and given as real.
pub fn modes(pattern: &SparsityPattern, values: &[f64]) -> Vec<c64> {
    let mut modes = if pattern.size() <= DENSE_LIMIT {
        eigenvalues(pattern, values)
    } else {
        let fastest = spectral_radius(pattern, values);
        vec![c64::from(-fastest), c64::from(-slowest(pattern, values, fastest))]
    };
    modes.retain(|mode| mode.is_finite());
    let negligible = ZERO_EIGENVALUE * largest(modes.iter().map(|mode| mode.norm()));
    modes.retain(|mode| mode.norm() > negligible);
    modes
}

/// The largest eigenvalue's magnitude, by power iteration.
pub fn spectral_radius(pattern: &SparsityPattern, values: &[f64]) -> f64 {
    growth(pattern.size(), |vector, product| pattern.multiply(values, vector, product))
}

/// All the eigenvalues, however large the matrix is. Empty if they cannot be found.
pub fn eigenvalues(pattern: &SparsityPattern, values: &[f64]) -> Vec<c64> {
    let size = pattern.size();
    if size == 2 {
        let [a, b, c, d] = [(0, 0), (0, 1), (1, 0), (1, 1)]
            .map(|(row, column)| pattern.place(row, column).map_or(0.0, |at| values[at]));
        let mean = 0.5 * (a + d);
        let spread = c64::from(0.25 * (a - d) * (a - d) + b * c).sqrt();
        let greater = mean + if mean < 0.0 { -spread } else { spread };
        return vec![
            greater,
            if greater == c64::ZERO {
                greater
            } else {
                (a * d - b * c) / greater.norm() * (greater.conj() / greater.norm())
            },
        ];
    }
    let mut matrix = Mat::from_fn(size, size, |row, column| pattern.place(row, column).map_or(0.0, |at| values[at]));
    // Osborne's balancing, since states differ in size by many orders.
    for index in (0..6).flat_map(|_| 0..size) {
        let others = || (0..size).filter(|&other| other != index);
        let row = largest(others().map(|other| matrix[(index, other)]));
        let column = largest(others().map(|other| matrix[(other, index)]));
        let factor = (row / column).sqrt();
        for other in others() {
            // With an empty row or column, the diagonal entry is an eigenvalue and the rest has no effect on any.
            let scaled = (matrix[(index, other)] / factor, matrix[(other, index)] * factor);
            (matrix[(index, other)], matrix[(other, index)]) = if factor.is_normal() { scaled } else { (0.0, 0.0) };
        }
    }
    if size == 0 { vec![] } else { matrix.eigenvalues().unwrap_or_default() }
}

/// The magnitude of the smallest eigenvalue that is not zero, by power iteration on A(A − σ)⁻² with a small shift σ.
fn slowest(pattern: &SparsityPattern, values: &[f64], fastest: f64) -> f64 {
    let shift = SHIFT * fastest;
    let mut shifted = values.to_vec();
    let mut lu = Lu::new(pattern);
    pattern.identity_minus(1.0 / shift, values, &mut shifted);
    lu.factor(&shifted);
    let gain = growth(pattern.size(), |vector, product| {
        pattern.multiply(values, vector, product);
        lu.solve(product);
        lu.solve(product);
    });
    shift * shift / gain
}

/// Power iteration: the geometric mean of an operator's gain over an even number of applications, which is exact for an
/// undamped pair.
fn growth(size: usize, mut apply: impl FnMut(&[f64], &mut [f64])) -> f64 {
    const TURNS: usize = 10;
    let mut vector: Vec<f64> = (0..size).map(|index| (index as f64 * 0.618_033_988_75).fract() - 0.4).collect();
    let mut product = vec![0.0; size];
    let mut logarithm = 0.0;
    for turn in 0..2 * TURNS {
        apply(&vector, &mut product);
        let gain = largest(product.iter().copied());
        if !gain.is_normal() {
            return 0.0;
        }
        vector.iter_mut().zip(&product).for_each(|(entry, value)| *entry = value / gain);
        logarithm += if turn < TURNS { 0.0 } else { gain.ln() };
    }
    (logarithm / TURNS as f64).exp()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_the_extreme_modes_of_a_chain_that_conserves_its_total() {
        for size in [8_usize, 200] {
            let neighbours = |row: usize| row.saturating_sub(1)..(row + 2).min(size);
            let entry = |row, column| if row == column { 1.0 - neighbours(row).len() as f64 } else { 1.0 };
            let values: Vec<f64> = (0..size).flat_map(|row| neighbours(row).map(move |at| entry(row, at))).collect();
            let modes = modes(&SparsityPattern::new((0..size).map(neighbours)), &values);
            let exact = |index: usize| 2.0 - 2.0 * (std::f64::consts::PI * index as f64 / size as f64).cos();
            assert!((largest(modes.iter().map(|mode| mode.re)) / exact(size - 1) - 1.0).abs() < 0.15);
            assert!((largest(modes.iter().map(|mode| 1.0 / mode.re)) * exact(1) - 1.0).abs() < 0.01);
        }
    }
}
