//! What each block gives. They work on pure numbers, since a port may be a voltage or a current.

use halfarrow_model::diagnostic::Code;
use halfarrow_model::{BlockKind, Signal};
use halfarrow_symbolic::Function::{Abs, Less, Max, Min, Mod, Ramp, Sin};

use super::ports::Ports;
use super::take_switch;
use crate::import::spice::arguments::Arguments;
use crate::import::spice::circuit::{Circuit, block};
use crate::import::spice::functions::{Ends, interpolate_with_round_corners};
use crate::import::spice::scope::At;
use crate::import::spice::term::Term;
use crate::import::spice::{Fault, is_among};

/// How far from a limit its corner is rounded, unless a model says otherwise.
const LIMIT_RANGE: f64 = 1e-6;

impl<'a> Circuit<'a> {
    pub(super) fn block_output(
        &mut self,
        kind: &str,
        ports: &mut Ports<'a>,
        model: &mut Arguments<'a>,
    ) -> Result<Term, Fault> {
        let at = ports.at;
        if is_among("summer mult divide", kind) {
            let value = match kind {
                "summer" => self.weighted_inputs(ports, model)?.into_iter().fold(0.0.into(), |sum: Term, x| sum + x),
                "mult" => {
                    self.weighted_inputs(ports, model)?.into_iter().fold(1.0.into(), |product: Term, x| product * x)
                }
                _ => self.quotient(ports, model)?,
            };
            return Ok(self.take_or(model, "out_gain", 1.0)? * value + self.take_or(model, "out_offset", 0.0)?);
        }
        let input = self.input_port(ports, "%v")?;
        let amplified = |circuit: &mut Self, model: &mut Arguments<'a>| {
            Ok::<_, Fault>(circuit.take_or(model, "gain", 1.0)? * (&input + circuit.take_or(model, "in_offset", 0.0)?))
        };
        match kind {
            "gain" => Ok(amplified(self, model)? + self.take_or(model, "out_offset", 0.0)?),
            "limit" => amplified(self, model).and_then(|value| self.limited(value, model)),
            "int" => amplified(self, model).and_then(|rate| self.limited_integral(rate, model, at)),
            "s_xfer" => amplified(self, model).and_then(|value| self.transfer(value, model, at)),
            "d_dt" => {
                let gain = self.take_or(model, "gain", 1.0)?;
                let rate = if self.rely_on(&gain, 0.0) { 0.0.into() } else { gain * input.rate() };
                let rate = rate + self.take_or(model, "out_offset", 0.0)?;
                self.limited(rate, model)
            }
            "pwl" => {
                let points = self.take_points(model, ["x_array", "y_array"])?;
                let width = self.take_or(model, "input_domain", 0.01)?;
                let is_fraction = take_switch(model, "fraction", true)?;
                let ends = if take_switch(model, "limit", false)? { Ends::Level } else { Ends::Sloped };
                let input = self.add_signal(at, "input", Signal::Expression(input.written()));
                let rounding = |side: Term| if is_fraction { side * &width } else { width.clone() };
                Ok(interpolate_with_round_corners(&input, &points, ends, rounding))
            }
            _ => self.oscillator(kind, &input, model, at),
        }
    }

    /// Those in square brackets, each with its offset and its gain.
    fn weighted_inputs(&mut self, ports: &mut Ports<'a>, model: &mut Arguments<'a>) -> Result<Vec<Term>, Fault> {
        let kind = ports.kind("%v");
        let mut inputs = Vec::new();
        if !ports.accept("[") {
            return Err(ports.mismatch());
        }
        while inputs.is_empty() || !ports.accept("]") {
            inputs.push(self.input_port(ports, &kind)?);
        }
        let offsets = self.take_list(model, "in_offset")?.unwrap_or(vec![0.0.into(); inputs.len()]);
        let gains = self.take_list(model, "in_gain")?.unwrap_or(vec![1.0.into(); inputs.len()]);
        if offsets.len() != inputs.len() || gains.len() != inputs.len() {
            return Err(ports.mismatch());
        }
        Ok(inputs.into_iter().zip(offsets).zip(gains).map(|((input, offset), gain)| gain * (input + offset)).collect())
    }

    /// The denominator is kept away from zero.
    fn quotient(&mut self, ports: &mut Ports<'a>, model: &mut Arguments<'a>) -> Result<Term, Fault> {
        let mut operand = |prefix: &str| {
            let input = self.input_port(ports, "%v")? + self.take_or(model, &format!("{prefix}_offset"), 0.0)?;
            Ok::<_, Fault>(input * self.take_or(model, &format!("{prefix}_gain"), 1.0)?)
        };
        let [numerator, denominator] = [operand("num")?, operand("den")?];
        let least = self.take_or(model, "den_lower_limit", 1e-10)?;
        let scale = if take_switch(model, "fraction", false)? { least.clone() } else { 1.0.into() };
        let size = match self.take_nonzero(model, "den_domain")? {
            Some(width) => &least + (denominator.apply(Abs) - &least).rounded_ramp(&(width * scale)),
            None => denominator.apply(Abs).with(Max, least),
        };
        Ok(numerator / (denominator.with(Less, 0.0).choose(-1.0, 1.0) * size))
    }

    fn take_limits(&mut self, model: &mut Arguments<'a>) -> Result<[Term; 2], Fault> {
        let limits = self.take(model, "out_lower_limit")?.zip(self.take(model, "out_upper_limit")?);
        let is_ordered = |(low, high): &(Term, Term)| (high - low).value.is_none_or(|span| span > 0.0);
        let missing =
            || model.at.card.error(Code::Syntax, "it needs `out_lower_limit`, and `out_upper_limit` above that");
        limits.filter(is_ordered).map(Into::into).ok_or_else(missing)
    }

    fn limited(&mut self, value: Term, model: &mut Arguments<'a>) -> Result<Term, Fault> {
        let [low, high] = self.take_limits(model)?;
        let scale = if take_switch(model, "fraction", false)? { &high - &low } else { 1.0.into() };
        let width = self.take_or(model, "limit_range", LIMIT_RANGE)? * scale;
        if is_slight(&width, &(&high - &low)) {
            return Ok(value.clamp(low, high));
        } else if (&high - &low - &width * 2.0).value.is_some_and(|straight| straight < 0.0) {
            return Err(model.at.card.error(Code::OutOfRange, "its `limit_range` is over half the span of its limits"));
        }
        // Clamping first keeps a large gain from drowning the limits in rounding.
        let value = value.clamp(&low - &width, &high + &width);
        Ok(&low + (&value - &low).rounded_ramp(&width) - (value - high).rounded_ramp(&width))
    }

    /// It stops at a limit until its input turns.
    fn limited_integral(&mut self, rate: Term, model: &mut Arguments<'a>, at: At) -> Result<Term, Fault> {
        let [low, high] = self.take_limits(model)?;
        let width = self.take_or(model, "limit_range", LIMIT_RANGE)?;
        // ngspice rounds the state anew at each step, so a wide corner leaks at a rate that hangs on the step.
        if (width / (&high - &low)).value.is_some_and(|share| share > 1e-3) {
            return Err(model.at.card.unsupported("an integrator with so wide a `limit_range`"));
        }
        let start = self.take_or(model, "out_ic", 0.0)?.clamp(&low, &high);
        let gain = 1.0 / Term::unit("s");
        let values = [("input", &rate), ("ki", &gain), ("min", &low), ("max", &high), ("initial", &start)];
        Ok(self.add_held_block(at, "integral", block(BlockKind::Pid, values), start))
    }

    /// Its states are at rest at the operating point, whatever its input is.
    fn transfer(&mut self, input: Term, model: &mut Arguments<'a>, at: At) -> Result<Term, Fault> {
        let lists = self.take_list(model, "num_coeff")?.zip(self.take_list(model, "den_coeff")?);
        let improper =
            || model.at.card.error(Code::Syntax, "it needs `den_coeff`, and a `num_coeff` that is no longer");
        let (numerator, denominator) =
            lists.filter(|(above, below)| above.len() <= below.len()).ok_or_else(improper)?;
        let starts = self.take_list(model, "int_ic")?.unwrap_or_default();
        if !starts.iter().all(|start| self.rely_on(start, 0.0)) {
            return Err(model.at.card.unsupported("an `int_ic` other than zero"));
        }
        let variable = Term::parameter("s", None) / self.take_or(model, "denormalized_freq", 1.0)?;
        let polynomial = |coefficients: &[Term]| {
            let powers = coefficients.iter().rev().zip(0..).skip(1);
            powers.fold(coefficients[coefficients.len() - 1].clone(), |sum, (coefficient, power)| {
                coefficient * variable.pow(f64::from(power)) + sum
            })
        };
        let function = polynomial(&numerator) / polynomial(&denominator);
        let direct = if numerator.len() == denominator.len() { &numerator[0] / &denominator[0] } else { 0.0.into() };
        let filter = block(BlockKind::Transfer, [("input", &input), ("value", &function)]);
        Ok(self.add_held_block(at, "filter", filter, direct * input))
    }

    fn oscillator(&mut self, kind: &str, control: &Term, model: &mut Arguments<'a>, at: At) -> Result<Term, Fault> {
        let points = self.take_points(model, ["cntl_array", "freq_array"])?;
        let frequency = self.extrapolate(control, &points, at).apply(Ramp);
        let turns = self.add_integral(at, "turns", &frequency, 0.0.into());
        let level = if kind == "sine" {
            ((2.0 * Term::pi() * turns).apply(Sin) + 1.0) / 2.0
        } else {
            let share = turns.with(Mod, 1.0);
            let duty = self.take_or(model, "duty_cycle", 0.5)?;
            if duty.value.is_some_and(|duty| duty <= 0.0 || duty >= 1.0) {
                return Err(model.at.card.error(Code::OutOfRange, "its `duty_cycle` must lie between 0 and 1"));
            }
            (&share / &duty).with(Min, (1.0 - share) / (1.0 - duty))
        };
        let low = self.take_or(model, "out_low", -1.0)?;
        Ok(&low + (self.take_or(model, "out_high", 1.0)? - &low) * level)
    }
}

/// Whether a rounded corner lies within a millionth of the span from the sharp one, which is a quarter of its width away.
fn is_slight(width: &Term, span: &Term) -> bool {
    (width / span).value.is_some_and(|share| share <= 4e-6)
}
