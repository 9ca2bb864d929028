//! Absolute tolerances from the states' own sizes.
//!
//! A state's size is the largest value that it has had. While that is next to nothing, a floor stands in: a small part
//! of what its neighbours, the energy around it or a source could bring it to. A state that hardly moves, such as the heat
//! in a warm mass, is measured by its swing instead.

use petgraph::unionfind::UnionFind;

use crate::machine::Machine;
use crate::numeric::{Pattern, largest};

/// The part of a plausible size that is taken as a floor.
const FLOOR: f64 = 1e-6;

pub struct Sizes<'a> {
    pattern: &'a Pattern,
    /// By entry of the pattern, the entry across the diagonal.
    mirrors: Vec<Option<usize>>,
    /// By state, one of the states with which it exchanges energy.
    groups: Vec<usize>,
    /// By state, 1/√C or 1/√I for a linear store, whose size at energy E is √(2E) over this. Otherwise zero.
    weights: Vec<f64>,
    /// By state, whether it can die down and grow again from however little is left.
    regrows: &'a [bool],
    pub peaks: Vec<f64>,
    /// By state, its least and greatest value.
    ranges: Vec<(f64, f64)>,
    /// By state, how far its present rate is about to move it.
    seeds: Vec<f64>,
}

impl<'a> Sizes<'a> {
    pub fn new(machine: &mut Machine<'a>) -> Self {
        let (program, pattern) = (machine.program, &machine.program.jacobian.pattern);
        let (count, mut mirrors) = (pattern.size(), Vec::new());
        let mut coupled = UnionFind::new(count);
        for row in 0..count {
            for (_, column) in pattern.row(row) {
                mirrors.push(pattern.place(column, row));
                if pattern.place(column, row).is_some() {
                    coupled.union(row, column);
                }
            }
        }
        let weights = machine.values(&program.stiffnesses).iter().map(|stiffness| stiffness.abs().sqrt()).collect();
        let [peaks, seeds] = [(); 2].map(|()| vec![0.0; count]);
        let ranges = vec![(f64::INFINITY, f64::NEG_INFINITY); count];
        Self {
            regrows: &program.regrows,
            pattern,
            mirrors,
            ranges,
            groups: coupled.into_labeling(),
            weights,
            peaks,
            seeds,
        }
    }

    pub fn observe(&mut self, states: &[f64]) {
        for ((peak, range), &state) in self.peaks.iter_mut().zip(&mut self.ranges).zip(states) {
            (*peak, *range) = (peak.max(state.abs()), (range.0.min(state), range.1.max(state)));
        }
    }

    /// The factor that tightens the tolerance of a state whose swing is under a hundredth of its value.
    pub fn fineness(&self, state: usize, rtol: f64) -> f64 {
        let swing = (self.ranges[state].1 - self.ranges[state].0).max(100.0 * self.seeds[state]);
        if 100.0 * swing >= self.peaks[state] {
            return 1.0;
        }
        (100.0 * swing / self.peaks[state]).max(1e-4).max(1e-12 / rtol).min(1.0)
    }

    /// The inverse of the time in which a state answers to itself and its neighbours.
    pub fn pace(&self, jacobian: &[f64], row: usize) -> f64 {
        let loops = self.pattern.row(row).filter_map(|(place, _)| Some((place, self.mirrors[place]?)));
        largest(loops.map(|(place, mirror)| jacobian[place].abs().sqrt() * jacobian[mirror].abs().sqrt()))
    }

    /// Notes where `rates`, the largest in the next `moment`, will take the states.
    pub fn sow(&mut self, jacobian: &[f64], rates: &[f64], moment: f64) {
        for (row, rate) in rates.iter().enumerate() {
            self.seeds[row] = 0.01 * rate / self.pace(jacobian, row).max(1.0 / moment);
        }
    }

    /// No state answers more slowly than `span`, since the run is over by then.
    pub fn tolerances(&self, jacobian: &[f64], states: &[f64], rtol: f64, span: f64) -> Vec<f64> {
        let count = states.len();
        let own = |state: usize| self.peaks[state].max(self.seeds[state]);
        let mut root_energies = vec![0.0_f64; count];
        for (state, &group) in self.groups.iter().enumerate() {
            root_energies[group] = root_energies[group].max(own(state) * self.weights[state]);
        }
        let driven = |row: usize, sizes: &[f64]| {
            let others = self.pattern.row(row).filter(|&(_, column)| column != row);
            largest(others.map(|(place, column)| jacobian[place] * sizes[column]))
                / self.pace(jacobian, row).max(1.0 / span)
        };
        let size = |state: usize| {
            let shared = root_energies[self.groups[state]] / self.weights[state];
            let rounding = 1e-13 / rtol;
            (self.fineness(state, rtol) * own(state))
                .max(FLOOR.max(rounding) * driven(state, states))
                .max(if shared.is_finite() { FLOOR * shared } else { 0.0 })
        };
        let mut sizes: Vec<f64> = (0..count).map(size).collect();
        // What is still at rest takes its size from whatever will move it.
        for state in (0..count).chain((0..count).rev()).chain(0..count) {
            if sizes[state] == 0.0 {
                sizes[state] = 1e-3 * driven(state, &sizes);
            }
        }
        for state in (0..count).filter(|&state| self.regrows[state] && self.peaks[state] > 0.0) {
            sizes[state] = 1e-25 * self.peaks[state];
        }
        sizes.iter().map(|size| (0.1 * rtol * size).max(1e-130)).collect()
    }
}
