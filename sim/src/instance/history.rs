//! The past of a delay's input: Chebyshev pieces end to end, and the breakpoints at which they do not join smoothly.

use std::collections::VecDeque;

use super::ModelInstance;
use crate::numeric::chebyshev::ChebyshevPiece;

#[derive(Clone)]
pub struct History {
    /// The delay, at the point that is loaded. At a fixed zero the input goes straight through, and nothing is kept.
    pub time: f64,
    pub varying: Option<Varying>,
    /// The input's largest size so far.
    pub peak: f64,
    /// Whether reading stops at the next breakpoint, so that a step which ends there sees the limit from the left.
    pub stops_at_breakpoints: bool,
    pieces: VecDeque<ChebyshevPiece>,
    breakpoints: VecDeque<Breakpoint>,
    /// The time of the last breakpoint that has reached the output.
    passed: f64,
}

/// What a delay needs whose time varies. It may grow faster than time passes, so all of the past is kept.
#[derive(Clone, Default)]
pub struct Varying {
    /// The breakpoints that have reached the output, in order.
    behind: Vec<Breakpoint>,
    /// The longest finite delay so far.
    pub longest: f64,
    /// How fast the time that is read moved in the last step.
    pub speed: f64,
}

/// A time at which the input or one of its rates may jump.
#[derive(Clone, Copy)]
struct Breakpoint {
    time: f64,
    /// How many delays it has been through since its cause.
    generation: u8,
}

impl History {
    /// The input has always been `value`.
    pub fn new(time: f64, varies: bool, value: f64) -> Self {
        let time = if varies { 0.0 } else { time };
        let pieces = VecDeque::from([ChebyshevPiece::constant(-time - 1.0, 0.0, value)]);
        Self {
            time,
            varying: varies.then(Varying::default),
            peak: value.abs(),
            stops_at_breakpoints: true,
            pieces,
            breakpoints: VecDeque::new(),
            passed: f64::NEG_INFINITY,
        }
    }

    /// Sets each delay's output in an instance, which need not be the one that has the histories.
    pub fn read(histories: &[Self], instance: &mut ModelInstance) {
        let now = instance.time();
        for (history, slots) in histories.iter().zip(&instance.program.delays.slots) {
            let mut piece = *history.piece(now);
            for (order, &slot) in slots.iter().enumerate() {
                if order > 0 {
                    piece = piece.rate();
                }
                let then = now - history.time;
                // A delay that is shorter than the step reads past what is known, along the last slope.
                let ahead = Some(then - piece.to).filter(|&ahead| ahead > 0.0 && history.varying.is_some());
                instance.set(slot, piece.value(then) + ahead.map_or(0.0, |ahead| ahead * piece.rate().value(piece.to)));
            }
        }
    }

    pub fn is_active(&self) -> bool {
        self.time > 0.0 || self.varying.is_some()
    }

    /// Whether a varying delay reads at `now` beyond one of the breakpoints that it was between.
    pub fn has_left_segment(&self, now: f64) -> bool {
        self.varying.is_some() && (now - self.time >= self.next_breakpoint() || now - self.time < self.passed)
    }

    /// The piece that the delay outputs at `now`.
    fn piece(&self, now: f64) -> &ChebyshevPiece {
        &self.pieces[self.place(now - self.time)]
    }

    /// The index of the piece that has the input at `then`, staying between the breakpoints on either side.
    fn place(&self, then: f64) -> usize {
        let then = then.max(self.passed);
        let next = self.next_breakpoint();
        self.pieces.partition_point(|piece| piece.from <= then && piece.from < next).saturating_sub(1)
    }

    fn next_breakpoint(&self) -> f64 {
        self.breakpoints
            .front()
            .filter(|_| self.stops_at_breakpoints)
            .map_or(f64::INFINITY, |breakpoint| breakpoint.time)
    }

