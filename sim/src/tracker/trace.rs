//! What is kept of one output during a run.

use std::collections::VecDeque;

use crate::numeric::chebyshev::ChebyshevPiece;

/// The rounding in an output, as a fraction of its size.
const ROUNDING: f64 = 1e-13;
/// A piece is searched for a new extreme only if it could pass the old one by this fraction of the range.
const EXTREME_TOLERANCE: f64 = 1e-10;

#[derive(Clone)]
pub struct Trace {
    pub low: f64,
    pub high: f64,
    pub integral: f64,
    pub squares: f64,
    /// Each piece with its least and greatest value, for the measures that must search the trace once its end is known.
    pieces: VecDeque<(ChebyshevPiece, [f64; 2])>,
    /// For how long a piece is kept.
    memory: f64,
}

impl Default for Trace {
    fn default() -> Self {
        let (low, high) = (f64::INFINITY, f64::NEG_INFINITY);
        Self { low, high, integral: 0.0, squares: 0.0, pieces: VecDeque::new(), memory: 0.0 }
    }
}

impl Trace {
    pub fn keep_for(&mut self, time: f64) {
        self.memory = self.memory.max(time);
    }

    pub fn pieces(&self) -> impl Iterator<Item = &ChebyshevPiece> {
        self.pieces.iter().map(|pair| &pair.0)
    }

    pub fn note(&mut self, value: f64) {
        (self.low, self.high) = (self.low.min(value), self.high.max(value));
    }

    /// An error of `rtol` in the range, or rounding where that is more.
    pub fn tolerance(&self, rtol: f64) -> f64 {
        rtol * (self.high - self.low) + ROUNDING * self.size()
    }

    pub fn size(&self) -> f64 {
        self.high.abs().max(self.low.abs())
    }

    /// Adds a piece that is defined from 0 to 1. It lasts `length`, which may be too short for the difference of
    /// `times` to resolve.
    pub fn add(&mut self, mut piece: ChebyshevPiece, times: [f64; 2], length: f64) {
        self.integral += length * piece.integral();
        self.squares += length * piece.integral_of_square();
        // Turning points are costly to find, and most pieces contain no new extreme.
        let [least, greatest] = piece.bounds();
        let slack = self.tolerance(EXTREME_TOLERANCE);
        if self.memory == 0.0 && least >= self.low - slack && greatest <= self.high + slack {
            return;
        }
        let values = piece.monotone_stretches().map(|time| piece.value(time));
        let range = values.fold([f64::INFINITY, f64::NEG_INFINITY], |[low, high], y| [low.min(y), high.max(y)]);
        range.into_iter().for_each(|value| self.note(value));
        (piece.from, piece.to) = (times[0], times[1].max(times[0].next_up()));
        self.pieces.push_back((piece, range));
        while self.pieces.pop_front_if(|(oldest, _)| oldest.to < times[1] - self.memory).is_some() {}
    }

    pub fn first_past(&self, level: f64, is_rising: bool) -> Option<f64> {
        let is_past = |value: f64| if is_rising { value >= level } else { value <= level };
        let (piece, _) = self.pieces.iter().find(|(_, range)| range.iter().copied().any(is_past))?;
        first_where(piece, piece.monotone_stretches(), is_past)
    }

    pub fn last_outside(&self, middle: f64, band: f64) -> Option<f64> {
        let is_outside = |value: f64| (value - middle).abs() > band;
        let (piece, _) = self.pieces.iter().rfind(|(_, range)| range.iter().copied().any(is_outside))?;
        first_where(piece, piece.monotone_stretches().rev(), is_outside)
    }
}

/// The first time that the test holds, going by way of `times`, between which the piece is monotone.
fn first_where(piece: &ChebyshevPiece, times: impl Iterator<Item = f64>, test: impl Fn(f64) -> bool) -> Option<f64> {
    let mut before = None;
    for time in times {
        if test(piece.value(time)) {
            return Some(before.map_or(time, |before| piece.bisect(before, time, &test)));
        }
        before = Some(time);
    }
    None
}
