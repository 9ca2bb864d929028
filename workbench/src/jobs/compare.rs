//! Other models beside a reference.

use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};

use halfarrow_core::graph::set_values;
use halfarrow_draw::plain::{harmless, table};
use halfarrow_exchange::spreadsheet::write_table;
use halfarrow_model::data::Files;
use halfarrow_model::diagnostic::{Code, Diagnostic, Spelling, listed};
use halfarrow_model::text::OptionId;
use halfarrow_model::{parse_model, text};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::compare::{Comparison, Method, Reference};
use crate::compiled::Compiled;
use crate::job::{Answer, Faults, Job, Progress, Readable, Tabular, Work, require};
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

/// A model to compare with a reference.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Candidate {
    #[doc(hidden)]
    pub name: String,
    /// That of its file, or why there is none.
    #[doc(hidden)]
    pub text: Result<String, Diagnostic>,
    #[doc(hidden)]
    #[serde(skip)]
    pub files: Files,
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
    /// `None` if the model could not be compared.
    pub method: Option<Method>,
    pub reason: String,
}

impl Job for Compare {
    type Answer = CompareAnswer;

    fn perform(&self, model: &Compiled, work: &mut Work) -> Result<CompareAnswer, Faults> {
        require("the tolerance", self.tolerance, 1e-300..=0.999_999_999)?;
        work.solve(model, &self.outputs)?;
        let settings = RunOptions { stop: self.stop, ..RunOptions::default() }.over(model.simulation())?;
        let reference = Reference::new(model.model(), [&self.inputs, &self.outputs], &settings, self.tolerance)?;
        let count = self.candidates.len();
        let done = AtomicUsize::new(0);
        let is_stopped = AtomicBool::new(false);
        let watcher = work.watcher;
        let row = |candidate: &Candidate| {
            let comparison = (!is_stopped.load(Relaxed)).then(|| self.judge(&reference, candidate))?;
            let fraction = (done.fetch_add(1, Relaxed) + 1) as f64 / count as f64;
            is_stopped.fetch_or(!watcher(Progress::Fraction(fraction)), Relaxed);
            Some((candidate.name.clone(), comparison))
        };
        let rows: Vec<_> = self.candidates.par_iter().map(row).collect::<Option<_>>().ok_or(Faults(Vec::new()))?;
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

impl Compare {
    fn judge(&self, reference: &Reference, candidate: &Candidate) -> Comparison {
        let compare = || {
            let (model, diagnostics) = parse_model(candidate.text.as_ref().map_err(Clone::clone)?);
            let first_error = || diagnostics.into_iter().find(Diagnostic::is_error).expect("no model is an error");
            let mut model = model.ok_or_else(first_error)?;
            model.files = candidate.files.clone();
            model.elaborate();
            set_values(&mut model, &self.set);
            Ok::<_, Diagnostic>(reference.compare(&model))
        };
        match catch_unwind(AssertUnwindSafe(compare)) {
            Ok(compared) => compared.unwrap_or_else(|fault| Comparison::refused(&fault)),
            Err(_) => Comparison::failed("Halfarrow failed on this model, which is a bug".into()),
        }
    }
}

impl CompareAnswer {
    fn verdicts(&self) -> impl Iterator<Item = Verdict> {
        self.rows.iter().map(|(file, Comparison { same, method, reason })| Verdict {
            file: file.clone(),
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
        let cells = self.verdicts().map(|Verdict { file, same, method, reason }| {
            let verdict = if same { "same" } else { method.map_or("broken", |_| "different") };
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
        let cells = self.verdicts().map(|Verdict { file, same, method, reason }| {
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
