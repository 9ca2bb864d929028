//! Sparse Gaussian elimination with partial pivoting, for any kind of number.

use std::collections::BTreeMap;

use super::scalar::{Effort, Scalar};

pub(crate) struct Lu<F> {
    /// In turn: a row, the row that is taken from it, and how many times.
    steps: Vec<(usize, usize, F)>,
    /// By column: the pivot's row, its inverse, and the rest of that row.
    upper: Vec<(usize, F, Row<F>)>,
}

/// By column, the last first, so that the next to be eliminated can be popped.
type Row<F> = Vec<(usize, F)>;

impl<F: Scalar> Lu<F> {
    /// `None` if the matrix is singular, or the effort runs out.
    pub fn new(rows: Vec<BTreeMap<usize, F>>, effort: &mut Effort) -> Option<Self> {
        let mut lu = Self { steps: Vec::new(), upper: Vec::new() };
        let mut by_first_column = vec![Vec::new(); rows.len()];
        for (index, row) in rows.into_iter().enumerate() {
            let mut row = Row::from_iter(row.into_iter().rev());
            let (column, first) = row.pop()?;
            by_first_column[column].push((index, first, row));
        }
        for column in 0..by_first_column.len() {
            let mut rows = std::mem::take(&mut by_first_column[column]);
            let largest = (0..rows.len()).max_by(|&a, &b| rows[a].1.size().total_cmp(&rows[b].1.size()))?;
            let (source, pivot, rest) = Some(rows.swap_remove(largest)).filter(|row| !row.1.is_zero())?;
            let inverse = pivot.inverse();
            for (index, first, mut row) in rows {
                effort.spend(4 * (rest.len() + 4))?;
                let factor = first.times(&inverse);
                subtract(&mut row, &factor, &rest);
                lu.steps.push((index, source, factor));
                let (column, first) = row.pop()?;
                by_first_column[column].push((index, first, row));
            }
            lu.upper.push((source, inverse, rest));
        }
        Some(lu)
    }

    pub fn solve(&self, mut right: Vec<F>) -> Vec<F> {
        self.steps
            .iter()
            .for_each(|(row, source, factor)| right[*row] = right[*row].minus(&factor.times(&right[*source])));
        let mut solution = vec![F::zero(); right.len()];
        for (column, (row, inverse, rest)) in self.upper.iter().enumerate().rev() {
            let left =
                rest.iter().rev().fold(right[*row].clone(), |left, (j, entry)| left.minus(&entry.times(&solution[*j])));
            solution[column] = left.times(inverse);
        }
        solution
    }
}

fn subtract<F: Scalar>(row: &mut Row<F>, factor: &F, other: &[(usize, F)]) {
    let mut place = 0;
    for (column, entry) in other {
        // Where the rows have the same columns, as in a full matrix, nothing is searched for.
        if row.get(place).is_none_or(|own| own.0 != *column) {
            place += row[place..].partition_point(|own| own.0 > *column);
            if row.get(place).is_none_or(|own| own.0 != *column) {
                row.insert(place, (*column, F::zero()));
            }
        }
        row[place].1 = row[place].1.minus(&factor.times(entry));
        place += 1;
    }
}
