//! The exact map of one common period, from just before its first samples.
//!
//! Its variables are the states, and the last few values that each sample took. Between two instants at which any of
//! those steps, the states move by a matrix exponential. With one period and a delay, this is the modified z-transform.

use std::collections::VecDeque;

use halfarrow_model::diagnostic::Diagnostic;
use halfarrow_symbolic::interrupt::checkpoint;
use indexmap::IndexMap;
use num_complex::Complex64;
use rustc_hash::FxHashMap;

use super::hybrid::{Hybrid, Law};
use super::too_large;
use super::unrolled::{Combination, MAX_VARIABLES, Shifted, Unrolled};
use crate::numeric::roots::rough_eigenvalues;
use crate::numeric::{Matrix, exponential};

pub(super) const OVERFLOW: f64 = 1e140;
/// Beside a very large multiplier, the others may be lost in rounding. One that is less sure than this is not put on the circle.
const MOST_DOUBT: f64 = 1e-4;
const MAX_INSTANTS: f64 = 20_000.0;
/// Two instants are one within this fraction of the shortest period.
const SIMULTANEOUS: f64 = 1e-9;

/// `[Φ Γ; C D]`. The inputs are the values that the marked copies take, and the outputs are the true values at the same instants.
pub(super) struct Lifted {
    pub period: f64,
    pub rows: Matrix,
    pub order: usize,
    /// By input, its instant.
    pub times: Vec<f64>,
}

/// The values that a sample has taken, the latest first, each as weights on the variables and inputs.
struct Register {
    period: f64,
    values: VecDeque<Vec<f64>>,
    /// The number of the latest sample.
    taken: f64,
}

struct Motion<'a> {
    unrolled: &'a Unrolled,
    /// By node and mark.
    registers: IndexMap<(usize, bool), Register>,
    states: Matrix,
    /// By copy of a held value, as the states last saw it.
    held: Matrix,
    width: usize,
    slack: f64,
}

impl Lifted {
    pub fn new(hybrid: &Hybrid, unrolled: &Unrolled) -> Result<Self, Diagnostic> {
        let period = unrolled.period;
        let period_of = |node: usize| hybrid.nodes[node].period().unwrap_or(period);
        let sampled = unrolled.updates.iter().map(|update| Shifted { node: update.0, shift: 0.0, is_marked: false });
        let copies = Vec::from_iter(sampled.chain(unrolled.held.values().copied()));
        let mut depths = IndexMap::<_, f64>::new();
        for copy in &copies {
            let depth = depths.entry((copy.node, copy.is_marked)).or_default();
            *depth = depth.max((copy.shift / period_of(copy.node) - SIMULTANEOUS).ceil() + 1.0);
        }
        let count_of = |node: usize| (period / period_of(node)).round();
        let order = unrolled.states.len() as f64 + depths.values().sum::<f64>();
        let width = order + depths.keys().filter(|key| key.1).map(|key| count_of(key.0)).sum::<f64>();
        if width > 2.0 * MAX_VARIABLES as f64 || order > MAX_VARIABLES as f64 {
            return Err(too_large(format!("its states and the samples under way are more than {MAX_VARIABLES}")));
        }
        if copies.iter().any(|copy| count_of(copy.node) > MAX_INSTANTS) {
            return Err(too_large(format!("it takes more than {MAX_INSTANTS} samples in one common period")));
        }
        let (order, width) = (order as usize, width as usize);
        let slack = SIMULTANEOUS * copies.iter().map(|copy| period_of(copy.node)).fold(period, f64::min);
        let mut instants = Vec::from_iter(copies.iter().flat_map(|copy| {
            let step = period_of(copy.node);
            (0..count_of(copy.node) as usize).map(move |k| (k as f64 * step + copy.shift).rem_euclid(period))
        }));
        instants.retain(|&instant| instant < period - slack);
        instants.sort_by(f64::total_cmp);
        instants.dedup_by(|later, earlier| *later - *earlier <= slack);

        let mut unit_rows = (0..width).map(|place| Vec::from_iter((0..width).map(|other| f64::from(other == place))));
        let states = unit_rows.by_ref().take(unrolled.states.len()).collect();
        let registers = depths.iter().map(|(&key, &depth)| {
            let values = unit_rows.by_ref().take(depth as usize).collect();
            (key, Register { period: period_of(key.0), values, taken: -1.0 })
        });
        let mut motion = Motion { unrolled, registers: registers.collect(), states, held: Vec::new(), width, slack };
        motion.held = unrolled.held.values().map(|copy| motion.read(copy, -2.0 * slack).to_vec()).collect();
        let groups = groups(hybrid, unrolled);
        let mut exponentials = FxHashMap::default();
        let mut outputs = Vec::new();
        let mut times = Vec::new();
        for (&time, &next) in instants.iter().zip(instants[1..].iter().chain([&period])) {
            motion.follow_steps(time);
            for group in &groups {
                for (node, value) in motion.samples(group, time) {
                    if let Some(marked) = motion.registers.get_mut(&(node, true)) {
                        marked.take(unit_rows.next().unwrap_or_default());
                        outputs.push(value.clone());
                        times.push(time);
                    }
                    motion.registers[&(node, false)].take(value);
                }
            }
            motion.follow_steps(time);
            let key = ((next - time) / slack * 1e2).round() as i64;
            let all = Vec::from_iter(0..unrolled.rates.len());
            let step = exponentials.entry(key).or_insert_with(|| transition(unrolled, &all, next - time));
            match step {
                Some(step) => motion.advance(step),
                None => motion.states.iter_mut().for_each(|row| row.fill(f64::INFINITY)),
            }
        }
        let remembered = motion.registers.into_values().flat_map(|register| register.values);
        let rows = motion.states.into_iter().chain(remembered).chain(outputs).collect();
        Ok(Self { period, rows, order, times }.without_forgotten(unrolled.states.len()))
    }

