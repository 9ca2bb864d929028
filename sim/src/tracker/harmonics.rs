//! Fourier coefficients of a trace, by quadrature on its pieces. Nothing is resampled, so nothing aliases.

use std::f64::consts::TAU;

use halfarrow_model::diagnostic::{Code, Diagnostic};
use halfarrow_model::text;
use halfarrow_model::text::OptionId;
use num_complex::Complex64;

use super::readings::Reading;
use super::trace::Trace;
use crate::numeric::kronrod::RULE;
use crate::numeric::rounded;
use crate::{Failure, Statistic};

/// The most that a harmonic turns within one application of the rule, in radians. The rule is then exact to rounding.
const MAX_TURN: f64 = 1.0;
/// The most cycles of the highest harmonic in a window, counted once for each harmonic that is found.
const MAX_CYCLES: f64 = 1e7;
/// A window may fall short of a whole period by this fraction, since its times were typed.
const TYPED: f64 = 1e-6;
/// The last two periods may differ by this fraction of the output's swing.
const REPEATS: f64 = 1e-3;

/// A whole number of periods of a trace.
#[derive(Clone, Copy)]
struct Cycles<'a> {
    trace: &'a Trace,
    end: f64,
    count: f64,
    period: f64,
}

impl Reading<'_> {
    /// Over the last period, or with `from=` over as many as fit before the end.
    pub(super) fn of_harmonics(&self, trace: &Trace) -> Result<(f64, Option<Diagnostic>), Failure> {
        let Self { measure, window, .. } = self;
        let (name, output, period) = (measure.quoted(), self.output(), window.period);
        let available = ((self.last_time() - window.from) / period + TYPED).floor();
        if available < 1.0 {
            let message = format!("{name} needs a whole period of {} s, and has less", rounded(period, 6));
            let hint = text!["use a later ", OptionId::Stop, ", or a wider window"];
            return Err(Diagnostic::error(Code::OutOfRange, message).with_hint(hint).into());
        }
        let last = Cycles { trace, end: self.last_time(), count: 1.0, period };
        let cycles = Cycles { count: if measure.from.is_some() { available } else { 1.0 }, ..last };
        let is_distortion = measure.statistic == Statistic::Thd;
        let highest = measure.harmonic.unwrap_or(1);
        if cycles.count * f64::from(highest).powi(1 + i32::from(is_distortion)) > MAX_CYCLES {
            let message = format!("{name} spans more cycles than the limit of 10,000,000");
            return Err(Diagnostic::error(Code::Limit, message).with_hint("narrow its window").into());
        }
        let number = if is_distortion { 1 } else { highest };
        let phasor = cycles.phasor(number);
        if measure.statistic != Statistic::Harmonic && phasor.norm() <= self.noise(trace) {
            let lacking = if is_distortion { "no fundamental" } else { "no such harmonic" };
            let message =
                format!("{name} has no meaning: `{output}` has {lacking}, for a period of {} s", rounded(period, 6));
            return Err(Diagnostic::error(Code::NotFinite, message).into());
        }
        let value = match measure.statistic {
            Statistic::Phase => phasor.arg(),
            Statistic::Thd if measure.harmonic.is_some() => {
                (2..=highest).fold(0.0, |sum: f64, number| sum.hypot(cycles.phasor(number).norm())) / phasor.norm()
            }
            Statistic::Thd => 2_f64.sqrt() * cycles.rms_beside(phasor) / phasor.norm(),
            _ => phasor.norm(),
        };
        let earlier = Cycles { end: last.end - period * (cycles.count - 1.0).max(1.0), ..last };
        let drifts = available > 1.0 && {
            let change = (last.phasor(number) - earlier.phasor(number)).norm() + (last.mean() - earlier.mean()).abs();
            change > REPEATS * last.rms_beside(Complex64::ZERO) + self.noise(trace)
        };
        let doubt = || format!("in {name}, `{output}` does not yet repeat every {} s", rounded(period, 6));
        Ok((value, drifts.then(|| self.too_early(doubt()))))
    }
}

impl Cycles<'_> {
    /// A·exp(jφ) for the part A·sin(n·ω·t + φ).
    fn phasor(&self, number: u32) -> Complex64 {
        let number = f64::from(number);
        let mean = self.average(number, |angle, value| value * Complex64::cis(-number * angle));
        2.0 * Complex64::I * mean
    }

    fn mean(&self) -> f64 {
        self.average(0.0, |_, value| value.into()).re
    }

    /// Of what is left without the mean and this fundamental. To subtract their squares from that of the whole would
    /// lose a small distortion to rounding.
    fn rms_beside(&self, fundamental: Complex64) -> f64 {
        let mean = self.mean();
        let rest = |angle: f64, value: f64| value - mean - (fundamental * Complex64::cis(angle)).im;
        self.average(2.0, |angle, value| rest(angle, value).powi(2).into()).re.sqrt()
    }

    /// Of a function of the fundamental's angle and the trace's value, which turns `speed` times as fast as that angle.
    fn average(&self, speed: f64, function: impl Fn(f64, f64) -> Complex64) -> Complex64 {
        let length = self.count * self.period;
        let mut sum = Complex64::ZERO;
        for piece in self.trace.pieces() {
            let from = piece.from.max(self.end - length);
            let width = piece.to.min(self.end) - from;
            if width <= 0.0 {
                continue;
            }
            let parts = (speed * TAU * width / self.period / MAX_TURN).ceil().max(1.0);
            for part in 0..parts as usize {
                for (node, weight, _) in RULE {
                    let time = from + width * (part as f64 + node) / parts;
                    sum += weight * width / parts * function(TAU * (time / self.period).fract(), piece.value(time));
                }
            }
        }
        sum / length
    }
}
