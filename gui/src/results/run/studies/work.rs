//! Reads a study's form, and runs it.

use std::path::PathBuf;
use std::str::FromStr;
use std::sync::Arc;

use halfarrow_draw::chart::Chart;
use halfarrow_exchange::files::{data_file, read_bytes};
use halfarrow_model::diagnostic::{Code, Diagnostic, excerpt};
use halfarrow_sim::fit::Reading;
use halfarrow_sim::parse_signed_time;
use halfarrow_workbench::job::{Job, Tabular};
use halfarrow_workbench::jobs::Measure;
use halfarrow_workbench::jobs::fit::Fit;
use halfarrow_workbench::jobs::monte_carlo::MonteCarlo;
use halfarrow_workbench::jobs::sensitivity::Sensitivity;
use halfarrow_workbench::jobs::sweep::Sweep;
use halfarrow_workbench::options::{DataFile, RunOptions};
use halfarrow_workbench::studies::{scatter_rows, sweep_rows};

use crate::analyser::Case;
use crate::problems::CONTROLS;
use crate::results::page::Page;
use crate::results::run::work::Options;
use crate::task::Control;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Kind {
    #[default]
    Sweep,
    MonteCarlo,
    Sensitivity,
    Fit,
}

/// As it was typed.
#[derive(Clone, Default)]
pub struct Question {
    pub kind: Kind,
    pub measures: String,
    pub ranges: String,
    pub cases: String,
    pub tolerances: String,
    pub runs: String,
    pub seed: String,
    pub parameters: String,
    pub data: String,
    pub free: String,
    pub columns: String,
    pub ignored: String,
    pub start: String,
    pub second: String,
}

#[derive(Default)]
pub struct Found {
    pub page: Page,
    pub csv: Vec<u8>,
    /// A fit's estimates, as the model takes them.
    pub fitted: Vec<(String, String)>,
    /// The same as the page's chart, for a fit's second file.
    pub validation: Option<Arc<Chart>>,
}

/// What a study is of.
struct Subject<'a> {
    case: &'a Case,
    run: RunOptions,
    folder: Option<PathBuf>,
    control: &'a Control,
}

impl Found {
    pub fn chart(&self, is_validation: bool) -> Option<&Arc<Chart>> {
        self.validation.as_ref().filter(|_| is_validation).or(self.page.chart.as_ref())
    }
}

impl Kind {
    pub const ALL: [(Self, &str); 4] = [
        (Self::Sweep, "Sweep"),
        (Self::MonteCarlo, "Monte Carlo"),
        (Self::Sensitivity, "Sensitivity"),
        (Self::Fit, "Fit"),
    ];
}

impl Question {
    pub fn answer(&self, case: &Case, options: &Options, folder: Option<PathBuf>, control: &Control) -> Found {
        let mut found = Found::default();
        let outcome = options.run().and_then(|run| {
            let subject = Subject { case, run, folder, control };
            match self.kind {
                Kind::Sweep => self.sweep(subject, &mut found),
                Kind::MonteCarlo => self.monte_carlo(subject, &mut found),
                Kind::Sensitivity => self.sensitivity(subject, &mut found),
                Kind::Fit => self.fit(subject, &mut found),
            }
        });
        found.page.diagnostics.extend(outcome.err());
        found
    }

    fn measures(&self) -> Result<Vec<Measure>, Diagnostic> {
        needed("Measures", entries("Measures", &self.measures)?)
    }

    fn sweep(&self, subject: Subject, found: &mut Found) -> Result<(), Diagnostic> {
        let job = Sweep {
            measures: self.measures()?,
            ranges: entries("Vary", &self.ranges)?,
            cases: subject.read(&self.cases)?,
            run: subject.run.clone(),
        };
        let Some(answer) = subject.ask(&job, found)? else { return Ok(()) };
        found.page.chart = answer.chart(subject.case.title()).map(Arc::new);
        found.page.table(true, sweep_rows(&answer.sweep));
        Ok(())
    }

