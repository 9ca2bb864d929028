//! Design studies: many runs of one model at other values, each reduced to a few measures.

mod cases;
mod constants;
mod monte_carlo;
mod optimize;
mod parallel;
mod range;
mod sensitivity;
mod shared;
mod table;
mod values;

use halfarrow_core::graph::Graph;
use halfarrow_core::system::System;
use halfarrow_core::{Analysis, analyse};
use halfarrow_model::diagnostic::{Code, Diagnostic, Severity};
use halfarrow_model::{Model, text};

pub use self::cases::Cases;
pub use self::monte_carlo::{Distribution, MonteCarlo, PERCENTILES, Tolerance};
pub use self::optimize::{Bounds, Constraint, Goal, Optimum, Sense};
pub use self::range::Range;
pub use self::sensitivity::{Influence, Ranking, Sensitivity};
use self::shared::{Runner, Shared};
use crate::{Measure, Progress, Run, Settings, Statistic, rounded, stop_time};

/// With no stop time, about this many cases choose one, and the longest serves all.
const MAX_STOP_TIME_CASES: usize = 100;

/// What every run of a study has in common.
#[derive(Clone, Copy)]
pub struct Study<'a> {
    pub model: &'a Model,
    pub measures: &'a [Measure],
    pub settings: &'a Settings,
}

/// Why a study could not begin.
pub type Faults = Vec<Diagnostic>;

/// What a study varies or measures. Its values are in SI.
#[derive(Clone, Debug, PartialEq)]
pub struct Label {
    pub name: String,
    pub unit: Option<String>,
}

#[derive(Clone, Debug)]
pub struct Sweep {
    pub cases: Cases,
    pub measures: Vec<Label>,
    /// Indexed by case. Those that a cancelled study did not finish have no values and no diagnostics.
    pub runs: Vec<Measured>,
    /// Indexed by measure. Each is the same for all runs, so that they can be compared, and 0 if none was found.
    pub stops: Vec<f64>,
    /// How many runs needed equations of their own.
    pub derived_again: usize,
    pub is_cancelled: bool,
    /// The model's warnings. [`Self::summary`] has those of the runs.
    pub diagnostics: Vec<Diagnostic>,
}

#[derive(Clone, Debug)]
pub struct Measured {
    /// Indexed by measure. Where one is missing, a diagnostic says why.
    pub values: Vec<Option<f64>>,
    pub diagnostics: Vec<Diagnostic>,
    /// The run itself, if the study is of curves.
    pub rows: Option<Box<Run>>,
}

/// How the runs for measures that share a stop time are made.
struct Plan {
    settings: Settings,
    stop: f64,
    warnings: Vec<Diagnostic>,
}

