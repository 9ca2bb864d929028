//! Pseudorandom values, each a function of its number, so that they do not depend on how a solver steps.

use std::f64::consts::TAU;
use std::ops::RangeInclusive;

use halfarrow_symbolic::Curve;

/// The lengths of shift register for which [`Noise::binary`] has a sequence.
pub const SEQUENCE_BITS: RangeInclusive<u64> = 2..=20;

/// By length, from 2 on: the feedback of a Galois shift register that goes through every state but zero.
const TAPS: [u32; 19] = [
    0x3, 0x6, 0xc, 0x14, 0x30, 0x60, 0xb8, 0x110, 0x240, 0x500, 0xe08, 0x1c80, 0x3802, 0x6000, 0xd008, 0x12000,
    0x20400, 0x72000, 0x90000,
];

/// Its values have a mean square of one. Before the first there is none, so a steady state is quiet.
#[derive(Debug)]
pub struct Noise {
    name: String,
    seed: u64,
    /// One period of a binary sequence; empty for Gaussian noise.
    sequence: Vec<bool>,
}

impl Noise {
    /// With no seed it takes one from its name, so that two blocks are independent.
    pub fn gaussian(name: &str, seed: Option<u64>) -> Self {
        let seed = seed.unwrap_or_else(|| name.bytes().fold(0, |seed, byte| split_mix(seed, byte.into())));
        Self { name: format!("gaussian_{name}"), seed: split_mix(seed, 0), sequence: Vec::new() }
    }

    /// A maximum-length sequence, which the seed only shifts. `bits` is one of [`SEQUENCE_BITS`].
    pub fn binary(name: &str, seed: Option<u64>, bits: u64) -> Self {
        let noise = Self::gaussian(name, seed);
        let length = (1_u64 << bits) - 1;
        let taps = TAPS[bits as usize - 2];
        let first = (1 + noise.seed % length) as u32;
        let states = std::iter::successors(Some(first), |state| Some((state >> 1) ^ ((state & 1) * taps)));
        let sequence = states.take(length as usize).map(|state| state & 1 == 1).collect();
        Self { name: format!("prbs_{name}"), sequence, ..noise }
    }

    /// In (0, 1].
    pub fn uniform(&self, number: u64) -> f64 {
        ((split_mix(self.seed, number) >> 11) + 1) as f64 / (1_u64 << 53) as f64
    }

    /// By the Box–Muller transform.
    pub fn normal(&self, number: u64) -> f64 {
        (-2.0 * self.uniform(number << 1).ln()).sqrt() * (TAU * self.uniform(number << 1 | 1)).cos()
    }
}

impl Curve for Noise {
    fn name(&self) -> &str {
        &self.name
    }

    fn knots(&self) -> &[f64] {
        &[]
    }

    fn degree(&self) -> u8 {
        0
    }

    fn smoothness(&self) -> u8 {
        0
    }

    fn value(&self, number: f64, _: isize, _: u8) -> f64 {
        if number < 0.0 {
            return 0.0;
        }
        let number = number as u64;
        if !self.sequence.is_empty() {
            return if self.sequence[(number % self.sequence.len() as u64) as usize] { 1.0 } else { -1.0 };
        }
        self.normal(number)
    }
}

/// Output `number` of the SplitMix64 generator. Saved models rely on it, so it never changes.
fn split_mix(seed: u64, number: u64) -> u64 {
    let state = seed.wrapping_add(number.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15));
    let state = (state ^ (state >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let state = (state ^ (state >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    state ^ (state >> 31)
}
