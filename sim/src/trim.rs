//! The equilibrium at which outputs have wanted values, and the inputs that hold it there.
//!
//! Each free input becomes the integral of one error, and the search for a steady state does the rest. It needs no run,
//! so the equilibrium may be unstable.

use halfarrow_core::derive_graph;
use halfarrow_core::graph::{Formula, Graph, InputId, Mode, Named, ParameterId};
use halfarrow_core::system::System;
use halfarrow_model::diagnostic::{Code, Diagnostic, listed};
use halfarrow_symbolic::Symbol;

use crate::driver::set_initial_values;
use crate::instance::ModelInstance;
use crate::operating_point::read;
use crate::{Failure, Program, largest, steady};

/// The integrators' gains that are tried. Where Newton's method fails, the search follows their motion at first, and which of them makes that calm
/// depends on the model's signs and units.
const GAINS: [f64; 6] = [1.0, -1.0, 1e-5, -1e-5, 1e5, -1e5];
/// An output is at its value within this fraction of that, or of where it started.
const REACHED: f64 = 1e-8;

/// An output, and the value that it is to have.
pub struct Wanted {
    pub output: Named,
    pub value: Formula,
}

pub struct Trim {
    /// The equations with the integrators, whose symbols `values` are of.
    pub system: System,
    pub values: Vec<(Symbol, f64)>,
    /// By free input.
    pub inputs: Vec<f64>,
}

/// There are as many `free` inputs as `wanted` values. Of several answers, it gives the one nearest to the inputs' own values.
pub fn trim(graph: &Graph, mode: Option<&Mode>, free: &[InputId], wanted: &[Wanted]) -> Result<Trim, Failure> {
    let error = |wanted: &Wanted| {
        Formula::Sum(vec![wanted.value.clone(), Formula::Negate(Box::new(wanted.output.formula.clone()))])
    };
    let sides = wanted
        .iter()
        .flat_map(|wanted| [wanted.output.clone(), Named { formula: wanted.value.clone(), ..wanted.output.clone() }]);
    let controlled = graph.clone().with_ends(Vec::new(), sides.collect());
    let controlled = controlled.with_integral_control(free, &Vec::from_iter(wanted.iter().map(error)));
    let system = derive_graph(&controlled, mode).map_err(|mut faults| faults.remove(0))?;
    let program = Program::measuring(&controlled, system.in_chosen_states(), &[]);
    let look = |instance: &mut ModelInstance| {
        let value = |&integrator| program.compiler.find(integrator).map_or(f64::NAN, |slot| instance.get(slot));
        let inputs = Vec::from_iter(system.signals[graph.signals.len()..].iter().map(value));
        (inputs, instance.values(&program.outputs).split_off(graph.outputs.len()))
    };
    let mut found = Vec::new();
    for (gain, is_by_newton) in [(1.0, true)].into_iter().chain(GAINS.map(|gain| (gain, false))) {
        let mut instance = ModelInstance::new(&program, &[(ParameterId(graph.parameters.len()), gain)])?;
        set_initial_values(&mut instance, &mut vec![])?;
        let (own, at_start) = look(&mut instance);
        let balance = if is_by_newton { steady::balance_nearby } else { steady::balance };
        if balance(&mut instance).is_err() {
            continue;
        }
        let (inputs, sides) = look(&mut instance);
        let is_reached = |(now, start): (&[f64], &[f64])| {
            (now[0] - now[1]).abs() <= REACHED * largest([now[1], start[0]]).max(f64::EPSILON * largest(inputs.clone()))
        };
        if sides.chunks(2).zip(at_start.chunks(2)).all(is_reached) {
            let distance = largest(inputs.iter().zip(own).map(|(found, own)| found - own));
            found.push((distance, inputs, read(instance, vec![]).values));
        }
    }
    // A later one must be clearly nearer, so that rounding does not choose between two signs.
    let nearest = found.into_iter().reduce(|best, next| if next.0 < 0.999 * best.0 { next } else { best });
    let Some((_, inputs, values)) = nearest else {
        let inputs = Vec::from_iter(free.iter().map(|&id| &graph[id].name));
        let outputs = listed(wanted.iter().map(|wanted| &wanted.output.name));
        let message =
            format!("no steady value of {} was found that holds {outputs} where it is wanted", listed(&inputs));
        let hint = "a limit may be in the way, or the output may not depend on that input at rest. Otherwise give the \
                    input, or the initial values, a nearer start";
        return Err(Diagnostic::error(Code::NoSteadyState, message).naming(inputs).with_hint(hint).into());
    };
    drop(program);
    Ok(Trim { system, values, inputs })
}
