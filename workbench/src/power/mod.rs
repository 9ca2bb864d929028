//! A run as it is shown on the graph: the power on each bond, and what each element holds or has lost.

mod legend;
mod modes;
mod ports;
mod reading;
#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::sync::Arc;

use halfarrow_core::Analysis;
use halfarrow_core::graph::{BondId, Mode};
use halfarrow_core::power::inward;
use halfarrow_draw::diagram::{Flow, Gauge, Overlay, WIDEST};
use halfarrow_draw::figures::with_prefix;
use halfarrow_model::units::Domain;
use halfarrow_sim::{Account, Part, Run};
pub use legend::Legend;
pub use ports::Ports;
pub use reading::Reading;

use crate::balance::{Activity, EnergySnapshot, Sankey, accounts_by_instance, empty_level, percent, ranking};

/// How far a mark would travel in a whole run, on a bond that was always at its greatest power.
const JOURNEY: f64 = 700.0;
/// Below this part of the greatest power are rounding and the solver's error.
const FLOOR: f64 = 1e-12;

pub struct Playback {
    pub analysis: Arc<Analysis>,
    /// With its bonds recorded. With no audit, the elements show nothing.
    pub run: Run,
    /// The greatest size of any bond's power.
    peak: f64,
    /// By bond and row: how far its marks have come, along the half arrow.
    travel: Vec<Vec<f32>>,
    /// By account: the energy at which a store is shown as empty, and as full.
    levels: Vec<[f64; 2]>,
    /// For each mode that a row is in, the strokes of its bonds.
    strokes: HashMap<Mode, modes::Strokes>,
    pub ranking: Vec<Activity>,
    /// The end, unless hardly anything flows by then; and otherwise when the most bonds are near their peaks.
    pub telling_time: f64,
}

impl Playback {
    pub fn new(analysis: Arc<Analysis>, run: Run) -> Self {
        let powers = || run.bonds.iter().map(|bond| bond.power.as_deref().unwrap_or_default());
        let accounts = || run.audit.iter().flat_map(|audit| &audit.accounts);
        let full = |store: &Account| store.initial + store.history.iter().copied().fold(0.0, f64::max);
        let mut playback = Self {
            telling_time: 0.0,
            strokes: modes::strokes_by_mode(&run),
            peak: powers().map(greatest).fold(0.0, f64::max),
            travel: powers().map(travel).collect(),
            levels: accounts().map(|account| [empty_level(account), full(account)]).collect(),
            ranking: run.audit.as_ref().map(ranking).unwrap_or_default(),
            analysis,
            run,
        };
        playback.telling_time = playback.find_telling_time();
        playback
    }

    pub fn end(&self) -> f64 {
        self.run.time.last().copied().unwrap_or(0.0)
    }

    /// The one nearest to a time.
    pub fn row_at(&self, time: f64) -> usize {
        let times = &self.run.time;
        let after = times.partition_point(|&row_time| row_time < time).min(times.len().saturating_sub(1));
        if after > 0 && time - times[after - 1] < times[after] - time { after - 1 } else { after }
    }

    /// Between the rows that are nearest to two times, if the run has its audit.
    pub fn sankey_at_rows(&self, times: [f64; 2]) -> Option<Sankey> {
        let audit = self.run.audit.as_ref()?;
        let [from, to] = times.map(|time| self.row_at(time));
        let at_row = |row| EnergySnapshot::at_row(&self.run, audit, row);
        let from = if from == 0 { EnergySnapshot::at_start(audit) } else { at_row(from) };
        Some(Sankey::new(&self.analysis.graph, audit, &from, &at_row(to)))
    }

    fn find_telling_time(&self) -> f64 {
        let last = self.run.time.len().saturating_sub(1);
        if self.largest_at(last) >= 0.01 * self.peak {
            return self.end();
        }
        let mut liveliness = vec![0.0; self.run.time.len()];
        for powers in self.run.bonds.iter().filter_map(|bond| bond.power.as_deref()) {
            let peak = greatest(powers).max(f64::MIN_POSITIVE);
            liveliness.iter_mut().zip(powers).for_each(|(sum, power)| *sum += (power.abs() / peak).sqrt());
        }
        self.run.time[(0..=last).max_by(|&a, &b| liveliness[a].total_cmp(&liveliness[b])).unwrap_or(last)]
    }

