//! The DC gain, and the time constant or the natural frequency and damping ratio of a low order.

use halfarrow_symbolic::{Expr, Function, Rational};
use num_traits::One;

use super::Ratio;
use super::tidy::decimal_part;
use super::workspace::Workspace;
use crate::linear::Values;
use crate::printing::{Line, Section, Topic, Writer};

/// Beyond the second order, a DC gain of more nodes is left to the coefficients.
const MAX_NODES: usize = 60;

#[derive(Clone, Debug)]
pub(super) struct Figure {
    pub kind: Kind,
    pub expr: Expr,
    pub value: Option<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    DcGain,
    TimeConstant,
    NaturalFrequency,
    DampingRatio,
}

impl Workspace<'_> {
    /// Poles at the origin do not count towards the order: a motor's angle has the time constant of its speed.
    pub(super) fn standard_figures(&mut self, Ratio { numerator, denominator }: &Ratio) -> Vec<Figure> {
        let mut found = Vec::new();
        let mut values = Values::new(self.arena, self.system);
        let at_origin = denominator.iter().take_while(|&&coefficient| coefficient == Expr::ZERO).count();
        if at_origin == 0 && numerator.len() + denominator.len() > 2 {
            let gain = self.arena.div(numerator[0], denominator[0]);
            let short = self.simplifier.simplify(self.arena, gain);
            let short = short.filter(|&gain| self.arena.pending(&[gain], |_| false).len() <= MAX_NODES);
            let short = short.map(|gain| self.tidied(gain, &mut values));
            found.extend(short.or((denominator.len() <= 3).then_some(gain)).map(|gain| (Kind::DcGain, gain)));
        }
        let mut quotient = |work: &mut Self, top, bottom| {
            let quotient = work.arena.div(top, bottom);
            let is_negative = work.signs.of(work.arena, quotient).is_some_and(|sign| sign.is_negative);
            let simple = work.simplified(quotient);
            (work.tidied(simple, &mut values), is_negative || values.number(work.arena, quotient) <= 0.0)
        };
        match denominator[at_origin..] {
            [a0, a1] => {
                let (time, grows) = quotient(self, a1, a0);
                found.extend((!grows).then_some((Kind::TimeConstant, time)));
            }
            [a0, a1, a2] if let (square, false) = quotient(self, a0, a2) => {
                found.push((Kind::NaturalFrequency, self.times_root(Expr::ONE, square)));
                let twice = self.arena.add(a2, a2);
                let decay = quotient(self, a1, twice).0;
                let inverse = self.arena.powi(square, -1);
                found.push((Kind::DampingRatio, self.times_root(decay, inverse)));
            }
            _ => {}
        }
        let figure = |(kind, expr)| Figure {
            kind,
            expr,
            value: Some(values.number(self.arena, expr)).filter(|value| value.is_finite()),
        };
        found.into_iter().map(figure).collect()
    }

    /// `outside*sqrt(inside)`, with each positive factor on the side where its power is least: `R/2*sqrt(C/L)`.
    fn times_root(&mut self, outside: Expr, inside: Expr) -> Expr {
        let mut halves = Vec::<(Expr, i64)>::new();
        let mut parts = [Vec::new(), Vec::new()];
        for (side, (expr, weight)) in [(outside, 2), (inside, 1)].into_iter().enumerate().rev() {
            let (number, factors) = self.arena.split_term(&expr);
            parts[side].push(number);
            for factor in Vec::from(factors) {
                let (mut base, exponent) = self.arena.split_factor(factor);
                // `2*m + 0.2` must meet `m + 0.1`.
                let is_positive_sum = self.arena.terms_of(&base).len() > 1 && self.signs.is_positive(self.arena, base);
                if is_positive_sum && self.arena.as_integer(exponent).is_some() {
                    for &(known, _) in &halves {
                        let scale = self.arena.div(base, known);
                        let scale = self.simplified(scale);
                        if self.arena.as_number(scale).is_some() {
                            parts[side].push(self.arena.pow(scale, exponent));
                            base = known;
                        }
                    }
                }
                match self.arena.as_integer(exponent).filter(|_| self.signs.is_positive(self.arena, base)) {
                    Some(power) if let Some(known) = halves.iter_mut().find(|known| known.0 == base) => {
                        known.1 += weight * power
                    }
                    Some(power) => halves.push((base, weight * power)),
                    None => parts[side].push(factor),
                }
            }
        }
        for (base, count) in halves {
            parts[0].push(self.arena.powi(base, count / 2));
            parts[1].push(self.arena.powi(base, count % 2));
        }
        let root = self.arena.call(Function::Sqrt, &[parts[1][0]]);
        if self.arena.as_number(root).is_some() {
            parts[0].push(root);
            parts[1][0] = Expr::ONE;
        }
        let [outside, inside] = parts.map(|factors| self.arena.product(&factors));
        let (number, factors) = self.arena.split_term(&inside);
        // `1/sqrt(9.8*J)`, not `sqrt(5/(49*J))`.
        let is_reciprocal = |number: &Rational| {
            let is_whole = |part| decimal_part(part) == *part;
            number.numer().is_one() || (is_whole(number.numer()) && !is_whole(number.denom()))
        };
        let is_below = self.arena.as_number(number).is_some_and(is_reciprocal)
            && factors.iter().all(|&factor| self.arena.has_minus(self.arena.split_factor(factor).1));
        let exponent = if is_below { -1 } else { 1 };
        let inside = self.arena.powi(inside, exponent);
        let root = self.arena.call(Function::Sqrt, &[inside]);
        let root = self.arena.powi(root, exponent);
        self.arena.mul(outside, root)
    }
}

impl Kind {
    /// Its name, its key in JSON, and its unit.
    pub fn words(self) -> [&'static str; 3] {
        match self {
            Self::DcGain => ["DC gain", "dc_gain", ""],
            Self::TimeConstant => ["time constant", "time_constant", "s"],
            Self::NaturalFrequency => ["natural frequency", "natural_frequency", "rad/s"],
            Self::DampingRatio => ["damping ratio", "damping_ratio", ""],
        }
    }
}

pub(super) fn section(figures: &[Figure], writer: &mut Writer) -> Section {
    let line = |figure: &Figure| -> Line {
        let [name, _, unit] = figure.kind.words();
        writer.valued_line(name, figure.expr, figure.value, unit)
    };
    let (title, topic) = match figures.last().map(|figure| figure.kind) {
        Some(Kind::DcGain) | None => ("At zero frequency", Topic::Other),
        Some(Kind::TimeConstant) => ("First-order form", Topic::StandardForm),
        Some(_) => ("Second-order form", Topic::StandardForm),
    };
    Section::new(title, figures.iter().map(line).collect()).about(topic)
}
