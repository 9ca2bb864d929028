//! Exact delays joined by rational parts. There is no finite set of poles, so the phase is followed up the axis.

use std::collections::BTreeMap;
use std::f64::consts::{PI, TAU};

use halfarrow_core::graph;
use halfarrow_core::graph::{Graph, Named, Term};
use halfarrow_core::system::{Dynamics, Input};
use halfarrow_model::diagnostic::{Code, Diagnostic};
use halfarrow_model::words::figure;
use halfarrow_symbolic::Tree;
use num_complex::Complex64;

use super::Sample;
use crate::numeric::Factored;
use crate::numeric::lu::Lu;
use crate::numeric::scalar::Effort;
use crate::system::AnalysisSystem;

/// The most radians of delay through which the phase is followed.
const MAX_LAG: f64 = 1e5;
/// The finest step, as a fraction of the frequency.
const FINEST: f64 = 1e-10;

/// A delay's index, or `None` for the input at the start of a part and the output at its end.
type End = Option<usize>;

#[derive(Clone, Debug)]
pub(super) struct Network {
    times: Vec<f64>,
    /// Those that lie between the input and the output.
    parts: Vec<(End, End, Factored)>,
}

/// Each delayed value becomes one more input, and what it delays one more output.
pub(super) fn opened(graph: &Graph, system: &AnalysisSystem) -> (Graph, AnalysisSystem) {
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

    /// Below this frequency, the Padé approximants are exact to rounding.
    pub fn start(&self) -> f64 {
        0.01 / self.total_delay()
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

    /// Steps from a sample to a higher frequency, each so short that the logarithm changes little.
    pub fn follow(&self, mut here: Sample, omega: f64) -> Result<Sample, Diagnostic> {
        if omega * self.total_delay() > MAX_LAG {
            let highest = figure(MAX_LAG / self.total_delay());
            let message = format!("the phase through these delays is followed only up to the limit of {highest} rad/s");
            return Err(Diagnostic::error(Code::Limit, message).with_hint("ask for lower frequencies"));
        }
        let mut step = f64::INFINITY;
        let mut is_falling = true;
        while here.omega < omega {
            let nearest = self.roots().map(|root| root.re.hypot(root.im - here.omega)).fold(here.omega, f64::min);
            let finest = FINEST * here.omega;
            step = step.min(0.3 * nearest).min(0.3 / self.total_delay()).max(finest);
            let next = omega.min(here.omega + step);
            let (size, turn) = self.value(next).0.to_polar();
            let growth = size.ln() - here.logarithm.re;
            let mut turn = (turn - here.logarithm.im + PI).rem_euclid(TAU) - PI;
            if growth.is_finite() && growth.hypot(turn) > 0.5 && step > finest {
                step /= 2.0;
                continue;
            }
            // At a zero or pole on the axis, the phase steps as it would with a little damping.
            if turn.abs() > 2.0 && (turn > 0.0) != is_falling {
                turn -= TAU.copysign(turn);
            }
            if step > 100.0 * finest {
                is_falling = growth < 0.0;
            }
            let (size, turn) = if turn.is_nan() { (f64::INFINITY, 0.0) } else { (size, turn) };
            here = Sample { omega: next, logarithm: Complex64::new(size.ln(), here.logarithm.im + turn) };
            step *= 2.0;
        }
        Ok(here)
    }
}
