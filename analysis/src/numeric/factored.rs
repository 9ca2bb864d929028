//! A transfer function as its poles, zeros and gain.

use std::f64::consts::{FRAC_PI_2, PI};

use halfarrow_model::diagnostic::Diagnostic;
use halfarrow_symbolic::{Arena, Expr, Rational, SparseRow};
use num_complex::Complex64;

use super::roots::{Bordered, distance};
use super::values::{Entries, Failure, Fractions, sparse};
use crate::system::AnalysisSystem;

/// In lowest terms. A root that is on the imaginary axis has a real part of exactly zero, and no other has.
#[derive(Clone, Debug, PartialEq)]
pub struct Factored {
    /// In rad/s, slowest first, each as often as it occurs.
    pub poles: Vec<Complex64>,
    pub zeros: Vec<Complex64>,
    /// `None` if it is infinite.
    pub dc_gain: Option<f64>,
    /// An estimate of the greatest relative error in these.
    pub error: f64,
    /// Of k in k·Π(s − zero)/Π(s − pole). At a high order, k itself is out of range.
    pub(crate) log_gain: Complex64,
}

/// The function of `der(x) = A*x + b*u` and `y = c*x + d(s)*u`, where `d` comes lowest power first.
pub(crate) fn factor_channel(
    arena: &mut Arena,
    system: &AnalysisSystem,
    a: &[SparseRow],
    [b, c, d]: [&[Expr]; 3],
) -> Result<Factored, Failure> {
    let entries: Vec<Expr> = a.iter().flatten().map(|entry| entry.1).chain([b, c, d].concat()).collect();
    let entries = Entries::of(arena, system, &entries)?;
    let order = a.len();
    let raised = d.len().saturating_sub(1);
    // Behind one integrator for each power of s in d, the function is proper.
    let column_of_rate = |rate: usize| if rate == raised { 0 } else { 1 + order + rate };
    let factored = |values: &Fractions| {
        let direct = d.iter().enumerate().map(|(rate, &entry)| (column_of_rate(rate), entry));
        let mut rows = vec![sparse((1..).zip(c.iter().copied()).chain(direct), values)];
        for (row, &input) in a.iter().zip(b) {
            rows.push(sparse(row.iter().map(|&(j, entry)| (j + 1, entry)).chain([(column_of_rate(0), input)]), values));
        }
        rows.extend((1..=raised).map(|rate| vec![(column_of_rate(rate), Rational::from_integer(1.into()))]));
        Bordered { border: 1, rows }.factored(raised).filter(|found| found.dc_gain.is_none_or(f64::is_finite))
    };
    Factored::with_rounding(&entries, factored)
}

impl Factored {
    pub(crate) fn one() -> Self {
        let poles = Vec::new();
        let zeros = Vec::new();
        Self { poles, zeros, dc_gain: Some(1.0), error: f64::EPSILON, log_gain: Complex64::ZERO }
    }

    pub(crate) fn zero() -> Self {
        Self { dc_gain: Some(0.0), log_gain: f64::NEG_INFINITY.into(), ..Self::one() }
    }

    /// What `find` gives, with the effect of any rounded entries added to its error.
    pub(crate) fn with_rounding(entries: &Entries, find: impl Fn(&Fractions) -> Option<Self>) -> Result<Self, Failure> {
        let mut found = find(&entries.nominal).ok_or(Failure::NotFinite)?;
        if let Some(nudged) = &entries.nudged {
            found.error = found.error.max(find(nudged).map_or(f64::INFINITY, |other| distance(&found, &other)));
        }
        Ok(found)
    }

    /// `None` if the function is zero.
    pub(crate) fn reciprocal(self) -> Option<Self> {
        let dc_gain = self.dc_gain.map_or(Some(0.0), |gain| Some(1.0 / gain).filter(|gain| gain.is_finite()));
        (!self.is_zero()).then(|| Self {
            poles: self.zeros,
            zeros: self.poles,
            dc_gain,
            log_gain: -self.log_gain,
            ..self
        })
    }

