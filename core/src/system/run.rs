//! Equations that can be simulated, and the changes that runs ask for.

use std::ops::Deref;
use std::sync::Arc;

use halfarrow_symbolic::{Curve, Expr, Function, Symbol};

use super::outputs::Sizes;
use super::{Discrete, Dynamics, Pair, Parameter, Update};
use crate::graph::{BondId, ElementId, Graph, InputId, SignalId};

/// [`Dynamics`], and what only a run reads. Only the derivation makes one.
#[derive(Clone, Debug)]
pub struct RunSystem {
    pub(super) dynamics: Arc<Dynamics>,
    ranges: Vec<Range>,
    pub(crate) start: Start,
    pub(crate) jump: Jump,
    /// As they were before any output was added.
    pub(super) derived_sizes: Sizes,
}

impl RunSystem {
    /// `dynamics` has no outputs yet.
    pub(crate) fn new(dynamics: Dynamics, ranges: Vec<Range>, start: Start, jump: Jump) -> Self {
        let derived_sizes = Sizes::of(&dynamics, &start, &jump);
        Self { dynamics: Arc::new(dynamics), ranges, start, jump, derived_sizes }
    }

    /// The equations, with no copy made.
    pub fn shared_dynamics(&self) -> Arc<Dynamics> {
        self.dynamics.clone()
    }

    pub fn ranges(&self) -> &[Range] {
        &self.ranges
    }

    pub fn start(&self) -> &Start {
        &self.start
    }

    pub fn jump(&self) -> &Jump {
        &self.jump
    }

    /// Copies the equations first if they are shared.
    pub(crate) fn edit(&mut self) -> &mut Dynamics {
        Arc::make_mut(&mut self.dynamics)
    }

    #[must_use]
    pub fn without_events(mut self) -> Self {
        self.edit().events.clear();
        self
    }

    /// With a curve over time in place of an input's waveform.
    #[must_use]
    pub fn with_measured_input(mut self, input: InputId, curve: Arc<dyn Curve>) -> Self {
        let Dynamics { arena, time, inputs, .. } = self.edit();
        inputs[input.0].waveform = Some(arena.look_up(curve, time.expr()));
        self
    }

    /// With a new last parameter for the waveform of each of these constant inputs, in the graph too, so that a run can
    /// be given other values for them. The equations read only the inputs, so they stay as they are.
    pub fn with_inputs_as_parameters(mut self, graph: &Graph, constant: &[InputId]) -> (Graph, Self) {
        let mut graph = graph.clone();
        for &id in constant {
            let input = graph[id].clone();
            let Dynamics { arena, inputs, parameters, .. } = self.edit();
            let symbol = arena.parameter(&input.name);
            let value = inputs[id.0].waveform.replace(symbol.expr());
            parameters.push(Parameter { symbol, value, is_plain: false });
            let parameter = crate::graph::Parameter { name: input.name, value: input.waveform, element: input.source };
            graph.edit().parameters.push(parameter);
        }
        (graph, self)
    }

    /// With inputs that can be set from outside during a run. Each has two held values, which are returned: whether it
    /// is set, and to what.
    pub fn with_settable_inputs(mut self, graph: &Graph) -> (Self, Vec<[Symbol; 2]>) {
        let Dynamics { arena, inputs, discretes, .. } = self.edit();
        let mut overrides = Vec::new();
        for (input, written) in inputs.iter_mut().zip(&graph.inputs) {
            let [is_set, value] = ["is_set", &written.name].map(|name| arena.variable(name));
            let choose = |waveform| arena.call(Function::If, &[is_set.expr(), value.expr(), waveform]);
            input.waveform = Some(input.waveform.map_or(value.expr(), choose));
            // These belong to no signal, and their initial values are whatever has been set.
            let held = |symbol: Symbol| Discrete {
                symbol,
                signal: SignalId(usize::MAX),
                update: Update::Mode { initial: symbol.expr() },
            };
            discretes.extend([is_set, value].map(held));
            overrides.push([is_set, value]);
        }
        (self, overrides)
    }
}

impl Deref for RunSystem {
    type Target = Dynamics;

    fn deref(&self) -> &Dynamics {
        &self.dynamics
    }
}

/// A law that was inverted in closed form, such as `f = k*sqrt(e)`, holds only while `margin` is not negative.
#[derive(Clone, Debug)]
pub struct Range {
    pub margin: Expr,
    pub owners: Vec<String>,
}

/// The integrals just before the run starts. Inputs have their values from just before t = 0. The jump follows.
#[derive(Clone, Debug, Default)]
pub struct Start {
    /// By integral: the file's initial value, or rest. It reads no integral.
    pub given: Vec<Expr>,
    /// Sets of integrals that are tied together, where some may have to follow the others.
    pub ties: Vec<Tie>,
}

/// Expressions here read every integral's symbol as its value in [`Start::given`].
#[derive(Clone, Debug, Default)]
pub struct Tie {
    /// The integrals with no initial value, by index, and the values to which the others force them.
    pub followers: Vec<(usize, Expr)>,
    /// Sums that are zero unless the given values contradict each other. Then the stores among the followers stay
    /// at rest, and the run warns.
    pub checks: Vec<Check>,
    /// The stores with an initial value.
    pub leaders: Vec<ElementId>,
}

/// How the integrals meet their constraints again after any discontinuity, conserving charge and momentum.
/// Expressions here read every integral's symbol as its value before, and all else as it is after.
#[derive(Clone, Debug, Default)]
pub struct Jump {
    /// The integrals that can jump, by index, and their values after.
    pub after: Vec<(usize, Expr)>,
    /// The bonds that can carry an impulse, and the integrals of their effort and flow over the instant.
    pub impulses: Vec<(BondId, Pair)>,
    /// Sums that must be zero, or the jump has no meaning: an impulse in a nonlinear law, or the rate of an impulse.
    pub checks: Vec<Check>,
}

/// Holds when the sum of `terms` is negligible beside the largest of them.
#[derive(Clone, Debug)]
pub struct Check {
    pub terms: Vec<Expr>,
    pub owners: Vec<String>,
}
