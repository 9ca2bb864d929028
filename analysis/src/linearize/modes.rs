//! Each mode's figures and where its energy is, and the verdict on stability.

use std::collections::BTreeMap;

use halfarrow_symbolic::Rational;
use num_complex::Complex64;

use super::Plant;
use crate::numeric::Factored;
use crate::numeric::float::Float;
use crate::numeric::lu::Lu;
use crate::numeric::roots::{Bordered, has_jordan_chains};
use crate::numeric::scalar::{Effort, Phasor, Scalar};
use crate::numeric::values::{Sparse, jitter, to_f64};

/// Up to this order, shapes are found in long floats even where the model is not stiff.
const SMALL: usize = 24;
const STIFF: f64 = 1e8;
/// Inverse iteration is shifted off the eigenvalue by this fraction of it.
const SHIFT: f64 = 1e-13;
/// A smaller share of a mode's energy is not listed.
const LEAST_SHARE: f64 = 1e-4;

/// A real eigenvalue, or a pair of complex ones.
#[derive(Clone, Debug)]
pub struct Mode {
    /// The upper one of a pair.
    pub eigenvalue: Complex64,
    pub multiplicity: usize,
    /// The stores and their shares of the mode's energy, largest first. A repeated mode has no one shape, and so no
    /// shares; nor has one that stands still or that moves only signals.
    pub energy: Vec<(String, f64)>,
    /// Where there are no shares, the states that take part.
    pub states: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stability {
    Asymptotic,
    /// Some eigenvalues are on the imaginary axis, each with as many eigenvectors as it has copies.
    Marginal,
    /// An eigenvalue on the axis has too few eigenvectors, so a motion grows as a power of time.
    Drifting,
    /// An eigenvalue is in the right half-plane.
    Unstable,
    /// The model has samples or delays, and its true poles cannot be found.
    Unknown,
}

impl Mode {
    /// The natural frequency, in rad/s.
    pub fn frequency(&self) -> f64 {
        self.eigenvalue.norm()
    }

    /// The damping ratio. It is negative for a mode that grows.
    pub fn damping(&self) -> Option<f64> {
        (self.frequency() > 0.0).then(|| -self.eigenvalue.re / self.frequency() + 0.0)
    }

    /// Of the envelope, in seconds. It is negative for a mode that grows.
    pub fn time_constant(&self) -> Option<f64> {
        (self.eigenvalue.re != 0.0).then(|| -1.0 / self.eigenvalue.re)
    }
}

pub(super) fn stability(a: &[Sparse], eigenvalues: &[Complex64]) -> Stability {
    let on_axis: Vec<Complex64> = eigenvalues.iter().copied().filter(|root| root.re == 0.0).collect();
    if eigenvalues.iter().any(|root| root.re > 0.0) {
        Stability::Unstable
    } else if on_axis.is_empty() {
        Stability::Asymptotic
    } else if on_axis.windows(2).any(|pair| pair[0] == pair[1]) && has_jordan_chains(a) {
        Stability::Drifting
    } else {
        Stability::Marginal
    }
}

/// Slowest first. If the work on their shapes passes its limit, the fastest have neither shares nor states.
pub(super) fn modes(plant: &Plant, spectrum: &Factored, states: &[String]) -> Vec<Mode> {
    let rates = || spectrum.poles.iter().map(|root| root.norm()).filter(|&rate| rate > 0.0);
    let slowest = rates().next().unwrap_or(1.0);
    let fastest = rates().next_back().unwrap_or(1.0);
    let bits = 256 + Bordered::driven(&plant.a, &[]).bits() - 2 * plant.a.len() as u64;
    let mut effort = Effort::new(bits);
    // Signals drive one way, so some states stand quite still in some modes, which rounding would hide.
    let has_signals = plant.ports.len() < plant.a.len();
    let is_delicate = plant.a.len() <= SMALL || fastest > STIFF * slowest || has_signals;
    let mut mode = |alike: &[Complex64]| {
        let eigenvalue = alike[0];
        let multiplicity = alike.len();
        let shift = eigenvalue + SHIFT * eigenvalue.norm().max(slowest);
        let found = if is_delicate || multiplicity > 1 || eigenvalue == Complex64::ZERO {
            let entry = |entry: &Rational| Phasor::real(Float::from_rational(entry, bits));
            shape(plant, shift, entry, |value| Phasor::new(value, bits), Phasor::rounded, &mut effort)
        } else {
            shape(plant, shift, |entry| to_f64(entry).into(), |value| value, |&value| value, &mut effort)
        };
        let (moving, powers) = found.unwrap_or_default();
        let total = powers.iter().sum::<f64>();
        let mut energy = Vec::<(String, f64)>::new();
        if multiplicity == 1 && eigenvalue != Complex64::ZERO && total.is_normal() {
            for ((name, _), power) in plant.ports.iter().zip(powers) {
                match energy.last_mut().filter(|last| last.0 == *name) {
                    Some(last) => last.1 += power / total,
                    None => energy.push((name.clone(), power / total)),
                }
            }
        }
        energy.retain(|store| store.1 >= LEAST_SHARE);
        energy.sort_by_key(|store| -(store.1 * 1e6).round() as i64);
        let states = moving.into_iter().filter(|_| energy.is_empty()).map(|state| states[state].clone()).collect();
        Mode { eigenvalue, multiplicity, energy, states }
    };
    spectrum.poles.chunk_by(|a, b| a == b).filter(|alike| alike[0].im >= 0.0).map(&mut mode).collect()
}

/// By inverse iteration, the states that move and the amplitude of the power at each store's port. All move at one
/// complex frequency, so the powers are in the ratio of the energies, for dependent stores too.
fn shape<F: Scalar>(
    plant: &Plant,
    shift: Complex64,
    entry: impl Fn(&Rational) -> F,
    constant: impl Fn(Complex64) -> F,
    rounded: impl Fn(&F) -> Complex64,
    effort: &mut Effort,
) -> Option<(Vec<usize>, Vec<f64>)> {
    effort.spend(10 * plant.a.len())?;
    let shifted = |(i, row): (usize, &Sparse)| {
        let mut row: BTreeMap<usize, F> = row.iter().map(|(j, value)| (*j, entry(value))).collect();
        let diagonal = row.entry(i).or_insert_with(F::zero);
        *diagonal = diagonal.minus(&constant(shift));
        row
    };
    let lu = Lu::new(plant.a.iter().enumerate().map(shifted).collect(), effort)?;
    let mut vector = Vec::from_iter((0..plant.a.len()).map(|i| constant(jitter(i as u64).into())));
    let mut before = vec![];
    for _ in 0..6 {
        let next = lu.solve(vector.clone());
        let scale = next.iter().max_by(|a, b| a.size().total_cmp(&b.size()))?.inverse();
        before = std::mem::replace(&mut vector, next.iter().map(|part| part.times(&scale)).collect());
    }
    // What still shrinks belongs to other modes.
    vector
        .iter_mut()
        .zip(before)
        .filter(|(now, before)| now.size() < before.size() - 8.0)
        .for_each(|(now, _)| *now = F::zero());
    let value =
        |row: &Sparse| rounded(&row.iter().fold(F::zero(), |sum, (j, by)| sum.plus(&entry(by).times(&vector[*j]))));
    let powers = plant.ports.iter().map(|(_, [effort, flow])| value(effort).norm() * value(flow).norm()).collect();
    Some(((0..vector.len()).filter(|&state| !vector[state].is_zero()).collect(), powers))
}
