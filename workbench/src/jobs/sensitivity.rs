//! How much each measure changes with each parameter.

use std::io;

use halfarrow_draw::plain::table;
use halfarrow_exchange::spreadsheet::write_sensitivity;
use halfarrow_model::diagnostic::{Diagnostic, Spelling};
use halfarrow_sim::Settings;
use halfarrow_sim::study::{self, Influence};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::study::{Measure, labelled, report_sweep, units, with_study};
use crate::compiled::Compiled;
use crate::job::{Answer, Faults, Job, Readable, Tabular, Work};
use crate::options::RunOptions;
use crate::studies::ranking_table;

/// Ranks the parameters by how many percent a measure changes for one percent of each.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Sensitivity {
    /// Parameters or constant inputs. With none, all that are written as numbers.
    pub parameters: Vec<String>,
    pub measures: Vec<Measure>,
    pub run: RunOptions,
}

pub struct SensitivityAnswer(study::Sensitivity);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SensitivityRecord {
    /// Of the parameters and measures, where they are known.
    pub units: IndexMap<String, String>,
    pub measures: IndexMap<String, Ranking>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Ranking {
    /// At the model's own values.
    pub value: Option<f64>,
    /// The strongest first.
    pub parameters: Vec<Influence>,
}

impl Job for Sensitivity {
    type Answer = SensitivityAnswer;

    fn perform(&self, model: &Compiled, work: &mut Work) -> Result<SensitivityAnswer, Faults> {
        let (found, settings) = with_study(model, &self.measures, &self.run, work, |study, progress| {
            study.sensitivity(&self.parameters, progress)
        })?;
        report_sweep(&found.sweep, &Settings { rtol: found.rtol, ..settings }, work);
        Ok(SensitivityAnswer(found))
    }
}

impl SensitivityAnswer {
    /// The runs at the longest step.
    pub fn sweep(&self) -> &study::Sweep {
        &self.0.sweep
    }

    /// By measure: a heading, and rows with their header first.
    pub fn tables(&self) -> impl Iterator<Item = (String, Vec<[String; 5]>)> {
        let study::Sensitivity { sweep, rankings, .. } = &self.0;
        sweep.measures.iter().zip(rankings).map(move |(measure, ranking)| ranking_table(sweep, measure, ranking))
    }
}

impl Answer for SensitivityAnswer {
    type Record = SensitivityRecord;

    fn into_record(self, _: Spelling) -> Result<SensitivityRecord, Diagnostic> {
        let study::Sensitivity { sweep, rankings, .. } = self.0;
        let rankings = rankings.into_iter().map(|found| Ranking { value: found.value, parameters: found.influences });
        Ok(SensitivityRecord { units: units(&sweep), measures: labelled(&sweep.measures, rankings) })
    }
}

impl Readable for SensitivityAnswer {
    fn text(&self, _: Spelling) -> String {
        Vec::from_iter(self.tables().map(|(heading, rows)| format!("{heading}\n{}", table(&rows)))).join("\n")
    }
}

impl Tabular for SensitivityAnswer {
    fn write_csv(&self, out: &mut dyn io::Write, _: Spelling) -> io::Result<()> {
        write_sensitivity(out, &self.0)
    }
}