    /// A held value that is replaced before anything reads it has no memory, and would only add a pole at zero.
    fn without_forgotten(self, first_held: usize) -> Self {
        let size = self.rows.len();
        let mut readers = Vec::from_iter((0..size).map(|j| self.rows.iter().filter(|row| row[j] != 0.0).count()));
        let mut is_kept = vec![true; size];
        while let Some(forgotten) = (first_held..self.order).find(|&j| is_kept[j] && readers[j] == 0) {
            is_kept[forgotten] = false;
            readers
                .iter_mut()
                .zip(&self.rows[forgotten])
                .for_each(|(count, &entry)| *count -= usize::from(entry != 0.0));
        }
        let kept = Vec::from_iter((0..size).filter(|&place| is_kept[place]));
        let rows = kept.iter().map(|&i| kept.iter().map(|&j| self.rows[i][j]).collect()).collect();
        Self { rows, order: self.order - (size - kept.len()), ..self }
    }

    /// Whether some motion grows so fast that the map is past the range in which its eigenvalues can be found.
    pub fn overflows(&self) -> bool {
        !self.rows.iter().flatten().all(|entry| entry.abs() < OVERFLOW)
    }

    /// There are no inputs. `None` if they are out of range.
    pub fn multipliers(&self, unrolled: &Unrolled) -> Option<Vec<Complex64>> {
        let mut roots = rough_eigenvalues(&self.rows)?;
        for (spurious, _) in rough_eigenvalues(&transition(unrolled, &unrolled.repeats(), self.period)?)? {
            let distance = |&place: &usize| (roots[place].0 - spurious).norm();
            roots.swap_remove((0..roots.len()).min_by(|a, b| distance(a).total_cmp(&distance(b)))?);
        }
        let settled = |(z, error): (Complex64, f64)| match z.norm() {
            _ if error > MOST_DOUBT => z,
            _ if (z - 1.0).norm() <= error => Complex64::ONE,
            radius if (radius - 1.0).abs() <= error => z / radius,
            _ => z,
        };
        let mut roots = Vec::from_iter(roots.into_iter().map(settled));
        roots.sort_by(|a, b| b.norm().total_cmp(&a.norm()).then(b.re.total_cmp(&a.re)).then(b.im.total_cmp(&a.im)));
        Some(roots)
    }
}

impl Register {
    fn take(&mut self, value: Vec<f64>) {
        self.values.pop_back();
        self.values.push_front(value);
        self.taken += 1.0;
    }
}

