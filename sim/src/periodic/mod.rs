//! The periodic steady state, by shooting: Newton's method on the map of one cycle.
//!
//! The map's Jacobian is found by differences, so it includes the moves of the switching times. Its eigenvalues are the
//! cycle's Floquet multipliers. Each Newton step is damped as an implicit Euler step over a growing number of cycles,
//! which keeps whatever the motion conserves.

mod period;
mod response;

use halfarrow_model::diagnostic::{Code, Diagnostic, listed};
use halfarrow_symbolic::Slot;
use nalgebra::{Complex, DMatrix, DVector};

pub(crate) use self::period::common_period;
pub use self::response::cycle_response;
use crate::Failure;
use crate::driver::cycle::run_cycle;
use crate::instance::ModelInstance;
use crate::motion::{ModelStates, output_only_integrals};
use crate::numeric::{largest, rounded};
use crate::program::Program;
use crate::solver::Interpolant;

/// A difference is taken over this fraction of a variable's peak.
const NUDGE: f64 = 1e-6;
const MAX_ITERATIONS: usize = 200;
/// Each Jacobian takes a cycle for each variable.
const MAX_VARIABLES: usize = 400;
/// The first step is like this many cycles, and each good step lets the next be this many times longer.
const GROWTH: f64 = 10.0;
/// Beyond this many cycles, the error of the differences would move what the motion conserves.
const MAX_CYCLES: f64 = 1e8;
/// A step under this fraction of each peak is the last.
const CONVERGED: f64 = 1e-9;
/// A cycle that closes to within this fraction of each peak is as good as rounding allows.
const CLOSED: f64 = 1e-13;
/// A multiplier must be this far outside the unit circle to show that the cycle is unstable.
const UNSTABLE: f64 = 1e-5;

pub struct Cycle<'p> {
    /// It holds the values from just before the cycle starts.
    pub start: ModelInstance<'p>,
    pub period: f64,
    variables: Variables,
    /// Of the variables at the end of the cycle, by those at its start.
    jacobian: DMatrix<f64>,
}

/// What one cycle hands to the next: the states, and then the samples.
struct Variables {
    slots: Vec<Slot>,
    /// Whether each must return to its value. An angle that nothing reads need not.
    must_return: Vec<bool>,
    peaks: Vec<f64>,
}

/// `initial` has the initial values. With no `period`, it is that of the model's waveforms.
pub fn find_cycle<'p>(initial: &ModelInstance<'p>, period: Option<f64>) -> Result<Cycle<'p>, Failure> {
    let program = initial.program;
    let period = period::common_period(&mut initial.clone(), period)?;
    let mut variables = Variables::new(program)?;
    let origin = variables.read(initial);
    let mut start = initial.clone();
    let mut end = variables.run(&start, period)?;
    let mut cycles = GROWTH;
    for _ in 0..MAX_ITERATIONS {
        // The modes that a cycle ends in are those that the next starts from.
        let point = variables.read(&start);
        start = variables.with(&end, &point);
        end = variables.run(&start, period)?;
        let miss = variables.miss(&start, &end);
        let jacobian = variables.jacobian(&start, &variables.read(&end), period)?;
        loop {
            let step = variables.step(&jacobian, &miss, cycles);
            let is_last =
                variables.norm(&miss) <= CLOSED || (cycles >= MAX_CYCLES && variables.norm(&step) <= CONVERGED);
            if is_last {
                let point =
                    DVector::from_fn(
                        point.len(),
                        |row, _| if variables.must_return[row] { point[row] } else { origin[row] },
                    );
                return Ok(Cycle { start: variables.with(&start, &point), period, variables, jacobian });
            }
            let trial = variables.with(&end, &(&point + &step));
            // The step is good if the same matrix would not correct it by as much again (natural monotonicity).
            let outcome = variables.run(&trial, period).ok().filter(|reached| {
                let correction = variables.step(&jacobian, &(variables.miss(&trial, reached) - &step / cycles), cycles);
                variables.norm(&correction) <= variables.norm(&step).max(CONVERGED)
            });
            if let Some(reached) = outcome {
                (start, end, cycles) = (trial, reached, (GROWTH * cycles).min(MAX_CYCLES));
                break;
            }
            cycles /= GROWTH.sqrt();
            if cycles < 1.0 {
                start = end;
                (end, cycles) = (variables.run(&start, period)?, 1.0);
                break;
            }
        }
    }
    let miss = variables.miss(&start, &end);
    let worst =
        (0..program.system.order).filter(|&row| miss[row].abs() >= 0.1 * variables.norm(&miss) * variables.scale(row));
    let worst = Vec::from_iter(worst);
    let names =
        if worst.is_empty() { "the model".into() } else { listed(worst.iter().map(|&row| program.state_name(row))) };
    let message = format!("no cycle of {} s was found in which {names} would repeat", rounded(period, 6));
    let hint =
        "a store that is fed and never drained has none. Otherwise give initial values nearer to it, or another period";
    Err(Diagnostic::error(Code::NoSteadyState, message)
        .naming(worst.iter().filter_map(|&row| program.owner(row)))
        .with_hint(hint)
        .into())
}

