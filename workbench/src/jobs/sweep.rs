//! Runs over a grid or a table of values.

use std::io;

use halfarrow_draw::chart::Chart;
use halfarrow_draw::ink::Theme;
use halfarrow_draw::picture::Picture;
use halfarrow_exchange::spreadsheet::write_sweep;
use halfarrow_model::diagnostic::{Code, Diagnostic, Spelling};
use halfarrow_sim::study::{self, Cases};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::study::{Measure, StudyRun, report_sweep, runs, units, with_study};
use crate::charts::sweep_chart;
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
    pub run: RunOptions,
}

/// A parameter or constant input and its values: `NAME=LOW:HIGH:COUNT`, the same with `:log`, or `NAME=A,B,C`.
pub type Range = Parsed<study::Range>;

pub struct SweepAnswer {
    pub sweep: study::Sweep,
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
        let (sweep, settings) = with_study(model, &self.measures, &self.run, work, |study, progress| {
            let table = self.cases.as_ref().map(|file| Cases::from_table(study.model, &file.name, &file.bytes));
            let listed = table.unwrap_or_else(|| Ok(Cases::single()))?;
            study.sweep(self.ranges.iter().try_fold(listed, |cases, range| cases.across(range))?, progress)
        })?;
        report_sweep(&sweep, &settings, work);
        Ok(SweepAnswer { sweep, last_range: self.ranges.last().cloned() })
    }
}

impl SweepAnswer {
    /// `None` where nothing was varied.
    pub fn chart(&self, title: &str) -> Option<Chart> {
        (!self.sweep.cases.factors.is_empty()).then(|| sweep_chart(title, &self.sweep, self.last_range.as_deref()))
    }
}

impl Answer for SweepAnswer {
    type Record = SweepRecord;

    fn into_record(self, spelling: Spelling) -> Result<SweepRecord, Diagnostic> {
        let sweep = self.sweep;
        Ok(SweepRecord { units: units(&sweep), derived_again: sweep.derived_again, runs: runs(sweep, spelling) })
    }
}

impl Tabular for SweepAnswer {
    fn write_csv(&self, out: &mut dyn io::Write, _: Spelling) -> io::Result<()> {
        write_sweep(out, &self.sweep)
    }
}

impl Drawable for SweepAnswer {
    fn picture(&self, title: &str) -> Result<Picture, Diagnostic> {
        let nothing = || Diagnostic::error(Code::MissingValue, "nothing was varied, so there is nothing to plot");
        Ok(self.chart(title).ok_or_else(nothing)?.picture(Theme::Light))
    }
}
