//! Sparse Gaussian elimination over any field, with pivots chosen to avoid fill.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap, VecDeque};

use halfarrow_symbolic::Residue;
use halfarrow_symbolic::interrupt::checkpoint;

pub trait Field {
    type Value: Copy;
    const ZERO: Self::Value;

    fn quotient(&mut self, a: Self::Value, b: Self::Value) -> Self::Value;
    /// `a - b*c`
    fn minus_product(&mut self, a: Self::Value, b: Self::Value, c: Self::Value) -> Self::Value;
    fn is_zero(&mut self, value: Self::Value) -> bool;
    fn grade(&mut self, value: Self::Value) -> Grade;

    /// The size by which a pivot is judged, where rounding matters.
    fn magnitude(&mut self, _value: Self::Value) -> f64 {
        1.0
    }
}

/// How safe it is to divide by a value, best first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Grade {
    Number,
    Constant,
    /// It changes during a run, and may pass through zero.
    Modulated,
    /// Not zero in general, but zero at the model's actual values.
    Vanishing,
}

/// A pivot is at least this fraction of the largest candidate in its column.
const THRESHOLD: f64 = 0.1;

pub struct Sparse<Value> {
    rows: Vec<BTreeMap<usize, Value>>,
    /// The rows that hold each column or once did; `counts` has the number that do now.
    holders: Vec<Vec<usize>>,
    counts: Vec<usize>,
    /// Rows of a later phase give a pivot only when those of earlier phases have none left.
    phases: Vec<usize>,
    is_used: Vec<bool>,
    pub pivots: Vec<Pivot<Value>>,
    updates: Vec<Update<Value>>,
}

pub struct Pivot<Value> {
    pub row: usize,
    pub column: usize,
    pub value: Value,
}

/// Row `target` lost `factor` times row `source`.
struct Update<Value> {
    target: usize,
    source: usize,
    factor: Value,
}

impl<Value: Copy> Sparse<Value> {
    pub fn new<Row: IntoIterator<Item = (usize, Value)>>(rows: impl IntoIterator<Item = Row>, width: usize) -> Self {
        let rows: Vec<BTreeMap<usize, Value>> = rows.into_iter().map(|row| row.into_iter().collect()).collect();
        let mut holders = vec![Vec::new(); width];
        for (index, row) in rows.iter().enumerate() {
            row.keys().for_each(|&column| holders[column].push(index));
        }
        let counts = holders.iter().map(Vec::len).collect();
        let phases = vec![0; rows.len()];
        let is_used = vec![false; rows.len()];
        Self { rows, holders, counts, phases, is_used, pivots: Vec::new(), updates: Vec::new() }
    }

    pub fn with_phases(self, phases: Vec<usize>) -> Self {
        Self { phases, ..self }
    }

    /// Takes pivots until none of grade `worst` or better is left.
    pub fn eliminate(mut self, field: &mut impl Field<Value = Value>, worst: Grade) -> Self {
        // First in, first out: values spread from all sides at once, so that constraints form between neighbours.
        let mut singletons: VecDeque<usize> = (0..self.rows.len()).filter(|&row| self.rows[row].len() == 1).collect();
        let unjudged = |column: usize, count: usize| Reverse(((0, Grade::Number), count, column));
        let mut columns = BinaryHeap::new();
        let mut changed: Vec<usize> = (0..self.counts.len()).collect();
        loop {
            let (row, column) = if let Some(row) = singletons.pop_front() {
                let Some((&column, &value)) = self.rows[row].first_key_value() else { continue };
                let is_eligible = !self.is_used[row] && self.rows[row].len() == 1 && self.phases[row] == 0;
                if !is_eligible || field.grade(value) > Grade::Constant {
                    continue;
                }
                (row, column)
            } else {
                let live = changed.drain(..).filter(|&column| self.counts[column] > 0);
                columns.extend(live.map(|column| unjudged(column, self.counts[column])));
                let Some(Reverse((hoped, count, column))) = columns.pop() else { return self };
                if count != self.counts[column] {
                    continue;
                }
                match self.best_in(field, column, worst) {
                    Some((rank, row)) if rank <= hoped => (row, column),
                    Some((rank, _)) => {
                        columns.push(Reverse((rank, count, column)));
                        continue;
                    }
                    None => continue,
                }
            };
            let before = self.updates.len();
            self.pivot(field, row, column);
            let updated = self.updates[before..].iter().map(|update| update.target);
            singletons.extend(updated.filter(|&row| self.rows[row].len() == 1));
            changed.extend(self.rows[row].keys());
        }
    }

    /// Pivots on `column` if it has an entry of grade `worst` or better.
    pub fn eliminate_column(&mut self, field: &mut impl Field<Value = Value>, column: usize, worst: Grade) {
        if let Some((_, row)) = self.best_in(field, column, worst) {
            self.pivot(field, row, column);
        }
    }

    /// The rows that gave no pivot. After a full elimination, each is a combination of the others.
    pub fn leftover_rows(&self) -> Vec<usize> {
        (0..self.rows.len()).filter(|&row| !self.is_used[row]).collect()
    }

    pub fn free_columns(&self) -> Vec<usize> {
        let mut is_free = vec![true; self.counts.len()];
        self.pivots.iter().for_each(|pivot| is_free[pivot.column] = false);
        (0..is_free.len()).filter(|&column| is_free[column]).collect()
    }

