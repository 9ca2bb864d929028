//! Samples of a run, kept so that it can be compared with another run.

use crate::instance::ModelInstance;
use crate::instance::errors::ROUNDING;
use crate::modes::ModeSelector;
use crate::program::Program;
use crate::solver::{Integrator, Interpolant};

/// The global error allowed in each variable, as a fraction of its range.
const TARGET_ERROR: f64 = 1e-4;
/// The same for a piecewise-linear model.
pub const LINEAR_TARGET_ERROR: f64 = 1e-6;
const CHECKPOINTS: usize = 32;
/// The most numbers kept for the states at the rows. Beyond that, rows are skipped evenly.
const MAX_ROW_READINGS: usize = 2_000_000;

/// The variables and the functions' arguments at fixed times, and the states at the rows, since a row may fall within
/// a brief front. None of this depends on the outputs.
#[derive(Clone, Default)]
pub struct Checkpoints {
    stop: f64,
    /// How many of the times have gone by.
    passed: usize,
    times: Vec<f64>,
    /// Indexed by time and then quantity: a value, and the change in it that would matter.
    readings: Vec<[f64; 2]>,
    /// The rows that are still to be read, the next one last.
    pending_rows: Vec<f64>,
    /// Each row that was read, with the count of jumps before it, and the states row after row.
    rows: Vec<(f64, usize)>,
    row_states: Vec<f64>,
    /// For each variable, the sum of every step's rounding.
    noise: Vec<f64>,
    /// For each variable, its range, or the floor of its tolerance if that is more.
    scales: Vec<f64>,
    /// For each of the model's states, the highest floor of its tolerance in any mode.
    floors: Vec<f64>,
}

/// Where two runs first differ.
pub struct Difference {
    pub time: f64,
    /// The algebraic loop whose unknowns differ, if nothing else does.
    pub block: Option<usize>,
}

impl Checkpoints {
    pub fn new(program: &Program, stop: f64, rows: &[f64]) -> Self {
        let stride = (rows.len() * program.system.order).div_ceil(MAX_ROW_READINGS).max(1);
        let pending_rows = rows.iter().copied().rev().step_by(stride).collect();
        let zeros = vec![0.0; program.variable_count()];
        Self { stop, pending_rows, noise: zeros.clone(), floors: zeros, ..Self::default() }
    }

