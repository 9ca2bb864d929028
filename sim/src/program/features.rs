//! Limits how far the argument of each nonlinear function may move in one step.
//!
//! Error control samples a step only at its stages, so a narrow bump or barrier can lie unseen between two of them.
//! Every such feature comes from some function's argument crossing the range in which that function bends. So in one
//! step an argument may cover only a part of its distance to that range, and it needs several steps to cross it.

use std::sync::Arc;

use halfarrow_symbolic::Curve;

use crate::numeric::chebyshev::ChebyshevPiece;

#[derive(Clone)]
pub enum Shape {
    /// A sine or cosine, which bends everywhere.
    Periodic,
    /// `tanh` and the like, which bend within about 1 of zero.
    Sigmoid,
    /// Flat far below zero, and steep everywhere above it.
    Exponential,
    /// A negative power or a logarithm, whose only scale is the distance from zero.
    Pole,
    /// A table with too many rows to locate, and the order of its derivative.
    Table(Arc<dyn Curve>, u8),
}

/// The most that an argument may move in a step, in units of its function's scale. Five or more stages follow a
/// function well that far.
const REACH: f64 = 2.0;
/// No real law takes the exponential of more than this, though the argument may be larger in a branch that is switched
/// off.
const STEEPEST: f64 = 80.0;
/// The least distance from a pole, as a fraction of the argument's peak. Without it, a pole in a branch that is not
/// taken would be approached for ever.
const MIN_DISTANCE: f64 = 1e-14;
/// A row of a table may lie off a smooth curve by this fraction of the nearby values without shortening the step.
const MIN_SPIKE: f64 = 1e-4;

impl Shape {
    pub fn is_same(&self, other: &Self) -> bool {
        std::mem::discriminant(self) == std::mem::discriminant(other) && !matches!(self, Self::Table(..))
    }

    /// The change in the argument over which the function changes substantially, anywhere from `low` to `high`. `peak`
    /// is the argument's largest magnitude so far.
    pub fn scale(&self, low: f64, high: f64, peak: f64) -> f64 {
        let distance = 0_f64.max(low).max(-high);
        match self {
            Self::Periodic => 1.0,
            Self::Sigmoid => 1.0 + distance,
            Self::Exponential => 1.0 + 0_f64.max(-high).max(low - STEEPEST),
            Self::Pole => distance.max(MIN_DISTANCE * peak),
            Self::Table(..) => peak,
        }
    }

    /// The range that an argument covers in a step, divided by the range allowed. Above 1 the step is too long.
    pub fn excess_ratio(&self, low: f64, high: f64, peak: f64) -> f64 {
        match self {
            Self::Table(curve, order) => table_excess_ratio(&**curve, *order, low, high),
            // The argument was exactly on the pole, so the function's value cannot be in use.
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

/// More than 1 if some row between `low` and `high` lies off the polynomial through a few samples of the table.
fn table_excess_ratio(curve: &dyn Curve, order: u8, low: f64, high: f64) -> f64 {
    const MIN_ROWS: usize = 3;
    let knots = curve.knots();
    let piece_at = |x: f64| knots.partition_point(|&knot| knot <= x);
    let rows = piece_at(low)..piece_at(high);
    if rows.len() < MIN_ROWS {
        return 0.0;
    }
    let read = |x: f64| curve.value(x, piece_at(x) as isize - 1, order);
    let smooth = ChebyshevPiece::through(low, high, ChebyshevPiece::nodes(low, high).map(read));
    let misfit = rows.map(|row| (curve.value(knots[row], row as isize, order) - smooth.value(knots[row])).abs());
    if misfit.fold(0.0, f64::max) > MIN_SPIKE * smooth.size() { REACH } else { 0.0 }
}
