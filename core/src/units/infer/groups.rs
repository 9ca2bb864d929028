//! The sets of bonds that share units, and the domains that the file declares for them.

use halfarrow_model::diagnostic::{Code, Diagnostic};
use halfarrow_model::units::Domain;
use halfarrow_model::units::dimension::SECOND;
use halfarrow_model::units::vocabulary::Aspect;
use halfarrow_model::{Kind, Ports};
use petgraph::unionfind::UnionFind;

use super::solver::Monomial;
use crate::graph::{BondId, Element, ElementId, Graph};

/// A *group* is the bonds joined by junctions, which share their units of effort and flow. A *region* is the groups
/// joined by transformers and gyrators, which share the unit of effort times flow. Each is known by one of its bonds.
#[derive(Clone, Debug, Default)]
pub struct Groups {
    group: Vec<usize>,
    region: Vec<usize>,
}

impl Groups {
    pub fn new(graph: &Graph) -> Self {
        let mut sets = UnionFind::new(graph.bonds.len());
        let mut join = |joins: fn(Kind) -> bool| {
            for element in graph.elements.iter().filter(|element| joins(element.kind)) {
                for pair in element.ports.windows(2) {
                    sets.union(pair[0].0, pair[1].0);
                }
            }
            sets.clone().into_labeling()
        };
        Self { group: join(Kind::is_junction), region: join(Kind::is_transducer) }
    }

    pub fn group(&self, bond: BondId) -> usize {
        self.group[bond.0]
    }

    pub fn region(&self, bond: BondId) -> usize {
        self.region[bond.0]
    }

    /// One bond of each group.
    pub fn representatives(&self) -> impl Iterator<Item = BondId> {
        (0..self.group.len()).filter(|&bond| self.group[bond] == bond).map(BondId)
    }

    /// The solver's first unknowns are each bond's effort and flow.
    pub fn monomial(&self, bond: BondId, aspect: Aspect) -> Monomial {
        let [efforts, flows, times] = aspect.powers();
        let first = 2 * self.group(bond);
        let unknowns = [(first, efforts), (first + 1, flows)].into_iter().filter(|entry| entry.1 != 0.0).collect();
        Monomial { known: SECOND.pow(times), unknowns, is_given: false }
    }

    /// Effort times flow.
    pub fn product(&self, bond: BondId) -> Monomial {
        self.monomial(bond, Aspect::Effort).times(&self.monomial(bond, Aspect::Flow), 1.0)
    }
}

/// By group: the declared domain, and the element that declares it.
pub type Declared = Vec<Option<(Domain, ElementId)>>;

pub fn declared_domains(graph: &Graph, groups: &Groups, order: &[ElementId], faults: &mut Vec<Diagnostic>) -> Declared {
    let mut declared: Declared = vec![None; graph.bonds.len()];
    let mut is_reported = vec![false; graph.bonds.len()];
    for &id in order {
        for (bond, domain) in declarations(&graph[id]) {
            let group = groups.group(bond);
            match declared[group] {
                // `pseudo` says less than `thermal` or `pneumatic`, and does not contradict them.
                Some((Domain::Pseudo, _)) if domain.is_pseudo() => declared[group] = Some((domain, id)),
                Some((first, _)) if first == domain || (first.is_pseudo() && domain == Domain::Pseudo) => {}
                Some(_) if is_reported[group] => {}
                Some(first) => {
                    is_reported[group] = true;
                    faults.push(contradiction(graph, first, (domain, id)));
                }
                None => declared[group] = Some((domain, id)),
            }
        }
    }
    declared
}

/// An element that may join two domains does not say which of its bonds its `domain` is for, so it is not here.
fn declarations(element: &Element) -> impl Iterator<Item = (BondId, Domain)> {
    let domains = match (element.kind.ports(), element.ports.len()) {
        (Ports::InAndHeatOut, 2) => [element.domain.filter(|&domain| domain != Domain::Thermal), Some(Domain::Thermal)],
        (Ports::Any, _) | (Ports::One | Ports::OnePerLaw | Ports::Numbered, 1) => [element.domain, None],
        (Ports::One | Ports::OnePerLaw | Ports::Numbered | Ports::InAndOut | Ports::InAndHeatOut, _) => [None, None],
    };
    element.ports.iter().zip(domains).filter_map(|(&bond, domain)| Some((bond, domain?)))
}

fn contradiction(graph: &Graph, first: (Domain, ElementId), second: (Domain, ElementId)) -> Diagnostic {
    let [a, b] = [first, second].map(|(domain, id)| match &graph[id] {
        element if element.domain == Some(domain) => format!("`{}` is {}", element.name, domain.name()),
        element => format!("the heat port of `{}` is thermal", element.name),
    });
    let place = if graph[second.1].domain.is_some() { &graph[second.1] } else { &graph[first.1] };
    Diagnostic::error(Code::UnitMismatch, format!("{a} and {b}, but they share their bonds' domain"))
        .naming([&graph[first.1].name, &graph[second.1].name])
        .at(["elements", &place.name, "domain"])
        .with_hint("a domain spreads through junctions. Join two domains with a TF or a GY, or correct one `domain`.")
}
