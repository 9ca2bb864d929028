//! The values within bounds at which a measure is least or greatest, while others keep to their limits.

mod goal;
mod local;
mod search;

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use halfarrow_core::graph::build_graph;
use halfarrow_core::tuning::tunables;
use halfarrow_model::diagnostic::{Code, Diagnostic, listed};

pub use self::goal::{Bounds, Constraint, Goal, Sense};
use self::search::{Found, Score};
use super::shared::Shared;
use super::values::{check_unit, nominal_values};
use super::{Cases, Faults, Label, Measured, Study, Sweep, add_new, distinct, picked};
use crate::fit::as_written;
use crate::{Measure, Progress, rounded};

#[derive(Clone, Debug)]
pub struct Optimum {
    /// One case: the best values, or if none meet the constraints the nearest. Its first measure is the objective.
    pub best: Sweep,
    /// The model's own values, if it has them all.
    pub start: Option<Vec<f64>>,
    /// The best values as `set_values` takes them, in the units that the model has.
    pub settings: Vec<(String, String)>,
    pub is_feasible: bool,
    /// The names whose best value is one of their bounds.
    pub at_bounds: Vec<String>,
    pub runs: usize,
}

impl Study<'_> {
    /// The study's own measures are only reported. `None` if it was cancelled.
    pub fn optimize(&self, goal: &Goal, progress: Progress) -> Result<Option<Optimum>, Faults> {
        let constrained = goal.constraints.iter().map(|constraint| &constraint.measure);
        let measures = [goal.objective].into_iter().chain(constrained).chain(self.measures).cloned();
        Study { measures: &distinct(&Vec::from_iter(measures)), ..*self }.search(goal, progress)
    }

    fn search(&self, goal: &Goal, progress: Progress) -> Result<Option<Optimum>, Faults> {
        let Goal { free, constraints, .. } = *goal;
        let factors = Vec::from_iter(free.iter().map(|bounds| bounds.factor.clone()));
        let start = self.own_values(&factors);
        let first =
            start.as_ref().map(|values| free.iter().zip(values).map(|(bounds, &value)| bounds.place(value)).collect());
        let sample = search::sample(free.len(), first)?;
        let values_at =
            |point: &[f64]| Vec::from_iter(free.iter().zip(point).map(|(bounds, &place)| bounds.value(place)));
        let mut cases = Cases::new(factors, sample.len(), |case, factor| free[factor].value(sample[case][factor]))?;

        // Every run has the same stop times, or the objective would jump with them.
        let groups = self.by_stop_time();
        let places = self.places_among(&groups);
        let studies = Vec::from_iter(groups.iter().map(|measures| Study { measures, ..*self }));
        let typed = cases.clone();
        let derive = |study| {
            cases = typed.clone();
            Shared::derive(study, &mut cases)
        };
        let shared: Vec<Shared> = studies.iter().map(derive).collect::<Result<_, _>>()?;
        let labels = picked(&Vec::from_iter(shared.iter().flat_map(Shared::labels)), &places);
        let index_of = |measure: &Measure| self.measures.iter().position(|other| other == measure).unwrap_or_default();
        for constraint in constraints {
            let expected = labels[index_of(&constraint.measure)].unit.as_deref();
            check_unit(&constraint.measure.quoted(), expected, "limit", constraint.unit.as_ref())?;
        }
        let parts = Vec::from_iter(studies.iter().zip(&shared).map(|(study, shared)| {
            let runner = shared.compile();
            (study, study.plan(&runner, &cases, progress), runner)
        }));
        let runs = AtomicUsize::new(0);
        let measure = |values: &[f64], progress: Progress| {
            runs.fetch_add(1, Relaxed);
            let mut all = Measured { values: vec![], diagnostics: vec![], rows: None };
            for (study, plan, runner) in &parts {
                let run = runner.run(values, &plan.settings, &mut |_| progress(0.0)).0;
                (!run.is_cancelled).then_some(())?;
                all.join(study.measured(run));
            }
            Some(Measured { values: picked(&all.values, &places), ..all })
        };
        let score = |values: &[f64], progress: Progress| {
            let values = measure(values, progress)?.values;
            let excess = |constraint: &Constraint| Some(constraint.excess(values[index_of(&constraint.measure)]?));
            let cost = values[0].map(|value| if goal.sense == Sense::Minimize { value } else { -value });
            Some(Score { cost, excesses: constraints.iter().map(excess).collect() })
        };
        let limits = Vec::from_iter(constraints.iter().map(|constraint| constraint.limit));
        let evaluate = |point: &[f64], progress: Progress| score(&values_at(point), progress);
        let Some(found) = search::search(&sample, &limits, &evaluate, progress) else { return Ok(None) };
        let values =
            round_off(free, &values_at(&found.point), &found.score, |values| score(values, &mut |_| progress(1.0)));
        let Some(mut run) = measure(&values, &mut |_| progress(1.0)) else { return Ok(None) };

        let mut diagnostics = Vec::new();
        shared.iter().for_each(|shared| add_new(&mut diagnostics, shared.warnings().to_vec()));
        diagnostics.append(&mut run.diagnostics);
        if run.values[0].is_none() {
            let message = format!("{} has no value in any of the {} runs", goal.objective.quoted(), runs.load(Relaxed));
            diagnostics.push(Diagnostic::error(Code::NotFinite, message));
            return Err(diagnostics);
        }
        let limited = Vec::from_iter(constraints.iter().map(|constraint| run.values[index_of(&constraint.measure)]));
        diagnostics.extend(remarks(goal, &found, &limited));
        let stops = parts.iter().flat_map(|(study, plan, _)| vec![plan.stop; study.measures.len()]);
        let known = tunables(self.model, &build_graph(self.model, &[]).0);
        let setting = |(name, &value): (&str, &f64)| (name.to_owned(), as_written(&known, name, value));
        Ok(Some(Optimum {
            start,
            settings: cases.names().zip(&values).map(setting).collect(),
            is_feasible: found.broken.is_empty(),
            at_bounds: at_bounds(free, &found).map(|(bounds, _)| bounds.factor.name.clone()).collect(),
            runs: runs.load(Relaxed),
            best: Sweep {
                cases: Cases::new(cases.factors, 1, |_, factor| values[factor])?,
                measures: labels,
                runs: vec![run],
                stops: picked(&Vec::from_iter(stops), &places),
                derived_again: 0,
                is_cancelled: false,
                diagnostics,
            },
        }))
    }

    fn own_values(&self, factors: &[Label]) -> Option<Vec<f64>> {
        let (graph, system) = self.as_written(factors.iter().map(|factor| factor.name.as_str())).ok()?;
        nominal_values(self.model, &graph, system.for_runs(), factors).ok()
    }
}

