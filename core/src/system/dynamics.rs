//! The solved equations that runs and analyses have in common.

use halfarrow_symbolic::{Arena, Expr, Symbol};

use crate::graph::{ElementId, Mode, Variable};

/// Plain data, which a [`System`](super::System) hands out only to be read.
///
/// Unless it says otherwise, every expression here is *solved*: it reads only time, parameters, inputs and their
/// rates, states, discretes, and the symbols of `delays`, `implicit` and `quadratures`. The arena's order sorts the
/// assignments.
#[derive(Clone, Debug)]
pub struct Dynamics {
    pub arena: Arena,
    pub time: Symbol,
    /// As in the graph, and then any that were added, such as those of an operating point. Each comes after those that it reads.
    pub parameters: Vec<Parameter>,
    /// As in the graph.
    pub inputs: Vec<Input>,
    /// The states, in the order that users see, and then the dependent integrals. What only outputs read comes last in
    /// each part, and feeds nothing back.
    pub integrals: Vec<Integral>,
    /// How many of `integrals` are states.
    pub order: usize,
    pub discretes: Vec<Discrete>,
    /// The discretes that are outputs of sampled linear blocks. They are taken before their blocks' states.
    pub held_outputs: Vec<Symbol>,
    pub delays: Vec<Delay>,
    /// Each comes after those that it reads. Some serve only the start, a jump or an event.
    pub implicit: Vec<Implicit>,
    pub quadratures: Vec<Quadrature>,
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
    pub has_switches: bool,
    /// The mode of the switches in which these equations hold. `None` if there are no switches, or no mode is chosen.
    pub mode: Option<Mode>,
    /// The ways out of that mode, in the order of the switches. With no mode chosen, the ways out of all modes.
    pub exits: Vec<Exit>,
}

#[derive(Clone, Debug)]
pub struct Exit {
    /// Its place among the graph's switches.
    pub switch: usize,
    pub to: u8,
    pub when: Expr,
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
    /// Where it varies, the output is what the input was at the present time less its present value.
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

#[derive(Clone, Copy, Debug)]
pub struct Pair {
    pub effort: Expr,
    pub flow: Expr,
}

/// The simulator and all exported code follow these rules.
///
/// - An event fires when `when` turns from false to true, and again only after `when` has been false.
/// - At one instant the switches change, the integrals jump, and samples are taken by [`Dynamics::sample_groups`]. Then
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

impl Dynamics {
    /// Whether the model has switches, and these equations are of none of its modes.
    pub fn lacks_a_mode(&self) -> bool {
        self.mode.is_none() && self.has_switches
    }

    pub fn states(&self) -> &[Integral] {
        &self.integrals[..self.order]
    }

    /// The stores' variables in derivative causality.
    pub fn dependent_stores(&self) -> impl Iterator<Item = &Integral> {
        self.integrals[self.order..].iter().filter(|integral| matches!(integral.origin, Origin::Store(_)))
    }
}
