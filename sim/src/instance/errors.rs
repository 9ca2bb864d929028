//! Running error analysis: how far rounding, or an error in the variables, can move any result.
//!
//! Every lower limit on a tolerance comes from here, so that a sum whose terms cancel is never asked for more accuracy
//! than its terms have.

use halfarrow_symbolic::Slot;

use super::ModelInstance;
use crate::numeric::pseudorandom_weight;
use crate::program::routine::Routine;

/// The relative error of one operation, with a margin for the constants that it reads.
pub const ROUNDING: f64 = 4.0 * f64::EPSILON;

impl ModelInstance<'_> {
    /// Runs a routine at the loaded point with error bounds, taking the variables as exact but for rounding.
    pub fn run_with_rounding(&mut self, routine: &Routine) {
        self.run_with_errors(routine, ROUNDING, |_, value| ROUNDING * value.abs());
    }

    /// The same, with the errors in [`Self::uncertainty`] added to the variables.
    pub fn run_with_uncertainty(&mut self, routine: &Routine) {
        let uncertainty = std::mem::take(&mut self.uncertainty);
        self.run_with_errors(routine, ROUNDING, |variable, value| uncertainty[variable] + ROUNDING * value.abs());
        self.uncertainty = uncertainty;
    }

    /// The same, where `error` gives the error of each state and algebraic variable from its index and value.
    pub fn run_with_errors(&mut self, routine: &Routine, rounding: f64, error: impl Fn(usize, f64) -> f64) {
        let program = self.program;
        self.prepare_errors(rounding);
        let algebraic = program.dae.iter().flat_map(|dae| &dae.slots).map(|slot| slot.index());
        for (variable, place) in (program.first_integral..).take(program.system.order).chain(algebraic).enumerate() {
            self.errors[place] = error(variable, self.memory[place]);
        }
        self.carry_errors(routine, rounding);
    }

    /// The same with an error for every integral, dependent or not. The algebraic variables must be solved for.
    pub fn run_with_integral_errors(&mut self, routine: &Routine, rounding: f64, errors: &[f64]) {
        let program = self.program;
        self.prepare_errors(rounding);
        program.dae.iter().flat_map(|dae| &dae.slots).for_each(|slot| self.errors[slot.index()] = 0.0);
        self.errors[program.first_integral..][..errors.len()].copy_from_slice(errors);
        self.carry_errors(routine, rounding);
        self.errors[program.first_integral..][program.system.order..errors.len()].fill(0.0);
    }

    fn prepare_errors(&mut self, rounding: f64) {
        let program = self.program;
        if self.errors.is_empty() {
            // Constants have errors too: the coefficients of a balanced bridge are the remainder of a cancellation.
            self.errors.resize(self.memory.len(), 0.0);
            program.compiler.setup().run_with_errors(&mut self.memory, &mut self.errors, f64::EPSILON);
        }
        self.errors[program.time.index()] = rounding * self.get(program.time).abs();
    }

    fn carry_errors(&mut self, routine: &Routine, rounding: f64) {
        for &index in &routine.quadratures {
            let quadrature = &self.program.quadratures[index];
            self.integrate_quadrature(index);
            self.carry_errors(&quadrature.upper, rounding);
            let upper = quadrature.upper.results[0];
            self.set(quadrature.variable, self.get(upper));
            self.run(&quadrature.integrand);
            self.errors[quadrature.result.index()] =
                self.get(quadrature.integrand.results[0]).abs() * self.error(upper);
        }
        for (block, tape) in &routine.stages {
            if let Some(index) = block.filter(|&index| !self.is_given(index)) {
                self.solve_block(index);
                self.carry_errors_through(index, rounding);
            }
            tape.run_with_errors(&mut self.memory, &mut self.errors, rounding);
        }
    }

    /// The error bound of a value, after one of the `run_with_` methods has computed it.
    #[inline]
    pub fn error(&self, slot: Slot) -> f64 {
        self.errors[slot.index()]
    }

    /// Carries errors through an implicit block by the implicit function theorem. Two patterns of signs are tried, so
    /// that the errors cannot cancel in both.
    fn carry_errors_through(&mut self, index: usize, rounding: f64) {
        let block = &self.program.blocks[index];
        self.linearise_block(index);
        block.unknowns.iter().for_each(|unknown| self.errors[unknown.index()] = 0.0);
        block.tape.run_with_errors(&mut self.memory, &mut self.errors, rounding);
        let residuals = Vec::from_iter(block.residuals.iter().map(|&residual| self.error(residual)));
        for pattern in 0..2 {
            let mut moves =
                Vec::from_iter((0..).zip(&residuals).map(|(row, error)| pseudorandom_weight(row, pattern) * error));
            if self.loop_solvers[index].newton.lu.solve(&mut moves) {
                for (unknown, change) in block.unknowns.iter().zip(moves) {
                    self.errors[unknown.index()] = self.error(*unknown).max(change.abs());
                }
            }
        }
    }
}
