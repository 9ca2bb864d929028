//! Detects chattering and Zeno behaviour: switching points that accumulate. They end the run, unless the switch does
//! not change the rates.

use halfarrow_model::Role;
use halfarrow_model::diagnostic::{Code, Diagnostic, listed};
use halfarrow_symbolic::Expr;

use super::locate::RootFinder;
use crate::Failure;
use crate::instance::ModelInstance;
use crate::instance::errors::ROUNDING;
use crate::numeric::{at_time, largest};
use crate::program::Program;
use crate::solver::{Integrator, Interpolant};

/// A flip is rapid if the time since the last one is under this fraction of the time, plus the next term.
const RAPID_OF_TIME: f64 = 1e-9;
/// That term, as a fraction of the run.
const RAPID_OF_RUN: f64 = 1e-13;
/// This many rapid flips in a row count as chattering.
const MAX_RAPID_FLIPS: i32 = 12;
/// Each rapid flip of a harmless switch widens its dead band by this factor.
const WIDENING: f64 = 4.0;

#[derive(Clone)]
pub struct ChatterDetector {
    /// Indexed by switch.
    flips: Vec<Flips>,
    rebounds: Vec<Rebound>,
    /// The most sudden flips in a row, among the switches of the last instant.
    max_rapid_count: i32,
    /// The length of the run.
    pub span: f64,
}

#[derive(Clone, Copy)]
struct Flips {
    time: f64,
    /// How many in a row were sudden.
    rapid_count: i32,
    /// Whether the rates are the same on both sides, so that it may lag behind its guard by the solver's noise.
    is_harmless: bool,
    /// The uncertainty of its guard, if the guard stayed within that before the last flip. Otherwise zero.
    guard_uncertainty: f64,
}

/// An event that stopped or reversed the motion which triggered it, as a floor does to a ball. Its guard must not go
/// further past the switching point.
#[derive(Clone)]
pub struct Rebound {
    switch: usize,
    event: usize,
    time: f64,
    held: f64,
    /// A short time. `advance` is how far the guard would have moved in it without the event, and `depth` is its
    /// margin.
    look_ahead: f64,
    advance: f64,
    depth: f64,
}

impl ChatterDetector {
    pub fn new(program: &Program, span: f64) -> Self {
        let flips = program.switches.iter().map(|switch| Flips {
            time: f64::NEG_INFINITY,
            rapid_count: 0,
            guard_uncertainty: 0.0,
            is_harmless: !switch.is_discontinuous(),
        });
        Self { flips: flips.collect(), rebounds: vec![], max_rapid_count: 0, span }
    }

    /// `before` has the held values from before the instant, and `peak_margins` has each guard's greatest margin since
    /// it last flipped.
    #[inline]
    pub fn note_flips(
        &mut self,
        instance: &mut ModelInstance,
        flipped: &[usize],
        (before, peak_margins): (&[f64], &mut [f64]),
        integrator: &Integrator,
    ) -> Result<(), Failure> {
        let program = instance.program;
        let time = instance.time();
        self.rebounds.retain(|rebound| instance.get(program.switches[rebound.switch].held) == rebound.held);
        self.max_rapid_count = 0;
        for &index in flipped.iter().filter(|&&index| index >= program.timed_count) {
            let flips = &mut self.flips[index];
            let switch = &program.switches[index];
            let is_rapid = is_rapid(std::mem::replace(&mut flips.time, time), time, self.span);
            flips.rapid_count = if is_rapid { flips.rapid_count + 1 } else { 0 };
            self.max_rapid_count = self.max_rapid_count.max(flips.rapid_count);
            if !integrator.is_exact() && switch.events.is_empty() {
                let peak_margin = std::mem::take(&mut peak_margins[index - program.timed_count]);
                let guard_uncertainty = guard_uncertainty(instance, index, before, integrator);
                flips.guard_uncertainty = if peak_margin <= guard_uncertainty { guard_uncertainty } else { 0.0 };
            }
            if !switch.is_continuous && switch.events.is_empty() {
                flips.is_harmless = (flips.rapid_count > 0 || flips.guard_uncertainty > 0.0)
                    && is_smooth(instance, before, integrator, self.span);
            }
            if flips.rapid_count >= if flips.is_harmless { 3 * MAX_RAPID_FLIPS } else { MAX_RAPID_FLIPS } {
                return Err(chatter_error(instance, Some(index), switch.events.first().copied()));
            }
        }
        Ok(())
    }

