//! Seeded random circuits of ideal diodes and switches, judged by backward Euler steps on the nodal equations, which
//! try every mode. `HALFARROW_SEEDS=0..2000` runs more of them. A seed that fails leaves its model.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::{Map, Value, json};

use crate::oracle::Random;
use crate::product::{Verdict, binary, items, require, seeds, succeed};

const STOP: f64 = 4.0;
const ROWS: usize = 16;
/// No row then falls on a switch's edge, since those are otherwise at multiples of 0.01.
const SHIFT: f64 = 0.005;
/// The reference gives each node this conductance to the ground, and each closed switch this resistance.
const LEAK: f64 = 1e-9;

#[derive(Clone, Copy)]
enum Part {
    Resistor(f64),
    Capacitor {
        value: f64,
        initial: f64,
    },
    Coil {
        value: f64,
        initial: f64,
    },
    /// Behind a resistance, so that no mode shorts it.
    Source {
        offset: f64,
        swing: f64,
        omega: f64,
        resistance: f64,
    },
    Diode {
        threshold: f64,
    },
    Switch {
        period: f64,
        duty: f64,
    },
}

/// Node 0 is the ground. A branch's current flows from its first node to its second.
struct Circuit {
    nodes: usize,
    branches: Vec<(usize, usize, Part)>,
}

impl Circuit {
    fn random(seed: u64) -> Self {
        let random = &mut Random(seed);
        let size = |random: &mut Random| random.pick(&[0.3, 0.5, 0.8, 1.0, 1.5, 2.5]);
        let start = |random: &mut Random| random.pick(&[0.0, 0.0, 1.0, -0.7, 2.0]);
        let mut parts = Vec::new();
        for _ in 0..1 + random.below(2) {
            let (offset, swing, omega) = (start(random), size(random), 3.0 * size(random));
            parts.push(Part::Source { offset, swing, omega, resistance: size(random) });
        }
        for _ in 0..1 + random.below(4) {
            let (value, initial) = (size(random), start(random));
            parts.push(random.pick(&[Part::Capacitor { value, initial }, Part::Coil { value, initial }]));
        }
        for _ in 0..1 + random.below(5) {
            let diode = Part::Diode { threshold: random.pick(&[0.0, 0.0, 0.4]) };
            let switch = Part::Switch { period: random.pick(&[0.6, 1.2, 1.7]), duty: random.pick(&[0.3, 0.5, 0.7]) };
            parts.push(random.pick(&[diode, diode, switch]));
        }
        for _ in 0..random.below(3) {
            parts.push(Part::Resistor(size(random)));
        }
        random.shuffle(&mut parts);
        let nodes = 2 + random.below((parts.len() - 2).min(4));
        // The first branches are a tree, and the next make sure that its last node is no loose end.
        let branches = parts.into_iter().enumerate().map(|(index, part)| {
            let from = if index < nodes { (index + 1).min(nodes - 1) } else { 1 + random.below(nodes - 1) };
            let to = random.below(from);
            random.pick(&[(from, to, part), (to, from, part)])
        });
        Self { nodes, branches: branches.collect() }
    }

