//! A convergence study: whether a run's results hold when it is refined.
//!
//! Three runs of one method can agree and all be wrong. So each has shorter steps than the last, they are compared
//! between the rows too, and a run by another method must confirm them.

mod rows;

use halfarrow_model::diagnostic::{Code, Diagnostic, listed};
use serde::{Deserialize, Serialize};

use self::rows::Rows;
use crate::numeric::{largest, rounded};
use crate::{Program, Progress, Run, Settings, Solver, Stats};

/// The fraction of an output's range to which the first run must be right.
const TARGET_ERROR: f64 = 1e-4;
/// A smaller change, as a fraction of an output's size, is rounding and shows no order.
const ROUNDING: f64 = 1e-12;
/// Up to this many steps, the runs are compared at every one.
const MAX_ROWS: f64 = 20_000.0;
/// A change under this fraction of the range is so far below what matters that it need not shrink.
const NEGLIGIBLE: f64 = 0.01 * TARGET_ERROR;
/// Changes that shrink by less than this factor cannot be extrapolated.
const MIN_SHRINKING: f64 = 1.2;
/// The tolerance of the run that checks an exact one. It is tight, so that its own error is not blamed on the exact
/// run.
const CHECK_RTOL: f64 = 1e-11;
/// The fractions of the work that are done before each of the three runs, before the check, and at the end.
const STAGES: [f64; 5] = [0.1, 0.2, 0.4, 0.8, 1.0];
/// The first run's tolerance must leave room for one that is a hundred times tighter.
const MIN_FIRST_RTOL: f64 = 1e-12;
/// A run is a whole number of fixed steps if it is within this fraction of a step of one.
const WHOLE_COUNT: f64 = 1e-6;

