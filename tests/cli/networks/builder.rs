//! Random parts and waveforms, sized for the network that is being built.

use super::ROWS;
use super::laws::{Law, Waveform};
use super::network::{Network, Part};
use crate::oracle::Random;

pub struct Builder {
    pub random: Random,
    pub network: Network,
    pub is_linear: bool,
    /// The tree's capacitors start empty.
    pub is_at_rest: bool,
}

impl Builder {
    pub fn resistor(&mut self) -> Part {
        Part::Resistor(Law::Linear(self.decades(self.impedance(), -1.5, 1.0)))
    }

    pub fn capacitor(&mut self) -> Part {
        Part::Capacitor { law: Law::Linear(self.stiffness()), initial: 0.0 }
    }

    /// With the typical impedance, its time constant is from a millionth of the run to the whole of it.
    pub fn stiffness(&mut self) -> f64 {
        self.decades(self.impedance() / self.network.stop, 0.0, 6.0)
    }

    pub fn inductor(&mut self) -> Part {
        let inertance = self.decades(self.impedance() * self.network.stop, -6.0, 0.0);
        Part::Inductor { law: Law::Linear(inertance), initial: 0.0 }
    }

    /// A mass at the typical flow with its damper, the stiffness of a spring for it, and how far it would swing on that.
    pub fn moving_mass(&mut self) -> (Vec<Part>, f64, f64) {
        let angular_frequency = self.decades(1.0 / self.network.stop, 0.3, 1.1);
        let impedance = self.decades(self.impedance(), 0.0, 1.0);
        let flow = self.network.typical_flow;
        let mass = Part::Inductor { law: Law::Linear(rounded(impedance / angular_frequency)), initial: flow };
        let damper = Part::Resistor(Law::Linear(self.decades(impedance, -0.7, 0.0)));
        (vec![mass, damper], rounded(impedance * angular_frequency), flow / angular_frequency)
    }

    /// The centre and width of a feature that a mass meets on its first swing.
    pub fn narrow_place(&mut self, travel: f64) -> (f64, f64) {
        (self.decades(travel, -0.9, -0.4), self.decades(travel, -3.5, -1.7))
    }

    pub fn laminar_orifice(&mut self) -> Part {
        let quadratic = self.decades(self.impedance() / self.network.typical_flow, -1.0, 1.0);
        Part::Resistor(Law::Orifice { slope: self.decades(self.impedance(), -3.0, -1.0), quadratic })
    }

    /// One that leaks, so that an inductor can turn it off.
    pub fn diode(&mut self) -> Part {
        if self.is_linear || self.one_in(4) {
            return self.straight_diode();
        }
        let leak = self.decades(1.0 / self.impedance(), -6.0, -4.0);
        self.shockley(leak)
    }

    pub fn shockley(&mut self, leak: f64) -> Part {
        let saturation = self.decades(1.0, -14.0, -8.0);
        Part::Conductor(Law::Shockley { saturation, thermal: rounded(self.between(0.025, 0.05)), leak })
    }

    pub fn straight_diode(&mut self) -> Part {
        let drop = if self.one_in(4) { 0.0 } else { rounded(self.between(0.2, 1.0)) };
        let (on, off) = self.on_and_off();
        Part::Diode { drop, on, off }
    }

    pub fn switch(&mut self) -> Part {
        let (on, off) = self.on_and_off();
        Part::Switch { gate: self.square(1.0), on, off }
    }

    fn on_and_off(&mut self) -> (f64, f64) {
        (self.decades(self.impedance(), -3.5, -1.5), self.decades(self.impedance(), 4.0, 6.0))
    }

    /// A waveform that lasts, a narrow one, or their sum.
    pub fn drive(&mut self, height: f64) -> Vec<Waveform> {
        let lasting = match self.random.below(4) {
            0 => Waveform::Constant(height),
            1 => self.square(height),
            _ => self.sine(height),
        };
        let tall = self.decades(height, 0.0, 1.0) * self.random.pick(&[1.0, 1.0, -1.0]);
        let narrow = if self.is_linear || self.one_in(5) {
            Waveform::Pulse { height: tall, start: self.instant(), width: self.brief_time() }
        } else {
            self.spike(tall)
        };
        self.random.pick(&[vec![lasting], vec![narrow], vec![lasting, narrow]])
    }

    pub fn sine(&mut self, height: f64) -> Waveform {
        Waveform::Sine { height, frequency: self.frequency(), thirds: 0 }
    }

    fn square(&mut self, height: f64) -> Waveform {
        let period = rounded(1.0 / self.frequency());
        Waveform::Square { height, start: self.instant(), period, duty: rounded(self.between(0.1, 0.9)) }
    }

    /// Half of these are timed so that a row falls inside them.
    pub fn spike(&mut self, height: f64) -> Waveform {
        let width = self.brief_time();
        let row = (ROWS / 10 + self.random.below(ROWS / 2)) as f64 * self.network.stop / (ROWS - 1) as f64;
        let time = if self.one_in(2) { row - self.between(0.1, 1.0) * width } else { self.instant() };
        if self.one_in(2) {
            Waveform::Gaussian { height, centre: time, width }
        } else {
            Waveform::Surge { height, start: time, rise: self.decades(width, -2.0, -0.5), fall: width }
        }
    }

    pub fn frequency(&mut self) -> f64 {
        self.decades(1.0 / self.network.stop, 0.0, 0.7)
    }

    fn brief_time(&mut self) -> f64 {
        self.decades(self.network.stop, -5.0, -2.3)
    }

    /// Left unrounded, so that no jump falls on a row.
    fn instant(&mut self) -> f64 {
        self.between(0.1, 0.7) * self.network.stop
    }

    pub fn impedance(&self) -> f64 {
        self.network.typical_effort / self.network.typical_flow
    }

    /// `unit` times a power of ten between `low` and `high`.
    pub fn decades(&mut self, unit: f64, low: f64, high: f64) -> f64 {
        rounded(unit * 10f64.powf(self.between(low, high)))
    }

    pub fn between(&mut self, low: f64, high: f64) -> f64 {
        const LEVELS: usize = 1_000_000_007;
        low + (high - low) * self.random.below(LEVELS) as f64 / LEVELS as f64
    }

    pub fn one_in(&mut self, count: usize) -> bool {
        self.random.below(count) == 0
    }
}

/// To three figures, as a person would type it.
pub fn rounded(value: f64) -> f64 {
    format!("{value:.2e}").parse().unwrap()
}