    fn model(&self) -> Value {
        let mut elements = Map::from_iter((1..self.nodes).map(|node| (format!("n{node}"), json!({"type": "0"}))));
        let (mut bonds, mut outputs) = (vec![], vec![]);
        for (index, &(from, to, part)) in self.branches.iter().enumerate() {
            let (name, wire) = (format!("X{index}"), format!("w{index}"));
            let element = match part {
                Part::Resistor(value) => json!({"type": "R", "value": value}),
                Part::Capacitor { value, initial } => {
                    outputs.push(format!("{name}.e"));
                    json!({"type": "C", "value": value, "initial": {"e": initial}})
                }
                Part::Coil { value, initial } => {
                    outputs.push(format!("{name}.f"));
                    json!({"type": "I", "value": value, "initial": {"f": initial}})
                }
                Part::Source { offset, swing, omega, resistance } => {
                    let value = format!("{offset} + {swing}*sin({omega}*t)");
                    elements.insert(format!("V{index}"), json!({"type": "Se", "value": value}));
                    bonds.push([format!("V{index}"), wire.clone()]);
                    json!({"type": "R", "value": resistance})
                }
                Part::Diode { threshold } => json!({"type": "ideal-diode", "set": {"Vf": threshold}}),
                Part::Switch { period, duty } => {
                    json!({"type": "Sw", "on": format!("square(t + {SHIFT}, {period}, {duty})")})
                }
            };
            elements.extend([(name.clone(), element), (wire.clone(), json!({"type": "1"}))]);
            bonds.extend((from > 0).then(|| [format!("n{from}"), wire.clone()]));
            bonds.extend((to > 0).then(|| [wire.clone(), format!("n{to}")]));
            bonds.push([wire, name]);
        }
        let simulation = json!({"stop": STOP, "points": ROWS + 1, "outputs": outputs});
        json!({"halfarrow": 2, "elements": elements, "bonds": bonds, "simulation": simulation})
    }

    /// The unknowns are each node's voltage and then each branch's current. A mode has a bit for each branch that conducts.
    fn matrix(&self, mode: u32, step: f64) -> Vec<Vec<f64>> {
        let size = self.nodes + self.branches.len();
        let mut matrix = vec![vec![0.0; size]; size];
        for (index, &(from, to, part)) in self.branches.iter().enumerate() {
            let row = self.nodes + index;
            let (voltage, current) = match part {
                Part::Resistor(resistance) | Part::Source { resistance, .. } => (1.0, -resistance),
                Part::Capacitor { value, .. } => (1.0, -step / value),
                Part::Coil { value, .. } => (-step / value, 1.0),
                _ if mode >> index & 1 == 1 => (1.0, -LEAK),
                _ => (0.0, 1.0),
            };
            (matrix[row][from], matrix[row][to], matrix[row][row]) = (voltage, -voltage, current);
            (matrix[from][row], matrix[to][row]) = (1.0, -1.0);
        }
        (0..self.nodes).for_each(|node| matrix[node][node] = LEAK);
        matrix[0].fill(0.0);
        matrix[0][0] = 1.0;
        matrix
    }

    /// Each store's voltage or current, at each row but the first.
    fn reference(&self, steps_per_row: usize) -> Vec<Vec<f64>> {
        let step = STOP / (ROWS * steps_per_row) as f64;
        let parts = || self.branches.iter().map(|branch| branch.2).enumerate();
        let diodes = parts().filter(|(_, part)| matches!(part, Part::Diode { .. }));
        let diodes = diodes.fold(0, |bits, (index, _)| bits | 1 << index);
        let every_mode = Vec::from_iter((0..=diodes).filter(|mode| mode & !diodes == 0));
        let mut known = Vec::from_iter(parts().map(|(_, part)| match part {
            Part::Capacitor { initial, .. } | Part::Coil { initial, .. } => initial,
            _ => 0.0,
        }));
        let (mut inverses, mut conducting, mut rows) = (BTreeMap::new(), 0, vec![]);
        for count in 1..=ROWS * steps_per_row {
            let time = (count as f64 - 0.5) * step;
            let mut closed = 0;
            for (index, part) in parts() {
                match part {
                    Part::Source { offset, swing, omega, .. } => known[index] = -offset - swing * (omega * time).sin(),
                    Part::Switch { period, duty } if ((time + SHIFT) / period).fract() < duty => closed |= 1 << index,
                    _ => {}
                }
            }
            let mut solve = |on: u32| {
                for (index, part) in parts() {
                    if let Part::Diode { threshold } = part {
                        known[index] = threshold * f64::from(on >> index & 1);
                    }
                }
                let inverse = inverses.entry(on | closed).or_insert_with(|| invert(self.matrix(on | closed, step)));
                let dot = |row: &Vec<f64>| row[self.nodes..].iter().zip(&known).map(|(a, b)| a * b).sum::<f64>();
                let values = Vec::from_iter(inverse.iter().map(dot));
                (self.violation(on, &values), on, values)
            };
            let mut best = solve(conducting);
            if best.0 > 0.0 {
                best = every_mode.iter().map(|&on| solve(on)).min_by(|a, b| a.0.total_cmp(&b.0)).unwrap();
            }
            conducting = best.1;
            let mut stores = vec![];
            for (index, &(from, to, part)) in self.branches.iter().enumerate() {
                known[index] = match part {
                    Part::Capacitor { .. } => best.2[from] - best.2[to],
                    Part::Coil { .. } => best.2[self.nodes + index],
                    _ => continue,
                };
                stores.extend((count % steps_per_row == 0).then_some(known[index]));
            }
            rows.extend((!stores.is_empty()).then_some(stores));
        }
        rows
    }

