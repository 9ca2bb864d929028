//! Makes sure that a run is right, by comparing it with one at a hundred times its tolerance.
//!
//! Error control bounds what each step adds. Only a second run shows what the model makes of that: over ten thousand
//! cycles, past an unstable point, or in chaos. Where the two differ, the run is made again more finely.

use halfarrow_model::diagnostic::{Code, Diagnostic, listed};

use super::checkpoints::Difference;
use super::record::FLAT_HINT;
use super::start::{Start, Trial};
use crate::numeric::{at_time, rounded};
use crate::program::Program;
use crate::{Progress, Run, Settings, Solver};

/// The factor between the tolerances of two runs that are compared, and the finest of them.
const REFINEMENT: f64 = 100.0;
const FINEST: f64 = 0.9e-13;
/// The finer run is at least this many times nearer the truth than the coarser, with a wide margin.
const GAIN: f64 = 10.0;
/// The part of the work that the first run is taken to be.
const FIRST_SHARE: f64 = 0.7;

impl Program<'_> {
    pub fn run(&self, settings: &Settings, progress: Progress) -> Run {
        let start = match Start::new(self, settings) {
            Ok(start) => start,
            Err(diagnostics) => return Run { diagnostics, ..Run::default() },
        };
        let is_default = settings.solver == Solver::Auto && settings.locate_events && settings.rtol <= Settings::RTOL;
        let is_checked = settings.is_checked && is_default && settings.atol.is_none() && settings.state_atol.is_empty();
        let settings = Settings { stop: Some(start.stop), ..settings.clone() };
        let rows = is_checked.then(|| row_times(&settings, start.stop));
        let share = if is_checked && self.linear.is_none() { FIRST_SHARE } else { 1.0 };
        let mut trial = start.run(&settings, rows.as_deref(), &mut |done| progress(share * done));
        let progress = &mut |done: f64| progress(share + (1.0 - share) * done);
        let mut refined = settings.clone();
        if let Some(rows) = &rows {
            trial = check(&start, &mut refined, rows, trial, progress);
            if trial.has_lost_a_decay && !trial.run.is_cancelled {
                refined = Settings { follows_deep_decays: true, ..settings };
                trial = start.run(&refined, Some(rows), progress);
                trial = check(&start, &mut refined, rows, trial, progress);
            }
        }
        add_rows(&start, refined, trial, progress)
    }
}

