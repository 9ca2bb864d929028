//! Graphs with junction loops, drawn as rectangles. Junctions and two-ports go to the points of a lattice nearest
//! to the graph's rough shape, and simulated annealing (Davidson and Harel) straightens and uncrosses their bonds.

use std::collections::{BTreeMap, HashMap};

use halfarrow_symbolic::interrupt::checkpoint;
use kurbo::{Point, Vec2};

use super::placer::Placer;
use super::{BOND, GAP, Net, ROW, round_up, stress};

/// The work grows with the square of this.
const MAX_NODES: usize = 600;

const PER_STEP: u32 = 4;
const CORNER: u32 = 2;
const NO_ROOM_FOR_LEAF: u32 = 3;
const ASLANT: u32 = 9;
const CROSSING: u32 = 40;
const THROUGH_NODE: u32 = 80;

type Cell = [i32; 2];

/// Drawings of one connected part, each roomier than the last. There are none if it is too large.
pub(super) fn drawings<'a>(net: &'a Net, inner: &[usize]) -> impl Iterator<Item = Placer<'a>> {
    let cells = (inner.len() <= MAX_NODES).then(|| oriented(net, inner, arrange(net, inner)));
    cells.into_iter().flat_map(move |cells| [1.0, 1.3, 1.7].map(|roominess| draw(net, inner, &cells, roominess)))
}

fn arrange(net: &Net, inner: &[usize]) -> Vec<Cell> {
    let count = inner.len();
    let local: HashMap<usize, usize> = inner.iter().copied().zip(0..).collect();
    let within = |&node: &usize| net.neighbours[node].iter().filter_map(|other| local.get(other).copied()).collect();
    let neighbours: Vec<Vec<usize>> = inner.iter().map(within).collect();
    let pairs = neighbours.iter().enumerate().flat_map(|(a, others)| others.iter().map(move |&b| [a, b]));
    let edges: Vec<[usize; 2]> = pairs.filter(|[a, b]| a < b).collect();
    let leaves: Vec<usize> =
        (0..count).map(|node| net.neighbours[inner[node]].len() - neighbours[node].len()).collect();
    let from = |&start: &usize| {
        let mut row = vec![0.0; count];
        net.walk(&[start], |node| !net.is_leaf(node))
            .iter()
            .for_each(|visit| row[local[&visit.node]] = visit.depth as f64);
        row
    };
    let distances: Vec<Vec<f64>> = inner.iter().map(from).collect();

    // The work is counted and not timed, so that a file always gets the same picture.
    let sweeps = (4_000_000 / edges.len().pow(2).max(1)).min(2400);
    let tries = (sweeps / 200).clamp(1, 8);
    let attempt = |attempt: usize| {
        let mut lattice = Lattice {
            neighbours: &neighbours,
            edges: &edges,
            leaves: &leaves,
            cells: vec![],
            holders: BTreeMap::new(),
        };
        let mut places = stress::shape(&distances, &edges, attempt * count / tries);
        if attempt.is_multiple_of(3) {
            stress::square_up(&mut places, &neighbours);
        }
        for place in places {
            lattice.add_near((place.to_vec2() * [1.0, 1.0, 1.4][attempt % 3]).to_point());
        }
        lattice.anneal(sweeps / tries, attempt as u64)
    };
    let mut best = attempt(0);
    for next in (1..tries).map(attempt) {
        // Stop when two runs reach the same cost, since more runs seldom improve on it.
        if next.0 == best.0 {
            break;
        }
        best = best.min(next);
    }
    best.1
}

struct Lattice<'a> {
    neighbours: &'a [Vec<usize>],
    edges: &'a [[usize; 2]],
    /// By node: how many one-ports hang on it.
    leaves: &'a [usize],
    cells: Vec<Cell>,
    holders: BTreeMap<Cell, usize>,
}

