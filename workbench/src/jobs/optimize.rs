//! The best values within bounds and limits.

use std::io;

use halfarrow_draw::chart::Chart;
use halfarrow_draw::ink::Theme;
use halfarrow_draw::picture::Picture;
use halfarrow_draw::plain::{harmless, table};
use halfarrow_exchange::spreadsheet::write_sweep;
use halfarrow_model::diagnostic::{Code, Diagnostic, Spelling};
use halfarrow_sim::Settings;
use halfarrow_sim::study::{self, Goal, Optimum, Sense, Study};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::family;
use super::study::{Measure, labelled, report_sweep, units};
use crate::charts::Family;
use crate::compiled::Compiled;
use crate::job::{Answer, Drawable, Faults, Job, Readable, Tabular, Work};
use crate::options::{Parsed, RunOptions, values};
use crate::studies::{optimum_tables, runs_of};

/// Finds the values at which a measure is least or greatest. If none meet the constraints, the answer has the nearest,
/// and comes with an error.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Optimize {
    pub free: Vec<Bounds>,
    pub sense: Sense,
    /// It must be given.
    pub objective: Option<Measure>,
    pub constraints: Vec<Constraint>,
    /// Others, to be given at the best values.
    pub measures: Vec<Measure>,
    pub run: RunOptions,
    /// Whether to run the model's own values and the best once more, for the picture.
    pub draws: bool,
}

/// A parameter, a constant input or a number in a block, and its bounds: `NAME=LOW:HIGH`.
pub type Bounds = Parsed<study::Bounds>;

/// A measure and its limit: `M <= V` or `M >= V`.
pub type Constraint = Parsed<study::Constraint>;

pub struct OptimizeAnswer {
    pub optimum: Optimum,
    pub heading: String,
    /// The best values and the measures, each with its header first.
    pub tables: [Vec<[String; 4]>; 2],
    family: Option<Family>,
}

/// An optimum, in SI.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct OptimizeRecord {
    pub parameters: IndexMap<String, f64>,
    /// The objective first.
    pub measures: IndexMap<String, Option<f64>>,
    /// Of the parameters and measures, where they are known.
    pub units: IndexMap<String, String>,
    /// Whether the values meet every constraint.
    pub feasible: bool,
    /// The parameters that are at one of their bounds.
    pub at_bounds: Vec<String>,
    /// How many sets of values were tried.
    pub runs: usize,
}

impl Job for Optimize {
    type Answer = OptimizeAnswer;

    fn perform(&self, model: &Compiled, work: &mut Work) -> Result<OptimizeAnswer, Faults> {
        work.stop_on_errors()?;
        let missing =
            || Diagnostic::error(Code::MissingValue, "an optimisation needs a measure to minimise or maximise");
        let objective = self.objective.as_deref().ok_or_else(missing)?;
        let settings = self.run.settings(model, work)?;
        let (free, constraints) = (&values(&self.free), &values(&self.constraints));
        let study = Study { model: model.model(), measures: &values(&self.measures), settings: &settings };
        let goal = Goal { free, sense: self.sense, objective, constraints };
        let optimum = study.optimize(&goal, &mut work.progress(0.0, 1.0))?.ok_or(Faults(Vec::new()))?;
        report_sweep(&optimum.best, &settings, work);
        let verdict = match self.sense {
            _ if !optimum.is_feasible => "Nearest to the constraints".into(),
            Sense::Minimize => format!("Least {}", harmless(objective.name.trim())),
            Sense::Maximize => format!("Greatest {}", harmless(objective.name.trim())),
        };
        let draw = || {
            let measures = [objective].into_iter().chain(constraints.iter().map(|constraint| &constraint.measure));
            let outputs = Vec::from_iter(measures.chain(study.measures).map(|measure| measure.output.clone()));
            // A window's end shows all that was measured, and the time for any run to settle shows little of the best.
            let stop = settings.stop.or(objective.to.is_some().then(|| optimum.best.stops[0]));
            let study = Study { settings: &Settings { stop, ..settings.clone() }, ..study };
            family::in_time(study, &outputs, optimum.before_and_after()?, &mut work.progress(1.0, 1.0))
        };
        Ok(OptimizeAnswer {
            family: self.draws.then(draw).transpose()?,
            heading: format!("{verdict}, after {}", runs_of(optimum.runs, &optimum.best)),
            tables: optimum_tables(&optimum, free, constraints),
            optimum,
        })
    }
}

impl OptimizeAnswer {
    /// What is measured against time, at the model's own values and at the best.
    pub fn chart(&self, title: &str) -> Option<Chart> {
        let mut chart = self.family.as_ref()?.chart(title);
        for (series, role) in chart.panels[0].series.iter_mut().rev().zip(["found", "before"]) {
            series.name = format!("{role}: {}", series.name);
        }
        Some(Chart { caption: format!("{}.", self.heading), ..chart })
    }
}

impl Answer for OptimizeAnswer {
    type Record = OptimizeRecord;

    fn into_record(self, _: Spelling) -> Result<OptimizeRecord, Diagnostic> {
        let Optimum { best, is_feasible, at_bounds, runs, .. } = self.optimum;
        Ok(OptimizeRecord {
            parameters: labelled(&best.cases.factors, best.cases.row(0).iter().copied()),
            measures: labelled(&best.measures, best.runs[0].values.iter().copied()),
            units: units(&best),
            feasible: is_feasible,
            at_bounds,
            runs,
        })
    }
}

impl Readable for OptimizeAnswer {
    fn text(&self, _: Spelling) -> String {
        format!("{}\n{}\n{}", self.heading, table(&self.tables[0]), table(&self.tables[1]))
    }
}

/// One row, as a sweep has it.
impl Tabular for OptimizeAnswer {
    fn write_csv(&self, out: &mut dyn io::Write, _: Spelling) -> io::Result<()> {
        write_sweep(out, &self.optimum.best)
    }
}

impl Drawable for OptimizeAnswer {
    fn picture(&self, title: &str) -> Result<Picture, Diagnostic> {
        let nothing =
            || Diagnostic::error(Code::MissingValue, "there is no picture, since the request did not ask for one");
        Ok(self.chart(title).ok_or_else(nothing)?.picture(Theme::Light))
    }
}
