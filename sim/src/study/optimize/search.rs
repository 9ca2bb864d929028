//! A global search of the unit cube: an even sample, and then a local search from each of its best valleys.
//!
//! The starts are chosen as in Törn and Viitanen's topographical method. Every run is remembered, and the best of them
//! is the result, so a local method that goes astray does no harm.

use std::cmp::Ordering;

use halfarrow_model::diagnostic::{Code, Diagnostic};

use super::local::Local;
use crate::Progress;
use crate::study::{Faults, parallel};

const MAX_DIMENSIONS: usize = 20;
const SAMPLES_PER_DIMENSION: usize = 48;
const MAX_STARTS: usize = 6;
/// How often the search begins again from the best point, while that still gains.
const MAX_RESTARTS: usize = 4;
/// A constraint may be broken by this fraction of its scale, which is rounding.
const FEASIBLE: f64 = 1e-9;
/// Costs that differ by this fraction are the same, to within the runs' error.
const SAME_COST: f64 = 1e-9;
/// A coordinate this near to a bound is moved onto it, if that is no worse.
const NEAR_A_BOUND: f64 = 1e-4;

/// `None` is a measure with no value.
#[derive(Clone)]
pub struct Score {
    pub cost: Option<f64>,
    /// By constraint: what is to be zero or less.
    pub excesses: Vec<Option<f64>>,
}

#[derive(Clone)]
pub struct Trial {
    pub point: Vec<f64>,
    pub score: Score,
}

/// Gives `None` once the work is cancelled.
pub type Evaluate<'a> = &'a (dyn Fn(&[f64], Progress) -> Option<Score> + Sync);

pub struct Found {
    pub point: Vec<f64>,
    pub score: Score,
    /// The constraints that it does not meet.
    pub broken: Vec<usize>,
    /// Whether the whole sample has one cost.
    pub is_flat: bool,
}

/// How much the cost and each excess change across the better part of the sample. Dividing by them makes the search
/// independent of units.
pub struct Scales {
    pub cost: f64,
    pub excesses: Vec<f64>,
}

/// `first`, and then points of Roberts's additive recurrence, which fill the cube evenly in any dimension.
pub fn sample(dimensions: usize, first: Option<Vec<f64>>) -> Result<Vec<Vec<f64>>, Faults> {
    if !(1..=MAX_DIMENSIONS).contains(&dimensions) {
        let message = format!("an optimisation needs from 1 to {MAX_DIMENSIONS} free values, and not {dimensions}");
        return Err(vec![Diagnostic::error(Code::Limit, message)]);
    }
    // The root of x^(d + 1) = x + 1.
    let ratio = (0..60).fold(2.0, |root: f64, _| (1.0 + root).powf(1.0 / (dimensions + 1) as f64));
    let point =
        |index: usize| (1..=dimensions).map(|axis| (0.5 + index as f64 / ratio.powi(axis as i32)).fract()).collect();
    let corners = [0.0, 1.0].map(|end| vec![end; dimensions]);
    Ok(first.into_iter().chain((0..SAMPLES_PER_DIMENSION * dimensions).map(point)).chain(corners).collect())
}

