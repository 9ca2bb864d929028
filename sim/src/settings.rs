//! What to run, and how.

use halfarrow_core::graph::ParameterId;
use serde::Serialize;

/// A run starts at t = 0. Times are in seconds.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Settings {
    /// If `None`, it is chosen from the model's time constants.
    pub stop: Option<f64>,
    /// Rows, equally spaced, both ends included.
    pub points: usize,
    pub from: StartFrom,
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
    #[serde(skip)]
    pub parameters: Vec<(ParameterId, f64)>,
    /// Whether to fill [`crate::Run::bonds`].
    #[serde(skip)]
    pub record_bonds: bool,
    /// Whether to fill [`crate::Run::audit`].
    #[serde(skip)]
    pub audit: bool,
    /// The largest relative residual that the audit accepts.
    #[serde(skip)]
    pub audit_tolerance: f64,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            stop: None,
            points: 501,
            from: StartFrom::Initial,
            solver: Solver::Auto,
            step: None,
            max_step: None,
            rtol: 1e-7,
            atol: None,
            state_atol: vec![],
            locate_events: true,
            max_steps: 5_000_000,
            max_events: 200_000,
            parameters: vec![],
            record_bonds: false,
            audit: false,
            audit_tolerance: 1e-3,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum StartFrom {
    Initial,
    Steady,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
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
}

impl Solver {
    pub const ALL: [Self; 8] =
        [Self::Auto, Self::Rk45, Self::Bdf, Self::Sdirk, Self::Euler, Self::BackwardEuler, Self::Trapezoid, Self::Rk4];

    pub fn name(self) -> &'static str {
        match self {
            Self::Auto => "auto",
            Self::Rk45 => "rk45",
            Self::Bdf => "bdf",
            Self::Sdirk => "sdirk",
            Self::Euler => "euler",
            Self::BackwardEuler => "backward-euler",
            Self::Trapezoid => "trapezoid",
            Self::Rk4 => "rk4",
        }
    }

    /// The order of a fixed-step method, and `None` for one that chooses its steps.
    pub fn fixed_order(self) -> Option<u8> {
        match self {
            Self::Auto | Self::Rk45 | Self::Bdf | Self::Sdirk => None,
            Self::Euler | Self::BackwardEuler => Some(1),
            Self::Trapezoid => Some(2),
            Self::Rk4 => Some(4),
        }
    }
}
