//! Finds when a model with ideal switches has settled or repeats itself. No one mode's eigenvalues can tell, so it
//! follows the envelope of the states over windows of growing length.

use halfarrow_core::system::Origin;

use super::{DEFAULT_STOP, PERIODS, SettlingCriterion, TAIL_FRACTION, first_guess, repeating_span, round_up};
use crate::driver::free_run::Observer;
use crate::instance::ModelInstance;
use crate::motion::{self, Envelope, ModelStates};
use crate::numeric::largest;
use crate::program::Program;

const MAX_STEPS: usize = 400_000;
/// The envelope must stay as it is until this many times the stop time.
const CONFIRMATION: f64 = 4.0;
/// While something drifts towards what may be a switching point, it must stay so for this many times.
const PATIENCE: f64 = 1000.0;
/// The first window is this fraction of the first guess, which the first mode alone gives.
const FIRST_WINDOW: f64 = 1e-3;
/// The search ends at this many times the first guess.
const FARTHEST: f64 = 1e9;

pub struct SwitchingDetector<'p> {
    program: &'p Program<'p>,
    criterion: SettlingCriterion,
    states: ModelStates<'p>,
    /// For each of the model's states, whether it may go on growing in a model that has settled, as an angle does.
    may_drift: Vec<bool>,
    first_guess: f64,
    /// The waveforms, and the last change of mode that is not one of many, call for at least this.
    least_stop: f64,
    /// Each begins at a round time. It has the count of discontinuities then.
    windows: Vec<(f64, usize, Envelope)>,
    time: f64,
    unsettled: Vec<usize>,
    found: Option<f64>,
}

impl<'p> SwitchingDetector<'p> {
    pub fn new(program: &'p Program<'p>, criterion: SettlingCriterion) -> Self {
        let is_position = |state: usize| matches!(program.system.integrals[state].origin, Origin::Junction(_));
        let is_output_only = motion::output_only_integrals(program, &program.jacobian.pattern);
        Self {
            program,
            criterion,
            states: ModelStates::default(),
            may_drift: (0..program.system.order)
                .map(|state| {
                    is_output_only[state] || (is_position(state) && motion::is_pure_integrator(program, state))
                })
                .collect(),
            first_guess: DEFAULT_STOP,
            least_stop: 0.0,
            windows: vec![],
            time: 0.0,
            unsettled: vec![],
            found: None,
        }
    }

    pub fn time(&self) -> f64 {
        self.time
    }

    /// The stop time and, unless the model has settled or repeats by then, the states that do neither.
    pub fn choice(self) -> (f64, Option<Vec<usize>>) {
        self.found.map_or(
            (self.first_guess.max(round_up(self.least_stop.max(self.first_guess))), Some(self.unsettled)),
            |stop| (stop, None),
        )
    }

    /// The envelope from one time to another, each taken as the start of a window.
    fn envelope(&self, from: f64, to: f64) -> Option<Envelope> {
        let within = self.windows.iter().filter(|window| (from..to).contains(&window.0));
        within.map(|window| window.2.clone()).reduce(|all, next| all.joined(&next))
    }

    /// The states whose envelope, over the doubling of time after `stop`, is not yet what it is from then on.
    fn unsettled_at(&self, stop: f64) -> Option<Vec<usize>> {
        let whole = self.envelope(0.0, f64::INFINITY)?;
        let next = self.envelope(stop, 2.0 * stop)?;
        let last = self.envelope(0.5 * self.time, f64::INFINITY)?;
        let has_settled = |state: usize| {
            next.shift(&last, state)
                <= self.criterion.remainder * whole.width(state) + 1e3 * f64::EPSILON * whole.size(state)
        };
        Some((0..self.may_drift.len()).filter(|&state| !has_settled(state)).collect())
    }
}

impl<'p> Observer<'p> for SwitchingDetector<'p> {
    fn observe_point(&mut self, instance: &mut ModelInstance<'p>, steps: usize) -> bool {
        self.time = instance.time();
        let states = self.states.read(instance);
        self.windows.last_mut().into_iter().for_each(|window| window.2.include(states));
        steps < motion::step_budget(self.program, MAX_STEPS)
    }

    fn next_target(&mut self, instance: &mut ModelInstance<'p>, _: usize) -> Option<f64> {
        if self.windows.is_empty() {
            self.first_guess = first_guess(&mut instance.clone(), self.criterion).stop;
        }
        let period = largest(instance.periods().filter(|period| period.is_finite()));
        // An edge within the coming period may be one of many, as the end of a duty is.
        let last_edge = largest(instance.edges().map(|edge| edge.0).filter(|&edge| edge > self.time + 1.01 * period));
        self.least_stop =
            largest([self.least_stop, (1.0 + TAIL_FRACTION) * last_edge, PERIODS * period, repeating_span(instance)]);
        let count = instance.stats.discontinuities;
        let is_switching =
            self.windows.iter().rfind(|window| window.0 <= 0.5 * self.time).is_some_and(|window| window.1 < count);
        let last_change =
            self.windows.iter().find(|window| window.1 == count && !is_switching).map_or(0.0, |window| window.0);
        // An oscillation of the model's own shows as many periods as a waveform does.
        let has_cycled = self.windows.iter().find(|window| window.1 as f64 >= 2.0 * PERIODS);
        let cycles = if is_switching { has_cycled.map_or(f64::INFINITY, |window| window.0) } else { 0.0 };
        let least = self.least_stop.max(last_change).max(cycles);

        let mut found = None;
        let mut may_switch = false;
        for stop in self
            .windows
            .iter()
            .map(|window| window.0)
            .filter(|&stop| stop > 0.0 && stop >= least && CONFIRMATION * stop <= self.time)
        {
            let Some(mut unsettled) = self.unsettled_at(stop) else { continue };
            may_switch = !unsettled.is_empty() && !is_switching;
            unsettled.retain(|&state| !self.may_drift[state]);
            if unsettled.is_empty() {
                found = Some(stop);
                break;
            }
            self.unsettled = unsettled;
        }
        // A model that has not moved yet may be about to.
        let has_moved = self
            .envelope(0.0, f64::INFINITY)
            .is_some_and(|whole| (0..self.may_drift.len()).any(|state| whole.width(state) > 0.0));
        self.found =
            found.map(|stop| if has_moved && (count > 0 || !may_switch) { stop } else { stop.max(self.first_guess) });
        let is_sure = self.found.is_some_and(|stop| {
            self.time >= stop.max(self.first_guess) * if may_switch { PATIENCE } else { 1.0 }
                || (is_switching && has_moved)
        });
        self.windows.push((self.time, count, Envelope::at(self.states.read(instance))));
        (!is_sure && self.time < FARTHEST * self.first_guess)
            .then(|| round_up((1.1 * self.time).max(FIRST_WINDOW * self.first_guess)))
    }
}