    /// The longest step from `now`, up to `wanted`, over which the output is smooth enough for the stages to see all of
    /// it. A step may always be as long as those that recorded the input, so that steps do not shrink with each pass
    /// through the delay.
    pub fn resolving_step(&self, now: f64, wanted: f64, tolerance: f64) -> f64 {
        let then = (now - self.time).max(self.passed);
        let first = self.place(then);
        let (piece, Some(next)) = (&self.pieces[first], self.pieces.get(first + 1)) else { return wanted };
        let least = (piece.to - then).max((piece.to - piece.from).min(next.to - next.from));
        let reach = wanted.min(self.next_breakpoint().min(now) - then);
        let mut length = reach;
        while length > least && !self.is_smooth(then, then + length, tolerance) {
            length *= 0.5;
        }
        if length < reach { length.max(least) } else { wanted }
    }

    /// Whether one polynomial passes near every piece between two times.
    fn is_smooth(&self, from: f64, to: f64, tolerance: f64) -> bool {
        let values = ChebyshevPiece::nodes(from, to).map(|time| self.pieces[self.place(time)].value(time));
        let whole = ChebyshevPiece::through(from, to, values);
        let allowed = self.allowed_error(&whole, tolerance);
        let is_near = |piece: &ChebyshevPiece| {
            let (from, to) = (piece.from.max(from), piece.to.min(to));
            [from, from.midpoint(to), to].iter().all(|&time| (piece.value(time) - whole.value(time)).abs() <= allowed)
        };
        whole.error() <= allowed && self.pieces.range(self.place(from)..=self.place(to)).all(is_near)
    }

    /// The error allowed in a piece. Where the input is steep, it includes the effect of rounding in the time.
    pub fn allowed_error(&self, piece: &ChebyshevPiece, tolerance: f64) -> f64 {
        tolerance * self.peak
            + piece.rate().size() * f64::EPSILON * (piece.to + if self.varying.is_some() { 0.0 } else { self.time })
    }

    /// The most recent value of the input.
    pub fn latest(&self) -> f64 {
        self.pieces.back().map_or(f64::NAN, |piece| piece.value(piece.to))
    }

    pub fn extend(&mut self, piece: ChebyshevPiece) {
        self.pieces.push_back(piece);
    }

    /// Drops the pieces that are no longer needed at `now` or later.
    pub fn forget(&mut self, now: f64) {
        while self.varying.is_none() && self.pieces.len() > 2 && self.pieces[1].to < now - self.time {
            self.pieces.pop_front();
        }
    }

    pub fn mark_breakpoint(&mut self, time: f64, generation: u8) {
        self.breakpoints.push_back(Breakpoint { time, generation });
    }

    /// The time at which the next breakpoint reaches the output, where that is known beforehand.
    pub fn next_edge(&self) -> Option<f64> {
        self.breakpoints.front().filter(|_| self.varying.is_none()).map(|breakpoint| breakpoint.time + self.time)
    }

    /// Removes the breakpoints that reach the output by `clock`, and returns the lowest generation among them.
    pub fn pass_breakpoints(&mut self, clock: f64) -> Option<u8> {
        if let Some(Varying { behind, .. }) = &mut self.varying {
            let then = clock - self.time;
            let mut generations = Vec::new();
            while let Some(breakpoint) = self.breakpoints.pop_front_if(|breakpoint| breakpoint.time <= then) {
                generations.push(behind.push_mut(breakpoint).generation);
            }
            while let Some(breakpoint) = behind.pop_if(|breakpoint| breakpoint.time > then) {
                generations.push(breakpoint.generation);
                self.breakpoints.push_front(breakpoint);
            }
            self.passed = behind.last().map_or(f64::NEG_INFINITY, |breakpoint| breakpoint.time);
            return generations.into_iter().min();
        }
        let due =
            std::iter::from_fn(|| self.breakpoints.pop_front_if(|breakpoint| breakpoint.time + self.time <= clock));
        due.inspect(|breakpoint| self.passed = breakpoint.time).map(|breakpoint| breakpoint.generation).min()
    }
}

impl ModelInstance<'_> {
    /// Sets each delay's output, and its rates, for the time that is loaded.
    pub fn read_delays(&mut self) {
        let mut histories = std::mem::take(&mut self.histories);
        History::read(&histories, self);
        let delays = &self.program.delays;
        if delays.any_varies {
            // The times may read the fixed delays.
            self.run(&delays.times);
            histories.iter_mut().zip(self.results(&delays.times)).for_each(|(history, time)| history.time = time);
            History::read(&histories, self);
        }
        self.histories = histories;
    }
}
