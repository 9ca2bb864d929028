use std::io;

use halfarrow_draw::picture::Format;
use halfarrow_model::diagnostic::{self, Code};
use halfarrow_workbench::compiled::Compiled;
use halfarrow_workbench::job::{Answer, Drawable, Job, Outcome, Progress, Readable, Tabular, UsedSettings};
use halfarrow_workbench::jobs::fit::FitAnswer;

use super::error::{Diagnostic, Error, placed};
use super::fields::FIELDS;
use super::model::Model;

/// A model whose equations are derived once, for any number of [jobs](crate::jobs) on any threads.
///
/// ```
/// use halfarrow::jobs::{Bode, Ends, Frequencies, Sweep};
///
/// let motor = halfarrow::Model::example("dc-motor")?.compile()?;
/// let frequencies = Frequencies::At(vec![1.0, 10.0]);
/// let response = motor.ask(&Bode { ends: Ends::one("V", "speed"), frequencies, ..Bode::default() })?;
/// println!("{}", response.text());
/// assert_eq!(response.record()?.omega, [1.0, 10.0]);
///
/// let ranges = vec!["Ra=0.5:2:4".parse()?];
/// let sweep = motor.ask(&Sweep { ranges, measures: vec!["final(speed)".parse()?], ..Sweep::default() })?;
/// assert_eq!(sweep.record()?.runs.len(), 4);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct CompiledModel {
    inner: Compiled,
    text: String,
}

/// The answer to a job, in whichever forms that job has.
pub struct Reply<A> {
    /// Those of the model and of the job.
    pub warnings: Vec<Diagnostic>,
    /// What the job has judged to be wrong: why an audit fails, or that a model differs from the reference.
    pub faults: Vec<Diagnostic>,
    /// Where the model was run, all that is needed to repeat that.
    pub settings: Option<UsedSettings>,
    pub(super) answer: A,
    title: String,
}

impl Model {
    /// Derives the equations, and keeps them. It fails only where a name was added twice. Other faults are given by each
    /// job, since some, such as a picture of the graph, can be done in spite of them.
    pub fn compile(&self) -> Result<CompiledModel, Error> {
        let compiled = self.for_one_job()?;
        compiled.inner.derive(&[]);
        Ok(compiled)
    }

    pub(super) fn for_one_job(&self) -> Result<CompiledModel, Error> {
        let model = self.whole()?;
        Ok(CompiledModel {
            inner: Compiled::new(model.clone(), model.title(self.path.as_deref())),
            text: self.text.clone(),
        })
    }
}

impl CompiledModel {
    /// Does the job. An audit that fails and a model that differs are answers, and any other fault is an error.
    pub fn ask<J: Job>(&self, job: &J) -> Result<Reply<J::Answer>, Error> {
        match self.attempt(job, |_| true) {
            (_, Some(error)) => Err(error),
            (reply, None) => Ok(reply.expect("a job that is not stopped has an answer or an error")),
        }
    }

    /// The same, with as much of an answer as there is beside an error, such as the rows of a run up to its failure.
    ///
    /// `watcher` is told the progress of runs now and then, from any thread. Once it returns `false`, the job ends with what it
    /// has, which may be nothing.
    pub fn attempt<J: Job>(
        &self,
        job: &J,
        watcher: impl Fn(Progress) -> bool + Sync,
    ) -> (Option<Reply<J::Answer>>, Option<Error>) {
        let Outcome { answer, diagnostics, settings, has_run } = self.inner.ask(job, &watcher);
        let is_verdict = |fault: &diagnostic::Diagnostic| {
            answer.is_some() && matches!(fault.code, Code::EnergyImbalance | Code::ActiveResistor | Code::Different)
        };
        let (errors, warnings): (Vec<_>, Vec<_>) = diagnostics.into_iter().partition(diagnostic::Diagnostic::is_error);
        let (faults, errors): (Vec<_>, Vec<_>) = errors.into_iter().partition(is_verdict);
        let error = (!errors.is_empty()).then(|| Error::of(errors, &self.text));
        let reply = answer.map(|answer| Reply {
            warnings: placed(warnings, &self.text),
            faults: placed(faults, &self.text),
            settings,
            answer,
            title: self.inner.title.clone(),
        });
        (reply, error.map(|error| if has_run { error.in_run() } else { error }))
    }
}

impl<A: Answer> Reply<A> {
    /// The answer as plain values, of one of the types in [`records`](crate::records). Serialised, it is what the command
    /// line prints as JSON. It fails only for matrices in symbols of millions of entries.
    pub fn record(self) -> Result<A::Record, Error> {
        self.answer.into_record(FIELDS).map_err(Error::one)
    }
}

impl<A: Readable> Reply<A> {
    /// As the command line prints it for people.
    pub fn text(&self) -> String {
        self.answer.text(FIELDS)
    }
}

impl<A: Tabular> Reply<A> {
    /// As the command line writes it.
    pub fn write_csv(&self, mut out: impl io::Write) -> io::Result<()> {
        self.answer.write_csv(&mut out, FIELDS)
    }
}

impl<A: Drawable> Reply<A> {
    /// The bytes of the answer's picture, and a warning if the format cannot show some of its characters.
    pub fn plot(&self, format: Format) -> Result<(Vec<u8>, Option<Diagnostic>), Error> {
        let picture = self.answer.picture(&self.title).map_err(Error::one)?;
        let bytes =
            picture.encode(format).map_err(|why| Error::one(diagnostic::Diagnostic::error(Code::Limit, why)))?;
        Ok((bytes, placed(Vec::from_iter(picture.misprints(format)), "").pop()))
    }
}

impl Reply<FitAnswer> {
    /// Each estimate's name and value, in the unit that the model has it in, for [`Model::set`].
    pub fn fitted_values(&self) -> Vec<(String, String)> {
        self.answer.fit.settings()
    }
}