    /// The figures are those of the nearest row, and only the marks move between rows.
    pub fn power_overlay(&self, time: f64) -> Overlay {
        let graph = &self.analysis.graph;
        let row = self.row_at(time);
        let mut overlay = Overlay::default();
        for (index, power) in self.shown_powers(row).into_iter().enumerate() {
            let Some(power) = power else { continue };
            let flow = Flow { width: self.width(power), travel: self.travel_at(index, time), is_reversed: power < 0.0 };
            overlay.bonds.insert(graph.bonds[index].number - 1, (flow, with_prefix(power, "W")));
        }
        let Some(audit) = &self.run.audit else { return self.with_mode(overlay, time) };
        for (account, &[empty, full]) in audit.accounts.iter().zip(&self.levels) {
            let energy = account.initial + account.history[row];
            let shown = if energy.abs() < 1e-12 * audit.scale { 0.0 } else { energy };
            let gauge = match account.part {
                Part::Source => continue,
                Part::Store if full > empty => {
                    (Gauge::Level((energy - empty) / (full - empty)), with_prefix(shown, "J"))
                }
                Part::Store => (Gauge::Level(0.0), with_prefix(shown, "J")),
                Part::Resistor => {
                    let glow = self.width(self.loss(account, row).max(0.0)) / WIDEST;
                    let words = format!("lost {}", with_prefix(shown, "J"));
                    (Gauge::Loss(glow), if self.passes_heat(account) { "passes heat on".into() } else { words })
                }
            };
            overlay.elements.insert(graph[account.element].name.clone(), gauge);
        }
        for (name, accounts) in accounts_by_instance(graph, audit) {
            let of = |part| accounts.iter().filter(move |account| account.part == part);
            let sum = |part| of(part).map(|account| account.initial + account.history[row]).sum::<f64>();
            let joules = |energy: f64| with_prefix(if energy.abs() < 1e-12 * audit.scale { 0.0 } else { energy }, "J");
            let gauge = match of(Part::Resistor).any(|account| account.activity > 0.0) {
                true => {
                    let loses = of(Part::Resistor).any(|account| account.activity > 0.0 && !self.passes_heat(account));
                    let words =
                        if loses { format!("lost {}", joules(sum(Part::Resistor))) } else { "passes heat on".into() };
                    let glow =
                        self.width(of(Part::Resistor).map(|account| self.loss(account, row).max(0.0)).sum()) / WIDEST;
                    (Gauge::Loss(glow.min(1.0)), words)
                }
                false if of(Part::Store).next().is_some() => (Gauge::Level(0.0), joules(sum(Part::Store))),
                false => continue,
            };
            overlay.elements.insert(name.into(), gauge);
        }
        overlay.unbalanced = audit.culprits.iter().map(|&id| graph[id].name.clone()).collect();
        self.with_mode(overlay, time)
    }

    pub fn activity_overlay(&self) -> Overlay {
        let gauge = |activity: &Activity| {
            let words = format!("#{}: {}", activity.rank, activity.percent());
            (self.analysis.graph[activity.element].name.clone(), (Gauge::Tint(activity.ink()), words))
        };
        let mut shares: HashMap<&str, f64> = HashMap::new();
        for activity in &self.ranking {
            let name = &self.analysis.graph[activity.element].name;
            name.match_indices('.').for_each(|(at, _)| *shares.entry(&name[..at]).or_default() += activity.share);
        }
        let instances = shares
            .into_iter()
            .map(|(name, share)| (name.into(), (Gauge::Tint(Activity::ink_of(share)), percent(share))));
        Overlay { elements: self.ranking.iter().map(gauge).chain(instances).collect(), ..Overlay::default() }
    }

    fn passes_heat(&self, resistor: &Account) -> bool {
        let graph = &self.analysis.graph;
        let is_thermal = |&bond: &BondId| graph[bond].domain == Some(Domain::Thermal);
        graph[resistor.element].ports.iter().any(is_thermal) && resistor.energy.abs() <= 1e-9 * resistor.activity
    }

    /// It grows with the root of the power, so that a hundredth of the peak still shows.
    fn width(&self, power: f64) -> f64 {
        if self.peak > 0.0 { WIDEST * (power.abs() / self.peak).sqrt() } else { 0.0 }
    }

    /// By bond. All have one floor, so that what is shown adds up.
    fn shown_powers(&self, row: usize) -> Vec<Option<f64>> {
        let largest = self.largest_at(row);
        let floor = if largest < FLOOR * self.peak { f64::INFINITY } else { FLOOR * largest };
        let powers = self.run.bonds.iter().map(|bond| bond.power.as_ref()?.get(row).copied());
        powers.map(|power| power.map(|power| if power.abs() < floor { 0.0 } else { power })).collect()
    }

    fn largest_at(&self, row: usize) -> f64 {
        let powers = self.run.bonds.iter().filter_map(|bond| bond.power.as_ref()?.get(row));
        powers.fold(0.0, |largest, power| power.abs().max(largest))
    }

    /// The power that a resistor takes in. That of an RS leaves again, as heat.
    fn loss(&self, resistor: &Account, row: usize) -> f64 {
        let graph = &self.analysis.graph;
        let id = resistor.element;
        let ports = graph[id].ports.iter().take(if graph[id].kind.has_heat_port() { 1 } else { usize::MAX });
        ports.filter_map(|&bond| Some(inward(graph, bond, id) * self.run.bonds.get(bond.0)?.power.as_ref()?[row])).sum()
    }

    fn travel_at(&self, bond: usize, time: f64) -> f64 {
        let times = &self.run.time;
        let travel = &self.travel[bond];
        let after = times.partition_point(|&row_time| row_time <= time).min(times.len() - 1);
        let before = after.saturating_sub(1);
        let along =
            if after > before { ((time - times[before]) / (times[after] - times[before])).min(1.0) } else { 0.0 };
        f64::from(travel[before]) + along * f64::from(travel[after] - travel[before])
    }
}

fn greatest(powers: &[f64]) -> f64 {
    powers.iter().fold(0.0, |greatest, power| power.abs().max(greatest))
}

/// A mark's speed goes with the root of its bond's power over that bond's own peak, so it slows, stops and turns back.
/// Its place is then a function of time alone, and scrubbing runs it backward.
fn travel(powers: &[f64]) -> Vec<f32> {
    let peak = greatest(powers).max(f64::MIN_POSITIVE);
    let stride = JOURNEY / powers.len().max(2) as f64;
    let speed = |power: f64| power.signum() * (power.abs() / peak).sqrt();
    let steps = powers.windows(2).map(|pair| stride * speed(pair[0].midpoint(pair[1])));
    let sums = steps.scan(0.0, |sum, step| {
        *sum += step;
        Some(*sum as f32)
    });
    std::iter::once(0.0).chain(sums).collect()
}
