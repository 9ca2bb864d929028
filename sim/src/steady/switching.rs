//! The steady state of a model with ideal switches. Where friction holds a body depends on the path, so the model is
//! simulated until it stays in one mode, and is at that mode's equilibrium.

use halfarrow_model::diagnostic::{Code, Diagnostic, listed};
use halfarrow_model::text;

use super::continuation::{Equilibrium, PathSummary, equilibrium};
use super::equations::Equations;
use super::load_rest;
use crate::Failure;
use crate::driver::free_run::{Inputs, Observer, free_run};
use crate::instance::ModelInstance;
use crate::motion::{Envelope, step_budget};

const RTOL: f64 = 1e-11;
const MAX_STEPS: usize = 200_000;
/// The last window ends 1e15 of the fastest time constants after the start.
const MAX_WINDOWS: usize = 54;
/// A window is at the equilibrium if it is within this fraction of each state's size.
const NEAR: f64 = 1e-7;

/// Returns an instance of the mode in which the model comes to rest. `start` has the initial values.
pub fn settle_switches<'p>(start: &ModelInstance<'p>) -> Result<ModelInstance<'p>, Failure> {
    let mut approach = Approach { window: None, sizes: vec![], count: 0, windows: 0, found: None };
    let outcome = free_run(start, Inputs::Held, RTOL, &mut approach);
    let Some((mut instance, rest)) = approach.found else {
        let graph = start.program.graph;
        let names = Vec::from_iter((0..graph.switched.len()).map(|switch| graph.switch_name(switch)));
        let message = format!("the model does not come to rest in any mode of {}", listed(&names));
        let restless = Diagnostic::error(Code::NoSteadyState, message)
            .naming(names)
            .with_hint("start from its initial values, or from its periodic state");
        return Err(outcome.err().map_or(restless.into(), |mut failure| {
            failure.message = text!["on the way to the steady state, ", &failure.message];
            failure
        }));
    };
    let equations = Equations::new(instance.program);
    (instance.pseudo_time, instance.stats) = (None, Default::default());
    let initial = equations.read(&start.carried_to(instance.program)?);
    load_rest(&equations, &mut instance, &rest, &initial);
    Ok(instance)
}

struct Approach<'p> {
    /// Of the states, since the window began or the mode last changed.
    window: Option<Envelope>,
    /// Each state's largest magnitude in this mode.
    sizes: Vec<f64>,
    /// The count of discontinuities when the window began.
    count: usize,
    windows: usize,
    /// The equilibrium that the last window enclosed, if the mode holds there.
    found: Option<(ModelInstance<'p>, Equilibrium)>,
}

impl<'p> Observer<'p> for Approach<'p> {
    fn observe_point(&mut self, instance: &mut ModelInstance<'p>, steps: usize) -> bool {
        if instance.stats.discontinuities != self.count {
            (self.window, self.found) = (None, None);
        }
        self.window.iter_mut().for_each(|window| window.include(instance.states()));
        steps < step_budget(instance.program, MAX_STEPS)
    }

    fn next_target(&mut self, instance: &mut ModelInstance<'p>, _: usize) -> Option<f64> {
        let program = instance.program;
        let equations = Equations::new(program);
        let is_quiet = std::mem::replace(&mut self.count, instance.stats.discontinuities) == self.count;
        let window = self.window.replace(Envelope::at(instance.states())).filter(|_| is_quiet);
        self.found = None;
        self.windows += 1;
        let Some(window) = window else {
            self.sizes = instance.states().iter().map(|state| state.abs()).collect();
            let short_time = equations.short_time(&equations.slopes(&mut instance.clone()));
            return (self.windows <= 4 * MAX_WINDOWS).then(|| (2.0 * instance.time()).max(short_time));
        };
        (0..).zip(&mut self.sizes).for_each(|(state, size)| *size = size.max(window.size(state)));
        let mut copy = instance.clone();
        let point = equations.read(instance);
        if let Ok(rest) = equilibrium(&equations, &mut copy, &point, &PathSummary::none(&point)) {
            let resting = || (0..program.system.order).filter(|&state| !rest.is_drifting[state]);
            let margin = |state: usize| NEAR * self.sizes[state].max(rest.scales[state]);
            let is_enclosed = resting().all(|state| {
                (window.low[state] - margin(state)..=window.high[state] + margin(state)).contains(&rest.point[state])
            });
            let has_arrived = resting().all(|state| window.width(state) <= margin(state));
            let may_switch =
                rest.is_drifting.iter().zip(&program.affects_switching).any(|(&drifts, &decides)| drifts && decides);
            self.found = is_enclosed.then_some((copy, rest));
            if is_enclosed && has_arrived && !may_switch {
                return None;
            }
        }
        (self.windows <= MAX_WINDOWS).then(|| 2.0 * instance.time())
    }
}
