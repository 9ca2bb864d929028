//! What a delay remembers of its input: polynomials end to end, with marks where they do not join smoothly.

use std::collections::VecDeque;

use super::ModelInstance;
use crate::numeric::chebyshev::Piece;

#[derive(Clone)]
pub struct History {
    /// The delay. At zero the input goes straight through, and nothing is kept.
    pub time: f64,
    /// The input's largest size so far.
    pub peak: f64,
    /// Whether a reading stops at the next corner, so that a step which ends there sees only the near side.
    pub keeps_sides: bool,
    pieces: VecDeque<Piece>,
    corners: VecDeque<Corner>,
    /// The time of the last corner that has come out.
    passed: f64,
}

/// A time at which the input or one of its rates may jump.
#[derive(Clone, Copy)]
struct Corner {
    time: f64,
    /// How many delays it has been through since its cause.
    generation: u8,
}

impl History {
    /// The input has always been `value`.
    pub fn new(time: f64, value: f64) -> Self {
        let pieces = VecDeque::from([Piece::constant(-time - 1.0, 0.0, value)]);
        Self { time, peak: value.abs(), keeps_sides: true, pieces, corners: VecDeque::new(), passed: f64::NEG_INFINITY }
    }

    /// The piece that comes out at `now`.
    fn piece(&self, now: f64) -> &Piece {
        &self.pieces[self.place(now - self.time)]
    }

    /// Which piece holds the input at `then`, between the corners on either side.
    fn place(&self, then: f64) -> usize {
        let then = then.max(self.passed);
        let next = self.next_corner();
        self.pieces.partition_point(|piece| piece.from <= then && piece.from < next).saturating_sub(1)
    }

    fn next_corner(&self) -> f64 {
        self.corners.front().filter(|_| self.keeps_sides).map_or(f64::INFINITY, |corner| corner.time)
    }

    /// The longest step from `now`, up to `wanted`, whose stages show all that comes out during it. A step may always
    /// be as long as those that the input went in with, so the steps do not shrink from one pass to the next.
    pub fn resolving_step(&self, now: f64, wanted: f64, tolerance: f64) -> f64 {
        let then = (now - self.time).max(self.passed);
        let first = self.place(then);
        let (piece, Some(next)) = (&self.pieces[first], self.pieces.get(first + 1)) else { return wanted };
        let least = (piece.to - then).max((piece.to - piece.from).min(next.to - next.from));
        let reach = wanted.min(self.next_corner().min(now) - then);
        let mut length = reach;
        while length > least && !self.is_smooth(then, then + length, tolerance) {
            length *= 0.5;
        }
        if length < reach { length.max(least) } else { wanted }
    }

    /// Whether one polynomial passes near every piece between two times.
    fn is_smooth(&self, from: f64, to: f64, tolerance: f64) -> bool {
        let values = Piece::nodes(from, to).map(|time| self.pieces[self.place(time)].value(time));
        let whole = Piece::through(from, to, values);
        let allowed = self.allowed_error(&whole, tolerance);
        let is_near = |piece: &Piece| {
            let (from, to) = (piece.from.max(from), piece.to.min(to));
            [from, from.midpoint(to), to].iter().all(|&time| (piece.value(time) - whole.value(time)).abs() <= allowed)
        };
        whole.error() <= allowed && self.pieces.range(self.place(from)..=self.place(to)).all(is_near)
    }

    /// How far a piece may be from the input. Where it is steep, the rounding of the time blurs it.
    pub fn allowed_error(&self, piece: &Piece, tolerance: f64) -> f64 {
        tolerance * self.peak + piece.rate().size() * f64::EPSILON * (piece.to + self.time)
    }

    /// The input at the end of what is kept.
    pub fn latest(&self) -> f64 {
        self.pieces.back().map_or(f64::NAN, |piece| piece.value(piece.to))
    }

    pub fn extend(&mut self, piece: Piece) {
        self.pieces.push_back(piece);
    }

    /// Drops what will not come out at `now` or later.
    pub fn forget(&mut self, now: f64) {
        while self.pieces.len() > 2 && self.pieces[1].to < now - self.time {
            self.pieces.pop_front();
        }
    }

    pub fn mark_corner(&mut self, time: f64, generation: u8) {
        self.corners.push_back(Corner { time, generation });
    }

    /// When the next corner comes out.
    pub fn next_edge(&self) -> Option<f64> {
        self.corners.front().map(|corner| corner.time + self.time)
    }

    /// Lets out the corners that are due by `clock`, and gives the youngest generation among them.
    pub fn pass_corners(&mut self, clock: f64) -> Option<u8> {
        let due = std::iter::from_fn(|| self.corners.pop_front_if(|corner| corner.time + self.time <= clock));
        due.inspect(|corner| self.passed = corner.time).map(|corner| corner.generation).min()
    }
}

impl ModelInstance<'_> {
    /// Sets each delay's output, and its rates, for the time that is loaded.
    pub fn recall(&mut self) {
        let now = self.time();
        for (history, slots) in self.histories.iter().zip(&self.program.delays.slots) {
            let mut piece = *history.piece(now);
            for (order, slot) in slots.iter().enumerate() {
                if order > 0 {
                    piece = piece.rate();
                }
                self.memory[slot.index()] = piece.value(now - history.time);
            }
        }
    }
}
