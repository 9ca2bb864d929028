//! Parameters from measured data.

use std::io;

use halfarrow_draw::chart::Chart;
use halfarrow_draw::ink::Theme;
use halfarrow_draw::picture::Picture;
use halfarrow_draw::plain::table;
use halfarrow_exchange::spreadsheet::write_agreements;
use halfarrow_model::diagnostic::{Diagnostic, Spelling};
use halfarrow_sim::Settings;
use halfarrow_sim::fit::{self, Agreement, Compared, Estimate, Experiment, Reading};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::charts::agreement_chart;
use crate::compiled::Compiled;
use crate::job::{Answer, Drawable, Faults, Job, Progress, Readable, Tabular, Work, require};
use crate::options::{DataFile, Parsed, RunOptions, values};
use crate::studies::{agreement_table, estimate_rows, fit_roles};

/// Fits parameters to measured data or, with none free, compares the model with the data.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Fit {
    /// Its columns are named for `t`, inputs and outputs. The inputs are replayed.
    pub data: DataFile,
    pub free: Vec<Free>,
    /// `t`, an input or an output, and the title or number of the column that holds it.
    pub columns: Vec<(String, String)>,
    /// The titles or numbers of columns to leave out.
    pub ignored: Vec<String>,
    /// The time in the data at which the run starts. By default it is the first row if an input is measured, and otherwise 0.
    pub start: Option<f64>,
    /// A second file, to compare the fitted model with.
    pub validation: Option<DataFile>,
    /// Its `stop` is a time in the data.
    pub run: RunOptions,
}

/// A parameter to fit, from the model's value: `NAME`, or `NAME=LOW:HIGH` with one or both bounds.
pub type Free = Parsed<fit::Free>;

pub struct FitAnswer {
    pub fit: fit::Fit,
    /// With the data, and then with any second file.
    agreements: Vec<Agreement>,
}

/// A fit, in SI.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct FitRecord {
    pub parameters: IndexMap<String, Estimate>,
    /// By parameter, each way. `None` where either has no standard error.
    pub correlations: Vec<Vec<Option<f64>>>,
    #[serde(flatten)]
    pub residuals: Residuals,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub validation: Option<Residuals>,
    /// How many the fit took.
    pub runs: usize,
}

/// How well the model agrees with a file, by output.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Residuals {
    pub rmse: IndexMap<String, f64>,
    pub largest_residual: IndexMap<String, f64>,
    /// The part of the data's variance that the model explains, if they have any.
    pub r_squared: IndexMap<String, Option<f64>>,
    pub count: IndexMap<String, usize>,
    /// Those that were replayed.
    pub inputs: Vec<String>,
    /// The file's time at which the run starts.
    pub start: f64,
}

impl Job for Fit {
    type Answer = FitAnswer;

    fn perform(&self, model: &Compiled, work: &mut Work) -> Result<FitAnswer, Faults> {
        work.stop_on_errors()?;
        require("the time of the start", self.start, f64::MIN..=f64::MAX)?;
        // The model's own stop time is on another clock.
        let settings = Settings { stop: self.run.stop, ..self.run.settings(model, work)? };
        let whole = Reading { columns: self.columns.clone(), ignored: self.ignored.clone(), start: None, stop: None };
        let varying = model.model().varying(self.free.iter().map(|free| free.name.as_str()));
        let mut prepare = |file: &DataFile, reading: &Reading| {
            let mut experiment = Experiment::new(&varying, &file.name, &file.bytes, reading)?;
            work.report_new(std::mem::take(&mut experiment.warnings));
            Ok::<_, Faults>(experiment)
        };
        let experiment = prepare(&self.data, &Reading { start: self.start, stop: settings.stop, ..whole.clone() })?;
        // Before the fit, so that a fault in the second file does not cost the wait.
        let second = self.validation.as_ref().map(|file| prepare(file, &whole)).transpose()?;
        let watcher = |runs| (work.watcher)(Progress::Runs(runs));
        let (mut fit, agreements) =
            experiment.fit_and_validate(&values(&self.free), second.as_ref(), &settings, &watcher)?;
        work.report(std::mem::take(&mut fit.warnings));
        // A fit that was stopped has none.
        let [start, end] = agreements.first().ok_or(Faults(Vec::new()))?.span;
        work.ran_with(&Settings { stop: Some(end - start), ..settings }, end - start);
        Ok(FitAnswer { fit, agreements })
    }
}

impl FitAnswer {
    /// With their header first. `None` if nothing was free.
    pub fn estimates(&self) -> Option<Vec<[String; 5]>> {
        (!self.fit.estimates.is_empty()).then(|| estimate_rows(&self.fit))
    }

    /// By file: a heading, and rows with their header first.
    pub fn tables(&self) -> impl Iterator<Item = (String, Vec<[String; 6]>)> {
        fit_roles(&self.fit).into_iter().zip(&self.agreements).map(|(role, agreement)| agreement_table(role, agreement))
    }

    /// By file, under these titles.
    pub fn charts(&self, titles: [&str; 2]) -> Vec<Chart> {
        let files = titles.into_iter().zip(fit_roles(&self.fit)).zip(&self.agreements);
        files.map(|((title, role), agreement)| agreement_chart(title, role, agreement)).collect()
    }
}

impl Answer for FitAnswer {
    type Record = FitRecord;

    fn into_record(self, _: Spelling) -> Result<FitRecord, Diagnostic> {
        Ok(FitRecord {
            parameters: self.fit.estimates.into_iter().map(|estimate| (estimate.name.clone(), estimate)).collect(),
            correlations: self.fit.correlations,
            residuals: residuals(&self.agreements[0]),
            validation: self.agreements.get(1).map(residuals),
            runs: self.fit.runs,
        })
    }
}

fn residuals(agreement: &Agreement) -> Residuals {
    Residuals {
        rmse: by_output(agreement, Compared::rmse),
        largest_residual: by_output(agreement, Compared::largest_residual),
        r_squared: by_output(agreement, Compared::r_squared),
        count: by_output(agreement, |output| output.model.len()),
        inputs: agreement.inputs.iter().map(|input| input.name.clone()).collect(),
        start: agreement.span[0],
    }
}

fn by_output<T>(agreement: &Agreement, figure: fn(&Compared) -> T) -> IndexMap<String, T> {
    agreement.outputs.iter().map(|output| (output.measured.name.clone(), figure(output))).collect()
}

impl Readable for FitAnswer {
    fn text(&self, _: Spelling) -> String {
        let estimates =
            self.estimates().map(|rows| format!("Estimates, after {} runs\n{}", self.fit.runs, table(&rows)));
        let tables = self.tables().map(|(heading, rows)| format!("{heading}\n{}", table(&rows)));
        Vec::from_iter(estimates.into_iter().chain(tables)).join("\n")
    }
}

/// The data, the model and the residuals.
impl Tabular for FitAnswer {
    fn write_csv(&self, out: &mut dyn io::Write, _: Spelling) -> io::Result<()> {
        write_agreements(out, &self.agreements)
    }
}

impl Drawable for FitAnswer {
    fn picture(&self, title: &str) -> Result<Picture, Diagnostic> {
        // The blank title keeps the second chart level with the first.
        let pictures = Vec::from_iter(self.charts([title, " "]).iter().map(|chart| chart.picture(Theme::Light)));
        Ok(Picture::in_rows(title, [&pictures[..]], Theme::Light.paper()))
    }
}
