//! Finds the first switching point within a step, on the step's interpolant.

use crate::machine::Machine;
use crate::machine::latch::resolution;
use crate::numeric::largest;
use crate::program::Program;
use crate::solver::Step;

/// The guards are read at this many equal parts of a window, and wherever three readings suggest a dip between them.
const PARTS: usize = 4;
const MOST_WINDOWS: usize = 100_000;

pub struct Locator {
    states: Vec<f64>,
    /// By reading and guard.
    margins: Vec<Vec<f64>>,
    /// By guard: its largest margin since this was cleared.
    pub reaches: Vec<f64>,
}

impl Locator {
    pub fn new(program: &Program) -> Self {
        Self {
            states: vec![0.0; program.system.order],
            margins: vec![vec![0.0; program.guards.results.len()]; PARTS + 1],
            reaches: vec![0.0; program.guards.results.len()],
        }
    }

    /// The earliest time at which a guard has passed its switching point. If there is none, the machine is left with
    /// the guards at the end of the step. `may_hop` says that a guard is about to cross and may soon cross back.
    pub fn first_crossing(&mut self, machine: &mut Machine, step: &mut Step, may_hop: bool) -> Option<f64> {
        if self.margins[0].is_empty() {
            return None;
        }
        let (count, from, to) = (self.windows(machine, step), step.from, step.to);
        let time = |window: usize| if window == count { to } else { from + (to - from) * window as f64 / count as f64 };
        (0..count)
            .find_map(|window| self.search(machine, step, [time(window), time(window + 1)], may_hop && window == 0))
    }

    /// One for each radian that a guard's fastest angle turns through. A shaft at a steady speed allows steps of many
    /// turns, and the solver sees nothing of a cam on it while the cam's piece is held.
    fn windows(&mut self, machine: &mut Machine, step: &mut Step) -> usize {
        let routine = &machine.program.guard_angles;
        if routine.results.is_empty() {
            return 1;
        }
        let [first, middle, last] = [step.from, 0.5 * (step.from + step.to), step.to].map(|time| {
            (step.interpolate)(time, &mut self.states);
            machine.load(time, &self.states);
            machine.values(routine)
        });
        let turns = (0..first.len()).flat_map(|at| [middle[at] - first[at], last[at] - middle[at]]);
        ((2.0 * largest(turns.filter(|turn| turn.is_finite()))).round() as usize).clamp(1, MOST_WINDOWS)
    }

    fn search(&mut self, machine: &mut Machine, step: &mut Step, [from, to]: [f64; 2], may_hop: bool) -> Option<f64> {
        let time = |part: f64| if part == PARTS as f64 { to } else { from + (to - from) * part / PARTS as f64 };
        let mut probe = Probe { machine, step, states: &mut self.states };
        let hops = [1e-6, 1e-4, 1e-2, 0.1].into_iter().filter(|_| may_hop);
        if let Some(violated) = hops.map(time).find(|&time| time > from && probe.is_violated(time)) {
            return Some(probe.narrow(from, violated));
        }
        let mut first_violated = None;
        for (part, margins) in self.margins.iter_mut().enumerate() {
            if probe.is_violated(time(part as f64)) && part > 0 {
                first_violated.get_or_insert(part);
            }
            probe.margins(margins);
            self.reaches.iter_mut().zip(margins).for_each(|(reach, margin)| *reach = reach.max(*margin));
        }
        let mut end = first_violated.map(|part| time(part as f64));
        let mut has_moved = false;
        for (middle, guard) in
            (1..PARTS).flat_map(|middle| (0..self.margins[0].len()).map(move |guard| (middle, guard)))
        {
            let [a, b, c] = [middle - 1, middle, middle + 1].map(|part| self.margins[part][guard]);
            let (slope, curvature) = (0.5 * (c - a), a - 2.0 * b + c);
            let (left, right) = (time(middle as f64 - 1.0), time(middle as f64 + 1.0).min(end.unwrap_or(to)));
            let is_dip = slope.abs() < curvature && b - 0.5 * slope * slope / curvature < 0.5 * curvature;
            if is_dip && left < right {
                has_moved = true;
                end = probe.descend(guard, left, right).or(end);
            }
        }
        let Some(end) = end else {
            return (has_moved && probe.is_violated(to)).then_some(to);
        };
        let sound = (0..PARTS).map(|part| time(part as f64)).rfind(|&time| time < end).unwrap_or(from);
        Some(probe.narrow(sound, end))
    }
}

