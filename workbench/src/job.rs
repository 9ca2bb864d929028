//! What all jobs have in common.
//!
//! request ([`Job`]) → [`Outcome`] with an [`Answer`] → a record, text, a table or a picture

use std::io;
use std::sync::Arc;

use halfarrow_core::stack::on_deep_stack;
use halfarrow_draw::picture::Picture;
use halfarrow_model::diagnostic::{Code, Diagnostic, Spelling};
use halfarrow_sim::{Settings, Solver, StartFrom};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::compiled::{Compiled, Derived};

/// Something that can be asked of a model, with all its options.
pub trait Job: Serialize + DeserializeOwned {
    type Answer: Answer;

    #[doc(hidden)]
    fn perform(&self, model: &Compiled, work: &mut Work) -> Result<Self::Answer, Faults>;
}

/// What a job has found. Each form is made only when it is asked for, since printing can cost more than the job.
pub trait Answer: Send + 'static {
    /// The answer as plain values. It is what the command line prints as JSON.
    type Record: Serialize + DeserializeOwned;

    #[doc(hidden)]
    fn into_record(self, spelling: Spelling) -> Result<Self::Record, Diagnostic>;
}

/// An answer that people can read as text.
pub trait Readable {
    #[doc(hidden)]
    fn text(&self, spelling: Spelling) -> String;
}

/// An answer that is a table.
pub trait Tabular {
    #[doc(hidden)]
    fn write_csv(&self, out: &mut dyn io::Write, spelling: Spelling) -> io::Result<()>;
}

/// An answer that can be drawn.
pub trait Drawable {
    #[doc(hidden)]
    fn picture(&self, title: &str) -> Result<Picture, Diagnostic>;
}

/// With no answer there is an error, unless the job was stopped. An answer may come with errors too, as the rows of a run
/// that failed do.
pub struct Outcome<Answer> {
    pub answer: Option<Answer>,
    /// The model's, and then the job's.
    pub diagnostics: Vec<Diagnostic>,
    /// Where the model was run.
    pub settings: Option<UsedSettings>,
    /// Whether a run began, so that the model itself was sound.
    pub has_run: bool,
}

/// All that is needed to repeat a run. Times are in seconds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct UsedSettings {
    pub stop: f64,
    /// Whether no stop time was given, so that the program chose it.
    #[serde(skip)]
    pub is_stop_chosen: bool,
    pub points: usize,
    pub from: StartFrom,
    pub solver: Solver,
    pub step: Option<f64>,
    pub max_step: Option<f64>,
    pub rtol: f64,
    pub atol: Option<f64>,
    pub state_atol: Vec<(String, f64)>,
    pub locate_events: bool,
    pub max_steps: usize,
    pub max_events: usize,
}

/// How far a job has got.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Progress {
    /// From 0 to 1.
    Fraction(f64),
    /// How many runs have begun, where it is not known how many there will be.
    Runs(usize),
}

/// Is told the progress now and then, from any thread, and says whether to go on.
pub type Watcher<'a> = &'a (dyn Fn(Progress) -> bool + Sync);

/// What a job reports to while it works.
pub struct Work<'a> {
    diagnostics: Vec<Diagnostic>,
    settings: Option<UsedSettings>,
    pub(crate) has_run: bool,
    pub(crate) watcher: Watcher<'a>,
}

/// Why a job has no answer, beyond what it has reported already.
pub struct Faults(pub(crate) Vec<Diagnostic>);

impl Compiled {
    pub fn ask<J: Job>(&self, job: &J, watcher: Watcher) -> Outcome<J::Answer> {
        let mut work = Work { diagnostics: self.diagnostics.clone(), settings: None, has_run: false, watcher };
        let answer = on_deep_stack(|| job.perform(self, &mut work)).map_err(|faults| work.report(faults.0)).ok();
        Outcome { answer, diagnostics: work.diagnostics, settings: work.settings, has_run: work.has_run }
    }
}

impl<Answer> Outcome<Answer> {
    /// Without the warnings that are `known`, for a front end that shows the model's elsewhere.
    pub fn beyond(mut self, known: &[Diagnostic]) -> Self {
        self.diagnostics.retain(|diagnostic| diagnostic.is_error() || !known.contains(diagnostic));
        self
    }
}

impl Progress {
    /// For a bar. With a count of runs, it only nears its end.
    pub fn fraction(self) -> f64 {
        match self {
            Self::Fraction(fraction) => fraction,
            Self::Runs(count) => 1.0 - 100.0 / (100.0 + count as f64),
        }
    }
}

impl<'a> Work<'a> {
    /// For a trial whose diagnostics are not wanted.
    pub(crate) fn unwatched() -> Self {
        Self { diagnostics: Vec::new(), settings: None, has_run: false, watcher: &|_| true }
    }

    pub(crate) fn report(&mut self, diagnostics: impl IntoIterator<Item = Diagnostic>) {
        self.diagnostics.extend(diagnostics);
    }

    /// Those that it does not have yet.
    pub(crate) fn report_new(&mut self, diagnostics: impl IntoIterator<Item = Diagnostic>) {
        let new = Vec::from_iter(diagnostics.into_iter().filter(|diagnostic| !self.diagnostics.contains(diagnostic)));
        self.report(new);
    }

    pub(crate) fn stop_on_errors(&self) -> Result<(), Faults> {
        if self.diagnostics.iter().any(Diagnostic::is_error) { Err(Faults(Vec::new())) } else { Ok(()) }
    }

    /// The model's equations with these outputs, if neither has an error.
    pub(crate) fn solve(&mut self, model: &Compiled, outputs: &[String]) -> Result<Arc<Derived>, Faults> {
        let derived = model.derive(outputs);
        self.report(derived.analysis.diagnostics.iter().cloned());
        self.stop_on_errors().map(|()| derived)
    }

    /// For a step that takes the job from one fraction to another.
    pub(crate) fn progress(&self, from: f64, to: f64) -> impl FnMut(f64) -> bool + use<'a> {
        let watcher = self.watcher;
        move |fraction| watcher(Progress::Fraction(from + (to - from) * fraction))
    }

    /// `stop` is the time that was given or chosen.
    pub(crate) fn ran_with(&mut self, settings: &Settings, stop: f64) {
        self.settings = Some(UsedSettings {
            stop,
            is_stop_chosen: settings.stop.is_none(),
            points: settings.points,
            from: settings.from,
            solver: settings.solver,
            step: settings.step,
            max_step: settings.max_step,
            rtol: settings.rtol,
            atol: settings.atol,
            state_atol: settings.state_atol.clone(),
            locate_events: settings.locate_events,
            max_steps: settings.max_steps,
            max_events: settings.max_events,
        });
    }
}

impl From<Vec<Diagnostic>> for Faults {
    fn from(diagnostics: Vec<Diagnostic>) -> Self {
        Self(diagnostics)
    }
}

impl From<Diagnostic> for Faults {
    fn from(diagnostic: Diagnostic) -> Self {
        Self(vec![diagnostic])
    }
}

/// For the numbers of a request, which a program can set to anything.
pub(crate) fn require(
    what: &str,
    values: impl IntoIterator<Item = f64>,
    range: std::ops::RangeInclusive<f64>,
) -> Result<(), Diagnostic> {
    let Some(value) = values.into_iter().find(|value| !range.contains(value)) else { return Ok(()) };
    let (low, high) = range.into_inner();
    Err(Diagnostic::error(Code::OutOfRange, format!("{what} must be from {low:?} to {high:?}, and not {value:?}")))
}

pub(crate) const POSITIVE: std::ops::RangeInclusive<f64> = 1e-300..=1e300;
