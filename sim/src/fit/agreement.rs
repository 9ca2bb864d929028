//! A model beside its data.

use halfarrow_model::diagnostic::{Code, Diagnostic};
use halfarrow_model::text;
use halfarrow_model::text::OptionId;

use super::Channel;
use super::slopes::{deviation, root_mean_square};
use super::trials::Trials;
use crate::Settings;
use crate::numeric::{largest, rounded};

/// Its times are on the file's clock.
#[derive(Clone, Debug, Default)]
pub struct Agreement {
    pub file: String,
    /// When the run starts and stops.
    pub span: [f64; 2],
    /// Those that were replayed.
    pub inputs: Vec<Channel>,
    pub outputs: Vec<Compared>,
    /// Equally spaced, and close enough to draw all that the solver saw.
    pub curve_time: Vec<f64>,
    /// The run's. A fit takes them into its own.
    pub warnings: Vec<Diagnostic>,
}

#[derive(Clone, Debug, Default)]
pub struct Compared {
    pub measured: Channel,
    /// By measured value.
    pub model: Vec<f64>,
    /// The model at [`Agreement::curve_time`].
    pub curve: Vec<f64>,
}

impl Compared {
    /// The measured values less the model's.
    pub fn residuals(&self) -> impl ExactSizeIterator<Item = f64> + Clone {
        self.measured.values.iter().zip(&self.model).map(|(measured, model)| measured - model)
    }

    pub fn rmse(&self) -> f64 {
        root_mean_square(self.residuals())
    }

    pub fn largest_residual(&self) -> f64 {
        largest(self.residuals())
    }

    /// The fraction of the data's variance that the model explains. `None` if they have none.
    pub fn r_squared(&self) -> Option<f64> {
        let values = &self.measured.values;
        let spread = deviation(&self.measured.values);
        let varies = values.iter().any(|value| *value != values[0]);
        Some(1.0 - (self.rmse() / spread).powi(2)).filter(|part| varies && part.is_finite())
    }
}

/// `None` if it was cancelled.
pub fn measure(trials: &Trials, values: &[f64]) -> Result<Option<Agreement>, Vec<Diagnostic>> {
    let experiment = trials.experiment;
    let rows = trials.experiment.times.len();
    let run = trials.run(values, trials.at_rows(rows));
    let Some(point) = trials.point_of(&run, values.to_vec(), rows) else {
        return if run.is_cancelled { Ok(None) } else { Err(run.diagnostics) };
    };
    let start = experiment.start;
    let mut warnings = run.diagnostics;
    if run.time.len() < rows {
        let when = rounded(start + run.time[run.time.len() - 1], 6);
        let file = &experiment.file;
        let message =
            format!("an event stops the run at {when} s, so later rows of `{file}` are compared with its last values");
        warnings.push(
            Diagnostic::warning(Code::OutOfRange, message).with_hint(text![OptionId::Stop, " leaves those rows out"]),
        );
    }
    let points = (8 * run.stats.accepted_steps).clamp(2001, 50_001).max(trials.settings.points);
    let fine = trials.run(values, Settings { points, times: None, adds_rows: false, ..trials.at_rows(rows) });
    let outputs = experiment.outputs.iter().zip(point.predicted).zip(fine.outputs);
    let outputs = outputs.map(|((output, model), curve)| Compared {
        measured: output.measured.clone(),
        model,
        curve: curve.values,
    });
    if fine.is_cancelled {
        return Ok(None);
    } else if fine.time.is_empty() {
        return Err(fine.diagnostics);
    }
    Ok(Some(Agreement {
        file: experiment.file.clone(),
        span: [start, start + run.stop],
        inputs: experiment.inputs.clone(),
        outputs: outputs.collect(),
        curve_time: fine.time.iter().map(|time| start + time).collect(),
        warnings,
    }))
}
