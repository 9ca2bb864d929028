//! Solving implicit blocks, and integrating the laws whose energy has no closed form.

use super::Machine;
use crate::numeric::newton::{Equations, Newton};
use crate::numeric::scalar::{self, Point};
use crate::numeric::{are_finite, kronrod};
use crate::program::routine::Block;

pub struct Solution<'a> {
    pub newton: Newton<'a>,
    /// The last solution, from which the next search starts.
    last: Vec<f64>,
    unknowns: Vec<f64>,
}

impl<'a> Solution<'a> {
    pub fn new(block: &'a Block) -> Self {
        let unknown = vec![f64::NAN; block.unknowns.len()];
        Self { newton: Newton::new(&block.pattern), last: unknown.clone(), unknowns: unknown }
    }
}

impl Clone for Solution<'_> {
    fn clone(&self) -> Self {
        Self { newton: Newton::new(self.newton.lu.pattern), last: self.last.clone(), unknowns: self.unknowns.clone() }
    }
}

#[derive(Clone, Copy, Default)]
pub struct AreaSoFar {
    lower: Option<f64>,
    upper: f64,
    value: f64,
}

struct InMemory<'a> {
    block: &'a Block,
    memory: &'a mut [f64],
}

impl Machine<'_> {
    /// With no solution, the unknowns are NaN.
    pub(super) fn solve_block(&mut self, index: usize) {
        let (block, Solution { newton, last, unknowns }) = (&self.program.blocks[index], &mut self.solutions[index]);
        let mut equations = InMemory { block, memory: &mut self.memory };
        let is_solved = if block.is_linear {
            newton.solve_linear(&mut equations, unknowns)
        } else {
            for ((unknown, &last), guess) in unknowns.iter_mut().zip(&*last).zip(&block.guesses) {
                *unknown = [last, equations.memory[guess.index()]].into_iter().find(|x| x.is_finite()).unwrap_or(0.0);
            }
            match unknowns.len() {
                1 => equations.solve_one(0, 0, unknowns),
                _ => newton.solve(&mut equations, unknowns) || equations.solve_from_cold(newton, unknowns),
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
        let Solution { newton, unknowns, .. } = &mut self.solutions[index];
        newton.linearise(&mut InMemory { block: &self.program.blocks[index], memory: &mut self.memory }, unknowns);
    }

    pub(super) fn integrate_area(&mut self, index: usize) {
        let (area, so_far) = (&self.program.areas[index], self.areas[index]);
        self.run(&area.upper);
        let (upper, unsolved) = (self.get(area.upper.results[0]), self.unsolved);
        let mut integrand = |at: f64| {
            self.set(area.variable, at);
            self.run(&area.integrand);
            self.get(area.integrand.results[0])
        };
        let lower = so_far.lower.unwrap_or_else(|| if integrand(0.0).is_finite() { 0.0 } else { upper });
        let (from, known) =
            if area.is_fixed && so_far.lower.is_some() { (so_far.upper, so_far.value) } else { (lower, 0.0) };
        let value = if upper == from { known } else { known + kronrod::integrate(&mut integrand, from, upper, known) };
        if value.is_finite() {
            self.areas[index] = AreaSoFar { lower: Some(lower), upper, value };
            self.unsolved = unsolved;
        }
        self.set(area.result, value);
    }
}

impl InMemory<'_> {
    fn write(&mut self, unknowns: &[f64]) {
        self.block.unknowns.iter().zip(unknowns).for_each(|(slot, &value)| self.memory[slot.index()] = value);
    }

    fn residual(&self, row: usize) -> (f64, f64) {
        let size = self.block.terms[row].iter().map(|term| self.memory[term.index()].abs()).sum();
        (self.memory[self.block.residuals[row].index()], size)
    }

    /// Solves one equation for one unknown, with the others held.
    fn solve_one(&mut self, row: usize, column: usize, unknowns: &mut [f64]) -> bool {
        let (block, place) = (self.block, self.block.pattern.place(row, column));
        self.write(unknowns);
        let mut equation = |at: f64| {
            self.memory[block.unknowns[column].index()] = at;
            block.tape.run(self.memory);
            let (residual, size) = self.residual(row);
            Point { at, residual, slope: place.map_or(0.0, |place| self.memory[block.slopes[place].index()]), size }
        };
        scalar::solve(&mut equation, unknowns[column]).map(|root| unknowns[column] = root).is_some()
    }

    /// Newton's method cannot leave a point where a law is flat or vertical, as an orifice's is at no flow. So this
    /// starts again from scattered points of several sizes, each first improved one equation at a time.
    fn solve_from_cold(&mut self, newton: &mut Newton, unknowns: &mut [f64]) -> bool {
        const MOST_FOR_SWEEPS: usize = 50;
        for (size, sweeps) in
            [0, 3].into_iter().flat_map(|sweeps| [0.0, 1e-3, 1.0, -1e-3, 1e-8, 1e4].map(|x| (x, sweeps)))
        {
            for (index, unknown) in unknowns.iter_mut().enumerate() {
                *unknown =
                    self.memory[self.block.guesses[index].index()] + size * (0.3 + (index as f64 * 0.618).fract());
            }
            if unknowns.len() <= MOST_FOR_SWEEPS {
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

impl Equations for InMemory<'_> {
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
