//! Makes sure that a run is right, by comparing it with one at a hundred times its tolerance.
//!
//! Error control bounds what each step adds. Only a second run shows what the model makes of that: over ten thousand
//! cycles, past an unstable point, or in chaos. Where the two differ, the run is made again more finely.

use halfarrow_core::diagnostic::{Code, Diagnostic, listed};

use super::record::FLAT_HINT;
use super::start::{Start, Trial};
use crate::machine::Machine;
use crate::machine::errors::ROUNDING;
use crate::numeric::at_time;
use crate::program::Program;
use crate::solver::{Detail, Integrator};
use crate::{Progress, Run, Settings, Solver};

/// The factor between the tolerances of two runs that are compared, and the finest of them.
const REFINEMENT: f64 = 100.0;
const FINEST: f64 = 0.9e-13;
/// The part of its range to which each variable must be right, and the same in a piecewise-linear model.
const PROMISED: [f64; 2] = [1e-4, 1e-6];
/// The finer run is at least this many times nearer the truth than the coarser, with a wide margin.
const GAIN: f64 = 10.0;
const CHECKPOINTS: usize = 32;
/// The states are kept at no more rows than make this many numbers.
const MOST_ROW_READINGS: usize = 1_000_000;
/// The part of the work that the first run is taken to be.
const FIRST_SHARE: f64 = 0.7;

/// The variables and the functions' arguments at fixed times, and the states at the rows, since a row may fall within
/// a brief front. None of this depends on the outputs.
#[derive(Clone, Default)]
pub struct Checkpoints {
    stop: f64,
    /// How many of the times have gone by. Those in exact steps, which every run has alike, are not read.
    passed: usize,
    times: Vec<f64>,
    /// By time and then quantity: a value, and the change in it that would matter.
    readings: Vec<[f64; 2]>,
    /// The number of even intervals between the rows, and how many of them lie between two that are read.
    intervals: usize,
    stride: usize,
    next_row: usize,
    /// Each row that was read, with the count of switchings before it, and the states row after row.
    rows: Vec<(f64, usize)>,
    row_states: Vec<f64>,
    /// By variable, the sum of every step's rounding.
    noise: Vec<f64>,
    /// By variable: its range, or what its tolerance rested on if that is more.
    scales: Vec<f64>,
}

/// Where two runs first differ.
struct Difference {
    time: f64,
    /// The algebraic loop whose unknowns differ, if nothing else does.
    block: Option<usize>,
}

impl Program<'_> {
    pub fn run(&self, settings: &Settings, progress: Progress) -> Run {
        let start = match Start::new(self, settings) {
            Ok(start) => start,
            Err(diagnostics) => return Run { diagnostics, ..Run::default() },
        };
        let is_default = settings.solver == Solver::Auto && settings.locate_events && settings.rtol <= Settings::RTOL;
        let is_checked = settings.is_checked && is_default && settings.atol.is_none() && settings.state_atol.is_empty();
        let mut settings = Settings { stop: Some(start.stop), is_checked, ..settings.clone() };
        let share = if is_checked && self.linear.is_none() { FIRST_SHARE } else { 1.0 };
        let mut trial = start.run(&settings, &mut |done| progress(share * done));
        let progress = &mut |done: f64| progress(share + (1.0 - share) * done);
        if trial.checkpoints.is_some() && trial.is_sound() {
            trial = verify(&start, &mut settings, trial, progress);
        }
        if let Some(times) = trial.rows.take().filter(|_| trial.is_sound()) {
            let detailed = Settings { points: times.len(), times: Some(times.into()), is_checked: false, ..settings };
            let Run { diagnostics, stats, .. } = trial.run;
            let run = start.run(&detailed, progress).run;
            return if run.has_failed() { run } else { Run { diagnostics, stats, ..run } };
        }
        trial.run
    }
}

