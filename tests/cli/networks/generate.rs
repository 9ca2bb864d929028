//! Random networks: a driven tree of resistors and capacitors, with a few motifs hung between its nodes.
//!
//! Each is well posed by construction. Every resistive law rises, every node has a path to ground through no inductor,
//! and every loop has a resistance. Oscillators are damped and make few swings in a run, which keeps chaos out.

use super::builder::{Builder, rounded};
use super::laws::{Law, Waveform};
use super::network::{Branch, GROUND, Network, Part};
use crate::oracle::Random;

type Motif = fn(&mut Builder, usize, usize);

const PIECEWISE_LINEAR: &[Motif] = &[
    Builder::coil,
    Builder::oscillator,
    Builder::diode_string,
    Builder::rectifier,
    Builder::switched_load,
    Builder::buck_converter,
    Builder::balanced_bridge,
    Builder::three_phase_load,
    Builder::injection,
];
const NONLINEAR: &[Motif] = &[
    Builder::diode_string,
    Builder::rectifier,
    Builder::clipper,
    Builder::peak_detector,
    Builder::sliding_mass,
    Builder::oscillator,
    Builder::orifice,
    Builder::choke,
    Builder::barrier,
    Builder::rough_patch,
];

/// Every fourth seed is linear between its switchings.
pub fn generate(seed: u64) -> Network {
    let network = Network {
        stop: 1.0,
        typical_effort: 1.0,
        typical_flow: 1.0,
        nodes: 0,
        branches: Vec::new(),
        balanced_nodes: Vec::new(),
    };
    let mut builder = Builder { random: Random(seed), network, is_linear: seed.is_multiple_of(4), is_at_rest: false };
    builder.is_at_rest = builder.one_in(2);
    builder.network.stop = builder.decades(1.0, -4.0, 2.0);
    builder.network.typical_effort = builder.decades(1.0, 0.5, 2.5);
    builder.network.typical_flow = builder.decades(1.0, -3.0, 1.0);
    let nodes = builder.tree();
    for count in 0..=builder.random.below(3) {
        let is_curved = !builder.is_linear && (count == 0 || builder.one_in(2));
        let motif = builder.random.pick(if is_curved { NONLINEAR } else { PIECEWISE_LINEAR });
        let from = 1 + builder.random.below(nodes);
        let to = builder.random.below(from);
        motif(&mut builder, from, to);
    }
    builder.network
}

/// The tree and its motifs.
impl Builder {
    /// Returns the number of its nodes.
    fn tree(&mut self) -> usize {
        let nodes = 1 + self.random.below(3);
        for _ in 0..nodes {
            let node = self.node();
            let mut parts = vec![self.resistor()];
            if node == 1 {
                parts.push(Part::EffortSource(self.drive(self.network.typical_effort)));
            } else if !self.is_linear && self.one_in(3) {
                parts = vec![self.laminar_orifice()];
            }
            let parent = if node == 1 { GROUND } else { 1 + self.random.below(node - 1) };
            self.branch(parent, node, parts);
            // A node with no capacitor puts its branches in an algebraic loop.
            if !self.one_in(3) {
                let stiffness = self.stiffness();
                let effort = if self.is_at_rest { 0.0 } else { self.between(-1.0, 1.0) * self.network.typical_effort };
                let capacitor = Part::Capacitor { law: Law::Linear(stiffness), initial: rounded(effort / stiffness) };
                self.branch(node, GROUND, vec![capacitor]);
            }
        }
        // A slow store remembers a narrow pulse until the next row.
        let slow = self.decades(self.impedance() / self.network.stop, 0.0, 1.5);
        let parts = vec![self.resistor(), Part::Capacitor { law: Law::Linear(slow), initial: 0.0 }];
        self.branch(nodes, GROUND, parts);
        nodes
    }

    fn coil(&mut self, from: usize, to: usize) {
        let parts = vec![self.resistor(), self.inductor()];
        self.branch(from, to, parts);
    }

