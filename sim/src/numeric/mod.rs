//! Numerical methods that know nothing of models.

pub mod chebyshev;
pub mod kronrod;
pub mod lu;
pub mod newton;
pub mod polynomial;
pub mod scalar;
pub mod spectrum;

pub use halfarrow_model::words::rounded;

/// Where a sparse matrix has entries, row by row. Its values are kept apart, in the same order.
#[derive(Clone, Debug)]
pub struct SparsityPattern {
    pub starts: Vec<usize>,
    pub columns: Vec<usize>,
}

impl SparsityPattern {
    /// Each row's columns must be in rising order.
    pub fn new(rows: impl IntoIterator<Item = impl IntoIterator<Item = usize>>) -> Self {
        let mut pattern = Self { starts: vec![0], columns: vec![] };
        for row in rows {
            pattern.columns.extend(row);
            pattern.starts.push(pattern.columns.len());
        }
        pattern
    }

    pub fn size(&self) -> usize {
        self.starts.len() - 1
    }

    /// Each entry's place among the values, and its column.
    #[inline]
    pub fn row(&self, row: usize) -> impl Iterator<Item = (usize, usize)> {
        (self.starts[row]..self.starts[row + 1]).map(|place| (place, self.columns[place]))
    }

    pub fn place(&self, row: usize, column: usize) -> Option<usize> {
        let start = self.starts[row];
        self.columns[start..self.starts[row + 1]].binary_search(&column).ok().map(|offset| start + offset)
    }

    #[inline]
    pub fn multiply(&self, values: &[f64], vector: &[f64], product: &mut [f64]) {
        for (row, entry) in product.iter_mut().enumerate() {
            let places = self.starts[row]..self.starts[row + 1];
            let terms = values[places.clone()].iter().zip(&self.columns[places]);
            *entry = terms.fold(0.0, |sum, (value, &column)| sum + value * vector[column]);
        }
    }

    /// Writes I − factor·A. The pattern must include the diagonal.
    pub fn identity_minus(&self, factor: f64, values: &[f64], result: &mut [f64]) {
        for row in 0..self.size() {
            for (place, column) in self.row(row) {
                result[place] = f64::from(row == column) - factor * values[place];
            }
        }
    }
}

#[inline]
pub fn are_finite(values: &[f64]) -> bool {
    values.iter().fold(true, |all, value| all & value.is_finite())
}

pub fn largest(values: impl IntoIterator<Item = f64>) -> f64 {
    values.into_iter().fold(0.0, |most, value| most.max(value.abs()))
}

/// A weight of magnitude 0.5 to 1, for adding up error bounds. All are positive for `pattern` 0. Otherwise the signs
/// are pseudorandom, so that a model's symmetry cannot make the errors cancel.
pub fn pseudorandom_weight(index: usize, pattern: usize) -> f64 {
    const GOLDEN: u64 = 0x9e37_79b9_7f4a_7c15;
    let bits = (index as u64 + 1).wrapping_mul(GOLDEN);
    let size = 0.5 + (bits >> 54) as f64 / 2048.0;
    if pattern > 0 && bits >> 63 == 1 { -size } else { size }
}

/// Formats a time for a message: `t = 0.5 s`.
pub fn at_time(time: f64) -> String {
    format!("t = {} s", rounded(time, 6))
}