impl Study<'_> {
    /// Runs every case, on all cores. A run that fails stops no other.
    pub fn sweep(&self, cases: Cases, progress: Progress) -> Result<Sweep, Faults> {
        let groups = self.by_stop_time();
        if groups.len() < 2 {
            return self.run_cases(cases, false, progress);
        }
        let mut parts = Vec::new();
        for (index, measures) in groups.iter().enumerate() {
            let progress = &mut |done| progress((index as f64 + done) / groups.len() as f64);
            parts.push(Study { measures, ..*self }.run_cases(cases.clone(), false, progress)?);
        }
        let mut sweep = parts.into_iter().reduce(Sweep::joined).expect("there are several");
        let places = self.places_among(&groups);
        sweep.measures = picked(&sweep.measures, &places);
        sweep.stops = picked(&sweep.stops, &places);
        sweep.runs.iter_mut().for_each(|run| run.values = picked(&run.values, &places));
        Ok(sweep)
    }

    /// Runs every case to one stop time, and keeps the rows of `outputs`. Their final values are the sweep's measures.
    pub fn curves(&self, outputs: &[String], cases: Cases, progress: Progress) -> Result<Sweep, Faults> {
        let finals =
            Vec::from_iter(outputs.iter().map(|output| Measure::plain(output.trim(), Statistic::Final, output)));
        Study { measures: &distinct(&finals), ..*self }.run_cases(cases, true, progress)
    }

    fn run_cases(&self, mut cases: Cases, keeps_rows: bool, progress: Progress) -> Result<Sweep, Faults> {
        let shared = Shared::derive(self, &mut cases)?;
        let runner = shared.compile();
        let Plan { mut settings, stop, warnings } = self.plan(&runner, &cases, progress);
        if keeps_rows {
            settings.points = self.settings.points;
        }
        let (runs, is_cancelled) = parallel::map(cases.len(), progress, |case, progress| {
            let (run, is_own) = runner.run(cases.row(case), &settings, progress);
            (Measured { rows: keeps_rows.then(|| Box::new(run.clone())), ..self.measured(run) }, is_own)
        });
        let mut sweep = Sweep {
            measures: shared.labels(),
            derived_again: runs.iter().flatten().filter(|run| run.1).count(),
            runs: runs.into_iter().map(|run| run.map_or_else(|| self.measured(Run::default()), |run| run.0)).collect(),
            stops: vec![stop; self.measures.len()],
            diagnostics: [shared.warnings(), &warnings].concat(),
            is_cancelled,
            cases,
        };
        if self.measures.len() > 1 && self.outputs().len() > 1 && !is_cancelled && !keeps_rows {
            Study { settings: &settings, ..*self }.measure_apart(&mut sweep, progress);
        }
        Ok(sweep)
    }

    /// With no stop time, it takes the longest that some of the `cases` choose.
    fn plan(&self, runner: &Runner, cases: &Cases, progress: Progress) -> Plan {
        let settings = self.settings.clone().for_measures(self.measures);
        let settings = Settings { points: 2, record_bonds: false, audit: false, ..settings };
        if let Some(stop) = settings.stop {
            return Plan { settings, stop, warnings: vec![] };
        }
        let some = (0..cases.len()).step_by(cases.len().div_ceil(MAX_STOP_TIME_CASES)).chain([cases.len() - 1]);
        let some = Vec::from_iter(some);
        // A run that is cancelled at once has already chosen its stop time.
        let choose = |at: usize, _: Progress| runner.run(cases.row(some[at]), &settings, &mut |_| false).0;
        let starts = Vec::from_iter(parallel::map(some.len(), &mut |_| progress(0.0), choose).0.into_iter().flatten());
        let stop = starts.iter().map(|run| run.stop).fold(0.0, f64::max);
        let warnings = starts.into_iter().flat_map(|run| run.diagnostics).filter(stop_time::is_unsettled).take(1);
        // Where the windows end the runs, they may do so at a time of each run's own.
        let is_common = stop > 0.0 && self.measures.iter().any(|measure| measure.to.is_none());
        Plan { settings: Settings { stop: is_common.then_some(stop), ..settings }, stop, warnings: warnings.collect() }
    }

    /// The measures in groups that can share a stop time. An overshoot needs a later one than a mean, and that must not
    /// alter the mean.
    fn by_stop_time(&self) -> Vec<Vec<Measure>> {
        let mut groups: Vec<Vec<Measure>> = Vec::new();
        for measure in self.measures {
            match groups.iter_mut().find(|group| self.settings.stop.is_some() || group[0].shares_stop_with(measure)) {
                Some(group) => group.push(measure.clone()),
                None => groups.push(vec![measure.clone()]),
            }
        }
        groups
    }

    /// For each measure, where it is among those of the groups, one group after another.
    fn places_among(&self, groups: &[Vec<Measure>]) -> Vec<usize> {
        let place = |measure| groups.iter().flatten().position(|other| other == measure);
        self.measures.iter().filter_map(place).collect()
    }

    /// An output with no value ends its run. The other measures of such runs are taken again, each on its own.
    fn measure_apart(&self, sweep: &mut Sweep, progress: Progress) {
        let is_lost = |run: &Measured| {
            run.values.iter().all(Option::is_none)
                && run.error().is_some_and(|error| error.code == Code::NotFinite && error.elements.is_empty())
        };
        let lost = Vec::from_iter((0..sweep.runs.len()).filter(|&case| is_lost(&sweep.runs[case])));
        let value = |case: usize, factor: usize| sweep.cases.row(lost[case])[factor];
        let Ok(cases) = Cases::new(sweep.cases.factors.clone(), lost.len(), value) else { return };
        for at in 0..self.measures.len() {
            let Ok(single) = Study { measures: &self.measures[at..=at], ..*self }.sweep(cases.clone(), progress) else {
                continue;
            };
            lost.iter().zip(single.runs).for_each(|(&case, run)| sweep.runs[case].values[at] = run.values[0]);
        }
    }

    fn measured(&self, Run { mut measures, diagnostics, .. }: Run) -> Measured {
        measures.resize(self.measures.len(), None);
        Measured { values: measures, diagnostics, rows: None }
    }

    /// The equations at the model's own values, with a parameter for each number in a block that is `varied`.
    fn as_written<'n>(&self, varied: impl IntoIterator<Item = &'n str>) -> Result<(Graph, System), Faults> {
        let Analysis { graph, system, diagnostics, .. } = analyse(&self.model.varying(varied), &[]);
        Ok((graph, system.ok_or(diagnostics)?))
    }

    /// Each expression that is measured, once.
    fn outputs(&self) -> Vec<String> {
        let mut outputs: Vec<String> = Vec::new();
        for expression in self.measures.iter().flat_map(Measure::expressions) {
            if !outputs.contains(expression) {
                outputs.push(expression.clone());
            }
        }
        outputs
    }
}

