//! Places the block diagram around a bond graph that has its places. Nodes that follow one another form a chain, which
//! is set in one row: the forward path in line with what it drives, other inputs above it, and feedback below the graph.

use std::cmp::Reverse;

use halfarrow_model::wiring::Form;
use halfarrow_model::{BlockKind, snap};
use kurbo::{Line, Point, Rect, Vec2};

use super::{GAP, round_up};
use crate::diagram::{Diagram, NAME_SIZE};
use crate::geometry::passes_through;

/// The least length of a wire between two nodes of a chain.
const WIRE: f64 = 40.0;
/// The least distance between two rows.
const ROW: f64 = 60.0;

/// Gives a position to each signal node and signal part that has none.
pub(super) fn place(diagram: &Diagram, positions: Vec<Option<Point>>) -> Vec<Point> {
    if let Some(complete) = positions.iter().copied().collect() {
        return complete;
    }
    let placed = Vec::from_iter((0..positions.len()).filter(|&node| positions[node].is_some()));
    let bonds =
        diagram.links.iter().filter_map(|link| Some(link.centre_line(positions[link.from]?, positions[link.to]?)));
    let mut placer = Placer {
        diagram,
        flow: Flow::of(diagram),
        bonds: bonds.flatten().collect(),
        taken: placed.iter().filter_map(|&node| Some((node, diagram.footprint(node, positions[node]?)))).collect(),
        is_claimed: positions.iter().map(Option::is_some).collect(),
        upstream: vec![-1.0; positions.len()],
        children: vec![vec![]; positions.len()],
        positions,
    };
    placer.claim_upstream(&placed);
    placer.place_upstream(placed);
    let mut ends = Vec::from_iter((0..placer.positions.len()).filter(|&node| placer.positions[node].is_none()));
    ends.sort_by_key(|&node| Reverse(placer.flow.depths[node]));
    for end in ends {
        if !std::mem::replace(&mut placer.is_claimed[end], true) {
            placer.claim_upstream(&[end]);
            let chain = placer.chain(end);
            placer.put_loose(&chain);
            placer.place_upstream(chain);
        }
    }
    placer.positions.into_iter().map(Option::unwrap_or_default).collect()
}

/// The wires, less those that close a loop among the signals.
struct Flow {
    /// By node: the signal nodes that it reads.
    sources: Vec<Vec<usize>>,
    /// By node: how many signal nodes at most lead up to it.
    depths: Vec<usize>,
    /// By node: whether all that it reads is measured or fed back, but for noise.
    is_measured: Vec<bool>,
}

impl Flow {
    fn of(diagram: &Diagram) -> Self {
        let wiring = &diagram.wiring;
        let count = wiring.nodes.len();
        let mut readers = vec![vec![]; count];
        for wire in wiring.wires.iter().filter(|wire| wiring.is_signal(wire.from)) {
            readers[wire.from].push(wire.to);
        }
        // Depth first from the inputs. In reverse order of finishing, only a wire that closes a loop points backward.
        let mut starts = Vec::from_iter(0..count);
        starts.sort_by_key(|&node| wiring.sources(node).any(|source| wiring.is_signal(source)));
        let (mut order, mut seen) = (vec![], vec![false; count]);
        for start in starts {
            let mut path = Vec::from_iter((!std::mem::replace(&mut seen[start], true)).then_some((start, 0)));
            while let Some((node, next)) = path.pop() {
                let Some(&reader) = readers[node].get(next) else {
                    order.push(node);
                    continue;
                };
                path.push((node, next + 1));
                path.extend((!std::mem::replace(&mut seen[reader], true)).then_some((reader, 0)));
            }
        }
        order.reverse();
        let mut ranks = vec![0; count];
        order.iter().enumerate().for_each(|(rank, &node)| ranks[node] = rank + 1);
        // A gain or a sensor that closes a loop belongs in the feedback path, and not at the end of the forward one.
        for node in (0..count).filter(|&node| matches!(wiring.nodes[node].form, Form::Gain(_) | Form::SignalPart)) {
            if matches!(readers[node][..], [reader] if ranks[reader] < ranks[node]) && wiring.sources(node).count() == 1
            {
                ranks[node] = 0;
            }
        }
        order.sort_by_key(|&node| ranks[node]);

        let mut flow = Self { sources: vec![vec![]; count], depths: vec![0; count], is_measured: vec![false; count] };
        let is_noise = |node: usize| wiring.nodes[node].form == Form::Block(BlockKind::Noise);
        for node in order {
            let is_forward = |&source: &usize| wiring.is_signal(source) && ranks[source] < ranks[node];
            let sources = Vec::from_iter(wiring.sources(node).filter(is_forward));
            flow.depths[node] = sources.iter().map(|&source| flow.depths[source] + 1).max().unwrap_or(0);
            flow.is_measured[node] = wiring.is_signal(node)
                && wiring.sources(node).any(|source| !is_noise(source))
                && sources.iter().all(|&source| flow.is_measured[source] || is_noise(source));
            flow.sources[node] = sources;
        }
        flow
    }
}