impl Motion<'_> {
    /// A delayed step that arrives at this very time has arrived.
    fn read(&self, copy: &Shifted, time: f64) -> &[f64] {
        let register = &self.registers[&(copy.node, copy.is_marked)];
        let number = ((time - copy.shift + self.slack) / register.period).floor();
        &register.values[((register.taken - number).max(0.0) as usize).min(register.values.len() - 1)]
    }

    /// The new values of those that are due. `group` has places among the updates.
    fn samples(&self, group: &[usize], time: f64) -> Vec<(usize, Vec<f64>)> {
        let is_due = |(node, _): &&(usize, Combination)| {
            let register = &self.registers[&(*node, false)];
            (register.taken + 1.0) * register.period <= time + self.slack
        };
        let sample = |(node, update): &(usize, Combination)| {
            let states = update.states.iter().map(|&(state, weight)| (weight, &self.states[state][..]));
            let held = update.held.iter().map(|&(held, weight)| (weight, self.read(&self.unrolled.held[held], time)));
            (*node, weighted_sum(self.width, states.chain(held)))
        };
        group.iter().map(|&place| &self.unrolled.updates[place]).filter(is_due).map(sample).collect()
    }

    fn follow_steps(&mut self, time: f64) {
        let held = Vec::from_iter(self.unrolled.held.values().map(|copy| self.read(copy, time).to_vec()));
        for (state, rate) in self.states.iter_mut().zip(&self.unrolled.rates).filter(|pair| !pair.1.steps.is_empty()) {
            let steps =
                rate.steps.iter().flat_map(|&(j, weight)| [(weight, &held[j][..]), (-weight, &self.held[j][..])]);
            *state = weighted_sum(self.width, steps.chain([(1.0, &state[..])]));
        }
        self.held = held;
    }

    fn advance(&mut self, transition: &Matrix) {
        let before = || self.states.iter().chain(&self.held).map(Vec::as_slice);
        self.states =
            transition.iter().map(|row| weighted_sum(self.width, row.iter().copied().zip(before()))).collect();
    }
}

fn weighted_sum<'a>(width: usize, terms: impl Iterator<Item = (f64, &'a [f64])>) -> Vec<f64> {
    let mut sum = vec![0.0; width];
    for (weight, row) in terms.filter(|term| term.0 != 0.0) {
        checkpoint(width);
        sum.iter_mut().zip(row).for_each(|(sum, entry)| *sum += weight * entry);
    }
    sum
}

/// How these states move in a time, as weights on themselves and then on the held values.
fn transition(unrolled: &Unrolled, states: &[usize], time: f64) -> Option<Matrix> {
    let row = |&state: &usize| {
        let mut row = vec![0.0; states.len() + unrolled.held.len()];
        let rate = &unrolled.rates[state];
        let own = rate.states.iter().filter_map(|&(read, weight)| Some((states.binary_search(&read).ok()?, weight)));
        let held = rate.held.iter().map(|&(read, weight)| (states.len() + read, weight));
        own.chain(held).for_each(|(column, weight)| row[column] += weight * time);
        row
    };
    exponential(states.iter().map(row).collect())
}

/// The order of the samples at one instant, as places among the updates. The readings that pass the cut count too.
fn groups(hybrid: &Hybrid, unrolled: &Unrolled) -> Vec<Vec<usize>> {
    let symbol = |node: usize| if let Law::Held { symbol, .. } = hybrid.nodes[node].law { Some(symbol) } else { None };
    let update = |place: usize| {
        unrolled.updates.iter().position(|update| symbol(update.0) == Some(hybrid.system.discretes[place].symbol))
    };
    let groups = hybrid.system.sample_groups_reading(|block| {
        let terms =
            block.iter().filter_map(|sample| update(sample.0)).flat_map(|place| &unrolled.updates[place].1.held);
        let copies = terms.map(|term| unrolled.held[term.0]).filter(|copy| copy.shift == 0.0);
        copies.filter_map(|copy| symbol(copy.node)).collect()
    });
    groups.into_iter().map(|group| group.into_iter().filter_map(update).collect()).collect()
}
