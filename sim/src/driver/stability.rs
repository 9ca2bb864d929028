//! Warns of a fixed step that is outside its method's region of stability.

use halfarrow_model::diagnostic::{Code, Diagnostic};

use crate::instance::ModelInstance;
use crate::numeric::{at_time, rounded, spectrum};
use crate::solver::fixed::largest_stable_step;
use crate::{Settings, Solver};

/// A step may exceed the stability limit by this fraction, which is rounding.
const STEP_ROUNDING: f64 = 1e-9;

/// The interval between checks doubles as the run goes on.
#[derive(Clone, Default)]
pub struct StabilityCheck {
    next_step: usize,
}

impl StabilityCheck {
    /// On entry the instance holds the end of a step.
    pub fn check(&mut self, instance: &mut ModelInstance, settings: &Settings) -> Option<Diagnostic> {
        let jacobian = &instance.program.jacobian;
        let count = instance.stats.accepted_steps;
        if count < self.next_step || !matches!(settings.solver, Solver::Euler | Solver::Rk4) {
            return None;
        }
        let mut slopes = vec![0.0; jacobian.pattern.columns.len()];
        instance.jacobian(jacobian, &mut slopes);
        let most = largest_stable_step(settings.solver, &spectrum::modes(&jacobian.pattern, &slopes));
        let step = settings.step?;
        let is_unstable = step > most * (1.0 + STEP_ROUNDING);
        self.next_step = if is_unstable || jacobian.is_constant { usize::MAX } else { 2 * count };
        let name = settings.solver.name();
        let step = rounded(step, 4);
        let when = if jacobian.is_constant { String::new() } else { format!(" at {}", at_time(instance.time())) };
        let limit = match most {
            0.0 => "an undamped oscillation grows at any step".into(),
            _ => format!("the largest stable step is {} s", rounded(most, 4)),
        };
        let warning = Diagnostic::warning(
            Code::UnstableStep,
            format!("`{name}` is unstable with a step of {step} s{when}: {limit}"),
        );
        is_unstable.then(|| warning.with_hint("`trapezoid` and `backward-euler` are stable at any step"))
    }
}
