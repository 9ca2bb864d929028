//! One mode of a piecewise-linear model: w' = A·w, where w has the states' rates and then the generators.

use faer::linalg::matmul::matmul;
use faer::linalg::solvers::DenseSolveCore;
use faer::{Accum, Mat, MatMut, MatRef, Par, Side, c64};

use crate::instance::ModelInstance;
use crate::numeric::polynomial::{MAX_TERMS, Polynomials};
use crate::numeric::{SparsityPattern, spectrum};
use crate::program::linear::Linear;
use crate::solver::modes::{NEUTRAL_OF_FASTEST, NEUTRAL_OF_MODE};

/// One Taylor series spans at most this many of the fastest time constants. It is then accurate to about 1e-11.
pub const TAYLOR_REACH: f64 = 5.0;
/// The shortest interval in the table is at most this fraction of the fastest time constant.
const BASE: f64 = 0.25;
/// Over that interval, this many terms of the series are accurate to rounding.
const BASE_TERMS: usize = 13;
/// The table is stored by columns, padded to a multiple of this many rows, so that the sums stay in registers.
const ROWS: usize = 8;
const SMALL: usize = 4;

#[derive(Clone)]
pub struct LinearMode {
    pub matrix: Sparse,
    /// The same by columns, if it is small enough for a series to be summed in registers.
    small: Option<[[f64; SMALL]; SMALL]>,
    /// From w to the guards' rates.
    pub guards: Sparse,
    /// The generators in use. The others may be undefined in this mode.
    pub generators: Vec<usize>,
    /// A bound on the magnitudes of the eigenvalues.
    pub fastest_rate: f64,
    /// The shortest interval in the table, a power of two.
    pub base: f64,
    /// For each interval base·2^k: the integral of the matrix exponential, and then the exponential minus the identity.
    /// Leaving the identity out keeps a slow decay from being rounded away against 1.
    table: Vec<Vec<f64>>,
    /// [`Self::guards`], laid out as the table is.
    dense_guards: Vec<f64>,
    eigenvalues: Option<Vec<TimeScale>>,
}

#[derive(Clone)]
pub struct Sparse {
    pub pattern: SparsityPattern,
    pub values: Vec<f64>,
}

#[derive(Clone, Copy)]
struct TimeScale {
    mode: c64,
    /// The time after a switching at which it has died away.
    lifetime: f64,
    /// The longest interval that resolves it.
    interval: f64,
    /// The longest interval that resolves its oscillation.
    ringing: f64,
}

impl LinearMode {
    /// The mode of the pieces that the instance now holds.
    pub fn new(instance: &mut ModelInstance, linear: &Linear) -> Self {
        let order = instance.program.system.order;
        let jacobian = linear.jacobian.as_ref().unwrap_or(&instance.program.jacobian);
        let mut slopes = vec![0.0; jacobian.pattern.columns.len()];
        instance.jacobian(jacobian, &mut slopes);
        let mut laws = vec![Vec::new(); linear.forcing_count + linear.generator_count];
        for (&(row, generator), value) in linear.places.iter().zip(instance.values(&linear.coefficients)) {
            laws[row].extend((value != 0.0 && instance.pseudo_time.is_none()).then_some((generator, value)));
        }
        let mut generators = Vec::new();
        let column_of = |generators: &mut Vec<usize>, generator: usize| {
            let known = generators.iter().position(|&other| other == generator);
            generators.extend(known.is_none().then_some(generator));
            order + known.unwrap_or(generators.len() - 1)
        };
        let mut rows: Vec<Vec<(usize, f64)>> = Vec::new();
        for row in 0..jacobian.pattern.size() {
            let mut entries = Vec::new();
            for (place, column) in jacobian.pattern.row(row).filter(|&(place, _)| slopes[place] != 0.0) {
                match column.checked_sub(order) {
                    None => entries.push((column, slopes[place])),
                    Some(forcing) => entries.extend(
                        laws[forcing]
                            .iter()
                            .map(|&(generator, value)| (column_of(&mut generators, generator), slopes[place] * value)),
                    ),
                }
            }
            rows.push(entries);
        }
        let guards = Sparse::new(rows.split_off(order));
        while let Some(&generator) = generators.get(rows.len() - order) {
            let law = laws[linear.forcing_count + generator].iter();
            rows.push(law.map(|&(other, value)| (column_of(&mut generators, other), value)).collect());
        }
        let matrix = Sparse::new(rows);
        let sizes = Vec::from_iter(matrix.values.iter().map(|value| value.abs()));
        let fastest_rate = spectrum::spectral_radius(&matrix.pattern, &sizes);
        let base = (BASE / fastest_rate).log2().floor().exp2();
        let entry =
            |row: usize, column: usize| matrix.row(row).find(|entry| entry.0 == column).map_or(0.0, |entry| entry.1);
        let size = matrix.pattern.size();
        let column = |column: usize| std::array::from_fn(|row| if row < size { entry(row, column) } else { 0.0 });
        let small = (size <= SMALL).then(|| std::array::from_fn(column));
        Self {
            matrix,
            small,
            guards,
            generators,
            fastest_rate,
            base,
            table: vec![],
            dense_guards: vec![],
            eigenvalues: None,
        }
    }

