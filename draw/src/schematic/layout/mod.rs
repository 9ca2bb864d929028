//! Automatic places for parts, as a ladder: the nodes run along the top from the source at the left, what goes to ground
//! hangs below them, and what spans several nodes arches above.

mod chains;
mod folds;
mod patterns;

use std::collections::HashMap;

use chains::{Chain, Plan};
use halfarrow_model::Kind;
use halfarrow_model::schematic::{Network, Placement, Schematic, Sort};
use halfarrow_model::units::Domain;
use kurbo::{Point, Rect, Vec2};

use super::figure::Figure;
use super::{around, centre, on_grid};
use crate::maze::HEADINGS;

const RIGHT: usize = 0;
const DOWN: usize = 1;
const LEFT: usize = 2;
const UP: usize = 3;
/// The bare wire before a part.
const LEAD: f64 = 20.0;
/// The room for a label beside a part, and above one.
const LABEL: Vec2 = Vec2::new(60.0, 40.0);

/// By part of the network, as it is drawn. Each has its `at`. One that had none is turned to suit its place, but a
/// force, a piston or the like still acts the way that the file has it.
pub fn placements(schematic: &Schematic, network: &Network) -> Vec<Placement> {
    let mut all = Vec::from_iter(network.parts.keys().map(|name| schematic.parts[name].clone()));
    for (placement, _) in all.iter_mut().zip(network.parts.values()).filter(|(_, part)| part.symbol.is_upright) {
        (placement.turns, placement.is_flipped) = (0, false);
    }
    if all.iter().all(|placement| placement.at.is_some()) {
        return all;
    }
    // Bodies that hang or stand are laid out lying down, and then turned, which keeps every sign.
    let has_plumb_line = network.parts.values().zip(&all).any(|(part, placement)| {
        part.symbol.is_upright && !part.nodes.is_empty() || !part.symbol.directed.is_empty() && placement.turns % 2 == 1
    });
    let is_vertical = has_plumb_line && network.nodes.iter().all(|node| node.domain == Some(Domain::Translation));
    let plan = &Plan::new(schematic, network, is_vertical);
    let pulleys = folds::pulleys(plan);
    let mut returns = vec![false; all.len()];
    pulleys.iter().flat_map(|(_, beyond)| beyond).for_each(|&part| returns[part] ^= true);
    let mut ladder = Ladder { plan, given: &all, is_vertical, returns, placed: vec![None; all.len()] };
    ladder.place_nets();
    ladder.place_grounds();
    pulleys.iter().for_each(|(pulley, beyond)| ladder.turn_back_at(*pulley, beyond));
    ladder.fold_into_rows();
    let mut placed = ladder.finish();
    for placement in placed.iter_mut().filter(|_| is_vertical) {
        placement.at = placement.at.map(|[x, y]| [y, 0.0 - x]);
        placement.turns = (placement.turns + 3) % 4;
    }
    let extent = |placements: &[Placement], is_given: bool| {
        around(
            placements.iter().zip(&all).filter(|(_, given)| given.at.is_some() == is_given).map(|(it, _)| centre(it)),
        )
    };
    // Below those that the file places.
    let shift = extent(&all, true).zip(extent(&placed, false)).map_or(Vec2::ZERO, |(given, free)| {
        Vec2::new(on_grid(given).x0 - free.x0, on_grid(given).y1 + 3.0 * LABEL.y - free.y0)
    });
    let choose = |(given, placed): (&Placement, Placement)| {
        if given.at.is_some() { given.clone() } else { moved(placed, shift) }
    };
    all.iter().zip(placed).map(choose).collect()
}

fn moved(placement: Placement, by: Vec2) -> Placement {
    let at = centre(&placement) + by;
    Placement { at: Some([at.x, at.y]), ..placement }
}

/// Parts that are placed together. A wire comes to them at the origin.
#[derive(Default)]
struct Block {
    parts: Vec<(usize, Placement)>,
    bounds: Rect,
    /// The height at which the wire goes on.
    exit: f64,
}

