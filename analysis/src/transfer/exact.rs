//! A transfer function at the model's values, in exact numbers, to be compared with another model's.

use halfarrow_core::graph::Graph;
use halfarrow_model::words::{figure, rounded};
use halfarrow_symbolic::{Arena, Expr, Node, Rational};
use num_complex::Complex64;
use num_traits::{Signed, ToPrimitive, Zero};

use super::{Form, Options, transfer_function_with};
use crate::linear::{Values, keep_symbols};
use crate::system::AnalysisSystem;

/// Where π or a root had to be rounded, two ways to draw one system differ by less than this.
const ROUNDING: f64 = 1e-10;

#[derive(Clone, Debug)]
pub struct ExactFunction {
    /// Above and below the line, from s⁰ up. The denominator is monic.
    sides: [Vec<Rational>; 2],
    delay: f64,
    is_rounded: bool,
}

impl ExactFunction {
    /// `None` if the model is not linear, lacks a value, has a delay in a loop, or is past the budget.
    pub fn find(graph: &Graph, system: &AnalysisSystem, input: &str, output: &str) -> Option<Self> {
        let (in_numbers, _) = keep_symbols(graph, system, &[]).ok()?;
        let options = Options { form: Form::Collected, ..Options::default() };
        let function = transfer_function_with(graph, &in_numbers, input, output, &options).ok();
        let function = function.filter(|function| !function.is_approximate())?;
        let delay = function.delay;
        let (arena, sides, _) = function.into_parts();
        let number = |&coefficient: &Expr| arena.as_number(coefficient).cloned();
        let [above, below] = sides.map(|side| side.iter().map(number).collect::<Option<Vec<_>>>());
        let leading = below.as_ref()?.last()?.clone();
        let sides = [above?, below?].map(|side| side.into_iter().map(|coefficient| coefficient / &leading).collect());
        Some(Self { sides, delay, is_rounded: has_irrationals(system) })
    }

    /// How it differs from a reference, in words, unless no coefficient is off by more than `tolerance` of itself.
    pub fn difference(&self, reference: &Self, tolerance: f64) -> Option<String> {
        let tolerance = if self.is_rounded || reference.is_rounded { tolerance.max(ROUNDING) } else { tolerance };
        let is_near = |a: &Rational, b: &Rational| a == b || ratio(&(a - b).abs(), &a.abs().max(b.abs())) < tolerance;
        // Crossed, so that a pole and a zero that rounding has kept from cancelling do no harm.
        let [given, expected] = [[self, reference], [reference, self]].map(|[a, b]| product(&a.sides[0], &b.sides[1]));
        let agree = |a: &[Rational], b: &[Rational]| a.len() == b.len() && a.iter().zip(b).all(|(a, b)| is_near(a, b));
        if agree(&given, &expected) {
            let is_late =
                !given.is_empty() && (self.delay - reference.delay).abs() > tolerance.max(1e-15) * reference.delay;
            return is_late.then(|| format!("the delay is {}", instead(self.delay, reference.delay)));
        }
        let [order, due_order] = [self, reference].map(|function| function.sides[1].len() - 1);
        let gains = [self, reference].map(|function| {
            function.sides[0].first().filter(|_| !function.sides[1][0].is_zero()).map(|top| top / &function.sides[1][0])
        });
        Some(match gains {
            _ if given.is_empty() => "the input has no effect".into(),
            _ if expected.is_empty() => "the input should have no effect".into(),
            _ if agree(&Vec::from_iter(given.iter().map(|coefficient| -coefficient)), &expected) => {
                "the sign is opposite".into()
            }
            _ if order != due_order => {
                format!("the order is {order}, not {due_order}, so count the independent stores")
            }
            [Some(gain), Some(expected)] if !is_near(&gain, &expected) => {
                format!("the DC gain is {}", exactly(&gain, &expected))
            }
            _ => self.other_motion(reference).unwrap_or_else(|| self.other_response(reference)),
        })
    }

    /// In the terms of a first or second order, where those of the two differ.
    fn other_motion(&self, reference: &Self) -> Option<String> {
        let terms = |function: &Self| match Vec::from_iter(function.sides[1].iter().map(number))[..] {
            [a0, _] if a0 > 0.0 => vec![("time constant", a0.recip(), " s")],
            [a0, a1, _] if a0 > 0.0 => {
                vec![("natural frequency", a0.sqrt(), " rad/s"), ("damping ratio", a1 / (2.0 * a0.sqrt()), "")]
            }
            _ => vec![],
        };
        let mut pairs = terms(self).into_iter().zip(terms(reference));
        let ((name, given, unit), (_, expected, _)) = pairs.find(|(a, b)| figure(a.1) != figure(b.1))?;
        Some(format!("the {name} is {}{unit}", instead(given, expected)))
    }

