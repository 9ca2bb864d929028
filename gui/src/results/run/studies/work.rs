//! Reads a study's form, and runs it.

use std::path::PathBuf;
use std::str::FromStr;
use std::sync::Arc;

use halfarrow_core::system::At;
use halfarrow_draw::chart::Chart;
use halfarrow_exchange::files::{data_file, read_bytes};
use halfarrow_model::diagnostic::{Code, Diagnostic, excerpt};
use halfarrow_sim::fit::Reading;
use halfarrow_sim::study::Sense;
use halfarrow_sim::{parse_duration, parse_signed_time};
use halfarrow_workbench::job::{Job, Tabular};
use halfarrow_workbench::jobs::Measure;
use halfarrow_workbench::jobs::fit::Fit;
use halfarrow_workbench::jobs::monte_carlo::MonteCarlo;
use halfarrow_workbench::jobs::optimize::Optimize;
use halfarrow_workbench::jobs::sensitivity::Sensitivity;
use halfarrow_workbench::jobs::sweep::Sweep;
use halfarrow_workbench::options::{DataFile, RunOptions};
use halfarrow_workbench::studies::{runs_of, scatter_rows, sweep_rows};
use serde::{Deserialize, Serialize};

use super::ranges::{Purpose, Range};
use crate::analyser::Case;
use crate::problems::CONTROLS;
use crate::results::choices::{Renamed, rename_each, rename_targets};
use crate::results::page::Page;
use crate::results::run::work::Options;
use crate::task::Control;

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    #[default]
    Sweep,
    MonteCarlo,
    Sensitivity,
    Optimize,
    Fit,
}

/// What the picture of a sweep shows.
#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Drawn {
    #[default]
    Time,
    Bode,
    Measures,
}

/// What the plot beside the study shows.
#[derive(Clone, Default, PartialEq)]
pub struct Plotted {
    pub outputs: Vec<String>,
    pub stop: Option<f64>,
}

/// As it was typed.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Question {
    pub kind: Kind,
    pub measures: String,
    pub stop: String,
    pub waits_for_slowest: bool,
    #[serde(skip)]
    pub plotted: Plotted,
    pub ranges: Vec<Range>,
    pub cases: String,
    pub drawn: Drawn,
    pub outputs: String,
    pub input: Option<String>,
    pub at: Option<At>,
    pub bounds: Vec<Range>,
    pub sense: Sense,
    pub objective: String,
    pub constraints: String,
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
    /// A fit's estimates or the best values, as the model takes them.
    pub values: Vec<(String, String)>,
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
    pub const ALL: [(Self, &str); 5] = [
        (Self::Sweep, "Sweep"),
        (Self::MonteCarlo, "Monte Carlo"),
        (Self::Sensitivity, "Sensitivity"),
        (Self::Optimize, "Optimize"),
        (Self::Fit, "Fit"),
    ];
}

impl Drawn {
    pub const ALL: [(Self, &str); 3] =
        [(Self::Time, "Time curves"), (Self::Bode, "Bode curves"), (Self::Measures, "Measured")];
}

impl Question {
    pub fn rename(&mut self, renamed: Renamed) {
        let ranges = self.ranges.iter_mut().chain(&mut self.bounds).map(|range| &mut range.name);
        rename_each(ranges.chain(&mut self.input).chain([&mut self.outputs, &mut self.parameters]), renamed);
        for text in [&mut self.tolerances, &mut self.free, &mut self.columns] {
            rename_targets(text, '\n', renamed);
        }
        for text in [&mut self.measures, &mut self.objective, &mut self.constraints] {
            *text = text.split_inclusive('\n').map(|line| renamed_measure(line, renamed)).collect();
        }
    }

    pub fn answer(&self, case: &Case, options: &Options, folder: Option<PathBuf>, control: &Control) -> Found {
        let mut found = Found::default();
        let outcome = options.run().and_then(|run| {
            let subject = Subject { case, run: RunOptions { stop: self.stop_time(case)?, ..run }, folder, control };
            match self.kind {
                Kind::Sweep => self.sweep(subject, &mut found),
                Kind::MonteCarlo => self.monte_carlo(subject, &mut found),
                Kind::Sensitivity => self.sensitivity(subject, &mut found),
                Kind::Optimize => self.optimize(subject, &mut found),
                Kind::Fit => self.fit(subject, &mut found),
            }
        });
        found.page.diagnostics.extend(outcome.err());
        found
    }

    fn measures(&self) -> Result<Vec<Measure>, Diagnostic> {
        needed("Measures", entries("Measures", &self.measures)?)
    }

    /// The plot's stop time serves, so that a study agrees with what is seen, unless a measure needs one of its own.
    pub fn stop_of_plot(&self) -> Option<f64> {
        let goals = [&self.objective, &self.constraints].into_iter().filter(|_| self.kind == Kind::Optimize);
        let lines = goals.chain([&self.measures]).flat_map(|text| text.lines());
        let mut measures = lines.filter_map(|line| line[..=line.rfind(')')?].parse::<Measure>().ok());
        self.plotted.stop.filter(|_| !self.waits_for_slowest && measures.all(|measure| measure.takes_usual_stop()))
    }

