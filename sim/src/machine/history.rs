//! What a delay remembers of its input: polynomials end to end, with marks where they do not join smoothly.

use std::collections::VecDeque;

use super::Machine;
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
    /// The end of the last steep piece.
    steep_until: f64,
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
        Self {
            time,
            peak: value.abs(),
            keeps_sides: true,
            pieces,
            corners: VecDeque::new(),
            passed: f64::NEG_INFINITY,
            steep_until: f64::NEG_INFINITY,
        }
    }

    /// The piece that comes out at `now`.
    pub fn piece(&self, now: f64) -> &Piece {
        let next = self.corners.front().filter(|_| self.keeps_sides).map_or(f64::INFINITY, |corner| corner.time);
        let then = (now - self.time).max(self.passed);
        let later = self.pieces.partition_point(|piece| piece.from <= then && piece.from < next);
        &self.pieces[later.saturating_sub(1)]
    }

    /// The input at the end of what is kept.
    pub fn latest(&self) -> f64 {
        self.pieces.back().map_or(f64::NAN, |piece| piece.value(piece.to))
    }

    pub fn extend(&mut self, piece: Piece) {
        self.peak = self.peak.max(piece.size());
        self.pieces.push_back(piece);
    }

    /// Marks a corner if the last piece is steep after a quiet spell, and says whether it did. A model at rest takes
    /// steps as long as the delay, and would step over a brief spike however smooth it is.
    pub fn mark_onset(&mut self) -> bool {
        let Some(&piece) = self.pieces.back().filter(|_| self.time > 0.0) else { return false };
        let slope = piece.rate().size();
        if slope * self.time <= 30.0 * self.peak || slope * (piece.to - piece.from) <= 1e-9 * self.peak {
            return false;
        }
        let is_onset = piece.from - std::mem::replace(&mut self.steep_until, piece.to) > 0.01 * self.time
            && self.corners.back().is_none_or(|corner| corner.time < piece.from);
        self.corners.extend(is_onset.then_some(Corner { time: piece.from, generation: u8::MAX }));
        is_onset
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

impl Machine<'_> {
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
