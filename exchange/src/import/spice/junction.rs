//! The current and the charge of a pn junction, as diodes and transistors share them.

use halfarrow_symbolic::Function::{Exp, Max, Min, Ramp};

use super::term::Term;

/// k/q in V/K, with ngspice's constants.
pub const VOLTS_PER_KELVIN: f64 = 1.380_648_52e-23 / 1.602_176_620_8e-19;
pub const ZERO_CELSIUS: f64 = 273.15;
/// Far above any real current, in amperes.
const LARGEST_CURRENT: f64 = 1e12;

#[derive(Clone, Copy)]
pub enum Exponential {
    /// For a junction with a charge. Its voltage follows from that state, by a law that is easier to invert with no corners.
    Plain,
    /// It goes on straight past the largest current, so that the search for the voltage cannot overflow.
    Limited,
}

impl Exponential {
    /// Shockley's law. `slope` is the voltage for each factor of e.
    pub fn shockley(self, saturation: &Term, voltage: &Term, slope: &Term) -> Term {
        saturation * (self.of(voltage / slope, saturation) - 1.0)
    }

    /// `scale` is the current that it multiplies.
    pub fn of(self, exponent: Term, scale: &Term) -> Term {
        let steepest = (LARGEST_CURRENT / scale.value.filter(|&scale| scale > 0.0).unwrap_or(1e-14)).ln().round();
        match self {
            Self::Plain => exponent.apply(Exp),
            Self::Limited => exponent.with(Min, steepest).apply(Exp) * (exponent - (steepest - 1.0)).with(Max, 1.0),
        }
    }
}

pub struct Depletion {
    pub capacitance: Term,
    pub potential: Term,
    pub grading: Term,
    /// The share of the potential above which the capacitance goes on straight.
    pub limit: Term,
}

impl Depletion {
    /// In the law of a C, whose effort is the junction's voltage.
    pub fn charge(&self) -> Term {
        let Self { capacitance, potential, grading, limit } = self;
        let voltage = Term::variable("e");
        let corner = limit * potential;
        let power = 1.0 - grading.clone();
        let room = 1.0 - limit.clone();
        let below = potential / &power * (1.0 - (1.0 - voltage.with(Min, &corner) / potential).pow(&power));
        let excess = (voltage - corner).apply(Ramp);
        capacitance * (below + &excess * (&room + grading / (potential * 2.0) * &excess) / room.pow(grading + 1.0))
    }
}
