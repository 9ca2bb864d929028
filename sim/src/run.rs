//! What a run gives back.

use halfarrow_core::graph::{Graph, Mode};
use halfarrow_model::diagnostic::Diagnostic;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::{Audit, Course, Solver};

/// Is called now and then with the fraction of a run that is done, and returns whether to go on.
pub type Progress<'a> = &'a mut dyn FnMut(f64) -> bool;

/// The error that ends a run.
pub type Failure = Box<Diagnostic>;

/// A run that failed or was cancelled holds the rows so far. Every number in it is finite.
#[derive(Clone, Debug, Default)]
pub struct Run {
    pub time: Vec<f64>,
    /// The graph's outputs; if it has none, the stores' variables and the signals.
    pub outputs: Vec<Series>,
    /// For each bond of the graph, if the settings ask for them.
    pub bonds: Vec<BondSeries>,
    /// The named events, as they fired.
    pub events: Vec<Firing>,
    pub modes: ModeHistory,
    /// If the settings ask for it and the run finished. Its faults are in its own diagnostics.
    pub audit: Option<Audit>,
    /// If the settings ask for it.
    pub course: Option<Course>,
    /// For each measure of the program, if the run finished. Where one has no meaning, an error says why.
    pub measures: Vec<Option<f64>>,
    /// The stop time that was given or chosen. An event may have ended the run sooner.
    pub stop: f64,
    pub stats: Stats,
    pub is_cancelled: bool,
    pub diagnostics: Vec<Diagnostic>,
}

/// The modes that the ideal switches took. It is empty if the model has none.
#[derive(Clone, Debug, Default)]
pub struct ModeHistory {
    /// What the modes are of. Where a law turned out to stick, it has more switches than the model's graph.
    pub graph: Option<Graph>,
    /// In the order in which they were first taken, each with the time spent in it before the last change.
    visited: Vec<(Mode, f64)>,
    indices: FxHashMap<Mode, u32>,
    /// When each mode began, and its index. Only the first [`Self::MAX_CHANGES`] are kept.
    changes: Vec<(f64, u32)>,
    latest: Option<(f64, u32)>,
    /// The index at each of [`Run::time`].
    rows: Vec<u32>,
}

impl ModeHistory {
    pub const MAX_CHANGES: usize = 1_000_000;

    /// Each mode that lasted for any time, with that time, in a run that ended at `end`.
    pub fn visited(&self, end: f64) -> Vec<(&Mode, f64)> {
        let timed = (0..).zip(&self.visited).filter_map(|(index, (mode, time))| match self.latest {
            Some((since, latest)) if latest == index => Some((mode, time + (end - since).max(0.0))),
            _ => (*time > 0.0).then_some((mode, *time)),
        });
        timed.collect()
    }

    /// When each mode began.
    pub fn changes(&self) -> impl ExactSizeIterator<Item = (f64, &Mode)> + DoubleEndedIterator {
        self.changes.iter().map(|&(time, index)| (time, &self.visited[index as usize].0))
    }

    pub fn at_row(&self, row: usize) -> Option<&Mode> {
        Some(&self.visited[*self.rows.get(row)? as usize].0)
    }

    /// With `replaces_last`, the mode before it lasted for no longer than rounding.
    pub(crate) fn note(&mut self, mut time: f64, mode: &Mode, replaces_last: bool) {
        let index = self.indices.get(mode).copied().unwrap_or_else(|| {
            self.indices.insert(mode.clone(), self.visited.len() as u32);
            self.visited.push((mode.clone(), 0.0));
            self.visited.len() as u32 - 1
        });
        match self.latest {
            Some((since, _)) if replaces_last => {
                self.changes.pop_if(|last| last.0 == since);
                time = since;
            }
            Some((since, last)) => self.visited[last as usize].1 += time - since,
            None => {}
        }
        self.latest = Some((time, index));
        if self.changes.len() < Self::MAX_CHANGES && self.changes.last().is_none_or(|last| last.1 != index) {
            self.changes.push((time, index));
        }
    }

    pub(crate) fn note_row(&mut self) {
        self.rows.extend(self.latest.map(|latest| latest.1));
    }
}

/// One value for each of [`Run::time`].
#[derive(Clone, Debug, Default)]
pub struct Series {
    pub name: String,
    pub values: Vec<f64>,
}

#[derive(Clone, Debug, Default)]
pub struct BondSeries {
    pub effort: Vec<f64>,
    pub flow: Vec<f64>,
    /// Along the half arrow. On a thermal bond it is the heat flow; other pseudo bonds have none.
    pub power: Option<Vec<f64>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Firing {
    pub name: String,
    pub time: f64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Stats {
    /// The methods that took steps, in the order of their first use. It is empty for a model with no state.
    #[serde(rename = "method", serialize_with = "joined", deserialize_with = "split")]
    pub methods: Vec<Solver>,
    pub accepted_steps: usize,
    pub rejected_steps: usize,
    pub least_step: Option<f64>,
    pub greatest_step: Option<f64>,
    pub evaluations: usize,
    pub jacobians: usize,
    /// Those of the implicit methods, not those of algebraic loops.
    pub newton_iterations: usize,
    /// Switching points, samples and events after the start.
    pub discontinuities: usize,
    /// The tolerance at which a run that was checked proved right, and the steps of the other runs that showed it.
    pub rtol: Option<f64>,
    pub checking_steps: usize,
    /// The fastest mode's rate over that of the slowest one that moves, at the end of the run.
    pub stiffness_ratio: Option<f64>,
    /// That fastest rate.
    #[serde(skip)]
    pub fastest_rate: Option<f64>,
}

impl Run {
    pub fn has_failed(&self) -> bool {
        self.diagnostics.iter().any(Diagnostic::is_error)
    }

    pub fn output(&self, name: &str) -> Option<&[f64]> {
        self.outputs.iter().find(|series| series.name == name).map(|series| &series.values[..])
    }
}

fn joined<S: serde::Serializer>(methods: &[Solver], serializer: S) -> Result<S::Ok, S::Error> {
    let names: Vec<&str> = methods.iter().map(|method| method.name()).collect();
    serializer.serialize_str(&if names.is_empty() { "none".into() } else { names.join("+") })
}

fn split<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Vec<Solver>, D::Error> {
    let joined = String::deserialize(deserializer)?;
    let names = joined.split('+').filter(|&name| name != "none");
    names.map(|name| Solver::deserialize(serde::de::value::StrDeserializer::new(name))).collect()
}
