//! Runs over a grid or a table of values.

use std::io;

use halfarrow_core::system::At;
use halfarrow_draw::chart::Chart;
use halfarrow_draw::ink::Theme;
use halfarrow_draw::picture::Picture;
use halfarrow_exchange::spreadsheet::{write_curves, write_sweep};
use halfarrow_model::diagnostic::{Code, Diagnostic, Spelling};
use halfarrow_sim::study::{self, Cases, Study};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::family;
use super::study::{Measure, StudyRun, report_sweep, runs, units, with_study};
use crate::charts::{Family, sweep_chart};
use crate::compiled::Compiled;
use crate::job::{Answer, Drawable, Faults, Job, Tabular, Work};
use crate::options::{DataFile, Parsed, RunOptions};

/// Runs the model over a grid or table of values, on all cores.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Sweep {
    /// The last changes fastest.
    pub ranges: Vec<Range>,
    /// A table with a column for each name and a row for each run. Each row is run over all the ranges.
    pub cases: Option<DataFile>,
    pub measures: Vec<Measure>,
    /// Variables, signals or expressions of them, of which each case gives a curve. The picture then shows those.
    pub outputs: Vec<String>,
    /// If given, the curves are the frequency responses from this input to the one output, and not runs.
    pub input: Option<String>,
    /// The point about which those responses are taken.
    pub at: Option<At>,
    pub run: RunOptions,
}

/// A parameter or constant input and its values: `NAME=LOW:HIGH:COUNT`, the same with `:log`, or `NAME=A,B,C`.
pub type Range = Parsed<study::Range>;

pub struct SweepAnswer {
    pub sweep: study::Sweep,
    family: Option<Family>,
    last_range: Option<Range>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SweepRecord {
    /// Of what is varied and measured, where they are known.
    pub units: IndexMap<String, String>,
    /// How many runs needed equations of their own.
    pub derived_again: usize,
    pub runs: Vec<StudyRun>,
}

impl Job for Sweep {
    type Answer = SweepAnswer;

    fn perform(&self, model: &Compiled, work: &mut Work) -> Result<SweepAnswer, Faults> {
        work.stop_on_errors()?;
        let table = self.cases.as_ref().map(|file| Cases::from_table(model.model(), &file.name, &file.bytes));
        let listed = table.unwrap_or_else(|| Ok(Cases::single()))?;
        let cases = self.ranges.iter().try_fold(listed, |cases, range| cases.across(range))?;
        let family = self.family(model, &cases, work)?;
        let sweep = match &family {
            Some(family) if self.measures.is_empty() => family.sweep.clone(),
            _ => {
                let job = |study: Study, progress: halfarrow_sim::Progress| study.sweep(cases, progress);
                let (sweep, settings) = with_study(model, &self.measures, &self.run, work, job)?;
                report_sweep(&sweep, &settings, work);
                sweep
            }
        };
        Ok(SweepAnswer { sweep, family, last_range: self.ranges.last().cloned() })
    }
}

impl Sweep {
    fn family(&self, model: &Compiled, cases: &Cases, work: &mut Work) -> Result<Option<Family>, Faults> {
        if self.outputs.is_empty() && self.input.is_none() {
            return Ok(None);
        }
        // The measures' own sweep warns of an idle option.
        let settings = if self.measures.is_empty() {
            self.run.settings(model, work)?
        } else {
            self.run.over(model.simulation())?
        };
        let study = Study { model: model.model(), measures: &[], settings: &settings };
        let family = match &self.input {
            Some(input) => family::in_frequency(model, (input, &self.outputs, self.at), cases.clone(), work)?,
            None => family::in_time(study, &self.outputs, cases.clone(), &mut work.progress(0.0, 1.0))?,
        };
        report_sweep(&family.sweep, &settings, work);
        Ok(Some(family))
    }
}

impl SweepAnswer {
    /// The curves, or else the measures. `None` where there are no curves, and nothing was varied.
    pub fn chart(&self, title: &str) -> Option<Chart> {
        let measures = || sweep_chart(title, &self.sweep, self.last_range.as_deref());
        let curves = self.family.as_ref().map(|family| family.chart(title));
        curves.or_else(|| (!self.sweep.cases.factors.is_empty()).then(measures))
    }
}

impl Answer for SweepAnswer {
    type Record = SweepRecord;

    fn into_record(self, spelling: Spelling) -> Result<SweepRecord, Diagnostic> {
        let Self { sweep, family, .. } = self;
        let mut record =
            SweepRecord { units: units(&sweep), derived_again: sweep.derived_again, runs: runs(sweep, spelling) };
        if let Some(family) = family {
            let names = Vec::from_iter(family.names().map(String::from));
            record.units.extend(family.ordinates.into_iter().filter_map(|label| Some((label.name, label.unit?))));
            for (run, columns) in record.runs.iter_mut().zip(family.curves) {
                run.curves = names.iter().cloned().zip(columns).collect();
            }
        }
        Ok(record)
    }
}

/// The measures, or with none the curves.
impl Tabular for SweepAnswer {
    fn write_csv(&self, out: &mut dyn io::Write, _: Spelling) -> io::Result<()> {
        match self.family.as_ref().filter(|_| self.sweep.measures.is_empty()) {
            Some(family) => write_curves(out, &self.sweep.cases, family.names(), &family.curves),
            None => write_sweep(out, &self.sweep),
        }
    }
}

impl Drawable for SweepAnswer {
    fn picture(&self, title: &str) -> Result<Picture, Diagnostic> {
        let nothing = || Diagnostic::error(Code::MissingValue, "nothing was varied, so there is nothing to plot");
        Ok(self.chart(title).ok_or_else(nothing)?.picture(Theme::Light))
    }
}
