//! Equations that can be simulated, and the changes that runs ask for.

use std::ops::Deref;
use std::sync::Arc;

use halfarrow_symbolic::{Curve, Expr, Function, Symbol};

use super::outputs::Sizes;
use super::{Discrete, Dynamics, Pair, Parameter, Switching, Update};
use crate::graph::{BondId, ElementId, Formula, Graph, InputId, ParameterId, SignalId, Term};

/// [`Dynamics`], and what only a run reads. Only the derivation makes one.
#[derive(Clone, Debug)]
pub struct RunSystem {
    pub(super) dynamics: Arc<Dynamics>,
    ranges: Vec<Range>,
    pub(crate) start: Start,
    pub(crate) jump: Jump,
    switching: Switching,
    /// What was done to it after the derivation, which each of its modes needs too.
    changes: Vec<Change>,
    /// As they were before any output was added.
    pub(super) derived_sizes: Sizes,
}

#[derive(Clone, Debug)]
enum Change {
    NoEvents,
    MeasuredInput(InputId, Arc<dyn Curve>),
    SettableInputs,
    InputOffsets,
}

impl RunSystem {
    /// `dynamics` has no outputs yet.
    pub(crate) fn new(dynamics: Dynamics, ranges: Vec<Range>, start: Start, jump: Jump, switching: Switching) -> Self {
        let derived_sizes = Sizes::of(&dynamics, &start, &jump);
        Self { dynamics: Arc::new(dynamics), ranges, start, jump, switching, changes: Vec::new(), derived_sizes }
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

    pub fn switching(&self) -> &Switching {
        &self.switching
    }

    /// Does to a system that is newly derived from `graph` what was done to this one.
    pub(crate) fn repeat_changes(&self, graph: &Graph, derived: Self) -> Self {
        self.changes.iter().fold(derived, |system, change| match change {
            Change::NoEvents => system.without_events(),
            Change::MeasuredInput(input, curve) => system.with_measured_input(*input, curve.clone()),
            Change::SettableInputs => system.with_settable_inputs(graph),
            // The offsets are in the graph.
            Change::InputOffsets => {
                Self { changes: [system.changes.clone(), vec![Change::InputOffsets]].concat(), ..system }
            }
        })
    }

    /// Whether its inputs are as the model has them.
    pub fn has_the_models_inputs(&self) -> bool {
        self.changes.iter().all(|change| matches!(change, Change::NoEvents))
    }

    /// Copies the equations first if they are shared.
    pub(crate) fn edit(&mut self) -> &mut Dynamics {
        Arc::make_mut(&mut self.dynamics)
    }

    #[must_use]
    pub fn without_events(mut self) -> Self {
        self.changes.push(Change::NoEvents);
        self.edit().events.clear();
        self
    }

    /// With a curve over time in place of an input's waveform.
    #[must_use]
    pub fn with_measured_input(mut self, input: InputId, curve: Arc<dyn Curve>) -> Self {
        self.changes.push(Change::MeasuredInput(input, curve.clone()));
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
            let data = graph.edit();
            data.inputs[id.0].waveform = Some(Formula::Leaf(Term::Parameter(ParameterId(data.parameters.len()))));
            data.parameters.push(parameter);
        }
        (graph, self)
    }

    /// With a new last parameter for each input, in the graph too, which is added to its waveform and is zero.
    pub fn with_input_offsets(mut self, graph: &Graph) -> (Graph, Self) {
        self.changes.push(Change::InputOffsets);
        let mut graph = graph.clone();
        let data = graph.edit();
        let Dynamics { arena, inputs, parameters, .. } = self.edit();
        for (input, written) in inputs.iter_mut().zip(&mut data.inputs) {
            let name = format!("{}.offset", written.name);
            let symbol = arena.parameter(&name);
            parameters.push(Parameter { symbol, value: Some(Expr::ZERO), is_plain: true });
            input.waveform = input.waveform.map(|waveform| arena.add(waveform, symbol.expr()));
            let offset = Formula::Leaf(Term::Parameter(ParameterId(data.parameters.len())));
            written.waveform = written.waveform.take().map(|waveform| Formula::Sum(vec![waveform, offset]));
            data.parameters.push(crate::graph::Parameter { name, value: Some(crate::graph::number(0)), element: None });
        }
        (graph, self)
    }

    pub fn has_input_offsets(&self) -> bool {
        self.changes.iter().any(|change| matches!(change, Change::InputOffsets))
    }

    /// With inputs that can be set from outside during a run. See [`Self::input_override`].
    #[must_use]
    pub fn with_settable_inputs(mut self, graph: &Graph) -> Self {
        self.changes.push(Change::SettableInputs);
        let Dynamics { arena, inputs, discretes, .. } = self.edit();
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
        }
        self
    }

    /// In a system with settable inputs, the two held values of one: whether it is set, and to what.
    pub fn input_override(&self, input: InputId) -> [Symbol; 2] {
        let first = self.discretes.len() - 2 * (self.inputs.len() - input.0);
        [first, first + 1].map(|place| self.discretes[place].symbol)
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

impl Start {
    pub(crate) fn at_rest(integral_count: usize) -> Self {
        Self { given: vec![Expr::ZERO; integral_count], ties: Vec::new() }
    }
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
