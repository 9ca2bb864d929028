//! The equations of a steady state: every rate is zero, and each sample and delay equals its input.

use halfarrow_symbolic::Slot;

use crate::instance::ModelInstance;
use crate::instance::switching::time_resolution;
use crate::motion::{growing_modes, output_only_integrals};
use crate::numeric::{SparsityPattern, spectrum};
use crate::program::Program;
use crate::program::jacobian::Jacobian;
use crate::program::routine::Routine;
use crate::solver::tolerance::find_roundings;

/// The first step of a model in which nothing sets a time. Steps grow fast, so any short one serves.
const DEFAULT_SHORT_TIME: f64 = 1e-6;

/// A point has the states, then the samples, then the delays.
pub struct Equations<'p> {
    pub program: &'p Program<'p>,
    pub pattern: &'p SparsityPattern,
    /// For each row: whether it feeds nothing back, and so need not come to rest.
    pub is_output_only: Vec<bool>,
    routine: &'p Routine,
    jacobian: &'p Jacobian,
    slots: Vec<Slot>,
}

impl<'p> Equations<'p> {
    pub fn new(program: &'p Program<'p>) -> Self {
        let with_memories = program.discrete.steady_equations.as_ref();
        let (routine, jacobian) = with_memories.map_or((&program.rates, &program.jacobian), |pair| (&pair.0, &pair.1));
        let states = program.system.states().iter().filter_map(|state| program.compiler.find(state.symbol.expr()));
        let samples = program.discrete.samples.iter().flat_map(|group| group.update.targets.clone());
        let slots = states.chain(samples).chain(program.delays.slots.iter().map(|slots| slots[0])).collect();
        let pattern = &jacobian.pattern;
        Self { program, pattern, is_output_only: output_only_integrals(program, pattern), routine, jacobian, slots }
    }

    /// The rows that must come to rest.
    pub fn active(&self) -> impl Iterator<Item = usize> {
        (0..self.slots.len()).filter(|&row| !self.is_output_only[row])
    }

    pub fn read(&self, instance: &ModelInstance) -> Vec<f64> {
        self.slots.iter().map(|&slot| instance.get(slot)).collect()
    }

    /// Loads a point, with every switch on the piece that its guard gives there.
    pub fn rates(&self, instance: &mut ModelInstance, point: &[f64]) -> Vec<f64> {
        self.slots.iter().zip(point).for_each(|(&slot, &value)| instance.set(slot, value));
        instance.solve_algebraic();
        instance.update_switches(-time_resolution(0.0));
        // An undefined rate of an integral that feeds nothing back must not stop the others from reaching equilibrium.
        let rates = instance.values(self.routine).into_iter().zip(&self.is_output_only);
        rates.map(|(rate, &is_output_only)| if is_output_only && !rate.is_finite() { 0.0 } else { rate }).collect()
    }

    /// At the loaded point.
    pub fn slopes(&self, instance: &mut ModelInstance) -> Vec<f64> {
        let mut slopes = vec![0.0; self.pattern.columns.len()];
        instance.jacobian(self.jacobian, &mut slopes);
        slopes
    }

    /// For each row, the rounding in its rate at the loaded point.
    pub fn roundings(&self, instance: &mut ModelInstance) -> Vec<f64> {
        let mut roundings = vec![0.0; self.slots.len()];
        find_roundings(instance, self.routine, &mut roundings);
        roundings
    }

    /// A time that is short beside the fastest mode.
    pub fn short_time(&self, slopes: &[f64]) -> f64 {
        Some(0.1 / spectrum::spectral_radius(self.pattern, slopes))
            .filter(|length| length.is_finite())
            .unwrap_or(DEFAULT_SHORT_TIME)
    }

    /// Half the length at which an implicit Euler step would begin to make a growing mode decay.
    pub fn longest_growing_step(&self, slopes: &[f64]) -> f64 {
        growing_modes(self.pattern, slopes).map(|mode| 0.5 * mode.re / mode.norm_sqr()).fold(f64::INFINITY, f64::min)
    }
}