/// `limits` are those of the constraints. `None` if it was cancelled.
pub fn search(sample: &[Vec<f64>], limits: &[f64], evaluate: Evaluate, progress: Progress) -> Option<Found> {
    let trial =
        |point: &[f64], progress: Progress| Some(Trial { score: evaluate(point, progress)?, point: point.into() });
    let (sampled, _) = parallel::map(sample.len(), &mut |done| progress(0.2 * done), |at, go| trial(&sample[at], go));
    let mut sampled: Vec<Trial> = sampled.into_iter().map(Option::flatten).collect::<Option<_>>()?;
    let scales = Scales::of(&sampled, limits);
    let first = sampled[0].clone();
    sampled.sort_by(|a, b| scales.compare(a, b));
    let is_flat = sampled.iter().all(|trial| trial.score.cost.is_none() || is_as_cheap(trial, &sampled[0]))
        && sampled.iter().all(|trial| trial.score.cost.is_none() || is_as_cheap(&sampled[0], trial));
    // Rounding must not move the model from its own values.
    if is_flat && first.score.cost.is_some() && scales.violation(&first) == 0.0 {
        return Some(Found { point: first.point, score: first.score, broken: vec![], is_flat });
    }

    let dimensions = sample[0].len();
    let spacing = (sample.len() as f64).powf(-1.0 / dimensions as f64);
    let starts = valleys(&sampled);
    let descend =
        |at: usize, progress: Progress| Local::new(evaluate, &scales, starts[at], progress).descend(0.5 * spacing);
    let (ends, _) = parallel::map(starts.len(), &mut |done| progress(0.2 + 0.6 * done), descend);
    let ends: Vec<Trial> = ends.into_iter().map(Option::flatten).collect::<Option<_>>()?;
    let mut best = ends.into_iter().min_by(|a, b| scales.compare(a, b)).unwrap_or_else(|| sampled[0].clone());

    for round in 0..if best.score.cost.is_some() { MAX_RESTARTS } else { 0 } {
        let progress = &mut |_| progress(0.8 + 0.2 * round as f64 / MAX_RESTARTS as f64);
        let better = Local::new(evaluate, &scales, &best, progress).refine()?;
        let has_gained = !is_as_cheap(&best, &better) || scales.violation(&better) < scales.violation(&best);
        best = better;
        if !has_gained {
            break;
        }
    }
    let snap = |&place: &f64| if (place - place.round()).abs() < NEAR_A_BOUND { place.round() } else { place };
    let snapped = Vec::from_iter(best.point.iter().map(snap));
    if snapped != best.point {
        let snapped = trial(&snapped, &mut |_| progress(1.0))?;
        if is_as_cheap(&snapped, &best) && scales.violation(&snapped) <= scales.violation(&best) {
            best = snapped;
        }
    }
    let broken = scales.breaches(&best).enumerate().filter(|&(_, breach)| breach > 0.0).map(|pair| pair.0).collect();
    Some(Found { point: best.point, score: best.score, broken, is_flat })
}

fn is_as_cheap(trial: &Trial, other: &Trial) -> bool {
    trial.score.cost.zip(other.score.cost).is_some_and(|(cost, other)| cost <= other + SAME_COST * other.abs())
}

/// The best of the points that are better than their nearest neighbours. `ranked` has the best first.
fn valleys(ranked: &[Trial]) -> Vec<&Trial> {
    let neighbours = 2 * ranked[0].point.len();
    let is_valley = |&(rank, trial): &(usize, &Trial)| {
        let distance = |other: &Trial| trial.point.iter().zip(&other.point).map(|(a, b)| (a - b).powi(2)).sum::<f64>();
        let to_better = ranked[..rank].iter().map(distance).fold(f64::INFINITY, f64::min);
        trial.score.cost.is_some()
            && ranked[rank + 1..].iter().filter(|&worse| distance(worse) < to_better).count() >= neighbours
    };
    ranked.iter().enumerate().filter(is_valley).take(MAX_STARTS).map(|pair| pair.1).collect()
}

impl Scales {
    fn of(sample: &[Trial], limits: &[f64]) -> Self {
        // A quartile, since unstable runs give values of any size.
        let lower_quartile = |mut sizes: Vec<f64>| {
            sizes.retain(|size| size.is_normal());
            sizes.sort_by(f64::total_cmp);
            sizes.get(sizes.len() / 4).copied()
        };
        let costs = || sample.iter().filter_map(|trial| trial.score.cost);
        let least = costs().fold(f64::INFINITY, f64::min);
        let of_excess = |(index, limit): (usize, &f64)| {
            let sizes = sample.iter().filter_map(|trial| Some(trial.score.excesses[index]?.abs()));
            let sizes =
                lower_quartile(sizes.collect()).into_iter().chain(Some(limit.abs()).filter(|size| size.is_normal()));
            sizes.reduce(f64::min).unwrap_or(1.0)
        };
        Self {
            cost: lower_quartile(costs().map(|cost| cost - least).collect()).unwrap_or(1.0),
            excesses: limits.iter().enumerate().map(of_excess).collect(),
        }
    }

    /// By constraint, and 0 for one that is met.
    fn breaches(&self, trial: &Trial) -> impl Iterator<Item = f64> {
        let scaled = trial.score.excesses.iter().zip(&self.excesses);
        let scaled = scaled.map(|(excess, scale)| excess.map_or(f64::INFINITY, |excess| excess / scale));
        // The logarithm keeps one with no value from hiding the others.
        scaled.map(|breach| if breach <= FEASIBLE { 0.0 } else { breach.min(1e100).ln_1p() })
    }

    pub fn violation(&self, trial: &Trial) -> f64 {
        self.breaches(trial).sum()
    }

    /// A point with a cost is better than one without, and then one that is nearer to meeting the constraints.
    pub fn compare(&self, a: &Trial, b: &Trial) -> Ordering {
        let key = |trial: &Trial| (trial.score.cost.is_none(), self.violation(trial), trial.score.cost);
        key(a).partial_cmp(&key(b)).unwrap_or(Ordering::Equal)
    }
}
