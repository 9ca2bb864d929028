//! Runs ahead from one round time to the next. A time will do if the motion up to twice that time shows nothing new.

use super::future::Future;
use super::{AFTERMATH, ANY_STOP, Standard, TO_THE_EYE, first_guess, round_up};
use crate::driver::coast::Observer;
use crate::instance::ModelInstance;
use crate::motion::{self, Envelope};
use crate::numeric::{largest, spectrum};
use crate::program::Program;

/// Some thousands of cycles, in a fraction of a second.
const MOST_STEPS: usize = 100_000;
/// A creep costs few steps, so it is followed to this many times its start, and a ramp to the square of that.
const FARTHEST: f64 = 1e9;
/// A variable that moves by under this many tolerances of its size may only be showing the solver's error.
const NOISE: f64 = 10.0;
/// An envelope that moves by under this part of the swing has shown all that an irregular motion will.
const ROUGHLY: f64 = 0.05;
/// A steady envelope around a motion that has not repeated for this many round times, a decade, ends the search.
const PATIENCE: usize = 8;
/// Chaos comes back near a point too, but not this many times after the same interval.
const RETURNS: usize = 3;
/// Intervals within this part of each other are one period.
const SAME_PERIOD: f64 = 0.02;
/// A guard that a steady drift brings nearer gains twice as much in twice the time, and one that levels off gains less.
const KEEPS_COMING: f64 = 1.2;
/// A motion that moves by over this part of what it did in half the time is slowing as a power of time, and not dying down.
const CREEPS: f64 = 0.3;
/// A first guess of fewer seconds comes from a law's infinite slope, such as that of a square root at zero.
const SINGULAR: f64 = 1e-18;
/// The part of its size by which rounding alone may move a state from one window to the next.
const ROUNDING: f64 = 1e-14;
/// What moves on by this part of its whole range, as time doubles, is drifting.
const DRIFTS: f64 = 0.25;

/// It watches a point that has the states, their rates, the inputs, the held values and then the guards.
pub struct Scout<'p> {
    program: &'p Program<'p>,
    standard: Standard,
    pub first_guess: f64,
    will_repeat: bool,
    is_idle: Vec<bool>,
    has_integrals: bool,
    inputs: std::ops::Range<usize>,
    first_guard: usize,
    /// Whether the modes at the start are those of a vertical law, and tell nothing of what follows.
    is_start_singular: bool,
    whole: Envelope,
    windows: Vec<Window>,
    /// The first window whose start has yet to be judged as a stop time.
    next: usize,
    last: (f64, Vec<f64>),
    point: Vec<f64>,
    /// How many events have fired, and by when.
    firings: (usize, f64),
    /// The time since which the envelope has been roughly steady, and for how many round times it has been quite so.
    level: Option<(f64, usize)>,
    /// The states that last stood in the way.
    restless: Vec<usize>,
    /// The time since which it has seemed to settle or repeat, while something goes on that may yet end that.
    provisional: Option<f64>,
    found: Option<f64>,
}

struct Window {
    from: f64,
    /// The latest edge that was known at its start, but for the periods of waveforms.
    last_edge: f64,
    envelope: Envelope,
    start: Vec<f64>,
    /// When the motion came back to `start`.
    returns: Vec<f64>,
    is_at_start: bool,
}

impl<'p> Observer<'p> for Scout<'p> {
    fn see(&mut self, instance: &mut ModelInstance<'p>, steps: usize) -> bool {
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
        steps < motion::step_budget(self.program, MOST_STEPS)
    }

    fn arrive(&mut self, instance: &mut ModelInstance<'p>, firings: usize) -> Option<f64> {
        let time = instance.time();
        self.read(instance);
        if self.windows.is_empty() {
            let guess = first_guess(instance, self.standard);
            (self.first_guess, self.will_repeat) = (guess.stop, guess.will_repeat);
            self.found = guess.is_sure.then_some(guess.stop);
            self.is_start_singular = guess.stop < SINGULAR;
            self.whole = Envelope::at(&self.point);
        } else if self.is_start_singular {
            let guess = first_guess(instance, self.standard).stop;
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
                self.judge(instance);
            }
            self.next += 1;
        }
        let envelope = Envelope::at(&self.point);
        let start = self.point.clone();
        self.last = (time, start.clone());
        let last_edge = largest(instance.edges().filter(|edge| !edge.1).map(|edge| edge.0));
        self.windows.push(Window { from: time, last_edge, envelope, start, returns: vec![], is_at_start: true });
        let is_irregular = self.provisional.is_none() && self.level.is_some_and(|level| level.1 >= PATIENCE);
        // What seems at rest is followed less far, since in the end rounding would move it.
        let farthest = FARTHEST * self.provisional.unwrap_or(FARTHEST * self.first_guess);
        let goes_on = self.found.is_none() && !is_irregular && time < farthest;
        // Round times are at least a fifth apart.
        goes_on.then(|| round_up((1.1 * time).max(0.5 * self.first_guess)))
    }
}

