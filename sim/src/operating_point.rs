//! The points about which small signals are taken.

use halfarrow_core::derive_mode;
use halfarrow_core::graph::{Graph, Mode};
use halfarrow_core::system::{At, RunSystem, System};
use halfarrow_model::diagnostic::{Code, Diagnostic, listed};
use halfarrow_symbolic::Symbol;

use crate::driver::{run_to, set_initial_values};
use crate::instance::ModelInstance;
use crate::simulation::prepare;
use crate::{Failure, Program, Settings, steady};

/// A point at which a system's expressions can be evaluated.
#[derive(Clone, Debug)]
pub struct OperatingPoint {
    /// For a model with switches, the equations of the mode. The symbols below are then theirs.
    pub in_mode: Option<System>,
    /// Indexed by state.
    pub states: Vec<f64>,
    /// Time, and the parameters, inputs, integrals, held values, delays and implicit unknowns that have a value.
    pub values: Vec<(Symbol, f64)>,
    pub warnings: Vec<Diagnostic>,
}

/// The steady state, with the inputs held as they are just before t = 0, or a row of a run. It is in the states that
/// users see, and in `mode` if one is given. `settings` are those of the run to a later time.
pub fn operating_point(
    graph: &Graph,
    system: &System,
    (at, mode): (At, Option<&Mode>),
    settings: &Settings,
) -> Result<OperatingPoint, Failure> {
    let program = Program::measuring(graph, system.in_chosen_states(), &[]);
    find(&program, at, mode, settings).or_else(|fault| match program.remedy_for(&fault) {
        Some(sticking) if mode.is_none() => find(sticking, at, None, settings),
        _ => Err(fault),
    })
}

fn find(program: &Program, at: At, mode: Option<&Mode>, settings: &Settings) -> Result<OperatingPoint, Failure> {
    let mut instance = ModelInstance::new(program, &settings.parameters)?;
    let mut warnings = Vec::new();
    match at {
        At::Time(time) => {
            prepare(&mut instance, settings, &mut warnings)?;
            instance = run_to(instance, time, &mut warnings)?;
        }
        At::Steady => {
            set_initial_values(&mut instance, &mut warnings)?;
            match program.system.has_switches {
                true => instance = steady::settle_switches(&instance)?,
                false => check_slopes(program, &steady::settle(&mut instance, &mut warnings)?)?,
            }
            instance.set(instance.program.inputs_vary, 0.0);
        }
        At::Initial | At::Periodic => {
            set_initial_values(&mut instance, &mut warnings)?;
            instance = run_to(instance, 0.0, &mut warnings)?;
        }
    }
    let Some(mode) = mode.or(instance.program.system.mode.as_ref()) else { return Ok(read(instance, warnings)) };
    let graph = instance.model.graph;
    let system = derive_mode(graph, mode).map_err(|mut faults| faults.remove(0))?;
    let chosen: &RunSystem = system.in_chosen_states();
    let in_mode = Program::measuring(graph, chosen, &[]);
    instance.update_dependents();
    let mut instance = instance.carried_to(&in_mode)?;
    let side = if at == At::Steady { -1.0 } else { 1.0 };
    instance.update_switches(instance.time() + side * crate::instance::switching::time_resolution(instance.time()));
    let point = read(instance, warnings);
    Ok(OperatingPoint { in_mode: Some(system), ..point })
}

pub(crate) fn read(mut instance: ModelInstance, warnings: Vec<Diagnostic>) -> OperatingPoint {
    let program = instance.program;
    for routine in [&program.rates, &program.bonds, &program.outputs, &program.inputs] {
        instance.run(routine);
    }
    let mut values = instance.symbols();
    values.extend(program.input_symbols().zip(instance.results(&program.inputs)));
    values.retain(|pair| pair.1.is_finite());
    OperatingPoint { in_mode: None, states: instance.states().to_vec(), values, warnings }
}

fn check_slopes(program: &Program, singular_states: &[usize]) -> Result<(), Failure> {
    if singular_states.is_empty() {
        return Ok(());
    }
    let names = listed(singular_states.iter().map(|&row| program.state_name(row)));
    let message = format!("at the steady state, the rate of {names} has an infinite slope");
    let hint = "a square-root law has no linearisation at no flow: give the model a steady flow";
    let owners = singular_states.iter().filter_map(|&row| program.owner(row));
    Err(Diagnostic::error(Code::NotFinite, message).naming(owners).with_hint(hint).into())
}
