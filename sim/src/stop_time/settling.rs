//! Watches a trial run, from one round time to the next. A time is accepted as the stop time if the trajectory shows
//! nothing new up to twice that time.

use super::preview::Preview;
use super::{DEFAULT_STOP, FOR_PLOTS, SettlingCriterion, TAIL_FRACTION, first_guess, round_up};
use crate::driver::free_run::Observer;
use crate::instance::ModelInstance;
use crate::motion::{self, Envelope};
use crate::numeric::{largest, spectrum};
use crate::program::Program;

/// Enough for some thousands of cycles, and done in a fraction of a second.
const MAX_STEPS: usize = 100_000;
/// Slow motion costs few steps. So an apparent rest is followed to this many times its start, and a ramp to the square
/// of this times the first guess.
const MAX_LOOK_AHEAD: f64 = 1e9;
/// A variable that moves by under this many tolerances of its size may only be showing the solver's error.
const NOISE: f64 = 10.0;
/// An irregular motion has shown its whole range once its envelope moves by under this fraction of that range.
const ROUGH_TOLERANCE: f64 = 0.05;
/// The search ends if the envelope is steady for this many round times, which is a decade, and the motion is still not
/// periodic.
const MAX_STEADY_WINDOWS: usize = 8;
/// The returns to a point, at equal intervals, that show a period. Chaos also returns near a point, but not so
/// regularly.
const RETURNS: usize = 3;
/// Intervals within this fraction of each other are one period.
const SAME_PERIOD: f64 = 0.02;
/// A quantity is still advancing if it moves this many times further in a window twice as long. A steady drift gives 2,
/// and one that levels off gives less.
const ADVANCE_RATIO: f64 = 1.2;
/// A motion that still covers this fraction of what it did in the previous, half as long, window is slowing as a power
/// of time, and not exponentially.
const POWER_LAW_RATIO: f64 = 0.3;
/// A first guess of fewer seconds comes from a law's infinite slope, such as that of a square root at zero.
const SINGULAR: f64 = 1e-18;
/// The fraction of its size by which rounding alone may move a state from one window to the next.
const ROUNDING: f64 = 1e-14;
/// A variable that moves on by this fraction of its whole range while the time doubles is drifting.
const DRIFT_FRACTION: f64 = 0.25;

/// Each point that it watches has the states, their rates, the inputs, the held values and then the guards.
pub struct SettlingDetector<'p> {
    program: &'p Program<'p>,
    criterion: SettlingCriterion,
    pub first_guess: f64,
    will_repeat: bool,
    is_output_only: Vec<bool>,
    has_integrals: bool,
    inputs: std::ops::Range<usize>,
    first_guard: usize,
    /// Whether the modes at the start come from a law's infinite slope, and so say nothing of what follows.
    is_start_singular: bool,
    whole: Envelope,
    windows: Vec<Window>,
    /// The first window whose start has yet to be judged as a stop time.
    next: usize,
    last: (f64, Vec<f64>),
    point: Vec<f64>,
    /// How many events have fired, and by when.
    firings: (usize, f64),
    /// The time since which the envelope has been roughly steady, and the number of round times at which it was fully
    /// steady.
    level: Option<(f64, usize)>,
    /// The states that were neither settled nor periodic at the last test.
    unsettled: Vec<usize>,
    /// The time since which the model has seemed settled or periodic, while something slow goes on that may yet change
    /// that.
    provisional: Option<f64>,
    found: Option<f64>,
}

struct Window {
    from: f64,
    /// The latest time event that was known at its start, not counting those of periodic waveforms.
    last_edge: f64,
    envelope: Envelope,
    start: Vec<f64>,
    /// When the motion came back to `start`.
    returns: Vec<f64>,
    is_at_start: bool,
}

