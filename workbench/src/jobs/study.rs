//! What the jobs that run a model many times share.

use halfarrow_model::diagnostic::{Code, Diagnostic, Severity, Spelling};
use halfarrow_sim::Settings;
use halfarrow_sim::study::{Label, Study, Sweep, distinct};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::compiled::Compiled;
use crate::job::{Faults, Work};
use crate::options::{Parsed, RunOptions, values};

/// One number from a run, such as `max(C.e)` or `mean(C.e, from=2, to=4)`: `final`, `max`, `min`, `ripple`, `mean`, `rms`,
/// `integral`, `overshoot`, `rise_time`, `settling_time`, `harmonic`, `phase` or `thd` of an expression.
pub type Measure = Parsed<halfarrow_sim::Measure>;

/// One run of a study, in SI.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct StudyRun {
    pub set: IndexMap<String, f64>,
    /// Where one is missing, a diagnostic says why.
    pub measures: IndexMap<String, Option<f64>>,
    /// Where a sweep is of curves: `t` and the outputs, or `omega`, `decibels` and `phase`.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub curves: IndexMap<String, Vec<f64>>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub diagnostics: Vec<Remark>,
}

/// A fault or warning of one run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Remark {
    pub severity: Severity,
    pub code: Code,
    pub message: String,
    pub elements: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub chain: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hint: Option<String>,
}

/// Does `job` with a study of the model, and gives the settings with what it found.
pub fn with_study<T>(
    model: &Compiled,
    measures: &[Measure],
    options: &RunOptions,
    work: &mut Work,
    job: impl FnOnce(Study, halfarrow_sim::Progress) -> Result<T, Vec<Diagnostic>>,
) -> Result<(T, Settings), Faults> {
    work.stop_on_errors()?;
    if measures.is_empty() {
        let fault = Diagnostic::error(Code::MissingValue, "a study needs a measure, such as `max(C.e)`");
        return Err(fault.into());
    }
    let settings = options.settings(model, work)?;
    let study = Study { model: model.model(), measures: &distinct(&values(measures)), settings: &settings };
    Ok((job(study, &mut work.progress(0.0, 1.0))?, settings))
}

pub fn report_sweep(sweep: &Sweep, settings: &Settings, work: &mut Work) {
    work.report_new(sweep.diagnostics.iter().cloned().chain(sweep.summary()));
    if sweep.stop() > 0.0 {
        work.ran_with(settings, sweep.stop());
    }
}

/// Of what is varied and measured, where they are known.
pub fn units(sweep: &Sweep) -> IndexMap<String, String> {
    let labels = sweep.cases.factors.iter().chain(&sweep.measures);
    labels.filter_map(|label| Some((label.name.clone(), label.unit.clone()?))).collect()
}

pub fn labelled<T>(labels: &[Label], values: impl IntoIterator<Item = T>) -> IndexMap<String, T> {
    labels.iter().map(|label| label.name.clone()).zip(values).collect()
}

pub fn runs(Sweep { cases, measures, runs, .. }: Sweep, spelling: Spelling) -> Vec<StudyRun> {
    let remark = |Diagnostic { severity, code, message, elements, chain, hint, .. }| Remark {
        severity,
        code,
        message: message.spelt(spelling),
        elements,
        chain,
        hint: hint.map(|hint| hint.spelt(spelling)),
    };
    let runs = runs.into_iter().enumerate().map(|(case, run)| StudyRun {
        set: labelled(&cases.factors, cases.row(case).iter().copied()),
        measures: labelled(&measures, run.values),
        curves: IndexMap::new(),
        diagnostics: run.diagnostics.into_iter().map(remark).collect(),
    });
    runs.collect()
}
