//! The energy balance in symbols, with the same accounts as the audit of a run.

use halfarrow_core::graph::{ElementId, Graph};
use halfarrow_core::power::{Part, Powers, inward};
use halfarrow_symbolic::{Arena, Derivative, Expr, Substitution, Symbol};
use rustc_hash::FxHashMap;

use super::Named;
use crate::printing::{Section, Writer};
use crate::records;
use crate::system::AnalysisSystem;

/// Each list is by element.
#[derive(Clone, Debug)]
pub(super) struct EnergyBalance {
    stored: Vec<Named>,
    supplied: Vec<Named>,
    dissipated: Vec<Named>,
    /// The power that a modulated store gains by no bond.
    modulation: Vec<Named>,
    total: Expr,
    rate: Expr,
}

impl EnergyBalance {
    pub fn new(arena: &mut Arena, graph: &Graph, system: &AnalysisSystem) -> Self {
        let powers = Powers::new(graph);
        let taken = |arena: &mut Arena, id: ElementId| {
            let terms = Vec::from_iter(graph[id].ports.iter().map(|&bond| {
                let power = powers.expression(arena, bond, system.bonds[bond.0]);
                if inward(graph, bond, id) > 0.0 { power } else { arena.neg(power) }
            }));
            arena.sum(&terms)
        };
        let mut stored = vec![];
        let mut supplied = vec![];
        let mut dissipated = vec![];
        let mut modulation = vec![];
        for id in graph.element_ids() {
            let name = graph[id].name.clone();
            let power = |arena: &mut Arena| taken(arena, id);
            match powers.part(graph, id) {
                Some(Part::Source) => {
                    let power = power(arena);
                    supplied.push((name, arena.neg(power)));
                }
                Some(Part::Resistor) => dissipated.push((name, power(arena))),
                Some(Part::Store) | None => {}
            }
        }
        let values = system.integrals.iter().map(|integral| (integral.symbol, integral.value));
        let mut in_states = Substitution::new(arena, values);
        let mut rates: FxHashMap<Symbol, Expr> =
            system.integrals.iter().map(|integral| (integral.symbol, integral.rate)).collect();
        rates.insert(system.time, Expr::ONE);
        for store in system.stores.iter().filter(|store| powers.part(graph, store.element) == Some(Part::Store)) {
            let name = &graph[store.element].name;
            stored.push((name.clone(), in_states.apply(arena, store.energy)));
            if store.is_modulated {
                let growth = rate_of(arena, store.energy, &mut rates);
                let by_bonds = taken(arena, store.element);
                let hidden = arena.sub(growth, by_bonds);
                modulation.push((name.clone(), in_states.apply(arena, hidden)));
            }
        }
        let [total, given, lost, worked] = [&stored, &supplied, &dissipated, &modulation]
            .map(|list| arena.sum(&Vec::from_iter(list.iter().map(|entry| entry.1))));
        let net = arena.sub(given, lost);
        Self { stored, supplied, dissipated, modulation, total, rate: arena.add(net, worked) }
    }

    pub fn expressions(&mut self) -> impl Iterator<Item = &mut Expr> {
        let lists = [&mut self.stored, &mut self.supplied, &mut self.dissipated, &mut self.modulation];
        lists.into_iter().flatten().map(|(_, value)| value).chain([&mut self.total, &mut self.rate])
    }

    pub fn record(&self, writer: &mut Writer) -> records::EnergyBalance {
        records::EnergyBalance {
            total: writer.print(self.total),
            rate: writer.print(self.rate),
            stored: writer.print_named(&self.stored),
            supplied: writer.print_named(&self.supplied),
            dissipated: writer.print_named(&self.dissipated),
            modulation: writer.print_named(&self.modulation),
        }
    }

    pub fn sections(&self, writer: &mut Writer) -> Vec<Section> {
        let mut section = |title: &str, entries: &[Named], suffix: &str| {
            Section::new(
                title,
                entries.iter().map(|(name, value)| writer.line(&format!("{name}{suffix}"), *value)).collect(),
            )
        };
        let balance = match self.modulation[..] {
            [] => "Stored energy, and its rate: power supplied less losses",
            _ => "Stored energy, and its rate: power supplied less losses, plus the work of modulation",
        };
        vec![
            section("Energy in each store", &self.stored, ".energy"),
            section("Power supplied", &self.supplied, ".supply"),
            section("Losses", &self.dissipated, ".loss"),
            section("Work of modulation, which comes by no bond", &self.modulation, ".work"),
            section(balance, &[("H".into(), self.total), ("der(H)".into(), self.rate)], ""),
        ]
    }
}

/// A variable whose rate the system does not have gets a symbol for it, which is added to `rates`.
fn rate_of(arena: &mut Arena, expr: Expr, rates: &mut FxHashMap<Symbol, Expr>) -> Expr {
    let terms = Vec::from_iter(arena.variables(&[expr]).into_iter().map(|symbol| {
        let rate =
            rates.entry(symbol).or_insert_with(|| arena.variable(&format!("der({})", arena.name(symbol))).expr());
        (symbol, *rate)
    }));
    Derivative::new(arena, terms).apply(arena, expr)
}