    /// Sets the dead bands of the harmless switches. It is called at the start of a segment, and again whenever a band
    /// is in use, since the noise that it allowed for may have passed. An exact step allows for its own rounding.
    #[inline]
    pub fn set_bands<'p>(&self, instance: &mut ModelInstance<'p>, integrator: &Integrator<'p>) {
        if (self.max_rapid_count > 0 || !integrator.is_exact()) && !instance.program.guards.results.is_empty() {
            integrator.note_uncertainty(instance);
            (0..self.flips.len())
                .filter(|&switch| self.flips[switch].is_harmless)
                .for_each(|switch| instance.set_band(switch, 0.0));
            instance.widen_bands(WIDENING.powi(self.max_rapid_count), |switch| self.flips[switch].is_harmless);
            for (switch, flips) in self.flips.iter().enumerate().filter(|(_, flips)| flips.is_harmless) {
                instance.widen_band(switch, flips.guard_uncertainty);
            }
        }
    }

    /// The solver's error can carry a guard across a switching point that it only approaches asymptotically. So a guard
    /// that has come to rest there gets a dead band as wide as that error. Returns whether any did, in the step whose
    /// end the instance holds.
    pub fn widen_bands_at_asymptotes(
        &self,
        instance: &mut ModelInstance,
        integrator: &Integrator,
        root_finder: &RootFinder,
    ) -> bool {
        /// The errors of this many steps can add up.
        const STEPS: f64 = 30.0;
        /// A guard is at rest only if it stays so for a step of at least this fraction of the run.
        const LONG: f64 = 1e-4;
        let program = instance.program;
        let mut is_any = false;
        if integrator.step.length < LONG * self.span || integrator.options.solver.fixed_order().is_some() {
            return false;
        }
        instance.run_with_errors(&program.guards, ROUNDING, |variable, _| integrator.tolerances.allowed[variable]);
        for (guard, index) in (program.timed_count..program.first_watcher).enumerate() {
            let flips = self.flips[index];
            let error = STEPS * instance.error(program.switches[index].guard);
            let is_old = flips.time < integrator.step.from && integrator.step.from > 0.0;
            if is_old
                && !flips.is_harmless
                && instance.band(index) < error
                && root_finder.has_rested_within(guard, error)
            {
                instance.widen_band(index, error);
                is_any = true;
            }
        }
        is_any
    }

    /// How the guards that trigger an event are moving, just before it fires.
    pub fn approach(
        &self,
        instance: &mut ModelInstance,
        event: usize,
        flipped: &[usize],
        integrator: &Integrator,
    ) -> Vec<Rebound> {
        /// The look-ahead is the time in which the fastest state moves by this fraction of its peak.
        const LOOK_AHEAD: f64 = 1e-5;
        let program = instance.program;
        let rates = instance.values(&program.rates).into_iter().enumerate();
        let relative_rate =
            largest(rates.map(|(state, rate)| rate / integrator.tolerances.peak(state)).filter(|x| x.is_finite()));
        let look_ahead = LOOK_AHEAD / relative_rate.max(1.0 / self.span);
        let time = instance.time();
        // After a dwell, the guard crossed some time ago.
        let switches = (program.timed_count..program.switches.len())
            .filter(|&index| program.switches[index].events.contains(&event));
        let flipped_at = |index: usize| if flipped.contains(&index) { time } else { self.flips[index].time };
        let latest = switches.clone().map(flipped_at).fold(f64::NEG_INFINITY, f64::max);
        let rebound = |switch: usize| {
            let (depth, advance) = motion(instance, switch, look_ahead);
            Rebound {
                switch,
                event,
                time,
                held: instance.get(program.switches[switch].held),
                look_ahead,
                advance,
                depth,
            }
        };
        switches
            .filter(|&index| flipped_at(index) == latest)
            .map(rebound)
            .filter(|rebound| rebound.advance > 0.0)
            .collect()
    }

    /// Called just after the event, to keep the guards whose motion it stopped or reversed.
    pub fn note_rebounds(&mut self, instance: &mut ModelInstance, approaches: Vec<Rebound>) {
        /// A motion that is reduced to this fraction counts as stopped.
        const STOPPED: f64 = 1e-6;
        for approach in approaches {
            let (depth, advance) = motion(instance, approach.switch, approach.look_ahead);
            if advance <= STOPPED * approach.advance {
                self.rebounds.push(Rebound { depth, ..approach });
            }
        }
    }

    #[inline]
    pub fn has_rebounds(&self) -> bool {
        !self.rebounds.is_empty()
    }

    /// After a step in which no guard crossed: fails if a guard that an event turned back has gone further past its
    /// switching point.
    #[inline]
    pub fn check_rebounds<'p>(
        &mut self,
        instance: &mut ModelInstance<'p>,
        integrator: &mut Integrator<'p>,
    ) -> Result<(), Failure> {
        for rebound in &self.rebounds {
            integrator.load(instance, 1.0, Interpolant::Plain);
            instance.run(&instance.program.guards);
            if instance.margin(&instance.program.switches[rebound.switch]) > rebound.depth + rebound.advance {
                instance.load(rebound.time, &[]);
                return Err(chatter_error(instance, None, Some(rebound.event)));
            }
        }
        Ok(())
    }
}

