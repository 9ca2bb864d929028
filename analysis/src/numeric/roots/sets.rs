//! Lists of computed roots, sharpened by what is known exactly of how they coincide.

use num_complex::Complex64;
use petgraph::unionfind::UnionFind;

/// An imaginary part this much smaller than its root is rounding error.
const ROUNDING: f64 = 1e-13;
/// A real part decides how fast a mode decays, so its own error counts too, with this weight.
const WEIGHT_OF_DECAY: f64 = 0.1;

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
    let mut pole_stays = vec![true; poles.len()];
    let mut zero_stays = vec![true; zeros.len()];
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

/// Exactly `count` roots have their mirror images in the imaginary axis as roots too. Those that are their own
/// lie on the axis.
pub(super) fn snap_to_axis(roots: &mut [Complex64], mut count: usize) {
    if count == 0 {
        return;
    }
    let images: Vec<Complex64> = roots.iter().map(|root| -root.conj()).collect();
    let mut is_free = vec![true; roots.len()];
    for (i, j) in nearest_pairs(roots, &images) {
        let needed = if i == j { 1 } else { 2 };
        if count >= needed && is_free[i] && is_free[j] {
            (is_free[i], is_free[j], count) = (false, false, count - needed);
            if roots[i] == roots[j] {
                (roots[i].re, roots[j].re) = (0.0, 0.0);
            }
        }
    }
}

/// Slowest first, and the upper of each pair first, with the lower its exact image.
pub(super) fn sorted(mut roots: Vec<Complex64>) -> Vec<Complex64> {
    roots.iter_mut().filter(|root| root.im.abs() <= ROUNDING * root.norm()).for_each(|root| root.im = 0.0);
    let (mut mirrored, lower): (Vec<Complex64>, Vec<Complex64>) = roots.iter().partition(|root| root.im >= 0.0);
    if mirrored.iter().filter(|root| root.im > 0.0).count() == lower.len() {
        mirrored.extend(roots.iter().filter(|root| root.im > 0.0).map(Complex64::conj));
        roots = mirrored;
    }
    roots.sort_by(|a, b| a.norm().total_cmp(&b.norm()).then(a.re.total_cmp(&b.re)).then(b.im.total_cmp(&a.im)));
    roots
}

/// The greatest relative distance from a root in either list to the nearest in the other.
pub(super) fn distance(a: &[Complex64], b: &[Complex64]) -> f64 {
    let apart = |x: &Complex64, y: &Complex64| {
        let of_decay = if x.re == y.re { 0.0 } else { (x.re - y.re).abs() / x.re.abs().max(y.re.abs()) };
        if x == y { 0.0 } else { ((x - y).l1_norm() / x.l1_norm()).max(WEIGHT_OF_DECAY * of_decay) }
    };
    let one_way = |a: &[Complex64], b: &[Complex64]| {
        a.iter().map(|x| b.iter().map(|y| apart(x, y)).fold(f64::INFINITY, f64::min)).fold(0.0, f64::max)
    };
    if a.len() == b.len() { one_way(a, b).max(one_way(b, a)) } else { f64::INFINITY }
}
