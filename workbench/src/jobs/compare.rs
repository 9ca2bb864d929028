//! Other models beside a reference.

use std::io;

use halfarrow_core::graph::set_values;
use halfarrow_draw::plain::{harmless, table};
use halfarrow_exchange::spreadsheet::write_table;
use halfarrow_model::diagnostic::{Code, Diagnostic, Spelling, listed};
use halfarrow_model::text;
use halfarrow_model::text::OptionId;
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::candidates::{Candidate, judge_each};
use crate::compare::{Comparison, Method, Reference};
use crate::compiled::Compiled;
use crate::job::{Answer, Faults, Job, Readable, Tabular, Work, require};
use crate::options::RunOptions;

/// Tells whether each of some models behaves like this one between named inputs and outputs, however it is drawn.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Compare {
    /// One that is broken gets its row, and stops nothing.
    pub candidates: Vec<Candidate>,
    /// With none, the reference's only one, or all but its constant sources.
    pub inputs: Vec<String>,
    /// With none, the reference's outputs.
    pub outputs: Vec<String>,
    /// The relative difference that still counts as the same. By default there is none if the models are linear, and it is
    /// otherwise 0.0001 of a run's range.
    pub tolerance: Option<f64>,
    /// When the runs stop, in seconds. By default, as the reference's.
    pub stop: Option<f64>,
    /// Names and values to set in each candidate that has them.
    pub set: Vec<(String, String)>,
}

pub struct CompareAnswer {
    inputs: Vec<String>,
    outputs: Vec<String>,
    rows: Vec<(String, Comparison)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct CompareRecord {
    pub inputs: Vec<String>,
    pub outputs: Vec<String>,
    pub files: Vec<Verdict>,
}

/// How one model compares.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Verdict {
    pub file: String,
    pub same: bool,
    /// Whether it would be the same but for values that are rounded.
    #[serde(default)]
    pub rounded: bool,
    /// `None` if the model could not be compared.
    pub method: Option<Method>,
    pub reason: String,
    /// By an input or output of the reference that the model lacks, what was taken for it.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub matched: IndexMap<String, String>,
}

impl Job for Compare {
    type Answer = CompareAnswer;

    fn perform(&self, model: &Compiled, work: &mut Work) -> Result<CompareAnswer, Faults> {
        require("the tolerance", self.tolerance, 1e-300..=0.999_999_999)?;
        work.solve(model, &self.outputs)?;
        let settings = RunOptions { stop: self.stop, ..RunOptions::default() }.over(model.simulation())?;
        let reference = Reference::new(model.model(), [&self.inputs, &self.outputs], &settings, self.tolerance)?;
        let count = self.candidates.len();
        let rows = judge_each(&self.candidates, work, |name, model| {
            let compare = |mut model| {
                set_values(&mut model, &self.set);
                reference.compare(&model)
            };
            (name.to_owned(), model.map_or_else(Comparison::failed, compare))
        })?;
        let others = rows.iter().filter(|(_, comparison)| !comparison.same).count();
        let message = match (others, count) {
            (1, 1) => "the model does not behave like the reference".into(),
            (1, _) => format!("1 of the {count} models does not behave like the reference"),
            _ => format!("{others} of the {count} models do not behave like the reference"),
        };
        work.report((others > 0).then(|| Diagnostic::error(Code::Different, message)));
        Ok(CompareAnswer { inputs: reference.inputs, outputs: reference.outputs, rows })
    }
}

impl CompareAnswer {
    fn verdicts(&self) -> impl Iterator<Item = Verdict> {
        self.rows.iter().map(|(file, Comparison { same, is_rounded, method, reason, matched })| Verdict {
            file: file.clone(),
            rounded: *is_rounded,
            matched: matched.iter().cloned().collect(),
            same: *same,
            method: *method,
            reason: reason.clone(),
        })
    }
}

impl Answer for CompareAnswer {
    type Record = CompareRecord;

    fn into_record(self, _: Spelling) -> Result<CompareRecord, Diagnostic> {
        Ok(CompareRecord { files: self.verdicts().collect(), inputs: self.inputs, outputs: self.outputs })
    }
}

impl Readable for CompareAnswer {
    fn text(&self, spelling: Spelling) -> String {
        let cells = self.verdicts().map(|Verdict { file, same, rounded, method, reason, .. }| {
            let verdict = if same {
                "same"
            } else if rounded {
                "rounded"
            } else {
                method.map_or("broken", |_| "different")
            };
            [harmless(&file), verdict.into(), harmless(&reason)]
        });
        let outputs = harmless(&listed(&self.outputs));
        let heading = match &self.inputs[..] {
            [] => text![outputs, ", with each model's own sources (", OptionId::Input, " names one to vary)"]
                .spelt(spelling),
            inputs => format!("From {} to {outputs}", listed(inputs)),
        };
        format!("{heading}\n{}", table(&Vec::from_iter(cells)))
    }
}

impl Tabular for CompareAnswer {
    fn write_csv(&self, out: &mut dyn io::Write, _: Spelling) -> io::Result<()> {
        let cells = self.verdicts().map(|Verdict { file, same, method, reason, .. }| {
            let method = match method {
                Some(Method::Exact) => "exact",
                Some(Method::Simulation) => "simulation",
                None => "",
            };
            [file, if same { "yes" } else { "no" }.into(), method.into(), reason]
        });
        write_table(out, ["file", "same", "method", "reason"], cells)
    }
}
