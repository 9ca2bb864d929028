//! What is kept of one output during a run, and the measures that follow from it.

use crate::measure::Statistic;
use crate::numeric::chebyshev::ChebyshevPiece;

/// The rounding in an output, as a fraction of its size.
const ROUNDING: f64 = 1e-13;
/// A piece is searched for a new extreme only if it could pass the old one by this fraction of the range.
const EXTREME_TOLERANCE: f64 = 1e-10;

#[derive(Clone)]
pub struct Trace {
    low: f64,
    high: f64,
    pub integral: f64,
    squares: f64,
    /// Each piece with its least and greatest value. They are kept only for measures that must search the trace once
    /// the final value is known.
    pieces: Option<Vec<(ChebyshevPiece, [f64; 2])>>,
}

impl Trace {
    pub fn new(keeps_pieces: bool) -> Self {
        let pieces = keeps_pieces.then(Vec::new);
        Self { low: f64::INFINITY, high: f64::NEG_INFINITY, integral: 0.0, squares: 0.0, pieces }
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
        if self.pieces.is_none() && least >= self.low - slack && greatest <= self.high + slack {
            return;
        }
        let values = piece.monotone_stretches().map(|time| piece.value(time));
        let range = values.fold([f64::INFINITY, f64::NEG_INFINITY], |[low, high], y| [low.min(y), high.max(y)]);
        range.into_iter().for_each(|value| self.note(value));
        (piece.from, piece.to) = (times[0], times[1].max(times[0].next_up()));
        self.pieces.iter_mut().for_each(|pieces| pieces.push((piece, range)));
    }

    /// `None` for a measure of the change from first to last, if that change is within the solver's error.
    pub fn measure(&self, statistic: Statistic, [first, last]: [f64; 2], duration: f64, rtol: f64) -> Option<f64> {
        let change = last - first;
        Some(match statistic {
            Statistic::Final => last,
            Statistic::Max => self.high,
            Statistic::Min => self.low,
            Statistic::Integral => self.integral,
            Statistic::Mean if duration == 0.0 => last,
            Statistic::Rms if duration == 0.0 => last.abs(),
            Statistic::Mean => self.integral / duration,
            Statistic::Rms => (self.squares / duration).sqrt(),
            _ if change.abs() <= 10.0 * self.tolerance(rtol.min(1e-4)) => return None,
            Statistic::Overshoot => (if change > 0.0 { self.high } else { self.low } - last) / change,
            Statistic::RiseTime => {
                let reached = |part: f64| self.first_past(first + part * change, change > 0.0).unwrap_or(duration);
                reached(0.9) - reached(0.1)
            }
            Statistic::SettlingTime => self.settling_time([first, last], 0.02),
        })
    }

    /// The time after which the trace stays within `band` of its last value, where `band` is a fraction of the change.
    pub fn settling_time(&self, [first, last]: [f64; 2], band: f64) -> f64 {
        self.last_outside(last, band * (last - first).abs()).unwrap_or(0.0)
    }

    fn first_past(&self, level: f64, is_rising: bool) -> Option<f64> {
        let is_past = |value: f64| if is_rising { value >= level } else { value <= level };
        let (piece, _) = self.pieces.iter().flatten().find(|(_, range)| range.iter().copied().any(is_past))?;
        first_where(piece, piece.monotone_stretches(), is_past)
    }

    fn last_outside(&self, middle: f64, band: f64) -> Option<f64> {
        let is_outside = |value: f64| (value - middle).abs() > band;
        let (piece, _) = self.pieces.iter().flatten().rfind(|(_, range)| range.iter().copied().any(is_outside))?;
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
