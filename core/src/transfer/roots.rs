//! Eigenvalues, sharpened by what is known exactly about the characteristic polynomial.

use faer::Mat;
use faer::linalg::solvers::DenseSolveCore;
use num_complex::Complex64;
use petgraph::unionfind::UnionFind;

use super::modular::Image;

/// Balancing squares the entries.
const LARGEST_ENTRY: f64 = 1e150;
/// Where the roots span more than this, the slow ones are taken from the inverse matrix.
const WIDEST_SPAN: f64 = 1e5;
/// A real part this much smaller than its root is rounding error.
const ROUNDING: f64 = 1e-13;

/// A similar matrix whose rows and columns have like norms (Parlett and Reinsch). `None` if it is out of range.
pub(super) fn balanced(matrix: &Mat<f64>) -> Option<Mat<f64>> {
    let size = matrix.nrows();
    let mut copy = nalgebra::DMatrix::from_fn(size, size, |i, j| matrix[(i, j)]);
    copy.iter().all(|entry| entry.abs() < LARGEST_ENTRY).then(|| {
        nalgebra::linalg::balancing::balance_parlett_reinsch(&mut copy);
        Mat::from_fn(size, size, |i, j| copy[(i, j)])
    })
}

/// The eigenvalues that are not zero, of a matrix with the given characteristic polynomial.
pub(super) fn away_from_origin(matrix: &Mat<f64>, polynomial: &Image) -> Option<Vec<Complex64>> {
    let at_origin = polynomial.roots_at_origin();
    if at_origin == matrix.nrows() {
        return Some(Vec::new());
    }
    let matrix = balanced(matrix)?;
    let mut roots = eigenvalues(&matrix)?.split_off(at_origin);
    let fastest = roots.last()?.norm();
    // An eigenvalue's error goes with the largest one, and the inverse makes the slowest the largest.
    if at_origin == 0
        && roots[0].norm() * WIDEST_SPAN < fastest
        && let Some(inverses) = balanced(&matrix.partial_piv_lu().inverse()).as_ref().and_then(eigenvalues)
    {
        let middle = (fastest / inverses.last()?.norm()).sqrt();
        let slow = inverses.iter().rev().map(Complex64::inv).take_while(|root| root.norm() < middle);
        roots.iter_mut().zip(slow).for_each(|(root, sharper)| *root = sharper);
    }
    Some(roots)
}

/// Smallest first.
fn eigenvalues(matrix: &Mat<f64>) -> Option<Vec<Complex64>> {
    let mut roots: Vec<Complex64> = matrix.eigenvalues().ok()?.iter().map(|z| Complex64::new(z.re, z.im)).collect();
    roots.sort_by(|a, b| a.norm().total_cmp(&b.norm()));
    roots.iter().all(|root| root.is_finite()).then_some(roots)
}

/// Rounding scatters a repeated root round its true place, and leaves the mean accurate.
pub(super) fn merge_repeated(roots: &mut [Complex64], distinct: usize) {
    let mut merges = roots.len() - distinct;
    if merges == 0 {
        return;
    }
    let mut clusters = UnionFind::new(roots.len());
    for (i, j) in nearest_pairs(roots, roots) {
        merges -= usize::from(merges > 0 && clusters.union(i, j));
    }
    let labels = clusters.into_labeling();
    let mut totals = vec![(Complex64::ZERO, 0.0); roots.len()];
    for (&label, root) in labels.iter().zip(&*roots) {
        totals[label] = (totals[label].0 + root, totals[label].1 + 1.0);
    }
    roots.iter_mut().zip(labels).for_each(|(root, label)| *root = totals[label].0 / totals[label].1);
}

/// Removes the `count` poles and zeros that lie closest together.
pub(super) fn cancel(poles: &mut Vec<Complex64>, zeros: &mut Vec<Complex64>, mut count: usize) {
    if count == 0 {
        return;
    }
    let (mut pole_stays, mut zero_stays) = (vec![true; poles.len()], vec![true; zeros.len()]);
    for (i, j) in nearest_pairs(poles, zeros) {
        if count > 0 && pole_stays[i] && zero_stays[j] {
            (pole_stays[i], zero_stays[j], count) = (false, false, count - 1);
        }
    }
    for (roots, stays) in [(poles, pole_stays), (zeros, zero_stays)] {
        *roots = roots.iter().zip(stays).filter_map(|(&root, stays)| stays.then_some(root)).collect();
    }
}

fn nearest_pairs(a: &[Complex64], b: &[Complex64]) -> impl Iterator<Item = (usize, usize)> + use<> {
    let distance = |i: usize, j: usize| (a[i] - b[j]).norm() / (a[i].norm() + b[j].norm());
    let pairs = (0..a.len()).flat_map(|i| (0..b.len()).map(move |j| (distance(i, j), i, j)));
    let mut pairs: Vec<(f64, usize, usize)> = pairs.collect();
    pairs.sort_by(|x, y| x.0.total_cmp(&y.0));
    pairs.into_iter().map(|(_, i, j)| (i, j))
}

/// Slowest first, and the upper of each pair first, with the parts that are mere rounding set to zero.
pub(super) fn sorted(mut roots: Vec<Complex64>) -> Vec<Complex64> {
    for root in &mut roots {
        let noise = ROUNDING * root.norm();
        let cleaned = |part: f64| if part.abs() <= noise { 0.0 } else { part };
        *root = Complex64::new(cleaned(root.re), cleaned(root.im));
    }
    let (mut mirrored, lower): (Vec<Complex64>, Vec<Complex64>) = roots.iter().partition(|root| root.im >= 0.0);
    if mirrored.iter().filter(|root| root.im > 0.0).count() == lower.len() {
        mirrored.extend(roots.iter().filter(|root| root.im > 0.0).map(Complex64::conj));
        roots = mirrored;
    }
    roots.sort_by(|a, b| a.norm().total_cmp(&b.norm()).then(a.re.total_cmp(&b.re)).then(b.im.total_cmp(&a.im)));
    roots
}
