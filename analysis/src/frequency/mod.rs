//! The response to sines, from poles and zeros. Each factor has its own continuous phase, so the phase at one
//! frequency does not depend on which others are asked for.

mod features;
mod grid;
mod network;
mod pointwise;
mod record;
mod show;

use std::f64::consts::LN_10;

pub use features::{Band, Features, Margin, Margins};
use halfarrow_core::graph::{Graph, LoopFunction};
use halfarrow_model::diagnostic::{Code, Diagnostic, listed};
use halfarrow_model::words::figure;
use halfarrow_symbolic::{Arena, Expr};
use num_complex::Complex64;

use self::network::Network;
pub(crate) use self::network::with_delays_opened;
use self::pointwise::Pointwise;
use crate::linear::{approximate_delays, keep_symbols, separate_delays};
use crate::numeric::values::{Entries, to_f64};
use crate::numeric::{Factored, PADE_ORDER, doubt, factor_channel};
use crate::sampled::sampled_loop;
use crate::system::AnalysisSystem;
use crate::transfer::{Channel, TransferFunction, find_ends};

const WANTED: &str = "frequency response";

#[derive(Clone, Debug)]
pub struct Response {
    pub input: String,
    pub output: String,
    /// Where it is a function of a loop, which one, and where that was cut.
    pub of_loop: Option<(LoopFunction, String)>,
    /// The function without its `delay`. Where it is known `pointwise`, one that is right at low frequencies.
    rational: Factored,
    delay: f64,
    pointwise: Option<Pointwise>,
}

#[derive(Clone, Copy, Debug)]
pub struct Sample {
    /// In rad/s.
    pub omega: f64,
    logarithm: Complex64,
}

/// From the input of that name to an output that was asked for when the model was analysed. Other inputs are zero.
/// `budget` limits the symbolic work.
pub fn frequency_response(
    graph: &Graph,
    system: &AnalysisSystem,
    input: &str,
    output: &str,
    budget: usize,
) -> Result<Response, Diagnostic> {
    // A law may be linear at the model's own values only, as a gear's loss is at an efficiency of 1.
    response_of(graph, system, [input, output], budget).or_else(|fault| {
        let in_numbers = (fault.code == Code::Nonlinear).then(|| keep_symbols(graph, system, &[]).ok()).flatten();
        in_numbers.and_then(|(system, _)| response_of(graph, &system, [input, output], budget).ok()).ok_or(fault)
    })
}

fn response_of(
    graph: &Graph,
    system: &AnalysisSystem,
    [input, output]: [&str; 2],
    budget: usize,
) -> Result<Response, Diagnostic> {
    let (from, to) = find_ends(graph, input, output)?;
    let factor = |arena: &mut Arena, graph: &Graph, system: &AnalysisSystem, from: usize, to: usize| {
        let Channel { a, b, c, d } = Channel::find(arena, graph, system, from, to, budget)?;
        factor_channel(arena, system, &a, [&b, &c, &d]).map_err(|failure| failure.diagnostic(system, WANTED))
    };
    let response =
        |rational, delay, pointwise| Response { delay, pointwise, ..Response::new([input, output], rational) };
    let whole = |system: &AnalysisSystem| factor(&mut system.arena.clone(), graph, system, from, to);
    if system.delays.is_empty() {
        return Ok(response(whole(system)?, 0.0, None));
    }
    // A loop with no lag but the delay's has no approximant of an even order, or none of an odd one.
    let separate = |order| separate_delays(graph, system, from, to, order).map(|undelayed| (undelayed, order));
    let (undelayed, order) = separate(PADE_ORDER).or_else(|_| separate(PADE_ORDER + 1))?;
    if undelayed.approximated.is_empty() {
        let delay = seconds(&undelayed.system, &[undelayed.factor.unwrap_or(Expr::ZERO)])?[0];
        return Ok(response(whole(&undelayed.system)?, delay, None));
    }
    let times = seconds(system, &Vec::from_iter(system.delays.iter().map(|delay| delay.time)))?;
    let (open_graph, open) = with_delays_opened(graph, system);
    let mut arena = system.arena.clone();
    let network = Network::new(&times, |source, target| {
        let from = source.map_or(from, |delay| graph.inputs.len() + delay);
        factor(&mut arena, &open_graph, &open, from, target.map_or(to, |delay| graph.outputs.len() + delay))
    })?;
    Ok(response(whole(&approximate_delays(graph, system, order)?.system)?, 0.0, Some(Pointwise::of_delays(network))))
}

fn seconds(system: &AnalysisSystem, times: &[Expr]) -> Result<Vec<f64>, Diagnostic> {
    let values =
        Entries::of(&mut system.arena.clone(), system, times).map_err(|fault| fault.diagnostic(system, WANTED))?;
    Ok(times.iter().map(|time| to_f64(&values.nominal[time])).collect())
}

