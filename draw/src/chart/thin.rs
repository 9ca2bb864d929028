//! Fewer points that draw the same curve.

use kurbo::Point;

/// Far more than a slide has pixels across.
const COLUMNS: usize = 2000;

/// The `x` are equally spaced, or nearly so.
pub fn thinned(x: &[f64], y: &[f64]) -> Vec<Point> {
    thinned_rows([&y[..x.len().min(y.len())]]).into_iter().map(|row| Point::new(x[row], y[row])).collect()
}

/// Of each narrow column, the first and last rows and those where any curve is lowest or highest (the M4 aggregation),
/// so no peak is lost.
pub fn thinned_rows<'a>(curves: impl IntoIterator<Item = &'a [f64]>) -> Vec<usize> {
    let mut rows = Vec::new();
    for y in curves {
        let width = y.len().div_ceil(COLUMNS).max(1);
        for first in (0..y.len()).step_by(width) {
            let column = first..y.len().min(first + width);
            let lowest = column.clone().min_by(|&a, &b| y[a].total_cmp(&y[b]));
            let highest = column.clone().max_by(|&a, &b| y[a].total_cmp(&y[b]));
            rows.extend([first, column.end - 1].into_iter().chain(lowest).chain(highest));
        }
    }
    rows.sort_unstable();
    rows.dedup();
    rows
}
