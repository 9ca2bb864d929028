//! Reads a study's form, and runs it.

use std::path::PathBuf;
use std::str::FromStr;
use std::sync::Arc;

use halfarrow_draw::chart::Chart;
use halfarrow_exchange::files::{data_file, read_bytes};
use halfarrow_exchange::spreadsheet::{write_agreements, write_sensitivity, write_sweep};
use halfarrow_model::Model;
use halfarrow_model::diagnostic::{Code, Diagnostic, excerpt};
use halfarrow_sim::fit::{Experiment, Reading};
use halfarrow_sim::study::{Cases, Faults, Range, Study, Sweep};
use halfarrow_sim::{Settings, parse_signed_time};
use halfarrow_workbench::charts::{agreement_chart, scatter_chart, sweep_chart};
use halfarrow_workbench::studies::{
    agreement_table, estimate_rows, fit_roles, ranking_table, scatter_rows, sweep_rows,
};

use crate::results::page::Page;
use crate::results::run::work::Options;
use crate::study::Case;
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
    model: &'a Model,
    title: &'a str,
    settings: Settings,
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
        let outcome = options.settings(case).map_err(|fault| vec![fault]).and_then(|settings| {
            let subject = Subject { model: &case.checked.model, title: case.title(), settings, folder, control };
            if self.kind == Kind::Fit { self.fit(&subject, &mut found) } else { self.study(&subject, &mut found) }
        });
        found.page.diagnostics.extend(outcome.err().unwrap_or_default());
        found
    }

    fn study(&self, subject: &Subject, Found { page, csv, .. }: &mut Found) -> Result<(), Faults> {
        let Subject { model, title, settings, control, .. } = subject;
        let measures = halfarrow_sim::study::distinct(&needed("Measures", entries("Measures", &self.measures)?)?);
        let study = Study { model, measures: &measures, settings };
        let progress = &mut |done| control.report(done);
        let remarks = |sweep: &Sweep| Vec::from_iter(sweep.diagnostics.iter().cloned().chain(sweep.summary()));
        let written = match self.kind {
            Kind::MonteCarlo => {
                let tolerances = needed("Tolerances", entries("Tolerances", &self.tolerances)?)?;
                let runs = entries("Runs", &self.runs)?.pop();
                let seed = entries("Seed", &self.seed)?.pop();
                let found = study.monte_carlo(&tolerances, runs.unwrap_or(1000), seed.unwrap_or(0), progress)?;
                page.diagnostics = remarks(&found.sweep);
                page.chart =
                    found.distributions.iter().any(Option::is_some).then(|| Arc::new(scatter_chart(title, &found)));
                let rows = scatter_rows(&found);
                page.table(true, (0..rows[0].len()).map(|column| rows.iter().map(move |row| row[column].clone())));
                write_sweep(csv, &found.sweep)
            }
            Kind::Sensitivity => {
                let found = study.sensitivity(&entries("Parameters", &self.parameters)?, progress)?;
                page.diagnostics = remarks(&found.sweep);
                for (measure, ranking) in found.sweep.measures.iter().zip(&found.rankings) {
                    let (heading, rows) = ranking_table(&found.sweep, measure, ranking);
                    page.prose(&heading);
                    page.table(true, rows);
                }
                write_sensitivity(csv, &found)
            }
            _ => {
                let ranges: Vec<Range> = entries("Vary", &self.ranges)?;
                let listed = match self.cases.trim() {
                    "" => Cases::single(),
                    file => Cases::from_table(model, file, &subject.read(file)?)?,
                };
                let sweep =
                    study.sweep(ranges.iter().try_fold(listed, |cases, range| cases.across(range))?, progress)?;
                page.diagnostics = remarks(&sweep);
                page.chart =
                    (!sweep.cases.factors.is_empty()).then(|| Arc::new(sweep_chart(title, &sweep, ranges.last())));
                page.table(true, sweep_rows(&sweep));
                write_sweep(csv, &sweep)
            }
        };
        written.map_err(unwritten)
    }

    fn fit(&self, subject: &Subject, Found { page, csv, fitted, validation }: &mut Found) -> Result<(), Faults> {
        let pair = |line: String| Reading::parse_column(&line).map_err(|why| refused("Columns", &line, why));
        let columns = entries("Columns", &self.columns)?.into_iter().map(pair).collect::<Result<_, _>>()?;
        let start = entries::<String>("Start", &self.start)?.pop();
        let start =
            start.map(|text| parse_signed_time(&text).map_err(|why| refused("Start", &text, &why))).transpose()?;
        let ignored = entries("Ignore", &self.ignored)?;
        let free = entries("Free", &self.free)?;
        let files =
            [needed("Data", entries("Data", &self.data)?)?, entries::<String>("Validate on", &self.second)?].concat();
        let whole = Reading { columns, ignored, ..Reading::default() };
        let readings = [Reading { start, ..whole.clone() }, whole];
        let prepare =
            |(file, reading): (&String, _)| Experiment::new(subject.model, file, &subject.read(file)?, reading);
        let mut experiments = files.iter().zip(&readings).map(prepare).collect::<Result<Vec<_>, _>>()?;
        page.diagnostics =
            experiments.iter_mut().flat_map(|experiment| std::mem::take(&mut experiment.warnings)).collect();
        // How many runs it will take is not known, so the bar only nears its end.
        let settings = &subject.settings;
        let control = subject.control;
        let watcher = |runs: usize| control.report(1.0 - 100.0 / (100.0 + runs as f64));
        let (mut fit, agreements) = experiments[0].fit_and_validate(&free, experiments.get(1), settings, &watcher)?;
        page.diagnostics.append(&mut fit.warnings);
        if agreements.is_empty() {
            return Ok(());
        }
        let roles = fit_roles(&fit);
        if !fit.estimates.is_empty() {
            page.table(true, estimate_rows(&fit));
        }
        for (role, agreement) in roles.into_iter().zip(&agreements) {
            let (heading, rows) = agreement_table(role, agreement);
            page.prose(&heading);
            page.table(true, rows);
        }
        let chart = |at: usize| Some(Arc::new(agreement_chart(subject.title, roles[at], agreements.get(at)?)));
        (page.chart, *validation, *fitted) = (chart(0), chart(1), fit.settings());
        write_agreements(csv, &agreements).map_err(unwritten)
    }
}

impl Subject<'_> {
    fn read(&self, file: &str) -> Result<Vec<u8>, Faults> {
        let path = self.folder.clone().unwrap_or_default().join(file);
        read_bytes(data_file(&path)).map_err(|why| vec![why.fault(excerpt(file))])
    }
}

/// One for each line that is not blank.
fn entries<T: FromStr<Err: ToString>>(field: &str, text: &str) -> Result<Vec<T>, Faults> {
    let lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
    lines.map(|line| line.parse().map_err(|why: T::Err| refused(field, line, &why.to_string()))).collect()
}

fn needed<T>(field: &str, entries: Vec<T>) -> Result<Vec<T>, Faults> {
    let fault = || vec![Diagnostic::error(Code::MissingValue, format!("the field `{field}` is empty"))];
    Some(entries).filter(|entries| !entries.is_empty()).ok_or_else(fault)
}

fn refused(field: &str, line: &str, why: &str) -> Faults {
    vec![Diagnostic::error(Code::Syntax, format!("the field `{field}` cannot take `{}`: {why}", excerpt(line)))]
}

fn unwritten(error: std::io::Error) -> Faults {
    vec![Diagnostic::error(Code::File, error.to_string())]
}