    #[inline]
    pub fn size(&self) -> usize {
        self.matrix.pattern.size()
    }

    /// The Taylor series of the integral of w over `length`, added to `start`. `end` gets its sum.
    #[inline]
    pub fn taylor(&self, start: &[f64], rates: &[f64], length: f64, series: &mut Polynomials, end: &mut [f64]) {
        const NEGLIGIBLE: f64 = 1e-15;
        /// A chain of integrators needs a term for each, however slow the modes are.
        const MIN_TERMS: f64 = 14.0;
        let size = rates.len();
        let most = (MAX_TERMS - 2).min((MIN_TERMS + 3.5 * self.fastest_rate * length) as usize + self.generators.len());
        series.width = size;
        let terms = &mut series.coefficients;
        terms.resize(most * size + SMALL, 0.0);
        let mut count = 2;
        for (at, (&start, rate)) in start.iter().zip(rates).enumerate() {
            (terms[at], terms[size + at], end[at]) = (start, length * rate, length * rate);
        }
        if let Some(columns) = &self.small {
            let mut term: [f64; SMALL] = std::array::from_fn(|row| end.get(row).copied().unwrap_or(0.0));
            let mut sums = term;
            let mut matters = true;
            while count < most && matters {
                let factor = length / count as f64;
                let last = std::mem::take(&mut term);
                for (column, last) in columns.iter().zip(last) {
                    for row in 0..SMALL {
                        term[row] += column[row] * last;
                    }
                }
                matters = false;
                for row in 0..SMALL {
                    term[row] *= factor;
                    sums[row] += term[row];
                    matters |= term[row].abs() > NEGLIGIBLE * sums[row].abs();
                }
                terms[count * size..][..SMALL].copy_from_slice(&term);
                count += 1;
            }
            end.iter_mut().zip(sums).for_each(|(end, sum)| *end = sum);
        }
        while count < most && self.small.is_none() {
            let (last, next) = terms[(count - 1) * size..].split_at_mut(size);
            let factor = length / count as f64;
            let mut is_done = true;
            for (row, (term, sum)) in next.iter_mut().zip(&mut *end).enumerate() {
                *term = factor * self.matrix.row(row).fold(0.0, |sum, (column, value)| sum + value * last[column]);
                *sum += *term;
                is_done &= term.abs() <= NEGLIGIBLE * sum.abs();
            }
            count += 1;
            if is_done {
                break;
            }
        }
        terms.truncate(count * size);
        end.iter_mut().zip(start).for_each(|(sum, start)| *sum += start);
    }

    /// The highest level of the table whose interval is at most `length`.
    #[inline]
    pub fn level_within(&self, length: f64) -> Option<usize> {
        let exponent = |value: f64| (value.to_bits() >> 52) as usize;
        (length >= self.base).then(|| exponent(length) - exponent(self.base))
    }

    #[inline]
    pub fn interval(&self, level: usize) -> f64 {
        f64::from_bits(self.base.to_bits() + ((level as u64) << 52))
    }

    /// Advances by one interval of the table. `old` and `new` each have the integral of w, followed by w.
    #[inline(always)]
    pub fn propagate(&mut self, level: usize, old: &[f64], new: &mut [f64]) {
        if level >= self.table.len() {
            self.extend_table(level);
        }
        let rates = &old[self.size()..];
        let height = (2 * self.size()).next_multiple_of(ROWS);
        for (block, (new, old)) in new.chunks_mut(ROWS).zip(old.chunks(ROWS)).enumerate() {
            let mut sums = [0.0; ROWS];
            for (column, rate) in self.table[level].chunks_exact(height).zip(rates) {
                sums.iter_mut().zip(&column[block * ROWS..][..ROWS]).for_each(|(sum, entry)| *sum += entry * rate);
            }
            new.iter_mut().zip(old).zip(sums).for_each(|((new, old), sum)| *new = old + sum);
        }
    }

