//! Where the blocks go.
//!
//! The network is cut into chains, each on one row. A chain begins at a source or at a branch from another, and ends at
//! an output or goes into the side of a summing point. It runs leftward if that point comes before its branch. All
//! stops are in one order from left to right, so a vertical wire never meets a block.

use std::collections::VecDeque;

use super::network::{Form, Network};

#[derive(Clone, Copy, PartialEq)]
pub enum Stop {
    Block(usize),
    Name(usize),
    /// Where the chain of this number leaves the row.
    Branch(usize),
    /// Where the chain of this number comes round to the beginning of a loop that no source drives.
    Corner(usize),
    /// Where another signal joins on the way into a block: the block, the chain that brings it, and whether the signal
    /// along the row and that one are subtracted.
    Join {
        block: usize,
        chain: usize,
        minus: [bool; 2],
    },
}

#[derive(Default)]
pub struct Chain {
    /// In the order of the signal's flow. Those of other chains that it begins and ends at are apart.
    pub stops: Vec<usize>,
    pub from: Option<usize>,
    pub to: Option<usize>,
    pub row: usize,
    pub is_leftward: bool,
}

#[derive(Default)]
pub struct Layout {
    /// Each with its chain.
    pub stops: Vec<(Stop, usize)>,
    pub chains: Vec<Chain>,
    /// The stops from left to right.
    order: Vec<usize>,
    /// By block.
    placed: Vec<Option<Placed>>,
}

#[derive(Clone, Copy)]
struct Placed {
    /// Its first stop and its last.
    first: usize,
    last: usize,
    /// Whether the signal along its row is subtracted, once there is one.
    is_minus: Option<bool>,
    outermost_join: Option<usize>,
}

/// A block's output goes to this input of another.
type Wire = (usize, usize);

impl Layout {
    pub fn new(network: &Network) -> Self {
        let blocks = &network.blocks;
        let mut wires = vec![Vec::<Wire>::new(); blocks.len()];
        for (reader, block) in blocks.iter().enumerate() {
            block.inputs.iter().enumerate().for_each(|(input, wire)| wires[wire.0].push((reader, input)));
        }
        let mut layout = Self { placed: vec![None; blocks.len()], ..Self::default() };
        // What leads furthest comes first. A loop that no source drives is entered at an integrator.
        let mut starts = Vec::from_iter(0..blocks.len());
        starts.sort_by_cached_key(|&at| match blocks[at].form {
            _ if blocks[at].inputs.is_empty() => (0, usize::MAX - layout.reach(&wires, at)),
            Form::Integrator => (1, 0),
            _ => (2, 0),
        });
        for start in starts {
            let mut waiting = VecDeque::from_iter(layout.placed[start].is_none().then_some(None));
            while let Some(from) = waiting.pop_front() {
                layout.add_chain(network, &mut wires, (start, from), &mut waiting);
            }
        }
        layout.assign_rows();
        layout
    }

    /// How far the blocks that are not yet placed go on from this one.
    fn reach(&self, wires: &[Vec<Wire>], start: usize) -> usize {
        let mut seen = Vec::from_iter(self.placed.iter().map(Option::is_some));
        let mut front = vec![start];
        let mut steps = 0;
        loop {
            front.retain(|&block| !std::mem::replace(&mut seen[block], true));
            if front.is_empty() {
                return steps;
            }
            (front, steps) = (front.iter().flat_map(|&block| &wires[block]).map(|wire| wire.0).collect(), steps + 1);
        }
    }

    /// From `start`, or else along a wire that leaves a block that is placed.
    fn add_chain(
        &mut self,
        network: &Network,
        wires: &mut [Vec<Wire>],
        (start, from): (usize, Option<(usize, Wire)>),
        waiting: &mut VecDeque<Option<(usize, Wire)>>,
    ) {
        let number = self.chains.len();
        self.chains.push(Chain::default());
        self.chains[number].from = from.map(|(source, _)| {
            self.beside(self.placed[source].map_or(0, |placement| placement.last), Stop::Branch(number), true)
        });
        let mut next = Some(from.map_or((start, usize::MAX), |origin| origin.1));
        while let Some((block, input)) = next {
            let is_minus = network.blocks[block].inputs.get(input).is_some_and(|wire| wire.1);
            if let Some(placed) = self.placed[block] {
                self.chains[number].to = Some(self.join(block, placed, number, is_minus));
                break;
            }
            let stops =
                [Stop::Block(block)].into_iter().chain(network.blocks[block].name.as_ref().map(|_| Stop::Name(block)));
            let block_stop = self.stops.len();
            self.stops.extend(stops.map(|stop| (stop, number)));
            self.chains[number].stops.extend(block_stop..self.stops.len());
            self.placed[block] = Some(Placed {
                first: block_stop,
                last: self.stops.len() - 1,
                is_minus: (input != usize::MAX).then_some(is_minus),
                outermost_join: None,
            });
            let mut onward = std::mem::take(&mut wires[block]);
            let is_output = |at: usize| matches!(network.blocks[at].form, Form::Terminal(_));
            // An output ends the row sooner than feedback does, which would have to turn round on it.
            onward.sort_by_cached_key(|wire| {
                (self.reach(wires, wire.0) + 2 * usize::from(is_output(wire.0) && from.is_none()), wire.0)
            });
            let goes_back = |wire: &Wire| from.is_none() && self.only_returns(network, wires, wire.0, number);
            next = onward.iter().rposition(|wire| !goes_back(wire)).map(|at| onward.remove(at));
            waiting.extend(onward.into_iter().rev().map(|wire| Some((block, wire))));
        }
        self.put_in_order(number);
    }

