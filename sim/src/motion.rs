//! Properties of a trajectory that the searches for a steady state and for a stop time both use.

use halfarrow_core::system::Origin;

use crate::instance::ModelInstance;
use crate::numeric::{SparsityPattern, spectrum};
use crate::program::Program;

/// A mode whose real part is under this fraction of its magnitude only oscillates.
const MIN_GROWTH: f64 = 1e-6;

/// The least and greatest value of each of some variables, over a stretch of time.
#[derive(Clone)]
pub struct Envelope {
    pub low: Vec<f64>,
    pub high: Vec<f64>,
}

impl Envelope {
    pub fn at(point: &[f64]) -> Self {
        Self { low: point.to_vec(), high: point.to_vec() }
    }

    pub fn include(&mut self, point: &[f64]) {
        for ((low, high), &value) in self.low.iter_mut().zip(&mut self.high).zip(point) {
            (*low, *high) = (low.min(value), high.max(value));
        }
    }

    pub fn joined(mut self, other: &Self) -> Self {
        self.include(&other.low);
        self.include(&other.high);
        self
    }

    pub fn width(&self, variable: usize) -> f64 {
        self.high[variable] - self.low[variable]
    }

    pub fn size(&self, variable: usize) -> f64 {
        self.high[variable].abs().max(self.low[variable].abs())
    }

    /// How far either bound is from that of another envelope.
    pub fn shift(&self, other: &Self, variable: usize) -> f64 {
        (self.low[variable] - other.low[variable]).abs().max((self.high[variable] - other.high[variable]).abs())
    }
}

/// The number of steps that a search may take, given `most` for a small model. A step's fixed cost is about that of ten
/// states. A large model still gets enough steps for a smooth decay.
pub fn step_budget(program: &Program, most: usize) -> usize {
    (10 * most / (10 + program.system.order)).max(most / 50)
}

pub fn growing_modes(pattern: &SparsityPattern, slopes: &[f64]) -> impl Iterator<Item = faer::c64> {
    spectrum::modes(pattern, slopes).into_iter().filter(|mode| mode.re > MIN_GROWTH * mode.norm())
}

/// Whether the rates are one linear function of the states for the whole of a run.
pub fn is_linear(program: &Program) -> bool {
    program.jacobian.is_constant
        && program.guards.results.is_empty()
        && program.system.events.is_empty()
        && program.discrete.steady_equations.is_none()
}

/// Whether a row is a pure integrator, such as a position or an angle: it is not a store, and its rate does not depend
/// on itself.
pub fn is_pure_integrator(program: &Program, row: usize) -> bool {
    program.system.states().get(row).is_some_and(|state| !matches!(state.origin, Origin::Store(_)))
        && !program.jacobian.reads_itself(row)
}

/// For each row, whether it is a pure integrator that feeds nothing back, such as the angle of a turning shaft.
pub fn output_only_integrals(program: &Program, pattern: &SparsityPattern) -> Vec<bool> {
    let mut feedback = petgraph::graph::DiGraph::<(), ()>::new();
    let nodes: Vec<_> = (0..pattern.size()).map(|_| feedback.add_node(())).collect();
    for (row, &node) in nodes.iter().enumerate() {
        pattern.row(row).for_each(|(_, column)| _ = feedback.add_edge(node, nodes[column], ()));
    }
    let mut is_output_only = vec![true; nodes.len()];
    // A group comes after those that it reads, so in reverse each is settled before what it reads.
    for group in petgraph::algo::kosaraju_scc(&feedback).iter().rev() {
        let first = group[0].index();
        if group.len() > 1 || !is_pure_integrator(program, first) || !is_output_only[first] {
            group
                .iter()
                .flat_map(|node| pattern.row(node.index()))
                .for_each(|(_, column)| is_output_only[column] = false);
        }
    }
    is_output_only
}

/// Reads the states of the whole model from an instance of any of its modes.
#[derive(Default)]
pub struct ModelStates<'p> {
    /// For the program that was last read, the index of each among its integrals.
    places: Option<(&'p Program<'p>, Vec<usize>)>,
    values: Vec<f64>,
}

impl<'p> ModelStates<'p> {
    pub fn read(&mut self, instance: &mut ModelInstance<'p>) -> &[f64] {
        let ModelInstance { program, model, .. } = *instance;
        self.places.take_if(|known| !std::ptr::eq(known.0, program));
        let (_, places) = self.places.get_or_insert_with(|| {
            let place = |state: usize| match std::ptr::eq(program, model) {
                true => Some(state),
                false => program.exits.carried.iter().position(|carried| carried.0 == model.exits.carried[state].0),
            };
            (program, (0..model.system.order).map(|state| place(state).unwrap_or(usize::MAX)).collect())
        });
        instance.update_dependents();
        self.values.clear();
        self.values.extend(places.iter().map(|&place| instance.integrals().get(place).copied().unwrap_or(0.0)));
        &self.values
    }
}
