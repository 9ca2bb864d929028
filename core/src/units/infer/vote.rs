//! Deciding whom to believe. Where the values on a junction disagree, the odd one out is the one to report.

use halfarrow_model::units::Domain;
use halfarrow_model::units::dimension::WATT;
use halfarrow_model::units::vocabulary::Aspect;
use rustc_hash::FxHashMap;

use super::Inference;
use super::solver::Monomial;
use crate::graph::{BondId, ElementId};

impl Inference<'_> {
    /// Each value votes for the domains in which it has the right unit. Takes the values that agree with the winner of
    /// their group, and returns the others: first those that are right in some domain or have no domain to show.
    pub fn accept_majorities(&mut self, values: Vec<(ElementId, Monomial)>) -> Vec<(ElementId, Monomial)> {
        let ballots: Vec<_> = values.iter().map(|(id, value)| self.ballot(*id, value)).collect();
        let mut tallies: FxHashMap<usize, [usize; Domain::ALL.len()]> = FxHashMap::default();
        for ((id, _), (bond, domains)) in values.iter().zip(&ballots).filter_map(|(a, b)| Some((a, b.as_ref()?))) {
            // A source breaks a tie: its unit is the hardest to get wrong.
            let weight = if self.graph[*id].kind.is_source() { 5 } else { 4 };
            for &domain in domains {
                tallies.entry(self.groups.group(*bond)).or_default()[domain as usize] += weight;
            }
        }
        let mut winners = FxHashMap::default();
        let mut may_be_pseudo = self.is_pseudo.clone();
        for (&group, tally) in &tallies {
            let score = |domain: Domain| (tally[domain as usize], self.domains[group] == Some(domain));
            let best = Domain::ALL.into_iter().map(score).max();
            let leaders = || Domain::ALL.into_iter().filter(|&domain| Some(score(domain)) == best);
            winners.insert(group, leaders().next());
            may_be_pseudo[self.groups.region(BondId(group))] |= leaders().any(Domain::is_pseudo);
        }
        let mut doubtful = Vec::new();
        let mut odd = Vec::new();
        for ((id, value), ballot) in values.into_iter().zip(ballots) {
            match ballot.map(|(bond, domains)| (bond, self.groups.group(bond), domains)) {
                Some((_, _, domains)) if domains.is_empty() => odd.push((id, value)),
                Some((bond, group, domains)) if winners[&group].is_some_and(|winner| domains.contains(&winner)) => {
                    self.demand_value(id, &value);
                    self.witnesses[group].get_or_insert(id);
                    let region = self.groups.region(bond);
                    self.carries_power[region] = !may_be_pseudo[region];
                    // K/W is the ratio of no true bond, so it shows the effort as surely as power would.
                    let pseudo = winners[&group].filter(|winner| winner.is_pseudo() && !self.is_pseudo[region]);
                    if let Some(effort) = pseudo.and_then(|domain| Aspect::Effort.dimension(domain))
                        && !self.graph[id].kind.is_source()
                    {
                        self.assume(&self.groups.monomial(bond, Aspect::Effort), &Monomial::given(effort));
                    }
                }
                _ => doubtful.push((id, value)),
            }
        }
        for bond in self.groups.representatives().collect::<Vec<_>>() {
            if self.carries_power[self.groups.region(bond)] && !self.is_declared_acoustic(bond) {
                self.assume(&self.groups.product(bond), &Monomial::constant(WATT));
            }
        }
        doubtful.extend(odd);
        doubtful
    }

    /// Acoustics is also done per unit of area, in pressure and particle velocity.
    pub fn is_declared_acoustic(&self, bond: BondId) -> bool {
        matches!(self.declared[self.groups.group(bond)], Some((Domain::Acoustic, _)))
    }

    fn ballot(&self, id: ElementId, value: &Monomial) -> Option<(BondId, Vec<Domain>)> {
        self.needed_value(id)?;
        let element = &self.graph[id];
        Some((element.ports[0], element.kind.value_aspect()?.domains(self.solver.resolve(value)?).collect()))
    }
}
