//! The audit's accounts, added up for each instance of a component.

use halfarrow_core::graph::Graph;
use halfarrow_sim::{Account, Audit, Part, rounded};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct InstanceBalance {
    /// By the sources within it.
    pub supplied: f64,
    pub stored: f64,
    pub dissipated: f64,
}

/// By instance, each before those within it: the accounts of all that it holds. One that has none is left out.
pub fn accounts_by_instance<'a>(graph: &'a Graph, audit: &'a Audit) -> IndexMap<&'a str, Vec<&'a Account>> {
    let mut instances: IndexMap<&str, Vec<&Account>> = IndexMap::new();
    for account in audit.accounts.iter().filter(|_| graph.expansion.is_some()) {
        let name = &graph[account.element].name;
        name.match_indices('.').for_each(|(at, _)| instances.entry(&name[..at]).or_default().push(account));
    }
    instances
}

pub fn instance_balances<'a>(graph: &'a Graph, audit: &'a Audit) -> Vec<(&'a str, InstanceBalance)> {
    let balance = |(name, accounts): (&'a str, Vec<&Account>)| {
        let of = |part| {
            accounts.iter().filter(|account| account.part == part).map(|account| account.energy).sum::<f64>() + 0.0
        };
        let supplied = 0.0 - of(Part::Source);
        (name, InstanceBalance { supplied, stored: of(Part::Store), dissipated: of(Part::Resistor) })
    };
    accounts_by_instance(graph, audit).into_iter().map(balance).collect()
}

pub const INSTANCE_HEADINGS: [&str; 4] = ["Component", "Supplied", "Stored (change)", "Dissipated"];

pub fn instance_rows(graph: &Graph, audit: &Audit) -> Vec<[String; 4]> {
    let joules =
        |energy: f64| format!("{} J", rounded(if energy.abs() < 1e-12 * audit.scale { 0.0 } else { energy }, 5));
    let row = |(name, balance): (&str, InstanceBalance)| {
        [name.into(), joules(balance.supplied), joules(balance.stored), joules(balance.dissipated)]
    };
    instance_balances(graph, audit).into_iter().map(row).collect()
}