impl<'p> Observer<'p> for SettlingDetector<'p> {
    fn observe_point(&mut self, instance: &mut ModelInstance<'p>, steps: usize) -> bool {
        self.read(instance);
        self.whole.include(&self.point);
        for at in self.next..self.windows.len() {
            let arrival = self.passes(&self.windows[at].start);
            let window = &mut self.windows[at];
            if let Some(part) = arrival.filter(|_| !window.is_at_start) {
                window.returns.push(self.last.0 + part * (instance.time() - self.last.0));
            }
            window.is_at_start = arrival.is_some();
        }
        self.windows.last_mut().into_iter().for_each(|window| window.envelope.include(&self.point));
        self.last.0 = instance.time();
        self.last.1.clone_from(&self.point);
        steps < motion::step_budget(self.program, MAX_STEPS)
    }

    fn next_target(&mut self, instance: &mut ModelInstance<'p>, firings: usize) -> Option<f64> {
        let time = instance.time();
        self.read(instance);
        if self.windows.is_empty() {
            let guess = first_guess(instance, self.criterion);
            (self.first_guess, self.will_repeat) = (guess.stop, guess.will_repeat);
            self.found = guess.is_sure.then_some(guess.stop);
            self.is_start_singular = guess.stop < SINGULAR;
            self.whole = Envelope::at(&self.point);
        } else if self.is_start_singular {
            let guess = first_guess(instance, self.criterion).stop;
            self.is_start_singular = guess > 2.0 * self.first_guess;
            self.first_guess = self.first_guess.max(guess);
        }
        if firings > self.firings.0 {
            self.firings = (firings, time);
        }
        while self.found.is_none()
            && self
                .windows
                .get(self.next)
                .is_some_and(|window| round_up(2.0 * window.from) <= time || window.from == 0.0)
        {
            if self.windows[self.next].from >= self.first_guess {
                self.test_stop_time(instance);
            }
            self.next += 1;
        }
        let envelope = Envelope::at(&self.point);
        let start = self.point.clone();
        self.last = (time, start.clone());
        let last_edge = largest(instance.edges().filter(|edge| !edge.1).map(|edge| edge.0));
        self.windows.push(Window { from: time, last_edge, envelope, start, returns: vec![], is_at_start: true });
        let is_irregular = self.provisional.is_none() && self.level.is_some_and(|level| level.1 >= MAX_STEADY_WINDOWS);
        // An apparent rest is followed less far, since rounding would disturb it in the end.
        let farthest = MAX_LOOK_AHEAD * self.provisional.unwrap_or(MAX_LOOK_AHEAD * self.first_guess);
        let goes_on = self.found.is_none() && !is_irregular && time < farthest;
        // Round times are at least a fifth apart.
        goes_on.then(|| round_up((1.1 * time).max(0.5 * self.first_guess)))
    }
}

impl<'p> SettlingDetector<'p> {
    pub fn new(program: &'p Program<'p>, criterion: SettlingCriterion) -> Self {
        let order = program.system.order;
        let rest = program.discrete.steady_equations.as_ref().map_or(&program.jacobian, |pair| &pair.1);
        let inputs: usize = program.system.inputs.iter().map(|input| input.symbols.len()).sum();
        Self {
            program,
            criterion,
            first_guess: DEFAULT_STOP,
            will_repeat: false,
            is_output_only: motion::output_only_integrals(program, &rest.pattern),
            has_integrals: (0..order).any(|state| motion::is_pure_integrator(program, state)),
            inputs: 2 * order..2 * order + inputs,
            first_guard: 2 * order + inputs + program.system.discretes.len(),
            is_start_singular: false,
            whole: Envelope::at(&[]),
            windows: vec![],
            next: 0,
            last: (0.0, vec![]),
            point: vec![],
            firings: (0, 0.0),
            level: None,
            unsettled: vec![],
            provisional: None,
            found: None,
        }
    }

    /// How far the motion was followed.
    pub fn time(&self) -> f64 {
        self.last.0
    }

    /// The stop time and, unless the model has settled or repeats by then, the states that do neither.
    pub fn choice(self) -> (f64, Option<Vec<usize>>) {
        let found = self.found.or(self.provisional);
        if found.is_some() || self.will_repeat || self.windows.is_empty() {
            return (found.unwrap_or(self.first_guess), None);
        }
        let mut stop = self.first_guess;
        if !motion::is_linear(self.program) {
            stop = self.level.map_or(stop, |level| level.0);
        }
        let (count, last_firing) = self.firings;
        if count > 0 && last_firing > 0.0 && self.last.0 > 2.0 * last_firing {
            stop = stop.max(round_up((1.0 + TAIL_FRACTION) * last_firing));
        }
        (stop, Some(self.unsettled))
    }

    fn read(&mut self, instance: &mut ModelInstance) {
        let program = self.program;
        self.point.clear();
        self.point.extend(instance.states());
        if self.has_integrals {
            instance.run(&program.rates);
            self.point.extend(instance.results(&program.rates));
        }
        self.point.resize(self.inputs.start, 0.0);
        instance.run(&program.inputs);
        self.point.extend(instance.results(&program.inputs).take(self.inputs.len()));
        self.point.extend(program.system.discretes.iter().map(|held| instance.symbol(held.symbol)));
        instance.run(&program.guards);
        self.point.extend(instance.results(&program.guards));
        // An input that nothing reads may have no value.
        self.point.iter_mut().filter(|value| !value.is_finite()).for_each(|value| *value = 0.0);
    }

