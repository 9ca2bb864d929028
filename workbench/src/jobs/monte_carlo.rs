//! Runs at values that are drawn at random within their tolerances.

use std::io;

use halfarrow_draw::chart::Chart;
use halfarrow_draw::ink::Theme;
use halfarrow_draw::picture::Picture;
use halfarrow_draw::plain::table;
use halfarrow_exchange::spreadsheet::write_sweep;
use halfarrow_model::diagnostic::{Code, Diagnostic, Spelling};
use halfarrow_sim::study::{self, Distribution, PERCENTILES};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::study::{Measure, StudyRun, labelled, report_sweep, runs, units, with_study};
use crate::charts::scatter_chart;
use crate::compiled::Compiled;
use crate::job::{Answer, Drawable, Faults, Job, Readable, Tabular, Work};
use crate::options::{Parsed, RunOptions, values};
use crate::studies::scatter_rows;

/// Runs the model with values drawn at random within their tolerances, and gives how the measures scatter.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct MonteCarlo {
    pub tolerances: Vec<Tolerance>,
    /// How many. It is 1,000 by default.
    pub runs: usize,
    /// Another seed gives other draws.
    pub seed: u64,
    /// Whether the record has every run.
    pub samples: bool,
    pub measures: Vec<Measure>,
    pub run: RunOptions,
}

/// `NAME=5%` or `NAME=0.1 ohm`, uniform within ± that much. With `:3sigma` after it, the scatter is normal.
pub type Tolerance = Parsed<study::Tolerance>;

pub struct MonteCarloAnswer {
    pub found: study::MonteCarlo,
    seed: u64,
    samples: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct MonteCarloRecord {
    /// Of what is varied and measured, where they are known.
    pub units: IndexMap<String, String>,
    pub seed: u64,
    pub count: usize,
    /// `None` for one that no run gave.
    pub measures: IndexMap<String, Option<Scatter>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub runs: Option<Vec<StudyRun>>,
}

/// The values of one measure, over the runs that gave it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Scatter {
    pub count: usize,
    pub mean: f64,
    /// The sample's standard deviation, which one value lacks.
    pub std: Option<f64>,
    pub min: f64,
    pub max: f64,
    /// By percent.
    pub percentiles: IndexMap<u8, f64>,
}

impl Default for MonteCarlo {
    fn default() -> Self {
        let run = RunOptions::default();
        Self { tolerances: Vec::new(), runs: 1000, seed: 0, samples: false, measures: Vec::new(), run }
    }
}

impl Job for MonteCarlo {
    type Answer = MonteCarloAnswer;

    fn perform(&self, model: &Compiled, work: &mut Work) -> Result<MonteCarloAnswer, Faults> {
        let (found, settings) = with_study(model, &self.measures, &self.run, work, |study, progress| {
            study.monte_carlo(&values(&self.tolerances), self.runs, self.seed, progress)
        })?;
        report_sweep(&found.sweep, &settings, work);
        Ok(MonteCarloAnswer { found, seed: self.seed, samples: self.samples })
    }
}

impl MonteCarloAnswer {
    pub fn has_values(&self) -> bool {
        self.found.distributions.iter().any(Option::is_some)
    }

    pub fn chart(&self, title: &str) -> Option<Chart> {
        self.has_values().then(|| scatter_chart(title, &self.found))
    }
}

impl Answer for MonteCarloAnswer {
    type Record = MonteCarloRecord;

    fn into_record(self, spelling: Spelling) -> Result<MonteCarloRecord, Diagnostic> {
        let study::MonteCarlo { sweep, distributions } = self.found;
        let scatter = |values: Distribution| Scatter {
            count: values.sorted.len(),
            mean: values.mean,
            std: values.deviation,
            min: values.percentile(0),
            max: values.percentile(100),
            percentiles: PERCENTILES.map(|percent| (percent, values.percentile(percent))).into(),
        };
        Ok(MonteCarloRecord {
            units: units(&sweep),
            seed: self.seed,
            count: sweep.runs.len(),
            measures: labelled(&sweep.measures, distributions.into_iter().map(|values| values.map(scatter))),
            runs: self.samples.then(|| runs(sweep, spelling)),
        })
    }
}

impl Readable for MonteCarloAnswer {
    fn text(&self, _: Spelling) -> String {
        format!("The scatter with seed {}\n{}", self.seed, table(&scatter_rows(&self.found)))
    }
}

/// Every run.
impl Tabular for MonteCarloAnswer {
    fn write_csv(&self, out: &mut dyn io::Write, _: Spelling) -> io::Result<()> {
        write_sweep(out, &self.found.sweep)
    }
}

impl Drawable for MonteCarloAnswer {
    fn picture(&self, title: &str) -> Result<Picture, Diagnostic> {
        let nothing = || Diagnostic::error(Code::MissingValue, "no run gave a value, so there is nothing to plot");
        Ok(self.chart(title).ok_or_else(nothing)?.picture(Theme::Light))
    }
}