impl Sweep {
    /// The latest of its stop times.
    pub fn stop(&self) -> f64 {
        self.stops.iter().copied().fold(0.0, f64::max)
    }

    /// With the measures of `other`, which has the same cases, after its own.
    fn joined(mut self, other: Self) -> Self {
        self.measures.extend(other.measures);
        self.stops.extend(other.stops);
        self.runs.iter_mut().zip(other.runs).for_each(|(run, other)| run.join(other));
        add_new(&mut self.diagnostics, other.diagnostics);
        Self { is_cancelled: self.is_cancelled || other.is_cancelled, ..self }
    }

    /// For each kind of fault in the runs, the first and a count. They are errors only if no run gave any value.
    pub fn summary(&self) -> Vec<Diagnostic> {
        let mut kinds: Vec<(&Diagnostic, usize, usize)> = Vec::new();
        for (case, run) in self.runs.iter().enumerate() {
            let mut seen: Vec<(Severity, Code)> = Vec::new();
            for fault in &run.diagnostics {
                let kind = (fault.severity, fault.code);
                match kinds.iter_mut().find(|(first, ..)| (first.severity, first.code) == kind) {
                    Some((_, _, count)) => *count += usize::from(!seen.contains(&kind)),
                    None => kinds.push((fault, case, 1)),
                }
                seen.push(kind);
            }
        }
        let has_values = self.runs.iter().any(|run| run.values.iter().any(Option::is_some) || run.error().is_none());
        let summarise = |(first, case, count): (&Diagnostic, usize, usize)| {
            let values = self.cases.factors.iter().zip(self.cases.row(case)).take(6);
            let values =
                Vec::from_iter(values.map(|(factor, &value)| format!("{} = {}", factor.name, rounded(value, 6))));
            let more = if self.cases.factors.len() > values.len() { ", …" } else { "" };
            let total = self.runs.len();
            let values = values.join(", ");
            let which = if count == 1 { "with" } else { "the first with" };
            Diagnostic {
                severity: if has_values { Severity::Warning } else { first.severity },
                message: text![format!("in {count} of {total} runs, {which} {values}{more}: "), &first.message],
                ..first.clone()
            }
        };
        kinds.into_iter().map(summarise).collect()
    }
}

impl Measured {
    fn join(&mut self, other: Self) {
        self.values.extend(other.values);
        add_new(&mut self.diagnostics, other.diagnostics);
    }

    pub fn error(&self) -> Option<&Diagnostic> {
        self.diagnostics.iter().find(|diagnostic| diagnostic.is_error())
    }
}

fn add_new(known: &mut Vec<Diagnostic>, mut others: Vec<Diagnostic>) {
    others.retain(|other| !known.contains(other));
    known.extend(others);
}

fn picked<T: Clone>(all: &[T], places: &[usize]) -> Vec<T> {
    places.iter().map(|&place| all[place].clone()).collect()
}

/// Each once, as a study takes them.
pub fn distinct(measures: &[Measure]) -> Vec<Measure> {
    let first = measures.iter().enumerate().filter(|(at, measure)| !measures[..*at].contains(measure));
    first.map(|pair| pair.1.clone()).collect()
}