    fn monte_carlo(&self, subject: Subject, found: &mut Found) -> Result<(), Diagnostic> {
        let usual = MonteCarlo::default();
        let job = MonteCarlo {
            measures: self.measures()?,
            tolerances: needed("Tolerances", entries("Tolerances", &self.tolerances)?)?,
            runs: entries("Runs", &self.runs)?.pop().unwrap_or(usual.runs),
            seed: entries("Seed", &self.seed)?.pop().unwrap_or(usual.seed),
            run: subject.run.clone(),
            ..usual
        };
        let Some(answer) = subject.ask(&job, found)? else { return Ok(()) };
        found.page.chart = answer.chart(subject.case.title()).map(Arc::new);
        let rows = scatter_rows(&answer.found);
        found.page.table(true, (0..rows[0].len()).map(|column| rows.iter().map(move |row| row[column].clone())));
        Ok(())
    }

    fn sensitivity(&self, subject: Subject, found: &mut Found) -> Result<(), Diagnostic> {
        let measures = self.measures()?;
        let job =
            Sensitivity { measures, parameters: entries("Parameters", &self.parameters)?, run: subject.run.clone() };
        let Some(answer) = subject.ask(&job, found)? else { return Ok(()) };
        for (heading, rows) in answer.tables() {
            found.page.prose(&heading);
            found.page.table(true, rows);
        }
        Ok(())
    }

    fn fit(&self, subject: Subject, found: &mut Found) -> Result<(), Diagnostic> {
        let pair = |line: String| Reading::parse_column(&line).map_err(|why| refused("Columns", &line, why));
        let time = |text: String| parse_signed_time(&text).map_err(|why| refused("Start", &text, &why));
        let job = Fit {
            columns: entries("Columns", &self.columns)?.into_iter().map(pair).collect::<Result<_, _>>()?,
            start: entries("Start", &self.start)?.pop().map(time).transpose()?,
            ignored: entries("Ignore", &self.ignored)?,
            free: entries("Free", &self.free)?,
            data: subject.read(&self.data)?.ok_or_else(|| empty("Data"))?,
            validation: subject.read(&self.second)?,
            run: subject.run.clone(),
        };
        let Some(answer) = subject.ask(&job, found)? else { return Ok(()) };
        answer.estimates().into_iter().for_each(|rows| found.page.table(true, rows));
        for (heading, rows) in answer.tables() {
            found.page.prose(&heading);
            found.page.table(true, rows);
        }
        let mut charts = answer.charts([subject.case.title(); 2]).into_iter().map(Arc::new);
        found.page.chart = charts.next();
        found.validation = charts.next();
        found.fitted = answer.fit.settings();
        Ok(())
    }
}

impl Subject<'_> {
    /// The diagnostics and the CSV go to `found`.
    fn ask<J: Job<Answer: Tabular>>(&self, job: &J, found: &mut Found) -> Result<Option<J::Answer>, Diagnostic> {
        let answer = found.page.take(self.case.ask(job, self.control));
        let written = answer.iter().try_for_each(|answer| answer.write_csv(&mut found.csv, CONTROLS));
        written.map(|()| answer).map_err(|error| Diagnostic::error(Code::File, error.to_string()))
    }

    /// The file that a field names, unless that is empty.
    fn read(&self, field: &str) -> Result<Option<DataFile>, Diagnostic> {
        let name = field.trim();
        let path = self.folder.clone().unwrap_or_default().join(name);
        let read = || read_bytes(data_file(&path)).map_err(|why| why.fault(excerpt(name)));
        (!name.is_empty()).then(|| Ok(DataFile { name: name.into(), bytes: read()? })).transpose()
    }
}

/// One for each line that is not blank.
fn entries<T: FromStr<Err: ToString>>(field: &str, text: &str) -> Result<Vec<T>, Diagnostic> {
    let lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
    lines.map(|line| line.parse().map_err(|why: T::Err| refused(field, line, &why.to_string()))).collect()
}

fn needed<T>(field: &str, entries: Vec<T>) -> Result<Vec<T>, Diagnostic> {
    Some(entries).filter(|entries| !entries.is_empty()).ok_or_else(|| empty(field))
}

fn empty(field: &str) -> Diagnostic {
    Diagnostic::error(Code::MissingValue, format!("the field `{field}` is empty"))
}

fn refused(field: &str, line: &str, why: &str) -> Diagnostic {
    Diagnostic::error(Code::Syntax, format!("the field `{field}` cannot take `{}`: {why}", excerpt(line)))
}