/// Whether two flips are so close that they may be chattering.
#[inline]
pub fn is_rapid(earlier: f64, time: f64, span: f64) -> bool {
    time - earlier < RAPID_OF_TIME * time + RAPID_OF_RUN * span
}

/// How far the errors that the last step was allowed can move a guard, on the pieces `before` or on those of now,
/// whichever is less.
fn guard_uncertainty(instance: &mut ModelInstance, switch: usize, before: &[f64], integrator: &Integrator) -> f64 {
    let program = instance.program;
    let after = Vec::from_iter(instance.held());
    let [old, new] = [before, &after].map(|held| {
        instance.hold(held);
        instance.run_with_errors(&program.guards, ROUNDING, |variable, _| integrator.tolerances.allowed[variable]);
        instance.error(program.switches[switch].guard)
    });
    old.min(new)
}

/// Whether the rates are the same as on the pieces `before`, as they are for `sign(e)*sqrt(abs(e))`.
fn is_smooth(instance: &mut ModelInstance, before: &[f64], integrator: &Integrator, span: f64) -> bool {
    /// A change in the rates is ignored if an error of this fraction of each state's peak could cause it, or if over
    /// the whole run it adds up to no more than that error.
    const NEGLIGIBLE: f64 = 1e-8;
    let rates = &instance.program.rates;
    let after = Vec::from_iter(instance.held());
    let slack = |variable: usize| NEGLIGIBLE * integrator.tolerances.peak(variable);
    let [old, new] = [before, &after].map(|held| {
        instance.hold(held);
        instance.run_with_errors(rates, ROUNDING, |variable, _| slack(variable));
        Vec::from_iter(rates.results.iter().map(|&rate| (instance.get(rate), instance.error(rate))))
    });
    (0..new.len()).all(|state| (new[state].0 - old[state].0).abs() <= old[state].1 + new[state].1 + slack(state) / span)
}

/// A guard's margin, and what the present rates add to it in a `look_ahead`.
fn motion(instance: &mut ModelInstance, switch: usize, look_ahead: f64) -> (f64, f64) {
    let program = instance.program;
    let time = instance.time();
    let states = instance.states().to_vec();
    let ahead: Vec<f64> =
        states.iter().zip(instance.values(&program.rates)).map(|(x, rate)| x + look_ahead * rate).collect();
    let [later, now] = [(time + look_ahead, &ahead), (time, &states)].map(|(time, states)| {
        instance.load(time, states);
        instance.run(&program.guards);
        instance.margin(&program.switches[switch])
    });
    (now, later - now)
}

pub fn chatter_error(instance: &ModelInstance, switch: Option<usize>, event: Option<usize>) -> Failure {
    let program = instance.program;
    let when = at_time(instance.time());
    if let Some(event) = event {
        let name = &program.system.events[event].name;
        let message = format!("the event `{name}` would have to fire without end at {when}");
        let hint = "a body that comes to rest on a stop needs a force to hold it: use a `rigid-stop`. \
                    A relay needs hysteresis or a `dwell`";
        return Diagnostic::error(Code::Chatter, message).naming([name]).at(["events", name]).with_hint(hint).into();
    }
    let owners = switch.map_or(vec![], |switch| owners(program, program.switches[switch].origin));
    let place = if owners.is_empty() { "a piecewise function".into() } else { listed(&owners) };
    let message = format!("{place} switches back and forth without end at {when}");
    let hint = "both sides of the switch push towards it. Give it hysteresis, as a `relay` has, or smooth it: \
                write `tanh(x/1e-5)` for `sign(x)`, where 1e-5 is too small to matter";
    Diagnostic::error(Code::Chatter, message).naming(owners).with_hint(hint).into()
}

/// The signal or element that is nearest to a function in the system's expressions.
fn owners<'a>(program: &Program<'a>, function: Expr) -> Vec<&'a str> {
    let graph = program.graph;
    let system = program.system;
    let mut candidates: Vec<(Expr, &str)> =
        system.signals.iter().zip(&graph.signals).map(|(&x, signal)| (x, &signal.name[..])).collect();
    for element in graph.elements.iter().filter(|element| system.nonlinear.contains(&element.name)) {
        for pair in element.ports.iter().map(|bond| system.bonds[bond.0]) {
            candidates.extend((element.kind.imposed() != Some(Role::Flow)).then_some((pair.effort, &element.name[..])));
            candidates.extend((element.kind.imposed() != Some(Role::Effort)).then_some((pair.flow, &element.name[..])));
        }
    }
    candidates.sort_by_key(|candidate| candidate.0);
    let reads = |value: Expr| system.arena.pending(&[value], |expr| expr < function).first() == Some(&function);
    candidates.into_iter().find(|candidate| reads(candidate.0)).map(|candidate| candidate.1).into_iter().collect()
}
