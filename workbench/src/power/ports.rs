//! A run as it is shown on a schematic: what each port of each part reads.

use halfarrow_core::graph::BondId;
use halfarrow_draw::schematic::{Reading, Scaled};
use halfarrow_model::edit::bonds_of_branches;
use halfarrow_model::names::within;
use halfarrow_model::schematic::{Motion, Network};
use halfarrow_model::units::Domain;
use halfarrow_model::{Kind, Model};
use halfarrow_sim::{Account, Part};

use super::{JOURNEY, Playback, greatest};
use crate::balance::empty_level;

/// By branch of the network.
pub struct Ports(Vec<Port>);

/// Each is by row, and empty if the port has none.
#[derive(Default)]
struct Port {
    effort: Series,
    flow: Series,
    displacement: Series,
    energy: Series,
    loss: Series,
}

#[derive(Default)]
struct Series {
    values: Vec<f64>,
    scale: f64,
}

impl Series {
    fn new(values: impl IntoIterator<Item = f64>) -> Self {
        let values = Vec::from_iter(values);
        Self { scale: greatest(&values), values }
    }

    fn at(&self, row: usize) -> Scaled {
        self.values.get(row).map(|&value| Scaled { value, scale: self.scale }).unwrap_or_default()
    }
}

impl Ports {
    /// One for each branch.
    pub fn at(&self, row: usize) -> Vec<Reading> {
        let reading = |port: &Port| Reading {
            effort: port.effort.at(row),
            flow: port.flow.at(row),
            displacement: port.displacement.at(row),
            energy: port.energy.at(row),
            power: port.loss.at(row),
        };
        self.0.iter().map(reading).collect()
    }
}

impl Playback {
    /// `model` is the one that was run, and `network` that of its schematic.
    pub fn ports(&self, model: &Model, network: &Network) -> Ports {
        let graph = &self.analysis.graph;
        let rows = || 0..self.run.time.len();
        let mut last_part = None;
        let ports = network.branches.iter().zip(bonds_of_branches(model, network)).map(|(branch, bond)| {
            let Some(BondId(bond)) = bond.and_then(|bond| graph.written_bond(bond, "")) else { return Port::default() };
            let Some(series) = self.run.bonds.get(bond) else { return Port::default() };
            let name = network.part_name(branch.part);
            // A part's energy and loss are given at its first port alone.
            let is_first = last_part.replace(branch.part) != Some(branch.part);
            let accounts = |part: Part| {
                let all = self.run.audit.iter().filter(|_| is_first).flat_map(|audit| &audit.accounts);
                let is_own = |inner: &str| inner == name || within(inner, name).is_some();
                Vec::from_iter(all.filter(|account| account.part == part && is_own(&graph[account.element].name)))
            };
            let sum = |accounts: &[&Account], value: &dyn Fn(&Account, usize) -> f64| {
                let rows = rows().filter(|_| !accounts.is_empty());
                Series::new(rows.map(|row| accounts.iter().map(|account| value(account, row)).sum()))
            };
            let stores = accounts(Part::Store);
            let empty: f64 = stores.iter().map(|store| empty_level(store)).sum();
            let held = sum(&stores, &|store, row| store.initial + store.history[row]);
            let is_capacitor =
                model.elements[name].kind == Kind::C || graph.bonds[bond].domain == Some(Domain::Hydraulic);
            // A linear store holds e·q/2. For any other, this is near enough to draw.
            let start = held.values.first().zip(series.effort.first()).map(|(energy, effort)| 2.0 * energy / effort);
            let start = start.filter(|start| start.is_finite() && is_capacitor).unwrap_or(0.0);
            Port {
                effort: Series::new(series.effort.iter().copied()),
                flow: Series::new(series.flow.iter().copied()),
                displacement: Series::new(integral(start, &self.run.time, &series.flow)),
                energy: Series::new(held.values.iter().map(|energy| energy - empty)),
                loss: sum(&accounts(Part::Resistor), &|resistor, row| self.loss(resistor, row)),
            }
        });
        let mut ports = Vec::from_iter(ports);
        for (shaft, pair) in network.branches.windows(2).enumerate() {
            if pair[0].part == pair[1].part && network.parts[pair[0].part].symbol.motion == Motion::Crank {
                let [angles, heights] = [shaft, shaft + 1].map(|port| &ports[port].displacement.values);
                let lowest = heights.iter().zip(angles).min_by(|a, b| a.0.total_cmp(b.0));
                let hanging = lowest.map_or(0.0, |(_, &angle)| angle);
                ports[shaft].displacement = Series::new(angles.iter().map(|angle| angle - hanging));
            }
        }
        Ports(ports)
    }

    /// How many spacings the marks of a current have come by a time.
    pub fn phase_at(&self, time: f64) -> f64 {
        time / self.end().max(f64::MIN_POSITIVE) * JOURNEY / halfarrow_draw::scene::MARK_SPACING
    }
}

/// By the trapezoidal rule.
fn integral(start: f64, times: &[f64], rates: &[f64]) -> impl Iterator<Item = f64> {
    let steps =
        times.windows(2).zip(rates.windows(2)).map(|(time, rate)| (time[1] - time[0]) * rate[0].midpoint(rate[1]));
    std::iter::once(0.0).chain(steps).scan(start, |sum, step| {
        *sum += step;
        Some(*sum)
    })
}
