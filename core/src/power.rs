//! What power each bond carries, and which total each element's energy counts in.

use halfarrow_model::units::Domain;
use halfarrow_model::{Class, Role};
use halfarrow_symbolic::{Arena, Expr};
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use crate::graph::{BondId, ElementId, Graph};
use crate::system::Pair;

/// The total that an element's energy counts in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Part {
    /// A source, or an element by which work crosses from a domain that is left out.
    Source,
    Store,
    Resistor,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Carries {
    /// Effort times flow.
    Work,
    /// The flow.
    Heat,
    /// A thermal bond to what only stands between two temperatures: the heat goes past it.
    Nothing,
    /// Left out of the audit.
    Pseudo,
}

#[derive(Clone)]
pub struct Powers(Vec<Carries>);

impl Powers {
    pub fn new(graph: &Graph) -> Self {
        let by_domain = graph.bonds.iter().map(|bond| match bond.domain {
            Some(Domain::Thermal) => Carries::Heat,
            Some(Domain::Pneumatic | Domain::Pseudo) => Carries::Pseudo,
            _ => Carries::Work,
        });
        let mut powers = Self(by_domain.collect());
        for junction in graph.element_ids().filter(|&id| graph[id].kind.shared() == Some(Role::Flow)) {
            powers.pass_heat_on(graph, junction);
        }
        powers
    }

    pub fn is_audited(&self, bond: BondId) -> bool {
        self.0[bond.0] != Carries::Pseudo
    }

    /// The power along the half arrow. `bonds` holds effort and flow, bond after bond.
    pub fn of(&self, bond: BondId, bonds: &[f64]) -> f64 {
        match self.0[bond.0] {
            Carries::Work => bonds[2 * bond.0] * bonds[2 * bond.0 + 1],
            Carries::Heat => bonds[2 * bond.0 + 1],
            Carries::Nothing | Carries::Pseudo => 0.0,
        }
    }

    /// The most that goes through an element which keeps none of it: an RS, or a resistor that conducts heat.
    pub fn passing(&self, graph: &Graph, element: ElementId, bonds: &[f64]) -> f64 {
        let heat = graph[element].ports.iter().filter(|&&bond| self.is_heat(bond));
        heat.map(|bond| bonds[2 * bond.0 + 1].abs()).fold(0.0, f64::max)
    }

    pub fn is_heat(&self, bond: BondId) -> bool {
        matches!(self.0[bond.0], Carries::Heat | Carries::Nothing)
    }

    /// What [`Self::of`] gives, as an expression.
    pub fn expression(&self, arena: &mut Arena, bond: BondId, variables: Pair) -> Expr {
        match self.0[bond.0] {
            Carries::Work => arena.mul(variables.effort, variables.flow),
            Carries::Heat => variables.flow,
            Carries::Nothing | Carries::Pseudo => Expr::ZERO,
        }
    }

    /// The energy of an impulse, which is delivered at the values after it.
    pub fn of_impulse(&self, bond: BondId, impulse: &[f64], bonds: &[f64]) -> f64 {
        match self.0[bond.0] {
            Carries::Work => bonds[2 * bond.0] * impulse[1] + bonds[2 * bond.0 + 1] * impulse[0],
            Carries::Heat => impulse[1],
            Carries::Nothing | Carries::Pseudo => 0.0,
        }
    }

    /// Whether effort times flow means the same on all of an element's bonds.
    pub fn is_uniform(&self, graph: &Graph, element: ElementId) -> bool {
        let is_work = |bond: &BondId| self.0[bond.0] == Carries::Work;
        graph[element].ports.iter().all(is_work) || !graph[element].ports.iter().any(is_work)
    }

    /// `None` for an element that passes all its power on, or that is left out.
    pub fn part(&self, graph: &Graph, element: ElementId) -> Option<Part> {
        let kind = graph[element].kind;
        let ports = &graph[element].ports;
        let count = |wanted: Carries| ports.iter().filter(|bond| self.0[bond.0] == wanted).count();
        let passes_all_heat =
            || kind.shared().is_some_and(|shared| shared == Role::Effort || self.surplus(graph, element) == 0);
        match kind.class() {
            _ if count(Carries::Pseudo) == ports.len() => None,
            _ if count(Carries::Pseudo) > 0 => Some(Part::Source),
            Class::Source => Some(Part::Source),
            Class::Store => Some(Part::Store),
            Class::Resistor => Some(Part::Resistor),
            Class::Lossless => (count(Carries::Heat) > 0 && !passes_all_heat()).then_some(Part::Source),
            Class::Hierarchy => None,
        }
    }

    /// How many more of a 1-junction's bonds bring its heat flow in than take it out.
    fn surplus(&self, graph: &Graph, junction: ElementId) -> i32 {
        let heat = graph[junction].ports.iter().filter(|bond| self.0[bond.0] == Carries::Heat);
        heat.map(|&bond| inward(graph, bond, junction) as i32).sum()
    }

    /// The same heat flow is on every bond of a thermal 1-junction, but it enters once and leaves once. The other bonds
    /// lead to resistors and flow sources, which see a difference of temperature and keep no heat.
    fn pass_heat_on(&mut self, graph: &Graph, junction: ElementId) {
        let mut surplus = self.surplus(graph, junction);
        let mut bonds = graph[junction].ports.clone();
        bonds.sort_by_key(|&bond| {
            let kind = graph[graph[bond].other_end(junction)].kind;
            (kind.imposed() == Some(Role::Flow), !kind.is_resistor())
        });
        for bond in bonds {
            let sign = inward(graph, bond, junction) as i32;
            if sign * surplus > 0
                && self.0[bond.0] == Carries::Heat
                && let Some(branch) = side_branch(graph, junction, bond)
            {
                branch.into_iter().for_each(|bond| self.0[bond.0] = Carries::Nothing);
                surplus -= sign;
            }
        }
    }
}

/// 1 if the half arrow points at the element, and otherwise −1.
pub fn inward(graph: &Graph, bond: BondId, element: ElementId) -> f64 {
    if graph[bond].to == element { 1.0 } else { -1.0 }
}

/// The bonds from `first` outward, if they form a tree with only resistors and flow sources at its ends.
fn side_branch(graph: &Graph, junction: ElementId, first: BondId) -> Option<Vec<BondId>> {
    let mut bonds = Vec::new();
    let mut seen = FxHashSet::from_iter([junction]);
    let mut open = std::collections::VecDeque::from([(first, junction)]);
    while let Some((bond, from)) = open.pop_front() {
        let next = graph[bond].other_end(from);
        let kind = graph[next].kind;
        let is_end = (kind.is_plain_resistor() || kind.imposed() == Some(Role::Flow)) && graph[next].ports.len() == 1;
        if !(is_end || kind.is_junction()) || !seen.insert(next) {
            return None;
        }
        bonds.push(bond);
        open.extend(graph[next].ports.iter().filter(|&&other| other != bond).map(|&other| (other, next)));
    }
    Some(bonds)
}