    /// The fraction of the line from the last point to this one at which it comes within tolerance of `target`, if it
    /// does. A turning angle never returns, so its rate is compared instead.
    fn passes(&self, target: &[f64]) -> Option<f64> {
        let order = self.program.system.order;
        let mut from = 0.0_f64;
        let mut to = 1.0_f64;
        let turns = |state: usize| self.has_integrals && self.is_turning(state, &self.windows[self.next].envelope);
        let states = (0..order).map(|state| if turns(state) { order + state } else { state });
        let is_reached = states.chain(self.inputs.clone()).all(|at| {
            let reach = FOR_PLOTS.remainder * self.whole.width(at) + NOISE * self.criterion.rtol * self.whole.size(at);
            let offset = self.last.1[at] - target[at];
            let slope = self.point[at] - self.last.1[at];
            if slope == 0.0 {
                return offset.abs() <= reach;
            }
            let [first, second] = [(-reach - offset) / slope, (reach - offset) / slope];
            (from, to) = (from.max(first.min(second)), to.min(first.max(second)));
            from <= to
        });
        is_reached.then_some(from)
    }

    /// Whether a state is a pure integrator that feeds nothing back, or whose rate has kept one sign.
    fn is_turning(&self, state: usize, envelope: &Envelope) -> bool {
        let rate = self.program.system.order + state;
        self.is_output_only[state]
            || (envelope.low[rate] * envelope.high[rate] > 0.0 && motion::is_pure_integrator(self.program, state))
    }

    /// Tests the start of the next window as a stop time. On entry the instance holds the trajectory at twice that
    /// time.
    fn test_stop_time(&mut self, instance: &mut ModelInstance) {
        let order = self.program.system.order;
        let stop = self.windows[self.next].from;
        let half = self.windows.partition_point(|window| window.from < 0.5 * stop).min(self.next - 1);
        let [before, after] = [&self.windows[half..self.next], &self.windows[self.next..]]
            .map(|windows| windows.iter().fold(windows[0].envelope.clone(), |all, next| all.joined(&next.envelope)));
        let mut slopes = vec![0.0; self.program.jacobian.pattern.columns.len()];
        instance.jacobian(&self.program.jacobian, &mut slopes);
        let noise = self.noise(&slopes, stop);
        let allowed = |at: usize, part: f64| part * self.whole.width(at) + noise[at];
        // A motion that is small but still speeding up has not settled.
        let is_still = |at: usize| {
            after.width(at) <= allowed(at, self.criterion.remainder)
                && after.width(at) <= ADVANCE_RATIO * before.width(at) + noise[at]
        };
        let is_level = |at: usize, part: f64| after.shift(&before, at) <= allowed(at, part);

        let at_rest = |state: usize| if self.is_output_only[state] { order + state } else { state };
        let in_a_cycle = |state: usize| if self.is_turning(state, &after) { order + state } else { state };
        // Near an unstable point, such as a population that has almost died out, even the smallest growth is real.
        let is_leaving = || {
            (0..order).map(at_rest).any(|at| after.width(at) > ADVANCE_RATIO * before.width(at))
                && motion::growing_modes(&self.program.jacobian.pattern, &slopes).next().is_some()
        };
        let has_settled = (0..order).map(at_rest).chain(self.inputs.clone()).all(is_still) && !is_leaving();
        let cycling = || (0..order).map(in_a_cycle).chain(self.inputs.clone());
        // The points on a cycle are too far apart to show its envelope to a tighter criterion.
        let is_steady = cycling().all(|at| is_level(at, FOR_PLOTS.remainder));
        let repeats = is_steady && is_periodic(stop, &self.windows[self.next].returns);
        // A square wave always has an edge ahead too, but never one that stays ahead for a whole window.
        let is_awaiting = self.windows[self.next..].iter().any(|window| window.last_edge > instance.time())
            || (self.first_guard..self.point.len())
                .any(|guard| self.is_approaching_zero(guard, &before, &after, noise[guard]))
            || ((has_settled || repeats)
                && self.has_later_forcing(instance, stop, &|at| allowed(at, self.criterion.remainder)));

        let is_roughly_steady = !is_awaiting && cycling().all(|at| is_level(at, ROUGH_TOLERANCE));
        let swings = cycling().any(|at| after.width(at) > allowed(at, ROUGH_TOLERANCE));
        let (since, count) = self.level.unwrap_or((stop, 0));
        let unsettled =
            (0..order).filter(|&state| !is_still(at_rest(state)) && !is_level(in_a_cycle(state), FOR_PLOTS.remainder));
        // A slow passage, a saddle point, a timer and a counter all look like a steady state for a while.
        let is_moving =
            |part: f64| (0..order).map(at_rest).any(|at| after.width(at) > part * before.width(at) + part * noise[at]);
        // A leak can be so slow beside a parasitic mode that its eigenvalue is taken for zero.
        let is_leaking = || {
            let goes_on = |at: usize| after.width(at) > ROUNDING * self.whole.size(at);
            let moving = self.is_output_only[..order].iter().filter(|&&is_output_only| !is_output_only).count();
            (0..order).map(at_rest).any(goes_on)
                && spectrum::modes(&self.program.jacobian.pattern, &slopes).len() < moving
        };
        let is_unstable = || motion::growing_modes(&self.program.jacobian.pattern, &slopes).next().is_some();
        let mut switching_inputs =
            (0..order).filter(|&state| self.program.affects_switching[state]).chain(self.inputs.end..self.first_guard);
        let may_change = (has_settled
            && (is_moving(POWER_LAW_RATIO) || (is_moving(0.0) && is_unstable()) || is_leaking()))
            || switching_inputs.any(|at| !is_level(at, DRIFT_FRACTION));
        self.unsettled = unsettled.collect();
        self.level = is_roughly_steady.then_some((since, count + usize::from(is_steady && swings)));
        let holds = has_settled || repeats || (is_steady && self.provisional.is_some());
        let since = (holds && !is_awaiting).then(|| self.provisional.unwrap_or(stop));
        (self.provisional, self.found) =
            if may_change || !(has_settled || repeats) { (since, None) } else { (None, since) };
    }

