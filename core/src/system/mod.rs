//! The solved equations of a graph.

mod outputs;
mod rewrite;
mod samples;

use halfarrow_symbolic::{Arena, Expr, Symbol};

pub(crate) use self::samples::variables_read;
use crate::graph::{BondId, ElementId, Variable};

/// Unless it says otherwise, every expression here is *solved*: it reads only time, parameters, inputs and their
/// rates, states, discretes, and the symbols of `delays`, `implicit` and `quadratures`. The arena's order sorts the
/// assignments.
#[derive(Clone, Debug)]
pub struct System {
    pub arena: Arena,
    pub time: Symbol,
    /// As in the graph, and then those of `point`. Each comes after those that it reads.
    pub parameters: Vec<Parameter>,
    /// As in the graph.
    pub inputs: Vec<Input>,
    /// The states, in the order that users see, and then the dependent integrals. What only outputs read comes last in
    /// each part, and feeds nothing back.
    pub integrals: Vec<Integral>,
    /// How many of `integrals` are states.
    pub order: usize,
    pub discretes: Vec<Discrete>,
    pub delays: Vec<Delay>,
    /// Each comes after those that it reads. Some serve only `start`, `jump` or an event.
    pub implicit: Vec<Implicit>,
    pub quadratures: Vec<Quadrature>,
    pub ranges: Vec<Range>,
    /// By bond of the graph.
    pub bonds: Vec<Pair>,
    /// By signal of the graph.
    pub signals: Vec<Expr>,
    /// By output of the graph.
    pub outputs: Vec<Expr>,
    /// By assumption of the graph.
    pub assumptions: Vec<Expr>,
    /// In file order.
    pub events: Vec<Event>,
    pub stores: Vec<Store>,
    /// The elements of each algebraic loop.
    pub loops: Vec<Vec<ElementId>>,
    /// The elements and signals whose laws are not linear and constant in time.
    pub nonlinear: Vec<String>,
    pub start: Start,
    pub jump: Jump,
    /// Where these states turn singular at some position, the same model in states that do not.
    pub regular: Option<Box<System>>,
    /// Where it has outputs.
    pub before_outputs: Option<outputs::Sizes>,
    /// Where the system is the small-signal model of another.
    pub point: Option<Point>,
    /// Where numbers were put in for the other parameters.
    pub kept: Option<Vec<Symbol>>,
}

/// Which variables of the stores are the states.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum States {
    /// Displacements and momenta.
    #[default]
    Energy,
    /// Efforts and flows.
    Power,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum At {
    Initial,
    Steady,
}

#[derive(Clone, Debug)]
pub struct Point {
    pub at: At,
    /// Each variable, the states first, and the parameter that is its value at the point.
    pub symbols: Vec<(Symbol, Symbol)>,
    /// The blocks whose sampling is left out, each with its period in seconds, or NaN.
    pub periods: Vec<(String, f64)>,
}

#[derive(Clone, Debug)]
pub struct Parameter {
    pub symbol: Symbol,
    /// A number, or an expression of earlier parameters.
    pub value: Option<Expr>,
    /// Whether the value is a bare number or quantity, so that symbolic work takes the symbol as free.
    pub is_plain: bool,
}

#[derive(Clone, Debug)]
pub struct Input {
    /// `u`, then `der(u)`, `der(der(u))`… as far as the system reads them.
    pub symbols: Vec<Symbol>,
    /// Reads only time and parameters.
    pub waveform: Option<Expr>,
}

/// A variable whose rate the equations read.
#[derive(Clone, Debug)]
pub struct Integral {
    /// Named as users write it: `J.p`, `body.q`, `total`, `lag.x1`.
    pub symbol: Symbol,
    pub origin: Origin,
    /// For a state, its own symbol.
    pub value: Expr,
    pub rate: Expr,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    Store(Variable),
    Junction(Variable),
    Signal(crate::graph::SignalId),
    /// The argument of a `der()`, or a variable that had to be differentiated along with a constraint.
    Differentiated,
}

/// A value that is held between events or samples.
#[derive(Clone, Debug)]
pub struct Discrete {
    pub symbol: Symbol,
    pub signal: crate::graph::SignalId,
    pub update: Update,
}

#[derive(Clone, Debug)]
pub enum Update {
    Mode { initial: Expr },
    Sample { input: Expr, period: Expr },
}