impl<'p> Scout<'p> {
    pub fn new(program: &'p Program<'p>, standard: Standard) -> Self {
        let order = program.system.order;
        let rest = program.discrete.sampled_rest.as_ref().map_or(&program.jacobian, |pair| &pair.1);
        let inputs: usize = program.system.inputs.iter().map(|input| input.symbols.len()).sum();
        Self {
            program,
            standard,
            first_guess: ANY_STOP,
            will_repeat: false,
            is_idle: motion::idle_integrals(program, &rest.pattern),
            has_integrals: (0..order).any(|state| motion::is_plain_integral(program, state)),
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
            restless: vec![],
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
            stop = stop.max(round_up((1.0 + AFTERMATH) * last_firing));
        }
        (stop, Some(self.restless))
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

    /// How far along the line from the last point to this one it reaches `target`, if it does. An angle that turns does
    /// not come back, so its rate stands for it.
    fn passes(&self, target: &[f64]) -> Option<f64> {
        let order = self.program.system.order;
        let mut from = 0.0_f64;
        let mut to = 1.0_f64;
        let turns = |state: usize| self.has_integrals && self.is_turning(state, &self.windows[self.next].envelope);
        let states = (0..order).map(|state| if turns(state) { order + state } else { state });
        let is_reached = states.chain(self.inputs.clone()).all(|at| {
            let reach = TO_THE_EYE.remainder * self.whole.width(at) + NOISE * self.standard.rtol * self.whole.size(at);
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

    /// Whether a state is a plain integral that is idle, or whose rate has kept one sign.
    fn is_turning(&self, state: usize, envelope: &Envelope) -> bool {
        let rate = self.program.system.order + state;
        self.is_idle[state]
            || (envelope.low[rate] * envelope.high[rate] > 0.0 && motion::is_plain_integral(self.program, state))
    }

    /// Judges the start of the next window as a stop time. The instance holds the motion at twice that time.
    fn judge(&mut self, instance: &mut ModelInstance) {
        let order = self.program.system.order;
        let stop = self.windows[self.next].from;
        let half = self.windows.partition_point(|window| window.from < 0.5 * stop).min(self.next - 1);
        let [before, after] = [&self.windows[half..self.next], &self.windows[self.next..]]
            .map(|windows| windows.iter().fold(windows[0].envelope.clone(), |all, next| all.joined(&next.envelope)));
        let mut slopes = vec![0.0; self.program.jacobian.pattern.columns.len()];
        instance.jacobian(&self.program.jacobian, &mut slopes);
        let noise = self.noise(&slopes, stop);
        let allowed = |at: usize, part: f64| part * self.whole.width(at) + noise[at];
        // What is small but still gathers pace has yet to happen.
        let is_still = |at: usize| {
            after.width(at) <= allowed(at, self.standard.remainder)
                && after.width(at) <= KEEPS_COMING * before.width(at) + noise[at]
        };
        let is_level = |at: usize, part: f64| after.shift(&before, at) <= allowed(at, part);

        let at_rest = |state: usize| if self.is_idle[state] { order + state } else { state };
        let in_a_cycle = |state: usize| if self.is_turning(state, &after) { order + state } else { state };
        // Near an unstable point, as where a population has all but died out, even the least growth is real.
        let is_leaving = || {
            (0..order).map(at_rest).any(|at| after.width(at) > KEEPS_COMING * before.width(at))
                && motion::growing_modes(&self.program.jacobian.pattern, &slopes).next().is_some()
        };
        let has_settled = (0..order).map(at_rest).chain(self.inputs.clone()).all(is_still) && !is_leaving();
        let cycling = || (0..order).map(in_a_cycle).chain(self.inputs.clone());
        // Points on a cycle are too far apart to show its envelope to a finer standard.
        let is_steady = cycling().all(|at| is_level(at, TO_THE_EYE.remainder));
        let repeats = is_steady && is_periodic(stop, &self.windows[self.next].returns);
        // The fall of a square wave is always ahead too, but never for a whole window.
        let is_awaiting = self.windows[self.next..].iter().any(|window| window.last_edge > instance.time())
            || (self.first_guard..self.point.len()).any(|guard| self.is_coming(guard, &before, &after, noise[guard]))
            || ((has_settled || repeats)
                && self.will_be_moved(instance, stop, &|at| allowed(at, self.standard.remainder)));

        let is_roughly_steady = !is_awaiting && cycling().all(|at| is_level(at, ROUGHLY));
        let swings = cycling().any(|at| after.width(at) > allowed(at, ROUGHLY));
        let (since, count) = self.level.unwrap_or((stop, 0));
        let restless =
            (0..order).filter(|&state| !is_still(at_rest(state)) && !is_level(in_a_cycle(state), TO_THE_EYE.remainder));
        // A bottleneck, a saddle, a timer and a counter all look like rest for a while.
        let is_moving =
            |part: f64| (0..order).map(at_rest).any(|at| after.width(at) > part * before.width(at) + part * noise[at]);
        // A leak can be too slow to show beside a parasitic mode.
        let is_leaking = || {
            let goes_on = |at: usize| after.width(at) > ROUNDING * self.whole.size(at);
            let moving = self.is_idle[..order].iter().filter(|&&is_idle| !is_idle).count();
            (0..order).map(at_rest).any(goes_on)
                && spectrum::modes(&self.program.jacobian.pattern, &slopes).len() < moving
        };
        let is_unstable = || motion::growing_modes(&self.program.jacobian.pattern, &slopes).next().is_some();
        let mut deciders =
            (0..order).filter(|&state| self.program.is_decisive[state]).chain(self.inputs.end..self.first_guard);
        let may_change = (has_settled && (is_moving(CREEPS) || (is_moving(0.0) && is_unstable()) || is_leaking()))
            || deciders.any(|at| !is_level(at, DRIFTS));
        self.restless = restless.collect();
        self.level = is_roughly_steady.then_some((since, count + usize::from(is_steady && swings)));
        let holds = has_settled || repeats || (is_steady && self.provisional.is_some());
        let since = (holds && !is_awaiting).then(|| self.provisional.unwrap_or(stop));
        (self.provisional, self.found) =
            if may_change || !(has_settled || repeats) { (since, None) } else { (None, since) };
    }

    /// By variable, how far the solver's error alone could move it. One whose terms cancel has their error.
    fn noise(&self, slopes: &[f64], span: f64) -> Vec<f64> {
        let pattern = &self.program.jacobian.pattern;
        let order = self.program.system.order;
        let mut noise =
            Vec::from_iter((0..self.point.len()).map(|at| NOISE * self.standard.rtol * self.whole.size(at)));
        for state in 0..order {
            let terms = largest(pattern.row(state).map(|(place, column)| slopes[place] * self.point[column]));
            let own_rate = pattern.place(state, state).map_or(0.0, |place| slopes[place].abs());
            noise[order + state] += NOISE * self.standard.rtol * terms;
            noise[state] += self.standard.rtol * terms / own_rate.max(1.0 / span);
        }
        noise
    }

    /// Whether a guard is on its way to zero, as that of a far end stop is, or has only just got there.
    fn is_coming(&self, guard: usize, before: &Envelope, after: &Envelope, noise: f64) -> bool {
        let gain = match (before.low[guard] > 0.0, before.high[guard] < 0.0) {
            (true, _) => before.low[guard] - after.low[guard],
            (_, true) => after.high[guard] - before.high[guard],
            _ => return false,
        };
        let has_crossed = after.low[guard] < -noise && after.high[guard] > noise;
        // The solver's error scales with the states, and not with a far threshold.
        has_crossed || (gain > noise * self.standard.rtol && after.width(guard) > KEEPS_COMING * before.width(guard))
    }

    /// Whether time alone will do far more to an input or a rate than it has since `stop`, as `tanh(t - 100)` does
    /// wherever it is written.
    fn will_be_moved(&self, instance: &ModelInstance, stop: f64, allowed: &dyn Fn(usize) -> f64) -> bool {
        let program = self.program;
        let order = self.program.system.order;
        let now = instance.time();
        let read =
            |instance: &mut ModelInstance| [instance.values(&program.rates), instance.values(&program.inputs)].concat();
        let mut future = Future::new(instance);
        let mut seen = Envelope::at(&read(&mut instance.clone()));
        future.any(stop, now, |instance| {
            seen.include(&read(instance));
            false
        });
        let mut slopes = vec![0.0; program.jacobian.pattern.columns.len()];
        future.any(now, FARTHEST * self.first_guess, |instance| {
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

/// Whether a motion keeps coming back, after one interval, to where it was at `from`. It may pass there in between too.
fn is_periodic(from: f64, returns: &[f64]) -> bool {
    let intervals = Vec::from_iter(returns.windows(2).map(|pair| pair[1] - pair[0]));
    let longest = largest(intervals.iter().copied());
    let count = intervals.iter().filter(|&&interval| interval >= (1.0 - SAME_PERIOD) * longest).count();
    count >= RETURNS && count as f64 * longest >= from / RETURNS as f64
}
