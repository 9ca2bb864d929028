//! Mends an implicit method's states by their defect: how far their rates are from the interpolant's slope.
//!
//! The method holds the states to the tolerance. A current through a tiny resistance, or an op-amp's output, multiplies that
//! by thousands or billions. One linearly implicit Euler step on the defect puts the fast modes back at rest, and leaves the
//! slow ones as they are.

use super::Step;
use crate::machine::Machine;
use crate::numeric::lu::Lu;

#[derive(Default)]
pub struct Defect<'p> {
    states: Vec<f64>,
    ends: [Vec<f64>; 2],
    change: Vec<f64>,
    slopes: Vec<f64>,
    matrix: Vec<f64>,
    lu: Option<Lu<'p>>,
}

impl<'p> Defect<'p> {
    /// Gives the machine the time and the states.
    pub fn load(&mut self, machine: &mut Machine<'p>, step: &mut Step, time: f64) {
        self.states.resize(step.states.len(), 0.0);
        (step.interpolate)(time, &mut self.states);
        if machine.is_step_stiff {
            let is_found = self.correction(machine, step, time).is_some();
            // Far beyond the tolerance, a law may be too curved for its tangent.
            let is_near =
                self.change.iter().zip(&machine.negligible).all(|(change, least)| change.abs() <= 100.0 * least);
            if is_found && (is_near || machine.program.jacobian.is_constant) {
                self.states.iter_mut().zip(&self.change).for_each(|(state, change)| *state += change);
            }
        }
        machine.load(time, &self.states);
    }

    /// Leaves it in `change`. `None` if none is needed, or none can be found.
    fn correction(&mut self, machine: &mut Machine<'p>, step: &mut Step, time: f64) -> Option<()> {
        let (jacobian, reach) = (&machine.program.jacobian, 1e-4 * step.length);
        let times = [(time - reach).max(step.from), (time + reach).min(step.to)];
        let span = Some(times[1] - times[0]).filter(|&span| span > 1e-12 * time)?;
        self.change.resize(self.states.len(), 0.0);
        machine.load(time, &self.states);
        machine.evaluate(&machine.program.rates, &mut self.change).then_some(())?;
        for (end, time) in self.ends.iter_mut().zip(times) {
            end.clone_from(&self.states);
            (step.interpolate)(time, end);
        }
        let (moment, mut is_needed) = (0.1 * step.length, false);
        for (state, change) in self.change.iter_mut().enumerate() {
            let moved = moment * (self.ends[1][state] - self.ends[0][state]) / span;
            *change = moment * *change - moved;
            is_needed |= change.abs() > 1e-6 * moved.abs();
        }
        is_needed.then_some(())?;
        if self.slopes.is_empty() || !jacobian.is_constant {
            self.slopes.resize(jacobian.pattern.columns.len(), 0.0);
            self.matrix.resize(self.slopes.len(), 0.0);
            machine.jacobian(jacobian, &mut self.slopes);
        }
        jacobian.pattern.identity_less(moment, &self.slopes, &mut self.matrix);
        let lu = self.lu.get_or_insert_with(|| Lu::new(&jacobian.pattern));
        (lu.factor(&self.matrix) && lu.solve(&mut self.change)).then_some(())
    }
}