    /// For each guard, how far it has moved and its rate, from what [`Self::propagate`] gave.
    #[inline(always)]
    pub fn read_guards(&self, point: &[f64], readings: &mut Vec<[f64; 2]>) {
        let (change, rates) = point.split_at(self.size());
        let height = self.guards.pattern.size().next_multiple_of(ROWS);
        readings.clear();
        for first in (0..height).step_by(ROWS) {
            let mut moves = [0.0; ROWS];
            let mut slopes = [0.0; ROWS];
            for ((column, change), rate) in self.dense_guards.chunks_exact(height).zip(change).zip(rates) {
                for (row, entry) in column[first..][..ROWS].iter().enumerate() {
                    moves[row] += entry * change;
                    slopes[row] += entry * rate;
                }
            }
            readings.extend(moves.into_iter().zip(slopes).map(<[f64; 2]>::from));
        }
    }

    /// Whether one of its eigenvalues grows noticeably within `span`.
    pub fn grows(&self, span: f64) -> bool {
        let least = span.recip() + NEUTRAL_OF_FASTEST * self.fastest_rate;
        let grows = |mode: c64| mode.re > least + NEUTRAL_OF_MODE * mode.norm();
        match &self.eigenvalues {
            Some(scales) => scales.iter().any(|scale| grows(scale.mode)),
            None => spectrum::modes(&self.matrix.pattern, &self.matrix.values).into_iter().any(grows),
        }
    }

    /// The longest interval that resolves every eigenvalue which has not died away, at a time `age` after a switching.
    #[inline]
    pub fn resolving_interval(&mut self, age: f64) -> f64 {
        let scales = self.eigenvalues.get_or_insert_with(|| time_scales(&self.matrix));
        let alive = scales.iter().filter(|scale| age < scale.lifetime);
        alive.fold(f64::INFINITY, |least, scale| least.min(scale.interval.max(age.min(scale.ringing))))
    }

    /// Whether some mode rings for so many cycles within `span` that rounding would move its phase by a millionth.
    pub fn rings_too_long(&mut self, span: f64) -> bool {
        const MAX_INTERVALS: f64 = 4e9;
        let scales = self.eigenvalues.get_or_insert_with(|| time_scales(&self.matrix));
        scales.iter().any(|scale| scale.lifetime.min(span) > MAX_INTERVALS * scale.ringing)
    }

    /// Whether rounding in the fast terms would move a slow mode by a millionth within `span`. An example is the
    /// leakage of two capacitors that are almost shorted together. The test is Skeel's condition number, the trace of
    /// |(1/span − A)⁻¹|·|A|.
    pub fn loses_a_slow_mode(&self, span: f64) -> bool {
        const MAX_CONDITION: f64 = 1e-6 / f64::EPSILON;
        if self.fastest_rate * span < MAX_CONDITION {
            return false;
        }
        let size = self.size();
        let entries =
            || (0..size).flat_map(|row| self.matrix.row(row).map(move |(column, value)| (row, column, value)));
        let mut shifted = Mat::from_fn(size, size, |row, column| f64::from(row == column) / span);
        entries().for_each(|(row, column, value)| shifted[(row, column)] -= value);
        let inverse = shifted.partial_piv_lu().inverse();
        let condition: f64 = entries().map(|(row, column, value)| (inverse[(column, row)] * value).abs()).sum();
        condition > MAX_CONDITION || condition.is_nan()
    }

    /// Whether the sum of the states' squares, with these weights, grows too slowly to matter within `span`. A state
    /// with no weight must feed nothing back.
    pub fn contracts(&self, weights: &[f64], span: f64) -> bool {
        /// The rounding in the matrix, as a fraction of the fastest rate.
        const ROUNDING: f64 = 1e-13;
        let order = weights.len();
        let shift = span.recip() + ROUNDING * self.fastest_rate;
        let mut losses = Mat::from_fn(order, order, |row, column| if row == column { shift } else { 0.0 });
        for row in (0..order).filter(|&row| weights[row] > 0.0) {
            for (column, value) in self.matrix.row(row).filter(|entry| entry.0 < order) {
                let half = 0.5 * value * (weights[row] / weights[column]).sqrt();
                losses[(row, column)] -= half;
                losses[(column, row)] -= half;
            }
        }
        losses.is_all_finite() && losses.llt(Side::Lower).is_ok()
    }