/// Gives the first run that a coarser one bears out, and leaves its tolerance in the settings.
fn verify(start: &Start, settings: &mut Settings, mut fine: Trial, progress: Progress) -> Trial {
    let program = start.machine.program;
    let plain = Settings {
        points: 1,
        times: None,
        record_bonds: false,
        record_course: false,
        audit: false,
        adds_rows: false,
        ..settings.clone()
    };
    let mut coarse = start.run(&Settings { rtol: REFINEMENT * settings.rtol, ..plain }, progress);
    let (mut earlier, mut checking_steps) = (None, 0);
    loop {
        checking_steps += coarse.run.stats.accepted_steps;
        (fine.run.stats.checking_steps, fine.run.stats.rtol) = (checking_steps, Some(settings.rtol));
        fine.run.is_cancelled = coarse.run.is_cancelled;
        let difference = match coarse.checkpoints.as_ref().zip(fine.checkpoints.as_ref()) {
            _ if fine.run.is_cancelled => None,
            Some((rough, exact)) if coarse.is_sound() => exact.compare(rough, program),
            _ => Some(Difference { time: 0.0, block: None }),
        };
        let Some(difference) = difference else { return fine };
        // In chaos each refinement buys the same time again, where an error that only adds up buys a multiple.
        let refinements = ((settings.rtol / FINEST).ln() / REFINEMENT.ln()).floor() as i32;
        let reach = earlier
            .replace(difference.time)
            .map(|earlier| difference.time * (difference.time / earlier).powi(refinements));
        if refinements < 1 || reach.is_some_and(|reach| reach < 0.5 * start.stop) {
            fine.run.diagnostics.push(difference.diagnostic(program));
            return fine;
        }
        settings.rtol /= REFINEMENT;
        let finer = start.run(settings, progress);
        if !finer.is_sound() {
            return finer;
        }
        coarse = std::mem::replace(&mut fine, finer);
    }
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

/// No tolerance finds this, since every run has lost the motion that should grow.
pub fn unstable_rest(time: f64) -> Diagnostic {
    let message =
        format!("the model has settled to within rounding, and from about {} that rest is unstable", at_time(time));
    let hint = "the run stays there, where the model would move away. Add a small disturbance, such as `1e-9*sin(t)`";
    Diagnostic::warning(Code::Approximate, message).with_hint(hint)
}

impl Checkpoints {
    pub fn new(program: &Program, stop: f64, points: usize) -> Self {
        let intervals = points.saturating_sub(1);
        let stride = (intervals * program.system.order).div_ceil(MOST_ROW_READINGS).max(1);
        // The last row is always among those that are read.
        let next_row = intervals % stride + stride;
        Self { stop, intervals, stride, next_row, noise: vec![0.0; program.variable_count()], ..Self::default() }
    }

    #[inline]
    pub fn record<'p>(&mut self, machine: &mut Machine<'p>, integrator: &mut Integrator<'p>, reach: f64) {
        /// Its multiples fall on no edge and keep to no period.
        const GOLDEN: f64 = 0.618_033_988_749_895;
        for (variable, sum) in self.noise.iter_mut().enumerate() {
            *sum += integrator.tolerances.noise[variable] + ROUNDING * integrator.tolerances.peak(variable);
        }
        while self.passed < CHECKPOINTS {
            let count = self.passed as f64;
            let time = self.stop * (count + ((count + 1.0) * GOLDEN).fract()) / CHECKPOINTS as f64;
            if time >= integrator.step.time(reach) {
                break;
            }
            self.passed += 1;
            if !integrator.is_exact() {
                integrator.load(machine, integrator.step.along(time), Detail::Quick);
                self.read(machine, integrator);
            }
        }
        while self.next_row <= self.intervals && !integrator.is_exact() {
            let time = self.stop * (self.next_row as f64 / self.intervals as f64);
            if time > integrator.step.time(reach) {
                break;
            }
            self.next_row += self.stride;
            if time >= integrator.step.from {
                integrator.load(machine, integrator.step.along(time), Detail::Quick);
                self.rows.push((time, machine.stats.discontinuities));
                self.row_states.extend(machine.states());
            }
        }
    }

    /// The machine holds the end of the run.
    pub fn finish<'p>(&mut self, machine: &mut Machine<'p>, integrator: &Integrator<'p>) {
        // An event that ends the run may set the states anew, and one at the stop time may fall on either side of it.
        if machine.time() < self.stop {
            self.read(machine, integrator);
        }
        self.scales = (0..self.noise.len()).map(|variable| integrator.tolerances.swing(variable)).collect();
    }

    fn read<'p>(&mut self, machine: &mut Machine<'p>, integrator: &Integrator<'p>) {
        let program = machine.program;
        self.times.push(machine.time());
        let unknowns = program.dae.iter().flat_map(|dae| &dae.slots[..dae.blocks.len()]).map(|&slot| machine.get(slot));
        self.readings.extend(machine.states().iter().copied().chain(unknowns).map(|value| [value, 0.0]));
        integrator.note_uncertainty(machine);
        machine.run_with_uncertainty(&program.arguments);
        for (&argument, shape) in program.arguments.results.iter().zip(&program.shapes) {
            let value = machine.get(argument);
            self.readings.push([value, shape.scale(value, value, f64::NAN) + machine.error(argument) / PROMISED[1]]);
        }
    }

    fn compare(&self, coarse: &Self, program: &Program) -> Option<Difference> {
        let (order, blocks) = (program.system.order, program.dae.as_ref().map_or(&[][..], |dae| &dae.blocks));
        let (width, allowed) =
            (order + blocks.len() + program.shapes.len(), GAIN * PROMISED[usize::from(program.is_piecewise_linear)]);
        let mut in_loop = None;
        for (point, &time) in self.times.iter().enumerate() {
            // The last may be where an event ended each run.
            if coarse.times.get(point).is_none_or(|other| (other - time).abs() > allowed * time) {
                return Some(Difference { time, block: None });
            }
            let differs = |&at: &usize| {
                let [[value, size], [other, _]] = [self, coarse].map(|run| run.readings[point * width + at]);
                let limit = if at < order + blocks.len() {
                    allowed * self.scales[at] + self.noise[at] + coarse.noise[at]
                } else {
                    allowed * size
                };
                (value - other).abs() > limit
            };
            match (0..width).find(differs) {
                Some(at) if (order..order + blocks.len()).contains(&at) => {
                    in_loop = in_loop.or(Some(Difference { time, block: Some(blocks[at - order]) }));
                }
                Some(_) => return Some(Difference { time: in_loop.map_or(time, |first| first.time), block: None }),
                None => {}
            }
        }
        in_loop.or_else(|| self.compare_rows(coarse, order, allowed))
    }

    fn compare_rows(&self, coarse: &Self, order: usize, allowed: f64) -> Option<Difference> {
        let differs = |row: usize, state: usize| {
            let [value, other] = [self, coarse].map(|run| run.row_states[row * order + state]);
            (value - other).abs() > allowed * self.scales[state] + self.noise[state] + coarse.noise[state]
        };
        // A row on a switching point may have it behind in one run and ahead in the other.
        let mut alike = self.rows.iter().zip(&coarse.rows).enumerate().filter(|(_, (own, other))| own == other);
        let (_, (&(time, _), _)) = alike.find(|&(row, _)| (0..order).any(|state| differs(row, state)))?;
        Some(Difference { time, block: None })
    }
}
