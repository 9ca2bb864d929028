//! The circuit as a schematic, with one part for each element of its graph. A transistor is so its equivalent circuit, and
//! coupled inductors are their inductances and ideal transformers.

use halfarrow_draw::schematic::placements;
use halfarrow_model::diagnostic::Code;
use halfarrow_model::schematic::{Network, Placement, Schematic, Wire};
use halfarrow_model::{Kind, Model};

use super::circuit::{Branch, Circuit, GROUND};
use super::graph::Topology;

/// A larger circuit would be many pages wide.
const MOST_BRANCHES: usize = 200;

/// `None` if it is too large, or has something that no symbol shows truly.
pub fn draw(circuit: &Circuit, model: &Model, topology: &Topology) -> Option<Schematic> {
    if circuit.branches.len() > MOST_BRANCHES {
        return None;
    }
    let mut sketch = Sketch {
        schematic: Schematic { has_own_graph: true, ..Schematic::default() },
        terminals: vec![Vec::new(); topology.same.len()],
    };
    let ends = |branch: usize| circuit.branches[branch].nodes.map(|node| topology.same[node]);
    let mut is_drawn = vec![false; circuit.branches.len()];
    for (two_port, name) in circuit.two_ports.iter().zip(&topology.two_ports) {
        let [[a, b], [d, c]] = two_port.branches.map(ends);
        let symbol = if two_port.element.kind == Kind::GY { "gyrator" } else { "transformer" };
        sketch.add(name, symbol, &[a, b, c, d]);
        two_port.branches.iter().for_each(|&branch| is_drawn[branch] = true);
    }
    // A winding is a transformer for each earlier store, and then its own store, all in series.
    let mut reached = Vec::from_iter((0..circuit.branches.len()).map(|branch| ends(branch)[0]));
    for (index, store) in topology.stores.iter().enumerate() {
        let mut across: Option<[usize; 2]> = None;
        for (winding, transformer) in &store.windings {
            let goes_on = topology.stores[index + 1..].iter().flat_map(|it| &it.windings).any(|it| it.0 == *winding);
            let b = if goes_on { sketch.new_node() } else { ends(*winding)[1] };
            let a = std::mem::replace(&mut reached[*winding], b);
            match (transformer, across) {
                (None, None) => {
                    sketch.add(&store.name, "inductor", &[a, b]);
                    across = Some([a, b]);
                }
                (Some(name), Some([c, d])) => sketch.add(name, "transformer", &[a, b, c, d]),
                _ => return None,
            }
            is_drawn[*winding] = true;
        }
    }
    for (index, branch) in circuit.branches.iter().enumerate().filter(|(index, _)| !is_drawn[*index]) {
        let [plus, minus] = ends(index);
        // A netlist's current comes out at the second node, and the symbol's at its first terminal.
        let nodes = if branch.element.kind == Kind::Sf { [minus, plus] } else { [plus, minus] };
        sketch.add(&branch.name, symbol(branch)?, &nodes);
    }
    sketch.wired(circuit, model, topology)
}

fn symbol(branch: &Branch) -> Option<&'static str> {
    let letter =
        branch.key.rsplit(' ').next().and_then(|device| device.chars().next()).map(|it| it.to_ascii_lowercase());
    Some(match (branch.element.kind, letter) {
        (Kind::Se, Some('v')) => "voltage-source",
        (Kind::Se, _) => "controlled-voltage",
        (Kind::Sf, Some('i')) => "current-source",
        (Kind::Sf, _) => "controlled-current",
        (Kind::C, _) => "capacitor",
        (Kind::I, _) => "inductor",
        (Kind::Sw, _) => "ideal-switch",
        (Kind::R, Some('d')) if !branch.element.law.is_empty() => "junction-diode",
        (Kind::R, Some('s' | 'w')) => "contact",
        (Kind::R, _) if branch.element.law.is_empty() => "resistor",
        (Kind::R, _) => "impedance",
        _ => return None,
    })
}

struct Sketch {
    schematic: Schematic,
    /// By node: each part that is on it, with the terminal.
    terminals: Vec<Vec<(usize, String)>>,
}

impl Sketch {
    fn add(&mut self, name: &str, symbol: &str, nodes: &[usize]) {
        let placement = Placement { symbol: Some(symbol.into()), ..Placement::default() };
        let (part, _) = self.schematic.parts.insert_full(name.into(), placement);
        for (&node, terminal) in nodes.iter().zip(["a", "b", "c", "d"]) {
            self.terminals[node].push((part, format!("{name}.{terminal}")));
        }
    }

    fn new_node(&mut self) -> usize {
        self.terminals.push(Vec::new());
        self.terminals.len() - 1
    }

    /// Each terminal at the ground has a symbol of its own. The others are joined from left to right, once they have places.
    fn wired(mut self, circuit: &Circuit, model: &Model, topology: &Topology) -> Option<Schematic> {
        let mut names = circuit.names.clone();
        for &node in [GROUND].iter().chain(&topology.references) {
            for (_, end) in std::mem::take(&mut self.terminals[node]) {
                let name = names.claim("ground");
                self.add(&name, "ground", &[]);
                self.schematic.wires.push(Wire::new(end, name));
            }
        }
        let Self { mut schematic, mut terminals } = self;
        let grounded = schematic.wires.len();
        let joined = |terminals: &[Vec<(usize, String)>]| {
            Vec::from_iter(
                terminals.iter().flat_map(|ends| ends.windows(2)).map(|pair| Wire::new(&pair[0].1, &pair[1].1)),
            )
        };
        schematic.wires.extend(joined(&terminals));
        let network = Network::new(model, &schematic);
        // An open terminal is as the netlist has it.
        if network.faults.iter().any(|fault| fault.diagnostic.code != Code::LooseEnd) {
            return None;
        }
        let placed = placements(&schematic, &network);
        let x = |part: usize| placed[part].at.map_or(0.0, |[x, _]| x);
        terminals.iter_mut().for_each(|ends| ends.sort_by(|a, b| x(a.0).total_cmp(&x(b.0))));
        schematic.wires.splice(grounded.., joined(&terminals));
        schematic.parts.values_mut().zip(placed).for_each(|(part, placement)| *part = placement);
        for ((node, junction), ends) in circuit.nodes.values().zip(&topology.junctions).zip(&terminals) {
            let named = junction.clone().zip(ends.first()).filter(|_| node.terminal.is_none());
            schematic.nodes.extend(named.map(|(name, (_, end))| (name, end.clone())));
        }
        Some(schematic)
    }
}
