//! Checks the global error of a run, by comparing it with a run at a hundred times its tolerance.
//!
//! Error control bounds only the local error of each step. A second run shows how the model amplifies that: over ten
//! thousand cycles, past an unstable point, or in chaos. If the two runs differ, the run is repeated at a tighter
//! tolerance.

use halfarrow_model::diagnostic::{Code, Diagnostic, listed};

use super::checkpoints::Difference;
use super::record::FLAT_HINT;
use super::start::{RunAttempt, Start};
use crate::numeric::{at_time, rounded};
use crate::program::Program;
use crate::{Progress, Run, Settings, Solver};

/// The ratio of the tolerances of two runs that are compared.
const REFINEMENT: f64 = 100.0;
/// The tightest tolerance that is tried.
const MIN_RTOL: f64 = 0.9e-13;
/// The finer run is assumed to be at least this many times more accurate than the coarser, which leaves a wide margin.
const GAIN: f64 = 10.0;
/// The first run's share of the progress that is reported.
const FIRST_SHARE: f64 = 0.7;

/// Runs from `start` as many times as it takes to confirm the accuracy and to find the rows, and returns the best run.
pub fn run_checked(start: &Start, settings: &Settings, progress: Progress) -> Run {
    let is_default = settings.solver == Solver::Auto && settings.locate_events && settings.rtol <= Settings::RTOL;
    let is_checked = settings.is_checked && is_default && settings.atol.is_none() && settings.state_atol.is_empty();
    let settings = Settings { stop: Some(start.stop), ..settings.clone() };
    let rows = is_checked.then(|| row_times(&settings, start.stop));
    let share = if is_checked && start.instance.program.linear.is_none() { FIRST_SHARE } else { 1.0 };
    let mut attempt = start.run(&settings, rows.as_deref(), &mut |done| progress(share * done));
    let progress = &mut |done: f64| progress(share + (1.0 - share) * done);
    let mut refined = settings.clone();
    if let Some(rows) = &rows {
        attempt = check(start, &mut refined, rows, attempt, progress);
        if attempt.needs_deep_decays && !attempt.run.is_cancelled {
            refined = Settings { follows_deep_decays: true, ..settings };
            attempt = start.run(&refined, Some(rows), progress);
            attempt = check(start, &mut refined, rows, attempt, progress);
        }
    }
    add_rows(start, refined, attempt, progress)
}

fn check(
    start: &Start,
    settings: &mut Settings,
    rows: &[f64],
    mut attempt: RunAttempt,
    progress: Progress,
) -> RunAttempt {
    if attempt.checkpoints.is_none() || !attempt.has_succeeded() || attempt.needs_deep_decays {
        return attempt;
    }
    if attempt.is_exact {
        check_for_chaos(start, settings, &mut attempt, progress);
        return attempt;
    }
    verify(start, settings, rows, attempt, progress)
}

fn row_times(settings: &Settings, stop: f64) -> Vec<f64> {
    let intervals = settings.points.saturating_sub(1);
    let even = (1..=intervals).map(|row| stop * (row as f64 / intervals as f64));
    settings.times.as_ref().map_or_else(|| even.collect(), |times| times.to_vec())
}

/// The settings of a run that writes nothing.
fn plain(settings: &Settings) -> Settings {
    Settings {
        points: 1,
        times: None,
        record_bonds: false,
        record_course: false,
        audit: false,
        adds_rows: false,
        ..settings.clone()
    }
}

/// Tightens the tolerance until a run agrees with the coarser one before it. Returns that run, and leaves its tolerance
/// in `settings`.
fn verify(
    start: &Start,
    settings: &mut Settings,
    rows: &[f64],
    mut fine: RunAttempt,
    progress: Progress,
) -> RunAttempt {
    let program = start.instance.program;
    let mut coarse = start.run(&Settings { rtol: REFINEMENT * settings.rtol, ..plain(settings) }, Some(rows), progress);
    let mut earlier = None;
    let mut checking_steps = 0;
    loop {
        checking_steps += coarse.run.stats.accepted_steps;
        (fine.run.stats.checking_steps, fine.run.stats.rtol) = (checking_steps, Some(settings.rtol));
        fine.run.is_cancelled = coarse.run.is_cancelled;
        let Some(difference) = difference(program, &fine, &coarse, GAIN) else { return fine };
        // Estimate how far the remaining refinements could extend the agreement. In chaos each adds a fixed time,
        // whereas for an error that only accumulates each multiplies the time.
        let refinements = ((settings.rtol / MIN_RTOL).ln() / REFINEMENT.ln()).floor() as i32;
        let reach = earlier
            .replace(difference.time)
            .map(|earlier| difference.time * (difference.time / earlier).powi(refinements));
        if refinements < 1 || reach.is_some_and(|reach| reach < 0.5 * start.stop) {
            let found = difference.diagnostic(program);
            // If the run already has a warning of this kind, that one names the cause.
            if fine.run.diagnostics.iter().all(|known| known.code != found.code) {
                fine.run.diagnostics.push(found);
            }
            fine.checkpoints = None;
            return fine;
        }
        settings.rtol /= REFINEMENT;
        let finer = start.run(settings, Some(rows), progress);
        if !finer.has_succeeded() {
            return finer;
        }
        coarse = std::mem::replace(&mut fine, finer);
    }
}