fn check(start: &Start, settings: &mut Settings, rows: &[f64], mut trial: Trial, progress: Progress) -> Trial {
    if trial.checkpoints.is_none() || !trial.is_sound() || trial.has_lost_a_decay {
        return trial;
    }
    if trial.is_exact {
        check_for_chaos(start, settings, &mut trial, progress);
        return trial;
    }
    verify(start, settings, rows, trial, progress)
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

/// Gives the first run that a coarser one bears out, and leaves its tolerance in the settings.
fn verify(start: &Start, settings: &mut Settings, rows: &[f64], mut fine: Trial, progress: Progress) -> Trial {
    let program = start.instance.program;
    let mut coarse = start.run(&Settings { rtol: REFINEMENT * settings.rtol, ..plain(settings) }, Some(rows), progress);
    let mut earlier = None;
    let mut checking_steps = 0;
    loop {
        checking_steps += coarse.run.stats.accepted_steps;
        (fine.run.stats.checking_steps, fine.run.stats.rtol) = (checking_steps, Some(settings.rtol));
        fine.run.is_cancelled = coarse.run.is_cancelled;
        let Some(difference) = difference(program, &fine, &coarse, GAIN) else { return fine };
        // In chaos each refinement buys the same time again, where an error that only adds up buys a multiple.
        let refinements = ((settings.rtol / FINEST).ln() / REFINEMENT.ln()).floor() as i32;
        let reach = earlier
            .replace(difference.time)
            .map(|earlier| difference.time * (difference.time / earlier).powi(refinements));
        if refinements < 1 || reach.is_some_and(|reach| reach < 0.5 * start.stop) {
            let found = difference.diagnostic(program);
            // A warning that the run already has gives the cause.
            if fine.run.diagnostics.iter().all(|known| known.code != found.code) {
                fine.run.diagnostics.push(found);
            }
            fine.checkpoints = None;
            return fine;
        }
        settings.rtol /= REFINEMENT;
        let finer = start.run(settings, Some(rows), progress);
        if !finer.is_sound() {
            return finer;
        }
        coarse = std::mem::replace(&mut fine, finer);
    }
}

/// An exact solution has only rounding, which a run with other steps has otherwise.
fn check_for_chaos(start: &Start, settings: &Settings, trial: &mut Trial, progress: Progress) {
    /// As a part of the first run's longest. It is no simple fraction, so that the steps' ends differ.
    const LONGEST_STEP: f64 = 0.618;
    let max_step = trial.run.stats.greatest_step.map(|step| LONGEST_STEP * step);
    let twin = start.run(&Settings { max_step, max_steps: usize::MAX, ..plain(settings) }, Some(&[]), progress);
    (trial.run.stats.checking_steps, trial.run.is_cancelled) = (twin.run.stats.accepted_steps, twin.run.is_cancelled);
    let program = start.instance.program;
    trial.run.diagnostics.extend(difference(program, trial, &twin, 1.0).map(|found| found.diagnostic(program)));
}

/// Makes the run again with the rows that it should have had, if it needs more. Those lie in its steepest fronts,
/// where the least error in time shows, so they are checked too.
fn add_rows(start: &Start, mut settings: Settings, mut trial: Trial, progress: Progress) -> Run {
    let program = start.instance.program;
    let is_checked = trial.checkpoints.is_some() && !trial.is_exact;
    while let Some(times) = trial.rows.take().filter(|_| trial.is_sound()) {
        let rows = is_checked.then_some(&times[..]);
        let detailed = Settings { points: times.len(), times: Some(times[..].into()), ..settings.clone() };
        let detailed = start.run(&detailed, rows, progress);
        if !detailed.is_sound() {
            return detailed.run;
        }
        if is_checked {
            let coarse = start.run(&Settings { rtol: REFINEMENT * settings.rtol, ..plain(&settings) }, rows, progress);
            let checking_steps = trial.run.stats.checking_steps + coarse.run.stats.accepted_steps;
            let can_refine = settings.rtol / REFINEMENT > FINEST;
            // An output such as a reaction's rate is steeper still than the states, so the margin is kept while it can be.
            let found = difference(program, &detailed, &coarse, if can_refine { 1.0 } else { GAIN });
            let is_refined = found.is_some() && can_refine;
            if is_refined {
                settings.rtol /= REFINEMENT;
                trial = start.run(&settings, None, progress);
            }
            (trial.run.stats.checking_steps, trial.run.stats.rtol) = (checking_steps, Some(settings.rtol));
            if is_refined {
                continue;
            }
            trial.run.diagnostics.extend(found.map(|found| steep_front(found.time)));
        }
        return Run { diagnostics: trial.run.diagnostics, stats: trial.run.stats, ..detailed.run };
    }
    trial.run
}

fn difference(program: &Program, fine: &Trial, coarse: &Trial, gain: f64) -> Option<Difference> {
    match fine.checkpoints.as_ref().zip(coarse.checkpoints.as_ref()) {
        _ if coarse.run.is_cancelled => None,
        Some((fine, rough)) if coarse.is_sound() => fine.compare(rough, program, gain),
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

/// No tolerance finds this, since every run has lost the motion that should grow.
pub fn unstable_rest(time: f64) -> Diagnostic {
    let message =
        format!("the model has settled to within rounding, and from about {} that rest is unstable", at_time(time));
    let hint = "the run stays there, where the model would move away. Add a small disturbance, such as `1e-9*sin(t)`";
    Diagnostic::warning(Code::Approximate, message).with_hint(hint)
}