    fn injection(&mut self, into: usize, from: usize) {
        let source = Part::FlowSource(self.drive(self.network.typical_flow));
        self.branch(from, into, vec![source]);
    }

    /// A mass on a spring, which hardens unless the network is linear.
    fn oscillator(&mut self, from: usize, to: usize) {
        let (mut parts, slope, travel) = self.moving_mass();
        let cubic = self.decades(slope / (travel * travel), -1.0, 2.0);
        let law = if self.is_linear { Law::Linear(slope) } else { Law::Hardening { slope, cubic } };
        parts.push(Part::Capacitor { law, initial: 0.0 });
        self.branch(from, to, parts);
    }

    /// The mass may have the energy to cross the barrier, or not.
    fn barrier(&mut self, from: usize, to: usize) {
        let (mut parts, slope, travel) = self.moving_mass();
        let energy = self.decades(slope * travel * travel / 2.0, -1.5, 1.0);
        let (centre, width) = self.narrow_place(travel);
        parts.push(Part::Capacitor { law: Law::Barrier { slope, energy, centre, width }, initial: 0.0 });
        self.branch(from, to, parts);
    }

    fn rough_patch(&mut self, from: usize, to: usize) {
        let (mut parts, slope, travel) = self.moving_mass();
        let (centre, width) = self.narrow_place(travel);
        let momentum = slope * travel * travel / self.network.typical_flow;
        parts.push(Part::RoughPatch { resistance: self.decades(momentum / width, -1.5, 0.0), centre, width });
        parts.push(Part::Capacitor { law: Law::Linear(slope), initial: 0.0 });
        self.branch(from, to, parts);
    }

    /// Friction that sticks and slips.
    fn sliding_mass(&mut self, from: usize, to: usize) {
        let (mut parts, slope, _) = self.moving_mass();
        let level = self.decades(self.network.typical_effort, -1.5, 0.0);
        let knee = self.decades(self.network.typical_flow, -5.0, -2.0);
        parts.push(Part::Resistor(Law::Saturating { level, knee, slope: 0.0 }));
        if self.one_in(2) {
            parts.push(Part::Capacitor { law: Law::Linear(slope), initial: 0.0 });
        }
        self.branch(from, to, parts);
    }

    fn orifice(&mut self, from: usize, to: usize) {
        let gain = self.decades(self.network.typical_flow / self.network.typical_effort.sqrt(), -1.0, 1.0);
        let root = Part::Resistor(Law::SquareRoot { gain });
        let parts = match self.random.below(3) {
            0 => vec![root, self.resistor()],
            1 => vec![root, self.inductor(), self.resistor()],
            _ => vec![self.laminar_orifice()],
        };
        self.branch(from, to, parts);
    }

    /// Saturated, it has a tenth to a ten-thousandth of its inductance.
    fn choke(&mut self, from: usize, to: usize) {
        let level = self.decades(self.network.typical_effort * self.network.stop, -3.5, -1.5);
        let knee = self.decades(self.network.typical_flow, -2.0, -0.5);
        let law = Law::Saturating { level, knee, slope: self.decades(level / knee, -4.0, -1.0) };
        let parts = vec![self.resistor(), Part::Inductor { law, initial: 0.0 }];
        self.branch(from, to, parts);
    }

    fn diode_string(&mut self, from: usize, to: usize) {
        let mut parts = vec![self.resistor()];
        if self.one_in(2) {
            parts.push(self.inductor());
        }
        for _ in 0..=self.random.below(3) {
            parts.push(self.diode());
        }
        if self.one_in(2) { self.branch(from, to, parts) } else { self.branch(to, from, parts) }
    }

    fn rectifier(&mut self, from: usize, _: usize) {
        let parts = vec![self.diode(), Part::Resistor(Law::Linear(self.decades(self.impedance(), -3.0, 0.0)))];
        let output = self.reservoir();
        self.branch(from, output, parts);
    }

