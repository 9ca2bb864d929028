//! The figures of one bond or element at one time.

use halfarrow_core::graph::{BondId, ElementId, Role, Term, Variable};
use halfarrow_core::power::inward;
use halfarrow_draw::figures::{rounded, with_prefix};
use halfarrow_model::names::within;
use halfarrow_model::units::Domain;
use halfarrow_sim::Part;

use super::{FLOOR, Playback};
use crate::balance::accounts_by_instance;

#[derive(Clone, Debug, Default)]
pub struct Reading {
    pub title: String,
    /// Each a name and a quantity.
    pub rows: Vec<[String; 2]>,
    /// The last row of a sum.
    pub sum: Option<[String; 2]>,
    pub remark: String,
}

impl Playback {
    /// Of the bond at this index of the flat model's.
    pub fn bond_reading(&self, index: usize, time: f64) -> Option<Reading> {
        let graph = &self.analysis.graph;
        let units = &self.analysis.units;
        let row = self.row_at(time);
        let id = graph.bond_ids().find(|&id| graph[id].number == index + 1)?;
        let bond = &graph[id];
        let series = self.run.bonds.get(id.0)?;
        let port = graph[bond.to].ports.iter().position(|&port| port == id)?;
        let variable = |role: Role, value: f64| {
            let unit = units.of_term(graph, &Term::Bond(id, role)).filter(|unit| unit != "1").unwrap_or_default();
            let word = units.describe_variable(graph, Variable { element: bond.to, role, port });
            [format!("{word}, {}", role.name()), format!("{} {unit}", rounded(value, 4)).trim_end().into()]
        };
        let mut rows = vec![variable(Role::Effort, series.effort[row]), variable(Role::Flow, series.flow[row])];
        let power = self.shown_powers(row)[id.0];
        let [from, to] = [bond.from, bond.to].map(|end| &graph[end].name);
        rows.extend(power.map(|power| ["power".into(), with_prefix(power, "W")]));
        let remark = match power {
            None => "On a pseudo bond, effort times flow is not a power.".into(),
            Some(0.0) if bond.domain == Some(Domain::Thermal) && series.flow[row] != 0.0 => {
                "The heat goes past this bond, which only sees a difference of temperature.".into()
            }
            Some(0.0) => "No power flows.".into(),
            Some(0.0..) => format!("Power flows from {from} to {to}."),
            Some(_) => format!("Power flows from {to} to {from}, against the half arrow."),
        };
        Some(Reading { title: format!("Bond {} {}", bond.number, self.when(row)), rows, sum: None, remark })
    }

    pub fn element_reading(&self, name: &str, time: f64) -> Option<Reading> {
        let graph = &self.analysis.graph;
        let row = self.row_at(time);
        let Some(id) = graph.element_ids().find(|&id| graph[id].name == name) else {
            return self.instance_reading(name, row);
        };
        let powers = self.powers_into(id, time);
        let mut reading = Reading { title: format!("Power into {name} {}", self.when(row)), ..Reading::default() };
        let from =
            |&(bond, power): &(BondId, f64)| [format!("from {}", graph[graph[bond].other_end(id)].name), signed(power)];
        const MAX_BONDS: usize = 12;
        reading.rows.extend(powers.iter().take(MAX_BONDS).map(from));
        if let Some(rest) = powers.get(MAX_BONDS..).filter(|rest| !rest.is_empty()) {
            reading.rows.push([format!("from {} more", rest.len()), signed(rest.iter().map(|pair| pair.1).sum())]);
        }
        let (sum, size) = powers.iter().fold((0.0, 0.0), |(sum, size), pair| (sum + pair.1, size + pair.1.abs()));
        let is_zero = sum.abs() <= 1e-9 * size + powers.len() as f64 * FLOOR * self.largest_at(row);
        reading.sum = (powers.len() > 1).then(|| ["sum".into(), signed(if is_zero { 0.0 } else { sum })]);
        let account = self.run.audit.as_ref().and_then(|audit| audit.account(id));
        let joules = |energy: f64| with_prefix(energy, "J");
        reading.remark = match account.map(|account| (account.part, account.initial, account.history[row])) {
            Some((Part::Source, _, taken)) => format!("It has supplied {}.", joules(-taken)),
            Some((Part::Store, initial, change)) => format!("It holds {}.", joules(initial + change)),
            Some((Part::Resistor, ..)) if account.is_some_and(|account| self.passes_heat(account)) => {
                "It keeps none: what it takes goes on as heat.".into()
            }
            Some((Part::Resistor, _, lost)) => format!("It has dissipated {}.", joules(lost)),
            None if is_zero && graph[id].kind.is_lossless() => "It keeps none: what flows in flows out.".into(),
            None => String::new(),
        };
        (!powers.is_empty()).then_some(reading)
    }

    fn instance_reading(&self, name: &str, row: usize) -> Option<Reading> {
        let graph = &self.analysis.graph;
        let powers = self.shown_powers(row);
        let accounts = accounts_by_instance(graph, self.run.audit.as_ref()?).swap_remove(name)?;
        let rows = graph.bond_ids().filter_map(|id| {
            let ends = [graph[id].from, graph[id].to].map(|end| &graph[end].name);
            match ends.map(|end| within(end, name).is_some()) {
                [false, true] => Some([format!("from {}", ends[0]), signed(powers[id.0]?)]),
                [true, false] => Some([format!("from {}", ends[1]), signed(0.0 - powers[id.0]?)]),
                _ => None,
            }
        });
        let [held, lost] = [Part::Store, Part::Resistor].map(|part| {
            let of_part = accounts.iter().filter(|account| account.part == part);
            with_prefix(of_part.map(|account| account.initial + account.history[row]).sum::<f64>() + 0.0, "J")
        });
        let remark = format!("It holds {held}, and has dissipated {lost}.");
        Some(Reading {
            title: format!("Power into {name} {}", self.when(row)),
            rows: rows.collect(),
            sum: None,
            remark,
        })
    }

    /// By each of its bonds that has a power.
    pub fn powers_into(&self, element: ElementId, time: f64) -> Vec<(BondId, f64)> {
        let graph = &self.analysis.graph;
        let powers = self.shown_powers(self.row_at(time));
        let into = |&bond: &BondId| Some((bond, inward(graph, bond, element) * (*powers.get(bond.0)?)? + 0.0));
        graph[element].ports.iter().filter_map(into).collect()
    }

    fn when(&self, row: usize) -> String {
        format!("at t = {}", with_prefix(self.run.time[row], "s"))
    }
}

fn signed(power: f64) -> String {
    format!("{}{}", if power > 0.0 { "+" } else { "" }, with_prefix(power, "W"))
}
