//! Other people's files, of which any may be broken.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};

use halfarrow_model::data::Files;
use halfarrow_model::diagnostic::Diagnostic;
use halfarrow_model::{Model, parse_model};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::job::{Faults, Progress, Work};

/// A model to compare with a reference, or a student's file to mark.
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

impl Candidate {
    fn model(&self) -> Result<Model, String> {
        let (model, diagnostics) = parse_model(self.text.as_ref().map_err(described)?);
        let first_error = || described(diagnostics.iter().find(|it| it.is_error()).expect("no model is an error"));
        let mut model = model.ok_or_else(first_error)?;
        model.files = self.files.clone();
        model.elaborate();
        Ok(model)
    }
}

pub(crate) fn described(fault: &Diagnostic) -> String {
    format!("{}: {}", fault.code.name(), fault.message.plain())
}

/// On all cores. `judge` is given each one's name, and its model or why it has none.
pub(super) fn judge_each<T: Send>(
    candidates: &[Candidate],
    work: &Work,
    judge: impl Fn(&str, Result<Model, String>) -> T + Sync,
) -> Result<Vec<T>, Faults> {
    let done = AtomicUsize::new(0);
    let is_stopped = AtomicBool::new(false);
    let watcher = work.watcher;
    let each =
        |candidate: &Candidate| {
            (!is_stopped.load(Relaxed)).then_some(())?;
            let judged = catch_unwind(AssertUnwindSafe(|| judge(&candidate.name, candidate.model())));
            let fraction = (done.fetch_add(1, Relaxed) + 1) as f64 / candidates.len() as f64;
            is_stopped.fetch_or(!watcher(Progress::Fraction(fraction)), Relaxed);
            Some(judged.unwrap_or_else(|_| {
                judge(&candidate.name, Err("Halfarrow failed on this model, which is a bug".into()))
            }))
        };
    candidates.par_iter().map(each).collect::<Option<_>>().ok_or(Faults(Vec::new()))
}
