//! What to run, and how.

use halfarrow_core::graph::ParameterId;
use halfarrow_model::diagnostic::{Code, Diagnostic};
use halfarrow_model::text::Text;
use halfarrow_model::{Simulation, Tolerance, Value, text};
use serde::{Deserialize, Serialize};

use crate::{Measure, Program, Window, parse_duration, parse_positive};

/// A run starts at t = 0. Times are in seconds.
#[derive(Clone, Debug, PartialEq)]
pub struct Settings {
    /// If `None`, the run goes on until the model has settled or repeats itself.
    pub stop: Option<f64>,
    /// Rows, equally spaced, both ends included.
    pub points: usize,
    /// Whether rows are added between those, where they would misrepresent a waveform.
    pub adds_rows: bool,
    /// The rows' times, in place of equal spacing. They rise from 0, and the one for the last row is `stop`.
    pub times: Option<std::sync::Arc<[f64]>>,
    pub from: StartFrom,
    /// Of the periodic steady state. If `None`, it is that of the model's waveforms.
    pub period: Option<f64>,
    pub solver: Solver,
    /// For the fixed-step methods.
    pub step: Option<f64>,
    pub max_step: Option<f64>,
    pub rtol: f64,
    /// For every state. If `None`, each state's follows its own size.
    pub atol: Option<f64>,
    /// For states by name; it goes before `atol`.
    pub state_atol: Vec<(String, f64)>,
    /// If not, a switching point is noticed only at the end of the step that passed it.
    pub locate_events: bool,
    pub max_steps: usize,
    pub max_events: usize,
    /// Values in place of the model's. The parameters that read them follow.
    pub parameters: Vec<(ParameterId, f64)>,
    /// Whether a stop time that is chosen must leave the final value good enough to measure a change against.
    pub must_settle: bool,
    /// By the name of a measure. A run fills them in, and a measure that has none is of the whole run.
    pub windows: Vec<(String, Window)>,
    /// Whether a run by `auto`, at the default tolerance or a finer one, is checked against a second run.
    pub is_checked: bool,
    /// Whether a state is followed however far it decays. `auto` sets this where such a state grows again.
    pub follows_deep_decays: bool,
    /// Whether to fill [`crate::Run::bonds`].
    pub record_bonds: bool,
    /// Whether to fill [`crate::Run::course`].
    pub record_course: bool,
    /// Whether to fill [`crate::Run::audit`].
    pub audit: bool,
    /// The largest relative residual that the audit accepts.
    pub audit_tolerance: f64,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            stop: None,
            points: 501,
            adds_rows: false,
            times: None,
            from: StartFrom::Initial,
            period: None,
            solver: Solver::Auto,
            step: None,
            max_step: None,
            rtol: Self::RTOL,
            atol: None,
            state_atol: vec![],
            locate_events: true,
            max_steps: 500_000_000,
            max_events: 100_000_000,
            parameters: vec![],
            must_settle: false,
            windows: vec![],
            is_checked: true,
            follows_deep_decays: false,
            record_bonds: false,
            record_course: false,
            audit: false,
            audit_tolerance: 1e-3,
        }
    }
}

impl Settings {
    pub const RTOL: f64 = 1e-7;

    /// How many values a row has.
    pub(crate) fn columns(&self, program: &Program) -> usize {
        let bonds = usize::from(self.record_bonds) * program.graph.bonds.len();
        1 + program.output_names.len() + 3 * bonds + usize::from(self.audit) * program.graph.elements.len()
    }

    pub fn for_measures(self, measures: &[Measure]) -> Self {
        Self { must_settle: measures.iter().any(Measure::must_settle), ..self }
    }

    /// The defaults, with those of a model's `simulation` in their place.
    pub fn from_model(simulation: &Simulation) -> Result<Self, Vec<Diagnostic>> {
        let usual = Self::default();
        let mut faults = Vec::new();
        let mut read = |key: &str, value: Option<&Value>, parse: fn(&str) -> Result<f64, String>| {
            let fault = |why| {
                Diagnostic::error(Code::Syntax, text![Text::place(format!("in the `{key}` of `simulation`: ")), why])
            };
            parse(value?.text()).map_err(|why| faults.push(fault(why).at(["simulation", key]))).ok()
        };
        let (atol, by_state) = match &simulation.atol {
            Some(Tolerance::All(value)) => (Some(value), None),
            Some(Tolerance::ByState(values)) => (None, Some(values)),
            None => (None, None),
        };
        let settings = Self {
            stop: read("stop", simulation.stop.as_ref(), parse_duration),
            points: simulation.points.map_or(usual.points, |points| points.try_into().unwrap_or(usize::MAX)),
            adds_rows: simulation.points.is_none(),
            from: simulation.from.as_deref().and_then(StartFrom::from_name).unwrap_or(usual.from),
            solver: simulation.solver.as_deref().and_then(Solver::from_name).unwrap_or(usual.solver),
            step: read("step", simulation.step.as_ref(), parse_duration),
            rtol: read("rtol", simulation.rtol.as_ref(), parse_positive).unwrap_or(usual.rtol),
            atol: read("atol", atol, parse_positive),
            state_atol: (by_state.into_iter().flatten())
                .filter_map(|(name, value)| Some((name.clone(), read("atol", Some(value), parse_positive)?)))
                .collect(),
            ..usual
        };
        if faults.is_empty() { Ok(settings) } else { Err(faults) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum StartFrom {
    Initial,
    Steady,
    Periodic,
}

impl StartFrom {
    pub const ALL: [Self; Simulation::STARTS.len()] = [Self::Initial, Self::Steady, Self::Periodic];

    pub fn name(self) -> &'static str {
        Simulation::STARTS[self as usize]
    }

    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|start| start.name().eq_ignore_ascii_case(name))
    }
}

/// In the order of [`Simulation::SOLVERS`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Solver {
    Auto,
    Rk45,
    Bdf,
    Sdirk,
    Euler,
    BackwardEuler,
    Trapezoid,
    Rk4,
    Radau,
    /// Only `auto` chooses it.
    Exact,
}

impl Solver {
    pub const ALL: [Self; Simulation::SOLVERS.len()] = [
        Self::Auto,
        Self::Rk45,
        Self::Bdf,
        Self::Sdirk,
        Self::Euler,
        Self::BackwardEuler,
        Self::Trapezoid,
        Self::Rk4,
        Self::Radau,
    ];

    pub fn name(self) -> &'static str {
        Simulation::SOLVERS.get(self as usize).unwrap_or(&"exact")
    }

    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|solver| solver.name().eq_ignore_ascii_case(name))
    }

    /// The order of a fixed-step method, and `None` for one that chooses its steps.
    pub fn fixed_order(self) -> Option<u8> {
        match self {
            Self::Auto | Self::Rk45 | Self::Bdf | Self::Sdirk | Self::Radau | Self::Exact => None,
            Self::Euler | Self::BackwardEuler => Some(1),
            Self::Trapezoid => Some(2),
            Self::Rk4 => Some(4),
        }
    }
}