    /// Does to the right-hand sides what was done to the rows.
    pub fn forward(&self, field: &mut impl Field<Value = Value>, sides: &mut [Value]) {
        for update in &self.updates {
            sides[update.target] = field.minus_product(sides[update.target], update.factor, sides[update.source]);
        }
    }

    /// Fills in the pivot columns of `solution`, given the free ones and the sides from [`Self::forward`].
    pub fn backward(&self, field: &mut impl Field<Value = Value>, sides: &[Value], solution: &mut [Value]) {
        for pivot in self.pivots.iter().rev() {
            let others = self.rows[pivot.row].iter();
            let rest =
                others.fold(sides[pivot.row], |rest, (&at, &entry)| field.minus_product(rest, entry, solution[at]));
            solution[pivot.column] = field.quotient(rest, pivot.value);
        }
    }

    fn live_holders(&mut self, column: usize) -> Vec<usize> {
        let mut holders = std::mem::take(&mut self.holders[column]);
        holders.retain(|&row| !self.is_used[row] && self.rows[row].contains_key(&column));
        holders.sort_unstable();
        holders.dedup();
        holders
    }

    fn best_in(
        &mut self,
        field: &mut impl Field<Value = Value>,
        column: usize,
        worst: Grade,
    ) -> Option<((usize, Grade), usize)> {
        self.holders[column] = self.live_holders(column);
        let mut candidates = Vec::new();
        for &row in &self.holders[column] {
            let value = self.rows[row][&column];
            let grade = field.grade(value);
            if grade <= worst {
                candidates.push(((self.phases[row], grade), field.magnitude(value), row));
            }
        }
        let rank = candidates.iter().map(|candidate| candidate.0).min()?;
        candidates.retain(|candidate| candidate.0 == rank);
        let largest = candidates.iter().map(|candidate| candidate.1).fold(0.0, f64::max);
        let rows =
            candidates.iter().filter(|candidate| candidate.1 >= THRESHOLD * largest).map(|candidate| candidate.2);
        // Preferring the earliest partner keeps a star of constraints from being passed from hub to hub.
        Some((rank, rows.min_by_key(|&row| (self.rows[row].len(), self.rows[row].keys().next().copied()))?))
    }

    fn pivot<F: Field<Value = Value>>(&mut self, field: &mut F, row: usize, column: usize) {
        let mut entries = std::mem::take(&mut self.rows[row]);
        let value = entries.remove(&column).expect("a pivot is an entry");
        self.is_used[row] = true;
        entries.keys().for_each(|&other| self.counts[other] -= 1);
        for target in self.live_holders(column) {
            checkpoint(entries.len());
            let Some(entry) = self.rows[target].remove(&column) else { continue };
            let factor = field.quotient(entry, value);
            for (&other, &entry) in &entries {
                let old = self.rows[target].remove(&other);
                let new = field.minus_product(old.unwrap_or(F::ZERO), factor, entry);
                self.counts[other] -= usize::from(old.is_some());
                if !field.is_zero(new) {
                    self.rows[target].insert(other, new);
                    self.counts[other] += 1;
                    self.holders[other].extend(old.is_none().then_some(target));
                }
            }
            self.updates.push(Update { target, source: row, factor });
        }
        self.counts[column] = 0;
        self.rows[row] = entries;
        self.pivots.push(Pivot { row, column, value });
    }
}

/// Arithmetic modulo a prime, which decides rank exactly.
struct Modular;

impl Field for Modular {
    type Value = Residue;
    const ZERO: Residue = Residue::ZERO;

    fn quotient(&mut self, a: Residue, b: Residue) -> Residue {
        a / b
    }

    fn minus_product(&mut self, a: Residue, b: Residue, c: Residue) -> Residue {
        a - b * c
    }

    fn is_zero(&mut self, value: Residue) -> bool {
        value.is_zero()
    }

    fn grade(&mut self, _: Residue) -> Grade {
        Grade::Number
    }
}

impl Sparse<Residue> {
    pub fn reduced(self) -> Self {
        self.eliminate(&mut Modular, Grade::Number)
    }

    /// The rows that take part in cancelling any of `leftover`: the support of a random left null vector.
    pub fn rows_behind(&self, leftover: &[usize]) -> Vec<usize> {
        let mut weights = random_on(leftover, self.rows.len());
        for update in self.updates.iter().rev() {
            weights[update.source] = weights[update.source] - update.factor * weights[update.target];
        }
        support(&weights)
    }

    /// The columns that the rows leave undetermined: the support of a random right null vector.
    pub fn undetermined_columns(&self) -> Vec<usize> {
        let mut solution = random_on(&self.free_columns(), self.counts.len());
        self.backward(&mut Modular, &vec![Residue::ZERO; self.rows.len()], &mut solution);
        support(&solution)
    }
}

/// The rows that take part in some linear dependence.
pub fn tied_rows(rows: Vec<Vec<(usize, Residue)>>, width: usize) -> Vec<usize> {
    let matrix = Sparse::new(rows, width).reduced();
    matrix.rows_behind(&matrix.leftover_rows())
}

fn random_on(places: &[usize], length: usize) -> Vec<Residue> {
    let mut vector = vec![Residue::ZERO; length];
    places.iter().for_each(|&place| vector[place] = Residue::ONE.scramble(place as u64));
    vector
}

fn support(vector: &[Residue]) -> Vec<usize> {
    (0..vector.len()).filter(|&place| !vector[place].is_zero()).collect()
}
