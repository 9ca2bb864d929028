//! A multi-start search for the best fit, and not only the nearest local minimum.
//!
//! An oscillation at the wrong frequency is a local minimum over the whole record, but not over its first cycle. So if
//! a plain descent leaves more than noise, the fit restarts on the beginning of the data and takes in more and more of
//! it. It does so from the given values, and then from others around them.

use halfarrow_model::diagnostic::{Code, Diagnostic};
use rayon::prelude::*;

use super::Experiment;
use super::descent::{Minimum, Stage, descend};
use super::free::Unknown;
use super::trials::{Point, Trials};

const MAX_STEPS: usize = 60;
const RESTARTS: usize = 8;
/// Other starts lie within this factor of the given one.
const REACH: f64 = 20.0;
/// Two starts have found the same minimum if their misfits differ by under this fraction.
const SAME_MISFIT: f64 = 0.05;
/// A start is refined only if its misfit is under this fraction of the best so far.
const IMPROVEMENT: f64 = 0.98;
/// Smaller misfits count as equal, so that one exact output cannot outweigh the others.
const MIN_MISFIT: f64 = 1e-6;
/// A lower bound under this fraction of the start is as good as zero.
const NEAR_ZERO_BOUND: f64 = 1e-6;

/// `None` if it was cancelled before any run finished.
pub fn search(trials: &mut Trials, unknowns: &[Unknown]) -> Result<Option<Minimum>, Vec<Diagnostic>> {
    let experiment = trials.experiment;
    let rows = trials.experiment.times.len();
    let start: Vec<f64> = unknowns.iter().map(|unknown| unknown.start).collect();
    let first = trials.run(&start, trials.at_rows(rows));
    let usual = if first.has_failed() { 0 } else { first.stats.accepted_steps };
    trials.most_steps = trials.most_steps.min(20 * usual + 100 * rows + 20_000);
    let trials = &*trials;

    let rough = |point| descend(trials, unknowns, point, Stage::Rough, MAX_STEPS).point;
    let fine = |point| descend(trials, unknowns, point, Stage::Fine, MAX_STEPS);
    let is_good = |point: &Point| !(0..experiment.outputs.len()).any(|output| point.misses(experiment, output));
    let mut best = trials.point_of(&first, start.clone(), rows).map(rough).map(fine);
    let windows = windows(experiment, unknowns.len());
    let others = std::iter::once_with(|| scattered(trials, unknowns, windows[0])).flatten();
    let mut starts = std::iter::once(start).chain(others).take(RESTARTS);
    let mut confirmations = 0;
    while confirmations < 2 && !trials.is_cancelled() && !best.as_ref().is_some_and(|best| is_good(&best.point)) {
        let Some(start) = starts.next() else { break };
        let early = windows[..windows.len() - 1].iter().fold(start, |values, &rows| {
            let point = trials.point(values.clone(), rows);
            point.map_or(values, |point| descend(trials, unknowns, point, Stage::Rough, 8).point.values)
        });
        let Some(point) = trials.point(early, rows).map(rough) else { continue };
        let new = misfit(experiment, &point);
        let old = best.as_ref().map(|best| misfit(experiment, &best.point));
        // Few models fit real data to within their noise. So a close fit is accepted if other starts lead to it too.
        confirmations += match old.filter(|old| (new / old - 1.0).abs() < SAME_MISFIT) {
            Some(..0.1) => 2,
            Some(..0.5) => 1,
            _ => 0,
        };
        if old.is_none_or(|old| new < IMPROVEMENT * old) {
            let end = fine(point);
            if old.is_none_or(|old| misfit(experiment, &end.point) < old) {
                (best, confirmations) = (Some(end), 0);
            }
        }
    }
    match best {
        None if !trials.is_cancelled() => Err(first.diagnostics),
        Some(best) if !best.cost.is_finite() => {
            let message = "the model is so far from the data that the squares of its residuals are not finite";
            Err(vec![Diagnostic::error(Code::NotFinite, message).with_hint("check the units and the starting values")])
        }
        best => Ok(best),
    }
}

/// The geometric mean of the outputs' misfits, weighted by their numbers of values. The smaller it is, the greater the
/// likelihood.
fn misfit(experiment: &Experiment, point: &Point) -> f64 {
    let outputs = point.predicted.iter().enumerate().filter(|(_, values)| !values.is_empty());
    let logs =
        outputs.map(|(output, values)| values.len() as f64 * point.misfit(experiment, output).max(MIN_MISFIT).ln());
    (logs.sum::<f64>() / point.count() as f64).exp()
}

/// The numbers of rows in growing windows, ending with all the rows. Each has twice as many after the data first move.
fn windows(experiment: &Experiment, unknowns: usize) -> Vec<usize> {
    let onsets = experiment.outputs.iter().filter_map(|output| {
        let values = &output.measured.values;
        Some(output.rows[values.iter().position(|value| (value - values[0]).abs() > output.spread)?])
    });
    let onset = onsets.min().unwrap_or(0);
    let rows = experiment.times.len();
    let lengths = (1..=7).rev().map(|halvings| (rows - onset) >> halvings).filter(|&length| length >= 2 * unknowns + 4);
    lengths.map(|length| onset + length).chain([rows]).collect()
}

/// Starting values spread evenly around the given start or between the bounds, sorted by their misfit on the first
/// `rows` rows.
fn scattered(trials: &Trials, unknowns: &[Unknown], rows: usize) -> Vec<Vec<f64>> {
    // Roberts's sequence: the multiples of the inverse powers of the root of x^(d+1) = x + 1.
    let root = (0..30).fold(2.0_f64, |root, _| (1.0 + root).powf(1.0 / (unknowns.len() + 1) as f64));
    let values = |number: usize| {
        let value = |(unknown, power): (&Unknown, i32)| {
            let part = (0.5 + number as f64 / root.powi(power)).fract();
            let width = unknown.high - unknown.low;
            let value = match width.is_finite() {
                true if unknown.may_change_sign() => unknown.low + part * width,
                true if unknown.low > NEAR_ZERO_BOUND * unknown.start.abs() => {
                    unknown.low * (unknown.high / unknown.low).powf(part)
                }
                // A start next to a bound of zero says nothing of the scale.
                true if number.is_multiple_of(2) && unknown.high > 0.0 => unknown.high * 1e-4_f64.powf(part),
                _ => unknown.start * REACH.powf(2.0 * part - 1.0),
            };
            value.clamp(unknown.low, unknown.high)
        };
        unknowns.iter().zip(1..).map(value).collect()
    };
    let judged =
        |number| trials.point(values(number), rows).map(|point| (misfit(trials.experiment, &point), point.values));
    let mut found: Vec<_> = (1..=(24 * unknowns.len()).min(200)).into_par_iter().filter_map(judged).collect();
    found.sort_by(|a, b| a.0.total_cmp(&b.0));
    found.into_iter().map(|found| found.1).collect()
}
