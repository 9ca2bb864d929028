//! Design studies: many runs of one model at other values, each reduced to a few measures.

mod cases;
mod constants;
mod monte_carlo;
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
pub use self::range::Range;
pub use self::sensitivity::{Influence, Ranking, Sensitivity};
use self::shared::Shared;
use crate::{Measure, Progress, Run, Settings, rounded, stop_time};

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
    /// The same for all runs, so that their measures can be compared. If measures chose two, it is the later.
    pub stop: f64,
    /// How many runs needed equations of their own.
    pub derived_again: usize,
    pub is_cancelled: bool,
    /// The model's warnings. [`Self::summary`] has those of the runs.
    pub diagnostics: Vec<Diagnostic>,
}

#[derive(Clone, Debug)]
pub struct Measured {
    /// Indexed by measure. Where one is missing, an error says why.
    pub values: Vec<Option<f64>>,
    pub diagnostics: Vec<Diagnostic>,
}

impl Study<'_> {
    /// Runs every case, on all cores. A run that fails stops no other.
    pub fn sweep(&self, mut cases: Cases, progress: Progress) -> Result<Sweep, Faults> {
        if self.needs_two_stops() {
            return self.sweep_to_two_stops(cases, progress);
        }
        let shared = Shared::derive(self, &mut cases)?;
        let runner = shared.compile();
        let mut settings = Settings {
            points: 2,
            record_bonds: false,
            audit: false,
            ..self.settings.clone().for_measures(self.measures)
        };
        let mut diagnostics = shared.warnings().to_vec();
        if settings.stop.is_none() {
            let some = Vec::from_iter(
                (0..cases.len()).step_by(cases.len().div_ceil(MAX_STOP_TIME_CASES)).chain([cases.len() - 1]),
            );
            // A run that is cancelled at once has already chosen its stop time.
            let choose = |at: usize, _: Progress| runner.run(cases.row(some[at]), &settings, &mut |_| false).0;
            let starts =
                Vec::from_iter(parallel::map(some.len(), &mut |_| progress(0.0), choose).0.into_iter().flatten());
            settings.stop = starts.iter().map(|run| run.stop).reduce(f64::max).filter(|&stop| stop > 0.0);
            let warnings = starts.into_iter().flat_map(|run| run.diagnostics);
            diagnostics.extend(warnings.filter(stop_time::is_unsettled).take(1));
        }
        let (runs, is_cancelled) = parallel::map(cases.len(), progress, |case, progress| {
            let (run, is_own) = runner.run(cases.row(case), &settings, progress);
            (self.measured(run), is_own)
        });
        let mut sweep = Sweep {
            measures: shared.labels(),
            derived_again: runs.iter().flatten().filter(|run| run.1).count(),
            runs: runs.into_iter().map(|run| run.map_or_else(|| self.measured(Run::default()), |run| run.0)).collect(),
            stop: settings.stop.unwrap_or(0.0),
            diagnostics,
            is_cancelled,
            cases,
        };
        if self.outputs().len() > 1 && !is_cancelled {
            Study { settings: &settings, ..*self }.measure_apart(&mut sweep, progress);
        }
        Ok(sweep)
    }

    /// Measures of the change, such as overshoot, need a later stop time than the others, and that must not alter the
    /// others' values.
    fn needs_two_stops(&self) -> bool {
        let changes = self.measures.iter().filter(|measure| measure.statistic.is_of_the_change()).count();
        self.settings.stop.is_none() && (1..self.measures.len()).contains(&changes)
    }

    fn sweep_to_two_stops(&self, cases: Cases, progress: Progress) -> Result<Sweep, Faults> {
        let (changes, others): (Vec<Measure>, Vec<Measure>) =
            self.measures.iter().cloned().partition(|measure| measure.statistic.is_of_the_change());
        let short = Study { measures: &others, ..*self }.sweep(cases.clone(), &mut |done| progress(0.5 * done))?;
        let mut long = Study { measures: &changes, ..*self }.sweep(cases, &mut |done| progress(0.5 + 0.5 * done))?;
        // For each measure, where it is among those of the long runs and then the short ones.
        let places =
            self.measures.iter().filter_map(|measure| changes.iter().chain(&others).position(|other| other == measure));
        let places = Vec::from_iter(places);
        long.measures.extend(short.measures);
        long.measures = places.iter().map(|&place| long.measures[place].clone()).collect();
        for (run, other) in long.runs.iter_mut().zip(short.runs) {
            run.values.extend(other.values);
            run.values = places.iter().map(|&place| run.values[place]).collect();
            let news = Vec::from_iter(other.diagnostics.into_iter().filter(|fault| !run.diagnostics.contains(fault)));
            run.diagnostics.extend(news);
        }
        Ok(Sweep { is_cancelled: long.is_cancelled || short.is_cancelled, ..long })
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
        Measured { values: measures, diagnostics }
    }

    /// The equations at the model's own values, with a parameter for each number in a block that is `varied`.
    fn as_written<'n>(&self, varied: impl IntoIterator<Item = &'n str>) -> Result<(Graph, System), Faults> {
        let Analysis { graph, system, diagnostics, .. } = analyse(&self.model.varying(varied), &[]);
        Ok((graph, system.ok_or(diagnostics)?))
    }

    /// Each expression that is measured, once.
    fn outputs(&self) -> Vec<String> {
        let mut outputs: Vec<String> = Vec::new();
        for measure in self.measures {
            if !outputs.contains(&measure.output) {
                outputs.push(measure.output.clone());
            }
        }
        outputs
    }
}

impl Sweep {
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
        let has_values = self.runs.iter().any(|run| run.values.iter().any(Option::is_some));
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
    pub fn error(&self) -> Option<&Diagnostic> {
        self.diagnostics.iter().find(|diagnostic| diagnostic.is_error())
    }
}

/// Each once, as a study takes them.
pub fn distinct(measures: &[Measure]) -> Vec<Measure> {
    let first = measures.iter().enumerate().filter(|(at, measure)| !measures[..*at].contains(measure));
    first.map(|pair| pair.1.clone()).collect()
}
