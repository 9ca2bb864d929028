//! Each group's domain, and the checks that need one.

use std::collections::VecDeque;

use halfarrow_model::diagnostic::{Code, Diagnostic, listed};
use halfarrow_model::text;
use halfarrow_model::text::Edit;
use halfarrow_model::units::dimension::WATT;
use halfarrow_model::units::text::{aspect_text, unit_text};
use halfarrow_model::units::vocabulary::Aspect;
use halfarrow_model::units::{Dimension, Domain};
use halfarrow_symbolic::Tree;
use rustc_hash::FxHashMap;

use super::Inference;
use super::solver::Monomial;
use crate::graph::{BondId, ElementId, Role, Term};

/// In kelvin. A temperature above this is taken for an absolute one, and one below for a rise.
const COLDEST_ABSOLUTE: f64 = 200.0;

impl Inference<'_> {
    /// Effort times flow is a power, unless the units or the file show a pseudo bond. One report serves a region.
    pub fn check_power(&mut self) {
        let mut is_settled = self.is_pseudo.clone();
        for bond in self.groups.representatives() {
            is_settled[self.groups.region(bond)] |= self.is_declared_acoustic(bond)
                || self.inferred_domain(bond).is_some_and(Domain::is_pseudo)
                || self.carries_power[self.groups.region(bond)];
        }
        // An element whose reciprocal would be right explains the fault best, and a junction worst.
        let mut suspects: Vec<_> = self.order.iter().map(|&id| (self.reciprocal_fault(id), id)).collect();
        suspects.sort_by_key(|(fault, id)| {
            let is_witness = |&bond: &BondId| self.witnesses[self.groups.group(bond)] == Some(*id);
            let element = &self.graph[*id];
            (fault.is_none(), element.kind.is_junction(), element.ports.first().is_some_and(is_witness))
        });
        for (mut reciprocal, id) in suspects {
            for &bond in &self.graph[id].ports {
                let region = self.groups.region(bond);
                if !is_settled[region]
                    && let Some(fault) = self.power_fault(id, bond)
                {
                    is_settled[region] = true;
                    self.diagnostics.push(reciprocal.take().unwrap_or(fault));
                }
            }
        }
    }

    /// Gives a domain to each group that shows one, and that domain's units to the labels.
    pub fn settle_domains(&mut self) {
        let bonds: Vec<BondId> = self.groups.representatives().collect();
        if !self.diagnostics.iter().any(Diagnostic::is_error) {
            let mut warnings: Vec<_> = bonds.iter().filter_map(|&bond| self.misdeclared(bond)).collect();
            warnings.sort_by(|a, b| a.elements.cmp(&b.elements));
            self.diagnostics.extend(warnings);
        }
        // A domain's units may show the domain on the far side of a two-port, hence the second round.
        for _ in 0..2 {
            for &bond in &bonds {
                self.domains[bond.0] = self.domains[bond.0].or_else(|| self.inferred_domain(bond));
            }
            self.assume_domains();
        }
        for element in self.order.iter().map(|&id| &self.graph[id]).filter(|element| !element.kind.has_heat_port()) {
            for &bond in &element.ports {
                let group = self.groups.group(bond);
                if self.domains[group].is_none() && element.domain.is_some_and(|domain| self.suits(bond, domain)) {
                    self.domains[group] = element.domain;
                }
            }
        }
        self.spread_through_resistors();
        self.assume_domains();
    }

    /// The ports of a multiport R share a domain, where nothing else gives them one.
    fn spread_through_resistors(&mut self) {
        let graph = self.graph;
        let resistors = self
            .order
            .iter()
            .map(|&id| &graph[id])
            .filter(|element| element.kind.is_plain_resistor() && element.ports.len() > 1);
        let mut open = VecDeque::from_iter(resistors);
        let mut by_group = FxHashMap::<usize, Vec<_>>::default();
        for &resistor in &open {
            resistor.ports.iter().for_each(|&bond| by_group.entry(self.groups.group(bond)).or_default().push(resistor));
        }
        while let Some(resistor) = open.pop_front() {
            let mut known = resistor.ports.iter().filter_map(|&bond| self.domains[self.groups.group(bond)]);
            let Some(domain) = known.next().filter(|&first| known.all(|other| other == first)) else { continue };
            for &bond in &resistor.ports {
                let group = self.groups.group(bond);
                if self.domains[group].is_none() && self.suits(bond, domain) {
                    self.domains[group] = Some(domain);
                    open.extend(&by_group[&group]);
                }
            }
        }
    }

    pub fn check_initial_temperatures(&mut self) {
        let graph = self.graph;
        let is_thermal = |id: &ElementId| match graph[*id].ports[..] {
            [bond] => self.domains[self.groups.group(bond)] == Some(Domain::Thermal),
            _ => false,
        };
        let thermal = || self.order.iter().copied().filter(is_thermal);
        let sources = thermal()
            .filter(|&id| graph[id].kind.imposed() == Some(Role::Effort))
            .filter_map(|id| self.value_formula(id));
        let starts = thermal().flat_map(|id| &graph[id].initial).filter(|start| start.0.role == Role::Effort);
        let terms = sources.chain(starts.map(|start| &start.1)).flat_map(|formula| match formula {
            Tree::Sum(terms) => terms,
            _ => std::slice::from_ref(formula),
        });
        let is_absolute =
            self.has_celsius || terms.filter_map(|term| self.constant(term)).any(|value| value >= COLDEST_ABSOLUTE);
        let cold = thermal().map(|id| &graph[id]).filter(|store| store.kind.is_capacitor() && store.initial.is_empty());
        let names: Vec<&String> = cold.map(|store| &store.name).collect();
        if is_absolute && !names.is_empty() {
            let verbs =
                if names.len() == 1 { "has no `initial`, so it starts" } else { "have no `initial`, so they start" };
            let message = format!("{} {verbs} at absolute zero, among absolute temperatures", listed(&names));
            let hint = text!["give a thermal store its temperature, such as ", Edit::InitialTemperature, "."];
            self.diagnostics.push(Diagnostic::warning(Code::AbsoluteZero, message).naming(names).with_hint(hint));
        }
    }

    fn assume_domains(&mut self) {
        let mut is_done = vec![false; self.domains.len()];
        let graph = self.graph;
        for &bond in self.order.clone().into_iter().flat_map(|id| &graph[id].ports) {
            let group = self.groups.group(bond);
            let is_new = !std::mem::replace(&mut is_done[group], true);
            let Some(domain) = self.domains[group].filter(|&domain| is_new && self.suits(bond, domain)) else {
                continue;
            };
            for aspect in [Aspect::Effort, Aspect::Flow] {
                if let Some(dimension) = aspect.dimension(domain) {
                    self.assume(&self.groups.monomial(bond, aspect), &Monomial::given(dimension));
                }
            }
        }
    }

    /// What the given units say of the effort, the flow and their ratio.
    fn evidence(&self, bond: BondId) -> impl Iterator<Item = (Aspect, Dimension)> {
        let known = move |aspect| Some((aspect, self.solver.resolve(&self.groups.monomial(bond, aspect))?));
        [Aspect::Effort, Aspect::Flow, Aspect::Resistance].into_iter().filter_map(known)
    }

    fn suits(&self, bond: BondId, domain: Domain) -> bool {
        self.evidence(bond).all(|(aspect, found)| aspect.dimension(domain).is_none_or(|usual| usual == found))
    }

    fn inferred_domain(&self, bond: BondId) -> Option<Domain> {
        let (aspect, dimension) = self.evidence(bond).next()?;
        aspect.domains(dimension).find(|&domain| self.suits(bond, domain))
    }

    fn misdeclared(&self, bond: BondId) -> Option<Diagnostic> {
        let (declared, id) = self.declared[bond.0].filter(|&(domain, _)| !self.suits(bond, domain))?;
        let name = &self.graph[id].name;
        let shown = self.inferred_domain(bond)?;
        let message = format!("`{name}` makes its bonds {}, but their units are {}", declared.name(), shown.name());
        let hint = "results are labelled by the declared domain. Correct `domain`, or leave it to the units.";
        Some(Diagnostic::warning(Code::UnitMismatch, message).naming([name]).with_hint(hint))
    }

    fn power_fault(&self, id: ElementId, bond: BondId) -> Option<Diagnostic> {
        let name = &self.graph[id].name;
        let known = |aspect| self.solver.resolve(&self.groups.monomial(bond, aspect));
        let fault = match (known(Aspect::Effort), known(Aspect::Flow)) {
            (Some(effort), Some(flow)) if effort * flow == WATT => return None,
            (Some(effort), Some(flow)) => {
                let effort = aspect_text(Aspect::Effort, effort);
                let flow = aspect_text(Aspect::Flow, flow);
                let message =
                    format!("at `{name}` the effort is in {effort} and the flow in {flow}, which make no power");
                Diagnostic::error(Code::UnitMismatch, message)
            }
            _ => {
                // Effort and flow may also change places, as in the mobility analogy.
                let ratio = known(Aspect::Resistance)?;
                if [ratio, ratio.pow(-1.0)].iter().any(|&ratio| Aspect::Resistance.domains(ratio).next().is_some()) {
                    return None;
                }
                let ratio = unit_text(ratio, false);
                let message = format!("at `{name}` effort over flow is in {ratio}, as it is in no known domain");
                Diagnostic::warning(Code::UnitMismatch, message)
            }
        };
        let hint =
            text!["check the units here. If this is meant to be a pseudo bond, give it ", Edit::PseudoDomain, "."];
        Some(fault.naming([name]).with_hint(hint))
    }

    /// For a one-port whose value has no unit of any domain, but whose reciprocal has.
    fn reciprocal_fault(&self, id: ElementId) -> Option<Diagnostic> {
        let found = self.solver.resolve(&self.needed_value(id)?)?;
        let is_given = |term: &Term| self.term(term).firm().is_some_and(|dimension| dimension.is_given);
        self.value_formula(id).filter(|formula| formula.leaves().any(is_given))?;
        let is_usual = self.graph[id].kind.value_aspect()?.domains(found).next().is_some();
        if is_usual { None } else { self.reciprocal_message(id, found.pow(-1.0)) }
    }
}