    /// At the frequency where the two differ most.
    fn other_response(&self, reference: &Self) -> String {
        let [given, expected] = [self, reference]
            .map(|function| function.sides.each_ref().map(|side| Vec::from_iter(side.iter().map(number))));
        let at = |[above, below]: &[Vec<f64>; 2], omega: f64| {
            let sum = |side: &[f64]| {
                side.iter().rev().fold(Complex64::ZERO, |sum, term| sum * Complex64::new(0.0, omega) + term)
            };
            sum(above) / sum(below)
        };
        // The ratios of neighbouring coefficients span the poles and zeros.
        let corners = expected.iter().flat_map(|side| side.windows(2)).map(|pair| (pair[0] / pair[1]).abs().log10());
        let corners = Vec::from_iter(corners.filter(|corner| corner.is_finite()));
        let [low, high] = [f64::min, f64::max].map(|end| corners.iter().copied().reduce(end).unwrap_or(0.0));
        let omegas = (0..=200).map(|step| 10_f64.powf(low - 0.5 + (high - low + 1.0) * f64::from(step) / 200.0));
        let omegas = omegas.filter_map(|omega| rounded(omega, 2).parse::<f64>().ok());
        let ratios = omegas.map(|omega| (omega, (at(&given, omega) / at(&expected, omega)).ln()));
        match ratios.filter(|(_, ratio)| ratio.is_finite()).max_by(|a, b| a.1.norm().total_cmp(&b.1.norm())) {
            Some((_, ratio)) if ratio.norm() < 1e-5 => {
                format!("the response is off by {:.0e} of itself", ratio.norm().max(1e-16))
            }
            Some((omega, ratio)) => {
                let [given, expected] = [&given, &expected].map(|sides| at(sides, omega));
                match ratio.re.abs() > 0.2 * ratio.im.abs() {
                    true => format!("at {omega} rad/s the gain is {}", instead(given.norm(), expected.norm())),
                    false => format!(
                        "at {omega} rad/s the phase is {}°",
                        instead(given.arg().to_degrees(), expected.arg().to_degrees())
                    ),
                }
            }
            None => "the response is another".into(),
        }
    }
}

fn number(exact: &Rational) -> f64 {
    exact.to_f64().unwrap_or(f64::NAN)
}

/// Each parameter's value and each input's waveform as text that reads no parameter, where they have such a one.
pub fn values_in_numbers(system: &AnalysisSystem) -> Vec<(String, Option<String>)> {
    let mut arena = system.arena.clone();
    let mut values = Values::new(&mut arena, system);
    let parameters = system.parameters.iter().map(|parameter| (parameter.symbol, parameter.value));
    let inputs = system.inputs.iter().map(|input| (input.symbols[0], input.waveform));
    let text = |(symbol, value): (_, Option<Expr>)| {
        let exact = value.map(|value| values.exact(&mut arena, value));
        let exact = exact.filter(|&exact| arena.symbols(&[exact]).iter().all(|&read| read == system.time));
        (arena.name(symbol).to_owned(), exact.map(|exact| arena.text(exact)))
    };
    parameters.chain(inputs).map(text).collect()
}

fn has_irrationals(system: &AnalysisSystem) -> bool {
    let arena: &Arena = &system.arena;
    let values = system.parameters.iter().filter_map(|parameter| parameter.value);
    let roots =
        values.chain(system.integrals.iter().map(|integral| integral.rate)).chain(system.outputs.iter().copied());
    let roots = roots.chain(system.implicit.iter().flat_map(|block| block.residuals.iter().copied()));
    arena.pending(&Vec::from_iter(roots), |_| false).into_iter().any(|expr| match *arena.node(expr) {
        Node::Power([_, exponent]) => arena.as_integer(exponent).is_none(),
        ref node => matches!(node, Node::Pi | Node::Call(..)),
    })
}

/// With no zeros above its degree.
fn product(a: &[Rational], b: &[Rational]) -> Vec<Rational> {
    let mut product = vec![Rational::zero(); a.len() + b.len()];
    for (i, x) in a.iter().enumerate() {
        b.iter().enumerate().for_each(|(j, y)| product[i + j] += x * y);
    }
    product.truncate(product.iter().rposition(|coefficient| !coefficient.is_zero()).map_or(0, |last| last + 1));
    product
}

fn ratio(a: &Rational, b: &Rational) -> f64 {
    (a / b).to_f64().unwrap_or(f64::INFINITY)
}

fn exactly(given: &Rational, expected: &Rational) -> String {
    let [a, b] = [given, expected].map(number);
    match figure(a) == figure(b) && !expected.is_zero() {
        true => format!("off by {:.0e} of its {}", ratio(&(given - expected).abs(), &expected.abs()), figure(b)),
        false => instead(a, b),
    }
}

fn instead(given: f64, expected: f64) -> String {
    format!("{}, not {}", figure(given), figure(expected))
}
