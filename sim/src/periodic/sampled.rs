//! The poles in z of a sampled loop, which are the multipliers of one period that begins at its operating point.

use halfarrow_core::graph::Graph;
use halfarrow_core::system::{At, System};

use super::period::least_multiple;
use super::{Cycle, Variables};
use crate::driver::set_initial_values;
use crate::instance::ModelInstance;
use crate::{Program, steady};

/// The slopes are taken a second time, with differences this many times as wide.
const WIDER: f64 = 8.0;
/// The two must give the same multipliers to this fraction. They do not where a difference crosses a jump.
const AGREEMENT: f64 = 1e-4;

/// The samples' common period, and the multipliers, largest first. `None` if they cannot be found, as with a delay.
pub fn sampled_poles(graph: &Graph, system: &System, at: At) -> Option<(f64, Vec<[f64; 2]>)> {
    let program = Program::compile(graph, system);
    let mut start = ModelInstance::new(&program, &[]).ok()?;
    let periods = Vec::from_iter(program.discrete.samples.iter().flat_map(|group| start.values(&group.periods)));
    let period = least_multiple(&periods)?;
    let mut variables = Variables::new(&program).ok()?;
    set_initial_values(&mut start, &mut vec![]).ok()?;
    match at {
        At::Initial => {}
        At::Steady if !program.system.has_switches => {
            steady::settle(&mut start, &mut vec![]).ok()?;
            start.pseudo_time = Some(0.0);
            start.set(program.inputs_vary, 0.0);
        }
        _ => return None,
    }
    let end = variables.run(&start, period).ok()?;
    let end = variables.read(&end);
    let jacobian = variables.jacobian(&start, &end, period).ok()?;
    let mut cycle = Cycle { start, period, variables, jacobian };
    let poles = cycle.multipliers();

    let scales = (0..end.len()).map(|row| WIDER * cycle.variables.scale(row));
    cycle.variables.peaks = scales.collect();
    cycle.jacobian = cycle.variables.jacobian(&cycle.start, &end, period).ok()?;
    let again = cycle.multipliers();
    let agree = poles.iter().zip(&again).all(|(a, b)| (a.norm() - b.norm()).abs() <= AGREEMENT * a.norm().max(1.0));
    // A held value that is replaced before anything reads it has no memory, and only adds a pole at zero.
    let is_forgotten = |&column: &usize| cycle.jacobian.column(column).iter().all(|&slope| slope == 0.0);
    let count = end.len() - (program.system.order..end.len()).filter(is_forgotten).count();
    (agree && poles.len() == end.len()).then(|| (period, poles[..count].iter().map(|z| [z.re, z.im]).collect()))
}
