//! The order of a schematic's nodes from left to right, and the chains of parts in series between them.

use halfarrow_model::Kind;
use halfarrow_model::schematic::{Network, Schematic, Sort};

use super::patterns::{self, Bridge, Star};

/// A net is a node, except that grounds are none, and each wall is one of its own.
pub(super) struct Plan<'a> {
    pub network: &'a Network,
    /// By part and terminal. `None` if it is grounded, or has no wire.
    pub nets: Vec<Vec<Option<usize>>>,
    /// By net: the parts on it.
    pub parts: Vec<Vec<usize>>,
    /// By net: whether it is of translation or rotation.
    pub is_mechanical: Vec<bool>,
    /// By part: the parts that it is wired to, each with its own terminal and theirs.
    pub wired: Vec<Vec<(usize, (usize, usize))>>,
    /// The nets at which chains end, from left to right.
    pub order: Vec<usize>,
    pub chains: Vec<Chain>,
    pub bridges: Vec<Bridge>,
    pub stars: Vec<Star>,
}

/// Each part, with the terminal at which a chain comes to it.
pub(super) type Steps = Vec<(usize, usize)>;

pub(super) struct Chain {
    pub from: usize,
    /// `None` if it ends at a ground, or in a part with one terminal.
    pub to: Option<usize>,
    pub steps: Steps,
}

impl<'a> Plan<'a> {
    pub fn new(schematic: &Schematic, network: &'a Network, is_vertical: bool) -> Self {
        let mut wired = vec![Vec::new(); network.parts.len()];
        let mut has_wire = vec![false; network.nodes.len()];
        for &[from, to] in network.wires.iter().flatten() {
            for (end, other) in [(from, to), (to, from)] {
                wired[end.0].push((end.1, other));
                // The open end of a part with two terminals is a net too, so that the part has a place in the row.
                let nodes = &network.parts[end.0].nodes;
                let reached = if nodes.len() == 2 { &nodes[..] } else { &nodes[end.1..=end.1] };
                reached.iter().for_each(|&node| has_wire[node] = true);
            }
        }
        let mut is_mechanical = Vec::from_iter(network.nodes.iter().map(|node| node.junction() == Kind::One));
        let net = |&node: &usize| {
            (has_wire[node] && (is_mechanical[node] || !network.nodes[node].is_reference)).then_some(node)
        };
        let mut nets = Vec::from_iter(network.parts.values().map(|part| Vec::from_iter(part.nodes.iter().map(net))));
        for (wall, _) in network.parts.values().enumerate().filter(|(_, part)| part.symbol.sort == Sort::Reference) {
            let mut waiting = Vec::from_iter(nets[wall].first().copied().flatten().map(|_| (wall, 0)));
            while let Some(end) = waiting.pop() {
                let net = Some(is_mechanical.len());
                if std::mem::replace(&mut nets[end.0][end.1], net) != net {
                    waiting.extend(wired[end.0].iter().filter(|(own, _)| *own == end.1).map(|(_, other)| *other));
                }
            }
            is_mechanical.push(true);
        }
        let mut parts = vec![Vec::new(); is_mechanical.len()];
        for (part, nets) in nets.iter().enumerate() {
            nets.iter().flatten().for_each(|&net| parts[net].push(part));
        }
        parts.iter_mut().for_each(Vec::dedup);
        let (order, chains, bridges, stars) = Default::default();
        let mut plan = Self { network, nets, parts, is_mechanical, wired, order, chains, bridges, stars };
        let starts = plan.starts(schematic, is_vertical);
        let mut is_kept = vec![false; plan.parts.len()];
        plan.walk(&starts, &is_kept);
        (plan.bridges, plan.stars) = patterns::find(&plan);
        let lasts = plan.walk(&starts, &is_kept);
        // At the right end, the longest chain goes on along the top, as in a series circuit.
        for last in lasts.into_iter().filter(|&last| plan.bridges.iter().all(|bridge| bridge.top != last)) {
            let open = plan.chains.iter().filter(|chain| chain.from == last && chain.to.is_none());
            for &(part, entry) in open.max_by_key(|chain| chain.steps.len()).iter().flat_map(|chain| &chain.steps) {
                plan.nets[part][entry].into_iter().for_each(|net| is_kept[net] = true);
            }
        }
        plan.walk(&starts, &is_kept);
        plan
    }

    /// Whether it has a terminal at each end of its axis, and no more.
    pub fn is_inline(&self, part: usize) -> bool {
        let symbol = &self.network.parts[part].symbol;
        symbol.terminals.len() == 2 && symbol.joined.is_empty() && symbol.terminals.values().all(|it| it.at[1] == 0.0)
    }

