//! Gaussian elimination with scaled partial pivoting, on the sparse rows of a network's matrix.

use num_complex::Complex64;

/// Columns and their entries.
type Row = Vec<(usize, Complex64)>;

pub struct Factors {
    /// For each column in turn: the pivot's row, its reciprocal, and the rest of that row.
    pivots: Vec<(usize, Complex64, Row)>,
    /// Each takes a multiple of the second row from the first.
    eliminations: Vec<(usize, usize, Complex64)>,
}

impl Factors {
    /// `terms` are summed by row and column. `sizes` are those of the unknowns, by which rows are compared.
    pub fn new(terms: impl Iterator<Item = (usize, usize, Complex64)>, sizes: &[f64]) -> Self {
        let mut rows = vec![Row::new(); sizes.len()];
        let mut row_sizes = vec![0.0; sizes.len()];
        // The rows that have had an entry in each column.
        let mut holders = vec![Vec::new(); sizes.len()];
        for (row, column, value) in terms {
            row_sizes[row] += value.l1_norm() * sizes[column];
            if add(&mut rows[row], column, value) {
                holders[column].push(row);
            }
        }
        let mut factors = Self { pivots: Vec::new(), eliminations: Vec::new() };
        for column in 0..sizes.len() {
            let mut entries = Vec::new();
            for &row in &holders[column] {
                if let Some(place) = rows[row].iter().position(|entry| entry.0 == column) {
                    entries.push((row, rows[row].swap_remove(place).1));
                }
            }
            let merit = |&(row, value): &(usize, Complex64)| value.l1_norm() / row_sizes[row];
            let best = entries.iter().max_by(|a, b| merit(a).total_cmp(&merit(b)));
            let &(pivot_row, pivot) = best.expect("the equations are regular");
            let rest = std::mem::take(&mut rows[pivot_row]);
            let reciprocal = pivot.inv();
            for (row, value) in entries.into_iter().filter(|entry| entry.0 != pivot_row) {
                let multiple = value * reciprocal;
                factors.eliminations.push((row, pivot_row, multiple));
                for &(other, entry) in &rest {
                    if add(&mut rows[row], other, -multiple * entry) {
                        holders[other].push(row);
                    }
                }
            }
            factors.pivots.push((pivot_row, reciprocal, rest));
        }
        factors
    }

    pub fn solve(&self, mut right: Vec<Complex64>) -> Vec<Complex64> {
        for &(row, pivot_row, multiple) in &self.eliminations {
            right[row] = right[row] - multiple * right[pivot_row];
        }
        let mut solution = vec![Complex64::ZERO; right.len()];
        for (column, (row, reciprocal, rest)) in self.pivots.iter().enumerate().rev() {
            let mut remainder = right[*row];
            for &(other, entry) in rest {
                remainder -= entry * solution[other];
            }
            solution[column] = remainder * reciprocal;
        }
        solution
    }

    pub fn solve_real(&self, right: &[f64]) -> Vec<f64> {
        self.solve(right.iter().map(Complex64::from).collect()).iter().map(|value| value.re).collect()
    }
}

/// Returns whether the entry is new.
fn add(row: &mut Row, column: usize, value: Complex64) -> bool {
    let entry = row.iter_mut().find(|entry| entry.0 == column);
    let is_new = entry.map(|entry| entry.1 += value).is_none();
    if is_new {
        row.push((column, value));
    }
    is_new
}
