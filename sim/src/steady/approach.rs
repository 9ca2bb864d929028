//! Simulates the model, over windows that double in length, until the path can no longer change which equilibrium it
//! ends at.

use halfarrow_model::diagnostic::{Code, Diagnostic, listed};
use halfarrow_model::text;

use super::continuation::{Equilibrium, PathSummary, equilibrium};
use super::descent::descend;
use super::equations::Equations;
use crate::Failure;
use crate::driver::free_run::{self, Inputs, Observer};
use crate::instance::ModelInstance;
use crate::motion::{Envelope, growing_modes, step_budget};

/// Tight, because a nonlinear invariant is kept only as accurately as the simulation.
const RTOL: f64 = 1e-11;
/// Enough for about a thousand oscillations, and done in a fraction of a second.
const MAX_STEPS: usize = 200_000;
/// The last window ends 1e15 of the fastest time constants after the start, where the time can no longer resolve one of
/// them.
const MAX_WINDOWS: usize = 54;
/// Two equilibria are the same within this fraction of their scales. The later of two is by far the better.
const SAME: f64 = 1e-9;
/// The trajectory is at an equilibrium if it is within this fraction of its whole range, or if its envelope encloses
/// it.
const NEAR: f64 = 1e-3;
/// A width that changes by less than this factor from one window to the next neither grows nor shrinks.
const LEVEL: f64 = 1.05;
/// An envelope that moves by less than this fraction of its width in a window would take many times the step budget to
/// die down.
const UNCHANGED: f64 = 1e-4;
/// A window of this many steps holds several oscillations.
const MANY_STEPS: usize = 2000;
/// The turning points of at most this many rows are tried, since each costs a search.
const MAX_TRIED: usize = 8;

/// Finds the equilibrium that the model comes to rest at, and leaves the instance in the discrete modes that it has
/// there.
pub fn come_to_rest<'p>(
    equations: &Equations<'p>,
    instance: &mut ModelInstance<'p>,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Equilibrium, Failure> {
    let start = equations.read(instance);
    let rates = equations.rates(instance, &start);
    let first = equilibrium(equations, &mut instance.clone(), &start, &PathSummary::none(&start));
    if equations.program.system.events.is_empty()
        && equations.program.guards.results.is_empty()
        && equations.active().all(|row| rates[row] == 0.0)
    {
        return first;
    }
    let mut approach = Approach {
        equations,
        short_time: equations.short_time(&equations.slopes(instance)),
        scales: first.as_ref().map_or_else(|_| vec![0.0; start.len()], |rest| rest.scales.clone()),
        whole: Envelope::at(&start),
        window: Window::at(&start, 0, 0),
        earlier: None,
        latest: start.clone(),
        windows: 0,
        steps: 0,
        estimate: None,
        restart_point: (instance.clone(), PathSummary::none(&start)),
        is_unbounded: vec![false; start.len()],
        is_decaying: false,
        found: None,
    };
    let outcome = free_run::free_run(instance, Inputs::Held, RTOL, &mut approach);
    if let Some((copy, mut rest)) = approach.found {
        // An infinite slope shows only in the continuation's steps towards it, and the simulation may have arrived
        // there exactly.
        let same = first
            .into_iter()
            .filter(|first| rest.singular_states.is_empty() && differences(first, &rest, SAME).next().is_none());
        rest.singular_states.extend(Vec::from_iter(same.flat_map(|first| first.singular_states)));
        free_run::adopt(instance, copy);
        return Ok(rest);
    }
    // A diverging model may still have an equilibrium. But if the simulation failed at a switch, the equilibrium
    // depends on that switch, so only the point of failure is acceptable.
    if let Err(failure) = outcome
        && matches!(failure.code, Code::Chatter | Code::Singular)
        && !equations.program.guards.results.is_empty()
    {
        let whole = approach.whole.joined(&approach.window.envelope);
        let is_there = |rest: &Equilibrium| {
            equations.active().all(|row| (rest.point[row] - approach.latest[row]).abs() <= NEAR * whole.width(row))
        };
        return first.ok().filter(is_there).ok_or_else(|| lost_on_the_way(failure));
    }
    let descend_from = |(restart_point, past): &(ModelInstance<'p>, PathSummary)| {
        let mut copy = restart_point.clone();
        descend(equations, &mut copy, &equations.read(restart_point), past).ok().map(|rest| (copy, rest))
    };
    // Prefer the equilibrium nearest the initial values, unless the trajectory has left it for good.
    let last = &approach.earlier.as_ref().unwrap_or(&approach.window).envelope;
    let is_enclosed = |(copy, rest): &(ModelInstance, Equilibrium)| {
        let is_within = |row: usize| (last.low[row]..=last.high[row]).contains(&rest.point[row]);
        !approach.is_decaying && equations.active().all(is_within) && !approach.has_new_modes(copy)
    };
    let origin = (instance.clone(), PathSummary::none(&start));
    let chosen = descend_from(&origin).filter(is_enclosed).or_else(|| descend_from(&approach.restart_point));
    let Some((copy, mut rest)) = chosen else { return first };
    if approach.is_decaying {
        warnings.extend(approach.ambiguity_warning(&copy, &rest));
    }
    rest.is_drifting.iter_mut().zip(&approach.is_unbounded).for_each(|(drifts, is_unbounded)| *drifts |= is_unbounded);
    free_run::adopt(instance, copy);
    Ok(rest)
}