    /// A diode with no resistance or leak, straight from a source.
    fn peak_detector(&mut self, _: usize, _: usize) {
        let height = self.decades(1.0, 0.0, 1.0);
        let waveform = if self.one_in(2) { self.sine(height) } else { self.spike(height) };
        let parts = vec![Part::EffortSource(vec![waveform]), self.shockley(0.0)];
        let output = self.reservoir();
        self.branch(GROUND, output, parts);
    }

    /// Opposed diodes behind a resistor, in an algebraic loop.
    fn clipper(&mut self, from: usize, to: usize) {
        let middle = self.node();
        let parts = [self.resistor(), self.shockley(0.0), self.shockley(0.0)];
        for ((from, to), part) in [(from, middle), (middle, to), (to, middle)].into_iter().zip(parts) {
            self.branch(from, to, vec![part]);
        }
    }

    fn switched_load(&mut self, from: usize, to: usize) {
        let parts = vec![self.switch(), self.resistor()];
        self.branch(from, to, parts);
    }

    /// It conducts all the time or not, as its values fall.
    fn buck_converter(&mut self, from: usize, _: usize) {
        let pole = self.node();
        let output = self.reservoir();
        let supply = Part::EffortSource(vec![Waveform::Constant(rounded(2.0 * self.network.typical_effort))]);
        let inertance = self.decades(self.impedance() * self.network.stop, -2.5, -0.5);
        let coil = vec![Part::Inductor { law: Law::Linear(inertance), initial: 0.0 }, self.resistor()];
        let switch = self.switch();
        let diode = self.straight_diode();
        self.branch(from, pole, vec![supply, switch]);
        self.branch(GROUND, pole, vec![diode]);
        self.branch(pole, output, coil);
    }

    /// One side has each part of the other up to three times in series, so that nothing flows between their middles.
    fn balanced_bridge(&mut self, from: usize, to: usize) {
        let upper = if self.is_linear || self.one_in(2) { self.resistor() } else { self.laminar_orifice() };
        let lower = self.resistor();
        let middles = [self.node(), self.node()];
        let copies = [1, 1 + self.random.below(3)];
        for (middle, count) in middles.into_iter().zip(copies) {
            self.branch(from, middle, vec![upper.clone(); count]);
            self.branch(middle, to, vec![lower.clone(); count]);
        }
        let store = if self.one_in(2) { self.inductor() } else { self.capacitor() };
        let parts = vec![self.resistor(), store];
        self.network.branches.push(Branch { from: middles[0], to: middles[1], parts, is_balanced: true });
    }

    fn three_phase_load(&mut self, _: usize, _: usize) {
        let star = self.node();
        let height = self.network.typical_effort;
        let frequency = self.frequency();
        let load = [self.resistor(), if self.one_in(2) { self.inductor() } else { self.capacitor() }];
        for thirds in 0..3 {
            let source = Part::EffortSource(vec![Waveform::Sine { height, frequency, thirds }]);
            self.branch(GROUND, star, [&[source], &load[..]].concat());
        }
        let parts = vec![self.resistor()];
        self.network.branches.push(Branch { from: star, to: GROUND, parts, is_balanced: true });
        self.network.balanced_nodes.push(star);
    }

    /// A new node with a slow capacitor and a light load.
    fn reservoir(&mut self) -> usize {
        let node = self.node();
        let load = self.decades(self.impedance(), 0.0, 2.0);
        let stiffness = self.decades(load / self.network.stop, -0.5, 1.5);
        self.branch(node, GROUND, vec![Part::Capacitor { law: Law::Linear(stiffness), initial: 0.0 }]);
        self.branch(node, GROUND, vec![Part::Resistor(Law::Linear(load))]);
        node
    }

    fn node(&mut self) -> usize {
        self.network.nodes += 1;
        self.network.nodes
    }

    fn branch(&mut self, from: usize, to: usize, parts: Vec<Part>) {
        self.network.branches.push(Branch { from, to, parts, is_balanced: false });
    }
}