impl Lattice<'_> {
    const STEPS: [Cell; 4] = [[1, 0], [0, 1], [-1, 0], [0, -1]];

    fn add_near(&mut self, place: Point) {
        let [x, y] = [place.x, place.y].map(|coordinate| coordinate.round() as i32);
        let miss = |cell: &Cell| (1000.0 * place.distance(Point::new(cell[0].into(), cell[1].into()))) as i64;
        let nearest = (1..).find_map(|reach: i32| {
            let square = (-reach..=reach).flat_map(|right| (-reach..=reach).map(move |down| [x + right, y + down]));
            square.filter(|cell| !self.holders.contains_key(cell)).min_by_key(miss)
        });
        self.holders.insert(nearest.unwrap_or_default(), self.cells.len());
        self.cells.push(nearest.unwrap_or_default());
    }

    /// The best arrangement found, and its cost.
    fn anneal(mut self, sweeps: usize, seed: u64) -> (u32, Vec<Cell>) {
        let mut state = seed;
        let mut random = |bound: usize| {
            state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
            (state >> 33) as usize % bound
        };
        let mut best = (self.total(), self.cells.clone());
        for sweep in 0..sweeps {
            checkpoint(self.edges.len().pow(2));
            let warmth = 5.0 * (1.0 - sweep as f64 / sweeps as f64).powi(2);
            for node in 0..self.cells.len() {
                let others = &self.neighbours[node];
                let beside = self.cells[others.get(random(others.len() + 1)).copied().unwrap_or(node)];
                let step = Self::STEPS[random(4)];
                let reach = [1, 1, 1, 2][random(4)];
                let old = self.cells[node];
                let new = [beside[0] + reach * step[0], beside[1] + reach * step[1]];
                let displaced = self.holders.get(&new).copied();
                let cost = |lattice: &Self| lattice.cost(node) + displaced.map_or(0, |other| lattice.cost(other));
                let before = cost(&self);
                self.exchange(old, new);
                let allowance = -warmth * ((random(1000) + 1) as f64 / 1000.0).ln();
                if f64::from(cost(&self)) > f64::from(before) + allowance {
                    self.exchange(old, new);
                }
            }
            if sweep % 8 == 0 || sweep + 1 == sweeps {
                best = best.min((self.total(), self.cells.clone()));
            }
        }
        best
    }

    fn exchange(&mut self, a: Cell, b: Cell) {
        for (node, cell) in [(self.holders.remove(&a), b), (self.holders.remove(&b), a)] {
            if let Some(node) = node {
                self.cells[node] = cell;
                self.holders.insert(cell, node);
            }
        }
    }

    fn total(&self) -> u32 {
        (0..self.cells.len()).fold(0, |total: u32, node| total.saturating_add(self.cost(node)))
    }

    /// The part of the cost that depends on this node's position.
    fn cost(&self, node: usize) -> u32 {
        let here = self.cells[node];
        let mut cost = self.local_cost(node);
        for &other in &self.neighbours[node] {
            let there = self.cells[other];
            let [across, down] = [0, 1].map(|axis| here[axis].abs_diff(there[axis]));
            cost += PER_STEP * (across + down - 1)
                + if across > 0 && down > 0 { ASLANT * (1 + across.abs_diff(down)) } else { 0 };
            cost += self.local_cost(other);
            // Nothing fits between two points that are side by side.
            if across + down > 1 {
                cost += THROUGH_NODE * self.cells.iter().filter(|&&cell| is_between(cell, here, there)).count() as u32;
            }
            let crossed = self.edges.iter().filter(|&&[a, b]| cross([here, there], [self.cells[a], self.cells[b]]));
            cost += CROSSING * crossed.count() as u32;
        }
        let passing = self.edges.iter().filter(|&&[a, b]| is_between(here, self.cells[a], self.cells[b]));
        cost + THROUGH_NODE * passing.count() as u32
    }

    fn local_cost(&self, node: usize) -> u32 {
        let here = self.cells[node];
        let is_corner = matches!(self.neighbours[node][..], [a, b] if turn(self.cells[a], here, self.cells[b]) != 0);
        let is_free = |step: &&Cell| !self.holders.contains_key(&[here[0] + step[0], here[1] + step[1]]);
        let lacking =
            self.leaves[node].min(2) - Self::STEPS.iter().filter(is_free).take(self.leaves[node].min(2)).count();
        CORNER * u32::from(is_corner) + NO_ROOM_FOR_LEAF * lacking as u32
    }
}

fn turn(a: Cell, b: Cell, c: Cell) -> i32 {
    ((b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])).signum()
}

fn is_between(cell: Cell, a: Cell, b: Cell) -> bool {
    (cell[0] - a[0]) * (cell[0] - b[0]) + (cell[1] - a[1]) * (cell[1] - b[1]) < 0 && turn(a, b, cell) == 0
}

fn cross([a, b]: [Cell; 2], [c, d]: [Cell; 2]) -> bool {
    turn(a, b, c) * turn(a, b, d) < 0 && turn(c, d, a) * turn(c, d, b) < 0
}

/// Wider than high, with the source to the left and above.
fn oriented(net: &Net, inner: &[usize], mut cells: Vec<Cell>) -> Vec<Cell> {
    let range = |cells: &[Cell], axis: usize| {
        cells.iter().fold([i32::MAX, i32::MIN], |[low, high], cell| [low.min(cell[axis]), high.max(cell[axis])])
    };
    let driven = inner.iter().position(|&node| net.source_on(node).is_some()).unwrap_or(0);
    let merit = |axis: usize| {
        let [low, high] = range(&cells, axis);
        (high - low, (2 * cells[driven][axis] - low - high).abs())
    };
    if merit(1) > merit(0) {
        cells.iter_mut().for_each(|cell| cell.reverse());
    }
    for axis in 0..2 {
        let [low, high] = range(&cells, axis);
        if 2 * cells[driven][axis] > low + high {
            cells.iter_mut().for_each(|cell| cell[axis] = -cell[axis]);
        }
    }
    cells
}

fn draw<'a>(net: &'a Net, inner: &[usize], cells: &[Cell], roominess: f64) -> Placer<'a> {
    let mut halves: BTreeMap<i32, f64> = BTreeMap::new();
    for (&node, cell) in inner.iter().zip(cells) {
        let half = halves.entry(cell[0]).or_insert(GAP);
        *half = half.max(net.sizes[node].width / 2.0);
    }
    let mut columns = HashMap::new();
    let mut x = 0.0;
    let mut last = None;
    for (&column, &half) in &halves {
        if let Some((last_column, last_half)) = last {
            x += round_up(roominess * (last_half + half + BOND + f64::from(column - last_column - 1) * ROW));
        }
        columns.insert(column, x);
        last = Some((column, half));
    }
    let places: Vec<Point> = cells
        .iter()
        .map(|cell| Point::new(columns[&cell[0]], f64::from(cell[1]) * round_up(roominess * ROW)))
        .collect();
    let mut placer = Placer::new(net);
    placer.middle = Some((places.iter().map(|place| place.to_vec2()).sum::<Vec2>() / places.len() as f64).to_point());
    inner.iter().zip(places).for_each(|(&node, place)| placer.put(node, place));
    placer.grow_from(inner);
    placer
}
