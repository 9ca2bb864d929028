//! Whether a continuous loop with delays is stable, where a Padé approximant of the usual order may not tell.
//!
//! A pole can grow only at a frequency at which the gain round the delays reaches 1, or at which the rest grows by itself. So an
//! approximant that holds up to the highest such frequency has the true verdict.

use std::f64::consts::E;

use halfarrow_core::graph::Graph;
use halfarrow_model::diagnostic::{Code, Diagnostic};
use halfarrow_model::words::figure;
use num_complex::Complex64;

use super::eigenvalues;
use crate::frequency::with_delays_opened;
use crate::linear::{Values, approximate_delays};
use crate::numeric::{Factored, factor_channel};
use crate::system::AnalysisSystem;
use crate::transfer::Channel;

const MAX_ORDER: usize = 48;
/// Of the approximant, at the highest frequency that matters.
const ERROR: f64 = 1e-7;
/// The frequencies that are tried, for each of so many decades from a tenth of a radian of delay.
const PER_DECADE: i32 = 30;
const DECADES: i32 = 6;

/// `poles` are those with approximants of `order`. Gives poles whose verdict is the true one, or `None` if these have it.
pub(crate) fn surer_poles(
    graph: &Graph,
    system: &AnalysisSystem,
    (order, poles): (usize, &[Complex64]),
    budget: usize,
) -> Result<Option<Vec<Complex64>>, Diagnostic> {
    let mut arena = system.arena.clone();
    let mut values = Values::new(&mut arena, system);
    let times = Vec::from_iter(system.delays.iter().map(|delay| values.number(&mut arena, delay.time)));
    let longest = times.iter().copied().fold(0.0, f64::max);
    let plainly_grows = |order: usize, poles: &[Complex64]| {
        poles.iter().any(|pole| pole.re > 0.01 * pole.norm() && pole.norm() * longest <= order as f64)
    };
    if longest == 0.0 || plainly_grows(order, poles) {
        return Ok(None);
    }
    let lag = longest * highest_frequency(graph, system, longest, budget)?;
    let needed = (order..=MAX_ORDER).find(|&order| (E * lag / (4 * order) as f64).powi(2 * order as i32 + 1) < ERROR);
    if needed == Some(order) {
        return Ok(None);
    }
    let higher = needed.unwrap_or(MAX_ORDER / 2);
    let undelayed =
        approximate_delays(graph, system, higher).or_else(|_| approximate_delays(graph, system, higher + 1))?;
    let poles = eigenvalues(graph, &undelayed.system, budget)?;
    if needed.is_none() && !plainly_grows(higher, &poles) {
        let message = format!(
            "the loop's gain reaches 1 at {} radians of its delay, which is past the limit for a verdict",
            figure(lag)
        );
        return Err(Diagnostic::error(Code::Limit, message).with_hint("`bode` has its exact margins"));
    }
    Ok(Some(poles))
}

fn highest_frequency(graph: &Graph, system: &AnalysisSystem, longest: f64, budget: usize) -> Result<f64, Diagnostic> {
    let count = system.delays.len();
    let (open_graph, open) = with_delays_opened(graph, system);
    let mut arena = system.arena.clone();
    let mut parts: Vec<(usize, usize, Factored)> = Vec::new();
    for (from, to) in (0..count).flat_map(|from| (0..count).map(move |to| (from, to))) {
        let [input, output] = [graph.inputs.len() + from, graph.outputs.len() + to];
        let Channel { a, b, c, d } = Channel::find(&mut arena, &open_graph, &open, input, output, budget)?;
        let part =
            factor_channel(&mut arena, &open, &a, [&b, &c, &d]).map_err(|fault| fault.diagnostic(system, "poles"))?;
        parts.extend((!part.is_zero()).then_some((from, to, part)));
    }
    // The spectral radius of the parts' magnitudes is at least that of the loop, whatever the phases.
    let reaches_one = |omega: f64| {
        let mut signal = vec![1.0; count];
        let mut growth = 0.0;
        let gains = Vec::from_iter(
            parts.iter().map(|(from, to, part)| (*from, *to, part.logarithm(omega).re.min(200.0).exp())),
        );
        for round in 0..20 * count {
            let mut next = vec![0.0; count];
            gains.iter().for_each(|&(from, to, gain)| next[to] += gain * signal[from]);
            let size = next.iter().copied().fold(0.0, f64::max);
            if size == 0.0 {
                return false;
            }
            growth += if round >= 8 * count { size.ln() } else { 0.0 };
            signal = next.iter().map(|value| value / size).collect();
        }
        growth > 0.9_f64.ln() * (12 * count) as f64
    };
    let poles = || parts.iter().flat_map(|part| &part.2.poles);
    let grid =
        (0..=PER_DECADE * DECADES).map(|step| 0.1 / longest * 10_f64.powf(f64::from(step) / f64::from(PER_DECADE)));
    let tried = grid.chain(poles().map(|pole| pole.im.abs())).filter(|&omega| reaches_one(omega));
    let growing = poles().filter(|pole| pole.re > 0.0).map(|pole| pole.norm());
    Ok(1.1 * tried.chain(growing).fold(0.0, f64::max))
}
