//! The commands that run a model many times, and what they share.

pub mod monte_carlo;
pub mod sensitivity;
pub mod sweep;

use halfarrow_model::Model;
use halfarrow_sim::study::{Faults, Label, Study, Sweep, distinct};
use halfarrow_sim::{Measure, Progress, Settings};
use serde::{Serialize, Serializer};

use crate::json::{Labelled, Object};
use crate::load::ModelArgument;
use crate::report::{Outcome, Report};
use crate::running::{RunArguments, record_settings, with_progress};

#[derive(clap::Args)]
pub struct StudyArguments {
    #[command(flatten)]
    model: ModelArgument,
    /// final, max, min, mean, rms, integral, overshoot, rise_time or settling_time of an expression, such as
    /// "max(C.e)"; may be repeated
    #[arg(long = "measure", value_name = "M", required = true)]
    measures: Vec<Measure>,
    #[command(flatten)]
    run: RunArguments,
}

/// What a [`Study`] borrows.
struct Prepared {
    model: Model,
    measures: Vec<Measure>,
    settings: Settings,
}

impl StudyArguments {
    fn prepare(&self, report: &mut Report) -> Outcome<Prepared> {
        let model = self.model.load(report)?;
        report.stop_on_errors()?;
        Ok(Prepared { settings: self.run.settings(&model, report)?, measures: distinct(&self.measures), model })
    }
}

impl Prepared {
    fn study<T>(&self, work: impl FnOnce(Study, Progress) -> Result<T, Faults>) -> Outcome<T> {
        let Self { model, measures, settings } = self;
        Ok(with_progress(|progress| work(Study { model, measures, settings }, progress))?)
    }

    /// Gives the report the diagnostics, the settings and the units.
    fn record(&self, sweep: &Sweep, report: &mut Report) -> Outcome {
        report.add(sweep.diagnostics.iter().cloned().chain(sweep.summary()));
        if sweep.stop > 0.0 {
            record_settings(&self.settings, sweep.stop, report)?;
        }
        if report.is_json() {
            report.field("units", Object(&units(sweep.cases.factors.iter().chain(&sweep.measures))))?;
        }
        Ok(())
    }
}

pub fn units<'a>(labels: impl IntoIterator<Item = &'a Label>) -> Vec<(&'a str, String)> {
    labels.into_iter().filter_map(|label| Some((&label.name[..], label.unit.clone()?))).collect()
}

/// The runs, as a JSON list.
struct Runs<'a>(&'a Sweep);

impl Serialize for Runs<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Row<'a> {
            set: Labelled<'a, f64>,
            measures: Labelled<'a, Option<f64>>,
            #[serde(skip_serializing_if = "<[_]>::is_empty")]
            diagnostics: &'a [halfarrow_model::diagnostic::Diagnostic],
        }
        let Sweep { cases, measures, runs, .. } = self.0;
        serializer.collect_seq(runs.iter().enumerate().map(|(case, run)| Row {
            set: Labelled(&cases.factors, cases.row(case)),
            measures: Labelled(measures, &run.values),
            diagnostics: &run.diagnostics,
        }))
    }
}