/// `symbol` is what `input` was, `time` ago. To the equations it is one more input.
#[derive(Clone, Debug)]
pub struct Delay {
    pub symbol: Symbol,
    /// `der(symbol)`, `der(der(symbol))`… as far as the system reads them.
    pub rates: Vec<Symbol>,
    pub signal: crate::graph::SignalId,
    /// It may read any delay, this one too.
    pub input: Expr,
    /// Reads only parameters.
    pub time: Expr,
    /// The input before t = 0, in a run from the initial values. Reads only parameters.
    pub initial: Expr,
}

impl Delay {
    /// `symbol`, and then its rates.
    pub fn symbols(&self) -> impl Iterator<Item = Symbol> {
        std::iter::once(self.symbol).chain(self.rates.iter().copied())
    }
}

/// Unknowns with no closed form: they take the values that make the residuals zero.
#[derive(Clone, Debug)]
pub struct Implicit {
    pub unknowns: Vec<Symbol>,
    pub residuals: Vec<Expr>,
    /// Where to start looking when there is no earlier solution.
    pub guesses: Vec<Expr>,
    /// The elements and signals whose laws these are.
    pub owners: Vec<String>,
}

/// The energy of a store whose law has no closed integral: `symbol` is the integral of `integrand` over `variable`,
/// from zero to `upper`, or from the start's value of `upper` where the law has no value at zero.
#[derive(Clone, Debug)]
pub struct Quadrature {
    pub symbol: Symbol,
    pub variable: Symbol,
    /// May read implicit unknowns that depend on `variable`.
    pub integrand: Expr,
    pub upper: Expr,
}

/// A law that was inverted in closed form, such as `f = k*sqrt(e)`, holds only while `margin` is not negative.
#[derive(Clone, Debug)]
pub struct Range {
    pub margin: Expr,
    pub owners: Vec<String>,
}

#[derive(Clone, Copy, Debug)]
pub struct Pair {
    pub effort: Expr,
    pub flow: Expr,
}

/// The simulator and all exported code follow these rules.
///
/// - An event fires when `when` turns from false to true, and again only after `when` has been false.
/// - At one instant the switches change, the integrals jump, and samples are taken by [`System::sample_groups`]. Then
///   the events that are due fire in order. Each reads what the one before it left, and may make others due.
/// - If `when` turns true within `dwell` of the last firing, the event fires as the dwell ends, if `when` still holds.
/// - If `when` is false at t = 0 and true just after, the event fires at t = 0.
/// - If `when` holds at t = 0 and just after, the event fires at t = 0 where it has `at_start`, unless it does not stop
///   the run and `set` would change nothing. Otherwise it waits until `when` has been false.
#[derive(Clone, Debug)]
pub struct Event {
    pub name: String,
    pub when: Expr,
    /// New values for the symbols of integrals and discretes, all read from before the firing. The jump follows.
    pub set: Vec<(Symbol, Expr)>,
    pub dwell: Option<Expr>,
    /// The run ends after `set`, and no later event fires.
    pub stops: bool,
    pub at_start: bool,
}

#[derive(Clone, Debug)]
pub struct Store {
    pub element: ElementId,
    /// Reads the store's own integrals by symbol, dependent or not, so that it also holds just before a jump.
    /// On a thermal bond it is the heat.
    pub energy: Expr,
    /// Whether its law reads anything but its own variables and parameters.
    pub is_modulated: bool,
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

impl System {
    /// The form to integrate. Its states need not be stores.
    pub fn for_runs(&self) -> &Self {
        self.regular.as_deref().unwrap_or(self)
    }

    /// A variable's value at the operating point, where there is one and it is known.
    pub fn value_at_point(&self, variable: Symbol) -> Option<f64> {
        let symbols = &self.point.as_ref()?.symbols;
        let place = symbols.iter().position(|pair| pair.0 == variable)?;
        let value = self.parameters[self.parameters.len() - symbols.len() + place].value?;
        num_traits::ToPrimitive::to_f64(self.arena.as_number(value)?)
    }

    pub fn states(&self) -> &[Integral] {
        &self.integrals[..self.order]
    }

    /// The stores' variables in derivative causality.
    pub fn dependent_stores(&self) -> impl Iterator<Item = &Integral> {
        self.integrals[self.order..].iter().filter(|integral| matches!(integral.origin, Origin::Store(_)))
    }
}