struct Placer<'a> {
    diagram: &'a Diagram,
    flow: Flow,
    positions: Vec<Option<Point>>,
    bonds: Vec<Line>,
    /// The room that is in use, each with whose it is.
    taken: Vec<(usize, Rect)>,
    is_claimed: Vec<bool>,
    /// By node: −1 if what it reads is to its left, and 1 if to its right.
    upstream: Vec<f64>,
    /// By node: those that are to be placed just before it.
    children: Vec<Vec<usize>>,
}

impl Placer<'_> {
    /// Gives each node that leads to `ends` to the earliest of its readers, so that it comes before them all.
    fn claim_upstream(&mut self, ends: &[usize]) {
        let mut parents = std::collections::BTreeMap::<usize, usize>::new();
        let mut unread = ends.to_vec();
        while let Some(node) = unread.pop() {
            for &source in self.flow.sources[node].iter().filter(|&&source| !self.is_claimed[source]) {
                let parent = parents.entry(source).or_insert_with(|| {
                    unread.push(source);
                    node
                });
                let lateness = |reader: usize| (self.positions[reader].is_some(), self.flow.depths[reader], reader);
                *parent = std::cmp::min_by_key(*parent, node, |&reader| lateness(reader));
            }
        }
        for (node, parent) in parents {
            self.is_claimed[node] = true;
            self.children[parent].push(node);
        }
    }

    fn is_feedback(&self, child: usize, parent: usize) -> bool {
        self.flow.is_measured[child] && !self.flow.is_measured[parent] && self.diagram.wiring.is_signal(parent)
    }

    /// From `head` upstream, along the longest path, or of equals the one that is written first.
    fn chain(&self, head: usize) -> Vec<usize> {
        let before = |&node: &usize| {
            let is_forward = |child: &usize| {
                self.children[node].contains(child)
                    && !self.is_feedback(*child, node)
                    && self.flow.is_measured[*child] == self.flow.is_measured[node]
            };
            self.flow.sources[node].iter().copied().filter(is_forward).min_by_key(|&it| Reverse(self.flow.depths[it]))
        };
        std::iter::successors(Some(head), before).collect()
    }

    fn place_upstream(&mut self, mut parents: Vec<usize>) {
        let mut feedback = vec![];
        loop {
            while let Some(parent) = parents.pop() {
                let unplaced = self.children[parent].iter().copied().filter(|&child| self.positions[child].is_none());
                for child in Vec::from_iter(unplaced) {
                    if self.is_feedback(child, parent) {
                        feedback.push((child, parent));
                    } else {
                        let chain = self.chain(child);
                        self.put_before(&chain, parent);
                        parents.extend(chain);
                    }
                }
            }
            // An inner loop is drawn first, and so nearest.
            feedback.sort_by(|a, b| self.at(a.1).x.total_cmp(&self.at(b.1).x));
            let Some((child, parent)) = feedback.pop() else { return };
            parents = self.chain(child);
            self.put_below(&parents, parent);
        }
    }

    fn at(&self, node: usize) -> Point {
        self.positions[node].unwrap_or_default()
    }

    /// The distance from a node to its reader in the same row, which leaves room for its name and both captions.
    fn step(&self, node: usize, reader: usize) -> f64 {
        let diagram = self.diagram;
        let wire = diagram.wiring.nodes[reader].inlets.iter().filter_map(|inlet| inlet.wire);
        let names =
            wire.filter(|&wire| diagram.wiring.wires[wire].from == node).flat_map(|wire| &diagram.wire_names[wire]);
        let sign = if diagram.wiring.nodes[reader].form == Form::Sum { 14.0 } else { 0.0 };
        let length = sign + names.map(|name| name.size.width * NAME_SIZE + 28.0).fold(WIRE, f64::max);
        let labels = diagram.size(node).width + diagram.size(reader).width;
        let [first, second] = [node, reader].map(|node| diagram.footprint(node, Point::ZERO).width());
        round_up((labels / 2.0 + length).max((first + second) / 2.0 + GAP / 2.0))
    }

    /// By node: its distance upstream of the head.
    fn offsets(&self, chain: &[usize]) -> Vec<f64> {
        let steps = chain.windows(2).scan(0.0, |sum, pair| {
            *sum += self.step(pair[1], pair[0]);
            Some(*sum)
        });
        [0.0].into_iter().chain(steps).collect()
    }

    /// The room that a chain takes. `upstream` is −1 if that is to the left, and 1 if to the right.
    fn extent(&self, chain: &[usize], head: Point, upstream: f64) -> Rect {
        let place = |(&node, offset): (&usize, f64)| self.diagram.footprint(node, head + (upstream * offset, 0.0));
        chain.iter().zip(self.offsets(chain)).map(place).reduce(|a, b| a.union(b)).unwrap_or_default()
    }

    fn put(&mut self, chain: &[usize], head: Point, upstream: f64) {
        for (&node, offset) in chain.iter().zip(self.offsets(chain)) {
            let position = head + (upstream * offset, 0.0);
            (self.positions[node], self.upstream[node]) = (Some(position), upstream);
            self.taken.push((node, self.diagram.footprint(node, position)));
        }
    }

    /// The first of `shifts` downward that takes `room` clear of all but `except`, or else one that takes it below all.
    fn free_shift(&self, room: Rect, except: Option<usize>, mut shifts: impl Iterator<Item = f64>) -> f64 {
        let room = room.inflate(GAP / 2.0, GAP / 2.0);
        let is_abreast = |rect: Rect| rect.x0 < room.x1 && room.x0 < rect.x1;
        let boxes =
            Vec::from_iter(self.taken.iter().filter(|it| Some(it.0) != except && is_abreast(it.1)).map(|it| it.1));
        let bonds = Vec::from_iter(self.bonds.iter().filter(|bond| is_abreast(Rect::from_points(bond.p0, bond.p1))));
        let is_free = |&shift: &f64| {
            let room = room + Vec2::new(0.0, shift);
            !boxes.iter().any(|rect| rect.overlaps(room)) && !bonds.iter().any(|&&bond| passes_through(bond, room))
        };
        shifts.find(is_free).unwrap_or_else(|| boxes.iter().map(|rect| round_up(rect.y1 - room.y0)).fold(ROW, f64::max))
    }

    /// In line with the reader if there is room, and otherwise in the nearest free row: above the forward path, or
    /// below the feedback.
    fn put_before(&mut self, chain: &[usize], reader: usize) {
        let there = self.at(reader);
        let is_element = !self.diagram.wiring.is_signal(reader);
        let edge = self.diagram.size(reader).width / 2.0 + GAP;
        for upstream in [self.upstream[reader], 1.0].into_iter().take(1 + usize::from(is_element)) {
            let head = there + (upstream * self.step(chain[0], reader), 0.0);
            let room = self.extent(chain, head, upstream).union_pt(there + (upstream * edge, 0.0));
            if self.free_shift(room, Some(reader), [0.0].into_iter()) == 0.0 {
                return self.put(chain, head, upstream);
            }
        }
        let is_from_right = self.origin(chain).is_some_and(|origin| self.at(origin).x > there.x);
        let upstream = if is_element && is_from_right { 1.0 } else { self.upstream[reader] };
        let head = there + (upstream * self.step(chain[0], reader), 0.0);
        let distances = (0..40).map(|step| ROW + 10.0 * f64::from(step));
        let shifts = distances
            .flat_map(|distance| [upstream * distance].into_iter().chain(is_element.then_some(-upstream * distance)));
        let shift = self.free_shift(self.extent(chain, head, upstream), None, shifts);
        self.put(chain, head + (0.0, shift), upstream);
    }

    /// The placed node that the far end of a chain reads.
    fn origin(&self, chain: &[usize]) -> Option<usize> {
        self.diagram.wiring.sources(*chain.last()?).find(|&source| self.positions[source].is_some())
    }

    /// Feedback runs from right to left, under all that lies between its ends.
    fn put_below(&mut self, chain: &[usize], reader: usize) {
        let there = self.at(reader);
        let Some(origin) = self.origin(chain).map(|node| self.at(node)).filter(|origin| origin.x > there.x) else {
            return self.put_before(chain, reader);
        };
        let length = self.offsets(chain).pop().unwrap_or_default();
        let x = ((there.x + origin.x - length) / 2.0).max(there.x + self.step(chain[0], reader));
        let room = self.extent(chain, Point::new(x, 0.0), 1.0);
        let span = there.x..room.x1.max(origin.x);
        let above = self.taken.iter().filter(|it| it.1.x0 < span.end && span.start < it.1.x1);
        let floor = above.map(|it| it.1.y1).fold(there.y.max(origin.y), f64::max);
        let head = snap(Point::new(x, floor + 1.5 * GAP - room.y0));
        self.put(chain, head, 1.0);
        self.taken.push((chain[0], Rect::new(span.start, head.y, span.end, head.y)));
    }

    /// A chain that nothing placed reads: after what it reads, or else under everything.
    fn put_loose(&mut self, chain: &[usize]) {
        let length = self.offsets(chain).pop().unwrap_or_default();
        let (head, origin) = match self.origin(chain) {
            Some(origin) => (self.at(origin) + (self.step(origin, chain[chain.len() - 1]) + length, 0.0), Some(origin)),
            None => {
                let all = self.taken.iter().map(|it| it.1).reduce(|a, b| a.union(b));
                let corner = all.map_or(Point::ZERO, |all| Point::new(all.x0 + GAP, all.y1 + ROW));
                (snap(corner) + (length, 0.0), None)
            }
        };
        let shifts = [0.0].into_iter().chain((0..40).map(|step| ROW + 10.0 * f64::from(step)));
        // It is no part of a loop, so it keeps out of the way of the wires that are.
        let room = self.extent(chain, head, -1.0).inflate(GAP, 2.0 * GAP);
        let shift =
            origin.map(|_| self.free_shift(room, origin.filter(|&it| self.diagram.wiring.is_signal(it)), shifts));
        self.put(chain, head + (0.0, shift.unwrap_or(0.0)), -1.0);
    }
}
