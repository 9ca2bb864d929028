//! A periodic steady state in numbers, as a run finds it and an analysis averages it.

use halfarrow_symbolic::Symbol;

use crate::graph::Mode;

#[derive(Clone, Debug)]
pub struct CycleResponse {
    pub period: f64,
    /// The real and imaginary part of each Floquet multiplier, the largest first.
    pub multipliers: Vec<[f64; 2]>,
    /// What one cycle hands to the next: the states, and then the samples.
    pub variables: Vec<Symbol>,
    /// The largest magnitude of each.
    pub peaks: Vec<f64>,
    /// Over the cycle: the states, each bond's effort and flow, the signals, and the outputs.
    pub means: Vec<f64>,
    /// A column for each variable at the start of the cycle, and then for each input. It has the slopes of the variables
    /// at the end, and then those of the means.
    pub slopes: Vec<Vec<f64>>,
    pub intervals: Vec<Interval>,
}

/// A part of the cycle in which nothing switches.
#[derive(Clone, Debug)]
pub struct Interval {
    pub from: f64,
    pub mode: Option<Mode>,
}
