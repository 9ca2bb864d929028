//! Follows the real motion, over windows that double in length, until the path can no longer change where it ends.

use halfarrow_model::diagnostic::{Code, Diagnostic, listed};

use super::continuation::{Past, Rest, equilibrium};
use super::descent::descend;
use super::equations::Equations;
use crate::Failure;
use crate::driver::coast::{self, Inputs, Observer};
use crate::instance::ModelInstance;
use crate::motion::{Envelope, growing_modes, step_budget};

/// An invariant that is not linear is kept only as well as the motion is followed.
const RTOL: f64 = 1e-11;
/// A thousand swings or so, in a fraction of a second.
const MOST_STEPS: usize = 200_000;
/// The last one ends 1e15 of the fastest time constants after the start, where the clock can no longer resolve one.
const MOST_WINDOWS: usize = 54;
/// Two equilibria are the same within this part of their scales. The later of two is by far the better.
const SAME: f64 = 1e-9;
/// The motion is at an equilibrium within this part of its travel, or as near as its own envelope.
const NEAR: f64 = 1e-3;
/// A width that changes by less than this factor from one window to the next neither grows nor shrinks.
const LEVEL: f64 = 1.05;
/// An envelope that moves by less than this part of its width in a window would outlast the budget many times over.
const UNCHANGED: f64 = 1e-4;
/// A window of this many steps holds several swings.
const MANY_STEPS: usize = 2000;
/// The turning points of at most this many rows are tried, since each costs a search.
const MOST_TRIED: usize = 8;

/// Leaves the instance with the modes that it comes to rest in.
pub fn come_to_rest<'p>(
    equations: &Equations<'p>,
    instance: &mut ModelInstance<'p>,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Rest, Failure> {
    let start = equations.read(instance);
    let rates = equations.rates(instance, &start);
    let first = equilibrium(equations, &mut instance.clone(), &start, &Past::none(&start));
    if equations.program.system.events.is_empty()
        && equations.program.guards.results.is_empty()
        && equations.active().all(|row| rates[row] == 0.0)
    {
        return first;
    }
    let mut approach = Approach {
        equations,
        moment: equations.moment(&equations.slopes(instance)),
        scales: first.as_ref().map_or_else(|_| vec![0.0; start.len()], |rest| rest.scales.clone()),
        whole: Envelope::at(&start),
        window: Window::at(&start, 0, 0),
        earlier: None,
        latest: start.clone(),
        windows: 0,
        steps: 0,
        estimate: None,
        mark: (instance.clone(), Past::none(&start)),
        is_unbounded: vec![false; start.len()],
        is_dying: false,
        found: None,
    };
    let outcome = coast::coast(instance, Inputs::Held, RTOL, &mut approach);
    if let Some((copy, mut rest)) = approach.found {
        // A vertical law shows only in the steps that lead up to it, and the motion may have arrived there exactly.
        let same = first
            .into_iter()
            .filter(|first| rest.upright.is_empty() && differences(first, &rest, SAME).next().is_none());
        rest.upright.extend(Vec::from_iter(same.flat_map(|first| first.upright)));
        coast::adopt(instance, copy);
        return Ok(rest);
    }
    // A motion that runs away may still have an equilibrium. One that is lost at a switch has a rest that depends on
    // the switch, so no other than the point where it was lost will do.
    if let Err(failure) = outcome
        && matches!(failure.code, Code::Chatter | Code::Singular)
        && !equations.program.guards.results.is_empty()
    {
        let whole = approach.whole.joined(&approach.window.envelope);
        let is_there = |rest: &Rest| {
            equations.active().all(|row| (rest.point[row] - approach.latest[row]).abs() <= NEAR * whole.width(row))
        };
        return first.ok().filter(is_there).ok_or_else(|| lost_on_the_way(failure));
    }
    let descend_from = |(mark, past): &(ModelInstance<'p>, Past)| {
        let mut copy = mark.clone();
        descend(equations, &mut copy, &equations.read(mark), past).ok().map(|rest| (copy, rest))
    };
    // The initial values choose, unless the motion has left their equilibrium behind for good.
    let last = &approach.earlier.as_ref().unwrap_or(&approach.window).envelope;
    let is_circled = |(copy, rest): &(ModelInstance, Rest)| {
        let is_within = |row: usize| (last.low[row]..=last.high[row]).contains(&rest.point[row]);
        !approach.is_dying && equations.active().all(is_within) && !approach.has_new_modes(copy)
    };
    let origin = (instance.clone(), Past::none(&start));
    let chosen = descend_from(&origin).filter(is_circled).or_else(|| descend_from(&approach.mark));
    let Some((copy, mut rest)) = chosen else { return first };
    if approach.is_dying {
        warnings.extend(approach.doubt(&copy, &rest));
    }
    rest.is_drifting.iter_mut().zip(&approach.is_unbounded).for_each(|(drifts, is_unbounded)| *drifts |= is_unbounded);
    coast::adopt(instance, copy);
    Ok(rest)
}

fn lost_on_the_way(mut failure: Failure) -> Failure {
    failure.message = format!("on the way to the steady state, {}", failure.message);
    failure
}