/// It has no outputs if a run failed or was cancelled.
#[derive(Clone, Debug, Default)]
pub struct Convergence {
    /// The run that was asked for, and then two finer ones.
    pub levels: Vec<Level>,
    pub outputs: Vec<OutputChange>,
    /// Why the runs cannot be trusted, however well their outputs agree. Each is a sentence.
    pub doubts: Vec<String>,
    /// The stop time that was given or chosen.
    pub stop: f64,
    pub diagnostics: Vec<Diagnostic>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Level {
    /// For a fixed-step method.
    pub step: Option<f64>,
    /// For the others.
    pub rtol: Option<f64>,
    pub stats: Stats,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OutputChange {
    #[serde(skip)]
    pub name: String,
    /// In the finest run. For an output that is constant, its size.
    pub range: f64,
    /// The largest difference at any row, from the first run to the second and from the second to the third.
    pub changes: [f64; 2],
    /// The power of the step with which the change shrinks. For a method that chooses its steps, of the mean step.
    pub order: Option<f64>,
    /// The first run's, if the changes go on shrinking as they do. `None` where they do not shrink. It is at least
    /// the first run's distance at any row from the best run that there is.
    pub error: Option<f64>,
    /// That distance between the rows too.
    #[serde(skip)]
    pub between_rows: f64,
}

impl Program<'_> {
    /// Runs at steps of h, h/2 and h/4, or at tolerances that are ten and a hundred times tighter.
    pub fn converge(&self, settings: &Settings, progress: Progress) -> Convergence {
        let mut result = Convergence::default();
        let mut runs = Vec::<Run>::new();
        let mut settings = Settings { adds_rows: false, ..settings.clone() };
        let is_fixed = settings.solver.fixed_order().is_some();
        if !is_fixed && settings.rtol < MIN_FIRST_RTOL {
            let message = format!("`rtol` is {:?}, which cannot be made a hundred times tighter", settings.rtol);
            result.diagnostics.push(Diagnostic::error(Code::Limit, message).with_hint("start from 1e-12 or more"));
            return result;
        }
        // A run that is cancelled at once has already checked the settings and chosen its stop time.
        let start = self.run(&settings, &mut |_| false);
        (result.stop, settings.stop) = (start.stop, Some(start.stop));
        if start.stop == 0.0 {
            result.diagnostics = start.diagnostics;
            return result;
        }
        result.diagnostics.extend(start.diagnostics.into_iter().filter(crate::stop_time::is_unsettled));
        // Rows at the ends of steps show the method's error, and not that of its interpolant.
        if let Some(count) = settings.step.filter(|_| is_fixed).map(|step| result.stop / step)
            && (1.0..=MAX_ROWS).contains(&count.round())
            && (count - count.round()).abs() < WHOLE_COUNT
        {
            settings.points = count.round() as usize + 1;
        }
        let rows = rows::choose(self, &settings, result.stop, TARGET_ERROR * result.stop, &mut |part| {
            progress(STAGES[0] * part)
        });
        (settings.points, settings.times) = (rows.times.len(), Some(rows.times[..].into()));
        let mut run_stage = |settings: &Settings, stage: usize| {
            self.run(settings, &mut |part| progress(STAGES[stage] + (STAGES[stage + 1] - STAGES[stage]) * part))
        };
        for level in 0..3 {
            if let Some(last) = runs.last() {
                // The first may have been refined beyond what was asked.
                settings.rtol =
                    last.stats.rtol.map_or(settings.rtol, |used| used.max(MIN_FIRST_RTOL).min(settings.rtol));
                settings = finer(settings, last);
            }
            let run = run_stage(&settings, level);
            let is_new = |new: &&Diagnostic| {
                level == 0 || new.is_error() || !result.diagnostics.iter().any(|old| old.code == new.code)
            };
            result.diagnostics.extend(Vec::from_iter(run.diagnostics.iter().filter(is_new).cloned()));
            let step = settings.step.filter(|_| is_fixed);
            let rtol = (!is_fixed).then_some(run.stats.rtol.unwrap_or(settings.rtol));
            result.levels.push(Level { step, rtol, stats: run.stats.clone() });
            if run.has_failed() || run.is_cancelled {
                return result;
            }
            runs.push(run);
        }
        if let Some(settings) = independent(&settings, &runs[2]) {
            let check = run_stage(&settings, 3);
            if check.is_cancelled {
                return result;
            }
            match check.diagnostics.iter().find(|diagnostic| diagnostic.is_error()) {
                Some(error) => result.doubts.push(format!(
                    "A check by `{}` fails: {}.",
                    settings.solver.name(),
                    error.message.plain()
                )),
                None => runs.push(check),
            }
        }
        result.doubts.extend(doubts(&runs));
        let steps = |level: usize| runs[level].stats.accepted_steps as f64;
        let refinement = if is_fixed { 2.0 } else { steps(1) / steps(0) };
        result.outputs = (0..runs[0].outputs.len()).map(|output| compare(&runs, &rows, output, refinement)).collect();
        let stray =
            result.outputs.iter().find(|output| output.is_right() && output.between_rows > TARGET_ERROR * output.range);
        result.doubts.extend(stray.map(|output| {
            let percent = rounded(100.0 * output.between_rows / output.range, 2);
            let places = if is_fixed { "steps or rows" } else { "rows" };
            format!("Between its {places}, the first run is off by {percent} % of the range of `{}`.", output.name)
        }));
        result
    }
}

impl Convergence {
    pub fn has_converged(&self) -> bool {
        self.doubts.is_empty() && !self.outputs.is_empty() && self.outputs.iter().all(OutputChange::is_right)
    }

    /// A table of the runs: each one's number, method, setting and steps.
    pub fn level_rows(&self) -> Vec<[String; 4]> {
        let level = |(level, number): (&Level, usize)| {
            let methods: Vec<&str> = level.stats.methods.iter().map(|method| method.name()).collect();
            let step = level.step.map(|step| format!("step {} s", rounded(step, 6)));
            let setting = step.or(level.rtol.map(|rtol| format!("rtol {rtol:e}"))).unwrap_or_default();
            [number.to_string(), methods.join("+"), setting, format!("{} steps", level.stats.accepted_steps)]
        };
        self.levels.iter().zip(1..).map(level).collect()
    }