impl Response {
    /// That of a function that is already found, such as an impedance.
    pub fn of(function: &TransferFunction) -> Result<Self, Diagnostic> {
        let [output, input] = function.names();
        let rational = function.numeric.clone().ok_or_else(|| {
            let message = format!("the {WANTED} needs a value for {}", listed(&function.missing_values));
            Diagnostic::error(Code::MissingValue, message)
        })?;
        Ok(Self { delay: function.delay, ..Self::new([input, output], rational) })
    }

    fn new([input, output]: [&str; 2], rational: Factored) -> Self {
        Self { input: input.into(), output: output.into(), of_loop: None, rational, delay: 0.0, pointwise: None }
    }

    /// The function of a loop as it is sampled, with any warning. `system` is opened, as by [`Graph::cut`] for the loop gain.
    /// `None` unless every way round the loop has a sample in it.
    pub fn of_sampled_loop(
        graph: &Graph,
        system: &AnalysisSystem,
        function: LoopFunction,
        budget: usize,
    ) -> Result<Option<(Self, Option<Diagnostic>)>, Diagnostic> {
        let Some(sampled) = system.sampled() else { return Ok(None) };
        Ok(sampled_loop(graph, sampled, function, budget)?.map(|(sampled, warning)| {
            let (pointwise, asymptote) = Pointwise::of_samples(sampled);
            let ends = [&graph.inputs[graph.inputs.len() - 1].name[..], &graph.outputs[0].name];
            (Self { pointwise: Some(pointwise), ..Self::new(ends, asymptote) }, warning)
        }))
    }

    /// That of the loop, if it is analysed as sampled.
    pub fn period(&self) -> Option<f64> {
        Some(self.pointwise.as_ref()?.sampled()?.period)
    }

    /// At these frequencies, which are finite and not negative, in their order.
    pub fn at(&self, omegas: &[f64]) -> Result<Vec<Sample>, Diagnostic> {
        let mut order: Vec<usize> = (0..omegas.len()).collect();
        order.sort_by(|&a, &b| omegas[a].total_cmp(&omegas[b]));
        let mut last = self.rational_at(0.0);
        let mut samples = vec![last; omegas.len()];
        for place in order {
            last = self.advance(last, omegas[place])?;
            samples[place] = last;
        }
        Ok(samples)
    }

    /// What is doubtful or infinite among the samples.
    pub fn warnings(&self, samples: &[Sample]) -> Vec<Diagnostic> {
        let error_at = |omega: f64| match &self.pointwise {
            Some(pointwise) if omega > pointwise.start => pointwise.value(omega).1,
            _ => self.rational.error_at(omega) + f64::EPSILON * omega * self.delay,
        };
        let worst =
            samples.iter().map(|sample| (error_at(sample.omega), sample.omega)).max_by(|a, b| a.0.total_cmp(&b.0));
        let at_worst =
            || worst.and_then(|(error, omega)| doubt(&format!("the response at {} rad/s", figure(omega)), error));
        let infinite = samples.iter().find(|sample| !sample.magnitude().is_finite()).map(|sample| {
            Diagnostic::warning(Code::NotFinite, format!("the magnitude is infinite at {} rad/s", figure(sample.omega)))
                .with_hint("at the frequency of an undamped pole, the response grows without bound")
        });
        doubt("the response", self.rational.error).or_else(at_worst).into_iter().chain(infinite).collect()
    }

    pub fn is_zero(&self) -> bool {
        self.rational.is_zero()
    }

    /// Whether a delay makes the phase fall for ever.
    pub fn has_delay(&self) -> bool {
        self.delay > 0.0 || self.pointwise.is_some()
    }

    fn rational_at(&self, omega: f64) -> Sample {
        Sample { omega, logarithm: self.rational.logarithm(omega) - Complex64::new(0.0, omega * self.delay) }
    }

    /// The sample at `omega`, given one at a frequency that is no higher.
    fn advance(&self, from: Sample, omega: f64) -> Result<Sample, Diagnostic> {
        match &self.pointwise {
            Some(pointwise) if omega > pointwise.start && !self.is_zero() => pointwise
                .follow(if from.omega > pointwise.start { from } else { self.rational_at(pointwise.start) }, omega),
            _ => Ok(self.rational_at(omega)),
        }
    }
}

impl Sample {
    /// As a ratio.
    pub fn magnitude(self) -> f64 {
        self.logarithm.re.exp()
    }

    /// In range even where the ratio is not.
    pub fn decibels(self) -> f64 {
        20.0 / LN_10 * self.logarithm.re
    }

    /// In degrees, unwrapped.
    pub fn phase(self) -> f64 {
        self.logarithm.im.to_degrees() + 0.0
    }

    pub fn value(self) -> Complex64 {
        self.logarithm.exp()
    }
}