struct Approach<'a, 'p> {
    equations: &'a Equations<'p>,
    moment: f64,
    scales: Vec<f64>,
    whole: Envelope,
    window: Window,
    earlier: Option<Window>,
    /// The last point that was seen.
    latest: Vec<f64>,
    windows: usize,
    steps: usize,
    /// The equilibrium that the last window lay around, if it did.
    estimate: Option<Rest>,
    /// The start, or the last point by which the motion had lost something for good: some of its swing, or its events.
    mark: (ModelInstance<'p>, Past),
    /// By row: whether it is an idle integral that goes on while the others swing for ever.
    is_unbounded: Vec<bool>,
    /// Whether the swing shrank in the last window.
    is_dying: bool,
    found: Option<(ModelInstance<'p>, Rest)>,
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
        let rows = (0..point.len()).step_by(point.len().div_ceil(MOST_TRIED).max(1));
        let turning_points = rows.map(|row| (row, [point.to_vec(), point.to_vec()])).collect();
        Self { envelope: Envelope::at(point), turning_points, steps, firings }
    }
}

impl<'p> Observer<'p> for Approach<'_, 'p> {
    fn see(&mut self, instance: &mut ModelInstance<'p>, steps: usize) -> bool {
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
        steps < step_budget(instance.program, MOST_STEPS)
    }

    fn arrive(&mut self, instance: &mut ModelInstance<'p>, firings: usize) -> Option<f64> {
        let point = self.equations.read(instance);
        let window = std::mem::replace(&mut self.window, Window::at(&point, self.steps, firings));
        self.whole = self.whole.clone().joined(&window.envelope);
        let is_over = self.earlier.take().is_some_and(|earlier| self.judge(instance, &earlier, &window));
        self.earlier = Some(window);
        self.windows += 1;
        (!is_over && self.windows <= MOST_WINDOWS).then(|| (2.0 * instance.time()).max(self.moment))
    }
}

impl<'p> Approach<'_, 'p> {
    /// Says whether there is no more to learn from the motion.
    fn judge(&mut self, instance: &ModelInstance<'p>, earlier: &Window, window: &Window) -> bool {
        // A rest that waits on a drifting integral stands until something switches.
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
        self.is_dying = is_shrinking && !is_growing;
        if self.is_dying || (is_quiet && window.firings > earlier.firings) {
            self.mark = (instance.clone(), self.past(instance));
        }
        let last_estimate = self.estimate.take();
        if is_growing {
            return false;
        }
        let mut copy = instance.clone();
        let past = self.past(instance);
        if is_quiet && let Ok(rest) = equilibrium(equations, &mut copy, &equations.read(instance), &past) {
            self.scales.clone_from(&rest.scales);
            let margin = |row: usize| NEAR * past.travels[row] + SAME * rest.scales[row];
            let is_around =
                |row: usize| (now.low[row] - margin(row)..=now.high[row] + margin(row)).contains(&rest.point[row]);
            // Near an unstable point, as where a population has all but died out, even the least growth is real.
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
                    let mut rows = rest.is_drifting.iter().zip(&equations.program.is_decisive);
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
                |row: usize| equations.is_idle[row] && now.width(row) > LEVEL * before.width(row) + noise[row];
            self.is_unbounded = (0..noise.len()).map(goes_on).collect();
        }
        repeats
    }

    /// Whether events that have since ceased left the modes other than an instance has them.
    fn has_new_modes(&self, instance: &ModelInstance) -> bool {
        let is_quiet = self.earlier.as_ref().is_some_and(|window| window.firings == self.window.firings);
        is_quiet
            && instance.program.discrete.modes.targets.iter().any(|&mode| instance.get(mode) != self.mark.0.get(mode))
    }

    fn past(&self, instance: &ModelInstance) -> Past {
        let rows = || 0..self.scales.len();
        Past {
            time: instance.time(),
            sizes: rows().map(|row| self.whole.size(row)).collect(),
            travels: rows().map(|row| self.whole.width(row)).collect(),
        }
    }

    /// Where the model would come to rest from each turning point of a window.
    fn other_ends(&self, instance: &ModelInstance<'p>, window: &Window) -> impl Iterator<Item = Result<Rest, Failure>> {
        let mut copy = instance.clone();
        let past = self.past(instance);
        let points = window.turning_points.iter().flat_map(|pair| &pair.1);
        points.map(move |point| equilibrium(self.equations, &mut copy, point, &past))
    }

    /// A warning, if the motion still passed through several wells when the budget ran out.
    fn doubt(&self, instance: &ModelInstance<'p>, rest: &Rest) -> Option<Diagnostic> {
        let program = self.equations.program;
        let mut copy = instance.clone();
        let points = self.earlier.iter().flat_map(|window| &window.turning_points).flat_map(|pair| &pair.1);
        let mut ends = points.filter_map(|point| descend(self.equations, &mut copy, point, &self.mark.1).ok());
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

/// The rows in which two equilibria differ by more than a part of their scales.
fn differences(first: &Rest, second: &Rest, part: f64) -> impl Iterator<Item = usize> {
    (0..first.point.len()).filter(move |&row| match (first.is_drifting[row], second.is_drifting[row]) {
        (true, true) => false,
        _ => (first.point[row] - second.point[row]).abs() > part * first.scales[row].max(second.scales[row]),
    })
}
