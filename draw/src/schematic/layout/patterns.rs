//! Circuits that are known by a shape which no ladder has.

use halfarrow_model::Kind;
use kurbo::Vec2;

use super::chains::{Plan, Steps};
use super::{Block, DOWN, LABEL, LEAD, LEFT, Ladder, RIGHT, moved, on_grid};

/// Two legs from one net to the ground, and a chain across their middles.
pub(super) struct Bridge {
    pub top: usize,
    /// The left and the right, each with its upper and its lower half, from the top down.
    pub legs: [[Steps; 2]; 2],
    /// From the left.
    pub across: Steps,
    pub middles: [usize; 2],
}

/// Three or more phases that lead from one point, or from the ground, each to a terminal of one part.
pub(super) struct Star {
    pub hub: usize,
    /// The hub's terminal from which the row goes on, and its net.
    exit: usize,
    pub net: usize,
    /// Each with its terminal, from the hub outward.
    pub phases: Vec<(usize, Steps)>,
}

/// By net: the chains that leave it, each with its far end.
type Arms = [Vec<(Option<usize>, Steps)>];

pub(super) fn find(plan: &Plan) -> (Vec<Bridge>, Vec<Star>) {
    let mut arms = vec![Vec::new(); plan.parts.len()];
    for chain in plan.chains.iter().filter(|chain| chain.steps.iter().all(|step| plan.is_inline(step.0))) {
        arms[chain.from].push((chain.to, chain.steps.clone()));
        let reversed = chain.steps.iter().rev().map(|&(part, entry)| (part, 1 - entry)).collect();
        chain.to.inspect(|&to| arms[to].push((Some(chain.from), reversed)));
    }
    let mut bridges = Vec::new();
    let mut is_taken = vec![false; plan.parts.len()];
    for found in plan.order.iter().filter_map(|&top| bridge_under(plan, &arms, top)) {
        let nets = [found.top, found.middles[0], found.middles[1]];
        if nets.iter().all(|&net| !is_taken[net]) {
            nets.into_iter().for_each(|net| is_taken[net] = true);
            bridges.push(found);
        }
    }
    (bridges, (0..plan.nets.len()).filter_map(|hub| star_at(plan, &arms, hub)).collect())
}

fn bridge_under(plan: &Plan, arms: &Arms, top: usize) -> Option<Bridge> {
    let arm = |from: usize, to: Option<usize>| Some(arms[from].iter().find(|arm| arm.0 == to)?.1.clone());
    let is_middle = |&net: &usize| net != top && !plan.is_mechanical[net] && plan.parts[net].len() == 3;
    let is_source = |step: &(usize, usize)| {
        Kind::from_name(&plan.network.parts[step.0].symbol.element).is_some_and(Kind::is_source)
    };
    let ends = |net: usize| arms[net].iter().filter_map(|arm| arm.0).filter(is_middle);
    ends(top).flat_map(|left| ends(left).map(move |right| [left, right])).find_map(|middles @ [left, right]| {
        let leg = |middle: usize| Some([arm(top, Some(middle))?, arm(middle, None)?]);
        let legs = [leg(left)?, leg(right)?];
        // A source feeds the top, or lies across the middles.
        let is_fed_aside = legs.iter().flatten().flatten().any(is_source);
        (!is_fed_aside).then_some(Bridge { top, legs, across: arm(left, Some(right))?, middles })
    })
}

fn star_at(plan: &Plan, arms: &Arms, hub: usize) -> Option<Star> {
    let places = Vec::from_iter(plan.network.parts[hub].symbol.terminals.values().map(|terminal| terminal.at[0]));
    let phase = |terminal: usize| {
        let net = plan.nets[hub][terminal].filter(|&net| plan.parts[net].len() == 2)?;
        arms[net].first().map(|(far, steps)| (*far, (terminal, steps.clone())))
    };
    let (left, right): (Vec<usize>, Vec<usize>) = (0..places.len()).partition(|&terminal| places[terminal] < 0.0);
    let (ends, phases): (Vec<_>, Vec<_>) = left.into_iter().map(phase).collect::<Option<_>>()?;
    let (exit, net) = right.into_iter().find_map(|terminal| Some((terminal, plan.nets[hub][terminal]?)))?;
    let is_own = |end: Option<usize>| end == ends[0] && end.is_none_or(|net| plan.parts[net].len() == ends.len());
    (ends.len() >= 3 && ends.iter().all(|&end| is_own(end))).then_some(Star { hub, exit, net, phases })
}

impl Block {
    fn add(&mut self, block: Self, at: Vec2) {
        self.bounds = self.bounds.union(block.bounds + at);
        self.parts.extend(block.parts.into_iter().map(|(part, placement)| (part, moved(placement, at))));
    }
}

impl Ladder<'_> {
    /// As an H, which hangs from the origin by its left leg.
    pub(super) fn bridge(&self, bridge: &Bridge) -> Block {
        let halves = bridge.legs.each_ref().map(|leg| leg.each_ref().map(|steps| self.in_series(steps, DOWN)));
        let across = self.in_series(&bridge.across, RIGHT);
        let width = across.bounds.x1 + LEAD + LABEL.x;
        let middle = halves[0][0].bounds.y1.max(halves[1][0].bounds.y1) + 1.5 * LEAD;
        let corners = [(0.0, 0.0), (0.0, middle + 0.5 * LEAD), (width, 0.0), (width, middle + 0.5 * LEAD)];
        let mut whole = Block::default();
        for (block, at) in halves.into_iter().flatten().zip(corners).chain([(across, (LABEL.x / 2.0, middle))]) {
            whole.add(block, at.into());
        }
        whole
    }

    /// With its phases one above another on the left, and its exit at the origin.
    pub(super) fn star(&self, star: &Star) -> Block {
        let (placement, figure) = self.turned(star.hub, |_| true);
        let shift = -figure.pins[star.exit].at.to_vec2();
        let mut whole = Block::default();
        whole.add(Block { parts: vec![(star.hub, placement)], bounds: on_grid(figure.bounds), exit: 0.0 }, shift);
        for (terminal, steps) in &star.phases {
            let at = figure.pins[*terminal].at;
            // Twice as far apart as the terminals, for their labels.
            whole.add(self.in_series(steps, LEFT), Vec2::new(at.x - LABEL.x, 2.0 * at.y) + shift);
        }
        whole
    }
}