impl Optimum {
    /// The model's own values, if it has them, and then the best.
    pub fn before_and_after(&self) -> Result<Cases, Faults> {
        let rows = Vec::from_iter(self.start.as_deref().into_iter().chain([self.best.cases.row(0)]));
        Cases::new(self.best.cases.factors.clone(), rows.len(), |case, factor| rows[case][factor])
    }
}

/// Values with the digits that are printed, if some of those do as well. The best is often on the very edge of a limit
/// or a jump, and a value that is copied from the result must not fall over it.
fn round_off(
    free: &[Bounds],
    values: &[f64],
    best: &Score,
    mut score: impl FnMut(&[f64]) -> Option<Score>,
) -> Vec<f64> {
    /// The part of the cost that may be given up for that.
    const GIVEN_UP: f64 = 1e-5;
    let is_as_good = |score: Score| {
        let holds = |(excess, best): (&Option<f64>, &Option<f64>)| {
            excess.zip(*best).is_some_and(|(excess, best)| excess <= best.max(0.0))
        };
        score.cost.zip(best.cost).is_some_and(|(cost, best)| cost <= best + GIVEN_UP * best.abs())
            && score.excesses.iter().zip(&best.excesses).all(holds)
    };
    // Each to the nearest, and then each in turn one last digit down and up.
    let moves = [(0, 0.0)].into_iter().chain((0..values.len()).flat_map(|axis| [(axis, -1.0), (axis, 1.0)]));
    let candidate = |decimals: usize, (moved, by): (usize, f64)| {
        let round = |(axis, (&value, bounds)): (usize, (&f64, &Bounds))| {
            let digit = 10_f64.powf(value.abs().log10().floor() - decimals as f64);
            let near = format!("{:.decimals$e}", value + if axis == moved { by * digit } else { 0.0 })
                .parse()
                .unwrap_or(value);
            // A narrow range needs more digits, and a bound stays as it was given.
            let is_fine = digit <= 1e-4 * (bounds.high - bounds.low) && value != bounds.low && value != bounds.high;
            if is_fine { near.clamp(bounds.low, bounds.high) } else { value }
        };
        Vec::from_iter(values.iter().zip(free).enumerate().map(round))
    };
    let mut candidates =
        [5, 8].into_iter().flat_map(|decimals| moves.clone().map(move |step| candidate(decimals, step)));
    candidates.find(|values| score(values).is_some_and(is_as_good)).unwrap_or_else(|| values.into())
}

/// Each with whether it is the upper one.
fn at_bounds<'a>(free: &'a [Bounds], found: &Found) -> impl Iterator<Item = (&'a Bounds, bool)> {
    let ends = free.iter().zip(&found.point).filter(|&(_, &place)| place == 0.0 || place == 1.0);
    ends.map(|(bounds, &place)| (bounds, place == 1.0))
}

/// `limited` has the value of each constraint's measure.
fn remarks(goal: &Goal, found: &Found, limited: &[Option<f64>]) -> Vec<Diagnostic> {
    if !found.broken.is_empty() {
        let broken = found.broken.iter().map(|&index| {
            let Constraint { measure, is_upper, limit, .. } = &goal.constraints[index];
            let side = if *is_upper { "above" } else { "below" };
            let breach = |value| format!("is {}, {side} {}", rounded(value, 6), rounded(*limit, 6));
            format!("{} {}", measure.quoted(), limited[index].map_or("has no value".into(), breach))
        });
        let message = format!(
            "no values were found within the bounds that meet the constraints: at the nearest, {}",
            Vec::from_iter(broken).join(", and ")
        );
        return vec![Diagnostic::error(Code::Infeasible, message).with_hint("ease a limit, or widen the bounds")];
    }
    if found.is_flat {
        let names = listed(goal.free.iter().map(|bounds| &bounds.factor.name));
        let message = format!("{} is the same at every value of {names} that was tried", goal.objective.quoted());
        return vec![Diagnostic::warning(Code::Unidentifiable, message).with_hint("other values would do as well")];
    }
    let remark = |(bounds, is_upper): (&Bounds, bool)| {
        let (side, bound) = if is_upper { ("upper", bounds.high) } else { ("lower", bounds.low) };
        let message = format!("the best `{}` is its {side} bound, {}", bounds.factor.name, rounded(bound, 6));
        Diagnostic::warning(Code::AtBound, message).with_hint("a value beyond it may do better")
    };
    at_bounds(goal.free, found).map(remark).collect()
}
