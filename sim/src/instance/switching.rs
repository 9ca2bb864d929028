//! The switches' held values, and when they next change.
//!
//! Switches inside an algebraic loop decide each other's guards, so their pieces are a complementarity problem. It is
//! solved from the pieces that are held, which keeps a loop with several solutions on its branch.

use std::hash::Hasher;

use rustc_hash::FxHasher;

use super::ModelInstance;
use crate::program::Switch;
use crate::program::switches::GuardTest;

/// Flipping every violated switch at once nearly always ends within this many rounds, but can cycle.
const QUICK_ROUNDS: usize = 4;
/// The most combinations of pieces to try when a loop's present branch of solutions ends.
const MAX_TRIALS: usize = 5000;
/// In that search, the most rows of a table that a loop may jump over.
const MAX_ROWS: i32 = 100;

/// Times closer than this are one instant: 3·0.1 and 0.3 differ in floating point.
#[inline]
pub fn time_resolution(time: f64) -> f64 {
    1e-14 * time.abs() + 1e-100
}

impl ModelInstance<'_> {
    /// Puts every switch on the piece that its guard chooses, reading the timed ones at `clock`. False if no choice of
    /// pieces is consistent.
    pub fn update_switches(&mut self, clock: f64) -> bool {
        let program = self.program;
        self.update_timed_switches(clock);
        if program.timed_count == program.first_watcher {
            return true;
        }
        self.bands[..program.first_watcher].fill(0.0);
        let mut tried = Vec::new();
        let mut cycles = 0;
        for round in 0..100 + 50 * program.switches.len() {
            self.unsolved = None;
            self.run(&program.guards);
            if cycles > 0 {
                self.bands[..program.first_watcher].fill(0.0);
                self.widen_bands(0.5, |_| true);
            }
            let is_one_at_a_time = round >= QUICK_ROUNDS;
            let (has_changed, in_loop) = self.flip_violated(is_one_at_a_time);
            let unsolved = self.unsolved.filter(|_| !has_changed);
            if !has_changed && unsolved.is_none() {
                return true;
            }
            if program.time_guards_read_switches {
                self.update_timed_switches(clock);
            }
            if unsolved.is_none() && !(is_one_at_a_time && self.has_tried(&mut tried)) {
                continue;
            }
            // In a tie, rounding makes each piece look slightly wrong. The dead bands settle that in the next round.
            cycles += 1;
            tried.clear();
            match unsolved.or(in_loop) {
                _ if cycles == 1 && unsolved.is_none() => {}
                Some(block) if cycles < program.switches.len() + 3 && self.search_pieces(block) => {}
                _ => return unsolved.is_some(),
            }
        }
        false
    }

    /// Does `work` on the pieces that the guards choose at the loaded point, and then restores the held ones.
    pub fn with_consistent_switches<T>(&mut self, clock: f64, work: impl FnOnce(&mut Self) -> T) -> T {
        let held = Vec::from_iter(self.held());
        let bands = self.bands.clone();
        self.update_switches(clock);
        let result = work(self);
        self.hold(&held);
        self.bands = bands;
        result
    }

    /// The held value of each switch.
    pub fn held(&self) -> impl Iterator<Item = f64> {
        self.program.switches.iter().map(|switch| self.get(switch.held))
    }

    pub fn hold(&mut self, values: &[f64]) {
        self.program.switches.iter().zip(values).for_each(|(switch, &value)| self.set(switch.held, value));
    }

    /// Whether the guard, as last computed, disagrees with the held value by more than its band.
    #[inline]
    pub fn is_violated(&self, index: usize) -> bool {
        let switch = &self.program.switches[index];
        let value = switch.test.value(self.get(switch.guard));
        value != self.get(switch.held) && !value.is_nan() && -self.margin(switch) >= self.bands[index]
    }

    /// How far the guard, as last computed, is inside the range of the held value.
    #[inline]
    pub fn margin(&self, switch: &Switch) -> f64 {
        let (low, high) = switch.test.range(self.get(switch.held));
        let guard = self.get(switch.guard);
        (guard - low).min(high - guard)
    }

    #[inline]
    pub fn band(&self, index: usize) -> f64 {
        self.bands[index]
    }

    /// Widens the dead band of each chosen switch to `part` times the uncertainty of its guard.
    pub fn widen_bands(&mut self, part: f64, is_chosen: impl Fn(usize) -> bool) {
        let program = self.program;
        self.run_with_uncertainty(&program.guards);
        for (index, switch) in program.switches[..program.first_watcher].iter().enumerate().skip(program.timed_count) {
            if is_chosen(index) {
                self.widen_band(index, part * self.error(switch.guard));
            }
        }
    }

    pub fn set_band(&mut self, index: usize, band: f64) {
        self.bands[index] = band;
    }

    pub fn widen_band(&mut self, index: usize, band: f64) {
        if band.is_finite() {
            self.bands[index] = self.bands[index].max(band);
        }
    }

    /// For each timed switch that will change again: the time at which it next does, and whether it keeps repeating.
    pub fn edges(&mut self) -> impl Iterator<Item = (f64, bool)> {
        let program = self.program;
        let time = self.get(self.program.time);
        let clock = time + time_resolution(time);
        let is_moving = self.pseudo_time.is_none();
        self.set(program.time, clock);
        self.run(&program.time_guards);
        self.set(program.time, time);
        let timed = program.switches.iter().zip(&program.time_guards.results[program.timed_count..]);
        let edges = timed.map(move |(switch, &slope)| {
            let (low, high) = switch.test.range(self.get(switch.held));
            let slope = self.get(slope);
            // The guard of `floor(t)` is the time's own slot, which has been restored, so use `clock`.
            let guard = if switch.guard == program.time { clock } else { self.get(switch.guard) };
            let distance = if slope > 0.0 { high } else { low } - guard;
            (clock + distance / slope, switch.test == GuardTest::Floor)
        });
        edges.filter(move |edge| edge.0.is_finite() && is_moving)
    }

    pub fn shortest_period(&mut self) -> f64 {
        self.periods().fold(f64::INFINITY, f64::min)
    }

    /// The periods of the timed switches that repeat for ever, as those of a square wave do.
    pub fn periods(&mut self) -> impl Iterator<Item = f64> {
        let program = self.program;
        self.run(&program.time_guards);
        let timed = program.switches.iter().zip(&program.time_guards.results[program.timed_count..]);
        let repeating = timed.filter(|(switch, _)| switch.repeats);
        repeating.map(|(_, &slope)| self.get(slope).abs().recip())
    }

    /// The loop ends, because a timed guard reads only the switches before it.
    fn update_timed_switches(&mut self, clock: f64) {
        let program = self.program;
        let time = self.get(self.program.time);
        self.set(program.time, if self.pseudo_time.is_some() { -time_resolution(0.0) } else { clock });
        let mut has_changed = program.timed_count > 0;
        while std::mem::take(&mut has_changed) {
            self.run(&program.time_guards);
            for switch in &program.switches[..program.timed_count] {
                let value = switch.test.value(self.get(switch.guard));
                if value != self.get(switch.held) && !value.is_nan() {
                    self.set(switch.held, value);
                    has_changed = true;
                }
            }
        }
        self.set(program.time, time);
    }

    /// Flips the violated switches. Returns whether there were any, and the loop of the first one that is in a loop.
    /// With `is_one_at_a_time`, only that one is flipped among those in loops. That is Murty's least-index rule, which
    /// cannot cycle in a passive network.
    fn flip_violated(&mut self, is_one_at_a_time: bool) -> (bool, Option<usize>) {
        let program = self.program;
        let mut has_changed = false;
        let mut in_loop = None;
        for (index, switch) in program.switches[..program.first_watcher].iter().enumerate().skip(program.timed_count) {
            if !self.is_violated(index) || (is_one_at_a_time && switch.block.is_some() && in_loop.is_some()) {
                continue;
            }
            let held = self.get(switch.held);
            let value = switch.test.value(self.get(switch.guard));
            let is_walking = is_one_at_a_time && switch.block.is_some() && switch.test == GuardTest::Floor;
            self.set(switch.held, if is_walking { held + (value - held).signum() } else { value });
            has_changed = true;
            in_loop = in_loop.or(switch.block);
        }
        (has_changed, in_loop)
    }

    fn has_tried(&self, tried: &mut Vec<u64>) -> bool {
        let mut hasher = FxHasher::default();
        self.held().for_each(|value| hasher.write_u64(value.to_bits()));
        let is_known = tried.contains(&hasher.finish());
        tried.push(hasher.finish());
        is_known
    }

    /// Looks for pieces on which a loop has a solution, with the fewest changes first.
    fn search_pieces(&mut self, block: usize) -> bool {
        let program = self.program;
        let start = Vec::from_iter(self.held());
        let members = Vec::from_iter((0..start.len()).filter(|&index| program.switches[index].block == Some(block)));
        let mut moves: Vec<(usize, f64)> = Vec::new();
        for &index in &members {
            let values = match program.switches[index].test {
                GuardTest::AtLeastZero | GuardTest::AboveZero => vec![0.0, 1.0],
                GuardTest::Sign | GuardTest::Crossing => vec![-1.0, 1.0, 0.0],
                GuardTest::Floor => {
                    (1..=MAX_ROWS).flat_map(|rows| [rows, -rows]).map(|rows| start[index] + f64::from(rows)).collect()
                }
            };
            moves.extend(values.into_iter().filter(|&value| value != start[index]).map(|value| (index, value)));
        }
        let mut trials = std::collections::VecDeque::from_iter((0..moves.len()).map(|first| vec![first]));
        for count in 0..MAX_TRIALS {
            let Some(chosen) = trials.pop_front() else { break };
            self.hold(&start);
            chosen.iter().for_each(|&at| self.set(program.switches[moves[at].0].held, moves[at].1));
            self.unsolved = None;
            self.run(&program.guards);
            self.bands[..program.first_watcher].fill(0.0);
            self.widen_bands(0.5, |_| true);
            if self.unsolved != Some(block) && !members.iter().any(|&index| self.is_violated(index)) {
                return true;
            }
            let last = chosen[chosen.len() - 1];
            let later = (last + 1..moves.len()).filter(|&next| moves[next].0 != moves[last].0);
            let room = MAX_TRIALS.saturating_sub(count + trials.len());
            trials.extend(later.take(room).map(|next| [&chosen[..], &[next]].concat()));
        }
        self.hold(&start);
        false
    }
}