    /// Whether wires pass through it, as through a mass.
    pub fn is_body(&self, part: usize) -> bool {
        let symbol = &self.network.parts[part].symbol;
        !symbol.joined.is_empty() || symbol.sort == Sort::Dot
    }

    /// Whether it can be a part of a chain.
    pub fn is_link(&self, part: usize) -> bool {
        self.is_inline(part) || (self.nets[part].len() == 1 && !self.is_body(part))
    }

    /// The nets of the sources, then of the weights and the walls, and then all.
    fn starts(&self, schematic: &Schematic, is_vertical: bool) -> Vec<usize> {
        let ranked =
            self.network.parts.iter().zip(&self.nets).zip(&self.wired).filter_map(|(((name, part), nets), wired)| {
                let net = nets.iter().flatten().next().copied()?;
                let is_source = Kind::from_name(&part.symbol.element).is_some_and(Kind::is_source);
                let is_backward = !part.symbol.directed.is_empty() && schematic.parts[name].points_backward();
                // A force that shares its side of a mass with a spring is in the middle of the row.
                let is_shared = |&(_, (other, side)): &(usize, (usize, usize))| {
                    self.is_body(other) && self.wired[other].iter().filter(|(own, _)| *own == side).count() > 1
                };
                let is_midway = self.is_mechanical[net] && wired.iter().any(is_shared);
                let is_at_left = !is_backward && !is_midway;
                let rank = match part.symbol.sort {
                    Sort::Element if is_source && is_at_left && (is_vertical || !part.symbol.is_upright) => {
                        usize::from(self.is_mechanical[net]) + usize::from(part.symbol.is_upright)
                    }
                    Sort::Reference => 3,
                    _ => 4,
                };
                Some((rank, net))
            });
        let mut ranked = Vec::from_iter(ranked);
        ranked.sort_by_key(|(rank, _)| *rank);
        ranked.into_iter().map(|(_, net)| net).chain(0..self.parts.len()).collect()
    }

    /// Depth first. Returns the last net of each connected piece.
    fn walk(&mut self, starts: &[usize], is_kept: &[bool]) -> Vec<usize> {
        (self.order, self.chains) = (Vec::new(), Vec::new());
        let mut is_seen = Vec::from_iter(self.parts.iter().map(Vec::is_empty));
        let mut is_used = vec![false; self.nets.len()];
        for bridge in &self.bridges {
            bridge.middles.iter().for_each(|&net| is_seen[net] = true);
            bridge.legs.iter().flatten().chain([&bridge.across]).flatten().for_each(|step| is_used[step.0] = true);
        }
        for &(part, _) in self.stars.iter().flat_map(|star| &star.phases).flat_map(|(_, steps)| steps) {
            is_used[part] = true;
            self.nets[part].iter().flatten().for_each(|&net| is_seen[net] = true);
        }
        let mut lasts = Vec::new();
        for &start in Vec::from_iter(self.stars.iter().map(|star| star.net)).iter().chain(starts) {
            let count = self.order.len();
            let mut waiting = vec![start];
            while let Some(net) = waiting.pop() {
                if std::mem::replace(&mut is_seen[net], true) {
                    continue;
                }
                self.order.push(net);
                let mut next = Vec::new();
                for part in self.parts[net].clone() {
                    if std::mem::replace(&mut is_used[part], true) {
                        continue;
                    } else if !self.is_link(part) {
                        next.extend(self.nets[part].iter().flatten());
                    } else {
                        let chain = self.follow(net, part, is_kept, &mut is_seen);
                        chain.steps.iter().for_each(|step| is_used[step.0] = true);
                        next.extend(chain.to);
                        self.chains.push(chain);
                    }
                }
                waiting.extend(next.into_iter().rev());
            }
            lasts.extend(self.order[count..].last());
        }
        lasts
    }

    fn follow(&self, from: usize, mut part: usize, is_kept: &[bool], is_seen: &mut [bool]) -> Chain {
        let mut steps = Vec::new();
        let mut net = from;
        loop {
            let entry = self.nets[part].iter().position(|&own| own == Some(net)).unwrap_or(0);
            steps.push((part, entry));
            let to = self.nets[part].get(1 - entry).copied().flatten().filter(|&to| to != from && to != net);
            let Some(next) = to else { return Chain { from, to, steps } };
            let onward = match self.parts[next][..] {
                [a, b] if !is_kept[next] && !is_seen[next] => Some(if a == part { b } else { a }),
                _ => None,
            };
            match onward.filter(|&it| self.is_link(it) && !self.network.parts[it].symbol.is_upright) {
                Some(onward) => (is_seen[next], net, part) = (true, next, onward),
                None => return Chain { from, to, steps },
            }
        }
    }
}
