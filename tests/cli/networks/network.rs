//! A network as nodes and branches, and the model file that says the same.

use serde_json::{Map, Value, json};

use super::laws::{Law, Waveform};

/// The node whose effort is zero. The others count from 1.
pub const GROUND: usize = 0;

pub struct Network {
    pub stop: f64,
    /// The sizes of effort and flow for which the parts were chosen.
    pub typical_effort: f64,
    pub typical_flow: f64,
    pub nodes: usize,
    pub branches: Vec<Branch>,
    /// Nodes whose effort is zero by symmetry.
    pub balanced_nodes: Vec<usize>,
}

/// Parts in series, with at most one inductor and one capacitor.
pub struct Branch {
    pub from: usize,
    pub to: usize,
    pub parts: Vec<Part>,
    /// Its flow is zero by symmetry.
    pub is_balanced: bool,
}

#[derive(Clone)]
pub enum Part {
    /// Raises the effort along its branch.
    EffortSource(Vec<Waveform>),
    FlowSource(Vec<Waveform>),
    /// e = law(f).
    Resistor(Law),
    /// f = law(e).
    Conductor(Law),
    /// e = law(q), from the charge `initial`.
    Capacitor {
        law: Law,
        initial: f64,
    },
    /// p = law(f), from the flow `initial`.
    Inductor {
        law: Law,
        initial: f64,
    },
    /// The library's diode of two straight lines.
    Diode {
        drop: f64,
        on: f64,
        off: f64,
    },
    /// The library's switch, closed while its gate is 1.
    Switch {
        gate: Waveform,
        on: f64,
        off: f64,
    },
    /// A resistance that is a Gaussian function of the charge on its branch's capacitor.
    RoughPatch {
        resistance: f64,
        centre: f64,
        width: f64,
    },
}

impl Network {
    pub fn waveforms(&self) -> impl Iterator<Item = &Waveform> {
        self.parts().flat_map(|part| match part {
            Part::EffortSource(waveforms) | Part::FlowSource(waveforms) => waveforms.as_slice(),
            Part::Switch { gate, .. } => std::slice::from_ref(gate),
            _ => &[],
        })
    }

    /// Whether it is linear between its switchings, and driven only by sines and by levels that jump.
    pub fn is_piecewise_linear(&self) -> bool {
        let is_curved = |part: &Part| match part {
            Part::Resistor(law) | Part::Conductor(law) | Part::Capacitor { law, .. } | Part::Inductor { law, .. } => {
                !matches!(law, Law::Linear(_))
            }
            Part::RoughPatch { .. } => true,
            _ => false,
        };
        let is_spike = |waveform: &Waveform| matches!(waveform, Waveform::Gaussian { .. } | Waveform::Surge { .. });
        !self.parts().any(is_curved) && !self.waveforms().any(is_spike)
    }

    fn parts(&self) -> impl Iterator<Item = &Part> {
        self.branches.iter().flat_map(|branch| &branch.parts)
    }

    /// A 0-junction for each node, and a 1-junction for each branch.
    pub fn model(&self, outputs: &[&str], points: usize) -> Value {
        let mut elements: Map<_, _> = (1..=self.nodes).map(|node| (node_name(node), json!({"type": "0"}))).collect();
        let mut bonds = Vec::new();
        for (index, branch) in self.branches.iter().enumerate() {
            let junction = branch_name(index);
            elements.insert(junction.clone(), json!({"type": "1"}));
            if branch.from != GROUND {
                bonds.push([node_name(branch.from), junction.clone()]);
            }
            if branch.to != GROUND {
                bonds.push([junction.clone(), node_name(branch.to)]);
            }
            for (place, part) in branch.parts.iter().enumerate() {
                let name = part.name(index, place);
                elements.insert(name.clone(), part.element(index));
                let is_source = matches!(part, Part::EffortSource(_) | Part::FlowSource(_));
                bonds.push(if is_source { [name, junction.clone()] } else { [junction.clone(), name] });
            }
        }
        let simulation = json!({"stop": self.stop, "points": points, "outputs": outputs});
        json!({"halfarrow": 1, "elements": elements, "bonds": bonds, "simulation": simulation})
    }
}

pub fn node_name(node: usize) -> String {
    format!("n{node}")
}

pub fn branch_name(branch: usize) -> String {
    format!("b{branch}")
}

impl Part {
    pub fn name(&self, branch: usize, place: usize) -> String {
        match self {
            Self::Capacitor { .. } => format!("C{branch}"),
            Self::Inductor { .. } => format!("L{branch}"),
            Self::EffortSource(_) | Self::FlowSource(_) => format!("U{branch}_{place}"),
            Self::Diode { .. } => format!("D{branch}_{place}"),
            Self::Switch { .. } => format!("S{branch}_{place}"),
            Self::Resistor(_) | Self::Conductor(_) | Self::RoughPatch { .. } => format!("R{branch}_{place}"),
        }
    }

    fn element(&self, branch: usize) -> Value {
        let sum = |waveforms: &[Waveform]| Vec::from_iter(waveforms.iter().map(Waveform::text)).join(" + ");
        match self {
            Self::EffortSource(waveforms) => json!({"type": "Se", "value": sum(waveforms)}),
            Self::FlowSource(waveforms) => json!({"type": "Sf", "value": sum(waveforms)}),
            Self::Resistor(Law::Linear(resistance)) => json!({"type": "R", "value": resistance}),
            Self::Resistor(law) => json!({"type": "R", "law": law.equation("e", "f")}),
            Self::Conductor(law) => json!({"type": "R", "law": law.equation("f", "e")}),
            Self::Capacitor { law: Law::Linear(stiffness), initial } => {
                json!({"type": "C", "value": format!("1/{stiffness:e}"), "initial": {"q": initial}})
            }
            Self::Capacitor { law, initial } => {
                json!({"type": "C", "law": law.equation("e", "q"), "initial": {"q": initial}})
            }
            Self::Inductor { law: Law::Linear(inertance), initial } => {
                json!({"type": "I", "value": inertance, "initial": {"f": initial}})
            }
            Self::Inductor { law, initial } => {
                json!({"type": "I", "law": law.equation("p", "f"), "initial": {"f": initial}})
            }
            Self::Diode { drop, on, off } => json!({"type": "diode", "set": {"Vf": drop, "Ron": on, "Roff": off}}),
            Self::Switch { gate, on, off } => {
                json!({"type": "switch", "set": {"on": gate.text(), "Ron": on, "Roff": off}})
            }
            Self::RoughPatch { resistance, centre, width } => {
                json!({"type": "R", "value": format!("{resistance:e}*exp(-((C{branch}.q - {centre:e})/{width:e})^2)")})
            }
        }
    }
}