struct Ladder<'a> {
    plan: &'a Plan<'a>,
    given: &'a [Placement],
    is_vertical: bool,
    /// By part: whether it will be mirrored, as what lies beyond a pulley is.
    returns: Vec<bool>,
    placed: Vec<Option<Placement>>,
}

impl Ladder<'_> {
    fn figure(&self, part: usize, placement: &Placement) -> Figure {
        Figure::new(self.plan.network, &self.plan.network.parts[part], placement.transform(centre(placement)))
    }

    /// The first of the ways that it may stand which `suits`, or else the first.
    fn turned(&self, part: usize, suits: impl Fn(&Figure) -> bool) -> (Placement, Figure) {
        let symbol = &self.plan.network.parts[part].symbol;
        let returns = self.returns[part];
        let is_backward = self.given[part].points_backward() != returns;
        let ways: &[(u8, bool)] = match () {
            () if symbol.is_upright => &[(u8::from(self.is_vertical) * if returns { 3 } else { 1 }, returns)],
            () if !symbol.directed.is_empty() => &[(0, is_backward), (2, !is_backward)],
            () if self.plan.is_link(part) => &[(0, false), (0, true), (1, false), (3, false)],
            () => &[(0, false), (0, true), (2, true), (2, false), (1, false), (1, true), (3, false)],
        };
        let way = |&(turns, is_flipped): &(u8, bool)| {
            let placement = Placement { at: None, turns, is_flipped, ..self.given[part].clone() };
            let figure = self.figure(part, &placement);
            (placement, figure)
        };
        ways.iter().map(way).find(|(_, figure)| suits(figure)).unwrap_or_else(|| way(&ways[0]))
    }

    fn in_series(&self, steps: &[(usize, usize)], heading: usize) -> Block {
        let mut block = Block::default();
        let ahead = HEADINGS[heading];
        let mut length = 0.0;
        for &(part, entry) in steps {
            let (placement, figure) = self.turned(part, |it| it.pins[entry].heading == Some((heading + 2) % 4));
            let bounds = on_grid(figure.bounds);
            let [a, b] = [bounds.origin(), Point::new(bounds.x1, bounds.y1)].map(|it| it.to_vec2().dot(ahead));
            let pin = figure.pins[entry].at.to_vec2();
            let shift = ahead * (length + LEAD - a.min(b) + pin.dot(ahead)) - pin;
            length += LEAD + (a - b).abs();
            block.bounds = block.bounds.union(bounds + shift);
            block.parts.push((part, moved(placement, shift)));
        }
        block
    }

    /// A body or a transducer, with the wire coming from the left to `entry`.
    fn alone(&self, part: usize, entry: usize, exit: usize) -> Block {
        let nets = &self.plan.nets[part];
        let (placement, figure) = self.turned(part, |Figure { pins, .. }| {
            // Ropes and rods lie along the row, and a winding has its grounded end below.
            let is_rod = |at: usize| self.plan.network.nodes[pins[at].node].domain == Some(Domain::Translation);
            let is_upright = |at: usize| is_rod(at) && pins[at].heading.is_some_and(|heading| heading % 2 == 1);
            let is_above = |at: usize| pins[at].at.x == pins[entry].at.x && pins[at].at.y < pins[entry].at.y;
            let is_awry = |at: usize| is_upright(at) || (is_above(at) && (nets[at].is_none() || at == exit));
            pins[entry].at.x <= pins[exit].at.x && !(0..pins.len()).any(is_awry)
        });
        let level = |terminal: usize| {
            let pin = figure.pins[terminal];
            pin.at.y + pin.heading.map_or(0.0, |heading| HEADINGS[heading].y * LEAD)
        };
        let mut bounds = on_grid(figure.bounds);
        let is_dot = figure.symbol.sort == Sort::Dot;
        // Room for the wires that leave it sideways, and for its label.
        bounds = bounds.inflate(if self.plan.is_body(part) { 0.0 } else { 2.0 * LEAD }, 0.0);
        let shift = Vec2::new(if is_dot { 0.0 } else { LEAD - bounds.x0 }, -level(entry));
        Block { parts: vec![(part, moved(placement, shift))], bounds: bounds + shift, exit: level(exit) - level(entry) }
    }

    fn put(&mut self, block: Block, at: Point) -> Rect {
        block.parts.into_iter().for_each(|(part, placement)| self.placed[part] = Some(moved(placement, at.to_vec2())));
        block.bounds + at.to_vec2()
    }

    /// By rank: the blocks that lead to that net, each with the rank that it comes from.
    fn spans(&self, ranks: &HashMap<usize, usize>) -> Vec<Vec<(usize, Block)>> {
        let plan = self.plan;
        let mut spans = Vec::from_iter(plan.order.iter().map(|_| Vec::new()));
        for part in (0..plan.nets.len()).filter(|&part| !plan.is_link(part) && !plan.is_body(part)) {
            if plan.stars.iter().any(|star| star.hub == part) {
                continue;
            }
            let symbol = &plan.network.parts[part].symbol;
            let live = plan.nets[part]
                .iter()
                .enumerate()
                .filter_map(|(terminal, net)| Some((*ranks.get(&(*net)?)?, terminal)));
            let mut live = Vec::from_iter(live);
            live.sort_unstable();
            let Some(&first) = live.first() else { continue };
            let shares_port = |terminal: usize| {
                let has = |port: &[Option<String>; 2], at: usize| {
                    port.iter().flatten().any(|name| symbol.terminals.get_index_of(name) == Some(at))
                };
                symbol.ports.values().any(|port| has(port, first.1) && has(port, terminal))
            };
            let exit = live.iter().copied().find(|&(_, terminal)| !shares_port(terminal)).unwrap_or(first);
            let entry = live.iter().copied().rfind(|&(rank, _)| rank < exit.0).unwrap_or(first);
            spans[exit.0].push((entry.0, self.alone(part, entry.1, exit.1)));
        }
        for chain in &plan.chains {
            if let Some(to) = chain.to {
                spans[ranks[&to]].push((ranks[&chain.from], self.in_series(&chain.steps, RIGHT)));
            }
        }
        spans.iter_mut().for_each(|span| span.sort_by_key(|(from, _)| std::cmp::Reverse(*from)));
        spans
    }

    fn place_nets(&mut self) {
        let plan = self.plan;
        let ranks = HashMap::from_iter(plan.order.iter().copied().zip(0..));
        let spans = self.spans(&ranks);
        let mut open = Vec::from_iter(plan.order.iter().map(|_| Vec::new()));
        plan.chains.iter().filter(|chain| chain.to.is_none()).for_each(|chain| open[ranks[&chain.from]].push(chain));
        let mut goes_on = vec![false; spans.len()];
        for (to, span) in spans.iter().enumerate() {
            span.iter().for_each(|&(from, _)| goes_on[from] |= from < to);
        }
        let mut at = Point::ZERO;
        // The top of what stands before each net, and on it.
        let mut tops = Vec::new();
        let mut arches = Vec::new();
        let mut clear = Point::new(f64::NEG_INFINITY, 0.0);
        for (rank, ((&net, mut span), open)) in plan.order.iter().zip(spans).zip(open).enumerate() {
            let ends = Vec::from_iter(span.extract_if(.., |(from, _)| *from == rank).map(|(_, block)| block));
            let is_first = span.is_empty();
            let width = span.iter().map(|(_, block)| block.bounds.x1).fold(0.0, f64::max);
            let neighbours = span.iter().filter(|(from, _)| from + 1 == rank).count();
            // A spring beside a damper meets the face of the mass, with one on each side of the axis.
            let is_pair = neighbours == 2 && plan.is_mechanical[net] && span.iter().all(|(_, it)| it.exit == 0.0);
            let start = at;
            let mut top = at.y - LEAD;
            for (place, (from, block)) in span.into_iter().enumerate() {
                if place < neighbours.min(1 + usize::from(is_pair)) {
                    at.y += block.exit;
                    let side = if is_pair { LEAD * (2.0 * place as f64 - 1.0) } else { 0.0 };
                    top = top.min(self.put(block, start + (0.0, side)).y0 - LABEL.y);
                } else {
                    arches.push((2 * from + 2..=2 * rank, start.x, block));
                }
            }
            at.x += width + if is_first { 3.0 * LABEL.x } else { 0.0 };
            tops.push(top);
            let mut top = self.place_net(net, open, [is_first, !goes_on[rank] && ends.is_empty()], &mut at, &mut clear);
            for block in ends {
                let bounds = self.put(block, at);
                (at.x, top) = (bounds.x1, top.min(bounds.y0));
            }
            tops.push(top);
        }
        arches.sort_by_key(|(span, ..)| span.end() - span.start());
        for (span, x, block) in arches {
            let y = tops[span.clone()].iter().copied().fold(f64::INFINITY, f64::min) - block.bounds.y1 - LEAD;
            let top = self.put(block, Point::new(x, y)).y0 - LABEL.y;
            tops[*span.end()] = top;
            tops[span].iter_mut().for_each(|own| *own = own.min(y));
        }
    }

    /// Its bodies and its open chains, from `at` onward. Below the row, all is free to the right of `clear` and under it. Returns its top.
    fn place_net(
        &mut self,
        net: usize,
        mut open: Vec<&Chain>,
        [is_first, is_last]: [bool; 2],
        at: &mut Point,
        clear: &mut Point,
    ) -> f64 {
        let plan = self.plan;
        let symbol = |chain: &Chain| &plan.network.parts[chain.steps[0].0].symbol;
        open.sort_by_key(|chain| Kind::from_name(&symbol(chain).element).is_some_and(Kind::is_source) != is_first);
        let faces = |ladder: &Self, chain: &Chain, heading: usize| {
            let (part, entry) = chain.steps[0];
            let suits = |figure: &Figure| figure.pins[entry].heading == Some((heading + 2) % 4);
            suits(&ladder.turned(part, suits).1)
        };
        let mut in_row = |is_end: bool, heading: usize| {
            let lies = |chain: &Chain| plan.is_mechanical[net] || !plan.is_inline(chain.steps[0].0);
            let place = open.iter().position(|chain| is_end && lies(chain) && faces(self, chain, heading));
            place.map(|place| self.in_series(&open.remove(place).steps, heading))
        };
        let [before, after] = [in_row(is_first, LEFT), in_row(is_last, RIGHT)];
        let mut top = at.y - LEAD;
        for block in Vec::from_iter(plan.stars.iter().filter(|star| star.net == net).map(|star| self.star(star))) {
            at.x -= block.bounds.x0;
            top = top.min(self.put(block, *at).y0);
            at.x += LEAD;
        }
        if let Some(block) = before {
            at.x -= block.bounds.x0;
            top = top.min(self.put(block, *at).y0);
            at.x -= if plan.parts[net].iter().any(|&part| plan.is_body(part)) { LEAD } else { 0.0 };
        }
        if !open.is_empty() {
            at.x = at.x.max(clear.x - LEAD);
        }
        let left = at.x;
        let earlier = *clear;
        for &part in plan.parts[net].iter().filter(|&&part| plan.is_body(part)) {
            // The side that is wired to what came before goes on the left.
            let last = plan.nets[part].len().saturating_sub(1);
            let is_before = |other: usize| self.placed[other].is_some();
            let sides =
                plan.wired[part].iter().map(|&(own, (other, _))| if (own == 0) == is_before(other) { 1 } else { -1 });
            let [entry, exit] = if sides.sum::<i32>() >= 0 { [0, last] } else { [last, 0] };
            let bounds = self.put(self.alone(part, entry, exit), *at);
            (at.x, top) = (bounds.x1, top.min(bounds.y0 - LABEL.y));
        }
        // On the left of the bodies, and on the right.
        let mut depths = [at.y + 3.0 * LEAD; 2];
        let hangs_sideways = plan.is_mechanical[net] && !open.is_empty();
        // After the source that feeds it, or else before the load that it feeds.
        let mut bridge = plan.bridges.iter().find(|bridge| bridge.top == net);
        for chain in open.into_iter().map(Some).chain([None]) {
            let is_source = chain.is_some_and(|it| Kind::from_name(&symbol(it).element).is_some_and(Kind::is_source));
            if let Some(bridge) = bridge.take_if(|_| !(is_source && is_first)) {
                at.x = self.put(self.bridge(bridge), *at + (LEAD, 0.0)).x1 + LABEL.x;
            }
            let Some(chain) = chain else { break };
            if plan.is_mechanical[net] {
                let is_left = plan.wired[chain.steps[0].0].iter().any(|&(_, (other, side))| {
                    let placement = self.placed[other].as_ref().filter(|_| plan.is_body(other));
                    placement.is_some_and(|it| self.figure(other, it).pins[side].heading == Some(LEFT))
                });
                let [near, far] = if is_left { [LEFT, RIGHT] } else { [RIGHT, LEFT] };
                let block = self.in_series(&chain.steps, if faces(self, chain, near) { near } else { far });
                let x = if is_left { left + LEAD - block.bounds.x1 } else { at.x - block.bounds.x0 };
                let depth = &mut depths[usize::from(!is_left)];
                if x + block.bounds.x0 < earlier.x - LEAD {
                    *depth = depth.max(earlier.y);
                }
                let origin = Point::new(x, *depth - block.bounds.y0.min(-LABEL.y));
                let bounds = self.put(block, origin);
                *depth = bounds.y1;
                *clear = Point::new(clear.x.max(bounds.x1 + LABEL.x), clear.y.max(bounds.y1));
            } else {
                let block = self.in_series(&chain.steps, if faces(self, chain, DOWN) { DOWN } else { UP });
                let origin = Point::new(at.x - block.bounds.x0.min(-LEAD), at.y);
                let bounds = self.put(block, origin);
                (at.x, top) = (bounds.x1.max(origin.x + LEAD) + LABEL.x, top.min(bounds.y0));
            }
        }
        if hangs_sideways {
            at.x += LEAD;
        }
        if let Some(block) = after {
            let bounds = self.put(block, *at);
            (at.x, top) = (bounds.x1, top.min(bounds.y0));
        }
        top
    }

    /// Each goes under the first part that is wired to it, and below all that are.
    fn place_grounds(&mut self) {
        let network = self.plan.network;

        for sort in [Sort::Dot, Sort::Reference] {
            for (part, ends) in
                self.plan.wired.iter().enumerate().filter(|(part, _)| network.parts[*part].symbol.sort == sort)
            {
                let pin = |&(_, (other, terminal)): &(usize, (usize, usize))| {
                    Some(self.figure(other, self.placed[other].as_ref()?).pins[terminal])
                };
                let spots = ends.iter().filter_map(pin).map(|pin| match pin.heading.unwrap_or(DOWN) {
                    DOWN => pin.at + (0.0, if ends.len() > 1 { LEAD } else { 0.0 }),
                    UP => pin.at + (2.0 * LEAD, -LEAD),
                    heading => pin.at + HEADINGS[heading] * LEAD,
                });
                if let Some(extent) = around(spots).filter(|_| self.placed[part].is_none()) {
                    let at = Some([extent.x0, extent.y1 + LEAD]);
                    self.placed[part] = Some(Placement { at, turns: 0, is_flipped: false, ..self.given[part].clone() });
                }
            }
        }
    }

    /// What is wired to nothing goes in rows below.
    fn finish(self) -> Vec<Placement> {
        const IN_ROW: usize = 8;
        let extent = around(self.placed.iter().flatten().map(centre)).unwrap_or_default();
        let mut spare = 0;
        let place = |(part, placed): (usize, &Option<Placement>)| {
            placed.clone().unwrap_or_else(|| {
                let step = Vec2::new((spare % IN_ROW) as f64, (spare / IN_ROW + 1) as f64) * 2.0 * LABEL.x;
                spare += 1;
                moved(self.turned(part, |_| true).0, Vec2::new(extent.x0, extent.y1) + step)
            })
        };
        self.placed.iter().enumerate().map(place).collect()
    }
}
