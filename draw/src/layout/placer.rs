//! Finds free places among nodes that are already placed.

use std::collections::HashMap;

use halfarrow_model::snap;
use kurbo::{Line, Point, Vec2};

use super::{GAP, Net, ROW};
use crate::geometry::{cross, passes_through};

/// The side of the squares by which nodes are looked up, so that placing one takes no longer in a large graph.
const CELL: f64 = 3.0 * ROW;
const OVERLAP: u32 = 1000;
const THROUGH_LABEL: u32 = 10;

/// The best first: straight up and down, then sideways, then aslant.
const DIRECTIONS: [(f64, f64); 16] = [
    (0.0, -1.0),
    (0.0, 1.0),
    (1.1, 0.0),
    (-1.1, 0.0),
    (0.9, -0.9),
    (0.9, 0.9),
    (-0.9, -0.9),
    (-0.9, 0.9),
    (0.5, -1.0),
    (0.5, 1.0),
    (-0.5, -1.0),
    (-0.5, 1.0),
    (1.2, -0.5),
    (1.2, 0.5),
    (-1.2, -0.5),
    (-1.2, 0.5),
];

pub(super) struct Placer<'a> {
    net: &'a Net<'a>,
    /// New nodes keep away from this.
    pub middle: Option<Point>,
    positions: HashMap<usize, Point>,
    cells: HashMap<(i32, i32), Vec<usize>>,
}

impl<'a> Placer<'a> {
    pub fn new(net: &'a Net) -> Self {
        Self { net, middle: None, positions: HashMap::new(), cells: HashMap::new() }
    }

    pub fn position(&self, node: usize) -> Option<Point> {
        self.positions.get(&node).copied()
    }

    pub fn put(&mut self, node: usize, position: Point) {
        if let Some(old) = self.positions.insert(node, position) {
            self.cells.entry(cell(old)).or_default().retain(|&other| other != node);
        }
        self.cells.entry(cell(position)).or_default().push(node);
    }

    /// Places everything that is connected to `placed`, each node beside the one that leads to it.
    pub fn grow_from(&mut self, placed: &[usize]) {
        let visits = self.net.walk(placed, |_| true);
        let mut rest: Vec<_> = visits.iter().filter_map(|visit| Some((visit, visits[visit.parent?].node))).collect();
        rest.sort_by_key(|(visit, _)| (visit.depth, self.net.is_leaf(visit.node), !self.net.is_source(visit.node)));
        for (visit, parent) in rest {
            let position = self.best_place(visit.node, parent);
            self.put(visit.node, position);
        }
    }

    /// Moves a node aside if that takes its bonds out of other labels or uncrosses them.
    pub fn mend(&mut self, node: usize) {
        let here = self.positions[&node];
        let faults = self.faults_at(node, here);
        if faults > 0 {
            let there = self.best_place(node, node);
            if self.faults_at(node, there) < faults {
                self.put(node, there);
            }
        }
    }

    /// Moves a leaf round its neighbour, if it is in the way.
    pub fn mend_leaf(&mut self, leaf: usize) {
        if self.faults_at(leaf, self.positions[&leaf]) > 0 {
            self.put(leaf, self.best_place(leaf, self.net.neighbours[leaf][0]));
        }
    }

    pub fn faults(&self, nodes: &[usize]) -> u64 {
        nodes.iter().filter_map(|&node| Some(u64::from(self.faults_at(node, self.position(node)?)))).sum()
    }

    /// How many ends of the nodes' bonds are neither level nor upright.
    pub fn slants(&self, nodes: &[usize]) -> usize {
        let bonds = nodes.iter().flat_map(|&node| self.bonds(node, self.positions[&node]));
        bonds.filter(|(_, bond)| bond.p0.x != bond.p1.x && bond.p0.y != bond.p1.y).count()
    }

    fn best_place(&self, node: usize, beside: usize) -> Point {
        let anchor = self.positions[&beside];
        // Away from the other bonds, which on a loop is outward.
        let pull: f64 = self.bonds(beside, anchor).map(|(_, bond)| bond.p1.y - anchor.y).sum();
        let pull = self.middle.map_or(pull, |middle| middle.y - anchor.y);
        let mut directions = DIRECTIONS.map(|(x, y)| Vec2::new(x, if pull < 0.0 { -y } else { y }));
        if self.net.is_source(node) {
            directions[..4].rotate_right(1);
        } else if !self.net.is_leaf(node) {
            directions[..3].rotate_right(1);
        }
        let aside = (self.net.sizes[node].width / 2.0 - GAP).max(0.0);
        let mut best = (u32::MAX, anchor);
        let mut reach = ROW;
        // Further out there is always room, but a long bond is worth it only to get off another label.
        while best.0 >= OVERLAP || (best.0 > 0 && reach < 2.0 * ROW) {
            for direction in directions {
                let position = snap(anchor + Vec2::new(direction.x * (reach + aside), direction.y * reach));
                let faults = self.faults_at(node, position);
                if faults == 0 {
                    return position;
                } else if faults < best.0 {
                    best = (faults, position);
                }
            }
            reach += (reach / 2.0).min(2.0 * ROW).max(reach / 16.0);
        }
        best.1
    }

    /// How bad it would be to have `node` at `position`: 0 if it and its bonds touch nothing.
    fn faults_at(&self, node: usize, position: Point) -> u32 {
        let rect = self.net.rect(node, position);
        let bonds: Vec<(usize, Line)> = self.bonds(node, position).collect();
        let (column, row) = cell(position);
        let around = (-1..=1).flat_map(|x| (-1..=1).map(move |y| (column.saturating_add(x), row.saturating_add(y))));
        let mut faults = 0;
        for &other in around.filter_map(|cell| self.cells.get(&cell)).flatten().filter(|&&other| other != node) {
            let there = self.positions[&other];
            let other_rect = self.net.rect(other, there);
            if rect.inflate(GAP / 2.0, GAP / 2.0).overlaps(other_rect) {
                return OVERLAP;
            }
            let through = bonds.iter().filter(|&&(end, bond)| end != other && passes_through(bond, other_rect));
            faults += THROUGH_LABEL * through.count() as u32;
            for (_, theirs) in self.bonds(other, there).filter(|&(end, _)| end != node) {
                faults += THROUGH_LABEL * u32::from(passes_through(theirs, rect));
                faults += bonds.iter().filter(|(_, bond)| cross(*bond, theirs)).count() as u32;
            }
        }
        faults.min(OVERLAP - 1)
    }

    fn bonds(&self, node: usize, position: Point) -> impl Iterator<Item = (usize, Line)> {
        // Around a junction with more bonds than this, no place is free of them.
        const MOST: usize = 32;
        let ends = self.net.neighbours[node].iter().take(MOST);
        ends.filter_map(move |&end| Some((end, Line::new(position, self.position(end)?))))
    }
}

fn cell(position: Point) -> (i32, i32) {
    ((position.x / CELL).floor() as i32, (position.y / CELL).floor() as i32)
}
