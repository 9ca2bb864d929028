//! The Jacobian's values.

use super::ModelInstance;
use crate::program::jacobian::{Jacobian, Partial, WithRespectTo};

impl ModelInstance<'_> {
    /// Writes the Jacobian at the loaded point. An entry that is not finite, such as the slope of a square root at
    /// zero, is set to zero.
    pub fn jacobian(&mut self, jacobian: &Jacobian, values: &mut [f64]) {
        if std::mem::take(&mut self.follows_guards) {
            self.with_consistent_switches(self.time(), |instance| instance.jacobian(jacobian, values));
            self.follows_guards = true;
            return;
        }
        self.stats.jacobians += 1;
        self.run(&jacobian.routine);
        self.gradient.resize(jacobian.column_count, 0.0);
        self.sensitivities.resize(jacobian.loops.len(), vec![]);
        for (index, each) in jacobian.loops.iter().enumerate() {
            let count = each.rows.len();
            let mut matrix = std::mem::take(&mut self.sensitivities[index]);
            matrix.resize(count * each.columns.len(), 0.0);
            for (row, partials) in each.rows.iter().enumerate() {
                self.accumulate(jacobian, partials);
                for (place, &column) in each.columns.iter().enumerate() {
                    matrix[place * count + row] = -std::mem::take(&mut self.gradient[column]);
                }
            }
            self.linearise_block(each.block);
            for column in matrix.chunks_mut(count) {
                if !self.loop_solvers[each.block].newton.lu.solve(column) {
                    column.fill(0.0);
                }
            }
            self.sensitivities[index] = matrix;
        }
        for (row, partials) in jacobian.rows.iter().enumerate() {
            self.accumulate(jacobian, partials);
            for (place, column) in jacobian.pattern.row(row) {
                let value = std::mem::take(&mut self.gradient[column]);
                values[place] = if value.is_finite() { value } else { 0.0 };
            }
        }
    }

    /// The Jacobian of the rates by the states, with the algebraic variables eliminated at their present values.
    pub fn state_jacobian(&mut self, values: &mut [f64]) {
        let program = self.program;
        let was_given = self.get(self.program.is_given);
        self.skips_loops = was_given != 0.0;
        self.set(program.is_given, 0.0);
        self.jacobian(&program.jacobian, values);
        self.set(program.is_given, was_given);
        self.skips_loops = false;
    }

    fn accumulate(&mut self, jacobian: &Jacobian, partials: &[Partial]) {
        for partial in partials {
            let value = self.get(partial.slot);
            match partial.by {
                WithRespectTo::Column(column) => self.gradient[column] += value,
                WithRespectTo::Unknown { of_loop, index } => {
                    let each = &jacobian.loops[of_loop];
                    for (place, &column) in each.columns.iter().enumerate() {
                        self.gradient[column] += value * self.sensitivities[of_loop][place * each.rows.len() + index];
                    }
                }
            }
        }
    }
}
