//! The equations that an analysis reads.

use std::ops::Deref;
use std::sync::Arc;

use halfarrow_core::derive::PowerStates;
use halfarrow_core::system::{At, CycleResponse, Dynamics, RunSystem, System};
use halfarrow_symbolic::Symbol;
use num_traits::ToPrimitive;

/// A derived [`System`], or what a change of states, small signals, numbers or Padé approximants have made of one.
/// It has no start and no jumps, so it cannot be simulated. It dereferences to its [`Dynamics`], and cannot be edited.
#[derive(Clone, Debug)]
pub struct AnalysisSystem {
    dynamics: Arc<Dynamics>,
    // Results are worded by these two, which are independent of each other.
    point: Option<Point>,
    kept: Option<Vec<Symbol>>,
}

/// The operating point of a small-signal model.
#[derive(Clone, Debug)]
pub(crate) struct Point {
    pub at: At,
    /// Each variable, the states first, and the parameter that is its value at the point.
    pub symbols: Vec<(Symbol, Symbol)>,
    /// The blocks whose sampling is left out, each with its period in seconds, or NaN.
    pub periods: Vec<(String, f64)>,
    /// For a periodic state: its period, and its multipliers.
    pub cycle: Option<(f64, Vec<[f64; 2]>)>,
    pub sampled: Option<Arc<Sampled>>,
    /// Whether a limit holds there.
    pub is_limited: bool,
    /// The inputs that were found from wanted outputs, with their values.
    pub found: Vec<(String, f64)>,
}

/// The same small signals with the samples left in.
#[derive(Debug)]
pub(crate) struct Sampled {
    pub system: AnalysisSystem,
    /// A state's place, a held value, and how far the state jumps for each unit that this steps.
    pub jumps: Vec<(usize, Symbol, f64)>,
}

impl Point {
    pub fn new(at: At) -> Self {
        Self {
            at,
            symbols: Vec::new(),
            periods: Vec::new(),
            cycle: None,
            sampled: None,
            is_limited: false,
            found: Vec::new(),
        }
    }
}

impl AnalysisSystem {
    /// The point's parameters are the last of `dynamics`.
    pub(crate) fn small_signal(dynamics: Dynamics, point: Point) -> Self {
        Self { dynamics: Arc::new(dynamics), point: Some(point), kept: None }
    }

    /// The equations of the means over a cycle, which are whole values.
    pub(crate) fn averaged(dynamics: Dynamics) -> Self {
        Self { dynamics: Arc::new(dynamics), point: None, kept: None }
    }

    /// It reads no parameter.
    pub(crate) fn in_numbers(self) -> Self {
        Self { kept: Some(Vec::new()), ..self }
    }

    pub(crate) fn with_cycle(mut self, cycle: &CycleResponse) -> Self {
        self.point.iter_mut().for_each(|point| point.cycle = Some((cycle.period, cycle.multipliers.clone())));
        self
    }

    /// `dynamics` are this system's, with numbers in place of all parameters but those `kept`.
    pub(crate) fn with_numbers(&self, dynamics: Dynamics, kept: Vec<Symbol>) -> Self {
        Self { dynamics: Arc::new(dynamics), point: self.point.clone(), kept: Some(kept) }
    }

    /// `dynamics` were made from this system's, and have the same parameters.
    pub(crate) fn with_dynamics(&self, dynamics: Dynamics) -> Self {
        Self { dynamics: Arc::new(dynamics), ..self.clone() }
    }

    /// See [`Dynamics::without_idle_parts`].
    #[must_use]
    pub fn as_shown(self, graph: &halfarrow_core::graph::Graph, kept: &[String]) -> Self {
        self.without_idle_parts(graph, kept).map(|shown| self.with_dynamics(shown)).unwrap_or(self)
    }

    pub(crate) fn with_sampled(mut self, sampled: Option<Arc<Sampled>>) -> Self {
        self.point.iter_mut().for_each(|point| point.sampled = sampled.clone());
        self
    }

    /// Notes the inputs that were found from wanted outputs.
    #[must_use]
    pub fn with_found_inputs(mut self, found: &[(String, f64)]) -> Self {
        self.point.iter_mut().for_each(|point| point.found = found.into());
        self
    }

    pub fn is_at_a_limit(&self) -> bool {
        self.point().is_some_and(|point| point.is_limited)
    }

    pub(crate) fn sampled(&self) -> Option<&Sampled> {
        self.point()?.sampled.as_deref()
    }

    /// `None` if the variables are whole values, and not departures from a point.
    pub(crate) fn point(&self) -> Option<&Point> {
        self.point.as_ref()
    }

    /// The parameters that stayed symbols, where numbers were put in for the others.
    pub(crate) fn kept(&self) -> Option<&[Symbol]> {
        self.kept.as_deref()
    }

    pub(crate) fn has_numbers(&self) -> bool {
        self.kept.is_some()
    }

    /// A variable's value at the operating point, where there is one and it is known.
    pub(crate) fn value_at_point(&self, variable: Symbol) -> Option<f64> {
        let symbols = &self.point()?.symbols;
        let place = symbols.iter().position(|pair| pair.0 == variable)?;
        let value = self.parameters[self.parameters.len() - symbols.len() + place].value?;
        self.arena.as_number(value)?.to_f64()
    }
}

/// It makes no copy of the equations.
impl From<&System> for AnalysisSystem {
    fn from(system: &System) -> Self {
        system.in_chosen_states().into()
    }
}

impl From<&RunSystem> for AnalysisSystem {
    fn from(system: &RunSystem) -> Self {
        Self { dynamics: system.shared_dynamics(), point: None, kept: None }
    }
}

impl From<PowerStates> for AnalysisSystem {
    fn from(changed: PowerStates) -> Self {
        Self { dynamics: Arc::new(changed.dynamics), point: None, kept: None }
    }
}

impl Deref for AnalysisSystem {
    type Target = Dynamics;

    fn deref(&self) -> &Dynamics {
        &self.dynamics
    }
}
