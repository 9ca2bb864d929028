//! Solving implicit blocks, and integrating the laws whose energy has no closed form.

use halfarrow_symbolic::Function;

use super::ModelInstance;
use crate::numeric::newton::{Equations, Newton};
use crate::numeric::scalar::{self, Point};
use crate::numeric::{are_finite, kronrod, pseudorandom_weight};
use crate::program::routine::CompiledLoop;

/// A residual of this fraction of its terms counts as zero: Newton's method and rounding leave as much.
const SATISFIED: f64 = 1e-11;

#[derive(Clone)]
pub struct LoopSolver<'a> {
    pub newton: Newton<'a>,
    /// The last solution, from which the next search starts.
    last: Vec<f64>,
    unknowns: Vec<f64>,
}

impl<'a> LoopSolver<'a> {
    pub fn new(block: &'a CompiledLoop) -> Self {
        let unknown = vec![f64::NAN; block.unknowns.len()];
        Self { newton: Newton::new(&block.pattern), last: unknown.clone(), unknowns: unknown }
    }
}

#[derive(Clone, Copy, Default)]
pub struct RunningIntegral {
    lower: Option<f64>,
    upper: f64,
    value: f64,
}

struct LoopEquations<'a> {
    block: &'a CompiledLoop,
    memory: &'a mut [f64],
}

impl ModelInstance<'_> {
    /// With no solution, the unknowns are NaN.
    pub(super) fn solve_block(&mut self, index: usize) {
        let block = &self.program.blocks[index];
        let LoopSolver { newton, last, unknowns } = &mut self.loop_solvers[index];
        let mut equations = LoopEquations { block, memory: &mut self.memory };
        let is_solved = if block.is_linear {
            newton.solve_linear(&mut equations, unknowns)
        } else {
            for (at, unknown) in unknowns.iter_mut().enumerate() {
                let [present, guess] =
                    [block.unknowns[at], block.guesses[at]].map(|slot| equations.memory[slot.index()]);
                *unknown = [present, last[at], guess].into_iter().find(|x| x.is_finite()).unwrap_or(0.0);
            }
            match unknowns.len() {
                _ if self.keeps_valid_unknowns && equations.is_satisfied(unknowns) => true,
                1 => equations.solve_one(0, 0, unknowns),
                _ => {
                    newton.solve(&mut equations, unknowns)
                        || equations.solve_lifted(newton, unknowns)
                        || equations.solve_from_scattered_starts(newton, unknowns)
                }
            }
        };
        if is_solved {
            last.copy_from_slice(unknowns);
        } else {
            unknowns.fill(f64::NAN);
            self.unsolved.get_or_insert(index);
        }
        equations.write(unknowns);
    }

    /// Factors the Jacobian of a block that has just been solved.
    pub(super) fn linearise_block(&mut self, index: usize) {
        let LoopSolver { newton, unknowns, .. } = &mut self.loop_solvers[index];
        let block = &self.program.blocks[index];
        unknowns.iter_mut().zip(&block.unknowns).for_each(|(unknown, slot)| *unknown = self.memory[slot.index()]);
        newton.linearise(&mut LoopEquations { block, memory: &mut self.memory }, unknowns);
    }

    pub(super) fn integrate_quadrature(&mut self, index: usize) {
        let quadrature = &self.program.quadratures[index];
        let so_far = self.quadratures[index];
        self.run(&quadrature.upper);
        let upper = self.get(quadrature.upper.results[0]);
        let unsolved = self.unsolved;
        let mut integrand = |at: f64| {
            self.set(quadrature.variable, at);
            self.run(&quadrature.integrand);
            self.get(quadrature.integrand.results[0])
        };
        let lower = so_far.lower.unwrap_or_else(|| if integrand(0.0).is_finite() { 0.0 } else { upper });
        let (from, known) =
            if quadrature.is_fixed && so_far.lower.is_some() { (so_far.upper, so_far.value) } else { (lower, 0.0) };
        let value = if upper == from { known } else { known + kronrod::integrate(&mut integrand, from, upper, known) };
        if value.is_finite() {
            self.quadratures[index] = RunningIntegral { lower: Some(lower), upper, value };
            self.unsolved = unsolved;
        }
        self.set(quadrature.result, value);
    }
}