    /// Later chains come from further off, so they join further out, and loops nest.
    fn join(&mut self, block: usize, mut placed: Placed, chain: usize, is_minus: bool) -> usize {
        let inner = placed.outermost_join.unwrap_or(placed.first);
        if let Stop::Join { minus, .. } = &mut self.stops[inner].0 {
            minus[0] = false;
        }
        let stop =
            placed.is_minus.map_or(Stop::Corner(chain), |along| Stop::Join { block, chain, minus: [along, is_minus] });
        let new = self.beside(inner, stop, false);
        match placed.is_minus {
            Some(_) => placed.outermost_join = Some(new),
            None => placed.is_minus = Some(is_minus),
        }
        self.placed[block] = Some(placed);
        new
    }

    /// Whether the way on from this block is a plain run of blocks into the chain itself.
    fn only_returns(&self, network: &Network, wires: &[Vec<Wire>], mut block: usize, chain: usize) -> bool {
        for _ in 0..network.blocks.len() {
            match (self.placed[block], &wires[block][..]) {
                (Some(placed), _) => return self.stops[placed.first].1 == chain,
                (None, [only]) if network.blocks[block].form != Form::Integrator => block = only.0,
                _ => return false,
            }
        }
        false
    }

    /// A new stop just after or before another in its chain's flow.
    fn beside(&mut self, other: usize, stop: Stop, is_after: bool) -> usize {
        let new = self.stops.len();
        let number = self.stops[other].1;
        self.stops.push((stop, number));
        let chain = &mut self.chains[number];
        let insert = |list: &mut Vec<usize>, is_later: bool| {
            if let Some(at) = list.iter().position(|&candidate| candidate == other) {
                list.insert(at + usize::from(is_later), new);
            }
        };
        insert(&mut chain.stops, is_after);
        insert(&mut self.order, is_after != chain.is_leftward);
        new
    }

    fn put_in_order(&mut self, number: usize) {
        let place = |stop: Option<usize>| self.order.iter().position(|&candidate| Some(candidate) == stop);
        let from = place(self.chains[number].from);
        let to = place(self.chains[number].to);
        let chain = &mut self.chains[number];
        chain.is_leftward = from.zip(to).is_some_and(|(from, to)| to < from);
        let at = from.map_or(to.unwrap_or(self.order.len()), |from| from + usize::from(!chain.is_leftward));
        let mut stops = chain.stops.clone();
        if chain.is_leftward {
            stops.reverse();
        }
        self.order.splice(at..at, stops);
    }

    /// The first chain has the top row, and short loops lie inside long ones.
    fn assign_rows(&mut self) {
        let mut places = vec![0; self.stops.len()];
        self.order.iter().enumerate().for_each(|(place, &stop)| places[stop] = place);
        let span = |chain: &Chain| {
            let chain_places = chain.stops.iter().chain(&chain.from).chain(&chain.to).map(|&stop| places[stop]);
            (chain_places.clone().min().unwrap_or(0), chain_places.max().unwrap_or(0))
        };
        let spans = Vec::from_iter(self.chains.iter().map(span));
        let mut by_length = Vec::from_iter(0..self.chains.len());
        by_length.sort_by_key(|&at| (at > 0, spans[at].1 - spans[at].0));
        let mut rows: Vec<Vec<(usize, usize)>> = Vec::new();
        for at in by_length {
            let (first, last) = spans[at];
            let free = rows.iter().position(|row| row.iter().all(|other| other.1 < first || last < other.0));
            self.chains[at].row = free.unwrap_or(rows.len());
            rows.resize(rows.len().max(self.chains[at].row + 1), vec![]);
            rows[self.chains[at].row].push((first, last));
        }
    }