    /// A table of the outputs, with its header first.
    pub fn change_rows(&self) -> Vec<[String; 6]> {
        let row = |output: &OutputChange| {
            let [first, second] = output.changes.map(|change| rounded(change, 3));
            let order = output.order.map_or("–".into(), |order| format!("{order:.2}"));
            let error = output.error.map_or("–".into(), |error| rounded(error, 2));
            [output.name.clone(), rounded(output.range, 4), first, second, order, error]
        };
        let header = ["output", "range", "1 → 2", "2 → 3", "order", "error of 1"].map(String::from);
        std::iter::once(header).chain(self.outputs.iter().map(row)).collect()
    }

    /// What the changes mean, in a sentence or two.
    pub fn verdict(&self) -> String {
        if self.has_converged() {
            return "The first run is right to 0.01 % of each output's range.".into();
        }
        let changes = (!self.outputs.iter().all(OutputChange::is_right)).then(|| self.verdict_on_changes());
        Vec::from_iter(changes.into_iter().chain(self.doubts.iter().cloned())).join(" ")
    }

    fn verdict_on_changes(&self) -> String {
        let unsettled: Vec<&String> =
            self.outputs.iter().filter(|output| output.error.is_none()).map(|output| &output.name).collect();
        if !unsettled.is_empty() {
            return format!(
                "The changes in {} do not shrink. The runs are still too coarse, or the motion is chaotic, or a jump \
                 falls on either side of a row, or the output is only rounding.",
                listed(unsettled)
            );
        }
        let Some(worst) = self.outputs.iter().max_by(|a, b| a.share().total_cmp(&b.share())) else {
            return String::new();
        };
        // Aim at half the allowed error, since the error is only an estimate.
        let gain = 0.5 * TARGET_ERROR / worst.share();
        let advice = match (self.levels[0].step, self.levels[0].rtol, worst.order) {
            (Some(step), _, Some(order)) if order > 0.5 => {
                format!(" A step of about {} s would make that 0.01 %.", rounded(step * gain.powf(order.recip()), 1))
            }
            (_, Some(rtol), _) => format!(" An `rtol` of about {} would make that 0.01 %.", rounded(rtol * gain, 1)),
            _ => String::new(),
        };
        let percent = rounded(100.0 * worst.share(), 2);
        format!("The first run is off by about {percent} % of the range of `{}`.{advice}", worst.name)
    }
}

impl OutputChange {
    /// The error as a fraction of the range.
    fn share(&self) -> f64 {
        self.error.map_or(f64::INFINITY, |error| if error == 0.0 { 0.0 } else { error / self.range })
    }