    /// By how much the worst diode conducts backwards, or blocks forwards.
    fn violation(&self, conducting: u32, values: &[f64]) -> f64 {
        let each = self.branches.iter().enumerate().map(|(index, &(from, to, part))| match part {
            Part::Diode { .. } if conducting >> index & 1 == 1 => -values[self.nodes + index],
            Part::Diode { threshold } => values[from] - values[to] - threshold,
            _ => 0.0,
        });
        each.fold(0.0, f64::max)
    }
}

fn invert(mut matrix: Vec<Vec<f64>>) -> Vec<Vec<f64>> {
    let size = matrix.len();
    for (index, row) in matrix.iter_mut().enumerate() {
        row.extend((0..size).map(|column| f64::from(column == index)));
    }
    for column in 0..size {
        let best = (column..size).max_by(|&a, &b| matrix[a][column].abs().total_cmp(&matrix[b][column].abs())).unwrap();
        matrix.swap(column, best);
        let pivot = Vec::from_iter(matrix[column].iter().map(|entry| entry / matrix[column][column]));
        for row in &mut matrix {
            let factor = row[column];
            row.iter_mut().zip(&pivot).for_each(|(entry, pivot)| *entry -= factor * pivot);
        }
        matrix[column] = pivot;
    }
    matrix.into_iter().map(|row| row[size..].to_vec()).collect()
}

fn judge(circuit: &Circuit, path: &Path) -> Verdict {
    let model = circuit.model();
    std::fs::write(path, format!("{model:#}")).unwrap();
    let reply = succeed(path, &["simulate"])?;
    // The reference is of first order, so its error is about its distance from one with twice the step.
    let [coarse, fine] = [500, 1000].map(|steps| circuit.reference(steps));
    for (column, name) in items(&model["simulation"]["outputs"]).iter().enumerate() {
        let error = coarse.iter().zip(&fine).map(|(coarse, fine)| (coarse[column] - fine[column]).abs());
        let allowed = 2.0 * error.fold(0.0, f64::max) + 1e-4;
        for (row, found) in items(&reply["values"][name.as_str().unwrap()])[1..].iter().enumerate() {
            let (found, expected) = (found.as_f64().unwrap(), fine[row][column]);
            require!((found - expected).abs() <= allowed, "{name} is {found} in row {}, not {expected}", row + 1);
        }
    }
    let audit = succeed(path, &["energy", "--history", "--points", "2001"])?;
    require!(audit["balanced"] == true, "the audit does not balance");
    let lost = Vec::from_iter(items(&audit["history"]["jumps"]).iter().map(|total| total.as_f64().unwrap()));
    let least = lost.windows(2).map(|pair| pair[1] - pair[0]).fold(lost[0], f64::min);
    require!(least > -1e-9, "a jump adds {} J", -least);
    std::fs::remove_file(path).unwrap();
    Ok(())
}

#[test]
fn random_switched_circuits_run_right_and_no_jump_adds_energy() {
    let mut failures = 0;
    for seed in seeds(0..30) {
        let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("switched-{seed}.bg.json"));
        if let Err(complaint) = judge(&Circuit::random(seed), &path) {
            println!("seed {seed}: {complaint}\n    {} simulate {}", binary().display(), path.display());
            failures += 1;
        }
    }
    assert_eq!(failures, 0);
}