    /// With ideal switches, `numbers` has the index of each of the mode's states among the model's. Only those are then
    /// compared.
    #[inline]
    pub fn record<'p>(
        &mut self,
        instance: &mut ModelInstance<'p>,
        integrator: &mut Integrator<'p>,
        (end_theta, jumps): (f64, usize),
        numbers: Option<&[usize]>,
    ) {
        /// The golden ratio, whose multiples coincide with no edge and no period.
        const GOLDEN: f64 = 0.618_033_988_749_895;
        let noise =
            |variable: usize| integrator.tolerances.noise[variable] + ROUNDING * integrator.tolerances.peak(variable);
        match numbers {
            None => self.noise.iter_mut().enumerate().for_each(|(variable, sum)| *sum += noise(variable)),
            Some(numbers) => {
                for (state, number) in shared_states(instance, numbers) {
                    self.noise[number] += noise(state);
                    self.floors[number] = self.floors[number].max(integrator.tolerances.swing(state));
                }
            }
        }
        while self.passed < CHECKPOINTS {
            let count = self.passed as f64;
            let time = self.stop * (count + ((count + 1.0) * GOLDEN).fract()) / CHECKPOINTS as f64;
            if time >= integrator.step.time(end_theta) {
                break;
            }
            self.passed += 1;
            if !integrator.is_exact() || instance.program.has_state_events() {
                integrator.load(instance, integrator.step.theta(time), Interpolant::Plain);
                self.read(instance, integrator, numbers);
            }
        }
        while let Some(time) = self.pending_rows.pop_if(|time| *time <= integrator.step.time(end_theta)) {
            if !integrator.is_exact() {
                integrator.load(instance, integrator.step.theta(time), Interpolant::Plain);
                self.rows.push((time, jumps));
                match numbers {
                    None => self.row_states.extend(instance.states()),
                    Some(numbers) => self.row_states.extend(model_states(instance, numbers)),
                }
            }
        }
    }

    /// On entry the instance holds the end of the run.
    pub fn finish<'p>(
        &mut self,
        instance: &mut ModelInstance<'p>,
        integrator: &Integrator<'p>,
        selector: Option<&mut ModeSelector>,
    ) {
        // An event that ends the run may set the states anew, and one at the stop time may fall on either side of it.
        if instance.time() < self.stop {
            self.read(instance, integrator, selector.as_ref().map(|selector| selector.numbers()));
        }
        self.scales = match selector {
            None => (0..self.noise.len()).map(|variable| integrator.tolerances.swing(variable)).collect(),
            Some(selector) => {
                let swings = selector.entries().iter().map(|entry| entry.range[1] - entry.range[0]);
                self.floors.iter().zip(swings).map(|(floor, swing)| floor.max(swing)).collect()
            }
        };
    }

    fn read<'p>(&mut self, instance: &mut ModelInstance<'p>, integrator: &Integrator<'p>, numbers: Option<&[usize]>) {
        let program = instance.program;
        self.times.push(instance.time());
        if let Some(numbers) = numbers {
            return self.readings.extend(model_states(instance, numbers).into_iter().map(|value| [value, 0.0]));
        }
        let unknowns =
            program.dae.iter().flat_map(|dae| &dae.slots[..dae.blocks.len()]).map(|&slot| instance.get(slot));
        self.readings.extend(instance.states().iter().copied().chain(unknowns).map(|value| [value, 0.0]));
        integrator.note_uncertainty(instance);
        instance.run_with_uncertainty(&program.arguments);
        for (&argument, shape) in program.arguments.results.iter().zip(&program.shapes) {
            let value = instance.get(argument);
            self.readings
                .push([value, shape.scale(value, value, f64::NAN) + instance.error(argument) / LINEAR_TARGET_ERROR]);
        }
    }

    /// The first difference from a coarser run, assuming that this run is `gain` times more accurate.
    pub fn compare(&self, coarse: &Self, program: &Program, gain: f64) -> Option<Difference> {
        let order = program.system.order;
        let has_modes = program.system.has_switches;
        let blocks = program.dae.as_ref().filter(|_| !has_modes).map_or(&[][..], |dae| &dae.blocks);
        let width = order + blocks.len() + if has_modes { 0 } else { program.shapes.len() };
        let allowed = gain * target_error(program);
        let mut in_loop = None;
        for (point, &time) in self.times.iter().enumerate() {
            // The last time may be that at which an event ended each run.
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
        // A row that falls on a jump may come after it in one run and before it in the other, so such rows are skipped.
        let mut alike = self.rows.iter().zip(&coarse.rows).enumerate().filter(|(_, (fine, other))| fine == other);
        let (_, (&(time, _), _)) = alike.find(|&(row, _)| (0..order).any(|state| differs(row, state)))?;
        Some(Difference { time, block: None })
    }
}

/// Each state of a mode that is one of the model's too, with its index there.
fn shared_states<'a>(instance: &ModelInstance, numbers: &'a [usize]) -> impl Iterator<Item = (usize, usize)> + use<'a> {
    let order = instance.model.system.order;
    numbers[..instance.states().len()].iter().copied().enumerate().filter(move |pair| pair.1 < order)
}

/// NaN for those that are dependent in this mode, which no comparison finds different.
fn model_states(instance: &ModelInstance, numbers: &[usize]) -> Vec<f64> {
    let mut states = vec![f64::NAN; instance.model.system.order];
    shared_states(instance, numbers).for_each(|(state, number)| states[number] = instance.states()[state]);
    states
}

/// The global error allowed in this program's variables, as a fraction of each one's range.
pub fn target_error(program: &Program) -> f64 {
    if program.is_piecewise_linear { LINEAR_TARGET_ERROR } else { TARGET_ERROR }
}