impl Cycle<'_> {
    /// The largest first.
    pub fn multipliers(&self) -> Vec<Complex<f64>> {
        let count = self.variables.slots.len();
        let scaled =
            |row, column| self.jacobian[(row, column)] * self.variables.scale(column) / self.variables.scale(row);
        let found = if count == 0 { Ok(vec![]) } else { faer::Mat::from_fn(count, count, scaled).eigenvalues() };
        let mut multipliers = found.unwrap_or_default();
        multipliers.sort_by(|a, b| b.norm().total_cmp(&a.norm()).then(b.im.total_cmp(&a.im)));
        multipliers
    }

    pub fn instability(&self) -> Option<Diagnostic> {
        let growth =
            self.multipliers().first().map(|multiplier| multiplier.norm()).filter(|&size| size > 1.0 + UNSTABLE)?;
        let message =
            format!("the periodic state is unstable: a disturbance grows {} times in each cycle", rounded(growth, 6));
        let hint = "the model would not stay in it. It may have a cycle of twice the period, or none";
        Some(Diagnostic::warning(Code::NoSteadyState, message).with_hint(hint))
    }
}

impl Variables {
    fn new(program: &Program) -> Result<Self, Failure> {
        if let Some(delay) = program.system.delays.first() {
            let name = &program.graph[delay.signal].name;
            let error = Diagnostic::error(
                Code::Unsupported,
                format!("the periodic state cannot be found with the delay `{name}`"),
            );
            return Err(error.naming([name]).with_hint("make it a lag, or run the model until it repeats").into());
        }
        let states = program.system.states().iter().filter_map(|state| program.compiler.find(state.symbol.expr()));
        let samples = program.discrete.samples.iter().flat_map(|group| group.update.targets.clone());
        let slots = Vec::from_iter(states.chain(samples));
        if slots.len() > MAX_VARIABLES {
            let message = format!(
                "the periodic state is found for up to {MAX_VARIABLES} states, and the model has {}",
                slots.len()
            );
            return Err(Diagnostic::error(Code::Limit, message).into());
        }
        let pattern =
            program.discrete.steady_equations.as_ref().map_or(&program.jacobian.pattern, |pair| &pair.1.pattern);
        let is_output_only = output_only_integrals(program, pattern);
        let must_return = (0..slots.len()).map(|row| !is_output_only[row] || program.affects_switching[row]).collect();
        Ok(Self { peaks: vec![0.0; slots.len()], must_return, slots })
    }

    fn read(&self, instance: &ModelInstance) -> DVector<f64> {
        DVector::from_iterator(self.slots.len(), self.slots.iter().map(|&slot| instance.get(slot)))
    }

    fn with<'p>(&self, instance: &ModelInstance<'p>, point: &DVector<f64>) -> ModelInstance<'p> {
        let mut copy = instance.clone();
        self.slots.iter().zip(point).for_each(|(&slot, &value)| copy.set(slot, value));
        copy.update_dependents();
        copy
    }

    /// Also notes the peaks.
    fn run<'p>(&mut self, start: &ModelInstance<'p>, period: f64) -> Result<ModelInstance<'p>, Failure> {
        let mut peaks = Vec::from_iter(self.read(start).iter().map(|value| value.abs()));
        let mut states = ModelStates::default();
        let end = run_cycle(start.clone(), period, false, |instance, integrator, end_theta| {
            for part in [0.382, 1.0] {
                integrator.load(instance, part * end_theta, Interpolant::Plain);
                peaks.iter_mut().zip(states.read(instance)).for_each(|(peak, value)| *peak = peak.max(value.abs()));
            }
        })?;
        // An earlier peak is remembered in part, for a variable that ends as nothing.
        for ((old, new), last) in self.peaks.iter_mut().zip(peaks).zip(&self.slots) {
            *old = largest([0.5 * *old, new, end.instance.get(*last)]);
        }
        Ok(end.instance)
    }

    fn scale(&self, row: usize) -> f64 {
        if self.peaks[row] > 0.0 { self.peaks[row] } else { NUDGE }
    }

    fn norm(&self, change: &DVector<f64>) -> f64 {
        largest(
            change
                .iter()
                .enumerate()
                .map(|(row, change)| if change.is_finite() { change / self.scale(row) } else { f64::MAX }),
        )
    }

    fn miss(&self, start: &ModelInstance, end: &ModelInstance) -> DVector<f64> {
        let miss = self.read(end) - self.read(start);
        DVector::from_fn(miss.len(), |row, _| if self.must_return[row] { miss[row] } else { 0.0 })
    }

    /// The start with one variable moved a little, and by how much.
    fn nudged<'p>(&self, start: &ModelInstance<'p>, column: usize) -> (ModelInstance<'p>, f64) {
        let mut point = self.read(start);
        let before = point[column];
        point[column] += NUDGE * self.scale(column);
        (self.with(start, &point), point[column] - before)
    }

    fn jacobian(&self, start: &ModelInstance, end: &DVector<f64>, period: f64) -> Result<DMatrix<f64>, Failure> {
        let mut jacobian = DMatrix::zeros(end.len(), end.len());
        for column in 0..end.len() {
            let (nudged, nudge) = self.nudged(start, column);
            let reached = run_cycle(nudged, period, false, |_, _, _| ())?.instance;
            jacobian.set_column(column, &((self.read(&reached) - end) / nudge));
        }
        Ok(jacobian)
    }

    /// The change over this many cycles, by the implicit Euler method.
    fn step(&self, jacobian: &DMatrix<f64>, miss: &DVector<f64>, cycles: f64) -> DVector<f64> {
        let count = miss.len();
        let matrix = DMatrix::from_fn(count, count, |row, column| {
            let slope = if self.must_return[row] {
                jacobian[(row, column)] * self.scale(column) / self.scale(row)
            } else {
                0.0
            };
            f64::from(row == column) * (1.0 + cycles.recip()) - slope
        });
        let scaled = DVector::from_fn(count, |row, _| miss[row] / self.scale(row));
        let scaled = if count == 0 { None } else { matrix.lu().solve(&scaled) };
        DVector::from_fn(count, |row, _| scaled.as_ref().map_or(f64::NAN, |step| step[row] * self.scale(row)))
    }
}
