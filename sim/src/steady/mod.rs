//! Operating points: the start, and the steady state.
//!
//! The steady state is where the model would come to rest. `continuation` finds an equilibrium and keeps every linear
//! invariant, which is all that a linear model needs. For any other model, `approach` first simulates until the path
//! can no longer change the answer. If the model keeps oscillating, `descent` moves it to an equilibrium along its
//! constraints.

mod approach;
mod continuation;
mod descent;
mod equations;

use halfarrow_model::diagnostic::{Code, Diagnostic, listed};
use halfarrow_symbolic::Symbol;

use self::equations::Equations;
use crate::driver::set_initial_values;
use crate::instance::ModelInstance;
use crate::instance::history::History;
use crate::instance::switching::time_resolution;
use crate::program::Program;
use crate::{Failure, Settings, StartFrom, motion};

/// A point at which a system's expressions can be evaluated.
#[derive(Clone, Debug)]
pub struct OperatingPoint {
    /// Indexed by state.
    pub states: Vec<f64>,
    /// Time, and the parameters, inputs, integrals, held values, delays and implicit unknowns that have a value.
    pub values: Vec<(Symbol, f64)>,
    pub warnings: Vec<Diagnostic>,
}

impl Program<'_> {
    /// The steady state, with the inputs held as they are just before t = 0, or the first row of a run from the initial
    /// values. Only `from` and `parameters` are read from the settings.
    pub fn operating_point(&self, settings: &Settings) -> Result<OperatingPoint, Box<Diagnostic>> {
        let mut instance = ModelInstance::new(self, &settings.parameters)?;
        let mut warnings = Vec::new();
        if settings.from == StartFrom::Steady {
            set_initial_values(&mut instance, &mut warnings)?;
            let singular_states = settle(&mut instance, &mut warnings)?;
            if !singular_states.is_empty() {
                let names = listed(singular_states.iter().map(|&row| self.state_name(row)));
                let message = format!("at the steady state, the rate of {names} has an infinite slope");
                let hint = "a square-root law has no linearisation at no flow: give the model a steady flow";
                let owners = singular_states.iter().filter_map(|&row| self.owner(row));
                return Err(Diagnostic::error(Code::NotFinite, message).naming(owners).with_hint(hint).into());
            }
            instance.set(self.inputs_vary, 0.0);
        } else {
            (instance, warnings) = crate::driver::after_start(instance)?;
        }
        for routine in [&self.rates, &self.bonds, &self.outputs, &self.inputs] {
            instance.run(routine);
        }
        let mut values = instance.symbols();
        values.extend(self.input_symbols().zip(instance.results(&self.inputs)));
        values.retain(|pair| pair.1.is_finite());
        Ok(OperatingPoint { states: instance.states().to_vec(), values, warnings })
    }
}

/// Takes an instance from its initial values to the steady state. Returns the states that come to rest where a law has
/// an infinite slope.
pub fn settle(instance: &mut ModelInstance, warnings: &mut Vec<Diagnostic>) -> Result<Vec<usize>, Failure> {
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
    let mut rest = match motion::is_linear(program) {
        true => continuation::equilibrium(&equations, instance, &start, &continuation::PathSummary::none(&start))?,
        false => approach::come_to_rest(&equations, instance, warnings)?,
    };
    for row in (0..start.len()).filter(|&row| rest.is_drifting[row]) {
        rest.point[row] = start[row];
    }
    equations.rates(instance, &rest.point);
    instance.update_dependents();
    for (index, slots) in program.delays.slots.iter().enumerate() {
        instance.histories[index] = History::new(instance.histories[index].time, instance.get(slots[0]));
    }
    instance.set(program.inputs_vary, 1.0);
    Ok(rest.singular_states)
}
