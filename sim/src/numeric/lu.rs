//! Dense or sparse LU factorisation for one sparsity pattern. Factoring new values allocates nothing.

use std::ops::{Mul, SubAssign};

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::sparse::linalg::lu::{LuRef, NumericLu, SymbolicLu, factorize_symbolic_lu};
use faer::sparse::{SparseColMatRef, SymbolicSparseColMatRef};
use faer::traits::ComplexField;
use faer::{Conj, MatMut, Par, c64};

use super::SparsityPattern;

/// Up to this size, elimination in a dense array costs less than the sparse method's bookkeeping.
const DENSE_LIMIT: usize = 32;

pub trait Scalar: ComplexField + Copy + From<f64> + SubAssign + Mul<f64, Output = Self> {
    /// Within a factor of √2 of the magnitude.
    fn size(self) -> f64;
    fn inverse(self) -> Self;
}

impl Scalar for f64 {
    fn size(self) -> f64 {
        self.abs()
    }

    fn inverse(self) -> Self {
        self.recip()
    }
}

impl Scalar for c64 {
    fn size(self) -> f64 {
        self.re.abs() + self.im.abs()
    }

    fn inverse(self) -> Self {
        let shrink = self.size().recip();
        (self * shrink).inv() * shrink
    }
}

pub struct Lu<'a, T = f64> {
    pub pattern: &'a SparsityPattern,
    /// The values that were last factored, so that a constant matrix is factored once.
    values: Vec<T>,
    /// For each row, the factor that makes its largest entry 1, so that units do not choose the pivots.
    row_scales: Vec<f64>,
    is_regular: bool,
    /// Dense, these are the factors, with the pivots inverted. Sparse, they are the scaled values.
    entries: Vec<T>,
    factors: Factors<T>,
}

enum Factors<T> {
    Dense {
        pivots: Vec<usize>,
    },
    /// Of the transpose, since faer stores columns.
    Sparse(Box<(SymbolicLu<usize>, NumericLu<usize, T>, MemBuffer)>),
}

impl<'a, T: Scalar> Lu<'a, T> {
    pub fn new(pattern: &'a SparsityPattern) -> Self {
        let size = pattern.size();
        let (count, factors) = if size <= DENSE_LIMIT {
            (size * size, Factors::Dense { pivots: vec![0; size] })
        } else {
            let symbolic = factorize_symbolic_lu(transpose(pattern), Default::default()).expect("memory for LU");
            let factoring = symbolic.factorize_numeric_lu_scratch::<T>(Par::Seq, Default::default());
            let scratch = MemBuffer::new(factoring.or(symbolic.solve_transpose_in_place_scratch::<T>(1, Par::Seq)));
            (pattern.columns.len(), Factors::Sparse(Box::new((symbolic, NumericLu::new(), scratch))))
        };
        let entries = vec![T::from(0.0); count];
        Self { pattern, values: vec![], row_scales: vec![0.0; size], is_regular: size == 0, entries, factors }
    }

    /// False if a pivot is zero or a value is not finite. Any other singular matrix shows later, as solutions that are
    /// not finite.
    pub fn factor(&mut self, values: &[T]) -> bool {
        if self.values == values {
            return self.is_regular;
        }
        values.clone_into(&mut self.values);
        let pattern = self.pattern;
        let size = self.pattern.size();
        let is_dense = matches!(self.factors, Factors::Dense { .. });
        self.entries.fill(T::from(0.0));
        for row in 0..size {
            let scale = pattern.row(row).fold(0.0, |most, (place, _)| values[place].size().max(most)).recip();
            self.row_scales[row] = scale;
            for (place, column) in pattern.row(row) {
                self.entries[if is_dense { row * size + column } else { place }] = values[place] * scale;
            }
        }
        self.is_regular = are_finite(values)
            && super::are_finite(&self.row_scales)
            && match &mut self.factors {
                Factors::Dense { pivots } => eliminate(&mut self.entries, pivots),
                Factors::Sparse(parts) => {
                    let (symbolic, numeric, scratch) = &mut **parts;
                    let matrix = SparseColMatRef::new(transpose(pattern), &self.entries);
                    let stack = MemStack::new(scratch);
                    symbolic.factorize_numeric_lu(numeric, matrix, Par::Seq, stack, Default::default()).is_ok()
                }
            };
        self.is_regular
    }

