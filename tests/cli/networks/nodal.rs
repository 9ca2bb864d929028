//! A network's equations by modified nodal analysis, as d/dt stored(x) = rate(x, t), with no regard to causality.
//!
//! The unknowns are the nodes' efforts, the branches' flows, the capacitors' charges, and the efforts across parts that
//! set their flow. Each has the row of the same number, and a row that stores nothing is a constraint.

use super::laws::{Law, Waveform};
use super::network::{Branch, GROUND, Network, Part, branch_name, node_name};

pub struct Equations<'a> {
    pub network: &'a Network,
    pub unknowns: Vec<Unknown>,
    pub diodes: Vec<Knee>,
    pub features: Vec<Feature>,
    /// The inductors' rows and laws. Their flows are unknowns, and their momenta are what is stored.
    inductors: Vec<(usize, Law)>,
    /// The number of each branch's flow. Its parts' unknowns follow it.
    pub flows: Vec<usize>,
}

pub struct Unknown {
    /// As the model file calls it.
    pub name: String,
    pub initial: f64,
    pub typical: f64,
    pub is_state: bool,
}

/// A diode of two straight lines conducts while the unknown `flow` is above `knee`.
pub struct Knee {
    pub flow: usize,
    pub knee: f64,
    /// The typical flow when it is off.
    pub leak: f64,
}

/// A narrow feature of a law, in terms of the unknown `position`.
pub struct Feature {
    pub position: usize,
    pub centre: f64,
    pub width: f64,
}

/// What is held constant from one switching to the next.
pub struct Mode {
    /// A time between the two jumps of the waveforms that surround the present.
    pub between: f64,
    pub conducting: Vec<bool>,
}

impl<'a> Equations<'a> {
    pub fn new(network: &'a Network) -> Self {
        let effort = |name| Unknown { name, initial: 0.0, typical: network.typical_effort, is_state: false };
        let mut unknowns = Vec::from_iter((1..=network.nodes).map(|node| effort(format!("{}.e", node_name(node)))));
        let mut diodes = Vec::new();
        let mut features = Vec::new();
        let mut inductors = Vec::new();
        let mut flows = Vec::new();
        for (index, branch) in network.branches.iter().enumerate() {
            let flow = unknowns.len();
            flows.push(flow);
            let name = format!("{}.f", branch_name(index));
            unknowns.push(Unknown { name, initial: 0.0, typical: network.typical_flow, is_state: false });
            for (place, part) in branch.parts.iter().enumerate() {
                let name = part.name(index, place);
                match *part {
                    Part::Conductor(_) | Part::FlowSource(_) => unknowns.push(effort(format!("{name}.e"))),
                    Part::Capacitor { law, initial } => {
                        if let Law::Barrier { centre, width, .. } = law {
                            features.push(Feature { position: unknowns.len(), centre, width });
                        }
                        let typical = network.typical_effort / law.at(0.0).1;
                        unknowns.push(Unknown { name: format!("{name}.q"), initial, typical, is_state: true });
                    }
                    Part::Inductor { law, initial } => {
                        inductors.push((flow, law));
                        unknowns[flow].initial = initial;
                        unknowns[flow].is_state = true;
                    }
                    Part::Diode { drop, off, .. } => {
                        diodes.push(Knee { flow, knee: drop / off, leak: network.typical_effort / off });
                    }
                    Part::RoughPatch { centre, width, .. } => {
                        features.push(Feature { position: charge_of(branch, flow), centre, width });
                    }
                    Part::EffortSource(_) | Part::Resistor(_) | Part::Switch { .. } => {}
                }
            }
        }
        Self { network, unknowns, diodes, features, inductors, flows }
    }

    /// What the row of `unknown` stores at that unknown's `value`, and its slope.
    pub fn stored(&self, unknown: usize, value: f64) -> (f64, f64) {
        if !self.unknowns[unknown].is_state {
            return (0.0, 0.0);
        }
        self.inductors.iter().find(|(row, _)| *row == unknown).map_or((value, 1.0), |(_, law)| law.at(value))
    }

    /// The rates. Each term of their Jacobian goes to `stamp`, with its row and column.
    pub fn rates(&self, time: f64, x: &[f64], mode: &Mode, mut stamp: impl FnMut(usize, usize, f64)) -> Vec<f64> {
        let sum = |waveforms: &[Waveform]| waveforms.iter().map(|wave| wave.at(time, mode.between)).sum::<f64>();
        let mut rates = vec![0.0; x.len()];
        let mut conducting = mode.conducting.iter();
        for (branch, &row) in self.network.branches.iter().zip(&self.flows) {
            let flow = x[row];
            for (node, sign) in [(branch.from, 1.0), (branch.to, -1.0)] {
                if node != GROUND {
                    rates[row] += sign * x[node - 1];
                    stamp(row, node - 1, sign);
                    rates[node - 1] -= sign * flow;
                    stamp(node - 1, row, -sign);
                }
            }
            // The last unknown that this branch has used.
            let mut last = row;
            for part in &branch.parts {
                last += usize::from(has_unknown(part));
                // The effort across the part, its slope, and the unknown that the slope is for.
                let ((effort, slope), column) = match *part {
                    Part::EffortSource(ref waveforms) => ((-sum(waveforms), 0.0), row),
                    Part::FlowSource(ref waveforms) => {
                        rates[last] = flow - sum(waveforms);
                        stamp(last, row, 1.0);
                        ((-x[last], -1.0), last)
                    }
                    Part::Resistor(law) => (law.at(flow), row),
                    Part::Conductor(law) => {
                        let (passed, conductance) = law.at(x[last]);
                        rates[last] = flow - passed;
                        stamp(last, row, 1.0);
                        stamp(last, last, -conductance);
                        ((x[last], 1.0), last)
                    }
                    Part::Capacitor { law, .. } => {
                        rates[last] = flow;
                        stamp(last, row, 1.0);
                        (law.at(x[last]), last)
                    }
                    Part::Inductor { .. } => continue,
                    Part::Diode { drop, on, off } => {
                        let resistance = if *conducting.next().unwrap() { on * off / (on + off) } else { off };
                        ((drop + resistance * (flow - drop / off), resistance), row)
                    }
                    Part::Switch { gate, on, off } => {
                        (Law::Linear(if gate.at(time, mode.between) > 0.5 { on } else { off }).at(flow), row)
                    }
                    Part::RoughPatch { resistance, centre, width } => {
                        let charge = charge_of(branch, row);
                        let z = (x[charge] - centre) / width;
                        let resistance = resistance * (-z * z).exp();
                        stamp(row, charge, 2.0 * z / width * resistance * flow);
                        (Law::Linear(resistance).at(flow), row)
                    }
                };
                rates[row] -= effort;
                stamp(row, column, -slope);
            }
        }
        rates
    }
}

pub fn has_unknown(part: &Part) -> bool {
    matches!(part, Part::Conductor(_) | Part::FlowSource(_) | Part::Capacitor { .. })
}

/// The number of the charge in the branch whose flow has the number `flow`.
fn charge_of(branch: &Branch, flow: usize) -> usize {
    let mut with_unknowns = branch.parts.iter().filter(|part| has_unknown(part));
    flow + 1 + with_unknowns.position(|part| matches!(part, Part::Capacitor { .. })).expect("a capacitor")
}