    /// For each variable, how far the solver's error alone could move it. A variable whose terms cancel has the error
    /// of those terms.
    fn noise(&self, slopes: &[f64], span: f64) -> Vec<f64> {
        let pattern = &self.program.jacobian.pattern;
        let order = self.program.system.order;
        let mut noise =
            Vec::from_iter((0..self.point.len()).map(|at| NOISE * self.criterion.rtol * self.whole.size(at)));
        for state in 0..order {
            let terms = largest(pattern.row(state).map(|(place, column)| slopes[place] * self.point[column]));
            let own_rate = pattern.place(state, state).map_or(0.0, |place| slopes[place].abs());
            noise[order + state] += NOISE * self.criterion.rtol * terms;
            noise[state] += self.criterion.rtol * terms / own_rate.max(1.0 / span);
        }
        noise
    }

    /// Whether a guard is heading for zero, as that of a distant end stop may be, or has only just crossed it.
    fn is_approaching_zero(&self, guard: usize, before: &Envelope, after: &Envelope, noise: f64) -> bool {
        let gain = match (before.low[guard] > 0.0, before.high[guard] < 0.0) {
            (true, _) => before.low[guard] - after.low[guard],
            (_, true) => after.high[guard] - before.high[guard],
            _ => return false,
        };
        let has_crossed = after.low[guard] < -noise && after.high[guard] > noise;
        // The solver's error scales with the states, and not with a far threshold.
        has_crossed || (gain > noise * self.criterion.rtol && after.width(guard) > ADVANCE_RATIO * before.width(guard))
    }

    /// Whether time alone will later change an input or a rate far more than it has since `stop`, as `tanh(t - 100)`
    /// does wherever it is written.
    fn has_later_forcing(&self, instance: &ModelInstance, stop: f64, allowed: &dyn Fn(usize) -> f64) -> bool {
        let program = self.program;
        let order = self.program.system.order;
        let now = instance.time();
        let read =
            |instance: &mut ModelInstance| [instance.values(&program.rates), instance.values(&program.inputs)].concat();
        let mut preview = Preview::new(instance);
        let mut seen = Envelope::at(&read(&mut instance.clone()));
        preview.any(stop, now, |instance| {
            seen.include(&read(instance));
            false
        });
        let mut slopes = vec![0.0; program.jacobian.pattern.columns.len()];
        preview.any(now, MAX_LOOK_AHEAD * self.first_guess, |instance| {
            let values = read(instance);
            // A few readings may show only half the range of a waveform.
            let excess = |at: usize| (values[at] - seen.high[at]).max(seen.low[at] - values[at]) - seen.width(at);
            let pushed = Vec::from_iter((0..order).filter(|&state| excess(state) * now > allowed(state)));
            if !pushed.is_empty() {
                instance.jacobian(&program.jacobian, &mut slopes);
            }
            let own_rate = |state| program.jacobian.pattern.place(state, state).map_or(0.0, |at| slopes[at].abs());
            self.inputs.clone().zip(order..).any(|(input, at)| excess(at) > allowed(input))
                || pushed.into_iter().any(|state| excess(state) > own_rate(state) * allowed(state))
        })
    }
}

/// Whether the trajectory returns at equal intervals to where it was at `from`. It may also pass that point in between.
fn is_periodic(from: f64, returns: &[f64]) -> bool {
    let intervals = Vec::from_iter(returns.windows(2).map(|pair| pair[1] - pair[0]));
    let longest = largest(intervals.iter().copied());
    let count = intervals.iter().filter(|&&interval| interval >= (1.0 - SAME_PERIOD) * longest).count();
    count >= RETURNS && count as f64 * longest >= from / RETURNS as f64
}
