//! How far the argument of each function may move in one step.
//!
//! Error control sees a step only at its stages, and a bump or a barrier can lie between two of them. But every such
//! feature is made by some function's argument passing through the range in which that function turns. So an argument
//! may only approach that range by halves, and must cross it in several steps.

use std::sync::Arc;

use halfarrow_symbolic::Curve;

use crate::numeric::chebyshev::Piece;

#[derive(Clone)]
pub enum Shape {
    /// A sine or cosine turns everywhere.
    Wave,
    /// `tanh` and the like turn within about 1 of zero.
    Knee,
    /// Flat far below zero, and steep everywhere above it.
    Exponential,
    /// A negative power or a logarithm, whose only scale is the distance from zero.
    Pole,
    /// A table with too many rows to locate, and the order of its derivative.
    Table(Arc<dyn Curve>, u8),
}

/// Five or more stages follow a function well over this much of its own scale.
const REACH: f64 = 2.0;
/// No law uses an exponential beyond this, though one that is switched off may pass there.
const STEEPEST: f64 = 80.0;
/// A pole that is crossed on a piece that is not taken could otherwise be approached for ever.
const LEAST_DISTANCE: f64 = 1e-14;
/// The part of a table's local values by which a row may stand off a smooth curve unnoticed.
const LEAST_SPIKE: f64 = 1e-4;

impl Shape {
    pub fn is_same(&self, other: &Self) -> bool {
        std::mem::discriminant(self) == std::mem::discriminant(other) && !matches!(self, Self::Table(..))
    }

    /// The change in the argument that changes the function wholly, anywhere from `low` to `high`. `peak` is the
    /// argument's greatest size so far.
    pub fn scale(&self, low: f64, high: f64, peak: f64) -> f64 {
        let distance = 0_f64.max(low).max(-high);
        match self {
            Self::Wave => 1.0,
            Self::Knee => 1.0 + distance,
            Self::Exponential => 1.0 + 0_f64.max(-high).max(low - STEEPEST),
            Self::Pole => distance.max(LEAST_DISTANCE * peak),
            Self::Table(..) => peak,
        }
    }

    /// An argument's range over a step, as a part of what is allowed.
    pub fn crowding(&self, low: f64, high: f64, peak: f64) -> f64 {
        match self {
            Self::Table(curve, order) => table_crowding(&**curve, *order, low, high),
            // It was exactly on the pole, so its value is not in use.
            Self::Pole if low == 0.0 || high == 0.0 => 0.0,
            _ => (high - low) / (REACH * self.scale(low, high, peak)),
        }
    }

    /// How far the argument can go on from `value`, up or down.
    pub fn room(&self, value: f64, is_rising: bool, peak: f64) -> f64 {
        let (low, high) = if is_rising { (value, f64::INFINITY) } else { (f64::NEG_INFINITY, value) };
        match self {
            Self::Table(..) => f64::INFINITY,
            _ => REACH * self.scale(low, high, peak).max(self.scale(value, value, peak) / (1.0 + REACH)),
        }
    }
}

/// Over 1 if some row stands off the polynomial that a few readings give.
fn table_crowding(curve: &dyn Curve, order: u8, low: f64, high: f64) -> f64 {
    const FEWEST_ROWS: usize = 3;
    let knots = curve.knots();
    let piece_at = |x: f64| knots.partition_point(|&knot| knot <= x);
    let rows = piece_at(low)..piece_at(high);
    if rows.len() < FEWEST_ROWS {
        return 0.0;
    }
    let read = |x: f64| curve.value(x, piece_at(x) as isize - 1, order);
    let smooth = Piece::through(low, high, Piece::nodes(low, high).map(read));
    let misfit = rows.map(|row| (curve.value(knots[row], row as isize, order) - smooth.value(knots[row])).abs());
    if misfit.fold(0.0, f64::max) > LEAST_SPIKE * smooth.size() { REACH } else { 0.0 }
}