/// An exact solution has only rounding errors, which differ in a run with other steps. If the two runs disagree, the
/// motion is chaotic.
fn check_for_chaos(start: &Start, settings: &Settings, attempt: &mut RunAttempt, progress: Progress) {
    /// The second run's longest step, as a fraction of the first's. It is not a simple fraction, so that the steps end
    /// at different times.
    const LONGEST_STEP: f64 = 0.618;
    let max_step = attempt.run.stats.greatest_step.map(|step| LONGEST_STEP * step);
    let second_run = start.run(&Settings { max_step, max_steps: usize::MAX, ..plain(settings) }, Some(&[]), progress);
    (attempt.run.stats.checking_steps, attempt.run.is_cancelled) =
        (second_run.run.stats.accepted_steps, second_run.run.is_cancelled);
    let program = start.instance.program;
    attempt
        .run
        .diagnostics
        .extend(difference(program, attempt, &second_run, 1.0).map(|found| found.diagnostic(program)));
}

/// Repeats the run with extra rows, if it needs any. They lie on its steepest fronts, where the smallest error in time
/// shows, so they are checked too.
fn add_rows(start: &Start, mut settings: Settings, mut attempt: RunAttempt, progress: Progress) -> Run {
    let program = start.instance.program;
    let is_checked = attempt.checkpoints.is_some() && !attempt.is_exact;
    while let Some(times) = attempt.rows.take().filter(|_| attempt.has_succeeded()) {
        let rows = is_checked.then_some(&times[..]);
        let detailed = Settings { points: times.len(), times: Some(times[..].into()), ..settings.clone() };
        let detailed = start.run(&detailed, rows, progress);
        if !detailed.has_succeeded() {
            return detailed.run;
        }
        if is_checked {
            let coarse = start.run(&Settings { rtol: REFINEMENT * settings.rtol, ..plain(&settings) }, rows, progress);
            let checking_steps = attempt.run.stats.checking_steps + coarse.run.stats.accepted_steps;
            let can_refine = settings.rtol / REFINEMENT > MIN_RTOL;
            // An output such as a reaction rate is steeper still than the states, so no credit is taken for the finer
            // run while it can be refined.
            let found = difference(program, &detailed, &coarse, if can_refine { 1.0 } else { GAIN });
            let is_refined = found.is_some() && can_refine;
            if is_refined {
                settings.rtol /= REFINEMENT;
                attempt = start.run(&settings, None, progress);
            }
            (attempt.run.stats.checking_steps, attempt.run.stats.rtol) = (checking_steps, Some(settings.rtol));
            if is_refined {
                continue;
            }
            attempt.run.diagnostics.extend(found.map(|found| steep_front(found.time)));
        }
        return Run { diagnostics: attempt.run.diagnostics, stats: attempt.run.stats, ..detailed.run };
    }
    attempt.run
}

fn difference(program: &Program, fine: &RunAttempt, coarse: &RunAttempt, gain: f64) -> Option<Difference> {
    match fine.checkpoints.as_ref().zip(coarse.checkpoints.as_ref()) {
        _ if coarse.run.is_cancelled => None,
        Some((fine, rough)) if coarse.has_succeeded() => fine.compare(rough, program, gain),
        _ => Some(Difference { time: 0.0, block: None }),
    }
}

fn steep_front(time: f64) -> Diagnostic {
    let message = format!("the front at {} is so steep that its rows depend on rounding in the time", at_time(time));
    Diagnostic::warning(Code::Approximate, message).with_hint("its shape and its extremes are right")
}

impl Difference {
    fn diagnostic(&self, program: &Program) -> Diagnostic {
        let when = at_time(self.time);
        if let Some(block) = self.block {
            let owners = &program.system.implicit[block].owners;
            let message =
                format!("by {when}, the laws of {} are too flat to decide their efforts and flows", listed(owners));
            return Diagnostic::error(Code::IllConditioned, message).naming(owners).with_hint(FLAT_HINT);
        }
        let message = format!(
            "the motion is chaotic, or as sensitive: from about {when} it depends on rounding, at any tolerance"
        );
        let hint = "from then on the run shows the kind of motion, and not the values that the model would have";
        Diagnostic::warning(Code::Approximate, message).with_hint(hint)
    }
}

pub fn brief_pulse(time: f64, length: f64, rounding: f64) -> Diagnostic {
    let (when, length, percent) = (at_time(time), rounded(length, 2), rounded(100.0 * rounding / length, 1));
    let message =
        format!("at {when}, a pulse of {length} s is so brief that rounding in the time can change it by {percent} %");
    Diagnostic::warning(Code::Approximate, message).with_hint("put the pulse nearer the start of the run")
}

/// No tolerance would reveal this, since rounding has removed the growing deviation from every run.
pub fn unstable_equilibrium(time: f64) -> Diagnostic {
    let message =
        format!("the model has settled to within rounding, and from about {} that rest is unstable", at_time(time));
    let hint = "the run stays there, where the model would move away. Add a small disturbance, such as `1e-9*sin(t)`";
    Diagnostic::warning(Code::Approximate, message).with_hint(hint)
}