    /// `None` leaves it to the model, or to the job.
    fn stop_time(&self, case: &Case) -> Result<Option<f64>, Diagnostic> {
        match self.stop.trim() {
            _ if self.kind == Kind::Fit => Ok(None),
            "" => Ok(self.stop_of_plot().filter(|_| case.checked.model.simulation.stop.is_none())),
            typed => parse_duration(typed).map(Some).map_err(|why| refused("Stop time", typed, &why)),
        }
    }

    /// Those of a family of curves, while none are picked.
    pub fn usual_outputs(&self) -> &[String] {
        let outputs = &self.plotted.outputs;
        if self.drawn == Drawn::Bode { &outputs[..outputs.len().min(1)] } else { outputs }
    }

    fn sweep(&self, subject: Subject, found: &mut Found) -> Result<(), Diagnostic> {
        let (measures, outputs) = match entries("Outputs", &self.outputs)? {
            _ if self.drawn == Drawn::Measures => (self.measures()?, Vec::new()),
            picked if picked.is_empty() => (entries("Measures", &self.measures)?, self.usual_outputs().into()),
            picked => (entries("Measures", &self.measures)?, picked),
        };
        let job = Sweep {
            measures,
            outputs,
            input: (self.drawn == Drawn::Bode).then(|| self.input.clone().ok_or_else(|| empty("Input"))).transpose()?,
            at: self.at,
            ranges: picked("Vary", &self.ranges, Purpose::Values)?,
            cases: subject.read(&self.cases)?,
            run: subject.run.clone(),
        };
        let Some(answer) = subject.ask(&job, found)? else { return Ok(()) };
        found.page.chart = answer.chart(subject.case.title()).map(Arc::new);
        if !answer.sweep.stops.is_empty() {
            found.page.prose(runs_of(answer.sweep.runs.len(), &answer.sweep));
        }
        if !job.measures.is_empty() {
            found.page.table(true, sweep_rows(&answer.sweep));
        }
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
        found.page.prose(runs_of(job.runs, &answer.found.sweep));
        let rows = scatter_rows(&answer.found);
        found.page.table(true, (0..rows[0].len()).map(|column| rows.iter().map(move |row| row[column].clone())));
        Ok(())
    }

    fn sensitivity(&self, subject: Subject, found: &mut Found) -> Result<(), Diagnostic> {
        let measures = self.measures()?;
        let job =
            Sensitivity { measures, parameters: entries("Parameters", &self.parameters)?, run: subject.run.clone() };
        let Some(answer) = subject.ask(&job, found)? else { return Ok(()) };
        found.page.prose(runs_of(answer.sweep().runs.len(), answer.sweep()));
        for (heading, rows) in answer.tables() {
            found.page.prose(&heading);
            found.page.table(true, rows);
        }
        Ok(())
    }

    fn optimize(&self, subject: Subject, found: &mut Found) -> Result<(), Diagnostic> {
        let job = Optimize {
            free: needed("Free", picked("Free", &self.bounds, Purpose::Bounds)?)?,
            sense: self.sense,
            objective: needed("Objective", entries("Objective", &self.objective)?)?.pop(),
            constraints: entries("Subject to", &self.constraints)?,
            measures: entries("Measures", &self.measures)?,
            run: subject.run.clone(),
            draws: true,
        };
        let Some(answer) = subject.ask(&job, found)? else { return Ok(()) };
        found.page.chart = answer.chart(subject.case.title()).map(Arc::new);
        found.page.prose(&answer.heading);
        answer.tables.into_iter().for_each(|rows| found.page.table(true, rows));
        if answer.optimum.is_feasible {
            found.values = answer.optimum.settings;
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
        found.values = answer.fit.settings();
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

/// Only its expression has the model's names: `max(m.f, to=2 min) <= 1 m/s` has a unit `m` too.
fn renamed_measure(line: &str, renamed: Renamed) -> String {
    let Some(start) = line.find('(').map(|open| open + 1) else { return line.into() };
    let mut depth = 0;
    let length = line[start..].find(|character| {
        depth += i32::from(character == '(') - i32::from(character == ')');
        depth < 0 || (depth == 0 && character == ',')
    });
    let end = length.map_or(line.len(), |length| start + length);
    [&line[..start], &renamed(&line[start..end]), &line[end..]].concat()
}

/// One for each line that is not blank.
fn entries<T: FromStr<Err: ToString>>(field: &str, text: &str) -> Result<Vec<T>, Diagnostic> {
    let lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
    lines.map(|line| line.parse().map_err(|why: T::Err| refused(field, line, &why.to_string()))).collect()
}

fn picked<T: FromStr<Err: ToString>>(field: &str, ranges: &[Range], purpose: Purpose) -> Result<Vec<T>, Diagnostic> {
    entries(field, &Vec::from_iter(ranges.iter().map(|range| range.text(purpose))).join("\n"))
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