    pub fn table_size(&self) -> usize {
        self.table.iter().map(Vec::len).sum()
    }

    /// Scaling and squaring, with every square kept.
    fn extend_table(&mut self, level: usize) {
        let size = self.size();
        let height = (2 * self.size()).next_multiple_of(ROWS);
        if self.table.is_empty() {
            let count = self.guards.pattern.size();
            self.dense_guards = vec![0.0; count.next_multiple_of(ROWS) * size];
            for guard in 0..count {
                for (column, slope) in self.guards.row(guard) {
                    self.dense_guards[column * count.next_multiple_of(ROWS) + guard] = slope;
                }
            }
            // Horner's rule for base·(1 + A·base/2 + …), and A times that.
            let mut integral = vec![0.0; size * size];
            let mut product = vec![0.0; size * size];
            for power in (1..=BASE_TERMS).rev() {
                integral
                    .iter_mut()
                    .zip(&product)
                    .for_each(|(entry, product)| *entry = product * self.base / power as f64);
                (0..size).for_each(|at| integral[at * size + at] += self.base / power as f64);
                self.matrix.multiply_dense(&integral, &mut product);
            }
            let rows = [integral, product].concat();
            let entry = |at: usize| rows.get(at % height * size + at / height).copied().unwrap_or(0.0);
            self.table.push((0..height * size).map(entry).collect());
        }
        while self.table.len() <= level {
            let last = &self.table[self.table.len() - 1];
            let mut next = Vec::from_iter(last.iter().map(|entry| 2.0 * entry));
            let both = MatRef::from_column_major_slice(last, height, size);
            let doubled = MatMut::from_column_major_slice_mut(&mut next, height, size);
            matmul(doubled, Accum::Add, both, both.subrows(size, size), 1.0, Par::Seq);
            self.table.push(next);
        }
    }
}

fn time_scales(matrix: &Sparse) -> Vec<TimeScale> {
    /// After this many time constants a mode is below rounding, even if it is amplified a billion times.
    const LIFETIME: f64 = 56.0;
    /// Over this many radians a cubic follows a mode to 2e-4.
    const REACH: f64 = 0.5;
    let scale = |mode: c64| {
        let interval = REACH / mode.norm();
        match mode.re < 0.0 {
            true => TimeScale { mode, lifetime: -LIFETIME / mode.re, interval, ringing: REACH / mode.im.abs() },
            false => TimeScale { mode, lifetime: f64::INFINITY, interval, ringing: interval },
        }
    };
    spectrum::eigenvalues(&matrix.pattern, &matrix.values).into_iter().map(scale).collect()
}

impl Sparse {
    /// Entries of a row in one column are added up.
    fn new(rows: Vec<Vec<(usize, f64)>>) -> Self {
        let mut values = Vec::new();
        let columns = rows.into_iter().map(|mut row| {
            row.sort_by_key(|entry| entry.0);
            values.extend(row.chunk_by(|a, b| a.0 == b.0).map(|same| same.iter().map(|entry| entry.1).sum::<f64>()));
            row.dedup_by_key(|entry| entry.0);
            row.into_iter().map(|entry| entry.0)
        });
        Self { pattern: SparsityPattern::new(columns), values }
    }

    #[inline]
    pub fn row(&self, row: usize) -> impl Iterator<Item = (usize, f64)> {
        let places = self.pattern.starts[row]..self.pattern.starts[row + 1];
        self.pattern.columns[places.clone()].iter().copied().zip(self.values[places].iter().copied())
    }

    fn multiply_dense(&self, matrix: &[f64], product: &mut [f64]) {
        let size = self.pattern.size();
        for (row, sums) in product.chunks_exact_mut(size).enumerate() {
            sums.fill(0.0);
            for (column, value) in self.row(row) {
                sums.iter_mut().zip(&matrix[column * size..]).for_each(|(sum, entry)| *sum += value * entry);
            }
        }
    }
}
