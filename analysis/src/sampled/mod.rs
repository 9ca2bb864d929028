//! Sampled loops as they are: their poles in z, and their loop gain.
//!
//! `hybrid` has the linear equations in numbers. `unrolled` moves each delay back to the held values that it delays, and
//! `lifted` is the exact map of one common period. `gain` evaluates a loop on the unit circle.

mod gain;
mod hybrid;
mod lifted;
mod unrolled;

use halfarrow_core::graph::{Graph, LoopFunction};
use halfarrow_model::diagnostic::{Code, Diagnostic, listed};
use num_complex::Complex64;

pub(crate) use self::gain::SampledLoop;
use self::hybrid::Hybrid;
use self::lifted::{Lifted, OVERFLOW};
use self::unrolled::{AtCut, Unrolled};
use crate::linear::{approximate_delays, has_samples, keep_symbols};
use crate::system::{AnalysisSystem, Sampled};

/// For a delay in a loop that no sample interrupts. It is right to a millionth up to ωT = 5.
const PADE_ORDER: usize = 8;

/// The poles in z, over the samples' common period.
#[derive(Clone, Debug)]
pub(crate) struct Multipliers {
    pub period: f64,
    /// The largest first. One that is on the unit circle, as far as rounding can tell, has a modulus of 1.
    pub values: Vec<Complex64>,
}

/// They come with any warning.
pub(crate) fn multipliers(
    graph: &Graph,
    sampled: &Sampled,
    budget: usize,
) -> Result<(Multipliers, Option<Diagnostic>), Diagnostic> {
    let (hybrid, warning) = finite(graph, sampled, false, budget)?;
    Ok((Multipliers::of(&hybrid, AtCut::Closed)?, warning))
}

/// `sampled` is opened, from its last input to its first output. `None` if a loop with no sample in it goes through the
/// cut, or no loop at all: then there is no function of z.
pub(crate) fn sampled_loop(
    graph: &Graph,
    sampled: &Sampled,
    function: LoopFunction,
    budget: usize,
) -> Result<Option<(SampledLoop, Option<Diagnostic>)>, Diagnostic> {
    let (hybrid, warning) = finite(graph, sampled, true, budget)?;
    let Some(period) = hybrid.period_of_loop().filter(|&period| period > 0.0) else { return Ok(None) };
    let lifted = Lifted::new(&hybrid, &Unrolled::new(&hybrid, AtCut::Marked)?)?;
    if lifted.overflows() {
        return Err(out_of_range());
    }
    let poles = [Multipliers::of(&hybrid, AtCut::Open)?, Multipliers::of(&hybrid, AtCut::Closed)?];
    Ok(Some((SampledLoop::new(&lifted, function, &poles, period, hybrid.total_delay()), warning)))
}

/// Whether a model that has samples, and one output, needs no operating point.
pub fn is_linear_but_for_samples(graph: &Graph, system: &AnalysisSystem, budget: usize) -> bool {
    has_samples(system)
        && !system.inputs.is_empty()
        && system.outputs.len() == 1
        && keep_symbols(graph, system, &[]).is_ok_and(|(system, _)| {
            Hybrid::new(graph, &system, &[], true, budget).err().is_none_or(|fault| fault.code != Code::Nonlinear)
        })
}

/// With finitely many states, which takes an approximant only where a delay is in a continuous loop.
fn finite(
    graph: &Graph,
    Sampled { system, jumps }: &Sampled,
    is_opened: bool,
    budget: usize,
) -> Result<(Hybrid, Option<Diagnostic>), Diagnostic> {
    let hybrid = Hybrid::new(graph, system, jumps, is_opened, budget)?;
    if !hybrid.has_delay_in_continuous_loop() {
        return Ok((hybrid, None));
    }
    let undelayed = approximate_delays(graph, system, PADE_ORDER)?;
    let message = format!(
        "a loop with no sample in it has a delay, so a Padé approximant of order {PADE_ORDER} stands for {}",
        listed(&undelayed.approximated)
    );
    let warning = Diagnostic::warning(Code::Approximate, message).naming(&undelayed.approximated);
    Ok((Hybrid::new(graph, &undelayed.system, jumps, is_opened, budget)?, Some(warning)))
}

impl Multipliers {
    fn of(hybrid: &Hybrid, at_cut: AtCut) -> Result<Self, Diagnostic> {
        let unrolled = Unrolled::new(hybrid, at_cut)?;
        let lifted = Lifted::new(hybrid, &unrolled)?;
        let values = match lifted.overflows() {
            true => vec![OVERFLOW.into()],
            false => lifted.multipliers(&unrolled).ok_or_else(out_of_range)?,
        };
        Ok(Self { period: lifted.period, values })
    }

    /// Whether all that is known is that one is beyond the one value that is given.
    pub fn overflows(&self) -> bool {
        self.values == [OVERFLOW.into()]
    }

    /// The same poles in s. One at the origin of z is infinitely fast.
    pub fn in_s(&self) -> impl Iterator<Item = Complex64> {
        self.values.iter().map(|&z| in_s(z, self.period))
    }
}

pub(crate) fn in_s(z: Complex64, period: f64) -> Complex64 {
    let growth = Some(z.norm().ln()).filter(|growth| growth.abs() > 4.0 * f64::EPSILON).unwrap_or(0.0);
    Complex64::new(growth / period, z.arg() / period)
}

pub(crate) fn out_of_range() -> Diagnostic {
    Diagnostic::error(Code::NotFinite, "over the samples' common period, a motion grows past the largest number")
        .with_hint("the plant or an inner loop is violently unstable: analyse that part first")
}

fn too_large(what: String) -> Diagnostic {
    Diagnostic::error(Code::Limit, format!("the sampled loop is too large to analyse: {what}"))
        .with_hint("a period that is so short beside the rest matters little, so analyse that block as continuous")
}
