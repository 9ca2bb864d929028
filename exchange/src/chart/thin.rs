//! Fewer points that draw the same curve.

use kurbo::Point;

/// Far more than a slide has pixels across.
const COLUMNS: usize = 2000;

/// Of each narrow column, the first, lowest, highest and last points (the M4 aggregation), so no peak is lost.
/// The `x` are equally spaced, or nearly so.
pub fn thinned(x: &[f64], y: &[f64]) -> Vec<Point> {
    let (count, mut points) = (x.len().min(y.len()), Vec::new());
    let width = count.div_ceil(COLUMNS).max(1);
    for first in (0..count).step_by(width) {
        let column = first..count.min(first + width);
        let lowest = column.clone().min_by(|&a, &b| y[a].total_cmp(&y[b]));
        let highest = column.clone().max_by(|&a, &b| y[a].total_cmp(&y[b]));
        let mut kept: Vec<usize> = [first, column.end - 1].into_iter().chain(lowest).chain(highest).collect();
        kept.sort_unstable();
        kept.dedup();
        points.extend(kept.into_iter().map(|row| Point::new(x[row], y[row])));
    }
    points
}