impl LoopEquations<'_> {
    fn write(&mut self, unknowns: &[f64]) {
        self.block.unknowns.iter().zip(unknowns).for_each(|(slot, &value)| self.memory[slot.index()] = value);
    }

    fn residual(&self, row: usize) -> (f64, f64) {
        let size = self.block.terms[row].iter().map(|term| self.memory[term.index()].abs()).sum();
        (self.memory[self.block.residuals[row].index()], size)
    }

    fn is_satisfied(&mut self, unknowns: &[f64]) -> bool {
        self.write(unknowns);
        self.block.tape.run(self.memory);
        (0..unknowns.len())
            .map(|row| self.residual(row))
            .all(|(residual, size)| residual.abs() <= SATISFIED * size && size.is_finite())
    }

    /// Solves one equation for one unknown, with the others held.
    fn solve_one(&mut self, row: usize, column: usize, unknowns: &mut [f64]) -> bool {
        let block = self.block;
        let place = self.block.pattern.place(row, column);
        self.write(unknowns);
        let mut equation = |at: f64| {
            self.memory[block.unknowns[column].index()] = at;
            block.tape.run(self.memory);
            let (residual, size) = self.residual(row);
            Point { at, residual, slope: place.map_or(0.0, |place| self.memory[block.slopes[place].index()]), size }
        };
        scalar::solve(&mut equation, unknowns[column]).map(|root| unknowns[column] = root).is_some()
    }

    /// An exponential overflows at a poor guess, and Newton's method then lowers its argument by only 1 in each
    /// iteration. So this makes the arguments unknowns too, starts them at zero, and lets each rise by only the
    /// logarithm of its step, like junction limiting in SPICE.
    fn solve_lifted(&mut self, newton: &mut Newton, unknowns: &mut [f64]) -> bool {
        const MAX_ITERATIONS: usize = 300;
        /// After this many iterations the steps are halved, since full ones oscillate across a square root.
        const UNDAMPED: usize = 40;
        /// An argument may change by this much in one iteration without being limited.
        const UNLIMITED_CHANGE: f64 = 1.0;
        /// The iteration has converged when the arguments' relative changes are this small.
        const CONVERGED_CHANGE: f64 = 1e-9;
        let Some((block, functions)) = self.block.lifted.as_deref() else { return false };
        let count = unknowns.len();
        let mut lifted = Newton::new(&block.pattern);
        let mut point = vec![0.0; block.unknowns.len()];
        point.iter_mut().zip(&self.block.guesses).for_each(|(value, guess)| *value = self.memory[guess.index()]);
        for iteration in 0..MAX_ITERATIONS {
            let Some(steps) = lifted.step(&mut LoopEquations { block, memory: self.memory }, &point) else {
                // The Jacobian is singular because some law is flat at exactly this point, so move off it.
                (0..).zip(&mut point).for_each(|(at, value)| *value = 0.5 * *value + 1e-6 * pseudorandom_weight(at, 1));
                continue;
            };
            let damping = if iteration < UNDAMPED { 1.0 } else { 0.5 };
            point[..count].iter_mut().zip(steps).for_each(|(value, step)| *value -= damping * step);
            let mut is_settled = iteration > 0;
            for ((old, step), &function) in point[count..].iter_mut().zip(&steps[count..]).zip(functions) {
                let new = *old - damping * step;
                let limited = |old: f64, new: f64| old.max(0.0) + (new - old.max(0.0)).ln_1p();
                is_settled &= step.abs() <= CONVERGED_CHANGE * old.abs().max(1.0);
                *old = match function {
                    Function::Exp if new > old.max(0.0) + UNLIMITED_CHANGE => limited(*old, new),
                    Function::Exp => new,
                    _ if *old * new < 0.0 && old.abs() > UNLIMITED_CHANGE => 0.0,
                    _ if new.abs() > old.abs() + UNLIMITED_CHANGE => limited(old.abs(), new.abs()).copysign(new),
                    _ => new,
                };
            }
            if is_settled || iteration % UNDAMPED == UNDAMPED - 1 {
                unknowns.copy_from_slice(&point[..count]);
                if newton.solve(self, unknowns) {
                    return true;
                }
            }
        }
        false
    }

    /// Newton's method cannot leave a point where a law has a zero or infinite slope, as an orifice has at zero flow.
    /// So this restarts it from scattered points of several magnitudes: first as they are, and then after Gauss–Seidel
    /// sweeps.
    fn solve_from_scattered_starts(&mut self, newton: &mut Newton, unknowns: &mut [f64]) -> bool {
        const MAX_FOR_SWEEPS: usize = 50;
        for (size, sweeps) in
            [0, 3].into_iter().flat_map(|sweeps| [0.0, 1e-3, 1.0, -1e-3, 1e-8, 1e4].map(|x| (x, sweeps)))
        {
            for (index, unknown) in unknowns.iter_mut().enumerate() {
                *unknown =
                    self.memory[self.block.guesses[index].index()] + size * (0.3 + (index as f64 * 0.618).fract());
            }
            if unknowns.len() <= MAX_FOR_SWEEPS {
                let count = unknowns.len();
                (0..sweeps * count).for_each(|turn| _ = self.solve_one(turn % count, turn % count, unknowns));
            }
            if are_finite(unknowns) && newton.solve(self, unknowns) {
                return true;
            }
        }
        false
    }
}

impl Equations for LoopEquations<'_> {
    fn evaluate(&mut self, unknowns: &[f64], residuals: &mut [f64], sizes: &mut [f64]) {
        self.write(unknowns);
        self.block.tape.run(self.memory);
        for row in 0..unknowns.len() {
            (residuals[row], sizes[row]) = self.residual(row);
        }
    }

    fn slopes(&mut self, values: &mut [f64]) {
        values.iter_mut().zip(&self.block.slopes).for_each(|(value, slot)| *value = self.memory[slot.index()]);
    }
}
