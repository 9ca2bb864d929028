//! A request's options for a run, and how they join those of the model.

use halfarrow_model::diagnostic::{Code, Diagnostic};
use halfarrow_model::text::OptionId;
use halfarrow_model::{Simulation, text};
use halfarrow_sim::{Settings, Solver, StartFrom};
use serde::{Deserialize, Serialize};

use crate::compiled::Compiled;
use crate::job::{Faults, Work};

/// What is not set here comes from the model's `simulation`, or else is chosen to suit the model. Times are in seconds.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[must_use]
pub struct RunOptions {
    pub stop: Option<f64>,
    pub points: Option<usize>,
    pub from: Option<StartFrom>,
    /// Of the periodic state. With `None`, that of the model's waveforms.
    pub period: Option<f64>,
    pub solver: Option<Solver>,
    /// The step of a fixed-step method.
    pub step: Option<f64>,
    /// The longest step of the other methods.
    pub max_step: Option<f64>,
    pub rtol: Option<f64>,
    /// The absolute tolerance of all states. It replaces all that the model gives.
    pub atol: Option<f64>,
    /// The absolute tolerances of states, by name.
    pub state_atol: Vec<(String, f64)>,
    /// Whether events and switching points are noticed only at the ends of steps.
    pub skips_event_location: bool,
    pub max_steps: Option<usize>,
    pub max_events: Option<usize>,
}

impl RunOptions {
    /// With nothing set.
    pub fn new() -> Self {
        Self::default()
    }

    /// When to stop.
    pub fn stop(self, seconds: f64) -> Self {
        Self { stop: Some(seconds), ..self }
    }

    /// How many rows, equally spaced, with both ends included. Otherwise there are 501, and more where those would
    /// misrepresent a waveform.
    pub fn points(self, count: usize) -> Self {
        Self { points: Some(count), ..self }
    }

    /// The solver's relative tolerance.
    pub fn rtol(self, tolerance: f64) -> Self {
        Self { rtol: Some(tolerance), ..self }
    }

    /// Whether to start from the steady state before t = 0, in place of the initial values.
    pub fn start_steady(self, is_steady: bool) -> Self {
        Self { from: Some(if is_steady { StartFrom::Steady } else { StartFrom::Initial }), ..self }
    }

    /// Starts on the periodic steady state. With no `period`, that is the one of the model's waveforms.
    pub fn start_periodic(self, period: Option<f64>) -> Self {
        Self { from: Some(StartFrom::Periodic), period, ..self }
    }

    #[doc(hidden)]
    pub fn over(&self, simulation: &Simulation) -> Result<Settings, Vec<Diagnostic>> {
        let file = Settings::from_model(simulation)?;
        let kept_atol = if self.atol.is_some() { &[][..] } else { &file.state_atol };
        Ok(Settings {
            stop: self.stop.or(file.stop),
            points: self.points.unwrap_or(file.points),
            adds_rows: self.points.is_none() && file.adds_rows,
            from: self.from.unwrap_or(file.from),
            period: self.period,
            solver: self
                .solver
                .map_or(file.solver, |solver| if solver == Solver::Exact { Solver::Auto } else { solver }),
            step: self.step.or(file.step),
            max_step: self.max_step,
            rtol: self.rtol.unwrap_or(file.rtol),
            atol: self.atol.or(file.atol),
            state_atol: [kept_atol, &self.state_atol].concat(),
            locate_events: !self.skips_event_location,
            max_steps: self.max_steps.unwrap_or(file.max_steps),
            max_events: self.max_events.unwrap_or(file.max_events),
            ..file
        })
    }

    /// With a warning for an option that the solver has no use for.
    pub(crate) fn settings(&self, model: &Compiled, work: &mut Work) -> Result<Settings, Faults> {
        let settings = self.over(model.simulation())?;
        let name = settings.solver.name();
        let idle = match (settings.solver.fixed_order(), self.step, self.max_step) {
            (None, Some(_), _) => {
                let fixed = OptionId::Solver.with(Solver::Rk4.name());
                Some((OptionId::Step, text!["use ", OptionId::MaxStep, ", or a fixed-step method such as ", fixed]))
            }
            (Some(_), _, Some(_)) => Some((OptionId::MaxStep, text!["its steps are those of ", OptionId::Step])),
            _ => None,
        };
        work.report((self.period.is_some() && settings.from != StartFrom::Periodic).then(|| {
            let hint = text!["it is for ", OptionId::From.with("periodic")];
            Diagnostic::warning(Code::Unsupported, text![OptionId::Period, " has no effect on this run"])
                .with_hint(hint)
        }));
        work.report(idle.map(|(option, hint)| {
            Diagnostic::warning(Code::Unsupported, text![option, format!(" has no effect on the solver `{name}`")])
                .with_hint(hint)
        }));
        Ok(settings)
    }
}
