//! Exact delays joined by rational parts.

use std::collections::BTreeMap;

use halfarrow_core::graph;
use halfarrow_core::graph::{Graph, Named, Term};
use halfarrow_core::system::{Dynamics, Input};
use halfarrow_model::diagnostic::Diagnostic;
use halfarrow_symbolic::Tree;
use num_complex::Complex64;

use crate::numeric::Factored;
use crate::numeric::lu::Lu;
use crate::numeric::scalar::Effort;
use crate::system::AnalysisSystem;

/// A delay's index, or `None` for the input at the start of a part and the output at its end.
type End = Option<usize>;

#[derive(Clone, Debug)]
pub(super) struct Network {
    times: Vec<f64>,
    /// Those that lie between the input and the output.
    parts: Vec<(End, End, Factored)>,
}

/// Each delayed value becomes one more input, and what it delays one more output.
pub(crate) fn with_delays_opened(graph: &Graph, system: &AnalysisSystem) -> (Graph, AnalysisSystem) {
    let mut open = Dynamics::clone(system);
    let mut inputs = Vec::new();
    let mut outputs = Vec::new();
    for delay in std::mem::take(&mut open.delays) {
        let name = graph[delay.signal].name.clone();
        inputs.push(graph::Input { name: name.clone(), waveform: None, source: None });
        outputs.push(Named { name, formula: Tree::Leaf(Term::Signal(delay.signal)) });
        open.inputs.push(Input { symbols: delay.symbols().collect(), waveform: None });
        open.outputs.push(delay.input);
    }
    (graph.clone().with_ends(inputs, outputs), system.with_dynamics(open))
}

impl Network {
    pub fn new(
        times: &[f64],
        mut part: impl FnMut(End, End) -> Result<Factored, Diagnostic>,
    ) -> Result<Self, Diagnostic> {
        let mut parts = Vec::new();
        let mut driven = vec![None];
        let mut next = 0;
        while let Some(&from) = driven.get(next) {
            for to in (0..times.len()).map(Some).chain([None]) {
                let function = part(from, to)?;
                if !function.is_zero() {
                    driven.extend((!driven.contains(&to)).then_some(to));
                    parts.push((from, to, function));
                }
            }
            next += 1;
        }
        let mut seen = vec![None];
        while let Some(part) = parts.iter().find(|part| seen.contains(&part.1) && !seen.contains(&part.0)) {
            seen.push(part.0);
        }
        parts.retain(|part| seen.contains(&part.1));
        let time = |(delay, &time): (usize, &f64)| if seen.contains(&Some(delay)) { time } else { 0.0 };
        Ok(Self { times: times.iter().enumerate().map(time).collect(), parts })
    }

    pub fn total_delay(&self) -> f64 {
        self.times.iter().sum()
    }

    pub fn roots(&self) -> impl Iterator<Item = Complex64> {
        self.parts.iter().flat_map(|part| part.2.roots())
    }

    /// The value at s = jω, and an estimate of its relative error.
    pub fn value(&self, omega: f64) -> (Complex64, f64) {
        // A part may be infinite where the whole is not.
        let is_at_pole = self.roots().any(|root| root == Complex64::new(0.0, omega));
        let omega = if is_at_pole { omega * (1.0 + 1e-8) } else { omega };
        let count = self.times.len();
        let mut rows = Vec::from_iter((0..count).map(|delay| BTreeMap::from([(delay, Complex64::ONE)])));
        let mut right = vec![Complex64::ZERO; count];
        let mut to_output = Vec::new();
        let mut error = 0.0_f64;
        for &(from, to, ref function) in &self.parts {
            let lag = from.map_or(0.0, |delay| omega * self.times[delay]);
            let value = (function.logarithm(omega) - Complex64::new(0.0, lag)).exp();
            error = error.max(function.error + f64::EPSILON * lag);
            match (from, to) {
                (_, None) => to_output.push((from, value)),
                (None, Some(to)) => right[to] = value,
                (Some(from), Some(to)) => *rows[to].entry(from).or_default() -= value,
            }
        }
        let Some(lu) = Lu::new(rows, &mut Effort::unlimited()) else { return (f64::INFINITY.into(), 0.0) };
        let delayed = lu.solve(right);
        let terms = to_output.iter().map(|&(from, value)| from.map_or(value, |delay| value * delayed[delay]));
        let sum: Complex64 = terms.clone().sum();
        (sum, error * (terms.map(Complex64::norm).sum::<f64>() / sum.norm()).max(1.0))
    }
}