fn lost_on_the_way(mut failure: Failure) -> Failure {
    failure.message = text!["on the way to the steady state, ", &failure.message];
    failure
}

struct Approach<'a, 'p> {
    equations: &'a Equations<'p>,
    short_time: f64,
    scales: Vec<f64>,
    whole: Envelope,
    window: Window,
    earlier: Option<Window>,
    /// The last point that was seen.
    latest: Vec<f64>,
    windows: usize,
    steps: usize,
    /// The equilibrium that the last window enclosed, if there was one.
    estimate: Option<Equilibrium>,
    /// Where a descent should start: the initial point, or the last point after an irreversible change, in which the
    /// oscillation shrank or the events ceased.
    restart_point: (ModelInstance<'p>, PathSummary),
    /// For each row, whether it feeds nothing back and keeps growing while the others oscillate for ever.
    is_unbounded: Vec<bool>,
    /// Whether the swing shrank in the last window.
    is_decaying: bool,
    found: Option<(ModelInstance<'p>, Equilibrium)>,
}

struct Window {
    envelope: Envelope,
    /// For some rows, the points at which each was least and greatest.
    turning_points: Vec<(usize, [Vec<f64>; 2])>,
    /// The counts at its start.
    steps: usize,
    firings: usize,
}

impl Window {
    fn at(point: &[f64], steps: usize, firings: usize) -> Self {
        let rows = (0..point.len()).step_by(point.len().div_ceil(MAX_TRIED).max(1));
        let turning_points = rows.map(|row| (row, [point.to_vec(), point.to_vec()])).collect();
        Self { envelope: Envelope::at(point), turning_points, steps, firings }
    }
}

impl<'p> Observer<'p> for Approach<'_, 'p> {
    fn observe_point(&mut self, instance: &mut ModelInstance<'p>, steps: usize) -> bool {
        let point = self.equations.read(instance);
        self.window.envelope.include(&point);
        for (row, [least, greatest]) in &mut self.window.turning_points {
            if point[*row] < least[*row] {
                least.clone_from(&point);
            } else if point[*row] > greatest[*row] {
                greatest.clone_from(&point);
            }
        }
        (self.latest, self.steps) = (point, steps);
        steps < step_budget(instance.program, MAX_STEPS)
    }

    fn next_target(&mut self, instance: &mut ModelInstance<'p>, firings: usize) -> Option<f64> {
        let point = self.equations.read(instance);
        let window = std::mem::replace(&mut self.window, Window::at(&point, self.steps, firings));
        self.whole = self.whole.clone().joined(&window.envelope);
        let is_over = self.earlier.take().is_some_and(|earlier| self.compare_windows(instance, &earlier, &window));
        self.earlier = Some(window);
        self.windows += 1;
        (!is_over && self.windows <= MAX_WINDOWS).then(|| (2.0 * instance.time()).max(self.short_time))
    }
}

impl<'p> Approach<'_, 'p> {
    /// Compares the last two windows. Returns whether further simulation would tell nothing more.
    fn compare_windows(&mut self, instance: &ModelInstance<'p>, earlier: &Window, window: &Window) -> bool {
        // An equilibrium in which a drifting integral may yet trigger a switch stands until something does switch.
        self.found.take_if(|(copy, _)| copy.stats.discontinuities != instance.stats.discontinuities);
        if self.found.is_some() {
            return false;
        }
        let equations = self.equations;
        let before = &earlier.envelope;
        let now = &window.envelope;
        let noise = Vec::from_iter((0..self.scales.len()).map(|row| SAME * self.scales[row].max(self.whole.size(row))));
        let is_growing = equations.active().any(|row| now.width(row) > LEVEL * before.width(row) + noise[row]);
        let is_shrinking = equations.active().any(|row| before.width(row) > LEVEL * now.width(row) + noise[row]);
        let is_quiet = self.window.firings == window.firings;
        self.is_decaying = is_shrinking && !is_growing;
        if self.is_decaying || (is_quiet && window.firings > earlier.firings) {
            self.restart_point = (instance.clone(), self.past(instance));
        }
        let last_estimate = self.estimate.take();
        if is_growing {
            return false;
        }
        let mut copy = instance.clone();
        let past = self.past(instance);
        if is_quiet && let Ok(rest) = equilibrium(equations, &mut copy, &equations.read(instance), &past) {
            self.scales.clone_from(&rest.scales);
            let margin = |row: usize| NEAR * past.ranges[row] + SAME * rest.scales[row];
            let is_around =
                |row: usize| (now.low[row] - margin(row)..=now.high[row] + margin(row)).contains(&rest.point[row]);
            // Near an unstable point, such as a population that has almost died out, even the smallest growth is real.
            let is_leaving = equations.active().any(|row| now.width(row) > LEVEL * before.width(row))
                && growing_modes(equations.pattern, &equations.slopes(&mut copy)).next().is_some();
            if !is_leaving && equations.active().all(is_around) {
                let has_arrived = equations.active().all(|row| now.width(row) <= margin(row));
                if last_estimate.is_some_and(|last| differences(&last, &rest, SAME).next().is_none())
                    && (has_arrived
                        || self
                            .other_ends(instance, window)
                            .all(|end| end.is_ok_and(|end| differences(&end, &rest, SAME).next().is_none())))
                {
                    let mut rows = rest.is_drifting.iter().zip(&equations.program.affects_switching);
                    let may_switch = rows.any(|(&drifts, &decides)| drifts && decides);
                    self.estimate = Some(rest.clone());
                    self.found = Some((copy, rest));
                    return !may_switch;
                }
                self.estimate = Some(rest);
            }
        }
        let repeats = self.steps - window.steps >= MANY_STEPS
            && equations.active().all(|row| now.shift(before, row) <= UNCHANGED * now.width(row) + noise[row])
            && equations.active().any(|row| now.width(row) > noise[row]);
        if repeats {
            let goes_on =
                |row: usize| equations.is_output_only[row] && now.width(row) > LEVEL * before.width(row) + noise[row];
            self.is_unbounded = (0..noise.len()).map(goes_on).collect();
        }
        repeats
    }

    /// Whether events have stopped firing, and left the discrete modes different from those of `instance`.
    fn has_new_modes(&self, instance: &ModelInstance) -> bool {
        let is_quiet = self.earlier.as_ref().is_some_and(|window| window.firings == self.window.firings);
        is_quiet
            && instance
                .program
                .discrete
                .modes
                .targets
                .iter()
                .any(|&mode| instance.get(mode) != self.restart_point.0.get(mode))
    }

    fn past(&self, instance: &ModelInstance) -> PathSummary {
        let rows = || 0..self.scales.len();
        PathSummary {
            time: instance.time(),
            sizes: rows().map(|row| self.whole.size(row)).collect(),
            ranges: rows().map(|row| self.whole.width(row)).collect(),
        }
    }

    /// Where the model would come to rest from each turning point of a window.
    fn other_ends(
        &self,
        instance: &ModelInstance<'p>,
        window: &Window,
    ) -> impl Iterator<Item = Result<Equilibrium, Failure>> {
        let mut copy = instance.clone();
        let past = self.past(instance);
        let points = window.turning_points.iter().flat_map(|pair| &pair.1);
        points.map(move |point| equilibrium(self.equations, &mut copy, point, &past))
    }

    /// A warning, if the trajectory still passed through the basins of several equilibria when the step budget ran out.
    fn ambiguity_warning(&self, instance: &ModelInstance<'p>, rest: &Equilibrium) -> Option<Diagnostic> {
        let program = self.equations.program;
        let mut copy = instance.clone();
        let points = self.earlier.iter().flat_map(|window| &window.turning_points).flat_map(|pair| &pair.1);
        let mut ends = points.filter_map(|point| descend(self.equations, &mut copy, point, &self.restart_point.1).ok());
        let rows = ends.find_map(|end| {
            let rows = Vec::from_iter(differences(&end, rest, NEAR).filter(|&row| row < program.system.order));
            (!rows.is_empty()).then_some(rows)
        })?;
        let names = listed(rows.iter().map(|&row| program.state_name(row)));
        let message =
            format!("the model swings for too long to tell at which of its steady states {names} would come to rest");
        let warning =
            Diagnostic::warning(Code::Approximate, message).naming(rows.iter().filter_map(|&row| program.owner(row)));
        Some(warning.with_hint("give initial values near the one that you want"))
    }
}

/// The rows in which two equilibria differ by more than a fraction of their scales.
fn differences(first: &Equilibrium, second: &Equilibrium, part: f64) -> impl Iterator<Item = usize> {
    (0..first.point.len()).filter(move |&row| match (first.is_drifting[row], second.is_drifting[row]) {
        (true, true) => false,
        _ => (first.point[row] - second.point[row]).abs() > part * first.scales[row].max(second.scales[row]),
    })
}
