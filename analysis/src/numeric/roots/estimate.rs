//! Poles, zeros and gain in machine floats, from the balanced matrices. How many there are is known beforehand.

use faer::Mat;
use faer::linalg::solvers::{DenseSolveCore, Solve};
use halfarrow_symbolic::interrupt::checkpoint;
use num_complex::Complex64;
use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;

use super::{Bordered, Counts, Factored, Question, sets};
use crate::numeric::values::{jitter, to_f64};

/// Balancing squares the entries.
const LARGEST_ENTRY: f64 = 1e150;
/// Where the roots span more than this, the slow ones are taken from the inverse matrix.
const WIDEST_SPAN: f64 = 1e5;

/// Each entry is first moved by up to `noise` times itself. `None` if a number is out of range.
pub(super) fn estimate(system: &Bordered, question: Question, counts: &Counts, noise: f64) -> Option<Factored> {
    let order = system.rows.len() - 1;
    let [top, bottom] = &counts.sides;
    let mut matrix = Mat::zeros(order + 1, order + 1);
    for (i, row) in system.rows.iter().enumerate() {
        for (j, entry) in row {
            matrix[(i, *j)] = to_f64(entry) * (1.0 + noise * jitter((i * (order + 1) + j) as u64));
        }
    }
    let matrix = balanced(&matrix)?;
    let a = matrix.submatrix(1, 1, order, order).to_owned();
    let mut found = Factored { poles: away_from_origin(&a, bottom.at_origin)?, ..Factored::one() };
    let mut low_gain = 1.0;
    if question == Question::Ratio {
        let (dynamics, leading) = zero_dynamics(matrix.clone(), top.degree);
        (found.zeros, found.log_gain) = (away_from_origin(&dynamics, top.at_origin)?, leading);
        low_gain = if order > 0 && top.at_origin + bottom.at_origin == 0 {
            let settled = a.partial_piv_lu().solve(matrix.submatrix(1, 0, order, 1));
            matrix[(0, 0)] - (0..order).map(|i| matrix[(0, i + 1)] * settled[(i, 0)]).sum::<f64>()
        } else if top.degree + order == 0 {
            matrix[(0, 0)]
        } else {
            found.log_low_gain().exp().re
        };
    }
    sets::merge_repeated(&mut found.zeros, top.distinct);
    sets::merge_repeated(&mut found.poles, bottom.distinct);
    sets::cancel(&mut found.poles, &mut found.zeros, counts.common);
    let is_sound = found.log_gain.is_finite() && found.roots().all(|root| root.norm() > 0.0);
    is_sound.then(|| counts.complete(found, low_gain))
}

/// A similar matrix whose rows and columns have like norms (Parlett and Reinsch). `None` if it is out of range.
fn balanced(matrix: &Mat<f64>) -> Option<Mat<f64>> {
    let size = matrix.nrows();
    let mut copy = nalgebra::DMatrix::from_fn(size, size, |i, j| matrix[(i, j)]);
    copy.iter().all(|&entry| entry == 0.0 || (1.0 / LARGEST_ENTRY..LARGEST_ENTRY).contains(&entry.abs())).then(|| {
        nalgebra::linalg::balancing::balance_parlett_reinsch(&mut copy);
        Mat::from_fn(size, size, |i, j| copy[(i, j)])
    })
}

/// The eigenvalues other than the `at_origin` that are zero.
fn away_from_origin(matrix: &Mat<f64>, at_origin: usize) -> Option<Vec<Complex64>> {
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
    checkpoint(matrix.nrows().pow(3));
    let mut roots: Vec<Complex64> = matrix.eigenvalues().ok()?.iter().map(|z| Complex64::new(z.re, z.im)).collect();
    roots.sort_by(|a, b| a.norm().total_cmp(&b.norm()));
    roots.iter().all(|root| root.is_finite()).then_some(roots)
}

/// The state matrix of the motion that keeps the output at zero, whose eigenvalues are the `count` zeros, and the
/// logarithm of the numerator's leading coefficient.
///
/// While the input does not reach the output, the output fixes one state and its rate becomes the new output
/// (Silverman's structure algorithm). The number of steps is known, so no rounded value is ever tested for zero.
fn zero_dynamics(mut matrix: Mat<f64>, count: usize) -> (Mat<f64>, Complex64) {
    let mut states: Vec<usize> = (1..matrix.nrows()).collect();
    let mut leading = Complex64::ZERO;
    while states.len() > count {
        let size = |&place: &usize| matrix[(0, states[place])].abs();
        let place = (0..states.len()).max_by(|a, b| size(a).total_cmp(&size(b))).unwrap_or_default();
        let fixed = states.remove(place);
        let pivot = matrix[(0, fixed)];
        leading += Complex64::from(pivot).ln();
        let weights = states.iter().map(|&j| (j, matrix[(0, j)] / pivot));
        let weights: Vec<(usize, f64)> = weights.filter(|&(_, weight)| weight != 0.0).collect();
        for j in states.iter().copied().chain([fixed, 0]) {
            matrix[(0, j)] = matrix[(fixed, j)] + weights.iter().map(|&(i, w)| w * matrix[(i, j)]).sum::<f64>();
        }
        for i in states.iter().copied().chain([0]) {
            let through_fixed = matrix[(i, fixed)];
            weights.iter().for_each(|&(j, weight)| matrix[(i, j)] -= through_fixed * weight);
        }
    }
    let direct = matrix[(0, 0)];
    let entry = |i, j| matrix[(i, j)] - matrix[(i, 0)] * matrix[(0, j)] / direct;
    (Mat::from_fn(count, count, |i, j| entry(states[i], states[j])), leading + Complex64::from(direct).ln())
}

/// The eigenvalues of the square matrix that these rows begin with, each with an estimate of its error. The blocks that
/// read each other are taken one at a time, so that an integrator's is exact. `None` if they are out of range.
pub(crate) fn rough_eigenvalues(rows: &[Vec<f64>]) -> Option<Vec<(Complex64, f64)>> {
    const NOISE: f64 = 1e-14;
    let size = rows.len();
    let entry = |i: usize, j: usize| Some(rows[i][j]).filter(|entry| entry.abs() > 1e-140).unwrap_or(0.0);
    let pairs = (0..size).flat_map(|i| (0..size).map(move |j| (i, j)));
    let edges = pairs.filter(|&(i, j)| i == j || entry(i, j) != 0.0).map(|(i, j)| (i as u32, j as u32));
    let mut roots = Vec::new();
    for block in kosaraju_scc(&DiGraph::<(), ()>::from_edges(edges)) {
        let [plain, noisy] = [0.0, NOISE].map(|noise| {
            let moved = |i: usize, j: usize| entry(i, j) * (1.0 + noise * jitter((i * size + j) as u64));
            eigenvalues(&balanced(&Mat::from_fn(block.len(), block.len(), |i, j| {
                moved(block[i].index(), block[j].index())
            }))?)
        });
        let noisy = noisy?;
        let error = |root: Complex64| noisy.iter().map(|other| (root - other).norm()).fold(f64::INFINITY, f64::min);
        roots.extend(plain?.into_iter().map(|root| (root, 10.0 * (error(root) + NOISE))));
    }
    Some(roots)
}