    /// Replaces the right-hand side by the solution, and returns whether that is finite.
    pub fn solve(&mut self, x: &mut [T]) -> bool {
        let size = x.len();
        x.iter_mut().zip(&self.row_scales).for_each(|(entry, &scale)| *entry = *entry * scale);
        match &mut self.factors {
            _ if !self.is_regular => x.fill(T::from(f64::NAN)),
            Factors::Dense { pivots } => {
                for (row, &pivot) in pivots.iter().enumerate() {
                    x.swap(row, pivot);
                    x[row] = minus_dot(x[row], &self.entries[row * size..][..row], x);
                }
                for row in (0..size).rev() {
                    let entries = &self.entries[row * size..][row..size];
                    x[row] = minus_dot(x[row], &entries[1..], &x[row + 1..]) * entries[0];
                }
            }
            Factors::Sparse(parts) => {
                let (symbolic, numeric, scratch) = &mut **parts;
                let column = MatMut::from_column_major_slice_mut(x, size, 1);
                let stack = MemStack::new(scratch);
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

impl<T: Scalar> Clone for Lu<'_, T> {
    fn clone(&self) -> Self {
        let mut copy = Self::new(self.pattern);
        copy.factor(&self.values);
        copy
    }
}

#[inline]
fn minus_dot<T: Scalar>(mut value: T, row: &[T], vector: &[T]) -> T {
    row.iter().zip(vector).for_each(|(&entry, &other)| value -= entry * other);
    value
}

fn are_finite<T: Scalar>(values: &[T]) -> bool {
    values.iter().fold(true, |all, value| all & value.size().is_finite())
}

fn transpose(pattern: &SparsityPattern) -> SymbolicSparseColMatRef<'_, usize> {
    SymbolicSparseColMatRef::new_checked(pattern.size(), pattern.size(), &pattern.starts, None, &pattern.columns)
}

/// Gaussian elimination with partial pivoting.
fn eliminate<T: Scalar>(entries: &mut [T], pivots: &mut [usize]) -> bool {
    let size = pivots.len();
    for stage in 0..size {
        let height = |row: usize| entries[row * size + stage].size();
        let pivot = (stage + 1..size).fold(stage, |best, row| if height(row) > height(best) { row } else { best });
        if !height(pivot).is_normal() {
            return false;
        }
        pivots[stage] = pivot;
        if pivot != stage {
            (0..size).for_each(|column| entries.swap(stage * size + column, pivot * size + column));
        }
        let (above, below) = entries.split_at_mut((stage + 1) * size);
        let pivot_row = &mut above[stage * size + stage..];
        pivot_row[0] = pivot_row[0].inverse();
        for row in below.chunks_exact_mut(size).map(|row| &mut row[stage..]).filter(|row| row[0].size() != 0.0) {
            let factor = row[0] * pivot_row[0];
            row[0] = factor;
            row[1..].iter_mut().zip(&pivot_row[1..]).for_each(|(entry, &above)| *entry -= factor * above);
        }
    }
    true
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numeric::largest;

    #[test]
    fn solves_with_an_empty_diagonal_and_refuses_a_singular_matrix() {
        for size in [5, 41] {
            let pattern = SparsityPattern::new((0..size).map(|row| {
                let pair = [(row + 1) % size, (row + 2) % size];
                [pair[0].min(pair[1]), pair[0].max(pair[1])]
            }));
            let values: Vec<f64> = (0..2 * size).map(|place| 1.0 + (place * 7 % 5) as f64).collect();
            let wanted: Vec<f64> = (0..size).map(|row| (row as f64).cos()).collect();
            let mut x = vec![0.0; size];
            let mut lu = Lu::new(&pattern);
            pattern.multiply(&values, &wanted, &mut x);
            assert!(lu.factor(&values) && lu.solve(&mut x));
            assert!(largest(x.iter().zip(&wanted).map(|(a, b)| a - b)) < 1e-11);
            assert!(!(lu.factor(&vec![0.0; 2 * size]) && lu.solve(&mut x)));
        }
    }
}