struct Probe<'a, 'm, 's> {
    machine: &'a mut Machine<'m>,
    step: &'a mut Step<'s>,
    states: &'a mut [f64],
}

impl Probe<'_, '_, '_> {
    /// Computes the guards at `time`.
    fn is_violated(&mut self, time: f64) -> bool {
        let program = self.machine.program;
        (self.step.interpolate)(time, self.states);
        self.machine.load(time, self.states);
        self.machine.run(&program.guards);
        let mut watched = program.switches.iter().zip(&self.machine.is_released).skip(program.timed_count);
        watched.any(|(switch, &is_released)| !is_released && self.machine.is_violated(switch))
    }

    fn margin(&self, guard: usize) -> f64 {
        let (program, index) = (self.machine.program, self.machine.program.timed_count + guard);
        if self.machine.is_released[index] { f64::NAN } else { self.machine.margin(&program.switches[index]) }
    }

    fn margins(&self, margins: &mut [f64]) {
        margins.iter_mut().enumerate().for_each(|(guard, margin)| *margin = self.margin(guard));
    }

    /// A golden-section search for one guard's least margin, which stops at the first violation.
    fn descend(&mut self, guard: usize, mut left: f64, mut right: f64) -> Option<f64> {
        const CUT: f64 = 0.381_966_011_250_105;
        let (mut best, mut least) = (left, f64::INFINITY);
        for _ in 0..30 {
            let time = best + CUT * (if right - best > best - left { right } else { left } - best);
            if self.is_violated(time) {
                return Some(time);
            }
            let margin = self.margin(guard);
            let bound = if margin < least { std::mem::replace(&mut best, time) } else { time };
            least = least.min(margin);
            *(if bound < best { &mut left } else { &mut right }) = bound;
        }
        None
    }

    /// The Illinois method, on whichever guard seems to cross first.
    fn narrow(&mut self, mut sound: f64, mut violated: f64) -> f64 {
        let count = self.machine.program.guards.results.len();
        let (mut before, mut after) = (vec![0.0; count], vec![0.0; count]);
        for (time, margins) in [(sound, &mut before), (violated, &mut after)] {
            self.is_violated(time);
            self.margins(margins);
        }
        let (least, mut last_side) = (0.1 * resolution(violated) + 1e-16 * self.step.length, None);
        for round in 0..200 {
            if violated - sound <= 2.0 * least {
                break;
            }
            let crossings = before.iter().zip(&after).filter(|(_, after)| **after <= 0.0);
            let fraction = crossings.map(|(before, after)| before / (before - after)).fold(f64::NAN, f64::min);
            let fraction = if fraction.is_nan() || (round > 6 && round % 2 == 1) { 0.5 } else { fraction };
            let time = (sound + fraction * (violated - sound)).max(sound + least).min(violated - least);
            let is_past = self.is_violated(time);
            let (end, moved, kept) =
                if is_past { (&mut violated, &mut after, &mut before) } else { (&mut sound, &mut before, &mut after) };
            *end = time;
            self.margins(moved);
            if last_side.replace(is_past) == Some(is_past) {
                kept.iter_mut().for_each(|margin| *margin *= 0.5);
            }
        }
        // Crossings that only rounding keeps apart belong to one instant.
        let later = (violated + 4.0 * least).min(self.step.to);
        if self.is_violated(later) { later } else { violated }
    }
}
