//! One model under each of the textbook's methods, to show what they do to its energy.

use halfarrow_model::diagnostic::Diagnostic;

use crate::{Program, Progress, Run, Settings, Solver};

/// The methods that make, lose and keep an oscillator's energy, and one that nearly keeps it.
const METHODS: [Solver; 4] = [Solver::Euler, Solver::BackwardEuler, Solver::Trapezoid, Solver::Rk4];
/// Each is also run at a step this many times shorter.
const REFINEMENT: f64 = 4.0;
const MAX_STEPS: f64 = 20_000.0;
const MAX_ROWS: f64 = 2000.0;

/// Every run has its audit, unless it failed.
#[derive(Clone, Debug, Default)]
pub struct MethodComparison {
    /// By `auto`.
    pub reference: Run,
    /// Ordered by method, and then by step from the longer. Empty if the reference failed, or the work was cancelled.
    pub trials: Vec<Trial>,
}

#[derive(Clone, Debug)]
pub struct Trial {
    pub solver: Solver,
    pub step: f64,
    pub run: Run,
    /// The energy that came from nowhere, beyond the work of modulated stores. `None` if the run failed.
    pub made: Option<f64>,
    /// The same, as a fraction of the largest swing in the run or the reference, whichever is less.
    pub share: Option<f64>,
}

impl Program<'_> {
    /// The longer step is that of the settings, or else a tenth of a radian of the fastest mode.
    pub fn compare_methods(&self, settings: &Settings, progress: Progress) -> MethodComparison {
        let audited =
            Settings { adds_rows: false, audit: true, record_bonds: false, max_step: None, ..settings.clone() };
        let precise = Settings { solver: Solver::Auto, points: MAX_ROWS as usize + 1, ..audited.clone() };
        let reference = self.run(&precise, &mut |fraction| progress(0.1 * fraction));
        let Some(audit) = &reference.audit else { return MethodComparison { reference, trials: Vec::new() } };
        let stop = reference.stop;
        let longer = settings.step.unwrap_or_else(|| visible_step(&reference));
        let cases = METHODS.into_iter().flat_map(|solver| [longer, longer / REFINEMENT].map(|step| (solver, step)));
        let hidden_work = if audit.is_balanced { 0.0 } else { audit.totals.residual };
        let mut trials = Vec::new();
        for (solver, step) in cases {
            // Rows at the ends of steps show the method, and not its interpolant.
            let points = (stop / step).round().clamp(1.0, MAX_ROWS) as usize + 1;
            let settings = Settings { solver, step: Some(step), stop: Some(stop), points, ..audited.clone() };
            let done = trials.len() as f64;
            let run = self.run(&settings, &mut |fraction| progress(0.1 + 0.9 * (done + fraction) / 8.0));
            if run.is_cancelled {
                return MethodComparison { reference, trials: Vec::new() };
            }
            let made = run.audit.as_ref().map(|run_audit| hidden_work - run_audit.totals.residual);
            let scale = run.audit.iter().fold(audit.scale, |scale, run_audit| scale.min(run_audit.scale));
            let share = made.map(|made| if scale > 0.0 { made / scale } else { 0.0 });
            trials.push(Trial { solver, step, run, made, share: share.filter(|share| share.is_finite()) });
        }
        MethodComparison { reference, trials }
    }
}

impl Trial {
    pub fn fault(&self) -> Option<&Diagnostic> {
        self.run.diagnostics.iter().find(|diagnostic| diagnostic.is_error())
    }
}

/// 1, 2 or 5 times a power of ten.
fn visible_step(reference: &Run) -> f64 {
    let resolved = reference.stats.fastest_rate.map_or(f64::INFINITY, |rate| 0.1 / rate);
    let most = resolved.clamp(reference.stop / MAX_STEPS, reference.stop / 100.0);
    let decade = most.log10().floor();
    let digit = [5.0, 2.0].into_iter().find(|digit| digit * 10_f64.powf(decade) <= 1.001 * most).unwrap_or(1.0);
    format!("{digit}e{decade}").parse().unwrap_or(most)
}
