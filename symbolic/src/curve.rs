//! Functions of one argument that are given by data, and not by a formula.
//!
//! In an expression they are calls of [`Function::Table`] and [`Function::Place`], whose arguments are the point, the
//! curve's number in the arena, the order of the derivative, and perhaps the piece to be used.

use std::fmt::Debug;

use crate::Function;

/// A polynomial between each two knots. Piece −1 lies before the first knot, and piece k begins at knot k.
pub trait Curve: Debug + Send + Sync {
    fn name(&self) -> &str;

    /// The knots, in non-decreasing order. A curve that is read only at whole numbers needs none.
    fn knots(&self) -> &[f64];

    /// The highest degree of any piece.
    fn degree(&self) -> u8;

    /// The lowest order of derivative that jumps at a knot.
    fn smoothness(&self) -> u8;

    /// The derivative of the given `order` of one piece's polynomial, which is extrapolated outside its own interval.
    fn value(&self, x: f64, piece: isize, order: u8) -> f64;
}

/// What a call of `function` gives at `x`.
pub(crate) fn read(curve: &dyn Curve, function: Function, order: u8, x: f64, piece: Option<f64>) -> f64 {
    if x.is_nan() {
        return x;
    }
    let knots = curve.knots();
    let interval = || knots.partition_point(|&knot| knot <= x) as isize - 1;
    if function == Function::Table {
        return curve.value(
            x,
            piece.filter(|piece| !piece.is_nan()).map_or_else(interval, |piece| piece as isize),
            order,
        );
    }
    let piece = interval();
    let last = knots.len() as isize - 1;
    let is_outside = piece < 0 || piece == last;
    let start = knots[piece.max(0) as usize];
    let width = if is_outside { knots[last as usize] - knots[0] } else { knots[piece as usize + 1] - start };
    let along = (x - start) / width;
    match order {
        // Rounding must not carry a point over into the next piece.
        0 if !is_outside => (piece as f64 + along).min((piece as f64 + 1.0).next_down()),
        0 => piece.max(0) as f64 + along.clamp(-0.5, 0.5),
        _ if is_outside && along.abs() > 0.5 => 0.0,
        _ => width.recip(),
    }
}