    pub(crate) fn times_s(mut self) -> Self {
        match self.poles.iter().position(|&pole| pole == Complex64::ZERO) {
            Some(at_origin) => _ = self.poles.remove(at_origin),
            None => self.zeros.insert(0, Complex64::ZERO),
        }
        let power = self.low_power();
        Self { dc_gain: (power >= 0.0).then(|| if power > 0.0 { 0.0 } else { self.log_low_gain().exp().re }), ..self }
    }

    pub fn is_zero(&self) -> bool {
        self.log_gain.re == f64::NEG_INFINITY
    }

    /// `ill-conditioned`, if the error may be more than a millionth.
    pub fn warning(&self) -> Option<Diagnostic> {
        super::doubt("the poles, zeros and gain", self.error)
    }

    pub fn roots(&self) -> impl Iterator<Item = Complex64> {
        self.poles.iter().chain(&self.zeros).copied()
    }

    /// Each root with its power: 1 for a zero and −1 for a pole.
    fn factors(&self) -> impl Iterator<Item = (Complex64, f64)> {
        self.zeros.iter().map(|&zero| (zero, 1.0)).chain(self.poles.iter().map(|&pole| (pole, -1.0)))
    }

    /// Near s = 0, the function is a constant times this power of s.
    pub(crate) fn low_power(&self) -> f64 {
        self.factors().filter(|factor| factor.0 == Complex64::ZERO).map(|factor| factor.1).sum()
    }

    /// The logarithm of that constant.
    pub(crate) fn log_low_gain(&self) -> Complex64 {
        let factors = || self.factors().filter(|factor| factor.0 != Complex64::ZERO);
        let size: f64 = factors().map(|(root, power)| power * root.norm().ln()).sum();
        let turn: f64 = self.log_gain.im + factors().map(|(root, power)| power * (-root).arg()).sum::<f64>();
        Complex64::new(self.log_gain.re + size, if turn.cos() < 0.0 { PI } else { 0.0 })
    }

    /// The logarithm of the value at s = jω. Its imaginary part, the phase, is continuous in ω, except that it steps
    /// at a root on the axis as it would with a little damping. It starts at 90° for each power of s, and a negative
    /// gain adds or takes 180°, whichever keeps the start nearer to zero.
    pub(crate) fn logarithm(&self, omega: f64) -> Complex64 {
        let mut sum = self.log_low_gain();
        let low_power = self.low_power();
        let factors = || self.factors().filter(|factor| factor.0 != Complex64::ZERO);
        let slope: f64 = factors().map(|(root, power)| -power * root.finv().re).sum();
        if low_power > 0.0 || (low_power == 0.0 && slope > 0.0) {
            sum.im = -sum.im;
        }
        if low_power != 0.0 {
            sum += low_power * Complex64::new(omega.ln(), FRAC_PI_2);
        }
        for (root, power) in factors() {
            // Of 1 − jω/root, whose imaginary part never changes sign.
            let unit = root / root.norm();
            let gap = root.im - omega;
            let turn = match (root.re == 0.0, gap == 0.0) {
                (true, true) => FRAC_PI_2,
                (true, false) => 0_f64.atan2(unit.im * gap),
                (false, _) => (-unit.re * omega).atan2(unit.re * root.re + unit.im * gap),
            };
            sum += Complex64::new(power * (root.re.hypot(gap).ln() - root.norm().ln()), power * turn);
        }
        sum
    }

    /// An estimate of the relative error in the value at s = jω, which grows beside a lightly damped root.
    pub(crate) fn error_at(&self, omega: f64) -> f64 {
        let nearness = |root: Complex64| root.norm() / root.re.hypot(root.im - omega);
        self.error * self.roots().map(nearness).filter(|nearness| nearness.is_finite()).fold(1.0, f64::max)
    }
}
