//! The steady state is where the model would come to rest. `continuation` finds an equilibrium and keeps every linear
//! invariant, which is all that a linear model needs. For any other model, `approach` first simulates until the path
//! can no longer change the answer. If the model keeps oscillating, `descent` moves it to an equilibrium along its
//! constraints.

mod approach;
mod continuation;
mod descent;
mod equations;
mod newton;
mod switching;

use halfarrow_model::diagnostic::{Code, Diagnostic};

use self::equations::Equations;
pub use self::switching::settle_switches;
use crate::instance::ModelInstance;
use crate::instance::history::History;
use crate::instance::switching::time_resolution;
use crate::{Failure, motion};

/// Takes an instance from its initial values to the steady state. Returns the states that come to rest where a law has
/// an infinite slope.
pub fn settle(instance: &mut ModelInstance, warnings: &mut Vec<Diagnostic>) -> Result<Vec<usize>, Failure> {
    match motion::is_linear(instance.program) {
        true => balance(instance),
        false => rest_by(instance, |equations, instance, _| approach::come_to_rest(equations, instance, warnings)),
    }
}

/// The same with no run, so that the equilibrium need not be the one that the model would come to.
pub fn balance(instance: &mut ModelInstance) -> Result<Vec<usize>, Failure> {
    rest_by(instance, |equations, instance, start| {
        continuation::equilibrium(equations, instance, start, &continuation::PathSummary::none(start))
    })
}

/// The same by way of Newton's method, which does not follow the motion at all.
pub fn balance_nearby(instance: &mut ModelInstance) -> Result<Vec<usize>, Failure> {
    rest_by(instance, |equations, instance, start| {
        let point = newton::follow_newton(equations, instance, start);
        let point =
            point.ok_or_else(|| Diagnostic::error(Code::NoSteadyState, "no equilibrium is near the initial values"))?;
        let is_drifting = equations.is_output_only.clone();
        Ok(continuation::Equilibrium { scales: point.clone(), point, is_drifting, singular_states: Vec::new() })
    })
}

fn rest_by<'p>(
    instance: &mut ModelInstance<'p>,
    search: impl FnOnce(&Equations<'p>, &mut ModelInstance<'p>, &[f64]) -> Result<continuation::Equilibrium, Failure>,
) -> Result<Vec<usize>, Failure> {
    let program = instance.program;
    let before = -time_resolution(0.0);
    instance.set(program.inputs_vary, 0.0);
    instance.update_switches(before);
    // Tied stores that were given different values first share their charge or momentum.
    let after = instance.values(&program.discrete.jump);
    program.system.jump().after.iter().zip(after).for_each(|(&(index, _), value)| instance.set_integral(index, value));
    instance.update_switches(before);
    instance.update_dependents();

    let equations = Equations::new(program);
    let start = equations.read(instance);
    let rest = search(&equations, instance, &start)?;
    load_rest(&equations, instance, &rest, &start);
    Ok(rest.singular_states)
}

/// What never comes to rest keeps its value in `start`.
fn load_rest(equations: &Equations, instance: &mut ModelInstance, rest: &continuation::Equilibrium, start: &[f64]) {
    let program = instance.program;
    let point =
        Vec::from_iter((0..start.len()).map(|row| if rest.is_drifting[row] { start[row] } else { rest.point[row] }));
    equations.rates(instance, &point);
    instance.update_dependents();
    for (index, slots) in program.delays.slots.iter().enumerate() {
        let History { time, varying, .. } = &instance.histories[index];
        instance.histories[index] = History::new(*time, varying.is_some(), instance.get(slots[0]));
    }
    instance.set(program.inputs_vary, 1.0);
}
