//! LU factors for one pattern, made again for each set of values without allocating.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::sparse::linalg::lu::{LuRef, NumericLu, SymbolicLu, factorize_symbolic_lu};
use faer::sparse::{SparseColMatRef, SymbolicSparseColMatRef};
use faer::{Conj, MatMut, Par};

use super::{Pattern, are_finite, largest};

/// Up to this size, elimination in a dense array costs less than the sparse method's bookkeeping.
const DENSE_LIMIT: usize = 16;

pub struct Lu<'a> {
    pub pattern: &'a Pattern,
    /// The values that were last factored, so that a constant matrix is factored once.
    values: Vec<f64>,
    is_regular: bool,
    factors: Factors,
}

enum Factors {
    Dense {
        entries: Vec<f64>,
        pivots: Vec<usize>,
        row_sizes: Vec<f64>,
    },
    /// Of the transpose, since faer stores columns.
    Sparse(Box<(SymbolicLu<usize>, NumericLu<usize, f64>, MemBuffer)>),
}

impl<'a> Lu<'a> {
    pub fn new(pattern: &'a Pattern) -> Self {
        let size = pattern.size();
        let factors = if size <= DENSE_LIMIT {
            Factors::Dense { entries: vec![0.0; size * size], pivots: vec![0; size], row_sizes: vec![0.0; size] }
        } else {
            let symbolic = factorize_symbolic_lu(transpose(pattern), Default::default()).expect("memory for LU");
            let factoring = symbolic.factorize_numeric_lu_scratch::<f64>(Par::Seq, Default::default());
            let scratch = MemBuffer::new(factoring.or(symbolic.solve_transpose_in_place_scratch::<f64>(1, Par::Seq)));
            Factors::Sparse(Box::new((symbolic, NumericLu::new(), scratch)))
        };
        Self { pattern, values: vec![], is_regular: false, factors }
    }

    /// False if the matrix is plainly singular. Otherwise a singular one shows in the solutions.
    pub fn factor(&mut self, values: &[f64]) -> bool {
        if self.values == values {
            return self.is_regular;
        }
        values.clone_into(&mut self.values);
        let (pattern, size) = (self.pattern, self.pattern.size());
        self.is_regular = are_finite(values)
            && match &mut self.factors {
                Factors::Dense { entries, pivots, row_sizes } => {
                    entries.fill(0.0);
                    for row in 0..size {
                        row_sizes[row] = largest(pattern.row(row).map(|(place, _)| values[place]));
                        for (place, column) in pattern.row(row) {
                            entries[row * size + column] = values[place] / row_sizes[row];
                        }
                    }
                    eliminate(entries, pivots)
                }
                Factors::Sparse(parts) => {
                    let (symbolic, numeric, scratch) = &mut **parts;
                    let matrix = SparseColMatRef::new(transpose(pattern), values);
                    let stack = MemStack::new(scratch);
                    symbolic.factorize_numeric_lu(numeric, matrix, Par::Seq, stack, Default::default()).is_ok()
                }
            };
        self.is_regular
    }

    /// Replaces the right-hand side by the solution, and says whether that is finite.
    pub fn solve(&mut self, x: &mut [f64]) -> bool {
        let size = x.len();
        match &mut self.factors {
            _ if !self.is_regular => x.fill(f64::NAN),
            Factors::Dense { entries, pivots, row_sizes } => {
                x.iter_mut().zip(&*row_sizes).for_each(|(entry, row_size)| *entry /= row_size);
                for row in 0..size {
                    x.swap(row, pivots[row]);
                    x[row] -= (0..row).map(|column| entries[row * size + column] * x[column]).sum::<f64>();
                }
                for row in (0..size).rev() {
                    let known: f64 = (row + 1..size).map(|column| entries[row * size + column] * x[column]).sum();
                    x[row] = (x[row] - known) / entries[row * size + row];
                }
            }
            Factors::Sparse(parts) => {
                let (symbolic, numeric, scratch) = &mut **parts;
                let (column, stack) = (MatMut::from_column_major_slice_mut(x, size, 1), MemStack::new(scratch));
                LuRef::new_unchecked(symbolic, numeric).solve_transpose_in_place_with_conj(
                    Conj::No,
                    column,
                    Par::Seq,
                    stack,
                );
            }
        }
        are_finite(x)
    }
}

fn transpose(pattern: &Pattern) -> SymbolicSparseColMatRef<'_, usize> {
    SymbolicSparseColMatRef::new_checked(pattern.size(), pattern.size(), &pattern.starts, None, &pattern.columns)
}

/// Gaussian elimination with partial pivoting.
fn eliminate(entries: &mut [f64], pivots: &mut [usize]) -> bool {
    let size = pivots.len();
    for stage in 0..size {
        let height = |row: usize| entries[row * size + stage].abs();
        let pivot = (stage..size).max_by(|&a, &b| height(a).total_cmp(&height(b))).unwrap_or(stage);
        if !height(pivot).is_normal() {
            return false;
        }
        pivots[stage] = pivot;
        (0..size).for_each(|column| entries.swap(stage * size + column, pivot * size + column));
        for row in stage + 1..size {
            let factor = entries[row * size + stage] / entries[stage * size + stage];
            entries[row * size + stage] = factor;
            for column in stage + 1..size {
                entries[row * size + column] -= factor * entries[stage * size + column];
            }
        }
    }
    true
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn solves_with_an_empty_diagonal_and_refuses_a_singular_matrix() {
        for size in [5, 41] {
            let pattern = Pattern::new((0..size).map(|row| {
                let pair = [(row + 1) % size, (row + 2) % size];
                [pair[0].min(pair[1]), pair[0].max(pair[1])]
            }));
            let values: Vec<f64> = (0..2 * size).map(|place| 1.0 + (place * 7 % 5) as f64).collect();
            let wanted: Vec<f64> = (0..size).map(|row| (row as f64).cos()).collect();
            let (mut x, mut lu) = (vec![0.0; size], Lu::new(&pattern));
            pattern.multiply(&values, &wanted, &mut x);
            assert!(lu.factor(&values) && lu.solve(&mut x));
            assert!(largest(x.iter().zip(&wanted).map(|(a, b)| a - b)) < 1e-11);
            assert!(!(lu.factor(&vec![0.0; 2 * size]) && lu.solve(&mut x)));
        }
    }
}
