//! Fits a model's parameters to measured data.
//!
//! model + data file → [`Experiment`] → [`Fit`], or with nothing free an [`Agreement`]

mod agreement;
mod columns;
mod covariance;
mod descent;
mod experiment;
mod free;
mod record;
mod search;
mod slopes;
mod trials;

use halfarrow_model::diagnostic::{Code, Diagnostic};
use halfarrow_model::text;
use serde::{Deserialize, Serialize};

pub use self::agreement::{Agreement, Compared};
pub use self::experiment::Experiment;
pub use self::free::Free;
pub(crate) use self::free::as_written;
pub use self::record::{Channel, Reading};
use self::trials::Trials;
use crate::{Program, Settings};

/// A validation warns of an output of which the model explains less variance than this.
const MIN_R_SQUARED: f64 = 0.5;

/// Is told now and then, from any thread, how many runs have begun, and returns whether to go on.
pub type Watcher<'a> = &'a (dyn Fn(usize) -> bool + Sync);

#[derive(Clone, Debug, Default)]
pub struct Fit {
    /// In the order in which they were freed.
    pub estimates: Vec<Estimate>,
    /// A square matrix over the estimates. `None` where either has no standard error.
    pub correlations: Vec<Vec<Option<f64>>>,
    /// `None` if the fit was cancelled. The estimates are then as far as it had got.
    pub agreement: Option<Agreement>,
    pub runs: usize,
    pub warnings: Vec<Diagnostic>,
}

/// The numbers are in SI.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Estimate {
    #[serde(skip)]
    pub name: String,
    pub value: f64,
    /// `None` on a bound, and where the data do not fix the value.
    pub stderr: Option<f64>,
    pub start: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unit: Option<String>,
    /// The value for `set_values`, in the unit that the model wrote it in.
    #[serde(skip)]
    pub text: String,
}

impl Experiment {
    /// The most likely values, if each output has Gaussian noise of its own unknown size. The data decide where the
    /// runs stop, and not the settings.
    pub fn fit(&self, free: &[Free], settings: &Settings, watcher: Watcher) -> Result<Fit, Vec<Diagnostic>> {
        let program = Program::measuring(&self.graph, &self.system, &[]);
        let unknowns = free::unknowns(self, &program, free)?;
        let count: usize = self.outputs.iter().map(|output| output.rows.len()).sum();
        if count <= unknowns.len() {
            let message = format!("`{}` has {count} measured values, too few to fit {}", self.file, unknowns.len());
            let hint = "a fit needs more values than it has free parameters";
            return Err(vec![Diagnostic::error(Code::MissingValue, message).with_hint(hint)]);
        }
        let mut trials =
            Trials::new(self, &program, unknowns.iter().map(|unknown| unknown.id).collect(), settings, watcher);
        let mut values: Vec<f64> = unknowns.iter().map(|unknown| unknown.start).collect();
        let mut covariance = covariance::Covariance::unknown(unknowns.len());
        if !unknowns.is_empty()
            && let Some(end) = search::search(&mut trials, &unknowns)?
        {
            if !trials.is_cancelled() {
                covariance = covariance::judge(self, &unknowns, &end);
            }
            values = end.point.values;
        }
        let mut agreement = agreement::measure(&trials, &values)?;
        let mut warnings =
            agreement.as_mut().map(|agreement| std::mem::take(&mut agreement.warnings)).unwrap_or_default();
        warnings.extend(covariance.warnings);
        let estimates =
            unknowns.into_iter().zip(values).zip(covariance.errors).map(|((unknown, value), stderr)| Estimate {
                text: as_written(&self.tunables, &unknown.name, value),
                name: unknown.name,
                value,
                stderr,
                start: unknown.start,
                unit: unknown.unit,
            });
        let estimates = estimates.collect();
        let runs = trials.count();
        Ok(Fit { estimates, correlations: covariance.correlations, agreement, runs, warnings })
    }

    /// The same, and then how well the estimates predict the `second` data. The agreements are taken out of the fit:
    /// none if it was cancelled. A fit is worth having though its validation fails, so those faults are among its
    /// warnings.
    pub fn fit_and_validate(
        &self,
        free: &[Free],
        second: Option<&Self>,
        settings: &Settings,
        watcher: Watcher,
    ) -> Result<(Fit, Vec<Agreement>), Vec<Diagnostic>> {
        let mut fit = self.fit(free, settings, watcher)?;
        let mut agreements = Vec::from_iter(fit.agreement.take());
        let remarks = match second
            .filter(|_| !agreements.is_empty())
            .map(|validation| validation.validate(&fit.estimates, settings, watcher))
        {
            Some(Ok(Some(agreement))) => agreements.push_mut(agreement).warnings.clone(),
            Some(Err(faults)) => faults,
            _ => vec![],
        };
        let placed = |diagnostic: Diagnostic| Diagnostic {
            message: text!["in the validation, ", diagnostic.message],
            ..diagnostic
        };
        fit.warnings.extend(remarks.into_iter().map(placed));
        Ok((fit, agreements))
    }

    /// `None` if it was cancelled.
    fn validate(
        &self,
        estimates: &[Estimate],
        settings: &Settings,
        watcher: Watcher,
    ) -> Result<Option<Agreement>, Vec<Diagnostic>> {
        let program = Program::measuring(&self.graph, &self.system, &[]);
        // A constant input that was fitted there may be measured here, and is then no parameter.
        let (ids, values): (_, Vec<f64>) =
            estimates.iter().filter_map(|estimate| Some((self.parameter(&estimate.name)?, estimate.value))).unzip();
        let mut agreement = agreement::measure(&Trials::new(self, &program, ids, settings, watcher), &values)?;
        if let Some(Agreement { outputs, warnings, .. }) = &mut agreement {
            let poor =
                outputs.iter().filter(|output| output.r_squared().is_some_and(|explained| explained < MIN_R_SQUARED));
            warnings.extend(poor.map(|output| {
                let message =
                    format!("the model explains less than half of `{}` in `{}`", output.measured.name, self.file);
                let hint = "look at the plot, and check that the file has a column for each input that was applied";
                Diagnostic::warning(Code::PoorFit, message).with_hint(hint)
            }));
        }
        Ok(agreement)
    }
}

impl Fit {
    /// The estimates as `set_values` takes them.
    pub fn settings(&self) -> Vec<(String, String)> {
        self.estimates.iter().map(|estimate| (estimate.name.clone(), estimate.text.clone())).collect()
    }
}