    fn is_right(&self) -> bool {
        self.share() <= TARGET_ERROR
    }
}

fn finer(mut settings: Settings, last: &Run) -> Settings {
    if settings.solver.fixed_order().is_some() {
        settings.step = settings.step.map(|step| 0.5 * step);
    } else {
        let tolerances = settings.state_atol.iter_mut().map(|pair| &mut pair.1).chain(&mut settings.atol);
        // Go through decimal text, so that a tenth of 1e-7 prints as 1e-8.
        let tenth = |value: f64| format!("{:.12e}", 0.1 * value).parse().unwrap_or(0.1 * value);
        tolerances.chain([&mut settings.rtol]).for_each(|tolerance| *tolerance = tenth(*tolerance));
        // Where a cap or an edge set the steps, a tighter tolerance alone would repeat the run.
        settings.max_step = last.stats.greatest_step.map(|step| 0.5 * step).or(settings.max_step);
        settings.max_steps = settings.max_steps.saturating_mul(2);
    }
    settings
}

/// The settings of an independent check on the finest run, if it needs one. A named method is checked by `auto`. An
/// exact solution has no tolerance to tighten, so it is checked by a numerical method.
fn independent(finest: &Settings, run: &Run) -> Option<Settings> {
    let usual = Settings::default();
    let is_stepped = !run.stats.methods.contains(&Solver::Exact);
    let solver = match finest.solver {
        Solver::Auto if is_stepped && finest.locate_events && finest.atol.is_none() && finest.state_atol.is_empty() => {
            return None;
        }
        // Radau suits both stiff and non-stiff modes, and the run may have had both.
        Solver::Auto if !is_stepped => Solver::Radau,
        _ => Solver::Auto,
    };
    Some(Settings {
        solver,
        rtol: finest.rtol.min(if is_stepped { 0.01 * usual.rtol } else { CHECK_RTOL }),
        stop: finest.stop,
        points: finest.points,
        times: finest.times.clone(),
        from: finest.from,
        parameters: finest.parameters.clone(),
        max_steps: finest.max_steps.max(usual.max_steps),
        max_events: finest.max_events.max(usual.max_events),
        ..usual
    })
}

/// Reasons for distrust that the outputs alone may not show. The last run is the most accurate.
fn doubts(runs: &[Run]) -> Vec<String> {
    let mut doubts = Vec::new();
    let first = &runs[0];
    let best = &runs[runs.len() - 1];
    let counts = Vec::from_iter(runs.iter().map(|run| run.events.len()));
    let mut firings = first.events.iter().zip(&best.events);
    if counts.iter().any(|&count| count != counts[0]) {
        let counts = Vec::from_iter(counts.iter().map(usize::to_string)).join(", ");
        doubts.push(format!("The runs differ in how many events fire: {counts}."));
    } else if let Some((actual, expected)) =
        firings.find(|(actual, expected)| (actual.time - expected.time).abs() > TARGET_ERROR * best.stop)
    {
        let [found, expected] = [actual.time, expected.time].map(|time| rounded(time, 6));
        doubts.push(format!(
            "The event `{}` fires at {found} s in the first run, and at {expected} s in the best.",
            actual.name
        ));
    }
    // These are about the model, and no finer run would mend them.
    let is_harmless = |code: Code| matches!(code, Code::InitialJump | Code::OutOfRange | Code::NoSteadyState);
    let warning = runs.iter().flat_map(|run| &run.diagnostics).find(|warning| !is_harmless(warning.code));
    doubts.extend(warning.map(|warning| format!("A run has a warning: {}.", warning.message.plain())));
    doubts
}

/// Compares one output across the runs, of which the last is the most accurate.
fn compare(runs: &[Run], rows: &Rows, output: usize, refinement: f64) -> OutputChange {
    let distance = |coarse: usize, fine: usize, counts: &dyn Fn(usize) -> bool| {
        let [coarse, fine] = [coarse, fine].map(|level| &runs[level].outputs[output].values);
        // An event may stop each run at a time of its own, so the last rows go together.
        let shared = (0..coarse.len().min(fine.len()) - 1).filter(|&row| counts(row));
        let pairs = shared.map(|row| (&coarse[row], &fine[row])).chain(coarse.last().zip(fine.last()));
        largest(pairs.map(|(coarse, fine)| coarse - fine))
    };
    let changes = [0, 1].map(|level| distance(level, level + 1, &|row| rows.is_asked[row]));
    let from_best = distance(0, runs.len() - 1, &|row| rows.is_asked[row]);
    let values = runs[runs.len() - 1].outputs[output].values.iter().copied();
    let size = largest(values.clone());
    let swing = values.clone().fold(f64::MIN, f64::max) - values.fold(f64::MAX, f64::min);
    let range = if swing > 1e3 * ROUNDING * size { swing } else { size };
    let shrinking = changes[0] / changes[1];
    let total = changes[0] + changes[1];
    let is_clear = changes.iter().all(|&change| change > ROUNDING * size);
    // The sum of a geometric series.
    let extrapolated = match shrinking {
        MIN_SHRINKING.. => Some(changes[0] / (1.0 - shrinking.recip())),
        _ => (total <= NEGLIGIBLE * range).then_some(total),
    };
    OutputChange {
        name: runs[0].outputs[output].name.clone(),
        range,
        changes,
        between_rows: distance(0, runs.len() - 1, &|_| true),
        order: (is_clear && refinement > 1.1).then(|| shrinking.ln() / refinement.ln()),
        // The best run has an error of its own, which must not be blamed on an accurate first run.
        error: extrapolated.map(|error| if from_best > NEGLIGIBLE * range { error.max(from_best) } else { error }),
    }
}