    /// Those that it stands in, with its vertical wire.
    pub fn rows_of(&self, stop: usize) -> std::ops::RangeInclusive<usize> {
        let row = self.chains[self.stops[stop].1].row;
        let other = match self.stops[stop].0 {
            Stop::Branch(chain) | Stop::Corner(chain) | Stop::Join { chain, .. } => self.chains[chain].row,
            _ => row,
        };
        row.min(other)..=row.max(other)
    }

    /// By stop, its centre: halfway between the furthest left that it can be and the furthest right.
    pub fn centres(&self, width: impl Fn(usize) -> f64) -> Vec<f64> {
        let packed = |order: &mut dyn Iterator<Item = &usize>| {
            let mut centres = vec![0.0; self.stops.len()];
            let mut edges = vec![0.0_f64; self.chains.len()];
            for &stop in order {
                let edge = self.rows_of(stop).map(|row| edges[row]).fold(0.0, f64::max);
                centres[stop] = edge + width(stop) / 2.0;
                self.rows_of(stop).for_each(|row| edges[row] = edge + width(stop));
            }
            (centres, edges.into_iter().fold(0.0, f64::max))
        };
        let (left, whole) = packed(&mut self.order.iter());
        let (right, _) = packed(&mut self.order.iter().rev());
        let mut centres = Vec::from_iter(left.iter().zip(right).map(|(left, right)| (left + whole - right) / 2.0));
        // A chain with a loose end keeps close to the end that is tied.
        for chain in self.chains.iter().skip(1).filter(|chain| chain.from.is_none() != chain.to.is_none()) {
            let is_plain = chain.stops.iter().all(|&stop| matches!(self.stops[stop].0, Stop::Block(_) | Stop::Name(_)));
            let (Some(mut tied), true) = (chain.from.or(chain.to), is_plain) else { continue };
            let side = if chain.from.is_some() { 1.0 } else { -1.0 };
            let mut stops = chain.stops.clone();
            if chain.from.is_none() {
                stops.reverse();
            }
            for stop in stops {
                centres[stop] = centres[tied] + side * (width(tied) + width(stop)) / 2.0;
                tied = stop;
            }
        }
        centres
    }
}

#[cfg(test)]
mod tests {
    use halfarrow_core::analyse;
    use halfarrow_model::{examples, parse_model};

    use super::*;

    /// The wires as a reader would trace them: into each block, where each comes from and whether it is subtracted.
    fn traced(layout: &Layout, blocks: usize) -> Vec<Vec<(usize, bool)>> {
        fn arriving(layout: &Layout, chain: usize, count: usize) -> Vec<(usize, bool)> {
            let Some(&stop) = layout.chains[chain].stops[..count].last() else {
                let Some(from) = layout.chains[chain].from else { return vec![] };
                let other = layout.stops[from].1;
                return arriving(
                    layout,
                    other,
                    layout.chains[other].stops.iter().position(|&candidate| candidate == from).unwrap(),
                );
            };
            let whole = |other: usize| arriving(layout, other, layout.chains[other].stops.len());
            match layout.stops[stop].0 {
                Stop::Block(block) => vec![(block, false)],
                Stop::Name(_) | Stop::Branch(_) => arriving(layout, chain, count - 1),
                Stop::Corner(other) => whole(other),
                Stop::Join { chain: other, minus, .. } => {
                    let sides = [arriving(layout, chain, count - 1), whole(other)].into_iter().zip(minus);
                    sides
                        .flat_map(|(wires, is_minus)| wires.into_iter().map(move |wire| (wire.0, wire.1 != is_minus)))
                        .collect()
                }
            }
        }
        let mut inputs = vec![vec![]; blocks];
        for (number, chain) in layout.chains.iter().enumerate() {
            for (count, &stop) in chain.stops.iter().enumerate() {
                if let Stop::Block(block) = layout.stops[stop].0 {
                    inputs[block] = arriving(layout, number, count);
                }
            }
        }
        inputs
    }

    #[test]
    fn every_wire_is_drawn_with_its_sign_and_meets_no_block() {
        for example in examples::all() {
            let analysis = analyse(&parse_model(example.text).0.unwrap(), &[]);
            let network = Network::new(&analysis.graph, &analysis.system.unwrap(), 1000).unwrap();
            let layout = Layout::new(&network);
            for (block, mut found) in network.blocks.iter().zip(traced(&layout, network.blocks.len())) {
                let mut expected = block.inputs.clone();
                [&mut expected, &mut found].into_iter().for_each(|wires| wires.sort());
                assert_eq!(found, expected, "{}", example.name);
            }
            let centres = layout.centres(|_| 1.0);
            for (a, b) in (0..centres.len()).flat_map(|a| (0..a).map(move |b| (a, b))) {
                let share_a_row = layout.rows_of(a).any(|row| layout.rows_of(b).contains(&row));
                assert!(!share_a_row || (centres[a] - centres[b]).abs() >= 1.0, "{}", example.name);
            }
        }
    }
}
